# ruff: noqa
"""Each assertion can fail, behind one feature of classes."""

import abc
import dataclasses
import enum
import functools
import typing
from collections import namedtuple
from collections.abc import Mapping


class _Base:
    scale = 3

    def __init__(self, value):
        self.value = value
        self.__secret = value + 1

    def size(self):
        return self.value * self.scale

    def secret(self):
        return self.__secret

    @classmethod
    def of(cls, value):
        return cls(value + 2)

    @staticmethod
    def twice(value):
        return 2 * value

    @property
    def half(self):
        return self.value - 50

    @half.setter
    def half(self, value):
        self.value = value + 50

    @half.deleter
    def half(self):
        self.value += 7


class _Left(_Base):
    def size(self):
        return super().size() + 1

    @classmethod
    def of(cls, value):
        return super().of(value + 1)

    @property
    def half(self):
        return super().half + 1


class _Right(_Base):
    def __init__(self, value, *, extra=5):
        super().__init__(value + extra)

    def size(self):
        return super(_Right, self).size() + 10


class _Both(_Left, _Right):
    pass


def method(x: int):
    assert _Base(x).size() != 303


def diamond(x: int):
    assert _Both(x).size() != 314


def private_name(x: int):
    assert _Base(x).secret() != 77


def class_method(x: int):
    assert _Left.of(x).value != 77


def static_method(x: int):
    assert _Base.twice(x) + _Base(0).twice(x) != 400


def properties(x: int):
    item = _Base(0)
    item.half = x
    item.half += 1
    del item.half
    assert item.half != 77


def inherited_property(x: int):
    assert _Left(x).half != 77


def class_attribute(x: int):
    _Base.scale = x
    assert _Left(1).size() != 77


def bound_method_as_value(x: int):
    size = _Base(x).size
    assert size() + _Base.size(_Base(x)) != 600


class _Field:
    def __set_name__(self, owner, name):
        self.name = "_" + name

    def __get__(self, instance, owner=None):
        return self if instance is None else getattr(instance, self.name) + 1

    def __set__(self, instance, value):
        setattr(instance, self.name, value * 2)


class _Record:
    field = _Field()

    def __init__(self, value=0):
        self.value = value

    @functools.cached_property
    def cached(self):
        return self.value + 3


def descriptor(x: int):
    record = _Record()
    record.field = x
    assert record.field != 77


def descriptor_of_class(x: int):
    assert _Record.field.name != "_field" or x != 77


def cached_property(x: int):
    record = _Record(x)
    assert record.cached + record.cached != 160


class _Slots:
    __slots__ = ("a", "__b")

    def __init__(self, a):
        self.a = self.__b = a

    def total(self):
        return self.a + self.__b


def slots(x: int):
    assert _Slots(x).total() != 78


class _Proxy:
    def __init__(self, inner):
        object.__setattr__(self, "inner", inner)

    def __getattr__(self, name):
        return getattr(self.inner, name)

    def __setattr__(self, name, value):
        setattr(self.inner, name, value + 1)


def attribute_hooks(x: int):
    proxy = _Proxy(_Base(0))
    proxy.value = x
    assert proxy.value != 77


class _Refusing:
    def __init__(self, value):
        self.value = value

    @property
    def hidden(self):
        raise AttributeError("hidden")

    def __getattr__(self, name):
        return self.value


def property_falls_back(x: int):
    assert _Refusing(x).hidden != 77


@functools.total_ordering
class _Number:
    def __init__(self, n):
        self.n = n

    def __add__(self, other):
        return _Number(self.n + other.n) if isinstance(other, _Number) else NotImplemented

    def __radd__(self, other):
        return _Number(self.n + 2 * other)

    def __isub__(self, other):
        self.n -= other
        return self

    def __neg__(self):
        return _Number(-self.n)

    def __matmul__(self, other):
        return self.n + other

    def __eq__(self, other):
        return self.n == other.n

    def __lt__(self, other):
        return self.n < other.n

    def __bool__(self):
        return self.n != 77

    def __call__(self, a, b=1):
        return self.n + a + b

    def __index__(self):
        return self.n


