"""The steps of a run whose values come from a row.

A cell is carried about untouched. The first step that looks at it tests its kind, so a column that
the code does not use makes no paths. A text stays whole until a step needs its characters. Both are
values of the kind OPAQUE whose term is a symbol.
"""

from __future__ import annotations

from datetime import date, datetime
from decimal import Decimal
from typing import Any

from merger.database import symbols
from merger.database.runs.recorder import Recorder
from merger.database.symbols import WHOLE, Cell, apply, cell, code, has_kind, kind_of, length
from merger.database.tables.table import Table
from merger.debugger.python.protocol import Described, Event
from merger.debugger.python.session import Prefix
from merger.python.operations import immutables
from merger.python.operations.items import Items, same_key
from merger.python.pure import Raised, Text, Unmodelled
from merger.python.step import ORDINARY, Run, Step, is_same
from merger.python.values import FLOAT, INT, OBJECT, OPAQUE, STR, Place, Value, boolean, integer
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.term import BOOL, FALSE, TRUE, Term, parts_of

MOVES = {"move", "call", "store", "make", "build", "append", "resume", "setitem_by_key", "inspect"}
"""The events that do not look at their operands."""
_TESTS = ("branch", "truth", "assume")
_SEALED = (Decimal, date, datetime)
"""Whatever depends on the value of one of these runs natively, and so is seen to take it."""
_LONGEST_EXPANDED = 256
"""Each length of a text that is taken apart is a path, and each character a symbol."""


def column_of(value: Value) -> int | None:
    """Of a cell whose kind has not been tested, or is neither a number nor a text."""
    name = value.terms[0].value if value.kind == OPAQUE else None
    return name.column if isinstance(name, Cell) and name.view == "raw" else None


def is_whole(value: Value) -> bool:
    """Whether it is a whole text or a cell."""
    return value.kind == OPAQUE and not value.terms[0].is_constant


def is_unknown(value: Value) -> bool:
    """Whether it is OPAQUE even here."""
    return value.kind == OPAQUE and value.terms[0].is_constant


def equals(whole: Term, other: Term | str) -> Term:
    return TRUE if whole is other else apply(BOOL, "eq", whole, other)


def _is_large_factor(term: Term) -> bool:
    is_large = term.is_constant and abs(term.low) > ORDINARY
    return is_large or term.op in ("int_power", "int_shl")


