"""One check of one Python case. A supervisor imports this, and so the Python side, once before it
forks. The case's code runs only where a check runs it: confined, in a process of its own."""

from __future__ import annotations

import time
from dataclasses import replace

from frontend.source import InputError
from juliet import Marked, PythonCase, Returns, Score, SuiteError
from merger.bench.jobs import Job, scored, unscored
from merger.bench.rows import Row
from merger.python.checking import explore

_LISTING_SECONDS = 5.0


def measure(job: Job) -> Row:
    case = job.case
    assert isinstance(case, PythonCase)
    start = time.monotonic()
    try:
        if isinstance(case.truth, Marked):
            return _by_bugs(job, case, case.truth)
        return _by_results(job, case, case.truth)
    except (InputError, SuiteError) as error:
        return unscored(job, "error", time.monotonic() - start, str(error))


def _by_bugs(job: Job, case: PythonCase, truth: Marked) -> Row:
    report = explore(f"{case.file}:{case.entry}", job.options, None).report
    found = {(finding.line, finding.kind) for finding in report.findings}
    missed = [f"missed {kind} at line {line}" for line, kind in sorted(truth.bugs - found)]
    return scored(job, report, truth.score(found), missed)


def _by_results(job: Job, case: PythonCase, truth: Returns) -> Row:
    options = replace(job.options, keep_calls=True)
    report = explore(f"{case.file}:{case.entry}", options, None).report
    # Second, so that the check that is timed finds no cache warmed.
    briefly = replace(options, step=False, time_limit=_LISTING_SECONDS)
    listings = explore(f"{case.file}:{truth.function}", briefly, None).report.calls
    if len(listings) != 1 or listings[0].returned is None:
        raise SuiteError(f"{truth.function}() does not return one list of plain values")
    returned = [c.returned or f"<{c.returned_type}>" for c in report.calls if c.raised is None]
    found, remarks = truth.compare(listings[0].returned, returned)
    score = Score(found=found, false_alarms=0, other_findings=len(report.findings))
    return scored(job, report, score, remarks)
