"""Forward symbolic execution: the steps that a target reports while one run is followed."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NoReturn, Protocol

from merger.engine import tuning
from merger.engine.cells import Aim, Cell, Input, Preference, Version
from merger.engine.merging.guards import EVERY_GOAL
from merger.engine.parts import Parts
from merger.engine.tree import Fork, Node
from merger.solver.backend import NoModel
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator, Model
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term


class PathEnded(Exception):
    """Unwinds the target's interpreter. The engine has already dealt with the path."""


@dataclass(frozen=True, slots=True)
class Side:
    """One branch of a decision. `resume` lies just after the decision."""

    location: Hashable
    key: Hashable
    goals: int
    resume: object


@dataclass(frozen=True)
class Seed:
    """A sample input. The target finds it in `Trace.seed`, and gives the run `data` to read."""

    data: bytes
    model: Model
    """Values for the symbols that no step draws, such as the length of the data."""


class Step(Protocol):
    """The step that is being interpreted."""

    @property
    def goals(self) -> int:
        """What a run can reach from it, under the present call stack."""

    @property
    def resume(self) -> object:
        """Makes a new run interpret it again. So a step must not assign before it forks."""

    @property
    def where(self) -> str: ...


class Growth(Protocol):
    """What a trace does to the tree. A search's own parts do it, unless it shares the tree."""

    def open(self, child: Node) -> None: ...

    def descend(self, child: Node) -> None: ...

    def postpone(self, leaf: Node, rounds: int | None) -> None: ...

    def can_subsume(self, model: Model | None) -> bool: ...


