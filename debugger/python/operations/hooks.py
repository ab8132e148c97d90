"""What lowered code calls. Each hook takes its frame and its site's number, then its operands."""

from __future__ import annotations

import importlib.util
import operator
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NoReturn

from merger.debugger.python.operations import attributes, calls, functions, iteration, native
from merger.debugger.python.operations import operators as operations
from merger.debugger.python.operations.calls import Call
from merger.debugger.python.operations.functions import enter
from merger.debugger.python.operations.iteration import Delegation as delegation
from merger.debugger.python.operations.iteration import Loop as loop
from merger.debugger.python.operations.iteration import unpack
from merger.debugger.python.prelude import syntax
from merger.debugger.python.tracer import following, journal
from merger.debugger.python.tracer.frames import Frame, modules, sites
from merger.debugger.python.tracer.journal import perform
from merger.debugger.python.tracer.objects import describe, is_found, is_private
from merger.frontend.python.sites import FRAME, HELD

__all__ = ["delegation", "enter", "loop", "unpack"]

raised_on_purpose: dict[int, BaseException] = {}
"""By `id`: the exceptions that the target's own `raise` statements have made."""
_CONVERSIONS = {ord("s"): str, ord("r"): repr, ord("a"): ascii}
_FORMAT = vars(object)["__format__"]
_FIRST_CHECKPOINT = 16
_LOADED = 0
"""Where a frame keeps the number of modules. Its temporaries are numbered from 1."""

# Variables


def move(frame: Frame, site: int, value: Any) -> Any:
    place = sites[site]
    slot = site if place.detail is None else place.detail
    return journal.copy(frame, site, place.operands[0], value, (frame.key, slot))


def unbound(frame: Frame, site: int) -> Any:
    return journal.copy(frame, site, None, attributes.MISSING)


def keep(frame: Frame, slot: int, value: Any) -> Any:
    frame.kept[slot] = value
    return value


def kept(frame: Frame, slot: int) -> Any:
    return frame.kept[slot]


def load_global(frame: Frame, site: int, value: Any) -> Any:
    place = sites[site]
    return attributes.load(frame, site, [modules[place.file]], place.detail, lambda: value)


def store_global(frame: Frame, site: int, value: Any) -> Any:
    place = sites[site]
    module, name = modules[place.file], place.detail
    attributes.put(frame, site, module, name, place.operands[0], value, type)
    if value is not attributes.MISSING:
        sys._getframe(1).f_globals[name] = value
    return value


def importing(frame: Frame, site: int) -> None:
    frame.kept[_LOADED] = len(sys.modules)


def imported(frame: Frame, site: int) -> None:
    if len(sys.modules) != frame.kept[_LOADED]:  # a module's body has run, like a native call
        native.hand_over(frame, site, "an import", (), ())
    for name in following.take_up_imports():
        journal.note(frame, site, f"importing {name} ran for real")


def load_from(frame: Frame, site: int, value: Any) -> Any:
    source, name = sites[site].detail
    source = importlib.util.resolve_name(source, modules[sites[site].file].__package__)
    return attributes.load(frame, site, [sys.modules.get(source)], name, lambda: value)


def read_natively(frame: Frame, site: int, value: Any) -> None:
    native.hand_over(frame, site, sites[site].detail, sites[site].operands, (value,))


def unsure(frame: Frame, site: int) -> None:
    journal.emit(frame, site, "unsure")


def cells(frame: Frame, site: int, mention: Any) -> None:
    for cell in mention.__closure__:
        perform(frame, site, "make", (), (), (), lambda: cell, None, makes=True)  # noqa: B023


def load_cell(frame: Frame, site: int, value: Any, mention: Any) -> Any:
    return attributes.load(frame, site, [mention.__closure__[0]], "contents", lambda: value)


def store_cell(frame: Frame, site: int, value: Any, mention: Any) -> Any:
    cell, ref = mention.__closure__[0], sites[site].operands[0]
    attributes.put(frame, site, cell, "contents", ref, value, type)
    if value is not attributes.MISSING:
        cell.cell_contents = value
    return value


# Operators


def binary(frame: Frame, site: int, a: Any, b: Any) -> Any:
    return operations.binary(frame, site, sites[site].detail, sites[site].operands, a, b)


def unary(frame: Frame, site: int, value: Any) -> Any:
    return operations.unary(frame, site, sites[site].detail, sites[site].operands[0], value)


def negation(frame: Frame, site: int, value: Any) -> bool:
    return operations.truth_value(frame, site, sites[site].operands[0], value, negate=True)


