"""Arithmetic on int, bool and float."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from merger.python.models.building import is_negative, plus
from merger.python.models.comparisons import truth
from merger.python.models.operands import fixed, integer, real, require
from merger.python.pure import Bool, Float, Int, Model, Path, Pure, Raised, Unmodelled
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms.integers import ONE, ZERO, number
from merger.terms.term import FALSE, Term

_Unary = Callable[[Term], Term]
_Binary = Callable[[Term, Term], Term]

_MOST_DECIMALS = 400  # rounding to more places than this would take a path for each
_LARGEST_EXPONENT = 1024  # a power by a variable exponent is computed whole, before the modulus
_MOST_SQUARINGS = 32  # each makes the term three operations deeper


def _reals(path: Path, a: Pure, b: Pure) -> tuple[Term, Term]:
    if not isinstance(b, Int | Bool | Float):
        raise Unmodelled
    return real(path, a), real(path, b)


def _has_float(a: Pure, b: Pure) -> bool:
    return isinstance(a, Float) or isinstance(b, Float)


def _arithmetic(on_ints: _Binary, on_floats: _Binary, path: Path, a: Pure, b: Pure, /) -> Pure:
    if _has_float(a, b):
        return Float(on_floats(*_reals(path, a, b)))
    return Int(on_ints(integer(a), integer(b)))


def _division(on_ints: _Binary, on_floats: _Binary, path: Path, a: Pure, b: Pure, /) -> Pure:
    result = _arithmetic(on_ints, on_floats, path, a, b)
    require(path, truth(b), ZeroDivisionError)
    return result


add = partial(_arithmetic, integers.add, floats.add)
mul = partial(_arithmetic, integers.mul, floats.mul)
mod = partial(_division, integers.mod, floats.mod)
_floordiv = partial(_division, integers.floordiv, floats.floordiv)


def _truediv(path: Path, a: Pure, b: Pure, /) -> Pure:
    if _has_float(a, b):
        return _division(integers.floordiv, floats.div, path, a, b)
    x, y = integer(a), integer(b)
    require(path, truth(b), ZeroDivisionError)
    if floats.overflows(x) is not FALSE:
        # Linear, unlike a test of the quotient.
        least = integers.mul(integers.absolute(y), number(floats.FIRST_OVERFLOW))
        path.fails(integers.at_most(least, integers.absolute(x)), OverflowError)
    return Float(floats.int_true_divide(x, y))


def _pow(path: Path, /, base: Pure, exp: Pure, mod: Pure = None) -> Pure:
    if mod is not None:
        return Int(_modular_power(path, integer(base), integer(exp), integer(mod)))
    if not _has_float(base, exp):
        a, b = integer(base), integer(exp)
        if not path.decide(is_negative(b)):
            return Int(integers.power(a, b))
    return Float(_real_power(path, *_reals(path, base, exp)))


def _real_power(path: Path, x: Term, y: Term) -> Term:
    """The C library's `pow` is not correctly rounded, so even `x ** 2` is not always `x * x`."""
    negative = op.and_(floats.less(y, floats.ZERO), op.not_(floats.is_infinite(y)))
    path.fails(op.and_(floats.is_zero(x), negative), ZeroDivisionError)
    if y is floats.ONE:
        return x
    if y is floats.ZERO or x is floats.ONE:
        return floats.ONE
    if x.is_constant and y.is_constant:
        try:
            result = floats.to_python(x.low) ** floats.to_python(y.low)
        except OverflowError:
            raise Raised(OverflowError) from None
        if isinstance(result, float):
            return floats.number(result)
    raise Unmodelled


def _modular_power(path: Path, base: Term, exponent: Term, modulus: Term) -> Term:
    path.fails(op.equal(modulus, ZERO), ValueError)
    if exponent.is_constant and 0 <= exponent.low < 1 << _MOST_SQUARINGS:
        result = ONE
        for bit in f"{exponent.low:b}":
            square = integers.mul(result, result)
            result = integers.mod(integers.mul(square, base) if bit == "1" else square, modulus)
        return result
    if not path.decide(integers.between(exponent, 0, _LARGEST_EXPONENT)):
        raise Unmodelled
    return integers.mod(integers.power(base, exponent), modulus)