class Trace:
    """A target sets `step`, then calls the methods. Terms that it passes are built from what
    `read` gave it since the last decision, and from the step's own inputs."""

    step: Step
    joins = False
    """Whether the target is to call `come_to`."""

    def __init__(
        self,
        search: Parts,
        seed: Seed | None = None,
        depth: float = math.inf,
        growth: Growth | None = None,
    ) -> None:
        """Begins at the state's present node. Past `depth`, a run that has closed no goal is set
        aside as an open node."""
        self._search, self._state, self._merging = search, search.state, search.merging
        self._growth, self._depth, self.seed = growth or search, depth, seed
        self._model = dict(self._state.node.model)
        self._evaluator = Evaluator(self._model)
        self._drawn = self._state.inputs()
        self._closed_before, self._has_diverged = search.goals.closed, False
        self._least_steps = search.statistics.steps + tuning.LEAST_STEPS
        self.timeout = search.bounds.level.timeout
        """How many seconds the run may go on without a step."""
        self.arrays = search.settings.arrays
        """The array model that the user chose."""

    @property
    def inputs(self) -> list[Input]:
        """What this run has drawn so far."""
        return list({item.name: item for item in self._drawn}.values())

    @property
    def model(self) -> Model:
        return self._model

    @property
    def branches(self) -> list[Hashable]:
        """The locations of the branches that the path has taken, in order."""
        return [at for node in self._state.path if (at := node.fork.location) is not None]

    # State

    def read(self, cell: Cell) -> Term:
        term = self._state.holds(cell)
        if self._merging.interpolation.follows_reads and isinstance(term, Version):
            self._merging.here.guards.pin(term, EVERY_GOAL)
        return term

    def assign(self, cell: Cell, term: Term) -> None:
        self._state.assign(cell, term)

    def bind(self, cell: Cell, term: Term) -> None:
        """Like `assign`, for a cell that is never read after a later decision nor assigned."""
        self._state.bind(cell, term)

    def input(self, item: Input, values: Iterable[int]) -> None:
        """The run has drawn these values for the item's symbols. Joining has no run, and does not
        ask for them, so they may come from a generator that looks at the run."""
        self._model.update(list(zip(item.symbols, values, strict=True)))
        self._state.node.stretch.inputs.append(item)
        self._drawn.append(item)

    def value(self, term: Term) -> int:
        """On this run. Whoever acts on it must leave a guard, by one of the methods below."""
        return self._evaluator.value(fold(term))

    def is_concrete(self, term: Term) -> bool:
        """Whether no input flows into a term. It has been settled, if it can be."""
        return term.is_constant

    def pinned(self, term: Term, in_table: bool = False) -> Term:
        """An offset or a count that has passed its checks. A trace that proves nothing may put its
        value in its place, which is far cheaper. A table is an object that holds no input."""
        return term

    # Control

    def decide(self, condition: Term, taken: Side, other: Side) -> None:
        """The run went to `taken`, for which `condition` must hold."""
        if not self.value(condition):
            self.diverge()
        if fold(condition) is TRUE:
            self._merging.refuted(op.not_(condition), other.goals)
            self._search.frontier.order.missed(other.location, self._state.node, condition)
        else:
            self._growth.open(self._branch_node(op.not_(condition), other))
        self._growth.descend(self._branch_node(condition, taken))

    def merge_point(self) -> None:
        """The run has just entered a branch that has merge formulas."""
        if self._growth.can_subsume(self._model):
            raise PathEnded

    def choose(self, condition: Term) -> bool:
        """Returns whether `condition` holds on this run. If it need not, the step is interpreted
        again for the other case."""
        holds = bool(self.value(condition))
        condition = condition if holds else op.not_(condition)
        if fold(condition) is TRUE:
            self.require(condition)
        else:
            self._growth.open(self._again(op.not_(condition)))
            self.go_on(condition)
        return holds

    def require(self, condition: Term) -> None:
        """The step relies on something that the path implies."""
        if condition is not TRUE:
            self._merging.refuted(op.not_(condition), self.step.goals)

    def aim(self, where: Term, aim: Aim) -> None:
        """The step writes at a concrete place, and relies on `where` for the cells that matter."""
        if self._merging.interpolation.follows_aims:
            self._state.node.stretch.aims.append(aim)
        else:
            self.require(where)

    def proves(self, condition: Term) -> bool:
        """Whether the path implies `condition`. If so, the step may rely on it."""
        if not self.value(condition):
            return False
        if self._search.solve(op.not_(condition), self._model) is not NoModel.UNSATISFIABLE:
            return False
        self.require(condition)
        return True

    def assume(self, condition: Term, is_stated: bool = False) -> None:
        """Runs on which `condition` fails end here, and are of no interest. If the user has stated
        it, some run must meet it; a plain `assume(0)` only marks the way as one to drop."""
        holds = bool(self.value(condition))
        self._search.assumptions.note(self.step.where, holds, is_stated and condition is not FALSE)
        if not holds:
            self._retry(condition)
        if not self.proves(condition):
            self.go_on(condition)

    def restrict(self, condition: Term, reason: str) -> None:
        """Like `assume`, but leaving the other runs out makes the search incomplete."""
        if not self.proves(condition):
            self.gap(reason)
            self.assume(condition)

    def go_on(self, condition: Term) -> None:
        """The path goes on only for the inputs that meet `condition`, as this run's does."""
        self._growth.descend(self._again(condition))

    def hazard(self, fault: Term, bug: int, preferences: Sequence[Preference] = ()) -> None:
        """The step fails if `fault` holds. Returns only if this run gets past it."""
        if fold(fault) is FALSE:
            return self._merging.refuted(fault, bug)
        if self._search.goals.is_open(bug) and not self._may_fail(fault, bug, preferences):
            return
        if self.value(fault):
            self._search.assumptions.has_survivor = True
            self._retry(op.not_(fault))
        self.go_on(op.not_(fault))

    def warn(self, fault: Term, bug: int, preferences: Sequence[Preference] = ()) -> None:
        """Like `hazard`, for a fault after which the run goes on, so that it hides nothing."""
        goals = self._search.goals
        if not goals.is_checked(bug):
            goals.close(bug)
        elif goals.is_open(bug) and fold(fault) is FALSE:
            self._merging.refuted(fault, bug)
        elif goals.is_open(bug):
            self._may_fail(fault, bug, preferences)

    def _may_fail(self, fault: Term, bug: int, preferences: Sequence[Preference]) -> bool:
        match {} if self.value(fault) else self._search.solve(fault, self._model):
            case NoModel.UNSATISFIABLE:
                self._merging.refuted(fault, bug)
                return False
            case NoModel.UNKNOWN:
                self.gap("the solver could not decide whether a step can fail")
            case changes:
                self._report(bug, fault, {**self._model, **changes}, preferences)
        return True

    def _report(self, bug: int, fault: Term, model: Model, wanted: Sequence[Preference]) -> None:
        search = self._search
        search.assumptions.has_survivor = True
        if not search.goals.is_checked(bug):
            search.goals.close(bug)
        elif search.replays.confirm(bug, fault, model, wanted):
            search.stopping.may_stop()
        else:
            self.distrust()

    def cover(self, branch: int) -> None:
        self._search.goals.close(branch)

    def guide(self, distance: int) -> None:
        """From here on the path is `distance` events from breaking a specification."""
        self._state.node.hints.distance = distance

    def checkpoint(self, count: int) -> None:
        """Cuts the path here if a loop count or the depth of calls is past the bound.
        The search may also choose to go on from here later."""
        search = self._search
        search.stopping.give_way()
        if count > search.bounds.level.rounds:
            self._growth.postpone(self._again(TRUE), count)
            raise PathEnded
        search.statistics.steps += 1
        is_deep = self._state.node.depth > self._depth
        if (is_deep and search.goals.closed == self._closed_before) or (
            search.statistics.steps > self._least_steps and search.work > search.last_work
        ):
            self._growth.open(self._again(TRUE))
            raise PathEnded

    def round(self, loop: Hashable, count: int, carried: Sequence[Cell], native: Hashable) -> None:
        """A loop begins its round number `count`. All that it changes and that is read again is in
        the cells `carried` and the value `native`. The path ends if that state is an old one."""
        if self._growth is not self._search:
            native = object()  # a state stands for later ones only if this search goes on from it
        if (facts := self._merging.repeated(loop, count, carried, native)) is not None:
            self._search.assumptions.has_survivor = True
            self._growth.descend(Node(self._state.node))
            self._merging.rely_on(facts)
            self._search.end_path("merged")
            raise PathEnded

    def come_to(self, region: Hashable) -> None:
        """The step is the entrance of a region. If that is joined, the run ends here."""

    def gap(self, reason: str) -> None:
        """Something happened here that the engine cannot describe."""
        self._search.gap(f"{self.step.where}: {reason}")

    def distrust(self) -> None:
        """The step is followed rightly here, but depends on state that no cell holds."""
        self._merging.distrust()

    def tick(self) -> None:
        """Call often: this is where the time limit strikes."""
        self._search.stopping.tick()

    def pace(self) -> None:
        """Call it for each part of a step that may have very many."""
        self._search.stopping.tick()
        self._search.stopping.give_way()

    # Ends

    def fail(self, bug: int) -> None:
        """The run has failed, as any run on this path would."""
        if self._search.goals.is_open(bug):
            self._report(bug, TRUE, self._model, ())

    def extend_timeout(self) -> float:
        """The run has timed out. It gets longer if the search has nothing else to do."""
        bounds = self._search.bounds
        if not (self._search.frontier or bounds.postponed):
            bounds.wait_longer()
        return bounds.level.timeout

    def stall(self) -> NoReturn:
        """The run has timed out before reaching `step`."""
        self._growth.postpone(self._again(TRUE), None)
        raise PathEnded

    def abandon(self, reason: str) -> NoReturn:
        self.gap(reason)
        self._search.end_path("cut")
        raise PathEnded

    def diverge(self) -> NoReturn:
        self._search.statistics.divergences += 1
        self._has_diverged = True
        self.abandon("the run diverged from what the engine predicted")

    # For the search, once the target has returned

    def complete(self) -> None:
        self._search.assumptions.has_survivor = True
        self._search.end_path("completed")

    def new_branches(self) -> int:
        """How many this run was the first to cover. One that diverged gets no credit."""
        goals = self._search.goals
        new = goals.closed & ~self._closed_before & goals.branches()
        return 0 if self._has_diverged else new.bit_count()

    def _retry(self, condition: Term) -> NoReturn:
        """This run ends here, but one on which `condition` holds would go on."""
        self._growth.open(self._again(condition, after_fault=True))
        raise PathEnded

    def _again(self, condition: Term, after_fault: bool = False) -> Node:
        step = self.step
        fork = Fork(condition, step.resume, step.goals, step.where, after_fault=after_fault)
        return Node(self._state.node, fork, self._model)

    def _branch_node(self, condition: Term, side: Side) -> Node:
        fork = Fork(condition, side.resume, side.goals, self.step.where, side.location, side.key)
        return Node(self._state.node, fork, self._model)
