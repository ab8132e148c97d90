"""What every check does, whatever the language: run searches, and add them up to a report."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar, cast

from merger.checking.cpython import rare_collections
from merger.checking.options import Options
from merger.checking.report import Progress, Report, Seconds
from merger.checking.results import Judge, Key, Results, Tally, key_of
from merger.checking.stopping import StopConditions
from merger.checking.work import Work, joined_in
from merger.debugger.limits import Overtime, alarm
from merger.debugger.tools import NO_ROOM, why_no_room
from merger.findings.finding import Call, Finding
from merger.findings.kinds import VIOLATION
from merger.findings.native import Native
from merger.frontend.source import InputError

OnProgress = Callable[[Progress], None]

_PROGRESS_SECONDS = 0.05
_LEAST_GATHERING = 0.2
_SEARCH_GRACE, _SHARE_GRACE, RESULTS_GRACE, REPORTS_GRACE = 0.4, 2.0, 0.9, 1.5
"""A search ends by itself between two steps. These are the seconds after which it is interrupted:
past the time limit, or past its share of that. The last two are for gathering its results, and for
the parts of the reports that can be left out."""


if TYPE_CHECKING:  # the engine is loaded while the program is built
    from merger.checking.parallel.pool import ExecutorPool
    from merger.checking.parallel.subject import Shared
    from merger.checking.subject import Subject
    from merger.engine.search import Search
    from merger.engine.trace import Seed


_S = TypeVar("_S", bound="Subject")

WATCHER: ContextVar[Callable[[Search, Subject, str], AbstractContextManager[object]]] = ContextVar(
    "watcher", default=lambda search, target, name: nullcontext()
)
"""Encloses each search of a check, given its target and its name. It must not steer it."""
ON_FINDING: ContextVar[Callable[[Finding], object]] = ContextVar(
    "on_finding", default=lambda finding: None
)
"""Gets each finding of the report to come, as soon as it is confirmed."""
ON_SETTLED: ContextVar[Callable[[Finding], object]] = ContextVar(
    "on_settled", default=lambda finding: None
)
"""In a check of several entries: gets each finding once, as the report will have it."""


class Companion(Protocol):
    """Works beside a search, on the same goals."""

    @property
    def runs(self) -> int: ...

    def around(self, search: Search) -> AbstractContextManager[object]:
        """Encloses the search. It gets its turns by `Stopping.give_way`."""


class Unsearched(InputError):
    """The check ended before there was a program to search. `report` says why."""

    def __init__(self, report: Report) -> None:
        super().__init__(report.incomplete_because[0])
        self.report = report


@dataclass(frozen=True)
class Explored(Generic[_S]):
    report: Report
    target: _S
    search: Search


class Check:
    """The clock of one check, which starts now, and the sum of its searches.

    Time spent outside `search` counts as building. No search is kept alive here.
    """

    def __init__(
        self,
        options: Options,
        progress: OnProgress | None,
        keep_tree: bool = False,
        is_ignored: Callable[[Finding], bool] = lambda finding: False,
    ) -> None:
        self._conditions = StopConditions(options, is_ignored)
        self._options, self._progress, self.keep_tree = options, progress, keep_tree
        self.started = self._due = time.monotonic()
        self.deadline = self.started + options.time_limit
        self.timed_out = self.interrupted = False
        self.stopped = ""
        """The stopping condition that has ended the whole check, if one has."""
        self.results, self.reasons = Results(), list[str]()
        self.entries = 0, 0
        """For the progress: how many entries have had a turn, and how many there are."""
        self._whole = self
        self._judge: Judge = lambda finding: finding
        self._meanwhile: Callable[[], None] = lambda: None
        self._announced: set[Key] = set()
        self._last_branch = 0, self.started
        """How many branches were covered when that last changed, and the time."""
        self._closed: int | None = None
        """The goals that were closed when the stopping conditions were last tested."""

    @property
    def is_parallel(self) -> bool:
        """A tree that is to be kept must grow in this process."""
        return (self._options.jobs > 1 or bool(self._options.scheduler)) and not self.keep_tree

    def part(self, judge: Judge, meanwhile: Callable[[], None]) -> Check:
        """A check on the same clock, whose results are kept apart until they are absorbed.
        `judge` may doubt a finding. `meanwhile` is called again and again while it searches."""
        part = copy(self)
        part.results, part.reasons, part.timed_out = Results(), [], False
        part._judge, part._meanwhile = judge, meanwhile
        return part

    def absorb(self, results: Results) -> None:
        self.results += results
        self._announce(results.tally.findings.values())

    def search(
        self,
        target: Subject,
        *,
        seeds: Sequence[Seed] = (),
        name: str = "",
        until: float = math.inf,
        failures: tuple[type[Exception], ...] = (),
        pool: ExecutorPool | None = None,
        number: int = 0,
        companion: Companion | None = None,
    ) -> Search:
        """Searches `target` to the end, the deadline or `until`, Ctrl-C or one of `failures`.

        `name` tells this search from the others in the reason that an early end gives. A `pool`
        needs a `Shared` target, which its executors know by `number`.
        """
        from merger.checking.subject import search_settings
        from merger.engine.joining.beside import search_and_join
        from merger.engine.search import Search
        from merger.engine.strategies.stopping import Stopped, Stopping
        from merger.solver.solver import OutOfTime

        deadline = min(self.deadline, until)
        stopping = Stopping(
            deadline,
            lambda: self._tick(target, search, companion),
            lambda: self._may_stop(target, search),
        )
        search = Search(target, search_settings(self._options, self.keep_tree), stopping)
        visits = search.visits
        if pool:
            from merger.checking.parallel.selector import Selector

            most = self._options.max_paths and self._options.max_paths - self._before.paths.total
            selector = Selector(search, cast("Shared", target), pool, number, most)
            visits = selector.visits
        started, confirming = time.monotonic(), target.confirm_seconds
        stop = self._closed = None
        try:
            with (
                rare_collections(),
                alarm(self.deadline + RESULTS_GRACE),
                WATCHER.get()(search, target, name),
                alarm(min(self.deadline + _SEARCH_GRACE, deadline + _SHARE_GRACE)),
                companion.around(search) if companion else nullcontext(),
            ):
                search_and_join(search, visits(seeds), partial(target.joinable, stopping))
        except (OutOfTime, Overtime):
            self.timed_out = True
            limit = f"the time limit of {self._options.time_limit:g} s was reached"
            stop = limit if deadline == self.deadline else f"its share of {limit}"
        except Stopped as reached:
            stop, name = str(reached), name if reached.alone else ""
            self.stopped = "" if reached.alone else stop
        except KeyboardInterrupt:
            self.interrupted = True
            stop = "the search was interrupted"
        except failures as failure:
            stop = f"the search ended early: {failure}"
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
            stop = f"the search ended early: {why_no_room(error)}"
        confirming, solving = target.confirm_seconds - confirming, search.solver.seconds
        work = Work.of(search)
        if pool:
            effort = selector.effort
            confirming += effort.confirm_seconds
            solving += effort.solver_seconds
            work += effort.work
        exploring = time.monotonic() - started - confirming
        seconds = Seconds(explore=exploring, solver=solving, confirm=confirming)
        if stop:
            self.add_reason(f"{name}: {stop}" if name else stop)
        self.reasons += search.incomplete_because()
        tally = Tally.of(search, target, self._judge)
        self.results += Results(tally, seconds, work, joined=joined_in(search))
        with self.gathering("the coverage"):
            survey = target.survey(search.goals.closed, 0 if self.interrupted else deadline)
            self.results += Results(survey=survey)
        return search

    def add(self, finding: Finding) -> None:
        """One that no search has made. It gives way to a confirmed one on its line."""
        known, place = self.results.tally.findings.values(), key_of(finding)[:2]
        if not any(it.confirmed and not it.doubt and key_of(it)[:2] == place for it in known):
            self.results += Results(Tally(findings={key_of(finding): self._judge(finding)}))

    def tick(self) -> None:
        """To be called often by work that goes on outside `search`."""
        self._meanwhile()
        if self._progress and time.monotonic() >= self._whole._due:
            self._whole.show_progress(self._before)

    def add_reason(self, reason: str) -> None:
        self.reasons.append(reason)

    def add_native(self, native: Native) -> None:
        self.results += Results(native=native)

    @contextmanager
    def gathering(self, what: str) -> Iterator[None]:
        """For work after a search that runs the target again. It is cut short if it is late."""
        try:
            with alarm(max(self.deadline + RESULTS_GRACE, time.monotonic() + _LEAST_GATHERING)):
                yield
        except Overtime:
            self.timed_out = True
            self.add_reason(f"the time limit left no time to gather all of {what}")

    def report(
        self,
        checks: tuple[str, ...],
        bounds: dict[str, int],
        reasons: Iterable[str] = (),
        calls: Iterable[Call] = (),
    ) -> Report:
        """`reasons` for incompleteness come after those that the searches gave."""
        results = self.results
        findings = [finding for _, finding in sorted(results.tally.findings.items())]
        unconfirmed = tuple(finding for finding in findings if not finding.confirmed)
        doubts = [f"{f.file}:{f.line}: a candidate ({f.kind}) did not replay" for f in unconfirmed]
        unproved = tuple(finding for finding in findings if finding.confirmed and finding.unproved)
        doubts += [f"{f.file}:{f.line}: a candidate ({f.kind}) is unproved" for f in unproved]
        doubtful = tuple(finding for finding in findings if finding.confirmed and finding.doubt)
        doubts += [f"{f.file}:{f.line}: a candidate ({f.kind}) is doubtful" for f in doubtful]
        total, seconds = time.monotonic() - self.started, results.seconds
        return Report(
            findings=tuple(finding for finding in findings if finding.counts),
            unconfirmed=unconfirmed,
            unproved=unproved,
            doubtful=doubtful,
            incomplete_because=tuple(dict.fromkeys([*self.reasons, *reasons, *doubts])),
            coverage=self._options.coverage,
            paper=self._options.paper,
            checks=tuple(dict.fromkeys([*checks, *[VIOLATION] * bool(self._options.spec)])),
            bounds=bounds,
            paths=results.tally.paths,
            branches=results.tally.coverage,
            seconds=replace(seconds, total=total, build=total - seconds.explore - seconds.confirm),
            work=results.work,
            native=results.native,
            joined=results.joined,
            timed_out=self.timed_out,
            interrupted=self.interrupted,
            calls=tuple(calls),
            places=results.survey.places,
            routines=results.survey.routines,
        )

    @property
    def _before(self) -> Tally:
        """Of the whole check, up to the search that is running."""
        own = self.results.tally
        return own if self._whole is self else self._whole.results.tally + own

    def _announce(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            if finding.counts and key_of(finding) not in self._announced:
                self._announced.add(key_of(finding))
                if not self._conditions.is_ignored(finding):
                    ON_FINDING.get()(finding)

    def _may_stop(self, target: Subject, search: Search) -> None:
        from merger.engine.statistics import ended
        from merger.engine.strategies.stopping import Stopped

        if self._options.max_paths and (
            reason := self._conditions.by_paths(
                self._before.paths.total + ended(search.statistics.paths)
            )
        ):
            raise Stopped(reason)
        if search.goals.closed == self._closed:
            return
        self._closed = search.goals.closed
        self._announce(map(self._judge, target.findings.values()))
        if not self._conditions:
            return
        tally = Tally.of(search, target, self._judge)
        if reason := self._conditions.by_findings((self._before + tally).findings.values()):
            raise Stopped(reason)
        if reason := self._conditions.by_coverage(tally.coverage):
            raise Stopped(reason, alone=True)

    def _tick(self, target: Subject, search: Search, companion: Companion | None) -> None:
        self._meanwhile()
        if self._progress and time.monotonic() >= self._whole._due:
            tally = self._before + Tally.of(search, target, self._judge)
            self._whole.show_progress(tally, companion.runs if companion else 0)

    def show_progress(self, tally: Tally, native_runs: int = 0) -> None:
        now = time.monotonic()
        self._due = now + _PROGRESS_SECONDS
        if len(tally.taken) > self._last_branch[0]:
            self._last_branch = len(tally.taken), now
        if self._progress:
            self._progress(
                Progress(
                    paths=tally.paths,
                    branches=tally.coverage,
                    findings=sum(finding.counts for finding in tally.findings.values()),
                    seconds=now - self.started,
                    native_runs=native_runs,
                    since_new_branch=now - self._last_branch[1],
                    entries_done=self.entries[0],
                    entries=self.entries[1],
                )
            )
