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

from merger.debugger.python.protocol import FOUND, MADE, RAISED, Ref, extended, send
from merger.debugger.python.tracer import definitions, frames, objects
from merger.debugger.python.tracer.frames import Frame
from merger.debugger.python.tracer.objects import describe

RESULT: Any = object()
"""As `into`: the temporary of the site."""
_FIRST_BATCH, _LARGEST_BATCH = 64, 2048
_FLUSH_SECONDS = 0.02
_LONGEST_VALUE, _LONGEST_JOURNAL = 1 << 20, 1 << 28
"""In items and in bytes. The driver keeps what it is told, and has no limit on its memory."""
_SIZED = frozenset((str, bytes, list, tuple, dict, set, frozenset))
_TRACER = __file__.rsplit("/", 2)[0]
_PRELUDE = f"{_TRACER}/prelude"

_records: list[Any] = []
_pins: list[tuple[Ref, Any, bool]] = []
_output = _acknowledgements = -1
_skip = _trail = _sent = 0
_batch = _FIRST_BATCH
_flushing = False
_vouched: dict[int, BaseException] = {}
covered: set[int] = set()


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


def give_up(frame: Frame, site: int, reason: str) -> None:
    """The run goes on, but the driver will hear only how it ends."""
    recording = not _skip
    stop_recording()
    if recording:
        for how in ("gap", "unsure"):
            heading = how, site, False, frame.key, frame.blame_at(site), None, reason
            _records.append(("event", *heading, (), (), None, [], [], []))
        flush()


def weigh(frame: Frame, site: int, value: Any) -> None:
    if _sent > _LONGEST_JOURNAL or (type(value) in _SIZED and len(value) > _LONGEST_VALUE):
        give_up(frame, site, "the values are too large to follow")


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
        code = last.tb_frame.f_code
        meant = opcode.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
        folder, _, file = code.co_filename.rpartition("/")  # os.path may be followed code
        if folder.startswith(_TRACER) and not folder.startswith(_PRELUDE) and not meant:
            finish("stopped short", f"merger's tracer failed at {file}:{last.tb_lineno}: {error!r}")


def _on_call(frame: FrameType, event: str, argument: object) -> Any:
    return _on_line if frames.entry_of_code(frame.f_code) is not None else None


def _on_line(frame: FrameType, event: str, argument: object) -> Any:
    if _records:
        _records.append(("stopped",))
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


def finish(*record: Any) -> NoReturn:
    stop_recording()
    _records.append(record)
    flush()
    os._exit(0)


def cover(side: int) -> None:
    if side not in covered:
        covered.add(side)
        tell("cover", side)


def pin(frame: Frame, site: int, ref: Ref, value: object, exactly: bool = False) -> None:
    """The next event depends on the type of an operand, and on which object it is."""
    _pins.append((ref, describe(value, frame, site), exactly))


def emit(
    frame: Frame,
    site: int,
    how: str,
    detail: Any = None,
    refs: Sequence[Ref] = (),
    seen: Sequence[Any] = (),
    outcome: Any = None,
    into: Any = None,
    taken: bool = False,
) -> None:
    global _skip, _trail, _batch
    if _skip:
        _trail = extended(_trail, site, taken)
        _skip -= 1
        tell("resumed", _trail)
    else:
        into = (frame.key, site) if into is RESULT else into
        heading = how, site, taken, frame.key, frame.blame_at(site), into, detail
        context = _pins[:], objects.news[:], objects.snapshots[:]
        _records.append(("event", *heading, tuple(refs), seen, outcome, *context))
        if len(_records) >= _batch:
            _batch = min(2 * _batch, _LARGEST_BATCH)
            flush()
    _pins.clear()
    objects.news.clear()
    objects.snapshots.clear()
    if definitions.new_classes:
        definitions.new_classes.clear()
        emit(frame, site, "redefine")


def note(frame: Frame, site: int, reason: str) -> None:
    """Something is happening that the engine cannot describe."""
    emit(frame, site, "gap", reason)


def perform(
    frame: Frame,
    site: int,
    how: str,
    detail: Any,
    refs: Sequence[Ref],
    values: Sequence[Any],
    operation: Callable[..., Any],
    into: Any = RESULT,
    makes: bool = False,
) -> Any:
    """Runs an operation that the engine has a model of, and that runs no other code.

    With `makes`, a result that has no name yet is new, and the model fills it.
    """
    seen = [describe(value, frame, site) for value in values]
    try:
        result = operation(*values)
    except Exception as error:
        vouch(error)
        failure = type(error).__name__, describe(error, frame, site, RAISED)
        emit(frame, site, how, detail, refs, seen, failure)
        raise
    weigh(frame, site, result)
    described = describe(result, frame, site, MADE if makes else FOUND)
    if makes and how in ("pure", "members"):
        objects.show(result, frame, site, anew=True)
    emit(frame, site, how, detail, refs, seen, (None, described), into)
    if how == "make" and any("__del__" in vars(base) for base in type(result).__mro__):
        note(frame, site, "the tracer keeps objects alive, so __del__ does not run")
    return result


def copy(frame: Frame, site: int, ref: Ref, value: Any, into: Any = RESULT) -> Any:
    seen = describe(value, frame, site)
    emit(frame, site, "move", None, (ref,), (seen,), None, into)
    return value
