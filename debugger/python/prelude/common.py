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
_BUILTIN = (int, float, str, bytes, list, tuple, dict, set, frozenset, range, type(None))


def replaces(*reals: object) -> Callable[[_Model], _Model]:
    """Followed code calls the decorated function or class in the place of each of `reals`.

    An operator is given as its name in the `operator` module and the exact type of its first
    operand. A method of a builtin container is replaced only for that exact type.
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
