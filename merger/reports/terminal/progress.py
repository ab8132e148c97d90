"""One line on stderr that follows the search, and is erased when it ends."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.live import Live
from rich.text import Text

from merger.checking.report import Progress
from merger.reports.terminal.consoles import console_for
from merger.reports.terminal.layout import BAD, MARGIN, counted, line
from merger.reports.terminal.streams import abandon

_SECONDS_BETWEEN_UPDATES = 0.1


@contextmanager
def live_progress(time_limit: float) -> Iterator[Callable[[Progress], None]]:
    """Gives the callback for `check`. Only for use when stderr is a terminal."""
    live = Live(
        Text("building", MARGIN),
        console=console_for(stderr=True),
        transient=True,
        # A refresh thread could run the garbage collector, and so free z3 terms, in mid-query.
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    shown_at, shown_findings = -math.inf, 0

    def update(state: Progress) -> None:
        nonlocal shown_at, shown_findings
        if state.seconds - shown_at >= _SECONDS_BETWEEN_UPDATES or state.findings != shown_findings:
            shown_at, shown_findings = state.seconds, state.findings
            with _surviving_hang_up():
                live.update(_status(state, time_limit), refresh=True)

    try:
        with _surviving_hang_up():
            live.start(refresh=True)
        yield update
    finally:
        with _surviving_hang_up():
            live.stop()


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
        (counted(state.findings, "finding"), BAD if state.findings else ""),
        rate or f", {counted(state.paths.total, 'path')} ({state.paths.merged:,} merged)",
        f", {state.branches.covered:,}/{state.branches.total:,} branches",
        f" (last new {state.since_new_branch:.0f} s ago)" if is_stale else "",
    )
    return Text.assemble(*status.parts, no_wrap=True, overflow="crop")
