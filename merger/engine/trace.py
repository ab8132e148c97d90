"""Forward symbolic execution: the steps that a target reports while one run is followed."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn

from merger.engine.target import Seed, Step
from merger.engine.tree import Aim, Cell, Input, Node, Preference
from merger.solver.backend import NoModel
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator, Model
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term

if TYPE_CHECKING:
    from merger.engine.search import Search


class PathEnded(Exception):
    """Unwinds the target's interpreter. The engine has already dealt with the path."""


@dataclass(frozen=True, slots=True)
class Side:
    """One branch of a decision. `resume` lies just after the decision."""

    location: Hashable
    key: Hashable
    goals: int
    resume: object


class Trace:
    """A target sets `step`, then calls the methods. Terms that it passes are built from what
    `read` gave it since the last decision, and from the step's own inputs."""

    step: Step

    def __init__(self, search: Search, node: Node, seed: Seed | None = None) -> None:
        self._search, self._state, self.seed = search, search.state, seed
        self._model = dict(node.model)
        self._evaluator = Evaluator(self._model)
        self._drawn = self._state.inputs()
        self.timeout = search.timeout
        """How many seconds the run may go on without a step."""
        self.arrays = search.arrays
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
        return [node.location for node in self._state.path if node.location is not None]

    # State

    def read(self, cell: Cell) -> Term:
        term = self._state.holds(cell)
        self._search.interpolation.read(term, self._state.node.guards)
        return term

    def assign(self, cell: Cell, term: Term) -> None:
        self._state.assign(cell, term)

    def bind(self, cell: Cell, term: Term) -> None:
        """Like `assign`, for a cell that is never read after a later decision nor assigned."""
        self._state.bind(cell, term)

    def input(self, item: Input, values: Iterable[int]) -> None:
        """The run has drawn these values for the item's symbols."""
        self._state.node.inputs.append(item)
        self._drawn.append(item)
        self._model.update(zip(item.symbols, values, strict=True))

    def value(self, term: Term) -> int:
        """On this run. Whoever acts on it must leave a guard, by one of the methods below."""
        return self._evaluator.value(fold(term))

    # Control

    def decide(self, condition: Term, taken: Side, other: Side) -> None:
        """The run went to `taken`, for which `condition` must hold."""
        if not self.value(condition):
            self.diverge()
        if fold(condition) is TRUE:
            self._search.refuted(op.not_(condition), other.goals)
            self._search.missed(other.location, condition)
        else:
            self._search.open(self._branch_node(op.not_(condition), other))
        self._search.descend(self._branch_node(condition, taken))

    def merge_point(self) -> None:
        """The run has just entered a branch that has merge formulas."""
        if self._search.try_merge(self._model):
            raise PathEnded

    def choose(self, condition: Term) -> bool:
        """Returns whether `condition` holds on this run. If it need not, the step is interpreted
        again for the other case."""
        holds = bool(self.value(condition))
        condition = condition if holds else op.not_(condition)
        if fold(condition) is TRUE:
            self.require(condition)
        else:
            self._search.open(self._again(op.not_(condition)))
            self._search.descend(self._again(condition))
        return holds

    def require(self, condition: Term) -> None:
        """The step relies on something that the path implies."""
        if condition is not TRUE:
            self._search.refuted(op.not_(condition), self.step.goals)

    def aim(self, where: Term, aim: Aim) -> None:
        """The step writes at a concrete place, and relies on `where` for the cells that matter."""
        if self._search.interpolation.follows_aims:
            self._state.node.aims.append(aim)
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
            self._search.descend(self._again(condition))

    def restrict(self, condition: Term, reason: str) -> None:
        """Like `assume`, but leaving the other runs out makes the search incomplete."""
        if not self.proves(condition):
            self.gap(reason)
            self.assume(condition)

    def hazard(self, fault: Term, bug: int, preferences: Sequence[Preference] = ()) -> None:
        """The step fails if `fault` holds. Returns only if this run gets past it."""
        search = self._search
        is_open = search.is_open_bug(bug)
        if fold(fault) is FALSE:
            search.refuted(fault, bug)
            return
        failing = self.value(fault)
        if is_open:
            answer = {} if failing else search.solve(fault, self._model)
            if answer is NoModel.UNSATISFIABLE:
                search.refuted(fault, bug)
                return
            if isinstance(answer, NoModel):
                self.gap("the solver could not decide whether a step can fail")
            else:
                search.report(bug, fault, self._model | answer, preferences)
        if failing:
            search.assumptions.has_survivor = True
            self._retry(op.not_(fault))
        search.descend(self._again(op.not_(fault)))

    def warn(self, fault: Term, bug: int, preferences: Sequence[Preference] = ()) -> None:
        """Like `hazard`, for a fault after which the run goes on."""
        search = self._search
        if not search.is_open_bug(bug, ends_path=False):
            return
        if fold(fault) is FALSE:
            return search.refuted(fault, bug)
        answer = {} if self.value(fault) else search.solve(fault, self._model)
        if answer is NoModel.UNSATISFIABLE:
            search.refuted(fault, bug)
        elif isinstance(answer, NoModel):
            self.gap("the solver could not decide whether a step can fail")
        else:
            search.report(bug, fault, self._model | answer, preferences)

    def cover(self, branch: int) -> None:
        self._search.closed |= branch

    def guide(self, distance: int) -> None:
        """From here on the path is `distance` events from breaking a specification."""
        self._state.node.distance = distance

    def checkpoint(self, count: int) -> None:
        """Cuts the path here if a loop count or the depth of calls is past the bound.
        The search may also choose to go on from here later."""
        if count > self._search.bound:
            self._search.postpone(self._again(TRUE), count)
            raise PathEnded
        if self._search.has_gone_far():
            self._leave_at(self._again(TRUE))

    def round(self, loop: Hashable, count: int, carried: Sequence[Cell], native: Hashable) -> None:
        """A loop begins its round number `count`. All that it changes and that is read again is in
        the cells `carried` and the value `native`. The path ends if that state is an old one."""
        if self._search.try_subsume(loop, count, carried, native):
            raise PathEnded

    def gap(self, reason: str) -> None:
        """Something happened here that the engine cannot describe."""
        self._search.gap(f"{self.step.where}: {reason}")

    def distrust(self) -> None:
        """The step is followed rightly here, but depends on state that no cell holds."""
        self._state.node.guards.unsure = True

    def tick(self) -> None:
        """Call often: this is where the time limit strikes."""
        self._search.tick()

    # Ends

    def fail(self, bug: int) -> None:
        """The run has failed, as any run on this path would."""
        if self._search.is_open_bug(bug):
            self._search.report(bug, TRUE, self._model, ())

    def extend_timeout(self) -> float:
        """The run has used up its timeout. It gets more if the search has nothing else to do."""
        return self._search.extend_timeout()

    def stall(self) -> NoReturn:
        """The run has used up its timeout before reaching `step`."""
        self._search.postpone(self._again(TRUE), None)
        raise PathEnded

    def abandon(self, reason: str) -> NoReturn:
        self.gap(reason)
        self._search.end_path("cut")
        raise PathEnded

    def diverge(self) -> NoReturn:
        self._search.divergences += 1
        self.abandon("the run diverged from what the engine predicted")

    def _retry(self, condition: Term) -> NoReturn:
        """This run ends here, but one on which `condition` holds would go on."""
        node = self._again(condition)
        node.after_fault = True
        self._leave_at(node)

    def _leave_at(self, node: Node) -> NoReturn:
        self._search.open(node)
        self._search.end_path(None)
        raise PathEnded

    def _again(self, condition: Term) -> Node:
        parent, step = self._state.node, self.step
        return Node(parent, condition, step.resume, self._model, step.goals, where=step.where)

    def _branch_node(self, condition: Term, side: Side) -> Node:
        place = side.location, side.key, self.step.where
        return Node(self._state.node, condition, side.resume, self._model, side.goals, *place)


class Rehearsal(Trace):
    """Follows a seed to learn the values of its symbols. It meets only the faults that happen."""

    def hazard(self, fault: Term, bug: int, preferences: Sequence[Preference] = ()) -> None:
        if self.value(fault):
            self.warn(fault, bug, preferences)
            raise PathEnded
        if fold(fault) is not FALSE:
            self._search.descend(self._again(op.not_(fault)))

    def warn(self, fault: Term, bug: int, preferences: Sequence[Preference] = ()) -> None:
        if self.value(fault):
            super().warn(fault, bug, preferences)
