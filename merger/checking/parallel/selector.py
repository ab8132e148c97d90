"""The selector: the search that a check with executors sees.

It searches by itself until the first executor is ready, so a short check needs none. Then it hands
over its open nodes, and from there on deals out leaves, passes on news and adds up the results.
"""

from __future__ import annotations

import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from merger.checking.parallel import messages as say
from merger.checking.parallel.crew import Crew
from merger.checking.parallel.ledger import Ledger, Member
from merger.checking.parallel.relocation import Relocation
from merger.checking.parallel.subject import Shared, digest
from merger.checking.stats import SAMPLES
from merger.engine.parallel.sharing import SharingSearch
from merger.engine.search import Search, Stopped
from merger.engine.target import Seed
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


class Selector(SharingSearch):
    def __init__(
        self,
        crew: Crew,
        target: Shared,
        number: int,
        deadline: float,
        most_paths: int | None,
        on_tick: Callable[[Search], None],
        may_stop: Callable[[Search], None],
    ) -> None:
        """`number` tells the executors which target this is."""
        super().__init__(target, crew.options, deadline, Relocation(), on_tick, may_stop)
        self._parked.clear()
        self._crew, self._number, self._ledger = crew, number, Ledger(most_paths)
        self._called: set[int] = set()
        self._started = self._attended = time.monotonic()
        self._start_seconds = 0.0
        self._has_handed_over = False
        self._log: deque[tuple[int, bytes]] = deque()
        """Formulas with their dialects, for the executors that come later."""
        self._logged_bytes = 0
        self._deaths: Counter[say.Mark] | None = None
        self._cause = "none was started"

    @property
    def effort(self) -> say.Effort:
        """The executors' work. Their seconds are averaged, so that they fit in the search's."""
        effort, jobs = self._ledger.effort, self._crew.options.jobs
        solver, confirm = effort.solver_seconds / jobs, effort.confirm_seconds / jobs
        return replace(effort, solver_seconds=solver, confirm_seconds=confirm)

    def run(self, seeds: Sequence[Seed] = ()) -> None:
        try:
            self._begin(seeds)
            while self._open or self._deepen():
                if not self._goes_on_alone():
                    return self._select()
                self._step()
        finally:
            self._dismiss()

    def _goes_on_alone(self) -> bool:
        if time.monotonic() >= self._started + HEAD_START:
            self._call()
            self._listen(0)
        return not self._ledger.members

    def _call(self) -> None:
        for number in self._crew.muster():
            if number not in self._called:
                self._called.add(number)
                seconds = self._deadline - time.monotonic()
                self._crew.send(number, say.Begin(self._number, seconds, self._longest_timeout))

    def _select(self) -> None:
        self._ledger.inherit(self._checkpoint())
        self._postponed.clear()
        self._has_handed_over, began = True, time.monotonic()
        self._start_seconds, self._attended = began - self._started, began
        self._spread(self._shared.dialect, self._exchange.outgoing(), None)
        try:
            while self._ledger.deal(self.level):
                self.tick()
                self._may_stop(self)
                self._call()
                self._listen(_POLL_SECONDS)
                self._check_attendance()
        finally:
            self._dismiss()
            self._apportion(time.monotonic() - began)

    def _check_attendance(self) -> None:
        now = time.monotonic()
        if self._ledger.members:
            self._attended = now
        elif not self._crew.muster() or (
            now > self._attended + _DESERTED_SECONDS + 2 * self._start_seconds
        ):
            raise Stopped(f"the search ended early: no executor is left ({self._cause})", True)

    def _dismiss(self) -> None:
        """Takes in what the executors have found until now."""
        if not self._called:
            return
        for number in self._called:
            self._crew.send(number, say.Stop(self._number))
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
        for number, message in self._crew.receive(seconds):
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
            self.paths = self._ledger.paths

    def _enlist(self, number: int, ready: say.Ready) -> None:
        if ready.outline != digest(self._shared.outline):
            cause = "it has built another program; has a file changed, or do the compilers differ?"
            self._crew.dismiss(number)
            return self._lose(number, None, say.Failed("refused", cause))
        member = Member(partial(self._crew.send, number), ready.dialect, say.Update(self._number))
        self._ledger.members[number] = member
        self._tell(member, [batch for dialect, batch in self._log if dialect == member.dialect])

    def _take_in(self, member: Member, update: say.Update) -> None:
        names, target, before = self._names, self._shared, (self.closed, self.level)
        findings = {names.goals(bug): finding for bug, finding in update.findings}
        for bug, known in target.findings.items():
            if bug in findings and known.confirmed:
                del findings[bug]
        closed = names.goals(update.closed)
        target.hear(closed & ~self.closed & target.branch_goals, findings, update.samples)
        self._gaps |= dict.fromkeys(update.gaps)
        self.assumptions.include(update.assumptions)
        self.closed |= closed
        self.bound, self.timeout = self.level.joined(update.level)
        if update.checkpoint and update.checkpoint.paths != member.checkpoint.paths:
            self._crew.progressed()
        self._ledger.note(member, update)
        if update.formulas or before != (self.closed, self.level):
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
        closed = self._names.of_goals(self.closed)
        member.send(say.News(closed, self.level, tuple(formulas), shunned))

    def _lose(self, number: int, member: Member | None, failure: say.Failed) -> None:
        self._called.discard(number)
        if failure.how == "broken":
            raise RuntimeError(f"an executor failed: {failure.cause}")
        if failure.how == "refused" and not (self._has_handed_over or self._crew.has_worked):
            raise InputError(f"an executor cannot start: {failure.cause}")
        self._cause = failure.cause
        if member:
            self._ledger.lose(number)
            self._deaths = self._deaths or Counter()
            if member.visiting:
                self._deaths[member.visiting] += 1
                if self._deaths[member.visiting] == _DEATHS_AT_A_NODE:
                    self._crew.progressed()
            self._spread(member.dialect, None, None)

    def _cuts(self) -> list[str]:
        members = self._ledger.members.values()
        return [*super()._cuts(), *(cut for member in members for cut in member.last.cuts)]
