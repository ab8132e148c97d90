"""A number on stdin as one symbol, which is spelt out only when the text is made.

Beside its value a number has flags for how the conversion ends, a count of padding, and the byte
that stops it. Every choice of these stands for a text that glibc reads in just that way, and every
way to read a text has a choice that takes no more bytes.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from merger.c.arithmetic import as_int
from merger.c.models.stdio import glibc
from merger.c.models.stdio.sources import Reader, is_readable
from merger.c.models.text import digit_count, is_among, is_digit, is_space
from merger.c.stdin import NONE, Valuation, number
from merger.engine.cells import Preference
from merger.terms import operators as op
from merger.terms.term import FALSE, TRUE, Term, constant

_SIGNS = b"+", b"-"
_SIZES = {8: "hh", 16: "h", 32: "", 64: "l"}
_INFINITY = {32: 0xFF << 23, 64: 0x7FF << 52}
_NAN = {32: 0x1FF << 22, 64: 0xFFF << 51}
_X, _NEWLINE = constant(ord("x"), 8), constant(ord("\n"), 8)


class Converted(NamedTuple):
    """`starved` says that a failure was for want of input."""

    value: Term
    succeeds: Term
    starved: Term
    out_of_range: Term = FALSE


def _padding_bits(reader: Reader) -> int:
    return reader.most.bit_length()


def _least(a: Term, b: Term) -> Term:
    return op.ite(op.slt(a, b), a, b)


def _finish(
    reader: Reader,
    size: Term,
    peeks: Term,
    stop: Term,
    render: Callable[[Valuation], bytes],
    *preferences: Preference,
    digit: Term = FALSE,
) -> None:
    """`render` leaves out a byte that was pushed back before, and the one that is now."""
    before = reader.at
    reader.advance(size, before.after(size, peeks, stop, digit))
    is_new = op.and_(reader.at.pushed, op.or_(op.not_(before.pushed), op.nonzero(size)))
    reader.piece.render = lambda value: render(value) + bytes([value(stop)] * value(is_new))
    reader.piece.preferences = lambda: preferences


def _tidy(plain: Term, fresh: Term) -> Preference:
    """In terms of a few symbols alone, since preferences get little effort."""
    return [op.and_(plain, is_among(fresh, "\n")), op.and_(plain, is_readable(fresh)), plain]


def _left(reader: Reader) -> Term:
    return op.ite(reader.at.has(0), reader.at.remaining, NONE)


def spaces(reader: Reader) -> None:
    at, left = reader.at, _left(reader)
    had = as_int(at.pushed)

    def seen(text: bytes) -> list[int]:
        rest = text[reader.step.trace.value(had) :]
        return [len(rest) - len(rest.lstrip()), *(rest.lstrip()[:1] or b"x")]

    padding, fresh = reader.draw("spaces", [_padding_bits(reader), 8], seen)
    blocked = op.and_(at.pushed, op.not_(is_space(at.ahead)))
    size = op.ite(blocked, NONE, _least(op.add(had, op.zext(padding, 32)), left))
    stop = op.ite(blocked, at.ahead, op.ite(is_space(fresh), _X, fresh))
    preference = _tidy(op.not_(op.nonzero(padding)), fresh)
    _finish(
        reader,
        size,
        TRUE,
        stop,
        lambda value: b" " * (value(size) - value(had)),
        preference,
        digit=is_digit(stop),
    )


def integer(reader: Reader, bits: int, is_signed: bool, ranges: bool) -> Converted:
    """%d or %u with no width, where no digit was pushed back.

    `odd` asks for the sign that a reader would not expect, as in -1 for the largest unsigned
    number, which can be shorter. In a failure it says that a sign was taken. With `ranges`,
    a number can be `huge`: too large for a long, which gives the nearest one.
    """
    at, left, had = reader.at, _left(reader), as_int(reader.at.pushed)
    after_sign = op.and_(at.pushed, is_among(at.ahead, "+-"))
    blocked = op.all_of([at.pushed, op.not_(after_sign), op.not_(is_space(at.ahead))])

    nines = b"9" * (19 if is_signed else 20)

    def digits(value: int, minus: bool) -> bytes:
        return b"%d" % (-value % 2**bits if minus else value)

    def text_of(value: int, odd: bool) -> bytes:
        minus = (is_signed and value >> bits - 1 == 1) != odd
        return b"-" * minus + digits(value, minus)

    def seen(text: bytes) -> list[int]:
        got = glibc.scan(text, f"%{_SIZES[bits]}{'d' if is_signed else 'u'}")
        start = reader.step.trace.value(had)
        width, stop = got.used - start, text[got.used : got.used + 1] or b"\n"
        if got.result != 1:
            odd = width > 0 and text[got.used - 1 : got.used] in _SIGNS
            return [0, odd, 0, max(width - odd, 0), *stop, 0]
        if ranges and got.out_of_range:
            odd = b"-" in text[start : got.used]
            return [1, odd, 0, width - odd - len(nines), *stop, 1]
        if start and text[:1] in _SIGNS:
            return [1, 0, got.value, width - len(digits(got.value, text[:1] == b"-")), *stop, 0]
        odd = len(text_of(got.value, False)) > width
        return [1, odd, got.value, width - len(text_of(got.value, odd)), *stop, 0]

    drawn = reader.draw("integer", [1, 1, bits, _padding_bits(reader), 8, 1], seen)
    (wanted, odd), (value, padding, fresh) = map(op.nonzero, drawn[:2]), drawn[2:5]
    huge = op.nonzero(drawn[5]) if ranges else FALSE
    zero, start = constant(0, bits), op.add(had, op.zext(padding, 32))
    negative = op.and_(op.not_(huge), op.slt(value, zero)) if is_signed else FALSE
    minus = op.ite(after_sign, is_among(at.ahead, "-"), op.ite(odd, op.not_(negative), negative))
    length = digit_count(op.ite(minus, op.sub(zero, value), value), 10)
    length = op.ite(huge, number(len(nines)), length)
    whole = op.add(start, op.add(length, as_int(op.and_(minus, op.not_(after_sign)))))
    found = op.all_of([wanted, op.not_(blocked), op.sle(whole, left)])
    if is_signed and bits == 64:  # this one saturates, where the others wrap round
        agrees = op.ite(minus, op.sle(value, zero), op.not_(negative))
        found = op.and_(found, op.or_(huge, agrees))

    takes_sign = op.all_of([odd, op.not_(blocked), op.not_(after_sign), op.slt(start, left)])
    junk = op.ite(after_sign, had, _least(op.add(start, as_int(takes_sign)), left))
    size = op.ite(found, whole, op.ite(blocked, NONE, junk))
    begun = op.any_of([found, after_sign, takes_sign])
    stop = op.ite(
        begun,
        op.ite(is_digit(fresh), _NEWLINE, fresh),
        op.ite(op.any_of([is_digit(fresh), is_space(fresh), is_among(fresh, "+-")]), _X, fresh),
    )

    def render(of: Valuation) -> bytes:
        width = max(of(size) - of(had), 0)
        if not of(found):
            return (b"-" * of(takes_sign)).rjust(width)
        if of(huge):
            return nines.zfill(width) if of(after_sign) else (b"-" * of(minus) + nines).rjust(width)
        if of(after_sign):
            return digits(of(value), bool(of(minus))).zfill(width)
        usual = text_of(of(value), False)
        return (usual if len(usual) <= width else text_of(of(value), True)).rjust(width)

    plain = op.and_(op.not_(odd), op.not_(op.nonzero(padding)))
    small = [op.between(value, -most * is_signed, most) for most in (9, 100, 30000) if bits > 8]
    preferences = [wanted], [op.not_(huge)], _tidy(plain, fresh), small[: 2 + (bits > 16)]
    _finish(reader, size, TRUE, op.ite(blocked, at.ahead, stop), render, *preferences)
    nearest = op.ite(minus, constant(-(2**63), bits), constant(2**63 - 1, bits))
    result = op.ite(huge, nearest if is_signed else constant(-1, bits), value)
    return Converted(result, found, op.and_(op.not_(begun), op.not_(reader.at.pushed)), huge)


def real(reader: Reader, bits: int) -> Converted:
    """%f or %lf with no width, where no digit was pushed back. It counts as one byte.

    A failure has `begun` if it took more than spaces. glibc pushes nothing back after "nan",
    "infinity" or a wrong letter in one of them, so whether it `looks` further is a flag too.
    """
    at, left, had = reader.at, _left(reader), as_int(reader.at.pushed)
    sign, point, in_inf, in_nan = (
        op.and_(at.pushed, is_among(at.ahead, letters)) for letters in ("+-", ".", "iI", "nN")
    )
    opened = op.any_of([sign, point, in_inf, in_nan])
    blocked = op.all_of([at.pushed, op.not_(opened), op.not_(is_space(at.ahead))])
    least = op.ite(opened, had, op.add(had, number(1)))

    def seen(text: bytes) -> list[int]:
        got, of = glibc.scan(text, "%f" if bits == 32 else "%lf"), reader.step.trace.value
        token, stop = text[: got.used].lstrip(), text[got.used : got.used + 1] or b"\n"
        looks = got.met_end or token.lstrip(b"+-")[:1] not in (b"i", b"I", b"n", b"N")
        padding = max(got.used - of(least if token else had), 0)
        return [got.result == 1, bool(token), looks, got.value, padding, *stop]

    drawn = reader.draw("real", [1, 1, 1, bits, _padding_bits(reader), 8], seen)
    (wanted, begins, looks), (raw, padding, fresh) = map(op.nonzero, drawn[:3]), drawn[3:]
    top, magnitude = op.extract(raw, bits - 1, 1), op.extract(raw, 0, bits - 1)
    infinity, minus = constant(_INFINITY[bits], bits - 1), op.nonzero(top)
    finite, nan = op.ult(magnitude, infinity), op.ult(infinity, magnitude)
    value = op.ite(nan, op.concat(top, constant(_NAN[bits], bits - 1)), raw)
    continues = [
        op.ite(minus, is_among(at.ahead, "-"), is_among(at.ahead, "+")),
        op.and_(op.not_(minus), op.ite(finite, point, op.ite(nan, in_nan, in_inf))),
        op.not_(opened),
    ]
    whole = op.add(least, op.zext(padding, 32))
    fits = op.and_(op.not_(blocked), op.sle(whole, left))
    found = op.all_of([wanted, fits, op.any_of(continues)])
    begun = op.any_of([found, opened, op.and_(begins, fits)])
    blank = op.ite(blocked, NONE, _least(op.add(had, op.zext(padding, 32)), left))
    size = op.ite(begun, _least(whole, left), blank)

    at_end = op.and_(looks, op.equal(size, left))
    in_junk = op.ite(op.or_(in_inf, in_nan), at_end, op.any_of([looks, point, op.not_(begun)]))
    peeks = op.ite(found, op.or_(finite, op.and_(op.not_(nan), at_end)), in_junk)
    starts = op.any_of([is_digit(fresh), is_space(fresh), is_among(fresh, "+-.iInN")])
    stop = op.ite(begun, op.ite(is_digit(fresh), _NEWLINE, fresh), op.ite(starts, _X, fresh))

    def render(of: Valuation) -> bytes:
        if not of(begun):
            return b" " * (of(size) - of(had))
        if not of(found):
            in_word = of(in_inf) or of(in_nan)
            return b"." * (not of(point) and not in_word) if of(peeks) else b"n?"[in_word:]
        if of(finite):
            text = _decimal(of(magnitude), bits, bool(of(point)), chr(of(stop)) in ".eExX")
        else:
            text = "nan" if of(nan) else "inf" if of(peeks) else "infinity"
        text = "-" * of(minus) + text if not of(opened) else text[1 - of(sign) :]
        return text.encode()

    preferences = [op.and_(wanted, finite), wanted], _tidy(op.not_(op.nonzero(padding)), fresh)
    _finish(reader, size, peeks, op.ite(blocked, at.ahead, stop), render, *preferences)
    return Converted(value, found, op.and_(op.not_(begun), op.not_(reader.at.pushed)))


def _decimal(magnitude: int, bits: int, from_point: bool, closed: bool) -> str:
    """The shortest that reads back exactly. No letter or point can continue a `closed` one."""
    (value,) = struct.unpack("<f" if bits == 32 else "<d", magnitude.to_bytes(bits // 8, "little"))
    if from_point:
        digits, exponent = f"{value:.16e}".replace(".", "").split("e")
        return f".{digits}e{int(exponent) + 1}"
    text = repr(value)
    if bits == 32:
        texts = (repr(float(f"{value:.{places}e}")) for places in count())
        text = next(it for it in texts if glibc.scan(it.encode(), "%f").value == magnitude)
    return text + "e0" * (closed and "e" not in text)
