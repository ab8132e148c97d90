"""Holds the default settings against the runs on every input, on many random programs.

Run as `python -m tests.merger.random_python.defaults`. A bug that is missed by a complete search,
or a finding that no input has, fails. A search that says it is incomplete is counted apart.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from merger.options import Options
from tests.merger.random_programs.compare import FAMILIES, reports
from tests.merger.random_python import python_case


def judge(seed: int, family: str = FAMILIES[0]) -> tuple[list[str], list[str]]:
    """What is wrong with the report, and why it is incomplete."""
    case, default = python_case(seed, family), Options()
    (report,) = reports(case, [default.coverage], [default.interpolation], False).values()
    found = {(finding.line, finding.kind) for finding in report.findings}
    wrong = [f"false {kind} at line {line}" for line, kind in sorted(found - case.failures)]
    missed = [f"missed {kind} at line {line}" for line, kind in sorted(case.failures - found)]
    reasons = list(report.incomplete_because)
    return (wrong, reasons + missed) if reasons else (wrong + missed, [])


def _guarded(family: str, seed: int) -> tuple[list[str], list[str]]:
    try:
        return judge(seed, family)
    except Exception as error:  # One crash must not cost the results of the other seeds.
        return [f"crashed: {error!r}"], []


def main() -> int:
    parser = argparse.ArgumentParser(f"python -m {__spec__.name}", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many seeds")
    parser.add_argument("--jobs", type=int, default=1, help="how many at a time")
    parser.add_argument("--family", choices=FAMILIES, default=FAMILIES[0])
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    failed = incomplete = 0
    with ProcessPoolExecutor(arguments.jobs) as pool:
        results = pool.map(partial(_guarded, arguments.family), seeds)
        for seed, (wrong, reasons) in zip(seeds, results, strict=True):
            for line in (*wrong, *(f"incomplete: {reason}" for reason in reasons)):
                print(f"seed {seed}: {line}", flush=True)
            failed += bool(wrong)
            incomplete += bool(reasons and not wrong)
    print(f"{len(seeds) - failed - incomplete} passed, {incomplete} incomplete, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
