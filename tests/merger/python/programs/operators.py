"""A line that can fail names its exceptions. One that makes the search incomplete says `gap`."""

# ruff: noqa: RUF005, UP030, UP031, UP032

import enum
import re
from collections import deque
from decimal import Decimal
from fractions import Fraction


class Gear(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Side(enum.StrEnum):
    LEFT = "l"


class _Name(str):
    pass


class _Slot:
    def __init__(self, at):
        self.at = at

    def __index__(self):
        return self.at

    def __len__(self):
        return self.at


class _Anything:
    def __eq__(self, other):
        return other == 41

    def __hash__(self):
        return 41


KEYS = {
    Decimal("2.5"): 1,
    Fraction(7): 2,
    (Gear.HIGH, Side.LEFT): 3,
    _Name("n"): 4,
    Decimal("0.1"): 5,
}
ODD_KEYS = {_Anything(): 1}
THREE = {"a": 1, "b": 2, "c": 3}
MANY = frozenset("abcdefgh")
LISTED = list(MANY)
KEYED = dict.fromkeys(MANY, 1)


def equal_keys(n: int, x: float, s: str):
    assert x not in KEYS or x == 7  # ends: AssertionError
    assert KEYS.get(n) != 2  # ends: AssertionError
    assert (n, s) not in KEYS  # ends: AssertionError
    assert s not in KEYS  # ends: AssertionError
    assert KEYS.get(x) != 5 and KEYS[Fraction(1, 10)] == 5


def keys_that_are_put_in(n: int):
    table = {Gear.LOW: n}
    table[n] = 0
    assert len(table) == 2  # ends: AssertionError


def key_with_its_own_equality(n: int):
    assert n not in ODD_KEYS  # ends: AssertionError


def one_nan(x: float):
    assert x in {x: 1}
    assert x == x  # ends: AssertionError


def indexes(n: int, s: str):
    assert s[Gear.LOW] != "?"  # ends: AssertionError IndexError
    return (1, 2)[_Slot(n)]  # ends: IndexError


def lengths(n: int):
    return len(_Slot(n))  # ends: OverflowError ValueError


def positions_beyond_c(n: int):
    items = [1]
    items.insert(n, 2)  # ends: OverflowError


class _Tail:
    def __radd__(self, other):
        return len(other)


class _Odd(int):
    def __rsub__(self, other):
        return NotImplemented

    def __rmul__(self, other):
        return 0


def reflected(n: int, s: str):
    items = [n]
    items += _Tail()
    assert items == 1 and (n, n) + _Tail() == 2 and 1.5 * _Odd(2) == 3 and 5 - _Odd(2) == 3
    assert n * _Odd(2) == 0
    assert s + _Tail() != 2  # ends: AssertionError


def subclasses(n: int, s: str):
    assert n + Gear.HIGH != 9  # ends: AssertionError
    assert s != _Name("n")  # ends: AssertionError


def mixed_extremes(n: int, s: str):
    assert max(n, 0.5) != 3  # ends: AssertionError
    assert min(s, "m") != "b"  # ends: AssertionError


def formats(n: int, x: float):
    a = "%5.1f %s %x %r" % (x, n, n, x) + f"{x:.2%} {n:,} {n:e} {n!r:>9}".upper().ljust(9)
    b = "{:>3} {k:c}".format(x, k=n)  # ends: OverflowError
    c = "%s %d" % ([n], x)  # ends: OverflowError ValueError
    d = "{0[1]:c} {1.name}".format([0, n - 1], Gear.LOW)  # ends: OverflowError
    e = "{k:c}".format_map({"k": n - 2})  # ends: OverflowError
    return a, b, c, d, e


def formats_from_input(n: int, x: float):
    if -2 < n < 3:
        return f"{x:.{n}f}"  # ends: ValueError
    return str(x).center(9, str(n))  # ends: gap TypeError


def widths_from_input(n: int):
    if -2 < n < 3:
        return "%*d" % (n, 1) + "{:>{}}".format("a", n)  # ends: ValueError


def handled_format(n: int):
    try:
        return "%c" % n
    except OverflowError:
        assert n < 0  # ends: AssertionError


def sizes(n: int, m: int):
    small = n**3 + (n << 70) + (1 << m % 100) + (n % 10) ** (m % 50)
    return small + 3 ** abs(m)  # ends: gap


def flags(s: str):
    if re.fullmatch(r"(?a)(?u:\w)", s):
        assert s.isascii()  # ends: AssertionError
    if found := re.fullmatch(r"(?P<one>a)|(?P<two>ab)", "ab"):
        assert isinstance(found, re.Match) and found.lastgroup == "two"


def order_does_not_show():
    assert sorted(MANY)[0] == min(MANY) == "a" and len({each.upper() for each in MANY}) == 8
    assert sum(len(each) for each in MANY) == 8
    return ", ".join(MANY)


def order_of_an_input(numbers: set[int]):
    assert any(each == 4 for each in numbers) == (4 in numbers)
    assert sum(numbers) == sum(sorted(numbers))


def every_order_is_tried():
    total = 0
    for each in set(THREE):
        total += THREE[each]
    assert total == 6


def another_element_first():
    for letter in MANY:
        if letter >= "a":
            return letter == "h" and hash(letter) > 0  # ends: gap


def order_in_native_code():
    return deque(MANY)  # ends: gap


def order_of_many():
    return list(MANY)  # ends: gap


def order_on_import():
    assert "a" in LISTED and len(LISTED) == 8 and KEYED["a"]
    first = LISTED[0]  # ends: gap
    return first, next(iter(KEYED))  # ends: gap


def surrogates(n: int):
    if 0xD000 < n < 0xE000:
        print(chr(n))  # ends: gap


def change_of_size(n: int):
    numbers = {1, 2}
    for each in numbers:  # ends: RuntimeError
        if n == 5:
            numbers.add(each + 2)
