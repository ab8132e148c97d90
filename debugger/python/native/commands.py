"""What the child for native runs does with the driver's commands."""

from __future__ import annotations

import fcntl
import marshal
import os
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from random import Random
from types import FunctionType, ModuleType
from typing import Any, NoReturn

from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.internal import charmap

from merger.debugger.python.inputs.annotations import elsewhere
from merger.debugger.python.inputs.entries import Entry
from merger.debugger.python.native import draws, probes, running, strategies
from merger.debugger.python.native.fuzzing import Fuzzer, places_of, solved_tape
from merger.debugger.python.native.instrumenting import instrument
from merger.debugger.python.native.running import Outcome, Runner
from merger.debugger.python.native.shrinking import shrunk
from merger.debugger.python.native.tapes import Plan, Tape
from merger.debugger.python.native.tidying import tidied
from merger.debugger.python.native.values import Values
from merger.debugger.python.properties.given import keep_storage_away
from merger.debugger.python.protocol import Shrink, Turn, send
from merger.debugger.python.tracer import journal

_FAR_DESCRIPTOR = 500
"""A small number is a likely input, and `open` takes it for a descriptor."""
_PATIENCE_TO_SHRINK = 0.2
_TOOLS = frozenset(("hypothesis", "pytest", "_pytest", "atheris", "merger"))
_LARGEST_TESTED = 1_000_000
"""In bytes. A larger package is more likely a tool, such as NumPy, and slow to instrument."""


def _tested_by(module: ModuleType) -> Iterator[str]:
    """The files of the packages from which it has taken something."""
    named = (it for it in vars(module).values() if isinstance(it, ModuleType | type | FunctionType))
    packages = {str(getattr(it, "__module__", it.__name__)).partition(".")[0] for it in named}
    for package in sorted(packages - _TOOLS - sys.stdlib_module_names):
        inside = (it for name, it in sys.modules.items() if name.partition(".")[0] == package)
        files = [vars(it).get("__file__") or "" for it in inside if type(it) is ModuleType]
        files = [file for file in files if file.endswith(".py")]
        yield from files if sum(map(os.path.getsize, files)) <= _LARGEST_TESTED else ()


class Native:
    """Made before the target is imported. `settings` has the bounds of native runs."""

    blocked, drawing = staticmethod(running.blocked), staticmethod(strategies.unless_solved)

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        set_hypothesis_home_dir(os.devnull)  # where it can write nothing
        draws.divert(elsewhere, strategies.for_type)
        draws.install(settings["max_char"], settings["max_int_bits"])
        probes.install()
        running.install()

    def classify_characters(self, cached: bytes) -> bytes:
        """Hypothesis is slow at it. Returns what to cache, unless `cached` has served."""
        version = unicodedata.unidata_version.encode() + b"\0"
        if cached.startswith(version):
            charmap._charmap = marshal.loads(cached[len(version) :])
            return b""
        return version + marshal.dumps(charmap.charmap())

    def after_import(self) -> None:
        keep_storage_away()
        strategies.load_plugins()

    def prepare(
        self, entry: Entry, module: ModuleType, needed: Iterable[ModuleType], is_property: bool
    ) -> None:
        """What a property tests is worth covering too."""
        files = [str(each.__file__) for each in needed]
        instrument([*files, *(_tested_by(module) if is_property else ())])
        self._module, self._seeds = module, entry.find_seeds()
        report_raises = is_property or self._settings["report_raises"]
        self._runner = Runner(entry, module, report_raises, self._settings["solver_length"])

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
        journal.finish("turned", *fuzzer.take_turn(self._seeds, longest))

    def _shrink(self, order: Shrink, longest: int) -> tuple[str, list[Any]]:
        def is_wanted(outcome: Outcome) -> bool:
            if order.failure:
                return bool(outcome.ending[1:] == order.failure)
            is_same = outcome.counts and outcome.ending[0] != "failed"
            return is_same and set(places_of(set(probes.hits))).issuperset(order.places)

        values, self._runner.patience = Values(Random(0)), _PATIENCE_TO_SHRINK
        first = Tape(Plan(order.choices), values)
        if order.is_solved:
            first = solved_tape(order.choices, values, longest)
        code = shrunk(self._runner, first, is_wanted, order.tries, order.deadline)
        places = places_of(set(probes.hits))

        def fails(call: Callable[[], object]) -> bool:
            ending = self._runner.run(Tape(Plan([True]), values), call).ending
            return bool(ending[:4] == ("failed", *order.failure[:3]))

        return tidied(code, vars(self._module), fails) if code and order.failure else code, places
