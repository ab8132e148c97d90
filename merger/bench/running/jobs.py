"""One check of one case, and the row for what came of it.

Only a supervisor and its children load a language's side. A case's code runs only where a check
runs it: confined, in a process of its own.
"""

from __future__ import annotations

import os
import socket
import tempfile
import time
from dataclasses import dataclass, replace
from functools import cache

from merger.bench.rows import Found, Outcome, Row, joined
from merger.bench.running.supervisor import Failure
from merger.checking.api import check, explore
from merger.checking.options import Options
from merger.checking.report import Report
from merger.frontend.source import InputError
from merger.juliet.case import AnyCase, Case, Program, PythonCase
from merger.juliet.expected import Score

_BROKEN_OFF = "the search ended early"
"""How a report says that gdb, the interpreter or the disk gave out."""
_LISTING_SECONDS = 5.0
"""For a function that only returns a list of values."""
_LEAST_MIB, _LEAST_FILES = 32, 100
"""With less free in the temporary folder, a build may have failed for lack of space."""


@cache
def preload() -> None:
    """Loads what every check would load for itself, in either language."""
    import merger.c.building.analysis
    import merger.c.building.lowering
    import merger.checking.c.checking
    import merger.checking.c.exchange
    import merger.checking.c.hidden
    import merger.checking.python.checking
    import merger.debugger.c.unmodified.standins  # noqa: F401
    from merger.c.building.program import load_search
    from merger.debugger.c.compilation import own_text
    from merger.frontend.c.library import index

    load_search()
    own_text()
    index.files()


@dataclass(frozen=True)
class Job:
    case: AnyCase
    options: Options
    """The settings of the batch; the case adds its own."""
    apart: bool = False
    """Whether a Juliet case's halves are checked one by one, each with the whole time limit."""
    repeat: int = 0
    number: int = 0
    """Its place in the batch."""

    def __call__(self) -> Row:
        if self.apart and isinstance(self.case, Case):
            bad, good = map(self._measure, self.case.halves)
            return joined(bad, good)
        return self._measure()

    def row(self, result: Row | Failure) -> Row:
        if isinstance(result, Row):
            return result
        outcome: Outcome = "timeout" if result.timed_out else "error"
        row = self._unscored(outcome, result.seconds, result.reason)
        return replace(row, timed_out=result.timed_out)

    def _measure(self, *defines: str) -> Row:
        case, start = self.case, time.monotonic()
        try:
            if isinstance(case, PythonCase):
                return self.scored(*_returned_values(case, self.options))
            options = case.options(self.options)
            if isinstance(case, Program) and case.in_python:
                # `check` would give a report of a module that was never imported, which could pass.
                target = f"{case.sources[0]}:{case.entry}".removesuffix(":")
                report = explore(target, options, None).report
            else:
                report = check(case.sources, replace(options, defines=(*options.defines, *defines)))
            return self.scored(report, case.truth.score(report))
        except InputError as error:
            return self._unscored("error", time.monotonic() - start, str(error))

    def scored(self, report: Report, score: Score) -> Row:
        if report.interrupted:
            return self._unscored("error", report.seconds.total, "the worker was interrupted")
        outcome: Outcome = "found" if score.found else "timeout" if report.timed_out else "missed"
        broke_off = any(_BROKEN_OFF in reason for reason in report.incomplete_because)
        if broke_off and (not score.found or self._is_clean):
            outcome = "error"
        findings = {Found(f.kind, os.path.basename(f.file), f.line) for f in report.findings}
        remarks = [*score.remarks, *report.incomplete_because]
        if score.false_alarms or score.other_findings:
            remarks[:0] = (f"{f.kind} in {f.function}, line {f.line}" for f in report.findings)
        row = self._unscored(outcome, report.seconds.total, "; ".join(remarks))
        return replace(
            row,
            adjusted="found" if outcome == "found" or score.found_instead else row.adjusted,
            false_alarm_kinds=" ".join(sorted(finding.kind for finding in score.false_alarms)),
            false_alarms=len(score.false_alarms),
            other_findings=score.other_findings,
            findings=tuple(sorted(findings)),
            unconfirmed=len(report.unconfirmed),
            complete=report.complete,
            timed_out=report.timed_out,
            paths=report.paths.total,
            paths_completed=report.paths.completed,
            paths_merged=report.paths.merged,
            paths_cut=report.paths.cut,
            branches_covered=report.branches.covered,
            branches=report.branches.total,
            build_seconds=report.seconds.build,
            explore_seconds=report.seconds.explore,
            solver_seconds=report.seconds.solver,
            confirm_seconds=report.seconds.confirm,
        )

    @property
    def _is_clean(self) -> bool:
        return isinstance(self.case, Program) and self.case.truth.clean

    def _unscored(self, outcome: Outcome, seconds: float, note: str) -> Row:
        case = self.case
        return Row(
            case=case.name,
            cwe=case.cwe,
            family=case.family,
            variant=case.variant,
            coverage=self.options.coverage,
            repeat=self.repeat,
            outcome=outcome,
            adjusted="no fault" if isinstance(case, Case) and not case.truth.real else "missed",
            expected="clean" if self._is_clean else "fault",
            seconds=seconds,
            note=note,
        )


def _returned_values(case: PythonCase, batch: Options) -> tuple[Report, Score]:
    options = replace(batch, keep_calls=True)
    report = explore(f"{case.file}:{case.entry}", options, None).report
    # Second, so that the check that is timed finds no cache warmed.
    briefly = replace(options, step=False, time_limit=_LISTING_SECONDS)
    listings = explore(f"{case.file}:{case.truth.function}", briefly, None).report.calls
    if len(listings) != 1 or listings[0].returned is None:
        raise InputError(f"{case.truth.function}() does not return one list of plain values")
    returned = [c.returned or f"<{c.returned_type}>" for c in report.calls if c.raised is None]
    found, remarks = case.truth.compare(listings[0].returned, returned)
    return report, Score(found, other_findings=len(report.findings), remarks=remarks)


def require_space(row: Row) -> None:
    """On the machine that gave `row`, so that a full disk is not stored as a case's result."""
    if row.outcome != "error" and not row.unconfirmed:
        return
    folder = tempfile.gettempdir()
    disk = os.statvfs(folder)
    lacks_files = disk.f_files and disk.f_favail < _LEAST_FILES
    if lacks_files or disk.f_bavail * disk.f_frsize < _LEAST_MIB << 20:
        raise InputError(
            f"the temporary folder {folder} on {socket.gethostname()} has no room for "
            f"{_LEAST_MIB} MiB in {_LEAST_FILES} files; make room or set TMPDIR, "
            "and the same command goes on from the results so far"
        )
