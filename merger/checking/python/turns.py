"""Gives entries their turns in one process, and says what came of each."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from merger.checking.options import Options
from merger.checking.python.entry import EntryRefused, Searched, search_entry
from merger.checking.python.exchange import start_early
from merger.checking.python.schedule import Turn
from merger.checking.python.session import Imported
from merger.checking.results import Results
from merger.checking.running import Check
from merger.debugger.limits import Overtime
from merger.debugger.python.session import Entry, Session
from merger.findings.finding import Call, Finding
from merger.python.settings import Settings
from merger.python.target import PythonTarget
from merger.python.triage.judging import Triage
from merger.solver.backend import preload
from merger.terms.term import forget_unused

if TYPE_CHECKING:
    from merger.checking.parallel.pool import ExecutorPool


@dataclass(frozen=True)
class Outcome:
    turn: Turn
    results: Results = field(default_factory=Results)
    reasons: tuple[str, ...] = ()
    calls: tuple[Call, ...] = ()
    refusal: str = ""
    timed_out: bool = False
    seconds: float = 0.0


def warm_up(options: Options, session: Session, files: Sequence[str]) -> None:
    """What a worker can do while its target is imported."""
    start_early(session, files, options)
    preload()


class Worker:
    """With a `pool`, its executors share the search of each entry."""

    def __init__(
        self, check: Check, imported: Imported, options: Options, pool: ExecutorPool | None = None
    ) -> None:
        self._check, self._imported, self._options, self._pool = check, imported, options, pool
        self.last: Searched | None = None
        self._triage = Triage(is_named=len(imported.entries) == 1)
        if pool:
            from merger.checking.python.shared import sources_of

            self._sources = sources_of(imported.session, options)

    def take(self, turn: Turn, meanwhile: Callable[[], None] = lambda: None) -> Outcome | None:
        """None if the check ends before the entry's inputs are known."""
        whole, imported, started = self._check, self._imported, time.monotonic()
        check, seed = whole.part(self._judged, meanwhile), self._options.random_seed + turn.earlier
        if self.last:
            forget_unused()
        try:
            self.last = search_entry(
                check,
                imported.session,
                imported.entries[turn.entry],
                replace(self._options, random_seed=seed),
                self._target,
                name=imported.label(turn.entry),
                seconds=turn.seconds,
                pool=self._pool,
                number=turn.entry,
            )
        except Overtime:
            return None
        except EntryRefused as refusal:
            return Outcome(turn, refusal=str(refusal))
        whole.interrupted, whole.stopped = check.interrupted, check.stopped
        copied = imported.session.copied if self.last.calls else frozenset()
        return Outcome(
            turn,
            check.results,
            tuple(check.reasons),
            tuple(replace(call, copied=copied) for call in self.last.calls),
            timed_out=check.timed_out,
            seconds=time.monotonic() - started,
        )

    def _judged(self, finding: Finding) -> Finding:
        """Where a user has asked for every exception, none is excused."""
        is_asked = self._options.report_raises or self._imported.session.is_property
        return finding if is_asked else self._triage.judged(finding)

    def _target(self, session: Session, entry: Entry) -> PythonTarget:
        paths = self._imported.user_paths
        if not self._pool:
            return PythonTarget(session, entry, self._options.subset(Settings), paths)

        from merger.checking.python.shared import SharedPython

        return SharedPython(session, entry, self._options, paths, self._sources)
