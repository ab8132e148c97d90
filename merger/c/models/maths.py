"""The functions of math.h whose results IEEE 754 fixes. `source/maths_errno.c` adds errno."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from merger.c import reals
from merger.c.arithmetic import as_int, concretely
from merger.c.models.call import Call, Model
from merger.c.step import Unmodelled
from merger.c.values import Value, word
from merger.solver.arithmetic.circuits import exponent_of
from merger.terms import floats
from merger.terms import operators as op
from merger.terms.ieee import FORMATS
from merger.terms.term import Term, constant

_SUFFIXES = {"f": 32, "": 64, "l": 128}
_ROUNDINGS = {
    **{name: name for name in ("floor", "ceil", "trunc", "round", "rint")},
    "nearbyint": "rint",
}
_NAN, _INFINITE, _ZERO, _SUBNORMAL, _NORMAL = (constant(n, 32) for n in range(5))


def _real(call: Call, index: int, bits: int) -> Term:
    scalar = call.step.site.operands[index + 1].type
    if (scalar.kind, scalar.bits) != ("float", bits):
        raise Unmodelled("a function of math.h is called with an argument of the wrong type")
    return reals.operand(call.step, index + 1)


def _quiet(x: Term) -> Term:
    return op.bitor(x, constant(FORMATS[x.sort].quiet, x.sort))


def _to_long(mode: str, x: Term) -> Term:
    return floats.to_int(floats.integral(mode, x), 64)


def _infinity_sign(x: Term) -> Term:
    sign = op.ite(floats.is_negative(x), constant(-1, 32), constant(1, 32))
    return op.ite(floats.is_infinite(x), sign, constant(0, 32))


def _sign_bit(x: Term) -> Term:
    """glibc gives the bit where the instruction that it uses has left it."""
    place = {32: 8, 64: 128, 80: 512}[x.sort]
    return op.ite(floats.is_negative(x), constant(place, 32), constant(0, 32))


def _nan_flag(x: Term) -> Term:
    """glibc's own values for true."""
    return op.ite(floats.is_nan(x), constant(0xFFFF if x.sort == 80 else 1, 32), constant(0, 32))


def _class_of(x: Term) -> Term:
    form = FORMATS[x.sort]
    least = constant(form.join(False, 1 << form.fraction), x.sort)
    kind = op.ite(floats.less(floats.absolute(x), least), _SUBNORMAL, _NORMAL)
    kind = op.ite(floats.is_infinite(x), _INFINITE, op.ite(floats.is_zero(x), _ZERO, kind))
    return op.ite(floats.is_nan(x), _NAN, kind)


def _extreme(x: Term, y: Term, largest: bool) -> Term:
    """A quiet NaN gives way to a number."""
    nan, other = (op.ite(floats.is_nan(x), *pair) for pair in [(x, y), (y, x)])
    gives_way = op.and_(op.equal(nan, _quiet(nan)), op.not_(floats.is_nan(other)))
    # This picks the zero that glibc gives.
    beats = floats.at_most if x.sort == 80 and not largest else floats.less
    ordered = op.ite(beats(y, x) if largest else beats(x, y), x, y)
    return op.ite(floats.is_nan(nan), op.ite(gives_way, other, _quiet(nan)), ordered)


_OF_ONE: dict[str, Callable[[Term], Term]] = {
    "fabs": floats.absolute,
    "sqrt": floats.sqrt,
    **{name: partial(floats.integral, mode) for name, mode in _ROUNDINGS.items()},
    **{size + mode: partial(_to_long, mode) for size in ("l", "ll") for mode in ("round", "rint")},
    **dict.fromkeys(["isnan", "__isnan"], _nan_flag),
    **dict.fromkeys(["isinf", "__isinf"], _infinity_sign),
    **dict.fromkeys(["finite", "__finite"], lambda x: as_int(floats.is_finite(x))),
    "__signbit": _sign_bit,
    "__fpclassify": _class_of,
}
_OF_TWO: dict[str, Callable[[Term, Term], Term]] = {
    "copysign": floats.copysign,
    "fmod": floats.fmod,
    "fmin": partial(_extreme, largest=False),
    "fmax": partial(_extreme, largest=True),
}


def _exactly(build: Callable[..., Term], count: int, call: Call, bits: int) -> None:
    reals.deliver(call.step, build(*(_real(call, index, bits) for index in range(count))))


def _scale(call: Call, bits: int) -> None:
    reals.deliver(call.step, floats.scale(_real(call, 0, bits), call.number(1, 32)))


def _frexp(call: Call, bits: int) -> Value:
    x, target, zero = _real(call, 0, bits), call.place(1), constant(0, 32)
    target.check(word(4), write=True)
    has_digits = op.and_(floats.is_finite(x), op.not_(floats.is_zero(x)))
    power = op.ite(has_digits, op.add(op.sext(exponent_of(x), 32), constant(1, 32)), zero)
    target.write(Value(power))
    return Value(floats.scale(x, op.sub(zero, power)))


def _modf(call: Call, bits: int) -> Value:
    x, target = _real(call, 0, bits), call.place(1)
    target.check(word(bits // 8), write=True)
    whole = floats.integral("trunc", x)
    target.write(Value(op.zext(whole, bits)))
    rest = op.ite(floats.is_infinite(x), constant(0, x.sort), floats.sub(x, whole))
    return Value(floats.copysign(rest, x))


def _error(call: Call) -> None:
    reason = "a function of math.h had its arguments fixed to one value, for the sake of errno"
    concretely(call.step, range(1, len(call.step.site.operands)), reason)


_GENERIC: dict[str, Callable[..., Value | None]] = {
    **{name: partial(_exactly, build, 1) for name, build in _OF_ONE.items()},
    **{name: partial(_exactly, build, 2) for name, build in _OF_TWO.items()},
    **dict.fromkeys(["ldexp", "scalbn"], _scale),
    "frexp": _frexp,
    "modf": _modf,
}
MODELS: dict[str, Model] = {
    **{
        name + suffix: partial(model, bits=bits)
        for name, model in _GENERIC.items()
        for suffix, bits in _SUFFIXES.items()
    },
    "__merger_maths_error": _error,
}
