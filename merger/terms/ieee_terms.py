"""Builds terms over IEEE numbers that are held as bits. `ieee.py` says what they compute."""

from __future__ import annotations

import math
from collections.abc import Hashable
from fractions import Fraction

from merger.terms import operators as op
from merger.terms.ieee import FORMATS, OPERATIONS, Number
from merger.terms.term import BOOL, Term, constant, make


def build(name: str, sort: int, *args: Term, mode: Hashable = None) -> Term:
    varying = [arg for arg in args if not arg.is_constant]
    if not varying:
        values = (arg.low for arg in args)
        return constant(OPERATIONS[name](Term(name, sort, args, mode), *values), sort)
    if len(varying) == 1 and op.is_choice(choice := varying[0]):
        then, otherwise = (
            build(name, sort, *(arm if arg is choice else arg for arg in args), mode=mode)
            for arm in choice.args[1:]
        )
        return op.ite(choice.args[0], then, otherwise)
    term = make(name, sort, args, mode)
    term.numeric = True
    return term


def number(x: Number, bits: int) -> Term:
    return constant(FORMATS[bits].nearest(Fraction(x) if isinstance(x, int) else x), bits)


def compute(name: str, x: Term, *others: Term) -> Term:
    """`add`, `sub`, `mul`, `div`, `mod`, `sqrt`, `neg`, `abs`, or `scale` by a 32-bit count."""
    return build(f"ieee_{name}", x.sort, x, *others)


def integral(mode: str, x: Term) -> Term:
    """`trunc`, `floor`, `ceil`, `rint` (ties to even) or `round` (ties away from zero)."""
    return build("ieee_integral", x.sort, x, mode=mode)


def convert(x: Term, bits: int) -> Term:
    return x if bits == x.sort else build("ieee_convert", bits, x)


def from_int(n: Term, is_signed: bool, bits: int) -> Term:
    return build("ieee_from_int", bits, n if is_signed else op.zext(n, n.sort + 1))


def to_int(x: Term, bits: int) -> Term:
    """Truncates to a signed integer. What does not fit gives the lowest one."""
    return build("ieee_to_int", bits, x)


def numeral(key: Term, radix: int, bits: int) -> Term:
    """The number nearest to a key in radix 2 or 10. A decimal digit takes four bits."""
    return build("ieee_numeral", bits, key, mode=radix)


def same(x: Term, y: Term) -> Term:
    return build("ieee_same", BOOL, x, y)


def less(x: Term, y: Term) -> Term:
    return build("ieee_less", BOOL, x, y)


def at_most(x: Term, y: Term) -> Term:
    return build("ieee_at_most", BOOL, x, y)


def is_nan(x: Term) -> Term:
    return op.not_(same(x, x))


def is_zero(x: Term) -> Term:
    return same(x, constant(0, x.sort))


def is_infinite(x: Term) -> Term:
    return same(compute("abs", x), number(math.inf, x.sort))


def is_negative(x: Term) -> Term:
    """Whether the sign bit is set."""
    return op.nonzero(op.extract(x, x.sort - 1, 1))
