"""The printf family and other output. Output to a stream constrains nothing, but it reads its
arguments."""

from __future__ import annotations

from enum import IntEnum
from functools import partial

from merger.c.models.call import NO_LIMIT, Call, Model, length_of
from merger.c.models.primitives import check_set
from merger.c.models.stdio.formats import REALS, Conversion, conversions, read_format
from merger.c.models.stdio.printing import Printer
from merger.c.models.stdio.sources import is_stdin
from merger.c.models.strings import check_apart
from merger.c.models.text import Text
from merger.c.step import Unmodelled
from merger.c.values import NO_OBJECT, ZERO, Value, word
from merger.terms import operators as op
from merger.terms.term import Term, constant

_FAILED = word(-1)
# How arguments.h takes an argument from a va_list, and how many it can take.
_Listed = IntEnum("_Listed", "INT LONG POINTER STAR LONG_DOUBLE")
_MOST_LISTED = 12


def _check_stream(call: Call) -> None:
    if call.effects.stream is not None and is_stdin(call, call.effects.stream):
        raise Unmodelled("stdin is written to")


def _count(length: Term) -> Term:
    return op.ite(op.ult(length, word(1 << 31)), length, _FAILED)


def _print(call: Call, width: int = 1) -> Value | None:
    _check_stream(call)
    printer = Printer(call, width)
    if call.step.site.computes:
        if width > 1:  # it fails on a stream that has had bytes, and no cell says whether one has
            call.step.trace.distrust()
        return Value(_count(printer.text().length))
    printer.check()
    return None


def _format(call: Call, width: int = 1, limited: bool = True) -> Value:
    """Into the first argument. swprintf fails if the text does not fit, and leaves it unended."""
    target = call.place(0)
    size = call.step.settled(call.number(1)) if limited else NO_LIMIT
    capacity = min(target.capacity() // width, size.high)
    printer = Printer(call, width, capacity)
    format_text = call.place(printer.arguments.format)
    characters, length = printer.text()
    if format_text.object is target.object:
        read = op.add(length_of(format_text, width=width), word(1))
        printer.strings.append((format_text, op.mul(read, word(width))))
    fits, has_space = op.ult(length, size), op.nonzero(size)
    kept = op.ite(fits, length, op.ite(has_space, op.sub(size, word(1)), ZERO))
    ends = has_space if width == 1 else op.or_(fits, op.equal(size, word(1)))
    written = op.add(kept, op.ite(ends, word(1), ZERO))
    target.check(op.mul(written, word(width)), write=True)
    for source, read in printer.strings:
        check_apart(target, op.mul(written, word(width)), source, read)
    zero = constant(0, 8 * width)
    for at, character in enumerate([*characters, zero][:capacity]):
        value = op.ite(op.ult(word(at), kept), character, zero)
        target.write(Value(value), at * width, op.ult(word(at), written))
    return Value(_count(length) if width == 1 else op.ite(fits, length, _FAILED))


def _listed(item: Conversion, scans: bool) -> list[_Listed]:
    if scans or item.letter in "sSpn":
        kind = _Listed.POINTER
    elif item.letter in REALS:
        kind = _Listed.LONG_DOUBLE if item.is_long_double else _Listed.LONG
    else:
        kind = _Listed.LONG if item.bits == 64 and item.letter not in "cC" else _Listed.INT
    return [*[_Listed.STAR] * item.stars, kind][: item.takes]


def _arguments(call: Call) -> Value:
    area, scans = call.place(3), bool(call.constant(2))
    given = call.step.fix(op.sub(area.extent, area.offset), "a va_list was fixed") // 8
    parts = read_format(call, 0, call.constant(1), given, scans)
    items = [] if isinstance(parts, Text) else conversions(parts)
    kinds = [kind for item in items for kind in _listed(item, scans)]
    if len(kinds) > _MOST_LISTED:
        raise Unmodelled("a format takes very many arguments from a va_list")
    return Value(word(sum(kind << 3 * index for index, kind in enumerate(kinds))))


def fputs(call: Call, width: int = 1) -> Value:
    _check_stream(call)
    length_of(call.place(0), width=width)
    return Value(word(1))


def fwrite(call: Call) -> Value:
    _check_stream(call)
    count = call.number(2)
    total = op.mul(call.number(1), count)
    check_set(call.place(0), total)
    return Value(op.ite(op.nonzero(total), count, ZERO))


def fputc(call: Call, bits: int = 8) -> Value | None:
    _check_stream(call)
    return Value(op.zext(call.number(0, bits), 32)) if call.step.site.computes else None


def perror(call: Call) -> None:
    text = call.place(0)
    if text.pointer.tag is not NO_OBJECT or call.step.trace.choose(op.nonzero(text.offset)):
        length_of(text)


def _buffering(call: Call, nullable: bool = False) -> Value:
    is_stdin(call, 0, nullable)
    return Value(ZERO)


MODELS: dict[str, Model] = {
    "printf __printf_chk fprintf __fprintf_chk": _print,
    "wprintf __wprintf_chk fwprintf __fwprintf_chk": partial(_print, width=4),
    "sprintf __sprintf_chk": partial(_format, limited=False),
    "snprintf __snprintf_chk": _format,
    "swprintf __swprintf_chk": partial(_format, width=4),
    "__merger_arguments": _arguments,
    "__merger_print": lambda call: _print(call, call.constant(1)),
    "__merger_format": lambda call: _format(call, call.constant(2)),
    "puts": lambda call: Value(op.add(length_of(call.place(0)), word(1))),
    "perror": perror,
    "fputs": fputs,
    "fputws": partial(fputs, width=4),
    "fwrite": fwrite,
    "fputc": fputc,
    "fputwc": partial(fputc, bits=32),
    "setvbuf": _buffering,
    "fflush": partial(_buffering, nullable=True),
}
