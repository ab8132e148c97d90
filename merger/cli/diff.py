"""`merger diff`: a check of the new function, in which the only fault is to differ from the old."""

from __future__ import annotations

import argparse
from dataclasses import replace

from merger.checking.languages import language_of
from merger.checking.python.locating import files_of
from merger.cli.check import run_with
from merger.cli.flags import COMMANDS
from merger.cli.parsing import options_of, paths_of
from merger.frontend.source import InputError


def run(arguments: argparse.Namespace) -> int:
    named = arguments.old, arguments.new
    for target in named:
        if ":" not in target or language_of([target]) != "Python":
            raise InputError(f"{target} names no Python function; write it as module.py:function")
    options = options_of(arguments, [arguments.new])
    old, new = (paths_of([target], options)[0] for target in named)
    for target in old, new:
        if not files_of(target)[1]:
            raise InputError(f"{target} names no Python function; write it as module.py:function")
    defaults = {flag.name: flag.default for flag in COMMANDS["check"].flags}
    of_check = argparse.Namespace(**defaults | vars(arguments))
    return run_with(of_check, [new], replace(options, against=old))
