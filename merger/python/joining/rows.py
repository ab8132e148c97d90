"""Operations on rows whose length differs between paths. None of them forks."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from merger.python.joining.values import (
    MOST_ITEMS,
    VOID,
    Row,
    Value,
    at,
    either,
)
from merger.python.pure import Unmodelled
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.integers import ONE, ZERO, number
from merger.terms.spans import ranged
from merger.terms.term import Term


def present(items: Row) -> Iterator[tuple[Term, Value]]:
    """Each item, after the condition that the row has it."""
    for index, item in enumerate(items.items):
        if item is not VOID:
            yield integers.less(number(index), items.length), item


def element(items: Row, index: Term) -> Value:
    """For an index within the row."""
    result: Value = VOID
    for each in range(min(index.high, len(items.items) - 1), max(index.low, 0) - 1, -1):
        result = either(op.equal(index, number(each)), items.items[each], result)
    return result


def is_index(items: Row, index: Term) -> Term:
    from_start = integers.less(index, items.length)
    return op.and_(from_start, integers.at_most(integers.neg(items.length), index))


def from_start(items: Row, index: Term) -> Term:
    return op.ite(integers.less(index, ZERO), integers.add(index, items.length), index)


def clamped(items: Row, index: Term) -> Term:
    """As an end of a slice."""
    index = from_start(items, index)
    inside = op.ite(integers.less(items.length, index), items.length, index)
    return _within(op.ite(integers.less(index, ZERO), ZERO, inside), len(items.items))


def _within(term: Term, most: int) -> Term:
    """For one that is known to lie from 0 to `most`."""
    return ranged(term, 0, most) or ZERO


def _made(kind: int, length: Term, most: int, item_at: Callable[[int], Value]) -> Row:
    if (most := min(length.high, most)) > MOST_ITEMS:
        raise Unmodelled
    return Row(kind, _within(length, most), tuple(map(item_at, range(most))))


def concatenated(a: Row, b: Row) -> Row:
    if a.length.is_constant:
        items = (*(at(a, index) for index in range(a.length.low)), *b.items)
        return _made(a.kind, integers.add(a.length, b.length), len(items), items.__getitem__)
    if len(a.items) * len(b.items) > 16 * MOST_ITEMS:
        raise Unmodelled

    def item_at(index: int) -> Value:
        later = element(b, integers.sub(number(index), a.length))
        return either(integers.less(number(index), a.length), at(a, index), later)

    return _made(a.kind, integers.add(a.length, b.length), len(a.items) + len(b.items), item_at)


def part(items: Row, start: Term, stop: Term) -> Row:
    """For ends that are `clamped`."""
    length = op.ite(integers.less(start, stop), integers.sub(stop, start), ZERO)
    most = len(items.items) - max(start.low, 0)
    return _made(items.kind, length, most, lambda n: element(items, integers.add(start, number(n))))


def backwards(items: Row) -> Row:
    def item_at(index: int) -> Value:
        return element(items, integers.add(items.length, number(-1 - index)))

    return _made(items.kind, items.length, len(items.items), item_at)


def changed(items: Row, index: Term, value: Value) -> Row:
    def item_at(each: int) -> Value:
        return either(op.equal(index, number(each)), value, items.items[each])

    return _made(items.kind, items.length, len(items.items), item_at)


def inserted(items: Row, index: Term, value: Value) -> Row:
    """For an index from 0 to the length."""

    def item_at(each: int) -> Value:
        moved = VOID if index is items.length else at(items, each - 1)
        later = either(op.equal(index, number(each)), value, moved)
        return either(integers.less(number(each), index), at(items, each), later)

    return _made(items.kind, integers.add(items.length, ONE), len(items.items) + 1, item_at)


def without(items: Row, index: Term) -> Row:
    def item_at(each: int) -> Value:
        return either(integers.less(number(each), index), at(items, each), at(items, each + 1))

    length = integers.sub(items.length, ONE)
    if index is length:
        return _made(items.kind, length, len(items.items) - 1, items.items.__getitem__)
    return _made(items.kind, length, len(items.items) - 1, item_at)
