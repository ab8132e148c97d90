"""The flags of `merger check` that a case may bring along."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from merger.checking.flag import refuse_foreign
from merger.checking.options import FLAGS, Options
from merger.cli.flags import COMMANDS
from merger.cli.parsing import Parser
from merger.findings import kinds
from merger.frontend.source import InputError
from merger.juliet.case import Flags
from merger.juliet.files import C_SUFFIXES, absolute

_OF_THE_BATCH = "coverage", "paper", "time_limit", "random_seed", "jobs", "scheduler"
_CHECK = {flag.name: flag for flag in COMMANDS["check"].flags}
_PARSER = Parser("merger check", COMMANDS["check"].flags, add_help=False)
_LONGEST_MESSAGE = 400


def parse(words: Sequence[str], source: Path) -> Flags:
    """A `FlagParser`."""
    try:
        return _flags(words, source)
    except InputError as error:
        raise ValueError(str(error)[:_LONGEST_MESSAGE]) from None


def _flags(words: Sequence[str], source: Path) -> Flags:
    if any("\0" in word for word in words):
        raise InputError("there is a null character")
    given, in_python = _PARSER.given(words), source.suffix == ".py"
    files = [source.parent / name for name in given.pop("files", ())]
    for name in given:
        if name not in FLAGS or name in _OF_THE_BATCH or FLAGS[name].needs_trust:
            raise InputError(f"a case may not set {_CHECK[name].word}")
    refuse_foreign((FLAGS[name] for name in given), "Python" if in_python else "C")
    kinds.selected(Options(**given).checks)
    for file in files:
        if in_python or file.suffix not in C_SUFFIXES or not os.path.isfile(file):
            raise InputError(f"{file} is not a C file that the case can be linked with")

    def placed(value: str | tuple[str, ...]) -> object:
        if isinstance(value, tuple):
            return tuple(map(placed, value))
        return absolute(source.parent / value)

    given |= {name: placed(given[name]) for name in given if FLAGS[name].only_read}
    return Flags(tuple(map(absolute, files)), tuple((n, given[n]) for n in FLAGS if n in given))
