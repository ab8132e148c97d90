"""The executors of one check. They start when a search needs them, and serve all searches."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from merger.checking.options import Options
from merger.checking.parallel.messages import Brief, Failed
from merger.checking.parallel.processes import EXECUTOR, Deliver, Link, Process, Sweeper
from merger.checking.parallel.relocation import FileBundle
from merger.checking.parallel.subject import Project
from merger.checking.stats import SAMPLES

_LOSSES_FOR_A_JOB = 4
"""How many executors may be lost without any progress between, before none is replaced."""


class ExecutorPool:
    def __init__(
        self, project: Project, options: Options, start: Callable[[Deliver], Link]
    ) -> None:
        self._project, self.options, self._start = project, options, start
        self._links: dict[int, Link] = {}
        self._inbox: SimpleQueue[tuple[int, bytes | str]] = SimpleQueue()
        self._numbers = count()
        self._losses = 0
        self.has_worked = False

    @cached_property
    def _brief(self) -> Brief:
        options, bundle = self.options, None
        if options.scheduler:
            bundle = FileBundle.of([*self._project.files(options), *filter(None, [options.spec])])
        return Brief(self._project, options, SAMPLES.get() is not None, bundle)

    def start_missing(self) -> list[int]:
        """Starts those that are missing, and returns the numbers of all."""
        jobs = self.options.jobs
        while len(self._links) < jobs and self._losses < _LOSSES_FOR_A_JOB * jobs:
            number, brief = next(self._numbers), self._brief
            self._links[number] = self._start(partial(self._deliver, number))
            self.send(number, brief)
        return list(self._links)

    def _deliver(self, number: int, message: bytes | str) -> None:
        self._inbox.put((number, message))

    def send(self, number: int, message: object) -> None:
        if link := self._links.get(number):
            link.send(pickle.dumps(message))

    def receive(self, seconds: float) -> Iterator[tuple[int, Any]]:
        """What has come, waiting so long for the first. After `Failed` an executor is gone."""
        for _ in range(self._inbox.qsize() or seconds > 0):
            try:
                number, data = self._inbox.get(timeout=seconds)
            except Empty:
                return
            if number in self._links:
                message = Failed("lost", data) if isinstance(data, str) else pickle.loads(data)
                if isinstance(message, Failed):
                    self.dismiss(number)
                yield number, message

    def dismiss(self, number: int) -> None:
        self._losses += 1
        self._links.pop(number).close()

    def progressed(self) -> None:
        self._losses, self.has_worked = 0, True

    def close(self) -> None:
        while self._links:
            self._links.popitem()[1].close()


@contextmanager
def executor_pool(project: Project, options: Options, scratch: Path) -> Iterator[ExecutorPool]:
    """`scratch` is the check's own folder."""
    with ExitStack() as stack:
        sweeper = stack.enter_context(closing(Sweeper(scratch)))
        start: Callable[[Deliver], Link] = partial(Process, EXECUTOR, sweeper)
        if options.scheduler:
            from merger.checking.cluster import connect
            from merger.checking.parallel.remote import Remote

            start = partial(Remote, stack.enter_context(connect(options.scheduler)))
        yield stack.enter_context(closing(ExecutorPool(project, options, start)))
