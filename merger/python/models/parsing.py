"""`int` and `float`. A text is read by an automaton whose states are terms, so that few paths
are needed."""

from __future__ import annotations

import math
import sys
from functools import cache
from typing import NamedTuple

from merger.python.models.building import every, first, is_char, some, within
from merger.python.models.numbers import rounded
from merger.python.models.operands import codes, fixed, integer, real, require, text
from merger.python.models.tables import Rule, holds, member, method_rule, moved
from merger.python.pure import Float, Int, Model, Path, Pure, Text, Unmodelled
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms.integers import ZERO, number
from merger.terms.term import FALSE, TRUE, Term

_DECIMAL = Int(number(10))
_PREFIXES = {2: "bB", 8: "oO", 16: "xX"}
_LARGEST_BASE = 36
_MOST_DIGITS = 64
"""Each digit makes the value's term deeper."""
_TINY = 324
"""A number below ten to the minus this is read as zero."""
_ENDS = "whole point fraction power"
_STEPS = {
    "start": {"blank": "start"},
    "sign": {"+-": "start"},
    "whole": {"digit": "start sign whole whole_"},
    "whole_": {"_": "whole"},
    "point": {".": "whole"},
    "bare_point": {".": "start sign"},
    "fraction": {"digit": "point bare_point fraction fraction_"},
    "fraction_": {"_": "fraction"},
    "mark": {"eE": "whole point fraction"},
    "power_sign": {"+-": "mark"},
    "power": {"digit": "mark power_sign power power_"},
    "power_": {"_": "power"},
    "end": {"blank": f"{_ENDS} end"},
}
"""For each state in a float's numeral: the characters that lead to it, and from which states."""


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


def _float(path: Path, value: Pure = Int(ZERO), /) -> Float:  # noqa: B008
    if not isinstance(value, Text):
        return Float(real(path, value))
    if len(value.chars) > _MOST_DIGITS:
        raise Unmodelled
    valid, mantissa, scale, negative = _read_real(path, value)
    words = {word: _is_word(path, value, word) for word in ("inf", "infinity", "nan")}
    require(path, some((valid, *words.values())), ValueError)
    if path.decide(valid):
        result = _scaled(path, mantissa, scale, len(value.chars))
    elif path.decide(words["nan"]):
        return Float(floats.number(math.nan))
    else:
        result = floats.number(math.inf)
    return Float(op.ite(negative, floats.neg(result), result))


def _read_real(path: Path, s: Text) -> tuple[Term, Term, Term, Term]:
    """Whether it is a decimal numeral, its digits as an int, the power of ten by which those are
    multiplied, and whether a minus comes first."""
    is_digit, distance = _digit_rules(10, s.binary)
    is_blank = method_rule("isspace", True) if s.binary else _is_blank
    states = dict.fromkeys(_STEPS, FALSE) | {"start": TRUE}
    mantissa = exponent = places = ZERO
    negative = falls = FALSE
    for char in s.chars:
        tests = {"digit": holds(path, char, is_digit), "blank": holds(path, char, is_blank)}
        tests |= {each: member(path, char, codes(each)) for each in ("+-", ".", "_", "eE")}
        states = {
            name: some(
                op.and_(tests[test], some(map(states.__getitem__, sources.split())))
                for test, sources in steps.items()
            )
            for name, steps in _STEPS.items()
        }
        digit = within(moved(path, char, distance), 0, 9)
        is_significant = op.or_(states["whole"], states["fraction"])
        mantissa = op.ite(is_significant, _shifted(mantissa, digit), mantissa)
        exponent = op.ite(states["power"], _shifted(exponent, digit), exponent)
        places = integers.add(places, integers.from_bool(states["fraction"]))
        negative = op.or_(negative, op.and_(states["sign"], is_char(char, "-")))
        falls = op.or_(falls, op.and_(states["power_sign"], is_char(char, "-")))
    valid = some(states[name] for name in (*_ENDS.split(), "end"))
    scale = integers.sub(op.ite(falls, integers.neg(exponent), exponent), places)
    return valid, mantissa, scale, negative


def _shifted(value: Term, digit: Term) -> Term:
    return integers.add(integers.mul(value, number(10)), digit)


def _is_word(path: Path, s: Text, word: str) -> Term:
    """In any case, after a sign perhaps, between blanks."""
    is_blank = method_rule("isspace", True) if s.binary else _is_blank
    blanks, places = [holds(path, char, is_blank) for char in s.chars], []
    for at in range(len(s.chars) - len(word) + 1):
        pairs = zip(s.chars[at:], word, strict=False)
        letters = [member(path, char, codes(letter + letter.upper())) for char, letter in pairs]
        sign = [op.or_(blanks[at - 1], member(path, s.chars[at - 1], codes("+-")))] if at else []
        around = *blanks[: max(at - 1, 0)], *blanks[at + len(word) :]
        places.append(every((*letters, *sign, *around)))
    return some(places)


def _scaled(path: Path, mantissa: Term, scale: Term, digits: int) -> Term:
    """Both the conversion and the division of ints round correctly, as reading a text does."""
    if path.decide(op.or_(op.equal(mantissa, ZERO), integers.less(scale, number(-_TINY - digits)))):
        return floats.ZERO
    if path.decide(integers.less(number(sys.float_info.max_10_exp), scale)):
        return floats.number(math.inf)
    if (power := fixed(path, scale)) < 0:
        return floats.int_true_divide(mantissa, number(10**-power))
    whole = integers.mul(mantissa, number(10**power))
    return (
        floats.number(math.inf) if path.decide(floats.overflows(whole)) else floats.from_int(whole)
    )


MODELS: dict[str, Model] = {"int": _int, "float": _float}
