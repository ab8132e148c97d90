"""The selector: runs the search of a check with executors.

It searches by itself until the first executor is ready, so a short check needs none. Then it hands
over its open nodes, and from there on deals out leaves, passes on news and adds up the results.
"""

from __future__ import annotations

import time
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from merger.checking.parallel import messages as say
from merger.checking.parallel.ledger import Ledger, Member
from merger.checking.parallel.pool import ExecutorPool
from merger.checking.parallel.relocation import Relocation
from merger.checking.parallel.subject import Shared, digest
from merger.checking.stats import SAMPLES
from merger.engine.parallel.leaves import Mark
from merger.engine.parallel.sharing import Share
from merger.engine.parts import Visits
from merger.engine.search import Search
from merger.engine.strategies.stopping import Stopped
from merger.engine.trace import Seed
from merger.frontend.source import InputError

HEAD_START = 0.75
"""Seconds of search before executors are called."""
_POLL_SECONDS = 0.05
_PARTING_SECONDS = 1.0
"""How long the last updates are waited for. An executor may be deep in a query."""
_DESERTED_SECONDS = 120.0
"""How long a replacement is waited for when no executor is left, beyond what a start takes."""
_DEATHS_AT_A_NODE = 2
_MOST_LOGGED_BYTES = 64 << 20


