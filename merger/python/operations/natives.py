"""Code that runs for real depends on everything that it can reach, and may change all of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from uuid import uuid4

from merger.debugger.python.protocol import IMMUTABLE, Described
from merger.python.heap import EXPOSED, OPAQUE_ARGS
from merger.python.step import Step
from merger.python.values import Value, opaque, word
from merger.terms import integers
from merger.terms import operators as op

_UNPRINTABLE = ((0xD800, 0xDC7F), (0xDD00, 0xDFFF))
"""A stream in UTF-8 refuses a surrogate, unless it stands for a byte that did not decode."""


def expose(step: Step) -> None:
    step.doing, exposed, outputs = step.event.detail
    heap = step.heap
    for index in range(len(step.event.refs)):
        value = step.operand(index)
        step.consume(value)
        step.depend_on_type(value)
    step.pinned(heap.world)
    for seen in (*exposed, *_dirty(step)):
        _depend_on_history(step, seen)
        for value in _values(step, seen):
            step.consume(value)
            step.depend_on_type(value)
    world = step.atoms.number(None, (step.digest(), *exposed))
    for name, tag, _ in exposed:
        if tag not in IMMUTABLE:
            step.trace.assign(heap.object(name).token, word(EXPOSED))
    step.trace.assign(heap.world, word(world))
    step.trace.assign(heap.dirty, word(0))
    step.trace.assign(heap.outputs, word(outputs))


def _depend_on_history(step: Step, seen: Described) -> None:
    """A native iterator can tell that a key was added again, and where a set keeps each element."""
    if seen[1] == "dict":
        step.pinned(step.heap.object(*seen[:2]).additions)
    elif seen[1] in ("set", "frozenset") and step.pinned(step.contents(seen).length) > 2:
        step.trace.distrust()


def _values(step: Step, seen: Described) -> Iterator[Value]:
    """What followed code has written into an object."""
    contents = step.contents(seen)
    slots = step.atoms.things[step.pinned(contents.written)] or ()
    step.pinned(contents.owner.base)
    for slot in (*slots, *range(step.pinned(contents.length) - 1)):
        if value := step.load(contents.place(slot)):
            yield value


def _dirty(step: Step) -> list[Described]:
    return sorted(step.atoms.things[step.pinned(step.heap.dirty)] or ())


def depend_on_world(step: Step) -> None:
    """Native code has returned, or has called back."""
    step.pinned(step.heap.world)
    step.trace.assign(step.heap.outputs, word(step.event.detail))


def escape(step: Step) -> None:
    """A callback has raised into native code. Nobody has seen what, so no other path is like it."""
    step.trace.distrust()
    step.trace.assign(step.heap.world, word(step.atoms.number(None, uuid4().bytes)))


def _depend_on_shapes(step: Step, objects: Iterable[Described]) -> None:
    for seen in objects:
        if step.token(seen) & 3 != OPAQUE_ARGS:  # then the token stands for what is in it
            for value in _values(step, seen):
                step.depend_on_type(value)
                step.depend_on_digits(value)


def _depend_on_digits(step: Step) -> None:
    for ref, seen, _ in step.event.pins:
        step.depend_on_digits(step.resolve(ref, seen))


def read(step: Step) -> None:
    """Native code reads its own objects. The detail lists those that followed code has written."""
    step.doing = "logging"
    step.pinned(step.heap.world)
    _dirty(step)
    for seen in step.event.detail:
        for value in _values(step, seen):
            step.consume(value)


def shape(step: Step) -> None:
    _depend_on_shapes(step, step.event.detail)
    _depend_on_digits(step)


def text(step: Step) -> Value | None:
    """The event's detail says whether it was printed or logged, and so has left the program."""
    _depend_on_digits(step)
    if step.event.detail:
        for ref, seen, _ in step.event.pins:
            if (value := step.resolve(ref, seen)).text and type(seen) is str:
                refused = (integers.between(c, *span) for c in value.terms for span in _UNPRINTABLE)
                if step.decide(op.any_of(refused)):
                    step.trace.gap("a surrogate is printed, which most streams refuse")
        step.pinned(step.heap.outputs)
        _depend_on_shapes(step, _dirty(step))
    return None if step.seen_result is None else opaque(step.seen_result)


def redefine(step: Step) -> None:
    """The event's pins say what followed code has changed, and the world what native code has."""
    heap = step.heap
    for cell in (heap.definitions, heap.cached, heap.world):
        step.pinned(cell)
    step.trace.assign(heap.definitions, word(step.digest()))


def cache(step: Step) -> None:
    step.update(step.heap.cached, lambda asked: frozenset((*(asked or ()), step.event.detail)))


EFFECTS = {each.__name__: each for each in (expose, escape, read, shape, redefine, cache)}
