"""Three ways to hold the bytes of an object. Every access has passed its bounds check."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce

from merger.c.memory.layout import Piece, piece_at
from merger.c.step import CStep, Unmodelled
from merger.c.values import NO_OBJECT, ZERO, Slot, Value, new_slot, word
from merger.engine.cells import Cell
from merger.frontend.c import ir
from merger.terms import arrays
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import TRUE, Term, constant

NO_TAGS = arrays.filled(NO_OBJECT)
HUGE_TABLE = "a very large table is read at an index that depends on input"
_LARGEST_LOOK_UP = 1 << 16  # the solver is given each byte that an index can reach
_BLOCK = 256
_FEW_PLACES = 64  # a choice among cells has one term for each
_MOST_IN_A_CHAIN = 256
"""For thousands of equations on one wide term, z3 takes gigabytes and cannot be interrupted."""


@dataclass
class Image:
    """An object before anything is stored in it. `tags` names the object of each pointer byte."""

    name: str
    shape: ir.Shape | None
    origin: Cell | None
    tagged: bool
    unset: int | None
    """Each byte's mask of uninitialised bits, unless there can never be any."""
    data: bytes = b""
    tags: dict[int, int] = field(default_factory=dict)
    masks: bytes = b""
    """In place of `unset`, if the bytes differ in that."""
    part: str = "bytes"
    """Tells it from the other images of its origin."""
    is_partial: bool = False
    """It holds the address of something outside the program, which only a run knows."""

    @cached_property
    def as_arrays(self) -> Value:
        tags = NO_TAGS
        for offset, tag in self.tags.items():
            tags = arrays.store(tags, word(offset), word(tag))
        masks = None if self.unset is None else arrays.filled(constant(self.unset, 8))
        return Value(
            arrays.table(self.data), tags, arrays.table(self.masks) if self.masks else masks
        )


def _joined(parts: list[Term]) -> Term:
    """Lowest address first."""
    return reduce(lambda lower, upper: op.concat(upper, lower), parts)


def _select(whole: Value, offset: Term, size: int) -> Value:
    def bytes_of(array: Term) -> Term:
        return _joined([arrays.select(array, op.add(offset, word(index))) for index in range(size)])

    tag = arrays.select(whole.tag, offset)
    return Value(bytes_of(whole.term), tag, whole.unset and bytes_of(whole.unset))


def _either(condition: Term, then: Value, otherwise: Value) -> Value:
    return Value(
        op.ite(condition, then.term, otherwise.term),
        op.ite(condition, then.tag, otherwise.tag),
        (then.unset or otherwise.unset) and op.ite(condition, then.mask, otherwise.mask),
    )


def _bytes(value: Value, start: int, size: int) -> Value:
    if 8 * size == value.term.sort:
        return value
    unset = value.unset and op.extract(value.unset, 8 * start, 8 * size)
    return Value(op.extract(value.term, 8 * start, 8 * size), value.tag, unset)


def _together(parts: list[Value], tag: Term) -> Value:
    """Lowest address first."""
    masked = any(part.unset for part in parts)
    unset = _joined([part.mask for part in parts]) if masked else None
    return Value(_joined([part.term for part in parts]), tag, unset)


def _stored(whole: Value, at: Term, byte: Value, tagged: bool) -> Value:
    return Value(
        arrays.store(whole.term, at, byte.term),
        arrays.store(whole.tag, at, byte.tag) if tagged else whole.tag,
        whole.unset and arrays.store(whole.unset, at, byte.mask),
    )


def _stride(offset: Term) -> int:
    return 1 << min(offset.zeros, 12)


