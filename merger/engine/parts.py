"""The parts of a search, and what keeps them in step as the tree grows and shrinks."""

from __future__ import annotations

import math
import time
from collections.abc import Generator

from merger.engine import tuning
from merger.engine.assumptions import Assumptions
from merger.engine.goals import Goals
from merger.engine.merging.pruning import Merging
from merger.engine.queries import decide
from merger.engine.settings import Settings
from merger.engine.state import State
from merger.engine.statistics import Statistics
from merger.engine.strategies.bounds import Bounds, Postponed
from merger.engine.strategies.frontier import frontier_for
from merger.engine.strategies.orders import Pick
from merger.engine.strategies.stopping import Stopping
from merger.engine.tree import Node, Outcome, Tree
from merger.engine.witness import Confirm, Replays
from merger.solver.backend import Answer
from merger.solver.solver import Solver
from merger.terms.evaluate import Model
from merger.terms.term import Term, forget_unused

Visits = Generator[float, None, None]
"""A search. It yields between visits, with any seconds that it has spent waiting."""


class Parts:
    def __init__(
        self,
        settings: Settings,
        goals: Goals,
        confirm: Confirm,
        stopping: Stopping,
        solver: Solver | None = None,
    ) -> None:
        self.settings, self.goals, self.stopping = settings, goals, stopping
        self.solver = solver = solver or Solver(stopping.deadline, settings.emit_smt)
        self.tree, self.statistics = Tree(settings.keep_tree), Statistics()
        self.state = state = State(self.tree.root, solver.value_sets)
        self.frontier = frontier_for(settings.strategy, settings.random_seed)
        self.bounds = Bounds(stopping.deadline)
        self.merging = Merging(settings, goals, state, solver, self.statistics, stopping)
        self.replays = Replays(goals, confirm, state, solver)
        self.assumptions = Assumptions()
        self.gaps: dict[str, None] = {}
        """Why some inputs were left out, in the order in which that happened."""
        self.has_peers = False
        """Whether other searches use this one's formulas."""
        self.is_settled = False
        """Whether one formula has settled every goal, which ends the search."""
        self.last_work = math.inf
        """A run that gets past this `work` is set aside."""
        self._swept = 0

    @property
    def work(self) -> int:
        return self.statistics.work + self.statistics.steps + self.solver.work

    def go_on_for(self, seconds: float, visits: Visits) -> bool:
        """Returns whether there is more to visit. The seconds are counted work."""
        since, waited = time.thread_time(), 0.0
        self.last_work = self.work + seconds / tuning.WORK_SECONDS
        try:
            for waiting in visits:
                waited += waiting
                by_clock = (time.thread_time() - since) / tuning.UNCOUNTED + waited
                if self.work >= self.last_work or by_clock >= seconds:
                    return True
        finally:
            self.last_work = math.inf
        return False

    def settle(self) -> None:
        """The formula stands for the paths that were left at a bound, too."""
        waiting = sum(leaf.outcome == "cut" for leaf, _ in self.bounds.postponed)
        self.statistics.paths.update(cut=-waiting, merged=waiting)
        self.bounds.postponed.clear()
        self.is_settled = True

    def solve(self, goal: Term, model: Model) -> Answer:
        if self.settings.paper:
            return self.solver.solve(self.state.query(goal))
        return decide(goal, model, self.state, self.solver)

    def gap(self, reason: str) -> None:
        self.gaps[reason] = None
        self.merging.distrust()

    def incomplete_because(self) -> list[str]:
        reasons = [*self.gaps, *self.bounds.reasons(), *self.assumptions.gaps()]
        if (
            self.settings.coverage == "branch"
            and self.statistics.paths["merged"]
            and not self.is_settled
        ):
            reasons.append("paths were merged at branch coverage, which may hide bugs")
        return list(dict.fromkeys(reasons))

    # The tree grows at the state's present node.

    def adopt(self, child: Node) -> None:
        parent, hints = self.state.node, child.hints
        hints.repeats, hints.distance = self.state.taken[child.fork.location], parent.hints.distance
        self.statistics.work += 1
        weight = 3 + len(parent.stretch.writes) + len(self.merging.here.refutations)
        self.tree.add(parent, child, weight)

    def open(self, child: Node) -> None:
        self.adopt(child)
        self.frontier.add(child)

    def descend(self, child: Node) -> None:
        """The run goes on into `child`, which takes over the unfinished stretch."""
        self.adopt(child)
        self.state.node.unfinished -= 1
        self.state.enter(child)
        self.frontier.order.entered(child, chosen=False)

    def end_path(self, outcome: Outcome) -> None:
        self.statistics.count(self.state.node, outcome, self.state.conjuncts)

    def postpone(self, leaf: Node, rounds: int | None) -> None:
        """A run that outlasts the longest timeout is given up. Its formulas then stay, since every
        state that implies them would time out as well."""
        self.descend(leaf)
        if rounds or self.bounds.may_wait_longer:
            self._keep_for_later(rounds)
        else:
            self.gaps[self.bounds.why_cut(leaf, rounds)] = None
        self.end_path("cut")

    def can_subsume(self, model: Model | None) -> bool:
        """Prunes the path if it implies a merge formula of this branch node."""
        parent, formula = self.state.node.parent, self.merging.implied(model)
        if formula is None or parent is None:
            return False
        # A side that may be infeasible is pruned only for as long as the other side is.
        if formula.provisional or (model is None and self.merging.is_provisional(parent)):
            self._keep_for_later(None)
        self.merging.prune(formula)
        decision = self.merging.summaries[parent]
        decision.pruned_sides += 1
        if decision.pruned_sides == 1:
            self.end_path("merged")
        return True

    def can_subsume_unsolved(self) -> bool:
        """Where one side of a decision was pruned, the other often is too, feasible or not."""
        parent = self.state.node.parent
        has_pruned_side = parent and self.merging.summaries[parent].pruned_sides
        return bool(has_pruned_side) and not self.settings.paper and self.can_subsume(None)

    def _keep_for_later(self, rounds: int | None) -> None:
        self.merging.provisional(self.state.node)
        self.bounds.postponed.append(Postponed(self.state.node, rounds))

    # It shrinks.

    def drop_infeasible(self, node: Node) -> None:
        self.statistics.count(node, "completed" if node.fork.after_fault else "infeasible")
        self.frontier.order.missed(node.fork.location, self.state.node, node.fork.condition)
        self.forget(node)

    def forget(self, node: Node) -> None:
        """Unless it waits for higher bounds."""
        if not self.merging.is_provisional(node):
            del self.merging.summaries[node]
            self.tree.forget(node)

    def defer(self, node: Node) -> None:
        """A finished node waits in the frontier for its backtracking."""
        self.frontier.defer(node)
        if node.parent and self.merging.is_provisional(node):
            self.merging.provisional(node.parent)

    @property
    def needs_formulas(self) -> bool:
        is_left = self.frontier.open or self.bounds.postponed
        return bool(is_left or self.tree.kept or self.has_peers)

    # What comes next

    def next_pick(self) -> Pick:
        """Takes a node out of the frontier."""
        self.stopping.tick()
        self.stopping.give_way()
        frontier, work = self.frontier, self.statistics.work + self.solver.work
        is_due = work > tuning.WORK_PER_ROUND * self.bounds.level.rounds**2
        if frontier.roaming and is_due and self.bounds.has_cut():
            self.deepen()
        if work > self._swept + tuning.WORK_PER_SWEEP:
            self._swept = work
            forget_unused()
        may_merge = self.merging.is_on and not self.gaps
        has_memory = self.tree.weight < tuning.HEAVIEST_TREE
        pick = frontier.next(self.goals.closed, work, may_merge, has_memory)
        if pick.node.unfinished:
            self.stopping.may_stop()
        frontier.remove(pick.node)
        self.statistics.work += tuning.VISIT_WORK
        return pick

    def deepen(self) -> bool:
        """Raises the bounds, and opens again the leaves that they stopped, if there are any."""
        leaves = self.bounds.rise()
        self.merging.table.drop_provisional()
        for leaf in reversed(leaves):
            self._reopen(leaf)
        return bool(leaves)

    def _reopen(self, leaf: Node) -> None:
        assert leaf.parent and leaf.outcome
        summaries = self.merging.summaries
        summaries[leaf.parent].pruned_sides -= leaf.outcome == "merged"
        if not summaries[leaf.parent].pruned_sides:
            self.statistics.paths[leaf.outcome] -= 1
        leaf.outcome, summaries[leaf].refutations = None, []
        node = leaf
        while True:
            summaries[node].provisional = node.formula = None
            node.unfinished += 1
            if node.unfinished > 1 or not node.parent:
                break
            if node in self.frontier:  # it was deferred, so its parent still counts it
                self.frontier.remove(node)
                summaries[node.parent].provisional = None
                break
            node = node.parent
        self.frontier.add(leaf, again=True)
