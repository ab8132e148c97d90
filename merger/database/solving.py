"""Asks the solver whether a complement is empty, and which inputs or rows are in it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from itertools import permutations
from typing import Any

from merger.database import symbols
from merger.database.sql.pieces import Column
from merger.database.symbols import KINDS, WHOLE, Apply, Cell, Kind, Reading, columns_in, is_stored
from merger.database.tables.table import Row
from merger.database.tree import Node
from merger.python.models.building import every, some
from merger.python.values import text_of
from merger.solver.backend import Answer, NoModel
from merger.solver.solver import Solver, connected
from merger.solver.tuning import LOW_EFFORT, SOME_EFFORT
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms.evaluate import Model, NotEvaluable
from merger.terms.integers import ZERO, number
from merger.terms.rewrite import replaced
from merger.terms.term import Term, constant, symbols_of

_LONGEST_TEXT, _MOST_PIECES = 4096, 8
"""Of a made-up text, and of the constants that it is put together from in every order."""


class ComplementSolver:
    def __init__(self, solver: Solver, columns: Sequence[Column], is_sqlite: bool) -> None:
        self._solver, self._columns, self._is_sqlite = solver, columns, is_sqlite
        self._variables_of = cache(_variables_of)

    def check(self, node: Node, kinds: Sequence[Sequence[Kind]] | None = None) -> Answer:
        """A model of what the complement says of the things that set it apart. Symbols for texts
        are only loosely tied to each other, so there may be a model and yet no row."""
        terms = self._slice(node)
        allowed = kinds or [column.kinds for column in self._columns]
        try:
            facts = list(self._axioms(symbols_of(terms), allowed))
            return self._solver.solve([*facts, *terms], SOME_EFFORT if kinds else LOW_EFFORT)
        except NotEvaluable:
            return NoModel.UNKNOWN

    def inputs_for(self, node: Node, conditions: Sequence[Term], row: Row) -> Answer:
        """Values of the other parameters with which `row` meets the node's `conditions`."""
        if any(row.fingerprint(at) in prints for at, prints in node.fixed.items()):
            return NoModel.UNSATISFIABLE
        value, mixed = row.reading.value, []
        try:
            for term in reversed(conditions):
                if any(isinstance(each, Term) for each in self._variables_of(term)):
                    mixed.append(term)
                elif not value(term):
                    return NoModel.UNSATISFIABLE
            if all(map(Reading(row.values, dict(node.model)).value, mixed)):
                return dict(node.model)
            stored = {s: constant(value(s), s.sort) for s in symbols_of(mixed) if is_stored(s)}
            answer = self._solver.solve(replaced(mixed[::-1], stored), SOME_EFFORT)
        except NotEvaluable:
            return NoModel.UNKNOWN
        return answer if isinstance(answer, NoModel) else {**node.model, **answer}

    def with_inputs(self, node: Node) -> list[Term] | None:
        """The complement for one choice of the other parameters, of which SQL can say more."""
        conditions = node.complement()
        parameters = [each for each in symbols_of(conditions) if not is_stored(each)]
        if not parameters or isinstance(model := self.check(node), NoModel):
            return None
        known = {**node.model, **model}
        return replaced(conditions, {p: constant(known.get(p, 0), p.sort) for p in parameters})

    def invented(self, node: Node, model: Model) -> Row:
        """The node's own row, changed to suit the model as well as can be guessed."""
        assert node.row
        values, terms = list(node.row.values), self._slice(node)
        for at in sorted(columns_in(terms)):
            own = [term for term in terms if self._variables_of(term) == {at}]
            kind = symbols.kind_of(values[at])
            if symbols.cell(at, "kind") in symbols_of(terms):
                kind = KINDS[model.get(symbols.cell(at, "kind"), 0)]
            for values[at] in _guesses(at, kind, terms, model):  # noqa: B020
                with suppress(NotEvaluable):
                    if all(map(Reading(values).value, own)):
                        break
        return Row(values)

    def _slice(self, node: Node) -> list[Term]:
        seeds = frozenset().union(*map(self._variables_of, node.own()))
        return connected(seeds, node.complement(), self._variables_of)

    def _axioms(self, found: list[Term], kinds: Sequence[Sequence[Kind]]) -> Iterator[Term]:
        for each in found:
            match each.value:
                case Cell(at, "kind"):
                    yield some(symbols.has_kind(at, kind) for kind in kinds[at])
                case Cell(at, "int"):
                    limit = 1 << self._columns[at].bits
                    yield integers.between(each, -limit, limit - 1)
                case Cell(_, "float") if self._is_sqlite:
                    yield op.not_(floats.is_nan(each))
                case Apply("len" | "str.count" | "code"):
                    yield integers.at_most(ZERO, each)
                case Apply("eq" | "str.startswith" as name, (Term() as text, str(given))):
                    size, holds = symbols.length(text), op.nonzero(each)
                    fits = op.equal if name == "eq" else integers.at_most
                    yield op.equal(holds, symbols.begins(text, text_of(given).chars, fits))
                    yield integers.at_most(ZERO, size)
                    if name == "eq" and isinstance(text.value, Cell):
                        yield op.or_(op.not_(holds), self._given(text.value.column, given, found))
                case Apply("contains" | "str.endswith", (Term() as text, str(given))):
                    is_long = integers.at_most(number(len(given)), symbols.length(text))
                    yield op.or_(op.not_(op.nonzero(each)), is_long)

    def _given(self, column: int, text: str, found: list[Term]) -> Term:
        """What follows for the other symbols if a column holds this text."""
        value = Reading([text] * len(self._columns)).value
        settled = "eq", symbols.cell(column, "text")  # by their characters
        return every(
            op.equal(each, constant(value(each), each.sort))
            for each in found
            if isinstance(each.value, Apply) and columns_in(each) == {column}
            if (each.value.name, each.value.args[0]) != settled
        )


