"""Builds terms over IEEE doubles, simplified. Every operation rounds to nearest, ties to even.

Where Python raises, the result is an infinity or NaN: the caller forks on such cases first.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from merger.terms import integers
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator
from merger.terms.numerics import OPERATIONS
from merger.terms.numerics import bits_of as bits_of
from merger.terms.numerics import to_python as to_python
from merger.terms.term import BOOL, FALSE, FLOAT, INT, Term, constant, make

_LARGEST_EXACT = 1 << 53
_FIRST_OVERFLOW = (1 << 1024) - (1 << 970)


def number(x: float) -> Term:
    return constant(bits_of(x), FLOAT)


def _build(name: str, sort: int, *args: Term) -> Term:
    varying = [arg for arg in args if not arg.is_constant]
    if not varying:
        return constant(Evaluator({}).value(Term(name, sort, args, None)), sort)
    if len(varying) == 1 and op.is_choice(choice := varying[0]):
        then, otherwise = (
            _build(name, sort, *(arm if arg is choice else arg for arg in args))
            for arm in choice.args[1:]
        )
        return op.ite(choice.args[0], then, otherwise)
    return make(name, sort, args)


def _is_exact(a: Term) -> bool:
    """Whether the integer is sure to be a double too."""
    return a.low >= -_LARGEST_EXACT and a.high <= _LARGEST_EXACT


# Arithmetic


def add(x: Term, y: Term) -> Term:
    return _build("float_add", FLOAT, *((y, x) if x.is_constant else (x, y)))


def sub(x: Term, y: Term) -> Term:
    return x if y is number(0.0) else _build("float_sub", FLOAT, x, y)


def mul(x: Term, y: Term) -> Term:
    if x.is_constant:
        x, y = y, x
    return x if y is number(1.0) else _build("float_mul", FLOAT, x, y)


def div(x: Term, y: Term) -> Term:
    return x if y is number(1.0) else _build("float_div", FLOAT, x, y)


def mod(x: Term, y: Term) -> Term:
    return _build("float_mod", FLOAT, x, y)


def floordiv(x: Term, y: Term) -> Term:
    return _build("float_floordiv", FLOAT, x, y)


def neg(x: Term) -> Term:
    return x.args[0] if x.op == "float_neg" else _build("float_neg", FLOAT, x)


def absolute(x: Term) -> Term:
    return _build("float_abs", FLOAT, x.args[0] if x.op in ("float_neg", "float_abs") else x)


def sqrt(x: Term) -> Term:
    return _build("float_sqrt", FLOAT, x)


# Tests


def _compare(name: str, x: Term, y: Term) -> Term:
    if number(math.nan) in (x, y):
        return FALSE
    if x is y:
        return FALSE if name == "float_less" else op.not_(is_nan(x))
    # A comparison of integers is far cheaper to solve.
    a, b = (z.args[0] if z.op == "from_int" and _is_exact(z.args[0]) else z for z in (x, y))
    if (a is not x or x.is_constant) and (b is not y or y.is_constant) and INT in (a.sort, b.sort):
        if name == "float_at_most":
            return op.not_(_mixed_less(b, a))
        return _mixed_less(a, b) if name == "float_less" else _mixed_same(a, b)
    return _build(name, BOOL, x, y)


def same(x: Term, y: Term) -> Term:
    return _compare("float_same", *((y, x) if x.is_constant else (x, y)))


def less(x: Term, y: Term) -> Term:
    return _compare("float_less", x, y)


def at_most(x: Term, y: Term) -> Term:
    return _compare("float_at_most", x, y)


def is_nan(x: Term) -> Term:
    return FALSE if x.op == "from_int" else _build("is_nan", BOOL, x)


def is_infinite(x: Term) -> Term:
    return overflows(x.args[0]) if x.op == "from_int" else _build("is_infinite", BOOL, x)


def is_negative(x: Term) -> Term:
    if x.op == "from_int":
        return integers.less(x.args[0], integers.ZERO)
    return _build("is_negative", BOOL, x)


# Conversions


def overflows(a: Term) -> Term:
    return op.not_(integers.between(a, 1 - _FIRST_OVERFLOW, _FIRST_OVERFLOW - 1))


def from_int(a: Term) -> Term:
    return _build("from_int", FLOAT, a)


def int_true_divide(a: Term, b: Term) -> Term:
    """Infinite where Python raises OverflowError."""
    return _build("true_divide", FLOAT, a, b)


def _rounded(name: str, x: Term) -> Term:
    return x.args[0] if x.op == "from_int" and _is_exact(x.args[0]) else _build(name, INT, x)


truncate = partial(_rounded, "truncate")
floor = partial(_rounded, "floor")
ceil = partial(_rounded, "ceil")
round_even = partial(_rounded, "round_even")


# Exact comparisons of an integer with a double


def int_less(a: Term, x: Term) -> Term:
    if x.is_constant:
        return through_integers("mixed_less", a, x)
    if a.is_constant:
        near = OPERATIONS["from_int"](a.value)
        return (at_most if near > a.value else less)(number(near), x)
    return less(from_int(a), x) if _is_exact(a) else make("mixed_less", BOOL, (a, x))


def less_int(x: Term, a: Term) -> Term:
    if x.is_constant:
        return through_integers("mixed_less", x, a)
    if a.is_constant:
        near = OPERATIONS["from_int"](a.value)
        return (at_most if near < a.value else less)(x, number(near))
    return less(x, from_int(a)) if _is_exact(a) else make("mixed_less", BOOL, (x, a))


def same_int(x: Term, a: Term) -> Term:
    if x.is_constant:
        return through_integers("mixed_same", x, a)
    if a.is_constant:
        near = OPERATIONS["from_int"](a.value)
        return same(x, number(near)) if near == a.value else FALSE
    return same(x, from_int(a)) if _is_exact(a) else make("mixed_same", BOOL, (x, a))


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


def _mixed_less(left: Term, right: Term) -> Term:
    if left.sort == right.sort:
        return integers.less(left, right)
    return int_less(left, right) if left.sort == INT else less_int(left, right)


def _mixed_same(left: Term, right: Term) -> Term:
    if left.sort == right.sort:
        return op.equal(left, right)
    return same_int(right, left) if left.sort == INT else same_int(left, right)


BUILDERS: dict[str, Callable[..., Term]] = {
    "float_add": add,
    "float_sub": sub,
    "float_mul": mul,
    "float_div": div,
    "float_mod": mod,
    "float_floordiv": floordiv,
    "float_neg": neg,
    "float_abs": absolute,
    "float_sqrt": sqrt,
    "float_same": same,
    "float_less": less,
    "float_at_most": at_most,
    "is_nan": is_nan,
    "is_infinite": is_infinite,
    "is_negative": is_negative,
    "from_int": from_int,
    "true_divide": int_true_divide,
    "truncate": truncate,
    "floor": floor,
    "ceil": ceil,
    "round_even": round_even,
    "mixed_less": _mixed_less,
    "mixed_same": _mixed_same,
}
