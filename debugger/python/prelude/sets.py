"""Sets and frozen sets. The order of texts and objects in one changes from one process to the next,
so it is drawn like an input."""

from __future__ import annotations

import operator
import sys
from collections.abc import Iterator
from typing import Any

from merger.debugger.python.prelude.common import (
    differs_from_other_kind,
    equals_other_kind,
    replaces,
)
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
_TOTALLY_ORDERED = (int, str, bytes)

# Order


def is_set(value: Any) -> bool:
    return type(value) is set or type(value) is frozenset


def _in_any_order(iterable: Any) -> Any:
    """For a caller whose result does not depend on the order."""
    return members(iterable) if is_set(iterable) else iterable


def to_compare(iterable: Any) -> Any:
    """For a caller that orders the elements, and so sees the set's order only among ties."""
    if is_set(iterable) and _have_no_ties(items := members(iterable)):
        return items
    return iterable


def _have_no_ties(items: Any) -> bool:
    for item in items:
        if not (_have_no_ties(item) if type(item) is tuple else isinstance(item, _TOTALLY_ORDERED)):
            return False
    return True


def to_add(iterable: Any) -> Any:
    """For a caller that adds the elements up."""
    if not is_set(iterable):
        return iterable
    items = members(iterable)
    for item in items:
        if not isinstance(item, int):
            return iterable
    return items


def iterate(source: Any, use: str | None) -> Iterator[Any]:
    """`use` says what the loop can tell about the order."""
    items = members(source)
    size = len(items)
    if use == FIRST_ELEMENT and size > 1 and grows(0):
        return _only_first(items[draw_int(1, size - 1)])
    if use is not None:
        return iter(items)
    if _are_numbers(items):
        ordered: Any = as_stored(source)
    else:
        ordered = _permuted(items) if size <= _MOST_PERMUTED else _fixed(source)
    return _unchanged(source, size, note_keys(source), ordered)


def _are_numbers(items: Any) -> bool:
    """Then their order is the same in every process."""
    for item in items:
        if not (_are_numbers(item) if type(item) is tuple else isinstance(item, (int, float))):
            return False
    return True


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


def _like(model: Any, items: set[Any]) -> Any:
    return items if type(model) is set else frozenset(items)


@replaces(set.update)
def _update(self: set[Any], /, *others: Any) -> None:
    for other in others:
        for item in _in_any_order(other):
            self.add(item)


@replaces(set.difference_update)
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


@replaces(set.intersection_update)
def _intersection_update(self: set[Any], /, *others: Any) -> None:
    kept = _intersection(self, *others)
    self.clear()
    _update(self, kept)


@replaces(set.symmetric_difference_update)
def _toggle(self: set[Any], other: Any, /) -> None:
    for item in members(set(other)):
        if item in self:
            self.discard(item)
        else:
            self.add(item)


def _on_copy(update: Any) -> Any:
    def combined(self: Any, /, *others: Any) -> Any:
        result = set(self)
        update(result, *others)
        return _like(self, result)

    return combined


_union = replaces(set.union, frozenset.union)(_on_copy(_update))
_difference = replaces(set.difference, frozenset.difference)(_on_copy(_difference_update))
_exclusive = replaces(set.symmetric_difference, frozenset.symmetric_difference)(_on_copy(_toggle))


@replaces(set.intersection, frozenset.intersection)
def _intersection(self: Any, /, *others: Any) -> Any:
    result = set(self)
    for other in others:
        result = _common(result, other)
    return _like(self, result)


@replaces(set.issubset, frozenset.issubset)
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
    if _are_numbers(members(self)):
        return natively(set.pop, self)
    item = next(iter(self))
    self.discard(item)
    return item


@replaces(("eq", set), ("eq", frozenset))
def _eq(a: Any, b: Any) -> Any:
    return len(a) == len(b) and _issuperset(b, a) if is_set(b) else equals_other_kind(a, b)


@replaces(("ne", set), ("ne", frozenset))
def _ne(a: Any, b: Any) -> Any:
    return not _eq(a, b) if is_set(b) else differs_from_other_kind(a, b)


def _lt(a: Any, b: Any) -> bool:
    return len(a) < len(b) and _issuperset(b, a)


def _operator(name: str, model: Any, in_place: bool = False) -> None:
    real = getattr(operator, name)

    @replaces(*((name, kind) for kind in ([set] if in_place else [set, frozenset])))
    def operate(a: Any, b: Any) -> Any:
        if not is_set(b):
            return natively(real, a, b)
        result = model(a, b)
        return a if in_place else result


_operator("and_", _intersection)
_operator("or_", _union)
_operator("sub", _difference)
_operator("xor", _exclusive)
_operator("ge", lambda a, b: _issubset(b, a))
_operator("gt", lambda a, b: _lt(b, a))
_operator("le", _issubset)
_operator("lt", _lt)
_operator("iand", _intersection_update, in_place=True)
_operator("ior", _update, in_place=True)
_operator("isub", _difference_update, in_place=True)
_operator("ixor", _toggle, in_place=True)
