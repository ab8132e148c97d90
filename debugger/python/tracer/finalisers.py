"""Finds the objects made at import whose end runs code. The tracer keeps every object alive, so
it is a gap to do anything that could drop one."""

from __future__ import annotations

import sys
import weakref
from collections import defaultdict
from collections.abc import Sequence
from types import FunctionType, ModuleType
from typing import Any

DROPPED = "the tracer keeps objects alive, so a finaliser that could run here does not"
KEEPER = "an object that keeps another with a finaliser"

_mortal: set[int] = set()
keepers: set[int] = set()
"""By `id`: the objects that lead to one with a finaliser."""


def _is_visible(callback: Any) -> bool:
    """The library's own callbacks only tidy tables that cannot be read without a gap."""
    if type(callback) is not FunctionType:
        return callback is not None
    return (
        str(callback.__globals__.get("__name__")).partition(".")[0] not in sys.stdlib_module_names
    )


def _has_callback(value: object) -> bool:
    if weakref.getweakrefcount(value) and not issubclass(type(value), type | ModuleType):
        return any(
            not issubclass(type(each), weakref.ref) or _is_visible(each.__callback__)
            for each in weakref.getweakrefs(value)
        )
    return False


def _defines_del(kind: type) -> bool:
    methods = (vars(cls).get("__del__") for cls in kind.__mro__)
    return any(type(each) is FunctionType and _is_visible(each) for each in methods)


def note(holdings: Sequence[tuple[object, Sequence[object]]]) -> None:
    """`holdings` has each object with those that it refers to."""
    kinds = set(filter(_defines_del, {type(value) for value, _ in holdings}))
    pending = [id(it) for it, _ in holdings if type(it) in kinds or _has_callback(it)]
    _mortal.update(pending)
    holders = defaultdict(list)
    for value, parts in holdings if pending else ():
        for part in parts:
            holders[id(part)].append(id(value))
    while pending:
        found = set(holders[pending.pop()]) - keepers
        keepers.update(found)
        pending += found


def may_drop(holder: Any, name: str) -> bool:
    """Whether to replace an attribute or a variable could."""
    if id(holder) not in keepers:
        return False
    if not type(holder).__dictoffset__ or hasattr(type(holder), "__slots__"):
        return True
    old = id(vars(holder).get(name))
    return old in keepers or old in _mortal
