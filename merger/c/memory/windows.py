"""The bounds of member arrays, on terms. `debugger/c/runtime/windows.c` has the same rules in C."""

from __future__ import annotations

from merger.c.memory.objects import WINDOW_ENTRY, Place
from merger.c.step import CStep
from merger.c.values import ZERO, Value, word
from merger.frontend.c import ir
from merger.frontend.c.analysis.faults import READ, WRITE
from merger.terms import operators as op


def make(step: CStep, window: ir.Window) -> Value:
    return Value(op.bitor(op.shl(step.operand(0).term, word(ir.WINDOW_BITS)), word(window.size)))


def check(step: CStep, within: ir.Within) -> None:
    pointer, window, size = step.operand(0), step.number(1), step.number(2)
    length = op.zext(op.extract(window, 0, ir.WINDOW_BITS), 64)
    at = op.sub(pointer.term, op.ashr(window, word(ir.WINDOW_BITS)))
    inside = op.and_(op.ule(size, length), op.ule(at, op.sub(length, size)))
    applies = op.all_of(map(op.nonzero, (window, size, pointer.tag)))
    # The sanitizers can confirm only an overrun that leaves the whole object.
    past_object = op.sub(op.add(pointer.term, size), word(step.seen_pointer(0).size))
    excesses = past_object, op.sub(op.add(at, size), length), op.sub(ZERO, at)
    nearest = (op.between(excess, 1, most) for excess in excesses for most in (1, 16))
    step.hazard(WRITE if within.write else READ, op.and_(applies, op.not_(inside)), nearest)


def remember(step: CStep, place: Place) -> None:
    if place.tracked:
        pointer = step.operand(1)
        place.windows.write(Value(op.concat(step.number(2), pointer.term), pointer.tag))


def recall(step: CStep, place: Place) -> None:
    if not place.tracked:
        return step.copy_result()
    pointer, entry = step.operand(1), place.windows.read(WINDOW_ENTRY.size)
    offset, window = op.extract(entry.term, 0, 64), op.extract(entry.term, 64, 64)
    same = op.and_(op.equal(entry.tag, pointer.tag), op.equal(offset, pointer.term))
    return step.set_result(Value(op.ite(same, window, ZERO)))
