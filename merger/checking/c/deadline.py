"""Holds the build to the check's time limit, and builds nothing that may not run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from merger.checking.options import Options
from merger.checking.running import Check, Unsearched
from merger.debugger.c.confinement import why_not_run
from merger.debugger.limits import Overtime, alarm
from merger.findings import kinds

_GRACE_SECONDS = 1.0
"""A build that is nearly done may finish, so that the report can count its branches."""
_BOUNDS = "stdin_bytes", "arg_count", "arg_bytes", "max_length"


@contextmanager
def building(check: Check, options: Options) -> Iterator[None]:
    def unsearched(reason: str) -> Unsearched:
        bounds = {name: getattr(options, name) for name in _BOUNDS}
        return Unsearched(check.report(kinds.selected(options.checks), bounds, [reason]))

    if reason := why_not_run(options.libraries, options.allow_effects):
        raise unsearched(reason)
    try:
        with alarm(check.deadline + _GRACE_SECONDS):
            yield
    except Overtime:
        check.timed_out = True
        reason = f"the time limit of {options.time_limit:g} s was reached while building"
        raise unsearched(reason) from None
