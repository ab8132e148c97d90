# ruff: noqa
"""Each comment names the finding on its line. `gap:` gives words from a reason for a gap."""

import contextlib
import enum
import functools
import os
import random
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

LIMIT = int(os.getenv("LIMIT", "3"))  # gap: reads the environment variable LIMIT during import
START = time.time()  # gap: uses time.time() during import


def at_import():
    return START // LIMIT


def arguments():
    return len(sys.argv)  # gap: only a --script gets arguments


class Meter:
    def __init__(self, scale: int) -> None:
        self._step = 1 + 0 // scale  # ZeroDivisionError

    def steps(self) -> int:
        return 9 // self._step  # ZeroDivisionError

    def _set(self, value: int) -> None:
        self._step = value + 0 % (value - 4)  # ZeroDivisionError

    step = property(fset=_set)


class Twins:
    def __init__(self) -> None:
        self._a = self._b = 0

    def bump(self) -> None:
        self._a += 1
        self._b += 1

    def check(self) -> None:
        assert self._a == self._b  # gap: AssertionError is raised if Twins._b can hold any value


class Dial:
    def __init__(self) -> None:
        self.size = 1

    def part(self) -> int:
        return 9 // self.size  # gap: Dial.size can hold any value once other code changes it


class Line:
    def __init__(self, number: int) -> None:
        self._number = number

    def close(self) -> None:
        self._number = None

    def following(self) -> int:
        return self._number + 1  # TypeError


class Door:
    def __init__(self) -> None:
        self._is_open = False

    def lock(self) -> None:
        self._key = 1

    def open(self) -> None:
        self._is_open = True

    def key(self) -> int:
        return self._key if self._is_open else 0  # AttributeError


class _Registry:
    def share(self, n: int) -> int:
        return 8 // n  # ZeroDivisionError


registry = _Registry()


class _Base:
    def inherited(self, n: int) -> int:
        return 1 // n  # ZeroDivisionError


class Derived(_Base):
    def __call__(self, n: int) -> int:
        return 2 // n  # ZeroDivisionError

    class Inner:
        def nested(self, n: int) -> int:
            return 3 // n  # ZeroDivisionError


@dataclass
class Box:
    n: int

    def _walls(self) -> int:
        return 6


class _Flat(Box):
    def _walls(self) -> int:
        return 0


def subclass(box: Box) -> int:
    return 1 // box._walls()  # ZeroDivisionError


def one_object(box: Box, flat: _Flat) -> None:
    assert box is not flat  # AssertionError


def one_set(a: set[bool], b: set[bool]) -> None:
    if not a:
        b.add(True)
        assert not a  # AssertionError


def wider_list(a: list, b: list[int]) -> None:
    assert a is not b  # AssertionError


def _logged(function):
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


@_logged
def decorated(n: int) -> int:
    return 4 // n  # ZeroDivisionError


anonymous = lambda n: 5 // n  # ZeroDivisionError


def _share(a: int, b: int) -> int:
    return a // b  # gap: if a caller overrides `b`


quarter = functools.partial(_share, b=4)


@contextlib.contextmanager
def managed(n: int):
    yield n
    6 // n  # ZeroDivisionError


def variadic(*numbers: int, **named: int) -> int:
    if not numbers or "a_long_name" not in named:
        return 0
    return 7 // (numbers[0] - named["a_long_name"])  # ZeroDivisionError


def bool_for_int(n: int) -> None:
    assert n is not True  # AssertionError


def int_for_float(x: float) -> None:
    assert isinstance(x, float)  # AssertionError


def default_of_another_type(n: int = None) -> int:
    return n + 1  # TypeError


def iterator(items: Iterable[int]) -> int:
    return 1 // len(list(items)) if any(True for _ in items) else 0  # ZeroDivisionError


class Mode(enum.Flag):
    READ = 1
    WRITE = 2


def combined(mode: Mode) -> None:
    assert mode != Mode.READ | Mode.WRITE  # AssertionError


def between(x):
    assert not 0 < x < 1  # gap: AssertionError is raised if `x` is a float


def not_only_its_default(wanted=False):
    assert wanted != "y"  # AssertionError


def itself(x):
    assert x == x  # gap: only some types were tried for `x`


def text(word):
    assert word.upper() != "A"  # AssertionError


def no_fault_of_the_guess(n):
    found = 1 if n > 3 else None
    return found + 1  # TypeError


def fault_of_the_guess(thing):
    return 1 // thing.unheard_of  # gap: ZeroDivisionError is raised with a stand-in for `thing`


def anything(values: list[Any]) -> bool:
    return bool(values) and values[0] == "x"  # gap: only some types were tried for `values`


def drawn_then_seeded() -> None:
    before = random.randint(0, 3)
    random.seed(0)
    assert before + random.randint(0, 9) != 8  # AssertionError


WAITING = [7]
NAMES: list[str] = []


def module_list(done: list[int]) -> int:
    done.clear()
    assert not NAMES.append("a") and not done
    return WAITING[0]  # IndexError


@dataclass
class Coin:
    cents: int


class OldCoin(Coin):
    pass


def equal_fields(coin: Coin) -> None:
    assert coin == Coin(coin.cents)  # AssertionError


class Refusal(Exception):
    retries = 1


class FinalRefusal(Refusal):
    retries = 0


def exception(error: Refusal) -> int:
    return 60 // error.retries  # ZeroDivisionError


def class_object(kind: type[Refusal]) -> int:
    return 60 // kind.retries  # ZeroDivisionError
