"""The command line of `merger compare`. Help imports this, so it imports little."""

from __future__ import annotations

import argparse
import json
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from merger.cli import bench as bench
from merger.frontend.source import InputError
from merger.reports.terminal.streams import emit

if TYPE_CHECKING:
    from merger.bench.compare.comparison import Side

_STATUS = {"kept": 0, "lost": 1, "incomplete": 3}
_HELP = {
    "suite": "the baseline: a batch's folder, or DIR:LEVEL for one of its levels. "
    "With --out, a suite to run first, as for `merger bench`",
    "coverage": "the levels to compare (default: all that are there; with --out, error,path)",
    "out": "run the suite into DIR first, and compare its levels. Other flags but --coverage, "
    "--format and --all are for that run",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    bench.add_arguments(parser)
    # argparse has no public way to amend a flag.
    for action in parser._actions:
        if action.dest in _HELP and action.nargs != 0:
            action.help, action.required = _HELP[action.dest], False
        if action.dest == "suite":
            action.metavar = "DIR"
    parser.add_argument(
        "candidate",
        nargs="?",
        metavar="OTHER_DIR",
        help="the candidate, in the same form (default: the other levels of DIR)",
    )
    add = parser.add_argument_group("the output").add_argument
    add("--format", choices=("text", "json"), default="text", help="what to print (default: text)")
    add("--all", action="store_true", help="list every case and every change in the text")
    parser.epilog = (
        "exit status: 0 no finding is lost, 1 one is, 2 bad input, "
        "3 the candidate lacks a case that had a finding, 4 internal error"
    )


def run(arguments: argparse.Namespace) -> int:
    from merger.bench.compare import forms, sides
    from merger.bench.compare.comparison import compare
    from merger.reports.terminal.layout import line, show

    levels = [] if arguments.coverage is None else arguments.coverage.split(",")
    levels = list(dict.fromkeys(map(str.strip, levels)))
    if arguments.out is None:
        pairs = _stored(arguments, levels)
    elif _run_batch(arguments, levels) == _STATUS["incomplete"]:
        return _STATUS["incomplete"]
    else:
        pairs = sides.within(str(arguments.out), levels)

    comparisons = [compare(*pair) for pair in pairs]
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
    from merger.bench.compare import sides

    bench.add_arguments(parser := argparse.ArgumentParser())
    configured = {setting.action.dest for setting in getattr(arguments, "configured", ())}
    for action in parser._actions:
        given = getattr(arguments, action.dest, action.default) != action.default
        if given and action.dest not in (*_HELP, *configured):
            flag = action.option_strings[0]
            raise InputError(f"{flag} is for running a suite first; give --out DIR for its results")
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
    from merger.bench.compare import samples

    if arguments.candidate is not None:
        raise InputError("--out runs one suite; to compare two batches, leave it out")
    if len(levels) == 1:
        raise InputError("give two levels to compare, as in --coverage error,path")
    if arguments.repeat > 1 and not samples.can_test():
        raise InputError(samples.INSTALL_HINT)
    with redirect_stdout(sys.stderr):
        return bench.run(arguments)
