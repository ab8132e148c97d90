"""Inputs as symbols, and a model of those symbols as the real stdin text and values.

Each read of stdin draws fresh symbols, and the text is their concatenation. So no term indexes the
text at a symbolic position, and all that one read leaves for the next is how many bytes remain.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from frontend.c import ir
from merger.c.step import CStep
from merger.engine import operators as op
from merger.engine.evaluate import Evaluator, Model
from merger.engine.rewrite import fold
from merger.engine.terms import Term, constant, signed, symbol
from merger.engine.tree import Cell, Input, Wish
from merger.report import Value, Witness


@dataclass(frozen=True)
class Chunk:
    """The bytes that one read may take, and how many remain before and after it."""

    symbols: Sequence[Term]
    before: Term
    after: Term


@dataclass(frozen=True)
class Drawn:
    source: str
    value: Term
    signed: bool


class Stdin:
    """`remaining` goes below zero once a read has met the end, which is what `feof` reports."""

    def __init__(self, bound: int) -> None:
        self.bound = bound
        raw = op.zext(symbol(("stdin", "length"), bound.bit_length() + 1), 32)
        self._length = op.ite(op.ult(raw, constant(bound, 32)), raw, constant(bound, 32))
        self.remaining = Cell("remaining(stdin)", self._length, signed=True)

    def symbols(self, step: CStep, count: int) -> list[Term]:
        return [symbol(("stdin", step.where, step.key, index), 8) for index in range(count)]

    def draw(self, step: CStep, chunk: Chunk, wishes: Callable[[], Sequence[Wish]]) -> None:
        start = step.trace.value(op.sub(self._length, chunk.before))
        text = step.run.stdin[start : start + len(chunk.symbols)].ljust(len(chunk.symbols), b"\0")
        step.trace.input(Input(step.key, chunk.symbols, chunk, wishes), text)

    def witness(self, inputs: Sequence[Input], model: Model, trim: bool) -> Witness:
        """With `trim`, the text ends where the last read did."""
        value = Evaluator(model).value
        length = value(self._length)
        text, end, values = bytearray(b"\n" * length), 0, []
        for item in inputs:
            match item.detail:
                case Chunk(symbols, before, after):
                    # The bytes that a read did not take are overwritten by the next one's.
                    start, end = (length - signed(value(fold(n)), 32) for n in (before, after))
                    text[start : start + len(symbols)] = map(value, symbols)
                    del text[length:]
                case Drawn(source, term, is_signed):
                    drawn = value(term)
                    values.append(Value(source, signed(drawn, term.sort) if is_signed else drawn))
        return Witness(bytes(text[:end] if trim else text), tuple(values))


def draw_value(step: CStep, source: str, scalar: ir.Scalar, bits: int, seen: int) -> Term:
    """A fresh result of `source`, in which only the low `bits` can be set."""
    fresh = symbol((source, step.where, step.key), bits)
    value = op.zext(fresh, scalar.bits)

    def wishes() -> list[Wish]:
        if bits <= 8:
            return []
        return [[op.between(value, -most * scalar.signed, most) for most in (1, 100, 30000)]]

    step.trace.input(Input(step.key, [fresh], Drawn(source, value, scalar.signed), wishes), [seen])
    return value


def forced_values(witness: Witness) -> list[int]:
    return [item.value % 2**64 for item in witness.values]
