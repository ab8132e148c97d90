"""Follows one run on one row from start to end, and keeps its path condition."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, NoReturn

from merger.database.symbols import Reading, columns_in, parameters_in
from merger.database.tables.table import Row
from merger.engine.cells import Cell, Input
from merger.engine.trace import PathEnded, Side, Trace
from merger.terms import operators as op
from merger.terms.term import Term

_MOST_DECISIONS = 500
"""A longer condition is more than a query can hold, so the columns in the rest are fixed."""
_RUN_TIMEOUT = 5.0
"""Seconds without a step. A row gets one try, so this is generous."""


class Decision(NamedTuple):
    condition: Term
    drawn: int
    """How many inputs the run had drawn."""
    where: str
    site: Hashable
    holds: bool


class Recorder(Trace):
    """Nothing is merged, so a cell simply holds its term, and no step needs a guard.

    Any row and inputs that meet the conditions, and have the same values in the `fixed` columns,
    take the same path, unless there are `gaps`.
    """

    def __init__(self, row: Row, tick: Callable[[], None]) -> None:
        self.row, self._tick = row, tick
        self.reading = Reading(row.values)
        self._model, self._drawn = self.reading.parameters, []
        self.timeout, self.arrays, self.seed = _RUN_TIMEOUT, "auto", None
        self._cells: dict[Cell, Term] = {}
        self._met: set[Term] = set()
        self.site: Hashable = None
        self.decisions: list[Decision] = []
        self.assumed: set[Term] = set()
        """The conditions without which a run is of no interest."""
        self.turns: list[Hashable] = []
        """The branches taken, and the exceptions raised."""
        self.objects: dict[int, Any] = {}
        """By column: how the tracer describes its value."""
        self.fixed: set[int] = set()
        self.why_fixed = ""
        self.gaps: list[str] = []
        self.covered = self.bug = 0
        self.is_rejected = self.is_cut = False

    @property
    def branches(self) -> list[Hashable]:
        return self.turns

    def read(self, cell: Cell) -> Term:
        return self._cells.get(cell, cell.initial)

    def assign(self, cell: Cell, term: Term) -> None:
        self._cells[cell] = term

    def input(self, item: Input, values: Iterable[int]) -> None:
        self._drawn.append(item)
        self._model.update(zip(item.symbols, values, strict=True))

    def value(self, term: Term) -> int:
        return self.reading.value(term)

    def choose(self, condition: Term) -> bool:
        holds = bool(self.value(condition))
        self._note(condition if holds else op.not_(condition), self.site, holds)
        return holds

    def decide(self, condition: Term, taken: Side, other: Side) -> None:
        if not self.value(condition):
            self.diverge()
        assert isinstance(taken.location, int)
        self.turns.append(taken.location)
        self._note(condition, self.site, bool(taken.location & 1))

    def _note(self, condition: Term, site: Hashable, holds: bool) -> None:
        if condition.is_constant or condition in self._met:
            return
        self._met.add(condition)
        if len(self.decisions) < _MOST_DECISIONS:
            drawn, where = len(self._drawn), self.step.where
            self.decisions.append(Decision(condition, drawn, where, site, holds))
        else:
            self.fix([condition], f"a path has more than {_MOST_DECISIONS} decisions")

    def assume(self, condition: Term, is_stated: bool = False) -> None:
        self.is_rejected |= not self.choose(condition)
        self.assumed.add(condition)

    def fix(self, terms: Iterable[Term], reason: str) -> None:
        """The path depends on these terms in a way that no condition describes."""
        for term in terms:
            self.fix_columns(columns_in(term), reason)
            if parameters_in(term):
                self.gaps.append(f"{self.step.where}: {reason}, so a parameter was fixed")

    def fix_columns(self, columns: Iterable[int], reason: str) -> None:
        self.fixed.update(columns)
        if self.fixed and not self.why_fixed:
            self.why_fixed = f"{self.step.where}: {reason}"

    def gap(self, reason: str) -> None:
        """What a fixed value was made from is not known here, so it may be anything."""
        if reason.endswith(" fixed"):
            self.fix_columns(range(len(self.row.values)), reason)
        if self._drawn or not reason.endswith(" fixed"):
            self.gaps.append(f"{self.step.where}: {reason}")

    def cover(self, branch: int) -> None:
        self.covered |= branch

    def tick(self) -> None:
        self._tick()

    def fail(self, bug: int) -> None:
        self.bug = bug

    def stall(self) -> NoReturn:
        self.abandon(f"a run went on for {self.timeout:.0f} s without end")

    def abandon(self, reason: str) -> NoReturn:
        self.gaps.append(f"{self.step.where}: {reason}")
        self.is_cut = True
        raise PathEnded

    def diverge(self) -> NoReturn:
        self.abandon("the run diverged from what the engine predicted")

    def _needless(self, *given: Any, **named: Any) -> None:
        """For what serves only merging, or bounds a search of made-up inputs."""

    require = restrict = distrust = merge_point = checkpoint = guide = _needless
