"""Which language a target is in, and which options belong to one language alone."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from typing import Literal

from merger.frontend.source import InputError

Language = Literal["C", "Python"]

_SHARED = {
    "max_length": "--max-length",
    "arg_count": "--arg-count",
    "memory_limit": "--memory-limit",
    "spec": "--spec",
    "allow_effects": "--allow-effects",
}
FLAGS: dict[Language, dict[str, str]] = {
    "C": {
        "checks": "--checks",
        "entry": "--entry",
        "include_dirs": "-I",
        "defines": "-D",
        "input_functions": "--input-function",
        "no_input_functions": "--no-input-function",
        "stdin_bytes": "--stdin-bytes",
        "arg_bytes": "--arg-bytes",
        "max_depth": "--max-depth",
        "fail_allocations": "--fail-allocations",
        "seeds": "--seed",
        "libraries": "-l",
        "library_dirs": "-L",
        **_SHARED,
    },
    "Python": {
        "max_char": "--max-char",
        "max_int_bits": "--max-int-bits",
        "python": "--python",
        "follow": "--follow",
        "factories": "--factory",
        "report_raises": "--report-raises",
        "script": "--script",
        "keep_calls": "--emit-tests",
        **_SHARED,
    },
}
"""The fields of `Options` that each language heeds beside those of the search, and their flags."""

_INSTEAD = {
    "entry": "; name the function as module.py:function",
    "arg_bytes": "; --max-length bounds each argument",
    "stdin_bytes": "; --max-length bounds what input() returns",
}


def language_of(targets: Sequence[str]) -> Language:
    python = [target for target in targets if _is_python(target)]
    if not python:
        return "C"
    if other := [target for target in targets if target not in python]:
        raise InputError(f"{python[0]} is Python and {other[0]} is not; check them one by one")
    if len(python) > 1:
        raise InputError(
            "give one Python target at a time; a package's folder covers all of its modules"
        )
    return "Python"


def refuse_foreign(fields: Iterable[str], language: Language) -> None:
    """Raises InputError if one of these `Options` fields means nothing in `language`."""
    for name in fields:
        for owner, flags in FLAGS.items():
            if name in flags and name not in FLAGS[language]:
                raise InputError(
                    f"{flags[name]} is for {owner}, and the target is {language}"
                    + _INSTEAD.get(name, "")
                )


def _is_python(target: str) -> bool:
    if os.path.isdir(target):
        try:
            return any(name.endswith(".py") for name in os.listdir(target))
        except OSError:
            return False
    return target.endswith(".py") or bool(
        re.search(r"\.py:[^/]*\Z", target) and not os.path.exists(target)
    )
