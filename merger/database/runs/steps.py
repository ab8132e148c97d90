"""The steps of a run whose values come from a row.

A cell is carried about untouched. The first step that looks at it tests its kind, so a column that
the code does not use makes no paths. A text stays whole until a step needs its characters. Both are
values of the kind FOG whose term is a symbol.
"""

from __future__ import annotations

import pickle
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from merger.database.runs import lifting
from merger.database.runs.lifting import is_whole
from merger.database.runs.recorder import Recorder
from merger.database.symbols import WHOLE, Cell, apply, cell, code, has_kind, kind_of, length
from merger.database.tables.table import Table
from merger.debugger.python.protocol import Described, Event
from merger.debugger.python.session import Prefix
from merger.python import models
from merger.python.interpreter import interpret
from merger.python.operations import immutables
from merger.python.operations.items import Items, WholeTexts, same_key
from merger.python.pure import Raised, Text, Unmodelled
from merger.python.step import ORDINARY, Run
from merger.python.values import FLOAT, FOG, INT, OBJECT, Place, Value, boolean, integer
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.term import BOOL, FALSE, TRUE, Term, parts_of

_MOVES = frozenset(
    ("move", "call", "store", "make", "build", "append", "resume", "setitem_by_key", "inspect")
)
_CARRIES = _MOVES | {"load", "next", "getitem", "getitem_by_key", "concatenate", "part", "length"}
"""The events that do not look at the values that they load. `_MOVES` do not look at operands."""
_TESTS = ("branch", "truth", "assume")
_SEALED = (Decimal, date, datetime)
"""Whatever depends on the value of one of these runs natively, and so is seen to take it."""
_LONGEST_SPELLED = 256


def _column(value: Value) -> int | None:
    """Of a cell whose kind has not been tested, or is neither a number nor a text."""
    name = value.terms[0].value if value.kind == FOG else None
    return name.column if isinstance(name, Cell) and name.view == "raw" else None


def _is_large_factor(term: Term) -> bool:
    is_large = term.is_constant and abs(term.low) > ORDINARY
    return is_large or term.op in ("int_power", "int_shl")