def _shift(build: _Binary, path: Path, a: Pure, b: Pure, /) -> Int:
    value, count = integer(a), integer(b)
    path.fails(is_negative(count), ValueError)
    return Int(build(value, count))


def _bitwise(on_ints: _Binary, on_bools: _Binary, path: Path, a: Pure, b: Pure, /) -> Pure:
    if isinstance(a, Bool) and isinstance(b, Bool):
        return Bool(on_bools(a.term, b.term))
    return Int(on_ints(integer(a), integer(b)))


def _signed(on_int: _Unary, on_float: _Unary, path: Path, a: Pure, /) -> Pure:
    return Float(on_float(a.term)) if isinstance(a, Float) else Int(on_int(integer(a)))


def rounded(build: _Unary, path: Path, a: Pure, /) -> Int:
    if not isinstance(a, Float):
        return Int(integer(a))
    path.fails(floats.is_nan(a.term), ValueError)
    path.fails(floats.is_infinite(a.term), OverflowError)
    return Int(build(a.term))


def _round(path: Path, /, number: Pure, ndigits: Pure = None) -> Int:
    if ndigits is None:
        return rounded(floats.round_even, path, number)
    value, digits = integer(number), integer(ndigits)
    if not path.decide(is_negative(digits)):
        return Int(value)
    if path.decide(is_negative(plus(digits, _MOST_DECIMALS))):
        raise Unmodelled
    return Int(_nearest_multiple(value, 10 ** -fixed(path, digits)))


def _nearest_multiple(value: Term, unit: int) -> Term:
    raised = plus(value, unit // 2)
    tie_at_odd = op.equal(integers.mod(raised, number(2 * unit)), number(unit))
    count = integers.sub(integers.floordiv(raised, number(unit)), integers.from_bool(tie_at_odd))
    return integers.mul(count, number(unit))


def _sqrt(path: Path, a: Pure, /) -> Float:
    x = real(path, a)
    negative = floats.less(x, floats.ZERO) if isinstance(a, Float) else floats.is_negative(x)
    path.fails(negative, ValueError)
    return Float(floats.sqrt(x))


def _copysign(path: Path, a: Pure, b: Pure, /) -> Float:
    x, y = _reals(path, a, b)
    if path.decide(floats.is_nan(y)):  # a NaN's term has no sign
        raise Unmodelled
    return Float(floats.copysign(x, y))


def _is_integer(path: Path, a: Pure, /) -> Bool:
    if not isinstance(a, Float):
        raise Unmodelled
    return Bool(
        op.and_(floats.is_finite(a.term), op.equal(floats.floor(a.term), floats.ceil(a.term)))
    )


MODELS: dict[str, Model] = {
    "sub": partial(_arithmetic, integers.sub, floats.sub),
    "truediv": _truediv,
    "floordiv": _floordiv,
    "divmod": lambda path, a, b, /: (_floordiv(path, a, b), mod(path, a, b)),
    "pow": _pow,
    "lshift": partial(_shift, integers.shift_left),
    "rshift": partial(_shift, integers.shift_right),
    "and_": partial(_bitwise, integers.bitand, op.and_),
    "or_": partial(_bitwise, integers.bitor, op.or_),
    "xor": partial(_bitwise, integers.xor, op.unequal),
    "neg": partial(_signed, integers.neg, floats.neg),
    "pos": lambda path, a, /: a if isinstance(a, Float) else Int(integer(a)),
    "abs": partial(_signed, integers.absolute, floats.absolute),
    "invert": lambda path, a, /: Int(integers.invert(integer(a))),
    "round": _round,
    "math.floor": partial(rounded, floats.floor),
    "math.ceil": partial(rounded, floats.ceil),
    "math.trunc": partial(rounded, floats.truncate),
    "math.fabs": lambda path, a, /: Float(floats.absolute(real(path, a))),
    "math.isnan": lambda path, a, /: Bool(floats.is_nan(real(path, a))),
    "math.isinf": lambda path, a, /: Bool(floats.is_infinite(real(path, a))),
    "math.isfinite": lambda path, a, /: Bool(floats.is_finite(real(path, a))),
    "math.sqrt": _sqrt,
    "math.copysign": _copysign,
    "int.bit_length": lambda path, a, /: Int(integers.bit_length(integer(a))),
    "float.is_integer": _is_integer,
}
