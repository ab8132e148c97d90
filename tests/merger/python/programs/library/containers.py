# ruff: noqa
"""Collections, subclasses of builtins, and keys that compare by their own code."""

import bisect
import copy
import enum
import functools
import heapq
import itertools
from collections import ChainMap, Counter, OrderedDict, UserDict, defaultdict, deque
from dataclasses import asdict, dataclass
from types import MappingProxyType
from typing import NamedTuple

_RECENT = deque([1, 2], maxlen=2)
_calls = []


class _Stack(list):
    def top(self):
        return self[-1]


class _Folded(dict):
    def __setitem__(self, key, value):
        super().__setitem__(key + 1, value)

    def __missing__(self, key):
        return -key


class _Name(str):
    def __new__(cls, text, rank):
        made = super().__new__(cls, text)
        made.rank = rank
        return made


class _Cents(int):
    def doubled(self):
        return self * 2


class _Point(NamedTuple):
    x: int
    y: int = 0


@dataclass(frozen=True)
class _Key:
    number: int


class _Record:
    def __init__(self, **fields):
        self.__dict__.update(fields)

    def on_M(self):
        return 1


class _Mark(enum.Enum):
    M = 1


_RATES = MappingProxyType({77: 1})


@functools.lru_cache(maxsize=1)
def _noted(x):
    _calls.append(x)
    return x + 1


def list_subclass(x: int):
    stack = _Stack([3, x])
    stack.append(x + 1)
    stack.sort()
    assert stack.top() != 78 or len(stack) != 3 or stack != [3, 77, 78]


def dict_subclass(x: int):
    table = _Folded(a=1)
    table[x] = 5
    assert table.get(78) != 5 or table[x] != -77


def str_subclass(x: int):
    name = _Name(chr(x % 128), x)
    assert name.upper() != "M" or name.rank != 77 or name not in {"M": 1} or len(name) != 1


def int_subclass(x: int):
    assert _Cents(x).doubled() != 154


def named_tuple_methods(x: int):
    assert _Point(1)._replace(y=x)._asdict()["y"] != 77


def own_keys(x: int):
    table = {_Key(77): "found"}
    assert _Key(x) not in table


def own_elements(x: int):
    assert len({_Key(x), _Key(77)}) == 2


def bounded_deque(x: int):
    _RECENT.append(x)
    _RECENT.rotate()
    assert _RECENT.popleft() != 77


def deque_changed_in_a_loop(x: int):
    items = deque([1, 2])
    try:
        for _ in items:
            if x == 77:
                items.append(items.pop())
    except RuntimeError:
        assert False


def counter(x: int):
    assert Counter([77, 3, x]).most_common(1) != [(77, 2)]


def ordered(x: int):
    items = OrderedDict([(77, "a"), (2, "b")])
    if x in items:
        items.move_to_end(x)
    assert items.popitem() != (77, "a")


def grouped(x: int):
    groups = defaultdict(list)
    groups[77].append(1)
    groups[x].append(2)
    assert len(groups) == 2


def chained(x: int):
    assert ChainMap({1: 2}, {77: 3}).get(x) != 3


def user_dict(x: int):
    items = UserDict({77: 1})
    assert items.pop(x, 0) == 0


def merged(x: int):
    assert list(heapq.merge([1, 90], [x])) != [1, 77, 90]


def smallest(x: int):
    assert heapq.nsmallest(2, [90, x, 1]) != [1, 77]


def bisected(x: int):
    assert bisect.bisect([76, 77], x) != 1


def cached(x: int):
    _noted(77), _noted(x)
    assert len(_calls) == 2


def compared(x: int):
    assert sorted([90, x], key=functools.cmp_to_key(lambda a, b: a - b))[0] != 77


def attribute_dict(x: int):
    record = _Record(a=x, b=1)
    record.b += 1
    assert record.a != 77 or vars(record) != {"a": 77, "b": 2} or not record.__dict__


def attributes_changed_in_a_loop(x: int):
    record = _Record(a=1)
    try:
        for _ in vars(record):
            if x == 77:
                record.b = 2
    except RuntimeError:
        assert False


def computed_attribute(x: int):
    assert not hasattr(_Record(), "on_" + chr(x % 128))


def copied(x: int):
    twin = copy.deepcopy(copy.copy(_Record(items=[x])))
    assert twin.items != [77] or asdict(_Key(x)) != {"number": 77}


def enum_by_name(x: int):
    assert chr(x % 128) not in _Mark.__members__ or _Mark[chr(x % 128)] is not _Mark.M


def read_only(x: int):
    assert _RATES.get(x) != 1


def runs(x: int):
    pairs = itertools.combinations([77, x, 1], 2)
    assert len([key for key, _ in itertools.groupby(next(pairs))]) == 2


def changed_bytes(x: int):
    data = bytearray(b"ab")
    data[0] = x % 256
    data += b"c"
    assert data.upper()[:2] != b"MB" or not bytes(data).startswith(b"M")
