"""Reading stdin."""

from __future__ import annotations

from collections.abc import Sequence

from debugger.c.protocol import STDIN
from merger.c.arithmetic import as_int
from merger.c.models.call import Call, Model
from merger.c.stdin import Chunk
from merger.c.step import Unmodelled
from merger.c.values import ZERO, Value, word
from merger.engine import operators as op
from merger.engine.terms import Term, constant, signed
from merger.engine.tree import Wish

_NEWLINE = constant(ord("\n"), 8)
_SHORT = (2, 3, 4, 6, 12)


def _int(value: int) -> Term:
    return constant(value, 32)


def _remaining(call: Call, stream: int | None) -> Term:
    if stream is not None:
        tag = call.step.operand(stream + 1).tag
        if not call.step.trace.choose(op.equal(tag, word(STDIN))):
            raise Unmodelled("a stream other than stdin is read, which may deliver input")
    return call.step.trace.read(call.stdin.remaining)


def _printable(symbols: Sequence[Term], count: Term) -> Term:
    return op.all_of(
        op.any_of([op.sle(count, _int(i)), op.between(byte, 32, 126), op.equal(byte, _NEWLINE)])
        for i, byte in enumerate(symbols)
    )


def _arrived(wanted: Term, remaining: Term) -> Term:
    left = op.ite(op.slt(remaining, _int(0)), _int(0), remaining)
    return op.ite(op.slt(left, wanted), left, wanted)


def getchar(call: Call, stream: int | None = None) -> Value:
    before = _remaining(call, stream)
    after, (byte,) = op.sub(before, _int(1)), call.stdin.symbols(call.step, 1)
    wish = [op.between(byte, 32, 126), op.equal(byte, _NEWLINE)]
    call.stdin.draw(call.step, Chunk([byte], before, after), lambda: [wish])
    call.step.trace.assign(call.stdin.remaining, after)
    return Value(op.ite(op.slt(_int(0), before), op.zext(byte, 32), _int(-1)))


def fgets(call: Call) -> Value:
    step, stdin, before = call.step, call.stdin, _remaining(call, 2)
    line, size = call.place(0), step.settled(call.number(1, 32))
    most = min(signed(size.low, 32) - 1, stdin.bound + 1) if size.is_constant else stdin.bound + 1
    symbols = stdin.symbols(step, max(most, 0))

    # How many bytes the call asks for, and which of them it gets.
    has_room = [op.slt(_int(index + 1), size) for index in range(len(symbols))]
    wanted = _int(len(symbols))
    for index, byte in reversed(list(enumerate(symbols))):
        wanted = op.ite(op.equal(byte, _NEWLINE), _int(index + 1), wanted)
        wanted = op.ite(has_room[index], wanted, _int(index))
    gets, goes_on = [], op.slt(_int(0), size)
    for index, byte in enumerate(symbols):
        gets.append(op.all_of([goes_on, has_room[index], op.slt(_int(index), before)]))
        goes_on = op.and_(gets[-1], op.unequal(byte, _NEWLINE))
    succeeds = op.any_of([op.equal(size, _int(1)), *gets[:1]])
    length = _int(0)
    for index, got in enumerate(gets):
        length = op.ite(got, _int(index + 1), length)
    after = op.sub(before, wanted)

    def wishes() -> list[Wish]:
        printable = _printable(symbols, length)
        ended = op.any_of(
            op.and_(g, op.equal(b, _NEWLINE)) for g, b in zip(gets, symbols, strict=True)
        )
        tidy = op.and_(printable, op.or_(ended, op.not_(succeeds)))
        return [[*(op.and_(tidy, op.sle(length, _int(n))) for n in _SHORT), tidy, printable]]

    stdin.draw(step, Chunk(symbols, before, after), wishes)
    line.check(op.ite(succeeds, op.add(op.zext(length, 64), word(1)), ZERO), write=True)
    zero = constant(0, 8)
    data = [*(op.ite(got, byte, zero) for got, byte in zip(gets, symbols, strict=True)), zero]
    line.write_bytes(data, [succeeds, *gets])
    step.trace.assign(stdin.remaining, after)
    return line.pointer.when(succeeds)


def fread(call: Call) -> Value:
    step, stdin, before = call.step, call.stdin, _remaining(call, 3)
    items, size, count = call.place(0), call.number(1), call.number(2)
    total, beyond = step.settled(op.mul(size, count)), word(stdin.bound + 1)
    wanted = op.extract(op.ite(op.ult(total, beyond), total, beyond), 0, 32)
    symbols = stdin.symbols(step, min(total.high, stdin.bound))
    arrived, after = _arrived(wanted, before), op.sub(before, wanted)

    def wishes() -> list[Wish]:
        short = [op.sle(arrived, _int(most)) for most in _SHORT]
        return [short, *([_printable([byte], _int(1))] for byte in symbols[:16])]

    stdin.draw(step, Chunk(symbols, before, after), wishes)
    length = op.zext(arrived, 64)
    items.check(length, write=True)
    gets = (op.and_(op.slt(_int(i), before), op.ult(word(i), total)) for i in range(len(symbols)))
    items.write_bytes(symbols, list(gets))
    step.trace.assign(stdin.remaining, after)
    return Value(op.ite(op.nonzero(total), op.udiv(length, size), ZERO))


MODELS: dict[str, Model] = {
    "getchar": getchar,
    "getc": lambda call: getchar(call, 0),
    "fgetc": lambda call: getchar(call, 0),
    "feof": lambda call: Value(as_int(op.slt(_remaining(call, 0), _int(0)))),
    "fgets": fgets,
    "fread": fread,
}
