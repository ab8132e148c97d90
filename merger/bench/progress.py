"""How far a batch has come: a bar on a terminal, and a line now and then in a log."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from rich.progress import BarColumn, Progress, TextColumn

from merger.bench.rows import Row
from merger.reports.terminal.consoles import console_for
from merger.reports.terminal.streams import is_terminal

_LINE_SECONDS = 60.0  # a log should show life, and stay short


class Tally:
    """`earlier` has the rows that were stored before this start."""

    def __init__(self, total: int, earlier: Collection[Row], workers: int) -> None:
        self.total, self._workers = total, workers
        self.done = self._earlier = len(earlier)
        self._failed = sum(not row.passed for row in earlier)
        self._seconds, self._elapsed = sum(row.seconds for row in earlier), 0.0

    def add(self, row: Row, elapsed: float) -> None:
        self.done += 1
        self._failed += not row.passed
        self._seconds += row.seconds
        self._elapsed = elapsed

    def __str__(self) -> str:
        text = f"{self.done:,} of {self.total:,} runs"
        if self._failed:
            text += f", {self._failed:,} failed"
        if not self.done:
            return text
        if (new := self.done - self._earlier) > 2 * self._workers:
            pace = self._elapsed / new
        else:
            pace = self._seconds / self.done / self._workers
        return f"{text}, {timedelta(seconds=round(pace * (self.total - self.done)))} left"


@contextmanager
def shown(tally: Tally) -> Iterator[Callable[[Row], None]]:
    """Gives the function to call with each finished row."""
    on_terminal = is_terminal(sys.stderr)
    started = told = time.monotonic()
    columns = BarColumn(bar_width=24), TextColumn("{task.description}")
    bar = Progress(*columns, console=console_for(stderr=True), transient=True)
    task = bar.add_task(str(tally), total=tally.total, completed=tally.done)

    def advance(row: Row) -> None:
        nonlocal told
        tally.add(row, (now := time.monotonic()) - started)
        bar.update(task, completed=tally.done, description=str(tally))
        if not on_terminal and now > told + _LINE_SECONDS:
            told = now
            print(tally, file=sys.stderr)

    with bar if on_terminal else nullcontext():
        yield advance
