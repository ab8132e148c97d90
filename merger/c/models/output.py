"""The printf family and other output. Output to a stream constrains nothing, but it reads its
arguments."""

from __future__ import annotations

from functools import partial

from merger.c.models.call import NO_LIMIT, Call, Model, length_of
from merger.c.models.files import check_set
from merger.c.models.strings import check_apart
from merger.c.stdio.formats import REALS, Conversion, conversions, read_format
from merger.c.stdio.printing import Printer
from merger.c.stdio.sources import is_stdin
from merger.c.stdio.text import Text, room_in
from merger.c.step import Unmodelled
from merger.c.values import NO_OBJECT, ZERO, Value, word
from merger.frontend.c.library.formats import MOST_LISTED, Listed, unlocked
from merger.terms import operators as op
from merger.terms.term import Term, constant

_FAILED = word(-1)


def _stream(call: Call, index: int | None) -> None:
    if index is not None and is_stdin(call, index):
        raise Unmodelled("stdin is written to")


def _constant(call: Call, index: int) -> int:
    """An argument that the library's own C passes."""
    return call.step.fix(call.number(index), "an argument of a library call was fixed")


def _count(length: Term) -> Term:
    return op.ite(op.ult(length, word(1 << 31)), length, _FAILED)


def _print(
    call: Call, stream: int | None, index: int, width: int = 1, unpacked: bool = False
) -> Value | None:
    _stream(call, stream)
    printer = Printer(call, index, width, unpacked)
    if call.step.site.computes:
        if width > 1:  # it fails on a stream that has had bytes, and no cell says whether one has
            call.step.trace.distrust()
        return Value(_count(printer.text().length))
    printer.check()
    return None


def _format(
    call: Call, limit: int | None, index: int, width: int = 1, unpacked: bool = False
) -> Value:
    """Into the first argument. swprintf fails if the text does not fit, and leaves it unended."""
    target = call.place(0)
    size = NO_LIMIT if limit is None else call.step.settled(call.number(limit))
    room = min(room_in(target) // width, size.high)
    printer, format_text = Printer(call, index, width, unpacked, room), call.place(index)
    characters, length = printer.text()
    if format_text.object is target.object:
        read = op.add(length_of(format_text, width=width), word(1))
        printer.strings.append((format_text, op.mul(read, word(width))))
    fits, has_room = op.ult(length, size), op.nonzero(size)
    kept = op.ite(fits, length, op.ite(has_room, op.sub(size, word(1)), ZERO))
    ends = has_room if width == 1 else op.or_(fits, op.equal(size, word(1)))
    written = op.add(kept, op.ite(ends, word(1), ZERO))
    target.check(op.mul(written, word(width)), write=True)
    for source, read in printer.strings:
        check_apart(target, op.mul(written, word(width)), source, read)
    zero = constant(0, 8 * width)
    for at, character in enumerate([*characters, zero][:room]):
        value = op.ite(op.ult(word(at), kept), character, zero)
        target.write(Value(value), at * width, op.ult(word(at), written))
    return Value(_count(length) if width == 1 else op.ite(fits, length, _FAILED))


def _listed(item: Conversion, scans: bool) -> list[Listed]:
    if scans or item.letter in "sSpn":
        kind = Listed.POINTER
    elif item.letter in REALS:
        kind = Listed.LONG_DOUBLE if item.is_long_double else Listed.LONG
    else:
        kind = Listed.LONG if item.bits == 64 and item.letter not in "cC" else Listed.INT
    return [*[Listed.STAR] * item.stars, kind][: item.takes]


def _arguments(call: Call) -> Value:
    """See source/arguments.h."""
    area, scans = call.place(3), bool(_constant(call, 2))
    given = call.step.fix(op.sub(area.extent, area.offset), "a va_list was fixed") // 8
    parts = read_format(call, 0, _constant(call, 1), given, scans)
    items = [] if isinstance(parts, Text) else conversions(parts)
    kinds = [kind for item in items for kind in _listed(item, scans)]
    if len(kinds) > MOST_LISTED:
        raise Unmodelled("a format takes very many arguments from a va_list")
    return Value(word(sum(kind << 3 * index for index, kind in enumerate(kinds))))


def fputs(call: Call, width: int = 1) -> Value:
    _stream(call, 1)
    length_of(call.place(0), width=width)
    return Value(word(1))


def fwrite(call: Call) -> Value:
    _stream(call, 3)
    count = call.number(2)
    total = op.mul(call.number(1), count)
    check_set(call.place(0), total)
    return Value(op.ite(op.nonzero(total), count, ZERO))


def fputc(call: Call, bits: int = 8) -> Value | None:
    _stream(call, 1)
    return Value(op.zext(call.number(0, bits), 32)) if call.step.site.computes else None


def perror(call: Call) -> None:
    text = call.place(0)
    if text.pointer.tag is not NO_OBJECT or call.step.trace.choose(op.nonzero(text.offset)):
        length_of(text)


def _buffering(call: Call, nullable: bool = False) -> Value:
    is_stdin(call, 0, nullable)
    return Value(ZERO)


MODELS: dict[str, Model] = {
    "printf": partial(_print, stream=None, index=0),
    "__printf_chk": partial(_print, stream=None, index=1),
    "fprintf": partial(_print, stream=0, index=1),
    "__fprintf_chk": partial(_print, stream=0, index=2),
    "wprintf": partial(_print, stream=None, index=0, width=4),
    "__wprintf_chk": partial(_print, stream=None, index=1, width=4),
    "fwprintf": partial(_print, stream=0, index=1, width=4),
    "__fwprintf_chk": partial(_print, stream=0, index=2, width=4),
    "sprintf": partial(_format, limit=None, index=1),
    "__sprintf_chk": partial(_format, limit=None, index=3),
    "snprintf": partial(_format, limit=1, index=2),
    "__snprintf_chk": partial(_format, limit=1, index=4),
    "swprintf": partial(_format, limit=1, index=2, width=4),
    "__swprintf_chk": partial(_format, limit=1, index=4, width=4),
    "__merger_arguments": _arguments,
    "__merger_print": lambda call: _print(call, 0, 3, _constant(call, 1), unpacked=True),
    "__merger_format": lambda call: _format(call, 1, 4, _constant(call, 2), unpacked=True),
    "puts": lambda call: Value(op.add(length_of(call.place(0)), word(1))),
    "perror": perror,
    "setvbuf": _buffering,
    "_IO_putc": fputc,
    **unlocked(
        {
            "fputs": fputs,
            "fputws": partial(fputs, width=4),
            "fwrite": fwrite,
            **dict.fromkeys(["putc", "fputc"], fputc),
            **dict.fromkeys(["putwc", "fputwc"], partial(fputc, bits=32)),
            "fflush": partial(_buffering, nullable=True),
        }
    ),
}
