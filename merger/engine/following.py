"""Follows one given input, and asks the solver for others near it, as QSYM does (Yun and others,
USENIX Security 2018). It proves nothing and closes no goal: a run must try each answer. So it may
drop conditions, and give up on any query."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from merger.engine import tuning
from merger.engine.cells import Cell, Preference
from merger.engine.goals import Goals
from merger.engine.parts import Parts
from merger.engine.settings import Settings
from merger.engine.strategies.stopping import Stopping
from merger.engine.trace import PathEnded, Side, Trace
from merger.solver.backend import Answer, NoModel
from merger.solver.solver import Solver
from merger.terms import operators as op
from merger.terms.evaluate import Model
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term, constant, symbols_in

GoalOf = Callable[[Hashable], int]
"""The goal of the branch at a location, or 0."""


@dataclass
class Round:
    """Of inputs that are followed with one effort for each query. `asked` counts those by goal."""

    effort: int = tuning.FIRST_FOLLOWING_EFFORT
    asked: Counter[int] = field(default_factory=Counter)

    def next(self) -> Round:
        return Round(min(2 * self.effort, tuning.LAST_FOLLOWING_EFFORT))


class _Path(Parts):
    effort = 0

    def solve(self, goal: Term, model: Model) -> Answer:
        return self.solver.solve(self.state.query(goal), self.effort)


class Following(Trace):
    """`is_spent` is asked after each step."""

    def __init__(
        self,
        goals: Goals,
        goal_of: GoalOf,
        solver: Solver,
        stopping: Stopping,
        round: Round,
        is_spent: Callable[[], bool],
    ) -> None:
        own = Goals("path", goals.branches, goals.is_checked)
        own.close(goals.closed)
        settings = Settings(coverage="path", strategy="dfs")
        path = _Path(settings, own, lambda *_: False, stopping, solver)
        path.effort = self._effort = round.effort
        super().__init__(path)
        self._goal_of, self._asked, self._is_spent = goal_of, round.asked, is_spent
        self._met: Counter[int] = Counter()
        self.steps = 0
        self.answers: list[Model] = []
        """Each holds only the symbols that it changes."""

    def decide(self, condition: Term, taken: Side, other: Side) -> None:
        if self.value(condition) and fold(condition) is not TRUE:
            if self._is_due(self._goal_of(other.location)):
                self._ask(op.not_(condition), is_branch=True)
            self.go_on(condition)

    def choose(self, condition: Term) -> bool:
        holds = bool(self.value(condition))
        if not fold(condition).is_constant:
            self.go_on(condition if holds else op.not_(condition))
        return holds

    def hazard(self, fault: Term, bug: int, preferences: Sequence[Preference] = ()) -> None:
        if self.value(fault):
            raise PathEnded
        if fold(fault) is not FALSE:
            self.warn(fault, bug, preferences)
            self.go_on(op.not_(fault))

    def warn(self, fault: Term, bug: int, preferences: Sequence[Preference] = ()) -> None:
        if fold(fault) is not FALSE and self._search.goals.is_checked(bug) and self._is_due(bug):
            self._ask(fault, is_branch=False)

    def pinned(self, term: Term, in_table: bool = False) -> Term:
        """A look-up of one byte, as in a table of character classes, stays as it is."""
        stays = term.is_constant or (in_table and len(symbols_in(fold(term))) == 1)
        return term if stays else constant(self.value(term), term.sort)

    def restrict(self, condition: Term, reason: str) -> None:
        self.assume(condition)

    def assume(self, condition: Term, is_stated: bool = False) -> None:
        if not self.value(condition):
            self._ask(condition, is_branch=True)
            raise PathEnded
        self.choose(condition)

    def checkpoint(self, count: int) -> None:
        self.steps += 1
        self.pace()

    def pace(self) -> None:
        self.tick()
        if self._is_spent():
            raise PathEnded

    def round(self, loop: Hashable, count: int, carried: Sequence[Cell], native: Hashable) -> None:
        pass

    def fail(self, bug: int) -> None:
        pass

    def _is_due(self, goal: int) -> bool:
        """A loop meets a goal again and again, so it is asked for at each doubling of the count."""
        if not goal or not self._search.goals.is_open(goal):
            return False
        self._met[goal] += 1
        is_due = self._met[goal].bit_count() == 1 and self._asked[goal] < tuning.MOST_ASKED
        self._asked[goal] += is_due
        return is_due

    def _ask(self, goal: Term, is_branch: bool) -> None:
        """A path often rules a branch out only by the way that it happened to take there, so the
        last condition alone is worth a try. Most hazards are ruled out for good reason."""
        answer = self._search.solve(goal, self.model)
        if answer is NoModel.UNKNOWN or (is_branch and answer is NoModel.UNSATISFIABLE):
            answer = self._search.solver.solve([fold(goal)], self._effort)
        if not isinstance(answer, NoModel):
            self.answers.append(answer)
