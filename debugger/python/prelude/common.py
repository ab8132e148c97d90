"""What several parts of the prelude need."""

from __future__ import annotations

import operator
from collections.abc import Callable
from sys import maxsize
from typing import Any, TypeVar

from merger.debugger.python.tracer.frames import replacements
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


@replaces(operator.index)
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
