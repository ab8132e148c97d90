"""Turns the events of a Python run into the engine's trace steps."""

from __future__ import annotations

from collections.abc import Callable

from merger.engine.trace import Side
from merger.findings.kinds import VIOLATION, goal_kind
from merger.python import inputs, models
from merger.python.operations import containers, immutables, iterators, natives
from merger.python.operations.items import Items
from merger.python.pure import Raised, Unmodelled
from merger.python.step import DIVERGED, Step
from merger.python.values import (
    BOOL,
    FLOAT,
    GONE,
    OBJECT,
    OPAQUE,
    STRINGS,
    Value,
    boolean,
    integer,
    text_of,
)
from merger.terms import floats
from merger.terms import operators as op
from merger.terms.evaluate import NotEvaluable
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term


def interpret(step: Step) -> None:
    step.begin()
    try:
        for ref, seen, exactly in step.event.pins:
            value = step.resolve(ref, seen)
            step.depend_on_type(value)
            if exactly:
                step.consume(value)
        if operation := _OPERATIONS.get(step.event.how):
            step.result(operation(step))
        else:
            _EFFECTS[step.event.how](step)
    except Raised as raised:
        if raised.error.__name__ != step.failure:
            step.trace.abandon(DIVERGED)
    except Unmodelled:
        step.trace.abandon("a text made from symbolic values is a part of a key")
    except NotEvaluable:
        step.trace.abandon("a number is too large to follow")
    if step.event.how not in ("branch", "next"):
        step.finish()


def _move(step: Step) -> None:
    value, into = step.operand(0), step.event.into
    if step.event.refs[0] is not None and not step.agrees(value, step.event.seen[0]):
        step.trace.gap(DIVERGED)
        value = step.atoms.value(step.event.seen[0])
    if into:
        step.store(step.heap.local(into), value)


def _call(step: Step) -> None:
    frame, slots, _, depth = step.event.detail
    step.trace.checkpoint(depth)
    for slot, value in zip(slots, step.operands(), strict=True):
        step.store(step.heap.local((frame, slot)), value)


def _searched(step: Step) -> Value | None:
    """The attribute in the last holder, given that the others lack it."""
    holders, name = step.event.detail
    values = [step.load(step.contents(holder).place(name)) for holder in holders]
    for value in values if step.event.how != "load" or step.failure else values[:-1]:
        if value:
            step.consume(value)
    return values[-1] if values else None


def _load(step: Step) -> Value | None:
    value = _searched(step)
    if value and value.kind in (OBJECT, GONE) and not step.agrees(value, step.seen_result):
        step.consume(value)  # it has been deleted, so the search went on
        return None
    return None if step.failure else value


def _search(step: Step) -> None:
    _searched(step)


def _bind(step: Step) -> None:
    _searched(step)
    step.initialise({"__self__": step.operand(0)})


def _store(step: Step) -> None:
    holder, name = step.event.detail
    if not step.failure:
        step.set_attribute(holder, name, step.operand(0))


def _make(step: Step) -> None:
    step.initialise({slot: step.operand(at) for at, slot in enumerate(step.event.detail)})


def _assemble(step: Step) -> None:
    """CPython may give an object that it had already, whose fields are then constants."""
    if step.made():
        return _make(step)
    for value in step.operands():
        step.consume(value)
    return None


def _inspect(step: Step) -> None:
    """The result follows from the operands' types, and from which objects they are."""

    def depend(value: Value) -> None:
        step.depend_on_type(value)
        if value.kind == OBJECT and (seen := step.atom(value)) and seen[1] == "tuple":
            for item in Items(step, seen).all():
                depend(item)

    for index in range(len(step.event.refs)):
        depend(step.operand(index))


def _raise(step: Step) -> None:
    """An exception keeps where it was raised, and what was being handled there."""
    _inspect(step)
    step.result(None)
    error = step.event.seen[0]
    if earlier := step.load(step.contents(error).place("raised at")):
        step.consume(earlier)
    step.set_attribute(error, "raised at", integer(hash((step.event.detail, step.digest()))))


