"""Bit-fields, as unsigned arithmetic on just the bytes that hold their bits."""

from __future__ import annotations

from collections.abc import Iterator

from merger.frontend.c import ir
from merger.frontend.c.lower import shapes
from merger.frontend.c.lower.builder import Builder
from merger.frontend.c.semantics import types
from merger.frontend.c.syntax.tokens import Span


class BitField:
    """`pointer` is the address of the field's first byte."""

    def __init__(self, b: Builder, pointer: ir.Operand, field: types.Field, span: Span) -> None:
        assert field.width
        self._b, self._pointer, self._span = b, pointer, span
        self._code, self._bit, self._width = b.code(span), field.bit, field.width
        self._type = shapes.scalar(field.type)
        self._word = ir.Scalar("int", 4 if field.bit + field.width <= 32 else 8)

    def load(self) -> ir.Operand:
        bits: ir.Operand | None = None
        for pointer, piece, position in self._pieces():
            part = self._shifted(self._read(pointer, piece), position)
            bits = part if bits is None else self._code.apply(bits, "|", part)
        assert bits is not None
        return self._narrowed(bits)

    def store(self, value: ir.Operand) -> None:
        word = self._code.convert(value, self._word)
        for pointer, piece, position in self._pieces():
            whole = (1 << piece.bits) - 1
            ones = (1 << self._width) - 1
            mask = (ones >> position if position >= 0 else ones << -position) & whole
            part = self._shifted(word, -position)
            if mask != whole:
                others = self._code.apply(self._read(pointer, piece), "&", whole ^ mask)
                part = self._code.apply(others, "|", self._code.apply(part, "&", mask))
            part = self._code.convert(part, piece)
            self._b.emit(ir.Store(self._code.at, pointer, part, self._b.alignments[pointer]))

    def stored(self, value: ir.Operand) -> ir.Operand:
        """What the field holds once `value` is assigned to it."""
        return self._narrowed(self._code.convert(value, self._word))

    def _pieces(self) -> Iterator[tuple[ir.Operand, ir.Scalar, int]]:
        """Each piece's address and type, and the position of its lowest bit in the field."""
        start, end = 0, (self._bit + self._width + 7) // 8
        while start < end:
            size = 1 << (end - start).bit_length() - 1
            pointer = self._b.moved(self._pointer, start, self._span)
            yield pointer, ir.Scalar("int", size), 8 * start - self._bit
            start += size

    def _read(self, pointer: ir.Operand, piece: ir.Scalar) -> ir.Operand:
        wanted = self._b.alignments[pointer]
        result = self._b.define(self._span, piece, None, ir.Load, pointer, alignment=wanted)
        return self._code.convert(result, self._word)

    def _narrowed(self, bits: ir.Operand) -> ir.Operand:
        spare = self._word.bits - self._width
        if self._type.signed:
            signed = ir.Scalar("int", self._word.size, signed=True)
            top = self._code.convert(self._shifted(bits, spare), signed)
            bits = self._shifted(top, -spare)
        elif spare:
            bits = self._code.apply(bits, "&", (1 << self._width) - 1)
        return self._code.convert(bits, self._type)

    def _shifted(self, value: ir.Operand, left: int) -> ir.Operand:
        return self._code.apply(value, "<<" if left > 0 else ">>", abs(left)) if left else value
