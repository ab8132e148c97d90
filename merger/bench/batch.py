"""Runs what a batch's store still lacks, here or on a cluster."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from frontend.source import InputError
from merger.bench import progress, reports, store
from merger.bench.jobs import prepare
from merger.bench.plan import Plan, Run
from merger.bench.pool import run_all
from merger.cluster import connect, worker_versions
from merger.output.safe import printable
from merger.versions import versions

PASSED, FAILED, INTERRUPTED = 0, 1, 3

_LEAST_ROOM = 32
"""In MiB. With less for temporary files, an error is the machine's and not the case's."""


@dataclass(frozen=True, kw_only=True)
class Manner:
    """How a batch is run. None of this changes a row."""

    out: Path
    jobs: int | None
    scheduler: str | None
    fresh: bool
    retry_errors: bool


def run_batch(plan: Plan, manner: Manner) -> int:
    """Returns the exit status."""
    with contextlib.ExitStack() as stack:
        client = stack.enter_context(connect(manner.scheduler)) if manner.scheduler else None
        tools = worker_versions(client) if client else versions()
        identity = plan.identity(tools)
        results = stack.enter_context(store.opened(manner.out, identity, manner.fresh))
        done = results.finished(but_errors=manner.retry_errors)
        if done:
            stored = f"{len(done):,} of {len(plan):,} runs are already stored in {manner.out}"
            print(printable(f"{stored}; --fresh would run them again"), file=sys.stderr)
        runs = (run for run in plan if run.number not in done)
        if client:
            from merger.bench.remote import run_on

            workers = manner.jobs or sum(client.nthreads().values())
            answers = run_on(client, runs, plan.bounds, tools, manner.jobs)
        else:
            workers = manner.jobs or len(os.sched_getaffinity(0))
            answers = run_all(Run.measure, runs, workers, plan.bounds, prepare)
        with (
            contextlib.suppress(KeyboardInterrupt),
            progress.shown(len(plan), list(done.values()), workers) as advance,
            contextlib.closing(answers),
        ):
            for run, answer in answers:
                row = run.row(answer)
                if row.outcome == "error" and not client:
                    _require_room()
                results.add(run.number, row)
                advance(row)

        rows = results.rows()
        cut = f"interrupted after {len(rows)} of {len(plan)} runs" * (len(rows) < len(plan))
        if rows:
            facts = {"suite": plan.suite, "unfinished": cut, **plan.settings, **tools}
            levels = [level.coverage for level in plan.levels]
            reports.write(rows, levels, {k: v for k, v in facts.items() if v}, manner.out)
    if cut:
        print(f"{cut}; the same command goes on from there", file=sys.stderr)
        return INTERRUPTED
    return PASSED if all(row.passed for row in rows) else FAILED


def _require_room() -> None:
    folder = tempfile.gettempdir()
    if shutil.disk_usage(folder).free < _LEAST_ROOM << 20:
        raise InputError(
            f"the temporary folder {folder} has less than {_LEAST_ROOM} MiB free; make room or "
            "set TMPDIR, and the same command goes on from the results so far"
        )
