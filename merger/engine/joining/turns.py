"""Lets joining and the search take turns, by counted work.

The search goes first, and one that pruning keeps small ends by itself. Otherwise joining begins
and gets most of the work for as long as it may settle every goal. Whichever ends first ends both.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from merger.engine import tuning
from merger.engine.parts import Parts, Visits
from merger.solver.backend import Answer, NoModel
from merger.solver.large import LargeSolver
from merger.solver.tuning import EFFORT_A_SECOND
from merger.terms.term import Term


class SearchEnded(Exception):
    pass


class TooLarge(Exception):
    """A region has too many steps, or a question about it is too hard."""


class Turns:
    def __init__(self, search: Parts, visits: Visits) -> None:
        self._search, self._visits = search, visits
        self._is_hopeful, self._steps, self._last_step = True, 0, 0
        self._spent = 0.0
        self._allowed = math.inf if self._is_forced else self._turn
        self._second: Parts | None = None
        self._second_work = 0
        self._counted, self._since = 0.0, time.thread_time()

    @property
    def _is_forced(self) -> bool:
        return self._search.settings.join == "always"

    @cached_property
    def _solver(self) -> LargeSolver:
        return LargeSolver(self._search.solver)

    def lower_hopes(self) -> None:
        self._is_hopeful = False
        if not self._is_forced:
            self._allowed = min(self._allowed, self._spent + tuning.JOINING_TURN)

    @contextmanager
    def counting(self, second: Parts) -> Iterator[None]:
        """While a second search goes on, its work is joining's."""
        self._second, self._second_work, self._is_hopeful = second, second.work, True
        try:
            yield
        finally:
            self._second = None

    def allow_steps(self, count: int) -> None:
        self._last_step = self._steps + count

    def step(self) -> None:
        self._steps += 1
        if self._steps % tuning.STEPS_BETWEEN_LOOKS == 0:
            if self._steps > self._last_step:
                raise TooLarge
            self.give_way()

    def ask_briefly(self, goal: Term) -> Answer:
        return self.ask(goal, tuning.BRIEF_JOINED_EFFORT)

    def ask(self, goal: Term, effort: int | None = None, most: float = math.inf) -> Answer:
        """Without an `effort`, it goes on until it has an answer or has spent the `most`."""
        allowed = effort or min(tuning.FIRST_JOINED_EFFORT, round(self._turn * EFFORT_A_SECOND))
        while True:
            answer = self._solver.check(goal, allowed)
            if self._solver.is_hard:
                self.lower_hopes()
            self.give_way()
            if effort or answer is not NoModel.UNKNOWN:
                return answer
            if allowed > tuning.MOST_JOINED_EFFORT or (most := most - allowed) < 0:
                raise TooLarge
            allowed = min(2 * allowed, tuning.JOINED_SLICE) if self._solver.resumes else 4 * allowed

    def give_way(self) -> None:
        search = self._search
        effort = self._solver.effort if "_solver" in vars(self) else 0
        counted = self._steps * tuning.JOINED_STEP_SECONDS + effort / EFFORT_A_SECOND
        searched = self._second.work - self._second_work if self._second else 0
        work = counted - self._counted + searched * tuning.WORK_SECONDS
        work = max(work, (time.thread_time() - self._since) / tuning.UNCOUNTED)
        self._spent += work
        search.statistics.joining_seconds += work
        search.stopping.tick()
        search.stopping.give_way()
        if self._spent > self._allowed:
            turn = self._turn
            self._allowed = self._spent + turn
            if not search.go_on_for(turn / self._share, self._visits):
                raise SearchEnded
        self._counted, self._since = counted, time.thread_time()
        self._second_work = self._second.work if self._second else 0

    @property
    def _is_end_near(self) -> bool:
        """Supposing that each condition of the longest path so far doubles the paths."""
        sizes = self._search.statistics.condition_sizes
        if not sizes or (paths := 2 ** min(max(sizes), 64)) < sizes.total():
            return False
        return bool(
            self._search.work * tuning.WORK_SECONDS * paths < tuning.NEAR_END * sizes.total()
        )

    @property
    def _turn(self) -> float:
        least = tuning.JOINING_TURN * (tuning.SHARE_NEAR_END if self._is_end_near else 1)
        return max(least, self._spent / 4)

    @property
    def _share(self) -> float:
        """Its work for each second of the search's."""
        if self._is_end_near:
            return tuning.SHARE_NEAR_END
        first, later, least = tuning.JOINING_SHARES
        if not self._is_hopeful:
            return least
        return first if self._spent < tuning.PATIENCE and not self._second else later
