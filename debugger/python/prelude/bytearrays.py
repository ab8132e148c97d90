"""Bytearrays. What only reads one is done on its bytes, and what changes one on a list."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from merger.debugger.python.prelude.common import as_index, replaces
from merger.debugger.python.prelude.subclasses import COMPARISONS, on_copy
from merger.debugger.python.tracer import storage
from merger.debugger.python.tracer.primitives import natively

_METHODS = """
    capitalize center count decode endswith expandtabs find hex index isalnum isalpha isascii
    isdigit islower isspace isupper join ljust lower lstrip partition removeprefix removesuffix
    replace rfind rindex rjust rpartition rsplit rstrip split splitlines startswith strip swapcase
    title translate upper zfill
"""


def _bytes(self: Any) -> bytes:
    return bytes(self if type(self) is bytearray else storage.copied(self))


def _byte(value: Any) -> int:
    return bytes((as_index(value),))[0]


def _values(source: Any) -> list[int]:
    if type(source) is bytes:
        return list(source)
    if isinstance(source, bytearray):
        return storage.copied(source)
    if isinstance(source, str):
        raise TypeError("expected an iterable of integers, not str")
    if type(source) is memoryview or hasattr(source, "buffer_info"):
        return list(natively(bytes, source))
    return [_byte(each) for each in source]


def _changeable(result: Any) -> Any:
    if type(result) is bytes:
        return bytearray(result)
    if type(result) is list or type(result) is tuple:
        return type(result)([bytearray(each) for each in result])
    return result


def _as_for_bytes(real: Any, function: Callable[..., Any]) -> None:
    replaces(real)(
        lambda self, /, *given, **named: _changeable(function(_bytes(self), *given, **named))
    )


def _compare_as_bytes(name: str) -> None:
    real, compare = vars(bytearray)[f"__{name}__"], getattr(operator, name)

    @replaces(real)
    def compared(self: Any, other: Any, /) -> Any:
        if type(other) is bytes or isinstance(other, bytearray):
            return compare(_bytes(self), other if type(other) is bytes else _bytes(other))
        return NotImplemented if other is None else natively(real, self, other)


for _name in _METHODS.split():
    _as_for_bytes(vars(bytearray)[_name], vars(bytes)[_name])
for _name in COMPARISONS:
    _compare_as_bytes(_name)
_as_for_bytes(bytearray.__contains__, operator.contains)
_as_for_bytes(bytearray.copy, bytes)
replaces(bytearray.__len__)(lambda self, /: storage.size(self))
replaces(bytearray.__iter__)(lambda self, /: storage.walk(self))
replaces(bytearray.__mul__, bytearray.__rmul__)(
    lambda self, n, /: bytearray(_bytes(self) * as_index(n))
)
replaces(bytearray.clear)(lambda self, /: storage.clear(self))
replaces(bytearray.append)(lambda self, item, /: storage.append(self, _byte(item)))
replaces(bytearray.pop)(on_copy(list.pop, True))
replaces(bytearray.reverse)(on_copy(list.reverse, True))
replaces(bytearray.__delitem__)(on_copy(operator.delitem, True))
replaces(bytearray.fromhex)(lambda text, /: bytearray(bytes.fromhex(text)))
_insert, _remove = on_copy(list.insert, True), on_copy(list.remove, True)
replaces(bytearray.insert)(lambda self, at, item, /: _insert(self, as_index(at), _byte(item)))
replaces(bytearray.remove)(lambda self, item, /: _remove(self, _byte(item)))


@replaces(bytearray.__init__)
def _initialise(self: Any, /, *given: Any, **named: Any) -> None:
    is_iterable = len(given) == 1 and not named and hasattr(given[0], "__iter__")
    storage.refill(self, _values(given[0] if is_iterable else bytes(*given, **named)))


@replaces(bytearray.__getitem__)
def _item(self: Any, key: Any, /) -> Any:
    return storage.fetch(self, key) if type(key) is int else _changeable(_bytes(self)[key])


@replaces(bytearray.__setitem__)
def _set_item(self: Any, key: Any, value: Any, /) -> None:
    if type(key) is not slice:
        storage.put(self, as_index(key), _byte(value))
        return
    items = storage.copied(self)
    items[key]  # a wrong slice is refused first
    values = _values(value)
    if values or key.step is None:
        items[key] = values
    else:
        del items[key]
    storage.refill(self, items)


@replaces(bytearray.extend)
def _extend(self: Any, iterable: Any, /) -> None:
    storage.refill(self, storage.copied(self) + _values(iterable))


@replaces(bytearray.__add__)
def _add(self: Any, other: Any, /) -> Any:
    return bytearray(
        bytes.__add__(_bytes(self), _bytes(other) if isinstance(other, bytearray) else other)
    )


@replaces(bytearray.__iadd__)
def _add_in_place(self: Any, other: Any, /) -> Any:
    storage.refill(self, storage.copied(_add(self, other)))
    return self
