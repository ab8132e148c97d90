"""Runs what a batch's store still lacks, here or on a cluster."""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path

from merger.bench import progress, store
from merger.bench.results import reports
from merger.bench.running.jobs import preload, require_space
from merger.bench.running.plan import Plan
from merger.bench.running.pool import run_all
from merger.checking.cluster import connect, worker_versions
from merger.checking.versions import versions
from merger.findings.safe import printable

PASSED, FAILED, INTERRUPTED = 0, 1, 3


def run_batch(
    plan: Plan, out: Path, *, jobs: int | None, scheduler: str | None, fresh: bool, retry: bool
) -> int:
    """Returns the exit status. `retry` runs again the checks that ended in an error."""
    with contextlib.ExitStack() as stack:
        client = stack.enter_context(connect(scheduler)) if scheduler else None
        tools = worker_versions(client) if client else versions()
        results = stack.enter_context(store.opened(out, plan.identity(tools), fresh))
        if fresh:
            reports.discard(out)
        done = {n: row for n, row in results.rows().items() if not retry or row.outcome != "error"}
        if done:
            stored = f"{len(done):,} of {len(plan):,} runs are already stored in {out}"
            print(printable(f"{stored}; --fresh would run them again"), file=sys.stderr)
        missing = (job for job in plan if job.number not in done)
        if client:
            from merger.bench.running.remote import run_on

            workers = jobs or sum(client.nthreads().values())
            finished = run_on(client, missing, plan.bounds, tools, jobs)
        else:
            workers = jobs or len(os.sched_getaffinity(0))
            finished = run_all(missing, workers, plan.bounds, preload)
        tally = progress.Tally(len(plan), done.values(), workers)
        with (
            contextlib.suppress(KeyboardInterrupt),
            progress.shown(tally) as advance,
            contextlib.closing(finished),
        ):
            for job, result in finished:
                row = job.row(result)
                if not client:
                    require_space(row)
                results.add(job.number, row)
                advance(row)

        rows = list(results.rows().values())
        cut = f"interrupted after {tally.done} of {len(plan)} runs" * (tally.done < len(plan))
        if rows:
            facts = {"suite": plan.suite, "unfinished": cut, **plan.settings, **tools}
            levels = [level.coverage for level in plan.levels]
            reports.write(rows, levels, {k: v for k, v in facts.items() if v}, out)
    if cut:
        print(f"{cut}; the same command goes on from there", file=sys.stderr)
        return INTERRUPTED
    return PASSED if all(row.passed for row in rows) else FAILED
