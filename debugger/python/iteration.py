"""Iterators, loops and unpacking."""

from __future__ import annotations

from types import GeneratorType
from typing import Any

from debugger.python import frames, functions, journal, native, objects
from debugger.python.attributes import MISSING, lookup, special
from debugger.python.frames import Frame
from debugger.python.journal import RESULT, perform
from debugger.python.objects import PRIMITIVE, builtin_kind, describe
from debugger.python.operations import SEQUENCES, on_container
from debugger.python.prelude import syntax
from debugger.python.protocol import Ref

_INDEXED = (list, tuple, str, bytes, range, dict)


def iterator(frame: Frame, site: int, ref: Ref, value: Any) -> Any:
    kind = builtin_kind(value)
    if method := special(frame, site, ref, value, "__iter__"):
        return functions.call(frame, site, method, (ref,), (value,))
    if kind in (set, frozenset):
        value = on_container(frame, site, "members", (ref,), (value,), list, True, makes=True)
        ref, kind = site, list
    if kind in _INDEXED:
        made = on_container(frame, site, "iterator", (ref,), (value,), iter, makes=True)
        objects.sources[id(made)] = value
        return made
    if kind is GeneratorType or id(value) in objects.sources:
        return journal.copy(frame, site, ref, value)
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
        if result is MISSING:
            raise StopIteration
        return result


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
        functions.awake(frame)
        self._count = frame.counts[frames.sites[site].depth - 1] = self._count + 1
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
                result = self._natively("send", sent)
        except StopIteration as stop:
            holder = describe(stop, frame, site)
            journal.emit(
                frame,
                site,
                "load",
                ([holder], "value"),
                outcome=(None, describe(stop.value, frame, site)),
                into=RESULT,
            )
            raise
        functions.give(frame, site, site, result)
        frame.suspended = True
        return result

    def _natively(self, name: str, *arguments: Any) -> Any:
        refs = [self._ref, *[None] * len(arguments)]
        values = self._source, *arguments
        return native.run(
            self._frame, self._site, self._source, refs, values, lambda s, *a: getattr(s, name)(*a)
        )

    def throw(self, *error: Any) -> Any:
        functions.awake(self._frame)
        if not hasattr(self._source, "throw"):
            raise error[-1] if isinstance(error[-1], BaseException) else error[0]
        result = functions.give(
            self._frame, self._site, self._site, self._natively("throw", *error)
        )
        self._frame.suspended = True
        return result

    def close(self) -> None:
        functions.awake(self._frame)
        if hasattr(self._source, "close"):
            self._natively("close")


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
