"""The types and values of numbers, characters and strings as they are spelled."""

from __future__ import annotations

import re
from dataclasses import replace
from fractions import Fraction

from merger.frontend import limits
from merger.frontend.c.semantics import constants, floats, tree, types
from merger.frontend.c.semantics.types import Float, Integer
from merger.frontend.c.syntax.preprocess import Target
from merger.frontend.c.syntax.tokens import Span

_INTEGER = re.compile(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9][0-9]*)(u?l{0,2}|l{1,2}u)")
_DECIMAL = re.compile(r"(?=.*[.e])(\d*)\.?(\d*)(?:e([-+]?\d+))?(\w*)")
_HEXADECIMAL = re.compile(r"0x([0-9a-f]*)\.?([0-9a-f]*)p([-+]?\d+)(\w*)")
_PIECE = re.compile(r"\\([0-7]{1,3}|x[0-9a-fA-F]+|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)|([^\\]+)")
_ESCAPES = dict(zip("abfnrtveE", "\a\b\f\n\r\t\v\x1b\x1b", strict=True))
_ENCODINGS = {1: "utf-8", 2: "utf-16-le", 4: "utf-32-le"}
_RANKS = (
    (types.INT, types.UNSIGNED),
    (types.LONG, types.SIZE),
    (types.LONG_LONG, types.UNSIGNED_LONG_LONG),
)
_PREDEFINED = {
    "false": (types.BOOL, 0),
    "true": (types.BOOL, 1),
    "nullptr": (types.NULL_POINTER, 0),
}
_BEYOND_ANY_EXPONENT = 20_000


def char_type(target: Target) -> Integer:
    return Integer("char", 1, target.char_signed)


def long_double(target: Target) -> Float:
    return Float("long double", 16, target.long_double_digits)


def number(spelling: str, span: Span, target: Target) -> tree.Expression:
    if len(spelling) > limits.NUMERAL.most:
        raise span.past(limits.NUMERAL)
    if plain := _INTEGER.fullmatch(spelling):
        return _integer(plain[1], plain[2], span)
    if spelling in _PREDEFINED:
        type_, value = _PREDEFINED[spelling]
        return tree.Number(type_, span, value)
    text = spelling.lower().replace("'", "")
    if text.endswith(("wb", "wbu")):
        raise span.unsupported("_BitInt")
    if imaginary := re.fullmatch(r"(.*)[ij](f?|l)", text):
        part = number(imaginary[1] + imaginary[2], span, target)
        if not isinstance(part.type, Float):
            raise span.unsupported("a complex integer")
        return tree.Pair(types.complex_of(part.type), span, constants.zero(part.type, span), part)
    if found := _INTEGER.fullmatch(text):
        return _integer(found[1], found[2], span)
    hexadecimal = text.startswith("0x")
    found = (_HEXADECIMAL if hexadecimal else _DECIMAL).fullmatch(text)
    if not found:
        raise span.error(f"invalid number {spelling}")
    whole, fraction, exponent, suffix = found.groups()
    suffixes = {
        **dict.fromkeys(("", "d", "f64", "f32x"), types.DOUBLE),
        **dict.fromkeys(("f", "f32"), types.FLOAT),
        **dict.fromkeys(("l", "w", "f64x"), long_double(target)),
    }
    if suffix not in suffixes:
        raise span.unsupported(f"the suffix of {spelling}")
    radix, base = (16, 2) if hexadecimal else (10, 10)
    power = max(-_BEYOND_ANY_EXPONENT, min(int(exponent or 0), _BEYOND_ANY_EXPONENT))
    exact = Fraction(int(whole + fraction, radix), radix ** len(fraction)) * Fraction(base) ** power
    type_ = suffixes[suffix]
    if suffix[1:]:
        type_ = replace(type_, spelling=f"_Float{suffix[1:]}")
    return tree.Number(type_, span, floats.rounded(exact, type_.digits))


def _integer(digits: str, suffix: str, span: Span) -> tree.Number:
    value = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    for signed, unsigned in _RANKS[suffix.count("l") :]:
        if "u" not in suffix and signed.wrap(value) == value:
            return tree.Number(signed, span, value)
        if ("u" in suffix or digits[0] == "0") and unsigned.wrap(value) == value:
            return tree.Number(unsigned, span, value)
    if value >> 64:
        raise span.error(f"the constant {digits} is too large")
    return tree.Number(types.INT128, span, value)


def character(spelling: str, span: Span, target: Target) -> tree.Number:
    prefix, _, body = spelling[:-1].partition("'")
    unit = types.UNSIGNED_CHAR if prefix == "u8" else _unit(prefix, target)
    data = _encode(body, unit.size, span)
    if prefix:
        return tree.Number(unit, span, unit.wrap(int.from_bytes(data[-unit.size :], "little")))
    value = int.from_bytes(data, "big")
    return tree.Number(types.INT, span, (unit if len(data) == 1 else types.INT).wrap(value))


def string(parts: list[str], span: Span, target: Target) -> tree.String:
    pieces = [part[:-1].partition('"') for part in parts]
    unit = _unit(max(prefix for prefix, _, _ in pieces), target)
    data = b"".join(_encode(body, unit.size, span) for _, _, body in pieces) + bytes(unit.size)
    return tree.String(types.Array(unit, len(data) // unit.size), span, data)


def _unit(prefix: str, target: Target) -> Integer:
    wide = types.INT if target.wchar_signed else types.UNSIGNED
    units = {"L": wide, "u": types.UNSIGNED_SHORT, "U": types.UNSIGNED}
    if prefix == "u8" and target.c23:
        return types.UNSIGNED_CHAR
    return units.get(prefix) or char_type(target)


def _encode(body: str, size: int, span: Span) -> bytes:
    data = bytearray()
    try:
        for escape, plain in _PIECE.findall(body):
            if plain:
                raw = plain.encode("latin-1")
                data += raw if size == 1 else raw.decode("utf-8").encode(_ENCODINGS[size])
            elif escape[0] in "01234567x":
                code = int(escape[1:], 16) if escape[0] == "x" else int(escape, 8)
                data += (code % (1 << 8 * size)).to_bytes(size, "little")
            elif escape[0] in "uU":
                data += chr(int(escape[1:], 16)).encode(_ENCODINGS[size])
            else:
                data += ord(_ESCAPES.get(escape, escape)).to_bytes(size, "little")
    except ValueError:
        raise span.error("this literal has an invalid character or escape sequence") from None
    return bytes(data)
