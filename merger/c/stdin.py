"""stdin as symbols, and a model of those symbols as the real text.

Each read of stdin draws fresh symbols, and the text is their concatenation. So no term indexes the
text at a symbolic position, and all that one read leaves for the next is how many bytes remain.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from merger.c.step import CStep
from merger.engine import operators as op
from merger.engine.rewrite import fold
from merger.engine.terms import Term, constant, signed, symbol
from merger.engine.tree import Cell, Input, Wish


@dataclass(frozen=True)
class Chunk:
    """The bytes that one read may take, and how many remain before and after it."""

    symbols: Sequence[Term]
    before: Term
    after: Term


class Stdin:
    """`remaining` goes below zero once a read has met the end, which is what `feof` reports."""

    def __init__(self, bound: int) -> None:
        self.bound = bound
        raw = op.zext(symbol(("stdin", "length"), bound.bit_length() + 1), 32)
        self.length = op.ite(op.ult(raw, constant(bound, 32)), raw, constant(bound, 32))
        self.remaining = Cell("remaining(stdin)", self.length, signed=True)

    def symbols(self, step: CStep, count: int) -> list[Term]:
        return [symbol(("stdin", step.where, step.key, index), 8) for index in range(count)]

    def draw(self, step: CStep, chunk: Chunk, wishes: Callable[[], Sequence[Wish]]) -> None:
        start = step.trace.value(op.sub(self.length, chunk.before))
        text = step.run.stdin[start : start + len(chunk.symbols)].ljust(len(chunk.symbols), b"\0")
        step.trace.input(Input(step.key, chunk.symbols, chunk, wishes), text)

    def text(self, inputs: Sequence[Input], value: Callable[[Term], int], trim: bool) -> bytes:
        """With `trim`, the text ends where the last read did."""
        length = value(self.length)
        text, end = bytearray(b"\n" * length), 0
        for item in inputs:
            match item.detail:
                case Chunk(symbols, before, after):
                    # The bytes that a read did not take are overwritten by the next one's.
                    start, end = (length - signed(value(fold(n)), 32) for n in (before, after))
                    text[start : start + len(symbols)] = map(value, symbols)
                    del text[length:]
        return bytes(text[:end] if trim else text)
