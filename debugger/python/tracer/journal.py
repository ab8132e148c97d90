"""The tracepoints' journal, and the stops at which the driver reads it."""

from __future__ import annotations

import errno
import opcode
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from types import FrameType, TracebackType
from typing import Any, NoReturn

from merger.debugger.python.protocol import FOUND, GUARDED, MADE, RAISED, Ref, extended, send
from merger.debugger.python.tracer import definitions, frames, objects
from merger.debugger.python.tracer.frames import Operation
from merger.debugger.python.tracer.objects import describe

RESULT: Any = object()
"""As `into`: the temporary of the site."""
_FIRST_BATCH, _LARGEST_BATCH = 64, 2048
"""In events. Many paths merge soon after their prefix, and the long ones need few writes."""
_FLUSH_SECONDS = 0.02
"""Of CPU time, so that the driver hears what came before a loop that leaves no events."""
_LONGEST_VALUE, _LONGEST_JOURNAL = 1 << 20, 1 << 28
"""In items and in bytes. The driver keeps what it is told, and has no limit on its memory."""
_SIZED = frozenset((str, bytes, list, tuple, dict, set, frozenset))
_MAKING = frozenset(
    (
        *("assemble", "bind", "build", "concatenate", "iterator", "make", "members", "pure"),
        *("range", "repeat", "search", "slice"),
    )
)
"""The events whose result, if it has no name yet, is new and is filled by the model."""
TRACER = __file__.removesuffix("tracer/journal.py")
"""Our code is told by its files, since the target may have modules of the same names."""

_records: list[Any] = []
_pins: list[tuple[Ref, Any, bool]] = []
_output = _acknowledgements = -1
_skip = _trail = _sent = 0
_batch = _FIRST_BATCH
_flushing = _passed_breakpoint = False
_vouched: dict[int, BaseException] = {}
covered: set[int] = set()
_course: list[int] | None = None
_first_side = _most_sides = 0


def start(output: int, skip: int, acknowledgements: int | None) -> None:
    """The first `skip` events repeat a known prefix, and are only hashed.

    With `acknowledgements`, the trace function stops the run at each line that has passed a
    breakpoint location. Otherwise the run goes on until the pipe is full.
    """
    global _output, _skip, _acknowledgements
    _output, _skip = output, skip
    if not skip:
        _records.append(("resumed", 0))
    if acknowledgements is not None:
        _acknowledgements = acknowledgements
        sys.settrace(_on_call)
    signal.signal(signal.SIGVTALRM, lambda number, frame: flush())  # SIGALRM is the target's
    signal.setitimer(signal.ITIMER_VIRTUAL, _FLUSH_SECONDS, _FLUSH_SECONDS)
    os.register_at_fork(after_in_child=_fall_silent)


def _fall_silent() -> None:
    global _output
    stop_recording()
    _output = os.open(os.devnull, os.O_WRONLY)


def stop_recording() -> None:
    global _skip
    _skip = -1
    sys.settrace(None)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def give_up(op: Operation, reason: str) -> None:
    """The run goes on, but the driver will hear only how it ends."""
    recording = not _skip
    stop_recording()
    if recording:
        for how in ("gap", "unsure"):
            heading = how, op.site, False, op.frame.key, op.blame(), None, reason
            _records.append(("event", *heading, (), (), None, [], [], []))
        flush()


def check_size(op: Operation, value: Any) -> None:
    if _sent > _LONGEST_JOURNAL or (type(value) in _SIZED and len(value) > _LONGEST_VALUE):
        give_up(op, "the values are too large to follow")


def traces(error: BaseException) -> Iterator[TracebackType]:
    trace = error.__traceback__
    while trace:
        yield trace
        trace = trace.tb_next


def vouch(error: BaseException) -> None:
    """The target's own operation has raised this, unless followed code inside it did."""
    inside = (trace.tb_frame.f_code for trace in traces(error))
    if all(frames.entry_of_code(code) is None for code in inside):
        _vouched[id(error)] = error


