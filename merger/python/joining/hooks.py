"""What the hooks in lowered code mean for joined paths. One that is not here is a side exit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from merger.python.joining import attributes, iteration, modelled, operators
from merger.python.joining.flow import Flow
from merger.python.joining.things import Class, Error, Native
from merger.python.joining.values import NONE, UNBOUND, Single, Value
from merger.python.pure import Bool, Unmodelled
from merger.terms.term import TRUE

Hook = Callable[..., Value | None]
"""Takes the flow, the site's detail, and the operands."""


def _on_singles(do: Callable[..., Value | None]) -> Hook:
    return lambda flow, detail, *values: flow.on(partial(do, flow), *values)


def _with_detail(do: Callable[..., Value | None]) -> Hook:
    return lambda flow, detail, *values: flow.on(partial(do, flow, detail), *values)


def _call(flow: Flow, names: Sequence[str], callee: Value, *values: Value) -> Value:
    split = len(values) - len(names)
    return flow.invoke(callee, values[:split], dict(zip(names, values[split:], strict=True)))


def _helper(flow: Flow, name: str, *values: Value) -> Value:
    is_builtin = name in ("tuple", "set", "settled")
    native = flow.world.native("primitives.settled" if name == "settled" else name)
    return flow.call(native if is_builtin else flow.world.replacement(name), *values)


def _extended(flow: Flow, name: str, container: Value, more: Value) -> Value:
    if name.startswith("merge_"):
        flow.replaced(name, container, more)
    else:
        flow.call(flow.on(lambda single: attributes.get(flow, single, name), container), more)
    return container


def _set_item(flow: Flow, _: None, container: Value, key: Value, value: Value) -> Value:
    return flow.on(lambda *place: operators.change(flow, "setitem", *place, value), container, key)


def _set_attribute(flow: Flow, name: str, owner: Value, value: Value) -> Value:
    return flow.on(lambda single: attributes.put(flow, single, name, value), owner)


def _formatted(flow: Flow, conversion: int, value: Single, spec: Single) -> Value:
    if conversion == -1:
        return modelled.formatted(flow, value, spec)
    if conversion != ord("s"):
        raise Unmodelled
    converted = flow.call(flow.world.native("str"), value)
    return flow.on(lambda text: modelled.formatted(flow, text, spec), converted)


def _raising(flow: Flow, error: Single, cause: Single = NONE) -> Value:
    """An exception that was caught keeps its blame. Any other must have been made just here."""
    if isinstance(error, Class | Native) and flow.is_a(error, "BaseException"):
        return flow.on(lambda made: _raising(flow, made, cause), flow.call(error))
    if not isinstance(error, Error) or not (cause is NONE or isinstance(cause, Error)):
        raise Unmodelled
    if error.is_caught:
        return error
    if error.blame != flow.blame:
        raise Unmodelled
    return Error(error.cls, error.blame, flow.is_own)


HOOKS: dict[str, Hook] = {
    **dict.fromkeys(("move", "leave", "yielding"), lambda flow, detail, value: value),
    **dict.fromkeys(("restart", "jump", "unwinding"), lambda flow, detail: NONE),
    "repeat": lambda flow, detail: Bool(TRUE),
    "unbound": lambda flow, detail: UNBOUND,
    "binary": _with_detail(operators.binary),
    "unary": _with_detail(operators.unary),
    "negation": lambda flow, detail, value: operators.negation(flow, value),
    "same": lambda flow, detail, a, b: flow.on(operators.same, a, b),
    "within": _on_singles(operators.within),
    "item": _on_singles(operators.item),
    "set_item": _set_item,
    "delete_item": _on_singles(lambda flow, *place: operators.change(flow, "delitem", *place)),
    "attribute": _with_detail(lambda flow, name, owner: attributes.get(flow, owner, name)),
    "set_attribute": _set_attribute,
    "build": lambda flow, kind, *parts: operators.build(flow, kind, parts),
    "extended": _extended,
    "unpack": _with_detail(lambda flow, shape, source: operators.unpack(flow, source, *shape)),
    "iterator": _on_singles(iteration.iterator),
    "formatted": _with_detail(_formatted),
    "joined": _on_singles(lambda flow, *parts: operators.joined(flow, parts)),
    "call": _call,
    "helper": _helper,
    "raising": _on_singles(_raising),
    "fail": lambda flow, detail, message: flow.throw(flow.error(AssertionError)),
}
