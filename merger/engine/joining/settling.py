"""Settles the open goals with a region's formula.

It asks for a run that meets any of them, has the target make that run, and asks again for the rest
until there is none. Only a real run closes a goal, and each must do just what the formula says.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from random import Random
from typing import NamedTuple, Protocol

from merger.engine import tuning
from merger.engine.cells import Input
from merger.engine.joining.region import PAST_BOUNDS, Course, End, Exit, Region
from merger.engine.joining.trace import Joined
from merger.engine.parts import Parts
from merger.engine.witness import polished
from merger.solver.backend import Answer, NoModel
from merger.solver.tuning import LOW_EFFORT, SOME_EFFORT
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator, Model
from merger.terms.term import TRUE, Term


class Trial(NamedTuple):
    """What a real run did. It has no `end` if it met something that the engine cannot describe."""

    branches: list[Hashable]
    end: End | None
    covered: int


class Runnable(Protocol):
    """A region of a program in some language."""

    def unfold(self, trace: Joined) -> None:
        """Takes every way through it, and tells `trace` of each step."""

    def try_out(self, inputs: Sequence[Input], model: Model, most: int) -> Trial:
        """The run is given up after `most` watched decisions."""

    def confirm(
        self, bug: int, inputs: Sequence[Input], model: Model, branches: Sequence[Hashable]
    ) -> bool: ...


class Asking(Protocol):
    def ask(self, goal: Term, effort: int | None = None) -> Answer:
        """Without a limit on the effort, it takes turns with the search until it has an answer."""

    def lower_hopes(self) -> None:
        """The formula will not settle every goal."""


class Contradicted(Exception):
    """A real run did not do what the formula says."""


class Settling:
    """`start` is a model of the path that leads to the region, if there is one."""

    def __init__(
        self,
        region: Region,
        target: Runnable,
        search: Parts,
        asking: Asking,
        start: Model | None = None,
    ) -> None:
        self._start = dict(start or {})
        self._region, self._target, self._search, self._asking = region, target, search, asking
        self._goals = {goal: op.any_of(ways) for goal, ways in region.branches.items()}
        for bug, hazards in region.hazards.items():
            self._goals[bug] = op.any_of(hazard.condition for hazard in hazards)
        self._exits = {way_out: op.any_of(ways) for way_out, ways in region.exits.items()}
        stated = ((where, it) for where, it in region.assumptions.items() if it.is_stated)
        self._met = {where: op.any_of(it.met) for where, it in stated}
        self._survives = op.any_of(it for it, end in region.ends if end.survives)
        self.taken: list[Exit] = []
        """The side exits that some run takes."""
        self._is_real = op.not_(PAST_BOUNDS) if region.has_bounds else TRUE
        self.needs_more_rounds = False
        self.left = 0
        """The goals that the formula cannot settle."""

    def run(self) -> None:
        answer: Answer = self._start
        while not isinstance(answer, NoModel):
            self._try_out(answer)
            answer = self._asking.ask(op.and_(self._is_real, op.any_of(self._questions())))
        while self._region.has_bounds and not self._refutes_the_rest():
            self.needs_more_rounds = True
        for model in self._random_models():
            self._try_out(model)
        self._note_unmet_assumptions()

    def _random_models(self) -> Iterator[Model]:
        random = Random(self._search.settings.random_seed)
        symbols = [each for _, item in self._region.inputs for each in item.symbols]
        for _ in range(tuning.RANDOM_TRIALS if symbols else 0):
            yield self._start | {
                it: random.randint(max(it.low, -255), min(it.high, 255))
                for it in symbols
                if it.sort >= 0
            }

    def _refutes_the_rest(self) -> bool:
        """If not, what one case meets past the bounds is left unsettled."""
        answer = self._asking.ask(op.and_(PAST_BOUNDS, op.any_of(self._unsettled())))
        if isinstance(answer, NoModel):
            return True
        holds, left = Evaluator(answer).value, len(self._goals) + len(self._exits)
        self._take_exits(holds)
        for goal in [goal for goal, condition in self._goals.items() if holds(condition)]:
            self.left |= goal * self._search.goals.is_open(goal)
            del self._goals[goal]
        if left == len(self._goals) + len(self._exits):
            raise Contradicted
        return False

    def _take_exits(self, holds: Callable[[Term], int]) -> None:
        for way_out in [out for out, condition in self._exits.items() if holds(condition)]:
            self.taken.append(way_out)
            self.left |= way_out.goals
            self.needs_more_rounds |= way_out.is_bound
            del self._exits[way_out]

    def _unsettled(self) -> list[Term]:
        settled = self._search.goals.closed | self._search.goals.refuted
        goals = (it for goal, it in self._goals.items() if not goal & settled)
        return [*goals, *(it for out, it in self._exits.items() if self._would_matter(out))]

    def _questions(self) -> list[Term]:
        search = self._search
        met = (it for where, it in self._met.items() if not search.assumptions.stated.get(where))
        return [*self._unsettled(), *met, *[self._survives] * (not search.assumptions.has_survivor)]

    def _would_matter(self, way_out: Exit) -> bool:
        is_first_bound = way_out.is_bound and not self.needs_more_rounds
        return is_first_bound or not self.taken or bool(way_out.goals & ~self.left)

    def _try_out(self, model: Model) -> None:
        search, evaluator = self._search, Evaluator(model)
        course = self._region.course_of(evaluator)
        if course is None:
            raise Contradicted
        trial = self._target.try_out(self._region.inputs_of(model), model, len(course.branches))
        search.statistics.runs += 1
        search.statistics.joined_runs += 1
        search.goals.close(trial.covered)
        if not _agree(course, trial):
            raise Contradicted
        holds = evaluator.value
        self._take_exits(holds)
        if not all(way_out.is_bound for way_out in self.taken):
            self._asking.lower_hopes()
        for where, condition in self._met.items():
            if holds(condition):
                search.assumptions.note(where, holds=True, is_stated=True)
        search.assumptions.has_survivor |= course.end.survives
        for goal, condition in list(self._goals.items()):
            if search.goals.is_open(goal) and holds(condition):
                if goal not in self._region.hazards:
                    raise Contradicted
                self._report(goal, *self._polished(goal, model, evaluator))
                del self._goals[goal]
        search.stopping.may_stop()

    def _polished(
        self, bug: int, model: Model, evaluator: Evaluator
    ) -> tuple[list[Input], Model, list[Hashable]]:
        region, failures = self._region, 0
        hazard = next(it for it in region.hazards[bug] if evaluator.value(it.condition))

        def ask(condition: Term, model: Model, granted: Sequence[Term], briefly: bool) -> Answer:
            nonlocal failures
            if briefly and failures >= tuning.MOST_HARD_PREFERENCES:
                return NoModel.UNKNOWN
            effort = LOW_EFFORT if briefly else SOME_EFFORT
            answer = self._asking.ask(op.all_of([self._is_real, *granted, condition]), effort)
            failures += answer is NoModel.UNKNOWN
            return answer

        if self._search.goals.is_checked(bug):
            drawn = region.inputs_of(model)
            model = polished(hazard.condition, model, hazard.preferences, drawn, ask)
        course = region.course_of(Evaluator(model))
        return (
            region.inputs_of(model),
            model,
            [*region.earlier[1], *(course.branches if course else [])],
        )

    def _report(
        self, bug: int, inputs: Sequence[Input], model: Model, branches: Sequence[Hashable]
    ) -> None:
        goals = self._search.goals
        if not goals.is_open(bug):
            return
        if not goals.is_checked(bug) or self._target.confirm(bug, inputs, model, branches):
            goals.close(bug)
        else:  # it may replay from another path
            self.left |= bug
            self._asking.lower_hopes()

    def _note_unmet_assumptions(self) -> None:
        known = self._search.assumptions
        for where, place in self._region.assumptions.items():
            is_unmet = place.is_stated and not known.stated.get(where)
            if is_unmet or not (known.has_survivor or known.first_drop):
                answer = self._asking.ask(op.any_of(place.broken))
                if isinstance(answer, NoModel):
                    continue
                if is_unmet and place.is_false:
                    self.taken.append(Exit(f"{where}: no way meets this assumption", 0))
                else:
                    known.note(where, holds=False, is_stated=place.is_stated)


def _agree(course: Course, trial: Trial) -> bool:
    if course.end.how == "left":
        return trial.branches[: len(course.branches)] == course.branches
    end = End("ended") if course.end.how == "dropped" else course.end
    return (trial.branches, trial.end) == (course.branches, end)
