"""What the builtins demand of the special methods that they call. Each takes the method first."""

from __future__ import annotations

from collections.abc import Callable
from sys import maxsize
from typing import Any

from merger.debugger.python.prelude.common import as_index


def _length(method: Any, value: Any) -> Any:
    size = as_index(method(value))
    if size < 0:
        raise ValueError("__len__() should return >= 0")
    if size > maxsize:
        raise OverflowError("cannot fit 'int' into an index-sized integer")
    return size


def _giving(kind: type) -> Callable[..., Any]:
    def checked(method: Any, value: Any) -> Any:
        return _instance(method(value), kind)

    return checked


def _instance(result: Any, kind: type) -> Any:
    if not isinstance(result, kind):
        raise TypeError("a special method returned a value of the wrong type")
    return result


def _format(method: Any, value: Any, spec: Any = "") -> Any:
    return _instance(method(value, _instance(spec, str)), str)


def _round(method: Any, value: Any, digits: Any = None) -> Any:
    return method(value) if digits is None else method(value, digits)


CALLERS: dict[str, Callable[..., Any]] = {
    "__bool__": _giving(bool),
    "__float__": lambda method, value: float(_instance(method(value), float)),
    "__format__": _format,
    "__hash__": _giving(int),
    "__index__": lambda method, value: as_index(_instance(method(value), int)),
    "__int__": lambda method, value: as_index(_instance(method(value), int)),
    "__len__": _length,
    "__repr__": _giving(str),
    "__round__": _round,
    "__str__": _giving(str),
}
