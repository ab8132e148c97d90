"""Operands of every kind, for comparing the tracer's operators with CPython's."""

import collections
import enum
import functools
from decimal import Decimal
from fractions import Fraction

NAMES = "add sub mul mod floordiv divmod pow lshift and or"


def _told(name, result=None):
    return lambda self, other: result or f"{type(self).__name__}.{name}"


def _with(name, base, prefixes, result=None):
    dunders = [f"__{prefix}{each}__" for prefix in prefixes for each in NAMES.split()]
    dunders += ["__eq__", "__lt__", "__gt__"] * ("r" in prefixes)
    methods = {each: _told(each, result) for each in dunders}
    return type(name, (base,), methods | {"__hash__": base.__hash__})


def _declining(name, base):
    def decline(self, other):
        return NotImplemented

    dunders = [f"__{prefix}{each}__" for prefix in ("", "r", "i") for each in NAMES.split()]
    return type(name, (base,), dict.fromkeys(dunders, decline))


Both = _with("Both", object, ["", "r"])
Heir = type("Heir", (Both,), {})
Overriding = _with("Overriding", Both, ["r"])
Pair = collections.namedtuple("Pair", "left right")
Level = enum.IntEnum("Level", {"TWO": 2})
Mixed = enum.Enum("Mixed", {"TWO": 2}, type=int)
Word = enum.StrEnum("Word", {"AB": "ab"})
Bits = enum.IntFlag("Bits", {"TWO": 2})


class Position:
    def __index__(self):
        return 1

    def __rmul__(self, other):
        return NotImplemented


class Improper:
    def __len__(self):
        return -1

    def __index__(self):
        return "one"

    def __str__(self):
        return 1

    def __int__(self):
        return 1.5

    def __format__(self, spec):
        return spec or None

    def __round__(self):
        return 4

    def __hash__(self):
        return 1.0

    def __repr__(self):
        return "Improper"

    __add__ = functools.partialmethod(lambda self, extra, other: extra, 3)

    def __radd__(self, other):
        return NotImplemented


class Vacant(Pair):
    def __bool__(self):
        return False

    def __contains__(self, item):
        return item == 2

    def __eq__(self, other):
        return True

    def __hash__(self):
        return 2


class Vague:
    def __bool__(self):
        return 1


def _constant(value):
    return lambda: value


UNUSUAL = [*map(_constant, (Improper(), Vacant(1, 2), Vague()))]
MAKERS = [
    *UNUSUAL,
    *map(
        _constant, (2, True, 2.0, 0.5, "ab", "%s", "%r", b"ab", None, (1, 2), Pair(1, 2), range(3))
    ),
    *map(_constant, (Level.TWO, Mixed.TWO, Word.AB, Bits.TWO, Decimal(2), Fraction(1, 2))),
    *map(_constant, (Both(), Heir(), Overriding(), Position())),
    *map(_constant, (_with("Right", object, ["r"])(), _with("InPlace", object, ["i"])())),
    *(_constant(_with("Sub", type(each), ["r"])(each)) for each in (2, 2.0, "ab", (1, 2))),
    *(_constant(_declining("Shy", type(each))(each)) for each in (2, "ab")),
    *(_constant(type("Plain", (type(each),), {})(each)) for each in (2, 0.5, "ab", b"ab")),
    _constant(_declining("Shy", object)()),
    lambda: [1, 2],
    lambda: {2, 0.5},
    lambda: {2: 1, "ab": 2, (1, 2): 3},
    lambda: {Decimal("0.5"): 1, Word.AB: 2, (True, Level.TWO): 3},
    lambda: collections.UserList([1]),
    lambda: collections.deque([1]),
    functools.partial(type("List", (list,), {}), [1, 2]),
]


def _added(a, b):
    a += b
    return a


def _multiplied(a, b):
    a *= b
    return a


def _united(a, b):
    a |= b
    return a


OPERATIONS = [
    *(_added, _multiplied, _united),
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: a % b,
    lambda a, b: a**b,
    lambda a, b: a << b,
    lambda a, b: a & b,
    lambda a, b: a | b,
    lambda a, b: a == b,
    lambda a, b: a != b,
    lambda a, b: a < b,
    lambda a, b: a >= b,
    lambda a, b: divmod(a, b),
    lambda a, b: a[b],
    lambda a, b: a[b:],
    lambda a, b: b in a,
    lambda a, b: len({a, b}),
    lambda a, b: max(a, b),
    lambda a, b: format(a, b),
    lambda a, b: round(a, b),
]
FUNCTIONS = [
    lambda a: not a,
    lambda a: -a,
    lambda a: len(a),
    lambda a: str(a),
    lambda a: int(a),
    lambda a: float(a),
    lambda a: format(a),
    lambda a: round(a),
    lambda a: type(hash(a)),
    lambda a: f"{a:>4}",
]


def outcome(operation, *makers):
    try:
        return operation(*[make() for make in makers])
    except Exception as error:
        return type(error)
