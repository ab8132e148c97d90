"""Rows for the standard streams, for formatted input and output, and for the parts of files."""

from collections.abc import Mapping
from dataclasses import replace
from enum import IntEnum
from typing import TypeVar

from merger.frontend.c.library.effects import PURE, Effects, rows
from merger.frontend.c.library.strings import OVERLAP

T = TypeVar("T")


class Use(IntEnum):
    """Ways to use stdin that do not mix."""

    BYTES = 1
    WIDE = 2
    RAW = 3
    CLOSED = 4


class Listed(IntEnum):
    """How an argument is taken from a va_list, as in source/arguments.h."""

    INT = 1
    LONG = 2
    POINTER = 3
    STAR = 4
    LONG_DOUBLE = 5


MOST_LISTED = 12


def unlocked(table: Mapping[str, T]) -> dict[str, T]:
    return {name + suffix: row for name, row in table.items() for suffix in ("", "_unlocked")}


def scanf_names(name: str) -> list[str]:
    return [prefix + name for prefix in ("", "__isoc99_", "__isoc23_")]


def _prints(index: int, stream: int | None = None) -> Effects:
    faults = ("format-string",)
    return Effects(arity=index + 1, reads=(index,), format=index, stream=stream, faults=faults)


def _formats(index: int) -> Effects:
    return replace(_prints(index), writes=(0,), faults=("format-string", OVERLAP))


def _scans(index: int, from_string: bool = False) -> Effects:
    return replace(
        _prints(index),
        reads=(0, index) if from_string else (index,),
        scans=True,
        reads_stdin=not from_string,
        faults=("format-string", "out-of-bounds-write", *[OVERLAP] * from_string),
    )


_STDIN = Effects(reads_stdin=True, faults=("null-dereference",))
_STREAM = Effects(arity=1, stream=0, faults=("null-dereference",))
_GETS_LINE = replace(_STDIN, arity=3, writes=(0,), points_into=0)

_SCANNING = {
    **dict.fromkeys(scanf_names("scanf"), _scans(0)),
    **dict.fromkeys(scanf_names("fscanf"), _scans(1)),
    "__merger_scan_stream": replace(_scans(3), unpacked=True, writes=(1,)),
    "ungetc": replace(_STDIN, arity=2),
}
_BYTES = {
    **_SCANNING,
    **unlocked(
        {
            "getchar": Effects(wrapped=False, reads_stdin=True),
            **rows("getc fgetc", replace(_STDIN, arity=1)),
            "fgets": _GETS_LINE,
            "fread": replace(_STDIN, arity=4, writes=(0,)),
        }
    ),
    "_IO_getc": replace(_STDIN, arity=1),
    "gets": replace(_GETS_LINE, arity=1),
    "__merger_read_until": replace(_STDIN, arity=3, writes=(0,)),
}
_WIDE = unlocked(
    {
        "getwchar": Effects(wrapped=False, reads_stdin=True),
        **rows("getwc fgetwc", replace(_STDIN, arity=1)),
        "fgetws": _GETS_LINE,
    }
)

PUSH_BACK = frozenset([*_SCANNING, *_WIDE])
"""A program with none of these needs no cells for a byte that is pushed back."""
USES = {
    **dict.fromkeys(_BYTES, Use.BYTES),
    **dict.fromkeys(_WIDE, Use.WIDE),
    "read": Use.RAW,
    "fclose": Use.CLOSED,
}

ROWS: dict[str, Effects] = {
    **_BYTES,
    **_WIDE,
    "read": replace(_STDIN, arity=3, writes=(1,)),
    "fclose": replace(_STDIN, arity=1),
    "__merger_stdin_position": Effects(reads_stdin=True),
    **dict.fromkeys([*scanf_names("sscanf"), *scanf_names("swscanf")], _scans(1, True)),
    "__merger_scan_string": replace(_scans(4, True), unpacked=True, writes=(2,)),
    "__merger_scan_memory": replace(_scans(6, True), unpacked=True, writes=(2, 3, 4)),
    **rows("printf wprintf", _prints(0)),
    **rows("__printf_chk __wprintf_chk", _prints(1)),
    **rows("fprintf fwprintf", _prints(1, stream=0)),
    **rows("__fprintf_chk __fwprintf_chk", _prints(2, stream=0)),
    "sprintf": _formats(1),
    "__sprintf_chk": _formats(3),
    **rows("snprintf swprintf", _formats(2)),
    **rows("__snprintf_chk __swprintf_chk", _formats(4)),
    "__merger_arguments": Effects(arity=4, reads=(0,), faults=("format-string",)),
    "__merger_print": replace(_prints(3, stream=0), unpacked=True),
    "__merger_format": replace(_formats(4), unpacked=True),
    **rows("puts perror", Effects(arity=1, reads=(0,))),
    "setvbuf": _STREAM,
    "_IO_putc": replace(_STREAM, arity=2, stream=1),
    **unlocked(
        {
            **rows("feof ferror clearerr", replace(_STDIN, arity=1)),
            **rows("fileno fflush", _STREAM),
            **rows("fputs fputws", Effects(arity=2, reads=(0,), stream=1)),
            "fwrite": Effects(arity=4, reads=(0,), stream=3),
            **rows("putc fputc putwc fputwc", replace(_STREAM, arity=2, stream=1)),
            **rows("putchar putwchar", PURE),
        }
    ),
    # The primitives of source/files.h and its users.
    "__merger_count": Effects(role="inert", arity=1),
    **rows("__merger_amount __merger_error", Effects(arity=3, reads=(0,), takes_input=True)),
    "__merger_known_name": Effects(arity=1, reads=(0,)),
    "__merger_same_name": Effects(arity=2, reads=(0, 1), stateful=True),
    "__merger_check_set": Effects(arity=2, reads=(0,)),
    "__merger_is_alive": Effects(arity=1, reads=(0,), stateful=True),
}
