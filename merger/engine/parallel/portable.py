"""Terms and sets of goals as plain data that means the same in another process."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from merger.engine.cells import Cell
from merger.engine.merging.projection import named
from merger.engine.parallel.shared import Bug, Relocation, SharedTarget
from merger.terms.term import Term, constant, make, symbol

Row = tuple[Any, ...]
"""A term whose arguments are the numbers of earlier rows."""

_PLAIN = (int, bool, float, str, bytes, type(None))


class Unnamed(Exception):
    """A term mentions something that has no name outside this process."""


class UnknownCell(Exception):
    def __init__(self, identity: Hashable) -> None:
        self.identity = identity


class NamedGoals(NamedTuple):
    """A set of goals. Of those that are numbered as they are met it has only `named`, or with
    `all_but` all the others."""

    fixed: int
    named: tuple[Bug, ...]
    all_but: bool


class Names:
    """One process's side of the translation."""

    def __init__(self, target: SharedTarget, relocation: Relocation) -> None:
        self._target, self.relocation = target, relocation
        self._fixed = (1 << target.fixed_goals) - 1

    def of_goals(self, goals: int) -> NamedGoals:
        late = (~goals if goals < 0 else goals) & ~self._fixed
        bugs = tuple(bug for bug, bit in self._target.bugs.items() if bit & late) if late else ()
        return NamedGoals(goals & self._fixed, self.relocation.outward(bugs), goals < 0)

    def goals(self, goals: NamedGoals) -> int:
        late = sum(map(self._target.goal_of, self.relocation.inward(goals.named)))
        return goals.fixed | (~late & ~self._fixed if goals.all_but else late)


class Writer:
    def __init__(self, relocation: Relocation) -> None:
        self._relocation = relocation
        self._numbers: dict[Term | Cell, int] = {}
        self.rows: list[Row] = []

    def cell(self, cell: Cell) -> int:
        number = self._numbers.get(cell)
        if number is None:
            if cell.identity is None:
                raise Unnamed
            number = self._add(cell, ("cell", cell.identity))
        return number

    def term(self, term: Term) -> int:
        number = self._numbers.get(term)
        if number is not None:
            return number
        if isinstance(term.value, Cell):
            return self.cell(term.value)
        if term.local or not _is_plain(term.value):
            raise Unnamed
        if term.op == "symbol":
            return self._add(term, (term.op, term.sort, self._relocation.outward(term.value)))
        if term.is_constant:
            return self._add(term, (term.op, term.sort, term.value))
        args = []
        for arg in term.args:  # a plain loop keeps the recursion out of C code
            args.append(self.term(arg))
        facts = (term.low, term.high), term.zeros, term.numeric
        return self._add(term, (term.op, term.sort, args, term.value, *facts))

    def _add(self, item: Term | Cell, row: Row) -> int:
        self._numbers[item] = len(self.rows)
        self.rows.append(row)
        return len(self.rows) - 1


def _is_plain(value: object) -> bool:
    return all(map(_is_plain, value)) if type(value) is tuple else type(value) in _PLAIN


class Reader:
    """Makes a term only when it is asked for. It is the very term that this process would build."""

    def __init__(
        self, rows: list[Row], relocation: Relocation, cells: Mapping[Hashable, Cell]
    ) -> None:
        self._rows, self._relocation, self._cells = rows, relocation, cells
        self._terms: dict[int, Term] = {}

    def cell(self, number: int) -> Cell:
        if (cell := self._cells.get(identity := self._rows[number][1])) is None:
            raise UnknownCell(identity)
        return cell

    def term(self, number: int) -> Term:
        term = self._terms.get(number)
        if term is None:
            term = self._terms[number] = self._build(number)
        return term

    def _build(self, number: int) -> Term:
        match self._rows[number]:
            case "cell", _:
                return named(self.cell(number))
            case "constant", sort, value:
                return constant(value, sort)
            case "symbol", sort, name:
                return symbol(self._relocation.inward(name), sort)
        op, sort, numbers, value, bounds, zeros, numeric = self._rows[number]
        args = []
        for each in numbers:
            args.append(self.term(each))
        term = make(op, sort, tuple(args), value, bounds, zeros)
        term.numeric |= numeric
        return term
