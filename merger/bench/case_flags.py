"""The flags of `merger check` that a case may bring along, and the options that they come to."""

from __future__ import annotations

import argparse
import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from merger.checking.languages import refuse_foreign
from merger.checking.options import Options
from merger.cli import flags
from merger.findings import kinds
from merger.frontend.source import InputError
from merger.juliet import Flags
from merger.juliet.files import C_SUFFIXES, absolute

_PATHS = ("include_dirs", "library_dirs", "seeds", "spec")
_OF_THE_BATCH = ("coverage", "time_limit", "random_seed", "jobs", "scheduler")
_UNCONFINING = ("python", "allow_effects")
_ALLOWED = {field.name for field in fields(Options)} - {*_OF_THE_BATCH, *_UNCONFINING}
_LONGEST_MESSAGE = 400


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


class Merger:
    """The `Checker` that suites are read for."""

    @cached_property
    def cwes(self) -> Mapping[str, int]:
        return {name: kind.cwe for name, kind in kinds.KINDS.items()}

    @cached_property
    def _parser(self) -> _Parser:
        parser = _Parser(add_help=False, allow_abbrev=False)
        flags.for_check(parser)
        parser.set_defaults(**dict.fromkeys(vars(parser.parse_args([]))))
        return parser

    def flags(self, words: Sequence[str], source: Path) -> Flags:
        try:
            return self._flags(words, source)
        except InputError as error:
            raise ValueError(str(error)[:_LONGEST_MESSAGE]) from None

    def _flags(self, words: Sequence[str], source: Path) -> Flags:
        if any("\0" in word for word in words):
            raise InputError("there is a null character")
        parsed = vars(self._parser.parse_intermixed_args(words))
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


def options_for(own: Flags, batch: Options) -> Options:
    """A case's own flags win over those of the batch."""

    def plain(value: object) -> Any:
        if isinstance(value, tuple):
            return tuple(map(plain, value))
        return str(value) if isinstance(value, Path) else value

    return replace(batch, **{name: plain(value) for name, value in own.settings})
