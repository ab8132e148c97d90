"""Equality, and the items of texts, tuples, lists, dicts and sets. Each function is one step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from merger.python import models
from merger.python.joining import attributes, rows
from merger.python.joining.flow import Flow
from merger.python.joining.things import Class, Cut, Function, Instance, Keyed, Listed, Native
from merger.python.joining.values import (
    NONE,
    STR,
    TUPLE,
    VOID,
    Mixed,
    Row,
    Single,
    Value,
    either,
    row,
)
from merger.python.models import operands
from merger.python.pure import Bool, Int, Unmodelled
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.integers import ONE, ZERO, number
from merger.terms.term import FALSE, TRUE, Term

EMPTY = row(TUPLE, ())


def row_of(flow: Flow, value: Single) -> Row:
    """The items of a sequence, or the keys of a dict or a set."""
    if isinstance(value, Listed | Keyed):
        held = flow.read(value.items if isinstance(value, Listed) else value.keys)
        value = held if isinstance(held, Row) else VOID
    if not isinstance(value, Row):
        raise Unmodelled
    return value


def item_of(items: Row, item: Value) -> Value:
    """As Python gives it out."""
    return Row(STR, ONE, (item,)) if items.kind == STR else item


def index_of(value: Single) -> Term:
    if not isinstance(value, Int | Bool):
        raise Unmodelled
    return operands.integer(value)


def equal(flow: Flow, a: Value, b: Value) -> Term:
    """For values that can be keys. A float is none, since a NaN is found by its identity."""
    if isinstance(a, Mixed):
        cases = ((op.equal(a.kind, number(kind)), case) for kind, case in a.cases.items())
        return op.any_of(op.and_(is_it, equal(flow, case, b)) for is_it, case in cases)
    if isinstance(b, Mixed):
        return equal(flow, b, a)
    if a is VOID or b is VOID:
        return FALSE
    if not (_is_key(flow, a) and _is_key(flow, b)):
        raise Unmodelled
    if isinstance(a, Int | Bool) and isinstance(b, Int | Bool):
        return models.equal(a, b)
    if not (isinstance(a, Row) and isinstance(b, Row) and a.kind == b.kind):
        return TRUE if a is b else FALSE
    if (result := op.equal(a.length, b.length)) is FALSE:
        return FALSE
    shorter = a.length if a.length.is_constant else b.length
    for index, (ours, theirs) in enumerate(zip(a.items, b.items, strict=False)):
        is_past = integers.at_most(shorter, number(index))
        result = op.and_(result, op.or_(is_past, equal(flow, ours, theirs)))
    return result


def _is_key(flow: Flow, value: Single) -> bool:
    if isinstance(value, Instance):
        return not attributes.special(flow, value, "__eq__")
    is_class = isinstance(value, Class) and value.is_plain
    return is_class or value is NONE or isinstance(value, Int | Bool | Row | Function | Native)


def _check_hashable(flow: Flow, key: Value) -> None:
    for case in key.cases.values() if isinstance(key, Mixed) else [key]:
        if case is not VOID and not _is_key(flow, case):
            raise Unmodelled
        if attributes.special(flow, case, "__hash__"):
            raise Unmodelled
        for item in case.items if isinstance(case, Row) and case.kind == TUPLE else ():
            _check_hashable(flow, item)


def matches(flow: Flow, container: Single, wanted: Value) -> list[Term]:
    """For each place of the container, whether it has `wanted`."""
    if isinstance(container, Keyed):
        _check_hashable(flow, wanted)
    items = row_of(flow, container)
    return [
        op.and_(integers.less(number(index), items.length), equal(flow, item, wanted))
        for index, item in enumerate(items.items)
    ]


def _values(flow: Flow, mapping: Keyed) -> Row:
    return cast(Row, flow.read(mapping.values))


def _position(found: Sequence[Term]) -> Term:
    """Of the one that holds."""
    places = [index for index, holds in enumerate(found) if holds is not FALSE] or [0]
    position = number(places.pop())
    for index in reversed(places):
        position = op.ite(found[index], number(index), position)
    return position


def get(flow: Flow, container: Single, key: Single) -> Value:
    if isinstance(container, Keyed) and container.name == "dict":
        operands.require(flow, op.any_of(found := matches(flow, container, key)), KeyError)
        value: Value = VOID
        for holds, each in zip(found, _values(flow, container).items, strict=False):
            value = value if holds is FALSE else either(holds, each, value)
        return value
    if isinstance(container, Keyed):
        raise Unmodelled
    items = row_of(flow, container)
    if isinstance(key, Cut):
        cut = _sliced(flow, items, *map(flow.single, key.parts))
        return flow.world.listed(cut) if isinstance(container, Listed) else cut
    return item_of(items, rows.element(items, _checked(flow, items, key)))


def _checked(flow: Flow, items: Row, key: Single) -> Term:
    operands.require(flow, rows.is_index(items, index := index_of(key)), IndexError)
    return rows.from_start(items, index)


def _sliced(flow: Flow, items: Row, start: Single, stop: Single, step: Single) -> Row:
    ends = [None if end is NONE else index_of(end) for end in (start, stop)]
    stride = 1 if step is NONE else operands.fixed(flow, index_of(step))
    if not stride:
        raise Unmodelled
    if stride < 0:
        items, stride = rows.backwards(items), -stride
        ends = [None if end is None else integers.invert(end) for end in ends]
    first = ZERO if ends[0] is None else rows.clamped(items, ends[0])
    last = items.length if ends[1] is None else rows.clamped(items, ends[1])
    cut = items if ends == [None, None] else rows.part(items, first, last)
    length = integers.floordiv(integers.add(cut.length, number(stride - 1)), number(stride))
    return Row(cut.kind, length, cut.items[::stride])


def put(flow: Flow, container: Single, key: Single, value: Value) -> Value:
    """A set's values are None."""
    if isinstance(container, Listed):
        items = row_of(flow, container)
        flow.write(container.items, rows.changed(items, _checked(flow, items, key), value))
    elif not isinstance(container, Keyed):
        raise Unmodelled
    elif flow.decide(op.any_of(found := matches(flow, container, key))):
        flow.write(
            container.values, rows.changed(_values(flow, container), _position(found), value)
        )
    else:
        keys, values = row_of(flow, container), _values(flow, container)
        values = Row(TUPLE, keys.length, values.items)
        end = keys.length
        _rekey(flow, container, rows.inserted(keys, end, key), rows.inserted(values, end, value))
    return NONE


