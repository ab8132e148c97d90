"""What the C files under `source` define, and the outcomes that they state.

A model is used only if a *row* names its function: a comment that says all that can come of a call.
Without one the function is unknown, and a call of it leaves the search incomplete.

    /* functions: the names
       internal: further names, which only glibc's headers use
       suffixes: endings that each name can also have
       exact: what the arguments and the earlier calls decide, on which the model agrees with glibc
       explored: what the outside world decides, and the search takes
       on request: a lack of memory, which the search takes with --fail-allocations
       gaps: what can happen, and makes a program that can meet it incomplete
       impossible: what the real call never does, so the search must not take it */

A row needs `functions` and an outcome. Outcomes are short phrases with `;` between them, and
tests/merger/c/models/test_outcomes.py holds each against glibc and against the search.
"""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from merger.frontend.c.library.aliases import plain_name

FOLDER = Path(__file__).with_name("source")
STATUSES = "exact", "explored", "on request", "gaps", "impossible"

_NOT_IN_GLIBC = "__merger_", "__VERIFIER_", "klee_"
_ROW = re.compile(r"^/\* (functions: .*?)\*/", re.MULTILINE | re.DOTALL)
_FIELD = re.compile(r"^ *([a-z ]+): ", re.MULTILINE)
_DEFINITION = re.compile(
    r"^(?!static|typedef|#)\w[\w *]*?\b(\w+)(?:\([^;{}]*\{| = )|^DEFINE\(\w+,(.*)\)$", re.MULTILINE
)


class File(NamedTuple):
    """One whose first line is `/* when: NAME ... */` counts only if the program mentions one of
    those functions, or one of those settings is not zero."""

    path: Path
    text: str
    conditions: list[str]
    names: list[str]
    """Those that it defines, directly or by a line `DEFINE(how, NAME, ...)`."""


@cache
def files() -> list[File]:
    """Where two define a name, the later wins. Those with conditions come last."""
    found = []
    for path in FOLDER.rglob("*.[ch]"):
        text = path.read_text()
        when = re.match(r"/\* when: (.*?)\*/", text, re.DOTALL)
        names = re.findall(r"\w+", " ".join(map("".join, _DEFINITION.findall(text))))
        found.append(File(path, text, when[1].split() if when else [], names))
    return sorted(found, key=lambda file: (bool(file.conditions), file.path.name))


def rows() -> list[dict[str, str]]:
    fields = (_FIELD.split(row)[1:] for file in files() for row in _ROW.findall(file.text))
    return [dict(zip(parts[::2], parts[1::2], strict=True)) for parts in fields]


def names_in(row: dict[str, str]) -> list[str]:
    names = f"{row['functions']} {row.get('internal', '')}".split()
    return [name + suffix for name in names for suffix in ("", *row.get("suffixes", "").split())]


@cache
def _described() -> frozenset[str]:
    return frozenset(name for row in rows() if row.keys() & STATUSES for name in names_in(row))


@cache
def is_described(name: str) -> bool:
    """A fortified or C23 form has the row of its plain form. The functions of merger itself and of
    harnesses mean what their models say."""
    stated = re.sub(r"^__(\w+)_chk$|^__isoc23_", r"\1", plain_name(name))
    return stated in _described() or name.startswith(_NOT_IN_GLIBC)
