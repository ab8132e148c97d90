"""Lets a search, native runs and the solver take turns on one set of goals."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from merger.c.native import tuning
from merger.c.native.campaign import Campaign
from merger.c.native.failures import Failures
from merger.c.native.inputs import Tape
from merger.c.native.solving import Follower
from merger.c.target import CTarget
from merger.checking.c.shares import Shares
from merger.debugger.c.native.executor import Entry, Executor
from merger.debugger.c.native.layout import Kind, Word
from merger.debugger.limits import Overtime
from merger.engine.search import Search
from merger.engine.strategies.stopping import Stopped
from merger.engine.tuning import UNCOUNTED
from merger.frontend.c.analysis.plan import Plan
from merger.solver.solver import OutOfTime

_STEPS_BETWEEN_LOOKS = 64


def begins_natively(campaign: Campaign, plan: Plan) -> bool:
    return bool(campaign.fast) or plan.goals.branches.bit_count() >= tuning.MANY_BRANCHES


class Exchange:
    """The search is in charge, and gives way between its steps. `spares` is the number of further
    executors that have a core of their own."""

    def __init__(self, campaign: Campaign, target: CTarget, spares: int) -> None:
        self._campaign, self._target, self._spares = campaign, target, spares
        self._shares = Shares(campaign, target.branch_goals)
        self._turns = self._shares.turns
        self.has_enough = False
        """Whether a stopping condition holds."""
        self.knows_reach = False
        """Whether native runs had the last word, and the closed goals have caught up with them."""
        self._search: Search
        self._failed: list[Entry] = []
        """The checking executor's, until they are looked into."""
        self._steps = self._counted = self._closed = self._tests = 0
        """This and the rest say where the search stood when it was last charged."""
        self._since = time.monotonic()

    @property
    def runs(self) -> int:
        return self._campaign.runs

    @contextmanager
    def around(self, search: Search) -> Iterator[None]:
        self._search, search.stopping.give_way = search, self._after_step
        try:
            self._begin()
            yield
            try:
                with suppress(OutOfTime, Overtime, KeyboardInterrupt):
                    self._go_on()
            except Stopped:
                self.has_enough = True
        except Stopped:
            self.has_enough = True
            raise
        finally:
            self._absorb(self._campaign.stop())
            for entry in () if self.has_enough else self._failed:
                self._failures.leave_unconfirmed(entry)
            if "_follower" in vars(self):
                self._follower.close()

    def _begin(self) -> None:
        campaign, bound = self._campaign, self._target.built.settings.stdin_bytes
        self._search.solver.ration(tuning.LONG_QUERY, self._before_long_query)
        if fast := campaign.fast:  # its first turn has begun already
            while not fast.wait(0):
                self._take_in()
                self._search.stopping.tick()
                fast.wait(tuning.FIRST_TURN)
            self._take_in()
        elif begins_natively(campaign, self._target.plan):
            self._run(self._checking, tuning.TURN)
        elif any(len(seed) > bound for seed in campaign.aims.seeds):
            self._run(self._checking, 0)
        self._turns.favour("search", 0 if self._shares.is_large else tuning.HEAD_START)
        self._closed, self._since = self._search.goals.closed, time.monotonic()

    def _go_on(self) -> None:
        """The search has ended by itself, and nothing that happens now makes it less complete. But
        there may be more to find past its bound or its gaps. Beside a small program that is tried
        briefly, and then for as long as it pays."""
        bound, search = self._target.built.settings.stdin_bytes, self._search
        may_be_longer = self._target.reads_past_bound and self._campaign.aims.longest > bound
        is_large, closed = self._shares.is_large, search.goals.closed
        if not is_large and (may_be_longer or search.gaps):
            self._run(self._checking, tuning.BRIEF_TRY, tuning.BRIEF_PATIENCE)
        has_found = (search.goals.closed ^ closed) & self._target.branch_goals
        self.knows_reach = bool((may_be_longer or search.gaps) if is_large else has_found)
        self._turns.favour("search", -math.inf)
        patience = tuning.LONG_PATIENCE if is_large else tuning.PATIENCE
        while (
            self.knows_reach and self._checking.is_alive and not self._shares.is_stalled(patience)
        ):
            self._take_turn()

    # Turns

    def _after_step(self) -> None:
        self._steps += 1
        if self._steps % _STEPS_BETWEEN_LOOKS == 0 or time.monotonic() > self._since + 1:
            self._give_way()

    def _before_long_query(self, seconds: float) -> None:
        """A small program may need long queries for its proof. It pays for the first, so that the
        others get their start, and is then left alone."""
        self._give_way(seconds + tuning.HEAD_START * (not self._shares.is_large))
        if not self._shares.is_large:
            self._search.solver.ration(math.inf)

    def _give_way(self, advance: float = 0.0) -> None:
        search, turns = self._search, self._turns
        joining = round(search.statistics.joining_seconds / tuning.NODE_SECONDS)
        counted = search.statistics.work + search.solver.work + joining
        work = (counted - self._counted) * tuning.NODE_SECONDS + self._steps * tuning.STEP_SECONDS
        work = max(work, (time.monotonic() - self._since) / UNCOUNTED) + advance
        if work < tuning.FIRST_TURN:
            return self._campaign.keep_spares_busy()
        turns.charge("search", work, search.goals.closed != self._closed)
        while turns.next != "search":
            self._take_turn()
        self._steps, self._counted, self._closed = 0, counted, search.goals.closed
        self._since = time.monotonic()

    def _take_turn(self) -> None:
        name, closed = self._turns.next, self._search.goals.closed
        self._search.stopping.tick()
        if name == "solver":
            answers, work = self._follower.follow_next()
            self._checking.give(answers)
            self._take_in()
        else:
            executor = self._campaign.fast if name == "fast" else self._checking
            assert executor
            seconds = min(tuning.TURN, max(tuning.FIRST_TURN, self._turns.spent(name)))
            work = self._run(executor, seconds)
        self._turns.charge(name, max(work, tuning.FIRST_TURN), self._search.goals.closed != closed)

    def _run(self, executor: Executor, seconds: float, patience: float = 1e9) -> float:
        before = executor[Word.WORK]
        self._pass_on_tests()
        self._campaign.turn(executor, seconds, self._search.stopping.tick, patience)
        self._take_in()
        return (executor[Word.WORK] - before) / 1e9 if executor.is_alive else tuning.LONGEST_START

    def _pass_on_tests(self) -> None:
        tests = self._target.tests
        self._checking.give(map(self._tape.parts_of, tests[self._tests :]))
        self._tests = len(tests)

    # The goals

    def _take_in(self) -> None:
        """Has the checking executor run all that is new, and closes the goals that it reaches."""
        campaign, goals, stopping = self._campaign, self._search.goals, self._search.stopping
        checking, before = self._checking, goals.closed
        self._absorb(campaign.gather())
        if checking.has_waiting:
            campaign.turn(checking, 0, stopping.tick)
            self._absorb(campaign.gather())
        self.knows_reach = True
        while self._failed:
            self._failures.of_lowered(self._failed[0])
            del self._failed[0]
            self._may_stop(before)
        while campaign.lost:
            self._failures.of_sanitized(campaign.lost[0])
            del campaign.lost[0]
            self._may_stop(before)
        self._may_stop(before)
        self._shares.update(self._search)
        if self._shares.is_large:
            self._search.solver.ration(tuning.LONG_QUERY, self._before_long_query, tuning.Z3_MEMORY)
            campaign.add_spares(self._spares)

    def _absorb(self, entries: list[Entry]) -> None:
        goals, target = self._search.goals, self._target
        is_up_to_date = self._tests == len(target.tests)
        for entry in entries:
            sides = entry.sides * target.plan.goals.of_side(0) & target.branch_goals
            if entry.kind <= Kind.FAILED and sides & ~goals.closed:
                target.cover(sides & ~goals.closed, self._tape.witness_of(entry))
                goals.close(sides)
            if entry.kind <= Kind.KNOWN:
                self._follower.offer(entry)
            else:
                self._failed.append(entry)
        self._tests = len(target.tests) if is_up_to_date else self._tests

    def _may_stop(self, before: int) -> None:
        if self._search.goals.closed != before:
            self._search.stopping.may_stop()

    @cached_property
    def _checking(self) -> Executor:
        return self._campaign.start_checking(self._target.built)

    @cached_property
    def _tape(self) -> Tape:
        return Tape(self._target.plan)

    @cached_property
    def _follower(self) -> Follower:
        return Follower(self._target, self._tape, self._search.goals, self._search.stopping)

    @cached_property
    def _failures(self) -> Failures:
        goals, tick = self._search.goals, self._search.stopping.tick
        return Failures(self._campaign, self._target, self._tape, goals, tick)
