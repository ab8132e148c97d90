"""An executor on a Dask worker. A task starts its process there, and relays its messages through
two queues on the scheduler, so the worker needs no route to the user's machine."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

import distributed

from merger.checking.parallel.processes import EXECUTOR, Deliver, Process, Sweeper

_BEAT_SECONDS = 0.5
_SILENT_SECONDS = 60.0
"""After so long without a word, either end takes the other for gone."""
_CLOSING_SECONDS = 5.0

Item = bytes | str
"""A message, or a text on why its sender is gone."""
_GREETING: list[Item] = [b""]


class _Pipe:
    """One end. It sends lists of items, which are empty when it only shows that it is alive."""

    def __init__(self, client: Any, reads: str, writes: str) -> None:
        dask: Any = distributed
        self._reads, self._writes = dask.Queue(reads, client), dask.Queue(writes, client)
        self.outbox: SimpleQueue[Item] = SimpleQueue()

    def greet(self) -> None:
        self._writes.put(_GREETING)

    def write(self, is_heard: Callable[[], bool]) -> None:
        """Until it has sent a text. `is_heard` tells whether anybody is there to miss a beat."""
        items: list[Item] = []
        with suppress(Exception):  # the reading side meets the same failure, and reports it
            while not any(isinstance(item, str) for item in items):
                try:
                    items = [self.outbox.get(timeout=_BEAT_SECONDS)]
                except Empty:
                    items = []
                items += [self.outbox.get() for _ in range(self.outbox.qsize())]
                if items or is_heard():
                    self._writes.put(items)

    def read(self) -> list[Item] | None:
        """None if nothing came for a beat's time."""
        try:
            return list(self._reads.get(timeout=2 * _BEAT_SECONDS))
        except TimeoutError:
            return None

    def close(self) -> None:
        with suppress(Exception):
            self._reads.close()
            self._writes.close()


def relay(name: str) -> None:
    """The task. If its worker dies, Dask starts it again, but that executor cannot be had back."""
    dask: Any = distributed
    worker, client = dask.get_worker(), dask.get_client()
    pipe = _Pipe(client, f"{name}-down", f"{name}-up")
    with closing(pipe):
        if pipe.read() != _GREETING:  # the greeting was taken by an earlier attempt
            return
        writer = threading.Thread(target=pipe.write, args=(lambda: True,), daemon=True)
        with (
            closing(Sweeper()) as sweeper,
            closing(Process(EXECUTOR, sweeper, pipe.outbox.put)) as process,
        ):
            writer.start()
            heard = time.monotonic()
            while _is_wanted(worker, name) and time.monotonic() < heard + _SILENT_SECONDS:
                if (items := pipe.read()) is not None:
                    heard = time.monotonic()
                    if any(isinstance(item, str) for item in items):
                        break
                    for item in items:
                        assert isinstance(item, bytes)
                        process.send(item)
        writer.join(_CLOSING_SECONDS)


def _is_wanted(worker: Any, key: str) -> bool:
    """The scheduler cancels the tasks of a client that has gone."""
    task = worker.state.tasks.get(key)
    return task is not None and task.state != "cancelled" and worker.status.name != "closing"


class Remote:
    def __init__(self, client: Any, deliver: Deliver) -> None:
        self._client, self._deliver, self._name = client, deliver, f"merger-executor-{uuid4().hex}"
        self._pipe = _Pipe(client, f"{self._name}-up", f"{self._name}-down")
        self._heard: float | None = None
        """When its task last spoke. Until it runs, it waits for a free thread."""
        self._threads = [
            threading.Thread(target=self._listen, daemon=True),
            threading.Thread(target=self._pipe.write, args=(self._is_heard,), daemon=True),
        ]
        self._pipe.greet()
        self._task = client.submit(relay, self._name, key=self._name)
        self._is_closed = False
        for thread in self._threads:
            thread.start()

    def _is_heard(self) -> bool:
        return self._heard is not None

    def send(self, message: bytes) -> None:
        self._pipe.outbox.put(message)

    def close(self) -> None:
        """Gives the worker a moment to clean up, unless it is gone or never began."""
        self._is_closed = True
        self._pipe.outbox.put("the check is over")
        self._threads[0].join(_CLOSING_SECONDS if self._is_heard() else 0)
        self._threads[1].join(_BEAT_SECONDS)
        self._task.release()
        self._pipe.close()

    def _listen(self) -> None:
        try:
            self._deliver(self._until_gone())
        except Exception as error:
            self._deliver(f"the scheduler cannot be reached: {error!r}")

    def _until_gone(self) -> str:
        home = None
        while True:
            was_done, items = self._task.done(), self._pipe.read()
            for item in items or ():
                if isinstance(item, str):
                    return item
                self._deliver(item)
            if items is not None:
                self._heard, home = time.monotonic(), home or self._worker()
            elif was_done and self._task.status == "error":
                return f"its task failed: {self._task.exception()!r}"
            elif was_done or self._is_closed or (home and home != self._worker()):
                return "its worker died"
            elif self._heard and time.monotonic() > self._heard + _SILENT_SECONDS:
                return f"its worker was silent for {_SILENT_SECONDS:g} s"

    def _worker(self) -> str | None:
        busy: dict[str, list[str]] = self._client.processing()
        return next((worker for worker, tasks in busy.items() if self._name in tasks), None)
