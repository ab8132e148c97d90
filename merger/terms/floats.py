"""Builds terms over floats of any format, simplified. `ieee.py` says what they compute."""

from __future__ import annotations

import math
from collections.abc import Hashable
from functools import partial

from merger.terms import integers
from merger.terms import operators as op
from merger.terms.ieee import DOUBLE, FORMATS, TO_INTEGER, Number
from merger.terms.term import BOOL, FALSE, FLOAT, INT, Term, canonical, constant, make

_LARGEST_EXACT = 1 << 53
FIRST_OVERFLOW = (1 << 1024) - (1 << 970)
"""The least integer that rounds to infinity as a double."""


def to_python(bits: int) -> float:
    return float(DOUBLE.number(bits))


def bits_of(x: float) -> int:
    return canonical(DOUBLE.nearest(x))


def number(x: Number, sort: int = FLOAT) -> Term:
    return constant(FORMATS[sort].nearest(x), sort)


ZERO, ONE, _NAN = number(0.0), number(1.0), number(math.nan)


def build(name: str, sort: int, *args: Term, mode: Hashable = None) -> Term:
    term = op.computed(name, sort, args, mode)
    if args[0].sort == FLOAT or name.startswith("mixed"):
        term = term or _simplified(name, sort, args[0], args[-1])
    if term is None:
        term = make(name, sort, args, mode)
        term.numeric = True
    return term


def _simplified(name: str, sort: int, x: Term, y: Term) -> Term | None:
    """Only for FLOAT: most of these would change the bits of a NaN."""
    whole = x.args[0] if x.op == "from_int" else None
    match name:
        case "float_add" | "float_mul" | "float_same" if x.is_constant:
            return build(name, sort, y, x)
        case "float_sub" if y is ZERO:
            return x
        case "float_mul" | "float_div" if y is ONE:
            return x
        case "float_neg" if x.op == "float_neg":
            return x.args[0]
        case "float_abs" if x.op in ("float_neg", "float_abs"):
            return absolute(x.args[0])
        case "is_nan" if whole:
            return FALSE
        case "is_infinite" if whole:
            return overflows(whole)
        case "is_negative" if whole:
            return integers.less(whole, integers.ZERO)
        case _ if name in TO_INTEGER and whole and _is_exact(whole):
            return whole
        case "float_same" | "float_less" | "float_at_most":
            return _simplified_comparison(name, x, y)
        case "mixed_same" | "mixed_less":
            return _simplified_mixed(name, x, y)
    return None


def _is_exact(a: Term) -> bool:
    """Whether the integer is sure to be a double too."""
    return a.low >= -_LARGEST_EXACT and a.high <= _LARGEST_EXACT


# Arithmetic


def _arithmetic(name: str, x: Term, *others: Term) -> Term:
    return build(name, x.sort, x, *others)


add = partial(_arithmetic, "float_add")
sub = partial(_arithmetic, "float_sub")
mul = partial(_arithmetic, "float_mul")
div = partial(_arithmetic, "float_div")
neg = partial(_arithmetic, "float_neg")
absolute = partial(_arithmetic, "float_abs")
sqrt = partial(_arithmetic, "float_sqrt")
scale = partial(_arithmetic, "float_scale")  # by a 32-bit count
fmod = partial(_arithmetic, "float_fmod")  # C's
mod = partial(_arithmetic, "float_mod")  # Python's, like the next
floordiv = partial(_arithmetic, "float_floordiv")


def integral(mode: str, x: Term) -> Term:
    """`trunc`, `floor`, `ceil`, `rint` (ties to even) or `round` (ties away from zero)."""
    return build("float_integral", x.sort, x, mode=mode)


def copysign(x: Term, y: Term) -> Term:
    return op.ite(is_negative(y), neg(absolute(x)), absolute(x))


# Conversions

truncate = partial(build, "truncate", INT)
floor = partial(build, "floor", INT)
ceil = partial(build, "ceil", INT)
round_even = partial(build, "round_even", INT)
int_true_divide = partial(build, "true_divide", FLOAT)


