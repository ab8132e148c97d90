"""The command line of `merger bench`. Every command imports this, so it imports little."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import sys
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from frontend.source import InputError
from merger.options import COVERAGE_LEVELS, Coverage, Options
from merger.output.safe import printable

if TYPE_CHECKING:
    from juliet import Case, PythonCase

_C = TypeVar("_C", "Case", "PythonCase")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "suite",
        nargs="?",
        metavar="SUITE_DIR",
        help="a folder with Juliet's layout, a part of one, or a folder of Python cases "
        "(default: the bundled mini suite)",
    )
    parser.add_argument("--cwe", metavar="N,...", help="only the cases of these CWEs")
    parser.add_argument(
        "--match", metavar="GLOB", help="only the cases whose name matches, such as '*fgets*'"
    )
    samples = parser.add_mutually_exclusive_group()
    samples.add_argument(
        "--sample",
        type=int,
        metavar="N",
        help="only N flow variants of each family, and at least one case of each variant",
    )
    samples.add_argument(
        "--one-per-family", action="store_true", help="only one case of each family"
    )
    parser.add_argument(
        "--sample-seed", type=int, default=0, metavar="S", help="picks the sample (default: 0)"
    )
    levels = parser.add_mutually_exclusive_group()
    levels.add_argument(
        "--coverage",
        metavar="LEVEL,...",
        help=f"the levels to compare, of {', '.join(COVERAGE_LEVELS)} (default: error,path)",
    )
    levels.add_argument(
        "--no-merge",
        dest="coverage",
        action="store_const",
        const="path",
        help="the same as --coverage path",
    )
    parser.add_argument(
        "--apart", action="store_true", help="check each case's bad and good half as two programs"
    )
    parser.add_argument("--step", action="store_true", help="stop at every breakpoint location")
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="checks to run at once (default: one for each core)"
    )
    parser.add_argument(
        "--time-limit",
        type=float,
        default=Options.time_limit,
        metavar="SECONDS",
        help="for one case at one level (default: %(default)g)",
    )
    parser.add_argument(
        "--out", required=True, metavar="DIR", help="the folder for the tables and the plots"
    )


def run(arguments: argparse.Namespace) -> int:
    """Returns the exit status. Bad input raises InputError before any case runs."""
    levels = _items("error,path" if arguments.coverage is None else arguments.coverage)
    common = Options(step=arguments.step, time_limit=arguments.time_limit)
    settings = [replace(common, coverage=cast(Coverage, level)) for level in levels]
    workers = len(os.sched_getaffinity(0)) if arguments.jobs is None else arguments.jobs
    if workers < 1:
        raise InputError("--jobs must be at least 1")
    if not arguments.out:
        raise InputError("--out needs the name of a folder")
    if arguments.sample is not None and arguments.sample < 1:
        raise InputError("--sample must be at least 1")
    cases = _cases(arguments)

    from merger.bench.batch import run_batch

    return run_batch(cases, settings, workers, Path(arguments.out), arguments.apart)


def _items(text: str) -> list[str]:
    return list(dict.fromkeys(item.strip() for item in text.split(",")))


def _cases(arguments: argparse.Namespace) -> list[Case] | list[PythonCase]:
    """The C cases, or the Python cases of a folder that has none."""
    from juliet import MINI_SUITE, SuiteError, find_cases, find_python_cases

    suite, cwes, glob = arguments.suite, arguments.cwe, arguments.match
    if suite == "":
        raise InputError("the name of the suite's folder is empty")
    folder = MINI_SUITE if suite is None else Path(suite)
    try:
        if in_c := find_cases(folder):
            return _sampled(_select_in_c(in_c, cwes, glob), arguments)
        cases, unscored = find_python_cases(folder)
    except SuiteError as error:
        raise InputError(str(error)) from None
    if not cases:
        raise InputError(
            f"no C cases in {folder}, named like CWE121_Title__x_01.c, and no Python cases, which "
            "define `target`, or `expected_result` and a function named after the file"
        )
    if cwes is not None:
        raise InputError("--cwe is for C, and the cases are Python")
    if arguments.sample or arguments.one_per_family or arguments.apart:
        raise InputError("samples and --apart are for C, and the cases are Python")
    cases = _matching(cases, glob)
    if skipped := ", ".join(name for name in unscored if fnmatchcase(name, glob or "*")):
        print(printable(f"skipping files with no expected results: {skipped}"), file=sys.stderr)
    return cases


def _sampled(cases: list[Case], arguments: argparse.Namespace) -> list[Case]:
    from juliet import from_each_family, sample

    if arguments.one_per_family:
        return from_each_family(cases, 1, arguments.sample_seed)
    return sample(cases, arguments.sample, arguments.sample_seed) if arguments.sample else cases


def _matching(cases: list[_C], glob: str | None) -> list[_C]:
    if matching := [case for case in cases if glob is None or fnmatchcase(case.name, glob)]:
        return matching
    raise InputError(f"no case matches {glob!r}; it must fit a whole name, like {cases[0].name}")


def _select_in_c(cases: list[Case], cwes: str | None, glob: str | None) -> list[Case]:
    for tool in ("gcc", "gdb"):
        if shutil.which(tool) is None:
            raise InputError(f"{tool} is not installed; on Debian or Ubuntu: apt install {tool}")
    if cwes is not None:
        wanted = {_cwe_number(item) for item in _items(cwes)}
        if absent := wanted - {case.cwe for case in cases}:
            raise InputError(f"the suite has no case of {_cwe_names(absent)}")
        cases = [case for case in cases if case.cwe in wanted]
    cases = _matching(cases, glob)
    checkable = [case for case in cases if case.truth.kinds]
    if unfit := {case.cwe for case in cases if not case.truth.kinds}:
        reason = f"no kind of finding fits {_cwe_names(unfit)}"
        if not checkable:
            raise InputError(reason)
        print(f"skipping {len(cases) - len(checkable)} cases: {reason}", file=sys.stderr)
    return checkable


def _cwe_number(item: str) -> int:
    if match := re.fullmatch(r"(?:CWE-?)?([0-9]{1,9})", item, re.IGNORECASE):
        return int(match[1])
    raise InputError(f"--cwe takes numbers such as 121,122, not {item!r}")


def _cwe_names(numbers: set[int]) -> str:
    return "CWE " + ", ".join(map(str, sorted(numbers)))
