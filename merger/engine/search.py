"""Concolic search with path merging: the paper's Algorithm 1 over an explicit tree."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from merger.engine.assumptions import Assumptions
from merger.engine.merging.interpolation import EVERY_GOAL, Interpolation, LiveCells, UnsatCores
from merger.engine.merging.preconditions import Preconditions
from merger.engine.merging.subsumption import Rounds
from merger.engine.merging.table import Formula, MergeTable
from merger.engine.queries import decide
from merger.engine.state import State
from merger.engine.strategies.frontier import frontier_for
from merger.engine.strategies.orders import Pick
from merger.engine.target import Seed, Target
from merger.engine.trace import PathEnded, Rehearsal, Trace
from merger.engine.tree import Cell, Guards, Node, Outcome, Preference
from merger.engine.witness import polished
from merger.solver.backend import Answer, NoModel
from merger.solver.domains import least
from merger.solver.solver import OutOfTime, Solver
from merger.terms import operators as op
from merger.terms.evaluate import Model
from merger.terms.term import Term, forget_unused

FIRST_BOUND = 16
_FIRST_PATIENCE, _MOST_PATIENCE = 1.0, 8.0
_MOST_REPLAYS = 3
_VISIT_WORK = 15
"""In units of one node added to the tree."""
_FREE_CORE_WORK = 4000
"""What one node's cores may cost in a search that has only begun: about two seconds."""
_WORK_PER_SWEEP = 200_000
_HEAVIEST_TREE = 600_000
"""In writes and refutations, of about 800 bytes each. Scouting adds no more to such a tree."""
_SEED_ROUNDS = 256
"""How far past its own size a seed may raise the bound."""
_WORK_PER_ROUND = 40
"""Times the square of the bound: the work after which the bound rises although nodes are open."""


@dataclass(frozen=True)
class Postponed:
    """A leaf to come back to with a higher bound. It was cut at `count`, or else it stalled or was
    pruned by a provisional formula."""

    node: Node
    count: int | None


class Stopped(Exception):
    """A stopping condition holds. The message says which. `alone` if it is for this search only."""

    def __init__(self, reason: str, alone: bool = False) -> None:
        super().__init__(reason)
        self.alone = alone


class _TooCostly(Exception):
    """A node's cores are given up, and with them its merge formula."""


