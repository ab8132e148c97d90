"""The scanf family."""

from __future__ import annotations

import errno
from functools import partial

from merger.c.arithmetic import as_int
from merger.c.models.call import NO_LIMIT, Call, Model, walk
from merger.c.models.stdio.formats import UNCHECKED, Arguments, read_format
from merger.c.models.stdio.scanner import Scanner
from merger.c.models.stdio.sources import Reader, Source, String
from merger.c.models.strings import check_apart
from merger.c.models.text import Text, counted
from merger.c.stdin import NONE
from merger.c.step import Unmodelled
from merger.c.values import ZERO, Value, word
from merger.terms import operators as op
from merger.terms.term import TRUE, Term, constant


def _scan(call: Call, source: Source, width: int = 1) -> Value:
    """Its hazards are the last before the call assigns. In an `unpacked` call, the address of errno
    comes before the va_list."""
    arguments = Arguments(call)
    error = call.place(arguments.format - 2) if arguments.unpacked else None
    parts = read_format(call, arguments.format, width, arguments.given, scans=True)
    assert not isinstance(parts, Text)
    if width > 1 and not str(parts).isascii():
        raise Unmodelled(UNCHECKED)
    text = call.place(0) if isinstance(source, String) else None
    scanner = Scanner(source, wide=width > 1, ranges=bool(error and error.tracked))
    scanner.scan(parts)
    if call.step.trace.choose(scanner.unsure):
        call.step.trace.abandon(
            "scanf meets a very long numeral, or a wide character outside ASCII"
        )
    targets = [call.place(arguments.take(as_pointer=True)) for _ in scanner.stored]
    for target, (values, when) in zip(targets, scanner.stored, strict=True):
        each = word(values[0].sort // 8) if values else ZERO
        target.check(written := op.mul(counted(when, 64), each), write=True)
        if text and isinstance(source, String):
            read = op.mul(op.add(op.zext(source.length, 64), word(1)), word(width))
            check_apart(target, written, text, read)
    for target, (values, when) in zip(targets, scanner.stored, strict=True):
        capacity = target.capacity()
        for at, (value, condition) in enumerate(zip(values, when, strict=True)):
            if (at + 1) * (size := value.sort // 8) <= capacity:
                target.write(Value(value), at * size, condition)
    if error:
        error.write(Value(constant(errno.ERANGE, 32)), when=scanner.out_of_range)
    return Value(scanner.result)


def _from_stream(call: Call, stream: int | None) -> Value:
    reader = Reader(call, stream)
    result = _scan(call, reader)
    reader.finish()
    return result


def _string(call: Call, width: int, length: Term | None = None) -> String:
    """The first argument, up to its terminator or for `length` bytes. All of it is read."""
    step, place = call.step, call.place(0)
    if length is None:
        rows = walk([place], op.nonzero, NO_LIMIT, width)
    else:
        rows = walk([place], lambda byte: TRUE, length)
    characters, inside, so_far = [], [], TRUE
    for row in rows:
        character = step.settled(row.bytes[0])
        so_far = op.and_(so_far, op.nonzero(character) if length is None else row.allowed)
        inside.append(so_far)
        if width > 1:
            is_ascii = op.ult(character, constant(128, 32))
            character = op.ite(is_ascii, op.extract(character, 0, 8), constant(128, 8))
        characters.append(character)
    return String(step, characters, step.settled(counted(inside, 32)))


def _from_string(call: Call, width: int) -> Value:
    return _scan(call, _string(call, width), width)


def _from_memory(call: Call) -> Value:
    """See scanning.c. The two results are locals of that function, so they need no check."""
    used, met_end = call.place(2), call.place(3)
    source = _string(call, 1, call.number(1))
    result = _scan(call, source)
    used.write(Value(op.zext(source.used_in_all, 64)))
    met_end.write(Value(as_int(op.slt(source.end.remaining, NONE))))
    return result


MODELS: dict[str, Model] = {
    "scanf": partial(_from_stream, stream=None),
    "fscanf __merger_scan_stream": partial(_from_stream, stream=0),
    "sscanf": partial(_from_string, width=1),
    "swscanf": partial(_from_string, width=4),
    "__merger_scan_string": lambda call: _from_string(call, call.constant(1)),
    "__merger_scan_memory": _from_memory,
}
