"""What `str`, `repr`, `format` and `hash` look at in a value.

For the classes in this table they change nothing, and whether they fail follows from the value's
*shape*: the types of its parts, their number, and which objects they are.
"""

from __future__ import annotations

import enum
import types
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from merger.debugger.python.tracer import frames
from merger.debugger.python.tracer.objects import PRIMITIVE

Parts = Callable[[Any], Iterable[Any]]


def _nothing(value: Any) -> Iterable[Any]:
    return ()


def _of_exception(error: BaseException) -> Iterable[Any]:
    files = (error.filename, error.filename2) if isinstance(error, OSError) else ()
    return *error.args, *files, error.__cause__, error.__context__


BUILTIN_ROWS: dict[type, Parts] = {
    **dict.fromkeys((*PRIMITIVE, object, complex, range, bytearray, type), _nothing),
    **dict.fromkeys((types.FunctionType, types.BuiltinFunctionType, types.ModuleType), _nothing),
    **dict.fromkeys((types.GeneratorType, types.EllipsisType, types.TracebackType), _nothing),
    **dict.fromkeys((types.CoroutineType, types.AsyncGeneratorType), _nothing),
    **{kind: kind.__iter__ for kind in (list, tuple, set, frozenset, deque)},
    **dict.fromkeys((Counter, OrderedDict), _nothing),
    defaultdict: lambda items: (items.default_factory,),
    dict: lambda items: (*dict.keys(items), *dict.values(items)),
    slice: lambda key: (key.start, key.stop, key.step),
    types.MethodType: lambda method: (method.__self__,),
    BaseException: _of_exception,
    enum.Enum: lambda member: (member._value_,),
}
LIBRARY_ROWS = {
    "datetime": ("date", "time", "datetime", "timedelta", "timezone"),
    "decimal": ("Decimal",),
    "enum": ("EnumType", "Flag", "IntEnum", "IntFlag", "ReprEnum", "StrEnum"),
    "fractions": ("Fraction",),
    "numbers": ("Real", "Rational"),
    "uuid": ("UUID",),
}
"""By name, since their modules may not be loaded. None of these holds an object of the target's."""
_CONVERSIONS = (
    *("__repr__", "__str__", "__format__", "__hash__", "__getitem__", "__bytes__"),
    *("__int__", "__float__", "__index__", "__getattr__"),
)
_RECURSION_GUARDS = ("dataclasses", "reprlib")


class Shape(NamedTuple):
    objects: list[Any]
    """Those whose parts are looked at."""
    unknown: list[Any]
    """Those whose conversion runs code that has no row and is not followed."""
    calls_back: bool
    """Whether followed code may run."""


def _row(cls: type) -> Parts | None:
    if cls in BUILTIN_ROWS:
        return BUILTIN_ROWS[cls]
    package = cls.__module__.partition(".")[0]
    is_error = package == "builtins" and issubclass(cls, BaseException)
    is_listed = cls.__name__ in LIBRARY_ROWS.get(package, ())
    is_path = package == "pathlib"  # each release has other bases
    return _nothing if is_error or is_listed or is_path else None


def _home(method: Any) -> object:
    return method.__globals__.get("__name__") if type(method) is types.FunctionType else None


def _is_followed(method: Any) -> bool:
    if _home(method) in _RECURSION_GUARDS:
        method = getattr(method, "__wrapped__", None)
    return frames.entry_of(method) is not None


def _is_inherited(cls: type, name: str, method: Any) -> bool:
    """Enums copy methods of their bases, and each named tuple has its own `__repr__`."""
    if name == "__repr__" and "_fields" in vars(cls) and _home(method) == "collections":
        return True
    return any(vars(base).get(name) is method for base in cls.__mro__[1:]) or (
        issubclass(cls, enum.Enum) and type(method) is types.WrapperDescriptorType
    )


def empty_caches(objects: Iterable[Any]) -> list[tuple[Any, str]]:
    """The slots in which a path has yet to keep its text or its hash."""
    return [
        (value, name)
        for value in objects
        for cls in type(value).__mro__
        if cls.__module__.startswith("pathlib")
        for name in vars(cls).get("__slots__", ())
        if not hasattr(value, name)
    ]


def clear_caches(slots: Iterable[tuple[Any, str]]) -> None:
    """Followed code would take what native code has put there for a constant."""
    for value, name in slots:
        if hasattr(value, name):
            object.__delattr__(value, name)


def shape_of(values: Sequence[Any]) -> Shape:
    objects, unknown, calls_back = [], [], False
    pending, seen = list(values), set[int]()
    while pending:
        value = pending.pop()
        if type(value) in PRIMITIVE or id(value) in seen:
            continue
        seen.add(id(value))
        rows, methods = list[Parts](), list[Any]()
        for cls in type(value).__mro__:
            if row := _row(cls):
                rows.append(row)
            else:
                own = ((name, vars(cls).get(name)) for name in _CONVERSIONS)
                methods += (m for name, m in own if m and not _is_inherited(cls, name, m))
        if not all(map(_is_followed, methods)):
            unknown.append(value)
            continue
        calls_back |= bool(methods)
        if len(rows) > 1:  # `object` itself shows only the class and the address
            objects.append(value)
            pending += (part for row in rows for part in row(value))
    return Shape(objects, unknown, calls_back)