def _places(step: CStep, offset: Term, last: int) -> list[int]:
    """Those that `offset` can name, given that it is at most `last`."""
    folded = fold(offset)
    stride = _stride(folded)
    step.trace.require(op.equal(op.bitand(offset, word(stride - 1)), ZERO))
    if folded.low or folded.high < last:
        step.trace.require(op.between(offset, folded.low, folded.high))
    return list(range(-(-folded.low // stride) * stride, min(folded.high, last) + 1, stride))


def _one_of(offset: Term, places: list[int], read: Callable[[int], Value]) -> Value:
    if len(places) > _MOST_IN_A_CHAIN:
        return _by_bits(offset, places, read)
    *others, last = places or [0]
    value = read(last)
    for place in reversed(others):
        value = _either(op.equal(offset, word(place)), read(place), value)
    return value


@lru_cache(maxsize=16)
def _is_regular(data: bytes) -> bool:
    """Whether it has few different blocks, as a table of Unicode does. They share a circuit."""
    blocks = {data[start : start + _BLOCK] for start in range(0, len(data), _BLOCK)}
    return len(blocks) * _BLOCK <= _LARGEST_LOOK_UP


def _by_bits(offset: Term, places: list[int], read: Callable[[int], Value]) -> Value:
    if len(places) == 1:
        return read(places[0])
    bit = (places[0] ^ places[-1]).bit_length() - 1
    split = bisect_left(places, places[-1] >> bit << bit)
    upper, lower = (_by_bits(offset, part, read) for part in (places[split:], places[:split]))
    return _either(op.nonzero(op.extract(offset, bit, 1)), upper, lower)


class Uniform:
    """Bytes that are the same in every run at this key. They are constants."""

    def __init__(self, whole: Value) -> None:
        self._whole = whole

    def read(self, step: CStep, offset: Term, size: int, extent: Term) -> Value:
        places, data = fold(offset), self._whole.term.value
        if min(places.high, len(data)) - places.low > _LARGEST_LOOK_UP and not _is_regular(data):
            raise Unmodelled(HUGE_TABLE)
        return _select(self._whole, offset, size)

    def as_arrays(self, step: CStep, extent: Term) -> Value:
        return self._whole


class InArrays:
    """One cell for the whole object, in the theory of arrays: for objects of any size."""

    def __init__(self, image: Image) -> None:
        self._slot = new_slot(
            image.name, image.as_arrays, image.tagged, image.origin, False, image.part
        )

    def as_arrays(self, step: CStep, extent: Term) -> Value:
        whole = step.read(self._slot)
        return whole if self._slot.tag else whole._replace(tag=NO_TAGS)

    def read(self, step: CStep, offset: Term, size: int, extent: Term) -> Value:
        """Among a few places it is a choice of cells, which often leaves the solver no array."""
        whole, folded = self.as_arrays(step, extent), fold(offset)
        count = (folded.high - folded.low) // _stride(folded)
        if step.trace.arrays == "theory" or not 0 < count < _FEW_PLACES:
            return _select(whole, offset, size)
        places = _places(step, offset, folded.high + 1)
        return _one_of(offset, places, lambda place: _select(whole, word(place), size))

    def write(self, step: CStep, offset: Term, value: Value, when: Term, extent: Term) -> None:
        size = value.term.sort // 8
        if when is not TRUE:
            value = _either(when, value, self.read(step, offset, size, extent))
        whole, tagged = self.as_arrays(step, extent), self._slot.tag is not None
        for index in range(size):
            whole = _stored(whole, op.add(offset, word(index)), _bytes(value, index, 1), tagged)
        step.write(self._slot, whole)

    def blend(self, step: CStep, start: Term, count: Term, source: Value, at: Term) -> None:
        old = self.as_arrays(step, ZERO)
        pairs = zip((*old.parts, old.mask), (*source.parts, source.mask), strict=True)
        step.write(self._slot, Value(*(arrays.blend(a, start, count, b, at) for a, b in pairs)))


class InCells:
    """A cell for each scalar, made when it is first used, so that a guard on one element says
    nothing of the others. A symbolic offset is a choice among the places that it can name."""

    def __init__(self, image: Image) -> None:
        self._image = image
        self._cells: dict[int, tuple[Piece, Slot]] = {}
        self._pieces: dict[Cell, Piece] = {}

    def cell_at(self, offset: int) -> tuple[Piece, Slot]:
        if offset not in self._cells:
            image, piece = self._image, piece_at(self._image.shape, offset)
            data = int.from_bytes(image.data[piece.start : piece.start + piece.size], "little")
            bits, tag = 8 * piece.size, word(image.tags.get(piece.start, 0))
            unset = None if image.unset is None else constant(-bool(image.unset), bits)
            if masks := image.masks[piece.start : piece.start + piece.size]:
                unset = constant(int.from_bytes(masks, "little"), bits)
            initial = Value(constant(data, bits), tag, unset)
            name = image.name + piece.path
            place = image.part, piece.start
            slot = new_slot(name, initial, image.tagged, image.origin, piece.signed, place)
            self._pieces |= dict.fromkeys(filter(None, slot), piece)
            self._cells |= dict.fromkeys(
                range(piece.start, piece.start + piece.size), (piece, slot)
            )
        return self._cells[offset]

    def spared(self, cell: Cell, offset: Term, size: int) -> Term:
        """What makes a write at the concrete `offset` treat `cell` as it does on this path."""
        if (piece := self._pieces.get(cell)) is None:
            return TRUE
        touches = op.between(offset, piece.start - size + 1, piece.start + piece.size - 1)
        return op.equal(offset, fold(offset)) if fold(touches) is TRUE else op.not_(touches)

    def spans(self, offset: int, size: int) -> Iterator[tuple[int, int]]:
        """Cuts a range of bytes where one cell ends and the next begins."""
        end = offset + size
        while offset < end:
            piece = self.cell_at(offset)[0]
            stop = min(piece.start + piece.size, end)
            yield offset, stop - offset
            offset = stop

    def read(self, step: CStep, offset: Term, size: int, extent: Term) -> Value:
        places = self._places(step, offset, size, extent)
        return _one_of(offset, places, lambda place: self._read_at(step, place, size))

    def write(self, step: CStep, offset: Term, value: Value, when: Term, extent: Term) -> None:
        places = self._places(step, offset, value.term.sort // 8, extent)
        if len(places) > _MOST_IN_A_CHAIN:
            offset = op.extract(offset, 0, places[-1].bit_length())
        for place in places:
            is_there = op.equal(offset, constant(place, offset.sort))
            self._write_at(step, place, value, op.and_(when, is_there))

    def as_arrays(self, step: CStep, extent: Term) -> Value:
        zeros = arrays.filled(constant(0, 8))
        whole = Value(zeros, NO_TAGS, None if self._image.unset is None else zeros)
        for offset in range(largest(step, extent)):
            whole = _stored(whole, word(offset), self._read_at(step, offset, 1), self._image.tagged)
        return whole

    def settle_masks(self, step: CStep) -> None:
        """A read of input leaves masks that depend on how much arrived. Once the path shows that
        all of it did, constants in their place save a query for each byte."""
        cells = {slot.unset: None for _, slot in self._cells.values() if slot.unset}
        masks = {cell: step.trace.read(cell) for cell in cells}
        varying = {cell: mask for cell, mask in masks.items() if not fold(mask).is_constant}
        if step.trace.proves(op.not_(op.any_of(map(op.nonzero, varying.values())))):
            for cell, mask in varying.items():
                step.trace.assign(cell, constant(0, mask.sort))

    def pointers(self, step: CStep) -> list[Value]:
        """What may be one, in the cells that any path has used."""
        return list(map(step.read, {slot: None for _, slot in self._cells.values() if slot.tag}))

    def _places(self, step: CStep, offset: Term, size: int, extent: Term) -> list[int]:
        if offset.is_constant:
            return [offset.low]
        return _places(step, offset, largest(step, extent) - size)

    def _read_at(self, step: CStep, offset: int, size: int) -> Value:
        parts = []
        for start, length in self.spans(offset, size):
            piece, slot = self.cell_at(start)
            parts.append(_bytes(step.read(slot), start - piece.start, length))
        return parts[0] if len(parts) == 1 else _together(parts, parts[0].tag)

    def _write_at(self, step: CStep, offset: int, value: Value, when: Term) -> None:
        for start, length in self.spans(offset, value.term.sort // 8):
            piece, slot = self.cell_at(start)
            new = _bytes(value, start - offset, length)
            if length < piece.size or when is not TRUE:
                old, below = step.read(slot), start - piece.start
                parts = [_bytes(old, 0, below), new] if below else [new]
                if (above := below + length) < piece.size:
                    parts.append(_bytes(old, above, piece.size - above))
                new = _either(when, _together(parts, new.tag), old)
            step.write(slot, new)


def largest(step: CStep, size: Term) -> int:
    """A bound on `size` that the path implies."""
    bound = fold(size).high
    step.trace.require(op.ule(size, word(bound)))
    return bound


Contents = Uniform | InArrays | InCells
