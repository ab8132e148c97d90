"""Allocation. It always succeeds, and new memory reads as zero."""

from __future__ import annotations

from debugger.c.protocol import LARGEST_OBJECT, NULL_PAGE
from debugger.c.records import Pointer
from merger.c.memory import Object, Objects, Place, begin_object
from merger.c.models.call import Call, Model
from merger.c.step import CStep, Unmodelled
from merger.c.values import ZERO, Value, word
from merger.engine import operators as op
from merger.engine.terms import TRUE, Term, constant


def allocate(step: CStep, objects: Objects, size: Term) -> Object:
    fits = op.ule(size, constant(LARGEST_OBJECT, size.sort))
    step.trace.restrict(fits, "an allocation can be larger than 1 GiB")
    return begin_object(step, objects, op.resize(size, 64))


def _allocator(*factors: int) -> Model:
    def model(call: Call) -> None:
        size = call.number(factors[0])
        for factor in factors[1:]:
            size = op.mul(op.zext(size, 128), op.zext(call.number(factor), 128))
        if call.step.site.result:
            allocate(call.step, call.objects, size)

    return model


def _freeable(call: Call) -> Place | None:
    """The block that the first argument names, or None for a null pointer."""
    block, step = call.place(0), call.step
    if block.object is None:
        if not step.trace.choose(op.nonzero(block.offset)):
            return None
        step.hazard("invalid-free", op.ult(block.offset, word(NULL_PAGE)))
        raise Unmodelled("memory outside the program's own objects is used")
    on_heap = block.object.storage.area == "heap"
    step.hazard("invalid-free", op.nonzero(block.offset) if on_heap else TRUE)
    step.hazard("double-free", block.dead)
    return block


def _release(block: Place | None) -> None:
    if block:
        block.release()


def realloc(call: Call) -> Value | None:
    step, old, size = call.step, _freeable(call), call.number(1)
    if old and not step.trace.choose(op.nonzero(size)):
        _release(old)
        return Value(ZERO)
    if not step.site.result:
        _release(old)
        return None
    item, seen = allocate(step, call.objects, size), step.seen_result()
    assert isinstance(seen, Pointer)
    new = Place(step, 0, item, Value(ZERO, word(seen.name)), seen)
    if old:
        new.copy_from(old, op.ite(op.ult(size, old.extent), size, old.extent))
    _release(old)
    return new.pointer


MODELS: dict[str, Model] = {
    "malloc": _allocator(0),
    "alloca": _allocator(0),
    "calloc": _allocator(0, 1),
    "realloc": realloc,
    "free": lambda call: _release(_freeable(call)),
}
