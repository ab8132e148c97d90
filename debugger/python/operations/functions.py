"""Calls of followed functions, and resumptions of followed generators."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from inspect import CO_VARARGS, CO_VARKEYWORDS
from types import AsyncGeneratorType, CoroutineType, FunctionType, GeneratorType
from typing import Any

from merger.debugger.python.operations import native
from merger.debugger.python.protocol import MADE, Ref
from merger.debugger.python.tracer import frames, journal, objects
from merger.debugger.python.tracer.frames import Frame, Operation
from merger.debugger.python.tracer.journal import RESULT
from merger.debugger.python.tracer.objects import describe

_WATCHED = -1 << 16
"""Where watched values are kept in a frame, away from the numbers of its temporaries."""
recursion_limit = 1000
"""The target's own. The real one is higher, to leave room for the tracer's frames."""

_entering: Frame | None = None
_unstarted: dict[int, tuple[Frame, object]] = {}
generators: dict[int, Frame] = {}
"""By `id`. Coroutines and asynchronous generators count too."""
_FRAMES = {GeneratorType: "gi_frame", CoroutineType: "cr_frame", AsyncGeneratorType: "ag_frame"}

Watcher = tuple[Any, list[int]]
"""A monitor's function, and the arguments that it wants, with -1 for the result."""
watchers: dict[int, tuple[Watcher | None, Watcher | None]] = {}
"""By entry site: who is told of the function's calls, and of its returns."""
at_end: Any = None
"""The monitors' function for the end of a run, if there is a specification."""


def _bound(op: Operation, function: FunctionType, callee: Frame) -> tuple[list[str], Operation]:
    """The slots of the new frame, and what each gets. The real call rejects what does not fit."""
    code, given = function.__code__, len(op.args) - len(op.names)
    listed = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    slots = [listed[i] if i < code.co_argcount else f"*{i}" for i in range(given)]
    slots += [
        name if name in listed[code.co_posonlyargcount :] else f"**{name}" for name in op.names
    ]
    spare = [slot for slot in slots if slot[0] == "*"]
    callee.extra = [s for s in spare if s[1] != "*"], [s for s in spare if s[1] == "*"]
    if len(slots) - len(spare) < len(listed):
        positional = reversed(listed[: code.co_argcount])
        defaults = dict(zip(positional, reversed(function.__defaults__ or ()), strict=False))
        for name, value in (defaults | (function.__kwdefaults__ or {})).items():
            if name not in slots:
                slots.append(name)
                op += op.held(("default", name), value)
    return slots, op


def _check_depth(frame: Frame) -> None:
    if frame.depth > recursion_limit:
        raise RecursionError("maximum recursion depth exceeded")