def end_if_own_fault(error: BaseException) -> None:
    """The target may neither handle nor be blamed for an exception that the tracer has caused,
    or for a full disk under the scratch folder."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        disk = os.statvfs(".")
        if error.errno == errno.EDQUOT or not (disk.f_bavail and disk.f_favail):
            finish("stopped short", f"the temporary folder is full ({error.strerror})")
    is_limit = isinstance(error, RecursionError | MemoryError)
    if is_limit or id(error) in _vouched or not isinstance(error, Exception):
        return
    for last in list(traces(error))[-1:]:
        code, path = last.tb_frame.f_code, last.tb_frame.f_code.co_filename
        meant = opcode.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
        if path.startswith(TRACER) and not path.startswith(f"{TRACER}prelude/") and not meant:
            file = path.rpartition("/")[2]  # os.path may be followed code
            finish("stopped short", f"merger's tracer failed at {file}:{last.tb_lineno}: {error!r}")


def _on_call(frame: FrameType, event: str, argument: object) -> Any:
    return _on_line if frames.entry_of_code(frame.f_code) is not None else None


def _on_line(frame: FrameType, event: str, argument: object) -> Any:
    global _passed_breakpoint
    if _passed_breakpoint:
        _passed_breakpoint = False
        _records.append(("stopped", frame.f_code.co_filename, frame.f_lineno))
        flush()
        if not os.read(_acknowledgements, 1):
            os._exit(0)
    return _on_line


def flush() -> None:
    global _flushing, _sent
    if _records and not _flushing:
        _flushing = True
        try:
            count = len(_records)
            _sent += send(_output, _records[:count])
            del _records[:count]
        except OSError:
            os._exit(0)
        finally:
            _flushing = False


def tell(*record: Any) -> None:
    """Adds a record that is no event."""
    if not _skip:
        _records.append(record)


def keep_course(first_side: int, most: int) -> None:
    """The last record will list the branches taken outside the prelude. Past `most`, it ends."""
    global _course, _first_side, _most_sides
    _course, _first_side, _most_sides = [], first_side, most


def finish(*record: Any) -> NoReturn:
    stop_recording()
    _records.append(record if _course is None else ("course", _course, [*covered], record))
    flush()
    os._exit(0)


def cover(side: int, every_time: bool = True) -> None:
    if side < 0:  # it is in the library
        return
    if _course is not None and every_time and side >= _first_side:
        _course.append(side)
        if len(_course) > _most_sides:
            finish("stopped short", "it has taken the most branches")
    if side not in covered:
        covered.add(side)
        tell("cover", side)


def stop_covering(sides: int) -> None:
    """No caller could take this run's branches, so none of the first `sides` counts from now on."""
    if _course is not None:
        finish("stopped short", "")
    covered.update(range(sides))


def pin(op: Operation, exactly: bool = False) -> None:
    """The next event depends on the type of each operand, and on which object it is."""
    for ref, value in zip(op.refs, op.args, strict=True):
        _pins.append((ref, describe(value, op), exactly))


def operands(op: Operation) -> list[Any]:
    return [describe(value, op) for value in op.args]


def emit(
    op: Operation,
    how: str,
    detail: Any = None,
    seen: Sequence[Any] = (),
    outcome: Any = None,
    into: Any = None,
    taken: bool = False,
) -> None:
    """An event has the operands of `op` if they are `seen`, and none otherwise."""
    global _skip, _trail, _batch, _passed_breakpoint
    if _skip:
        _trail = extended(_trail, op.site, taken)
        _skip -= 1
        tell("resumed", _trail)
    else:
        into = (op.frame.key, op.site) if into is RESULT else into
        blame = ~op.frame.origin if (blame := op.blame()) == GUARDED else blame
        heading = how, op.site, taken, op.frame.key, blame, into, detail
        context = _pins[:], objects.news[:], objects.snapshots[:]
        _records.append(
            ("event", *heading, tuple(op.refs) if seen else (), seen, outcome, *context)
        )
        _passed_breakpoint = True
        if len(_records) >= _batch:
            _batch = min(2 * _batch, _LARGEST_BATCH)
            flush()
    _pins.clear()
    objects.news.clear()
    objects.snapshots.clear()
    if definitions.new_classes:
        definitions.new_classes.clear()
        emit(op, "redefine")


def gap(op: Operation, reason: str) -> None:
    """Something is happening that the engine cannot describe."""
    emit(op, "gap", reason)


def perform(
    op: Operation, how: str, real: Callable[..., Any], detail: Any = None, into: Any = RESULT
) -> Any:
    """Runs an operation that the engine has a model of, and that runs no other code."""
    seen = operands(op)
    try:
        result = real(*op.args)
    except Exception as error:
        vouch(error)
        emit(op, how, detail, seen, (type(error).__name__, describe(error, op, RAISED)))
        raise
    check_size(op, result)
    described = describe(result, op, MADE if how in _MAKING else FOUND)
    if how in ("pure", "members"):
        objects.show(result, op, anew=True)
    emit(op, how, detail, seen, (None, described), into)
    if how == "make" and any("__del__" in vars(base) for base in type(result).__mro__):
        gap(op, "the tracer keeps objects alive, so __del__ does not run")
    return result


def inspect(op: Operation) -> None:
    """What follows depends on the type of the one operand."""
    perform(op, "inspect", type, into=None)


def copy(op: Operation, into: Any = RESULT) -> Any:
    """Moves the one operand, and returns it."""
    emit(op, "move", None, (describe(op.args[0], op),), None, into)
    return op.args[0]
