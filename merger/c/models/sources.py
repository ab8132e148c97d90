"""Calls that deliver input other than stdin, and the other primitives of `library/system.py`."""

from __future__ import annotations

from collections.abc import Sequence

from debugger.c.given import FILE
from debugger.c.protocol import LONGEST_STDIN
from frontend.c import ir
from frontend.c.library import Effects
from merger.c.contents import largest
from merger.c.inputs import Blob, draw_between, draw_blob, draw_float, draw_value
from merger.c.models.call import Call, Model, find, walk
from merger.c.models.heap import allocate_local
from merger.c.step import CStep
from merger.c.values import ZERO, Value, word
from merger.engine import operators as op
from merger.engine.rewrite import fold
from merger.engine.terms import TRUE, Term, constant, signed, symbol
from merger.engine.tree import Wish

_NEWLINE, _NUL = constant(ord("\n"), 8), constant(0, 8)
_SHORT = (1, 2, 3, 4, 6, 12, 24)


def source(call: Call, external: ir.External, effects: Effects) -> Value:
    step, name, scalar = call.step, external.name, external.result or ir.INT
    out = call.place(0) if effects.writes else None
    if out and out.object:
        out.check(word(scalar.size), write=True)
    if scalar.kind == "float":
        return Value(draw_float(step, name, scalar, _seen(step)))
    bits = min(effects.source_bits or scalar.bits, scalar.bits)
    value = Value(draw_value(step, name, scalar, bits, _seen(step)))
    if out:
        out.write(value)
    return value


def _seen(step: CStep) -> int:
    seen = step.seen_result()
    return seen if isinstance(seen, int) else 0


def _constant(call: Call, index: int) -> int:
    """An argument that the library gives as a constant."""
    return signed(call.step.settled(call.number(index)).low, 64)


def _name(call: Call, index: int) -> list[Term]:
    return [fold(row.bytes[0]) for row in walk([call.place(index)], op.nonzero)]


def _literal(call: Call, index: int) -> str:
    return bytes(letter.low for letter in _name(call, index)).rstrip(b"\0").decode()


def _fresh_bytes(step: CStep, count: int) -> list[Term]:
    return [symbol(("bytes", step.where, step.key, index), 8) for index in range(count)]


def _fresh_length(step: CStep, most: int) -> Term:
    """It has room for a value above `most`."""
    return symbol(("length", step.where, step.key), (most + 1).bit_length())


def _tidy(length: Term, data: Sequence[Term], lines: bool) -> list[Wish]:
    """Short and printable, as far as the path allows."""
    each = [
        op.any_of(
            [op.sle(length, word(index)), op.between(byte, 32, 126)]
            + [op.equal(byte, _NEWLINE)] * lines
        )
        for index, byte in enumerate(data)
    ]
    short = [op.sle(length, word(most)) for most in (0, *_SHORT) if most < len(data)]
    printable = op.all_of(each)
    return [[*(op.and_(printable, wish) for wish in short), printable, *short]]


def _draw(call: Call) -> Value:
    name = _literal(call, 0)
    least, most, seen = _constant(call, 1), _constant(call, 2), signed(_seen(call.step), 64)
    return Value(draw_between(call.step, name, least, most, min(max(seen, least), most)))


def _input_bytes(call: Call) -> None:
    step, name = call.step, _name(call, 2)
    target, count = call.place(0), step.settled(call.number(1))
    target.check(count, write=True)
    if target.object is None:  # so the count is zero
        return draw_blob(step, [], Blob(None, name, ZERO, []), tuple)
    if (most := min(largest(step, count), largest(step, target.extent))) > LONGEST_STDIN:
        most = LONGEST_STDIN
        step.trace.restrict(op.ule(count, word(most)), f"an input can be larger than {most} bytes")
    data = _fresh_bytes(step, most)

    def wishes() -> list[Wish]:
        plain = (op.or_(op.equal(byte, _NUL), op.between(byte, 32, 126)) for byte in data[:256])
        return [[op.all_of(plain)]]

    draw_blob(step, data, Blob(None, name, fold(count), data), wishes)
    target.write_bytes(data, [op.ult(word(index), count) for index in range(most)])


def _receive(call: Call) -> Value:
    step, target, wanted = call.step, call.place(0), call.step.settled(call.number(1))
    most = min(call.stdin.bound, wanted.high)
    raw, data = _fresh_length(step, most), _fresh_bytes(step, most)
    count = op.zext(raw, 64)
    arrives = op.and_(op.ule(count, word(most)), op.ule(count, wanted))
    length = op.ite(arrives, count, word(-1))
    name = [constant(letter, 8) for letter in b"recv"]
    blob = Blob(None, name, fold(length), data)
    draw_blob(step, [raw, *data], blob, lambda: [[fold(arrives)], *_tidy(blob.length, data, True)])
    target.check(op.ite(arrives, count, ZERO), write=True)
    target.write_bytes(data, [op.and_(arrives, op.ult(word(i), count)) for i in range(most)])
    return Value(length)


def _named_input(call: Call) -> Value:
    """The buffer is the library's own, and large enough."""
    step, name, target = call.step, _name(call, 3), call.place(0)
    most, kind = _constant(call, 1), _constant(call, 2)
    raw, fresh = _fresh_length(step, most), _fresh_bytes(step, most)
    top = word(most + (kind != FILE))
    length = op.ite(op.ult(op.zext(raw, 64), top), op.zext(raw, 64), top)
    data = fresh
    if kind != FILE:  # it may be absent, and holds no zero
        length = op.sub(length, word(1))
        data = [op.ite(op.nonzero(byte), byte, constant(ord("a"), 8)) for byte in fresh]
    blob = Blob(kind, name, length, data)
    draw_blob(step, [raw, *fresh], blob, lambda: _tidy(length, data, kind == FILE))
    padded = [op.ite(op.slt(word(index), length), byte, _NUL) for index, byte in enumerate(data)]
    target.write_bytes(padded, [TRUE] * most)
    return Value(length)


def _line_length(call: Call) -> Value:
    most = call.number(1)
    passed = find(call.place(0), lambda byte: op.unequal(byte, _NEWLINE), most).index
    return Value(op.ite(op.ult(passed, most), op.add(passed, word(1)), passed))


def _ascii_prefix(call: Call) -> Value:
    return Value(find(call.place(0), lambda byte: op.between(byte, 0, 127), call.number(1)).index)


def _parse_address(call: Call) -> None:
    step = call.step
    for row in walk([call.place(0)], op.nonzero):
        if not step.fix(row.bytes[0], "the text of a network address was fixed to one value"):
            break
    step.fix(call.number(1, 32), "the family of a network address was fixed to one value")
    step.copy_result()


def _argument_block(call: Call) -> None:
    allocate_local(call.step, call.objects, call.number(0))


MODELS: dict[str, Model] = {
    "__merger_draw": _draw,
    "__merger_input_bytes": _input_bytes,
    "__merger_receive": _receive,
    "__merger_named_input": _named_input,
    "__merger_argument_block": _argument_block,
    "__merger_argv_block": _argument_block,
    "__merger_beyond": lambda call: call.step.trace.abandon(_literal(call, 0)),
    "__merger_check_read": lambda call: call.place(0).check(call.number(1)),
    "__merger_line_length": _line_length,
    "__merger_ascii_prefix": _ascii_prefix,
    "__merger_parse_address": _parse_address,
}
