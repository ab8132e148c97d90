"""Runs code that cannot be followed, and tells the engine what that code could touch.

By default a native call reads and changes all that it can reach, which is `run`. Only a call that
a row of `harmless` or `shapes` vouches for goes through `observe`, which changes nothing.
"""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Callable, Sequence
from types import MethodDescriptorType, ModuleType, WrapperDescriptorType
from typing import Any

from merger.debugger.python.surroundings import repeatable
from merger.debugger.python.tracer import (
    definitions,
    journal,
    keys,
    objects,
    outputs,
    primitives,
    shapes,
)
from merger.debugger.python.tracer.frames import Frame, Operation
from merger.debugger.python.tracer.objects import PRIMITIVE, describe

DESCRIPTORS = (MethodDescriptorType, WrapperDescriptorType)
_MAIN_THREAD = get_ident()


class Running:
    """A native call in progress."""

    def __init__(self, op: Operation, looks_at: int | None = None) -> None:
        self.op, self.looks_at = op, looks_at
        """For a call that changes nothing, a hash of where it stands among the objects."""
        self.has_called_back = self.has_passed_values = False
        self.awaits = False
        """Whether the last callback has yet to return. If native code goes on, it has raised."""


running: list[Running] = []


def _label(subject: Any) -> str:
    name = getattr(subject, "__qualname__", None) if callable(subject) else None
    name = subject.__name__ if type(subject) is ModuleType else name
    return name if isinstance(name, str) else type(subject).__name__


def _note_input(op: Operation, source: Any) -> None:
    journal.gap(op, f"{_label(source)} has no model and ran for real, so it may deliver input")


def hand_over(op: Operation, label: str, may_call: bool = True) -> None:
    """Native code gets the operands. With `may_call` it may call or read whatever they hold."""
    source = repeatable.source_of_input(op.args if may_call else (), objects.changed())
    if source is not None:
        _note_input(op, source)
    seen = journal.operands(op)
    exposed, trouble = objects.expose(op.args)
    if trouble:
        journal.gap(op, f"{label} ran for real on {trouble}")
    journal.emit(op, "expose", (label, exposed, outputs.state()), seen)


def _catch_up(call: Running) -> None:
    """Reports what native code has met or done since followed code last ran."""
    if call.awaits and call.looks_at is not None:
        call.looks_at = hash((call.looks_at, call.op.frame.calls))
    elif call.awaits:
        journal.emit(call.op, "escape")
    call.awaits = False
    if call.looks_at is None and definitions.changed_natively():
        journal.emit(call.op, "redefine")


def run(op: Operation, subject: Any, real: Callable[..., Any], into: Any = journal.RESULT) -> Any:
    """`subject` is the function that is called, or the object that is operated on."""
    label, is_repeatable = _label(subject), repeatable.is_repeatable(subject)
    if not is_repeatable:
        _note_input(op, subject)
    hand_over(op, label, may_call=is_repeatable)
    journal.flush()  # in case it never returns
    running.append(call := Running(op))
    failure, result = None, None
    try:
        result = real(*op.args)
    except Exception as error:
        journal.vouch(error)
        failure, result, into = type(error).__name__, error, None
        raise
    finally:
        running.pop()
        _catch_up(call)
        if call.has_called_back:  # callbacks may have changed what it holds
            hand_over(op.on(), label)
        journal.check_size(op, result)
        outcome = failure, describe(result, op)
        journal.emit(op, "native", outputs.state(), outcome=outcome, into=into)
    return result


def call(op: Operation, function: Any, real: Callable[..., Any]) -> Any:
    """`real` calls `function`, which may go through a set in the order that it has this time."""
    owner = getattr(function, "__objclass__", function)
    sets = (each for each in op.args if type(each) in (set, frozenset) and len(each) > 1)
    if owner is not set and owner is not frozenset and not all(map(keys.are_numbers, sets)):
        journal.gap(op, "a set went to code that runs for real, so its order was fixed")
    is_method = type(function) in DESCRIPTORS and op.args and not repeatable.is_ambient(function)
    subject = op.args[0] if is_method else function
    return run(op.constants(function) + op, subject, lambda _, *given: real(*given))


def observe(
    op: Operation,
    real: Callable[..., Any],
    looks_at: Sequence[Any] = (),
    how: str = "observed",
    is_output: bool = False,
) -> Any:
    """Runs a call that changes nothing, and that depends only on the types of its operands and
    the shapes of the objects in `looks_at`. `how` is the event for its result. With `is_output`
    it also depends on where streams and loggers lead."""

    def depend(exactly: bool = False) -> None:
        journal.pin(op, exactly)
        if named:
            journal.emit(op, "shape", named)

    named = [describe(value, op) for value in looks_at]
    depend()
    running.append(call := Running(op, hash(tuple(name for name, _, _ in named))))
    caches = shapes.empty_caches(looks_at)
    try:
        result = real(*op.args)
    except Exception as error:
        journal.vouch(error)
        if isinstance(error, AttributeError) and primitives.lazy:
            journal.gap(op, "an object that was only partly made was turned into text")
        journal.emit(op, "unsure")
        raise
    finally:
        running.pop()
        shapes.clear_caches(caches)
    if call.has_called_back:  # again, since paths may have merged in a callback
        depend(exactly=call.has_passed_values)
    journal.check_size(op, result)
    journal.emit(op, how, is_output, outcome=(None, describe(result, op)), into=journal.RESULT)
    return result


def text(
    op: Operation, real: Any, shape: shapes.Shape | None = None, is_output: bool = False
) -> Any:
    """Runs `repr`, `hash` or the like. The result is not known to the engine, which matters only
    if the program goes on to look at it. `shape` is that of the operands, unless it is given."""
    shape = shape or shapes.shape_of(op.args)
    if not shape.unknown:
        return observe(op, real, shape.objects, "text", is_output)
    observe(op, lambda *_: None, shape.objects, "text", is_output)
    result = run(op.constants(*shape.unknown), repr, lambda *_: real(*op.args), into=None)
    return observe(op, lambda *_: result, shape.objects, "text", is_output)


def called_back(frame: Frame, arguments: Sequence[Any] | None) -> None:
    """Native code has entered followed code, or has resumed it if there are no `arguments`."""
    op = Operation(frame, frame.entry)
    if get_ident() != _MAIN_THREAD:
        journal.give_up(op, "a second thread ran, and threads are not followed")
        return
    if not running:
        journal.gap(op, "followed code was entered from nowhere")
        return
    _catch_up(call := running[-1])
    key = call.op.next_call()
    if arguments is not None:
        frame.key = key
        call.has_passed_values |= any(type(value) in PRIMITIVE for value in arguments)
    call.has_called_back = call.awaits = True
    frame.attach(call.op, hash((key, frame.key, call.looks_at or 0)), True)
    if call.looks_at is None:
        journal.emit(op, "native", outputs.state())


def give_back(op: Operation) -> None:
    """Followed code returns or yields to native code."""
    if not running:
        return
    running[-1].awaits = False
    if running[-1].looks_at is None:
        hand_over(op, "the code that called this function")
    else:
        journal.inspect(op)
