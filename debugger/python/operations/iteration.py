"""Iterators, loops and unpacking."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from inspect import CO_ITERABLE_COROUTINE
from types import CoroutineType, GeneratorType
from typing import Any

from merger.debugger.python.operations import attributes, functions, native
from merger.debugger.python.operations.attributes import MISSING, lookup, special
from merger.debugger.python.operations.containers import on_container
from merger.debugger.python.operations.models import follow
from merger.debugger.python.operations.operators import SEQUENCES, unwrapped
from merger.debugger.python.prelude import asynchronous, sets, syntax
from merger.debugger.python.tracer import journal, objects
from merger.debugger.python.tracer.frames import Operation
from merger.debugger.python.tracer.journal import RESULT, perform
from merger.debugger.python.tracer.objects import PRIMITIVE, builtin_kind, describe

_INDEXED = (list, tuple, str, bytes, range, dict)


def iterator(op: Operation, use: str | None = None) -> Any:
    """`use` is what `merger.frontend.python.set_order` says of the loop, if there is one."""
    op = unwrapped(op, "__iter__")
    value, kind = op.args[0], builtin_kind(op.args[0])
    if method := special(op, "__iter__"):
        return follow(op, method)
    if kind in (set, frozenset):
        return functions.call(op + op.constants(use), sets.iterate)
    if id(value) in objects.inner_dicts:
        return functions.call(op, syntax.over_copy)
    if kind in _INDEXED:
        return over_items(op, iter)
    if kind is GeneratorType or id(value) in objects.sources:
        return journal.copy(op)
    if not hasattr(kind, "__iter__") and special(op, "__getitem__"):
        return functions.call(op, Sequence.__iter__)
    if kind in PRIMITIVE or not (hasattr(kind, "__iter__") or hasattr(kind, "__getitem__")):
        return perform(op, "inspect", iter)
    return native.run(op, value, iter)


def over_items(op: Operation, real: Callable[[Any], Any]) -> Any:
    """An iterator that the engine models."""
    made = on_container(op, "iterator", real)
    objects.sources[id(made)] = op.args[0]
    return made


def _is_modelled(value: Any) -> bool:
    return id(value) in objects.sources and objects.is_private(value)


def _step(op: Operation, where: Any) -> Any:
    """One step of a modelled iterator. With `where`, whether it has an item is a decision."""
    objects.show(objects.sources[id(op.args[0])], op)
    seen = journal.operands(op)
    try:
        result = next(op.args[0], MISSING)
    except RuntimeError as changed:
        journal.vouch(changed)
        journal.emit(op, "next", where, seen, ("RuntimeError", None), RESULT)
        raise
    taken = result is not MISSING
    outcome = None, describe(result, op) if taken else None
    journal.emit(op, "next", where, seen, outcome, RESULT, taken)
    return result


def advance(op: Operation) -> Any:
    """`next(value)`."""
    value = op.args[0]
    if _is_modelled(value):
        if (result := _step(op, None)) is MISSING:
            raise StopIteration
        return result
    if functions.is_followed_generator(value):
        return functions.resume(op, next)
    if method := special(op, "__next__"):
        return follow(op, method)
    if lookup(type(value), "__next__")[0] is MISSING:
        return perform(op, "inspect", next)
    return native.run(op, value, next)


def or_missing(op: Operation) -> Any:
    """`next(value, MISSING)`. What the iterator runs is guarded, since StopIteration is caught."""
    try:
        return advance(op)
    except StopIteration:
        return MISSING


class _Counting:
    """Stands between a construct and its iterator, and keeps the construct's counter."""

    def __init__(self, op: Operation) -> None:
        self._op, self._count = op, 0

    def __iter__(self) -> Any:
        return self

    def _wake(self) -> None:
        functions.awake(self._op.frame)
        self._count = self._op.frame.counts[self._op.place.depth - 1] = self._count + 1


