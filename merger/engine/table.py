"""Merge formulas by key, and the test that a state implies one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from merger.engine import operators as op
from merger.engine.backend import NoModel
from merger.engine.evaluate import Evaluator, Model, NotEvaluable
from merger.engine.rewrite import fold, substitution
from merger.engine.solver import SOME_EFFORT, Solver
from merger.engine.state import State
from merger.engine.terms import FALSE, TRUE, Term
from merger.engine.tree import Cell


@dataclass(eq=False, frozen=True)
class Formula:
    """No state at its key that satisfies it can reach an open goal.

    Each conjunct has owners, and counts only while one of them is open. `values` are the conjuncts
    that equate a cell with a constant. A provisional formula holds only up to the loop bound.
    """

    values: tuple[tuple[Cell, Term, int], ...]
    conjuncts: tuple[tuple[Term, int], ...]
    provisional: bool


class MergeTable:
    def __init__(self, state: State, solver: Solver) -> None:
        self._state, self._solver = state, solver
        self._formulas: dict[Hashable, list[Formula]] = defaultdict(list)

    def add(self, key: Hashable, formula: Formula) -> None:
        self._formulas[key].append(formula)

    def drop_provisional(self) -> None:
        for formulas in self._formulas.values():
            formulas[:] = [formula for formula in formulas if not formula.provisional]

    def find(self, key: Hashable, open_goals: int, model: Model | None) -> Formula | None:
        """A formula that the present state implies. `model`, if any, satisfies the path."""
        for formula in reversed(self._formulas.get(key, ())):
            if self._implies(formula, open_goals, model):
                return formula
        return None

    def instances(self, formula: Formula, open_goals: int) -> Iterator[tuple[Term, int]]:
        """The conjuncts that still count, over the present versions."""
        holds = self._state.holds
        for cell, value, owners in formula.values:
            if owners & open_goals:
                yield op.equal(holds(cell), value), owners
        here = substitution("symbol", lambda s: holds(s.value) if isinstance(s.value, Cell) else s)
        for conjunct, owners in formula.conjuncts:
            if owners & open_goals:
                yield here(conjunct), owners

    def _implies(self, formula: Formula, open_goals: int, model: Model | None) -> bool:
        for cell, value, owners in formula.values:
            held = fold(self._state.holds(cell))
            if held is not value and held.is_constant and owners & open_goals:
                return False
        undecided = []
        for instance, _ in self.instances(formula, open_goals):
            folded = fold(instance)
            if folded is not TRUE:
                if folded is FALSE or (model is not None and _refutes(model, folded)):
                    return False
                undecided.append(folded)
        queries = (self._state.query(op.not_(conjunct)) for conjunct in undecided)
        answers = (self._solver.solve(query, SOME_EFFORT) for query in queries)
        return all(answer is NoModel.UNSATISFIABLE for answer in answers)


def _refutes(model: Model, conjunct: Term) -> bool:
    try:
        return not Evaluator(model).value(conjunct)
    except NotEvaluable:
        return False
