"""The flags of `merger queries`, and what it does with them."""

from __future__ import annotations

import argparse
import json
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from merger.checking.options import Options
from merger.checking.saved import prepare_folder
from merger.cli import commands
from merger.cli.flags import DEFAULT_OUT, STATUS
from merger.database.request import EXTRA, Request
from merger.frontend.source import InputError
from merger.reports.terminal.streams import emit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    usual = Options()
    parser.add_argument(
        "targets",
        nargs="+",
        metavar="TARGET",
        help="module.py:function, which takes one row or a WHERE condition",
    )
    add = parser.add_argument_group("the database").add_argument
    add(
        "--db",
        dest="url",
        required=True,
        metavar="URL",
        help="sqlite:///file.db or postgresql://user@host/database",
    )
    add("--table", required=True, metavar="NAME", help="a table or a view, perhaps as schema.name")
    add = parser.add_argument_group("when to stop early, with the results so far").add_argument
    for flag, what in ("max_queries", "queries"), ("max_rows", "fetched rows"):
        add(
            f"--{flag.replace('_', '-')}",
            type=int,
            default=getattr(Request, flag),
            metavar="N",
            help=f"after N {what} (default: %(default)s)",
        )
    add(
        "--time-limit",
        type=float,
        default=usual.time_limit,
        metavar="SECONDS",
        help="`inf` for no limit (default: %(default)g)",
    )
    add = parser.add_argument_group("the parameters, where their uses do not show it").add_argument
    for flag, what in (
        ("--row", "the row"),
        ("--where", "the condition"),
        ("--connection", "a connection"),
    ):
        add(flag, metavar="NAME", help=f"the one that takes {what}")
    add = parser.add_argument_group(
        "as for check; the bounds are for the other parameters"
    ).add_argument
    add("--max-length", type=int, metavar="N", help=f"(default: {usual.max_length})")
    add("--max-char", type=int, metavar="N", help=f"(default: {usual.max_char})")
    add("--max-int-bits", type=int, metavar="N", help=f"(default: {usual.max_int_bits})")
    add("--follow", action="append", metavar="MODULE", help="keep values symbolic through MODULE")
    add(
        "--factory",
        dest="factories",
        action="append",
        metavar="CLASS=FUNCTION",
        help="make inputs of CLASS by calling FUNCTION",
    )
    add("--report-raises", action="store_true", help="count the target's own `raise` as a finding")
    add("--python", metavar="PATH", help="run the target with this interpreter")
    add("--memory-limit", type=int, metavar="MIB", help=f"(default: {usual.memory_limit})")
    add = parser.add_argument_group("the output").add_argument
    add("--format", choices=("text", "json"), default="text", help="(default: %(default)s)")
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help=f"save findings in DIR (default: {DEFAULT_OUT} for text, and nowhere for json)",
    )
    parser.epilog = "exit status: " + ", ".join(f"{n} {name}" for name, n in STATUS.items())


def run(arguments: argparse.Namespace) -> int:
    if arguments.targets[1:] or "://" in arguments.targets[0]:  # it may hold a password
        raise InputError("give one module.py:function, and the database's URL after --db")
    given: dict[str, Any] = {
        name: tuple(v) if isinstance(v, list) else v for name, v in vars(arguments).items()
    }
    request = Request(**{each.name: given[each.name] for each in fields(Request)})
    options = Options(
        **{f.name: given[f.name] for f in fields(Options) if given.get(f.name) is not None}
    )
    if not find_spec("sqlalchemy"):
        raise InputError(EXTRA)
    if arguments.out:
        prepare_folder(arguments.out)

    from merger.database.checking import check
    from merger.reports.terminal.layout import show

    as_text = arguments.format == "text"
    folder = arguments.out or (DEFAULT_OUT if as_text else None)
    with commands.saving(arguments.targets, options, folder) as files_of:
        outcome = check(arguments.targets[0], request, options)
        files = files_of(outcome.report)
    if as_text:
        show(outcome.to_text([commands.replay_command(file) if file else () for file in files]))
    else:
        document = outcome.to_json()
        for finding, file in zip(document["findings"], files, strict=True):
            finding |= {"saved_as": str(file)} if file else {}
        emit(json.dumps(document, indent=2) + "\n")
    return STATUS[outcome.report.verdict]
