"""More processes that take turns of a check's entries. Each imports the target for itself."""

from __future__ import annotations

import math
import pickle
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

from merger.checking.cpython import deep_recursion, rare_collections
from merger.checking.options import Options
from merger.checking.parallel.executor import Line, leave
from merger.checking.parallel.processes import Process, Sweeper
from merger.checking.python.schedule import Turn
from merger.checking.python.session import imported
from merger.checking.python.turns import Outcome, Worker, warm_up
from merger.checking.report import Seconds
from merger.checking.running import Check
from merger.frontend.source import InputError


@dataclass(frozen=True)
class Brief:
    target: str
    options: Options
    left_out: frozenset[str]
    deadline: float
    outline: bytes
    """A member whose import gives another one would number the branches differently."""


@dataclass(frozen=True)
class _Broken:
    traceback: str


class Crew:
    """`deal` gives the next turn, if there is one."""

    def __init__(
        self, size: int, brief: Brief, scratch: Path, deal: Callable[[], Turn | None]
    ) -> None:
        self._deal, self._sweeper = deal, Sweeper(scratch)
        self._inbox: SimpleQueue[tuple[int, bytes | str]] = SimpleQueue()
        self._members: list[Process] = []
        self._idle: list[int] = []
        self.busy: dict[int, Turn] = {}
        for number in range(size):
            self._members.append(Process(__name__, self._sweeper, partial(self._deliver, number)))
            self._members[-1].send(pickle.dumps(brief))

    def _deliver(self, number: int, message: bytes | str) -> None:
        self._inbox.put((number, message))

    def outcomes(self, seconds: float = 0) -> Iterator[Outcome]:
        """What has come, waiting so long for the first. Then the idle members get turns."""
        with suppress(Empty):
            while True:
                number, data = self._inbox.get(timeout=seconds)
                turn, seconds = self.busy.pop(number, None), 0
                if isinstance(data, str):
                    self._idle = [each for each in self._idle if each != number]
                    if turn:
                        yield Outcome(turn, reasons=(f"a search ended early: {data}",))
                    continue
                self._idle.append(number)
                match pickle.loads(data):
                    case _Broken(text):
                        raise RuntimeError(f"a search failed: {text}")
                    case Outcome() as outcome:
                        yield outcome
        while self._idle and (turn := self._deal()):
            self.busy[number := self._idle.pop()] = turn
            self._members[number].send(pickle.dumps(turn))

    def close(self) -> None:
        for member in self._members:
            member.close()
        self._sweeper.close()


def _work(line: Line) -> None:
    brief: Brief = line.inbox.get()
    check = Check(brief.options, None)
    check.deadline = brief.deadline
    waiting = partial(warm_up, brief.options)
    with imported(brief.target, brief.options, math.inf, brief.left_out, waiting=waiting) as target:
        if target.outline != brief.outline:
            return
        worker = Worker(check, target, brief.options)
        line.send(None)
        while True:
            outcome = worker.take(line.inbox.get())
            # A report's seconds are those of one clock, which has counted this time already.
            results = outcome and replace(outcome.results, seconds=Seconds())
            line.send(outcome and results and replace(outcome, results=results))


def main() -> None:
    line = Line()
    try:
        with deep_recursion(), rare_collections():
            _work(line)
    except (InputError, MemoryError, OSError) as error:
        print(str(error) or "it ran out of memory", file=sys.stderr, flush=True)
    except Exception:
        line.send(_Broken(traceback.format_exc()))
    leave()
