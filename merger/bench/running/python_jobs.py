"""One check of one Python case. A supervisor imports this, and so the Python side, once before it
forks. The case's code runs only where a check runs it: confined, in a process of its own."""

from __future__ import annotations

import time
from dataclasses import replace

from merger.bench.case_flags import options_for
from merger.bench.rows import Row
from merger.bench.running.jobs import Job, judged, scored, unscored
from merger.checking.python.checking import explore
from merger.frontend.source import InputError
from merger.juliet import Program, PythonCase, Score, SuiteError

_LISTING_SECONDS = 5.0


def measure(job: Job) -> Row:
    case = job.case
    start = time.monotonic()
    try:
        if isinstance(case, Program):
            return _by_bugs(job, case)
        assert isinstance(case, PythonCase)
        return _by_results(job, case)
    except InputError as error:
        return unscored(job, "error", time.monotonic() - start, str(error))


def _by_bugs(job: Job, case: Program) -> Row:
    target = f"{case.sources[0]}:{case.entry}".removesuffix(":")
    return judged(job, case, explore(target, options_for(case.flags, job.options), None).report)


def _by_results(job: Job, case: PythonCase) -> Row:
    truth = case.truth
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
