"""Allocation. It succeeds unless the request is vast."""

from __future__ import annotations

from merger.c.memory.objects import LARGEST_IN_CELLS, Objects, Place, begin_object
from merger.c.models.call import Call, Model
from merger.c.step import CStep, Unmodelled
from merger.c.values import ZERO, Value, word
from merger.debugger.c.protocol import LARGEST_ACCESS, LARGEST_OBJECT, NULL_PAGE
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import TRUE, Term, constant

_SMALL = 6, 8  # in bits; each costs a query, and a smaller bound means fewer cells


def allocate_local(step: CStep, objects: Objects, size: Term) -> None:
    step.trace.restrict(op.ule(size, word(LARGEST_ACCESS)), "a local can be larger than 1 GiB")
    begin_object(step, objects, _narrowed(step, size))


def _narrowed(step: CStep, size: Term) -> Term:
    """A size that the path keeps small, as a term that shows it: small objects get cells."""
    for bits in _SMALL if fold(size).high > LARGEST_IN_CELLS else ():
        if step.trace.proves(op.ult(size, word(1 << bits))):
            return op.zext(op.extract(size, 0, bits), 64)
    return size


def _new_block(call: Call, size: Term) -> Place | None:
    step = call.step
    if not step.trace.choose(op.ule(size, constant(LARGEST_OBJECT, size.sort))):
        return None
    return begin_object(step, call.objects, _narrowed(step, op.resize(size, 64)))


def _allocate(call: Call, size: Term) -> Value:
    block = _new_block(call, size)
    return block.pointer if block else Value(ZERO)


def _calloc(call: Call) -> Value:
    return _allocate(call, op.mul(op.zext(call.number(0), 128), op.zext(call.number(1), 128)))


def _alloca(call: Call) -> None:
    allocate_local(call.step, call.objects, call.number(0))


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


def _release(call: Call, block: Place | None) -> None:
    if block and block.object:
        block.release()
        call.objects.count(call.step, block.object.storage, -1)


def realloc(call: Call) -> Value:
    old, size = _freeable(call), call.number(1)
    if old and not call.step.trace.choose(op.nonzero(size)):
        _release(call, old)
        return Value(ZERO)
    if (new := _new_block(call, size)) is None:
        return Value(ZERO)
    if old:
        new.copy_from(old, op.ite(op.ult(size, old.extent), size, old.extent))
    _release(call, old)
    return new.pointer


MODELS: dict[str, Model] = {
    "malloc": lambda call: _allocate(call, call.number(0)),
    "alloca __merger_argument_block __merger_argv_block": _alloca,
    "calloc": _calloc,
    "realloc": realloc,
    "free": lambda call: _release(call, _freeable(call)),
}
