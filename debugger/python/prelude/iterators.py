"""Lazy iterators. They are classes because a generator could not go on after an exception, and
would turn a callback's StopIteration into a RuntimeError."""

from __future__ import annotations

import itertools
from sys import maxsize
from typing import Any, Self

from merger.debugger.python.prelude.common import MISSING, StandIn, as_index, as_size, replaces
from merger.debugger.python.prelude.sequences import backwards
from merger.debugger.python.tracer.primitives import check_keys, natively, note_keys


class Lazy(StandIn):
    """One that stands for a class claims it by `__class__`, for `isinstance` and `type`."""

    def __iter__(self) -> Self:
        return self


@replaces(enumerate)
class _Enumerate(Lazy):
    __class__: Any = enumerate

    def __init__(self, iterable: Any, start: Any = 0) -> None:
        self._count, self._items = as_index(start), iter(iterable)

    def __next__(self) -> Any:
        item = next(self._items)
        count = self._count
        self._count = count + 1
        return count, item


@replaces(zip)
class _Zip(Lazy):
    __class__: Any = zip

    def __init__(self, *iterables: Any, strict: Any = False) -> None:
        self._sources, self._strict = [iter(each) for each in iterables], bool(strict)

    def __next__(self) -> Any:
        row: list[Any] = []
        for source in self._sources:
            item = next(source, MISSING)
            if item is MISSING:
                if self._strict and (row or self._has_leftovers()):
                    raise ValueError("zip() arguments differ in length")
                raise StopIteration
            row.append(item)
        if not row:
            raise StopIteration
        return tuple(row)

    def _has_leftovers(self) -> bool:
        return any(next(source, MISSING) is not MISSING for source in self._sources[1:])


@replaces(map)
class _Map(Lazy):
    __class__: Any = map

    def __init__(self, function: Any, iterable: Any, /, *more: Any) -> None:
        self._items = _Zip(iterable, *more) if more else iter(iterable)
        self._function, self._spreads = function, bool(more)

    def __next__(self) -> Any:
        item = next(self._items)
        return self._function(*item) if self._spreads else self._function(item)


@replaces(filter)
class _Filter(Lazy):
    __class__: Any = filter

    def __init__(self, test: Any, iterable: Any, /) -> None:
        self._test, self._items = test, iter(iterable)

    def __next__(self) -> Any:
        test = self._test
        while True:
            item = next(self._items)
            if item if test is None else test(item):
                return item


class Reversed(Lazy):
    def __init__(self, sequence: Any) -> None:
        self._sequence, self._left = sequence, len(sequence)

    def __next__(self) -> Any:
        index = self._left - 1
        self._left = 0
        if index < 0:
            raise StopIteration
        try:
            item = self._sequence[index]
        except IndexError:
            raise StopIteration from None
        self._left = index
        return item


class ReversedKeys(Lazy):
    def __init__(self, mapping: Any, owner: dict[Any, Any]) -> None:
        self._mapping, self._size, self._keys = mapping, len(mapping), list(mapping)
        self._noted = note_keys(owner)

    def __next__(self) -> Any:
        if len(self._mapping) != self._size:
            raise RuntimeError("dictionary changed size during iteration")
        check_keys(self._noted)
        if not self._keys:
            raise StopIteration
        return self._keys.pop()


@replaces(reversed)
def _reversed(sequence: Any, /) -> Any:
    kind = type(sequence)
    if kind is range:
        return iter(backwards(sequence))
    if kind is dict:
        return ReversedKeys(sequence, sequence)
    if kind is list or (hasattr(sequence, "__getitem__") and not hasattr(sequence, "__reversed__")):
        return Reversed(sequence)
    return natively(reversed, sequence)


@replaces(itertools.chain.from_iterable)
class _Chain(Lazy):
    def __init__(self, iterables: Any, /) -> None:
        self._sources = iter(iterables)
        self._items: Any = None

    def __next__(self) -> Any:
        while True:
            if self._items is None:
                sources, self._sources = self._sources, iter(())  # a failure here is final
                self._items = iter(next(sources))
                self._sources = sources
            item = next(self._items, MISSING)
            if item is not MISSING:
                return item
            self._items = None


