"""Runs tasks in parallel, each in a process of its own with hard limits."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Iterable
from functools import partial
from multiprocessing.connection import Pipe, wait
from typing import Generic, TypeVar

from merger.bench.running.supervisor import SCRATCH_PREFIX, Bounds, Failure, describe_exit

Job = TypeVar("Job")
Result = TypeVar("Result")

# The module path goes in arguments, since gdb's own Python would obey PYTHONPATH too.
_SUPERVISOR = """
import sys
sys.path[:] = sys.argv[3:]
from merger.bench.running.supervisor import serve
serve(int(sys.argv[1]), sys.argv[2])
"""


def run_all(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    workers: int,
    bounds: Bounds,
    prepare: Callable[[], None] | None = None,
) -> Generator[tuple[Job, Result | Failure], None, None]:
    """Yields each job with its result, as they finish. Closing this ends those still running.

    `prepare` is called once in each process that others are forked from. It, `work`, the jobs and
    the results must be picklable.
    """
    pool: list[Worker[Job, Result]] = []

    def collect() -> tuple[Worker[Job, Result], tuple[Job, Result | Failure]]:
        ready = wait([worker.connection for worker in pool])[0]
        worker = next(worker for worker in pool if worker.connection is ready)
        return worker, (worker.job, worker.result())

    try:
        for job in jobs:
            if len(pool) < workers:
                pool.append(worker := Worker(work, prepare))
            else:
                worker, finished = collect()
                yield finished
            worker.begin(job, bounds)
        while pool:
            worker, finished = collect()
            yield finished
            worker.close()
            pool.remove(worker)
    finally:
        for worker in pool:
            worker.close()


class Worker(Generic[Job, Result]):
    """The pool's end of a supervisor, which is replaced if it dies."""

    def __init__(self, work: Callable[[Job], Result], prepare: Callable[[], None] | None) -> None:
        self._work, self._prepare = work, prepare
        self._launch()

    def _launch(self) -> None:
        # The supervisor makes the folder, since it outlives a kill of this process.
        self._scratch = os.path.join(tempfile.gettempdir(), SCRATCH_PREFIX + os.urandom(8).hex())
        self.connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _SUPERVISOR, str(theirs.fileno()), self._scratch, *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the pool alone
            )

    def begin(self, job: Job, bounds: Bounds) -> None:
        if self.connection.closed:
            self._launch()
        self.job = job
        self._start = time.monotonic()
        with contextlib.suppress(ConnectionError):  # `result` reports a supervisor that is gone
            self.connection.send((partial(self._work, job), bounds, self._prepare))

    def result(self) -> Result | Failure:
        try:
            result: Result | Failure = self.connection.recv()
        except (EOFError, OSError):
            self.close()
            reason = describe_exit(self._process.returncode)
            return Failure(reason=reason, seconds=time.monotonic() - self._start)
        return result

    def close(self) -> None:
        self.connection.close()
        self._process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)