def remove(flow: Flow, container: Single, key: Single) -> Value:
    """Gives what a list had there."""
    items = row_of(flow, container)
    if isinstance(container, Listed):
        index = _checked(flow, items, key)
        flow.write(container.items, rows.without(items, index))
        return rows.element(items, index)
    if not isinstance(container, Keyed):
        raise Unmodelled
    operands.require(flow, op.any_of(found := matches(flow, container, key)), KeyError)
    index = _position(found)
    _rekey(flow, container, *(rows.without(it, index) for it in (items, _values(flow, container))))
    return NONE


def _rekey(flow: Flow, container: Keyed, keys: Row, values: Row) -> None:
    changes = cast(Int, flow.read(container.changes))
    flow.write(container.keys, keys)
    flow.write(container.values, values)
    flow.write(container.changes, Int(integers.add(changes.term, ONE)))


def insert(flow: Flow, container: Listed, index: Single | None, value: Value) -> Value:
    items = row_of(flow, container)
    place = items.length if index is None else rows.clamped(items, operands.size(flow, _int(index)))
    flow.write(container.items, rows.inserted(items, place, value))
    return NONE


def _int(value: Single) -> Int:
    return Int(index_of(value))


def fixed(flow: Flow, value: Single) -> tuple[Value, ...]:
    """The items, where each length is a way of its own."""
    items = row_of(flow, value)
    length = operands.fixed(flow, items.length)
    if not 0 <= length <= len(items.items):
        raise Unmodelled
    return items.items[:length]
