"""The coverage levels: which constraints of a finished subtree stay in its merge formula.

branch    the unsat cores of infeasible branches
error     those, and the unsat cores of bug conditions
context   every constraint on a live cell
path      all of them, so that nothing merges
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from typing import Protocol

from merger.engine.cells import Formula, Stretch, Version
from merger.engine.merging.cores import (
    concrete_support,
    find_core,
    oldest_first,
    unfolding,
    versions_in,
)
from merger.engine.merging.guards import EVERY_GOAL, Core, Guards
from merger.engine.merging.projection import named, project
from merger.engine.state import State
from merger.engine.tree import Node
from merger.solver.solver import Solver
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term, symbol, symbols_in


class Interpolation(Protocol):
    """Each method works on the present state. `open_goals` are the goals that guards protect."""

    follows_aims: bool
    """Whether it heeds `Stretch.aims`."""
    follows_reads: bool
    """Whether each version that the program reads is a guard."""

    def refuted(self, goal: Term, owners: int, guards: Guards) -> None:
        """The path contradicts `goal`. Adds the guards that keep it so."""

    def undo_assignments(self, guards: Guards, open_goals: int) -> Guards:
        """Carries guards from the end of the present node to its start."""

    def formula(self, guards: Guards, provisional: bool) -> Formula:
        """The merge formula for guards at the start of the present node."""

    def undo_condition(self, guards: Guards) -> Guards:
        """Carries guards from the start of the present node to the end of its parent."""


class UnsatCores:
    """The paper's algorithm: backtracking removes from each core the constraints that it passes."""

    follows_aims = follows_reads = False

    def __init__(
        self, state: State, solver: Solver, tick: Callable[[], None], minimal: bool = False
    ) -> None:
        self._state, self._solver, self._tick, self._minimal = state, solver, tick, minimal

    def refuted(self, goal: Term, owners: int, guards: Guards) -> None:
        if goal is FALSE:
            return
        if fold(goal) is FALSE and (support := concrete_support(goal)) is not None:
            for version in support:
                guards.pin(version, owners)
            return
        self._tick()
        kept = find_core(goal, self._state, self._solver, self._minimal)
        equations = frozenset(item for item in kept if isinstance(item, Version))
        decisions = frozenset(item for item in kept if isinstance(item, Node))
        _extend(Core(frozenset(), equations, decisions), [goal], owners, guards)

    def undo_assignments(self, guards: Guards, open_goals: int) -> Guards:
        node, result = self._state.node, Guards()
        pending = Guards(dict(guards.pins), dict(guards.cores))
        while pending.cores or pending.pins:
            self._tick()
            cores, pending.cores = pending.cores, {}
            for core, owners in cores.items():
                if not owners & open_goals:
                    continue
                if passed := oldest_first(v for v in core.needs if v.stretch is node.stretch):
                    rest = Core(core.needs.difference(passed), core.equations, core.decisions)
                    _extend(rest, passed, owners, pending, node.stretch)
                else:
                    result.add(core, owners)
            pins, pending.pins = pending.pins, {}
            for version, owners in pins.items():
                if not owners & open_goals:
                    continue
                if version.stretch is not node.stretch:
                    result.pin(version, owners)
                elif not version.definition.is_constant:
                    self.refuted(op.unequal(version.definition, version.folded), owners, pending)
        return result

    def formula(self, guards: Guards, provisional: bool) -> Formula:
        values = tuple((v.cell, v.folded, owners) for v, owners in guards.pins.items())
        conjuncts: dict[Term, int] = {}
        for core, owners in guards.cores.items():
            if (conjunct := self._project(core)) is not TRUE:
                conjuncts[conjunct] = conjuncts.get(conjunct, 0) | owners
        return Formula(values, tuple(conjuncts.items()), provisional)

    def undo_condition(self, guards: Guards) -> Guards:
        node, result = self._state.node, Guards(guards.pins)
        for core, owners in guards.cores.items():
            if node in core.decisions:
                rest = Core(core.needs, core.equations, core.decisions - {node})
                _extend(rest, [node.fork.condition], owners, result)
            else:
                result.add(core, owners)
        return result

    def _project(self, core: Core) -> Term:
        witnesses: dict[Term, Term] = {}
        numbers = count()

        def free(version: Version) -> Term:
            if version in core.needs:
                return named(version.cell)
            existential = symbol(("old", next(numbers)), version.sort)
            current = self._state.holds(version.cell) is version
            witnesses[existential] = named(version.cell) if current else version.folded
            return existential

        unfold = unfolding(core.equations - core.needs, free)
        defined = oldest_first(core.needs & core.equations)
        equations = [(version.cell, unfold(version.definition)) for version in defined]
        decisions = sorted(core.decisions, key=lambda node: node.stretch.order)
        return project(equations, [unfold(node.fork.condition) for node in decisions], witnesses)


def _extend(
    core: Core, terms: Sequence[Term], owners: int, guards: Guards, undone: Stretch | None = None
) -> None:
    """Adds `core` to `guards`, now also needing what `terms` read.

    A concrete version whose equation it holds becomes a guard of its own, which needs no solver
    from then on. A version of the stretch `undone` gives way to what its equation reads, if any.
    """
    needs, passed, pending = set(core.needs), set(), list(terms)
    while pending:
        for version in versions_in(pending.pop()):
            if version.folded.is_constant and version in core.equations:
                guards.pin(version, owners)
            elif version.stretch is not undone:
                needs.add(version)
            elif version in core.equations and version not in passed:
                passed.add(version)
                pending.append(version.definition)
    equations = core.equations - passed if passed else core.equations
    if core.decisions or not equations.isdisjoint(needs):
        guards.add(Core(frozenset(needs), equations, core.decisions), owners)


class LiveCells:
    """Removes only the constraints on cells that no extension of the path reads."""

    follows_aims, follows_reads = False, True

    def __init__(self, state: State) -> None:
        self._state = state

    def refuted(self, goal: Term, owners: int, guards: Guards) -> None:
        for version in versions_in(goal):
            guards.pins[version] = EVERY_GOAL

    def undo_assignments(self, guards: Guards, open_goals: int) -> Guards:
        node = self._state.node
        return Guards({v: EVERY_GOAL for v in guards.pins if v.stretch is not node.stretch})

    def formula(self, guards: Guards, provisional: bool) -> Formula:
        live = oldest_first(guards.pins)
        values = tuple((v.cell, v.folded, EVERY_GOAL) for v in live if v.folded.is_constant)
        equations = [(v.cell, v.folded) for v in live if not v.folded.is_constant]
        inputs = frozenset().union(*(symbols_in(term) for _, term in equations))
        facts = [fold(node.fork.condition) for node in self._state.connected(inputs)]
        conjunct = project(equations, facts, {})
        return Formula(values, () if conjunct is TRUE else ((conjunct, EVERY_GOAL),), provisional)

    def undo_condition(self, guards: Guards) -> Guards:
        return guards
