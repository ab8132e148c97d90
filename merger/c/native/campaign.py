"""The executors of one check, and the corpus that they share."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor as Threads
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from merger.c.building.settings import Settings
from merger.c.native import tuning
from merger.c.native.crashes import finding_from
from merger.debugger.c.native.dictionary import own_part, tokens_in
from merger.debugger.c.native.executor import Entry, Executor, Parts, Program
from merger.debugger.c.native.layout import Field, Kind, Word
from merger.debugger.c.native.sanitized import VARIABLES, Sanitized, build_sanitized
from merger.debugger.tools import POLL_SECONDS, RunLimits
from merger.findings.finding import Finding
from merger.findings.native import Native
from merger.findings.safe import c_string
from merger.frontend.c.syntax.preprocess import entered
from merger.frontend.entries import FUZZ_TARGET

if TYPE_CHECKING:
    from merger.c.building.lowering import Built

_DECISION = re.compile(r"\b(?:if|for|while|case)\b")
_MAIN = re.compile(r"\bint\s+main\s*\(")
_NANOSECONDS = 10**9
_SHOWN = 40
_FIRST_ALLOCATIONS = 1000
"""So many runs may allocate what is meant to last, since each new worker starts afresh."""
_LOSSES = {
    Kind.HUNG: "was still going after a second",
    Kind.OVERSIZED: "was stopped at the memory limit (--memory-limit)",
    Kind.ENDED: "was ended by a signal, or at a call that opens a file or has an effect",
}
_STATEFUL = (
    "a native run failed after other runs in its process, but not alone: "
    "the harness keeps state between calls"
)
_LEAKING = "many native runs did not free all that they allocated; try --checks default,memory-leak"


@dataclass(frozen=True)
class Aims:
    """`longest` is the most bytes of stdin that a run may get."""

    seeds: Sequence[bytes]
    longest: int
    random_seed: int


def _decisions(texts: Mapping[str, str]) -> int:
    return sum(len(_DECISION.findall(own_part(text))) for text in texts.values())


class Campaign:
    """A large harness gets a `fast` executor, on its sanitized build. The `checking` one, on the
    lowered program, runs all that any other keeps, since only it knows the search's goals."""

    def __init__(self, settings: Settings, aims: Aims, scratch: Path) -> None:
        self._settings, self.aims, self._scratch = settings, aims, scratch
        self._stack, self._created = ExitStack(), time.monotonic()
        self._programs: dict[Executor, Program] = {}
        self._texts: Mapping[str, str] = {}
        self.sanitized: Sanitized | None = None
        self.fast: Executor | None = None
        self.checking: Executor | None = None
        self._spares: list[Executor] = []
        """Those of further jobs. They need not wait for their turns."""
        self._first_run: float | None = None
        """The seconds until it began."""
        self._corpus: dict[bytes, int] = {}
        """Each kept stdin, with the time of day at which it was found, in nanoseconds."""
        self.lost: list[Entry] = []
        """The runs of the sanitized build that did not end well, until they are looked into."""
        self._kept: list[Parts] = []
        self._notes: dict[str, None] = {}

    # Before the analysis

    def may_start_early(self, texts: Mapping[str, str]) -> bool:
        """Whether it looks like a large harness. The sanitized build would run the body of an input
        function."""
        self._texts, settings = texts, self._settings
        if settings.input_functions or not any(FUZZ_TARGET in text for text in texts.values()):
            return False
        is_entry = settings.entry == "main" and not any(map(_MAIN.search, texts.values()))
        is_entry |= settings.entry == FUZZ_TARGET
        return is_entry and _decisions(texts) >= tuning.MANY_DECISIONS

    def start_early(self, flags: Mapping[str, Sequence[str]], pool: Threads) -> bool:
        """Returns whether the sanitized build is running."""
        libraries, is_named = self._settings.link_flags(), self._settings.entry == FUZZ_TARGET
        self.sanitized = build_sanitized(
            self._texts, flags, libraries, self._scratch, pool, ignores_main=is_named
        )
        if not self.sanitized:
            return False
        self.fast = self._start(replace(self._program(self.sanitized.path), variables=VARIABLES))
        self.fast.give((seed,) for seed in self.aims.seeds)
        self.wait(self.fast, lambda: None)
        seconds = tuning.OPENING_FOR_A_DECISION * _decisions(self._texts)
        self._begin(self.fast, seconds, tuning.OPENING_PATIENCE)
        return True

    # After it

    def start_checking(self, built: Built) -> Executor:
        externals = [it for it in built.plan.program.externals if it.is_function]
        effects = list(map(built.plan.library.effects, externals))
        changing = sum(item.size for item in built.plan.program.globals if not item.read_only)
        # A stream keeps its orientation.
        is_wide = any(re.search(r"wprintf|(get|put)w[cs]", it.name) for it in externals)
        program = replace(
            self._program(built.lowered.path),
            words=["native"],
            reads_stdin=any(it.reads_stdin for it in effects),
            persists=not (is_wide or changing > tuning.MOST_RESTORED_BYTES),
        )
        self.checking = self._start(program)
        self.checking.give(
            ((seed,) for seed in self.aims.seeds), Kind.KNOWN if self.fast else Kind.KEPT
        )
        return self.checking

    def add_spares(self, count: int) -> None:
        first = self.fast or self.checking
        assert first
        while len(self._spares) < count:
            self._spares.append(self._start(self._programs[first]))
            self._spares[-1].give(self._kept, Kind.KNOWN)

    def turn(
        self, executor: Executor, seconds: float, tick: Callable[[], None], patience: float = 1e9
    ) -> None:
        """Ends after so many seconds of counted work, or `patience` of them without progress."""
        self.wait(executor, tick)
        self._begin(executor, seconds, patience)
        self.wait(executor, tick)

    def wait(self, executor: Executor, tick: Callable[[], None]) -> None:
        given_up = time.monotonic() + tuning.LONGEST_START
        while not executor.wait(POLL_SECONDS):
            tick()
            self.keep_spares_busy()
            if not executor[Word.WORK_LIMIT] and time.monotonic() > given_up:
                executor.stop(has_failed=True)

    def keep_spares_busy(self) -> None:
        for spare in self._spares:
            if spare.wait(0):
                self._begin(spare, tuning.SPARE_TURN, 1e9)

    def gather(self) -> list[Entry]:
        """Passes on what each executor has found. Returns the checking one's entries."""
        checked = []
        for source, program in self._programs.items():
            for entry in source.take():
                if entry.kind <= Kind.KNOWN and program.reads_stdin:
                    self._corpus.setdefault(entry.fields[Field.STDIN_PART], entry.time)
                if source is self.checking:
                    checked.append(entry)
                elif entry.kind > Kind.KNOWN and self._is_sanitized(program):
                    self.lost.append(entry)
                if entry.kind == Kind.KEPT:
                    self._kept.append(entry.parts)
                    self._share(entry.parts, source)
                elif entry.kind > Kind.KNOWN and self.checking and source is not self.checking:
                    self.checking.give([entry.parts], Kind.KNOWN)
        return checked

    def stop(self) -> list[Entry]:
        """Returns as `gather` does."""
        for executor in self._programs:
            executor.stop()
        return self.gather()

    def close(self) -> None:
        self._stack.close()

    # For the report

    def finding_on(self, entry: Entry, limits: RunLimits) -> Finding | None:
        """On one of the `lost` runs."""
        assert self.sanitized
        data = entry.fields[Field.STDIN_PART]
        if entry.kind != Kind.FAILED:
            self.note_loss(entry)
        elif not (crash := self.sanitized.crash_on(data, limits)):
            self.note(_STATEFUL)
        elif crash.symptom.text == "stack-overflow":  # the lowered program knows the real sizes
            self.note("a native run used up its stack, whose frames AddressSanitizer makes larger")
        else:
            headers = (name for text in self._texts.values() for name in entered(own_part(text)))
            return finding_from(crash, data, [*headers, *self._texts])
        return None

    def note(self, text: str) -> None:
        self._notes[text] = None

    def note_loss(self, entry: Entry) -> None:
        data = entry.fields[Field.STDIN_PART]
        shown = f", on stdin {c_string(data[:_SHOWN])}{'...' * (len(data) > _SHOWN)}" * bool(data)
        self.note(f"a native run {_LOSSES.get(entry.kind, _LOSSES[Kind.ENDED])}{shown}")

    @property
    def kept(self) -> int:
        return len(self._kept)

    @property
    def work(self) -> float:
        """Of the executor that leads, in seconds."""
        first = self.fast if self.fast and self.fast.is_alive else self.checking
        return first[Word.WORK] / _NANOSECONDS if first else 0.0

    @property
    def runs(self) -> int:
        return sum(executor[Word.RUNS] for executor in self._programs)

    def summary(self) -> Native:
        executors, notes = self._programs, list(self._notes)
        notes += {f"{it.refused} was blocked in a native run" for it in executors if it.refused}
        if any(executor[Word.LEAKING_RUNS] > _FIRST_ALLOCATIONS for executor in executors):
            notes += [_LEAKING] * ("memory-leak" not in self._settings.kinds)
        if any(executor.has_failed for executor in executors):
            notes.append("native runs could not go on, since the program did not get to its entry")
        return Native(
            runs=self.runs,
            seconds=sum(executor.seconds for executor in executors),
            first_run=self._first_run,
            longest=max((executor[Word.LONGEST_RUN] for executor in executors), default=0),
            corpus=dict(self._corpus),
            notes=tuple(notes),
        )

    def _share(self, parts: Parts, source: Executor) -> None:
        """The fast executor does the work on the checking one's finds."""
        for other, program in self._programs.items():
            if other is not source:
                kind = Kind.KEPT if (source, other) == (self.checking, self.fast) else Kind.KNOWN
                other.give([parts[:1] if self._is_sanitized(program) else parts], kind)

    def _is_sanitized(self, program: Program) -> bool:
        return self.sanitized is not None and program.path == self.sanitized.path

    def _program(self, path: Path) -> Program:
        tokens = tokens_in(self._texts.values())
        return Program(path, tokens, self.aims.longest, self._settings.memory_limit)

    def _start(self, program: Program) -> Executor:
        seed = self.aims.random_seed * 4099 + len(self._programs)
        executor = self._stack.enter_context(closing(Executor(program, seed)))
        self._programs[executor] = program
        return executor

    def _begin(self, executor: Executor, seconds: float, patience: float) -> None:
        executor.begin(int(seconds * _NANOSECONDS), int(patience * _NANOSECONDS))
        if self._first_run is None and executor.is_alive:
            self._first_run = time.monotonic() - self._created
