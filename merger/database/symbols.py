"""Symbols that stand for what a row holds, and their values in a given row.

The engine gives each length of a text its own path. A stored text can have any length, so here it
stays whole: `name.lower() == "x"` is one symbol, whose name says how to compute it.
"""

from __future__ import annotations

import builtins
import json
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from ipaddress import ip_address
from typing import Any, Literal, get_args
from uuid import UUID

from merger.debugger.python.tracer.primitives import spans
from merger.python.models.building import every
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator
from merger.terms.term import BOOL, FLOAT, INT, Term, symbol, symbols_in

Kind = Literal["null", "int", "float", "text", "bool", "other"]
KINDS: tuple[Kind, ...] = get_args(Kind)
WHOLE, FLAG = 64, 1
"""The sorts of a symbol for a text or an object, and of one for a truth value."""

_BLANK: dict[str, Any] = {"null": None, "int": 0, "float": 0.0, "text": "", "bool": False}
_KIND_OF: dict[type, Kind] = {type(_BLANK[kind]): kind for kind in KINDS if kind in _BLANK}
_SORTS = {"int": INT, "float": FLOAT, "bool": FLAG}


@dataclass(frozen=True)
class Cell:
    """A column's value: as it is, its kind's number in KINDS, or read as one kind."""

    column: int
    view: Kind | Literal["raw", "kind"]


@dataclass(frozen=True)
class Apply:
    """A function of a row. An argument is a term, a constant that is no number, or a tuple."""

    name: str
    args: tuple[Any, ...]


PARSERS: dict[str, Callable[..., Any]] = {
    **{each.__qualname__: each for each in (date, datetime, Decimal, UUID, ip_address, json.loads)},
    **{f"{each.__name__}.fromisoformat": each.fromisoformat for each in (date, datetime, time)},
    "datetime.strptime": datetime.strptime,
}
"""By the tracer's label: functions that run for real, and reject some values."""


def _outcome(name: str, *args: Any) -> str:
    """The name of the type of what a function gives or raises."""
    try:
        return type(function(name)(*args)).__name__
    except Exception as error:
        return type(error).__name__


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **PARSERS,
    "outcome": _outcome,
    "joined": lambda *parts: "".join(parts),
    "slice": lambda text, start, stop: text[start:stop],
    "code": lambda text, at: ord(text[at]),
    "part": lambda text, separator, at: text.split(separator)[at],
    "before": lambda text, separator: text.partition(separator)[0],
    "after": lambda text, separator: text.partition(separator)[2],
    "word": lambda text, at: text.split()[at],
    "matches": lambda *given: bool(spans(*given)),
    "mark": lambda at, *given: spans(*given)[at],
    "is_nan": lambda number: number.is_nan(),
    "compare": lambda name, a, b: getattr(operator, name)(a, b),
}


def kind_of(value: object) -> Kind:
    return _KIND_OF.get(type(value), "other")


def cell(column: int, view: Kind | Literal["raw", "kind"]) -> Term:
    return symbol(Cell(column, view), INT if view == "kind" else _SORTS.get(view, WHOLE))


def has_kind(column: int, kind: Kind) -> Term:
    return op.equal(cell(column, "kind"), integers.number(KINDS.index(kind)))


def apply(sort: int, name: str, *args: Any) -> Term:
    if sort == BOOL:
        return op.nonzero(symbol(Apply(name, args), FLAG))
    return symbol(Apply(name, args), sort)


def length(text: Term) -> Term:
    return apply(INT, "len", text)


def code(text: Term, at: int) -> Term:
    return apply(INT, "code", text, integers.number(at))


def begins(text: Term, chars: Sequence[Term], fits: Callable[[Term, Term], Term]) -> Term:
    """`fits` compares the number of the characters with the length of the text."""
    same = (op.equal(code(text, at), char) for at, char in enumerate(chars))
    return every([fits(integers.number(len(chars)), length(text)), *same])


def matches(source: str, text: Term) -> Term:
    """Whether all of the text matches a regular expression."""
    return apply(BOOL, "matches", source, integers.ZERO, "fullmatch", text)


def is_stored(each: Term) -> bool:
    return isinstance(each.value, Cell | Apply)


def parameters_in(term: Term) -> list[Term]:
    return [each for each in symbols_in(term) if not is_stored(each)]


def has_parameters(terms: Iterable[Term]) -> bool:
    return any(map(parameters_in, terms))


def within(thing: Any) -> Iterator[Any]:
    """The symbols and the other constants in a term or an argument, at any depth."""
    if isinstance(thing, tuple | list):
        for each in thing:
            yield from within(each)
    elif isinstance(thing, Term):
        for each in symbols_in(thing):
            yield each
            if isinstance(each.value, Apply):
                yield from within(each.value.args)
    else:
        yield thing


def cells_in(thing: Any) -> list[Cell]:
    names = (each.value for each in within(thing) if isinstance(each, Term))
    return [name for name in names if isinstance(name, Cell)]


def columns_in(thing: Any) -> set[int]:
    return {each.column for each in cells_in(thing)}


class Reading(Mapping[Term, int]):
    """A model in which the row's symbols have their values. One that is not defined in this row,
    such as the length of a NULL, is blank; a path tests for that before it uses the symbol."""

    def __init__(self, values: Sequence[Any], parameters: dict[Term, int] | None = None) -> None:
        self._row, self.parameters = values, {} if parameters is None else parameters
        self.value = Evaluator(self).value

    def __getitem__(self, each: Term) -> int:
        if not is_stored(each):
            return self.parameters[each]
        found = self._computed(each)
        if each.sort == FLOAT:
            return floats.bits_of(0.0 if found is None else found)
        return int(found or 0)

    def __iter__(self) -> Iterator[Term]:
        return iter(self.parameters)

    def __len__(self) -> int:
        return len(self.parameters)

    def python(self, thing: Any) -> Any:
        """The value of a term or an argument, as the program has it."""
        if isinstance(thing, tuple):
            return tuple(map(self.python, thing))
        if not isinstance(thing, Term):
            return thing
        if thing.sort == WHOLE:
            return self._computed(thing)
        if thing.sort == FLOAT:
            return floats.to_python(self.value(thing))
        return self.value(thing) if thing.sort == INT else bool(self.value(thing))

    def _computed(self, each: Term) -> Any:
        match each.value:
            case Cell(column, "raw"):
                return self._row[column]
            case Cell(column, "kind"):
                return KINDS.index(kind_of(self._row[column]))
            case Cell(column, view):
                value = self._row[column]
                return value if kind_of(value) == view else _BLANK.get(view)
        found = result_of(each.value.name, *self.python(each.value.args))
        return "" if found is None and each.sort == WHOLE else found


def result_of(name: str, *args: Any) -> Any:
    """None where the function is not defined."""
    try:
        return function(name)(*args)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return None


def function(name: str) -> Callable[..., Any]:
    """By the name that the tracer gives an operation."""
    if name in _FUNCTIONS:
        return _FUNCTIONS[name]
    owner, _, last = name.rpartition(".")
    if owner:
        return getattr(math if owner == "math" else str, last)  # type: ignore[no-any-return]
    return getattr(builtins, name, None) or getattr(operator, name)  # type: ignore[no-any-return]
