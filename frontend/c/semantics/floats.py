"""Floating-point constants, exact in every format that gcc uses, long double included."""

from __future__ import annotations

import math
from fractions import Fraction

Real = Fraction | float
"""A zero, an infinity or a NaN is a float, which has a sign; every other value is a Fraction."""

_EXPONENT_BITS = {24: 8, 53: 11, 64: 15, 113: 15}
_TWO = Fraction(2)


def bias(digits: int) -> int:
    return (1 << _EXPONENT_BITS[digits] - 1) - 1


def _exponent(magnitude: Fraction, digits: int) -> int:
    exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
    return max(exponent - (magnitude < _TWO**exponent), 1 - bias(digits))


def rounded(value: Real | int, digits: int) -> Real:
    """The nearest value with a significand of `digits` bits; ties go to even."""
    if isinstance(value, float):
        return value
    magnitude = abs(Fraction(value))
    step = _TWO ** (_exponent(magnitude, digits) - digits + 1)
    nearest = round(magnitude / step) * step
    result: Real = math.inf if nearest >= 2 << bias(digits) else nearest or 0.0
    return -result if value < 0 else result


def calculate(operator: str, left: Real, right: Real, digits: int) -> Real:
    if operator == "-":
        operator, right = "+", -right
    if isinstance(left, Fraction) and isinstance(right, Fraction):
        exact = left + right if operator == "+" else left * right ** (1 if operator == "*" else -1)
        return rounded(exact, digits)
    if operator == "+" and (left == 0) != (right == 0):
        return left or right
    # Beside a zero, an infinity or a NaN, only the sign of an ordinary number matters.
    a, b = (x if isinstance(x, float) else 1.0 if x > 0 else -1.0 for x in (left, right))
    if operator == "/":
        b = 1 / b if b else math.copysign(math.inf, b)
    result = a + b if operator == "+" else a * b
    return math.nan if math.isnan(result) else result


def encode(value: Real, digits: int) -> int:
    """The value's bytes, read as an unsigned integer. `value` is already rounded."""
    leading = 1 << digits - 1
    if isinstance(value, Fraction):
        negative = value < 0
        exponent = _exponent(abs(value), digits)
        significand = int(abs(value) / _TWO ** (exponent - digits + 1))
        biased = exponent + bias(digits) if significand >= leading else 0
    else:
        negative = math.copysign(1, value) < 0
        biased = 2 * bias(digits) + 1 if value else 0
        significand = (leading if value else 0) | (leading >> 1 if math.isnan(value) else 0)
    stored = digits if digits == 64 else digits - 1  # only the x87 format keeps the leading bit
    return (negative << _EXPONENT_BITS[digits] | biased) << stored | significand % (1 << stored)
