"""One check of one C case."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

from merger.bench.case_flags import options_for
from merger.bench.rows import Row, joined
from merger.bench.running.jobs import Job, judged, scored, unscored
from merger.c.building.program import load_search
from merger.checking.c.checking import explore
from merger.checking.options import Options
from merger.checking.report import Report
from merger.checking.running import Unsearched
from merger.frontend.source import InputError
from merger.juliet import Case, Program


def prepare() -> None:
    """Loads what every check would load for itself."""
    for module in "merger.c.building.lowering", "merger.debugger.c.unmodified.standins":
        import_module(module)
    load_search()


def measure(job: Job) -> Row:
    case = job.case
    if isinstance(case, Program):
        options = options_for(case.flags, job.options)
        return _check(job, case, options, lambda report: judged(job, case, report))
    assert isinstance(case, Case)
    if not job.apart:
        return _halves(job, case)
    bad, good = (_halves(job, case, define) for define in case.halves)
    return joined(bad, good)


def _halves(job: Job, case: Case, *defines: str) -> Row:
    options = replace(
        job.options,
        checks=(*job.options.checks, *case.truth.kinds),
        include_dirs=tuple(map(str, case.include_dirs)),
        defines=(*case.defines, *defines),
        fail_allocations=case.truth.fail_allocations,
    )
    return _check(
        job, case, options, lambda report: scored(job, report, case.truth.score(report.findings))
    )


def _check(
    job: Job, case: Case | Program, options: Options, row_of: Callable[[Report], Row]
) -> Row:
    start = time.monotonic()
    try:
        report = explore(list(map(str, case.sources)), options, None).report
    except Unsearched as late:
        report = late.report
    except InputError as error:
        return unscored(job, "error", time.monotonic() - start, str(error))
    return row_of(report)
