"""`copy`, for the builtin containers and for instances that leave copying to the defaults."""

from __future__ import annotations

import copy
from types import BuiltinFunctionType, FunctionType
from typing import Any

from merger.debugger.python.prelude.common import replaces
from merger.debugger.python.tracer.primitives import field, natively

_ATOMS = (int, bool, float, str, bytes, type(None), type, range, FunctionType, BuiltinFunctionType)
_CUSTOM = (
    *("__copy__", "__deepcopy__", "__getattr__", "__getnewargs__", "__getnewargs_ex__", "__new__"),
    *("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__", "__slots__"),
)
_HEAP_TYPE = 1 << 9


def _real_is_plain(cls: type) -> bool:
    bases = [base for base in cls.__mro__[:-1] if base.__module__ not in ("abc", "typing")]
    is_custom = any(name in vars(base) for base in bases for name in _CUSTOM)
    is_registered = cls in vars(copy)["dispatch_table"]
    return (
        bool(bases)
        and all(it.__flags__ & _HEAP_TYPE for it in bases)
        and not (is_custom or is_registered)
    )


def _is_plain(cls: type) -> Any:
    """Whether its instances are just their attributes."""
    return field(cls, "is copied plainly", _real_is_plain)


@replaces(copy.copy)
def _shallow(x: Any) -> Any:
    kind = type(x)
    if kind in _ATOMS or kind is tuple or kind is frozenset:
        return x
    if kind in (list, dict, set, bytearray):
        return x.copy()
    if hasattr(kind, "__copy__") and not isinstance(x, type):
        return kind.__copy__(x)
    if not _is_plain(kind):
        return natively(copy.copy, x)
    made = object.__new__(kind)
    made.__dict__.update(x.__dict__)
    return made


def _can_copy(value: Any, met: list[Any]) -> bool:
    """Adds to `met` the containers and instances in it. A shared tuple of those is left out."""
    kind = type(value)
    if kind in _ATOMS:
        return True
    if any(value is each for each in met):
        return kind is not tuple or all(type(item) in _ATOMS for item in value)
    met.append(value)
    if kind is set:
        return all(type(item) in _ATOMS for item in value)
    if kind is list or kind is tuple:
        return all(_can_copy(item, met) for item in value)
    if kind is not dict and not _is_plain(kind):
        return False
    items = value if kind is dict else value.__dict__
    return all(type(key) in _ATOMS and _can_copy(items[key], met) for key in items)


def _copied(value: Any, made: list[tuple[Any, Any]]) -> Any:
    kind = type(value)
    if kind in _ATOMS:
        return value
    for original, earlier in made:
        if original is value:
            return earlier
    if kind is tuple:
        items = [_copied(item, made) for item in value]
        return value if all(type(item) in _ATOMS for item in items) else tuple(items)
    twin: Any = (
        set(value) if kind is set else kind() if kind in (list, dict) else object.__new__(kind)
    )
    made.append((value, twin))
    if kind is list:
        twin += [_copied(item, made) for item in value]
    elif kind is not set:
        source, target = (value, twin) if kind is dict else (value.__dict__, twin.__dict__)
        for key in source:
            target[key] = _copied(source[key], made)
    return twin


@replaces(copy.deepcopy)
def _deep(x: Any, *more: Any, **named: Any) -> Any:
    if more or named or not _can_copy(x, []):
        return natively(copy.deepcopy, x, *more, **named)
    return _copied(x, [])
