"""Functions that make one value of many."""

from __future__ import annotations

import functools
import sys
from math import isfinite
from types import GeneratorType
from typing import Any

from merger.debugger.python.prelude.common import MISSING, replaces
from merger.debugger.python.prelude.iterators import Lazy
from merger.debugger.python.prelude.mappings import View
from merger.debugger.python.prelude.sets import TOTALLY_ORDERED, is_set, unordered
from merger.debugger.python.tracer.primitives import joined_somehow, members, natively

_COMPENSATES = sys.version_info >= (3, 12)
_COMPENSATES_INTS = sys.version_info >= (3, 14)
_TEXTS = (str, bytes, bytearray)
_WITHOUT_BUFFER: Any = (GeneratorType, Lazy, View, range)


@replaces(sum)
def _sum(iterable: Any, /, start: Any = 0) -> Any:
    items = iter(unordered(iterable, int) if type(start) is int else iterable)
    if isinstance(start, _TEXTS):
        raise TypeError("sum() can't sum strings or bytes")
    total = start
    if _COMPENSATES:
        while type(total) is int:
            item = next(items, MISSING)
            if item is MISSING:
                return total
            total = total + item
        if type(total) is float:
            return _sum_floats(total, items)
    return _sum_plainly(total, items)


def _sum_plainly(total: Any, items: Any) -> Any:
    while (item := next(items, MISSING)) is not MISSING:
        total = total + item
    return total


def _sum_floats(total: float, items: Any) -> Any:
    """Keeps the rounding errors and adds them at the end, as CPython does from 3.12 on.

    Before 3.14 it stops at an int too big for a C long. To test for that would fork on each int.
    """
    lost = 0.0
    while isinstance(item := next(items, MISSING), int) or type(item) is float:
        item = float(item) if _COMPENSATES_INTS else item
        rounded = total + item
        if type(item) is float:  # Knuth's two-sum, which needs no comparison
            part = rounded - total
            lost += (total - (rounded - part)) + (item - part)
        total = rounded
    if (lost != 0) & isfinite(lost):
        total += lost
    return total if item is MISSING else _sum_plainly(total + item, items)


def _extreme(least: bool, given: tuple[Any, ...], key: Any, default: Any) -> Any:
    if not given or (len(given) > 1 and default is not MISSING):
        raise TypeError("expected an iterable, or several arguments and no default")
    best = best_rank = MISSING
    items = given if len(given) > 1 else given[0]
    for item in unordered(items, TOTALLY_ORDERED) if key is None else items:
        rank = item if key is None else key(item)
        kind = type(rank)
        if key is None and kind is type(best) and (kind is int or kind is float):
            best = best_rank = min(best, item) if least else max(best, item)  # does not fork
        elif best is MISSING or (rank < best_rank if least else rank > best_rank):
            best, best_rank = item, rank
    if best is not MISSING:
        return best
    if default is MISSING:
        raise ValueError("the iterable is empty")
    return default


@replaces(min)
def _min(*given: Any, key: Any = None, default: Any = MISSING) -> Any:
    return _extreme(True, given, key, default)


@replaces(max)
def _max(*given: Any, key: Any = None, default: Any = MISSING) -> Any:
    return _extreme(False, given, key, default)


@replaces(any)
def _any(iterable: Any, /) -> bool:
    for item in iterable:  # noqa: SIM110
        if item:
            return True
    return False


@replaces(all)
def _all(iterable: Any, /) -> bool:
    for item in iterable:  # noqa: SIM110
        if not item:
            return False
    return True


@replaces(functools.reduce)
def _reduce(function: Any, iterable: Any, total: Any = MISSING, /, **named: Any) -> Any:
    if named:  # 3.14 takes `initial`
        given = () if total is MISSING else (total,)
        return natively(functools.reduce, function, iterable, *given, **named)
    for item in iterable:
        total = item if total is MISSING else function(total, item)
    if total is MISSING:
        raise TypeError("reduce() of empty iterable with no initial value")
    return total


def _are_texts(items: list[Any]) -> bool:
    return all(type(item) is str for item in items)


@replaces(str.join)
def _join_str(separator: Any, iterable: Any, /) -> Any:
    if type(iterable) is list:  # one that the model has declined
        if not all(isinstance(item, str) for item in iterable):
            return natively(str.join, separator, iterable)
        return str.join(str.__str__(separator), [str.__str__(item) for item in iterable])
    if is_set(iterable) and len(iterable) > 2 and _are_texts([separator, *members(iterable)]):
        return joined_somehow(separator, iterable)
    return str.join(separator, list(iterable))


@replaces(bytes.join)
def _join_bytes(separator: Any, iterable: Any, /) -> Any:
    if type(iterable) is list and bytearray in [type(item) for item in iterable]:
        plain = [bytes(item) if type(item) is bytearray else item for item in iterable]
        return bytes.join(separator, plain)
    if type(iterable) is list:
        return natively(bytes.join, separator, iterable)
    return bytes.join(separator, list(iterable))


@replaces(bytes)
def _bytes(*given: Any, **named: Any) -> Any:
    if named or len(given) != 1 or not isinstance(given[0], _WITHOUT_BUFFER):
        return natively(bytes, *given, **named)
    result = b""
    for item in given[0]:
        result += bytes((item,))
    return result
