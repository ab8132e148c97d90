"""Objects as the engine knows them, and checked access to them through pointers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from merger.c.memory.contents import (
    HUGE_TABLE,
    NO_TAGS,
    Contents,
    Image,
    InArrays,
    InCells,
    Uniform,
    largest,
)
from merger.c.step import CStep, Unfinished, Unmodelled
from merger.c.values import ZERO, Value, word
from merger.debugger.c.protocol import LARGEST_ACCESS, NULL_PAGE, STDIN, Status
from merger.debugger.c.records import Pointer
from merger.engine.cells import Aim, Cell
from merger.engine.trace import Trace
from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Storage
from merger.frontend.c.analysis.carried import Round, size_of
from merger.frontend.c.analysis.faults import CONST_WRITE, MISALIGNED, READ, WRITE
from merger.frontend.c.analysis.plan import Plan
from merger.terms import arrays
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term, constant

LARGEST_IN_CELLS = 4096  # a write at an offset from input assigns every cell
_LARGEST_BY_MODEL = {"auto": LARGEST_IN_CELLS, "cells": 1 << 16, "theory": 0}
WINDOW_ENTRY = ir.Scalar("int", 16)
"""For each eight bytes of an object: the pointer that was last stored there, and its window."""


def storage_of(seen: Pointer, plan: Plan) -> Storage:
    if seen.name < STDIN:
        return plan.aliases.storages[seen.name]
    return plan.aliases.storage_of[plan.sites[seen.site].step]


class Object:
    """`size`, `freed` and `large` are read only if the taint pass says that they can vary."""

    def __init__(self, name: int, storage: Storage, image: Image, needs_cells: bool) -> None:
        self.storage = storage
        self._least_in_cells = LARGEST_IN_CELLS * needs_cells
        self.size = Cell(f"size({storage.name})", ZERO, identity=("size", name))
        self.freed = Cell(f"freed({storage.name})", FALSE, self.size, identity=("freed", name))
        self.large = Cell(f"large({storage.name})", FALSE, self.size, identity=("large", name))
        self.begun = Cell(f"begun({storage.name})", FALSE, identity=("begun", name))
        """Assigned only under the check for leaks."""
        self.image = replace(image, origin=self.size)

    @cached_property
    def in_cells(self) -> InCells:
        return InCells(self.image)

    @cached_property
    def in_arrays(self) -> InArrays:
        return InArrays(self.image)

    @cached_property
    def windows(self) -> tuple[InCells, InArrays]:
        name, shape = f"windows({self.storage.name})", ir.Array(WINDOW_ENTRY, None)
        image = Image(name, shape, self.size, tagged=True, unset=None, part="windows")
        return InCells(image), InArrays(image)

    def is_large(self, trace: Trace, size: int) -> bool:
        return size > max(_LARGEST_BY_MODEL[trace.arrays], self._least_in_cells)

    def used_contents(self) -> list[InCells | InArrays]:
        return [vars(self)[name] for name in ("in_cells", "in_arrays") if name in vars(self)]


class Objects:
    """Every object that a search has met, by name. None of this depends on the path."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._known: dict[int, Object] = {}
        self._adapt: Callable[[Pointer, Object], Object] = lambda seen, fresh: fresh
        self._live_counts: dict[Storage, Cell] = {}
        loops = (cast(Round, site.step) for site in plan.rounds.values())
        # Only in cells can a loop's rounds be compared, and the pointers to blocks be listed.
        self._needing_cells = sum({storage.bit for loop in loops for storage in loop.storages})
        self._needing_cells |= plan.aliases.heap_holders * plan.leaks
        # Where a pointer may be moved one byte at a time, each byte needs a tag of its own.
        self._bytewise = 0
        for step in plan.site_of:
            if isinstance(step, ir.Load | ir.Store):
                moved = step.result if isinstance(step, ir.Load) else step.value
                if moved.type.size < 8 and plan.aliases.targets(moved):
                    self._bytewise |= plan.aliases.targets(step.pointer)

    def of(self, seen: Pointer) -> Object:
        if seen.name not in self._known:
            storage = storage_of(seen, self._plan)
            needs_cells = bool(storage.bit & self._needing_cells)
            fresh = Object(seen.name, storage, self._image(storage), needs_cells)
            self._known[seen.name] = self._adapt(seen, fresh)
        return self._known[seen.name]

    def view(self, adapt: Callable[[Pointer, Object], Object]) -> Objects:
        """One that has met no object yet. `adapt` may change each, or give another instead."""
        other = copy(self)
        other._known, other._adapt = {}, adapt
        return other

    def known(self) -> list[Object]:
        return list(self._known.values())

    @cached_property
    def moved_as_numbers(self) -> int:
        """The blocks whose addresses the program may compute with."""
        aliases, moved = self._plan.aliases, 0
        for step in self._plan.site_of:
            if isinstance(step, ir.Binary):
                moved |= aliases.targets(step.result)
        return moved & aliases.heap

    def least_size(self, step: CStep, name: int) -> Term:
        """Zero for an object whose allocation was not followed."""
        return step.trace.read(self._known[name].size) if name in self._known else ZERO

    def cells_of(self, storage: Storage) -> list[Cell]:
        """The contents of its objects, which have a fixed and small size."""
        if isinstance(storage.origin, ir.Global):
            self.of(Pointer(storage.number, 0, 0, 0))
        items = [item for item in self._known.values() if item.storage is storage]
        size = size_of(storage)
        slots = [item.in_cells.cell_at(at)[1] for item in items for at in range(size)]
        for item in items:
            if self._plan.remembers and item.image.tagged:
                slots += (item.windows[0].cell_at(at)[1] for at in range(2 * size))
        return [cell for slot in dict.fromkeys(slots) for cell in slot if cell]

    def live_count(self, storage: Storage) -> Cell:
        fresh = Cell(f"blocks({storage.name})", ZERO, identity=("blocks", storage.number))
        return self._live_counts.setdefault(storage, fresh)

    def count(self, step: CStep, storage: Storage, change: int) -> None:
        if storage.bit & self._plan.taint.counts:
            cell = self.live_count(storage)
            step.trace.assign(cell, op.add(step.trace.read(cell), word(change)))

    def name_of(self, name: int) -> str | None:
        storages = self._plan.aliases.storages
        if name in self._known:
            return self._known[name].storage.name
        return storages[name].name if 0 < name < len(storages) else None

    def _image(self, storage: Storage) -> Image:
        aliases = self._plan.aliases
        shape = None if storage.bit & self._bytewise else storage.shape
        tagged, unset = bool(aliases.contents.get(storage.number)), self._plan.unset
        mask = 255 if storage.bit & unset.fresh else 0 if storage.bit & unset.storages else None
        image = Image(storage.name, shape, None, tagged, mask)
        if isinstance(item := storage.origin, ir.Global):
            data = bytearray(item.data.ljust(max(item.pointers, default=-8) + 8, b"\0"))
            for offset, address in item.pointers.items():
                data[offset : offset + 8] = address.offset.to_bytes(8, "little", signed=True)
                if target := aliases.storage_of.get(address.symbol):
                    image.tags |= dict.fromkeys(range(offset, offset + 8), target.number)
                else:
                    image.is_partial = True
            image.data = bytes(data)
        return image


