"""What lowered code calls.

A traced site calls `trace`, which passes its operation, and its detail if it has one, to the hook
that the site names. The other sites leave no event as a rule, and call their hooks directly.
"""

from __future__ import annotations

import importlib.util
import operator
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from types import FunctionType
from typing import Any, NoReturn

from merger.debugger.python.operations import attributes, functions, iteration, native, operators
from merger.debugger.python.operations.calls import invoke
from merger.debugger.python.operations.containers import on_container
from merger.debugger.python.prelude import asynchronous, syntax
from merger.debugger.python.tracer import following, journal
from merger.debugger.python.tracer.frames import Frame, Operation, module_of, site_of, when_awaited
from merger.debugger.python.tracer.journal import perform
from merger.debugger.python.tracer.objects import describe, is_found, is_private
from merger.frontend.python.sites import FRAME, HELD

raised_on_purpose: dict[int, BaseException] = {}
"""By `id`: the exceptions that the target's own `raise` statements have made."""
_CONVERSIONS = {ord("s"): str, ord("r"): repr, ord("a"): ascii}
_FORMAT = vars(object)["__format__"]
_FIRST_CHECKPOINT = 16
"""A loop tells its count at each power of two from here on, so short ones cost no event."""
_LOADED = 0
"""Where a frame keeps the number of modules. Its temporaries are numbered from 1."""


def trace(frame: Frame, site: int, *values: Any) -> Any:
    place = site_of(site)
    hook, op = globals()[place.hook], Operation(frame, site, place.operands, values)
    return hook(op) if place.detail is None else hook(op, place.detail)


enter, yielding = functions.enter, functions.suspend
binary, unary, build, test = operators.binary, operators.unary, operators.build, operators.decide
within, negation = operators.within, partial(operators.truth_value, negate=True)
item = partial(operators.item, name="getitem")
set_item = partial(operators.item, name="setitem")
delete_item = partial(operators.item, name="delitem")
attribute, set_attribute, delete_attribute = attributes.get, attributes.change, attributes.change
iterator, unpack = iteration.iterator, iteration.unpack
loop, delegation = iteration.Loop, iteration.Delegation
read_natively = native.hand_over

# Variables


def move(op: Operation, slot: int | str | None = None) -> Any:
    return journal.copy(op, (op.frame.key, op.site if slot is None else slot))


def unbound(op: Operation) -> Any:
    return journal.copy(op.constants(attributes.MISSING))


def keep(frame: Frame, slot: int, value: Any) -> Any:
    frame.kept[slot] = value
    return value


def kept(frame: Frame, slot: int) -> Any:
    return frame.kept[slot]


def load_global(op: Operation, name: str) -> Any:
    return attributes.load(op, [module_of(op.site)], name, lambda: op.args[0])


def store_global(op: Operation, name: str) -> Any:
    attributes.put(op, module_of(op.site), name)
    if (value := op.args[0]) is not attributes.MISSING:
        sys._getframe(2).f_globals[name] = value
    return value


def importing(frame: Frame, site: int) -> None:
    frame.kept[_LOADED] = len(sys.modules)


def imported(op: Operation) -> None:
    if len(sys.modules) != op.frame.kept[_LOADED]:  # a module's body has run, like a native call
        native.hand_over(op, "an import")
    for name in following.take_up_imports():
        journal.gap(op, f"importing {name} ran for real")


def load_from(op: Operation, source: tuple[str, str]) -> Any:
    module = importlib.util.resolve_name(source[0], module_of(op.site).__package__)
    return attributes.load(op, [sys.modules.get(module)], source[1], lambda: op.args[0])


def unsure(op: Operation) -> None:
    journal.emit(op, "unsure")


def cells(op: Operation) -> None:
    """A lambda that mentions the variables, as the last operand, gives these hooks their cells."""
    for cell in op.args[0].__closure__:
        perform(op.on(), "make", lambda: cell, (), None)  # noqa: B023


def load_cell(op: Operation) -> Any:
    return attributes.load(op, [op.args[1].__closure__[0]], "contents", lambda: op.args[0])


def store_cell(op: Operation) -> Any:
    value, cell = op.args[0], op.args[1].__closure__[0]
    attributes.put(op[0], cell, "contents")
    if value is not attributes.MISSING:
        cell.cell_contents = value
    return value


def variables(op: Operation) -> dict[str, Any]:
    return {name: value for name, value in op.args[0].items() if not name.startswith((FRAME, HELD))}


def unseen(op: Operation, what: str) -> Any:
    journal.gap(op, f"{what} uses variables in a way that cannot be followed")
    return journal.copy(op.constants(*op.args))


# Operators


def same(op: Operation) -> Any:
    a, b = op.args
    if a is not None and b is not None and (is_found(a) or is_found(b)):
        journal.pin(op)  # another path may know it by another name
    return perform(op, "same", operator.is_, False)


def extended(op: Operation, name: str) -> Any:
    invoke(op, getattr(type(op.args[0]), name, None) or getattr(syntax, name))
    return journal.copy(op[0])


def formatted(op: Operation, conversion: int) -> Any:
    (value, spec), convert = op.args, _CONVERSIONS.get(conversion)
    if convert is None and not spec and attributes.lookup(type(value), "__format__")[0] is _FORMAT:
        journal.pin(op[1], exactly=True)
        convert = str
    return invoke(op.result(invoke(op[0], convert)) + op[1] if convert else op, format)


def joined(op: Operation) -> Any:
    return operators.pure(op, "joined", lambda *parts: "".join(parts))


# Calls


def call(op: Operation, names: Sequence[str]) -> Any:
    return invoke(op.on(op.refs[1:], op.args[1:], names), op.args[0], op.refs[0])


