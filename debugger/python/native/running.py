"""One native run: it starts from the makers' first state, and is cut short if it hangs."""

from __future__ import annotations

import builtins
import dis
import random
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CellType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from hypothesis.errors import HypothesisException, StopTest

from merger.debugger.python import runs
from merger.debugger.python.inputs.entries import Entry
from merger.debugger.python.native import draws, probes, strategies
from merger.debugger.python.prelude import ambient, instances
from merger.debugger.python.surroundings import importing
from merger.debugger.python.tracer import doubts, following, frames, journal, literals, recording
from merger.debugger.python.tracer.primitives import Rejected

SEEDING = "__import__('random').seed(0)"
_RAISE = dis.opmap["RAISE_VARARGS"]
_WAITING_FACTOR = 8
"""A run may wait for so many times as long as it may compute, since the machine may be busy."""
_LONGEST_SLEEP = 0.5
_USUALLY = 1 - 1e-9
_SCALARS = bool, int, float, str, type(None)
_real_sleep = time.sleep

_is_running = False
_slept = 0.0
_spoiled: tuple[str, ...] = ()
"""How the present run ends, whatever the target makes of the exception that should end it."""


class _Hung(BaseException):
    pass


def install() -> None:
    """Before the target is imported, which may take these by name."""
    time.sleep = _sleep
    builtins.input = partial(_input, builtins.input)
    draws.divert(journal.finish, partial(_finish, draws.copy_of(journal.finish)))


def _finish(real: Any, *record: Any) -> None:
    """A maker ends a traced run like this if it has no input to give."""
    if _is_running:
        raise Rejected
    real(*record)


def _input(real: Any, *prompt: object) -> Any:
    return (frames.replacements[real] if _is_running else real)(*prompt)


def _sleep(seconds: Any, /) -> None:
    global _slept
    if not (_is_running and type(seconds) in (int, float) and seconds > 0):
        return _real_sleep(seconds)
    _slept += min(seconds, 1)
    if _slept > _LONGEST_SLEEP:
        _strike(0, None)


def blocked(effect: str) -> None:
    global _spoiled
    _spoiled = "blocked", effect


def _strike(number: int, frame: FrameType | None) -> None:
    """An import takes long only once."""
    global _spoiled
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    if _is_running and not frame:
        _spoiled = ("hung",)
        raise _Hung


class Outcome(NamedTuple):
    ending: tuple[Any, ...]
    """As for a traced run, or else rejected or hung."""
    thrown: tuple[Any, ...] = ()
    """The class of the exception and its line, also if that is no failure."""

    @property
    def counts(self) -> bool:
        """Whether a caller can bring it about."""
        return self.ending[0] in ("ended", "failed")


