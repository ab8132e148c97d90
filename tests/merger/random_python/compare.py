"""Holds merger's reports on a random program against the oracle."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import merger
from merger.options import COVERAGE_LEVELS, Coverage, Options
from merger.report import Report
from tests.merger.random_programs.compare import _TIME_LIMIT, compare
from tests.merger.random_python.generator import generate
from tests.merger.random_python.oracle import reachable_failures


def examine(
    seed: int, levels: Sequence[Coverage] = COVERAGE_LEVELS, step: bool = False
) -> tuple[list[str], dict[Coverage, Report]]:
    """The promises that were broken on the seed's program, and the reports."""
    source = generate(seed)
    with tempfile.TemporaryDirectory(prefix="merger-random-") as folder:
        path = Path(folder, f"seed_{seed}.py")
        path.write_text(source)
        by_level = {
            level: merger.check(
                f"{path}:target", Options(coverage=level, step=step, time_limit=_TIME_LIMIT)
            )
            for level in levels
        }
    return compare(reachable_failures(source), by_level), by_level