def awaited(op: Operation) -> Any:
    """Gives the function to call, if its result is awaited at once."""
    journal.pin(op)
    model = when_awaited.get(op.args[0]) if type(op.args[0]) is FunctionType else None
    return journal.copy(op.constants(model) if model else op)


def async_iterator(op: Operation) -> Any:
    return functions.call(op, asynchronous.iterator)


def annotation(op: Operation) -> Any:
    """The function keeps it where only native code looks."""
    native.hand_over(op, "an annotation", may_call=False)
    return op.args[0]


def spread(op: Operation) -> Any:
    (function, args, keywords), (ref, listed, named) = op.args, op.refs
    for container in op[1], op[2]:
        on_container(container, "length", len, into=None)
    refs = [("item", listed, index) for index in range(len(args))]
    for index, name in enumerate(keywords):
        journal.pin(op.held(("item", named, 2 * index), name), exactly=True)
        refs.append(("item", named, 2 * index + 1))
    return invoke(op.on(refs, [*args, *keywords.values()], [*keywords]), function, ref)


def helper(op: Operation, name: str) -> Any:
    return invoke(op, {"tuple": tuple, "set": set}.get(name) or getattr(syntax, name))


def function(op: Operation, defaults: Sequence[str]) -> Any:
    slots = tuple(("default", name) for name in defaults)
    return perform(op[1:], "make", lambda *_: op.args[0], slots)


def generator(op: Operation, entry: int) -> Any:
    return functions.call(op[1], op.args[0], entry=entry)


def leave(op: Operation) -> Any:
    op.frame.jump = op.key()
    return functions.give(op)


def resumed(op: Operation) -> Any:
    functions.awake(op.frame)
    return journal.copy(op.held(None if op.frame.from_native else "sent", *op.args))


# Control


def cover(frame: Frame, site: int, value: Any) -> bool:
    journal.cover(2 * site + bool(value))
    return bool(value)


def cover_loop(frame: Frame, site: int, values: Iterable[int]) -> Iterator[int]:
    if values:
        journal.cover(2 * site + 1, every_time=False)
    yield from values
    journal.cover(2 * site, every_time=False)


def restart(frame: Frame, site: int) -> None:
    frame.counts[site_of(site).depth - 1] = 0


def repeat(frame: Frame, site: int) -> bool:
    counter = site_of(site).depth - 1
    done = frame.counts[counter]
    frame.counts[counter] = done + 1
    if done >= _FIRST_CHECKPOINT and not done & done - 1:
        journal.emit(Operation(frame, site), "checkpoint", done + 1)
    return True


def jump(frame: Frame, site: int) -> None:
    frame.jump = Operation(frame, site).key()


def fail(op: Operation) -> NoReturn:
    raise invoke(op, AssertionError)


def raising(op: Operation) -> Any:
    error, thrown = op.args[0], op[0]
    if isinstance(error, type) and issubclass(error, BaseException):
        thrown = op.result(error := invoke(op.on(), error, op.refs[0]))
    is_error = isinstance(error, BaseException)
    perform(thrown, "raise" if is_error and is_private(error) else "inspect", type, op.key(), None)
    if is_error and error.__traceback__ is None and op.frame.is_own():
        raised_on_purpose[id(error)] = error
    if is_error and op.args[1:]:
        attributes.put(op[1], error, "__cause__", partial(_chain, error))
    return error


def _chain(error: BaseException, cause: Any) -> None:
    error.__cause__ = cause() if isinstance(cause, type) else cause


def catching(op: Operation) -> Any:
    return perform(op, "inspect", lambda kinds: kinds, into=None)


def unwinding(op: Operation, error: BaseException | None = None) -> None:
    """Puts what a handler will do next, raise or jump, into the keys inside it."""
    functions.awake(op.frame)
    error, origin = sys.exc_info()[1] if error is None else error, []
    if error is not None:
        journal.end_if_own_fault(error)
        origin = [each.tb_lineno for each in journal.traces(error)]
    if isinstance(error, NameError):  # the read that failed has left no event
        unsure(op)
    thrown = describe(error, op), id(error) in raised_on_purpose
    op.frame.counts[op.place.depth - 1] = -abs(hash((op.frame.jump, thrown, *origin)))


class context:
    """Stands between a `with` and its context manager. An `async with` has a second site, at which
    it waits."""

    def __init__(self, op: Operation, waits_at: int = 0) -> None:
        self._op, self._waits_at = op, waits_at

    def _run(self, name: str, *args: Any) -> Any:
        op, kind = self._op, type(self._op.args[0])
        journal.pin(op)
        needed = ("__aenter__", "__aexit__") if self._waits_at else ("__enter__", "__exit__")
        if not all(hasattr(kind, each) for each in needed):
            unsure(op)
            raise TypeError(
                f"{kind.__name__!r} object does not support the context manager protocol"
            )
        return invoke(op + op.constants(*args), getattr(kind, name))

    def __enter__(self) -> Any:
        restart(self._op.frame, self._op.site)
        return self._run("__enter__")

    def __exit__(self, *thrown: Any) -> bool:
        restart(self._op.frame, self._op.site)
        unwinding(self._op, thrown[1])
        result = self._run("__exit__", *thrown)
        return thrown[0] is not None and operators.decide(self._op.result(result))

    async def __aenter__(self) -> Any:
        restart(self._op.frame, self._op.site)
        return await iteration.waited(self._op.result(self._run("__aenter__")), self._waits_at)

    async def __aexit__(self, *thrown: Any) -> bool:
        restart(self._op.frame, self._op.site)
        unwinding(self._op, thrown[1])
        leaving = self._op.result(self._run("__aexit__", *thrown))
        result = await iteration.waited(leaving, self._waits_at)
        return thrown[0] is not None and operators.decide(self._op.result(result))
