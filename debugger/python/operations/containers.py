"""The operations on a container's items that the engine models, and what they must tell it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from merger.debugger.python.operations import attributes, functions, native
from merger.debugger.python.prelude import syntax
from merger.debugger.python.tracer import (
    finalisers,
    following,
    journal,
    keys,
    objects,
    primitives,
    shapes,
)
from merger.debugger.python.tracer.frames import Operation
from merger.debugger.python.tracer.journal import RESULT, perform
from merger.debugger.python.tracer.objects import describe
from merger.frontend.python.set_order import ANY_ORDER

_BY_KEY = ("has", "getitem_by_key", "add", "discard", "setitem_by_key", "delitem_by_key")
_DROPPING = ("clear", "setitem", "delitem", "refill", *_BY_KEY[3:])
_CHANGING = ("append", "insert", "add", *_DROPPING)
_MOST_COMPARED = 64
"""With more keys than this, to follow a comparison with each costs more than a gap."""

_arrivals: dict[int, dict[Any, None]] = {}


def named(op: Operation, equivalents: list[tuple[Any, Any]]) -> dict[int, Any]:
    return {describe(key, op)[0]: equal for key, equal in equivalents}


def _sees_order(op: Operation, how: str, detail: Any) -> bool:
    if how == "iterator":
        return bool(op.place.detail != ANY_ORDER)
    return detail[0] != "among" if how == "pure" else how not in ("length", "append", *_BY_KEY)


def on_container(op: Operation, how: str, real: Any, detail: Any = None, into: Any = RESULT) -> Any:
    """A modelled operation on the items of its first operand, if that has any."""
    container = op.args[0] if op.args else None
    reveal = primitives.unfinished.pop(id(container), None)
    if reveal and how in ("has", "getitem_by_key") and objects.is_private(container):
        journal.pin(op[0])
        functions.call(op[1], reveal, into=None)
        primitives.unfinished[id(container)] = reveal
    if id(container) in objects.in_imported_order and _sees_order(op, how, detail):
        journal.gap(op, "the import went through a set, so its order was fixed")
    if id(container) in objects.inner_dicts:
        if _are_attributes(op, how):
            return _on_attributes(op, how, real, into)
        journal.gap(op, f"{objects.INNER_DICT} is used directly")
    if how in _DROPPING and id(container) in finalisers.keepers:
        journal.gap(op, finalisers.DROPPED)
    if how not in _BY_KEY:
        return _modelled(op, how, real, detail, into)
    if (equivalents := keys.equivalents_in(*op.args[:2])) is None:
        return _by_comparison(op, how, real, into)
    return _modelled(op, how, real, named(op, equivalents), into)


def _are_attributes(op: Operation, how: str) -> bool:
    names = [*op.args[0], *(op.args[1:2] if how in _BY_KEY else ())]
    is_known = how in (*_BY_KEY, "length", "concatenate") and all(type(n) is str for n in names)
    return is_known and objects.has_attribute_dict(objects.inner_dicts[id(op.args[0])])


def _on_attributes(op: Operation, how: str, real: Any, into: Any) -> Any:
    """The dict is an instance's `__dict__`, so the engine has its items as that one's slots."""
    items, owner = op.args[0], objects.inner_dicts[id(op.args[0])]
    journal.pin(op[0])
    journal.emit(op, "shape", [describe(owner, op)])
    if how in _BY_KEY:
        journal.pin(op[1], exactly=True)
    if how == "concatenate":
        parts = op.on()
        for name, value in items.items():
            attributes.load(op, [owner], name, partial(items.get, name))
            journal.copy(op.result(value), (op.frame.key, slot := f"attribute {name}"))
            parts += op.constants(name) + op.held(slot, value)
        return perform(parts, "build", lambda *_: real(items), {}, into)
    if how == "getitem_by_key":
        return attributes.load(op, [owner], op.args[1], partial(real, *op.args))
    if how in _CHANGING:
        new = op[2] if op.args[2:] else op.constants(attributes.MISSING)
        return attributes.put(new, owner, op.args[1], lambda _: real(*op.args))
    return perform(op.on(), "inspect", partial(real, *op.args), into=into)


def _modelled(op: Operation, how: str, real: Any, detail: Any, into: Any) -> Any:
    container = op.args[0] if op.args else None
    if how == "add" and op.args[1] not in op.args[0]:
        arrived(container, op.args[1:])
    for value in op.args if how in ("pure", "concatenate", "refill") else op.args[:1]:
        objects.show(value, op)
    if how in _CHANGING:
        objects.written(container)
    result = perform(op, how, real, detail, into)
    if how == "concatenate" and type(result) in (set, frozenset):
        arrived(result, by_arrival(container))
    return result


def _by_comparison(op: Operation, how: str, real: Any, into: Any) -> Any:
    """For keys that run code. Followed code finds the equal one, which is then known by identity.
    The real operation hashes and compares them once more, unseen."""
    (container, key), slot = op.args[:2], f"key {op.site}"
    held = list(keys.held_by(container))
    if len(held) > _MOST_COMPARED or isinstance(key, set):  # a set stands for its frozen twin
        return native.run(op, container, real, into)
    journal.pin(op[:2])
    try:
        found = functions.call(op[:2], syntax.stored_key, into=(op.frame.key, slot))
    except primitives.Declined:
        found = primitives.Declined
    if found is primitives.Declined or (found is not key and keys.has_own_hash(found, key)):
        return native.run(op, container, real, into)
    caches = shapes.empty_caches(shapes.shape_of([key, *held]).objects)
    following.restore_code()
    try:
        return _modelled(op[0] + op.held(slot, found) + op[2:], how, real, {}, into)
    finally:
        following.swap_again()
        shapes.clear_caches(caches)


def _token(element: Any) -> Any:
    """What stands for it in a dict, without running its code."""
    return element if keys.are_simple(element) else (_token, id(element))


def arrived(items: Any, added: Sequence[Any]) -> None:
    order = _arrivals.setdefault(id(items), {})
    for token in map(_token, added):
        order.pop(token, None)
        order[token] = None


def by_arrival(items: Any) -> list[Any]:
    """A set's elements in an order that, unlike its own, does not change with their values."""
    order = _arrivals.get(id(items), {}) if objects.is_private(items) else {}
    ranks = {token: rank for rank, token in enumerate(order)}
    return sorted(items, key=lambda each: ranks.get(_token(each), -1)) if ranks else list(items)
