"""Code that runs for real depends on everything that it can reach, and may change all of it."""

from __future__ import annotations

from debugger.python.protocol import IMMUTABLE, Described
from merger.python.heap import EXPOSED
from merger.python.step import Step
from merger.python.values import word


def expose(step: Step) -> None:
    step.doing, exposed = step.event.detail
    heap = step.heap
    for index in range(len(step.event.refs)):
        value = step.operand(index)
        step.consume(value)
        step.depend_on_type(value)
    step.pinned(heap.world)
    dirty = step.atoms.things[step.pinned(heap.dirty)] or ()
    for seen in (*exposed, *sorted(dirty)):
        _consume(step, seen)
    world = step.atoms.number(None, (step.digest(), *exposed))
    for name, tag, _ in exposed:
        if tag not in IMMUTABLE:
            step.trace.assign(heap.object(name).token, word(EXPOSED))
    step.trace.assign(heap.world, word(world))
    step.trace.assign(heap.dirty, word(0))


def _consume(step: Step, seen: Described) -> None:
    contents = step.contents(seen)
    slots = sorted(step.atoms.things[step.pinned(contents.written)] or (), key=str)
    step.pinned(contents.owner.base)
    for slot in (*slots, *range(step.pinned(contents.length) - 1)):
        if value := step.load(contents.place(slot)):
            step.consume(value)


def depend_on_world(step: Step) -> None:
    """Native code has returned, or has called back."""
    step.pinned(step.heap.world)
    step.result(None)
