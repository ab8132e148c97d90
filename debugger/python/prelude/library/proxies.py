"""`types.MappingProxyType`."""

from __future__ import annotations

import gc
from types import MappingProxyType
from typing import Any

from merger.debugger.python.prelude.common import replaces
from merger.debugger.python.tracer.primitives import assembled, field, natively


def _real_mapping(proxy: Any) -> Any:
    return gc.get_referents(proxy)[0]


def _behind(proxy: Any) -> Any:
    return field(proxy, "mapping", _real_mapping)


def _passing_on(name: str) -> None:
    replaces(vars(MappingProxyType)[name])(
        lambda self, /, *given: getattr(_behind(self), name)(*given)
    )


for _name in "get", "keys", "values", "items", "copy":
    _passing_on(_name)
replaces(MappingProxyType.__getitem__)(lambda self, key, /: _behind(self)[key])
replaces(MappingProxyType.__contains__)(lambda self, key, /: key in _behind(self))
replaces(MappingProxyType.__len__)(lambda self, /: len(_behind(self)))
replaces(MappingProxyType.__iter__)(lambda self, /: iter(_behind(self)))


@replaces(MappingProxyType)
def _proxy(mapping: Any) -> Any:
    if not isinstance(mapping, dict):
        return natively(MappingProxyType, mapping)
    return assembled(MappingProxyType, mapping=mapping)
