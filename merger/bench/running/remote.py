"""Runs a batch on Dask. Each task carries its case's files, and has a supervisor as at home."""

from __future__ import annotations

import os
import pickle
import sys
import tempfile
import threading
from collections.abc import Generator, Iterable, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import distributed

from merger.bench.rows import Row
from merger.bench.running.jobs import Job, preload, require_space
from merger.bench.running.plan import files_at
from merger.bench.running.pool import Worker
from merger.bench.running.supervisor import Bounds, Failure
from merger.checking.cluster import refuse_other_versions
from merger.checking.versions import versions
from merger.frontend.source import InputError
from merger.juliet.case import map_paths

_IDLE_SECONDS = 5.0
"""A worker keeps a supervisor for so long, in case another task comes."""
_POLL_SECONDS = 1.0
"""How soon a lost worker or a cancelled task is noticed."""
_GO_ON = "the same command goes on from the results so far"


@dataclass(frozen=True)
class _Task:
    job: Job
    folders: Sequence[Path]
    files: Mapping[Path, bytes]
    bounds: Bounds
    versions: dict[str, str]

    def __call__(self) -> Row:
        """Under the supervisor, which removes the temporary folder."""
        root = os.path.realpath(tempfile.mkdtemp())

        def place(path: Path) -> Path:
            return Path(root + os.path.abspath(path))

        for path in self.folders:
            place(path).mkdir(parents=True, exist_ok=True)
        for path, data in self.files.items():
            place(path).parent.mkdir(parents=True, exist_ok=True)
            place(path).write_bytes(data)
        row = replace(self.job, case=map_paths(self.job.case, place))()
        return replace(row, note=row.note.replace(root, ""))


def run_on(
    client: Any, jobs: Iterable[Job], bounds: Bounds, common: dict[str, str], most: int | None
) -> Generator[tuple[Job, Row | Failure], None, None]:
    """Yields as `pool.run_all` does. Dask gives the tasks of a lost worker to the others.

    `most` limits the tasks under way. By default each thread has one, and one in waiting.
    """
    waiting, pending, done = iter(jobs), dict[Any, Job](), SimpleQueue[Any]()
    had_workers = True
    try:
        while True:
            threads = sum(client.nthreads().values())
            if had_workers and not threads:
                print("the cluster has no worker left; waiting for one to join", file=sys.stderr)
            had_workers, window = threads > 0, most or 2 * max(1, threads)
            for job in islice(waiting, max(0, window - len(pending))):
                needs = job.case.needs()
                files = dict(file for path in needs for file in files_at(path))
                folders = list(filter(os.path.isdir, needs))
                # As bytes, since Dask looks through arguments for the keys of other tasks.
                task = pickle.dumps(_Task(job, folders, files, bounds, common))
                pending[future := client.submit(_perform, task, pure=False)] = job
                future.add_done_callback(done.put)
            if not pending:
                return
            with suppress(Empty):
                future = done.get(timeout=_POLL_SECONDS)
                yield pending.pop(future), _result_of(future)
    except Exception as error:
        # While it tries to reconnect, a client raises errors of any class.
        if client.status == "running" and not isinstance(error, CancelledError | OSError):
            raise
        raise InputError(f"lost the connection to the scheduler; {_GO_ON}") from None
    finally:
        for future in pending:
            future.release()


def _result_of(future: Any) -> Row | Failure:
    match future.exception() if future.status == "error" else None:
        case None:
            result: Row | Failure = future.result()
            return result
        case distributed.KilledWorker():
            return Failure("each worker that tried it died", 0)
        case InputError() as refusal:
            raise refusal
        case error:
            raise InputError(f"a worker cannot run checks: {error!r}; {_GO_ON}")


_idle: dict[object, Worker] = {}
"""Whichever thread pops an entry owns that worker."""


def _perform(data: bytes) -> Row | Failure:
    task: _Task = pickle.loads(data)
    host = distributed.get_worker()
    future = host.state.tasks[host.get_current_task()]
    refuse_other_versions(host.address, versions(), task.versions)
    try:
        _, worker = _idle.popitem()
    except KeyError:
        worker = Worker(preload)
    worker.begin(task, task.bounds)
    while not worker.connection.poll(_POLL_SECONDS):
        if future.state == "cancelled":  # the batch has ended, and Dask cannot stop a thread
            worker.close()
            raise distributed.Reschedule
    result: Row | Failure = worker.result()
    _idle[key := object()] = worker
    timer = threading.Timer(_IDLE_SECONDS, _dismiss, [key])
    timer.daemon = True
    timer.start()
    require_space(task.job.row(result))
    return result


def _dismiss(key: object) -> None:
    if worker := _idle.pop(key, None):
        worker.close()
