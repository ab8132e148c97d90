"""The flags of `merger check` that a case may bring along."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from merger.checking.languages import refuse_foreign
from merger.checking.options import Options
from merger.cli import flags
from merger.findings import kinds
from merger.frontend.source import InputError
from merger.juliet.case import Flags
from merger.juliet.files import C_SUFFIXES, absolute

_PATHS = ("include_dirs", "library_dirs", "seeds", "spec")
_OF_THE_BATCH = ("coverage", "time_limit", "random_seed", "jobs", "scheduler")
_UNCONFINING = ("python", "allow_effects")
_ALLOWED = {field.name for field in fields(Options)} - {*_OF_THE_BATCH, *_UNCONFINING}
_LONGEST_MESSAGE = 400


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


@cache
def _parser() -> _Parser:
    parser = _Parser(add_help=False, allow_abbrev=False)
    flags.for_check(parser)
    parser.set_defaults(**dict.fromkeys(vars(parser.parse_args([]))))
    return parser


def parse(words: Sequence[str], source: Path) -> Flags:
    """A `FlagParser`."""
    try:
        return _flags(words, source)
    except InputError as error:
        raise ValueError(str(error)[:_LONGEST_MESSAGE]) from None


def _flags(words: Sequence[str], source: Path) -> Flags:
    if any("\0" in word for word in words):
        raise InputError("there is a null character")
    parsed = vars(_parser().parse_intermixed_args(words))
    files = [source.parent / name for name in parsed.pop("files") or ()]
    given: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in parsed.items()
        if value is not None
    }
    if refused := [name for name in given if name not in _ALLOWED]:
        flag = "-p" if refused[0] == "project" else "--" + refused[0].replace("_", "-")
        raise InputError(f"a case may not set {flag}")
    in_python = source.suffix == ".py"
    refuse_foreign(given, "Python" if in_python else "C")
    kinds.selected(Options(**given).checks)
    for file in files:
        if in_python or file.suffix not in C_SUFFIXES or not os.path.isfile(file):
            raise InputError(f"{file} is not a C file that the case can be linked with")

    def placed(value: str | tuple[str, ...]) -> object:
        if isinstance(value, tuple):
            return tuple(map(placed, value))
        return absolute(source.parent / value)

    given |= {name: placed(given[name]) for name in _PATHS if name in given}
    return Flags(tuple(map(absolute, files)), tuple(given.items()))
