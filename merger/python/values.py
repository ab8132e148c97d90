"""Python values in cells.

A variable can hold any type, so its place has a cell for the kind of its value, which every read
pins, and a cell for each term of that kind.
"""

from __future__ import annotations

import marshal
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from merger.debugger.python.protocol import DELETED, Described
from merger.engine.cells import Cell
from merger.python.pure import Bool, Float, Int, Pure, Text, Unmodelled
from merger.terms import floats, integers
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term, constant

UNTOUCHED, INT, BOOL, FLOAT, STR, BYTES, OBJECT, OPAQUE, GONE, TEXT = range(10)
"""The kinds. A place that is UNTOUCHED holds what it held when the engine last lost sight of its
object. STR, BYTES and OBJECT (None too) are concrete, and their one term is a number from `Atoms`.
OPAQUE is a hash, a text or a float that the engine has not described; its first term says which,
and its second names a text's recipe, if `texts` has one. GONE is what `del` leaves. TEXT + 2n + b
has n symbolic characters, and is bytes if b."""
NUMBERS, STRINGS = (INT, BOOL, FLOAT), (STR, BYTES)
_ATOMS: dict[type, int] = {str: STR, bytes: BYTES}


class Value(NamedTuple):
    kind: int
    terms: tuple[Term, ...] = ()

    @property
    def is_concrete(self) -> bool:
        return all(fold(term).is_constant for term in self.terms)

    @property
    def text(self) -> Text | None:
        """Its characters, if they are symbolic."""
        return Text(self.terms, bool((self.kind - TEXT) & 1)) if self.kind >= TEXT else None


def word(value: int) -> Term:
    return constant(value, 64)


def opaque(seen: Described, recipe: int = 0) -> Value:
    return Value(OPAQUE, (word({str: 1, float: 2}.get(type(seen), 0)), word(recipe)))


def integer(term: Term | int) -> Value:
    return Value(INT, (integers.number(term) if isinstance(term, int) else term,))


def boolean(term: Term) -> Value:
    return Value(BOOL, (term,))


def characters(text: Text) -> Value:
    return Value(TEXT + 2 * len(text.chars) + text.binary, text.chars)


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
        if kind is float:
            return Value(FLOAT, (floats.number(seen),))
        is_gone = kind is tuple and seen[1] == DELETED
        return Value(GONE if is_gone else _ATOMS.get(kind, OBJECT), (word(self.number(seen)),))

    def described(self, kind: int, numbers: Sequence[int]) -> Described:
        """The inverse of `value`, given the values of the terms."""
        if kind >= TEXT:
            return bytes(numbers) if (kind - TEXT) & 1 else "".join(map(chr, numbers))
        if kind == FLOAT:
            return floats.to_python(numbers[0])
        if kind in NUMBERS:
            return bool(numbers[0]) if kind == BOOL else numbers[0]
        return self.things[numbers[0]]

    def stored(self, value: Pure) -> Value:
        """What a model has given, as a cell holds it."""
        if isinstance(value, Int | Bool | Float):
            return Value({Int: INT, Bool: BOOL, Float: FLOAT}[type(value)], (value.term,))
        if isinstance(value, Text):
            made = characters(value)
            if all(char.is_constant for char in value.chars):
                return self.value(self.described(made.kind, [char.value for char in value.chars]))
            return made
        if value is not None:
            raise Unmodelled
        return self.value(None)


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
            if kind == OPAQUE:
                cells.append(Cell(f"recipe({self.name})", word(0), self.kind.origin))
            for index, cell in enumerate(cells):
                cell.identity = self.kind.identity, kind, index
            self._cells[kind] = cells
        return cells
