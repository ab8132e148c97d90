"""Calls of followed functions, and resumptions of followed generators."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from types import FunctionType, GeneratorType
from typing import Any

from merger.debugger.python.operations import native
from merger.debugger.python.protocol import MADE, Ref
from merger.debugger.python.tracer import frames, journal, objects
from merger.debugger.python.tracer.frames import Frame
from merger.debugger.python.tracer.journal import RESULT
from merger.debugger.python.tracer.objects import describe

_VARARGS, _VARKEYWORDS = 4, 8
_WATCHED = -1 << 16
"""Where watched values are kept in a frame, away from the numbers of its temporaries."""
recursion_limit = 1000
"""The target's own. The real one is higher, to leave room for the tracer's frames."""

_entering: Frame | None = None
_unstarted: dict[int, tuple[Frame, object]] = {}
generators: dict[int, Frame] = {}

Watcher = tuple[Any, list[int]]
"""A monitor's function, and the arguments that it wants, with -1 for the result."""
watchers: dict[int, tuple[Watcher | None, Watcher | None]] = {}
"""By entry site: who is told of the function's calls, and of its returns."""
at_end: Any = None
"""The monitors' function for the end of a run, if there is a specification."""


def _bound(
    function: FunctionType,
    callee: Frame,
    refs: Sequence[Ref],
    args: Sequence[Any],
    names: Sequence[str],
) -> list[tuple[Any, Ref, Any]]:
    """Each slot of the new frame, with its argument. The real call rejects what does not fit."""
    code, given = function.__code__, len(args) - len(names)
    listed = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    slots: list[Any] = [listed[i] if i < code.co_argcount else f"*{i}" for i in range(given)]
    slots += [name if name in listed[code.co_posonlyargcount :] else f"**{name}" for name in names]
    spare = [slot for slot in slots if slot[0] == "*"]
    callee.extra = [s for s in spare if s[1] != "*"], [s for s in spare if s[1] == "*"]
    bound = list(zip(slots, refs, args, strict=True))
    if len(slots) - len(spare) < len(listed):
        positional = reversed(listed[: code.co_argcount])
        defaults = dict(zip(positional, reversed(function.__defaults__ or ()), strict=False))
        for name, value in (defaults | (function.__kwdefaults__ or {})).items():
            if name not in slots:
                bound.append((name, ("default", name), value))
    return bound


def call(
    frame: Frame,
    site: int,
    function: Any,
    refs: Sequence[Ref],
    args: Sequence[Any],
    names: Sequence[str] = (),
    into: Any = RESULT,
    entry: int | None = None,
) -> Any:
    """The last arguments are given by `names`. The caller has pinned what chose `function`."""
    global _entering
    entry = frames.entry_of(function) if entry is None else entry
    assert entry is not None
    key = frame.next_call(site)
    callee = Frame(entry, key)
    callee.attach(frame, site, key, from_native=False)
    if callee.depth > recursion_limit:
        raise RecursionError("maximum recursion depth exceeded")
    bound = _bound(function, callee, refs, args, names)
    owner = describe(function, frame, site) if len(bound) > len(args) else None
    detail = key, [slot for slot, _, _ in bound], owner, callee.depth // 2
    seen = [describe(value, frame, site) for _, _, value in bound]
    journal.emit(frame, site, "call", detail, [ref for _, ref, _ in bound], seen)
    _entering = callee
    split = len(args) - len(names)
    try:
        result = function(*args[:split], **dict(zip(names, args[split:], strict=True)))
    except TypeError as error:
        if not error.__traceback__ or not error.__traceback__.tb_next:  # the arguments do not fit
            journal.vouch(error)
        raise
    finally:
        _entering = None
    if frames.sites[entry].detail[2]:
        _unstarted[id(result.gi_frame)] = callee, result.gi_frame
        generators[id(result)] = callee
        callee.suspended = True
        made = None, describe(result, frame, site, MADE)
        journal.emit(frame, site, "make", (), outcome=made, into=into)
        journal.emit(frame, site, "suspend", (made[1], entry))
        return result
    if entry in watchers:
        callee.kept[_WATCHED - 1], callee.last_call = result, 0
        _tell(callee, watchers[entry][1])
    if into is not None:
        journal.copy(frame, site, ("at", key, "return"), result, into)
    return result


def _watch(frame: Frame, names: Sequence[str], values: Sequence[Any]) -> None:
    """Sets the arguments aside, since the function may assign its parameters."""
    on_call, on_return = watchers[frame.entry]
    wanted = {place for watcher in (on_call, on_return) if watcher for place in watcher[1]}
    for place in sorted(wanted - {-1}):
        into = frame.key, f"watched {place}"
        frame.kept[_WATCHED + place] = journal.copy(
            frame, frame.entry, names[place], values[place], into
        )
    if on_return and frame.from_native:
        journal.note(frame, frame.entry, "a watched function returns to code that runs for real")
    _tell(frame, on_call)


