"""Merge formulas by key, and the test that a state implies one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeGuard, cast

from merger.engine import tuning
from merger.engine.cells import Cell, Formula, Version
from merger.engine.merging.guards import Guards, Sum
from merger.engine.state import State
from merger.engine.tree import Fork
from merger.solver.backend import NoModel
from merger.solver.solver import Solver
from merger.solver.tuning import SOME_EFFORT
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator, Model, NotEvaluable
from merger.terms.ranges import Spans, as_term, contains, number_of
from merger.terms.rewrite import fold, substitution
from merger.terms.term import FALSE, TRUE, Term


class _Index:
    """The formulas of one key, by the cells that they equate with constants and then by those
    constants. Retirement changes which cells count, so an index is for one set of open goals."""

    def __init__(self, open_goals: int) -> None:
        self.open_goals, self.size = open_goals, 0
        self._ages: dict[tuple[Cell, ...], dict[tuple[Term, ...], list[int]]] = {}
        self._ranks: dict[Cell, int] = {}

    def add(self, formula: Formula) -> None:
        values = {cell: value for cell, value, owners in formula.values if owners & self.open_goals}
        cells = tuple(sorted(values, key=lambda c: self._ranks.setdefault(c, len(self._ranks))))
        by_values = self._ages.setdefault(cells, {})
        by_values.setdefault(tuple(values[cell] for cell in cells), []).append(self.size)
        self.size += 1

    def matches(self, state: State) -> list[int]:
        """The numbers of the formulas that no concrete cell rules out, newest first."""
        found: list[int] = []
        for cells, by_values in self._ages.items():
            held = tuple([fold(state.holds(cell)) for cell in cells])
            if all(term.op == "constant" for term in held):
                found += by_values.get(held, ())
                continue
            for values, ages in by_values.items():
                if all(a is b or not a.is_constant for a, b in zip(held, values, strict=True)):
                    found += ages
        return sorted(found, reverse=True)


class Peers:
    """Other searches of the same program. This class stands for none."""

    def offer(self, fork: Fork, formula: Formula) -> None:
        pass

    def arrived(self, key: Hashable) -> Iterable[Formula]:
        """Their formulas for `key` that are new here."""
        return ()


class MergeTable:
    def __init__(self, state: State, solver: Solver) -> None:
        self._state, self._solver = state, solver
        self._formulas: dict[Hashable, list[Formula]] = defaultdict(list)
        self._indexes: dict[Hashable, _Index] = {}
        self._size, self.peers = 0, Peers()

    def add(self, fork: Fork, formula: Formula) -> None:
        self._store(fork.key, formula)
        self.peers.offer(fork, formula)

    def _store(self, key: Hashable, formula: Formula) -> None:
        """A full table forgets the older half of each key's formulas, which only costs merges."""
        self._formulas[key].append(formula)
        self._size += formula.size
        if self._size > tuning.MOST_CONJUNCTS:
            self._keep(lambda formulas: formulas[(len(formulas) + 1) // 2 :])

    def drop_provisional(self) -> None:
        self._keep(lambda formulas: [formula for formula in formulas if not formula.provisional])

    def _keep(self, chosen: Callable[[list[Formula]], list[Formula]]) -> None:
        self._indexes.clear()
        for formulas in self._formulas.values():
            formulas[:] = chosen(formulas)
        self._size = sum(each.size for formulas in self._formulas.values() for each in formulas)

    def find(self, key: Hashable, open_goals: int, model: Model | None) -> Formula | None:
        """A formula that the present state implies. `model`, if any, satisfies the path."""
        for formula in self.peers.arrived(key):
            self._store(key, formula)
        if not (known := self._formulas.get(key)):
            return None
        index = self._indexes.get(key)
        if index is None or index.open_goals != open_goals:
            index = self._indexes[key] = _Index(open_goals)
        for formula in known[index.size :]:
            index.add(formula)
        formulas = [known[number] for number in index.matches(self._state)]
        evaluator = None if model is None else Evaluator(model)
        return next((f for f in formulas if self._implies(f, open_goals, evaluator)), None)

    def instances(self, formula: Formula, open_goals: int) -> Iterator[tuple[Term, int]]:
        """The conjuncts that still count, over the present versions, but for the concrete ones."""
        holds = self._state.holds
        for cell, value, owners in formula.values:
            if owners & open_goals and not _concrete(held := holds(cell)):
                yield op.equal(held, value), owners
        here = substitution("symbol", lambda s: holds(s.value) if isinstance(s.value, Cell) else s)
        for conjunct, owners in formula.conjuncts:
            if owners & open_goals:
                yield here(conjunct), owners
        for total, spans, owners, number in self._sums(formula, open_goals):
            if number is None:
                yield as_term(total, spans), owners

    def take_concrete(self, formula: Formula, open_goals: int, guards: Guards) -> None:
        """The conjuncts on concrete cells become guards as they are."""
        for cell, _, owners in formula.values:
            if owners & open_goals and _concrete(held := self._state.holds(cell)):
                guards.pin(held, owners)
        for total, spans, owners, number in self._sums(formula, open_goals):
            if number is not None:
                guards.restrict(total, spans, owners & open_goals)

    def _sums(
        self, formula: Formula, open_goals: int
    ) -> Iterator[tuple[Sum, Spans, int, int | None]]:
        """Each range that still counts, with the sum's value if that is concrete."""
        for cells, spans, owners in formula.ranges:
            if owners & open_goals:
                total = cast(Sum, tuple((self._state.holds(cell), k) for cell, k in cells))
                concrete = all(_concrete(v) for v, _ in total)
                value = sum(k * number_of(v.folded) for v, k in total) if concrete else None
                yield total, spans, owners, value

    def _implies(self, formula: Formula, open_goals: int, evaluator: Evaluator | None) -> bool:
        for cell, value, owners in formula.values:
            held = fold(self._state.holds(cell))
            if held is not value and held.is_constant and owners & open_goals:
                return False
        for _, spans, _, total in self._sums(formula, open_goals):
            if total is not None and not contains(spans, total):
                return False
        undecided = []
        for instance, _ in self.instances(formula, open_goals):
            folded = fold(instance)
            if folded is not TRUE:
                if folded is FALSE or (evaluator and _refutes(evaluator, folded)):
                    return False
                undecided.append(folded)
        queries = (self._state.query(op.not_(conjunct)) for conjunct in undecided)
        answers = (self._solver.solve(query, SOME_EFFORT) for query in queries)
        return all(answer is NoModel.UNSATISFIABLE for answer in answers)


def _concrete(held: Term) -> TypeGuard[Version]:
    return isinstance(held, Version) and held.folded.is_constant


def _refutes(evaluator: Evaluator, conjunct: Term) -> bool:
    try:
        return not evaluator.value(conjunct)
    except NotEvaluable:
        return False