@dataclass
class Place:
    """Where a step's operand points, with its object settled. A null pointer has no object."""

    step: CStep
    operand: int
    object: Object | None
    pointer: Value
    seen: Pointer

    @staticmethod
    def of(step: CStep, objects: Objects, operand: int) -> Place:
        seen, pointer = step.seen_pointer(operand), step.operand(operand)
        if seen.status == Status.FORGOTTEN:
            raise Unfinished
        if step.trace.value(pointer.tag) != seen.name:
            step.trace.diverge()
        step.trace.choose(op.equal(pointer.tag, word(seen.name)))
        if seen.status != Status.NO_OBJECT:
            pointer = Value(pointer.term, word(seen.name))
            return Place(step, operand, objects.of(seen), pointer, seen)
        if seen.name:
            raise Unmodelled("memory outside the program's own objects is used")
        return Place(step, operand, None, Value(pointer.term), seen)

    @property
    def offset(self) -> Term:
        return self.pointer.term

    def moved(self, distance: Term) -> Place:
        return replace(self, pointer=Value(op.add(self.offset, distance), self.pointer.tag))

    def _among(self, storages: int) -> bool:
        return self.object is not None and bool(self.object.storage.bit & storages)

    @property
    def tracked(self) -> bool:
        return self._among(self.step.run.plan.tracked)

    @cached_property
    def extent(self) -> Term:
        if self.object and self._among(self.step.run.plan.taint.sizes):
            return self.step.trace.read(self.object.size)
        return word(self.seen.size)

    @property
    def dead(self) -> Term:
        is_dead = self.seen.status == Status.DEAD
        if self.object and self._among(self.step.run.plan.taint.lives):
            freed = self.step.trace.read(self.object.freed)
            # Otherwise it died with its function, as it has in every run at this key.
            if not is_dead or self.step.trace.value(freed):
                return freed
        return TRUE if is_dead else FALSE

    def release(self) -> None:
        if self.object:
            self.step.trace.assign(self.object.freed, TRUE)

    def holds(self, count: Term) -> Term:
        """Whether `count` bytes from here lie inside the object."""
        return op.and_(op.ule(count, self.extent), op.ule(self.offset, op.sub(self.extent, count)))

    def check(self, count: Term, write: bool = False) -> None:
        """The hazards of touching `count` bytes, in the order of the runtime's checks."""
        step, touches = self.step, op.nonzero(count)
        if self.object is None:
            step.hazard("null-dereference", op.and_(touches, op.ult(self.offset, word(NULL_PAGE))))
            if step.trace.choose(touches):
                raise Unmodelled("memory outside the program's own objects is used")
            return
        storage = self.object.storage
        kind = "use-after-free" if storage.area == "heap" else "use-after-scope"
        step.hazard(kind, op.and_(touches, self.dead))
        outside = op.and_(touches, op.not_(self.holds(count)))
        if outside is not FALSE:
            step.hazard(WRITE if write else READ, outside, self._nearest(count))
        if not step.has_run and min(count.high, self.extent.high) > LARGEST_ACCESS:
            step.trace.restrict(
                op.ule(count, word(LARGEST_ACCESS)), "an access is too large to run"
            )
        if write and storage.read_only:
            step.hazard("crash", touches)
        is_const = write and self._among(step.run.plan.aliases.const)
        if is_const and step.site.step not in step.site.function.initialisers:
            step.hazard(CONST_WRITE, touches)

    def check_alignment(self) -> None:
        """It comes after `check`."""
        step = self.step.site.step
        assert isinstance(step, ir.Load | ir.Store | ir.Copy)
        for index, wanted in self.step.run.plan.faults.misalignable(step):
            if index == self.operand:
                remainder = op.bitand(self.offset, word(wanted.modulus - 1))
                self.step.hazard(MISALIGNED, op.unequal(remainder, word(wanted.remainder)))

    def _nearest(self, count: Term) -> Iterator[Term]:
        """Just past the end or just before the start. Sanitizers miss a far overrun."""
        excess = op.sub(op.add(self.offset, count), self.extent)
        for most in (count.low, 16, 256, 65536) if count.is_constant else (1, 8, 64, 4096):
            yield op.between(excess, 1, most)
            if count.is_constant:
                yield op.between(self.offset, -most, -1)

    # Contents. From here on a step may assign, so nothing below forks.

    @cached_property
    def _at(self) -> Term:
        return self.step.trace.pinned(self.step.settled(self.offset), in_table=not self.tracked)

    @cached_property
    def _contents(self) -> Contents:
        step, item, plan = self.step, self.object, self.step.run.plan
        assert item
        if item.image.is_partial and not (step.has_run and self._at.is_constant):
            raise Unmodelled("an object holds the address of something outside the program")
        if self.tracked:
            if self._among(plan.taint.sizes):
                large = step.settled(step.trace.read(item.large)) is TRUE
            else:
                large = item.is_large(step.trace, self.extent.low)
            return item.in_arrays if large else item.in_cells
        if self._among(plan.never_written):
            return Uniform(item.image.as_arrays)
        seen = step.object_bytes(self.operand)
        if seen is None:
            raise Unmodelled(HUGE_TABLE)
        unset = arrays.table(seen.unset) if any(seen.unset) else None
        return Uniform(Value(arrays.table(seen.data), NO_TAGS, unset))

    @property
    def windows(self) -> Place:
        """The entry for the pointer that is stored here."""
        entry = Value(_among_windows(self.offset), self.pointer.tag)
        return _Windows(self.step, self.operand, self.object, entry, self.seen, self)

    def read(self, size: int, skip: int = 0) -> Value:
        if self.object is None:  # the check has shown that no byte is really read
            return Value(constant(0, 8 * size))
        self.step.trace.pace()
        return self._contents.read(self.step, op.add(self._at, word(skip)), size, self.extent)

    def load(self, size: int) -> Value:
        value = self.read(size)
        first = self.object and self._at is ZERO and isinstance(self._contents, InCells)
        if first and value.unset and not fold(value.unset).is_constant:
            cast(InCells, self._contents).settle_masks(self.step)
            return self.read(size)
        return value

    def write(self, value: Value, skip: int = 0, when: Term = TRUE) -> None:
        if self.tracked and when is not FALSE:
            self.step.trace.pace()
            contents = self._contents
            assert not isinstance(contents, Uniform)
            contents.write(self.step, op.add(self._at, word(skip)), value, when, self.extent)

    def store(self, value: Value) -> None:
        """Like `write`, but a concrete offset is guarded only as far as other guards need."""
        contents, offset, size = self._contents, self.offset, value.term.sort // 8
        if (
            not (self.object and isinstance(contents, InCells) and offset.local)
            or not fold(offset).is_constant
        ):
            return self.write(value)
        aim = Aim(self.object.size, lambda cell: contents.spared(cell, offset, size))
        self.step.trace.aim(op.equal(offset, fold(offset)), aim)
        contents.write(self.step, fold(offset), value, TRUE, self.extent)

    def write_bytes(self, data: Sequence[Term], when: Sequence[Term]) -> None:
        """Writes each byte on its own condition."""
        for index, byte in enumerate(data[: self.capacity()]):
            self.write(Value(byte), index, when[index])

    def copy_from(self, source: Place, count: Term) -> None:
        if not self.tracked or source.object is None:
            return
        self._copy_bytes(source, count)
        if self.step.run.plan.remembers and source.tracked and source.object.image.tagged:
            skew = op.bitand(op.bitor(self.offset, source.offset), word(7))
            entries = op.ite(op.nonzero(skew), ZERO, _among_windows(count))
            self.windows._copy_bytes(source.windows, entries)

    def _copy_bytes(self, source: Place, count: Term) -> None:
        step, contents = self.step, self._contents
        if isinstance(contents, InArrays):
            whole = source._contents.as_arrays(step, source.extent)
            contents.blend(step, self._at, count, whole, source._at)
            return
        spans = self._spans(count)
        values = [source.read(size, skip) for skip, size, _ in spans]
        for (skip, _, when), value in zip(spans, values, strict=True):
            self.write(value, skip, when)

    def fill(self, byte: Term, count: Term) -> None:
        if not self.tracked:
            return
        if isinstance(contents := self._contents, InArrays):
            contents.blend(self.step, self._at, count, Value(arrays.filled(byte), NO_TAGS), ZERO)
            return
        for skip, size, when in self._spans(count):
            spread = op.mul(op.zext(byte, 8 * size), constant(int("01" * size, 16), 8 * size))
            self.write(Value(spread), skip, when)

    def capacity(self) -> int:
        """The most bytes that a write can put where the engine will look at them."""
        return max(0, largest(self.step, self.extent) - self._at.low) if self.tracked else 0

    def _spans(self, count: Term) -> list[tuple[int, int, Term]]:
        """The parts of a write of `count` bytes: where, how long, and on what condition."""
        count = self.step.trace.pinned(self.step.settled(count))
        contents, start = self._contents, self._at.low
        if count.is_constant and self._at.is_constant and isinstance(contents, InCells):
            return [(at - start, size, TRUE) for at, size in contents.spans(start, count.low)]
        most = self.capacity()
        if fold(count).high < most:
            most = largest(self.step, count)
        match self._spare(count):
            case 0:
                return [(index, 1, TRUE) for index in range(most)]
            case 1:
                return [(index, 1, op.unequal(count, word(index))) for index in range(most)]
        return [(index, 1, op.ult(word(index), count)) for index in range(most)]

    def _spare(self, count: Term) -> int | None:
        """How many bytes of the object follow the write, if that is fixed. The cells beyond those
        may take any value, since only the check for leaks looks there. So a block that is filled
        to its end, or to its terminator, has no masks that depend on its size."""
        if not self._at.is_constant or self.step.run.plan.leaks or count.is_constant:
            return None
        spare = op.sub(op.sub(self.extent, count), self._at)
        return self.step.settled(spare).low if fold(spare).is_constant else None


def _among_windows(distance: Term) -> Term:
    return op.mul(op.lshr(distance, word(3)), word(WINDOW_ENTRY.size))


@dataclass
class _Windows(Place):
    """A place among the windows of a tracked object. They are held as its bytes are."""

    beside: Place

    @cached_property
    def extent(self) -> Term:
        return _among_windows(self.beside.extent)

    @cached_property
    def _contents(self) -> Contents:
        assert self.object
        return self.object.windows[isinstance(self.beside._contents, InArrays)]


def begin_object(step: CStep, objects: Objects, size: Term) -> Place:
    """The start of the object that the step has just allocated."""
    seen = step.seen_result()
    if not isinstance(seen, Pointer):
        raise Unmodelled("an allocating function is declared to return a number")
    item = objects.of(seen)
    step.trace.assign(item.size, size)
    if step.run.plan.leaks:
        step.trace.assign(item.begun, TRUE)
        objects.count(step, item.storage, 1)
    if item.is_large(step.trace, fold(size).high):
        step.trace.assign(item.large, TRUE)
    return Place(step, 0, item, Value(ZERO, word(seen.name)), seen)