class RowStep(WholeTexts):
    def __init__(
        self, run: Run, event: Event, resume: Prefix, recorder: Recorder, table: Table
    ) -> None:
        super().__init__(run, event._replace(pins=[]), resume)
        self._pins, self._recorder, self._columns = event.pins, recorder, table.columns
        self._translator = table.translator
        self._loaded: list[Term] = []
        self._carrying, self._spelling, self._saw_fog = True, False, False

    def interpret(self) -> None:
        event = self.event
        self.begin()
        self._follow_pins()
        try:
            if event.how == "cell":
                self._cell(event.detail)
            elif not self._is_lifted():
                self._carrying = event.how in _CARRIES
                self._spelling = event.how == "pure" and event.detail[0] in models.MODELS
                return interpret(self)
        except Raised as raised:
            if raised.error.__name__ != self.failure:
                self.trace.diverge()
        return self.finish()

    def _follow_pins(self) -> None:
        """A value can be printed whatever its kind is."""
        event = self.event
        prints = event.how == "text" and self.seen_result is None
        for ref, seen, exactly in self._pins:
            value = self.resolve(ref, seen)
            if exactly:
                self.consume(value)
            elif _column(value) is None or not (prints or lifting.only_shows(event)):
                self.depend_on_type(value)

    def _cell(self, column: int | None) -> None:
        if column is None:
            return self.result(None)
        self._recorder.objects[column] = self.seen_result
        return self.result(Value(FOG, (cell(column, "raw"),)))

    def _is_lifted(self) -> bool:
        match self.event.how:
            case "same" if None in self.event.seen:
                a, b = (self._tested(self.raw(index)) for index in (0, 1))
                self.result(boolean(TRUE if a == b else FALSE))
            case "compare":
                self._compare()
            case "pure":
                return lifting.lift(self)
            case "expose":
                lifting.split_by_parser(self)
                return False
            case _:
                return False
        return True

    def _compare(self) -> None:
        """Of decimals, dates and times, with each other and with integers."""
        name, values = self.event.detail[0], pickle.loads(self.event.detail[1])
        self.doing = "a comparison"
        operands = [self._tested(self.raw(index)) for index in (0, 1)]
        given = [
            value if operand.kind == OBJECT else operand.terms[0]
            for operand, value in zip(operands, values, strict=True)
        ]
        terms = [each for each in given if isinstance(each, Term)]
        if self.failure or not lifting.are_comparable(*values) or lifting.has_parameters(terms):
            self.fixed()
            return self.result(None)
        if all(term.is_constant for term in terms):
            return self.result(None)
        for term, value in zip(given, values, strict=True):
            if isinstance(term, Term) and isinstance(value, Decimal):
                self.decide(apply(BOOL, "is_nan", term))
        return self.result(boolean(apply(BOOL, "compare", name, *given)))

    # Cells

    def _tested(self, value: Value) -> Value:
        if (column := _column(value)) is None:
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
        return Value({"int": INT, "float": FLOAT, "text": FOG}[kind], (term,))

    def _is_sealed(self, value: Value, kinds: tuple[type, ...] = _SEALED) -> bool:
        column = _column(value)
        return column is not None and type(self._recorder.row.values[column]) in kinds

    def typed(self, value: Value) -> Value:
        """Anything but a number or a text is fixed to the value that it has in this row."""
        value = self._tested(value)
        if (column := _column(value)) is not None:
            return self._fixed(column)
        self._loaded += value.terms
        return value

    def _fixed(self, column: int) -> Value:
        kind = type(self._recorder.row.values[column]).__name__
        self._recorder.fix_columns([column], f"a value of type {kind} is used")
        return self.atoms.value(self._recorder.objects[column])

    def is_lazy(self, operands: list[Value]) -> bool:
        """The items of a tuple get their kinds tested too."""
        carrying, self._carrying = self._carrying, False
        found = immutables.is_lazy(self, operands)
        self._carrying = carrying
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

    def _spelled(self, value: Value) -> Value:
        """Most texts are ASCII, whose classes and cases make small terms."""
        if not is_whole(value):
            return value
        text, whole = self.python(value.terms[0]), value.terms[0]
        if not self.decide(integers.at_most(length(whole), integers.number(_LONGEST_SPELLED))):
            self._recorder.fix([whole], f"a text has more than {_LONGEST_SPELLED} characters")
            return self.atoms.value(text)
        self.decide(op.equal(length(whole), integers.number(len(text))))
        is_ascii = not text or self.decide(apply(BOOL, "str.isascii", whole))
        highest = integers.number(0x7F if is_ascii else 0x10FFFF)
        chars = (integers.bounded(code(whole, at), highest) for at in range(len(text)))
        return self.atoms.scalar(Text(tuple(chars)))

    # What the engine's own handlers call

    def load(self, place: Place) -> Value | None:
        value = super().load(place)
        self._saw_fog |= value is not None and value.kind == FOG and not is_whole(value)
        if value is None or self._carrying:
            return value
        return self._spelled(self.typed(value)) if self._spelling else self.typed(value)

    def raw(self, index: int) -> Value:
        value = super().operand(index)
        self._loaded += value.terms
        return value

    def operand(self, index: int) -> Value:
        value = super().operand(index)
        return value if self.event.how in _MOVES else self.typed(value)

    def subject(self, index: int = 0) -> Described:
        if self.typed(self.raw(index)) != self.atoms.value(self.event.seen[index]):
            self.trace.diverge()
        return self.event.seen[index]

    def known(self, index: int) -> Value:
        how, carrying, self._carrying = self.event.how, self._carrying, True
        value, self._carrying = self._tested(self.raw(index)), carrying
        if how in _TESTS and self._is_sealed(value, (date, datetime)):
            return boolean(TRUE)
        value = self.typed(value)
        if value.kind == FOG and not is_whole(value):
            return super().known(index)
        if value.kind == FOG and how in _TESTS:
            return integer(length(value.terms[0]))
        return self._spelled(value) if how == "iterator" else value

    def same_text(self, a: Value, b: Value) -> Term:
        a, b = self.typed(a), self.typed(b)
        if FOG not in (a.kind, b.kind):
            return same_key(self, a, b)
        if any(value.kind == FOG and not is_whole(value) for value in (a, b)):
            raise Unmodelled
        return lifting.equal(self, a, b)

    def depend_on_type(self, value: Value) -> None:
        value = self._tested(value)
        if not self._is_sealed(value) and not is_whole(value := self.typed(value)):
            super().depend_on_type(value)

    def consume(self, value: Value) -> None:
        if value.kind == FOG and not is_whole(value):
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
        if self._saw_fog:
            super().fixed()

    def agrees(self, value: Value, seen: Described) -> bool:
        if not is_whole(value):
            return super().agrees(value, seen)
        column, recorder = _column(value), self._recorder
        here = (
            recorder.reading.python(value.terms[0]) if column is None else recorder.objects[column]
        )
        return type(here) is type(seen) and (here == seen or (here != here and seen != seen))

    def fails(self, condition: Term, error: type[BaseException]) -> None:
        """The rows on which a step fails are a path like any other."""
        if self.decide(condition):
            raise Raised(error)
