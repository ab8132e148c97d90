"""Reports as HTML pages that need no other file. Each loads only what its own page needs."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from merger.checking.options import Options
from merger.checking.report import Report

if TYPE_CHECKING:
    from merger.checking.running import OnProgress

__all__ = ["check_page"]


def check_page(
    targets: Sequence[str], options: Options, progress: OnProgress | None = None
) -> tuple[Report, Callable[[Sequence[Sequence[str]]], str]]:
    """Runs the same search as `check`. Gives its report, and a function that writes the page,
    given the words of each finding's replay command, or no words if it has none."""
    from merger.checking.api import check
    from merger.checking.running import REPORTS_GRACE, WATCHER
    from merger.debugger.limits import Overtime, alarm
    from merger.reports.explain.sketch import Sketcher

    sketcher, deadline = Sketcher(), time.monotonic() + options.time_limit
    is_shared = options.jobs > 1 or options.scheduler is not None
    token = WATCHER.set(WATCHER.get() if is_shared else sketcher.watch)
    try:
        report = check(targets, options, progress=progress)
    finally:
        WATCHER.reset(token)

    def page(replays: Sequence[Sequence[str]]) -> str:
        from merger.reports.html.check import write

        if is_shared:
            return write(targets, options, report, None, replays)
        with suppress(Overtime), alarm(deadline + REPORTS_GRACE):
            return write(targets, options, report, sketcher.sketches, replays)
        return write(targets, options, report, (), replays)

    return report, page
