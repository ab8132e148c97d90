"""Going through a set. The order of texts and objects changes from one process to the next, so it
is drawn like an input."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from merger.debugger.python.tracer.primitives import (
    as_stored,
    assume,
    check_keys,
    draw_int,
    grows,
    leave_out,
    members,
    note_keys,
)
from merger.frontend.python.set_order import FIRST_ELEMENT

_MOST_PERMUTED = 5
_TOO_MANY = f"the order of a set of more than {_MOST_PERMUTED} elements was fixed"
_TOTALLY_ORDERED = (int, str, bytes)


def is_set(value: Any) -> bool:
    return type(value) is set or type(value) is frozenset


def in_any_order(iterable: Any) -> Any:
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
    if are_numbers(items):
        ordered: Any = as_stored(source)
    else:
        ordered = _permuted(items) if size <= _MOST_PERMUTED else _fixed(source)
    return _unchanged(source, size, note_keys(source), ordered)


def are_numbers(items: Any) -> bool:
    """Then their order is the same in every process."""
    for item in items:
        if not (are_numbers(item) if type(item) is tuple else isinstance(item, (int, float))):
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
