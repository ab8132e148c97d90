"""Texts and floats that no model writes out. The program may pass one on without fixing what it is
made from, provided that every way in which making it can fail is stated here.

Each check returns once the outcome is the same for all values that are left, and otherwise raises
Unmodelled.
"""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable
from string import Formatter
from typing import Any

from merger.python.models.building import is_negative
from merger.python.models.comparisons import equal
from merger.python.models.numbers import rounded
from merger.python.models.operands import LAST_CHAR, constant_text, integer, real, require
from merger.python.pure import Bool, Float, Int, Path, Unmodelled
from merger.terms import floats, integers
from merger.terms import operators as op

UNKNOWN: Any = object()
"""An operand that is itself such a value, or a hash."""
_DIRECTIVE = re.compile(r"%[-+ #0]*[0-9]*(?:\.[0-9]*)?[hlL]?(.?)", re.DOTALL)


def _shown_as(path: Path, value: Any, kind: str) -> None:
    """`kind` is the letter at the end of a format specification or a directive."""
    if kind == "c" and value is UNKNOWN:
        raise Unmodelled
    if not isinstance(value, Int | Bool):
        return
    if kind == "c" and isinstance(value, Int):
        require(path, integers.between(value.term, 0, LAST_CHAR), OverflowError)
    elif kind and kind in "eEfFgG%":
        real(path, value)


def _format(path: Path, value: Any, spec: Any = None, /) -> None:
    _shown_as(path, value, "" if spec is None else constant_text(spec)[-1:])


def _format_method(path: Path, template: Any, /, *given: Any, **named: Any) -> None:
    values, automatic = {str(at): value for at, value in enumerate(given)} | named, 0
    try:
        fields = [each[1:] for each in Formatter().parse(constant_text(template))]
    except ValueError:
        raise Unmodelled from None
    for name, spec, conversion in fields:
        if name is None:
            continue
        if (key := name or str(automatic)) not in values or "{" in (spec or ""):
            raise Unmodelled
        automatic += not name
        if not conversion:
            _shown_as(path, values[key], (spec or "")[-1:])


def _percent(path: Path, template: Any, operand: Any, /) -> None:
    kinds = [each[1] for each in _DIRECTIVE.finditer(constant_text(template)) if each[0] != "%%"]
    values = operand if isinstance(operand, tuple) else (operand,)
    for kind, value in zip(kinds, values, strict=False):
        if not kind or kind not in "sradiuoxXeEfFgGc":
            raise Unmodelled
        if kind in "diu" and value is UNKNOWN:
            raise Unmodelled
        if kind in "diu" and isinstance(value, Float):
            rounded(floats.truncate, path, value)
        _shown_as(path, value, kind)


def _one(path: Path, value: Any, /) -> None:
    """With an encoding, `str` decodes."""


def _any(path: Path, /, *operands: Any) -> None:
    """The types of the operands decide."""


def _counted(count: int) -> Callable[..., None]:
    """After `count` texts come a width or a limit, and a character, which must be known."""

    def check(path: Path, /, *operands: Any) -> None:
        for each in operands[count:]:
            if not (isinstance(each, Int) and each.term.is_constant):
                constant_text(each)

    return check


def _logarithm(path: Path, value: Any, base: Any = None, /) -> None:
    """It takes an int of any size."""
    for each in (value,) if base is None else (value, base):
        if isinstance(each, Float):
            path.fails(floats.at_most(each.term, floats.ZERO), ValueError)
        else:
            path.fails(integers.at_most(integer(each), integers.ZERO), ValueError)
    if base is not None:
        path.fails(equal(base, Int(integers.ONE)), ZeroDivisionError)


def _defined(low: float, high: float, error: type[Exception] = ValueError) -> Callable[..., None]:
    """Between both limits and for NaN. An infinity is too large for no function."""

    def check(path: Path, value: Any, /) -> None:
        x = real(path, value)
        outside = op.or_(floats.less(x, floats.number(low)), floats.less(floats.number(high), x))
        path.fails(outside if error is ValueError else op.and_(outside, floats.is_finite(x)), error)

    return check


def _angle(path: Path, y: Any, x: Any, /) -> None:
    real(path, y), real(path, x)


def _round(path: Path, /, number: Any, ndigits: Any) -> None:
    if isinstance(number, Int | Bool) or path.decide(is_negative(integer(ndigits))):
        raise Unmodelled


_LARGEST, _BELOW_ONE = sys.float_info.max, math.nextafter(1, 0)
_LARGEST_EXPONENT, _LARGEST_FOR_COSH = 709.782712893384, 710.4758600739439
REALS: dict[str, Callable[..., None]] = {
    "round": _round,
    "math.atan2": _angle,
    **{
        f"math.{name}": check
        for names, check in (
            ("log log2 log10", _logarithm),
            ("log1p", _defined(-_BELOW_ONE, math.inf)),
            ("sin cos tan", _defined(-_LARGEST, _LARGEST)),
            ("asin acos", _defined(-1, 1)),
            ("acosh", _defined(1, math.inf)),
            ("atanh", _defined(-_BELOW_ONE, _BELOW_ONE)),
            ("atan tanh asinh cbrt erf erfc", _defined(-math.inf, math.inf)),
            ("exp expm1", _defined(-math.inf, _LARGEST_EXPONENT, OverflowError)),
            ("sinh cosh", _defined(-_LARGEST_FOR_COSH, _LARGEST_FOR_COSH, OverflowError)),
        )
        for name in names.split()
    },
}
"""The C library does not round these correctly, so no term can stand for one."""
_BY_TYPES = (
    *("join", "removeprefix", "removesuffix", "strip", "lstrip", "rstrip"),
    *("upper", "lower", "casefold", "swapcase", "title", "capitalize"),
)
CHECKS: dict[str, Callable[..., None]] = {
    **REALS,
    "add": _any,
    "joined": _any,
    "format": _format,
    "str.format": _format_method,
    "mod": _percent,
    "str.replace": _counted(3),
    **{f"str.{name}": _any for name in _BY_TYPES},
    **{f"str.{name}": _counted(1) for name in ("zfill", "ljust", "rjust", "center")},
}
CHECKS |= dict.fromkeys(("str", "repr", "ascii", "hex", "bin", "oct"), _one)
