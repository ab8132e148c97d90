"""Sets and frozen sets. The order of texts and objects in one changes from one process to the next,
so it is drawn like an input."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from merger.debugger.python.prelude.common import replaces
from merger.debugger.python.tracer.primitives import (
    as_stored,
    assume,
    check_keys,
    draw_int,
    grows,
    leave_out,
    members,
    natively,
    note_keys,
)
from merger.frontend.python.set_order import FIRST_ELEMENT

_SUBSET_STOPS_EARLY = sys.version_info >= (3, 12)
_MOST_PERMUTED = 5
"""Each order is a path, and six elements have 720."""
_TOO_MANY = f"the order of a set of more than {_MOST_PERMUTED} elements was fixed"
TOTALLY_ORDERED = (int, str, bytes)
"""A sort sees a set's order only among ties, and these have none."""
_NUMBERS = (int, float)
"""Their order is the same in every process."""

# Order


def is_set(value: Any) -> bool:
    return type(value) is set or type(value) is frozenset


def _in_any_order(iterable: Any) -> Any:
    """For a caller whose result does not depend on the order."""
    return members(iterable) if is_set(iterable) else iterable


def unordered(iterable: Any, kinds: Any) -> Any:
    """For a caller whose result does not depend on the order if all elements are of these kinds."""
    return items if is_set(iterable) and _are_all(items := members(iterable), kinds) else iterable


def _are_all(items: Any, kinds: Any) -> bool:
    """At any depth in tuples."""
    for item in items:
        if not (_are_all(item, kinds) if type(item) is tuple else isinstance(item, kinds)):
            return False
    return True


def iterate(source: Any, use: str | None) -> Iterator[Any]:
    """`use` says what the loop can tell about the order."""
    items = members(source)
    size = len(items)
    if use == FIRST_ELEMENT and size > 1 and grows(0):
        return _only_first(items[draw_int(1, size - 1)])
    if use is not None:
        return iter(items)
    if _are_all(items, _NUMBERS):
        ordered: Any = as_stored(source)
    else:
        ordered = _permuted(items) if size <= _MOST_PERMUTED else _fixed(source)
    return _unchanged(source, size, note_keys(source), ordered)


def _only_first(item: Any) -> Iterator[Any]:
    yield item
    assume(False)  # what the other elements do is seen when they come first, or in the usual order


def _permuted(items: list[Any]) -> Iterator[Any]:
    """The rest keep their order, so paths that have taken the same elements can merge."""
    while items:
        index = 0
        while index < len(items) - 1 and grows(0):
            index += 1
        yield items.pop(index)


def _fixed(source: Any) -> list[Any]:
    leave_out(_TOO_MANY)
    return as_stored(source)


def _unchanged(source: Any, size: int, noted: object, items: Any) -> Iterator[Any]:
    _check(source, size, noted)
    for item in items:
        yield item
        _check(source, size, noted)


def _check(source: Any, size: int, noted: object) -> None:
    if len(source) != size:
        raise RuntimeError("Set changed size during iteration")
    check_keys(noted)


# Algebra


def _hashed(item: Any) -> Any:
    """`in` and `discard` take a set for its frozen twin, which the algebra does not."""
    if isinstance(item, set):
        natively(hash, item)
    return item


@replaces(set)
def _set(iterable: Any = (), /) -> set[Any]:
    return {item for item in _in_any_order(iterable)}  # noqa: C416


@replaces(frozenset)
def _frozenset(iterable: Any = (), /) -> frozenset[Any]:
    return frozenset(_set(iterable))


def _both(name: str) -> list[tuple[str, type]]:
    return [(name, set), (name, frozenset)]


def _like(model: Any, items: set[Any]) -> Any:
    return items if type(model) is set else frozenset(items)


@replaces(set.update, ("ior", set))
def _update(self: set[Any], /, *others: Any) -> None:
    for other in others:
        for item in _in_any_order(other):
            self.add(item)


@replaces(set.difference_update, ("isub", set))
def _difference_update(self: set[Any], /, *others: Any) -> None:
    for other in others:
        for item in _in_any_order(other):
            self.discard(_hashed(item))


def _common(self: Any, other: Any) -> set[Any]:
    """Of two equal elements, the one from the smaller set is kept."""
    if is_set(other):
        small, large = (self, other) if len(other) > len(self) else (other, self)
        return {item for item in members(small) if item in large}
    result = set()
    for item in other:
        if _hashed(item) in self:
            result.add(item)
            if len(result) == len(self):
                break
    return result


@replaces(set.intersection_update, ("iand", set))
def _intersection_update(self: set[Any], /, *others: Any) -> None:
    kept = _intersection(self, *others)
    self.clear()
    _update(self, kept)


@replaces(set.symmetric_difference_update, ("ixor", set))
def _toggle(self: set[Any], other: Any, /) -> None:
    for item in members(set(other)):
        if item in self:
            self.discard(item)
        else:
            self.add(item)


def _on_copy(name: str, operator: str, update: Any) -> None:
    @replaces(getattr(set, name), getattr(frozenset, name), *_both(operator))
    def combined(self: Any, /, *others: Any) -> Any:
        result = set(self)
        update(result, *others)
        return _like(self, result)


_on_copy("union", "or_", _update)
_on_copy("difference", "sub", _difference_update)
_on_copy("symmetric_difference", "xor", _toggle)


@replaces(set.intersection, frozenset.intersection, *_both("and_"))
def _intersection(self: Any, /, *others: Any) -> Any:
    result = set(self)
    for other in others:
        result = _common(result, other)
    return _like(self, result)


@replaces(set.issubset, frozenset.issubset, *_both("le"))
def _issubset(self: Any, other: Any, /) -> bool:
    if not is_set(other):
        return len(_common(self, other if _SUBSET_STOPS_EARLY else set(other))) == len(self)
    return len(self) <= len(other) and _issuperset(other, self)


@replaces(set.issuperset, frozenset.issuperset)
def _issuperset(self: Any, other: Any, /) -> bool:
    for item in _in_any_order(other):  # noqa: SIM110
        if _hashed(item) not in self:
            return False
    return True


@replaces(set.isdisjoint, frozenset.isdisjoint)
def _isdisjoint(self: Any, other: Any, /) -> bool:
    for item in _in_any_order(other):  # noqa: SIM110
        if _hashed(item) in self:
            return False
    return True


@replaces(set.copy, frozenset.copy)
def _copy(self: Any, /) -> Any:
    return set(self) if type(self) is set else self


@replaces(set.remove)
def _remove(self: set[Any], item: Any, /) -> None:
    if item not in self:
        raise KeyError(item)
    self.discard(item)


@replaces(set.pop)
def _pop(self: set[Any], /) -> Any:
    if not self:
        raise KeyError("pop from an empty set")
    if _are_all(members(self), _NUMBERS):
        return natively(set.pop, self)
    item = next(iter(self))
    self.discard(item)
    return item


replaces(*_both("eq"))(lambda a, b: len(a) == len(b) and _issuperset(b, a))
replaces(*_both("lt"))(lambda a, b: len(a) < len(b) and _issuperset(b, a))
replaces(*_both("gt"))(lambda a, b: len(b) < len(a) and _issuperset(a, b))
replaces(*_both("ge"))(lambda a, b: _issubset(b, a))
