"""Decides the flags under which one file is checked, and what then differs from its build.

Flags such as -O2 and -mavx2 cannot be passed on as they are: optimised code hides faults from the
sanitizers, and this processor may lack the instructions. A program sees them only through their
macros, so they count where its own text names one of those.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from merger.frontend import limits
from merger.frontend.c.flags import Flags, left_out
from merger.frontend.c.syntax.preprocess import (
    entered,
    language_flags,
    predefined,
    preprocess,
    standard_folders,
)
from merger.frontend.source import InputError

_UNOPTIMIZED = Path(__file__).with_name("unoptimized")
_INTRINSICS = re.compile(r"intrin\.h$")


class Configuration(NamedTuple):
    flags: list[str]
    differences: list[str]


def configure(path: str, flags: Flags, common: Sequence[str]) -> Configuration:
    """`common` are the flags that the caller adds for every file."""
    differences = list(flags.differences)
    language = language_flags(flags.passed)

    def changes(more: list[str]) -> dict[str, str | None]:
        try:
            return _changed_macros(language, more) if more else {}
        except InputError:
            differences.append(left_out(" ".join(more)))
            return {}

    defined, allowed = changes(flags.defining), changes(flags.processor)
    text, headers = "", list[str]()
    if defined or allowed or any(item.sign for item in differences):
        real = flags.defining * bool(defined) + flags.processor * bool(allowed)
        headers = _headers(path, whole := [*real, *flags.passed, *common])
        text = _own_text(path, headers, whole)
    # System headers pass some on without their underscores, such as FP_FAST_FMA.
    named = {"__" + word.removeprefix("__") for word in set(re.findall(r"\w+", text))}
    # Under this macro, gcc's intrinsics compile only if they are optimised.
    if "__OPTIMIZE__" in named & defined.keys() and any(map(_INTRINSICS.search, headers)):
        named.remove("__OPTIMIZE__")
        differences.append(left_out("__OPTIMIZE__"))
    first = [
        f"-U{name}" if value is None else f"-D{name}={value}"
        for name, value in sorted(defined.items())
        if name in named
    ]
    if "-D__OPTIMIZE__=1" in first:
        first += ["-isystem", str(_UNOPTIMIZED)]
    if not named.isdisjoint(allowed):
        first += flags.processor
    told = [item.what for item in differences if re.search(item.sign, text)]
    return Configuration([*first, *flags.passed], told)


def _changed_macros(base: Sequence[str], more: Sequence[str]) -> dict[str, str | None]:
    before, after = predefined(base), predefined([*base, *more])
    return {name: after.get(name) for name, _ in before.items() ^ after.items()}


def _headers(path: str, flags: Sequence[str]) -> list[str]:
    try:
        return entered(preprocess(path, flags))
    except InputError:  # it comes again, and is reported, if the file is needed
        return []


def _own_text(path: str, headers: Sequence[str], flags: Sequence[str]) -> str:
    """The flags, the file, and its headers but for those of the compiler and the system."""
    standard = standard_folders()
    files = [path, *(name for name in headers if not os.path.realpath(name).startswith(standard))]
    macros = [flag for flag in flags if flag.startswith("-D")]
    return "\n".join([*macros, *(limits.read_source(file).decode("latin-1") for file in files)])
