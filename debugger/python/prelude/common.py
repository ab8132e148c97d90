"""What several parts of the prelude need."""

from __future__ import annotations

import operator
from collections.abc import Callable
from sys import maxsize
from typing import Any

from merger.debugger.python.tracer.primitives import natively

Table = dict[Any, Callable[..., Any]]
MISSING: Any = object()
_BUILTIN = (int, float, str, bytes, list, tuple, dict, set, frozenset, range, type(None))


def as_index(value: Any, /) -> Any:
    if type(value) is int:
        return value
    return int(value) if type(value) is bool else natively(operator.index, value)


def as_size(value: Any) -> Any:
    """An index that CPython converts to a C integer."""
    index = as_index(value)
    if (index < -maxsize - 1) | (index > maxsize):
        raise OverflowError("Python int too large to convert to C ssize_t")
    return index


def equals_other_kind(container: Any, other: Any) -> Any:
    """`==` for a container that declines to compare, so that only `other` has a say."""
    if _has_no_say(other):
        return False
    return natively(operator.eq, container, other)


def differs_from_other_kind(container: Any, other: Any) -> Any:
    if _has_no_say(other):
        return True
    return natively(operator.ne, container, other)


def _has_no_say(value: Any) -> bool:
    kind: Any = type(value)
    if isinstance(value, _BUILTIN):
        return bool(kind.__module__ == "builtins")
    return kind.__eq__ is object.__eq__ and kind.__ne__ is object.__ne__


def slice_bounds(key: slice, length: int) -> tuple[int, int, int]:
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
