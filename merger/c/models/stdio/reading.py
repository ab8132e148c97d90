"""Reading stdin without a format, and the state of the standard streams."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from merger.c.arithmetic import as_int, concretely
from merger.c.memory.objects import Place, begin_object
from merger.c.models.call import Call, Model
from merger.c.models.stdio.sources import MOST_TIDIED, Reader, is_readable, is_stdin
from merger.c.models.text import counted, is_digit
from merger.c.stdin import NONE, Position, number
from merger.c.step import Unmodelled
from merger.c.values import ZERO, Value, word
from merger.engine.cells import Preference
from merger.frontend.c.library.effects import Use
from merger.terms import operators as op
from merger.terms.term import FALSE, TRUE, Term, constant, signed

_NEWLINE, _LAST_ASCII, _EOF = constant(ord("\n"), 8), constant(127, 8), number(-1)
_SHORT = (2, 3, 4, 6, 12)  # the lengths that a witness tries first


def _not_negative(count: Term) -> Term:
    return op.ite(op.slt(count, NONE), NONE, count)


def _note_error(call: Call, fails: Term) -> None:
    if fails is not FALSE:
        trace = call.step.trace
        trace.assign(call.stdin.failed, op.or_(trace.read(call.stdin.failed), fails))


def getchar(call: Call, stream: int | None, wide: bool = False) -> Value:
    """A byte that is no wide character stays where it is."""
    reader = Reader(call, stream)
    there, (byte,) = reader.at.has(0), reader.window(1)
    fails = op.and_(there, op.ult(_LAST_ASCII, byte)) if wide else FALSE
    reader.take([byte], as_int(op.not_(fails)), fails)
    reader.piece.preferences = lambda: [[op.between(byte, 32, 126), op.equal(byte, _NEWLINE)]]
    reader.finish()
    _note_error(call, fails)
    return Value(op.ite(op.and_(there, op.not_(fails)), op.zext(byte, 32), _EOF))


def ungetc(call: Call) -> Value:
    reader, given = Reader(call, 1), call.number(0, 32)
    at, pushes, byte = reader.at, op.unequal(given, _EOF), op.extract(given, 0, 8)
    if call.step.trace.choose(op.and_(pushes, at.pushed)):
        call.step.trace.abandon("a second byte is pushed back on stdin")
    pushed = Position(op.add(_not_negative(at.remaining), number(1)), TRUE, byte, is_digit(byte))
    reader.end = pushed.otherwise(pushes, at)
    reader.finish()
    return Value(op.ite(pushes, op.zext(byte, 32), _EOF))


def _line(
    reader: Reader, size: Term | None, last: Term = _NEWLINE, wide: bool = False
) -> tuple[list[Term], list[Term], Term]:
    """Reads up to `last`, and fewer than `size` bytes. Returns the bytes, whether it gets each,
    and whether it stops at one that is no wide character."""
    at = reader.at
    most = max(signed(size.low, 32) - 1, 0) if size is not None and size.is_constant else None
    window = reader.window(most)
    asks, gets, fails = [], [], FALSE
    goes_on = TRUE if size is None else op.slt(NONE, size)
    for index, byte in enumerate(window):
        goes_on = goes_on if size is None else op.and_(goes_on, op.slt(number(index + 1), size))
        is_bad = op.and_(at.has(index), op.ult(_LAST_ASCII, byte)) if wide else FALSE
        fails = op.or_(fails, op.and_(goes_on, is_bad))
        asks.append(op.and_(goes_on, op.not_(is_bad)))
        gets.append(op.and_(asks[-1], at.has(index)))
        goes_on = op.and_(asks[-1], op.unequal(byte, last))
    reader.take(window, counted(asks, 32), fails)

    def preferences() -> list[Preference]:
        pairs, length = list(zip(gets, window, strict=True)), counted(gets, 32)
        first = pairs[:MOST_TIDIED]
        readable = op.all_of(op.or_(op.not_(got), is_readable(byte)) for got, byte in first)
        ended = op.any_of(op.and_(got, op.equal(byte, last)) for got, byte in pairs)
        tidy = op.and_(readable, op.or_(ended, op.equal(length, NONE)))
        return [[*(op.and_(tidy, op.sle(length, number(n))) for n in _SHORT), tidy, readable]]

    reader.piece.preferences = preferences
    return window, gets, fails


def _store_line(
    line: Place, window: Sequence[Term], gets: Sequence[Term], ends: Term, width: int = 1
) -> None:
    """With a terminator if it `ends`, which holds if it gets anything and nothing fails."""
    zero = constant(0, 8)
    data = [*(op.ite(got, byte, zero) for got, byte in zip(gets, window, strict=True)), zero]
    when = [ends, *gets]
    if width > 1:
        when = [op.ite(ends, *pair) for pair in zip(when, [*gets, FALSE], strict=True)]
    line.check(op.mul(counted(when, 64), word(width)), write=True)
    for index, byte in enumerate(data[: line.capacity() // width]):
        line.write(Value(op.zext(byte, 8 * width)), index * width, when[index])


def fgets(call: Call, width: int = 1) -> Value:
    reader = Reader(call, 2)
    line, size = call.place(0), call.step.settled(call.number(1, 32))
    window, gets, fails = _line(reader, size, wide=width > 1)
    succeeds = op.and_(op.any_of([op.equal(size, number(1)), *gets[:1]]), op.not_(fails))
    _store_line(line, window, gets, succeeds, width)
    reader.finish()
    _note_error(call, fails)
    return line.pointer.when(succeeds)


def gets(call: Call) -> Value:
    reader, line = Reader(call, None), call.place(0)
    window, got, _ = _line(reader, None)
    kept = [op.and_(it, op.unequal(byte, _NEWLINE)) for it, byte in zip(got, window, strict=True)]
    _store_line(line, window, kept, got[0])
    reader.finish()
    return line.pointer.when(got[0])


def read_until(call: Call) -> Value:
    """See lines.c."""
    reader, line = Reader(call, 2), call.place(0)
    window, got, _ = _line(reader, None, call.number(1, 8))
    _store_line(line, window, got, got[0])
    reader.finish()
    return Value(counted(got, 64))


def _short_and_readable(count: Term, window: Sequence[Term]) -> list[Preference]:
    shorter = [op.sle(count, number(most)) for most in _SHORT]
    return [shorter, *([is_readable(byte)] for byte in window[:16])]


def _block(reader: Reader, target: Place, total: Term) -> Term:
    """Reads `total` bytes, and returns how many arrive."""
    at, total, beyond = reader.at, reader.step.settled(total), word(reader.most)
    wanted = op.extract(op.ite(op.ult(total, beyond), total, beyond), 0, 32)
    window, left = reader.window(min(total.high, reader.most - 1)), _not_negative(at.remaining)
    arrived = op.ite(op.slt(left, wanted), left, wanted)
    reader.take(window, wanted)
    reader.piece.preferences = partial(_short_and_readable, arrived, window)
    target.check(op.zext(arrived, 64), write=True)
    gets = [op.and_(at.has(index), op.ult(word(index), total)) for index in range(len(window))]
    target.write_bytes(window, gets)
    reader.finish()
    return op.zext(arrived, 64)


def fread(call: Call) -> Value:
    reader, size = Reader(call, 3), call.number(1)
    total = op.mul(size, call.number(2))
    arrived = _block(reader, call.place(0), total)
    return Value(op.ite(op.nonzero(total), op.udiv(arrived, size), ZERO))


def read(call: Call) -> Value:
    if call.step.trace.choose(op.nonzero(call.number(0, 32))):
        raise Unmodelled("a descriptor other than stdin is read, which may deliver input")
    return Value(_block(Reader(call, None), call.place(1), call.number(2)))


def fuzz_size(call: Call) -> Value:
    """The mask changes nothing, but shows by its form alone that the size is small."""
    left = _not_negative(call.step.trace.read(call.stdin.remaining))
    mask = (1 << (call.stdin.bound + 1).bit_length()) - 1
    return Value(op.bitand(op.zext(left, 64), word(mask)))


def fuzz_data(call: Call) -> None:
    """A new object with the rest of stdin. No step can read past its size, so each byte that it
    may have is written."""
    reader, size = Reader(call, None), call.number(0)
    window = reader.window(reader.most - 1)
    count = op.extract(size, 0, 32)
    reader.take(window, count)
    reader.piece.preferences = partial(_short_and_readable, count, window)
    begin_object(call.step, call.objects, size).write_bytes(window, [TRUE] * len(window))
    reader.finish()


def feof(call: Call) -> Value:
    if not is_stdin(call, 0):
        return Value(NONE)
    return Value(as_int(op.slt(call.step.trace.read(call.stdin.remaining), NONE)))


def ferror(call: Call) -> Value:
    return Value(as_int(call.step.trace.read(call.stdin.failed)) if is_stdin(call, 0) else NONE)


def clearerr(call: Call) -> None:
    if is_stdin(call, 0):
        trace, stdin = call.step.trace, call.stdin
        trace.assign(stdin.remaining, _not_negative(trace.read(stdin.remaining)))
        trace.assign(stdin.failed, FALSE)


def fclose(call: Call) -> Value:
    if is_stdin(call, 0):
        call.step.trace.assign(call.stdin.use, constant(Use.CLOSED, 8))
    return Value(NONE)


def position(call: Call) -> Value:
    """How many bytes remain, or -1 once the end has been met."""
    remaining = call.step.trace.read(call.stdin.remaining)
    return Value(op.resize(op.ite(op.slt(remaining, NONE), _EOF, remaining), 64, True))


def fileno(call: Call) -> None:
    is_stdin(call, 0)
    concretely(call.step, range(1, 2), "a stream was fixed to one value")


MODELS: dict[str, Model] = {
    "getchar": partial(getchar, stream=None),
    "fgetc": partial(getchar, stream=0),
    "getwchar": partial(getchar, stream=None, wide=True),
    "fgetwc": partial(getchar, stream=0, wide=True),
    "ungetc": ungetc,
    "fgets": fgets,
    "fgetws": partial(fgets, width=4),
    "gets": gets,
    "__merger_read_until": read_until,
    "fread": fread,
    "read": read,
    "feof": feof,
    "ferror": ferror,
    "clearerr": clearerr,
    "fileno": fileno,
    "fclose": fclose,
    "__merger_stdin_position": position,
    "__merger_fuzz_size": fuzz_size,
    "__merger_fuzz_data": fuzz_data,
}
