"""Runs the unmodified program on a witness, to confirm a candidate or to replay a finding."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace

from merger.c.building.lowering import Built
from merger.c.inputs import given_of
from merger.c.messages import culprit, is_stack_overflow
from merger.debugger.c.alone import fault_on
from merger.debugger.c.given import Given
from merger.debugger.c.records import Fault
from merger.debugger.c.unmodified.original import Outcome, Tool, has_address_sanitizer
from merger.debugger.c.unmodified.symptoms import Symptom, refusal_in, was_stopped
from merger.debugger.tools import STOPPED_FOR_MEMORY, RunLimits
from merger.findings.finding import Occurrence, Witness
from merger.findings.kinds import KINDS, VIOLATION, kind_and_rule
from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.source import Position

_ENDLESS_SECONDS = 2.0
"""The lowered run is the evidence. The unmodified one only has to go on for a while too."""
_TOOLS: dict[str, Tool] = {
    "uninitialized-read": "valgrind",
    "memory-leak": "leak sanitizer",
    "crash": "real stack",
}
_BY_VALGRIND = {
    **dict.fromkeys(("double-free", "invalid-free"), "Invalid free"),
    "use-after-free": "Invalid (read|write)",
    "out-of-bounds-read": "Invalid read",
    "out-of-bounds-write": "Invalid write",
    "overlapping-copy": "overlap",
}
"""What it says of the faults that it stands in for where AddressSanitizer cannot start."""


@dataclass(frozen=True)
class Replay:
    """`fault` is the lowered program's account of it. `line` is where the sanitizer puts it."""

    reproduced: bool
    detail: str
    output: str
    fault: Fault | None
    line: int
    sequence: tuple[Occurrence, ...] = ()
    """What led the unmodified program to a violation."""


def attempt(built: Built, kind: str, at: Position, witness: Witness, limits: RunLimits) -> Replay:
    """`kind` is that of a goal, so for a violation it may name the rule."""
    given, (kind, rule) = given_of(witness), kind_and_rule(kind)
    if kind == VIOLATION:
        return _attempt_violation(built, rule, at, given, limits)

    def is_wanted(fault: Fault) -> bool:
        site = culprit(fault) if fault.kind == kind else None
        return site is not None and site.step.at.file == at.file and at.line in _lines(site.step.at)

    fault = fault_on(built.lowered, built.plan.sites, given, is_wanted, limits)
    outcome = _observe(built, kind, given, limits)
    if not fault and kind != "memory-leak" and _ended_earlier(outcome, kind, at):
        outcome = built.original.run(given, limits, "address sanitizer")
    output, last = outcome.output, outcome.symptoms[-1] if outcome.symptoms else None
    if kind == "infinite-loop" and fault and outcome.endless:
        detail = f"on the unmodified program, which is still running after {_ENDLESS_SECONDS:g} s"
        return Replay(True, detail, output, fault, at.line)
    for symptom in outcome.symptoms:
        if line := _line_shown(symptom, kind, at, fault):
            return Replay(True, f"on the unmodified program, {_told(symptom)}", output, fault, line)
    if refusal := refusal_in(output):
        return Replay(False, refusal, output, fault, at.line)
    doubtful = last and _in_unknown_call(last, built.plan)
    if kind == "memory-leak":  # only LeakSanitizer sees the pointers that a library keeps
        doubtful = any(_unknown_calls(built.plan))
    if fault and KINDS[kind].elusive and not doubtful:
        again = fault_on(built.lowered, built.plan.sites, given, is_wanted, limits, 1)
        if not again or again.stack != fault.stack:
            doubt = "it depends on memory that was never written"
        else:
            doubt = _why_not_reached(built, fault, given, limits)
        return Replay(not doubt, doubt or _unseen(kind), output, fault, at.line)
    detail = "the unmodified program does not fail there on this input"
    if output.endswith(STOPPED_FOR_MEMORY):
        detail = "the unmodified program was stopped at the memory limit"
    return Replay(False, f"{detail}; {_told(last)}" if last else detail, output, fault, at.line)


def _why_not_reached(built: Built, fault: Fault, given: Given, limits: RunLimits) -> str:
    """The lowered program links the models, so its word alone could confirm their mistakes."""
    site = culprit(fault)
    assert site
    output = built.original.run_to(site.step.at.file, _lines(site.step.at), given, limits).output
    missed = "the unmodified program does not come to that statement on this input"
    return refusal_in(output) or ("" if was_stopped(output) else missed)


