"""One line on stderr that follows the search, and is erased when it ends."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.live import Live
from rich.text import Text

from merger.checking.report import Progress
from merger.reports.terminal.consoles import console_for
from merger.reports.terminal.layout import BAD, MARGIN, counted, line
from merger.reports.terminal.streams import abandon

_SECONDS_BETWEEN_UPDATES = 0.1


class ProgressLine:
    """The callback for `check`."""

    def __init__(self, time_limit: float) -> None:
        self._time_limit, self._shown_at, self._shown_findings = time_limit, -math.inf, 0
        self._live = Live(
            Text("building", MARGIN),
            console=console_for(stderr=True),
            transient=True,
            # A refresh thread could run the garbage collector, and so free z3 terms, in mid-query.
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def __call__(self, state: Progress) -> None:
        is_due = state.seconds - self._shown_at >= _SECONDS_BETWEEN_UPDATES
        if is_due or state.findings != self._shown_findings:
            self._shown_at, self._shown_findings = state.seconds, state.findings
            with _surviving_hang_up():
                self._live.update(_status(state, self._time_limit), refresh=True)

    def start(self) -> None:
        with _surviving_hang_up():
            self._live.start(refresh=True)

    def stop(self) -> None:
        with _surviving_hang_up():
            self._live.stop()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """For other output to the terminal."""
        self.stop()
        yield
        self.start()


@contextmanager
def live_progress(time_limit: float) -> Iterator[ProgressLine]:
    """Only for use when stderr is a terminal."""
    progress = ProgressLine(time_limit)
    try:
        progress.start()
        yield progress
    finally:
        progress.stop()


@contextmanager
def _surviving_hang_up() -> Iterator[None]:
    try:
        yield
    except OSError:
        abandon(sys.stderr)


def _status(state: Progress, time_limit: float) -> Text:
    limit = f"/{time_limit:g}" if math.isfinite(time_limit) else ""
    rate = f", {state.native_runs / state.seconds:,.0f} runs/s" if state.native_runs else ""
    is_stale = state.since_new_branch >= 1 and state.branches.covered
    status = line(
        ("searching", MARGIN),
        f" {state.seconds:.1f}{limit} s, ",
        f"{state.entries_done:,}/{state.entries:,} entries, " if state.entries > 1 else "",
        (counted(state.findings, "finding"), BAD if state.findings else ""),
        rate or f", {counted(state.paths.total, 'path')} ({state.paths.merged:,} merged)",
        f", {state.branches.covered:,}/{state.branches.total:,} branches",
        f" (last new {state.since_new_branch:.0f} s ago)" if is_stale else "",
    )
    return Text.assemble(*status.parts, no_wrap=True, overflow="crop")
