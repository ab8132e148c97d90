"""Intervals, and what C's operators make of them.

A fault ends its path, so a signed result that would overflow is simply left out.
"""

from __future__ import annotations

from functools import cache, lru_cache
from typing import NamedTuple

from merger.frontend.c import ir

FAR = 1 << 256
"""Stands for no bound on a pointer. No move brings it back."""
_NEAR = 1 << 62
_REMEMBERED = 4096
"""Most spans are those of a type or of a small constant, so the same questions keep coming."""


class Span(NamedTuple):
    """An integer lies from `low` to `high`.

    A pointer is at least `low` bytes past the start of an object, and at most `high` bytes past
    its end. The object is no local that has died, and `owners` is the bit set of the function's
    own locals that it may be. A pointer that could be anything else has no span.
    """

    low: int
    high: int
    owners: int = 0

    def holds(self, other: Span) -> bool:
        return self.low <= other.low and other.high <= self.high

    def has(self, value: int) -> bool:
        return self.low <= value <= self.high

    def has_room(self, size: int) -> bool:
        """Whether `size` bytes from a pointer lie inside its object."""
        return self.low >= 0 and self.high <= -size


FALSE, TRUE, EITHER = Span(0, 0), Span(1, 1), Span(0, 1)


@cache
def whole(scalar: ir.Scalar) -> Span | None:
    """What is known of any value of a type."""
    if scalar.kind != "int":
        return None
    low = -(1 << scalar.bits - 1) if scalar.signed else 0
    return Span(low, low + (1 << scalar.bits) - 1)


def fits(span: Span, result: ir.Variable) -> bool:
    limits = whole(result.type)
    return limits is not None and limits.holds(span)


def of_constant(operand: ir.Operand) -> Span | None:
    if isinstance(operand, ir.Constant) and operand.type.kind == "int":
        return Span(operand.value, operand.value)
    if isinstance(operand, ir.Address) and isinstance(operand.symbol, ir.Global):
        return Span(operand.offset, operand.offset - operand.symbol.size)
    return whole(operand.type)


def join(a: Span | None, b: Span | None) -> Span | None:
    if a == b or a is None or b is None:
        return a and b
    return Span(min(a.low, b.low), max(a.high, b.high), a.owners | b.owners)


@lru_cache(maxsize=_REMEMBERED)
def meet(a: Span, b: Span) -> Span | None:
    """None if two integers' spans have nothing in common."""
    low, high = max(a.low, b.low), min(a.high, b.high)
    return Span(low, high) if low <= high else None


def wrapped(span: Span, limits: Span) -> Span:
    if limits.holds(span):
        return span
    count = limits.high - limits.low + 1
    shift = (span.low - limits.low) // count * count
    return limits if span.high - shift > limits.high else Span(span.low - shift, span.high - shift)


@lru_cache(maxsize=_REMEMBERED)
def moved(pointer: Span, index: Span, scale: int) -> Span:
    least, most = sorted((index.low * scale, index.high * scale))
    low, high = pointer.low + least, pointer.high + most
    return Span(low if low > -_NEAR else -FAR, high if high < _NEAR else FAR, pointer.owners)


def exact(operator: str, a: Span, b: Span) -> Span:
    """The result of `+`, `-`, `*` or `<<` on unbounded integers."""
    match operator:
        case "+":
            return Span(a.low + b.low, a.high + b.high)
        case "-":
            return Span(a.low - b.high, a.high - b.low)
        case "<<":
            b = Span(1 << b.low, 1 << b.high)
    corners = a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high
    return Span(min(corners), max(corners))


@lru_cache(maxsize=_REMEMBERED)
def binary(operator: str, a: Span, b: Span, limits: Span) -> Span:
    match operator:
        case "+" | "-" | "*":
            result = exact(operator, a, b)
            return (meet(result, limits) or limits) if limits.low else wrapped(result, limits)
        case "/":
            return meet(_quotient(a, b), limits) or limits
        case "%":
            most = max(-b.low, b.high, 1) - 1
            return Span(max(min(a.low, 0), -most), min(max(a.high, 0), most))
        case "<<" | ">>":
            count = meet(b, Span(0, (limits.high - limits.low).bit_length() - 1))
            if count is None:
                return limits
            if operator == "<<":
                return wrapped(exact(operator, a, count), limits)
            corners = [value >> by for value in a[:2] for by in count[:2]]
            return Span(min(corners), max(corners))
        case "&" if a.low >= 0 or b.low >= 0:
            return Span(0, min(span.high for span in (a, b) if span.low >= 0))
    bits = max(a.high, b.high, ~a.low, ~b.low).bit_length()
    return Span(0 if min(a.low, b.low) >= 0 else -1 << bits, (1 << bits) - 1)


def _quotient(a: Span, b: Span) -> Span:
    divisors = [value for value in (b.low, -1, 1, b.high) if value and b.has(value)] or [1]
    corners = [
        abs(value) // abs(by) * (-1 if value * by < 0 else 1) for value in a[:2] for by in divisors
    ]
    return Span(min(corners), max(corners))


NEGATED = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


@lru_cache(maxsize=_REMEMBERED)
def compared(operator: str, a: Span, b: Span) -> Span:
    if not assuming(operator, a, b):
        return FALSE
    return EITHER if assuming(NEGATED[operator], a, b) else TRUE


@lru_cache(maxsize=_REMEMBERED)
def assuming(operator: str, a: Span, b: Span) -> tuple[Span, Span] | None:
    """What is left of two integers if a comparison holds, or None if it cannot."""
    match operator:
        case "==":
            left = right = meet(a, b)
        case "!=":
            left, right = _without(a, b), _without(b, a)
        case "<" | "<=":
            gap = operator == "<"
            left, right = meet(a, Span(a.low, b.high - gap)), meet(b, Span(a.low + gap, b.high))
        case _:
            turned = assuming(operator.replace(">", "<"), b, a)
            return turned and (turned[1], turned[0])
    return (left, right) if left and right else None


def _without(a: Span, b: Span) -> Span | None:
    if b.low != b.high:
        return a
    low, high = a.low + (a.low == b.low), a.high - (a.high == b.low)
    return Span(low, high) if low <= high else None
