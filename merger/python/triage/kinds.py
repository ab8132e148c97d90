"""The names by which a text may mean an exception."""

from __future__ import annotations

import builtins

_LIBRARY_BASES = {
    "JSONDecodeError": "ValueError",
    "TOMLDecodeError": "ValueError",
    "StatisticsError": "ValueError",
    "AddressValueError": "ValueError",
    "NetmaskValueError": "ValueError",
    "IllegalMonthError": "ValueError",
    "InvalidOperation": "ArithmeticError",
    "DivisionByZero": "ZeroDivisionError",
    "ZoneInfoNotFoundError": "KeyError",
    "UnsupportedOperation": "OSError",
}
"""A finding has only the name of its class."""
_TOO_WIDE = {"Exception", "BaseException", "object"}


def names_for(kind: str) -> set[str]:
    """Its own, and those of its bases that say more than "anything"."""
    known = getattr(builtins, _LIBRARY_BASES.get(kind, kind), None)
    bases = known.__mro__ if isinstance(known, type) else ()
    names = {kind, *(base.__name__ for base in bases)} - _TOO_WIDE
    return names | {"IOError"} if "OSError" in names else names
