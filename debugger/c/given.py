"""The input of one run, as the lowered and the unmodified program both take it."""

from __future__ import annotations

import os
import struct
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ARGUMENT, VARIABLE, FILE = b"avf"
"""The kinds of named input. The name of an argument is its number."""
_SOURCES, _ANSWER = b"so"


@dataclass(frozen=True)
class Given:
    """`values` are what the sources return in turn, as unsigned words.

    A floating-point value is the bits of a double. Bytes follow their number, eight to a word.
    """

    stdin: bytes = b""
    values: Sequence[int] = ()
    argv: Sequence[bytes] = ()
    env: Sequence[tuple[bytes, bytes]] = ()
    files: Sequence[tuple[bytes, bytes]] = ()
    sources: Sequence[bytes] = ()
    """The name of each value's source, if known. A word of bytes has an empty name."""
    answers: Sequence[tuple[bytes, int]] = ()
    """What the outside world says to numbered calls, such as `open #2 errno`. Any other gets 0."""

    def write(self, folder: Path, name: str) -> None:
        """Leaves what a program reads from files in `folder`, as `name.*`."""
        _overwrite(folder / f"{name}.stdin", self.stdin)
        _overwrite(folder / f"{name}.stdin.named", self._named())

    def stage(self, scratch: Path, stops: Sequence[int] = ()) -> Path:
        """Leaves it for the stand-ins of a program that starts in a folder inside `scratch`, and
        returns the file for its stdin. They say so when it first comes to an address in `stops`."""
        (scratch / "witness.stops").write_bytes(array("Q", stops).tobytes())
        (scratch / "witness.values").write_bytes(array("Q", self.values).tobytes())
        self.write(scratch, "witness")
        return scratch / "witness.stdin"

    def _named(self) -> bytes:
        """In the form that runtime/named.h reads."""
        entries = [
            *((ARGUMENT, b"%03d" % number, text) for number, text in enumerate(self.argv, 1)),
            *((VARIABLE, *variable) for variable in self.env),
            *((FILE, *file) for file in self.files),
            *((_ANSWER, question, struct.pack("=q", value)) for question, value in self.answers),
            *[(_SOURCES, b"", b"\0".join([*self.sources, b""]))] * bool(self.sources),
        ]
        records = (
            struct.pack("=BII", kind, len(name), len(data)) + name + b"\0" + data + b"\0"
            for kind, name, data in entries
        )
        return b"".join(records) + b"\0"


def _overwrite(path: Path, data: bytes) -> None:
    """Emptying a file first makes ext4 flush it on closing, which takes longer than a short run."""
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
        file.write(data)
        file.truncate()
