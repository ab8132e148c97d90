"""What a subclass of list or dict inherits. None of it calls the subclass's own methods."""

from __future__ import annotations

import _heapq
import operator
from collections.abc import Callable
from typing import Any

from merger.debugger.python.prelude import mappings
from merger.debugger.python.prelude.common import StandIn, replaces
from merger.debugger.python.prelude.iterators import Reversed, ReversedKeys
from merger.debugger.python.tracer import storage
from merger.debugger.python.tracer.frames import replacements

_Method = Callable[..., Any]
INHERITED: dict[Any, _Method] = {}
"""In the place of the replacements that are written for a plain list or dict."""
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


class Items(StandIn):
    """A container as its builtin base sees it."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner

    def __len__(self) -> Any:
        return storage.size(self.owner)

    def __iter__(self) -> Any:
        return storage.walk(self.owner)

    def __reversed__(self) -> Any:
        return ReversedKeys(self, self.owner)

    def __contains__(self, key: Any) -> bool:
        return storage.has(self.owner, key)

    def __getitem__(self, key: Any) -> Any:
        return storage.fetch(self.owner, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        storage.put(self.owner, key, value)

    def __delitem__(self, key: Any) -> None:
        storage.remove(self.owner, key)

    def keys(self) -> Any:
        return self


def on_copy(function: _Method, changes: bool = False) -> _Method:
    """Applies a function of a plain list to the items of another sequence."""

    def read(self: Any, /, *given: Any, **named: Any) -> Any:
        return function(storage.copied(self), *given, **named)

    def change(self: Any, /, *given: Any, **named: Any) -> Any:
        items = storage.copied(self)
        try:
            return function(items, *given, **named)
        finally:
            storage.refill(self, items)

    return change if changes else read


def compare_items(kind: Any) -> None:
    """Registers the comparisons of a type of sequence that compares as a list does."""

    def register(name: str, compare: _Method) -> None:
        @replaces(vars(kind)[f"__{name}__"])
        def compared(self: Any, other: Any, /) -> Any:
            if not isinstance(other, kind):
                return NotImplemented
            return compare(storage.copied(self), storage.copied(other))

    for name in COMPARISONS:
        register(name, getattr(operator, name))


replaces(list.__len__, dict.__len__)(lambda self, /: storage.size(self))
replaces(list.__iter__, dict.__iter__)(lambda self, /: storage.walk(self))

# Lists

compare_items(list)
replaces(list.__contains__)(lambda self, item, /: item in storage.copied(self))
replaces(list.__reversed__)(lambda self, /: Reversed(Items(self)))
INHERITED.update({each: on_copy(each) for each in (list.index, list.count, list.copy)})
INHERITED.update({each: on_copy(each, True) for each in (list.remove, list.reverse, list.sort)})
for _name in "heappush", "heappop", "heapreplace", "heappushpop", "heapify":
    INHERITED[getattr(_heapq, _name)] = on_copy(getattr(_heapq, _name), True)
_set_items, _delete_items = on_copy(operator.setitem, True), on_copy(operator.delitem, True)


@replaces(list.__init__)
def _initialise_list(self: Any, iterable: Any = (), /) -> None:
    storage.clear(self)
    _extend(self, iterable)


@replaces(list.__getitem__)
def _list_item(self: Any, key: Any, /) -> Any:
    return storage.fetch(self, key) if type(key) is int else storage.copied(self)[key]


@replaces(list.__setitem__)
def _set_list_item(self: Any, key: Any, value: Any, /) -> None:
    if type(key) is int:
        storage.put(self, key, value)
    else:
        _set_items(self, key, value)


@replaces(list.__delitem__)
def _delete_list_item(self: Any, key: Any, /) -> None:
    _delete_items(self, key)


def _extend(self: Any, iterable: Any, /) -> None:
    for item in storage.copied(self) if iterable is self else iterable:
        storage.append(self, item)


INHERITED[list.extend] = _extend


@replaces(list.__iadd__)
def _add_in_place(self: Any, iterable: Any, /) -> Any:
    _extend(self, iterable)
    return self


@replaces(list.__add__)
def _add(self: Any, other: Any, /) -> Any:
    if not isinstance(other, list):
        raise TypeError(f'can only concatenate list (not "{type(other).__name__}") to list')
    return storage.copied(self) + storage.copied(other)


# Dicts


def on_items(model: _Method) -> _Method:
    return lambda self, /, *given, **named: model(Items(self), *given, **named)


for _name in "get", "setdefault", "pop", "popitem", "update", "copy", "keys", "values", "items":
    INHERITED[vars(dict)[_name]] = on_items(replacements[vars(dict)[_name]])
replaces(dict.__init__)(INHERITED[dict.update])
replaces(dict.__contains__)(lambda self, key, /: storage.has(self, key))
replaces(dict.__setitem__)(lambda self, key, value, /: storage.put(self, key, value))
replaces(dict.__delitem__)(lambda self, key, /: storage.remove(self, key))
replaces(dict.__reversed__)(lambda self, /: reversed(Items(self)))


@replaces(dict.__getitem__)
def _dict_item(self: Any, key: Any, /) -> Any:
    if hasattr(type(self), "__missing__") and not storage.has(self, key):
        return type(self).__missing__(self, key)
    return storage.fetch(self, key)


@replaces(dict.__eq__)
def _equal(self: Any, other: Any, /) -> Any:
    if not isinstance(other, dict):
        return NotImplemented
    return mappings.are_equal(Items(self), Items(other))


@replaces(dict.__ne__)
def _unequal(self: Any, other: Any, /) -> Any:
    return not _equal(self, other) if isinstance(other, dict) else NotImplemented


@replaces(dict.__or__)
def _union(self: Any, other: Any, /) -> Any:
    return {**self, **other} if isinstance(other, dict) else NotImplemented


@replaces(dict.__ror__)
def _reflected_union(self: Any, other: Any, /) -> Any:
    return {**other, **self} if isinstance(other, dict) else NotImplemented


@replaces(dict.__ior__)
def _union_in_place(self: Any, other: Any, /) -> Any:
    dict.update(self, other)
    return self
