"""What a search does not see: that behind faults that are not reported, and behind later calls."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from merger.c.building.suppressions import ignoring_at
from merger.findings.finding import Finding
from merger.findings.kinds import kind_and_rule
from merger.frontend.c import harness, ir
from merger.frontend.c.analysis.cfg import members, union
from merger.frontend.c.analysis.faults import HARMLESS, ends_path
from merger.frontend.c.analysis.goals import RETURNS, UNFORESEEN
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.source import Position

_MOST_NAMED = 3
_REAL_ENDS = "assertion", "crash"
"""The unmodified program goes no further either."""


def behind_unlisted(plan: Plan, closed: int) -> Iterator[str]:
    """The reasons for incompleteness that faults outside the checks give."""
    for (name, file, line), bug in plan.goals.bugs.items():
        kind = kind_and_rule(name)[0]
        if not bug & closed or kind in HARMLESS:
            continue
        if file == harness.FILE:
            yield f"a fault ({kind}) in the code that calls the entry ends a path"
        elif kind not in plan.checks:
            yield (
                f"{file}:{line}: a fault ({kind}) that --checks leaves out ends a path, "
                "so what follows it was not checked"
            )


def behind_suppressed(plan: Plan, closed: int, suppressed: Sequence[Finding]) -> Iterator[str]:
    """Those that ignored faults give. The user has accepted the fault itself, so there is one only
    if another bug could lie behind it."""
    wanted, is_ignored = UNFORESEEN, ignoring_at()
    for (kind, file, line), bug in plan.goals.bugs.items() if suppressed else ():
        if kind_and_rule(kind)[0] in plan.checks and not is_ignored(kind, file, line):
            wanted |= bug & ~closed
    for fault in suppressed:
        if fault.kind not in _REAL_ENDS and _behind(plan, fault) & wanted:
            yield (
                f"{fault.file}:{fault.line}: an ignored fault ({fault.kind}) ends a path, "
                "so what follows it was not checked"
            )


def kept_globals(plan: Plan) -> list[str]:
    """The first few that the user's code both changes and reads."""
    steps = [step for step, site in plan.site_of.items() if not site.function.synthetic]
    both = union(map(plan.aliases.written, steps)) & union(map(plan.aliases.read, steps))
    storages = (plan.aliases.storages[number] for number in members(both))
    return [f"`{it.name}`" for it in storages if it.area == "global"][:_MOST_NAMED]


def _is_at(at: Position, fault: Finding) -> bool:
    first, last = at.statement
    return at.file == fault.file and (first <= fault.line <= last or at.line == fault.line)


def _behind(plan: Plan, fault: Finding) -> int:
    """The goals behind the fault's statement, under any call stack, if the fault ends paths."""
    steps = [step for step in plan.site_of if _is_at(step.at, fault)]
    failing = [step for step in steps if fault.kind in plan.faults.all_of(step)]
    if not any(ends_path(fault.kind, step) for step in failing or steps):
        return 0
    goals, returning = 0, set[ir.Function]()
    for step in steps:
        goals |= plan.goals.behind[step]
        if plan.goals.behind[step] & RETURNS:
            returning.add(plan.site_of[step].function)
    returning = plan.aliases.reaching(returning)
    for call, after in plan.goals.after.items():
        if not returning.isdisjoint(plan.aliases.callees(call)):
            goals |= after
    return goals