class Selector:
    def __init__(
        self,
        search: Search,
        target: Shared,
        pool: ExecutorPool,
        number: int,
        most_paths: int | None,
    ) -> None:
        """`number` tells the executors which target this is."""
        self._search, self._target = search, target
        self._share = Share(search, target, Relocation())
        self._share.parking.parked.clear()
        self._pool, self._number, self._ledger = pool, number, Ledger(most_paths)
        self._called: set[int] = set()
        self._started = self._attended = time.monotonic()
        self._start_seconds = 0.0
        self._has_handed_over = False
        self._log: deque[tuple[int, bytes]] = deque()
        """Formulas with their dialects, for the executors that come later."""
        self._logged_bytes = 0
        self._deaths: Counter[Mark] | None = None
        self._cause = "none was started"

    @property
    def effort(self) -> say.Effort:
        """The executors' work. Their seconds are averaged, so that they fit in the search's."""
        effort, jobs = self._ledger.effort, self._pool.options.jobs
        solver, confirm = effort.solver_seconds / jobs, effort.confirm_seconds / jobs
        return replace(effort, solver_seconds=solver, confirm_seconds=confirm)

    def visits(self, seeds: Sequence[Seed] = ()) -> Visits:
        search = self._search
        try:
            for waited in search.visits(seeds):
                yield waited
                if not self._goes_on_alone():
                    yield from self._select()
                    return
        finally:
            self._dismiss()
            for member in () if search.is_settled else self._ledger.members.values():
                search.gaps |= dict.fromkeys(member.last.cuts)

    def _goes_on_alone(self) -> bool:
        if time.monotonic() >= self._started + HEAD_START:
            self._call()
            self._listen(0)
        return not self._ledger.members

    def _call(self) -> None:
        for number in self._pool.start_missing():
            if number not in self._called:
                self._called.add(number)
                seconds = self._search.stopping.deadline - time.monotonic()
                timeout = self._search.bounds.longest_timeout
                self._pool.send(number, say.Begin(self._number, seconds, timeout))

    def _select(self) -> Visits:
        bounds, stopping = self._search.bounds, self._search.stopping
        self._ledger.inherit(self._share.checkpoint())
        bounds.postponed.clear()
        self._has_handed_over, began = True, time.monotonic()
        self._start_seconds, self._attended = began - self._started, began
        self._spread(self._target.dialect, self._share.exchange.outgoing(), None)
        try:
            while self._ledger.deal(bounds.level):
                stopping.tick()
                stopping.may_stop()
                stopping.give_way()
                self._call()
                self._listen(_POLL_SECONDS)
                self._check_attendance()
                yield _POLL_SECONDS
        finally:
            self._dismiss()
            self._apportion(time.monotonic() - began)

    def _check_attendance(self) -> None:
        now = time.monotonic()
        if self._ledger.members:
            self._attended = now
        elif not self._pool.start_missing() or (
            now > self._attended + _DESERTED_SECONDS + 2 * self._start_seconds
        ):
            raise Stopped(f"the search ended early: no executor is left ({self._cause})", True)

    def _dismiss(self) -> None:
        """Takes in what the executors have found until now."""
        if not self._called:
            return
        for number in self._called:
            self._pool.send(number, say.Stop(self._number))
        self._called.clear()
        members, until = self._ledger.members.values(), time.monotonic() + _PARTING_SECONDS
        with suppress(KeyboardInterrupt):
            while time.monotonic() < until and not all(
                member.is_idle or member.last.state == "stopped" for member in members
            ):
                self._listen(_POLL_SECONDS)

    def _apportion(self, seconds: float) -> None:
        """Under --stats, the time spent waiting counts for what the executors did meanwhile."""
        samples, phases = SAMPLES.get(), self._ledger.effort.phases
        if samples is not None and (total := sum(phases.values())):
            seconds = min(seconds, samples["other"])
            samples["other"] -= seconds
            for name, spent in phases.items():
                samples[name] += seconds * spent / total

    def _listen(self, seconds: float) -> None:
        for number, message in self._pool.receive(seconds):
            member = self._ledger.members.get(number)
            match message:
                case say.Failed():
                    self._lose(number, member, message)
                case _ if message.search != self._number:
                    pass
                case say.Ready() if number in self._called:
                    self._enlist(number, message)
                case say.Visiting(_, mark) if member:
                    member.visiting = mark
                case say.Update() if member:
                    self._take_in(member, message)
        if self._has_handed_over:
            self._search.statistics.paths = self._ledger.paths

    def _enlist(self, number: int, ready: say.Ready) -> None:
        if ready.outline != digest(self._target.outline):
            cause = "it has built another program; has a file changed, or do the compilers differ?"
            self._pool.dismiss(number)
            return self._lose(number, None, say.Failed("refused", cause))
        member = Member(partial(self._pool.send, number), ready.dialect, say.Update(self._number))
        self._ledger.members[number] = member
        self._tell(member, [batch for dialect, batch in self._log if dialect == member.dialect])

    def _take_in(self, member: Member, update: say.Update) -> None:
        names, target, search = self._share.names, self._target, self._search
        before = search.goals.closed, search.bounds.level
        findings = {names.goals(bug): finding for bug, finding in update.findings}
        for bug, known in target.findings.items():
            if bug in findings and known.confirmed:
                del findings[bug]
        closed = names.goals(update.closed)
        target.hear(closed & ~search.goals.closed & target.branch_goals, findings, update.samples)
        search.gaps |= dict.fromkeys(update.gaps)
        search.assumptions.include(update.assumptions)
        search.goals.close(closed)
        search.bounds.level = search.bounds.level.joined(update.level)
        if update.checkpoint and update.checkpoint.paths != member.checkpoint.paths:
            self._pool.progressed()
        self._ledger.note(member, update)
        if update.formulas or before != (search.goals.closed, search.bounds.level):
            self._spread(member.dialect, update.formulas, member)

    def _spread(self, dialect: int, formulas: bytes | None, source: Member | None) -> None:
        if formulas:
            self._log.append((dialect, formulas))
            self._logged_bytes += len(formulas)
            while self._logged_bytes > _MOST_LOGGED_BYTES:
                self._logged_bytes -= len(self._log.popleft()[1])
        for member in self._ledger.members.values():
            if member is not source:
                self._tell(member, [formulas] if formulas and member.dialect == dialect else [])

    def _tell(self, member: Member, formulas: Sequence[bytes]) -> None:
        shunned = None
        if self._deaths is not None:
            shunned = frozenset(m for m, n in self._deaths.items() if n >= _DEATHS_AT_A_NODE)
        closed = self._share.names.of_goals(self._search.goals.closed)
        member.send(say.News(closed, self._search.bounds.level, tuple(formulas), shunned))

    def _lose(self, number: int, member: Member | None, failure: say.Failed) -> None:
        self._called.discard(number)
        if failure.how == "broken":
            raise RuntimeError(f"an executor failed: {failure.cause}")
        if failure.how == "refused" and not (self._has_handed_over or self._pool.has_worked):
            raise InputError(f"an executor cannot start: {failure.cause}")
        self._cause = failure.cause
        if member:
            self._ledger.lose(number)
            self._deaths = self._deaths or Counter()
            if member.visiting:
                self._deaths[member.visiting] += 1
                if self._deaths[member.visiting] == _DEATHS_AT_A_NODE:
                    self._pool.progressed()
            self._spread(member.dialect, None, None)