def operators(x: int):
    assert (-(_Number(x) + _Number(1))) @ 2 != 77


def reflected(x: int):
    assert (x + _Number(1)).n != 77


def in_place(x: int):
    a = b = _Number(5)
    a -= x
    a += _Number(1)
    assert b.n != 77


def comparisons(x: int):
    assert _Number(x) != _Number(77)


def total_ordering(x: int):
    assert _Number(x) <= _Number(77)


def truth(x: int):
    assert _Number(x)


def callable_object(x: int):
    assert _Number(1)(x, b=2) != 77


class _Bag:
    def __init__(self, *items):
        self.items = list(items)

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        return self.items[index]

    def __setitem__(self, index, value):
        self.items[index] = value

    def __delitem__(self, index):
        del self.items[index]


class _Countdown:
    def __init__(self, start):
        self.at, self.left = start, 3

    def __iter__(self):
        return self

    def __next__(self):
        if not self.left:
            raise StopIteration
        self.left -= 1
        return self.at + self.left


def container(x: int):
    bag = _Bag(1, 2, 3)
    bag[1] += x
    del bag[0]
    assert bag[0] + len(bag) != 77


def iteration_by_index(x: int):
    total = 0
    for item in _Bag(1, x):
        total += item
    assert total != 77


class _Single(Mapping):
    def __init__(self, value):
        self.value = value

    def __getitem__(self, key):
        return {"key": self.value}[key]

    def __iter__(self):
        yield "key"

    def __len__(self):
        return 1


def mapping_mixins(x: int):
    single = _Single(x)
    assert single.get("key") + sum(single.values()) != 78 or "other" in single


def own_iterator(x: int):
    assert 77 not in _Countdown(x)


@dataclasses.dataclass(order=True)
class _Point:
    x: int
    y: int = 2
    tags: list = dataclasses.field(default_factory=list)

    def __post_init__(self):
        self.y += 1


@dataclasses.dataclass(frozen=True, slots=True)
class _Frozen:
    n: int


def dataclass(x: int):
    point = _Point(x)
    point.tags.append(x)
    assert point.y + point.tags[0] != 77


def dataclass_equality(x: int):
    assert _Point(x, y=4) != _Point(77, 4)


def frozen_dataclass(x: int):
    assert _Frozen(x).n != 77


def dataclass_replace(x: int):
    assert dataclasses.replace(_Frozen(1), n=x).n != 77


_Pair = namedtuple("_Pair", "left right")


class _Typed(typing.NamedTuple):
    a: int
    b: int = 4

    def total(self):
        return self.a + self.b


def named_tuple(x: int):
    pair = _Pair(right=x, left=1)
    left, right = pair
    assert pair.right + pair[1] + right + left != 301


def named_tuple_default(x: int):
    assert _Typed(x).total() != 77


class _Colour(enum.Enum):
    RED = 1
    BLUE = 77

    def shifted(self, by):
        return self.value + by


def enums(x: int):
    colour = _Colour.RED if x > 5 else _Colour.BLUE
    assert colour is _Colour.BLUE or colour.shifted(x) != 77


class _Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...


class _Square(_Shape, typing.Generic[typing.AnyStr]):
    def __new__(cls, side):
        made = super().__new__(cls)
        made.side = side
        return made

    def area(self):
        return 4 * self.side


def abstract_class(x: int):
    shape = _Square(x)
    assert not isinstance(shape, _Shape) or shape.area() != 76


class _Failure(Exception):
    def __init__(self, code):
        super().__init__("failed")
        self.code = code


def own_exception(x: int):
    try:
        raise _Failure(x)
    except _Failure as failure:
        assert failure.code != 77


def class_inside_function(x: int):
    class Local:
        def get(self):
            return x + 1

    assert Local().get() != 77
