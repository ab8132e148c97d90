"""The builtins and the prelude's primitives that joining carries out itself.

A function here may decline its arguments by returning None. The call then goes to a model, or to
its replacement in the prelude.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from merger.python.joining import attributes, containers, iteration, modelled, operators
from merger.python.joining.flow import Flow, Jump
from merger.python.joining.things import Class, Cut, Instance, Keyed, Listed, Native, Range
from merger.python.joining.values import (
    NONE,
    OPAQUE,
    STR,
    TUPLE,
    UNBOUND,
    Row,
    Single,
    Value,
    of_constant,
    row,
)
from merger.python.models import operands
from merger.python.pure import Bool, Float, Int, Unmodelled
from merger.terms import floats
from merger.terms import operators as op
from merger.terms.integers import ONE, ZERO, number
from merger.terms.term import FALSE

Handler = Callable[..., Value | None]
"""Takes the flow, then the call's positional arguments."""


def _length(flow: Flow, value: Single) -> Value | None:
    if method := attributes.special(flow, value, "__len__"):
        return flow.replaced("_length", method, value)
    is_sized = isinstance(value, Row | Listed | Keyed)
    return Int(containers.row_of(flow, value).length) if is_sized else None


def _range(flow: Flow, *given: Single) -> Value:
    ends = list(map(containers.index_of, given))
    if not 1 <= len(ends) <= 3:
        raise Unmodelled
    start, stop, step = [ZERO, *ends, ONE] if len(ends) == 1 else [*ends, ONE][:3]

    def make() -> Value:
        flow.fails(op.equal(step, ZERO), ValueError)
        return Range(start, stop, step)

    return flow.step(make)


def _copy(name: str, flow: Flow, *given: Single) -> Value | None:
    if not given:
        return operators.build(flow, name, ())
    if name not in ("list", "tuple") or attributes.builtin_type(given[0]) not in (list, tuple):
        return None
    items = containers.row_of(flow, *given) if len(given) == 1 else None
    return flow.world.listed(items) if items and name == "list" else items


def _next(flow: Flow, source: Single, default: Single | None = None) -> Value:
    ends: list[Jump] = []
    for jump in iteration.advance(flow, source):
        if jump.how == "next" or default:
            ends.append(jump if jump.how == "next" else jump._replace(value=default or NONE))
        else:
            flow.attempt(jump.way, flow.throw, flow.error(StopIteration))
    return flow.join(ends)


def _is_instance(flow: Flow, value: Single, classes: Single) -> Value:
    def holds(classes: Single) -> bool:
        if isinstance(classes, Row) and classes.kind == TUPLE:
            return any(holds(flow.single(each)) for each in containers.fixed(flow, classes))
        return attributes.is_instance(flow, value, classes)

    return flow.step(lambda: of_constant(holds(classes)))


def _type(flow: Flow, value: Single) -> Value:
    """An iterator of the prelude's passes for the one that it stands for."""
    cls = attributes.type_of(flow, value)
    claimed = attributes.fixed_member(flow, cls, "__class__") if isinstance(cls, Class) else None
    is_stand_in = isinstance(claimed, Native) and flow.world.replacements.get(claimed.name) is cls
    return claimed if claimed and is_stand_in else cls


def _has_attribute(flow: Flow, value: Single, name: Single) -> Value:
    if not (kind := attributes.builtin_type(value)):
        raise Unmodelled
    names = {each for base in kind.__mro__ for each in vars(base)}
    return flow.step(lambda: of_constant(modelled.known_text(flow, name) in names))


def _identical(flow: Flow, a: Single, b: Single) -> Value:
    """Among numbers and texts it matters only for a NaN. For tuples, `==` gives the same."""
    if isinstance(a, Float) and isinstance(b, Float):

        def check() -> Value:
            if flow.decide(op.and_(floats.is_nan(a.term), floats.is_nan(b.term))):
                raise Unmodelled
            return Bool(FALSE)

        return flow.step(check)
    if any(isinstance(it, Int | Bool | Row) for it in (a, b)):
        return Bool(FALSE)
    return operators.same(a, b)


def _as_text(flow: Flow, value: Single) -> Value | None:
    is_shown = value is OPAQUE or isinstance(value, Int | Bool | Float)
    return modelled.formatted(flow, value, row(STR, ())) if is_shown else None


