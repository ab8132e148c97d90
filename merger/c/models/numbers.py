"""Numbers from text, and small functions of one number."""

from __future__ import annotations

from collections.abc import Callable

from merger.c.models.call import Call, Model, walk
from merger.c.values import Value
from merger.engine import operators as op
from merger.engine.terms import FALSE, TRUE, Term, constant

_DIGITS_THAT_FIT = 18


def _is(byte: Term, letter: str) -> Term:
    return op.equal(byte, constant(ord(letter), byte.sort))


def _within(byte: Term, first: str, last: str) -> Term:
    return op.between(byte, ord(first), ord(last))


def _parse(call: Call, bits: int) -> Value:
    """glibc's atoi is strtol, cut down to the result's width; strtol saturates."""
    leading, negative = TRUE, FALSE

    def goes_on(byte: Term) -> Term:
        nonlocal leading, negative
        space = op.and_(leading, op.or_(_is(byte, " "), _within(byte, "\t", "\r")))
        sign = op.and_(leading, op.or_(_is(byte, "+"), _is(byte, "-")))
        negative = op.or_(negative, op.and_(leading, _is(byte, "-")))
        leading = space
        return op.any_of([space, sign, _within(byte, "0", "9")])

    rows = walk([call.place(0)], goes_on)
    saturates = len(rows) > _DIGITS_THAT_FIT
    width = 68 if saturates else bits
    active, total, too_large = TRUE, constant(0, width), FALSE
    for index, row in enumerate(rows):
        active = op.and_(active, row.goes_on)
        # The total so far is below 10 ** index, and narrow arithmetic is quicker to solve.
        narrow = min(width, (10 ** (index + 1) * 2).bit_length())
        digit = op.zext(op.extract(row.bytes[0], 0, 4), narrow)
        before = op.resize(total, narrow)
        tenfold = op.add(op.shl(before, constant(3, narrow)), op.shl(before, constant(1, narrow)))
        counts = op.and_(active, _within(row.bytes[0], "0", "9"))
        total = op.ite(counts, op.add(tenfold, digit), before)
        if index >= _DIGITS_THAT_FIT:
            too_large = op.or_(too_large, op.nonzero(op.extract(total, 63, total.sort - 63)))
    total = op.resize(total, bits)
    value = op.ite(negative, op.sub(constant(0, bits), total), total)
    limit = op.ite(negative, constant(1 << 63, bits), constant((1 << 63) - 1, bits))
    return Value(op.ite(too_large, limit, value))


def _absolute(bits: int) -> Model:
    def model(call: Call) -> Value:
        value, zero = call.number(0, bits), constant(0, bits)
        return Value(op.ite(op.slt(value, zero), op.sub(zero, value), value))

    return model


def _change_case(first: str, last: str, change: Callable[[Term, Term], Term]) -> Model:
    def model(call: Call) -> Value:
        letter = call.number(0, 32)
        # glibc's table also takes a negative `char`, and gives it back unsigned.
        other = op.ite(op.between(letter, -128, -2), op.add(letter, constant(256, 32)), letter)
        return Value(op.ite(_within(letter, first, last), change(letter, constant(32, 32)), other))

    return model


MODELS: dict[str, Model] = {
    "atoi": lambda call: _parse(call, 32),
    "atol": lambda call: _parse(call, 64),
    "atoll": lambda call: _parse(call, 64),
    "abs": _absolute(32),
    "labs": _absolute(64),
    "llabs": _absolute(64),
    "toupper": _change_case("a", "z", op.sub),
    "tolower": _change_case("A", "Z", op.add),
}
