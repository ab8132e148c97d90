"""`collections.deque`."""

from __future__ import annotations

from collections import deque
from typing import Any

from merger.debugger.python.prelude.common import as_index, as_size, replaces
from merger.debugger.python.prelude.iterators import Lazy
from merger.debugger.python.prelude.subclasses import compare_items, on_copy
from merger.debugger.python.tracer import frames, storage
from merger.debugger.python.tracer.primitives import field, note, untraced

_MAXLEN = vars(deque)["maxlen"]
_real_initialise = deque.__init__
frames.fields.add(_MAXLEN)
compare_items(deque)
replaces(deque.__len__)(lambda self, /: storage.size(self))
replaces(deque.__iter__)(lambda self, /: storage.walk(self))
replaces(deque.__contains__)(lambda self, item, /: item in storage.copied(self))
replaces(deque.__getitem__)(lambda self, index, /: storage.fetch(self, as_index(index)))
replaces(deque.__setitem__)(lambda self, at, item, /: storage.put(self, as_index(at), item))
replaces(deque.__delitem__)(lambda self, index, /: storage.remove(self, as_index(index)))
replaces(deque.count)(on_copy(list.count))
replaces(deque.index)(on_copy(list.index))
replaces(deque.reverse)(on_copy(list.reverse, True))
replaces(deque.remove)(lambda self, item, /: storage.remove(self, storage.copied(self).index(item)))
if "__bool__" in vars(deque):
    replaces(vars(deque)["__bool__"])(lambda self, /: storage.size(self) > 0)


def _room(self: Any) -> Any:
    return field(self, "maxlen", _MAXLEN.__get__)


@replaces(deque.__init__)
def _initialise(self: Any, /, iterable: Any = (), maxlen: Any = None) -> None:
    if maxlen is not None:
        if not isinstance(maxlen, int):
            raise TypeError("an integer is required")
        if (maxlen := as_size(maxlen)) < 0:
            raise ValueError("maxlen must be non-negative")
    storage.clear(self)
    untraced(_real_initialise, self, (), maxlen)
    note(self, maxlen=maxlen)
    _extend(self, iterable)


@replaces(deque.clear)
def _clear(self: Any, /) -> None:
    if storage.size(self):
        storage.clear(self)


@replaces(deque.append)
def _append(self: Any, item: Any, /) -> None:
    if _room(self) == storage.size(self):
        storage.refill(self, [*storage.copied(self), item][1:])
    else:
        storage.append(self, item)


@replaces(deque.appendleft)
def _append_left(self: Any, item: Any, /) -> None:
    items = [item, *storage.copied(self)]
    storage.refill(self, items[:-1] if _room(self) == len(items) - 1 else items)


@replaces(deque.extend)
def _extend(self: Any, iterable: Any, /) -> None:
    for item in list(self) if iterable is self else iterable:
        _append(self, item)


@replaces(deque.extendleft)
def _extend_left(self: Any, iterable: Any, /) -> None:
    for item in list(self) if iterable is self else iterable:
        _append_left(self, item)


@replaces(deque.__iadd__)
def _add_in_place(self: Any, iterable: Any, /) -> Any:
    _extend(self, iterable)
    return self


def _taken(self: Any, index: int) -> Any:
    if not storage.size(self):
        raise IndexError("pop from an empty deque")
    item = storage.fetch(self, index)
    storage.remove(self, index)
    return item


replaces(deque.pop)(lambda self, /: _taken(self, -1))
replaces(deque.popleft)(lambda self, /: _taken(self, 0))


@replaces(deque.insert)
def _insert(self: Any, index: Any, item: Any, /) -> None:
    index, items = as_size(index), storage.copied(self)
    if _room(self) == len(items):
        raise IndexError("deque already at its maximum size")
    items.insert(index, item)
    storage.refill(self, items)


@replaces(deque.rotate)
def _rotate(self: Any, steps: Any = 1, /) -> None:
    steps, items = as_size(steps), storage.copied(self)
    if len(items) > 1:
        cut = -steps % len(items)
        storage.refill(self, items[cut:] + items[:cut])


@replaces(deque.copy, deque.__copy__)
def _copy(self: Any, /) -> Any:
    return type(self)(self) if _room(self) is None else type(self)(self, _room(self))


@replaces(deque.__add__)
def _add(self: Any, other: Any, /) -> Any:
    if not isinstance(other, deque):
        raise TypeError(f'can only concatenate deque (not "{type(other).__name__}") to deque')
    return _add_in_place(_copy(self), other)


class _Reversed(Lazy):
    """A forward iterator goes along, since it fails after the same changes."""

    def __init__(self, source: Any, /) -> None:
        self._source, self._watcher, self._left = source, storage.walk(source), storage.size(source)

    def __next__(self) -> Any:
        left, self._left = self._left, 0
        if not left:
            raise StopIteration
        next(self._watcher)
        self._left = left - 1
        return storage.fetch(self._source, left - 1)


replaces(deque.__reversed__)(lambda self, /: _Reversed(self))
