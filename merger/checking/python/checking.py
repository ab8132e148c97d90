"""One check of a Python function, module or package."""

from __future__ import annotations

import math
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from merger.checking.cpython import deep_recursion
from merger.checking.options import Options
from merger.checking.python.ledger import Ledger
from merger.checking.python.locating import located
from merger.checking.python.schedule import Schedule, Turn
from merger.checking.python.session import Imported, imported
from merger.checking.python.turns import Outcome, Worker, warm_up
from merger.checking.report import Seconds
from merger.checking.results import Results
from merger.checking.running import RESULTS_GRACE, Check, Explored, OnProgress, Unsearched
from merger.debugger.limits import Overtime
from merger.debugger.tools import scratch_folder
from merger.frontend.source import InputError
from merger.python.target import PythonTarget

if TYPE_CHECKING:
    from merger.checking.python.crew import Crew

_LEAST_FOR_TESTS, _MOST_FOR_TESTS = 0.1, 0.35
"""The shares of the time that are kept back to find out what tests can rely on."""
_SECONDS_FOR_REPEATS, _SECONDS_FOR_A_TEST = 6.0, 0.08
_BOUNDS = "max_length", "max_char", "max_int_bits", "arg_count"
_ALONE_SECONDS = 1.0
"""A check that ends sooner is not worth more processes."""
_POLL_SECONDS = 0.02


def explore(
    target: str, options: Options, progress: OnProgress | None, keep_tree: bool = False
) -> Explored[PythonTarget]:
    check = Check(options, progress, keep_tree)
    target = located(target, options.python)
    bounds = {name: getattr(options, name) for name in _BOUNDS}
    checks = ("differences" if options.against else "exceptions",)
    late = f"the time limit of {options.time_limit:g} s was reached"
    with deep_recursion(), scratch_folder() as scratch, ExitStack() as stack:
        try:
            due, waiting = check.deadline + RESULTS_GRACE, partial(warm_up, options)
            found = stack.enter_context(imported(target, options, due, (), scratch, waiting))
        except Overtime:
            check.timed_out = True
            reason = f"{late} while importing the target"
            raise Unsearched(check.report(checks, bounds, [reason])) from None
        dealer = _Dealer(check, target, found, options, scratch, stack)
        dealer.run()
    report, last = dealer.ledger.report(checks, bounds, late), dealer.worker.last
    if last:
        return Explored(report, last.target, last.search)
    if dealer.ledger.has_searched or report.timed_out or report.interrupted:
        raise Unsearched(report)
    reasons = report.incomplete_because
    raise InputError(
        reasons[0] if reasons else f"{target} has no public function; is it a --script?"
    )


class _Dealer:
    """This process searches entries too, and serves its crew between two steps.

    Several jobs take an entry each where there are more entries than jobs. Otherwise, and where a
    count has to be met exactly, they share the search of one entry after another.
    """

    def __init__(
        self,
        check: Check,
        target: str,
        found: Imported,
        options: Options,
        scratch: Path,
        stack: ExitStack,
    ) -> None:
        self._check, self._target, self._found, self._options = check, target, found, options
        self._scratch, self._stack = scratch, stack
        entries, is_counted = len(found.entries), bool(options.max_paths or options.max_findings)
        pool = None
        if check.is_parallel and (options.scheduler or is_counted or entries <= options.jobs):
            from merger.checking.parallel.pool import executor_pool
            from merger.checking.python.shared import PythonProject

            project = PythonProject.of(target, found)
            pool = stack.enter_context(executor_pool(project, options, scratch))
        wanted = options.jobs if check.is_parallel else options.cores
        self._size = 1 if pool or is_counted else max(1, min(wanted, entries))
        self._schedule = Schedule(entries, self._size, repeats=not (pool or options.max_paths))
        self.ledger, self.worker = Ledger(check, found), Worker(check, found, options, pool)
        self._crew: Crew | None = None
        self._serve_at = time.monotonic() + _ALONE_SECONDS
        check.entries = 0, entries

    def run(self) -> None:
        """The first entry gets a turn even if the import has used up the time."""
        check = self._check
        turn = self._schedule.next(max(self._end - time.monotonic(), _POLL_SECONDS))
        try:
            while turn or self._is_crew_busy:
                if not turn:
                    self._wait()
                elif outcome := self.worker.take(turn, self._serve):
                    self._enter(outcome)
                if check.interrupted or check.stopped:
                    return
                self._serve()
                turn = self._deal()
        except KeyboardInterrupt:
            check.interrupted = True
            check.add_reason("the search was interrupted")

    @property
    def _end(self) -> float:
        """Of the last turn. The tests to come are estimated from those so far."""
        check, limit = self._check, self._options.time_limit
        if not self._options.keep_calls or math.isinf(limit):
            return check.deadline
        tests = self.ledger.tests * check.entries[1] / max(check.entries[0], 1)
        needed = min(_LEAST_FOR_TESTS * limit, _SECONDS_FOR_REPEATS)
        needed += tests * _SECONDS_FOR_A_TEST / self._size
        return check.deadline - min(needed, _MOST_FOR_TESTS * limit)

    @property
    def _is_crew_busy(self) -> bool:
        is_late = time.monotonic() > self._check.deadline + RESULTS_GRACE
        return bool(self._crew and self._crew.busy and not is_late)

    def _deal(self) -> Turn | None:
        return self._schedule.next(self._end - time.monotonic())

    def _enter(self, outcome: Outcome) -> None:
        self.ledger.enter(outcome)
        self._schedule.ended(outcome.turn, outcome.seconds, not outcome.timed_out)

    def _wait(self) -> None:
        started = time.monotonic()
        self._serve(_POLL_SECONDS * 5)
        self._check.absorb(Results(seconds=Seconds(explore=time.monotonic() - started)))
        self._check.show_progress(self._check.results.tally)

    def _serve(self, seconds: float = 0) -> None:
        if self._size == 1 or (not seconds and time.monotonic() < self._serve_at):
            return
        self._serve_at = time.monotonic() + _POLL_SECONDS
        if not self._crew and self._schedule.waiting:
            from merger.checking.python.crew import Brief, Crew

            found, size = self._found, min(self._size - 1, self._schedule.waiting)
            brief = Brief(
                self._target, self._options, found.left_out, self._check.deadline, found.outline
            )
            crew = Crew(size, brief, self._scratch, self._deal)
            self._crew = self._stack.enter_context(closing(crew))
        for outcome in self._crew.outcomes(seconds) if self._crew else ():
            self._enter(outcome)
