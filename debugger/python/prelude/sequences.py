"""Lists and tuples.

The lowering turns `f(*items)` into a call of `extend`, so `extend` must not use a star.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from sys import maxsize
from typing import Any

from merger.debugger.python.prelude.common import (
    Table,
    as_index,
    differs_from_other_kind,
    equals_other_kind,
    slice_bounds,
)
from merger.debugger.python.tracer.primitives import identical, natively

_Comparison = Callable[[Any, Any], Any]


def _is_tuple(value: Any) -> bool:
    return type(value) is tuple or (isinstance(value, tuple) and hasattr(value, "_fields"))


def _list(iterable: Any = (), /) -> list[Any]:
    return [item for item in iterable]  # noqa: C416


def _tuple(iterable: Any = (), /) -> tuple[Any, ...]:
    return iterable if type(iterable) is tuple else tuple(_list(iterable))


def contains(iterable: Any, value: Any) -> bool:
    for item in iterable:  # noqa: SIM110
        if identical(item, value) or item == value:
            return True
    return False


def _extend(self: Any, iterable: Any, /) -> None:
    if type(self) is not list:
        natively(list.extend, self, iterable)
        return
    for item in list(self) if iterable is self else iterable:
        self.append(item)


def refill(self: list[Any], items: list[Any]) -> None:
    self.clear()
    for item in items:
        self.append(item)


def _position(items: Any, value: Any, start: Any, stop: Any, complaint: str) -> int:
    index, stop = as_index(start), as_index(stop)
    if index < 0:
        index = max(index + len(items), 0)
    if stop < 0:
        stop += len(items)
    while index < min(stop, len(items)):
        item = items[index]
        if identical(item, value) or item == value:
            return int(index)
        index += 1
    raise ValueError(complaint)


def _list_index(self: Any, value: Any, start: Any = 0, stop: Any = maxsize, /) -> Any:
    if type(self) is not list:
        return natively(list.index, self, value, start, stop)
    return _position(self, value, start, stop, "list.index(x): x not in list")


def _tuple_index(self: Any, value: Any, start: Any = 0, stop: Any = maxsize, /) -> Any:
    if not _is_tuple(self):
        return natively(tuple.index, self, value, start, stop)
    return _position(self, value, start, stop, "tuple.index(x): x not in tuple")


def occurrences(items: Any, value: Any) -> int:
    count = 0
    for item in items:
        count += identical(item, value) or bool(item == value)
    return count


def _list_count(self: Any, value: Any, /) -> Any:
    return occurrences(self, value) if type(self) is list else natively(list.count, self, value)


def _tuple_count(self: Any, value: Any, /) -> Any:
    return occurrences(self, value) if _is_tuple(self) else natively(tuple.count, self, value)


def _remove(self: Any, value: Any, /) -> None:
    if type(self) is list:
        del self[_position(self, value, 0, maxsize, "list.remove(x): x not in list")]
    else:
        natively(list.remove, self, value)


def _reverse(self: Any, /) -> None:
    if type(self) is list:
        refill(self, self[::-1])
    else:
        natively(list.reverse, self)


def _copy(self: Any, /) -> Any:
    return list(self) if type(self) is list else natively(list.copy, self)


def _iadd(self: list[Any], iterable: Any) -> list[Any]:
    _extend(self, iterable)
    return self


def _imul(self: list[Any], times: Any) -> Any:
    if not isinstance(times, int):
        return natively(operator.imul, self, times)
    refill(self, self * times)
    return self


def _setitem(self: list[Any], key: Any, iterable: Any) -> None:
    if type(key) is not slice:
        natively(operator.setitem, self, key, iterable)
        return
    start, stop, step = slice_bounds(key, len(self))
    items = list(iterable)
    if step == 1:
        refill(self, self[:start] + items + self[max(start, stop) :])
        return
    if len(items) != len(range(start, stop, step)):
        raise ValueError("attempt to assign a sequence to an extended slice of another size")
    for item in items:
        self[start] = item
        start += step


def _delitem(self: list[Any], key: Any) -> None:
    if type(key) is not slice:
        natively(operator.delitem, self, key)
        return
    start, stop, step = slice_bounds(key, len(self))
    gone = 0
    for index in range(start, stop, step):
        del self[index - gone]
        gone += step > 0


def _are_alike(a: Any, b: Any) -> bool:
    return type(b) is list if type(a) is list else _is_tuple(b)


def _goes_first(right: Any, left: Any) -> bool:
    return type(right) is not type(left) and isinstance(right, type(left))


def _first_difference(a: Any, b: Any) -> int | None:
    index = 0
    for item in a:
        if index >= len(b):
            break
        other = b[index]
        if not (identical(item, other) or item == other):
            return index
        index += 1  # noqa: SIM113
    return None


def _eq(a: Any, b: Any) -> Any:
    if not _are_alike(a, b):
        return equals_other_kind(a, b)
    if type(a) is list:
        if len(a) != len(b):  # tuples compare their items even so
            return False
    elif _goes_first(b, a):
        a, b = b, a
    return _first_difference(a, b) is None and len(a) == len(b)


def _ne(a: Any, b: Any) -> Any:
    return not _eq(a, b) if _are_alike(a, b) else differs_from_other_kind(a, b)


def _compared(compare: _Comparison, a: Any, b: Any) -> Any:
    index = _first_difference(a, b)
    return compare(len(a), len(b)) if index is None else compare(a[index], b[index])


def _ordering(compare: _Comparison, mirrored: _Comparison) -> _Comparison:
    def ordered(a: Any, b: Any) -> Any:
        if not _are_alike(a, b):
            return natively(compare, a, b)
        if _goes_first(b, a):
            return _compared(mirrored, b, a)
        return _compared(compare, a, b)

    return ordered


REPLACEMENTS: Table = {
    list: _list,
    list.copy: _copy,
    list.count: _list_count,
    list.extend: _extend,
    list.index: _list_index,
    list.remove: _remove,
    list.reverse: _reverse,
    tuple: _tuple,
    tuple.count: _tuple_count,
    tuple.index: _tuple_index,
}
_SHARED = {"contains": contains, "eq": _eq, "ne": _ne} | {
    name: _ordering(getattr(operator, name), getattr(operator, mirrored))
    for name, mirrored in (("lt", "gt"), ("le", "ge"), ("gt", "lt"), ("ge", "le"))
}
OPERATORS: Table = {
    **{(name, kind): function for name, function in _SHARED.items() for kind in (list, tuple)},
    ("contains", object): contains,
    ("delitem", list): _delitem,
    ("iadd", list): _iadd,
    ("imul", list): _imul,
    ("setitem", list): _setitem,
}
