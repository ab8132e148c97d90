"""The items of a container that is no plain list or dict, whatever its class overrides.

The engine keeps those of a deque, a bytearray and a subclass of list as it does a list's, and those
of any subclass of dict as it does a dict's. The prelude builds their methods on the functions here,
each of which the tracer knows. An index must be an int.
"""

from __future__ import annotations

from collections import OrderedDict, deque
from typing import Any

TAGS: dict[Any, str] = {
    OrderedDict: "dict",
    dict: "dict",
    list: "list",
    deque: "deque",
    bytearray: "bytearray",
}
"""By the C type that holds the items."""
_BASES = tuple(TAGS)


def base_of(value: object) -> Any:
    """None for any other value."""
    kind = type(value)
    return next(b for b in _BASES if issubclass(kind, b)) if issubclass(kind, _BASES) else None


def contents(container: Any) -> list[Any]:
    """The items, or the keys and values in turn. This is for the tracer alone."""
    if issubclass(base := base_of(container), dict):
        return [part for pair in base.items(container) for part in pair]
    return copied(container)


def size(container: Any) -> Any:
    return base_of(container).__len__(container)


def has(mapping: Any, key: Any) -> bool:
    return dict.__contains__(mapping, key)


def fetch(container: Any, key: Any) -> Any:
    """If a dict's class has `__missing__`, the key must be present."""
    return base_of(container).__getitem__(container, key)


def put(container: Any, key: Any, value: Any) -> None:
    base_of(container).__setitem__(container, key, value)


def remove(container: Any, key: Any) -> None:
    base_of(container).__delitem__(container, key)


def append(sequence: Any, item: Any) -> None:
    """A deque must have room for it."""
    base_of(sequence).append(sequence, item)


def clear(container: Any) -> None:
    base_of(container).clear(container)


def walk(container: Any) -> Any:
    return base_of(container).__iter__(container)


def copied(sequence: Any) -> list[Any]:
    return list(walk(sequence))


def refill(sequence: Any, items: list[Any]) -> None:
    if base_of(sequence) is deque:
        deque.clear(sequence)
        deque.extend(sequence, items)
    else:
        put(sequence, slice(None), items)