class Search:
    """`closed` holds the goals that need no guard any more: covered branches and settled bugs.

    `may_stop` is called before each visit and after each finding, and may raise Stopped.
    """

    def __init__(
        self,
        target: Target,
        coverage: str,
        deadline: float,
        on_tick: Callable[[Search], None] = lambda search: None,
        keep_tree: bool = False,
        solver: Solver | None = None,
        interpolation: str = "auto",
        strategy: str = "auto",
        random_seed: int = 0,
        arrays: str = "auto",
        may_stop: Callable[[Search], None] = lambda search: None,
    ) -> None:
        self._target, self._coverage, self._deadline = target, coverage, deadline
        self._on_tick, self._may_stop, self._keep_tree = on_tick, may_stop, keep_tree
        self.root, self.arrays = Node(None), arrays
        self.solver = solver or Solver(deadline)
        self._most_core_work = math.inf
        self.state = State(self.root, self.solver.sets)
        self.interpolation = self._interpolation(interpolation)
        self._table = MergeTable(self.state, self.solver)
        self._rounds = Rounds(self.state)
        self._open = frontier_for(strategy, random_seed)
        self._postponed: list[Postponed] = []
        self._replays: Counter[int] = Counter()
        self._leash: tuple[float, int] | None = None
        self._gaps: dict[str, None] = {}
        self.assumptions = Assumptions()
        self._longest_timeout = max(_MOST_PATIENCE, min(deadline - time.monotonic(), 3600) / 8)
        self.bound, self.timeout = FIRST_BOUND, _FIRST_PATIENCE
        self.closed = self._work = self._swept = self._weight = 0
        self.paths: Counter[Outcome] = Counter()
        self.on_forget: Callable[[Node], None] = lambda node: None
        """Gets each node that leaves the tree, after its children."""
        self.runs = self.divergences = 0
        self.condition_sizes: Counter[int] = Counter()
        """How many paths ended with each number of conjuncts."""

    def _interpolation(self, name: str) -> Interpolation:
        if self._coverage == "context":
            return LiveCells(self.state)
        if name == "core":
            return UnsatCores(self.state, self.solver, self._tick_core)
        return Preconditions(self.state, self.solver, self._tick_core, premises=name == "wp")

    def run(self, seeds: Sequence[Seed] = ()) -> None:
        """Explores until nothing is left. After an early stop, the results so far stand."""
        self._begin(seeds)
        while self._open or self._deepen():
            self._step()

    def _begin(self, seeds: Sequence[Seed]) -> None:
        self._may_stop(self)
        if seeds:
            self._sow(seeds)
        else:
            self._execute(self.root)

    def _step(self) -> None:
        self.tick()
        work = self._work + self.solver.work
        if self._open.roaming and work > _WORK_PER_ROUND * self.bound**2 and self._is_cut():
            self._deepen()
        if work > self._swept + _WORK_PER_SWEEP:
            self._swept = work
            forget_unused()
        merging = self._coverage != "path" and not self._gaps
        pick = self._open.next(self.closed, work, merging, self._weight < _HEAVIEST_TREE)
        node = pick.node
        if node.unfinished:
            self._may_stop(self)
        self._open.remove(node)
        self._work += _VISIT_WORK
        self._work_on(pick)

    def _work_on(self, pick: Pick) -> None:
        node, self._leash = pick.node, (pick.depth, self.closed)
        if not node.unfinished:
            self._backtrack_from(node)
        elif pick.model:
            node.model = pick.model
            self._go_on(node)
        else:
            self._visit(node, pick.insistent)
        self._leash = None

    def has_gone_far(self) -> bool:
        """Whether the present run has passed the depth of its pick with nothing new."""
        depth, closed = self._leash or (math.inf, 0)
        return self.state.node.depth > depth and self.closed == closed

    def _sow(self, seeds: Sequence[Seed]) -> None:
        """Each seed is run from where it leaves the paths so far, so no path is taken twice."""
        for seed in seeds:
            self._may_stop(self)
            model = self._rehearse(seed)
            if seed is seeds[0]:
                self.root.model = model
                self._execute(self.root, seed)
            while True:
                node = self.root.leaf_of(model)
                if self._is_cut(node) and self.bound < len(seed.data) + _SEED_ROUNDS:
                    self._deepen()
                elif not self._jump(node, model, seed):
                    break

    def _rehearse(self, seed: Seed) -> Model:
        """Runs a seed in a tree of its own. The goals that it reaches are closed here too."""
        aside = Search(self._target, "path", math.inf, lambda _: self.tick(), solver=self.solver)
        aside.arrays = self.arrays
        aside.closed, aside.bound = self.closed, len(seed.data) + _SEED_ROUNDS
        aside.root.model = seed.model
        trace = Rehearsal(aside, aside.root, seed)
        try:
            with suppress(PathEnded):
                self._target.run(trace, (), seed.model, None)
        finally:
            self.closed = aside.closed
        return trace.model

    def _jump(self, node: Node, model: Model, seed: Seed | None = None) -> bool:
        """Goes on at `node`, which `model` reaches, if it is open."""
        if node not in self._open.open:
            return False
        self._open.remove(node)
        node.model = model
        self._go_on(node, seed)
        return True

    def _try_anyway(self, node: Node) -> None:
        """An earlier decision on the same byte rules this branch out, as in a second pass.
        With only that byte changed the input often takes another way to it."""
        if node.reduced and node.reduced.allowed:
            changes = {each: least(values) for each, values in node.reduced.allowed.items()}
            model = {**node.model, **changes}
            self._jump(self.root.leaf_of(model), model)

    def _visit(self, node: Node, insistent: bool) -> None:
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
            self.missed(node.location, node.condition)
            self._forget(node)
            self._finish(node.parent)
            if insistent:
                self._try_anyway(node)
            return
        self.state.enter(node)
        if isinstance(answer, NoModel):
            self.gap(f"{node.where}: the solver could not decide whether a branch can be taken")
            self.end_path("cut")
            return
        node.model = {**node.model, **answer}
        self._go_on(node)

    def _go_on(self, node: Node, seed: Seed | None = None) -> None:
        self.state.move_to(node)
        self._open.order.entered(node, chosen=True)
        if not self.try_merge(node.model):
            self._execute(node, seed)

    def _execute(self, node: Node, seed: Seed | None = None) -> None:
        self.runs += 1
        closed, divergences = self.closed, self.divergences
        with suppress(PathEnded):
            self._target.run(Trace(self, node, seed), self.state.inputs(), node.model, node.resume)
            self.assumptions.has_survivor = True
            self.end_path("completed")
        new = self.closed & ~closed & self._target.branch_goals
        self._open.order.ran(new.bit_count() if divergences == self.divergences else 0)

    def _finish(self, node: Node) -> None:
        """A part of `node` is done."""
        node.unfinished -= 1
        if node.unfinished or not node.parent:
            return
        if not self._open.defers:
            return self._backtrack_from(node)
        self._open.defer(node)
        if node.provisional is not None:
            node.parent.provisional = node.parent.provisional or Guards()

    def _backtrack_from(self, node: Node) -> None:
        """Moves the guards of a finished node up, as far as its ancestors are finished."""
        if not self._may_prune:
            return
        while node.parent and not node.unfinished:
            self.tick()
            self.state.move_to(node)
            guards, provisional = self._backtrack(node), node.provisional is not None
            if not provisional:
                self._forget(node)
            node = node.parent
            if provisional:
                node.provisional = node.provisional or Guards()
                node.provisional.include(guards)
            else:
                node.guards.include(guards)
            node.unfinished -= 1

    @property
    def _may_prune(self) -> bool:
        """Whether a formula could still be of use."""
        return bool(self._open.open or self._postponed or self._keep_tree)

    def _backtrack(self, node: Node) -> Guards:
        guards, provisional = node.guards, node.provisional
        self._work += 1 + len(guards.cores)
        refutations, node.refutations = node.refutations, []
        # What pruned a leaf provisionally must not outlast its formula.
        own = provisional if node.outcome == "merged" and provisional else guards
        # One node's cores may cost as much as all the search before them. So a small search does
        # without a costly formula, and a large one soon pays for it.
        self._most_core_work = 2 * self.solver.work + _FREE_CORE_WORK
        try:
            for goal, owners in refutations:
                if owners & self.open_goals and not guards.unsure:
                    self.tick()
                    self.interpolation.refuted(goal, owners, own)
        except _TooCostly:
            guards.unsure = True
        finally:
            self._most_core_work = math.inf
        if provisional is not None:
            provisional.include(guards)
            guards = provisional
        if guards.unsure or self._coverage == "path":
            return Guards(unsure=True)
        guards = self.interpolation.undo_assignments(guards, self.open_goals)
        if node.key is not None and node.outcome != "merged":
            self._keep(node, self.interpolation.formula(guards, provisional is not None))
        return self.interpolation.undo_condition(guards)

    def _tick_core(self) -> None:
        self.tick()
        if self.solver.work > self._most_core_work:
            raise _TooCostly

    def _keep(self, node: Node, formula: Formula) -> None:
        self._table.add(node.key, formula)
        self._target.add_merge_location(node.location)
        node.formula = formula

    def _forget(self, node: Node) -> None:
        if node.parent and not self._keep_tree:
            self._weight -= node.weight
            node.parent.children.remove(node)
            self.on_forget(node)

    def _is_cut(self, node: Node | None = None) -> bool:
        """Whether this leaf, or any, waits for a higher bound."""
        return any(leaf.count and node in (None, leaf.node) for leaf in self._postponed)

    def _deepen(self) -> bool:
        """Raises the bounds, and opens again the leaves that they stopped."""
        cuts = [leaf.count for leaf in self._postponed if leaf.node.outcome == "cut"]
        if counts := [count for count in cuts if count]:
            self.bound = max(2 * self.bound, min(counts))
        if None in cuts:
            self.timeout = min(2 * self.timeout, self._longest_timeout)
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
        leaf.outcome, leaf.refutations = None, []
        node = leaf
        while True:
            node.provisional = node.formula = None
            node.unfinished += 1
            if node.unfinished > 1 or not node.parent:
                break
            if node in self._open:  # it waited to be backtracked, so its parent still counts it
                self._open.remove(node)
                node.parent.provisional = None
                break
            node = node.parent
        self._open.add(leaf, again=True)

    @property
    def open_goals(self) -> int:
        """The goals that guards protect at this coverage level."""
        wanted = {"path": 0, "branch": self._target.branch_goals}.get(self._coverage, -1)
        return wanted & ~self.closed

    @property
    def ended(self) -> int:
        """How many paths were run or pruned."""
        return self.paths["completed"] + self.paths["merged"] + self.paths["cut"]

    def incomplete_because(self) -> list[str]:
        reasons = self._gaps | dict.fromkeys([*self._cuts(), *self.assumptions.gaps()])
        if self._coverage == "branch" and self.paths["merged"]:
            reasons["paths were merged at branch coverage, which may hide bugs"] = None
        return list(reasons)

    def _cuts(self) -> list[str]:
        cut = (leaf for leaf in self._postponed if leaf.node.outcome == "cut")
        return list(dict.fromkeys(map(self._why_cut, cut)))

    def _why_cut(self, leaf: Postponed) -> str:
        if leaf.count:
            return f"{leaf.node.where}: a loop or recursion was cut at {self.bound} rounds"
        return f"{leaf.node.where}: a run went on for {self.timeout:.0f} s without end"

    # What a trace does to the tree. Each acts at the state's present node.

    def open(self, child: Node) -> None:
        self._adopt(child)
        self._open.add(child)

    def descend(self, child: Node) -> None:
        """The run goes on into `child`, which takes over the unfinished stretch."""
        self._adopt(child)
        self.state.node.unfinished -= 1
        self.state.enter(child)
        self._open.order.entered(child, chosen=False)

    def _adopt(self, child: Node) -> None:
        parent = self.state.node
        child.depth, child.round = parent.depth + 1, self.state.taken[child.location]
        child.distance = parent.distance
        self._work += 1
        weight = 3 + len(parent.writes) + len(parent.refutations)
        self._weight, parent.weight = self._weight + weight - parent.weight, weight
        parent.unfinished += 1
        parent.children.append(child)

    def end_path(self, outcome: Outcome | None) -> None:
        if outcome:
            self._count(self.state.node, outcome)
            self.condition_sizes[self.state.conjuncts] += 1
        self._finish(self.state.node)

    def extend_timeout(self) -> float:
        if not (self._open or self._postponed):
            self.timeout = min(2 * self.timeout, self._longest_timeout)
        return self.timeout

    def postpone(self, leaf: Node, count: int | None) -> None:
        """A stall that outlasts all timeout is given up. Its formulas then stay, since every
        state that implies them would stall as well."""
        self.descend(leaf)
        if count or self.timeout < self._longest_timeout:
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
        # A side that may be infeasible is pruned only for as long as the other side is.
        if formula.provisional or (model is None and node.parent.provisional):
            node.provisional = Guards()
            self._postponed.append(Postponed(node, None))
        self._prune(node, formula)
        # Both sides of one decision make one pruned path.
        node.parent.pruned_sides += 1
        self.end_path("merged" if node.parent.pruned_sides == 1 else None)
        return True

    def _prune(self, node: Node, formula: Formula) -> None:
        self._table.take_concrete(formula, self.open_goals, node.provisional or node.guards)
        for conjunct, owners in self._table.instances(formula, self.open_goals):
            node.refutations.append((op.not_(conjunct), owners))
        node.formula, node.outcome = formula, "merged"

    def try_subsume(
        self, loop: Hashable, count: int, carried: Sequence[Cell], native: Hashable
    ) -> bool:
        """Prunes the path if a loop has been in the present state before."""
        if self._coverage == "path":
            return False
        facts = self._rounds.repeats(loop, count, carried, native)
        if facts is not None:
            self.assumptions.has_survivor = True
            self.descend(Node(self.state.node))
            for fact in facts:
                self.refuted(op.not_(fact), EVERY_GOAL)
            self.end_path("merged")
        return facts is not None

    def _count(self, node: Node, outcome: Outcome) -> None:
        node.outcome = outcome
        self.paths[outcome] += 1

    def solve(self, goal: Term, model: Model) -> Answer:
        return decide(goal, model, self.state, self.solver)

    def refuted(self, goal: Term, owners: int) -> None:
        if owners & self.open_goals:
            self.state.node.refutations.append((goal, owners))

    def missed(self, location: Hashable, condition: Term) -> None:
        """The path has come to a decision, and cannot take this branch of it."""
        self._open.order.missed(location, self.state.node, condition)

    def gap(self, reason: str) -> None:
        self._gaps[reason] = None
        self.state.node.guards.unsure = True

    def is_open_bug(self, bug: int, ends_path: bool = True) -> bool:
        """One that is not checked still matters if it ends a path, since it hides what follows."""
        if not (ends_path or self._target.is_checked(bug)):
            self.closed |= bug
        return not bug & self.closed

    def report(
        self, bug: int, fault: Term, model: Model, preferences: Sequence[Preference]
    ) -> None:
        """Replays a candidate. A confirmed bug is closed, which retires its guards everywhere."""
        self.assumptions.has_survivor = True
        if not self._target.is_checked(bug):
            self.closed |= bug
            return
        witness = polished(fault, model, preferences, self.state, self.solver)
        self._replays[bug] += 1
        if self._target.confirm(bug, self.state.inputs(), witness):
            self.state.node.bugs |= bug
            self.closed |= bug
            self._may_stop(self)
        else:
            self.state.node.guards.unsure = True
            self.closed |= bug * (self._replays[bug] == _MOST_REPLAYS)

    def tick(self) -> None:
        self._on_tick(self)
        if time.monotonic() > self._deadline:
            raise OutOfTime
