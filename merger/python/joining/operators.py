"""Python's operators. As in the tracer, each goes to a model, a method or the prelude."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from merger.python import models
from merger.python.joining import attributes, containers, iteration, modelled, rows
from merger.python.joining.flow import Flow
from merger.python.joining.things import (
    Bound,
    Class,
    Cursor,
    Cut,
    Function,
    Generator,
    Instance,
    Keyed,
    Listed,
    Native,
    Range,
    Sentinel,
)
from merger.python.joining.values import (
    NONE,
    OPAQUE,
    STR,
    TUPLE,
    UNKNOWN,
    Row,
    Single,
    Thing,
    Value,
    at,
    row,
)
from merger.python.models import operands
from merger.python.pure import Bool, Float, Int, Unmodelled
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.integers import ZERO, number
from merger.terms.term import FALSE, TRUE, Term

_FAITHFUL = Listed, Keyed, Instance, Class, Function, Native, Sentinel, Cursor, Generator
_ORDERS = "lt", "le", "gt", "ge"
_IN_PLACE = {"iand": "and_", "ior": "or_"}


def truth(flow: Flow, value: Value) -> Term:
    """A step."""
    match single := flow.single(value):
        case Int() | Bool() | Float():
            return models.truth(single)
        case Row() | Listed() | Keyed():
            return op.unequal(containers.row_of(flow, single).length, ZERO)
        case Range():
            return iteration.has_more(single, single.start)
        case Function() | Bound() | Cursor() | Generator() | Class(is_plain=True):
            return TRUE
        case Instance():
            if not any(attributes.special(flow, single, it) for it in ("__bool__", "__len__")):
                return TRUE
    if single is not NONE:
        raise Unmodelled
    return FALSE


def negation(flow: Flow, value: Value) -> Value:
    return flow.step(lambda: Bool(op.not_(truth(flow, value))))


def same(a: Single, b: Single) -> Value:
    """Whether equal numbers, texts or tuples are one object is the interpreter's own affair."""
    if isinstance(a, Bool) and isinstance(b, Bool):
        return Bool(op.equal(a.term, b.term))
    if a is NONE or b is NONE or (has_identity(a) and has_identity(b)):
        return Bool(TRUE if a is b else FALSE)
    types = [attributes.builtin_type(it) or has_identity(it) for it in (a, b)]
    if not all(types) or types[0] is types[1]:
        raise Unmodelled
    return Bool(FALSE)


def has_identity(value: Single) -> bool:
    """Whether it stands for one object, and nothing else does."""
    is_foreign = type(value) is Thing and value not in (OPAQUE, UNKNOWN)
    return is_foreign or isinstance(value, _FAITHFUL)


def unary(flow: Flow, name: str, value: Single) -> Value:
    if not modelled.is_scalar(value):
        raise Unmodelled
    return modelled.applied(flow, name, [value], {})


def binary(flow: Flow, name: str, a: Single, b: Single) -> Value:
    is_in_place = name.startswith("i")
    bare = _IN_PLACE.get(name, name[is_in_place:])
    if name in (*_ORDERS, "eq", "ne"):
        flow.trace.compares(*(each.term for each in (a, b) if isinstance(each, Int)))
    if name in ("eq", "ne"):
        result = _equal(flow, a, b, name)
        return result if name == "eq" else negation(flow, result)
    if isinstance(a, Instance):
        return _by_method(flow, [name, bare], a, b)
    kind, other = attributes.builtin_type(a), attributes.builtin_type(b)
    if isinstance(a, Listed) and is_in_place and not isinstance(b, Instance):
        flow.replaced(f"{name} of list", a, b)
        return a
    if bare == "add" and kind is other and kind in (str, bytes, tuple, list):
        return joined(flow, [a, b])
    if bare == "mul" and {kind, other} in ({list, int}, {tuple, int}):
        return _repeated(flow, *((b, a) if kind is int else (a, b)))
    if name in _ORDERS and kind is other and kind in (list, tuple):
        return flow.replaced(f"{name} of {kind.__name__}", a, b)
    if modelled.is_scalar(a) and (modelled.is_scalar(b) or (bare == "mod" and other is tuple)):
        return modelled.applied(flow, bare, [a, b], {})
    raise Unmodelled


def _by_method(flow: Flow, names: Sequence[str], a: Instance, b: Single) -> Value:
    """An operand of another class could have its turn first, or second."""
    methods = (attributes.special(flow, a, f"__{name.rstrip('_')}__") for name in names)
    is_simple = b.cls is a.cls if isinstance(b, Instance) else attributes.builtin_type(b)
    if not is_simple or not (method := next(filter(None, methods), None)):
        raise Unmodelled
    return flow.on(_if_implemented, flow.call(method, a, b))


def _if_implemented(result: Single) -> Single:
    if not (isinstance(result, Instance) or attributes.builtin_type(result)):
        raise Unmodelled
    return result