def _tell(frame: Frame, watcher: Watcher | None) -> None:
    if watcher:
        function, places = watcher
        refs = [f"watched {place}" if place >= 0 else "return" for place in places]
        values = [frame.kept[_WATCHED + place] for place in places]
        site = frame.origin or frame.entry
        call(frame, frame.entry, function, (None, *refs), (site, *values), into=None)


def enter(mark: str, site: int, *values: Any) -> Frame:
    global _entering
    (names, _, yields, _), real = frames.sites[site].detail, sys._getframe(1)
    if yields:
        frame = _unstarted.pop(id(real), (None,))[0]
    else:
        frame, _entering = _entering if _entering and _entering.entry == site else None, None
    if frame is None:
        frame = Frame(site, 0)
        native.called_back(frame, values)
        if frame.depth > recursion_limit:
            raise RecursionError("maximum recursion depth exceeded")
        for name, value in zip(names, values, strict=True):
            journal.copy(frame, site, None, value, (frame.key, name))
        if site in watchers:
            _watch(frame, names, values)
        return frame
    awake(frame)
    flags, (positional, keywords) = real.f_code.co_flags, frame.extra
    if flags & _VARARGS:
        index = -1 - bool(flags & _VARKEYWORDS)
        _collect(frame, site, names[index], positional, values[index], values[index])
    if flags & _VARKEYWORDS:
        refs = [ref for slot in keywords for ref in (None, slot)]
        flat = [part for pair in values[-1].items() for part in pair]
        _collect(frame, site, names[-1], refs, flat, values[-1])
    if site in watchers:
        _watch(frame, names, values)
    return frame


def _collect(frame: Frame, site: int, name: str, refs: list[Ref], parts: Any, whole: Any) -> None:
    journal.perform(
        frame, site, "build", None, refs, parts, lambda *_: whole, (frame.key, name), True
    )


def awake(frame: Frame) -> None:
    """A generator that runs while it counts as suspended has been resumed by native code."""
    if frame.suspended:
        native.called_back(frame, None)


def give(frame: Frame, site: int, ref: Ref, value: Any) -> Any:
    """Hands a returned or yielded value to whoever is waiting for it."""
    if frame.from_native:
        native.give_back(frame, site, ref, value)
    else:
        journal.copy(frame, site, ref, value, (frame.key, "return"))
    return value


def is_followed_generator(value: object) -> bool:
    return type(value) is GeneratorType and id(value) in generators and not value.gi_running


def resume(
    frame: Frame,
    site: int,
    ref: Ref,
    generator: Any,
    step: Callable[[], Any],
    sent: tuple[Ref, Any] = (None, None),
    into: Any = RESULT,
    closes: bool = False,
) -> Any:
    """Where a generator stands is part of its state, so the engine keeps it in a slot."""
    callee = generators[id(generator)]
    journal.pin(frame, site, ref, generator)
    callee.attach(frame, site, hash((frame.next_call(site), callee.key)), from_native=False)
    described = describe(generator, frame, site)
    objects.written(generator)
    seen = [describe(sent[1], frame, site)]
    journal.emit(frame, site, "resume", described, [sent[0]], seen, into=(callee.key, "sent"))
    fresh, returned = generator.gi_frame is not None, ("at", callee.key, "return")
    try:
        result = step()
    except StopIteration as stop:
        journal.vouch(stop)
        refs, made = [returned if fresh else None], stop
        journal.perform(
            frame, site, "make", ("value",), refs, [stop.value], lambda _: made, None, True
        )
        raise
    except BaseException as error:
        journal.vouch(error)
        raise
    finally:
        real, callee.suspended = generator.gi_frame, True
        position = hash((callee.entry, real.f_lasti, callee.jump, *callee.counts)) if real else 0
        journal.emit(frame, site, "suspend", (described, position))
    return journal.copy(frame, site, None if closes and result is None else returned, result, into)


def interrupt(
    frame: Frame, site: int, name: str, refs: Sequence[Ref], values: Sequence[Any]
) -> Any:
    """`name` is throw or close. The first value is the generator, and the rest are arguments."""
    generator, *arguments = values

    def method(*_: object) -> Any:
        return getattr(generator, name)(*arguments)

    if not is_followed_generator(generator):
        return native.run(frame, site, generator, refs, values, method)
    for ref, value in zip(refs[1:], arguments, strict=True):
        journal.pin(frame, site, ref, value, exactly=True)
    return resume(frame, site, refs[0], generator, method, closes=name == "close")