def _attempt_violation(
    built: Built, rule: str, at: Position, given: Given, limits: RunLimits
) -> Replay:
    if (watch := built.watch) is None:
        return Replay(False, "the finding names no specification", "", None, at.line)

    def is_wanted(fault: Fault) -> bool:
        check = fault.stack[0].step
        is_there = (check.at.file, check.at.line) == (at.file, at.line)
        return fault.kind == VIOLATION and is_there and rule in (getattr(check, "rule", ""), "")

    lines = range(at.line, at.line + 1)
    if fault := fault_on(built.lowered, built.plan.sites, given, is_wanted, limits):
        check = fault.stack[0].step
        lines = _lines(check.at)
        if isinstance(check, ir.Check) and (home := watch.homes.get(check)):
            fault = replace(fault, stack=(fault.stack[0], built.plan.site_of[home]))
    sequence, output = watch.observe(rule, at.file, lines, given, limits)
    if sequence is None:
        detail = "the unmodified program was not seen to break the rule there on this input"
        return Replay(False, detail, output, fault, at.line)
    detail = "on the unmodified program, whose calls were logged by wrappers at link time"
    return Replay(True, detail, output, fault, at.line, sequence)


def _observe(built: Built, kind: str, given: Given, limits: RunLimits) -> Outcome:
    if kind == "infinite-loop":
        limits = replace(limits, seconds=_ENDLESS_SECONDS)
    elif kind in KINDS and not KINDS[kind].symptom:
        return Outcome((), "", endless=False)
    outcome = built.original.run(given, limits, _TOOLS.get(kind, "sanitizers"))
    if kind in _BY_VALGRIND and not has_address_sanitizer():
        more = built.original.run(given, limits, "valgrind").symptoms
        return replace(outcome, symptoms=(*outcome.symptoms, *more))
    return outcome


def _ended_earlier(outcome: Outcome, kind: str, at: Position) -> bool:
    """At undefined arithmetic, which a real program goes on from, and may then fail as wanted."""
    symptoms = outcome.symptoms
    is_shown = any(_line_shown(symptom, kind, at, None) for symptom in symptoms)
    is_undefined = any(last.tool == "UndefinedBehaviorSanitizer" for last in symptoms[-1:])
    return is_undefined and not is_shown and has_address_sanitizer()


def _line_shown(symptom: Symptom, kind: str, at: Position, fault: Fault | None) -> int | None:
    """Where in the statement at `at` the symptom shows a fault of this kind, if it does."""
    pattern = KINDS[kind].symptom if kind in KINDS else ""
    if symptom.tool == "valgrind":
        pattern = _BY_VALGRIND.get(kind, pattern)
    if not pattern or not re.search(pattern, symptom.text):
        return None
    if kind == "memory-leak" and not fault:
        return None
    site = fault and culprit(fault)
    lines = _lines(site.step.at) if site else range(at.line, at.line + 1)
    if fault and is_stack_overflow(fault):  # it runs out wherever it is next touched
        is_overflow = re.search("stack-overflow|SEGV", symptom.text)
        return at.line if is_overflow else None
    # A call of a null pointer leaves the sanitizer no stack to show, and so does an exit status.
    for file, line in symptom.places[:1] or ([(at.file, at.line)] if fault else []):
        if line in lines and is_same_file(file, at.file):
            return line
    return None


def _unseen(kind: str) -> str:
    why = "gcc's sanitizers do not see this fault"
    if _TOOLS.get(kind) == "valgrind":
        seen = shutil.which("valgrind")
        why = "valgrind does not see this fault" if seen else "valgrind is not installed"
    elif not has_address_sanitizer():
        why = "AddressSanitizer cannot start under `ulimit -v`"
    reached = "and the unmodified program comes to the same statement"
    return f"by a concrete run of the lowered program, {reached}; {why}"


def _in_unknown_call(symptom: Symptom, plan: Plan) -> bool:
    """The lowered program does not check such a call, so it may have gone on with spoilt memory."""
    return any(
        is_within(file, line, step.at)
        for file, line in symptom.places[:1]
        for step in _unknown_calls(plan)
    )


def _unknown_calls(plan: Plan) -> Iterator[ir.Call]:
    return (
        step
        for step in plan.site_of
        if isinstance(step, ir.Call) and (called := plan.library.called(step))
        if called[1].role == "unknown"
    )


def is_within(file: str, line: int, at: Position) -> bool:
    """Whether that is a line of the statement at `at`."""
    return line in _lines(at) and is_same_file(file, at.file)


def is_same_file(file: str, other: str) -> bool:
    return os.path.realpath(file) == os.path.realpath(other)


def _lines(at: Position) -> range:
    first, last = at.statement
    return range(first, last + 1) if first <= at.line <= last else range(at.line, at.line + 1)


def _told(symptom: Symptom) -> str:
    return f"{symptom.tool} reports: {symptom.text}"
