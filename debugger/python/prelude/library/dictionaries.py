"""`OrderedDict`, `defaultdict`, and the loop of a `Counter`."""

from __future__ import annotations

import collections
from collections import OrderedDict, defaultdict
from typing import Any

from merger.debugger.python.prelude.common import MISSING, replaces
from merger.debugger.python.prelude.subclasses import INHERITED, Items
from merger.debugger.python.tracer import frames, storage
from merger.debugger.python.tracer.primitives import field, identical

_FACTORY = vars(defaultdict)["default_factory"]
frames.fields.add(_FACTORY)

replaces(OrderedDict.__setitem__)(lambda self, key, value, /: storage.put(self, key, value))
replaces(OrderedDict.__delitem__)(lambda self, key, /: storage.remove(self, key))
replaces(OrderedDict.__iter__)(lambda self, /: storage.walk(self))
replaces(OrderedDict.__reversed__)(lambda self, /: reversed(Items(self)))
replaces(OrderedDict.clear)(lambda self, /: storage.clear(self))
for _name in "keys", "values", "items":
    replaces(vars(OrderedDict)[_name])(INHERITED[vars(dict)[_name]])


@replaces(OrderedDict.__init__, OrderedDict.update)
def _update(self: Any, other: Any = (), /, **named: Any) -> None:
    """Unlike a dict's, it goes through the class's own `__setitem__`."""
    if hasattr(other, "keys"):
        for key in list(other) if type(other) is dict else other.keys():
            self[key] = other[key]
    else:
        for key, value in other.items() if hasattr(other, "items") else other:
            self[key] = value
    for key in named:
        self[key] = named[key]


@replaces(OrderedDict.setdefault)
def _set_default(self: Any, /, key: Any, default: Any = None) -> Any:
    if key in self:
        return self[key]
    self[key] = default
    return default


@replaces(OrderedDict.pop)
def _pop(self: Any, /, key: Any, default: Any = MISSING) -> Any:
    if storage.has(self, key):
        default = storage.fetch(self, key)
        storage.remove(self, key)
    if default is MISSING:
        raise KeyError(key)
    return default


@replaces(OrderedDict.popitem)
def _pop_item(self: Any, /, last: Any = True) -> Any:
    if not storage.size(self):
        raise KeyError("dictionary is empty")
    key = list(storage.walk(self))[-1 if last else 0]
    return key, _pop(self, key)


@replaces(OrderedDict.move_to_end)
def _move_to_end(self: Any, /, key: Any, last: Any = True) -> None:
    if not (storage.size(self) and storage.has(self, key)):
        raise KeyError(key)
    keys, at = list(storage.walk(self)), 0
    while not (identical(keys[at], key) or keys[at] == key):
        at += 1
    if at != (len(keys) - 1 if last else 0):
        for each in [keys[at]] if last else keys[:at] + keys[at + 1 :]:
            storage.put(self, each, _pop(self, each))


@replaces(OrderedDict.copy)
def _copy_in_order(self: Any, /) -> Any:
    result = type(self)()
    for key in list(storage.walk(self)):
        result[key] = self[key]
    return result


@replaces(OrderedDict.__eq__)
def _equal(self: Any, other: Any, /) -> Any:
    is_equal = dict.__eq__(self, other)
    if is_equal is True and isinstance(other, OrderedDict):
        return list(storage.walk(self)) == list(storage.walk(other))
    return is_equal


@replaces(OrderedDict.__ne__)
def _unequal(self: Any, other: Any, /) -> Any:
    return not _equal(self, other) if isinstance(other, dict) else NotImplemented


@replaces(defaultdict.__init__)
def _initialise(self: Any, factory: Any = None, /, *given: Any, **named: Any) -> None:
    if factory is not None and not callable(factory):
        raise TypeError("first argument must be callable or None")
    object.__setattr__(self, "default_factory", factory)
    dict.update(self, *given, **named)


@replaces(defaultdict.__missing__)
def _missing(self: Any, key: Any, /) -> Any:
    if (factory := field(self, "default_factory", _FACTORY.__get__)) is None:
        raise KeyError(key)
    self[key] = value = factory()
    return value


@replaces(defaultdict.copy, defaultdict.__copy__)
def _copy(self: Any, /) -> Any:
    return type(self)(field(self, "default_factory", _FACTORY.__get__), self)


@replaces(vars(collections)["_count_elements"])
def _count(mapping: Any, iterable: Any, /) -> None:
    for item in iterable:
        mapping[item] = mapping.get(item, 0) + 1
