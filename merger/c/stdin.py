"""stdin as symbols, and a model of those symbols as the real text.

Each read of stdin draws fresh symbols, and the text is what they spell, one read after another. So
no term indexes the text at a symbolic position. All that one read leaves for the next is how many
bytes remain, and the byte that it has pushed back.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from merger.c.arithmetic import as_int
from merger.c.step import CStep
from merger.engine.cells import Cell, Input, Preference
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term, constant, signed, symbol

Valuation = Callable[[Term], int]
NONE, NO_BYTE = constant(0, 32), constant(0, 8)


def number(value: int) -> Term:
    return constant(value, 32)


class Position(NamedTuple):
    """`remaining` counts a byte that was pushed back. It goes below zero once a read has met the
    end, which is what `feof` reports."""

    remaining: Term
    pushed: Term = FALSE
    ahead: Term = NO_BYTE
    """The byte that was pushed back, if one was."""
    digit: Term = FALSE
    """Whether that is a digit. After a number this is plainly false, with no solver."""

    @property
    def unfetched(self) -> Term:
        """How much of the text no read has looked at."""
        rest = op.sub(self.remaining, as_int(self.pushed))
        return op.ite(op.slt(self.remaining, NONE), NONE, rest)

    def has(self, index: int) -> Term:
        """Whether so many bytes remain, and one more."""
        return op.slt(number(index), self.remaining)

    def after(self, count: Term, peeks: Term, stop: Term, digit: Term) -> Position:
        """A read has asked for `count` bytes, and if it `peeks` has pushed back the next one."""
        rest = op.sub(self.remaining, count)
        pushed, stays = op.and_(peeks, op.slt(NONE, rest)), op.equal(count, NONE)
        return Position(
            op.ite(op.and_(peeks, op.equal(rest, NONE)), number(-1), rest),
            op.ite(peeks, pushed, op.and_(stays, self.pushed)),
            op.ite(peeks, stop, self.ahead),
            op.ite(peeks, op.and_(pushed, digit), op.and_(stays, self.digit)),
        )

    def otherwise(self, condition: Term, other: Position) -> Position:
        """This position if `condition` holds."""
        pairs = zip(self, other, strict=True)
        return Position(*(op.ite(condition, mine, theirs) for mine, theirs in pairs))


@dataclass
class Piece:
    """The part of the text that one read is the first to look at. The read fills this in."""

    happens: Term
    form: str
    """Whether its symbols are bytes, or stand for a run of spaces or a number."""
    fetched: Term = NONE
    """How many bytes it counts for. Only a float is spelt with more or fewer."""
    most: int = 0
    """How many the read could ask for, if there were no bound."""
    render: Callable[[Valuation], bytes] = lambda value: b""
    preferences: Callable[[], Sequence[Preference]] = tuple


class Stdin:
    def __init__(self, bound: int, is_exact: bool = False) -> None:
        self.bound = bound
        raw = op.zext(symbol(("stdin", "length"), bound.bit_length() + 1), 32)
        self.length = op.ite(op.ult(raw, number(bound)), raw, number(bound))
        self.length = number(bound) if is_exact else self.length
        self.remaining = Cell("remaining(stdin)", self.length, signed=True)
        self._pushed_back = (
            Cell("pushed_back(stdin)", FALSE),
            Cell("next(stdin)", NO_BYTE),
            Cell("next_is_digit(stdin)", FALSE),
        )
        self.failed = Cell("error(stdin)", FALSE)
        self.use = Cell("use(stdin)", NO_BYTE)
        """How the path reads it, as a `Use`."""
        for cell in self.remaining, *self._pushed_back, self.failed, self.use:
            cell.identity = cell.name

    def position(self, step: CStep, pushes_back: bool) -> Position:
        cells = self.remaining, *(self._pushed_back if pushes_back else ())
        return Position(*map(step.trace.read, cells))

    def move(self, step: CStep, to: Position, pushes_back: bool) -> None:
        cells = self.remaining, *(self._pushed_back if pushes_back else ())
        for cell, term in zip(cells, to, strict=False):
            step.trace.assign(cell, term)

    def text(self, inputs: Sequence[Input], value: Valuation, trim: bool) -> bytes:
        """With `trim`, the text ends where the last read did."""

        def folded(term: Term) -> int:
            return value(fold(term))

        text, unread = bytearray(), value(self.length)
        for item in inputs:
            if isinstance(piece := item.detail, Piece) and (
                piece.happens is TRUE or folded(piece.happens)
            ):
                text += piece.render(folded)
                unread -= signed(folded(piece.fetched), 32)
        return bytes(text if trim else text + b"\n" * unread)
