"""What several parts of the prelude need."""

from __future__ import annotations

import operator
from collections.abc import Callable
from sys import maxsize
from types import FunctionType
from typing import Any, TypeVar

from merger.debugger.python.tracer.frames import checked, replacements
from merger.debugger.python.tracer.primitives import natively

_Model = TypeVar("_Model")
MISSING: Any = object()


def replaces(*reals: object) -> Callable[[_Model], _Model]:
    """Followed code calls the decorated function or class in the place of each of `reals`.

    An operator is given as its name in the `operator` module and the exact type of its first
    operand. A container's method is replaced only for that exact type, and its comparisons and set
    algebra only if the other operand is of the same kind.
    """

    def register(model: _Model) -> _Model:
        replacements.update(dict.fromkeys(reals, model))
        return model

    return register


def models(*reals: object) -> Callable[[_Model], _Model]:
    """Like `replaces`, for a function that changes nothing. It gets only values that run no code.

    Each run calls the real function too. Another outcome is a gap, and an exception is the real
    one, so the model need only raise one of its class. It may also `decline`.
    """
    checked.update(reals)
    return replaces(*reals)


def twin_of(function: Any) -> Any:
    """For a replacement that calls the library function which it stands for."""
    return FunctionType(function.__code__, function.__globals__, None, function.__defaults__)


class StandIn:
    """Its instances take the place of a C type's, so the target cannot give them attributes."""


@replaces(operator.index)
def as_index(value: Any, /) -> Any:
    if type(value) is int:
        return value
    if type(value) is bool:
        return int(value)
    if isinstance(value, int):
        return int.__int__(value)
    if not hasattr(type(value), "__index__"):
        raise TypeError(f"{type(value).__name__!r} object cannot be interpreted as an integer")
    return natively(operator.index, value)


def as_size(value: Any) -> Any:
    """An index that CPython converts to a C integer."""
    index = as_index(value)
    if (index < -maxsize - 1) | (index > maxsize):
        raise OverflowError("Python int too large to convert to C ssize_t")
    return index
