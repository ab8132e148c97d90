"""Iterators: of builtin sequences and dicts, generators, and classes with `__next__`."""

from __future__ import annotations

from functools import partial

from merger.engine import tuning
from merger.python.joining import attributes, containers, rows
from merger.python.joining.flow import Flow, Jump
from merger.python.joining.things import Cursor, Generator, Keyed, Listed, Range
from merger.python.joining.values import MOST_ITEMS, Row, Single, Value
from merger.python.pure import Int, Unmodelled
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.integers import ONE, ZERO, number
from merger.terms.term import Term

_SPENT = number(MOST_ITEMS)
"""The position once the end was seen. It stays the end, however a list grows."""


def iterator(flow: Flow, source: Single) -> Value:
    match source:
        case Cursor() | Generator():
            return source
        case Range():
            return Cursor(source, flow.world.place(Int(source.start)))
        case Row() | Listed():
            return Cursor(source, flow.world.place(Int(ZERO)))
        case Keyed(name="dict"):
            return Cursor(source, flow.world.place(Int(ZERO)), flow.read(source.changes))
    if method := attributes.special(flow, source, "__iter__"):
        return flow.on(partial(_if_iterator, flow), flow.call(method, source))
    raise Unmodelled


def _if_iterator(flow: Flow, made: Single) -> Single:
    if not (isinstance(made, Cursor | Generator) or attributes.special(flow, made, "__next__")):
        raise Unmodelled
    return made


def has_more(numbers: Range, now: Term) -> Term:
    rises = integers.less(ZERO, numbers.step)
    return op.ite(rises, integers.less(now, numbers.stop), integers.less(numbers.stop, now))


def weight_of(source: Value) -> int:
    """How many rounds of a loop over this iterator count as one."""
    if not isinstance(source, Cursor):
        return tuning.ITERATED_ROUNDS
    ends = (source.source.start, source.source.stop) if isinstance(source.source, Range) else ()
    return tuning.COUNTED_ROUNDS if all(it.high - it.low < MOST_ITEMS for it in ends) else 1


def advance(flow: Flow, source: Value) -> list[Jump]:
    """The ways that get an item, each with it, and those that come to the "end"."""
    take = partial(flow.on, partial(_next, flow), source)
    found = flow.catch(take, lambda jump: jump.how == "end" or flow.is_stop(jump))
    return [jump if jump.how == "next" else Jump("end", jump.way) for jump in found]


def _next(flow: Flow, source: Single) -> Value:
    if isinstance(source, Cursor):
        return flow.each(partial(_move, flow, source), lambda item: item or flow.jump("end"))
    if isinstance(source, Generator):
        return source.resume()
    if method := attributes.special(flow, source, "__next__"):
        return flow.call(method, source)
    raise Unmodelled


def _move(flow: Flow, cursor: Cursor) -> Value | None:
    source, position = cursor.source, flow.read(cursor.position)
    assert isinstance(position, Int)
    now = position.term
    if isinstance(source, Range):
        if not flow.decide(has_more(source, now)):
            return None
        flow.write(cursor.position, Int(integers.add(now, source.step)))
        return position
    if isinstance(source, Keyed) and cursor.changes:
        is_unchanged = containers.equal(flow, cursor.changes, flow.read(source.changes))
        if not flow.decide(is_unchanged):
            raise Unmodelled
    items = containers.row_of(flow, source)
    if not (now.low < len(items.items) and flow.decide(integers.less(now, items.length))):
        flow.write(cursor.position, Int(_SPENT))
        return None
    flow.write(cursor.position, Int(integers.add(now, ONE)))
    return containers.item_of(items, rows.element(items, now))
