"""Interpolation by weakest preconditions: each guard is the refuted goal itself, negated and
carried backwards through the definitions. The idea is TracerX's.

What is concrete and linear is kept as ranges, and the rest as conditions. One that holds only
because of a decision gets that decision as a premise, or without `premises` goes to the unsat
cores. So does whatever grows too large. A decision that is itself large in terms of the input, as
one on the length of a text is, always becomes a premise: its core would hold all of that text.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import cast

from merger.engine import tuning
from merger.engine.cells import Formula, Stretch, Version
from merger.engine.merging.cores import contradicts, oldest_first, versions_in
from merger.engine.merging.guards import Guards, Sum
from merger.engine.merging.interpolation import UnsatCores
from merger.engine.merging.linear import Linear
from merger.engine.merging.projection import named
from merger.engine.state import State
from merger.engine.tree import Node
from merger.solver.backend import NoModel
from merger.solver.solver import Solver
from merger.solver.tuning import LOW_EFFORT
from merger.terms import operators as op
from merger.terms import ranges
from merger.terms.ranges import Spans
from merger.terms.rewrite import fold, substitution
from merger.terms.term import TRUE, Term, symbol, symbols_in


class Preconditions:
    follows_aims, follows_reads = True, False

    def __init__(
        self, state: State, solver: Solver, tick: Callable[[], None], premises: bool
    ) -> None:
        self._state, self._solver, self._premises = state, solver, premises
        self._cores = UnsatCores(state, solver, tick)

    def refuted(self, goal: Term, owners: int, guards: Guards) -> None:
        self._linear(guards, owners, None).keep(goal, False)

    def _linear(self, guards: Guards, owners: int, undone: Stretch | None) -> Linear:
        def other(condition: Term) -> None:
            if _is_large(condition):
                self._cores.refuted(op.not_(condition), owners, guards)
            elif undone and any(version.stretch is undone for version in versions_in(condition)):
                linear.keep(_before(condition, undone))
            else:
                guards.keep(condition, owners)

        linear = Linear(guards, owners, undone, other)
        return linear

    def undo_assignments(self, guards: Guards, open_goals: int) -> Guards:
        stretch = self._state.node.stretch
        older = {v: owners for v, owners in guards.pins.items() if v.stretch is not stretch}
        moved = Guards(older, dict(guards.cores))
        linear = cache(lambda owners: self._linear(moved, owners, stretch))
        for condition, owners in _aimed(stretch, guards, open_goals):
            linear(owners).keep(condition)
        for version, owners in guards.pins.items():
            if version.stretch is stretch and (left := owners & open_goals):
                linear(left).keep_value(version)
        for (total, owners), spans in guards.ranges.items():
            if not (left := owners & open_goals):
                continue
            if any(version.stretch is stretch for version, _ in total):
                linear(left).keep_range(total, spans)
            else:
                moved.restrict(total, spans, left)
        conditions = _distinct(guards.conditions, open_goals)
        for index, (condition, owners) in enumerate(conditions.items()):
            if index >= tuning.MOST_CONDITIONS:
                self._cores.refuted(op.not_(condition), owners, moved)
            else:
                linear(owners).keep(condition)
        result = self._cores.undo_assignments(moved, open_goals)
        result.conditions = moved.conditions
        _add_simplified(moved.ranges, result)
        return result

    def formula(self, guards: Guards, provisional: bool) -> Formula:
        formula = self._cores.formula(guards, provisional)
        conjuncts = dict(formula.conjuncts)
        over_cells = substitution("version", lambda version: named(cast(Version, version).cell))
        for condition, owners in guards.conditions.items():
            if (conjunct := over_cells(condition)) is not TRUE:
                conjuncts[conjunct] = conjuncts.get(conjunct, 0) | owners
        sums = tuple(
            (tuple((version.cell, factor) for version, factor in total), spans, owners)
            for (total, owners), spans in guards.ranges.items()
        )
        return replace(formula, conjuncts=tuple(conjuncts.items()), ranges=sums)

    def undo_condition(self, guards: Guards) -> Guards:
        """A condition need hold only if the node is entered, but is simpler without saying so."""
        node, kept = self._state.node, Guards(guards.pins, dict(guards.cores))
        for condition, owners in guards.conditions.items():
            if not self._rests_on(node, fold(condition)):
                kept.keep(condition, owners)
            elif not self._premises and not _is_large(fold(node.fork.condition)):
                self._cores.refuted(op.not_(condition), owners, kept)
            else:
                implication = op.or_(op.not_(node.fork.condition), condition)
                if not contradicts(op.not_(implication), (), self._solver):
                    kept.keep(implication, owners)
        result = self._cores.undo_condition(kept)
        result.ranges, result.conditions = guards.ranges, kept.conditions
        return result

    def _rests_on(self, node: Node, condition: Term) -> bool:
        state = self._state
        if condition is TRUE or node not in state.connected(symbols_in(condition)):
            return False
        state.leave()
        query = state.query(op.not_(condition))
        state.enter(node)
        return self._solver.solve(query, LOW_EFFORT) is not NoModel.UNSATISFIABLE


def _aimed(stretch: Stretch, guards: Guards, open_goals: int) -> Iterator[tuple[Term, int]]:
    """What the stretch's writes must keep to, for the cells that the guards come to read."""
    if not stretch.aims:
        return
    pending: list[tuple[Iterable[Version], int]] = [([v], o) for v, o in guards.pins.items()]
    pending += ((oldest_first(core.needs), owners) for core, owners in guards.cores.items())
    pending += (([v for v, _ in total], owners) for total, owners in guards.ranges)
    pending += ((versions_in(term), owners) for term, owners in guards.conditions.items())
    reached: dict[Version, int] = defaultdict(int)
    while pending:
        versions, owners = pending.pop()
        for version in versions:
            if fresh := owners & open_goals & ~reached[version]:
                reached[version] |= fresh
                if version.stretch is stretch:
                    pending.append((versions_in(version.definition), fresh))
                for aim in stretch.aims:
                    if aim.origin is version.cell.origin:
                        yield (condition := aim.spares(version.cell)), fresh
                        pending.append((versions_in(condition), fresh))


