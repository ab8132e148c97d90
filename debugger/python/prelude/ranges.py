"""Ranges, by arithmetic on their three numbers."""

from __future__ import annotations

import operator
from sys import maxsize
from typing import Any

from merger.debugger.python.prelude.common import Table, as_index, slice_bounds
from merger.debugger.python.prelude.sequences import contains
from merger.debugger.python.tracer.primitives import natively


def _size(numbers: range) -> int:
    return max(0, -((numbers.start - numbers.stop) // numbers.step))


def backwards(numbers: range) -> range:
    start, step = numbers.start, numbers.step
    return range(start + (_size(numbers) - 1) * step, start - step, -step)


def _len(value: Any, /) -> Any:
    if type(value) is not range:
        return natively(len, value)
    size = _size(value)
    if size > maxsize:
        raise OverflowError("Python int too large to convert to C ssize_t")
    return size


def _contains(numbers: range, value: Any) -> bool:
    if type(value) is not int and type(value) is not bool:
        return contains(numbers, value)
    start, step = numbers.start, numbers.step
    if step == 1:
        return (start <= value) & (value < numbers.stop)
    index = (value - start) // step
    return ((value - start) % step == 0) & (index >= 0) & (index < _size(numbers))


def _getitem(numbers: range, key: Any) -> Any:
    start, step, size = numbers.start, numbers.step, _size(numbers)
    if type(key) is slice:
        first, last, stride = slice_bounds(key, size)
        return range(start + first * step, start + last * step, stride * step)
    if not isinstance(key, int):
        return natively(operator.getitem, numbers, key)
    index = as_index(key)
    if (index < -size) | (index >= size):
        raise IndexError("range object index out of range")
    return start + (index + size if index < 0 else index) * step


REPLACEMENTS: Table = {len: _len}
OPERATORS: Table = {("contains", range): _contains, ("getitem", range): _getitem}
