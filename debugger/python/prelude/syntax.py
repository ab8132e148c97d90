"""The parts of Python's syntax and data model that the lowering and the hooks turn into calls."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from sys import maxsize
from typing import Any

from merger.debugger.python.prelude.common import MISSING, as_index
from merger.debugger.python.tracer import storage
from merger.debugger.python.tracer.primitives import decline, identical, leave_out, members
from merger.debugger.python.tracer.primitives import settled as settled

_TEXTS = (str, bytes, bytearray)
_MATCH_THEMSELVES = (*_TEXTS, int, float, list, tuple, dict, set, frozenset)


def unpacked(iterable: Any, count: int, has_star: bool) -> list[Any]:
    """The items that an assignment to `count` targets draws: one too many at most."""
    if has_star:
        return list(iterable)
    items = []
    for item in iterable:
        items.append(item)
        if len(items) > count:
            break
    return items


def starred(sequence: Any, count: int, star: int) -> list[Any]:
    """A value for each of `count` targets, of which the one at `star` takes a list."""
    items: list[Any] = list(sequence)
    end = len(items) - (count - star - 1)
    return items[:star] + [items[star:end]] + items[end:]  # noqa: RUF005


def merge_keywords(target: dict[Any, Any], mapping: Any) -> None:
    """Adds the `**mapping` of a call."""
    if type(mapping) is not dict and not hasattr(mapping, "keys"):
        raise TypeError("argument after ** must be a mapping")
    for key in mapping if type(mapping) is dict else list(mapping.keys()):
        if key in target:
            raise TypeError("got multiple values for a keyword argument")
        target[key] = mapping[key]


def merge_mapping(target: dict[Any, Any], mapping: Any) -> None:
    """Adds the `**mapping` of a dict's display. Unlike `update`, it takes no list of pairs."""
    if type(mapping) is not dict and not hasattr(mapping, "keys"):
        raise TypeError("the object after ** is not a mapping")
    target.update(mapping)


def keyed(kind: str, *parts: Any) -> Any:
    """The display of a set, or of a dict with its keys and values in turn."""
    if kind == "set":
        return {part for part in parts}  # noqa: C416
    return {parts[at]: parts[at + 1] for at in range(0, len(parts), 2)}


def stored_key(container: Any, key: Any) -> Any:
    """The key of a dict or a set that is equal to `key`, or else that itself."""
    hash(key)
    for each in storage.walk(container) if isinstance(container, dict) else members(container):
        try:
            if identical(each, key) or each == key:
                return each
        except Exception:  # the real search compares only keys with equal hashes
            decline()
    return key


def over_copy(mapping: dict[Any, Any]) -> Any:
    """The keys of an instance's `__dict__`."""
    return _unless_resized(mapping, dict(mapping))


def _unless_resized(mapping: dict[Any, Any], before: dict[Any, Any]) -> Any:
    for key in [*before, MISSING]:
        if len(mapping) != len(before):
            raise RuntimeError("dictionary changed size during iteration")
        if key is not MISSING:
            if key not in mapping:
                leave_out("attributes are replaced during iteration")
            yield key


def match_sequence(subject: Any, count: int, star: int | None) -> list[Any] | None:
    """A value for each of `count` patterns, the starred one included."""
    if not isinstance(subject, Sequence) or isinstance(subject, _TEXTS):
        return None
    if star is None:
        return list(subject) if len(subject) == count else None
    return starred(subject, count, star) if len(subject) >= count - 1 else None


def match_mapping(subject: Any, keys: tuple[Any, ...]) -> list[Any] | None:
    if not isinstance(subject, Mapping) or (keys and len(subject) < len(keys)):
        return None
    values, seen = [], set()
    for key in keys:
        if key in seen:
            raise ValueError("mapping pattern checks duplicate key")
        seen.add(key)
        value = subject.get(key, MISSING)
        if value is MISSING:
            return None
        values.append(value)
    return values


def mapping_rest(subject: Any, keys: tuple[Any, ...]) -> dict[Any, Any]:
    rest = dict(subject)
    for key in keys:
        del rest[key]
    return rest


def match_class(subject: Any, cls: Any, positional: int, names: Any) -> list[Any] | None:
    """A value for each positional pattern, then one for each of `names`."""
    if not isinstance(cls, type):
        raise TypeError("called match pattern must be a class")
    if not isinstance(subject, cls):
        return None
    values = []
    if positional:
        listed = getattr(cls, "__match_args__", MISSING)
        if listed is MISSING and positional == 1 and issubclass(cls, _MATCH_THEMSELVES):
            values.append(subject)
        elif type(listed) is tuple and positional <= len(listed):
            names = listed[:positional] + names
        else:
            raise TypeError("the class does not accept that many positional sub-patterns")
    seen = set()
    for name in names:
        if name in seen:
            raise TypeError("got multiple sub-patterns for an attribute")
        seen.add(name)
        value = getattr(subject, name, MISSING)
        if value is MISSING:
            return None
        values.append(value)
    return values


def member_of(cls: Any, value: Any) -> Any:
    """`cls(value)` for an enum with no `_missing_` of its own."""
    for member in cls._member_map_.values():
        if member._value_ == value:
            return member
    raise ValueError(f"{value!r} is not a valid {cls.__qualname__}")


# What the builtins demand of the special methods that they call. Each takes the method first.


def _length(method: Any, value: Any) -> Any:
    size = as_index(method(value))
    if size < 0:
        raise ValueError("__len__() should return >= 0")
    if size > maxsize:
        raise OverflowError("cannot fit 'int' into an index-sized integer")
    return size


def _giving(kind: type) -> Callable[..., Any]:
    return lambda method, value: _instance(method(value), kind)


def _instance(result: Any, kind: Any) -> Any:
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
    "__fspath__": lambda method, value: _instance(method(value), (str, bytes)),
    "__hash__": _giving(int),
    "__index__": lambda method, value: as_index(_instance(method(value), int)),
    "__int__": lambda method, value: as_index(_instance(method(value), int)),
    "__len__": _length,
    "__repr__": _giving(str),
    "__round__": _round,
    "__str__": _giving(str),
}
