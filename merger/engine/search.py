"""Depth-first concolic search with path merging: the paper's Algorithm 1 over an explicit tree."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from merger.engine import operators as op
from merger.engine.backend import Answer, NoModel
from merger.engine.evaluate import Model
from merger.engine.interpolation import Interpolation, LiveCells, UnsatCores
from merger.engine.queries import decide
from merger.engine.solver import OutOfTime, Solver
from merger.engine.state import State
from merger.engine.table import MergeTable
from merger.engine.target import Target
from merger.engine.terms import Term
from merger.engine.trace import PathEnded, Trace
from merger.engine.tree import Guards, Node, Outcome, Wish
from merger.engine.witness import polished

FIRST_BOUND = 16
_FIRST_PATIENCE, _MOST_PATIENCE = 1.0, 8.0
_MOST_REPLAYS = 3
_TURN, _QUICK_TURN = 200, 8
"""How many nodes may be visited without closing a goal before the search turns elsewhere. It turns
sooner where depth-first order buys few formulas."""


@dataclass(frozen=True)
class Postponed:
    """A leaf to come back to with a higher bound. It was cut at `count`, or else it stalled or was
    pruned by a provisional formula."""

    node: Node
    count: int | None


class _Frontier:
    """The open nodes, newest first. So that no vast subtree starves the rest, a long stretch
    without a closed goal brings older ones forward. Formulas are sound in any order."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.entered: set[Hashable] = {None}
        """The locations of the branches that some path has taken."""
        self._closed = self._idle = 0
        self._blind_turn = _TURN

    def take(self, closed: int, quickly: bool) -> Node:
        self._idle = self._idle + 1 if closed == self._closed else 1
        self._closed = closed
        if self._idle % (_QUICK_TURN if quickly else _TURN) == 0:
            self.nodes.sort(key=lambda node: node.location not in self.entered)
        # A turn leaves a path's formulas unmade for now, so those with no aim get ever rarer.
        if self._idle == 2 * self._blind_turn + _TURN // 2:
            self._blind_turn *= 2
            return self.nodes.pop(0)
        return self.nodes.pop()