class RowStep(Step):
    def __init__(
        self, run: Run, event: Event, resume: Prefix, recorder: Recorder, table: Table
    ) -> None:
        super().__init__(run, event, resume)
        self._recorder, self._columns, self._translator = recorder, table.columns, table.translator
        self._loaded: list[Term] = []
        self._saw_unknown = False
        self.carries, self.expands = True, False
        """Whether it leaves the cells that it loads untested, and whether it takes texts apart."""

    # Cells

    def cell(self, column: int) -> Value:
        self._recorder.objects[column] = self.seen_result
        return Value(OPAQUE, (cell(column, "raw"),))

    def tested(self, value: Value) -> Value:
        if (column := column_of(value)) is None:
            return value
        kind = kind_of(self._recorder.row.values[column])
        if kind not in self._columns[column].kinds:
            return self._fixed(column)
        if len(self._columns[column].kinds) > 1:
            self.decide(has_kind(column, kind))
        if kind in ("null", "other"):
            return value if kind == "other" else self.atoms.value(None)
        term = cell(column, kind)
        if kind == "bool":
            return boolean(op.nonzero(term))
        return Value({"int": INT, "float": FLOAT, "text": OPAQUE}[kind], (term,))

    def _is_sealed(self, value: Value, kinds: tuple[type, ...] = _SEALED) -> bool:
        column = column_of(value)
        return column is not None and type(self._recorder.row.values[column]) in kinds

    def typed(self, value: Value) -> Value:
        """Anything but a number or a text is fixed to the value that it has in this row."""
        value = self.tested(value)
        if (column := column_of(value)) is not None:
            return self._fixed(column)
        self._loaded += value.terms
        return value

    def _fixed(self, column: int) -> Value:
        kind = type(self._recorder.row.values[column]).__name__
        self._recorder.fix_columns([column], f"a value of type {kind} is used")
        return self.atoms.value(self._recorder.objects[column])

    def is_lazy(self, operands: list[Value]) -> bool:
        """The items of a tuple get their kinds tested too."""
        carries, self.carries = self.carries, False
        found = immutables.is_lazy(self, operands)
        self.carries = carries
        return found

    def bound(self) -> list[Value] | None:
        """The parameters of a statement, with their kinds tested. None if they are no plain
        sequence or mapping of numbers, texts and bytes."""
        given = self.raw(1)
        if given.kind != OBJECT or (seen := self.atom(given)) is None:
            return [] if given.kind == OBJECT else None
        if seen[1] not in ("list", "tuple", "dict"):
            return None
        is_named = seen[1] == "dict"
        values = [self.typed(each) for each in Items(self, seen).all(is_named, 1 + is_named)]
        return None if any(v.kind == OBJECT and self.atom(v) for v in values) else values

    def python(self, term: Term) -> Any:
        return self._recorder.reading.python(term)

    def outcome(self, name: str, args: list[Any]) -> str | None:
        """Makes a decision of the type that a function gives or raises, if a query can test it."""
        term = apply(WHOLE, "outcome", name, *args)
        found: str = self.python(term)
        same = apply(BOOL, "eq", term, found)
        return found if self._translator.condition(same) and self.decide(same) else None

    def _expanded(self, value: Value) -> Value:
        """Most texts are ASCII, whose classes and cases make small terms."""
        if not is_whole(value):
            return value
        text, whole = self.python(value.terms[0]), value.terms[0]
        if not self.decide(integers.at_most(length(whole), integers.number(_LONGEST_EXPANDED))):
            self._recorder.fix([whole], f"a text has more than {_LONGEST_EXPANDED} characters")
            return self.atoms.value(text)
        self.decide(op.equal(length(whole), integers.number(len(text))))
        is_ascii = not text or self.decide(apply(BOOL, "str.isascii", whole))
        highest = integers.number(0x7F if is_ascii else 0x10FFFF)
        chars = (integers.bounded(code(whole, at), highest) for at in range(len(text)))
        return self.atoms.stored(Text(tuple(chars)))

    # What the engine's own handlers call

    def load(self, place: Place) -> Value | None:
        value = super().load(place)
        self._saw_unknown |= value is not None and is_unknown(value)
        if value is None or self.carries:
            return value
        return self._expanded(self.typed(value)) if self.expands else self.typed(value)

    def raw(self, index: int) -> Value:
        value = super().operand(index)
        self._loaded += value.terms
        return value

    def operand(self, index: int) -> Value:
        value = super().operand(index)
        return value if self.event.how in MOVES else self.typed(value)

    def subject(self, index: int = 0) -> Described:
        if self.typed(self.raw(index)) != self.atoms.value(self.event.seen[index]):
            self.trace.diverge()
        return self.event.seen[index]

    def known(self, index: int) -> Value:
        how, carries, self.carries = self.event.how, self.carries, True
        value, self.carries = self.tested(self.raw(index)), carries
        if how in _TESTS and self._is_sealed(value, (date, datetime)):
            return boolean(TRUE)
        if is_unknown(value := self.typed(value)):
            return super().known(index)
        if value.kind == OPAQUE and how in _TESTS:
            return integer(length(value.terms[0]))
        return self._expanded(value) if how == "iterator" else value

    def same_opaque(self, a: Value, b: Value) -> Term:
        a, b = self.typed(a), self.typed(b)
        if OPAQUE not in (a.kind, b.kind):
            return same_key(self, a, b)
        if is_unknown(a) or is_unknown(b):
            raise Unmodelled
        return self.equal(a, b)

    def equal(self, a: Value, b: Value) -> Term:
        """One of them is a whole text, and neither is unknown."""
        a, b = (a, b) if is_whole(a) else (b, a)
        if b.text and not b.text.binary:
            return symbols.begins(a.terms[0], b.terms, op.equal)
        if b.kind not in (STR, OPAQUE):
            return FALSE
        return equals(a.terms[0], self.atom(b) if b.kind == STR else b.terms[0])

    def depend_on_type(self, value: Value) -> None:
        value = self.tested(value)
        if not self._is_sealed(value) and not is_whole(value := self.typed(value)):
            super().depend_on_type(value)

    def consume(self, value: Value) -> None:
        if is_unknown(value):
            super().fixed()
        else:
            self._recorder.fix(value.terms, f"{self.doing} ran for real")

    def depend_on_digits(self, value: Value) -> None:
        """Stored integers have 64 bits, so only a large factor makes one too long to write."""
        if value.kind == INT and any(map(_is_large_factor, parts_of(value.terms))):
            self.consume(value)

    def pin(self, term: Term) -> int:
        if term.is_constant:
            return super().pin(term)
        self._recorder.fix([term], f"{self.doing} ran for real")
        return 0 if term.sort == WHOLE else self.trace.value(term)

    def fixed(self) -> None:
        self._recorder.fix(self._loaded, f"{self.doing} ran for real")
        if self._saw_unknown:
            super().fixed()

    def agrees(self, value: Value, seen: Described) -> bool:
        if not is_whole(value):
            return super().agrees(value, seen)
        if (column := column_of(value)) is None:
            return is_same(self.python(value.terms[0]), seen)
        return is_same(self._recorder.objects[column], seen)

    def fails(self, condition: Term, error: type[BaseException]) -> None:
        """The rows on which a step fails are a path like any other."""
        if self.decide(condition):
            raise Raised(error)
