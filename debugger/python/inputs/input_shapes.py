"""What the modules that turn annotations into makers have in common."""

from __future__ import annotations

import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from merger.debugger.python.inputs import names
from merger.debugger.python.prelude import makers

Kind = tuple[Any, ...]
"""A type in one spelling: ANY, a class and the kinds of its parts, or "union" and its members."""
ANY: Kind = ("any",)
_VALUES = (int, float, str, bytes, type(None), enum.Enum)


class Refused(Exception):
    """The target cannot be called. The message names the cause and the remedy."""


class Unmade(Exception):
    """A `Refused` that has yet to be told which parameter it is about."""


class Shape(NamedTuple):
    """`plain` describes a value for a field that is never read, given the enclosing classes.
    For an `eager` shape no such value is known to be valid, so it is always drawn."""

    make: makers.Maker
    plain: Callable[[tuple[type, ...]], Any] = lambda within: None
    kind: Kind = ("other",)
    eager: bool = False


class Scope(NamedTuple):
    space: dict[str, Any]
    variables: Mapping[Any, Shape]
    """What type variables, and `Self`, stand for."""
    subject: str = "a value"
    """Names the parameter or the field."""


def evaluated(text: Any, scope: Scope) -> Any:
    return names.evaluate(text, scope.space)


def either(options: Sequence[Shape]) -> Shape:
    kind = ("union", *(each.kind for each in options)) if options[1:] else options[0].kind
    return options[0]._replace(make=makers.one_of([each.make for each in options]), kind=kind)


def accepts(wide: Kind, narrow: Kind) -> bool:
    if wide in (narrow, ANY):
        return True
    if narrow[0] == "union":
        return all(accepts(wide, each) for each in narrow[1:])
    if wide[0] == "union":
        return any(accepts(each, narrow) for each in wide[1:])
    if not (isinstance(wide[0], type) and isinstance(narrow[0], type)):
        return False
    fits = wide[0] in narrow[0].__mro__ or (wide[0] is float and int in narrow[0].__mro__)
    return fits and all(map(accepts, wide[1:], narrow[1:]))


def is_of_kind(value: Any, kind: Kind) -> bool:
    if kind[0] == "union":
        return any(is_of_kind(value, each) for each in kind[1:])
    if not accepts(kind[:1], (type(value),)):
        return False
    if type(value) is dict and kind[1:]:
        return all(is_of_kind(pair, (tuple, *kind[1:])) for pair in value.items())
    if type(value) is tuple and kind[2:]:
        return len(value) == len(kind[1:]) and all(map(is_of_kind, value, kind[1:]))
    is_plain = type(value) in (list, tuple, set, frozenset)
    return not kind[1:] or (is_plain and all(is_of_kind(item, kind[1]) for item in value))


def can_alias(wide: Kind, narrow: Kind) -> bool:
    """Whether one container can be an input of both kinds, without containing itself."""
    return accepts(wide, narrow) and not _occurs_in(wide, narrow)


def _occurs_in(part: Kind, whole: Kind) -> bool:
    return part == whole or any(_occurs_in(part, each) for each in whole[1:])


def depth_of(kind: Kind) -> int:
    """How many levels of such a value can be changed in place. An object counts as two."""
    inner = max(map(depth_of, kind[1:]), default=0)
    if kind[0] == "union":
        return inner
    if kind[0] in (tuple, frozenset):
        return inner + bool(inner)
    if kind[0] in (list, dict, set):
        return inner + 1
    is_class = isinstance(kind[0], type)
    return 0 if is_class and (issubclass(kind[0], _VALUES) or _is_library_value(kind[0])) else 2


def _is_library_value(cls: type) -> bool:
    return cls.__module__.partition(".")[0] in (
        "datetime",
        "decimal",
        "fractions",
        "pathlib",
        "uuid",
    )