def _variables_of(term: Term) -> frozenset[object]:
    """Its columns by their numbers, and the symbols of the other parameters."""
    return frozenset((*columns_in(term), *symbols.parameters_in(term)))


def _guesses(column: int, kind: Kind, terms: Sequence[Term], model: Model) -> Iterator[Any]:
    if kind not in ("text", "other"):
        found = model.get(symbols.cell(column, kind), 0)
        plain = {"int": found, "bool": bool(found)}
        yield floats.to_python(found) if kind == "float" else plain.get(kind)
        return
    parts = list(symbols.within([each for each in symbols_of(terms) if column in columns_in(each)]))
    if kind == "other":
        for part in parts:
            if isinstance(part, date | Decimal):
                step: Any = timedelta(1) if isinstance(part, date) else 1
                with suppress(ArithmeticError):
                    yield from (part, part + step, part - step)
        return
    whole = symbols.cell(column, "text")
    size = min(model.get(symbols.length(whole), 0), _LONGEST_TEXT)
    codes = (model.get(symbols.code(whole, at), ord("a")) for at in range(size))
    modelled = "".join(chr(code) if code <= 0x10FFFF else "a" for code in codes)
    named = [part for part in parts if isinstance(part, str)]
    wanted = [
        each.value.args[1]
        for each in symbols_of(terms)
        if isinstance(each.value, Apply) and model.get(each) and each.sort != WHOLE
        if each.value.args[1:] and isinstance(each.value.args[1], str)
    ]
    pieces = list(dict.fromkeys([*wanted, *named]))
    yield modelled
    for count in (1, 2, 3):
        for chosen in permutations(pieces[: _MOST_PIECES - 2 * count + 2], count):
            text = "".join(chosen)
            missing = max(size - len(text), 1)
            yield from (text, modelled[:missing] + text, text + "z" * missing, "x".join(chosen))
    yield from (char * max(size, 1) for char in "1zZ -\xe9")
    yield modelled
