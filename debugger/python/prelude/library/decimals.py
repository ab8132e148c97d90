"""`decimal.Decimal`, as an integer, an exponent and a sign. Each exponent is a path.

The version that CPython ships in Python is not followed. It keeps the digits as a text, so that
each operation would take a path for each number of digits. What is not here runs for real, as does
anything under an unusual context.
"""

from __future__ import annotations

import _decimal
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from merger.debugger.python.prelude.common import MISSING, models
from merger.debugger.python.prelude.subclasses import COMPARISONS
from merger.debugger.python.tracer import frames
from merger.debugger.python.tracer.primitives import (
    assembled,
    computed,
    decline,
    field,
    natively,
    settled,
    unknown_text,
)

_Parts = tuple[Any, Any, Any]
"""The signed coefficient, the exponent, and whether the sign is a minus, which a zero can have."""
_FARTHEST_EXPONENT = 200
_USUAL_TRAPS = {_decimal.InvalidOperation, _decimal.DivisionByZero, _decimal.Overflow}
_ROUNDINGS = tuple(name for name in vars(_decimal) if name.startswith("ROUND_"))
_NUMERAL = r"([-+]?)([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]+))?"

frames.value_types.add(Decimal)


def _method(*names: str) -> Callable[[Any], Any]:
    return models(*(vars(Decimal)[name] for name in names))


# The real object and its context


def _real(value: int, exponent: int, is_negative: bool) -> Decimal:
    return Decimal((is_negative, Decimal(value).as_tuple().digits, exponent))


def _real_value(self: Decimal) -> int:
    sign, digits, _ = self.as_tuple()
    return int(Decimal((sign, digits, 0)))


def _real_exponent(self: Decimal) -> Any:
    return self.as_tuple().exponent


def _real_precision(_: object) -> int | None:
    context = _decimal.getcontext()
    traps = {signal for signal in context.traps if context.traps[signal]}
    reach = min(context.Emax, -context.Emin) - context.prec
    is_usual = traps == _USUAL_TRAPS and reach > 4 * _FARTHEST_EXPONENT and not context.clamp
    return context.prec if is_usual and context.prec <= _FARTHEST_EXPONENT else None


def _real_rounding(_: object) -> str:
    return _decimal.getcontext().rounding


def _precision() -> Any:
    """The module stands for the native state, of which the context is a part."""
    if (precision := field(_decimal, "precision", _real_precision)) is None:
        decline()
    return precision


def _is_special(number: Any) -> bool:
    """An infinity or a NaN, which is never symbolic."""
    return type(number) is Decimal and type(field(number, "exponent", _real_exponent)) is str


def _parts(number: Any) -> _Parts:
    if type(number) is not Decimal:
        return int(number), 0, number < 0
    exponent = field(number, "exponent", _real_exponent)
    if type(exponent) is str or abs(exponent) > _FARTHEST_EXPONENT:
        decline()
    value = field(number, "value", _real_value)
    return value, exponent, field(number, "is_negative", Decimal.is_signed)


def _made(value: int, exponent: int, is_negative: bool) -> Any:
    return assembled(_real, value=value, exponent=exponent, is_negative=is_negative)


def _in_context(value: int, exponent: int, is_negative: bool) -> Any:
    """Each digit that is too many is a path."""
    limit, unit = 10 ** _precision(), 1
    while abs(value) >= limit * unit:
        unit, exponent = 10 * unit, exponent + 1
    if unit > 1 and abs(value := _divided(value, unit, None)) == limit:
        value, exponent = value // 10, exponent + 1
    return _made(value, exponent, is_negative)


def _divided(top: int, bottom: int, rounding: Any) -> int:
    """`bottom` is positive."""
    if rounding is None:
        rounding = field(_decimal, "rounding", _real_rounding)
    whole, rest = divmod(abs(top), bottom)
    if rounding == "ROUND_HALF_EVEN":
        grows = 2 * rest + whole % 2 > bottom
    elif rounding in ("ROUND_HALF_UP", "ROUND_HALF_DOWN"):
        grows = 2 * rest + (rounding == "ROUND_HALF_UP") > bottom
    elif rounding in ("ROUND_UP", "ROUND_DOWN"):
        grows = (rest > 0) & (rounding == "ROUND_UP")
    elif rounding in ("ROUND_CEILING", "ROUND_FLOOR"):
        grows = (rest > 0) & ((top < 0) == (rounding == "ROUND_FLOOR"))
    else:
        decline()
    return [whole + grows, -whole - grows][top < 0]


def _at(parts: _Parts, exponent: int, rounding: Any = None) -> int:
    """The coefficient for another exponent."""
    shift = parts[1] - exponent
    return parts[0] * 10**shift if shift >= 0 else _divided(parts[0], 10**-shift, rounding)


