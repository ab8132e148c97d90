"""Reads the constraints of annotated-types, which pydantic's `Field` also uses."""

from __future__ import annotations

import re
import typing
from collections import abc
from collections.abc import Callable, Iterable, Iterator
from types import NoneType, UnionType
from typing import Any

from merger.debugger.python.prelude import value_makers

UNKNOWN = "unknown"
"""Names a constraint of another library's, or one that cannot be tested."""
_TEXTS = {
    "gt": "{} > {}",
    "ge": "{} >= {}",
    "lt": "{} < {}",
    "le": "{} <= {}",
    "multiple_of": "{} % {} == 0",
    "min_length": "len({}) >= {}",
    "max_length": "len({}) <= {}",
    "is_aware": "({}.tzinfo is not None) == {}",
    "holds": "{1}({0})",
    "fails": "not {1}({0})",
}
_ITERATED = (list, set, frozenset, abc.Sequence, abc.Set, abc.Collection)


def of(metadata: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    """Each is a name and an operand."""
    for each in metadata:
        kind = type(each)
        package = kind.__module__.partition(".")[0]
        if getattr(kind, "__is_annotated_types_grouped_metadata__", False):
            yield from of(each)
        elif package == "pydantic" and kind.__name__ == "FieldInfo":
            yield from of(each.metadata)
        elif package == "annotated_types":
            yield from _single(each)
        elif package == "pydantic" and [*getattr(each, "__dict__", ())] == ["pattern"]:
            yield "matches", re.compile(each.pattern)
        elif package.startswith("pydantic") and kind.__name__ != "Strict":
            yield UNKNOWN, each


def _single(constraint: Any) -> Iterator[tuple[str, Any]]:
    if test := getattr(constraint, "func", None):
        yield ("fails", test.func) if type(test).__name__ == "Not" else ("holds", test)
    elif hasattr(constraint, "tz"):
        yield "is_aware", constraint.tz is not None
        if constraint.tz not in (None, ...):
            yield UNKNOWN, constraint
    else:
        yield from ((n, getattr(constraint, n)) for n in _TEXTS if hasattr(constraint, n))


def rejects(annotation: Any, value: Any) -> bool:
    """Whether a constraint on the whole excludes the value, as it may a default."""
    origin, given = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, UnionType):
        return any(rejects(each, value) for each in given)
    if origin is not typing.Annotated:
        return False
    known = (each for each in of(given[1:]) if each[0] != UNKNOWN)
    try:
        holds = all(value_makers.constraint(*each)(value) for each in known)
    except Exception:
        return True
    return not holds or rejects(given[0], value)


def conditions(annotation: Any, subject: str, write: Callable[[Any], str]) -> list[str]:
    """As source text about `subject`. `write` gives that of an operand."""
    origin, given = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        known = (each for each in of(given[1:]) if each[0] in _TEXTS)
        own = [_TEXTS[name].format(subject, write(operand)) for name, operand in known]
        if NoneType in typing.get_args(given[0]):
            own = [f"{subject} is None or {each}" for each in own]
        return conditions(given[0], subject, write) + own
    if origin in (typing.Union, UnionType) and len(given) == 2 and NoneType in given:
        inner = conditions(given[given[0] is NoneType], subject, write)
        return [f"{subject} is None or {each}" for each in inner]
    if (origin in _ITERATED and given) or (origin is tuple and given[1:] == (...,)):
        inner = conditions(given[0], item := f"{subject.strip('_')}_item", write)
        return [f"all({each} for {item} in {subject})" for each in inner]
    return []
