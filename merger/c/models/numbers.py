"""Integers from text, and small functions of one number."""

from __future__ import annotations

import errno
from collections.abc import Callable
from functools import partial

from merger.c.models.call import Call, Model, find
from merger.c.models.stdio.integers import Numeral
from merger.c.values import Value, word
from merger.terms import operators as op
from merger.terms.term import Term, constant

_SPACE = ord(" ")


def _decimal(call: Call, bits: int) -> Value:
    """glibc's atoi is strtol, cut down to the result's width."""
    numeral = Numeral(10)
    find(call.place(0), numeral.take, padding=_SPACE)
    return Value(numeral.value(bits))


def _integer(call: Call) -> Value:
    """See source/numbers/integers.c."""
    width, base, is_signed, binary_prefix = (call.each_value(index, 32) for index in range(1, 5))
    text, length, error = call.place(0), call.place(5), call.place(6)
    numeral = Numeral(base, bool(binary_prefix))
    sweep = find(text, numeral.take, width=width, padding=_SPACE)
    end = op.add(sweep.start, op.mul(numeral.length, word(width)))
    used = op.sub(op.ite(numeral.has_digits, end, sweep.own), sweep.own)
    length.check(word(8), write=True)
    error.check(word(4), write=True)
    length.write(Value(used))
    error.write(Value(constant(errno.ERANGE, 32)), when=numeral.out_of_range(bool(is_signed)))
    return Value(numeral.value(64, bool(is_signed)))


def _absolute(call: Call, bits: int) -> Value:
    value, zero = call.number(0, bits), constant(0, bits)
    return Value(op.ite(op.slt(value, zero), op.sub(zero, value), value))


def _first_set(call: Call, bits: int) -> Value:
    value, position = call.number(0, bits), constant(0, 32)
    for bit in reversed(range(bits)):
        position = op.ite(op.nonzero(op.extract(value, bit, 1)), constant(bit + 1, 32), position)
    return Value(position)


def _change_case(call: Call, first: str, change: Callable[[Term, Term], Term]) -> Value:
    letter = call.number(0, 32)
    changes = op.between(letter, ord(first), ord(first) + 25)
    # glibc's table also takes a negative `char`, and gives it back unsigned.
    other = op.ite(op.between(letter, -128, -2), op.add(letter, constant(256, 32)), letter)
    return Value(op.ite(changes, change(letter, constant(32, 32)), other))


MODELS: dict[str, Model] = {
    "atoi": partial(_decimal, bits=32),
    "atol": partial(_decimal, bits=64),
    "__merger_integer": _integer,
    "abs": partial(_absolute, bits=32),
    "labs": partial(_absolute, bits=64),
    "ffs": partial(_first_set, bits=32),
    "ffsl": partial(_first_set, bits=64),
    "toupper": partial(_change_case, first="a", change=op.sub),
    "tolower": partial(_change_case, first="A", change=op.add),
}
