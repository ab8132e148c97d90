"""Which native code gives results that follow from its arguments and from earlier native calls.

Any other native code could bring in the time, a file or chance, so running it leaves a gap.
"""

from __future__ import annotations

import builtins
import enum
import gc
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from types import (
    BuiltinFunctionType,
    CodeType,
    FrameType,
    FunctionType,
    GeneratorType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

from merger.debugger.python.tracer import frames, outputs
from merger.debugger.python.tracer.objects import BOUND, HEAP_TYPE, PRIMITIVE, RESUMABLE

_NAMES = """
    abc array base64 binascii bisect blake2 builtins calendar cmath codecs collections
    collections_abc colorsys contextlib contextvars copy csv dataclasses decimal difflib enum
    fnmatch fractions functools hashlib heapq hmac html ipaddress itertools json keyword logging
    math md5 numbers operator py_warnings re reprlib sha1 sha2 sha256 sha3 sha512 shlex sre
    statistics string struct textwrap types typing unicodedata warnings zlib
"""
_MODULES = frozenset(_NAMES.split())
"""Without the underscore that the part written in C has before its name."""
_CLASSES = {
    "io": (
        *("StringIO", "BytesIO", "IOBase", "TextIOBase"),
        *("_IOBase", "_TextIOBase", "_BufferedIOBase"),
    ),
    "datetime": ("date", "time", "datetime", "timedelta", "timezone", "tzinfo", "IsoCalendarDate"),
    "strptime": ("_getlang", "TimeRE", "compile"),  # the locale is C until a gap changes it
    "thread": ("_local", "lock", "RLock", "allocate_lock"),  # a second thread ends the tracing
    "threading": ("RLock",),
}
"""The repeatable parts of other modules."""
_EXCEPTIONS = {
    "builtins": (
        *("open", "input", "id", "hash", "breakpoint", "eval", "exec", "__import__"),
        *("globals", "locals", "vars", "coroutine", "async_generator", "frame"),
    ),
    "codecs": ("open",),
    "contextlib": ("chdir",),
    "logging": ("FileHandler", "LogRecord", "makeLogRecord", "formatTime", "findCaller"),
    "statistics": ("samples", "kde_random"),
    "typing": ("get_type_hints",),
}
"""The parts of repeatable modules that are not."""
_AMBIENT_METHODS = (
    *("today", "now", "utcnow", "fromtimestamp", "timestamp", "astimezone", "strptime"),
    *("strftime", "__subclasses__"),
)
_DATA = frozenset(("datetime", "pathlib", "uuid", "zoneinfo", "thread", "weakref", "logging"))
"""Modules whose objects deliver no input when repeatable code holds, compares or copies them."""

_RECORD_FIELDS = frozenset(
    (
        *("created", "msecs", "relativeCreated", "asctime", "process", "thread", "exc_text"),
        *("pathname", "filename", "module", "funcName", "lineno", "stack_info"),
    )
)
"""A log record's place would be in the tracer, which is what calls the logger."""
VARYING_RECORD = "a log record's time or place is read, and is not modelled"

_judged: dict[int, object] = {}


def _package(module: object) -> str:
    return str(module or "builtins").partition(".")[0].lstrip("_")


def _is_listed(module: object, name: str) -> bool:
    package = _package(module)
    if package == "logging" and module != package:  # its submodules read files and use sockets
        return False
    if package in _MODULES:
        return name not in _EXCEPTIONS.get(package, ())
    return name in _CLASSES.get(package, ())


def _is_listed_class(cls: type) -> bool:
    """An extension's class that names no module claims to be a builtin."""
    is_impostor = cls.__module__ == "builtins" and cls.__flags__ & HEAP_TYPE
    is_impostor = is_impostor and vars(builtins).get(cls.__name__) is not cls
    return not is_impostor and _is_listed(cls.__module__, cls.__name__)


def _is_followed(cls: type) -> bool:
    return any(cls.__module__ == module.__name__ for module in frames.modules)


def is_ambient(method: Any) -> bool:
    """Whether a method that is written in C asks the clock, the time zone or the interpreter."""
    return method.__name__ in _AMBIENT_METHODS


def is_repeatable(subject: Any) -> bool:
    """`subject` is the function that is called, or the object that is operated on."""
    kind = type(subject)
    if kind is MethodType:
        return is_repeatable(subject.__func__)
    if kind in BOUND and not isinstance(subject.__self__, ModuleType | None):
        return not is_ambient(subject) and is_repeatable(subject.__self__)
    if kind is MethodDescriptorType and is_ambient(subject):
        return False
    if kind is GeneratorType and subject.gi_frame:
        # One that was started during import still has the old code, which reads globals unseen.
        return _is_repeatable_code(subject.gi_code, subject.gi_frame.f_globals)
    if kind is FunctionType:  # `__module__` may be that of a function which it wraps
        return _is_repeatable_code(subject.__code__, subject.__globals__)
    if kind is BuiltinFunctionType:
        home = getattr(subject.__self__, "__name__", subject.__module__)
        return _is_listed(home, subject.__name__)
    if issubclass(kind, type):
        kind = subject
    elif kind.__module__ == "builtins":
        kind = getattr(subject, "__objclass__", kind)
    return all(_is_listed_class(cls) or _is_followed(cls) for cls in kind.__mro__)


def is_varying_field(value: Any, name: str) -> bool:
    """Whether repeatable code has put the time or the like into this attribute."""
    if name not in _RECORD_FIELDS:
        return False
    return any(
        (cls.__module__, cls.__name__) == ("logging", "LogRecord") for cls in type(value).__mro__
    )


def has_varying_field(formatter: Any) -> bool:
    template = getattr(getattr(formatter, "_style", None), "_fmt", "")
    return not _RECORD_FIELDS.isdisjoint(re.findall(r"(?:%\(|[{$])(\w+)", template))


def _is_repeatable_code(code: CodeType, space: dict[str, Any]) -> bool:
    home = str(space.get("__name__"))
    generated = home.startswith("namedtuple_")
    return frames.entry_of_code(code) is not None or generated or _is_listed(home, code.co_name)


def source_of_input(arguments: Sequence[Any], changed: Iterable[Any]) -> Any:
    """Something that repeatable code could call or read, and that is not repeatable itself, such
    as the stream in `json.load(sys.stdin)`. None if there is no such thing.

    `changed` are the objects that native code had already, and that followed code has written."""
    pending = [(value, True) for value in arguments]
    pending += (part for value in changed for part in _held(value))
    while pending:
        value, is_given = pending.pop()
        if type(value) in PRIMITIVE or (id(value) in _judged and not is_given):
            continue
        if _delivers_input(value, is_given):
            return value
        if id(value) not in _judged:
            _judged[id(value)] = value
            pending += _held(value)
    return None


def _delivers_input(value: Any, is_given: bool) -> bool:
    """What is only held somewhere inside counts if it can be called or iterated."""
    kind = type(value)
    if issubclass(kind, ModuleType):
        return is_given and value not in frames.modules and not _is_listed(value.__name__, "")
    if issubclass(kind, type):
        return is_given and not issubclass(value, BaseException) and not is_repeatable(value)
    if _package(kind.__module__) == "datetime" and (zone := getattr(value, "tzinfo", None)):
        return _delivers_input(zone, True)
    if issubclass(kind, BaseException | enum.Enum) or _package(kind.__module__) in _DATA:
        return False
    is_active = is_given or callable(value) or hasattr(kind, "__next__")
    return is_active and not outputs.is_real(value) and not is_repeatable(value)


def _held(value: Any) -> list[tuple[Any, bool]]:
    """What library objects and containers hold. A class counts where it is there to be called."""
    kind = type(value)
    if kind is FunctionType:
        cells = value.__closure__ or () if frames.entry_of(value) is None else ()
        return [(part, False) for part in gc.get_referents(*cells)]
    opaque = type, ModuleType, BaseException, *RESUMABLE, FrameType, CodeType
    if issubclass(kind, opaque) or _package(kind.__module__) in _DATA:
        return []
    if not _is_listed_class(kind) and not issubclass(kind, list | dict | tuple):
        return []
    calls = callable(value) or issubclass(kind, defaultdict)
    calls &= _package(kind.__module__) not in ("typing", "types")
    return [
        (part, calls and isinstance(part, type) and part is not kind)
        for part in gc.get_referents(value)
    ]