def same(frame: Frame, site: int, a: Any, b: Any) -> Any:
    refs = sites[site].operands
    if a is not None and b is not None and (is_found(a) or is_found(b)):
        journal.pin(frame, site, refs[0], a)  # another path may know it by another name
        journal.pin(frame, site, refs[1], b)
    return perform(frame, site, "same", False, refs, (a, b), operator.is_)


def within(frame: Frame, site: int, value: Any, container: Any) -> bool:
    return operations.contains(frame, site, sites[site].operands[::-1], container, value)


def item(frame: Frame, site: int, *values: Any) -> Any:
    return operations.item(frame, site, "getitem", sites[site].operands, values)


def set_item(frame: Frame, site: int, *values: Any) -> None:
    operations.item(frame, site, "setitem", sites[site].operands, values)


def delete_item(frame: Frame, site: int, *values: Any) -> None:
    operations.item(frame, site, "delitem", sites[site].operands, values)


def attribute(frame: Frame, site: int, value: Any) -> Any:
    return attributes.get(frame, site, sites[site].operands[0], value, sites[site].detail)


def set_attribute(frame: Frame, site: int, *values: Any) -> None:
    attributes.change(frame, site, sites[site].operands, values, sites[site].detail)


delete_attribute = set_attribute


def build(frame: Frame, site: int, *values: Any) -> Any:
    return operations.build(frame, site, sites[site].detail, sites[site].operands, values)


def extended(frame: Frame, site: int, container: Any, more: Any) -> Any:
    place = sites[site]
    method = getattr(type(container), place.detail, None) or getattr(syntax, place.detail)
    calls.invoke(Call(frame, site, method, place.operands, (container, more), ()), None)
    return journal.copy(frame, site, place.operands[0], container)


def formatted(frame: Frame, site: int, value: Any, spec: str) -> Any:
    (ref, spec_ref), conversion = sites[site].operands, sites[site].detail
    convert = _CONVERSIONS.get(conversion)
    if convert is None and not spec and attributes.lookup(type(value), "__format__")[0] is _FORMAT:
        journal.pin(frame, site, spec_ref, spec, exactly=True)
        convert = str
    if convert:
        ref, value = site, calls.invoke(Call(frame, site, convert, (ref,), (value,), ()), None)
    return calls.invoke(Call(frame, site, format, (ref, spec_ref), (value, spec), ()), None)


def joined(frame: Frame, site: int, *parts: str) -> Any:
    return operations.pure(
        frame, site, "joined", sites[site].operands, parts, lambda *p: "".join(p)
    )


def variables(frame: Frame, site: int, real: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in real.items() if not name.startswith((FRAME, HELD))}


def unseen(frame: Frame, site: int, value: Any) -> Any:
    journal.note(
        frame, site, f"{sites[site].detail} uses variables in a way that cannot be followed"
    )
    return journal.copy(frame, site, None, value)


# Calls


def call(frame: Frame, site: int, function: Any, *args: Any) -> Any:
    place = sites[site]
    return calls.invoke(
        Call(frame, site, function, place.operands[1:], args, place.detail), place.operands[0]
    )


def spread(
    frame: Frame, site: int, function: Any, args: list[Any], keywords: dict[str, Any]
) -> Any:
    ref, listed, named = sites[site].operands
    for each, container in (listed, args), (named, keywords):
        operations.on_container(frame, site, "length", (each,), (container,), len, into=None)
    refs = [("item", listed, index) for index in range(len(args))]
    for index, name in enumerate(keywords):
        journal.pin(frame, site, ("item", named, 2 * index), name, exactly=True)
        refs.append(("item", named, 2 * index + 1))
    return calls.invoke(
        Call(frame, site, function, refs, [*args, *keywords.values()], [*keywords]), ref
    )


def helper(frame: Frame, site: int, *args: Any) -> Any:
    place = sites[site]
    function = {"tuple": tuple, "set": set}.get(place.detail) or getattr(syntax, place.detail)
    return calls.invoke(Call(frame, site, function, place.operands, args, ()), None)


def function(frame: Frame, site: int, made: Any, *defaults: Any) -> Any:
    slots, refs = tuple(("default", name) for name in sites[site].detail), sites[site].operands[1:]
    return perform(frame, site, "make", slots, refs, defaults, lambda *_: made, makes=True)


def generator(frame: Frame, site: int, maker: Any, source: Any) -> Any:
    place = sites[site]
    return functions.call(frame, site, maker, place.operands[1:], (source,), entry=place.detail)


def leave(frame: Frame, site: int, value: Any) -> Any:
    frame.jump = frame.key_at(site)
    return functions.give(frame, site, sites[site].operands[0], value)