def convert(x: Term, bits: int) -> Term:
    return x if bits == x.sort else build("float_convert", bits, x)


def from_int(n: Term, sort: int = FLOAT) -> Term:
    """From an INT or a signed bit-vector."""
    return build("from_int", sort, n)


def overflows(a: Term) -> Term:
    return op.not_(integers.between(a, 1 - FIRST_OVERFLOW, FIRST_OVERFLOW - 1))


def to_int(x: Term, bits: int) -> Term:
    """Truncates to a signed bit-vector. What does not fit gives the lowest one."""
    return build("to_int", bits, x)


def numeral(key: Term, radix: int, bits: int) -> Term:
    """The number nearest to a key in radix 2 or 10. A decimal digit takes four bits."""
    return build("float_numeral", bits, key, mode=radix)


# Tests. `same` and `less` also take INTs, and compare them with floats exactly.

at_most = partial(build, "float_at_most", BOOL)
is_nan = partial(build, "is_nan", BOOL)
is_infinite = partial(build, "is_infinite", BOOL)


def same(x: Term, y: Term) -> Term:
    if x.sort != y.sort:
        return build("mixed_same", BOOL, *((y, x) if x.sort == INT else (x, y)))
    return op.equal(x, y) if x.sort == INT else build("float_same", BOOL, x, y)


def less(x: Term, y: Term) -> Term:
    if x.sort == y.sort == INT:
        return integers.less(x, y)
    return build("float_less" if x.sort == y.sort else "mixed_less", BOOL, x, y)


def is_zero(x: Term) -> Term:
    return same(x, constant(0, x.sort))


def is_finite(x: Term) -> Term:
    return op.not_(op.or_(is_nan(x), is_infinite(x)))


def is_negative(x: Term) -> Term:
    """Whether the sign bit is set."""
    if x.sort == FLOAT:
        return build("is_negative", BOOL, x)
    return op.nonzero(op.extract(x, x.sort - 1, 1))


def _simplified_comparison(name: str, x: Term, y: Term) -> Term | None:
    if _NAN in (x, y):
        return FALSE
    if x is y:
        return FALSE if name == "float_less" else op.not_(is_nan(x))
    # A comparison of integers is far cheaper to solve.
    a, b = (z.args[0] if z.op == "from_int" and _is_exact(z.args[0]) else z for z in (x, y))
    if not all(z.sort == INT or z.is_constant for z in (a, b)):
        return None
    if name == "float_at_most":
        return op.not_(less(b, a))
    return less(a, b) if name == "float_less" else same(a, b)


def _simplified_mixed(name: str, left: Term, right: Term) -> Term | None:
    x, a = (left, right) if left.sort == FLOAT else (right, left)
    if x.is_constant:
        return through_integers(name, left, right)
    if not (a.is_constant or _is_exact(a)):
        return None
    near = from_int(a)
    pair = (x, near) if x is left else (near, x)
    if a.is_constant and (rounded := to_python(near.low)) != a.low:
        if name == "mixed_same":
            return FALSE
        if (rounded < a.low) == (x is left):
            return at_most(*pair)
    return same(*pair) if name == "mixed_same" else less(*pair)


def through_integers(name: str, left: Term, right: Term) -> Term:
    """A mixed comparison, made by rounding its double."""
    x, a = (left, right) if left.sort == FLOAT else (right, left)
    if name == "mixed_same":
        if_finite, if_infinite = op.and_(op.equal(floor(x), a), op.equal(ceil(x), a)), FALSE
    elif x is left:
        if_finite, if_infinite = integers.less(floor(x), a), is_negative(x)
    else:
        if_finite, if_infinite = integers.less(a, ceil(x)), op.not_(is_negative(x))
    return op.and_(op.not_(is_nan(x)), op.ite(is_infinite(x), if_infinite, if_finite))
