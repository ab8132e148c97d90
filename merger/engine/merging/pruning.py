"""Makes merge formulas of the error guards of finished subtrees, and prunes paths with them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

from merger.engine import tuning
from merger.engine.cells import Cell, Formula
from merger.engine.goals import Goals
from merger.engine.merging.guards import EVERY_GOAL, Guards, Summary
from merger.engine.merging.interpolation import Interpolation, LiveCells, UnsatCores
from merger.engine.merging.preconditions import Preconditions
from merger.engine.merging.subsumption import LoopStates
from merger.engine.merging.table import MergeTable
from merger.engine.settings import Settings
from merger.engine.state import State
from merger.engine.statistics import Statistics
from merger.engine.strategies.stopping import Stopping
from merger.engine.tree import Node
from merger.solver.solver import Solver
from merger.terms import operators as op
from merger.terms.evaluate import Model
from merger.terms.term import Term


class _TooCostly(Exception):
    """A node's cores are given up, and with them its merge formula."""


class Merging:
    """Each method acts at the state's present node, unless it is given another."""

    def __init__(
        self,
        settings: Settings,
        goals: Goals,
        state: State,
        solver: Solver,
        statistics: Statistics,
        stopping: Stopping,
    ) -> None:
        self._settings, self._goals, self._state, self._solver = settings, goals, state, solver
        self._statistics, self._stopping = statistics, stopping
        self.is_on = settings.coverage != "path"
        self.summaries: dict[Node, Summary] = defaultdict(Summary)
        self.table, self._loops = MergeTable(state, solver), LoopStates(state)
        self._most_core_work = math.inf
        self.interpolation: Interpolation = UnsatCores(state, solver, self._tick, settings.paper)
        if settings.coverage == "context":
            self.interpolation = LiveCells(state)
        elif settings.interpolation != "core":
            premises = settings.interpolation == "wp"
            self.interpolation = Preconditions(state, solver, self._tick, premises)

    @property
    def here(self) -> Summary:
        return self.summaries[self._state.node]

    def refuted(self, goal: Term, owners: int) -> None:
        """The path contradicts `goal`, which would have led to the goals `owners`."""
        if owners & self._goals.guarded:
            self.here.refutations.append((goal, owners))

    def distrust(self, node: Node | None = None) -> None:
        """Neither the node nor any above it may get a formula."""
        self.summaries[node or self._state.node].guards.unsure = True

    # Forward

    def implied(self, model: Model | None) -> Formula | None:
        """A formula of this branch node that the path implies. `model`, if any, reaches it."""
        return self.table.find(self._state.node.fork.key, self._goals.guarded, model)

    def prune(self, formula: Formula) -> None:
        """The path refutes the negation of each conjunct, which leaves guards in its turn."""
        node, summary, guarded = self._state.node, self.here, self._goals.guarded
        self.table.take_concrete(formula, guarded, summary.provisional or summary.guards)
        for conjunct, owners in self.table.instances(formula, guarded):
            summary.refutations.append((op.not_(conjunct), owners))
        node.formula, node.outcome = formula, "merged"

    def repeated(
        self, loop: Hashable, count: int, carried: Sequence[Cell], native: Hashable
    ) -> list[Term] | None:
        """If a loop has been in the present state before, the facts that make it so."""
        if not self.is_on or self._settings.paper:
            return None
        if (found := self._loops.repeats(loop, count, carried, native)) is None:
            return None
        entry, facts = found
        self.distrust(entry)
        return facts

    def rely_on(self, facts: Sequence[Term]) -> None:
        for fact in facts:
            self.refuted(op.not_(fact), EVERY_GOAL)

    # Backward

    def backtrack_error_guards(self) -> Formula | None:
        """Moves the guards of a finished node to its parent. A branch node gets its formula."""
        node, summary, formula = self._state.node, self.here, None
        assert node.parent
        guards, is_provisional = self._guards_of(summary), summary.provisional is not None
        if guards.unsure or not self.is_on:
            guards = Guards(unsure=True)
        else:
            guards = self.interpolation.undo_assignments(guards, self._goals.guarded)
            if node.fork.key is not None and node.outcome != "merged":
                node.formula = formula = self.interpolation.formula(guards, is_provisional)
                self.table.add(node.fork, formula)
            guards = self.interpolation.undo_condition(guards)
        above = (
            self.provisional(node.parent) if is_provisional else self.summaries[node.parent].guards
        )
        above.include(guards)
        return formula

    def provisional(self, node: Node) -> Guards:
        """Notes that what is known below `node` holds only up to the present bounds."""
        summary = self.summaries[node]
        summary.provisional = summary.provisional or Guards()
        return summary.provisional

    def is_provisional(self, node: Node) -> bool:
        return self.summaries[node].provisional is not None

    def _guards_of(self, summary: Summary) -> Guards:
        guards, provisional = summary.guards, summary.provisional
        self._statistics.work += 1 + len(guards.cores)
        refutations, summary.refutations = summary.refutations, []
        # What pruned a leaf provisionally must not outlast its formula.
        own = provisional if self._state.node.outcome == "merged" and provisional else guards
        if not self._settings.paper:
            self._most_core_work = 2 * self._solver.work + tuning.FREE_CORE_WORK
        try:
            for goal, owners in refutations:
                if owners & self._goals.guarded and not guards.unsure:
                    self._stopping.tick()
                    self.interpolation.refuted(goal, owners, own)
        except _TooCostly:
            guards.unsure = True
        finally:
            self._most_core_work = math.inf
        if provisional is None:
            return guards
        provisional.include(guards)
        return provisional

    def _tick(self) -> None:
        self._stopping.tick()
        if self._solver.work > self._most_core_work:
            raise _TooCostly
