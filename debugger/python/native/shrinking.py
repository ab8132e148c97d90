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
_LARGE = 100_000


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
    values = Values(Random(0))
    for at in range(len(best)):
        for number in _round_numbers(best[at]):
            if is_wanted(
                runner.run(tape := Tape(Plan([*best[:at], number, *best[at + 1 :]]), values))
            ):
                best = tape.choices if len(tape.choices) == len(best) else best
                break
    for choices in best, first.choices:
        outcome, code = runner.described(Tape(Plan(choices), values))
        if code and is_wanted(outcome):
            return code
    return ""


def _round_numbers(choice: Any) -> list[Any]:
    """The smallest number that fails is hard to read, and may pass tomorrow if the clock has a
    part in it."""
    if type(choice) not in (int, float) or not _LARGE < abs(choice) < 1e300:
        return []
    unit = 10 ** (len(str(int(abs(choice)))) - 1) * (1 if choice > 0 else -1)
    return [type(choice)(n * unit) for n in (10, int(choice // unit) + 1) if choice != unit]
