"""Dictionaries and their views."""

from __future__ import annotations

import operator
from types import MappingProxyType
from typing import Any

from merger.debugger.python.prelude.common import MISSING, StandIn, replaces
from merger.debugger.python.tracer import storage
from merger.debugger.python.tracer.primitives import identical


class View(StandIn):
    def __init__(self, source: dict[Any, Any], /) -> None:
        self._source = source

    def __iter__(self) -> Any:
        return self._parts(iter(self._source))

    def __reversed__(self) -> Any:
        return self._parts(reversed(self._source))

    def _parts(self, keys: Any) -> Any:
        return keys

    def __len__(self) -> int:
        return len(self._source)

    def __repr__(self) -> str:
        return f"{self.__class__.__name__}({list(self)!r})"

    @property
    def mapping(self) -> Any:
        return MappingProxyType(self._source)


def _comparison(sizes: Any, includes: bool) -> Any:
    def compare(self: Any, other: Any) -> Any:
        if not isinstance(other, _SET_LIKE):
            return NotImplemented
        inner, outer = (other, self) if includes else (self, other)
        return sizes(len(self), len(other)) and all(item in outer for item in inner)

    return compare


class _SetView(View):
    __eq__ = _comparison(operator.eq, False)
    __le__, __lt__ = _comparison(operator.le, False), _comparison(operator.lt, False)
    __ge__, __gt__ = _comparison(operator.ge, True), _comparison(operator.gt, True)

    def __and__(self, other: Any) -> set[Any]:
        if (type(other) is set and len(self) <= len(other)) or (
            isinstance(other, _SetView) and len(self) < len(other)
        ):
            return {item for item in self if item in other}
        return {item for item in other if item in self}

    def __or__(self, other: Any) -> set[Any]:
        return set(self).union(other)

    def __ror__(self, other: Any) -> set[Any]:
        return set(other).union(self)

    def __sub__(self, other: Any) -> set[Any]:
        return set(self).difference(other)

    def __rsub__(self, other: Any) -> set[Any]:
        return set(other).difference(self)

    def __xor__(self, other: Any) -> set[Any]:
        if type(self) is type(other) is _Items:  # equal values cancel, even unhashable ones
            ours = {item for item in self if item not in other}
            return ours | {item for item in other if item not in self}
        return set(self).symmetric_difference(other)

    __rand__, __rxor__ = __and__, __xor__

    def isdisjoint(self, other: Any, /) -> bool:
        if isinstance(other, _SET_LIKE) and len(other) > len(self):
            return not any(item in other for item in self)
        return not any(item in self for item in other)


@replaces(dict.keys)
class _Keys(_SetView):
    __class__: Any = type({}.keys())  # for `isinstance`

    def __contains__(self, key: Any) -> bool:
        return key in self._source


@replaces(dict.items)
class _Items(_SetView):
    __class__: Any = type({}.items())  # for `isinstance`

    def _parts(self, keys: Any) -> Any:
        source = self._source
        return ((key, source[key]) for key in keys)

    def __contains__(self, pair: Any) -> bool:
        if not isinstance(pair, tuple) or len(pair) != 2 or pair[0] not in self._source:
            return False
        found = self._source[pair[0]]
        return identical(found, pair[1]) or bool(found == pair[1])


@replaces(dict.values)
class _Values(View):
    __class__: Any = type({}.values())  # for `isinstance`

    def _parts(self, keys: Any) -> Any:
        source = self._source
        return (source[key] for key in keys)


_SET_LIKE: Any = (set, frozenset, _SetView, type({}.keys()), type({}.items()))


def is_read_directly(mapping: Any) -> bool:
    """Whether CPython copies a dict's items without asking its class."""
    return isinstance(mapping, dict) and type(mapping).__iter__ is dict.__iter__


@replaces(("ior", dict))
def _merge(self: dict[Any, Any], other: Any) -> None:
    if type(other) is dict:
        for key in other:
            self[key] = other[key]
    elif is_read_directly(other):
        for key in storage.walk(other):
            self[key] = storage.fetch(other, key)
    elif hasattr(other, "keys"):
        for key in list(other.keys()):
            self[key] = other[key]
    else:
        for item in other:
            pair = tuple(item)
            if len(pair) != 2:
                raise ValueError("dictionary update sequence element does not have length 2")
            self[pair[0]] = pair[1]


@replaces(dict)
def _dict(other: Any = (), /, **named: Any) -> dict[Any, Any]:
    result: dict[Any, Any] = {}
    _merge(result, other)
    if named:
        _merge(result, named)
    return result


@replaces(dict.update)
def _update(self: Any, other: Any = (), /, **named: Any) -> None:
    _merge(self, other)
    if named:
        _merge(self, named)


@replaces(dict.fromkeys)
def _fromkeys(keys: Any, value: Any = None, /) -> dict[Any, Any]:
    return {key: value for key in keys}  # noqa: C420


@replaces(dict.copy)
def _copy(self: Any, /) -> Any:
    return _dict(self)


@replaces(dict.get)
def _get(self: Any, key: Any, default: Any = None, /) -> Any:
    return self[key] if key in self else default  # noqa: SIM401


@replaces(dict.setdefault)
def _setdefault(self: Any, key: Any, default: Any = None, /) -> Any:
    if key in self:
        return self[key]
    self[key] = default
    return default


@replaces(dict.pop)
def _pop(self: Any, key: Any, default: Any = MISSING, /) -> Any:
    if self and key in self:  # an empty one does not even hash the key
        default = self[key]
        del self[key]
    if default is MISSING:
        raise KeyError(key)
    return default


@replaces(dict.popitem)
def _popitem(self: Any, /) -> Any:
    if not self:
        raise KeyError("popitem(): dictionary is empty")
    key = list(self)[-1]
    return key, _pop(self, key)


@replaces(("eq", dict))
def are_equal(a: Any, b: Any) -> Any:
    if len(a) != len(b):
        return False
    for key in a:
        if key not in b:
            return False
        ours, theirs = a[key], b[key]
        if not (identical(ours, theirs) or ours == theirs):
            return False
    return True


@replaces(("or_", dict))
def _or(a: dict[Any, Any], b: Any) -> Any:
    _merge(result := _dict(a), b)
    return result
