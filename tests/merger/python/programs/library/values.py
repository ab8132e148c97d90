# ruff: noqa
"""Dates, decimals, fractions and `math`."""

import math
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

_START = date(2024, 1, 31)
_RATE = Decimal("0.19")


class _Zone(tzinfo):
    def __init__(self, hours):
        self.hours = hours


def other_zone(x: int):
    moment = datetime(2024, 1, 1, x % 24, tzinfo=_Zone(x))
    assert moment.replace(minute=5).hour != 5 or moment.tzinfo.hours != 77


def leap_day(days: int):
    if 0 <= days < 400:
        later = _START + timedelta(days=days)
        assert (later.month, later.day) != (2, 29)


def weekday(day: int):
    try:
        chosen = _START.replace(month=2, day=day)
    except (ValueError, OverflowError):
        return
    assert chosen.weekday() != 3 or chosen - _START <= timedelta(weeks=4)


def date_as_key(day: int):
    assert date(2024, 1, day % 31 + 1) not in {_START}


def zones(minutes: int):
    zone = timezone(timedelta(minutes=minutes % 600))
    assert datetime(2020, 1, 1, 5, tzinfo=zone) != datetime(2020, 1, 1, 3, 43, tzinfo=timezone.utc)


def written(minute: int):
    moment = datetime.combine(_START, time(7, minute % 60))
    assert moment.isoformat() != "2024-01-31T07:17:00" or f"{moment:%H.%M}" != "07.17"


def parsed(day: int):
    if 1 <= day <= 31:
        try:
            datetime.strptime(f"04-{day:02d}", "%m-%d")
        except ValueError:
            assert False


def tax(cents: int):
    if 0 <= cents < 10**6:
        due = (Decimal(cents) / 100 * _RATE).quantize(Decimal("0.01"), ROUND_HALF_UP)
        assert due != Decimal("14.63")


def share(parts: int):
    try:
        Decimal(10) // (parts % 1000 - 77)
    except ZeroDivisionError:
        assert False


def fraction(top: int):
    assert Fraction(top, 6) + Fraction(1, 2) != Fraction(40, 3)


def logarithm(x: int):
    try:
        return round(math.log(abs(x - 77)), 2)
    except ValueError:
        assert False


def numeral(x: int):
    if 0 <= x < 10**5:
        assert f"{x:,}"[::-1] != "777,1"


def real_from_text(x: int):
    assert float("1." + chr(48 + x % 10)) != 1.5