def _before(condition: Term, stretch: Stretch) -> Term:
    """`condition` over the versions that `stretch` began with."""

    def replace(term: Term) -> Term:
        version = cast(Version, term)
        return undo(version.definition) if version.stretch is stretch else version

    undo = substitution("version", replace)
    return undo(condition)


def _is_large(term: Term) -> bool:
    seen, pending = {term}, [term]
    while pending and len(seen) <= tuning.LARGEST_CONDITION:
        fresh = [arg for arg in pending.pop().args if arg not in seen]
        seen.update(fresh)
        pending += fresh
    return bool(pending)


def _distinct(conditions: dict[Term, int], open_goals: int) -> dict[Term, int]:
    """Terms with versions are not hash-consed, so equal ones are found by way of symbols."""
    shared = substitution("version", lambda v: symbol(cast(Version, v).cell, v.sort))
    first: dict[tuple[Term, frozenset[Version]], Term] = {}
    result: dict[Term, int] = defaultdict(int)
    for condition, owners in conditions.items():
        if owners & open_goals:
            name = shared(condition), frozenset(versions_in(condition))
            result[first.setdefault(name, condition)] |= owners & open_goals
    return result


def _add_simplified(found: dict[tuple[Sum, int], Spans], guards: Guards) -> None:
    """Unites the owners of equal ranges, drops what another guard subsumes, and turns single values
    into pins."""
    by_sum: dict[Sum, dict[Spans, int]] = defaultdict(lambda: defaultdict(int))
    for (total, owners), spans in found.items():
        if len(total) == 1 and len(spans) == 1 and spans[0][0] == spans[0][1]:
            guards.pin(total[0][0], owners)
        else:
            by_sum[total][spans] |= owners
    for total, by_spans in by_sum.items():
        pinned = [guards.pins.get(version, 0) for version, _ in total]
        each = [(o, s) for s, o in by_spans.items() if any(o & pin != o for pin in pinned)]
        for owners, spans in each:
            wider = (s for o, s in each if o != owners and owners & o == owners)
            if not any(ranges.intersection(spans, other) == other for other in wider):
                guards.restrict(total, spans, owners)
