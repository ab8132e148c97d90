"""Tests for Hypothesis. Each line that fails says how."""

import ipaddress
import unittest
from dataclasses import dataclass

from hypothesis import assume, example, given, note, settings
from hypothesis import strategies as st


@dataclass
class Point:
    x: int
    y: int


class Ticket:
    def __init__(self, number):
        self.number = number


@st.composite
def tickets(draw):
    return Ticket(draw(st.integers(1, 9)) * 100)


def _checked(n):
    if n == 123_456_789:
        raise ValueError(n)  # ValueError


@given(st.integers(0, 9), st.floats(0, 1), st.lists(st.booleans(), min_size=1, max_size=2))
def test_holds(digit, share, flags):
    assume(digit != 3)
    assert 0 <= digit < 10 and digit != 3 and 0 <= share <= 1 and 0 < len(flags) < 3


@given(st.text("ab", min_size=1, max_size=2), st.sets(st.sampled_from([1, 2]), min_size=2))
def test_holds_for_text(word, both):
    assert word in ("a", "b", "aa", "ab", "ba", "bb") and len(both) == 2


@given(st.integers().filter(lambda n: n % 2 == 0).map(lambda n: n + 1) | st.none())
def test_holds_for_mapped(odd):
    assert odd is None or odd % 2 == 1


@settings(max_examples=5)
@given(n=st.integers(min_value=5))
def test_raises(n):
    _checked(n)


@given(st.builds(Point, st.integers(), y=st.integers(max_value=-1)))
def test_built(point):
    assert point.x * 3 + point.y != 1000  # AssertionError


@given(tickets(), st.data())
def test_composite(ticket, data):
    note(ticket.number)
    assert ticket.number + data.draw(st.integers(0, 50)) != 742  # AssertionError


@example(ipaddress.IPv4Address(1))
@given(st.ip_addresses(v=4))
def test_library_type(address):
    assert not address.is_loopback  # AssertionError


class TestMethods(unittest.TestCase):
    def setUp(self):
        self.limit = 41

    @given(st.integers(0, 100))
    def test_method(self, n):
        self.assertNotEqual(n, self.limit)  # AssertionError