class Loop(_Counting):
    """The head of a `for`, whose decision is whether there is another item. That of an `async for`
    has a second site, at which it waits."""

    def __init__(self, op: Operation, waits_at: int = 0) -> None:
        super().__init__(op)
        self._waits_at = waits_at

    def __next__(self) -> Any:
        self._wake()
        op = self._op
        where = op.key(), op.reach()
        if _is_modelled(op.args[0]):
            return self._end_at_missing(_step(op, where), StopIteration)
        return self._end_at_missing(self._decided(or_missing(op), where), StopIteration)

    def __aiter__(self) -> Any:
        return self

    async def __anext__(self) -> Any:
        self._wake()
        op = self._op
        try:
            result = await waited(op.result(functions.call(op, asynchronous.step)), self._waits_at)
        except StopAsyncIteration:
            result = MISSING
        result = self._decided(result, (op.key(), op.reach()))
        return self._end_at_missing(result, StopAsyncIteration)

    def _decided(self, result: Any, where: tuple[int, int]) -> Any:
        taken = result is not MISSING
        journal.emit(self._op.constants(taken), "branch", where, (taken,), taken=taken)
        return result

    def _end_at_missing(self, result: Any, end: type[Exception]) -> Any:
        op, place = self._op, self._op.place
        journal.cover(2 * op.site + (result is not MISSING))
        if result is not MISSING:
            return result
        if op.frame.from_native and place.depth == 1 and place.function == "<genexpr>":
            native.give_back(op.constants(None))  # it ends with no `return`
        raise end


async def waited(op: Operation, site: int) -> Any:
    """Awaits the one operand at another site of the frame, and gives the result to its own."""
    result = await Delegation(Operation(op.frame, site, op.refs, op.args), awaits=True)
    return journal.copy(op.held(site, result))


def _awaitable(op: Operation) -> Any:
    """What an `await` goes through."""
    value, kind = op.args[0], type(op.args[0])
    if method := special(op, "__await__"):
        return follow(op, method)
    is_marked = kind is GeneratorType and value.gi_code.co_flags & CO_ITERABLE_COROUTINE
    if kind is CoroutineType or is_marked:
        return journal.copy(op)
    if hasattr(kind, "__await__"):
        return native.run(op, value, kind.__await__)
    return perform(op, "inspect", _refuse_to_await)


def _refuse_to_await(value: Any) -> None:
    raise TypeError(f"object {type(value).__name__} can't be used in 'await' expression")


class Delegation(_Counting):
    """What a `yield from` yields from, or an `await` waits for."""

    def __init__(self, op: Operation, awaits: bool = False) -> None:
        op.frame.counts[op.place.depth - 1] = 0
        slot, source = f"iterator {op.site}", _awaitable(op) if awaits else iterator(op)
        super().__init__(op.held(slot, journal.copy(op.result(source), (op.frame.key, slot))))

    def __await__(self) -> Any:
        return self

    def __next__(self) -> Any:
        return self.send(None)

    def send(self, value: Any) -> Any:
        self._wake()
        op, source = self._op, self._op.args[0]
        sent = op.held(None if op.frame.from_native else "sent", value)
        journal.pin(sent := sent if self._count > 1 else op.constants(value))
        if value is None and type(source) is not CoroutineType:
            return self._pass_on(advance, op)
        if functions.can_resume(source):
            return self._pass_on(functions.resume, op + sent, type(source).send)
        return self._pass_on(native.run, op + sent, source, lambda *_: source.send(value))

    def throw(self, *error: Any) -> Any:
        if not self._has("throw"):
            raise next((part for part in error if isinstance(part, BaseException)), error[0])
        return self._pass_on(functions.interrupt, self._op + self._op.constants(*error), "throw")

    def close(self) -> None:
        if self._has("close"):
            functions.interrupt(self._op, "close")

    def _has(self, method: str) -> bool:
        self._wake()
        journal.inspect(self._op)
        return hasattr(self._op.args[0], method)

    def _pass_on(self, step: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return functions.suspend(self._op.result(step(*arguments)))
        except StopIteration as stop:
            attributes.get(self._op.constants(stop), "value")
            raise


def unpack(op: Operation, shape: tuple[int, int | None]) -> Any:
    """A list with one item for each target. `shape` is their number, and which has a star."""
    count, star = shape
    if builtin_kind(op.args[0]) not in SEQUENCES:
        journal.pin(op)
        op = op.result(functions.call(op + op.constants(count, star is not None), syntax.unpacked))

    def refuse(items: Any) -> None:
        many = "too many" if len(items) > count else "not enough"
        raise ValueError(f"{many} values to unpack (expected {count})")

    if len(op.args[0]) != count if star is None else len(op.args[0]) < count - 1:
        on_container(op, "length", refuse)
    if star is None:
        return on_container(op, "concatenate", list)
    on_container(op, "length", len, into=None)
    return functions.call(op + op.constants(count, star), syntax.starred)