class Search:
    """`closed` holds the goals that need no guard any more: covered branches and settled bugs."""

    def __init__(
        self,
        target: Target,
        coverage: str,
        deadline: float,
        on_tick: Callable[[Search], None] = lambda search: None,
        keep_tree: bool = False,
    ) -> None:
        self._target, self._coverage, self._deadline = target, coverage, deadline
        self._on_tick, self._keep_tree = on_tick, keep_tree
        self.root = Node(None)
        self.state = State(self.root)
        self.solver = Solver(deadline)
        self.interpolation: Interpolation = (
            LiveCells(self.state)
            if coverage == "context"
            else UnsatCores(self.state, self.solver, self.tick)
        )
        self._table = MergeTable(self.state, self.solver)
        self._open = _Frontier()
        self._postponed: list[Postponed] = []
        self._replays: Counter[int] = Counter()
        self._gaps: dict[str, None] = {}
        self._most_patience = max(_MOST_PATIENCE, min(deadline - time.monotonic(), 3600) / 8)
        self.bound, self.patience = FIRST_BOUND, _FIRST_PATIENCE
        self.closed = 0
        self.paths: Counter[Outcome] = Counter()

    def run(self) -> None:
        """Explores until nothing is left. After OutOfTime or Ctrl-C, the results so far stand."""
        self._execute(self.root)
        while self._open.nodes or self._deepen():
            self.tick()
            self._visit(self._open.take(self.closed, self._coverage == "path" or bool(self._gaps)))

    def _visit(self, node: Node) -> None:
        assert node.parent
        self.state.move_to(node)
        # Where one side of a decision was pruned, the other often is too, feasible or not.
        if node.parent.pruned_sides and self.try_merge(None):
            return
        self.state.leave()
        answer = self.solve(node.condition, node.model)
        if answer is NoModel.UNSATISFIABLE:
            self.refuted(node.condition, node.goals)
            self._count(node, "completed" if node.after_fault else "infeasible")
            self._finish(node.parent)
            return
        self.state.enter(node)
        if isinstance(answer, NoModel):
            self.gap(f"{node.where}: the solver could not decide whether a branch can be taken")
            self.end_path("cut")
            return
        node.model = {**node.model, **answer}
        self._open.entered.add(node.location)
        if not self.try_merge(node.model):
            self._execute(node)

    def _execute(self, node: Node) -> None:
        with suppress(PathEnded):
            self._target.run(Trace(self, node), self.state.inputs(), node.model, node.resume)
            self.end_path("completed")

    def _finish(self, node: Node) -> None:
        """Backtracking. A part of `node` is done; if it was the last, its guards move up."""
        node.unfinished -= 1
        if not (self._open.nodes or self._postponed or self._keep_tree):
            return  # no path is left that a formula could prune
        while node.parent and not node.unfinished:
            self.tick()
            self.state.move_to(node)
            guards, provisional = self._backtrack(node), node.provisional is not None
            node = node.parent
            if provisional:
                node.provisional = node.provisional or Guards()
                node.provisional.include(guards)
            else:
                node.guards.include(guards)
            node.unfinished -= 1

    def _backtrack(self, node: Node) -> Guards:
        guards, provisional = node.guards, node.provisional
        if provisional is not None:
            provisional.include(guards)
            guards = provisional
        if guards.unsure or self._coverage == "path":
            return Guards(unsure=True)
        guards = self.interpolation.undo_assignments(guards, self.open_goals)
        if node.key is not None and node.outcome != "merged":
            formula = self.interpolation.formula(guards, provisional is not None)
            self._table.add(node.key, formula)
            self._target.add_merge_location(node.location)
            node.formula = formula if self._keep_tree else None
        return self.interpolation.undo_condition(guards)

    def _deepen(self) -> bool:
        """Raises the bounds, and opens again the leaves that they stopped."""
        cuts = [leaf.count for leaf in self._postponed if leaf.node.outcome == "cut"]
        if counts := [count for count in cuts if count]:
            self.bound = max(2 * self.bound, min(counts))
        if None in cuts:
            self.patience = min(2 * self.patience, self._most_patience)
        self._table.drop_provisional()
        postponed, self._postponed = self._postponed, []
        for leaf in reversed(postponed):
            self._reopen(leaf.node)
        return bool(postponed)

    def _reopen(self, leaf: Node) -> None:
        assert leaf.parent and leaf.outcome
        if leaf.outcome == "merged":
            leaf.parent.pruned_sides -= 1
        if not leaf.parent.pruned_sides:
            self.paths[leaf.outcome] -= 1
        leaf.outcome = None
        self._open.nodes.append(leaf)
        node: Node | None = leaf
        while node:
            node.provisional = None
            node.unfinished += 1
            node = node.parent if node.unfinished == 1 else None

    @property
    def open_goals(self) -> int:
        """The goals that guards protect at this coverage level."""
        wanted = {"path": 0, "branch": self._target.branch_goals}.get(self._coverage, -1)
        return wanted & ~self.closed

    def incomplete_because(self) -> list[str]:
        reasons = dict(self._gaps)
        for leaf in self._postponed:
            if leaf.node.outcome == "cut":
                reasons[self._why_cut(leaf)] = None
        if self._coverage == "branch" and self.paths["merged"]:
            reasons["paths were merged at branch coverage, which may hide bugs"] = None
        return list(reasons)

    def _why_cut(self, leaf: Postponed) -> str:
        if leaf.count:
            return f"{leaf.node.where}: a loop or recursion was cut at {self.bound} rounds"
        return f"{leaf.node.where}: a run went on for {self.patience:.0f} s without end"

    # What a trace does to the tree. Each acts at the state's present node.

    def open(self, child: Node) -> None:
        self._adopt(child)
        self._open.nodes.append(child)

    def descend(self, child: Node) -> None:
        """The run goes on into `child`, which takes over the unfinished stretch."""
        self._adopt(child)
        self.state.node.unfinished -= 1
        self.state.enter(child)
        self._open.entered.add(child.location)

    def _adopt(self, child: Node) -> None:
        parent = self.state.node
        child.depth = parent.depth + 1
        parent.unfinished += 1
        if self._keep_tree:
            parent.children.append(child)

    def end_path(self, outcome: Outcome | None) -> None:
        if outcome:
            self._count(self.state.node, outcome)
        self._finish(self.state.node)

    def postpone(self, leaf: Node, count: int | None) -> None:
        """A stall that outlasts all patience is given up. Its formulas then stay, since every
        state that implies them would stall as well."""
        self.descend(leaf)
        if count or self.patience < self._most_patience:
            leaf.provisional = Guards()
            self._postponed.append(Postponed(leaf, count))
        else:
            self._gaps[self._why_cut(Postponed(leaf, count))] = None
        self.end_path("cut")

    def try_merge(self, model: Model | None) -> bool:
        """Prunes the path if the state at this branch node implies a merge formula."""
        node = self.state.node
        formula = self._table.find(node.key, self.open_goals, model)
        if formula is None or node.parent is None:
            return False
        guards = node.guards
        # A side that may be infeasible is pruned only for as long as the other side is.
        if formula.provisional or (model is None and node.parent.provisional):
            guards = node.provisional = Guards()
            self._postponed.append(Postponed(node, None))
        for conjunct, owners in self._table.instances(formula, self.open_goals):
            self.interpolation.refuted(op.not_(conjunct), owners, guards)
        node.formula = formula if self._keep_tree else None
        # Both sides of one decision make one pruned path.
        node.outcome = "merged"
        node.parent.pruned_sides += 1
        self.end_path("merged" if node.parent.pruned_sides == 1 else None)
        return True

    def _count(self, node: Node, outcome: Outcome) -> None:
        node.outcome = outcome
        self.paths[outcome] += 1

    def solve(self, goal: Term, model: Model) -> Answer:
        return decide(goal, model, self.state, self.solver)

    def refuted(self, goal: Term, owners: int) -> None:
        guards = self.state.node.guards
        if owners & self.open_goals and not guards.unsure:
            self.interpolation.refuted(goal, owners, guards)

    def gap(self, reason: str) -> None:
        self._gaps[reason] = None
        self.state.node.guards.unsure = True

    def is_open_bug(self, bug: int) -> bool:
        if not self._target.is_checked(bug):
            self.closed |= bug
        return not bug & self.closed

    def report(self, bug: int, fault: Term, model: Model, wishes: Sequence[Wish]) -> None:
        """Replays a candidate. A confirmed bug is closed, which retires its guards everywhere."""
        witness = polished(fault, model, wishes, self.state, self.solver)
        self._replays[bug] += 1
        if self._target.confirm(bug, self.state.inputs(), witness):
            self.state.node.bugs |= bug
            self.closed |= bug
        else:
            self.state.node.guards.unsure = True
            self.closed |= bug * (self._replays[bug] == _MOST_REPLAYS)

    def tick(self) -> None:
        self._on_tick(self)
        if time.monotonic() > self._deadline:
            raise OutOfTime
