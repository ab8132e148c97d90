"""Holds merger's reports on a random program against the oracle."""

import functools
import tempfile
from collections.abc import Sequence
from pathlib import Path

import merger
from merger.options import COVERAGE_LEVELS, Coverage, Options
from merger.report import Report
from tests.merger.random_programs.generator import generate
from tests.merger.random_programs.oracle import Failure, run_every_input

# Far more than a check needs, so that a busy machine does not make it incomplete.
_TIME_LIMIT = 300.0


def differences(
    seed: int, levels: Sequence[Coverage] = COVERAGE_LEVELS, step: bool = False
) -> list[str]:
    """Checks the seed's program in this process, and lists the promises that were broken."""
    return compare(reachable_failures(seed), reports(seed, levels, step))


@functools.cache
def reachable_failures(seed: int) -> frozenset[Failure]:
    program = generate(seed)
    runs = run_every_input(program.source, program.stdin_bytes)
    return frozenset(run.failure for run in runs if run.failure)


def reports(seed: int, levels: Sequence[Coverage], step: bool) -> dict[Coverage, Report]:
    program = generate(seed)
    with tempfile.TemporaryDirectory(prefix="merger-random-") as folder:
        path = Path(folder, f"seed_{seed}.c")
        path.write_text(program.source)
        common = {"stdin_bytes": program.stdin_bytes, "step": step, "time_limit": _TIME_LIMIT}
        return {level: merger.check([path], Options(coverage=level, **common)) for level in levels}


def compare(expected: frozenset[Failure], by_level: dict[Coverage, Report]) -> list[str]:
    """Branches are compared with those of the finest level that is given."""
    finest = max(by_level, key=COVERAGE_LEVELS.index)
    taken = by_level[finest].branches.taken
    problems = []
    for level, report in by_level.items():
        found = {(finding.line, finding.kind) for finding in report.findings}
        notes = [f"false {kind} at line {line}" for line, kind in sorted(found - expected)]
        notes += [f"unconfirmed {each.kind} at line {each.line}" for each in report.unconfirmed]
        if level != "branch":
            notes += [f"missed {kind} at line {line}" for line, kind in sorted(expected - found)]
            notes += [f"incomplete: {reason}" for reason in report.incomplete_because]
        if missing := sorted(taken - report.branches.taken):
            notes.append(f"branches {missing} are covered at {finest} but not here")
        if extra := sorted(report.branches.taken - taken):
            notes.append(f"branches {extra} are covered here but not at {finest}")
        if finest == "path" and report.paths.total > (most := by_level[finest].paths.total):
            notes.append(f"{report.paths.total} paths, against {most} without merging")
        problems += [f"{level}: {note}" for note in notes]
    return problems