@replaces(itertools.chain)
def _chain(*iterables: Any) -> Lazy:
    return _Chain(iterables)


@replaces(itertools.islice)
class _Slice(Lazy):
    def __init__(self, iterable: Any, start: Any, stop: Any = MISSING, step: Any = None, /) -> None:
        if stop is MISSING:
            start, stop = None, start
        self._wanted, self._stop = _slice_limit(start, 0, 0), _slice_limit(stop, None, 0)
        self._step, self._drawn = _slice_limit(step, 1, 1), 0
        self._items: Any = iter(iterable)

    def __next__(self) -> Any:
        items, stop, drawn = self._items, self._stop, self._drawn
        if items is None:
            raise StopIteration
        self._items = None  # a failure here is final
        while drawn < self._wanted:
            next(items)
            drawn += 1
        if stop is not None and drawn >= stop:
            raise StopIteration
        item = next(items)
        wanted = drawn + self._step
        self._wanted = wanted if stop is None else min(wanted, stop)
        self._items, self._drawn = items, drawn + 1
        return item


def _slice_limit(given: Any, default: int | None, least: int) -> Any:
    if given is None:
        return default
    if hasattr(given, "__index__"):
        limit = as_index(given)
        if (least <= limit) & (limit <= maxsize):
            return limit
    raise ValueError("an argument of islice() is neither None nor an integer in range")


@replaces(itertools.repeat)
class _Repeat(Lazy):
    def __init__(self, object: Any, times: Any = MISSING) -> None:
        self._item, self._left = object, None if times is MISSING else as_size(times)

    def __next__(self) -> Any:
        if self._left is not None:
            if self._left <= 0:
                raise StopIteration
            self._left -= 1
        return self._item


@replaces(itertools.zip_longest)
class _ZipLongest(Lazy):
    def __init__(self, *iterables: Any, fillvalue: Any = None) -> None:
        self._sources: list[Any] = [iter(each) for each in iterables]
        self._filler, self._active = fillvalue, len(iterables)

    def __next__(self) -> Any:
        active = self._active
        if not active:
            raise StopIteration
        self._active = 0  # a failure here is final
        row: list[Any] = []
        for source in self._sources:
            item = self._filler if source is None else next(source, MISSING)
            if item is MISSING:
                active -= 1
                if not active:
                    raise StopIteration
                item, self._sources[len(row)] = self._filler, None
            row.append(item)
        self._active = active
        return tuple(row)


@replaces(itertools.accumulate)
class _Accumulate(Lazy):
    def __init__(self, iterable: Any, func: Any = None, *, initial: Any = None) -> None:
        self._items, self._function = iter(iterable), func
        self._initial, self._total = initial, MISSING

    def __next__(self) -> Any:
        if self._initial is not None:
            total, self._initial = self._initial, None
        elif self._total is MISSING:
            total = next(self._items)
        elif self._function is None:
            total = self._total + next(self._items)
        else:
            total = self._function(self._total, next(self._items))
        self._total = total
        return total


@replaces(itertools.pairwise)
class _Pairwise(Lazy):
    def __init__(self, iterable: Any, /) -> None:
        self._items: Any = iter(iterable)
        self._last = MISSING

    def __next__(self) -> Any:
        items = self._items
        if items is None:
            raise StopIteration
        self._items = None  # a failure here is final
        pair = next(items) if self._last is MISSING else self._last, next(items)
        self._items, self._last = items, pair[1]
        return pair


@replaces(itertools.takewhile)
class _TakeWhile(_Filter):
    def __next__(self) -> Any:
        item = next(self._items)
        if self._test(item):
            return item
        self._items = iter(())
        raise StopIteration


@replaces(itertools.dropwhile)
class _DropWhile(Lazy):
    def __init__(self, test: Any, iterable: Any, /) -> None:
        self._test, self._items, self._drops = test, iter(iterable), True

    def __next__(self) -> Any:
        item = next(self._items)
        while self._drops and self._test(item):
            item = next(self._items)
        self._drops = False
        return item
