"""`datetime.timedelta`, on integers."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from merger.debugger.python.prelude.common import models
from merger.debugger.python.prelude.subclasses import COMPARISONS
from merger.debugger.python.tracer import frames
from merger.debugger.python.tracer.primitives import assembled, decline

SECOND = 1_000_000
DAY = 86_400 * SECOND
_MOST_DAYS = timedelta.max.days
_SHARES_ZERO = sys.version_info >= (3, 13)

frames.value_types.add(timedelta)
frames.fields.update(vars(timedelta)[name] for name in ("days", "seconds", "microseconds"))


def method_of(cls: type, name: str) -> Callable[[Any], Any]:
    return models(vars(cls)[name])


def duration(total: int) -> Any:
    """From microseconds."""
    days, rest = divmod(total, DAY)
    return duration_of_parts(days, rest // SECOND, rest % SECOND)


def duration_of_parts(days: int, seconds: int, microseconds: int) -> Any:
    if (days < -_MOST_DAYS) | (days > _MOST_DAYS):
        raise OverflowError
    if _SHARES_ZERO and (days == 0) & (seconds == 0) & (microseconds == 0):
        days = seconds = microseconds = 0
    return assembled(timedelta, days=days, seconds=seconds, microseconds=microseconds)


def microseconds_of(delta: Any) -> Any:
    return delta.days * DAY + delta.seconds * SECOND + delta.microseconds


@models(timedelta)
def _timedelta(
    days: Any = 0,
    seconds: Any = 0,
    microseconds: Any = 0,
    milliseconds: Any = 0,
    minutes: Any = 0,
    hours: Any = 0,
    weeks: Any = 0,
) -> Any:
    is_whole = isinstance(days, int) & isinstance(seconds, int) & isinstance(microseconds, int)
    is_whole &= isinstance(milliseconds, int) & isinstance(minutes, int) & isinstance(hours, int)
    if not is_whole & isinstance(weeks, int):
        for each in microseconds, milliseconds, seconds, minutes, hours, days, weeks:
            if not isinstance(each, (int, float)):
                raise TypeError
            int(each)  # an infinity and NaN are refused in the same way
        decline()
    carried, microseconds = divmod(microseconds + 1000 * milliseconds, SECOND)
    carried, seconds = divmod(carried + seconds + 60 * minutes + 3600 * hours, 86_400)
    return duration_of_parts(carried + days + 7 * weeks, seconds, microseconds)


def _nearest(top: int, bottom: int) -> int:
    """The quotient, with a tie rounded to even."""
    if bottom < 0:
        top, bottom = -top, -bottom
    quotient, rest = divmod(top, bottom)
    return quotient + ((2 * rest > bottom) | ((2 * rest == bottom) & (quotient % 2 == 1)))


def _of_durations(name: str, combine: Any, by_number: Any = None) -> None:
    """Both functions take each duration as its microseconds."""

    @method_of(timedelta, name)
    def method(self: Any, other: Any, /) -> Any:
        if type(other) is timedelta and combine is not None:
            return combine(microseconds_of(self), microseconds_of(other))
        if by_number is None or not isinstance(other, (int, float)):
            return NotImplemented
        return by_number(microseconds_of(self), other)


def _times(total: int, factor: Any) -> Any:
    if type(factor) is not float:
        return duration(total * factor)
    top, bottom = factor.as_integer_ratio()
    return duration(_nearest(total * top, bottom))


def _divided(total: int, divisor: Any) -> Any:
    top, bottom = divisor.as_integer_ratio()
    return duration(_nearest(total * bottom, top))


_of_durations("__add__", lambda a, b: duration(a + b))
_of_durations("__sub__", lambda a, b: duration(a - b))
_of_durations("__mod__", lambda a, b: duration(a % b))
_of_durations("__divmod__", lambda a, b: (a // b, duration(a % b)))
_of_durations("__truediv__", operator.truediv, _divided)
_of_durations(
    "__floordiv__",
    operator.floordiv,
    lambda total, n: NotImplemented if type(n) is float else duration(total // n),
)
for _name in "__mul__", "__rmul__":
    _of_durations(_name, None, _times)
for _name in COMPARISONS:
    _of_durations(f"__{_name}__", getattr(operator, _name))
method_of(timedelta, "__neg__")(lambda self, /: duration(-microseconds_of(self)))
method_of(timedelta, "__abs__")(lambda self, /: duration(abs(microseconds_of(self))))
method_of(timedelta, "__bool__")(lambda self, /: microseconds_of(self) != 0)
method_of(timedelta, "total_seconds")(lambda self, /: microseconds_of(self) / SECOND)
