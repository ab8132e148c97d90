"""Lists, tuples and ranges.

The lowering turns `f(*items)` into a call of `extend`, so `extend` must not use a star.
"""

from __future__ import annotations

import operator
from sys import maxsize
from typing import Any

from merger.debugger.python.prelude.common import as_index, replaces
from merger.debugger.python.tracer.primitives import identical, natively


@replaces(list)
def _list(iterable: Any = (), /) -> list[Any]:
    return [item for item in iterable]  # noqa: C416


@replaces(tuple)
def _tuple(iterable: Any = (), /) -> tuple[Any, ...]:
    return iterable if type(iterable) is tuple else tuple(_list(iterable))


@replaces(("contains", list), ("contains", tuple), ("contains", object))
def _contains(iterable: Any, value: Any) -> bool:
    for item in iterable:  # noqa: SIM110
        if identical(item, value) or item == value:
            return True
    return False


@replaces(list.extend, ("iadd", list))
def _extend(self: Any, iterable: Any, /) -> None:
    # The tracer tests this too. But every run passes here, and the decision counts as work, so
    # without it the search orders take turns at other times.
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


@replaces(list.index)
def _list_index(self: Any, value: Any, start: Any = 0, stop: Any = maxsize, /) -> Any:
    return _position(self, value, start, stop, "list.index(x): x not in list")


@replaces(tuple.index)
def _tuple_index(self: Any, value: Any, start: Any = 0, stop: Any = maxsize, /) -> Any:
    return _position(self, value, start, stop, "tuple.index(x): x not in tuple")


@replaces(list.count, tuple.count, operator.countOf)
def _count(items: Any, value: Any, /) -> int:
    count = 0
    for item in items:
        count += identical(item, value) or bool(item == value)
    return count


@replaces(list.remove)
def _remove(self: Any, value: Any, /) -> None:
    del self[_position(self, value, 0, maxsize, "list.remove(x): x not in list")]


@replaces(list.reverse)
def _reverse(self: Any, /) -> None:
    refill(self, self[::-1])


@replaces(list.copy)
def _copy(self: Any, /) -> Any:
    return list(self)


@replaces(("imul", list))
def _imul(self: list[Any], times: Any) -> Any:
    if not isinstance(times, int):
        return natively(operator.imul, self, times)
    refill(self, self * times)
    return self


@replaces(("setitem", list))
def _setitem(self: list[Any], key: Any, iterable: Any) -> None:
    if type(key) is not slice:
        natively(operator.setitem, self, key, iterable)
        return
    start, stop, step = _slice_bounds(key, len(self))
    items = list(iterable)
    if step == 1:
        refill(self, self[:start] + items + self[max(start, stop) :])
        return
    if len(items) != len(range(start, stop, step)):
        raise ValueError("attempt to assign a sequence to an extended slice of another size")
    for item in items:
        self[start] = item
        start += step


@replaces(("delitem", list))
def _delitem(self: list[Any], key: Any) -> None:
    if type(key) is not slice:
        natively(operator.delitem, self, key)
        return
    start, stop, step = _slice_bounds(key, len(self))
    gone = 0
    for index in range(start, stop, step):
        del self[index - gone]
        gone += step > 0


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


@replaces(("eq", list), ("eq", tuple))
def _eq(a: Any, b: Any) -> Any:
    if type(a) is list:
        if len(a) != len(b):  # tuples compare their items even so
            return False
    elif _goes_first(b, a):
        a, b = b, a
    return _first_difference(a, b) is None and len(a) == len(b)


def _compared(compare: Any, a: Any, b: Any) -> Any:
    index = _first_difference(a, b)
    return compare(len(a), len(b)) if index is None else compare(a[index], b[index])


def _ordering(name: str, reflected: str) -> None:
    compare, mirrored = getattr(operator, name), getattr(operator, reflected)

    @replaces((name, list), (name, tuple))
    def ordered(a: Any, b: Any) -> Any:
        return _compared(mirrored, b, a) if _goes_first(b, a) else _compared(compare, a, b)


for _names in ("lt", "gt"), ("le", "ge"), ("gt", "lt"), ("ge", "le"):
    _ordering(*_names)


def _size(numbers: range) -> int:
    return max(0, -((numbers.start - numbers.stop) // numbers.step))


def backwards(numbers: range) -> range:
    start, step = numbers.start, numbers.step
    return range(start + (_size(numbers) - 1) * step, start - step, -step)


@replaces(len)
def _len(value: Any, /) -> Any:
    if type(value) is not range:
        return natively(len, value)
    size = _size(value)
    if size > maxsize:
        raise OverflowError("Python int too large to convert to C ssize_t")
    return size


@replaces(("contains", range))
def _range_contains(numbers: range, value: Any) -> bool:
    if type(value) is not int and type(value) is not bool:
        return _contains(numbers, value)
    start, step = numbers.start, numbers.step
    if step == 1:
        return (start <= value) & (value < numbers.stop)
    index = (value - start) // step
    return ((value - start) % step == 0) & (index >= 0) & (index < _size(numbers))


@replaces(("getitem", range))
def _range_item(numbers: range, key: Any) -> Any:
    start, step, size = numbers.start, numbers.step, _size(numbers)
    if type(key) is slice:
        first, last, stride = _slice_bounds(key, size)
        return range(start + first * step, start + last * step, stride * step)
    if not isinstance(key, int):
        return natively(operator.getitem, numbers, key)
    index = as_index(key)
    if (index < -size) | (index >= size):
        raise IndexError("range object index out of range")
    return start + (index + size if index < 0 else index) * step


def _slice_bounds(key: slice, length: int) -> tuple[int, int, int]:
    """`key.indices(length)`."""
    step = 1 if key.step is None else as_index(key.step)
    if step > 0:
        return _clamped(key.start, 0, length, 0), _clamped(key.stop, length, length, 0), step
    if step == 0:
        raise ValueError("slice step cannot be zero")
    return _clamped(key.start, length - 1, length, -1), _clamped(key.stop, -1, length, -1), step


def _clamped(given: Any, default: int, length: int, lowest: int) -> int:
    if given is None:
        return default
    index: int = as_index(given)
    return max(index + length, lowest) if index < 0 else min(index, length + lowest)
