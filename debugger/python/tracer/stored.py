"""What the stand-ins for rows and connections need and Python lacks. The tracer knows each one.

The target never reaches a database. The driver sends each run its row, and the results of the
statements that the run is known to execute. A replay carries those results in its code.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from importlib import import_module
from typing import Any, ClassVar, NamedTuple

NO_COLUMN = "the row has no column"
SCRIPT = "several statements"
"""In the place of a statement's parameters."""
_READ = re.compile(r"(?:[\s(]|--.*\n|/\*(?s:.*?)\*/)*+(select|with|values|table)\b", re.IGNORECASE)
_SHOWS = re.compile(r"\s*(show|explain|pragma\b[^=]*$)|.*\breturning\b", re.IGNORECASE | re.DOTALL)


class Unsupported(BaseException):
    """Not an Exception, so that the target's handlers do not take it for a failure of theirs."""


class Answer(NamedTuple):
    sql: str
    names: Sequence[str]
    rows: Sequence[Sequence[Any]]
    origins: Sequence[int | None] = ()
    """For each position in a row, the column of the table under test that it holds."""
    refusal: tuple[int, str, str] | None = None
    """For a write that fails: its number in the run, and the error's class and message."""


class Given:
    """What this run was sent."""

    row = Answer("", (), ())
    condition = ""
    answers: Sequence[Answer] = ()
    connected = False
    """Whether the target has had a connection."""
    writes: ClassVar[list[tuple[str, Any]]] = []
    """The statements without a result so far, with their parameters."""


def gives_rows(sql: str) -> bool:
    return bool(_READ.match(sql) or _SHOWS.match(sql))


def is_query(sql: str) -> bool:
    return bool(_READ.match(sql))


def row() -> tuple[Sequence[str], Sequence[Any]]:
    return Given.row.names, Given.row.rows[0]


def condition() -> str:
    return Given.condition


def connected() -> None:
    Given.connected = True


def cell(value: Any, origin: int | None) -> Any:
    """`value` is what the column number `origin` holds."""
    return value


def position(names: Sequence[str], key: str) -> int | None:
    """SQL's names match in any case, but an exact match comes first."""
    if key in names:
        return names.index(key)
    return next((at for at, name in enumerate(names) if name.lower() == key.lower()), None)


def answer(sql: str, parameters: Any) -> tuple[Any, ...] | None:
    """The names, rows and origins of a result. A statement that has none is dropped, or fails."""
    if not gives_rows(sql):
        Given.writes.append((sql, parameters))
        for known in Given.answers:
            if known.refusal and known.refusal[0] == len(Given.writes):
                kind, message = known.refusal[1:]
                raise getattr(import_module("_sqlite3"), kind, OverflowError)(message)
        return None
    for at, known in enumerate(Given.answers):
        if known.sql == sql:
            Given.answers = [*Given.answers[:at], *Given.answers[at + 1 :]]
            return known[1:4]
    raise Unsupported(f"no result was recorded for {sql}")


def compare(name: str, a: Any, b: Any) -> Any:
    """`name` is one of the `operator` module's."""
    return getattr(operator, name)(a, b)
