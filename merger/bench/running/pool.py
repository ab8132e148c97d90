"""Runs tasks in parallel, each in a process of its own with hard limits."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Generator, Iterable
from itertools import islice
from multiprocessing.connection import wait
from typing import Any, TypeVar

from merger.bench.running.supervisor import SCRATCH_PREFIX, Bounds, Failure, describe_exit
from merger.checking.parallel.processes import start

_Task = TypeVar("_Task", bound=Callable[[], object])


def run_all(
    tasks: Iterable[_Task], workers: int, bounds: Bounds, preload: Callable[[], object]
) -> Generator[tuple[_Task, Any], None, None]:
    """Yields each task with its result or a Failure. Closing this ends those still running."""
    waiting, busy = iter(tasks), dict[Worker, _Task]()
    try:
        for task in islice(waiting, workers):
            busy[worker := Worker(preload)] = task
            worker.begin(task, bounds)
        while busy:
            ready = wait([worker.connection for worker in busy])[0]
            worker = next(worker for worker in busy if worker.connection is ready)
            yield busy[worker], worker.result()
            if following := next(waiting, None):
                busy[worker] = following
                worker.begin(following, bounds)
            else:
                worker.close()
                del busy[worker]
    finally:
        for worker in busy:
            worker.close()


class Worker:
    """The pool's end of a supervisor, which is replaced if it dies. `preload` is called in each
    supervisor before it forks. It, the tasks and their results must be picklable."""

    def __init__(self, preload: Callable[[], object]) -> None:
        self._preload = preload
        self._launch()

    def _launch(self) -> None:
        # The supervisor makes the folder, since it outlives a kill of this process.
        self._scratch = os.path.join(tempfile.gettempdir(), SCRATCH_PREFIX + os.urandom(8).hex())
        self._process, self.connection = start(
            "merger.bench.running.supervisor", self._scratch, stdout=subprocess.DEVNULL
        )

    def begin(self, task: Callable[[], object], bounds: Bounds) -> None:
        if self.connection.closed:
            self._launch()
        self._start = time.monotonic()
        with contextlib.suppress(ConnectionError):  # `result` reports a supervisor that is gone
            self.connection.send((task, bounds, self._preload))

    def result(self) -> Any:
        try:
            return self.connection.recv()
        except (EOFError, OSError):
            self.close()
            return Failure(describe_exit(self._process.returncode), time.monotonic() - self._start)

    def close(self) -> None:
        self.connection.close()
        self._process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)
