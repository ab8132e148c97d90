"""What every check does, whatever the language: run searches, and add them up to a report."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar, cast

from merger.checking.cpython import rare_collections
from merger.checking.options import Options
from merger.checking.report import Branches, Paths, Progress, Report, Seconds
from merger.checking.stopping import StopConditions
from merger.checking.work import Work, joined_in
from merger.debugger.limits import Overtime, alarm
from merger.debugger.tools import NO_ROOM, why_no_room
from merger.findings.finding import Call, Finding
from merger.findings.joined import Joined
from merger.findings.kinds import VIOLATION
from merger.findings.survey import Survey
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


@dataclass(frozen=True)
class _Tally:
    paths: Paths = field(default_factory=Paths)
    branches: frozenset[int] = frozenset()
    taken: frozenset[int] = frozenset()
    findings: Mapping[tuple[str, int, str, str], Finding] = field(default_factory=dict)

    def plus(self, search: Search, target: Subject) -> _Tally:
        paths = search.statistics.paths
        candidates = [*target.findings.values(), *self.findings.values()]
        return _Tally(
            Paths(
                self.paths.completed + paths["completed"],
                self.paths.merged + paths["merged"],
                self.paths.cut + paths["cut"],
            ),
            self.branches | target.branch_numbers(target.branch_goals),
            self.taken | target.branch_numbers(search.goals.closed),
            {_key(f): f for f in sorted(candidates, key=lambda f: (f.confirmed, f.counts))},
        )

    @property
    def coverage(self) -> Branches:
        return Branches(len(self.taken), len(self.branches), self.taken)


def _key(finding: Finding) -> tuple[str, int, str, str]:
    return finding.file, finding.line, finding.kind, finding.rule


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
        self._options, self._progress, self._keep_tree = options, progress, keep_tree
        self._started = self._due = time.monotonic()
        self.deadline = self._started + options.time_limit
        self.timed_out = self.interrupted = False
        self._tally, self._seconds, self._work = _Tally(), Seconds(), Work()
        self._survey, self._joined = Survey(), Joined()
        self._reasons: list[str] = []
        self._announced: set[tuple[str, int, str, str]] = set()
        self._last_branch = 0, self._started
        """How many branches were covered when that last changed, and the time."""
        self._closed: int | None = None
        """The goals that were closed when the stopping conditions were last tested."""

    @property
    def is_parallel(self) -> bool:
        """A tree that is to be kept must grow in this process."""
        return (self._options.jobs > 1 or bool(self._options.scheduler)) and not self._keep_tree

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
        search = Search(target, search_settings(self._options, self._keep_tree), stopping)
        visits = search.visits
        if pool:
            from merger.checking.parallel.selector import Selector

            most = self._options.max_paths and self._options.max_paths - self._tally.paths.total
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
        if pool:
            effort = selector.effort
            confirming += effort.confirm_seconds
            solving += effort.solver_seconds
            self._work += effort.work
        self._seconds = Seconds(
            explore=self._seconds.explore + time.monotonic() - started - confirming,
            solver=self._seconds.solver + solving,
            confirm=self._seconds.confirm + confirming,
        )
        self._work += Work.of(search)
        self._joined += joined_in(search)
        if stop:
            self._reasons.append(f"{name}: {stop}" if name else stop)
        self._reasons += search.incomplete_because()
        self._tally = self._tally.plus(search, target)
        with self.gathering("the coverage"):
            self._survey |= target.survey(search.goals.closed, 0 if self.interrupted else deadline)
        return search

    def add(self, finding: Finding) -> None:
        """One that no search has made. It gives way to a confirmed one on its line."""
        known = self._tally.findings
        if not any(it.confirmed and _key(it)[:2] == _key(finding)[:2] for it in known.values()):
            self._tally = replace(self._tally, findings={**known, _key(finding): finding})

    @contextmanager
    def gathering(self, what: str) -> Iterator[None]:
        """For work after a search that runs the target again. It is cut short if it is late."""
        try:
            with alarm(max(self.deadline + RESULTS_GRACE, time.monotonic() + _LEAST_GATHERING)):
                yield
        except Overtime:
            self.timed_out = True
            self._reasons.append(f"the time limit left no time to gather all of {what}")

    def report(
        self,
        checks: tuple[str, ...],
        bounds: dict[str, int],
        reasons: Iterable[str] = (),
        calls: Iterable[Call] = (),
    ) -> Report:
        """`reasons` for incompleteness come after those that the searches gave."""
        findings = [finding for _, finding in sorted(self._tally.findings.items())]
        unconfirmed = tuple(finding for finding in findings if not finding.confirmed)
        doubts = [f"{f.file}:{f.line}: a candidate ({f.kind}) did not replay" for f in unconfirmed]
        unproved = tuple(finding for finding in findings if finding.confirmed and finding.unproved)
        doubts += [f"{f.file}:{f.line}: a candidate ({f.kind}) is unproved" for f in unproved]
        doubtful = tuple(finding for finding in findings if finding.confirmed and finding.doubt)
        doubts += [f"{f.file}:{f.line}: a candidate ({f.kind}) is doubtful" for f in doubtful]
        total, seconds = time.monotonic() - self._started, self._seconds
        return Report(
            findings=tuple(finding for finding in findings if finding.counts),
            unconfirmed=unconfirmed,
            unproved=unproved,
            doubtful=doubtful,
            incomplete_because=tuple(dict.fromkeys([*self._reasons, *reasons, *doubts])),
            coverage=self._options.coverage,
            paper=self._options.paper,
            checks=tuple(dict.fromkeys([*checks, *[VIOLATION] * bool(self._options.spec)])),
            bounds=bounds,
            paths=self._tally.paths,
            branches=self._tally.coverage,
            seconds=replace(seconds, total=total, build=total - seconds.explore - seconds.confirm),
            work=self._work,
            joined=self._joined,
            timed_out=self.timed_out,
            interrupted=self.interrupted,
            calls=tuple(calls),
            places=self._survey.places,
            routines=self._survey.routines,
        )

    def _may_stop(self, target: Subject, search: Search) -> None:
        from merger.engine.statistics import ended
        from merger.engine.strategies.stopping import Stopped

        if reason := self._conditions.by_paths(
            self._tally.paths.total + ended(search.statistics.paths)
        ):
            raise Stopped(reason)
        if search.goals.closed == self._closed:
            return
        self._closed = search.goals.closed
        for finding in target.findings.values():
            if finding.counts and _key(finding) not in self._announced:
                self._announced.add(_key(finding))
                if not self._conditions.is_ignored(finding):
                    ON_FINDING.get()(finding)
        if not self._conditions:
            return
        if reason := self._conditions.by_findings(
            self._tally.plus(search, target).findings.values()
        ):
            raise Stopped(reason)
        if reason := self._conditions.by_coverage(_Tally().plus(search, target).coverage):
            raise Stopped(reason, alone=True)

    def _tick(self, target: Subject, search: Search, companion: Companion | None) -> None:
        if self._progress and (now := time.monotonic()) >= self._due:
            self._due = now + _PROGRESS_SECONDS
            tally = self._tally.plus(search, target)
            if len(tally.taken) > self._last_branch[0]:
                self._last_branch = len(tally.taken), now
            self._progress(
                Progress(
                    paths=tally.paths,
                    branches=tally.coverage,
                    findings=sum(finding.counts for finding in tally.findings.values()),
                    seconds=now - self._started,
                    native_runs=companion.runs if companion else 0,
                    since_new_branch=now - self._last_branch[1],
                )
            )