class Runner:
    def __init__(
        self, entry: Entry, module: ModuleType, report_raises: bool, max_length: int
    ) -> None:
        self._module = module
        self._entry, self._report_raises, self._max_length = entry, report_raises, max_length
        self._own = following.own_paths()
        self._containers, self._cells = _state_of(entry.run)
        self._chance = (importing.GENERATOR if importing.is_seeded else random.Random(0)).getstate()
        self._uses_chance = False
        self._result: object = None
        self._endings: dict[tuple[Any, ...], tuple[int, tuple[Any, ...]]] = {}
        self.may_estimate = False
        """Whether a failure may be given the doubt of one like it, since to find out is slow."""
        self.has_used_strategies = False
        """In the last run."""
        self.patience = 1.0
        """The seconds of CPU time after which a run has hung."""
        for number in signal.SIGPROF, signal.SIGALRM:
            signal.signal(number, _strike)

    def run(self, tape: Any, instead: Callable[[], object] | None = None) -> Outcome:
        global _is_running, _slept, _spoiled
        self._restart(tape)
        _slept, _spoiled, error = 0.0, (), None
        signal.setitimer(signal.ITIMER_PROF, self.patience, self.patience)
        signal.setitimer(signal.ITIMER_REAL, _WAITING_FACTOR * self.patience, self.patience)
        try:
            try:
                _is_running = True
                instances.with_histories = tape.draw_boolean(_USUALLY)
                self._result = (instead or self._entry.run)()
            finally:
                _is_running = False
        except BaseException as raised:
            error, _is_running = raised, False
        self.has_used_strategies = strategies.finish()
        return Outcome(_spoiled) if _spoiled else self._outcome(error)

    def _restart(self, tape: Any) -> None:
        draws.tape = tape
        probes.hits.clear()
        recording.restart()
        doubts.restart()
        ambient.reset(self._max_length)
        if self._uses_chance or strategies.is_describing:
            random.setstate(self._chance)
        for container, saved in self._containers:
            if container != saved:
                container.clear()
                (container.extend if type(container) is list else container.update)(saved)
        for cell, contents in self._cells:
            cell.cell_contents = contents

    def _outcome(self, error: BaseException | None) -> Outcome:
        no_input = Rejected, StopTest, HypothesisException, MemoryError
        if doubts.supposed or isinstance(error, no_input):
            return Outcome(("rejected",))
        if error is None:
            return Outcome(("ended",))
        *_, last = journal.traces(error)
        code = last.tb_frame.f_code
        is_meant = code.co_filename in self._own and code.co_code[last.tb_lasti] == _RAISE
        about_types = error.args[:1] if isinstance(error, TypeError | AttributeError) else ()
        words = (each for each in about_types if type(each) is str)
        key = type(error), *words, *(trace.tb_lineno for trace in journal.traces(error))
        count, ending = self._endings.get(key, (0, ()))
        is_due = _is_due(count)
        if strategies.is_describing and count:  # it repeats a run that may have found out
            is_due = not _is_due(count - 1)
        if is_due or not self.may_estimate:
            ending = runs.ending(error, is_meant, self._report_raises)
        self._endings[key] = count + 1, ending
        return Outcome(ending, (type(error).__name__, last.tb_lineno))

    def answer(self, outcome: Outcome) -> tuple[Any, ...]:
        """What a replay of the last run should tell."""
        if outcome.thrown:
            return "raised", outcome.thrown[0]
        taken = len(probes.hits)
        source = literals.source_of(self._result, self._module)
        del probes.hits[taken:]
        return "returned", source, type(self._result).__name__

    def described(self, tape: Any) -> tuple[Outcome, str]:
        """With the code that repeats the run, which is empty if there is none."""
        code, strategies.is_describing = "", True
        outcome = self.run(tape)
        strategies.is_describing = False
        taken = len(probes.hits)
        if outcome.counts:
            with suppress(Exception):  # a value has no source
                code = self._entry.code()
        del probes.hits[taken:]
        if random.getstate() != self._chance:
            self._uses_chance = True
            code = f"{SEEDING}\n{code}" if code and not importing.is_seeded else code
        return outcome, code


def _is_due(count: int) -> bool:
    """Ever more rarely."""
    return count & (count - 1) == 0 and count not in (1, 2)


def _state_of(run: Any) -> tuple[list[tuple[Any, Any]], list[tuple[CellType, Any]]]:
    """Makers count and remember in their closures, since a traced run has a process to itself.
    What they change begins empty or holds only scalars."""
    containers, cells, pending, seen = [], [], [run], set[int]()
    while pending:
        if id(value := pending.pop()) in seen or type(value) in _SCALARS:
            continue
        seen.add(id(value))
        parts = list(_parts(value))
        if all(type(part) in _SCALARS for part in parts):
            if type(value) in (list, dict, set):
                containers.append((value, value.copy()))
            elif type(value) is CellType and parts:
                cells.append((value, parts[0]))
        pending += parts
    return containers, cells


def _parts(value: Any) -> Iterator[Any]:
    kind = type(value)
    if kind is FunctionType and value.__code__.co_filename.startswith(journal.TRACER):
        yield from value.__closure__ or ()
    elif kind is partial:
        yield from (value.func, *value.args, *value.keywords.values())
    elif kind is CellType:
        with suppress(ValueError):
            yield value.cell_contents
    elif kind is MethodType:
        yield value.__self__
    elif kind is dict:
        yield from (*value, *value.values())
    elif kind in (list, tuple, set):
        yield from value
    elif str(kind.__module__).startswith("merger.debugger.python.prelude"):
        yield vars(value)
