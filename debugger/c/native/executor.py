"""The driver's side of one executor: its process, its turns and its log."""

from __future__ import annotations

import mmap
import os
import select
import signal
import socket
import subprocess
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path

from merger.debugger.c.native.layout import (
    FIELDS,
    HEADER,
    LONGEST_TOKEN,
    PARTS,
    Field,
    Kind,
    Space,
    Word,
)
from merger.debugger.confinement.supervisor import Supervisor
from merger.debugger.tools import TARGET_ENVIRONMENT, file_in_memory, working_folder

Parts = tuple[bytes, ...]
"""One input, in the first fields of an entry. Any that are missing are empty."""
_PARTING_SECONDS = 0.2


@dataclass(frozen=True)
class Entry:
    kind: Kind
    time: int
    """Of day, in nanoseconds."""
    work: int
    fields: tuple[bytes, ...]

    @property
    def parts(self) -> Parts:
        return self.fields[:PARTS]

    @property
    def sides(self) -> int:
        return int.from_bytes(self.fields[Field.SIDES], "little")


@dataclass(frozen=True)
class Program:
    """A file that holds the executor, and how it is to be run."""

    path: Path
    tokens: Sequence[bytes]
    longest: int
    """The most bytes of stdin."""
    memory_limit: int
    """In MiB."""
    words: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    reads_stdin: bool = True
    persists: bool = True


class Executor:
    """It works only during a turn. It is always confined, and may write to no folder: an effect
    that the user allows once is not wanted a million times."""

    def __init__(self, program: Program, seed: int) -> None:
        self._waiting: deque[bytes] = deque()
        self._read = 0
        self.is_busy, self.is_alive = True, True
        """It is busy until it has started, and from the beginning of each turn to its end."""
        self.has_failed = False
        with ExitStack() as stack:
            file = stack.enter_context(open(file_in_memory("executor"), "r+b"))
            file.truncate(Space.LOG_END)
            self._bytes = stack.enter_context(mmap.mmap(file.fileno(), 0))
            self._words = stack.enter_context(memoryview(self._bytes).cast("Q"))
            self._describe(program, seed)
            self._supervisor = stack.enter_context(closing(Supervisor(None, forks=True)))
            self._channel, theirs = socket.socketpair()
            stack.enter_context(self._channel)
            with theirs:
                self._process = stack.enter_context(
                    self._start(program, theirs.fileno(), file.fileno())
                )
            stack.callback(self._kill)
            self._stack = stack.pop_all()

    def _describe(self, program: Program, seed: int) -> None:
        words = self._words
        words[Word.RANDOM] = seed * 0x9E3779B97F4A7C15 % 2**64
        words[Word.LONGEST_INPUT], words[Word.MOST_MEMORY] = (
            program.longest,
            program.memory_limit << 20,
        )
        words[Word.READS_STDIN], words[Word.PERSISTS] = program.reads_stdin, program.persists
        words[Word.TOKEN_COUNT] = len(program.tokens)
        tokens = (bytes([len(it)]) + it.ljust(LONGEST_TOKEN, b"\0") for it in program.tokens)
        self._put(Space.TOKENS, b"".join(tokens))

    def _start(self, program: Program, *descriptors: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            ["program", *map(str, descriptors), *program.words],
            executable=program.path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=working_folder(program.path.parent),
            env={**TARGET_ENVIRONMENT, **program.variables, **self._supervisor.variables},
            pass_fds=(*descriptors, *self._supervisor.inherited),
            start_new_session=True,
        )

    def __getitem__(self, word: Word) -> int:
        return self._words[word]

    @property
    def seconds(self) -> float:
        """Of a processor."""
        return (self[Word.ENDED_TIME] + self[Word.WORKER_TIME]) / 1e9

    @property
    def refused(self) -> str | None:
        """The effect for which a run was last ended."""
        return self._supervisor.refused

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting) and self.is_alive

    def give(self, inputs: Iterable[Parts], kind: Kind = Kind.KEPT) -> None:
        """They are run first in the turns to come."""
        for parts in inputs:
            sizes, data = [*map(len, parts), *[0] * (FIELDS - len(parts))], b"".join(parts)
            self._waiting.append(HEADER.pack(0, 0, kind, *sizes) + data + bytes(-len(data) % 8))

    def begin(self, work: int, patience: int = 1 << 62) -> None:
        """Starts a turn, unless one is going on."""
        if self.is_busy or not self.is_alive:
            return
        given = bytearray()
        while self._waiting and len(given) + len(self._waiting[0]) <= Space.LOG - Space.INBOX:
            given += self._waiting.popleft()
        self._put(Space.INBOX, given)
        words, self.is_busy = self._words, True
        words[Word.TAKEN], words[Word.GIVEN] = 0, len(given)
        words[Word.WORK_LIMIT], words[Word.PATIENCE] = words[Word.WORK] + work, patience
        with suppress(OSError):  # waiting shows that it is gone
            self._channel.send(b".")

    def wait(self, seconds: float) -> bool:
        """Whether it is done, by then."""
        if self.is_busy and select.select([self._channel], [], [], seconds)[0]:
            self.is_busy = self.is_alive = False
            with suppress(OSError):
                self.is_alive = bool(self._channel.recv(1))
            self.has_failed = not self.is_alive
            # Not before, since the program's constructors run in the same process.
            self._supervisor.fork_server = self._process.pid
        return not self.is_busy

    def take(self) -> Iterator[Entry]:
        """The entries that were logged since the last call. It may be running."""
        end = min(self[Word.LOGGED], Space.LOG_END - Space.LOG - HEADER.size)
        while self._read < end:
            time, work, kind, *sizes = HEADER.unpack_from(self._bytes, Space.LOG + self._read)
            starts = list(accumulate(sizes, initial=Space.LOG + self._read + HEADER.size))
            self._read = starts[-1] + -starts[-1] % 8 - Space.LOG
            if kind < len(Kind):  # a run that has gone wild can write anywhere
                fields = tuple(self._bytes[start:stop] for start, stop in pairwise(starts))
                yield Entry(Kind(kind), time, work, fields)

    def stop(self, has_failed: bool = False) -> None:
        """Its log and its counts can still be read."""
        self._kill()
        self.has_failed |= has_failed
        self.is_busy = self.is_alive = False

    def close(self) -> None:
        self._stack.close()

    def _put(self, at: int, data: bytes | bytearray) -> None:
        self._bytes[at : at + len(data)] = data

    def _kill(self) -> None:
        """A busy server first gets a moment to reap its worker."""
        with suppress(ProcessLookupError):
            if self.is_busy:
                os.kill(self._process.pid, signal.SIGTERM)
                select.select([self._channel], [], [], _PARTING_SECONDS)
            os.killpg(self._process.pid, signal.SIGKILL)
