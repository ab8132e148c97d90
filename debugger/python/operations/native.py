"""Runs code that cannot be followed, and tells the engine what that code could touch.

By default a native call reads and changes all that it can reach, which is `run`. Only a call that
a row of `harmless` or `shapes` vouches for goes through `observe`, which changes nothing.
"""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from merger.debugger.python.protocol import Ref
from merger.debugger.python.surroundings import repeatable
from merger.debugger.python.tracer import definitions, journal, objects, outputs, primitives, shapes
from merger.debugger.python.tracer.frames import Frame
from merger.debugger.python.tracer.objects import PRIMITIVE, describe

_MAIN_THREAD = get_ident()


class Running:
    """A native call in progress."""

    def __init__(self, frame: Frame, site: int, looks_at: int | None = None) -> None:
        self.frame, self.site = frame, site
        self.looks_at = looks_at
        """For a call that changes nothing, a hash of where it stands among the objects."""
        self.has_called_back = self.has_passed_values = False
        self.awaits = False
        """Whether the last callback has yet to return. If native code goes on, it has raised."""


running: list[Running] = []


def _label(subject: Any) -> str:
    name = getattr(subject, "__qualname__", None) if callable(subject) else None
    name = subject.__name__ if type(subject) is ModuleType else name
    return name if isinstance(name, str) else type(subject).__name__


def _note_input(frame: Frame, site: int, source: Any) -> None:
    reason = f"{_label(source)} has no model and ran for real, so it may deliver input"
    journal.note(frame, site, reason)


def hand_over(
    frame: Frame,
    site: int,
    label: str,
    refs: Sequence[Ref],
    values: Sequence[Any],
    may_call: bool = True,
) -> None:
    """Native code gets the values. With `may_call` it may call or read whatever they hold."""
    source = repeatable.source_of_input(values if may_call else (), objects.changed())
    if source is not None:
        _note_input(frame, site, source)
    seen = [describe(value, frame, site) for value in values]
    exposed, whole = objects.expose(values)
    if not whole:
        journal.note(frame, site, f"{label} ran for real on an object that was only partly made")
    journal.emit(frame, site, "expose", (label, exposed, outputs.state()), refs, seen)


def _catch_up(call: Running) -> None:
    """Reports what native code has met or done since followed code last ran."""
    frame, site = call.frame, call.site
    if call.awaits and call.looks_at is not None:
        call.looks_at = hash((call.looks_at, frame.calls))
    elif call.awaits:
        journal.emit(frame, site, "escape")
    call.awaits = False
    if call.looks_at is None and definitions.changed_natively():
        journal.emit(frame, site, "redefine")


def run(
    frame: Frame,
    site: int,
    subject: Any,
    refs: Sequence[Ref],
    values: Sequence[Any],
    operation: Callable[..., Any],
    into: Any = journal.RESULT,
) -> Any:
    label, is_repeatable = _label(subject), repeatable.is_repeatable(subject)
    if not is_repeatable:
        _note_input(frame, site, subject)
    hand_over(frame, site, label, refs, values, may_call=is_repeatable)
    journal.flush()  # in case it never returns
    running.append(call := Running(frame, site))
    failure, result = None, None
    try:
        result = operation(*values)
    except Exception as error:
        journal.vouch(error)
        failure, result = type(error).__name__, error
        raise
    finally:
        running.pop()
        _catch_up(call)
        if call.has_called_back:  # callbacks may have changed what it holds
            hand_over(frame, site, label, (), ())
        journal.weigh(frame, site, result)
        outcome = failure, describe(result, frame, site)
        into = None if failure else into
        journal.emit(frame, site, "native", outputs.state(), (), (), outcome, into)
    return result


def observe(
    frame: Frame,
    site: int,
    refs: Sequence[Ref],
    values: Sequence[Any],
    operation: Callable[..., Any],
    looks_at: Sequence[Any] = (),
    how: str = "observed",
    is_output: bool = False,
) -> Any:
    """Runs a call that changes nothing, and that depends only on the types of its operands and
    the shapes of the objects in `looks_at`. `how` is the event for its result. With `is_output`
    it also depends on where streams and loggers lead."""

    def depend(exactly: bool = False) -> None:
        for ref, value in zip(refs, values, strict=True):
            journal.pin(frame, site, ref, value, exactly)
        if named:
            journal.emit(frame, site, "shape", named)

    named = [describe(value, frame, site) for value in looks_at]
    depend()
    running.append(call := Running(frame, site, hash(tuple(name for name, _, _ in named))))
    try:
        result = operation(*values)
    except Exception as error:
        journal.vouch(error)
        if isinstance(error, AttributeError) and primitives.lazy:
            journal.note(frame, site, "an object that was only partly made was turned into text")
        journal.emit(frame, site, "unsure")
        raise
    finally:
        running.pop()
    if call.has_called_back:  # again, since paths may have merged in a callback
        depend(exactly=call.has_passed_values)
    journal.weigh(frame, site, result)
    outcome = None, describe(result, frame, site)
    journal.emit(frame, site, how, is_output, outcome=outcome, into=journal.RESULT)
    return result


def text(
    frame: Frame,
    site: int,
    refs: Sequence[Ref],
    values: Sequence[Any],
    operation: Callable[..., Any],
    shape: shapes.Shape | None = None,
    is_output: bool = False,
) -> Any:
    """Runs `repr`, `hash` or the like. The result is not known to the engine, which matters only
    if the program goes on to look at it. `shape` is that of the values, unless it is given."""
    shape = shape or shapes.shape_of(values)
    if not shape.unknown:
        return observe(frame, site, refs, values, operation, shape.objects, "text", is_output)

    def convert(*_: object) -> Any:
        return operation(*values)

    def depend() -> Any:
        return observe(
            frame, site, refs, values, lambda *_: result, shape.objects, "text", is_output
        )

    result = None
    depend()
    held = [None] * len(shape.unknown)
    result = run(frame, site, repr, held, shape.unknown, convert, into=None)
    return depend()


def called_back(frame: Frame, arguments: Sequence[Any] | None) -> None:
    """Native code has entered followed code, or has resumed it if there are no `arguments`."""
    if get_ident() != _MAIN_THREAD:
        journal.give_up(frame, frame.entry, "a second thread ran, and threads are not followed")
        return
    if not running:
        journal.note(frame, frame.entry, "followed code was entered from nowhere")
        return
    _catch_up(call := running[-1])
    key = call.frame.next_call(call.site)
    if arguments is not None:
        frame.key = key
        call.has_passed_values |= any(type(value) in PRIMITIVE for value in arguments)
    call.has_called_back = call.awaits = True
    frame.attach(call.frame, call.site, hash((key, frame.key, call.looks_at or 0)), True)
    if call.looks_at is None:
        journal.emit(frame, frame.entry, "native", outputs.state())


def give_back(frame: Frame, site: int, ref: Ref, value: Any) -> None:
    """Followed code returns or yields to native code."""
    if not running:
        return
    running[-1].awaits = False
    if running[-1].looks_at is None:
        hand_over(frame, site, "the code that called this function", (ref,), (value,))
    else:
        journal.perform(frame, site, "inspect", None, (ref,), (value,), type, None)
