"""Has Hypothesis's shrinker make an input simpler."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any

from hypothesis import Verbosity, settings
from hypothesis.internal.conjecture.data import ConjectureData, Status
from hypothesis.internal.conjecture.engine import ConjectureRunner

from merger.debugger.python.native.running import Outcome, Runner
from merger.debugger.python.native.tapes import Plan, Tape
from merger.debugger.python.native.values import Values

_TRIES_FOR_A_HANG = 40


class _Enough(BaseException):
    pass


def shrunk(
    runner: Runner, first: Tape, is_wanted: Callable[[Outcome], bool], tries: int, deadline: float
) -> str:
    """The code of the simplest input that was found. It is empty unless the first is wanted."""
    if not is_wanted(runner.run(first)):
        return ""
    best = first.choices

    def attempt(data: ConjectureData) -> None:
        nonlocal best, tries
        if (tries := tries - 1) < 0 or time.monotonic() > deadline:
            raise _Enough
        outcome = runner.run(data)
        tries -= _TRIES_FOR_A_HANG * (outcome.ending == ("hung",))
        if data.frozen:  # the run has asked for more choices than there are
            return
        if not is_wanted(outcome):
            data.mark_invalid()
        if len(ascii(list(data.choices))) <= len(ascii(best)):
            best = list(data.choices)

    quiet = settings(database=None, verbosity=Verbosity.quiet, backend="hypothesis", phases=())
    engine = ConjectureRunner(attempt, settings=quiet, random=Random(0), ignore_limits=True)
    with suppress(_Enough, Exception):  # it gives up on a target that does not repeat itself
        start: Any = engine.cached_test_function(best)
        engine.shrink(start, lambda result: result.status == Status.VALID)
    outcome, code = runner.described(Tape(Plan(best), Values(Random(0))))
    return code if is_wanted(outcome) else ""
