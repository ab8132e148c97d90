"""string.h."""

from __future__ import annotations

from collections.abc import Callable

from merger.c.memory import Place
from merger.c.models.call import NO_LIMIT, Call, Model, Row, at_stop, length_of, walk
from merger.c.values import ZERO, Value, word
from merger.engine import operators as op
from merger.engine.terms import Term, constant


def copy(target: Place, source: Place, count: Term) -> None:
    source.check(count)
    target.check(count, write=True)
    target.copy_from(source, count)


def memmove(call: Call) -> Value:
    target = call.place(0)
    copy(target, call.place(1), call.number(2))
    return target.pointer


def memset(call: Call) -> Value:
    target, byte, count = call.place(0), call.number(1, 8), call.number(2)
    target.check(count, write=True)
    target.fill(byte, count)
    return target.pointer


def strcpy(call: Call) -> Value:
    target, source = call.place(0), call.place(1)
    copy(target, source, op.add(length_of(source), word(1)))
    return target.pointer


def strncpy(call: Call) -> Value:
    target, source, count = call.place(0), call.place(1), call.number(2)
    length = length_of(source, count)
    target.check(count, write=True)
    target.fill(constant(0, 8), count)
    target.copy_from(source, length)
    return target.pointer


def strcat(call: Call) -> Value:
    target, source = call.place(0), call.place(1)
    end = target.moved(length_of(target))
    copy(end, source, op.add(length_of(source), word(1)))
    return target.pointer


def _compare(left: Place, right: Place, goes_on: Callable[[Term, Term], Term], most: Term) -> Value:
    def difference(index: int, row: Row) -> Term:
        return op.sub(*(op.zext(byte, 32) for byte in row.bytes))

    return Value(at_stop(walk([left, right], goes_on, most), difference, lambda _: constant(0, 32)))


def _same_letter(a: Term, b: Term) -> Term:
    return op.and_(op.equal(a, b), op.and_(op.nonzero(b), op.nonzero(a)))


def memcmp(call: Call) -> Value:
    left, right, count = call.place(0), call.place(1), call.number(2)
    left.check(count)
    right.check(count)
    return _compare(left, right, op.equal, count)


def strchr(call: Call) -> Value:
    text, wanted = call.place(0), call.number(1, 8)
    rows = walk([text], lambda byte: op.and_(op.nonzero(byte), op.unequal(byte, wanted)))

    def if_found(value: Callable[[int], Term]) -> Term:
        def stopped(index: int, row: Row) -> Term:
            return op.ite(op.equal(row.bytes[0], wanted), value(index), ZERO)

        return at_stop(rows, stopped, lambda _: ZERO)

    return Value(
        if_found(lambda i: op.add(text.offset, word(i))), if_found(lambda _: text.pointer.tag)
    )


def strcspn(call: Call) -> Value:
    text, stops = call.place(0), walk([call.place(1)], op.nonzero)

    def goes_on(byte: Term) -> Term:
        absent = op.nonzero(byte)
        for row in reversed(stops):
            absent = op.ite(
                row.goes_on, op.and_(op.unequal(byte, row.bytes[0]), absent), op.nonzero(byte)
            )
        return absent

    return Value(at_stop(walk([text], goes_on), lambda index, row: word(index), word))


MODELS: dict[str, Model] = {
    "memcpy": memmove,
    "memmove": memmove,
    "memset": memset,
    "memcmp": memcmp,
    "strlen": lambda call: Value(length_of(call.place(0))),
    "strcpy": strcpy,
    "strncpy": strncpy,
    "strcat": strcat,
    "strcmp": lambda call: _compare(call.place(0), call.place(1), _same_letter, NO_LIMIT),
    "strncmp": lambda call: _compare(call.place(0), call.place(1), _same_letter, call.number(2)),
    "strchr": strchr,
    "strcspn": strcspn,
}
