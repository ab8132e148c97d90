"""What the operations on integers and doubles compute: Python's results, made total.

An integer divided by zero gives 0, and a negative shift count or exponent counts as 0. Where
Python raises on doubles, the result is IEEE's infinity or NaN.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from typing import Any

from merger.terms.term import NAN_BITS

MOST_BITS = 1 << 18
"""No operation grows an integer past this size, at which a division still takes milliseconds."""

_DOUBLE, _WORD = struct.Struct("d"), struct.Struct("Q")


class NotEvaluable(Exception):
    """The term speaks of a whole array, which no model here describes, or of a vast integer."""


def to_python(bits: int) -> float:
    value: float = _DOUBLE.unpack(_WORD.pack(bits))[0]
    return value


def bits_of(x: float) -> int:
    return _WORD.unpack(_DOUBLE.pack(x))[0] if x == x else NAN_BITS


def rank_of(x: float) -> int:
    """Numbers the doubles in order: -0.0 is -1, 0.0 is 0, and NaN comes just after infinity."""
    if x != x:
        return bits_of(math.inf) + 1
    bits = bits_of(x)
    return (1 << 63) - 1 - bits if bits >> 63 else bits


def at_rank(rank: int) -> float:
    return to_python(rank if rank >= 0 else (1 << 63) - 1 - rank)


def _afford(bits: int) -> None:
    if bits > MOST_BITS:
        raise NotEvaluable


def _product(a: int, b: int) -> int:
    if a and b:
        _afford(a.bit_length() + b.bit_length())
    return a * b


def _shifted(a: int, count: int) -> int:
    if not a or count <= 0:
        return a
    _afford(a.bit_length() + count)
    return a << count


def _power(a: int, b: int) -> int:
    if b <= 0:
        return 1
    if abs(a) <= 1:
        return a if b & 1 else abs(a)
    _afford((abs(a) - 1).bit_length() * b)
    return int(a**b)


def _quotient(x: float, y: float) -> float:
    return x / y if y else x * math.copysign(math.inf, y)


def _ratio(a: int, b: int) -> float:
    try:
        return a / b
    except (OverflowError, ZeroDivisionError):
        return (math.inf if (a < 0) == (b < 0) else -math.inf) if a else math.nan


def _rounding(function: Callable[[float], int]) -> Callable[[float], int]:
    return lambda x: function(x) if math.isfinite(x) else 0


OPERATIONS: dict[str, Callable[..., Any]] = {
    "int_add": operator.add,
    "int_mul": _product,
    "int_floordiv": lambda a, b: a // b if b else 0,
    "int_mod": lambda a, b: a % b if b else 0,
    "int_less": operator.lt,
    "int_abs": abs,
    "int_and": operator.and_,
    "int_or": operator.or_,
    "int_xor": operator.xor,
    "int_shl": _shifted,
    "int_shr": lambda a, count: a >> max(count, 0),
    "int_power": _power,
    "bit_length": int.bit_length,
    "bounded": lambda a, high: a if 0 <= a <= high else 0,
    "float_add": operator.add,
    "float_sub": operator.sub,
    "float_mul": operator.mul,
    "float_div": _quotient,
    "float_mod": lambda x, y: x % y if y else math.nan,
    "float_floordiv": lambda x, y: x // y if y else math.nan,
    "float_neg": operator.neg,
    "float_abs": abs,
    "float_sqrt": lambda x: math.sqrt(x) if x >= 0 else math.nan,
    "float_same": operator.eq,
    "float_less": operator.lt,
    "float_at_most": operator.le,
    "is_nan": math.isnan,
    "is_infinite": math.isinf,
    "is_negative": lambda x: x == x and math.copysign(1, x) < 0,
    "from_int": lambda a: _ratio(a, 1),
    "true_divide": _ratio,
    "truncate": _rounding(math.trunc),
    "floor": _rounding(math.floor),
    "ceil": _rounding(math.ceil),
    "round_even": _rounding(round),
    "mixed_less": operator.lt,
    "mixed_same": operator.eq,
}
"""Each takes and gives Python's own values: a double is a `float` here, not its bits."""
