"""Calls that deliver input other than stdin: values, the outcomes of calls, and blocks of bytes."""

from __future__ import annotations

import errno
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from merger.c.inputs import Answer, Blob, Drawn, float_bits
from merger.c.memory.contents import largest
from merger.c.models.call import Call, Model
from merger.c.reals import preferences_for
from merger.c.stdin import NONE, number
from merger.c.step import CStep
from merger.c.values import ZERO, Value, word
from merger.debugger.c.given import FILE
from merger.debugger.c.protocol import LONGEST_STDIN
from merger.engine.cells import Input, Preference
from merger.frontend.c import ir
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import TRUE, Term, constant, signed, symbol

_LONG = ir.Scalar("int", 8, True)
_NEWLINE, _NUL, _LETTER = (constant(byte, 8) for byte in b"\n\0a")
_QUOTA_BIT = 63  # see QUOTA in files.h
# What a witness tries first, so that it is easy to read.
_SMALL, _SHORT = (1, 100, 30000), (0, 1, 2, 3, 4, 6, 12, 24)
_LIKELIEST_ERRORS = 0, errno.ENOENT, errno.ENOSPC, errno.EACCES, errno.EIO
_MOST_TIDIED = 64  # each byte costs a query

_Preferences = Callable[[], Sequence[Preference]]


def _fresh(step: CStep, name: str, bits: int, *index: int) -> Term:
    return symbol((name, step.where, step.key, *index), bits)


def _record(
    call: Call,
    fresh: Term,
    detail: object,
    preferences: _Preferences,
    of_result: Callable[[int], int] = int,
) -> None:
    """`of_result` gives the symbol's value from the number that the call has returned."""
    values = (of_result(call.seen) for _ in range(1))
    call.step.trace.input(Input(call.step.key, [fresh], detail, preferences), values)


# Values


def source(call: Call, external: ir.External) -> Value:
    """A fresh result, in which only the low `source_bits` can be set."""
    step, name, scalar = call.step, external.name, external.result or ir.INT
    out = call.place(0) if call.effects.writes else None
    if out and out.object:
        out.check(word(scalar.size), write=True)
    if scalar.kind == "float":
        return _real(call, name, scalar)
    fresh = _fresh(step, name, min(call.effects.source_bits or scalar.bits, scalar.bits))
    value = op.zext(fresh, scalar.bits)

    def preferences() -> list[Preference]:
        if fresh.sort <= 8:
            return []
        return [[op.between(value, -most * scalar.signed, most) for most in _SMALL]]

    _record(call, fresh, Drawn(name, value, scalar), preferences)
    if out:
        out.write(Value(value))
    return Value(value)


def _real(call: Call, name: str, scalar: ir.Scalar) -> Value:
    """Any value, but a NaN has no payload, which text would not carry."""
    fresh, top = _fresh(call.step, name, scalar.bits), scalar.bits - 1
    infinity, nan = (constant(float_bits(it, scalar.bits), top) for it in (math.inf, math.nan))
    magnitude, sign = op.extract(fresh, 0, top), op.extract(fresh, top, 1)
    value = op.ite(op.ult(infinity, magnitude), op.concat(sign, nan), fresh)
    _record(call, fresh, Drawn(name, value, scalar), lambda: preferences_for(fresh))
    return Value(value)


def _draw(call: Call) -> Value:
    """The nearer to zero, the better."""
    name, least, most = call.literal(0), call.constant(1), call.constant(2)
    fresh = _fresh(call.step, name, max(1, (most - least).bit_length()))
    span = constant(most - least, fresh.sort)
    value = op.add(word(least), op.zext(op.ite(op.ult(span, fresh), span, fresh), 64))

    def preferences() -> list[Preference]:
        return [[op.between(value, -size, size) for size in (0, *_SMALL)]]

    def of_result(seen: int) -> int:
        return min(max(signed(seen, 64), least), most) - least

    _record(call, fresh, Drawn(name, value, _LONG), preferences, of_result)
    return Value(value)


