"""Which language a target is in, and which options belong to one language alone."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from typing import Literal

from frontend.source import InputError

Language = Literal["C", "Python"]

FLAGS: dict[Language, dict[str, str]] = {
    "C": {
        "checks": "--checks",
        "entry": "--entry",
        "include_dirs": "-I",
        "defines": "-D",
        "input_functions": "--input-function",
        "no_input_functions": "--no-input-function",
        "stdin_bytes": "--stdin-bytes",
    },
    "Python": {
        "max_length": "--max-length",
        "max_char": "--max-char",
        "arg_count": "--arg-count",
        "python": "--python",
        "follow": "--follow",
        "factories": "--factory",
        "report_raises": "--report-raises",
        "script": "--script",
        "allow_effects": "--allow-effects",
        "memory_limit": "--memory-limit",
        "keep_calls": "--emit-tests",
    },
}
"""The fields of `Options` that only one language heeds, and the flags that set them."""

_INSTEAD = {
    "entry": "; name the function as module.py:function",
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
            if owner != language and name in flags:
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
