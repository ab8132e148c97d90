"""The tracepoints' journal, and the stops at which the driver reads it."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any, NoReturn

from debugger.python import frames, objects
from debugger.python.frames import Frame
from debugger.python.objects import describe
from debugger.python.protocol import FOUND, MADE, RAISED, Ref, extended, send

RESULT: Any = object()
"""As `into`: the temporary of the site."""
_FIRST_BATCH, _LARGEST_BATCH = 64, 2048
_FLUSH_SECONDS = 0.02

_records: list[Any] = []
_pins: list[tuple[Ref, Any, bool]] = []
_output = _acknowledgements = -1
_skip = _trail = 0
_batch = _FIRST_BATCH
_flushing = False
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
    signal.signal(signal.SIGALRM, lambda number, frame: flush())
    signal.setitimer(signal.ITIMER_REAL, _FLUSH_SECONDS, _FLUSH_SECONDS)


def stop_recording() -> None:
    global _skip
    _skip = -1
    sys.settrace(None)
    signal.setitimer(signal.ITIMER_REAL, 0)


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
    global _flushing, _batch
    if _records and not _flushing:
        _flushing = True
        try:
            count = len(_records)
            send(_output, _records[:count])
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
        failure = type(error).__name__, describe(error, frame, site, RAISED)
        emit(frame, site, how, detail, refs, seen, failure)
        raise
    described = describe(result, frame, site, MADE if makes else FOUND)
    if makes and how in ("pure", "members"):
        objects.show(result, frame, site, anew=True)
    emit(frame, site, how, detail, refs, seen, (None, described), into)
    return result


def copy(frame: Frame, site: int, ref: Ref, value: Any, into: Any = RESULT) -> Any:
    seen = describe(value, frame, site)
    emit(frame, site, "move", None, (ref,), (seen,), None, into)
    return value
