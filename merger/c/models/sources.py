"""Calls that deliver input other than stdin, and the other primitives of `library/system.py`."""

from __future__ import annotations

from collections.abc import Sequence

from merger.c.inputs import Blob, draw_between, draw_blob, draw_float, draw_value
from merger.c.memory.contents import largest
from merger.c.models.call import Call, Model, find, walk
from merger.c.models.heap import allocate_local
from merger.c.step import CStep
from merger.c.values import ZERO, Value, word
from merger.debugger.c.given import FILE
from merger.debugger.c.protocol import LONGEST_STDIN
from merger.engine.tree import Preference
from merger.frontend.c import ir
from merger.frontend.c.library import Effects
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import TRUE, Term, constant, signed, symbol

_NEWLINE, _NUL, _LETTER = (constant(byte, 8) for byte in b"\n\0a")
_SHORT = (0, 1, 2, 3, 4, 6, 12, 24)
_MOST_TIDIED = 64


def source(call: Call, external: ir.External, effects: Effects) -> Value:
    step, name, scalar = call.step, external.name, external.result or ir.INT
    out = call.place(0) if effects.writes else None
    if out and out.object:
        out.check(word(scalar.size), write=True)
    if scalar.kind == "float":
        return Value(draw_float(step, name, scalar, seen_number(step)))
    bits = min(effects.source_bits or scalar.bits, scalar.bits)
    value = Value(draw_value(step, name, scalar, bits, seen_number(step)))
    if out:
        out.write(value)
    return value


def seen_number(step: CStep) -> int:
    seen = step.seen_result()
    return seen if isinstance(seen, int) else 0


def _constant(call: Call, index: int) -> int:
    """An argument that the library gives as a constant."""
    return signed(call.step.settled(call.number(index)).low, 64)


def _name(call: Call, index: int) -> list[Term]:
    return [fold(row.bytes[0]) for row in walk([call.place(index)], op.nonzero)]


def literal(call: Call, index: int) -> str:
    return bytes(letter.low for letter in _name(call, index)).rstrip(b"\0").decode()


def _fresh_bytes(step: CStep, count: int) -> list[Term]:
    return [symbol(("bytes", step.where, step.key, index), 8) for index in range(count)]


def _fresh_length(step: CStep, most: int) -> Term:
    """It has room for a value above `most`."""
    return symbol(("length", step.where, step.key), (most + 1).bit_length())


def _tidy(length: Term, data: Sequence[Term], lines: bool) -> list[Preference]:
    """Short and printable, as far as the path allows."""
    preferences: list[Preference] = [
        [op.sle(length, word(most)) for most in _SHORT if most < len(data)]
    ]
    for index, byte in enumerate(data[:_MOST_TIDIED]):
        printable = op.or_(op.sle(length, word(index)), op.between(byte, 32, 126))
        preferences.append([printable, *[op.equal(byte, _NEWLINE)] * lines])
    return preferences


def _draw(call: Call) -> Value:
    name = literal(call, 0)
    least, most, seen = _constant(call, 1), _constant(call, 2), signed(seen_number(call.step), 64)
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

    def preferences() -> list[Preference]:
        plain = (op.or_(op.equal(byte, _NUL), op.between(byte, 32, 126)) for byte in data[:256])
        return [[op.all_of(plain)]]

    draw_blob(step, data, Blob(None, name, fold(count), data), preferences)
    target.write_bytes(data, [op.ult(word(index), count) for index in range(most)])


def _receive(call: Call) -> Value:
    step, target, wanted = call.step, call.place(0), call.step.settled(call.number(1))
    most = min(call.stdin.bound, wanted.high)
    raw, data = _fresh_length(step, most), _fresh_bytes(step, most)
    arrives = op.and_(op.ule(raw, constant(most, raw.sort)), op.ule(op.zext(raw, 64), wanted))
    count = op.ite(arrives, raw, constant(0, raw.sort))
    length = op.ite(arrives, op.zext(raw, 64), word(-1))
    blob = Blob(None, [constant(letter, 8) for letter in b"recv"], fold(length), data)
    draw_blob(step, [raw, *data], blob, lambda: [[fold(arrives)], *_tidy(blob.length, data, True)])
    target.check(op.zext(count, 64), write=True)
    target.write_bytes(data, [op.ult(constant(index, raw.sort), count) for index in range(most)])
    return Value(length)


def _named_input(call: Call) -> Value:
    """The buffer is the library's own, and large enough."""
    step, name, target = call.step, _name(call, 3), call.place(0)
    most, kind = _constant(call, 1), _constant(call, 2)
    raw, fresh = _fresh_length(step, most), _fresh_bytes(step, most)
    # Text may be absent, which a count of zero stands for, and it holds no zero byte.
    is_text = kind != FILE
    top = constant(most + is_text, raw.sort)
    count = op.ite(op.ult(raw, top), raw, top)
    length = op.sub(op.zext(count, 64), word(is_text))
    data = [op.ite(op.nonzero(byte), byte, _LETTER) for byte in fresh] if is_text else fresh
    blob = Blob(kind, name, length, data)
    draw_blob(step, [raw, *fresh], blob, lambda: _tidy(length, data, not is_text))
    there = (op.ult(constant(index + is_text, raw.sort), count) for index in range(most))
    padded = [op.ite(is_there, byte, _NUL) for is_there, byte in zip(there, data, strict=True)]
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


def _each_value(call: Call) -> Value:
    term, trace = call.number(0), call.step.trace
    value = word(trace.value(term))
    trace.choose(op.equal(term, value))
    return Value(value)


def _argument_block(call: Call) -> None:
    allocate_local(call.step, call.objects, call.number(0))


MODELS: dict[str, Model] = {
    "__merger_draw": _draw,
    "__merger_input_bytes": _input_bytes,
    "__merger_receive": _receive,
    "__merger_named_input": _named_input,
    "__merger_argument_block": _argument_block,
    "__merger_argv_block": _argument_block,
    "__merger_beyond": lambda call: call.step.trace.abandon(literal(call, 0)),
    "__merger_each_value": _each_value,
    "__merger_check_read": lambda call: call.place(0).check(call.number(1)),
    "__merger_line_length": _line_length,
    "__merger_ascii_prefix": _ascii_prefix,
    "__merger_parse_address": _parse_address,
}
