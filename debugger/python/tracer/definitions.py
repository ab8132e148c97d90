"""Notices changes to what the tracer looks up without an event: operators, descriptors, builtins
and the subclasses of an abstract class. Paths merge only after the same changes."""

from __future__ import annotations

import abc
from typing import Any

_CACHES = ("__slotnames__", "__annotations__", "__annotations_cache__")
_watched: dict[int, tuple[type, dict[str, Any]]] = {}
_registrations = abc.get_cache_token()
new_classes: list[type] = []
"""Made since import, and not yet announced to the engine."""


def is_definition(name: str, *values: Any) -> bool:
    """`values` are what a class's attribute held and what it holds."""
    if name.startswith("__") and name.endswith("__"):
        return name not in _CACHES
    return any(hasattr(type(v), "__get__") or hasattr(type(v), "__set__") for v in values)


def start() -> None:
    global _registrations
    _registrations = abc.get_cache_token()


def watch(cls: type) -> None:
    """Native code can reach this class from now on."""
    _watched[id(cls)] = cls, dict(vars(cls))


def changed_natively() -> bool:
    """Since the last call."""
    changed = abc.get_cache_token() != _registrations
    start()
    for cls, before in list(_watched.values()):
        now = vars(cls)
        if list(map(id, now.values())) != list(map(id, before.values())):
            pairs = ((name, before.get(name), now.get(name)) for name in {*before, *now})
            changed |= any(old is not new and is_definition(n, old, new) for n, old, new in pairs)
            watch(cls)
    return changed
