"""What the child for native runs does with the driver's commands."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterable
from random import Random
from types import ModuleType
from typing import Any, NoReturn

from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.internal.charmap import charmap

from merger.debugger.python.inputs.entries import Entry
from merger.debugger.python.native import draws, probes, running, strategies
from merger.debugger.python.native.fuzzing import Fuzzer, places_of, solved_tape
from merger.debugger.python.native.instrumenting import instrument
from merger.debugger.python.native.running import Outcome, Runner
from merger.debugger.python.native.shrinking import shrunk
from merger.debugger.python.native.tapes import Plan, Tape
from merger.debugger.python.native.values import Values
from merger.debugger.python.protocol import Shrink, Turn, send
from merger.debugger.python.tracer import following, frames, journal

_FAR_DESCRIPTOR = 500
"""A small number is a likely input, and `open` takes it for a descriptor."""
_PATIENCE_TO_SHRINK = 0.2


class Native:
    """Made before the target is imported. `settings` has the bounds of native runs."""

    blocked = staticmethod(running.blocked)

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        set_hypothesis_home_dir(os.devnull)  # where it can write nothing
        draws.install(settings["max_char"], settings["max_int_bits"])
        probes.install()
        running.install()
        charmap()

    def after_import(self) -> None:
        set_hypothesis_home_dir(os.path.join(os.environ["TMPDIR"], ".merger"))
        strategies.load_plugins()

    def enrol(self, module: ModuleType, is_own: bool) -> None:
        """As if it were followed, so that its inputs are made as for the search."""
        if is_own:
            frames.own_files.add(len(following.files))
        following.files.append(str(module.__file__))
        frames.modules.append(module)

    def prepare(self, entry: Entry, report_raises: bool) -> None:
        instrument(following.files)
        self._entry = entry
        self._runner = Runner(entry, report_raises, self._settings["solver_length"])

    def run(self, command: str, given: Any, records: int, others: Iterable[int]) -> NoReturn:
        output = fcntl.fcntl(records, fcntl.F_DUPFD, _FAR_DESCRIPTOR)
        for descriptor in records, *others:
            os.close(descriptor)
        journal.start(output, -1, None)
        journal.stop_recording()
        longest = self._settings["solver_length"]
        if command == "shrink":
            journal.finish("shrunk", *self._shrink(Shrink(*given), longest))
        fuzzer = Fuzzer(self._runner, Turn(*given), lambda *record: send(output, [record]))
        journal.finish("turned", *fuzzer.take_turn(getattr(self._entry, "seeds", ()), longest))

    def _shrink(self, order: Shrink, longest: int) -> tuple[str, list[Any]]:
        def is_wanted(outcome: Outcome) -> bool:
            if order.failure:
                return outcome.ending[1:] == order.failure
            is_same = outcome.counts and outcome.ending[0] != "failed"
            return is_same and set(places_of(set(probes.hits))).issuperset(order.places)

        values, self._runner.patience = Values(Random(0)), _PATIENCE_TO_SHRINK
        first = Tape(Plan(order.choices), values)
        if order.is_solved:
            first = solved_tape(order.choices, values, longest)
        code = shrunk(self._runner, first, is_wanted, order.tries, order.deadline)
        return code, places_of(set(probes.hits))
