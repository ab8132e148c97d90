"""Pieces of SQL, with the values in them kept apart until a statement is sent."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from merger.database.symbols import Kind

_MARK = re.compile("\0(\\d+)\0")
_LONGEST_CHAIN = 32
"""SQLite limits the depth of an expression, and each AND or OR in a row adds to it."""


class Sql(NamedTuple):
    """An expression has Python's value, or else is NULL. So SQL's three-valued logic works out
    what is known of a condition, and a row is left out only if that is known to be false."""

    text: str
    sure: bool = True
    """It is never NULL."""
    bits: int = 63
    """An integer's magnitude is at most 2 to this power."""


class Untranslatable(Exception):
    """SQL cannot say it for any row."""


@dataclass(frozen=True)
class Column:
    name: str
    sql: str
    kinds: tuple[Kind, ...]
    """What the database lets it hold, as far as SQL can test for it."""
    declared: tuple[Kind, ...]
    """What its type and NOT NULL say that it holds. SQLite does not insist on the type."""
    regular: bool = True
    """SQL compares its declared kind as it is stored, without padding, rounding or affinity."""
    bits: int = 63


class Values:
    """A value's place in a text is a mark, which no name can contain."""

    def __init__(self, is_sqlite: bool) -> None:
        self._is_sqlite = is_sqlite
        self._values: list[Any] = []
        self._marks: dict[tuple[type, str], str] = {}

    def bind(self, value: Any, cast: str = "") -> str:
        key = type(value), repr(value)
        if key not in self._marks:
            self._marks[key] = f"\0{len(self._values)}\0"
            self._values.append(value)
        return self._marks[key] + (f"::{cast}" if cast and not self._is_sqlite else "")

    def statement(self, text: str, **more: Any) -> tuple[str, dict[str, Any]]:
        """For the driver. `more` has the values of the places that `named` made."""
        names: dict[str, str] = {}
        place = ":{}" if self._is_sqlite else "%({})s"
        text = text if self._is_sqlite else text.replace("%", "%%")
        text = _MARK.sub(lambda m: place.format(names.setdefault(m[1], f"p{len(names) + 1}")), text)
        for name in more:
            text = text.replace(named(name), place.format(name))
        return text, {name: self._values[int(at)] for at, name in names.items()} | more


def named(name: str) -> str:
    """The place of a value that is used once, and is too large to keep."""
    return f"\0{name}\0"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def chained(operator: str, parts: Sequence[str]) -> str:
    if len(parts) > _LONGEST_CHAIN:
        groups = range(0, len(parts), _LONGEST_CHAIN)
        return chained(
            operator, [chained(operator, parts[at : at + _LONGEST_CHAIN]) for at in groups]
        )
    if len(parts) > 1:
        return "(" + f" {operator} ".join(parts) + ")"
    return parts[0] if parts else "1 = 1" if operator == "AND" else "1 = 0"


def made(template: str, *parts: Sql, sure: bool = True, bits: int = 63) -> Sql:
    text = template.format(*(part.text for part in parts))
    return Sql(text, sure and all(part.sure for part in parts), bits)


def only_if(test: str, value: Sql) -> Sql:
    """`test` has `{0}` for the value."""
    return made(f"CASE WHEN {test} THEN {{0}} END", value, sure=False)
