"""Dates and times as text."""

from __future__ import annotations

import re
from datetime import date, datetime, time
from typing import Any

from merger.debugger.python.prelude.common import models
from merger.debugger.python.prelude.formats import pieces_of
from merger.debugger.python.prelude.library.dates import offset_of
from merger.debugger.python.prelude.library.durations import SECOND, microseconds_of
from merger.debugger.python.tracer.primitives import decline, unknown_text

_NUMBERS = {"m": "month", "d": "day", "H": "hour", "M": "minute", "S": "second"}
_DAY = r"([0-9]{4})-([0-9]{2})-([0-9]{2})"
_CLOCK = r"([0-9]{2}):([0-9]{2})(?::([0-9]{2}))?"
_SHORTEST_DATE = len("2000W01")


def _zone_text(self: Any) -> str:
    if (offset := offset_of(self.tzinfo)) is None:
        return ""
    total = microseconds_of(offset)
    minutes, rest = divmod(abs(total), 60 * SECOND)
    if rest:
        decline()
    return f"{'-' if total < 0 else '+'}{minutes // 60:02d}:{minutes % 60:02d}"


@models(date.isoformat)
def _date_text(self: Any, /) -> str:
    return f"{self.year:04d}-{self.month:02d}-{self.day:02d}"


@models(time.isoformat)
def _time_text(self: Any, /, timespec: Any = "auto") -> str:
    text = f"{self.hour:02d}:{self.minute:02d}:{self.second:02d}.{self.microsecond:06d}"
    if timespec == "auto":
        timespec = "microseconds" if self.microsecond else "seconds"
    lengths = {"hours": 2, "minutes": 5, "seconds": 8, "milliseconds": 12, "microseconds": 15}
    if type(timespec) is not str or timespec not in lengths:
        decline()
    return text[: lengths[timespec]] + _zone_text(self)


@models(datetime.isoformat)
def _moment_text(self: Any, /, sep: Any = "T", timespec: Any = "auto") -> str:
    if type(sep) is not str or len(sep) != 1:
        raise TypeError
    return _date_text(self) + sep + _time_text(self, timespec)


models(date.__str__)(lambda self, /: self.isoformat())
models(time.__str__)(lambda self, /: _time_text(self))
models(datetime.__str__)(lambda self, /: _moment_text(self, " "))


@models(date.strftime, time.strftime)
def _formatted(self: Any, /, format: Any) -> Any:
    """Names and the like are not written out, and nor is a year whose width varies by platform."""
    if type(format) is not str or not format.isascii() & format.isprintable():
        decline()
    if type(self) is not date:
        offset_of(self.tzinfo)
    pieces, rest = pieces_of("%(.?)", 1, format)
    kinds = [piece[2] for piece in pieces]
    if not all(kind.isalpha() & (kind not in "sZEO") or kind == "%" for kind in kinds):
        decline()
    is_known = all(kind in "YmdHMS%" for kind in kinds) and type(self) is not time
    if not is_known or ("Y" in kinds and self.year < 1000):
        return unknown_text(type(self).strftime, self, format)
    result = ""
    for before, _, kind in pieces:
        if kind in _NUMBERS:
            result += f"{before}{getattr(self, _NUMBERS[kind], 0):02d}"
        else:
            result += before + (f"{self.year:04d}" if kind == "Y" else "%")
    return result + rest


@models(date.__format__, time.__format__)
def _by_spec(self: Any, spec: Any, /) -> Any:
    if spec != "":
        return _formatted(self, spec)
    offset_of(getattr(self, "tzinfo", None))
    return str(self)


def _numbers(pattern: str, text: Any) -> list[int]:
    """Only the usual forms are read here."""
    if (found := re.fullmatch(pattern, text)) is None:
        decline()
    return [int(each) for each in found.groups() if each is not None]


def _check_date_text(text: Any) -> None:
    """All forms of a date begin with the year."""
    if type(text) is not str:
        raise TypeError
    if len(text) < _SHORTEST_DATE or not text[:4].isascii() & text[:4].isdigit():
        if len(text) < _SHORTEST_DATE and not text.isascii():  # CPython counts bytes
            decline()
        raise ValueError


@models(date.fromisoformat)
def _read_date(text: Any, /) -> Any:
    _check_date_text(text)
    if not text.isascii() or "W" in text:
        decline()
    if len(text) not in (7, 8, 10):
        raise ValueError
    if (
        found := re.match(_DAY if text[4] == "-" else "([0-9]{4})([0-9]{2})([0-9]{2})", text)
    ) is None:
        raise ValueError
    if found.end() != len(text):
        decline()
    return date(int(found[1]), int(found[2]), int(found[3]))


@models(datetime.fromisoformat)
def _read_moment(text: Any, /) -> Any:
    _check_date_text(text)
    numbers: Any = _numbers(f"{_DAY}(?:[T ]{_CLOCK})?", text)
    if numbers[3:4] == [24]:  # from 3.14 on, that can be the next midnight
        decline()
    return datetime(*numbers)
