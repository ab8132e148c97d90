"""`merger queries`."""

from __future__ import annotations

import argparse
import json
from dataclasses import fields
from importlib.util import find_spec

from merger.checking.options import FLAGS, Options
from merger.checking.report import STATUS
from merger.checking.saved import prepare_folder
from merger.cli.flags import DEFAULT_OUT
from merger.cli.saving import replay_command, saving, with_files
from merger.database.request import EXTRA, Request
from merger.frontend.source import InputError
from merger.reports.terminal.layout import show
from merger.reports.terminal.streams import emit


def run(arguments: argparse.Namespace) -> int:
    if arguments.targets[1:] or "://" in arguments.targets[0]:  # it may hold a password
        raise InputError("give one module.py:function, and the database's URL after --db")
    request = Request(**{each.name: getattr(arguments, each.name) for each in fields(Request)})
    options = Options(**{name: value for name, value in arguments.given.items() if name in FLAGS})
    if not find_spec("sqlalchemy"):
        raise InputError(EXTRA)
    if arguments.out:
        prepare_folder(arguments.out)

    from merger.database.checking import check

    as_text = arguments.format == "text"
    folder = arguments.out or (DEFAULT_OUT if as_text else None)
    with saving(arguments.targets, options, folder) as saver:
        outcome = check(arguments.targets[0], request, options)
        files = saver.files_of(outcome.report)
    if as_text:
        show(outcome.to_text(list(map(replay_command, files))))
    else:
        emit(json.dumps(with_files(outcome.to_json(), files), indent=2) + "\n")
    return STATUS[outcome.report.verdict]
