"""Dates, times and their zones, on integers and with as few decisions as its faults allow.

The version that CPython ships in Python is not followed. It computes a `timedelta` through floats,
decides on each field of a comparison, and raises other exceptions than the real one.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from typing import Any

from merger.debugger.python.prelude.common import MISSING, as_index, models, replaces
from merger.debugger.python.prelude.library.durations import (
    DAY,
    SECOND,
    duration,
    duration_of_parts,
    method_of,
    microseconds_of,
)
from merger.debugger.python.prelude.subclasses import COMPARISONS
from merger.debugger.python.tracer import frames
from merger.debugger.python.tracer.primitives import assembled, decline, field, note

_LAST_DAY = date.max.toordinal()
_EPOCH = date(1970, 1, 1).toordinal() * DAY
_LARGEST_INT = (1 << 31) - 1
_MONTHS = (0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_DATE, _TIME = (
    ("year", "month", "day"),
    ("hour", "minute", "second", "microsecond", "tzinfo", "fold"),
)
_FIELDS = {date: _DATE, time: _TIME, datetime: _TIME}

frames.value_types.update((*_FIELDS, timezone, tzinfo))
frames.fields.update(vars(cls)[name] for cls, names in _FIELDS.items() for name in names)


def _c_int(value: Any) -> Any:
    if type(value) is not int:
        value = as_index(value)
    if (value < -_LARGEST_INT - 1) | (value > _LARGEST_INT):
        raise OverflowError
    return value


# Time zones


@models(timezone)
def _timezone(offset: Any, name: Any = MISSING) -> Any:
    if type(offset) is not timedelta or name is not MISSING:
        decline()
    if not (total := microseconds_of(offset)):
        return timezone.utc  # noqa: UP017
    if (total <= -DAY) | (total >= DAY):
        raise ValueError
    return assembled(timezone, offset=offset)


def _is_zone(value: Any) -> bool:
    return value is None or isinstance(value, tzinfo)


def _real_zone(kind: type[tzinfo]) -> tzinfo:
    return tzinfo.__new__(kind)


replaces(tzinfo.__new__)(lambda cls, /, *given, **named: assembled(_real_zone, kind=cls))


def _real_offset(zone: timezone) -> Any:
    return zone.utcoffset(None)


def offset_of(zone: Any) -> Any:
    """Any other kind of zone runs code, so it can only be carried along."""
    if zone is not None and type(zone) is not timezone:
        decline()
    return None if zone is None else field(zone, "offset", _real_offset)


@method_of(timezone, "utcoffset")
def _zone_offset(self: Any, moment: Any, /) -> Any:
    if moment is not None and type(moment) is not datetime:
        raise TypeError
    return offset_of(self)


for _cls in time, datetime:
    method_of(_cls, "utcoffset")(lambda self, /: offset_of(self.tzinfo))


# Fields


def _check_date(year: int, month: int, day: int) -> None:
    if (year < 1) | (year > 9999) | (month < 1) | (month > 12):
        raise ValueError
    is_leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))
    if (day < 1) | (day > _MONTHS[month] + ((month == 2) & is_leap)):
        raise ValueError


def _check_time(h: int, m: int, s: int, micro: int, zone: Any, fold: int) -> None:
    wrong = (h < 0) | (h > 23) | (m < 0) | (m > 59) | (s < 0) | (s > 59)
    if wrong | (micro < 0) | (micro >= SECOND) | (fold < 0) | (fold > 1):
        raise ValueError
    if not _is_zone(zone):
        raise TypeError


@models(date)
def _date(year: Any, month: Any, day: Any) -> Any:
    year, month, day = _c_int(year), _c_int(month), _c_int(day)
    _check_date(year, month, day)
    return _day(year, month, day, _ordinal_of(year, month, day))


def _day(year: int, month: int, day: int, ordinal: int) -> Any:
    note(made := assembled(date, year=year, month=month, day=day), ordinal=ordinal)
    return made


@models(time)
def _time(
    hour: Any = 0,
    minute: Any = 0,
    second: Any = 0,
    microsecond: Any = 0,
    tzinfo: Any = None,
    *,
    fold: Any = 0,
) -> Any:
    h, m, s, micro = _c_int(hour), _c_int(minute), _c_int(second), _c_int(microsecond)
    _check_time(h, m, s, micro, tzinfo, fold := _c_int(fold))
    return assembled(time, hour=h, minute=m, second=s, microsecond=micro, tzinfo=tzinfo, fold=fold)


@models(datetime)
def _datetime(
    year: Any,
    month: Any,
    day: Any,
    hour: Any = 0,
    minute: Any = 0,
    second: Any = 0,
    microsecond: Any = 0,
    tzinfo: Any = None,
    *,
    fold: Any = 0,
) -> Any:
    year, month, day = _c_int(year), _c_int(month), _c_int(day)
    hour, minute, second = _c_int(hour), _c_int(minute), _c_int(second)
    microsecond, fold = _c_int(microsecond), _c_int(fold)
    _check_date(year, month, day)
    _check_time(hour, minute, second, microsecond, tzinfo, fold)
    clock = hour, minute, second, microsecond
    return _moment((year, month, day, _ordinal_of(year, month, day)), clock, tzinfo, fold)


def _moment(day: tuple[int, ...], clock: tuple[int, ...], zone: Any, fold: int) -> Any:
    """`day` ends with the ordinal."""
    made = assembled(
        datetime,
        year=day[0],
        month=day[1],
        day=day[2],
        hour=clock[0],
        minute=clock[1],
        second=clock[2],
        microsecond=clock[3],
        tzinfo=zone,
        fold=fold,
    )
    note(made, ordinal=day[3])
    return made


def _replacing(cls: type, names: tuple[str, ...], make: Callable[..., Any]) -> None:
    @method_of(cls, "replace")
    def replace(self: Any, /, *given: Any, **named: Any) -> Any:
        if type(self) is not cls:
            decline()
        for name in names[len(given) :]:
            if name not in named:
                named[name] = getattr(self, name)
        return make(*given, **named)


_replacing(date, _DATE, _date)
_replacing(time, _TIME, _time)
_replacing(datetime, _DATE + _TIME, _datetime)
method_of(datetime, "date")(lambda self, /: _day(self.year, self.month, self.day, _ordinal(self)))


def _time_of(self: Any, zone: Any) -> Any:
    return _time(self.hour, self.minute, self.second, self.microsecond, zone, fold=self.fold)


method_of(datetime, "time")(lambda self, /: _time_of(self, None))
method_of(datetime, "timetz")(lambda self, /: _time_of(self, self.tzinfo))


@models(datetime.combine)
def _combine(date: Any, time: Any, tzinfo: Any = MISSING) -> Any:
    zone = getattr(time, "tzinfo", None) if tzinfo is MISSING else tzinfo
    if not (hasattr(date, "day") and _is_time(time) and _is_zone(zone)):
        raise TypeError
    clock = time.hour, time.minute, time.second, time.microsecond
    return _moment((date.year, date.month, date.day, _ordinal(date)), clock, zone, time.fold)


def _is_time(value: Any) -> bool:
    return type(value) is time


# The calendar. Its years begin in March here, so that the leap day comes last.


def _ordinal(self: Any, /) -> Any:
    """Each date keeps it as a field, which spares the solver the way back from the others."""
    return field(self, "ordinal", date.toordinal)


def _ordinal_of(year: int, month: int, day: int) -> int:
    is_early = month <= 2
    year, month = year - is_early, month - 3 + 12 * is_early
    return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day - 306


def _civil(ordinal: int) -> tuple[int, int, int]:
    era, day = divmod(ordinal + 305, 146_097)
    year = (day - day // 1460 + day // 36_524 - day // 146_096) // 365
    day -= 365 * year + year // 4 - year // 100
    month = (5 * day + 2) // 153
    is_early = month >= 10
    return 400 * era + year + is_early, month + 3 - 12 * is_early, day - (153 * month + 2) // 5 + 1


def _date_at(ordinal: int, error: type[Exception]) -> Any:
    if (ordinal < 1) | (ordinal > _LAST_DAY):
        raise error
    year, month, day = _civil(ordinal)
    return _day(year, month, day, ordinal)


def _instant(self: Any) -> Any:
    """Its microseconds since midnight, or since the calendar began, by its own clock."""
    clock = ((self.hour * 60 + self.minute) * 60 + self.second) * SECOND + self.microsecond
    return clock if type(self) is time else _ordinal(self) * DAY + clock


def _moment_at(instant: int, zone: Any) -> Any:
    ordinal, clock = divmod(instant, DAY)
    if (ordinal < 1) | (ordinal > _LAST_DAY):
        raise OverflowError
    (year, month, day), seconds = _civil(ordinal), clock // SECOND
    parts = seconds // 3600, seconds // 60 % 60, seconds % 60, clock % SECOND
    return _moment((year, month, day, ordinal), parts, zone, 0)


models(date.fromordinal)(lambda ordinal, /: _date_at(_c_int(ordinal), ValueError))
models(datetime.fromordinal)(
    lambda ordinal, /: _combine(_date_at(_c_int(ordinal), ValueError), _time())
)
method_of(date, "toordinal")(_ordinal)
method_of(date, "weekday")(lambda self, /: (_ordinal(self) + 6) % 7)
method_of(date, "isoweekday")(lambda self, /: (_ordinal(self) + 6) % 7 + 1)


@models(*(vars(cls)[name] for cls in (date, datetime) for name in ("__add__", "__radd__")))
def _add(self: Any, other: Any, /) -> Any:
    if type(other) is not timedelta:
        return NotImplemented
    if type(self) is date:
        return _date_at(_ordinal(self) + other.days, OverflowError)
    return _moment_at(_instant(self) + microseconds_of(other), self.tzinfo)


def _distance(a: Any, b: Any) -> Any:
    """In microseconds. None if only one of them has a time zone."""
    if a.tzinfo is b.tzinfo:
        return _instant(a) - _instant(b)
    if (offset_of(a.tzinfo) is None) | (offset_of(b.tzinfo) is None):
        return None
    if type(a) is time:  # CPython compares their offsets to the second only
        decline()
    shift = microseconds_of(offset_of(a.tzinfo)) - microseconds_of(offset_of(b.tzinfo))
    return _instant(a) - _instant(b) - shift


@models(date.__sub__, datetime.__sub__)
def _subtract(self: Any, other: Any, /) -> Any:
    if type(other) is timedelta and type(self) is date:
        return _date_at(_ordinal(self) - other.days, OverflowError)
    if type(other) is timedelta:
        return _moment_at(_instant(self) - microseconds_of(other), self.tzinfo)
    if type(other) is not type(self):
        return NotImplemented
    if type(self) is date:
        return duration_of_parts(_ordinal(self) - _ordinal(other), 0, 0)
    if (distance := _distance(self, other)) is None:
        raise TypeError
    return duration(distance)


@method_of(datetime, "astimezone")
def _in_zone(self: Any, /, tz: Any = None) -> Any:
    if tz is not None and tz is self.tzinfo:
        return self
    if self.tzinfo is None or type(tz) is not timezone:
        decline()
    universal = _moment_at(_instant(self) - microseconds_of(offset_of(self.tzinfo)), tz)
    return _moment_at(_instant(universal) + microseconds_of(offset_of(tz)), tz)


@method_of(datetime, "timestamp")
def _timestamp(self: Any, /) -> Any:
    if self.tzinfo is None:
        decline()
    return (_instant(self) - microseconds_of(offset_of(self.tzinfo)) - _EPOCH) / SECOND


@models(datetime.fromtimestamp)
def _from_timestamp(timestamp: Any, tz: Any = None) -> Any:
    """How one outside the calendar fails depends on the platform."""
    if type(timestamp) is not int or type(tz) is not timezone:
        decline()
    instant = _EPOCH + timestamp * SECOND
    if instant < DAY or instant >= (_LAST_DAY + 1) * DAY:
        decline()
    return _moment_at(instant + microseconds_of(offset_of(tz)), tz)


def _comparing(cls: type, name: str) -> None:
    compare = getattr(operator, name)

    @method_of(cls, f"__{name}__")
    def compared(self: Any, other: Any, /) -> Any:
        if type(self) is not cls or (type(other) is not cls and isinstance(other, date)):
            decline()
        if type(other) is not cls:
            return NotImplemented
        if cls is date:
            return compare(_ordinal(self), _ordinal(other))
        if (distance := _distance(self, other)) is not None:
            return compare(distance, 0)
        if name not in ("eq", "ne"):
            raise TypeError
        return name == "ne"


for _kind in _FIELDS:
    for _name in COMPARISONS:
        _comparing(_kind, _name)
