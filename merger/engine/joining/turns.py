"""Lets joining and the search take turns, by counted work.

The search goes first, and one that pruning keeps small ends by itself. Otherwise joining begins
and gets most of the work for as long as it may settle every goal. Whichever ends first ends both.
"""

from __future__ import annotations

import math
import time
from contextlib import suppress
from functools import cached_property

from merger.engine import tuning
from merger.engine.joining.settling import Contradicted, Joinable, Settling
from merger.engine.joining.trace import Joined
from merger.engine.parts import Parts, Visits
from merger.solver.backend import Answer, NoModel
from merger.solver.large import LargeSolver
from merger.solver.tuning import EFFORT_A_SECOND
from merger.terms.term import Term


class _SearchEnded(Exception):
    pass


class _TooLarge(Exception):
    pass


class Turns:
    def __init__(self, search: Parts, visits: Visits, target: Joinable) -> None:
        self._search, self._visits, self._target = search, visits, target
        self._is_hopeful, self._steps, self._last_step = True, 0, 0
        self._spent = self._allowed = 0.0
        self._counted, self._since = 0.0, time.thread_time()

    def run(self) -> None:
        """Returns when the search has ended, or there is no more to be had from joining."""
        self._allowed = math.inf if self._is_forced else self._turn
        with suppress(_SearchEnded, _TooLarge):
            try:
                for bound in tuning.JOINED_ROUNDS:
                    if not self._settle(bound):
                        break
            except Contradicted:
                self._search.statistics.divergences += 1
                self._search.statistics.side_exits = ["the start: a run diverged from the formula"]
                if self._search.goals.refuted:
                    self._search.gap("a run diverged from the formula of its region")

    @property
    def _is_forced(self) -> bool:
        return self._search.settings.join == "always"

    def _settle(self, bound: int) -> bool:
        """Returns whether a higher bound could settle more."""
        search = self._search
        self._last_step = self._steps + tuning.MOST_JOINED_STEPS
        trace = Joined(search.goals, self, bound, search.settings.arrays)
        self._target.unfold(trace)
        settling = Settling(trace.region, self._target, search, self)
        search.statistics.joined = trace.region.joined
        settling.run()
        search.statistics.side_exits = [way_out.reason for way_out in settling.taken]
        if settling.taken or settling.left:
            search.goals.refute(self._target.refutable & ~settling.left)
        else:
            search.settle()
        return settling.needs_more_rounds

    @cached_property
    def _solver(self) -> LargeSolver:
        return LargeSolver(self._search.solver)

    def lower_hopes(self) -> None:
        self._is_hopeful = False
        self._allowed = min(self._allowed, self._spent + tuning.JOINING_TURN)

    def step(self) -> None:
        self._steps += 1
        if self._steps % tuning.STEPS_BETWEEN_LOOKS == 0:
            if self._steps > self._last_step:
                raise _TooLarge
            self._give_way()

    def ask_briefly(self, goal: Term) -> Answer:
        return self.ask(goal, tuning.BRIEF_JOINED_EFFORT)

    def ask(self, goal: Term, effort: int | None = None) -> Answer:
        allowed = effort or min(tuning.FIRST_JOINED_EFFORT, round(self._turn * EFFORT_A_SECOND))
        while True:
            answer = self._solver.check(goal, allowed)
            if self._solver.is_hard and not self._is_forced:
                self.lower_hopes()
            self._give_way()
            if effort or answer is not NoModel.UNKNOWN:
                return answer
            if allowed > tuning.MOST_JOINED_EFFORT:
                raise _TooLarge
            allowed = min(2 * allowed, tuning.JOINED_SLICE) if self._solver.resumes else 4 * allowed

    def _give_way(self) -> None:
        search = self._search
        effort = self._solver.effort if "_solver" in vars(self) else 0
        counted = self._steps * tuning.JOINED_STEP_SECONDS + effort / EFFORT_A_SECOND
        work = max(counted - self._counted, (time.thread_time() - self._since) / tuning.UNCOUNTED)
        self._spent += work
        search.statistics.joining_seconds += work
        search.stopping.tick()
        search.stopping.give_way()
        if self._spent > self._allowed:
            turn = self._turn
            self._allowed = self._spent + turn
            if not search.go_on_for(turn / self._share, self._visits):
                raise _SearchEnded
        self._counted, self._since = counted, time.thread_time()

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
        return least if not self._is_hopeful else first if self._spent < tuning.PATIENCE else later
