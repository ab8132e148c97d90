"""`merger bench`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

from merger.bench.batch import run_batch
from merger.bench.running.plan import Plan
from merger.checking.options import FLAGS, Options, refuse_contradictions
from merger.checking.report import STATUS
from merger.cli.flags import OF_A_BATCH
from merger.cli.parsing import coverage_of
from merger.cli.selection import cases_of
from merger.reports.terminal.streams import abandon, emit


def levels_of(arguments: argparse.Namespace, default: str) -> list[str]:
    names = coverage_of(arguments.given, default).split(",")
    return list(dict.fromkeys(map(str.strip, names)))


def run(arguments: argparse.Namespace) -> int:
    """Bad input raises InputError before any case runs."""
    levels = levels_of(arguments, "error,path")
    values = {flag.name: getattr(arguments, flag.name) for flag in OF_A_BATCH}
    values["coverage"] = ",".join(levels)
    given = {name: values[name] for name in values.keys() & FLAGS.keys() & arguments.given.keys()}
    refuse_contradictions(given)
    if len(levels) > 1:  # their path counts are compared
        given["no_native"] = True
    plan = Plan(
        suite="the mini suite" if arguments.suite is None else arguments.suite,
        levels=[Options(**dict[str, Any](given, coverage=level)) for level in levels],
        cases=cases_of(arguments),
        repeats=arguments.repeat,
        apart=arguments.apart,
        check_memory=arguments.check_memory,
        settings={flag.word: _worded(values[flag.name]) for flag in OF_A_BATCH},
    )
    try:
        status = run_batch(
            plan,
            Path(arguments.out),
            jobs=arguments.jobs,
            scheduler=arguments.scheduler,
            fresh=arguments.fresh,
            retry=arguments.retry_errors,
        )
    except BrokenPipeError:
        abandon(sys.stdout)
        return STATUS["incomplete"]
    emit("")  # flushes now, while a closed pipe can still be handled
    return status


def _worded(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "set" if value else ""
    return str(value).removesuffix(".0")
