"""`merger compare`."""

from __future__ import annotations

import argparse
import json
import sys
from contextlib import redirect_stdout

from merger.bench.compare import forms, samples, sides
from merger.bench.compare.comparison import Comparison, Side
from merger.cli import bench
from merger.cli.flags import BENCH, COMPARED
from merger.frontend.source import InputError
from merger.reports.terminal.layout import line, show
from merger.reports.terminal.streams import emit

_STATUS = {"kept": 0, "lost": 1, "incomplete": 3}
_LEVELS = {"coverage", "no_merge"}


def run(arguments: argparse.Namespace) -> int:
    levels = bench.levels_of(arguments, "") if arguments.given.keys() & _LEVELS else []
    if arguments.out is None:
        pairs = _stored(arguments, levels)
    elif _run_batch(arguments, levels) == _STATUS["incomplete"]:
        return _STATUS["incomplete"]
    else:
        pairs = sides.within(str(arguments.out), levels)

    comparisons = [Comparison(*pair) for pair in pairs]
    lost, unchecked = (any(c.count(s) for c in comparisons) for s in ("lost", "unchecked"))
    verdict = "lost" if lost else "incomplete" if unchecked else "kept"
    if arguments.format == "json":
        listed = list(map(forms.to_json, comparisons))
        whole = {"schema": forms.SCHEMA, "verdict": verdict, "comparisons": listed}
        emit(json.dumps(whole, indent=2) + "\n")
    else:
        show([each for c in comparisons for each in (line(), *forms.text(c, arguments.all))][1:])
    return _STATUS[verdict]


def _stored(arguments: argparse.Namespace, levels: list[str]) -> list[tuple[Side, Side]]:
    for flag in BENCH:
        is_set = getattr(arguments, flag.name) != flag.default
        if is_set and flag.name not in (*COMPARED, *_LEVELS, *arguments.configured):
            raise InputError(
                f"{flag.word} is for running a suite first; give --out DIR for its results"
            )
    if arguments.suite is None:
        raise InputError("give the folder of a batch, or two, or a suite to run and --out DIR")
    if arguments.candidate is None:
        return sides.within(arguments.suite, levels)
    pairs = sides.between(arguments.suite, arguments.candidate, levels)
    for old, new in pairs:
        if {row.case for row in old.rows}.isdisjoint(row.case for row in new.rows):
            raise InputError(f"{old} and {new} have no case in common")
    return pairs


def _run_batch(arguments: argparse.Namespace, levels: list[str]) -> int:
    if arguments.candidate is not None:
        raise InputError("--out runs one suite; to compare two batches, leave it out")
    if len(levels) == 1:
        raise InputError("give two levels to compare, as in --coverage error,path")
    if arguments.repeat > 1 and not samples.can_test():
        raise InputError(samples.INSTALL_HINT)
    with redirect_stdout(sys.stderr):
        return bench.run(arguments)
