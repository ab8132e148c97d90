"""Texts that no model writes out. The program may pass one on without fixing what it is made from,
provided that every way in which making it can fail is stated here.

Each check returns once the outcome is the same for all values that are left, and otherwise raises
Unmodelled.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from string import Formatter
from typing import Any

from merger.python.models.numbers import rounded
from merger.python.models.operands import LAST_CHAR, constant_text, real, require
from merger.python.pure import Bool, Float, Int, Path, Unmodelled
from merger.terms import floats, integers

UNKNOWN: Any = object()
"""An operand that is itself such a text, or a hash."""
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


_BY_TYPES = (
    *("join", "removeprefix", "removesuffix", "strip", "lstrip", "rstrip"),
    *("upper", "lower", "casefold", "swapcase", "title", "capitalize"),
)
CHECKS: dict[str, Callable[..., None]] = {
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
