"""For the everyday types of the standard library: the call that makes a value again."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

Remade = tuple[Any, list[Any], dict[str, Any]]
"""A function, its positional arguments and its keywords."""


def _trimmed(value: Any, names: str, least: int) -> list[Any]:
    parts = [getattr(value, name) for name in names.split()]
    while len(parts) > least and not parts[-1]:
        parts.pop()
    return parts


def _given(value: Any, names: str) -> dict[str, Any]:
    return {name: part for name in names.split() if (part := getattr(value, name))}


def _moment(names: str, least: int) -> Callable[[Any], Remade]:
    return lambda it: (type(it), _trimmed(it, names, least), _given(it, "tzinfo fold"))


def _zone(zone: Any) -> Remade:
    return type(zone), [*zone.__getinitargs__()], {}


def _stream(stream: Any) -> Remade | None:
    return None if stream.closed or stream.tell() else (type(stream), [stream.getvalue()], {})


def _pattern(pattern: Any) -> Remade:
    flags = pattern.flags & ~32 if isinstance(pattern.pattern, str) else pattern.flags  # UNICODE
    return sys.modules["re"].compile, [pattern.pattern, *[flags] * bool(flags)], {}


def _as_text(value: Any) -> Remade:
    return type(value), [str(value)], {}


def _by(convert: Callable[[Any], Any]) -> Callable[[Any], Remade]:
    return lambda value: (type(value), [convert(value)], {})


def _of(names: str) -> Callable[[Any], Remade]:
    return lambda value: (type(value), [getattr(value, name) for name in names.split()], {})


_ROWS: dict[str, Callable[[Any], Remade | None]] = {
    **dict.fromkeys(("builtins.bytearray", "builtins.memoryview"), _by(bytes)),
    **dict.fromkeys(("builtins.range", "builtins.slice"), _of("start stop step")),
    **dict.fromkeys(("collections.Counter", "collections.OrderedDict"), _by(dict)),
    **dict.fromkeys(("decimal.Decimal", "uuid.UUID", "pathlib.PurePosixPath"), _as_text),
    **dict.fromkeys(("ipaddress.IPv4Address", "ipaddress.IPv6Address"), _as_text),
    **dict.fromkeys(("ipaddress.IPv4Network", "ipaddress.IPv6Network"), _as_text),
    **dict.fromkeys(("io.BytesIO", "io.StringIO"), _stream),
    "builtins.complex": _of("real imag"),
    "collections.defaultdict": lambda it: (type(it), [it.default_factory, dict(it)], {}),
    "collections.deque": lambda it: (type(it), [[*it], *[it.maxlen] * (it.maxlen is not None)], {}),
    "datetime.date": _of("year month day"),
    "datetime.datetime": _moment("year month day hour minute second microsecond", 3),
    "datetime.time": _moment("hour minute second microsecond", 2),
    "datetime.timedelta": lambda it: (type(it), [], _given(it, "days seconds microseconds")),
    "datetime.timezone": _zone,
    "fractions.Fraction": _of("numerator denominator"),
    "pathlib.PosixPath": lambda it: (sys.modules["pathlib"].Path, [str(it)], {}),
    "pathlib.PureWindowsPath": _as_text,
    "re.Pattern": _pattern,
    "types.SimpleNamespace": lambda it: (type(it), [], dict(vars(it))),
    "zoneinfo.ZoneInfo": _of("key"),
}


def key_of(cls: Any) -> str:
    """Its name as users import it, wherever in the package it is defined."""
    return f"{str(cls.__module__).partition('.')[0].lstrip('_')}.{cls.__qualname__}"


def remade(value: Any) -> Remade | None:
    kind = type(value)
    if issubclass(kind, BaseException) and kind.__module__ == "builtins":
        return kind, [*value.args], {}
    row = _ROWS.get(key_of(kind))
    return row(value) if row else None