def _print(flow: Flow, *values: Single) -> Value:
    if not all(value is OPAQUE or modelled.is_scalar(value) for value in values):
        raise Unmodelled
    for value in values:
        flow.step(partial(modelled.check_printable, flow, value))
    return NONE


def _untraced(flow: Flow, function: Single, *given: Value) -> Value:
    """Only what is recorded for the sake of a reproduction can be left out."""
    if not (isinstance(function, Native) and function.name.startswith("recording.")):
        raise Unmodelled
    return NONE


def _new_lazy(flow: Flow, cls: Single, fields: Single) -> Value:
    if not (isinstance(cls, Class) and cls.is_plain and cls.has_instances):
        raise Unmodelled

    def make() -> Value:
        made = Instance(cls, flow.world.space())
        for key in map(flow.single, containers.fixed(flow, fields)):
            name = modelled.known_text(flow, key)
            member = attributes.fixed_member(flow, cls, name)
            if not (member in (UNBOUND, NONE) or isinstance(member, Int | Bool | Float | Row)):
                raise Unmodelled
            made.makers[name] = containers.get(flow, fields, key)
        return made

    if attributes.fixed_member(flow, cls, "__del__") is not UNBOUND:
        raise Unmodelled
    return flow.step(make)


def _assume(flow: Flow, condition: Single) -> Value:
    return flow.step(lambda: flow.trace.assume(operators.truth(flow, condition), flow.is_own))


def _of_list(do: Callable[..., Value], flow: Flow, items: Single, *given: Value) -> Value:
    if not isinstance(items, Listed):
        raise Unmodelled
    return flow.step(lambda: do(flow, items, *given))


def _clear(flow: Flow, items: Listed) -> Value:
    flow.write(items.items, containers.EMPTY)
    return NONE


def _pop(flow: Flow, items: Listed, index: Single = Int(number(-1))) -> Value:  # noqa: B008
    operands.size(flow, Int(containers.index_of(index)))
    return containers.remove(flow, items, index)


def _add(flow: Flow, items: Single, key: Single) -> Value:
    if not (isinstance(items, Keyed) and items.name == "set"):
        raise Unmodelled
    return operators.add(flow, items, key, NONE)


def _discard(flow: Flow, items: Single, key: Single) -> Value:
    if not (isinstance(items, Keyed) and items.name == "set"):
        raise Unmodelled

    def discard() -> Value:
        is_in = flow.decide(op.any_of(containers.matches(flow, items, key)))
        return containers.remove(flow, items, key) if is_in else NONE

    return flow.step(discard)


HANDLERS: dict[str, tuple[Handler, int, int]] = {
    "len": (_length, 1, 1),
    "range": (_range, 1, 3),
    **{name: (partial(_copy, name), 0, 1) for name in ("list", "tuple", "dict", "set")},
    "iter": (iteration.iterator, 1, 1),
    "next": (_next, 1, 2),
    "bool": (lambda flow, value: flow.step(lambda: Bool(operators.truth(flow, value))), 1, 1),
    "type": (_type, 1, 1),
    "isinstance": (_is_instance, 2, 2),
    "hasattr": (_has_attribute, 2, 2),
    "str": (_as_text, 1, 1),
    "print": (_print, 0, 99),
    "slice": (lambda flow, *ends: Cut((*ends, NONE)[:3]), 2, 3),
    "list.append": (
        partial(_of_list, lambda f, it, new: containers.insert(f, it, None, new)),
        2,
        2,
    ),
    "list.insert": (partial(_of_list, containers.insert), 3, 3),
    "list.pop": (partial(_of_list, _pop), 1, 2),
    "list.clear": (partial(_of_list, _clear), 1, 1),
    "set.add": (_add, 2, 2),
    "set.discard": (_discard, 2, 2),
    **{
        f"operator.{name}": (
            partial(lambda name, flow, a, b: operators.binary(flow, name, a, b), name),
            2,
            2,
        )
        for name in ("add", "sub", "mul", "eq", "ne", "lt", "le", "gt", "ge", "xor", "and_", "or_")
    },
    "assume": (_assume, 1, 1),
    "primitives.identical": (_identical, 2, 2),
    "primitives.new_lazy": (_new_lazy, 2, 2),
    "primitives.untraced": (_untraced, 1, 99),
    "primitives.settled": (lambda flow, value: value, 1, 1),
}
"""Each with the least and the most arguments that it takes."""