# Making and converting


@models(Decimal)
def _decimal_of(value: Any = "0", context: Any = None) -> Any:
    if context is not None:
        decline()
    if isinstance(value, int):
        return _made(int(value), 0, value < 0)
    if type(value) is Decimal:
        return value
    if type(value) is not str:
        decline()
    text = value.strip().replace("_", "")
    found = re.fullmatch(_NUMERAL, text)
    if not text.isascii() or (found is None and "n" in text.lower()):
        decline()
    if found is None or not (found[2] or found[3]):
        _precision()
        raise _decimal.InvalidOperation
    places = found[3] or ""
    exponent = int(found[4] or "0") - len(places)
    if abs(exponent) > _FARTHEST_EXPONENT:
        decline()
    return _made(int(found[1] + found[2] + places), settled(exponent), found[1] == "-")


def _whole(name: str, rounding: str) -> None:
    _method(name)(lambda self, /: _at(_parts(self), 0, rounding))


_whole("__int__", "ROUND_DOWN")
_whole("__trunc__", "ROUND_DOWN")
_whole("__floor__", "ROUND_FLOOR")
_whole("__ceil__", "ROUND_CEILING")
_method("__bool__")(lambda self, /: _is_special(self) or _parts(self)[0] != 0)
_method("is_zero")(lambda self, /: not _is_special(self) and _parts(self)[0] == 0)
_method("is_finite")(lambda self, /: not _is_special(self))
_method("is_signed")(lambda self, /: field(self, "is_negative", Decimal.is_signed))
_method("is_infinite")(lambda self, /: field(self, "exponent", _real_exponent) == "F")
_method("is_nan")(lambda self, /: field(self, "exponent", _real_exponent) in ("n", "N"))


@_method("__float__")
def _float(self: Any, /) -> Any:
    value, exponent, is_negative = _parts(self)
    if abs(value) > 10**100:
        decline()
    if is_negative & (value == 0):
        return -0.0
    return value / 10**-exponent if exponent < 0 else float(value * 10**exponent)


@_method("__str__")
def _text(self: Any, /) -> Any:
    """Only an integer is written out."""
    if _is_special(self) or (parts := _parts(self))[1] or (parts[0] == 0) & parts[2]:
        return unknown_text(str, self)
    return str(parts[0]) if abs(parts[0]) < 10**100 else unknown_text(str, self)


# Rounding


def _rounded(self: Any, exponent: int, rounding: Any) -> Any:
    parts = _parts(self)
    if abs(exponent) > _FARTHEST_EXPONENT:
        decline()
    limit = 10 ** _precision()
    if abs(value := _at(parts, exponent, rounding)) >= limit:
        raise _decimal.InvalidOperation
    return _made(value, exponent, parts[2])


def _check_options(rounding: Any, context: Any) -> None:
    if context is not None or not (rounding is None or rounding in _ROUNDINGS):
        decline()


@_method("quantize")
def _quantize(self: Any, /, exp: Any, rounding: Any = None, context: Any = None) -> Any:
    _check_options(rounding, context)
    if not isinstance(exp, (Decimal, int)):
        raise TypeError
    return _rounded(self, _parts(exp)[1], rounding)


@_method("__round__")
def _round(self: Any, digits: Any = MISSING, /) -> Any:
    if digits is MISSING:
        return _at(_parts(self), 0, "ROUND_HALF_EVEN")
    if type(digits) is not int or abs(digits) > _FARTHEST_EXPONENT:
        decline()
    return _rounded(self, -settled(digits), None)


@_method("to_integral_value", "to_integral")
def _integral(self: Any, /, rounding: Any = None, context: Any = None) -> Any:
    _check_options(rounding, context)
    exponent = max((parts := _parts(self))[1], 0)
    return _made(_at(parts, exponent, rounding), exponent, parts[2])


@_method("scaleb")
def _scaled(self: Any, /, other: Any, context: Any = None) -> Any:
    if type(other) is not int or context is not None or abs(other) > _FARTHEST_EXPONENT:
        decline()
    value, exponent, is_negative = _parts(self)
    return _in_context(value, exponent + settled(other), is_negative)


# Arithmetic


def _aligned(a: _Parts, b: _Parts) -> tuple[int, int, int]:
    exponent = min(a[1], b[1])
    return _at(a, exponent), _at(b, exponent), exponent


def _sum(a: _Parts, b: _Parts) -> Any:
    x, y, exponent = _aligned(a, b)
    floors = field(_decimal, "rounding", _real_rounding) == "ROUND_FLOOR"
    is_minus_zero = (x + y == 0) & (a[2] | b[2] if floors else a[2] & b[2])
    return _in_context(x + y, exponent, (x + y < 0) | is_minus_zero)


