"""Python values in cells.

A variable can hold any type, so its place has a cell for the kind of its value, which every read
pins, and a cell for each term of that kind.
"""

from __future__ import annotations

import marshal
from collections.abc import Hashable
from typing import Any, NamedTuple

from merger.debugger.python.protocol import DELETED, Described
from merger.engine.tree import Cell
from merger.python.pure import Bool, Float, Int, Text
from merger.terms import floats, integers
from merger.terms.term import FALSE, TRUE, Term, constant

UNTOUCHED, INT, BOOL, FLOAT, STR, BYTES, OBJECT, FOG, GONE, TEXT = range(10)
"""The kinds. A place that is UNTOUCHED holds what it held when the engine last lost sight of its
object. STR, BYTES and OBJECT (None too) are concrete, and their one term is a number from `Atoms`.
FOG is a text or a hash that the engine cannot describe; its term says which. GONE is
what `del` leaves.
TEXT + 2n + b has n symbolic characters, and is bytes if b."""


class Value(NamedTuple):
    kind: int
    terms: tuple[Term, ...] = ()


def word(value: int) -> Term:
    return constant(value, 64)


def foggy(seen: Described) -> Value:
    return Value(FOG, (word(type(seen) is str),))


def integer(term: Term | int) -> Value:
    return Value(INT, (integers.number(term) if isinstance(term, int) else term,))


def boolean(term: Term) -> Value:
    return Value(BOOL, (term,))


class Atoms:
    """Numbers concrete things, so that a cell can hold one. The numbers are exact, not hashes."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {None: 0}
        self.things: dict[int, Any] = {0: None}

    def number(self, thing: Any, key: Hashable = None) -> int:
        key = thing if key is None else key
        number = self._numbers.get(key)
        if number is None:
            number = self._numbers[key] = self._fresh(key)
            self.things[number] = thing
        return number

    def _fresh(self, key: Hashable) -> int:
        return len(self.things)

    def of_items(self, items: tuple[Described, ...]) -> Term:
        """As a key, a tuple would not tell 1 from True or 1.0."""
        return word(self.number(items, ("items", marshal.dumps(items, 2))))

    def value(self, seen: Described) -> Value:
        kind = type(seen)
        if kind is int:
            return Value(INT, (integers.number(seen),))
        if kind is bool:
            return Value(BOOL, (TRUE if seen else FALSE,))
        if kind is tuple and seen[1] == DELETED:
            return Value(GONE, (word(self.number(seen)),))
        if kind is float:
            return Value(FLOAT, (floats.number(seen),))
        return Value(
            STR if kind is str else BYTES if kind is bytes else OBJECT, (word(self.number(seen)),)
        )

    def scalar(self, value: Int | Bool | Float | Text) -> Value:
        if isinstance(value, Text):
            if all(char.is_constant for char in value.chars):
                codes = [char.value for char in value.chars]
                return self.value(bytes(codes) if value.binary else "".join(map(chr, codes)))
            return Value(TEXT + 2 * len(value.chars) + value.binary, value.chars)
        return Value({Int: INT, Bool: BOOL, Float: FLOAT}[type(value)], (value.term,))


def text_of(text: str | bytes) -> Text:
    codes = text if isinstance(text, bytes) else map(ord, text)
    return Text(tuple(map(integers.number, codes)), isinstance(text, bytes))


_NOTHING = {INT: integers.number(0), BOOL: FALSE, FLOAT: floats.number(0.0)}


class Place:
    """A variable, a temporary, an attribute or an item."""

    __slots__ = ("_cells", "kind", "name")

    def __init__(self, name: str, origin: Cell | None, identity: Hashable) -> None:
        self.name = name
        self.kind = Cell(f"kind({name})", word(UNTOUCHED), origin, identity=identity)
        self._cells: dict[int, list[Cell]] = {}

    def cells(self, kind: int) -> list[Cell]:
        cells = self._cells.get(kind)
        if cells is None:
            if kind >= TEXT:
                names = [f"{self.name}[{index}]" for index in range((kind - TEXT) // 2)]
                cells = [Cell(name, _NOTHING[INT], self.kind.origin) for name in names]
            else:
                name = self.name if kind in _NOTHING else f"atom({self.name})"
                cells = [Cell(name, _NOTHING.get(kind) or word(0), self.kind.origin)]
            for index, cell in enumerate(cells):
                cell.identity = self.kind.identity, kind, index
            self._cells[kind] = cells
        return cells
