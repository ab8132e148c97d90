# ruff: noqa
"""Ordinary code that no caller can break. It must come out clean."""

from __future__ import annotations

import os
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, TypeVar

T = TypeVar("T")
UNREAD = os.environ.get("UNREAD")
os.environ["COLOUR"] = "red"


class Stack:
    def __init__(self) -> None:
        self._items: list[int] = []

    def push(self, item: int) -> None:
        self._items.append(item)

    def pop(self) -> int | None:
        return self._items.pop() if self._items else None

    def __getitem__(self, index: int) -> int:
        return self._items[index]


class Tally:
    BASE: Final = 10

    def __init__(self):
        self._total = 0
        self._seen = []

    def add(self, number: int):
        self._total += number
        self._seen.append(number)

    def last_digit(self):
        return (self._total + self._seen[-1]) % self.BASE if self._seen else 0


@dataclass(frozen=True)
class Rate:
    name: str
    per: int

    def __post_init__(self):
        if self.per <= 0:
            raise ValueError("per")


@dataclass
class Order:
    rate: Rate
    units: int = 0
    tags: list[str] = field(default_factory=list)


def price(order: Order) -> int:
    return order.units // order.rate.per


class Money:
    def __init__(self, cents: int, label: str) -> None:
        self.cents = cents
        self.label = label

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Money) and self.cents == other.cents


@dataclass(frozen=True)
class Link:
    next: Link | None


def frozen_objects_form_no_cycle(link: Link) -> None:
    assert link.next is not link


def first(items: Sequence[T], default: T) -> T:
    return items[0] if items else default


def count(items: Iterable[int]) -> int:
    return sum(1 for _ in items)


def passed_on(context: Any, wanted: bool, *rest, **more) -> Any:
    return context if wanted else None


def options(**given: int) -> int:
    return given.get("a", 0) + (given["b"] if "b" in given else 1)


def clamp(number, low=0):
    return low if number < low else number


def set_by_the_import() -> int:
    return {"red": 1}[os.environ["COLOUR"]]


def seeded() -> int:
    random.seed(0)
    return random.randint(0, 9) // random.choice([0, 1])


def smallest_fraction() -> None:
    assert not 0 < random.random() < 1e-20


def ratio(number: int) -> float:
    return number * number / 3


class Timer:
    def __enter__(self):
        self._ticks = 1

    def __exit__(self, *error) -> None:
        self._ticks -= 1
