"""The native runs of one entry: their child, and what they have learnt so far."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from merger.debugger.python.protocol import Shrink, Turn
from merger.debugger.python.session import ChildLost, Entry, Session
from merger.engine.strategies.stopping import Stopping
from merger.engine.tuning import UNCOUNTED
from merger.findings.finding import Finding
from merger.findings.native import Native
from merger.frontend.source import InputError
from merger.python.native import tuning

Failure = tuple[str, str, int, str]
"""The exception's class, the file, the line, and the doubt about the input."""
_POLL_SECONDS = 0.05


class Covering(NamedTuple):
    """An input that is the simplest yet for the `best` of its `places`."""

    code: str
    choices: list[Any]
    best: list[Any]
    places: list[Any]
    answer: tuple[Any, ...]
    """What it has returned or raised, after whatever ran before it in that process."""


@dataclass
class Yield:
    """Of one turn. It is filled as the turn goes, so that it survives the time limit."""

    coverings: list[Covering] = field(default_factory=list)
    failures: dict[Failure, tuple[str, list[Any]]] = field(default_factory=dict)
    """With the code and the choices of the simplest input."""


@dataclass
class _Memory:
    lessons: dict[Entry, list[bytes]] = field(default_factory=dict)
    """An entry that gets more time later goes on where it was."""
    samples: dict[Any, list[Any]] = field(default_factory=dict)
    doubtful: dict[tuple[str, str, int], Finding] = field(default_factory=dict)
    """Many entries meet the same ones, and one input is enough for each."""
    shrunk: set[Failure] = field(default_factory=set)
    """A report keeps the first input of a failure that many entries have, so others get less."""


_memories: WeakKeyDictionary[Session, _Memory] = WeakKeyDictionary()


class Campaign:
    """`bounds` are the settings in which the child for native runs differs from the search's."""

    def __init__(self, session: Session, entry: Entry, bounds: dict[str, Any], seed: int) -> None:
        self._session, self._entry, self._bounds, self._seed = session, entry, bounds, seed
        self._memory = _memories.setdefault(session, _Memory())
        self._lessons = self._memory.lessons.setdefault(entry, [])
        self.doubtful = self._memory.doubtful
        self._child: Session | None = None
        self.refusal = ""
        """Why there are no native runs, or no more."""
        self.notes: dict[str, None] = {}
        self.runs, self.work, self._seconds, self._turns = 0, 0.0, 0.0, 0
        self._work_when_useful, self._is_exhausted = 0.0, False
        self._is_wary = False
        self._first_run: float | None = None

    def report(self, started: float) -> Native:
        first = self._first_run and self._first_run - started
        notes = tuple(self.notes)
        return Native(runs=self.runs, seconds=self._seconds, first_run=first, notes=notes)

    def is_stalled(self, patience: float) -> bool:
        is_long = self.work > tuning.STALLED_AFTER * self._work_when_useful + patience
        return is_long or self._is_exhausted or bool(self.refusal)

    def forget(self) -> None:
        self._memory.lessons.pop(self._entry, None)

    @property
    def is_warm(self) -> bool:
        return bool(self._child)

    def warm_up(self) -> None:
        """Lets the child get ready beside whatever this process does next."""
        if not self._child and not self.refusal:
            try:
                self._child = self._session.native(self._bounds)
                with suppress(ChildLost):  # waiting for it will tell why
                    self._child.begin_preparing(self._entry, self._session.own_paths)
            except InputError as error:
                self._give_up(error)

    def start(self, tick: Callable[[], None]) -> bool:
        """Whether native runs can be made. If `tick` raises, the next call goes on from there."""
        self.warm_up()
        try:
            while self._child and not self.refusal and not self._child.is_ready(_POLL_SECONDS):
                tick()
        except InputError as error:
            self._give_up(error)
        self.refusal = self.refusal or (self._child and self._child.refusal) or ""
        return not self.refusal

    def _give_up(self, error: InputError) -> None:
        self.refusal = str(error)
        self.notes[f"no native runs were made: {error}"] = None

    def turn(
        self, into: Yield, seconds: float, stopping: Stopping, solved: Sequence[Any], settled: Any
    ) -> tuple[float, bool]:
        """Returns its work, and whether it has learnt anything. It ends at the deadline."""
        assert self._child
        self._child.poll, deadline = stopping.on_tick, stopping.deadline
        self._turns += 1
        seed = hash((self._seed, self._turns, len(self._lessons)))
        known = self._lessons, [*solved], [*settled], self._memory.samples
        turn = Turn(seed, seconds, deadline, *known, self._is_wary)
        started = time.monotonic()
        silence = min(UNCOUNTED * seconds, max(deadline - started, 0)) + tuning.SILENCE
        work, is_useful, self._first_run = 0.0, False, self._first_run or started
        try:
            record = self._child.run_alone("turn", tuple(turn), silence)
            while record[0] in ("lesson", "samples", "covered", "failed", "set aside"):
                is_useful |= self._take(into, record)
                record = self._child.take(silence)
            work = self._end(record)
        except ChildLost as loss:
            self.refusal = str(loss)
        finally:
            self._seconds += time.monotonic() - started
        work = work or max(seconds, time.monotonic() - started)
        self.work += work
        if is_useful:
            self._work_when_useful = self.work
        return work, is_useful

    def _take(self, into: Yield, record: tuple[Any, ...]) -> bool:
        match record:
            case "lesson", lesson, is_news:
                self._lessons.append(lesson)
                return bool(is_news)
            case "samples", pattern, samples:
                self._memory.samples[pattern] = samples
            case "covered", *parts:
                into.coverings.append(Covering(*parts))
            case "failed", failure, code, choices:
                into.failures[failure] = code, choices
            case "set aside", "blocked", effect:
                self._note(f"came to an effect, such as {self._session.unmirrored(effect)}")
            case "set aside", "hung":
                self._note("took too long, and were cut short")
        return False

    def _end(self, record: tuple[Any, ...]) -> float:
        match record:
            case "turned", runs, distinct, work:
                self.runs += runs
                self._is_exhausted = distinct < tuning.FEW_INPUTS * runs
                return float(work)
            case "blocked", effect:
                self._note(f"came to an effect, such as {effect}")
            case ("hung",):
                self._is_wary = True
                self._note("took too long, and were cut short")
            case "broken", reason:  # the target shares the process, and may have wrecked it
                self._note(f"could not go on, after {reason.strip().splitlines()[-1]}")
            case _:
                self._note("ended the interpreter")
        return 0.0

    def _note(self, what: str) -> None:
        text = f"some native runs of {self._entry.name} {what}"
        if not any(note.startswith(text.partition(",")[0]) for note in self.notes):
            self.notes[text] = None

    def shrunk(self, order: Shrink) -> tuple[str, list[Any]]:
        """The code of a simpler input and its places. There is no code if it was not found."""
        assert self._child
        if order.failure in self._memory.shrunk:
            order = order._replace(tries=min(order.tries, tuning.TRIES_FOR_A_DOUBT))
        self._memory.shrunk.update([order.failure] * bool(order.failure))
        now, silence = time.monotonic(), tuning.LONGEST_SHRINKING + tuning.SILENCE
        seconds = tuning.SHARE_FOR_SHRINKING * (order.deadline - now)
        order = order._replace(deadline=now + min(seconds, tuning.LONGEST_SHRINKING))
        self._child.poll = lambda: None
        try:
            match self._child.run_alone("shrink", tuple(order), silence):
                case "shrunk", code, places:
                    return code, places
                case ("broken", _) as record:
                    self._end(record)
        except ChildLost as loss:
            self.refusal = str(loss)
        return "", []
