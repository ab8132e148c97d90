"""The numbers that the driver and the C runtime share. The runtime gets them as macros.

One file, mapped by both, holds control words, flags, the forced values, and the journal. The
journal is a run of records of 64-bit words. A record's first word is `code << 32 | length << 4 |
tag`, and `length` more words follow.
"""

from __future__ import annotations

from enum import IntEnum


class Control(IntEnum):
    """Indices of words."""

    SKIP = 0  # how many events repeat a known prefix
    USED = 1  # how many words of the journal are written
    PAUSE_AT = 2
    VALUE_COUNT = 3
    UNWRITTEN = 4  # each byte of a variable or a block that the program has not set
    JOINS = 5  # whether the entrances and outlets of regions are events
    LISTS = 6  # whether the run lists its objects when it has repeated the prefix


class Area(IntEnum):
    """Offsets in bytes. The file is sparse."""

    SEEN = 4096  # a flag for each branch that need not be reported
    WANTS_BYTES = 16 << 20  # a flag for each site
    VALUES = 32 << 20
    JOURNAL = 96 << 20
    FILE_SIZE = 224 << 20


class Tag(IntEnum):
    EVENT = 0  # code: twice the site, plus 1 for a branch taken or a call returned
    RESULT = 1
    COVER = 2
    FRAME = 3
    RESUMED = 4
    NOTE = 5
    GAVE_UP = 6
    FAULT = 7
    LISTED = 8  # code: where the object was allocated
    LIST_END = 9


class Entry(IntEnum):
    """The kinds of entry in the table of tracepoints, and three flags."""

    PLAIN = 0
    DECISION = 1  # its first item is the condition
    OUTCOME = 2
    COMPARISON = 3  # of two items, or of one with a constant in two words
    KEYED = 4
    LAST = 8  # of those that one call writes
    OF_REGION = 16


class Item(IntEnum):
    """The forms of an entry's item that is not a number of so many bytes."""

    POINTER = 0
    OBJECT = 17


class Status(IntEnum):
    """Of the object behind a pointer."""

    FORGOTTEN = 0  # dead so long that its name is gone
    ALIVE = 1
    DEAD = 2
    NO_OBJECT = 3


class Note(IntEnum):
    """Things that the runtime cannot check or will not do."""

    FOREIGN_MEMORY = 0
    FOREIGN_CALL = 1
    UNRELATED_POINTERS = 2
    UNCHECKED_FORMAT = 3
    BLOCKED = 4
    TOO_LARGE = 5
    NO_ADDRESS_SPACE = 6
    OVERWRITTEN = 7
    REFUSED = 8
    UNMODELLED = 9
    MISMATCHED_CALL = 10


NO_SITE = 2**32 - 1
NULL_PAGE = 1 << 21
"""Addresses below this count as null. No program is loaded so low."""
STDIN = 1 << 62
"""The name of the object that `stdin` points to."""
LARGEST_OBJECT = 1 << 35
"""A request for a larger block fails."""
LARGEST_ACCESS = 1 << 30
"""Of one call, and the size of the largest local."""
LARGEST_COPY = 1 << 22
LONGEST_STDIN = 1 << 16
DEEPEST_STACK = 64
"""How many callers a fault's record lists."""
TRAIL_FACTOR = 0x100000001B3
"""Of the hash of a run's events. It is FNV's prime."""


def macros() -> dict[str, int]:
    """Each of the numbers above, under its name in C."""
    from merger.frontend.c.ir import WINDOW_BITS  # this module is loaded before gcc starts

    groups = Control, Area, Tag, Entry, Item, Status, Note
    numbers = {item.name: item for group in groups for item in group}
    named = {**globals(), **numbers, "WINDOW_BITS": WINDOW_BITS}
    return {f"M_{name}": int(value) for name, value in named.items() if isinstance(value, int)}


def definitions() -> str:
    """The text that each lowered program begins with."""
    return "".join(f"#define {name} {value}\n" for name, value in macros().items())
