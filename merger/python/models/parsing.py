"""`int`. A text is read by an automaton whose states are terms, so only failure forks."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from merger.python.models.building import first, is_char, some, within
from merger.python.models.numbers import rounded
from merger.python.models.operands import codes, fixed, integer, require, text
from merger.python.models.tables import Rule, holds, member, method_rule, moved
from merger.python.pure import Int, Model, Path, Pure, Text, Unmodelled
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms.integers import ZERO, number
from merger.terms.term import FALSE, TRUE, Term

_DECIMAL = Int(number(10))
_PREFIXES = {2: "bB", 8: "oO", 16: "xX"}
_LARGEST_BASE = 36
_MOST_DIGITS = 64
"""Each digit makes the value's term deeper."""


class _Reading(NamedTuple):
    valid: Term
    magnitude: Term
    has_prefix: Term
    starts_with_zero: Term


def _digit_value(char: str) -> int:
    is_digit = char.isalnum() if char.isascii() else char.isdecimal()
    return int(char, _LARGEST_BASE) if is_digit else _LARGEST_BASE


@cache
def _digit_rules(base: int, binary: bool) -> tuple[Rule, Rule]:
    def is_digit(char: str) -> bool:
        return _digit_value(char) < base and (char.isascii() or not binary)

    return is_digit, lambda char: _digit_value(char) - ord(char) if is_digit(char) else 0


def _is_blank(char: str) -> bool:
    """Unlike `strip`, `int` does not take the ASCII separators for white space."""
    return char.isspace() and (char.encode().isspace() or not char.isascii())


def _read(path: Path, s: Text, base: int) -> _Reading:
    is_digit, distance = _digit_rules(base, s.binary)
    is_blank = method_rule("isspace", True) if s.binary else _is_blank
    leading, magnitude = TRUE, ZERO
    signed = zero = prefix = digits = underscore = trailing = FALSE
    has_prefix = starts_with_zero = FALSE
    for char in s.chars:
        digit, blank = holds(path, char, is_digit), holds(path, char, is_blank)
        value = within(moved(path, char, distance), 0, base - 1)
        opening = op.or_(leading, signed)
        leading, signed, zero, prefix, digits, underscore, trailing = (
            op.and_(leading, blank),
            op.and_(leading, member(path, char, codes("+-"))),
            op.and_(opening, op.and_(digit, op.equal(value, ZERO))),
            op.and_(zero, member(path, char, codes(_PREFIXES.get(base, "")))),
            op.and_(some((opening, prefix, digits, underscore)), digit),
            op.and_(op.or_(prefix, digits), is_char(char, "_")),
            op.and_(op.or_(digits, trailing), blank),
        )
        has_prefix, starts_with_zero = op.or_(has_prefix, prefix), op.or_(starts_with_zero, zero)
        longer = integers.add(integers.mul(magnitude, number(base)), value)
        magnitude = op.ite(digit, longer, magnitude)
    return _Reading(op.or_(digits, trailing), magnitude, has_prefix, starts_with_zero)


def _read_literal(path: Path, s: Text) -> tuple[Term, Term]:
    """Base 0: the prefix gives the base, and only zero may start with a zero."""
    plain = _read(path, s, 10)
    allowed = op.or_(op.not_(plain.starts_with_zero), op.equal(plain.magnitude, ZERO))
    readings = [_read(path, s, base) for base in _PREFIXES]
    cases = [(op.and_(each.valid, each.has_prefix), each.magnitude) for each in readings]
    valid = some([op.and_(plain.valid, allowed), *(case[0] for case in cases)])
    return valid, first(cases, plain.magnitude)


def _int(path: Path, value: Pure, /, base: Pure = _DECIMAL) -> Int:
    if base is _DECIMAL and not isinstance(value, Text):
        return rounded(floats.truncate, path, value)
    s, radix = text(value), integer(base)
    if len(s.chars) > _MOST_DIGITS:
        raise Unmodelled
    is_allowed = op.or_(op.equal(radix, ZERO), integers.between(radix, 2, _LARGEST_BASE))
    require(path, is_allowed, ValueError)
    known = fixed(path, radix)
    valid, magnitude = _read(path, s, known)[:2] if known else _read_literal(path, s)
    require(path, valid, ValueError)
    negative = some(is_char(char, "-") for char in s.chars[:-1])
    return Int(op.ite(negative, integers.neg(magnitude), magnitude))


MODELS: dict[str, Model] = {"int": _int}
