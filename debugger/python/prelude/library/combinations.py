"""The rest of `itertools`."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from merger.debugger.python.prelude.common import MISSING, as_size, replaces
from merger.debugger.python.prelude.iterators import Lazy
from merger.debugger.python.tracer.primitives import identical, natively, settled


class _Rows(Lazy):
    """Gives the items of `pools` at each tuple of positions."""

    def __init__(self, pools: list[list[Any]], positions: Iterator[tuple[int, ...]]) -> None:
        self._pools, self._positions = pools, positions

    def __next__(self) -> Any:
        return tuple(
            [pool[at] for pool, at in zip(self._pools, next(self._positions), strict=True)]
        )


def _positions(sizes: list[int], follows: Any, chosen: tuple[int, ...] = ()) -> Iterator[Any]:
    """`follows` says whether a position may come after those that are chosen."""
    if len(chosen) == len(sizes):
        yield chosen
        return
    for at in range(sizes[len(chosen)]):
        if not chosen or follows(chosen, at):
            yield from _positions(sizes, follows, (*chosen, at))


def _rows(pools: list[list[Any]], follows: Any) -> _Rows:
    return _Rows(pools, _positions([len(pool) for pool in pools], follows))


def _count(value: Any) -> Any:
    if (count := as_size(value)) < 0:
        raise ValueError("the number of items must be non-negative")
    return count


def _chosen(pool: list[Any], count: Any, follows: Any) -> _Rows:
    """Each item is taken at most once."""
    return _rows([[]], follows) if count > len(pool) else _rows([pool] * count, follows)


@replaces(itertools.product)
def _product(*iterables: Any, repeat: Any = 1) -> Any:
    repeat = settled(_count(repeat))
    pools = [list(each) for each in iterables] if repeat else []
    return _rows(pools * repeat, lambda chosen, at: True)


@replaces(itertools.permutations)
def _permutations(iterable: Any, r: Any = None) -> Any:
    pool = list(iterable)
    if r is not None and not isinstance(r, int):
        raise TypeError("Expected int as r")
    return _chosen(pool, len(pool) if r is None else _count(r), lambda chosen, at: at not in chosen)


@replaces(itertools.combinations)
def _combinations(iterable: Any, r: Any) -> Any:
    r = as_size(r)
    return _chosen(list(iterable), _count(r), lambda chosen, at: at > chosen[-1])


@replaces(itertools.combinations_with_replacement)
def _multisets(iterable: Any, r: Any) -> Any:
    r = as_size(r)
    return _rows([list(iterable)] * settled(_count(r)), lambda chosen, at: at >= chosen[-1])


class _Count(Lazy):
    def __init__(self, start: int, step: int) -> None:
        self._next, self._step = start, step

    def __next__(self) -> Any:
        value = self._next
        self._next = value + self._step
        return value


@replaces(itertools.count)
def _counting(start: Any = 0, step: Any = 1) -> Any:
    is_whole = type(start) is int and type(step) is int
    return _Count(start, step) if is_whole else natively(itertools.count, start, step)


@replaces(itertools.cycle)
class _Cycle(Lazy):
    def __init__(self, iterable: Any, /) -> None:
        self._items: Any = iter(iterable)
        self._kept: list[Any] = []
        self._at = -1

    def __next__(self) -> Any:
        if self._items is not None and (item := next(self._items, MISSING)) is not MISSING:
            self._kept.append(item)
            return item
        self._items = None
        if not self._kept:
            raise StopIteration
        self._at = (self._at + 1) % len(self._kept)
        return self._kept[self._at]


@replaces(itertools.starmap)
def _starmap(function: Any, iterable: Any, /) -> Any:
    return map(lambda given: function(*given), iterable)  # noqa: C417


@replaces(itertools.filterfalse)
def _filter_false(test: Any, iterable: Any, /) -> Any:
    return filter(lambda item: not (item if test is None else test(item)), iterable)


@replaces(itertools.compress)
def _compress(data: Any, selectors: Any) -> Any:
    pairs = filter(lambda pair: pair[1], zip(data, selectors))  # noqa: B905
    return map(lambda pair: pair[0], pairs)  # noqa: C417


class _Branch(Lazy):
    def __init__(self, source: Any, kept: list[Any]) -> None:
        self._source, self._kept, self._at = source, kept, 0

    def __next__(self) -> Any:
        if self._at == len(self._kept):
            self._kept.append(next(self._source))
        self._at += 1
        return self._kept[self._at - 1]


@replaces(itertools.tee)
def _tee(iterable: Any, n: Any = 2, /) -> Any:
    if not (n := settled(_count(n))):
        return ()
    if hasattr(source := iter(iterable), "__copy__") or type(source) is _Branch:
        return natively(itertools.tee, source, n)
    kept: list[Any] = []
    return tuple([_Branch(source, kept) for _ in range(n)])


@replaces(itertools.groupby)
class _Groups(Lazy):
    """It holds the next item with its key, once it has drawn them."""

    def __init__(self, iterable: Any, key: Any = None) -> None:
        self._items, self._key_of = iter(iterable), key
        self._key = self._wanted = self._item = self._group = MISSING

    def _draw(self) -> None:
        item = next(self._items)
        self._key, self._item = item if self._key_of is None else self._key_of(item), item

    def _goes_on(self) -> Any:
        return identical(self._wanted, self._key) or self._wanted == self._key

    def __next__(self) -> Any:
        self._group = MISSING
        while self._key is MISSING or (self._wanted is not MISSING and self._goes_on()):
            self._draw()
        self._wanted, self._group = self._key, _Group(self)
        return self._key, self._group


class _Group(Lazy):
    def __init__(self, groups: _Groups) -> None:
        self._groups = groups

    def __next__(self) -> Any:
        groups = self._groups
        if groups._group is not self:
            raise StopIteration
        if groups._item is MISSING:
            groups._draw()
        if not groups._goes_on():
            raise StopIteration
        item, groups._item, groups._key = groups._item, MISSING, MISSING
        return item
