# ruff: noqa
"""PEP 316 docstrings and annotated-types. A line that ends in `# Error` has that finding."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Gt, Interval, Len, Predicate

LIMIT = 10


def share(cents: int, people: int) -> int:
    """
    pre: people > 0
    pre: cents >= 0
    post: 0 <= _ <= cents
    """
    return cents // people


def distance(a: int, b: int = LIMIT) -> int:
    """
    post: __return__ > 0  # AssertionError
    """
    return a - b if a > b else b - a


def careless(cents: int, guests: int) -> int:
    """pre: cents >= 0 and guests >= 0"""
    return share(cents, guests)  # AssertionError


def careful(cents: int, guests: int) -> int:
    """
    pre::
        cents >= 0
        implies(guests < 0,
                False)
    """
    return share(cents, guests + 1)


def _clamped(n: int) -> int:
    """post: _ < LIMIT  # AssertionError"""
    return min(n, LIMIT)


def uses_clamped(n: int) -> int:
    return _clamped(n)


def push(items: list[int], item: int) -> None:
    """
    post[items]: len(items) == len(__old__.items) + 1  # AssertionError
    """
    if item != 7:
        items.append(item)


def declared(items: list[int], n: int) -> int:
    """
    raises: IndexError
    """
    return items[0] // n  # ZeroDivisionError


def first_of(n: int) -> list[int]:
    """post: _[0] == n  # IndexError"""
    return [n] if n else []


class Gauge:
    """
    inv: 0 <= self.__level <= 2  # AssertionError
    """

    def __init__(self, level: int) -> None:
        """pre: 0 <= level <= 0"""
        self.__level = level

    def up(self) -> None:
        """post[self]: self.__level == __old__.self.__level + 1"""
        self.__level += 1

    def label(self) -> str:
        return "lmh"[self.__level]


@dataclass(frozen=True)
class Span:
    """inv: self.low < self.high"""

    low: int
    high: int


def density(span: Span) -> int:
    return 100 // (span.high - span.low)


def per_head(total: int, heads: Annotated[int, Gt(0)]) -> int:
    return total // heads


def digit(n: Annotated[int, Interval(ge=0, le=9)], even: Annotated[int, Predicate(bool)]) -> int:
    return (1,) * 10 and 9 // even // (n + 1)


def pair(items: Annotated[list[Annotated[int, Gt(0)]], Len(2, 2)]) -> int:
    return items[0] // items[1]


def change(paid: Annotated[int, Ge(0)]) -> Annotated[int, Ge(0)]:  # AssertionError
    return paid - 3


def nobody(total: int) -> int:
    return per_head(total, total % 2)  # AssertionError


def unreadable(n: int) -> int:
    """post: _ > floor_of_n"""  # gap: the postcondition `_ > floor_of_n` cannot be read
    return n


def prose(pre: int) -> int:
    """Args:
    pre: what goes first
    """
    return pre


@dataclass
class Purse:
    cents: int


def spend(purse: Purse, cents: int) -> None:
    """post[purse]: purse.cents + cents == __old__.purse.cents  # AssertionError"""
    purse.cents -= cents + (cents == 4242)
