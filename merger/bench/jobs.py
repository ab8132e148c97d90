"""One check of one case: running it, and turning what came of it into a row."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

import merger.c.checking  # noqa: F401  (a supervisor loads it once, before it forks)
from frontend.source import InputError
from juliet import Case
from merger import check
from merger.bench.rows import Outcome, Row
from merger.bench.supervisor import Failure
from merger.options import Options
from merger.report import Report


@dataclass(frozen=True)
class Job:
    case: Case
    options: Options
    """The settings of the batch; the case adds its own."""


def measure(job: Job) -> Row:
    options = replace(
        job.options,
        checks=(*job.options.checks, *job.case.truth.kinds),
        include_dirs=tuple(map(str, job.case.include_dirs)),
        defines=job.case.defines,
    )
    start = time.monotonic()
    try:
        report = check(job.case.sources, options)
    except InputError as error:
        return _row(job, "error", time.monotonic() - start, str(error))
    return _scored(job, report)


def failed(job: Job, failure: Failure) -> Row:
    row = _row(job, "timeout" if failure.timed_out else "error", failure.seconds, failure.reason)
    return replace(row, timed_out=failure.timed_out)


def _scored(job: Job, report: Report) -> Row:
    if report.interrupted:
        return _row(job, "error", report.seconds.total, "the worker was interrupted")
    score = job.case.truth.score(report.findings)
    outcome: Outcome = "found" if score.found else "timeout" if report.timed_out else "missed"
    remarks = list(report.incomplete_because)
    if score.false_alarms or score.other_findings:
        remarks[:0] = (f"{f.kind} in {f.function}, line {f.line}" for f in report.findings)
    return replace(
        _row(job, outcome, report.seconds.total, "; ".join(remarks)),
        false_alarms=score.false_alarms,
        other_findings=score.other_findings,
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


def _row(job: Job, outcome: Outcome, seconds: float, note: str) -> Row:
    return Row(
        case=job.case.name,
        cwe=job.case.cwe,
        family=job.case.family,
        variant=job.case.variant,
        coverage=job.options.coverage,
        outcome=outcome,
        seconds=seconds,
        note=note,
    )
