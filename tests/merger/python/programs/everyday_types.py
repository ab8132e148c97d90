# ruff: noqa
"""Each parameter gets inputs. A line that ends in `# Error` has that finding."""

from __future__ import annotations

import abc
import socket
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Protocol, TextIO

import attrs
import pydantic

if TYPE_CHECKING:
    from collections.abc import Sequence

    from nowhere import Missing

    Scores = Sequence[int]


def deferred(scores: Scores, other: "Missing" | int) -> int:  # gap: 'Missing' cannot be read
    return scores[0]  # IndexError


def hard_member(source: socket.socket | int) -> int:  # gap: there is no model of socket
    return 1 // source if isinstance(source, int) else 0  # ZeroDivisionError


def hard_alone(link: socket.socket) -> int:  # gap: `link` was only a stand-in
    return 1 // link.fileno()


def two_results(price: Callable[[int], int]) -> None:
    assert (price(1), price(2)) != (3, 4)  # AssertionError


def same_result(price: Callable[[int], int], n: int, m: int) -> None:
    assert n != m or price(n) == price(m)


def fresh_list(load: Callable[[str], list[int]]) -> None:
    load("a").append(1)
    assert load("a")[-1:] != [5]  # AssertionError


def read_once(items: Iterator[int]) -> None:
    list(items)
    assert not list(items)


class Store(Protocol):
    name: str

    def used(self, shelf: int) -> int: ...


def by_protocol(store: Store) -> None:
    assert (store.name, store.used(0), store.used(1)) != ("a", 1, 2)  # AssertionError


class Figure(abc.ABC):
    def __init__(self, weight: int) -> None:
        self._weight = weight

    @property
    @abc.abstractmethod
    def area(self) -> int: ...

    def pressure(self) -> int:
        return self._weight // self.area  # ZeroDivisionError


class Tally(dict[int, int]):  # gap: Tally has the state of a dict
    def mean(self) -> int:
        return 10 // len(self)  # ZeroDivisionError


def counting(n: int) -> Iterator[int]:
    yield 1
    yield 1 // n  # ZeroDivisionError


@attrs.frozen
class Crate:
    bottles: int = attrs.field(validator=attrs.validators.gt(0))
    spare: int = 0


def per_bottle(crate: Crate) -> int:
    share = 100 // crate.bottles
    return share // (crate.spare - 31337)  # ZeroDivisionError


class Order(pydantic.BaseModel):
    units: int = pydantic.Field(gt=0, alias="count")
    cents: int

    @pydantic.field_validator("cents")
    @classmethod
    def _is_paid(cls, cents: int) -> int:
        if cents == 0:
            raise ValueError("free")
        return cents


def unit_price(order: Order) -> int:
    price = order.cents // order.units + 1 // order.cents
    return price // (order.cents - 4242)  # ZeroDivisionError
