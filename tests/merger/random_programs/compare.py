"""Holds merger's reports on a random program, in C or Python, against the oracle."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import merger
from merger.checking.options import (
    COVERAGE_LEVELS,
    INTERPOLATIONS,
    Coverage,
    Interpolation,
    Options,
)
from merger.checking.report import Report
from tests.merger.checking.parallel.eager import at_once
from tests.merger.random_programs.oracle import Failure

FAMILIES = "states", "counters", "sequences"
"""The first hides state in every place that a language has. The second counts, wraps round, and
loops for as long as its input says. The third indexes, grows and shrinks sequences."""
# Far more than a check needs, so that a busy machine does not make it incomplete.
TIME_LIMIT = 300.0


@dataclass(frozen=True)
class Case:
    source: str
    suffix: Literal["c", "py"]
    failures: frozenset[Failure]
    stdin_bytes: int | None = None
    needs_merging: bool = False
    """Its paths are too many to run one by one."""

    def annotated(self) -> str:
        """Adds comments only, and moves no line, so that it can be given to `merger check`."""
        comment, lines = " //" if self.suffix == "c" else "  #", self.source.splitlines()
        for number, kind in sorted(self.failures):
            lines[number - 1] += f"{comment} bug: {kind}"
        if self.stdin_bytes is not None:
            lines.append(f"// args: --stdin-bytes {self.stdin_bytes}")
        return "\n".join(lines)


class Setting(NamedTuple):
    coverage: Coverage
    interpolation: Interpolation = Options().interpolation

    def __str__(self) -> str:
        return f"error {self.interpolation}" if self.coverage == "error" else self.coverage


def differences(
    case: Case,
    levels: Sequence[Coverage] = COVERAGE_LEVELS,
    interpolations: Sequence[Interpolation] = INTERPOLATIONS,
    step: bool = False,
    **more: Any,
) -> list[str]:
    """Checks the program in this process, and lists the promises that were broken."""
    return compare(case.failures, reports(case, levels, interpolations, step, **more))


def reports(
    case: Case,
    levels: Sequence[Coverage],
    interpolations: Sequence[Interpolation],
    step: bool,
    **more: Any,
) -> dict[Setting, Report]:
    """Each interpolation is tried at error coverage. The other levels have the default one.
    `more` are further options."""
    settings = []
    for level in levels:
        if level == "error":
            settings += [Setting(level, name) for name in interpolations]
        elif not (level == "path" and case.needs_merging):
            settings.append(Setting(level))
    common = {"step": step, "time_limit": TIME_LIMIT, "no_native": True, "join": "never", **more}
    if case.stdin_bytes is not None:
        common["stdin_bytes"] = case.stdin_bytes
    with tempfile.TemporaryDirectory(prefix="merger-random-") as folder:
        path = Path(folder, f"program.{case.suffix}")
        path.write_text(case.source)
        target = [path] if case.suffix == "c" else f"{path}:target"
        with at_once():
            return {s: merger.check(target, Options(**s._asdict(), **common)) for s in settings}


def compare(expected: frozenset[Failure], by_setting: dict[Setting, Report]) -> list[str]:
    """Branches are compared with those of the finest level that is given."""
    finest = max(by_setting, key=lambda setting: COVERAGE_LEVELS.index(setting.coverage))
    taken, most = by_setting[finest].branches.taken, by_setting[finest].paths.total
    # A random assumption may be one that no run meets. Merging must not add any.
    unmet = [why for why in by_setting[finest].incomplete_because if "no run met" in why]
    problems = []
    for setting, report in by_setting.items():
        found = {(finding.line, finding.kind) for finding in report.findings}
        notes = [f"false {kind} at line {line}" for line, kind in sorted(found - expected)]
        notes += [f"unconfirmed {each.kind} at line {each.line}" for each in report.unconfirmed]
        if setting.coverage != "branch":
            notes += [f"missed {kind} at line {line}" for line, kind in sorted(expected - found)]
            notes += [
                f"incomplete: {reason}"
                for reason in report.incomplete_because
                if reason not in unmet
            ]
        if report.joined.regions and report.work.divergences:
            notes.append("a run diverged from its formula")
        if missing := sorted(taken - report.branches.taken):
            notes.append(f"branches {missing} are covered at {finest} but not here")
        if extra := sorted(report.branches.taken - taken):
            notes.append(f"branches {extra} are covered here but not at {finest}")
        if finest.coverage == "path" and report.paths.total > most:
            notes.append(f"{report.paths.total} paths, against {most} without merging")
        problems += [f"{setting}: {note}" for note in notes]
    return problems
