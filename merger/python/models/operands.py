"""Reads the operands of a model. One of the wrong type makes the call unmodelled."""

from __future__ import annotations

import sys

from merger.python.pure import Bool, Float, Int, Path, Pure, Text, Unmodelled
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms.integers import ZERO, number
from merger.terms.term import Term

Chars = tuple[Term, ...]

LAST_CHAR = 0x10FFFF
MOST_CHARS = 4096
"""The longest text that a count or a width may ask for."""
LARGEST_C_INT = (1 << 31) - 1


def integer(value: Pure) -> Term:
    match value:
        case Int(term):
            return term
        case Bool(term):
            return integers.from_bool(term)
    raise Unmodelled


def real(path: Path, value: Pure) -> Term:
    if isinstance(value, Float):
        return value.term
    term = integer(value)
    path.fails(floats.overflows(term), OverflowError)
    return floats.from_int(term)


def size(path: Path, value: Pure, largest: int = sys.maxsize) -> Term:
    """An integer that CPython converts to a C type."""
    term = integer(value)
    require(path, integers.between(term, -largest - 1, largest), OverflowError)
    return term


def text(value: Pure) -> Text:
    if not isinstance(value, Text):
        raise Unmodelled
    return value


def alike(model: Text, value: Pure) -> Chars:
    """The characters of a text of the same type as `model`."""
    if not isinstance(value, Text) or value.binary != model.binary:
        raise Unmodelled
    return value.chars


def items(value: Pure) -> list[Pure]:
    if not isinstance(value, tuple | list):
        raise Unmodelled
    return list(value)


def codes(string: str) -> Chars:
    return tuple(number(ord(char)) for char in string)


def literal(path: Path, value: Pure) -> str:
    """A str that has to be known, such as the name of an encoding."""
    return "".join(chr(fixed(path, char)) for char in alike(Text(()), value))


def constant_text(value: Pure) -> str:
    """A text that is the same on every path. Bytes are read as Latin-1."""
    if not all(char.is_constant for char in text(value).chars):
        raise Unmodelled
    return "".join(chr(char.low) for char in text(value).chars)


def fixed(path: Path, term: Term) -> int:
    return term.low if term.is_constant else path.concrete(term)


def length(path: Path, count: Term, unit: int = 1) -> int:
    """How many pieces of `unit` characters to make. Every count below 1 shares a path."""
    if path.decide(integers.less(number(MOST_CHARS // unit), count)):
        raise Unmodelled
    return fixed(path, count) if path.decide(integers.less(ZERO, count)) else 0


def limits(path: Path, term: Term, low: int = 0, high: int = LAST_CHAR) -> tuple[int, int]:
    """The tightest known bounds of a term that is between `low` and `high`."""
    least, most = integers.bounds(term) if term.is_constant else path.bounds(term)
    return low if least is None else max(low, least), high if most is None else min(high, most)


def require(path: Path, condition: Term, error: type[BaseException]) -> None:
    path.fails(op.not_(condition), error)
