"""Shifts and powers, whose results can outgrow memory although their operands are small."""

from __future__ import annotations

import math

from merger.python.models.operands import integer
from merger.python.pure import Bool, Int, Pure, Unmodelled
from merger.python.step import LARGEST_WRITTEN, Step
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.integers import ZERO, number
from merger.terms.rewrite import fold
from merger.terms.term import TRUE, Term

_MOST_BITS = LARGEST_WRITTEN.bit_length() - 1
_MOST_BITS_TO_RUN = 1 << 20
_MOST_FACTORS = 8
"""Such a power is a product like any other."""


def _shift_fits(value: Term, count: Term, bits: int) -> Term:
    return op.or_(integers.at_most(count, number(bits)), op.equal(value, ZERO))


def _power_fits(base: Term, exponent: Term, bits: int) -> Term:
    def is_within(width: int) -> Term:
        return integers.between(base, -1 << width, 1 << width)

    if exponent.is_constant:
        count = exponent.low
        return TRUE if count <= _MOST_FACTORS else is_within(min(bits // count, _MOST_BITS))
    if base.is_constant and abs(base.low) > 1:
        return integers.at_most(exponent, number(int(bits / math.log2(abs(base.low)))))
    widths = (1 << step for step in range(11))
    cases = [op.and_(is_within(w), integers.at_most(exponent, number(bits // w))) for w in widths]
    return op.any_of([is_within(0), integers.at_most(exponent, number(_MOST_FACTORS)), *cases])


_FITS = {"lshift": _shift_fits, "pow": _power_fits}


def _can_grow(name: str, operands: list[Pure]) -> bool:
    are_ints = all(isinstance(each, Int | Bool) for each in operands)
    return name in _FITS and len(operands) == 2 and are_ints


def is_small(name: str, operands: list[Pure]) -> Term:
    if not _can_grow(name, operands):
        return TRUE
    a, b = map(integer, operands)
    return _FITS[name](a, b, _MOST_BITS)


def keep_small(step: Step, name: str, operands: list[Pure]) -> None:
    """Raises Unmodelled for a large result, and leaves out the runs with a huge one."""
    if not _can_grow(name, operands):
        return
    a, b = map(integer, operands)
    if name == "pow" and not b.is_constant and fold(b).is_constant:
        b = number(step.concrete(b)) if abs(fold(b).low) <= _MOST_FACTORS else b
    if name == "pow" and not a.is_constant and fold(a).is_constant and not b.is_constant:
        a = number(step.pin(a))
    small = _FITS[name](a, b, _MOST_BITS)
    if not fold(small).is_constant:
        reason = "a shift or a power can give a number too large for memory"
        step.trace.restrict(_FITS[name](a, b, _MOST_BITS_TO_RUN), reason)
    if not step.decide(small):
        raise Unmodelled
