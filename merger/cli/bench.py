"""The command line of `merger bench`. Help imports this, so it imports little."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from merger.checking.options import (
    ARRAY_MODELS,
    COVERAGE_LEVELS,
    INTERPOLATIONS,
    STRATEGIES,
    Coverage,
    Options,
)
from merger.cli import selection
from merger.frontend.source import InputError

_CHECK_MEMORY = 4096
_MOST_REPEATS = 1000
_AS_FOR_CHECK: dict[str, dict[str, Any]] = {
    "search": {"choices": STRATEGIES},
    "random_seed": {"type": int, "metavar": "N"},
    "interpolation": {"choices": INTERPOLATIONS},
    "arrays": {"choices": ARRAY_MODELS},
    "step": {"action": "store_true"},
    "max_paths": {"type": int, "metavar": "N"},
    "memory_limit": {"type": int, "metavar": "MIB"},
}
"""By field of `Options`."""


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    selection.add_arguments(parser)
    group = parser.add_argument_group("each check; a batch keeps these to its end")
    levels, add = group.add_mutually_exclusive_group(), group.add_argument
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
    add("--apart", action="store_true", help="check each case's bad and good half as two programs")
    add(
        "--repeat",
        type=int,
        default=1,
        metavar="N",
        help="run each check N times, with random seeds from --random-seed up",
    )
    add(
        "--time-limit",
        type=float,
        default=Options.time_limit,
        metavar="SECONDS",
        help="for one case at one level (default: %(default)g)",
    )
    add(
        "--check-memory",
        type=int,
        default=_CHECK_MEMORY,
        metavar="MIB",
        help="kill a check whose own process takes more (default: %(default)s)",
    )
    for field, form in _AS_FOR_CHECK.items():
        add(_flag(field), **form, default=getattr(Options, field), help="as for `merger check`")

    add = parser.add_argument_group("the batch").add_argument
    add(
        "--out",
        required=True,
        metavar="DIR",
        help="the folder for the results; the same command goes on where it stopped",
    )
    add("--jobs", type=int, metavar="N", help="checks to run at once (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run them on the workers of this Dask scheduler")
    add("--fresh", action="store_true", help="discard the results that --out holds")
    add("--retry-errors", action="store_true", help="run again the checks that ended in an error")


def run(arguments: argparse.Namespace) -> int:
    """Returns the exit status. Bad input raises InputError before any case runs."""
    names = "error,path" if arguments.coverage is None else arguments.coverage
    levels = list(dict.fromkeys(name.strip() for name in names.split(",")))
    given = {field: getattr(arguments, field) for field in (*_AS_FOR_CHECK, "time_limit")}
    options = [replace(Options(**given), coverage=cast(Coverage, level)) for level in levels]
    if arguments.jobs is not None and arguments.jobs < 1:
        raise InputError("--jobs must be at least 1")
    if not 1 <= arguments.repeat <= _MOST_REPEATS:
        raise InputError(f"--repeat must be from 1 to {_MOST_REPEATS}")
    if arguments.check_memory < 1:
        raise InputError("--check-memory must be at least 1")
    if not arguments.out:
        raise InputError("--out needs the name of a folder")
    if arguments.scheduler == "":
        raise InputError("the value of --scheduler is empty")
    cases = selection.cases_of(arguments)

    from merger.bench.batch import run_batch
    from merger.bench.running.plan import Plan

    kept = {"coverage": ",".join(levels), **given}
    own = "apart", "repeat", "check_memory", "require_complete"
    kept |= {field: getattr(arguments, field) for field in own}
    plan = Plan(
        suite="the mini suite" if arguments.suite is None else arguments.suite,
        cases=cases,
        levels=options,
        repeats=arguments.repeat,
        apart=arguments.apart,
        check_memory=arguments.check_memory,
        settings={_flag(field): _worded(value) for field, value in kept.items()},
    )
    return run_batch(
        plan,
        Path(arguments.out),
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
        fresh=arguments.fresh,
        retry=arguments.retry_errors,
    )


def _worded(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "set" if value else ""
    return str(value).removesuffix(".0")
