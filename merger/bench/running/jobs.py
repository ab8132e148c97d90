"""One check of one case, and the row for what came of it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module

from merger.bench.rows import Found, Outcome, Row
from merger.bench.running.supervisor import Failure
from merger.checking.options import Options
from merger.checking.report import Report
from merger.juliet import AnyCase, Case, Program, Result, Score

_BROKEN_OFF = "the search ended early"
"""How a report says that gdb, the interpreter or the disk gave out."""


@dataclass(frozen=True)
class Job:
    case: AnyCase
    options: Options
    """The settings of the batch; the case adds its own."""
    apart: bool = False
    """Whether a Juliet case's halves are checked one by one, each with the whole time limit."""


def prepare() -> None:
    """Loads what every check would load for itself, in either language."""
    from merger.bench.running import c_jobs

    c_jobs.prepare()
    import_module("merger.bench.running.python_jobs")


def measure(job: Job) -> Row:
    from merger.bench.running import c_jobs, python_jobs

    return python_jobs.measure(job) if job.case.in_python else c_jobs.measure(job)


def judged(job: Job, case: Program, report: Report) -> Row:
    result = Result(
        findings=report.findings,
        complete=report.complete,
        paths=report.paths.total,
        merged=report.paths.merged,
        merging=job.options.coverage != "path",
    )
    return scored(job, report, *case.truth.judge(result))


def failed(job: Job, failure: Failure) -> Row:
    row = unscored(
        job, "timeout" if failure.timed_out else "error", failure.seconds, failure.reason
    )
    return replace(row, timed_out=failure.timed_out)


def scored(job: Job, report: Report, score: Score, notes: Sequence[str] = ()) -> Row:
    if report.interrupted:
        return unscored(job, "error", report.seconds.total, "the worker was interrupted")
    outcome: Outcome = "found" if score.found else "timeout" if report.timed_out else "missed"
    broke_off = any(_BROKEN_OFF in reason for reason in report.incomplete_because)
    if broke_off and (not score.found or _is_clean(job.case)):
        outcome, score = "error", replace(score, found=False)
    findings = {Found(f.kind, os.path.basename(f.file), f.line) for f in report.findings}
    remarks = [*notes, *report.incomplete_because]
    if score.false_alarms or score.other_findings:
        remarks[:0] = (f"{f.kind} in {f.function}, line {f.line}" for f in report.findings)
    row = unscored(job, outcome, report.seconds.total, "; ".join(remarks))
    return replace(
        row,
        adjusted="found" if score.found or score.found_instead else row.adjusted,
        false_alarm_kinds=" ".join(score.false_alarm_kinds),
        false_alarms=score.false_alarms,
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


def _is_clean(case: AnyCase) -> bool:
    return isinstance(case, Program) and case.truth.clean


def unscored(job: Job, outcome: Outcome, seconds: float, note: str) -> Row:
    return Row(
        case=job.case.name,
        cwe=job.case.cwe,
        family=job.case.family,
        variant=job.case.variant,
        coverage=job.options.coverage,
        outcome=outcome,
        adjusted="no fault" if isinstance(job.case, Case) and not job.case.truth.real else "missed",
        expected="clean" if _is_clean(job.case) else "fault",
        seconds=seconds,
        note=note,
    )