def call(op: Operation, function: Any, into: Any = RESULT, entry: int | None = None) -> Any:
    """The caller has pinned what chose `function`."""
    global _entering
    is_closure = entry is None and function.__closure__
    entry = frames.entry_of(function) if entry is None else entry
    assert entry is not None
    callee = Frame(entry, key := op.next_call())
    # Closures share their sites, but not their variables.
    context = hash((key, describe(function, op)[0])) if is_closure else key
    callee.attach(op, context, from_native=False)
    _check_depth(callee)
    slots, bound = _bound(op, function, callee)
    owner = describe(function, op) if len(slots) > len(op.args) else None
    journal.emit(bound, "call", (key, slots, owner, callee.depth // 2), journal.operands(bound))
    _entering = callee
    split = len(op.args) - len(op.names)
    try:
        result = function(*op.args[:split], **dict(zip(op.names, op.args[split:], strict=True)))
    except TypeError as error:
        if not error.__traceback__ or not error.__traceback__.tb_next:  # the arguments do not fit
            journal.vouch(error)
        raise
    finally:
        _entering = None
    if frames.site_of(entry).detail[2]:
        _unstarted[id(_real_frame(result))] = callee, _real_frame(result)
        generators[id(result)] = callee
        callee.suspended = True
        made = describe(result, op, MADE)
        journal.emit(op, "make", (), outcome=(None, made), into=into)
        journal.emit(op, "suspend", (made, entry))
        return result
    if entry in watchers:
        callee.kept[_WATCHED - 1], callee.last_call = result, 0
        _tell(Operation(callee, entry), watchers[entry][1])
    if into is not None:
        journal.copy(op.held(("at", key, "return"), result), into)
    return result


def _watch(op: Operation) -> None:
    """Sets the arguments aside, since the function may assign its parameters."""
    frame, (on_call, on_return) = op.frame, watchers[op.site]
    wanted = {place for watcher in (on_call, on_return) if watcher for place in watcher[1]}
    for place in sorted(wanted - {-1}):
        frame.kept[_WATCHED + place] = journal.copy(op[place], (frame.key, f"watched {place}"))
    if on_return and frame.from_native:
        journal.gap(op, "a watched function returns to code that runs for real")
    _tell(op, on_call)


def _tell(op: Operation, watcher: Watcher | None) -> None:
    if watcher:
        function, places = watcher
        refs = [f"watched {place}" if place >= 0 else "return" for place in places]
        values = [op.frame.kept[_WATCHED + place] for place in places]
        call(op.constants(op.frame.origin or op.site) + op.on(refs, values), function, into=None)


def enter(mark: str, site: int, *values: Any) -> Frame:
    global _entering
    (names, _, yields, _), real = frames.site_of(site).detail, sys._getframe(1)
    if yields:
        frame = _unstarted.pop(id(real), (None,))[0]
    else:
        frame, _entering = _entering if _entering and _entering.entry == site else None, None
    op = Operation(frame or Frame(site, 0), site, names, values)
    if frame:
        awake(frame)
        _collect_extra(op, real.f_code.co_flags)
    else:
        native.called_back(op.frame, values)
        _check_depth(op.frame)
        for name, value in zip(names, values, strict=True):
            journal.copy(op.constants(value), (op.frame.key, name))
    if site in watchers:
        _watch(op)
    return op.frame


def _collect_extra(op: Operation, flags: int) -> None:
    """Builds `*args` and `**kwargs`, which are the last of the parameters in `op`."""

    def collect(index: int, refs: Sequence[Ref], parts: Sequence[Any]) -> None:
        into = op.frame.key, op.refs[index]
        journal.perform(op.on(refs, parts), "build", lambda *_: op.args[index], into=into)

    positional, keywords = op.frame.extra
    if flags & CO_VARARGS:
        collect(index := -1 - bool(flags & CO_VARKEYWORDS), positional, op.args[index])
    if flags & CO_VARKEYWORDS:
        refs = [ref for slot in keywords for ref in (None, slot)]
        collect(-1, refs, [part for pair in op.args[-1].items() for part in pair])


def awake(frame: Frame) -> None:
    """A generator that runs while it counts as suspended has been resumed by native code."""
    if frame.suspended:
        native.called_back(frame, None)


def give(op: Operation) -> Any:
    """Hands a returned or yielded value to whoever is waiting for it."""
    if op.frame.from_native:
        native.give_back(op)
    else:
        journal.copy(op, (op.frame.key, "return"))
    return op.args[0]


def suspend(op: Operation) -> Any:
    give(op)
    op.frame.suspended = True
    return op.args[0]


def _real_frame(generator: Any) -> Any:
    return getattr(generator, _FRAMES[type(generator)])


def is_followed_generator(value: object) -> bool:
    return type(value) is GeneratorType and can_resume(value)


def can_resume(value: Any) -> bool:
    if id(value) not in generators:
        return False
    if type(value) is AsyncGeneratorType:  # its own flag stays set while it waits
        return generators[id(value)].suspended
    return not (value.gi_running if type(value) is GeneratorType else value.cr_running)


def resume(op: Operation, step: Callable[..., Any], closes: bool = False) -> Any:
    """The operands of `step` are a generator and perhaps a value to send. Where the generator
    stands is part of its state, so the engine keeps it in a slot."""
    generator, sent = op.args[0], op[1] if op.args[1:] else op.constants(None)
    callee = generators[id(generator)]
    journal.pin(op[0])
    callee.attach(op, hash((op.next_call(), callee.key)), from_native=False)
    described = describe(generator, op)
    objects.written(generator)
    journal.emit(sent, "resume", described, journal.operands(sent), into=(callee.key, "sent"))
    fresh, returned = _real_frame(generator) is not None, ("at", callee.key, "return")
    try:
        result = step(*op.args)
    except BaseException as error:
        journal.vouch(error)
        if isinstance(stop := error, StopIteration):
            if type(generator) is AsyncGeneratorType:  # it stops in this way at each `yield`
                fresh = _real_frame(generator) is not None
            value = op.held(returned if fresh else None, stop.value)
            journal.perform(value, "make", lambda _: stop, ("value",), None)
        raise
    finally:
        real, callee.suspended = _real_frame(generator), True
        position = hash((callee.entry, real.f_lasti, callee.jump, *callee.counts)) if real else 0
        journal.emit(op, "suspend", (described, position))
    return journal.copy(op.held(None if closes and result is None else returned, result))


def interrupt(op: Operation, name: str) -> Any:
    """`name` is throw or close. The first operand is the generator, and the rest are arguments."""

    def method(generator: Any, *_: object) -> Any:
        return getattr(generator, name)(*op.args[1:])

    if not can_resume(op.args[0]):
        return native.run(op, op.args[0], method)
    journal.pin(op[1:], exactly=True)
    return resume(op[0], method, closes=name == "close")
