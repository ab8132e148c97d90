"""Algorithm 1 of Ibing's paper: dynamic symbolic execution with interpolation based path merging.

The numbers are the paper's lines; docs/algorithm.md has the outline. Lines 1 and 2, the taint pass
and its breakpoints, have happened when the target exists. The paper backtracks until it meets an
open branch. Here open branches wait in a frontier, which in depth-first order gives that very one.
The bookkeeping is in `Parts`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress

from merger.engine.goals import Goals
from merger.engine.parts import Parts, Visits
from merger.engine.seeds import starts
from merger.engine.settings import Settings
from merger.engine.strategies.orders import Pick
from merger.engine.strategies.stopping import Stopping
from merger.engine.target import Target
from merger.engine.trace import PathEnded, Seed, Trace
from merger.engine.tree import Node
from merger.solver.backend import NoModel
from merger.solver.solver import Solver


class Search(Parts):
    def __init__(
        self,
        target: Target,
        settings: Settings,
        stopping: Stopping,
        goals: Goals | None = None,
        solver: Solver | None = None,
    ) -> None:
        goals = goals or Goals(settings.coverage, lambda: target.branch_goals, target.is_checked)
        super().__init__(settings, goals, target.confirm, stopping, solver)
        self.target = target

    def run(self, seeds: Sequence[Seed] = ()) -> None:
        for _ in self.visits(seeds):
            pass

    def visits(self, seeds: Sequence[Seed] = ()) -> Visits:
        """Lines 3 and 4: until the tree is exhausted."""
        self.start(seeds)
        while self.frontier or self.deepen():
            yield 0
            self.visit(self.next_pick())

    def start(self, seeds: Sequence[Seed] = ()) -> None:
        for node, seed in starts(self, self.target, seeds):
            self.forward(node, seed=seed)

    def visit(self, pick: Pick) -> None:
        if not pick.node.unfinished:
            self.backtrack(pick.node)
        elif pick.model:
            pick.node.model = pick.model
            self.forward(pick.node, pick.depth)
        else:
            self.try_open_branch(pick)

    def try_open_branch(self, pick: Pick) -> None:
        """Lines 26 to 37: a model of the path and the branch is the next input. If there is none,
        the unsat core becomes an error guard."""
        node, fork = pick.node, pick.node.fork
        self.state.move_to(node)
        if self.can_subsume_unsolved():
            return self.finish(node)
        self.state.leave()
        match self.solve(fork.condition, node.model):
            case NoModel.UNSATISFIABLE:
                self.merging.refuted(fork.condition, fork.goals)
                self.drop_infeasible(node)
                self.finish(self.state.node)
                if detour := self.frontier.detour(pick):
                    self.visit(detour)
            case NoModel.UNKNOWN:
                self.state.enter(node)
                self.gap(f"{fork.where}: the solver could not decide whether a branch can be taken")
                self.end_path("cut")
                self.finish(node)
            case changes:
                node.model = {**node.model, **changes}
                self.forward(node, pick.depth)

    def forward(self, node: Node, depth: float = math.inf, seed: Seed | None = None) -> None:
        """Lines 10 to 13, for the branch at which a run would begin: a pruned path needs none."""
        self.state.move_to(node)
        if node.parent:
            self.frontier.order.entered(node, chosen=True)
            if self.can_subsume(node.model):
                return self.finish(node)
        self.execute(self.new_trace(seed, depth))

    def new_trace(self, seed: Seed | None, depth: float) -> Trace:
        return Trace(self, seed, depth)

    def execute(self, trace: Trace) -> None:
        """Lines 5 to 15: `trace` interprets each breakpoint location that the run passes, and asks
        of each possible bug whether an input reaches it (`Trace.hazard`). The path ends with the
        program, or at a merge location whose formula it implies."""
        node = self.state.node
        self.statistics.runs += 1
        with suppress(PathEnded):
            self.target.run(trace, self.state.inputs(), node.model, node.fork.resume)
            trace.complete()
        self.finish(self.state.node)
        self.frontier.order.ran(trace.new_branches())

    def finish(self, node: Node) -> None:
        """A path or a child of `node` is done. After the last, the direction is backwards."""
        node.unfinished -= 1
        if node.parent and not node.unfinished:
            (self.defer if self.frontier.defers else self.backtrack)(node)

    def backtrack(self, node: Node) -> None:
        """Lines 16 to 25: up to the program's start, or to a decision node with an open branch.
        At each branch node on the way, the error guards become a merge formula."""
        while node.parent and not node.unfinished and self.needs_formulas:
            self.stopping.tick()
            self.state.move_to(node)
            if self.merging.backtrack_error_guards():
                self.target.add_merge_location(node.fork.location)
            self.forget(node)
            node = node.parent
            node.unfinished -= 1
