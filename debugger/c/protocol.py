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


FAULT_KINDS = (
    "out-of-bounds-read",
    "out-of-bounds-write",
    "null-dereference",
    "use-after-free",
    "use-after-scope",
    "double-free",
    "invalid-free",
    "division-by-zero",
    "signed-overflow",
    "invalid-shift",
    "assertion",
    "crash",
    "uninitialized-read",
    "memory-leak",
    "infinite-loop",
    "unsigned-overflow",
    "lossy-conversion",
    "format-string",
    "float-division-by-zero",
    "spec-violation",
    "overlapping-copy",
    "misaligned-access",
    "float-cast-overflow",
    "invalid-array-length",
    "invalid-bool",
    "missing-return",
    "pointer-overflow",
    "const-write",
)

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
TRAIL_FACTOR = 0x100000001B3


def macro(kind: str) -> str:
    return "M_" + kind.upper().replace("-", "_")


def definitions() -> str:
    """The text that the runtime and each lowered program begin with."""
    from merger.frontend.c.ir import WINDOW_BITS  # this module is loaded before gcc starts

    numbers = {item.name: item for group in (Control, Area, Tag, Status, Note) for item in group}
    values: dict[str, int] = {
        **numbers,
        **{kind: number for number, kind in enumerate(FAULT_KINDS)},
        "NO_SITE": NO_SITE,
        "NULL_PAGE": NULL_PAGE,
        "STDIN": STDIN,
        "LARGEST_OBJECT": LARGEST_OBJECT,
        "LARGEST_ACCESS": LARGEST_ACCESS,
        "LARGEST_COPY": LARGEST_COPY,
        "LONGEST_STDIN": LONGEST_STDIN,
        "DEEPEST_STACK": DEEPEST_STACK,
        "WINDOW_BITS": WINDOW_BITS,
        "TRAIL_FACTOR": TRAIL_FACTOR,
        "JOURNAL_WORDS": (Area.FILE_SIZE - Area.JOURNAL) // 8,
    }
    return "".join(f"#define {macro(name)} {value:d}\n" for name, value in values.items())
