"""The command line that checks many random programs of one language."""

import argparse
import functools
import traceback
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import get_args

from merger.checking.options import COVERAGE_LEVELS, INTERPOLATIONS, STRATEGIES, Join
from merger.checking.report import Report
from merger.engine import tuning
from tests.merger.random_programs.compare import (
    FAMILIES,
    TIME_LIMIT,
    Case,
    Setting,
    compare,
    reports,
)

Cases = Callable[[int, str], Case]
"""Gives the case for a seed and a family."""


def main(package: str, cases: Cases) -> int:
    arguments = _parser(package).parse_args()
    if arguments.show is not None:
        print(cases(arguments.show, arguments.family).annotated())
        return 0

    seeds = range(arguments.first, arguments.first + arguments.count)
    failed, checked = 0, defaultdict(list)
    with ProcessPoolExecutor(arguments.jobs) as pool:
        results = pool.map(functools.partial(_check, cases, arguments), seeds)
        for seed, (problems, by_setting) in zip(seeds, results, strict=True):
            for problem in problems:
                print(f"seed {seed}: {problem}", flush=True)
            failed += bool(problems)
            for setting, report in by_setting.items():
                checked[setting].append(report)
    _summarise(checked)
    print(f"{len(seeds) - failed} passed, {failed} failed")
    return 1 if failed else 0


def _parser(package: str) -> argparse.ArgumentParser:
    purpose = "Holds merger's reports on random programs against their runs on every input."
    parser = argparse.ArgumentParser(f"python -m {package}", description=purpose)
    add = parser.add_argument
    add("--first", type=int, default=0, help="the first seed")
    add("--count", type=_positive, default=100, help="how many seeds")
    add("--jobs", type=_positive, default=1, help="how many at a time")
    add("--family", choices=FAMILIES, default=FAMILIES[0], help="which kind of program")
    add("--coverage", nargs="+", choices=COVERAGE_LEVELS, default=COVERAGE_LEVELS)
    add(
        "--interpolation",
        nargs="+",
        choices=INTERPOLATIONS,
        default=INTERPOLATIONS,
        help="each is tried at error coverage",
    )
    add("--search", choices=STRATEGIES, default=STRATEGIES[0], help="the search strategy")
    add("--join", choices=get_args(Join), default="auto", help="when to join paths")
    add("--smaller-regions", action="store_true", help="never join the whole program")
    add("--time-limit", type=float, default=TIME_LIMIT, help="for each check")
    add("--executors", type=_positive, default=1, help="the --jobs of each check")
    add("--step", action="store_true", help="stop at every breakpoint location")
    add("--show", type=int, metavar="SEED", help="only print this seed's program")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number above zero")
    return int(text)


def _check(
    cases: Cases, arguments: argparse.Namespace, seed: int
) -> tuple[list[str], dict[Setting, Report]]:
    if arguments.smaller_regions:
        tuning.JOINED_ROUNDS = ()
    try:
        case = cases(seed, arguments.family)
        more = {"step": arguments.step, "search": arguments.search, "jobs": arguments.executors}
        more |= {"join": arguments.join, "time_limit": arguments.time_limit}
        by_setting = reports(case, arguments.coverage, arguments.interpolation, **more)
        return compare(case.failures, by_setting), by_setting
    except Exception:  # One crash must not cost the results of the other seeds.
        return [traceback.format_exc(limit=-4).rstrip()], {}


def _summarise(checked: dict[Setting, list[Report]]) -> None:
    row = ("{:14}" + "{:>10}" * 8).format
    print(
        row(
            "setting",
            "programs",
            "findings",
            "paths",
            "merged",
            "cut",
            "joined",
            "diverged",
            "seconds",
        )
    )
    for setting, group in checked.items():
        findings = sum(len(report.findings) for report in group)
        paths = (sum(getattr(r.paths, part) for r in group) for part in ("total", "merged", "cut"))
        joined = sum(report.joined.settled for report in group)
        diverged = sum(report.work.divergences for report in group)
        seconds = round(sum(report.seconds.total for report in group))
        print(row(str(setting), len(group), findings, *paths, joined, diverged, seconds))
