"""Conversions between characters, bytes and integers."""

from __future__ import annotations

import codecs
import sys
from collections.abc import Iterator

from merger.python.models.building import bit_field, every, is_negative, plus, some, total, within
from merger.python.models.comparisons import NO, truth
from merger.python.models.operands import (
    LARGEST_C_INT,
    LAST_CHAR,
    Chars,
    alike,
    codes,
    integer,
    items,
    length,
    limits,
    literal,
    require,
    size,
    text,
)
from merger.python.models.tables import element, member
from merger.python.pure import Bool, Int, Model, Path, Pure, Raised, Text, Unmodelled
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.integers import ONE, ZERO, number
from merger.terms.term import Term

UTF8, STRICT = Text(codes("utf-8")), Text(codes("strict"))
_BIG, _ONE_BYTE, _NO_BYTES = Text(codes("big")), Int(ONE), Text((), binary=True)
_SINGLE_BYTE_LIMITS = {"ascii": 0x7F, "iso8859-1": 0xFF}
_HANDLERS = ("strict", "ignore", "replace", "surrogateescape", "surrogatepass", "backslashreplace")
_UTF8_FORMS = (
    (0x00, 0, 0x7F),
    (0xC0, 0x80, 0x7FF),
    (0xE0, 0x800, 0xFFFF),
    (0xF0, 0x10000, LAST_CHAR),
)
"""By the number of bytes that follow: the first byte's marker, and the range of characters."""


def checked(path: Path, code: Term, high: int, error: type[BaseException]) -> Term:
    require(path, integers.between(code, 0, high), error)
    return within(code, *limits(path, code, 0, high))


def byte(path: Path, value: Pure) -> Term:
    return checked(path, integer(value), 0xFF, ValueError)


def _chr(path: Path, value: Pure, /) -> Text:
    code = integer(value) if sys.version_info >= (3, 13) else size(path, value, LARGEST_C_INT)
    return Text((checked(path, code, LAST_CHAR, ValueError),))


def _ord(path: Path, value: Pure, /) -> Int:
    if len(chars := text(value).chars) != 1:
        raise Unmodelled
    return Int(chars[0])


def _bytes(path: Path, /, source: Pure, encoding: Pure = UTF8, errors: Pure = STRICT) -> Text:
    if encoding is not UTF8 and not text(source).binary:
        return _encode(path, text(source), encoding, errors)
    if encoding is not UTF8 or errors is not STRICT:
        raise Unmodelled
    if isinstance(source, Int | Bool):
        count = size(path, source)
        path.fails(is_negative(count), ValueError)
        return Text((ZERO,) * length(path, count), binary=True)
    return Text(_byte_values(path, source), binary=True)


def _byte_values(path: Path, source: Pure) -> Chars:
    if isinstance(source, Text):
        return alike(_NO_BYTES, source)
    return tuple(byte(path, item) for item in items(source))


# Encodings


def _codec(path: Path, encoding: Pure, errors: Pure) -> tuple[str, str]:
    try:
        name = codecs.lookup(literal(path, encoding)).name
    except (LookupError, ValueError):
        raise Unmodelled from None
    if (
        name not in ("utf-8", *_SINGLE_BYTE_LIMITS)
        or (handler := literal(path, errors)) not in _HANDLERS
    ):
        raise Unmodelled
    return name, handler


def _demand(path: Path, holds: Term, handler: str, error: type[BaseException]) -> None:
    """Only what the strict handler does with a fault is modelled here."""
    if handler == "strict":
        require(path, holds, error)
    elif not path.decide(holds):
        raise Unmodelled


def _is_surrogate(char: Term) -> Term:
    return integers.between(char, 0xD800, 0xDFFF)


def _narrowed(path: Path, s: Text, high: int, handler: str) -> Text:
    """Encodes or decodes, with one byte for each character."""
    chars, fits = s.chars, [integers.at_most(char, number(high)) for char in s.chars]
    if handler == "replace":
        mark = number(0xFFFD if s.binary else ord("?"))
        pairs = zip(fits, chars, strict=True)
        return Text(tuple(op.ite(fit, within(c, 0, high), mark) for fit, c in pairs), not s.binary)
    if handler == "ignore":
        chars = tuple(char for fit, char in zip(fits, chars, strict=True) if path.decide(fit))
    else:
        _demand(path, every(fits), handler, UnicodeDecodeError if s.binary else UnicodeEncodeError)
    return Text(tuple(within(char, 0, high) for char in chars), not s.binary)


def _encode(path: Path, s: Text, /, encoding: Pure = UTF8, errors: Pure = STRICT) -> Text:
    name, handler = _codec(path, encoding, errors)
    if high := _SINGLE_BYTE_LIMITS.get(name):
        return _narrowed(path, s, high, handler)
    _demand(path, op.not_(some(map(_is_surrogate, s.chars))), handler, UnicodeEncodeError)
    return Text(tuple(each for char in s.chars for each in _to_utf8(path, char)), binary=True)


