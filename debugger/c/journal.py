"""The driver's side of the file that it shares with a lowered program."""

from __future__ import annotations

import mmap
import os
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path

from merger.debugger.c.given import Given
from merger.debugger.c.protocol import Area, Control
from merger.debugger.c.records import Fault, Pointer
from merger.debugger.tools import file_in_memory
from merger.frontend.c.analysis.plan import Site

Raw = tuple[int, int, list[int]]
"""A record's tag, code and words."""

_FIRST_PAUSE, _LAST_PAUSE = 1 << 13, 1 << 20
"""How many words a run may write ahead. Most paths end early, and what follows is wasted."""


class Journal:
    """Reading a mapping costs no round trip to gdb, and works after the target has died."""

    def __init__(self, folder: Path, name: str) -> None:
        self.arguments = (f"../{name}.journal", f"../{name}.stdin")
        """For a target that runs in a folder inside `folder`."""
        self._folder, self._name = folder, name
        # In memory, since on a full disk the first touch of a mapped page is a SIGBUS.
        self._file = open(file_in_memory(name), "r+b")  # noqa: SIM115
        self._file.truncate(Area.FILE_SIZE)
        self._bytes = mmap.mmap(self._file.fileno(), 0)
        link = folder / f"{name}.journal"
        link.unlink(missing_ok=True)
        link.symlink_to(f"/proc/{os.readlink('/proc/self')}/fd/{self._file.fileno()}")
        self._words = memoryview(self._bytes).cast("Q")
        self._taken = 0

    def prepare(
        self, given: Given, skip: int, unwritten: int = 0, joins: bool = False, lists: bool = False
    ) -> None:
        """Sets the next run's input, and how many events it passes before it records."""
        given.write(self._folder, self._name)
        words, values = self._words, given.values
        for index, value in enumerate(values, Area.VALUES // 8):
            words[index] = value
        words[Control.VALUE_COUNT], words[Control.SKIP] = len(values), skip
        words[Control.PAUSE_AT], words[Control.UNWRITTEN] = _FIRST_PAUSE, unwritten
        words[Control.JOINS], words[Control.LISTS] = joins, lists
        words[Control.USED] = self._taken = 0

    def take(self) -> Iterator[Raw]:
        """The records written since the last call. The target may be running."""
        start, end = Area.JOURNAL // 8 + self._taken, Area.JOURNAL // 8 + self._words[Control.USED]
        words, at = self._words[start:end].tolist(), 0
        self._taken += len(words)
        while at < len(words):
            header = words[at]
            following = at + 1 + (header >> 4 & 0xFFFFFFF)
            yield header & 15, header >> 32, words[at + 1 : following]
            at = following

    def is_long(self) -> bool:
        """Whether a run that nothing pauses has written more than is worth reading."""
        return self._words[Control.USED] > 2 * _LAST_PAUSE

    def empty(self) -> None:
        """Makes room while the target is stopped. A run that has gone on may go on longer."""
        self._words[Control.USED] = self._taken = 0
        self._words[Control.PAUSE_AT] = min(2 * self._words[Control.PAUSE_AT], _LAST_PAUSE)

    def mark_seen(self, side: int) -> None:
        self._bytes[Area.SEEN + side] = 1

    def wants_bytes(self, site: Site) -> bool:
        return bool(self._bytes[Area.WANTS_BYTES + site.number])

    def ask_for_bytes(self, site: Site) -> None:
        self._bytes[Area.WANTS_BYTES + site.number] = 1

    def close(self) -> None:
        self._words.release()
        self._bytes.close()
        self._file.close()


def fault_from(record: Raw, sites: Sequence[Site]) -> Fault:
    _, site, (length, *words) = record
    kind = array("Q", words).tobytes()[:length].decode()
    name, offset, size, origin, first, second, *callers = words[(length + 7) // 8 :]
    stack = tuple(sites[number] for number in (site, *callers) if number < len(sites))
    return Fault(kind, stack, Pointer(name, offset, size, origin), first, second)
