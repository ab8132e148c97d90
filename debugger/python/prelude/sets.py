"""Sets and frozen sets."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import Any

from merger.debugger.python.prelude.common import Table, differs_from_other_kind, equals_other_kind
from merger.debugger.python.prelude.set_order import are_numbers, in_any_order, is_set
from merger.debugger.python.tracer.primitives import members, natively

_Function = Callable[..., Any]
_SUBSET_STOPS_EARLY = sys.version_info >= (3, 12)


def _hashed(item: Any) -> Any:
    """`in` and `discard` take a set for its frozen twin, which the algebra does not."""
    if isinstance(item, set):
        natively(hash, item)
    return item


def _set(iterable: Any = (), /) -> set[Any]:
    return {item for item in in_any_order(iterable)}  # noqa: C416


def _frozenset(iterable: Any = (), /) -> frozenset[Any]:
    return frozenset(_set(iterable))


def _like(model: Any, items: set[Any]) -> Any:
    return items if type(model) is set else frozenset(items)


def _update(self: set[Any], *others: Any) -> None:
    for other in others:
        for item in in_any_order(other):
            self.add(item)


def _difference_update(self: set[Any], *others: Any) -> None:
    for other in others:
        for item in in_any_order(other):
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


def _intersection_update(self: set[Any], *others: Any) -> None:
    kept = _intersection(self, *others)
    self.clear()
    _update(self, kept)


def _symmetric_difference_update(self: set[Any], other: Any, /) -> None:
    for item in members(set(other)):
        if item in self:
            self.discard(item)
        else:
            self.add(item)


def _union(self: Any, *others: Any) -> Any:
    result = set(self)
    _update(result, *others)
    return _like(self, result)


def _intersection(self: Any, *others: Any) -> Any:
    result = set(self)
    for other in others:
        result = _common(result, other)
    return _like(self, result)


def _difference(self: Any, *others: Any) -> Any:
    result = set(self)
    _difference_update(result, *others)
    return _like(self, result)


def _symmetric_difference(self: Any, other: Any, /) -> Any:
    result = set(self)
    _symmetric_difference_update(result, other)
    return _like(self, result)


def _issubset(self: Any, other: Any, /) -> bool:
    if not is_set(other):
        return len(_common(self, other if _SUBSET_STOPS_EARLY else set(other))) == len(self)
    return len(self) <= len(other) and _issuperset(other, self)


def _issuperset(self: Any, other: Any, /) -> bool:
    for item in in_any_order(other):  # noqa: SIM110
        if _hashed(item) not in self:
            return False
    return True


def _isdisjoint(self: Any, other: Any, /) -> bool:
    for item in in_any_order(other):  # noqa: SIM110
        if _hashed(item) in self:
            return False
    return True


def _copy(self: Any, /) -> Any:
    return set(self) if type(self) is set else self


def _remove(self: set[Any], item: Any, /) -> None:
    if item not in self:
        raise KeyError(item)
    self.discard(item)


def _pop(self: set[Any], /) -> Any:
    if not self:
        raise KeyError("pop from an empty set")
    if are_numbers(members(self)):
        return natively(set.pop, self)
    item = next(iter(self))
    self.discard(item)
    return item


def _eq(a: Any, b: Any) -> Any:
    return len(a) == len(b) and _issuperset(b, a) if is_set(b) else equals_other_kind(a, b)


def _ne(a: Any, b: Any) -> Any:
    return not _eq(a, b) if is_set(b) else differs_from_other_kind(a, b)


def _lt(a: Any, b: Any) -> bool:
    return len(a) < len(b) and _issuperset(b, a)


def _gt(a: Any, b: Any) -> bool:
    return _lt(b, a)


def _ge(a: Any, b: Any) -> bool:
    return _issubset(b, a)


def _method(real: _Function, model: _Function) -> _Function:
    def method(self: Any, /, *given: Any) -> Any:
        return model(self, *given) if is_set(self) else natively(real, self, *given)

    return method


def _operator(real: _Function, model: _Function, in_place: bool) -> _Function:
    def operate(a: Any, b: Any) -> Any:
        if not is_set(b):
            return natively(real, a, b)
        result = model(a, b)
        return a if in_place else result

    return operate


_READING: Table = {
    "copy": _copy,
    "difference": _difference,
    "intersection": _intersection,
    "isdisjoint": _isdisjoint,
    "issubset": _issubset,
    "issuperset": _issuperset,
    "symmetric_difference": _symmetric_difference,
    "union": _union,
}
_CHANGING: Table = {
    "difference_update": _difference_update,
    "intersection_update": _intersection_update,
    "pop": _pop,
    "remove": _remove,
    "symmetric_difference_update": _symmetric_difference_update,
    "update": _update,
}
_BINARY: Table = {
    "and_": _intersection,
    "or_": _union,
    "sub": _difference,
    "xor": _symmetric_difference,
    "ge": _ge,
    "gt": _gt,
    "le": _issubset,
    "lt": _lt,
}
_IN_PLACE: Table = {
    "iand": _intersection_update,
    "ior": _update,
    "isub": _difference_update,
    "ixor": _symmetric_difference_update,
}

REPLACEMENTS: Table = {set: _set, frozenset: _frozenset} | {
    getattr(kind, name): _method(getattr(kind, name), model)
    for kind, models in ((set, _READING | _CHANGING), (frozenset, _READING))
    for name, model in models.items()
}
OPERATORS: Table = {
    **{("eq", kind): _eq for kind in (set, frozenset)},
    **{("ne", kind): _ne for kind in (set, frozenset)},
    **{
        (name, kind): _operator(getattr(operator, name), model, name in _IN_PLACE)
        for kind, models in ((set, _BINARY | _IN_PLACE), (frozenset, _BINARY))
        for name, model in models.items()
    },
}
