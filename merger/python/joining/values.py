"""The values of joined paths, and the places that hold them.

Paths that are joined may disagree on a value's type, on which object it is, and on a length. So a
place has a cell for the kind of its value, and cells for the contents of each kind.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from merger.engine.cells import Cell
from merger.engine.joining.ways import Way
from merger.python.pure import Bool, Float, Int, Unmodelled
from merger.terms import floats
from merger.terms import operators as op
from merger.terms.integers import ZERO, number
from merger.terms.spans import arms
from merger.terms.term import FALSE, TRUE, Term

INT, BOOL, FLOAT, STR, BYTES, TUPLE = range(6)
"""The kinds that have contents. Each `Thing` is a kind of its own."""
_SCALARS: dict[int, type[Int | Bool | Float]] = {INT: Int, BOOL: Bool, FLOAT: Float}
_KINDS = {scalar: kind for kind, scalar in _SCALARS.items()}
_NOTHING = {BOOL: FALSE, FLOAT: floats.ZERO}
MOST_ITEMS = 4096
_numbers = count(TUPLE + 1)


class Thing:
    """An object with an identity. Of a plain one, nothing else is known."""

    def __init__(self) -> None:
        self.kind = next(_numbers)


NONE, UNBOUND, VOID, OPAQUE, UNKNOWN = (Thing() for _ in range(5))
"""VOID lies past the end of a row, where no path looks. OPAQUE is any str that is not spelt out,
and UNKNOWN any object of which not even the identity is known."""


@dataclass(frozen=True, slots=True)
class Row:
    """A str, bytes or a tuple. On each path it has the first `length` of `items`."""

    kind: int
    length: Term
    items: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Mixed:
    """On each path, the one of `cases` that `kind` names."""

    kind: Term
    cases: dict[int, Single]


Single = Int | Bool | Float | Row | Thing
Value = Single | Mixed


def row(kind: int, items: Sequence[Value]) -> Row:
    if len(items) > MOST_ITEMS or (kind == TUPLE and _size(items) > 4 * MOST_ITEMS):
        raise Unmodelled
    return Row(kind, number(len(items)), tuple(items))


def _size(items: Sequence[Value]) -> int:
    """A place holds a tuple whole, however many of its parts are shared."""
    cases = (case for item in items for case in cases_of(item).values())
    return sum(1 + _size(case.items) if isinstance(case, Row) else 1 for case in cases)


def of_constant(value: object) -> Single:
    match value:
        case None:
            return NONE
        case bool():
            return Bool(TRUE if value else FALSE)
        case int():
            return Int(number(value))
        case float():
            return Float(floats.number(value))
        case str() | bytes() if len(value) <= MOST_ITEMS:
            codes = value if isinstance(value, bytes) else map(ord, value)
            return row(BYTES if isinstance(value, bytes) else STR, [Int(number(n)) for n in codes])
    return OPAQUE if isinstance(value, str) and value.isascii() else UNKNOWN


def kind_of(value: Single) -> int:
    return value.kind if isinstance(value, Row | Thing) else _KINDS[type(value)]


def cases_of(value: Value) -> dict[int, Single]:
    return value.cases if isinstance(value, Mixed) else {kind_of(value): value}


def kind_term(value: Value) -> Term:
    return value.kind if isinstance(value, Mixed) else number(kind_of(value))


def either(condition: Term, a: Value, b: Value) -> Value:
    if condition is FALSE or a is VOID:
        return b
    if condition is TRUE or a is b or b is VOID:
        return a
    ours, theirs = cases_of(a), cases_of(b)
    cases = theirs | ours
    for kind in (kind for kind in ours if kind in theirs):
        cases[kind] = _either_of_kind(condition, ours[kind], theirs[kind])
    if len(cases) == 1:
        return next(iter(cases.values()))
    return Mixed(op.ite(condition, kind_term(a), kind_term(b)), cases)


def _either_of_kind(condition: Term, a: Single, b: Single) -> Single:
    if isinstance(a, Row) and isinstance(b, Row):
        places = range(max(len(a.items), len(b.items)))
        items = tuple(either(condition, at(a, index), at(b, index)) for index in places)
        return Row(a.kind, op.ite(condition, a.length, b.length), items)
    if isinstance(a, Row | Thing) or isinstance(b, Row | Thing):
        return a
    return type(a)(op.ite(condition, a.term, b.term))


def at(items: Row, index: int) -> Value:
    return items.items[index] if 0 <= index < len(items.items) else VOID


class Place:
    """A variable, an attribute or an item. It holds `first` until something is written.

    A cell that `first` says nothing of is added to `born`, so that a way which has not written it
    has no say in a join. Nor has a way that lacks `origin`, since it has not made the place.
    """

    __slots__ = ("_born", "_cells", "_first", "_items", "_kind", "_origin", "_things", "_written")

    def __init__(self, born: set[Cell], origin: Cell | None, first: Value) -> None:
        self._born, self._first, self._written = born, cases_of(first), False
        self._origin = origin
        self._kind = Cell("kind", kind_term(first), None if first is VOID else origin)
        if first is VOID:
            born.add(self._kind)
        self._things = dict(self._first)
        self._cells: dict[int, Cell] = {}
        """A number's term, or a row's length."""
        self._items: dict[int, list[Place]] = {}

    def read(self, way: Way) -> Value:
        kind = way.read(self._kind)
        if kind.is_constant:
            return self._contents(way, kind.low)
        kinds = dict.fromkeys(arms(kind))
        if None in kinds:
            raise Unmodelled
        possible = (each for each in kinds if each is not None and kind.low <= each <= kind.high)
        return Mixed(kind, {each: self._contents(way, each) for each in possible})

    def write(self, way: Way, value: Value) -> None:
        if value is VOID:
            return
        self._written = True
        self._set(way, self._kind, kind_term(value))
        for kind, case in cases_of(value).items():
            if isinstance(case, Thing):
                self._things[kind] = case
            elif isinstance(case, Row):
                self._set(way, self._cell(kind), case.length)
                for place, item in zip(self._row(kind, len(case.items)), case.items, strict=False):
                    place.write(way, item)
            else:
                self._set(way, self._cell(kind), case.term)

    def cells(self) -> Iterator[Cell]:
        if self._written:
            yield self._kind
            yield from self._cells.values()
            for places in self._items.values():
                for place in places:
                    yield from place.cells()

    def _set(self, way: Way, cell: Cell, term: Term) -> None:
        if way.held.get(cell, None if cell in self._born else cell.initial) is not term:
            way.assign(cell, term)

    def _contents(self, way: Way, kind: int) -> Single:
        if kind > TUPLE:
            return self._things[kind]
        term = way.read(self._cell(kind))
        if kind in _SCALARS:
            return _SCALARS[kind](term)
        most, first = min(term.high, MOST_ITEMS), self._first.get(kind)
        if not self._written and isinstance(first, Row):
            return Row(kind, term, first.items[:most])
        return Row(kind, term, tuple([place.read(way) for place in self._row(kind, 0)[:most]]))

    def _cell(self, kind: int) -> Cell:
        if kind not in self._cells:
            match self._first.get(kind):
                case Row(length=term) | Int(term) | Bool(term) | Float(term):
                    self._cells[kind] = Cell("contents", term, self._origin)
                case _:
                    self._cells[kind] = Cell("contents", _NOTHING.get(kind, ZERO))
                    self._born.add(self._cells[kind])
        return self._cells[kind]

    def _row(self, kind: int, least: int) -> list[Place]:
        if kind not in self._items:
            first = self._first.get(kind)
            items = first.items if isinstance(first, Row) else ()
            self._items[kind] = [Place(self._born, self._origin, item) for item in items]
        places = self._items[kind]
        places += (Place(self._born, None, VOID) for _ in range(least - len(places)))
        return places
