"""Iterators, loops and unpacking."""

from __future__ import annotations

from collections.abc import Sequence
from types import GeneratorType
from typing import Any

from merger.debugger.python.operations import attributes, calls, functions, native
from merger.debugger.python.operations.attributes import MISSING, lookup, special
from merger.debugger.python.operations.operators import SEQUENCES, on_container, set_iterator
from merger.debugger.python.prelude import syntax
from merger.debugger.python.protocol import Ref
from merger.debugger.python.tracer import frames, journal, objects
from merger.debugger.python.tracer.frames import Frame
from merger.debugger.python.tracer.journal import RESULT, perform
from merger.debugger.python.tracer.objects import PRIMITIVE, builtin_kind, describe

_INDEXED = (list, tuple, str, bytes, range, dict)


def iterator(frame: Frame, site: int, ref: Ref, value: Any) -> Any:
    kind = builtin_kind(value)
    if method := special(frame, site, ref, value, "__iter__"):
        return functions.call(frame, site, method, (ref,), (value,))
    if kind in (set, frozenset):
        return set_iterator(frame, site, ref, value)
    if kind in _INDEXED:
        made = on_container(frame, site, "iterator", (ref,), (value,), iter, makes=True)
        objects.sources[id(made)] = value
        return made
    if kind is GeneratorType or id(value) in objects.sources:
        return journal.copy(frame, site, ref, value)
    if not hasattr(kind, "__iter__") and special(frame, site, ref, value, "__getitem__"):
        return functions.call(frame, site, Sequence.__iter__, (ref,), (value,))
    if kind in PRIMITIVE or not (hasattr(kind, "__iter__") or hasattr(kind, "__getitem__")):
        return perform(frame, site, "inspect", None, (ref,), (value,), iter)
    return native.run(frame, site, value, (ref,), (value,), iter)


def _is_modelled(value: Any) -> bool:
    return id(value) in objects.sources and objects.is_private(value)


def _step(frame: Frame, site: int, ref: Ref, value: Any, where: Any, into: Any) -> Any:
    """One step of a modelled iterator. With `where`, whether it has an item is a decision."""
    objects.show(objects.sources[id(value)], frame, site)
    seen, error = (describe(value, frame, site),), None
    try:
        result = next(value, MISSING)
    except RuntimeError as changed:
        journal.vouch(changed)
        result, error = MISSING, changed
    taken = result is not MISSING
    outcome = error and "RuntimeError", describe(result, frame, site) if taken else None
    journal.emit(frame, site, "next", where, (ref,), seen, outcome, into, taken)
    if error:
        raise error
    return result


def advance(frame: Frame, site: int, ref: Ref, value: Any, into: Any = RESULT) -> Any:
    """`next(value)`."""
    if _is_modelled(value):
        result = _step(frame, site, ref, value, None, into)
        if result is MISSING:
            raise StopIteration
        return result
    if functions.is_followed_generator(value):
        return functions.resume(frame, site, ref, value, value.__next__, into=into)
    if method := special(frame, site, ref, value, "__next__"):
        return functions.call(frame, site, method, (ref,), (value,), into=into)
    if lookup(type(value), "__next__")[0] is MISSING:
        return perform(frame, site, "inspect", None, (ref,), (value,), next)
    return native.run(frame, site, value, (ref,), (value,), next, into)


def or_missing(frame: Frame, site: int, ref: Ref, value: Any) -> Any:
    """`next(value, MISSING)`. What the iterator runs is guarded, since StopIteration is caught."""
    try:
        return advance(frame, site, ref, value)
    except StopIteration:
        return MISSING


class Loop:
    """The head of a `for`: it counts, and its decision is whether there is another item."""

    def __init__(self, frame: Frame, site: int, source: Any) -> None:
        self._frame, self._site, self._source = frame, site, source
        self._counter = frames.sites[site].depth - 1
        self._count = 0

    def __iter__(self) -> Loop:
        return self

    def __next__(self) -> Any:
        frame, site, source = self._frame, self._site, self._source
        functions.awake(frame)
        self._count = frame.counts[self._counter] = self._count + 1
        ref = frames.sites[site].operands[0]
        where = frame.key_at(site), frame.reach_at(site)
        if _is_modelled(source):
            result = _step(frame, site, ref, source, where, RESULT)
        else:
            result = or_missing(frame, site, ref, source)
            taken = result is not MISSING
            journal.emit(frame, site, "branch", where, (None,), (taken,), taken=taken)
        journal.cover(2 * site + (result is not MISSING))
        if result is not MISSING:
            return result
        if frame.from_native and not self._counter and frames.sites[site].function == "<genexpr>":
            native.give_back(frame, site, None, None)  # it ends with no `return`
        raise StopIteration


