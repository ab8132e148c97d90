"""One check of one C case."""

from __future__ import annotations

import time
from dataclasses import replace
from importlib import import_module

from frontend.source import InputError
from juliet import Case
from merger.bench.jobs import Job, scored, unscored
from merger.bench.rows import Row, joined
from merger.c.checking import explore
from merger.c.deadline import Unbuilt
from merger.c.program import load_search


def prepare() -> None:
    """Loads what every check would load for itself."""
    for module in "merger.c.lowering", "debugger.c.standins":
        import_module(module)
    load_search()


def measure(job: Job) -> Row:
    assert isinstance(job.case, Case)
    if not job.apart:
        return _check(job)
    bad, good = (_check(job, define) for define in job.case.halves)
    return joined(bad, good)


def _check(job: Job, *defines: str) -> Row:
    case = job.case
    assert isinstance(case, Case)
    options = replace(
        job.options,
        checks=(*job.options.checks, *case.truth.kinds),
        include_dirs=tuple(map(str, case.include_dirs)),
        defines=(*case.defines, *defines),
        fail_allocations=case.truth.fail_allocations,
    )
    start = time.monotonic()
    try:
        report = explore(list(map(str, case.sources)), options, None).report
    except Unbuilt as late:
        report = late.report
    except InputError as error:
        return unscored(job, "error", time.monotonic() - start, str(error))
    return scored(job, report, case.truth.score(report.findings))
