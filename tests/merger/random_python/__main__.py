"""Checks many random Python programs at every coverage level against their plain runs."""

import argparse
import functools
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor

from merger.options import Coverage
from merger.report import Report
from tests.merger.random_programs.__main__ import _positive, _summarise
from tests.merger.random_python.compare import examine
from tests.merger.random_python.generator import generate
from tests.merger.random_python.oracle import reachable_failures


def main() -> int:
    parser = argparse.ArgumentParser("python -m tests.merger.random_python", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=_positive, default=100, help="how many seeds")
    parser.add_argument("--jobs", type=_positive, default=1, help="how many at a time")
    parser.add_argument("--step", action="store_true", help="stop at every breakpoint location")
    parser.add_argument("--show", type=int, metavar="SEED", help="only print this seed's program")
    arguments = parser.parse_args()
    if arguments.show is not None:
        _show(generate(arguments.show))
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


def _show(source: str) -> None:
    """Adds comments only, so that the output is a case for `merger check` and `merger bench`."""
    bugs = sorted(reachable_failures(source))
    for number, line in enumerate(source.splitlines(), 1):
        print(line + "".join(f"  # bug: {kind}" for at, kind in bugs if at == number))


def _check(seed: int, step: bool) -> tuple[list[str], dict[Coverage, Report]]:
    try:
        return examine(seed, step=step)
    except Exception:  # One crash must not cost the results of the other seeds.
        return [traceback.format_exc(limit=-4).rstrip()], {}


if __name__ == "__main__":
    sys.exit(main())
