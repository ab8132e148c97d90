"""What one call reads from: stdin, or a string."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from merger.c.arithmetic import as_int
from merger.c.models.call import Call
from merger.c.models.text import dropped, is_among, is_digit
from merger.c.stdin import NO_BYTE, NONE, Piece, Position, Valuation, number
from merger.c.step import CStep, Unmodelled
from merger.c.values import NO_OBJECT, word
from merger.debugger.c.protocol import NULL_PAGE, STDIN
from merger.engine.cells import Input, Preference
from merger.frontend.c.library import TABLE
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term, constant, signed, symbol

MOST_TIDIED = 256
"""How many bytes of one read a witness tries to make readable."""
STREAMS = {"stdin": STDIN, "stdout": STDIN + 1, "stderr": STDIN + 2}
"""The names by which joined paths know them. A run knows only the first by a name."""
_MIXED = "stdin is read after it was closed, or in two ways that do not share a buffer"


def is_stdin(call: Call, index: int, nullable: bool = False) -> bool:
    """Checks a stream. The runtime makes a note of one that is not a standard stream."""
    step, stream = call.step, call.step.operand(index + 1)
    if step.trace.choose(op.equal(stream.tag, word(STDIN))):
        return True
    if not step.has_run and step.trace.choose(step.is_standard(stream)):
        return False
    if not step.trace.choose(op.equal(stream.tag, NO_OBJECT)):
        raise Unmodelled("one of the program's objects is used as a stream")
    step.hazard("null-dereference", op.between(stream.term, nullable, NULL_PAGE - 1))
    # Another address may be no stream at all, so a path that has one must not merge with this.
    step.trace.choose(op.equal(stream.term, word(address := step.trace.value(stream.term))))
    if address and not step.has_run:
        raise Unmodelled("a stream is none of the standard ones")
    return False


def is_readable(character: Term) -> Term:
    return op.or_(op.between(character, 32, 126), is_among(character, "\n"))


class Source:
    """A call is a series of reads, and may stop after any. `at` and `used` suppose that it has not
    stopped, and `active` says whether that is so."""

    def __init__(self, step: CStep, start: Position) -> None:
        self.step, self.active = step, TRUE
        self.at = self.end = start
        """`end` is where the call leaves the source."""
        self.used = self.used_in_all = NONE

    def window(self, most: int | None) -> list[Term]:
        """The next bytes, of which `at.has` says which are there. `take` must follow."""
        raise NotImplementedError

    def take(
        self, window: Sequence[Term], count: Term, peeks: Term = FALSE, digit: bool = True
    ) -> None:
        """Asks for `count` bytes. With `digit`, the one that it `peeks` at can be a digit."""
        stop = NO_BYTE if peeks is FALSE else next(iter(dropped(window, count)), NO_BYTE)
        self.advance(count, self.at.after(count, peeks, stop, is_digit(stop) if digit else FALSE))

    def matched(self) -> None:
        """If the call goes on, the last read has taken its byte and pushed nothing back."""
        self.at = Position(self.at.remaining)

    def advance(self, count: Term, to: Position) -> None:
        self.at, self.end = to, to.otherwise(self.active, self.end)
        self.used = op.add(self.used, count)
        self.used_in_all = op.ite(self.active, self.used, self.used_in_all)


class String(Source):
    def __init__(self, step: CStep, characters: Sequence[Term], length: Term) -> None:
        super().__init__(step, Position(length))
        self.length, self._rest = length, [*characters, NO_BYTE]

    def window(self, most: int | None) -> list[Term]:
        return self._rest[:most] or [NO_BYTE]

    def take(
        self, window: Sequence[Term], count: Term, peeks: Term = FALSE, digit: bool = True
    ) -> None:
        count = self.step.settled(count)
        self._rest = dropped(self._rest, count)
        self.advance(count, Position(self.at.after(count, peeks, NO_BYTE, FALSE).remaining))


class Reader(Source):
    """stdin. Nothing is assigned until `finish`, so the hazards can come before that."""

    def __init__(self, call: Call, stream: int | None) -> None:
        if stream is not None and not is_stdin(call, stream):
            raise Unmodelled("a stream other than stdin is read, which may deliver input")
        step, self._stdin = call.step, call.stdin
        called = [TABLE[it.name] for it in step.run.plan.program.externals if it.name in TABLE]
        self._pushes_back = any(effects.pushes_back for effects in called)
        uses = {effects.use for effects in called if effects.use}
        self._use = call.effects.use if len(uses) > 1 else None
        if self._use:
            so_far = step.trace.read(self._stdin.use)
            fits = op.or_(op.equal(so_far, NO_BYTE), op.equal(so_far, constant(self._use, 8)))
            if not step.trace.choose(fits):
                step.trace.abandon(_MIXED)
        super().__init__(step, self._stdin.position(step, self._pushes_back))
        self.most = self._stdin.bound + 1 + self._pushes_back
        """So many bytes are never there."""
        self._reads = 0

    def finish(self) -> None:
        self._stdin.move(self.step, self.end, self._pushes_back)
        if self._use:
            self.step.trace.assign(self._stdin.use, constant(self._use, 8))

    def window(self, most: int | None) -> list[Term]:
        count = self.most if most is None else min(most, self.most)
        window = self.draw("bytes", [8] * count, lambda text: text[:count].ljust(count, b"\0"))
        window[:1] = [op.ite(self.at.pushed, self.at.ahead, first) for first in window[:1]]
        return window

    def take(
        self, window: Sequence[Term], count: Term, peeks: Term = FALSE, digit: bool = True
    ) -> None:
        before, piece = self.at, self.piece
        super().take(window, count, peeks, digit)
        end = op.add(piece.fetched, as_int(before.pushed))

        def render(value: Valuation) -> bytes:
            return bytes(map(value, window[value(before.pushed) : value(end)]))

        def preferences() -> list[Preference]:
            first = enumerate(window[:MOST_TIDIED])
            each = (op.or_(op.sle(end, number(i)), is_readable(b)) for i, b in first)
            return [[op.all_of(each)], [op.sle(end, number(most)) for most in (2, 4, 6, 12, 24)]]

        piece.render, piece.preferences = render, preferences

    def advance(self, count: Term, to: Position) -> None:
        self.piece.fetched = op.sub(self.at.unfetched, to.unfetched)
        self.piece.most = fold(count).high
        super().advance(count, to)

    def draw(
        self, form: str, sorts: Sequence[int], seen: Callable[[bytes], Sequence[int]]
    ) -> list[Term]:
        """Begins a read. `seen` gives its symbols' values from what this run has yet to read."""
        step, name = self.step, (self.step.key, self._reads)
        symbols = [
            symbol(("stdin", step.where, *name, form, index), sort)
            for index, sort in enumerate(sorts)
        ]
        is_repeated = self.repeats(form)

        def values() -> Iterator[int]:
            yield from map(step.trace.value, symbols) if is_repeated else seen(self.unread())

        piece = self.piece = Piece(self.active, form)
        step.trace.input(Input(name, symbols, piece, lambda: piece.preferences()), values())
        self._reads += 1
        return list(symbols)

    def repeats(self, form: str) -> bool:
        """Whether the next read was drawn in this form before the step forked. The run's text was
        then made from its symbols, and they must stay as they are."""
        return self._pushes_back and self._earlier.get((self.step.key, self._reads)) == form

    @cached_property
    def _earlier(self) -> dict[object, str]:
        inputs = self.step.trace.inputs
        return {item.name: item.detail.form for item in inputs if isinstance(item.detail, Piece)}

    def unread(self) -> bytes:
        """On this run. It is counted from the end, since floats are not spelt as they count."""
        value, text = self.step.trace.value, self.step.run.stdin
        if not value(self.active):
            return b""
        rest = text[max(len(text) - signed(value(self.at.unfetched), 32), 0) :]
        return bytes([value(self.at.ahead)]) + rest if value(self.at.pushed) else rest