def _to_utf8(path: Path, char: Term) -> Iterator[Term]:
    extra = 0
    while extra < 3 and path.decide(integers.less(number(_UTF8_FORMS[extra][2]), char)):
        extra += 1
    marker, _, high = _UTF8_FORMS[extra]
    top = integers.floordiv(char, number(1 << 6 * extra))
    yield plus(within(top, 0, high >> 6 * extra), marker)
    for place in reversed(range(extra)):
        yield plus(bit_field(char, 6 * place, 6), 0x80)


def decode(path: Path, s: Text, /, encoding: Pure = UTF8, errors: Pure = STRICT) -> Text:
    name, handler = _codec(path, encoding, errors)
    if high := _SINGLE_BYTE_LIMITS.get(name):
        return _narrowed(path, s, high, handler)
    return Text(tuple(_from_utf8(path, s.chars, handler)))


def _from_utf8(path: Path, data: Chars, handler: str) -> Iterator[Term]:
    at = 0
    while at < len(data):
        lead, extra = data[at], 0
        for threshold in (0x80, 0xE0, 0xF0):
            if path.decide(integers.less(lead, number(threshold))):
                break
            extra += 1
        rest = data[at + 1 : at + 1 + extra]
        if len(rest) < extra:
            raise Raised(UnicodeDecodeError) if handler == "strict" else Unmodelled
        marker, low, high = _UTF8_FORMS[extra]
        char = _positional([plus(lead, -marker), *(plus(each, -0x80) for each in rest)], 6)
        if extra:
            checks = [integers.between(each, 0x80, 0xBF) for each in rest]
            checks += integers.between(char, low, high), op.not_(_is_surrogate(char))
            _demand(path, every(checks), handler, UnicodeDecodeError)
        yield within(char, low, high)
        at += 1 + extra


def _positional(digits: list[Term], bits: int) -> Term:
    return total(integers.mul(d, number(1 << bits * at)) for at, d in enumerate(digits[::-1]))


# Bytes and numbers


def _order(path: Path, byteorder: Pure) -> int:
    """The step that puts the most significant byte first."""
    if (order := {"big": 1, "little": -1}.get(literal(path, byteorder))) is None:
        raise Raised(ValueError)
    return order


def _to_bytes(
    path: Path,
    value: Pure,
    /,
    length: Pure = _ONE_BYTE,
    byteorder: Pure = _BIG,
    *,
    signed: Pure = NO,
) -> Text:
    return Text(_packed(path, integer(value), size(path, length), byteorder, signed), binary=True)


def _packed(path: Path, value: Term, width: Term, byteorder: Pure, signed: Pure) -> Chars:
    order = _order(path, byteorder)
    path.fails(is_negative(width), ValueError)
    count = length(path, width)
    if not count and path.decide(op.and_(truth(signed), op.equal(value, number(-1)))):
        raise Unmodelled  # releases of CPython differ on whether this fits
    span = 1 << 8 * count
    shifted = op.ite(truth(signed), plus(value, span // 2), value)
    require(path, integers.between(shifted, 0, span - 1), OverflowError)
    return tuple(bit_field(value, 8 * at, 8) for at in range(count))[::-order]


def _from_bytes(path: Path, /, bytes: Pure, byteorder: Pure = _BIG, *, signed: Pure = NO) -> Int:
    order = _order(path, byteorder)
    data = list(_byte_values(path, bytes)[::order])
    if data:
        negative = op.and_(truth(signed), integers.less(number(0x7F), data[0]))
        data[0] = op.ite(negative, plus(data[0], -0x100), data[0])
    return Int(_positional(data, 8))


def _hex(path: Path, s: Text, /) -> Text:
    digits = codes("0123456789abcdef")
    return Text(tuple(element(path, digits, bit_field(c, at, 4)) for c in s.chars for at in (4, 0)))


def _translate(path: Path, s: Text, table: Pure, /, delete: Pure = _NO_BYTES) -> Text:
    images, unwanted = None if table is None else alike(s, table), alike(s, delete)
    if images is not None and len(images) != 0x100:
        raise Raised(ValueError)
    kept = [char for char in s.chars if not path.decide(member(path, char, unwanted))]
    return Text(tuple(element(path, images, c) if images else c for c in kept), binary=True)


MODELS: dict[str, Model] = {
    "chr": _chr,
    "ord": _ord,
    "bytes": _bytes,
    "int.to_bytes": _to_bytes,
    "int.from_bytes": _from_bytes,
}
METHODS: dict[str, Model] = {"encode": _encode, "decode": decode, "hex": _hex}
BYTES_METHODS: dict[str, Model] = {"translate": _translate}
