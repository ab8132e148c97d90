"""Three ways to hold the bytes of an object. Every access has passed its bounds check."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce

from frontend.c import ir
from merger.c.layout import Piece, piece_at
from merger.c.step import CStep, Unmodelled
from merger.c.values import NO_OBJECT, ZERO, Slot, Value, new_slot, word
from merger.engine import arrays
from merger.engine import operators as op
from merger.engine.rewrite import fold
from merger.engine.terms import TRUE, Term, constant
from merger.engine.tree import Cell

NO_TAGS = arrays.filled(NO_OBJECT)
HUGE_TABLE = "a very large table is read at an index that depends on input"
_LARGEST_LOOK_UP = 1 << 16


@dataclass
class Image:
    """An object before anything is stored in it. `tags` names the object of each pointer byte."""

    name: str
    shape: ir.Shape | None
    origin: Cell | None
    tagged: bool
    data: bytes = b""
    tags: dict[int, int] = field(default_factory=dict)

    @cached_property
    def as_arrays(self) -> Value:
        tags = NO_TAGS
        for offset, tag in self.tags.items():
            tags = arrays.store(tags, word(offset), word(tag))
        return Value(arrays.table(self.data), tags)


def _joined(parts: list[Term]) -> Term:
    """Lowest address first."""
    return reduce(lambda lower, upper: op.concat(upper, lower), parts)


def _select(whole: Value, offset: Term, size: int) -> Value:
    data = [arrays.select(whole.term, op.add(offset, word(index))) for index in range(size)]
    return Value(_joined(data), arrays.select(whole.tag, offset))


def _either(condition: Term, then: Value, otherwise: Value) -> Value:
    return Value(
        *(op.ite(condition, a, b) for a, b in zip(then.parts, otherwise.parts, strict=True))
    )


class Uniform:
    """Bytes that are the same in every run at this key. They are constants."""

    def __init__(self, whole: Value) -> None:
        self._whole = whole

    def read(self, step: CStep, offset: Term, size: int, extent: Term) -> Value:
        places = fold(offset)
        if min(places.high, len(self._whole.term.value)) - places.low > _LARGEST_LOOK_UP:
            raise Unmodelled(HUGE_TABLE)
        return _select(self._whole, offset, size)

    def as_arrays(self, step: CStep, extent: Term) -> Value:
        return self._whole


class InArrays:
    """One cell for the whole object, in the theory of arrays: for objects of any size."""

    def __init__(self, image: Image) -> None:
        self._slot = new_slot(image.name, image.as_arrays, image.tagged, image.origin, False)

    def as_arrays(self, step: CStep, extent: Term) -> Value:
        whole = step.read(self._slot)
        return whole if self._slot.tag else Value(whole.term, NO_TAGS)

    def read(self, step: CStep, offset: Term, size: int, extent: Term) -> Value:
        return _select(self.as_arrays(step, extent), offset, size)

    def write(self, step: CStep, offset: Term, value: Value, when: Term, extent: Term) -> None:
        size = value.term.sort // 8
        if when is not TRUE:
            value = _either(when, value, self.read(step, offset, size, extent))
        data, tags = self.as_arrays(step, extent).parts
        for index in range(size):
            at = op.add(offset, word(index))
            data = arrays.store(data, at, op.extract(value.term, 8 * index, 8))
            tags = arrays.store(tags, at, value.tag) if self._slot.tag else tags
        step.write(self._slot, Value(data, tags))

    def blend(self, step: CStep, start: Term, count: Term, source: Value, at: Term) -> None:
        pairs = zip(self.as_arrays(step, ZERO).parts, source.parts, strict=True)
        step.write(self._slot, Value(*(arrays.blend(a, start, count, b, at) for a, b in pairs)))


class InCells:
    """A cell for each scalar, made when it is first used, so that a guard on one element says
    nothing of the others. A symbolic offset is a choice among the places that it can name."""

    def __init__(self, image: Image) -> None:
        self._image = image
        self._cells: dict[int, tuple[Piece, Slot]] = {}

    def cell_at(self, offset: int) -> tuple[Piece, Slot]:
        if offset not in self._cells:
            image, piece = self._image, piece_at(self._image.shape, offset)
            data = int.from_bytes(image.data[piece.start : piece.start + piece.size], "little")
            initial = Value(constant(data, 8 * piece.size), word(image.tags.get(piece.start, 0)))
            name = image.name + piece.path
            slot = new_slot(name, initial, image.tagged, image.origin, piece.signed)
            self._cells |= dict.fromkeys(
                range(piece.start, piece.start + piece.size), (piece, slot)
            )
        return self._cells[offset]

    def spans(self, offset: int, size: int) -> Iterator[tuple[int, int]]:
        """Cuts a range of bytes where one cell ends and the next begins."""
        end = offset + size
        while offset < end:
            piece = self.cell_at(offset)[0]
            stop = min(piece.start + piece.size, end)
            yield offset, stop - offset
            offset = stop

    def read(self, step: CStep, offset: Term, size: int, extent: Term) -> Value:
        *others, last = self._places(step, offset, size, extent) or [0]
        value = self._read_at(step, last, size)
        for place in reversed(others):
            value = _either(op.equal(offset, word(place)), self._read_at(step, place, size), value)
        return value

    def write(self, step: CStep, offset: Term, value: Value, when: Term, extent: Term) -> None:
        for place in self._places(step, offset, value.term.sort // 8, extent):
            self._write_at(step, place, value, op.and_(when, op.equal(offset, word(place))))

    def as_arrays(self, step: CStep, extent: Term) -> Value:
        data, tags = arrays.filled(constant(0, 8)), NO_TAGS
        for offset in range(largest(step, extent)):
            byte = self._read_at(step, offset, 1)
            data = arrays.store(data, word(offset), byte.term)
            tags = arrays.store(tags, word(offset), byte.tag) if self._image.tagged else tags
        return Value(data, tags)

    def _places(self, step: CStep, offset: Term, size: int, extent: Term) -> list[int]:
        if offset.is_constant:
            return [offset.low]
        folded, last = fold(offset), largest(step, extent) - size
        stride = 1 << min(folded.zeros, 12)
        step.trace.require(op.equal(op.bitand(offset, word(stride - 1)), ZERO))
        if folded.low or folded.high < last:
            step.trace.require(op.between(offset, folded.low, folded.high))
        return list(range(-(-folded.low // stride) * stride, min(folded.high, last) + 1, stride))

    def _read_at(self, step: CStep, offset: int, size: int) -> Value:
        parts, tags = [], []
        for start, length in self.spans(offset, size):
            piece, slot = self.cell_at(start)
            whole = step.read(slot)
            parts.append(op.extract(whole.term, 8 * (start - piece.start), 8 * length))
            tags.append(whole.tag)
        return Value(_joined(parts), tags[0])

    def _write_at(self, step: CStep, offset: int, value: Value, when: Term) -> None:
        for start, length in self.spans(offset, value.term.sort // 8):
            piece, slot = self.cell_at(start)
            new = Value(op.extract(value.term, 8 * (start - offset), 8 * length), value.tag)
            if length < piece.size or when is not TRUE:
                old, below = step.read(slot), 8 * (start - piece.start)
                above = below + 8 * length
                parts = [op.extract(old.term, 0, below)] if below else []
                parts.append(new.term)
                if above < old.term.sort:
                    parts.append(op.extract(old.term, above, old.term.sort - above))
                new = _either(when, Value(_joined(parts), new.tag), old)
            step.write(slot, new)


def largest(step: CStep, size: Term) -> int:
    """A bound on `size` that the path implies."""
    bound = fold(size).high
    step.trace.require(op.ule(size, word(bound)))
    return bound


Contents = Uniform | InArrays | InCells
