"""What keeps the passes from doing the same work twice."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Memo(dict[K, V]):
    """Works each value out when it is first asked for. It is saved without them."""

    def __init__(self, compute: Callable[[K], V]) -> None:
        self._compute = compute

    def __missing__(self, key: K) -> V:
        value = self[key] = self._compute(key)
        return value

    def __reduce__(self) -> tuple[object, ...]:
        return Memo, (self._compute,)


class Lazy(Mapping[K, V]):
    """A view that works each value out whenever it is asked for."""

    def __init__(self, keys: Collection[K], compute: Callable[[K], V]) -> None:
        self._keys, self._compute = keys, compute

    def __getitem__(self, key: K) -> V:
        return self._compute(key)

    def __iter__(self) -> Iterator[K]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


class Agenda:
    """The numbers below `count` that wait for a visit; at first, all. They come up in sweeps from
    the lowest to the highest, so that one visit takes in all the changes since the last."""

    def __init__(self, count: int) -> None:
        self._waiting = bytearray(b"\1" * count)

    def add(self, numbers: Iterable[int]) -> None:
        waiting = self._waiting
        for number in numbers:
            waiting[number] = 1

    def add_touching(self, touching: Mapping[int, Iterable[int]], grown: int) -> None:
        """Adds those whose bit set meets `grown`."""
        for bits, numbers in touching.items() if grown else ():
            if bits & grown:
                self.add(numbers)

    def __bool__(self) -> bool:
        return 1 in self._waiting

    def __iter__(self) -> Iterator[int]:
        waiting, number = self._waiting, 0
        while (number := waiting.find(1, number)) >= 0 or (number := waiting.find(1)) >= 0:
            waiting[number] = 0
            yield number
            number += 1
