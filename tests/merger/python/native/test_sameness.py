"""Which results `merger diff` takes for the same."""

from collections import OrderedDict, deque

import pytest

from merger.debugger.python.prelude.differences import Versions


class Node:
    def __init__(self, size):
        self.size = size


def same(old, new):
    return bool(Versions({}, {Node: ["size"]}).same(old, new, []))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({1}, {1.0}),
        ({1: 0}, {True: 0}),
        ({1: 0}, {1: 1}),
        (deque([1]), deque([1.0])),
        (OrderedDict(a=1, b=2), OrderedDict(b=2, a=1)),
        ({Node(1), Node(1)}, {Node(1), Node(2)}),
        ({Node(1): 0}, {Node(1): 1}),
    ],
)
def test_different(old, new):
    assert not same(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}),
        ({float("nan")}, {float("nan")}),
        ({Node(1), Node(2)}, {Node(2), Node(1)}),
        ({Node(1): 0, Node(1): 1}, {Node(1): 1, Node(1): 0}),
    ],
)
def test_same(old, new):
    assert same(old, new)