def _negated(a: _Parts) -> _Parts:
    return -a[0], a[1], a[2] ^ True


def _check_divisor(a: _Parts, b: _Parts, error: type[Exception]) -> None:
    _precision()
    if b[0] == 0:
        raise _decimal.InvalidOperation if a[0] == 0 else error


def _quotient(a: _Parts, b: _Parts) -> Any:
    """The divisor is made known, so that the terms stay linear."""
    _check_divisor(a, b, _decimal.DivisionByZero)
    bottom, top = settled(abs(b[0])), [a[0], -a[0]][b[0] < 0]
    exponent, is_negative, limit = a[1] - b[1], a[2] ^ b[2], 10 ** _precision()
    if abs(top) >= limit:
        decline()
    ends = top * 10 ** bottom.bit_length() % bottom == 0
    if not ends:  # from too many digits down, which takes few rounds for a small number
        shift = _precision() + computed(_digits, bottom) - 1
        top, exponent = top * 10**shift, exponent - shift
        while abs(top) >= limit * bottom:
            top, exponent = top // 10, exponent + 1
    while abs(top) * 10 < limit * bottom and top % bottom:
        top, exponent = top * 10, exponent - 1
    return _in_context(_divided(top, bottom, None), exponent, is_negative)


def _digits(value: int) -> int:
    return len(str(value))


def _whole_division(a: _Parts, b: _Parts, error: type[Exception]) -> tuple[Any, Any]:
    _check_divisor(a, b, error)
    x, y, exponent = _aligned(a, b)
    whole, rest = divmod(abs(x), abs(y))
    if whole >= 10 ** _precision():
        raise _decimal.InvalidOperation
    quotient = _made([whole, -whole][a[2] ^ b[2]], 0, a[2] ^ b[2])
    return quotient, _in_context([rest, -rest][a[2]], exponent, a[2])


def _typical(number: Any) -> Any:
    """Beside an infinity or a NaN, only a finite number's sign matters, and whether it is 0."""
    if _is_special(number):
        return number
    value, _, is_negative = _parts(number)
    return _made(0 if value == 0 else -1 if value < 0 else 1, 0, True if is_negative else False)  # noqa: SIM210


def _arithmetic(name: str, combine: Callable[[_Parts, _Parts], Any]) -> None:
    real = getattr(operator, name, divmod)

    def method(a: Any, b: Any) -> Any:
        if not (isinstance(a, (Decimal, int)) and isinstance(b, (Decimal, int))):
            return NotImplemented
        if name in ("add", "sub", "mul") and (_is_special(a) or _is_special(b)):
            return natively(real, _typical(a), _typical(b))
        return combine(_parts(a), _parts(b))

    _method(f"__{name}__")(lambda self, other, /: method(self, other))
    _method(f"__r{name}__")(lambda self, other, /: method(other, self))


_arithmetic("add", _sum)
_arithmetic("sub", lambda a, b: _sum(a, _negated(b)))
_arithmetic("mul", lambda a, b: _in_context(a[0] * b[0], a[1] + b[1], a[2] ^ b[2]))
_arithmetic("truediv", _quotient)
_arithmetic("floordiv", lambda a, b: _whole_division(a, b, _decimal.DivisionByZero)[0])
_arithmetic("mod", lambda a, b: _whole_division(a, b, _decimal.InvalidOperation)[1])
_arithmetic("divmod", lambda a, b: _whole_division(a, b, _decimal.InvalidOperation))
_method("__pos__")(lambda self, /: _sum((0, _parts(self)[1], False), _parts(self)))
_method("__neg__")(lambda self, /: _sum((0, _parts(self)[1], False), _negated(_parts(self))))
_method("__abs__")(lambda self, /: _in_context(abs(_parts(self)[0]), _parts(self)[1], False))
_method("copy_abs")(lambda self, /: _made(abs(_parts(self)[0]), _parts(self)[1], False))
_method("copy_negate")(lambda self, /: _made(*_negated(_parts(self))))


def _comparing(name: str) -> None:
    compare = getattr(operator, name)

    @_method(f"__{name}__")
    def compared(self: Any, other: Any, /) -> Any:
        if type(other) is float:
            decline()
        if not isinstance(other, (Decimal, int)):
            return NotImplemented
        if _is_special(self) or _is_special(other):
            given = [each if _is_special(each) else 0 for each in (self, other)]
            return natively(compare, *given)
        x, y, _ = _aligned(_parts(self), _parts(other))
        return compare(x, y)


for _name in COMPARISONS:
    _comparing(_name)
