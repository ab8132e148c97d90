"""Lets the search of an entry and its native runs take turns on one set of goals."""

from __future__ import annotations

import math
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from merger.checking.options import Options
from merger.debugger.limits import Overtime
from merger.debugger.python.session import ChildLost, Entry, Session
from merger.engine.search import Search
from merger.engine.strategies.stopping import Stopped
from merger.engine.strategies.turns import Turns
from merger.engine.tuning import UNCOUNTED, WORK_SECONDS
from merger.findings.finding import Finding
from merger.python.native import tuning
from merger.python.native.campaign import Campaign
from merger.python.native.harvest import Harvest
from merger.python.target import PythonTarget
from merger.solver.solver import OutOfTime

_RUN_SECONDS, _STEP_SECONDS = 0.005, 100e-6
"""What the process of a traced run counts for, and an interpreted step."""


def _bounds(options: Options) -> dict[str, Any]:
    """Native runs go past the bounds of the search, but for those that the user has set."""
    wider = {"max_length": tuning.LONGEST, "max_char": sys.maxunicode}
    return {name: bound for name, bound in wider.items() if name not in options.changed}


def _is_much(files: Iterable[str]) -> bool:
    return sum(map(os.path.getsize, filter(os.path.isfile, set(files)))) >= tuning.MUCH_SOURCE


def start_early(session: Session, files: Iterable[str], options: Options) -> None:
    """For a session that has just been opened on `files`: both children import at once."""
    if options.runs_natively and not options.script and _is_much(files):
        session.native(_bounds(options))


def campaign_for(session: Session, entry: Entry, options: Options) -> Campaign:
    campaign = Campaign(session, entry, _bounds(options), options.random_seed)
    if _is_much(session.own_paths):
        campaign.warm_up()
    return campaign


class Exchange:
    """The search is in charge, and gives way between its steps. `seconds` is the entry's time. A
    finding is rare, so shrinking one may go on past that, up to the check's `deadline`."""

    def __init__(
        self,
        target: PythonTarget,
        campaign: Campaign,
        seconds: float,
        deadline: float,
        is_one_of_many: bool,
    ) -> None:
        self._target, self._seconds, self._deadline = target, seconds, deadline
        self.campaign = campaign
        self._harvest = Harvest(self.campaign, target)
        target.polish, target.other_inputs = self._polish, self._harvest.inputs
        self._patience = min(tuning.PATIENCE, tuning.SHARE_OF_PATIENCE * seconds)
        self._turns = Turns(tuning.WEIGHTS)
        self._head_start = min(tuning.HEAD_START, tuning.SHARE_OF_HEAD_START * seconds)
        self._is_large, self._steps = campaign.is_warm, 0
        self.goes_first = is_one_of_many and seconds < tuning.SHORT_SHARE
        self._half_time = time.monotonic() + seconds / 2
        self._search: Search
        self._counted = self._since = 0.0
        self._closed = self._solved = 0
        """This and the two before say where the search stood when it was last charged."""

    @property
    def runs(self) -> int:
        return self.campaign.runs

    @property
    def could_find_more(self) -> bool:
        is_going = bool(self.campaign.work) and not self.campaign.is_stalled(self._patience)
        return is_going and self._is_open

    @property
    def _is_open(self) -> bool:
        """Whether the search has left some inputs out."""
        return bool(self._search.gaps or any(self._search.bounds.reasons()))

    @contextmanager
    def around(self, search: Search) -> Iterator[None]:
        self._search, search.stopping.give_way = search, self._give_way
        search.solver.ration(tuning.LONG_QUERY, self._before_long_query)
        search.goals.close(self._harvest.goals)
        self._steps = 0
        self._counted, self._since, self._closed = 0.0, time.monotonic(), search.goals.closed
        try:
            if self.goes_first and not self.campaign.work:
                self._begin()
            yield
            if self._is_open and not self._target.wants_histories([*search.gaps]):
                with suppress(OutOfTime, Overtime):
                    while not self.campaign.is_stalled(self._patience):
                        self._take_turn()
        except OutOfTime:
            self._take_the_rest()
            raise
        self._take_the_rest()

    def _begin(self) -> None:
        """For as long as they learn something in each turn, and for half of the time at most."""
        self._head_start, until = 0, time.monotonic() + self._seconds / 2
        while self._take_turn() and time.monotonic() < until:
            pass
        self._turns.level()
        self._since = time.monotonic()

    def _take_the_rest(self) -> None:
        """What the last turn has yielded must not be lost to the time limit."""
        self._target.session.poll = lambda: None
        self._harvest.take_branches()
        self._search.goals.close(self._harvest.goals)
        with suppress(Overtime, ChildLost):
            for _ in self._harvest.take_failures(self._deadline):
                self._search.goals.close(self._harvest.goals)

    def _before_long_query(self, seconds: float) -> None:
        """A proof may need long queries, so one that is still possible pays only for the first."""
        self._give_way(seconds + self._head_start)
        if not self._search.gaps:
            self._search.solver.ration(math.inf)

    def _give_way(self, advance: float = 0.0) -> None:
        search, turns, statistics = self._search, self._turns, self._search.statistics
        counted = search.work * WORK_SECONDS + statistics.runs * _RUN_SECONDS
        self._steps += 1
        counted += statistics.joining_seconds + self._steps * _STEP_SECONDS
        has_gaps = self._is_large or bool(search.gaps)
        work = max(counted - self._counted, (time.monotonic() - self._since) / UNCOUNTED) + advance
        head_start = min(self._head_start, tuning.HEAD_START_WITH_GAPS if has_gaps else math.inf)
        if work > head_start / 2 or search.gaps:
            self.campaign.warm_up()
        if work < max(tuning.FIRST_TURN, head_start) or self.campaign.refusal:
            return
        if time.monotonic() > self._half_time and self._target.wants_histories([*search.gaps]):
            raise Stopped("half of its time was left for objects that have been used", alone=True)
        turns.weights = tuning.WEIGHTS_WITH_GAPS if has_gaps else tuning.WEIGHTS
        turns.charge("search", work - head_start, search.goals.closed != self._closed)
        self._head_start = 0
        while (turns.next != "search" or not self.campaign.work) and not self.campaign.refusal:
            self._take_turn()
        self._counted, self._since, self._closed = counted, time.monotonic(), search.goals.closed

    def _take_turn(self) -> bool:
        """Returns whether it has learnt anything."""
        campaign, harvest, stopping = self.campaign, self._harvest, self._search.stopping
        stopping.tick()
        if not campaign.start(stopping.tick):
            return False
        solved, self._solved = self._target.solved[self._solved :], len(self._target.solved)
        seconds = min(tuning.TURN, max(tuning.FIRST_TURN, campaign.work / 2))
        if not campaign.work:  # to prepare the entry has cost more than a first turn does
            stopping = replace(stopping, deadline=max(stopping.deadline, self._deadline))
        work, is_useful = campaign.turn(harvest.pending, seconds, stopping, solved, harvest.settled)
        self._turns.charge("native", work, is_useful)
        harvest.take_branches()
        self._close()
        session = self._target.session
        poll, session.poll = session.poll, stopping.on_tick
        for _ in harvest.take_failures(self._deadline):
            self._close()
        session.poll = poll
        return is_useful

    def _close(self) -> None:
        self._search.goals.close(self._harvest.goals)
        self._search.stopping.may_stop()

    def _polish(self, finding: Finding, forced: list[Any]) -> Finding:
        stopping = self._search.stopping
        with suppress(OutOfTime):  # the bug must not be lost for the sake of looks
            return self._harvest.polished(finding, forced, self._deadline, stopping.tick)
        return finding
