"""How large and how deeply nested the things that users hand over may be.

docs/usage.md shows the same table. Real code stays far below: SQLite's amalgamation has 9 MiB,
under a million tokens, 13 levels of brackets and 28 of syntax.
"""

from __future__ import annotations

import os
import stat
from dataclasses import dataclass
from importlib.util import decode_source

from merger.frontend.source import InputError, Position

_MIB, _GIB = 1 << 20, 1 << 30


class PastLimit(InputError):
    """The input may well be valid, so no compiler is asked for a better message."""


@dataclass(frozen=True)
class Limit:
    what: str
    most: int
    unit: str

    @property
    def amount(self) -> str:
        if self.unit != "bytes":
            return f"{self.most:,} {self.unit}"
        return f"{self.most // _MIB} MiB" if self.most % _GIB else f"{self.most // _GIB} GiB"

    def refusal(self, where: Position | str | os.PathLike[str]) -> PastLimit:
        return PastLimit(f"{where}: past the limit of {self.amount} for {self.what}")


SOURCE = Limit("a source file", 64 * _MIB, "bytes")
PREPROCESSED = Limit("a C file after preprocessing", 64 * _MIB, "bytes")
TOKENS = Limit("a C file after preprocessing", 8_000_000, "tokens")
PREPROCESSOR_MEMORY = Limit("the preprocessor's memory", _GIB, "bytes")
PREPROCESSOR_TIME = Limit("the preprocessor's work on a file", 10, "seconds")
COMPILER_MEMORY = Limit("the compiler's memory", 4 * _GIB, "bytes")
COMPILER_WAIT = Limit("gcc's wait for a file, such as a pipe", 5, "seconds")

BRACKETS = Limit("nested brackets and blocks", 4000, "levels")
SYNTAX = Limit("a chain of operators or of `else if`", 10_000, "levels")
TYPE_DEPTH = Limit("a type made of other types", 256, "levels")
TYPE_PARTS = Limit("a type, written out in full", 1_000_000, "parts")
NUMERAL = Limit("a number in C source", 4000, "characters")

STATIC_OBJECT = Limit("the static objects of a program", 2 * _GIB, "bytes")
INITIALISED = Limit("the initialised part of an object", 64 * _MIB, "bytes")
RANGES = Limit("a range in an initialiser", 1 << 20, "elements")

SEEDS = Limit("the seeds of one check", 100_000, "files")
SAVED = Limit("a saved finding or test", 256 * _MIB, "bytes")
DATABASE = Limit("a compilation database", 512 * _MIB, "bytes")
MANIFEST = Limit("a manifest, a specification or a file of settings", 16 * _MIB, "bytes")


def check_file(path: str | os.PathLike[str], limit: Limit) -> None:
    """Refuses what is too large or cannot be read, and a pipe or a device, which may never end."""
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"cannot read {path}: it is a directory, not {limit.what}")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"cannot read {path}: it is not a regular file")
        if status.st_size > limit.most:
            raise limit.refusal(path)
        os.close(os.open(path, os.O_RDONLY))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError:
        raise InputError(f"cannot read {path}: no file can have this name") from None


def read_file(path: str | os.PathLike[str], limit: Limit) -> bytes:
    """Raises InputError, as `check_file` does."""
    check_file(path, limit)
    data = bytearray()
    try:
        # Files in /proc claim to be empty, and some of them wait for more instead of ending.
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
            while len(data) <= limit.most and (piece := file.read(_MIB)):
                data += piece
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit.most:
        raise limit.refusal(path)
    return bytes(data)


def read_source(path: str | os.PathLike[str]) -> bytes:
    """Empty if there is no such source to read, since `#line` can name anything."""
    try:
        return read_file(path, SOURCE)
    except InputError:
        return b""


def read_python(file: str) -> str:
    """In the encoding that it declares. Empty if it cannot be read."""
    try:
        return decode_source(read_source(file))
    except (SyntaxError, ValueError):
        return ""