def _drawn(call: Call, fresh: Term, value: Term, *preferences: Preference) -> Value:
    drawn = Drawn(call.literal(0), fold(value), _LONG)
    _record(call, fresh, drawn, lambda: preferences)
    return Value(value)


def _answer(call: Call) -> Value:
    fresh = _fresh(call.step, call.literal(0), 64)
    least, most, usual = map(call.number, (1, 2, 3))
    value = op.ite(op.and_(op.ule(least, fresh), op.ule(fresh, most)), fresh, usual)
    near = (op.ule(op.sub(value, least), word(distance)) for distance in (0, *_SMALL))
    return _drawn(call, fresh, value, [fold(it) for it in (op.equal(value, usual), *near)])


def _one_of(call: Call) -> Value:
    fresh, usual = _fresh(call.step, call.literal(0), 7), op.zext(call.number(3, 32), 64)
    bits = op.concat(call.number(2), call.number(1))
    is_member = op.nonzero(op.extract(op.lshr(bits, op.zext(fresh, 128)), 0, 1))
    value = op.ite(is_member, op.zext(fresh, 64), usual)
    return _drawn(call, fresh, value, [fold(op.equal(value, usual))])


def _is_fixed(call: Call) -> Value:
    """Only the engine knows, so the run is told as if it were input."""
    fresh = _fresh(call.step, call.literal(0), 1)
    is_fixed = call.step.trace.is_concrete(call.step.settled(call.number(1)))
    _drawn(call, fresh, op.zext(fresh, 64))
    call.step.trace.assume(op.equal(fresh, constant(is_fixed, 1)))
    return Value(word(is_fixed))


# Outcomes of numbered calls


def _question(call: Call) -> str:
    """The number is no part of the state: it only tells a run which call the answer is for."""
    return call.literal(0).replace("#", f"#{call.step.seen(2)}")


def _amount(call: Call) -> Value:
    step, question, most = call.step, _question(call), call.step.settled(call.number(2))
    if most is ZERO:
        return Value(ZERO)
    fresh = _fresh(step, "answer", max(largest(step, most).bit_length(), 1))
    value = op.ite(op.ule(op.zext(fresh, 64), most), op.zext(fresh, 64), ZERO)
    preference = [op.ule(fold(value), word(small)) for small in (0, 1, 100)]
    _record(call, fresh, Answer(question, fold(value)), lambda: [preference])
    return Value(value)


def _error(call: Call) -> Value:
    step, question, errors = call.step, _question(call), call.step.settled(call.number(2))
    if errors is ZERO:
        return Value(NONE)
    bit = _fresh(step, "error", 6)
    is_possible = op.nonzero(op.extract(op.lshr(errors, op.zext(bit, 64)), 0, 1))
    is_quota = op.equal(bit, constant(_QUOTA_BIT, 6))
    value = op.ite(is_possible, op.ite(is_quota, number(errno.EDQUOT), op.zext(bit, 32)), NONE)
    preference = [op.equal(fold(value), number(error)) for error in _LIKELIEST_ERRORS]
    answer = Answer(question, fold(value))
    _record(call, bit, answer, lambda: [preference], partial(min, _QUOTA_BIT))
    return Value(value)


# Blocks of bytes


def _fresh_bytes(step: CStep, count: int) -> list[Term]:
    return [_fresh(step, "bytes", 8, index) for index in range(count)]


def _fresh_length(step: CStep, most: int) -> Term:
    """It can hold a value above `most`."""
    return _fresh(step, "length", (most + 1).bit_length())


def _record_blob(step: CStep, symbols: list[Term], blob: Blob, preferences: _Preferences) -> None:
    step.trace.input(Input(step.key, symbols, blob, preferences), _met(step, symbols, blob))


def _met(step: CStep, symbols: list[Term], blob: Blob) -> Iterator[int]:
    """A run that was given nothing for `blob` has met the one whose symbols are all zero."""
    trace = step.trace
    was_given = any(item.name == step.key for item in trace.inputs)
    values = [trace.value(fresh) if was_given else 0 for fresh in symbols]
    if (data := next(step.run.blobs, None)) is not None:
        length = [len(data) + (blob.kind not in (None, FILE))] * (len(symbols) - len(blob.bytes))
        values = [*length, *data, *values][: len(symbols)]
    yield from values


