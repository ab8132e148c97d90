"""The file that an executor shares with its driver. The executor gets these numbers as macros.

It holds control words, a dictionary, the inputs to try and a log. The last two are runs of entries.
"""

from __future__ import annotations

import struct
from enum import IntEnum


class Word(IntEnum):
    """Indices of control words. Work is a count that stands for nanoseconds."""

    RANDOM = 0
    LONGEST_INPUT = 1  # of stdin
    MOST_MEMORY = 2  # in bytes
    READS_STDIN = 3
    PERSISTS = 4  # one process can make many runs
    TOKEN_COUNT = 5

    GIVEN = 6  # how many bytes of entries the inbox holds
    WORK_LIMIT = 7  # the turn ends here, once the inbox is empty
    PATIENCE = 8  # or after this much work without a new branch, beyond what the last one took

    TAKEN = 9  # from here on the executor writes
    LOGGED = 10
    WORK = 11
    PROGRESS = 12  # the work at the last new branch
    RUNS = 13
    LONGEST_RUN = 14  # the most bytes of stdin in one run
    ENDED_TIME = 15  # the processor's nanoseconds, in all but the present worker
    WORKER_TIME = 16
    LEAKING_RUNS = 17  # of the sanitized build: those that allocated more blocks than they freed


class Space(IntEnum):
    """Offsets in bytes. The file is sparse."""

    TOKENS = 4096
    INBOX = 1 << 20
    LOG = 16 << 20
    LOG_END = 144 << 20


class Kind(IntEnum):
    """Of an entry."""

    KEPT = 0  # it took a new branch, or an old one a new number of times
    KNOWN = 1  # likewise, but another executor has worked on it
    FAILED = 2
    HUNG = 3
    OVERSIZED = 4
    ENDED = 5  # by a call that is not made, or by a signal that is no crash


class Field(IntEnum):
    """The texts of an entry. The first PARTS are the input. The lowered program adds the rest."""

    STDIN_PART = 0
    VALUE_PART = 1  # for the sources in turn, as many bytes each as its result has
    OUTCOME_PART = 2  # a byte for each call that may fail
    BLOB_PART = 3  # and those that follow: for arguments, variables, files and sockets in turn
    DRAWS = 10
    FAULT_RECORD = 11
    SIDES = 12  # a bit for each branch that it took


PARTS, FIELDS = Field.DRAWS.value, Field.SIDES + 1
LONGEST_PART = 4096
"""Of those other than stdin."""
LONGEST_TOKEN = 31
"""Each follows its length, in 32 bytes."""
MOST_TOKENS = 8192
ZERO_ANSWER = 1 << 63
"""Among the values, zeros mean a call's usual answer, and this means 0."""
HEADER = struct.Struct(f"=QQI{FIELDS}I")
"""The time of day in nanoseconds, the run's work, its kind, and the size of each field. The fields
follow, padded together to eight bytes."""
DRAW = struct.Struct("=BIIq")
"""Its kind, the sizes of its name and of its bytes, and its value. Those two texts follow."""


def macros() -> list[str]:
    numbers = {item.name: item for group in (Word, Space, Kind, Field) for item in group}
    named = ((name, it) for name, it in {**globals(), **numbers}.items() if isinstance(it, int))
    return [f"-DN_{name}={value:d}ul" for name, value in named]
