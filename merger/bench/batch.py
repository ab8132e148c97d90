"""Runs what a batch's store still lacks, here or on a cluster."""

from __future__ import annotations

import contextlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from merger.bench import progress, store
from merger.bench.plan import Plan, Run
from merger.bench.results import reports
from merger.bench.running.jobs import prepare
from merger.bench.running.pool import run_all
from merger.bench.running.room import require_room
from merger.checking.cluster import connect, worker_versions
from merger.checking.versions import versions
from merger.findings.safe import printable

PASSED, FAILED, INTERRUPTED = 0, 1, 3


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
        if manner.fresh:
            reports.discard(manner.out)
        done = results.finished(but_errors=manner.retry_errors)
        if done:
            stored = f"{len(done):,} of {len(plan):,} runs are already stored in {manner.out}"
            print(printable(f"{stored}; --fresh would run them again"), file=sys.stderr)
        runs = (run for run in plan if run.number not in done)
        if client:
            from merger.bench.running.remote import run_on

            workers = manner.jobs or sum(client.nthreads().values())
            answers = run_on(client, runs, plan.bounds, tools, manner.jobs)
        else:
            workers = manner.jobs or len(os.sched_getaffinity(0))
            answers = run_all(Run.measure, runs, workers, plan.bounds, prepare)
        tally = progress.Tally(len(plan), map(results.row, done), workers)
        with (
            contextlib.suppress(KeyboardInterrupt),
            progress.shown(tally) as advance,
            contextlib.closing(answers),
        ):
            for run, answer in answers:
                row = run.row(answer)
                if not client:
                    require_room(row)
                results.add(run.number, row)
                advance(row)

        rows = results.rows()
        cut = f"interrupted after {tally.done} of {len(plan)} runs" * (tally.done < len(plan))
        if rows:
            facts = {"suite": plan.suite, "unfinished": cut, **plan.settings, **tools}
            levels = [level.coverage for level in plan.levels]
            reports.write(rows, levels, {k: v for k, v in facts.items() if v}, manner.out)
    if cut:
        print(f"{cut}; the same command goes on from there", file=sys.stderr)
        return INTERRUPTED
    return PASSED if all(row.passed for row in rows) else FAILED