def _tidy(length: Term, data: Sequence[Term], lines: bool) -> list[Preference]:
    """Short and printable, as far as the path allows."""
    preferences: list[Preference] = [
        [op.sle(length, word(most)) for most in _SHORT if most < len(data)]
    ]
    for index, byte in enumerate(data[:_MOST_TIDIED]):
        printable = op.or_(op.sle(length, word(index)), op.between(byte, 32, 126))
        preferences.append([printable, *[op.equal(byte, _NEWLINE)] * lines])
    return preferences


def _input_bytes(call: Call) -> None:
    step, name = call.step, list(map(fold, call.letters(2)))
    target, count = call.place(0), step.settled(call.number(1))
    target.check(count, write=True)
    if target.object is None:  # so the count is zero
        return _record_blob(step, [], Blob(None, name, ZERO, []), tuple)
    if (most := min(largest(step, count), largest(step, target.extent))) > LONGEST_STDIN:
        most = LONGEST_STDIN
        step.trace.restrict(op.ule(count, word(most)), f"an input can be larger than {most} bytes")
    data = _fresh_bytes(step, most)

    def preferences() -> list[Preference]:
        plain = (op.or_(op.equal(byte, _NUL), op.between(byte, 32, 126)) for byte in data[:256])
        return [[op.all_of(plain)]]

    _record_blob(step, data, Blob(None, name, fold(count), data), preferences)
    target.write_bytes(data, [op.ult(word(index), count) for index in range(most)])


def _receive(call: Call) -> Value:
    step, target, wanted = call.step, call.place(0), call.step.settled(call.number(1))
    most = min(call.stdin.bound, wanted.high)
    raw, data = _fresh_length(step, most), _fresh_bytes(step, most)
    arrives = op.and_(op.ule(raw, constant(most, raw.sort)), op.ule(op.zext(raw, 64), wanted))
    count = op.ite(arrives, raw, constant(0, raw.sort))
    length = op.ite(arrives, op.zext(raw, 64), word(-1))
    blob = Blob(None, [constant(letter, 8) for letter in b"recv"], fold(length), data)
    _record_blob(
        step, [raw, *data], blob, lambda: [[fold(arrives)], *_tidy(blob.length, data, True)]
    )
    target.check(op.zext(count, 64), write=True)
    target.write_bytes(data, [op.ult(constant(index, raw.sort), count) for index in range(most)])
    return Value(length)


def _named_input(call: Call) -> Value:
    """The buffer is the library's own, and large enough."""
    step, name, target = call.step, list(map(fold, call.letters(3))), call.place(0)
    most, kind = call.constant(1), call.constant(2)
    raw, fresh = _fresh_length(step, most), _fresh_bytes(step, most)
    # Text may be absent, which a count of zero stands for, and it holds no zero byte.
    is_text = kind != FILE
    top = constant(most + is_text, raw.sort)
    count = op.ite(op.ult(raw, top), raw, top)
    length = op.sub(op.zext(count, 64), word(is_text))
    data = [op.ite(op.nonzero(byte), byte, _LETTER) for byte in fresh] if is_text else fresh
    blob = Blob(kind, name, length, data)
    _record_blob(step, [raw, *fresh], blob, lambda: _tidy(length, data, not is_text))
    there = (op.ult(constant(index + is_text, raw.sort), count) for index in range(most))
    padded = [op.ite(is_there, byte, _NUL) for is_there, byte in zip(there, data, strict=True)]
    target.write_bytes(padded, [TRUE] * most)
    return Value(length)


MODELS: dict[str, Model] = {
    "__merger_draw": _draw,
    "__merger_answer": _answer,
    "__merger_one_of": _one_of,
    "__merger_is_fixed": _is_fixed,
    "__merger_amount": _amount,
    "__merger_error": _error,
    "__merger_input_bytes": _input_bytes,
    "__merger_receive": _receive,
    "__merger_named_input": _named_input,
}