def _equal(flow: Flow, a: Single, b: Single, name: str) -> Value:
    if name == "ne" and any(attributes.special(flow, each, "__ne__") for each in (a, b)):
        raise Unmodelled
    if isinstance(a, Instance) and attributes.special(flow, a, "__eq__"):
        return _by_method(flow, ["eq"], a, b)
    if isinstance(a, Int | Bool | Float) and isinstance(b, Int | Bool | Float):
        return modelled.applied(flow, "eq", [a, b], {})
    kind, other = attributes.builtin_type(a), attributes.builtin_type(b)
    if kind and other and kind is not other and {kind, other} != {set, frozenset}:
        return Bool(FALSE)
    try:
        return Bool(containers.equal(flow, a, b))
    except Unmodelled:
        if kind is not other or kind not in (list, tuple, dict):
            raise
    return flow.replaced(f"eq of {kind.__name__}", a, b)


def joined(flow: Flow, parts: Sequence[Single]) -> Value:
    """For sequences of one type."""
    if OPAQUE in parts:
        for part in parts:
            flow.step(partial(modelled.check_printable, flow, part))
        return OPAQUE
    items = [containers.row_of(flow, part) for part in parts] or [row(STR, ())]
    whole = reduce(rows.concatenated, items)
    return flow.world.listed(whole) if parts and isinstance(parts[0], Listed) else whole


def _repeated(flow: Flow, sequence: Single, times: Single) -> Value:
    def repeat() -> Value:
        items = containers.fixed(flow, sequence)
        count = operands.size(flow, Int(containers.index_of(times)))
        whole = row(TUPLE, items * operands.length(flow, count, max(len(items), 1)))
        return flow.world.listed(whole) if isinstance(sequence, Listed) else whole

    return flow.step(repeat)


def within(flow: Flow, item: Single, container: Single) -> Value:
    kind = attributes.builtin_type(container)
    if kind in (str, bytes):
        return modelled.applied(flow, "contains", [container, item], {})
    if method := attributes.special(flow, container, "__contains__"):
        return negation(flow, negation(flow, flow.call(method, container, item)))
    try:
        return Bool(op.any_of(containers.matches(flow, container, item)))
    except Unmodelled:
        if kind not in (list, tuple, range):
            raise
    return flow.replaced(f"contains of {kind.__name__}", container, item)


def item(flow: Flow, container: Single, key: Single) -> Value:
    if method := attributes.special(flow, container, "__getitem__"):
        return flow.call(method, container, key)
    if isinstance(container, Range):
        return flow.replaced("getitem of range", container, key)
    return flow.step(lambda: containers.get(flow, container, key))


def change(flow: Flow, name: str, container: Single, key: Single, *value: Value) -> Value:
    """`name` is setitem or delitem."""
    if method := attributes.special(flow, container, f"__{name}__"):
        return flow.call(method, container, key, *value)
    if attributes.builtin_type(container) not in (list, dict):
        raise Unmodelled
    if isinstance(container, Listed) and isinstance(key, Cut):
        return flow.replaced(f"{name} of list", container, key, *value)
    if value:
        return flow.step(lambda: containers.put(flow, container, key, *value))
    return flow.step(lambda: containers.remove(flow, container, key))


def build(flow: Flow, kind: str, parts: Sequence[Value]) -> Value:
    if kind == "slice":
        return Cut(tuple(parts))
    if kind in ("tuple", "list"):
        return row(TUPLE, parts) if kind == "tuple" else flow.world.listed(row(TUPLE, parts))
    made = flow.world.keyed(kind, containers.EMPTY, containers.EMPTY)
    values = parts[1::2] if kind == "dict" else [NONE] * len(parts)
    for key, value in zip(parts[::2] if kind == "dict" else parts, values, strict=True):
        add(flow, made, key, value)
    return made


def add(flow: Flow, container: Keyed, key: Value, value: Value) -> Value:
    return flow.step(lambda: containers.put(flow, container, flow.single(key), value))


def unpack(flow: Flow, source: Single, count: int, star: int | None) -> Value:
    """A tuple with one item for each target."""
    if attributes.builtin_type(source) not in (list, tuple):
        given = Int(number(count)), Bool(FALSE if star is None else TRUE)
        made = flow.replaced("unpacked", source, *given)
        return flow.on(lambda items: unpack(flow, items, count, star), made)

    def check() -> Value:
        items = containers.row_of(flow, source)
        least, most = (count, count) if star is None else (count - 1, len(items.items))
        operands.require(flow, integers.between(items.length, least, most), ValueError)
        return row(TUPLE, [at(items, index) for index in range(count)])

    items = flow.step(check)
    if star is None:
        return items
    return flow.replaced("starred", source, Int(number(count)), Int(number(star)))
