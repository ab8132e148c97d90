"""The keys of dicts and sets: which of them the engine can compare, and what each is equal to."""

from __future__ import annotations

import enum
import gc
import sys
from collections.abc import Collection, Iterable
from typing import Any

from merger.debugger.python.tracer import frames, objects
from merger.debugger.python.tracer.objects import PRIMITIVE, builtin_kind

_BASES = (int, float, str, bytes)
_FRACTIONAL = (("decimal", "Decimal"), ("fractions", "Fraction"))
_MOST_DIGITS = 400  # past the range of floats, and still quick to turn into a fraction
_ordinary: set[int] = set()
"""By `id`: private containers in which no key has an equivalent, or runs code."""


def base_of(value: Any) -> type | None:
    """The type of number or text, for an instance of a subclass such as an IntEnum."""
    kind = type(value)
    return None if kind in PRIMITIVE else next((b for b in _BASES if issubclass(kind, b)), None)


def bare(value: Any) -> Any:
    """The number or text in an instance of a subclass."""
    return vars(base_of(value))["__getnewargs__"](value)[0]


def has_identity(value: Any) -> bool:
    kind: Any = type(value)
    return kind.__eq__ is object.__eq__ and kind.__hash__ in (object.__hash__, enum.Enum.__hash__)


def _compares_as(value: Any, base: Any) -> bool:
    kind: Any = type(value)
    return kind.__eq__ is base.__eq__ and kind.__hash__ is base.__hash__


def _equivalent(value: Any) -> Any:
    """The number or text that is the same key, or else a fraction's two parts, or else None."""
    if base := base_of(value):
        return bare(value) if _compares_as(value, base) and bare(value) == bare(value) else None
    kind = type(value)
    if not any(kind is getattr(sys.modules.get(at), name, None) for at, name in _FRACTIONAL):
        return None
    if objects.is_private(value):  # its parts may be symbolic
        return None
    is_decimal = kind.__name__ == "Decimal"
    if is_decimal and not (value.is_finite() and abs(value.adjusted()) < _MOST_DIGITS):
        return None
    top, bottom = value.as_integer_ratio()
    if bottom == 1:
        return top
    is_float = abs(top) < 1 << 53 and (top / bottom).as_integer_ratio() == (top, bottom)
    return top / bottom if is_float else [top, bottom]


def equivalents(keys: Iterable[Any]) -> list[tuple[Any, Any]] | None:
    """The keys, at any depth in tuples, that are equal to values of another type, each with its
    equivalent. None if only running its code can tell what some key is equal to."""
    found = []
    for key in keys:
        if type(key) in PRIMITIVE or has_identity(key):
            continue
        if builtin_kind(key) is tuple and _compares_as(key, tuple):
            if (inner := equivalents(tuple.__iter__(key))) is None:
                return None
            found += inner
        elif (equal := _equivalent(key)) is None:
            return None
        else:
            found.append((key, equal))
    return found


def are_simple(*keys: Any) -> bool:
    """Whether the engine can compare them."""
    return equivalents(keys) is not None


def are_numbers(keys: Iterable[Any]) -> bool:
    """Then their hashes are the same in every process."""
    return all(are_numbers(k) if type(k) is tuple else isinstance(k, int | float) for k in keys)


def has_own_hash(*keys: Any) -> bool:
    """One that the target has written could tell apart what its `__eq__` does not."""
    pending, seen = list(keys), set[int]()
    while pending:
        value = pending.pop()
        if type(value) in PRIMITIVE or has_identity(value) or id(value) in seen:
            continue
        seen.add(id(value))
        method: Any = type(value).__hash__
        if frames.is_followed(method) and not method.__code__.co_filename.startswith("<"):
            return True
        pending += gc.get_referents(value)
    return False


def held_by(container: Any) -> Collection[Any]:
    """The keys of a dict or a set, whatever its class overrides."""
    return dict.keys(container) if issubclass(type(container), dict) else container


def equivalents_in(container: Any, key: Any) -> list[tuple[Any, Any]] | None:
    """For an operation that looks for `key` among a container's keys, and may add it."""
    is_ordinary = id(container) in _ordinary and objects.is_private(container)
    if is_ordinary or PRIMITIVE.issuperset(map(type, held_by(container))):
        found = equivalents((key,))
    else:
        found = equivalents((key, *held_by(container)))
    if found == []:
        _ordinary.add(id(container))
    else:
        _ordinary.discard(id(container))
    return found
