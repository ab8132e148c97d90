"""Runs a lowered program under gdb, once for each path, and hands out its records in order."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from merger.debugger.c.build import Executable
from merger.debugger.c.given import Given
from merger.debugger.c.journal import Journal, Raw, fault_from
from merger.debugger.c.printing.printer import side_label
from merger.debugger.c.protocol import TRAIL_FACTOR, Note, Status, Tag
from merger.debugger.c.records import (
    Activation,
    Covered,
    Ended,
    Event,
    Fault,
    Hung,
    Listed,
    Listing,
    Noted,
    Pointer,
    Prefix,
    Record,
    Strayed,
)
from merger.debugger.gdb import DebuggerError, Gdb, Payload
from merger.debugger.silence import Silence
from merger.debugger.tools import POLL_SECONDS
from merger.frontend.c.analysis.plan import Site
from merger.frontend.source import InputError

_OUTERMOST = Activation(0)
_MOST_LISTED_WORDS = 1 << 22


def extend(prefix: Prefix, site: Site, second: bool) -> Prefix:
    """`prefix` with one more event."""
    trail = (prefix.trail ^ 2 * site.number + second) * TRAIL_FACTOR + 1
    return Prefix(prefix.events + 1, trail & 0xFFFFFFFFFFFFFFFF, site, prefix.passage)


class Session:
    """In journal mode the target stops only when the journal fills, and runs ahead of the reader.
    If the executable has labels, it stops at every event, and at the merge locations in use."""

    def __init__(
        self, gdb: Gdb, executable: Executable, sites: Sequence[Site], name: str = "search"
    ) -> None:
        self._gdb, self._sites = gdb, sites
        self.journal = Journal(executable.path.parent, name)
        self.is_stepping = bool(executable.stop_labels)
        self._merge_locations: set[int] = set()
        self._pending_labels: list[str] = []
        self._records: deque[Raw] = deque()
        self._end: Record | None = None
        self._stopped_in: str | None = None
        self._resumed = False
        self._frames: dict[int, Activation] = {}
        self._skipping: Iterator[Record] = iter(())
        self.given, self._joins, self.events = Given(), False, 0
        """The last counts all of the run's so far, in joined regions too."""
        self.prefix = Prefix()
        """The events handed out so far, and those skipped before them."""
        self.timeout = 1.0
        """How many seconds a run may go without a record."""
        self.extend_timeout: Callable[[], float] = lambda: self.timeout
        """Asked when that time is up."""
        self.poll: Callable[[], None] = lambda: None
        """Called while the target keeps us waiting."""
        self.stops = 0
        labels = ["m_pause", *executable.stop_labels]
        setup = [
            f"-file-exec-and-symbols ../{executable.path.name}",
            f"-exec-arguments {' '.join(self.journal.arguments)}",
            *(f"-break-insert *{label}" for label in labels),
        ]
        try:
            gdb.commands(setup)
        except DebuggerError as error:
            self.journal.close()
            raise InputError(f"gdb cannot load the program: {error}") from None

    def start(self, given: Given, prefix: Prefix, joins: bool = False) -> None:
        """Begins a run whose records start after `prefix`. With `joins`, it tells of regions."""
        later = []
        while prefix.passage:
            later.append(prefix)
            prefix = prefix.passage.entered
        self.given, self._joins, self._skipping = given, joins, self._skip(later[::-1])
        self._gdb.halt()
        self.journal.prepare(given, prefix.events, joins=joins)
        self._restart(prefix)

    def _restart(self, prefix: Prefix) -> None:
        self._gdb.commands([f"-break-insert *{label}" for label in self._pending_labels])
        self._pending_labels.clear()
        self.prefix, self.events = prefix, prefix.events
        self._records.clear()
        self._frames = {0: _OUTERMOST}
        self._end, self._stopped_in, self._resumed = None, None, False
        try:
            self._gdb.restart()
        except DebuggerError as error:
            if "startup" in str(error) or "ptrace" in str(error):
                problem = f"gdb cannot run a program here; is ptrace allowed? ({error})"
                raise InputError(problem) from None
            raise

    def halt(self) -> None:
        """Ends the run, if it is going on."""
        self._gdb.halt()

    def next(self) -> Record:
        return next(self._skipping, None) or self._read()

    def _skip(self, parts: list[Prefix]) -> Iterator[Record]:
        """The run cannot know how many events a joined region will take. So it tells of all that
        follows the first, and the rest of the prefix is read and dropped here."""
        for part in parts:
            passage = part.passage
            while passage or self.prefix.events < part.events:
                match record := self._read():
                    case Event() if passage and passage.ends_at(record):
                        record.before, passage = Prefix(passage=passage), None
                        self.prefix = extend(record.before, record.site, record.second)
                        if not part.events:
                            yield record
                    case Event() | Fault() | Noted(final=False):
                        pass
                    case _:
                        yield record if isinstance(record, Covered) else Strayed()
            if part.events and self.prefix.trail != part.trail:
                yield Strayed()

    def _read(self) -> Record:
        while self._records or self._fetch():
            tag, code, words = raw = self._records.popleft()
            if tag == Tag.EVENT:
                site, second = self._sites[code >> 1], bool(code & 1)
                event = Event(site, second, self._frames[words.pop(0)], words, self.prefix)
                self.prefix, self.events = extend(self.prefix, site, second), self.events + 1
                return event
            if tag == Tag.RESULT:
                continue
            if tag == Tag.FRAME:
                caller = self._frames[words[1]]
                self._frames[words[0]] = Activation(caller.depth + 1, caller, self._site(code))
            elif tag == Tag.RESUMED and words[0] == self.prefix.trail:
                self._resumed = True
            elif not self._resumed and self.prefix.events:
                return Strayed()
            elif tag == Tag.COVER:
                self.journal.mark_seen(code)
                return Covered(code)
            elif tag == Tag.FAULT:
                return fault_from(raw, self._sites)
            else:
                return Noted(Note(words[0]), self._site(code), final=tag == Tag.GAVE_UP)
        # A library's constructor can be blocked before the run has recorded anything.
        is_early = isinstance(self._end, Ended) and not self._resumed
        if is_early and (self.prefix.events or self._end == Ended(None)):
            return Strayed()
        return self._end or Hung()

    def outcome(self) -> list[int] | None:
        """The result record of the last event, or None if its step did not finish."""
        index = 0
        while index < len(self._records) or self._fetch():
            tag, _, words = self._records[index]
            if tag not in (Tag.NOTE, Tag.FAULT):
                return words if tag == Tag.RESULT else None
            index += 1
        return None

    def with_objects(self, event: Event) -> Event | None:
        """The last event again, now with the bytes of the objects that its operands point into.

        Few sites ever need them, so the first request costs a second run up to the event.
        """
        if self.journal.wants_bytes(event.site):
            return event
        self.journal.ask_for_bytes(event.site)
        self.start(self.given, event.before, self._joins)
        while isinstance(record := self.next(), Covered | Noted):
            pass
        return record if isinstance(record, Event) and record.site is event.site else None

    def listing(self, given: Given, events: int) -> Listing | None:
        """Repeats so many events of a run that joins. None if it then holds too much."""
        self._gdb.halt()
        self.journal.prepare(given, events, joins=True, lists=True)
        self._restart(Prefix())
        objects, size = list[Listed](), 0
        while size < _MOST_LISTED_WORDS and (self._records or self._fetch()):
            tag, site, words = self._records.popleft()
            size += 32 + len(words)
            if tag == Tag.LIST_END:
                return Listing(objects, *words)
            if tag == Tag.LISTED:
                pointer = Pointer(words[0], 0, words[2], site << 8 | Status.ALIVE)
                objects.append(Listed(pointer, words[1], words[3:]))
        return None

    def add_merge_location(self, side: int) -> None:
        if side not in self._merge_locations and self.is_stepping:
            self._pending_labels.append(side_label(side))
        self._merge_locations.add(side)

    def reaches_merge_location(self, side: int) -> bool:
        """Called after a decision's event, with the side that the run took."""
        if side not in self._merge_locations:
            return False
        # The event may have been read before its own stop, or at a pause for a full journal.
        while self.is_stepping and self._stopped_in != side_label(side):
            if self._stopped_in is not None:
                self._gdb.resume()
            while (stop := self._gdb.wait(POLL_SECONDS)) is None:
                self.poll()
            self._note_stop(stop)
            if self._end:
                raise DebuggerError(f"expected to stop at a merge location, not {stop}")
        return True

    def _note_stop(self, stop: Payload) -> None:
        self.stops += 1
        self._stopped_in = stop.get("frame", {}).get("func", "")
        # After a signal, going on delivers it, and the runtime reports the crash.
        if stop.get("reason", "").startswith("exited"):
            self._end = Ended(stop.get("signal-name"))

    def _site(self, number: int) -> Site | None:
        return self._sites[number] if number < len(self._sites) else None

    def _fetch(self) -> bool:
        """Waits for more records. False if the run has ended or hangs."""
        known, silence = len(self._records), Silence()
        while self._end is None and len(self._records) == known:
            if self._stopped_in is not None:
                self._stopped_in = None
                self.journal.empty()
                self._gdb.resume()
            started = time.monotonic()
            stop = self._gdb.wait(POLL_SECONDS)
            self._records += self.journal.take()
            if stop is not None:
                self._note_stop(stop)
            elif len(self._records) == known:
                silence.add(time.monotonic() - started, self._gdb.target)
                self.poll()
                if silence.seconds > self.timeout:
                    self.timeout = self.extend_timeout()
                    self._end = Hung() if silence.seconds > self.timeout else None
        return len(self._records) > known