def yielding(frame: Frame, site: int, value: Any) -> Any:
    functions.give(frame, site, sites[site].operands[0], value)
    frame.suspended = True
    return value


def resumed(frame: Frame, site: int, sent: Any) -> Any:
    functions.awake(frame)
    return journal.copy(frame, site, None if frame.from_native else "sent", sent)


# Control


def test(frame: Frame, site: int, value: Any) -> bool:
    return operations.decide(frame, site, sites[site].operands[0], value)


def cover(frame: Frame, site: int, value: Any) -> bool:
    journal.cover(2 * site + bool(value))
    return bool(value)


def cover_loop(frame: Frame, site: int, values: Iterable[int]) -> Iterator[int]:
    if values:
        journal.cover(2 * site + 1)
    yield from values
    journal.cover(2 * site)


def iterator(frame: Frame, site: int, value: Any) -> Any:
    return iteration.iterator(frame, site, sites[site].operands[0], value)


def restart(frame: Frame, site: int) -> None:
    frame.counts[sites[site].depth - 1] = 0


def repeat(frame: Frame, site: int) -> bool:
    counter = sites[site].depth - 1
    done = frame.counts[counter]
    frame.counts[counter] = done + 1
    if done >= _FIRST_CHECKPOINT and not done & done - 1:
        journal.emit(frame, site, "checkpoint", done + 1)
    return True


def jump(frame: Frame, site: int) -> None:
    frame.jump = frame.key_at(site)


def fail(frame: Frame, site: int, message: Any) -> NoReturn:
    raise calls.invoke(
        Call(frame, site, AssertionError, sites[site].operands, (message,), ()), None
    )


def raising(frame: Frame, site: int, error: Any, *causes: Any) -> Any:
    ref = sites[site].operands[0]
    if isinstance(error, type) and issubclass(error, BaseException):
        ref, error = site, calls.invoke(Call(frame, site, error, (), (), ()), ref)
    how = "raise" if isinstance(error, BaseException) and is_private(error) else "inspect"
    perform(frame, site, how, frame.key_at(site), (ref,), (error,), type, None)
    if isinstance(error, BaseException) and error.__traceback__ is None and frame.is_own():
        raised_on_purpose[id(error)] = error
    for cause in causes if isinstance(error, BaseException) else ():
        chain = partial(_chain, error)
        attributes.put(frame, site, error, "__cause__", sites[site].operands[1], cause, chain)
    return error


def _chain(error: BaseException, cause: Any) -> None:
    error.__cause__ = cause() if isinstance(cause, type) else cause


def catching(frame: Frame, site: int, kinds: Any) -> Any:
    return perform(frame, site, "inspect", None, sites[site].operands, (kinds,), lambda k: k, None)


def unwinding(frame: Frame, site: int, error: BaseException | None = None) -> None:
    """Puts what a handler will do next, raise or jump, into the keys inside it."""
    functions.awake(frame)
    error, origin = sys.exc_info()[1] if error is None else error, []
    if error is not None:
        journal.end_if_own_fault(error)
        origin = [trace.tb_lineno for trace in journal.traces(error)]
    if isinstance(error, NameError):  # the read that failed has left no event
        journal.emit(frame, site, "unsure")
    thrown = describe(error, frame, site), id(error) in raised_on_purpose
    frame.counts[sites[site].depth - 1] = -abs(hash((frame.jump, thrown, *origin)))


class context:
    """Stands between a `with` and its context manager."""

    def __init__(self, frame: Frame, site: int, manager: Any) -> None:
        self._frame, self._site, self._manager = frame, site, manager

    def _run(self, name: str, *args: Any) -> Any:
        frame, site, manager = self._frame, self._site, self._manager
        ref = sites[site].operands[0]
        journal.pin(frame, site, ref, manager)
        if not all(hasattr(type(manager), needed) for needed in ("__enter__", "__exit__")):
            journal.emit(frame, site, "unsure")
            kind = type(manager).__name__
            raise TypeError(f"{kind!r} object does not support the context manager protocol")
        refs = ref, *[None] * len(args)
        return calls.invoke(
            Call(frame, site, getattr(type(manager), name), refs, (manager, *args), ()), None
        )

    def __enter__(self) -> Any:
        restart(self._frame, self._site)
        return self._run("__enter__")

    def __exit__(self, *thrown: Any) -> bool:
        frame, site = self._frame, self._site
        restart(frame, site)
        unwinding(frame, site, thrown[1])
        result = self._run("__exit__", *thrown)
        return thrown[0] is not None and operations.decide(frame, site, site, result)
