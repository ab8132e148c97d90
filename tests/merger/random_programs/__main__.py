"""Checks many random programs at every coverage level against their native runs."""

import argparse
import functools
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor

from merger.options import COVERAGE_LEVELS, Coverage
from merger.report import Report
from tests.merger.random_programs.compare import compare, reachable_failures, reports
from tests.merger.random_programs.generator import generate


def main() -> int:
    parser = argparse.ArgumentParser("python -m tests.merger.random_programs", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=_positive, default=100, help="how many seeds")
    parser.add_argument("--jobs", type=_positive, default=1, help="how many at a time")
    parser.add_argument("--step", action="store_true", help="stop at every breakpoint location")
    parser.add_argument("--show", type=int, metavar="SEED", help="only print this seed's program")
    arguments = parser.parse_args()
    if arguments.show is not None:
        _show(arguments.show)
        return 0

    seeds = range(arguments.first, arguments.first + arguments.count)
    failed, checked = 0, []
    with ProcessPoolExecutor(arguments.jobs) as pool:
        results = pool.map(functools.partial(_check, step=arguments.step), seeds)
        for seed, (problems, by_level) in zip(seeds, results, strict=True):
            for problem in problems:
                print(f"seed {seed}: {problem}", flush=True)
            failed += bool(problems)
            checked += by_level.values()
    _summarise(checked)
    print(f"{len(seeds) - failed} passed, {failed} failed")
    return 1 if failed else 0


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number above zero")
    return int(text)


def _show(seed: int) -> None:
    """Adds comments only, and moves no line, so that the output can be given to `merger check`."""
    program, bugs = generate(seed), dict(reachable_failures(seed))
    for number, line in enumerate(program.source.splitlines(), 1):
        print(f"{line} // bug: {bugs[number]}" if number in bugs else line)
    print(f"// args: --stdin-bytes {program.stdin_bytes}")


def _check(seed: int, step: bool) -> tuple[list[str], dict[Coverage, Report]]:
    try:
        by_level = reports(seed, COVERAGE_LEVELS, step)
        return compare(reachable_failures(seed), by_level), by_level
    except Exception:  # One crash must not cost the results of the other seeds.
        return [traceback.format_exc(limit=-4).rstrip()], {}


def _summarise(checked: list[Report]) -> None:
    row = "{:8}{:>10}{:>10}{:>10}{:>10}{:>10}{:>10}".format
    print(row("level", "programs", "findings", "paths", "merged", "cut", "seconds"))
    for level in COVERAGE_LEVELS:
        group = [report for report in checked if report.coverage == level]
        findings = sum(len(report.findings) for report in group)
        paths = (sum(getattr(r.paths, part) for r in group) for part in ("total", "merged", "cut"))
        seconds = round(sum(report.seconds.total for report in group))
        print(row(level, len(group), findings, *paths, seconds))


if __name__ == "__main__":
    sys.exit(main())