class Delegation:
    """What a `yield from` yields from."""

    def __init__(self, frame: Frame, site: int, value: Any) -> None:
        self._frame, self._site, self._ref = frame, site, f"iterator {site}"
        made = iterator(frame, site, frames.sites[site].operands[0], value)
        self._source = journal.copy(frame, site, site, made, (frame.key, self._ref))
        self._count = 0

    def __iter__(self) -> Delegation:
        return self

    def __next__(self) -> Any:
        return self.send(None)

    def send(self, sent: Any) -> Any:
        frame, site, source = self._frame, self._site, self._source
        self._wake()
        ref = None if frame.from_native else "sent"
        journal.pin(frame, site, ref if self._count > 1 else None, sent)
        try:
            if sent is None:
                result = advance(frame, site, self._ref, source)
            elif functions.is_followed_generator(source):
                result = functions.resume(
                    frame, site, self._ref, source, lambda: source.send(sent), (ref, sent)
                )
            else:
                refs, values = (self._ref, ref), (source, sent)
                result = native.run(frame, site, source, refs, values, lambda s, v: s.send(v))
        except StopIteration as stop:
            self._finish(stop)
            raise
        return self._pass_on(result)

    def throw(self, *error: Any) -> Any:
        if not self._has("throw"):
            raise next((part for part in error if isinstance(part, BaseException)), error[0])
        try:
            return self._pass_on(self._interrupt("throw", *error))
        except StopIteration as stop:
            self._finish(stop)
            raise

    def close(self) -> None:
        if self._has("close"):
            self._interrupt("close")

    def _wake(self) -> None:
        functions.awake(self._frame)
        self._count += 1
        self._frame.counts[frames.sites[self._site].depth - 1] = self._count

    def _has(self, method: str) -> bool:
        self._wake()
        perform(self._frame, self._site, "inspect", None, [self._ref], [self._source], type, None)
        return hasattr(self._source, method)

    def _interrupt(self, name: str, *arguments: Any) -> Any:
        refs, values = (self._ref, *[None] * len(arguments)), (self._source, *arguments)
        return functions.interrupt(self._frame, self._site, name, refs, values)

    def _pass_on(self, item: Any) -> Any:
        functions.give(self._frame, self._site, self._site, item)
        self._frame.suspended = True
        return item

    def _finish(self, stop: StopIteration) -> None:
        attributes.get(self._frame, self._site, None, stop, "value")


def _interrupt(call: calls.Call) -> Any:
    if call.names or not call.args:
        return calls.DECLINED
    return functions.interrupt(call.frame, call.site, call.function.__name__, call.refs, call.args)


calls.handlers.update(dict.fromkeys((GeneratorType.throw, GeneratorType.close), _interrupt))


def unpack(frame: Frame, site: int, value: Any) -> list[Any]:
    """A list with one item for each target."""
    place = frames.sites[site]
    (count, star), ref = place.detail, place.operands[0]
    if builtin_kind(value) not in SEQUENCES:
        journal.pin(frame, site, ref, value)
        arguments = value, count, star is not None
        ref, value = (
            site,
            functions.call(frame, site, syntax.unpacked, (ref, None, None), arguments),
        )
    if len(value) != count if star is None else len(value) < count - 1:

        def refuse(items: Any) -> None:
            many = "too many" if len(items) > count else "not enough"
            raise ValueError(f"{many} values to unpack (expected {count})")

        on_container(frame, site, "length", (ref,), (value,), refuse)
    if star is None:
        items: list[Any] = on_container(
            frame, site, "concatenate", (ref,), (value,), list, makes=True
        )
        return items
    on_container(frame, site, "length", (ref,), (value,), len, into=None)
    parts: list[Any] = functions.call(
        frame, site, syntax.starred, (ref, None, None), (value, count, star)
    )
    return parts
