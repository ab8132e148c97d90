"""Output constrains nothing, but it reads its arguments."""

from __future__ import annotations

import re

from merger.c.arithmetic import concretely
from merger.c.models.call import NO_LIMIT, Call, Model, length_of, walk
from merger.c.step import Unmodelled
from merger.c.values import ZERO, Value, word
from merger.engine import operators as op
from merger.engine.terms import Term

_CONVERSION = re.compile(rb"%[-+ #0'I]*(\*?)\d*(?:\.(\*|\d*))?([hlLqjzZt]*)(.?)", re.DOTALL)
_COUNTED = "the number of bytes printed is used, so what is printed was fixed to one value"


def _stream(call: Call, index: int) -> None:
    """A bad stream would crash the call."""
    for term in call.step.operand(index + 1).parts:
        call.step.fix(term, "the stream that is written to was fixed to one value")


def _fixed_text(call: Call, index: int, most: Term, reason: str) -> bytes:
    text = bytearray()
    for row in walk([call.place(index)], op.nonzero, most):
        text.append(call.step.fix(row.bytes[0], reason))
        if not text[-1]:
            break
    return bytes(text).rstrip(b"\0")


def _print(call: Call, format_index: int) -> None:
    step, index = call.step, format_index + 1
    if format_index:
        _stream(call, 0)
    text = _fixed_text(call, format_index, NO_LIMIT, "a format that depends on input was fixed")
    for width, precision, size, letter in (m.groups() for m in _CONVERSION.finditer(text)):
        index += bool(width)
        star, index = index, index + (precision == b"*")
        if letter == b"%":
            continue
        plain = letter and letter in b"diouxXcpeEfFgGaAs" and (letter, size) != (b"s", b"l")
        if not plain or index + 1 >= len(step.site.operands):
            raise Unmodelled("a format has a conversion that is not checked")
        if letter == b"s":
            most = NO_LIMIT if precision is None else _precision(call, precision, star)
            if step.site.computes:
                _fixed_text(call, index, most, _COUNTED)
            else:
                length_of(call.place(index), most)
        index += 1
    if step.site.computes:
        concretely(step, range(1, len(step.site.operands)), _COUNTED)


def _precision(call: Call, written: bytes, index: int) -> Term:
    if written != b"*":
        return word(int(written or 0))
    given = op.sext(call.number(index, 32), 64)
    return op.ite(op.slt(given, ZERO), NO_LIMIT, given)


def fputs(call: Call) -> Value:
    _stream(call, 1)
    length_of(call.place(0))
    return Value(word(1))


def fwrite(call: Call) -> Value:
    _stream(call, 3)
    count = call.number(2)
    total = op.mul(call.number(1), count)
    call.place(0).check(total)
    return Value(op.ite(op.nonzero(total), count, ZERO))


def fputc(call: Call) -> Value | None:
    _stream(call, 1)
    return Value(op.zext(call.number(0, 8), 32)) if call.step.site.computes else None


def fflush(call: Call) -> Value:
    _stream(call, 0)
    return Value(ZERO)


MODELS: dict[str, Model] = {
    "printf": lambda call: _print(call, 0),
    "fprintf": lambda call: _print(call, 1),
    "puts": lambda call: Value(op.add(length_of(call.place(0)), word(1))),
    "fputs": fputs,
    "fwrite": fwrite,
    "putc": fputc,
    "fputc": fputc,
    "fflush": fflush,
}
