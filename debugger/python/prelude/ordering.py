"""Sorting, bisection and heaps. They compare the same pairs as CPython, which decides the result
when the order is not total, as with NaN."""

from __future__ import annotations

import _bisect
import _heapq
import sys
from collections.abc import Callable
from typing import Any

from merger.debugger.python.prelude.common import as_size, replaces
from merger.debugger.python.prelude.sequences import refill
from merger.debugger.python.prelude.sets import TOTALLY_ORDERED, unordered
from merger.debugger.python.tracer.primitives import natively

_SHORTEST_MERGED = 64
"""CPython sorts a shorter list by binary insertion alone."""
_Rows = list[tuple[Any, Any]]
"""Each item, after its key."""


def _rising_until(rows: _Rows, end: int) -> int:
    while end < len(rows) and not rows[end][0] < rows[end - 1][0]:
        end += 1
    return end


def _turn(rows: _Rows, start: int, end: int) -> None:
    while start < end - 1:
        end -= 1
        rows[start], rows[end] = rows[end], rows[start]
        start += 1


def _strict_run(rows: _Rows) -> int:
    """Sorts the rising or falling run at the start, and gives its length."""
    if not rows[1][0] < rows[0][0]:
        return _rising_until(rows, 2)
    end = 2
    while end < len(rows) and rows[end][0] < rows[end - 1][0]:
        end += 1
    _turn(rows, 0, end)
    return end


def _run_with_ties(rows: _Rows) -> int:
    """From 3.13 on, a falling run may hold ties. Each group is turned twice, to keep its order."""
    end = _rising_until(rows, 1)
    if end == len(rows) or (end > 1 and rows[0][0] < rows[end - 1][0]):
        return end
    _turn(rows, 0, end)
    ties, end = end, end + 1
    while end < len(rows):
        if rows[end][0] < rows[end - 1][0]:
            _turn(rows, ties, end)
            ties = end
        elif rows[end - 1][0] < rows[end][0]:
            break
        end += 1
    _turn(rows, ties, end)
    _turn(rows, 0, end)
    return _rising_until(rows, end)


_first_run = _run_with_ties if sys.version_info >= (3, 13) else _strict_run


def _insertion_sort(rows: _Rows) -> None:
    for index in range(_first_run(rows), len(rows)):
        rank, low, high = rows[index][0], 0, index
        while low < high:
            middle = (low + high) // 2
            if rank < rows[middle][0]:
                high = middle
            else:
                low = middle + 1
        rows.insert(low, rows.pop(index))


@replaces(list.sort)
def _sort(self: Any, /, *, key: Any = None, reverse: Any = False) -> None:
    if len(self) >= _SHORTEST_MERGED or type(reverse) is not bool:
        natively(list.sort, self, key=key, reverse=reverse)
        return
    items, step = list(self), -1 if reverse else 1
    self.clear()  # so it appears to the key function
    try:
        rows = [(item if key is None else key(item), item) for item in items][::step]
        try:
            if len(rows) > 1:
                _insertion_sort(rows)
        finally:
            items = [row[1] for row in rows][::step]
        if self:
            raise ValueError("list modified during sort")
    finally:
        refill(self, items)


@replaces(sorted)
def _sorted(iterable: Any, /, *, key: Any = None, reverse: Any = False) -> list[Any]:
    items = list(unordered(iterable, TOTALLY_ORDERED) if key is None else iterable)
    _sort(items, key=key, reverse=reverse)
    return items


def _search(items: Any, value: Any, low: Any, high: Any, key: Any, right: bool) -> Any:
    low, high = as_size(low), -1 if high is None else as_size(high)
    if low < 0:
        raise ValueError("lo must be non-negative")
    if high == -1:
        high = len(items)
    while low < high:
        middle = (low + high) // 2
        rank = items[middle] if key is None else key(items[middle])
        if value < rank if right else not rank < value:
            high = middle
        else:
            low = middle + 1
    return low


@replaces(_bisect.bisect_left)
def _bisect_left(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> Any:
    return _search(a, x, lo, hi, key, False)


@replaces(_bisect.bisect_right)
def _bisect_right(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> Any:
    return _search(a, x, lo, hi, key, True)


@replaces(_bisect.insort_left)
def _insort_left(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> None:
    index = _search(a, x if key is None else key(x), lo, hi, key, False)
    a.insert(index, x)


@replaces(_bisect.insort_right)
def _insort_right(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> None:
    index = _search(a, x if key is None else key(x), lo, hi, key, True)
    a.insert(index, x)


def _rise(heap: list[Any], top: int, index: int, is_max: bool = False) -> None:
    item = heap[index]
    while index > top:
        parent = (index - 1) // 2
        if not (heap[parent] < item if is_max else item < heap[parent]):
            return
        heap[index], heap[parent] = heap[parent], item
        index = parent


def _sink(heap: list[Any], top: int, is_max: bool = False) -> None:
    """Moves an item down to a leaf, then up to its place."""
    index, size = top, len(heap)
    while index < size // 2:
        child = 2 * index + 1
        if child + 1 < size and not heap[child + is_max] < heap[child + 1 - is_max]:
            child += 1
        heap[index], heap[child] = heap[child], heap[index]
        index = child
    _rise(heap, top, index, is_max)


@replaces(_heapq.heappush)
def _heappush(heap: Any, item: Any, /) -> None:
    heap.append(item)
    _rise(heap, 0, len(heap) - 1)


@replaces(_heapq.heappop)
def _heappop(heap: Any, /) -> Any:
    last = heap.pop()
    return _heapreplace(heap, last) if heap else last


@replaces(_heapq.heapreplace)
def _heapreplace(heap: Any, item: Any, /) -> Any:
    least, heap[0] = heap[0], item
    _sink(heap, 0)
    return least


@replaces(_heapq.heappushpop)
def _heappushpop(heap: Any, item: Any, /) -> Any:
    return _heapreplace(heap, item) if heap and heap[0] < item else item


@replaces(_heapq.heapify)
def _heapify(heap: Any, /) -> None:
    for index in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, index)


def _of_max_heaps(name: str) -> Callable[[Any], Any]:
    """They are private before 3.14, but `merge` and `nsmallest` use them."""
    return replaces(getattr(_heapq, name, None) or getattr(_heapq, f"_{name}"))


@_of_max_heaps("heappop_max")
def _heappop_max(heap: Any, /) -> Any:
    last = heap.pop()
    return _heapreplace_max(heap, last) if heap else last


@_of_max_heaps("heapreplace_max")
def _heapreplace_max(heap: Any, item: Any, /) -> Any:
    most, heap[0] = heap[0], item
    _sink(heap, 0, True)
    return most


@_of_max_heaps("heapify_max")
def _heapify_max(heap: Any, /) -> None:
    for index in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, index, True)