def _truth(step: Step) -> Value:
    holds = containers.truth(step)
    return boolean(op.not_(holds) if step.event.detail else holds)


def _same(step: Step) -> Value | None:
    """`is`. With the event's detail, only as far as a container's search needs it."""
    a, b = step.operand(0), step.operand(1)
    if a.kind == b.kind and a.kind in (OBJECT, BOOL) and not (step.event.detail and a.kind == BOOL):
        return boolean(op.equal(a.terms[0], b.terms[0]))
    if a.kind != b.kind and not all(v.kind in (*STRINGS, OPAQUE) or v.text for v in (a, b)):
        return boolean(FALSE)
    if step.event.detail and (a.kind != FLOAT or not step.decide(floats.is_nan(a.terms[0]))):
        return boolean(FALSE)
    # Whether two equal numbers or texts are one object is the interpreter's own affair.
    step.doing = "`is`"
    step.consume(a)
    step.consume(b)
    step.trace.distrust()
    return None


def _decide(step: Step, holds: Term) -> None:
    event = step.event
    condition = holds if event.taken else op.not_(holds)
    step.finish()
    if event.site < 0 and fold(condition) is TRUE:
        # Library code makes many such decisions, and a node for each slows backtracking.
        step.trace.require(condition)
        return
    key = hash((event.detail[0], fold(step.trace.read(step.heap.definitions)).value))

    def side(taken: bool) -> Side:
        location = 2 * event.site + taken
        return Side(location, (location, key), -1, step.resume.then(event.site, taken))

    step.trace.decide(condition, side(event.taken), side(not event.taken))
    step.trace.merge_point()


def _branch(step: Step) -> None:
    step.trace.checkpoint(step.event.detail[1])
    _decide(step, containers.truth(step))


def _next(step: Step) -> None:
    where = step.event.detail
    if where:
        step.trace.checkpoint(where[1])
    more = iterators.advance(step, is_loop=bool(where))
    if where and not step.failure:
        _decide(step, more)
    else:
        step.finish()


def _name(step: Step) -> None:
    """The operand is one of the event's names, which are told apart, or else it is none of them."""
    value = step.known(0)
    if not value.text:
        return step.consume(value)
    any(step.decide(models.equal(value.text, text_of(name))) for name in step.event.detail)
    return None


def _resume(step: Step) -> None:
    if position := step.load(step.contents(step.event.detail).place("position")):
        step.consume(position)
    _move(step)


def _suspend(step: Step) -> None:
    generator, position = step.event.detail
    step.set_attribute(generator, "position", integer(position))


def _violated(step: Step) -> None:
    rule, site = step.event.detail
    step.trace.fail(step.run.bug_at(goal_kind(VIOLATION, rule), site))


_OPERATIONS: dict[str, Callable[[Step], Value | None]] = {
    **containers.OPERATIONS,
    "load": _load,
    "search": _search,
    "bind": _bind,
    "make": _make,
    "assemble": _assemble,
    "inspect": _inspect,
    "truth": _truth,
    "iterator": iterators.iterator,
    "pure": immutables.operate,
    "same": _same,
    "draw": inputs.draw,
    "text": natives.text,
    "native": natives.depend_on_world,
    "observed": lambda step: None,
}
"""The events that have a result. One that gives None takes it from the run."""
_EFFECTS: dict[str, Callable[[Step], object]] = {
    **natives.EFFECTS,
    "move": _move,
    "call": _call,
    "store": _store,
    "branch": _branch,
    "next": _next,
    "check_keys": iterators.are_keys_replaced,
    "name": _name,
    "resume": _resume,
    "suspend": _suspend,
    "raise": _raise,
    "unsure": lambda step: step.trace.distrust(),
    "assume": lambda step: step.trace.assume(containers.truth(step), step.event.detail),
    "checkpoint": lambda step: step.trace.checkpoint(step.event.detail),
    "violated": _violated,
    "guide": lambda step: step.trace.guide(step.event.detail),
    "gap": lambda step: step.trace.gap(step.event.detail),
}
