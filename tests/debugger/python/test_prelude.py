"""Each replacement against the real thing, on the same random arguments."""

import bisect
import collections
import enum
import functools
import heapq
import itertools
import operator
import random
from collections.abc import Iterator, MappingView
from decimal import Decimal

import pytest

from merger.debugger.python import prelude
from merger.debugger.python.operations.calls import is_inherited
from merger.debugger.python.operations.operators import UPDATES
from merger.debugger.python.prelude.mappings import View
from merger.debugger.python.tracer.frames import replacements

prelude.load()
ELSEWHERE = ("ambient", "dbapi", "patterns")
"""These are tested with the inputs and the models that they serve."""
BY_TYPE = ("asynchronous", "bytearrays", "library", "reals", "subclasses", "texts")
"""These are tested in test_library_models.py."""
MODELS = {
    real: model
    for real, model in replacements.items()
    if not {*model.__module__.split(".")} & {*ELSEWHERE, *BY_TYPE}
}

NAN = float("nan")
ROUNDS = 300
Level = enum.IntEnum("Level", "LOW")
Pair = collections.namedtuple("Pair", "left right")


class Spy:
    """A number that logs its comparisons. Thirteen cannot be ordered."""

    def __init__(self, number, log):
        self.number, self.log = number, log

    def __repr__(self):
        return f"Spy({self.number})"

    def _compare(self, name, other):
        call = name, repr(self), repr(other)
        declines = not isinstance(other, Spy) or (self.number == 13 and name != "eq")
        # The shortcuts in CPython's sort and bisect repeat a call that is declined.
        if not (declines and self.log[-1:] == [call]):
            self.log.append(call)
        if declines:
            return NotImplemented
        return getattr(operator, name)(self.number, other.number)

    __eq__ = functools.partialmethod(_compare, "eq")
    __lt__ = functools.partialmethod(_compare, "lt")
    __le__ = functools.partialmethod(_compare, "le")
    __gt__ = functools.partialmethod(_compare, "gt")
    __ge__ = functools.partialmethod(_compare, "ge")


class Source:
    """An iterator that logs each draw, and fails at a None."""

    def __init__(self, items, log):
        self.items, self.log = iter(items), log

    def __repr__(self):
        return "Source"

    def __iter__(self):
        return self

    def __next__(self):
        item = next(self.items, "end")
        self.log.append(("next", repr(item)))
        if item is None:
            raise LookupError
        if isinstance(item, str) and item == "end":
            raise StopIteration
        return item


class Overriding:
    """The real methods of a builtin never call these."""

    def __getitem__(self, key):
        raise NotImplementedError

    __setitem__ = __contains__ = append = add = __getitem__


SUBCLASSES = {kind: type("Sub", (Overriding, kind), {}) for kind in (list, tuple, dict, set)}


class Arguments:
    """Each method makes one sort of argument."""

    def __init__(self, seed):
        self.random, self.log = random.Random(seed), []
        self.pick = self.random.choice
        self.item = self.pick([self.small, self.small, self.real, self.spy, self.mixed])

    def small(self):
        return self.random.randint(-3, 6)

    def real(self):
        return self.pick([0.1, 0.2, 0.3, -0.0, 0.0, 1e16, -1e16, 1.0, 3, NAN, float("inf")])

    def spy(self):
        return Spy(self.pick([0, 1, 2, 3, 4, 5] * 4 + [13]), self.log)

    def mixed(self):
        return self.pick([0, 1, True, 1.0, "a", "b", b"a", None, (1, 2), [1], {1}, NAN])

    def key(self):
        return self.pick([0, 1, 2, 3, True, 2.0, "a", (1, 2), frozenset([1])])

    def index(self):
        return self.pick([self.small()] * 9 + [True, None, "1", 1.5])

    def flag(self):
        return self.random.random() < 0.5

    def some(self, make):
        return [make() for _ in range(self.pick([0, 1, 2, 2, 3, 3, 5, 9]))]

    def list(self):
        return self.some(self.item)

    def tuple(self):
        return Pair(self.item(), self.item()) if self.small() == 0 else tuple(self.list())

    def set(self):
        return set(self.some(self.key))

    def frozenset(self):
        return frozenset(self.set())

    def dict(self):
        return {key: self.item() for key in self.some(self.key)}

    def range(self):
        return range(self.small(), self.small(), self.pick([1, 1, 2, 3, -1, -2]))

    def object(self):
        return Source(self.list(), self.log)

    def iterable(self):
        return self.pick([self.list, self.tuple, self.object, self.object, self.range, self.item])()

    def iterables(self):
        return self.some(self.iterable)

    def keys(self):
        keys = self.some(self.pick([self.key, self.key, self.mixed]))
        return self.pick([keys, Source(keys, self.log), self.set(), self.frozenset()])

    def pairs(self):
        pairs = [(self.key(), self.item(), 0)[: self.pick([2] * 20 + [1, 3])] for _ in range(3)]
        mappings = [collections.UserDict(self.dict()), SUBCLASSES[dict](self.dict())]
        return self.pick([pairs, Source(pairs, self.log), self.dict(), *mappings, [1]])

    def texts(self):
        return iter(self.some(lambda: self.pick(["a", "bc", ""] * 5 + [b"x"])))

    def binaries(self):
        return iter(self.some(lambda: self.pick([b"a", b"bc", b""] * 5 + ["x"])))

    def generator(self):
        return (item for item in self.object())

    def slice(self):
        return slice(*(self.pick([None, self.index()]) for _ in range(3)))

    def subscript(self):
        return self.pick([self.slice, self.slice, self.index])()

    def anything(self):
        return self.pick([self.list, self.tuple, self.set, self.frozenset, self.dict, self.item])()

    def function(self):
        def function(*given):
            self.log.append(("call", repr(given)))
            if self.small() == 6 and self.flag():
                raise self.pick([StopIteration, ArithmeticError])
            return self.pick([given[0], self.small() % 3])

        return function

    def optional(self):
        return self.pick([None, self.function()])

    def numbers(self):
        return set(self.some(self.small))

    def shown(self):
        values = [7, -3, 2.5, float("inf"), "ab", "c", None, [3, 4], {"k": 5}, Pair(1, 2)]
        return self.pick([*values, Level.LOW, Decimal("1.5"), self.spy()])

    def named(self):
        return self.pick([dict, collections.Counter])({"n": self.shown(), "k": self.shown()})

    def operands(self):
        return tuple(self.shown() for _ in range(self.pick([1, 2, 2])))

    def field(self):
        names = ["", "", "", "0", "1", "n", "k", "0[1]", "n[k]", ".left", "1.right.real", "5", "0["]
        ends = ["", "", "", "!r", "!s:>4", ":c", ":d", ":.1f", ":{}", ":>{1}", ":{n}d", "!x", ":{"]
        parts = [f"{{{self.pick(names)}{self.pick(ends)}}}" for _ in range(self.pick([1, 1, 2]))]
        return self.pick(["", "", "a", "{{", "}}", "}"]).join([*parts, ""])

    def str(self):
        keys = self.pick([[""], [""], ["(n)", "(k)"], ["(n)", "(missing)", ""]])
        kinds = ["s", "r", "a", "-5s", "d", "03x", ".1f", "c", "ld", "*d", "0*d", ".*f", "q", "5%"]
        parts = [f"%{self.pick(keys)}{self.pick(kinds)}" for _ in range(self.pick([0, 1, 1, 2]))]
        return self.pick(["", "", "a", "%%"]).join([*parts, self.pick(["", "", "", "%"])])

    def make(self, word):
        if word.startswith("self:"):
            value = getattr(self, word[5:])()
            subclass = SUBCLASSES.get(type(value))
            return subclass(value) if subclass and self.small() == 0 else value
        if word[0] in "'b" and word.endswith("'"):
            return eval(word)
        return getattr(self, word)()


def shown(value):
    if isinstance(value, set | frozenset):
        return type(value), sorted(map(repr, value))
    if isinstance(value, Iterator) and not isinstance(value, Source):
        return [attempt(next, value) for _ in range(12)]
    if isinstance(value, View | MappingView):
        return repr(value), len(value), shown(iter(value)), shown(reversed(value))
    return "function" if callable(value) else (type(value), repr(value))


def attempt(function, *given, **named):
    try:
        return shown(function(*given, **named))
    except Exception as error:
        return type(error)


def observed(function, signature, seed):
    """The result, the arguments afterwards, and the calls that reached user code."""
    arguments = Arguments(seed)
    given, named = [], {}
    for word in signature.split():
        name, _, kind = word.rpartition("=")
        if name:
            named[name] = arguments.make(kind)
        else:
            given.append(arguments.make(kind))
    result = attempt(function, *given, **named)
    changeable = [value for value in given if isinstance(value, list | dict | set)]
    return result, [shown(value) for value in changeable], arguments.log


def assert_same(real, model, signature):
    for seed in range(ROUNDS):
        by_model, by_cpython = observed(model, signature, seed), observed(real, signature, seed)
        assert by_model == by_cpython, f"{signature!r}, seed {seed}:\n{by_model=}\n{by_cpython=}"


def each(owner, names, *signatures):
    return {getattr(owner, name): signatures for name in names.split()}


UNARY = "abs index inv invert neg not_ pos truth"
BINARY = "concat is_ is_not"
GETTERS = (operator.itemgetter, operator.attrgetter, operator.methodcaller)
# Each text is one call, and each of its words is the method of Arguments that makes an argument.
SIGNATURES = {
    **dict.fromkeys((list, tuple, any, all, itertools.pairwise), ("iterable",)),
    **dict.fromkeys((set, frozenset), ("", "keys")),
    **dict.fromkeys(
        (min, max),
        (
            "",
            "iterable",
            "iterable key=optional default=item",
            "item item item",
            "item item default=item",
        ),
    ),
    **dict.fromkeys(
        (zip, itertools.chain, itertools.zip_longest), ("", "iterable iterable iterable")
    ),
    **dict.fromkeys((filter, itertools.takewhile, itertools.dropwhile), ("optional iterable",)),
    zip: ("", "iterable iterable", "object object object strict=flag"),
    sum: ("iterable", "list real", "iterable start=item"),
    len: ("range", "anything"),
    map: ("function iterable", "function iterable iterable", "function"),
    enumerate: ("iterable", "iterable start=index"),
    reversed: ("iterable", "anything", "'abc'"),
    sorted: ("iterable", "list key=optional reverse=flag"),
    bytes: ("", "generator", "range", "list", "'a' 'ascii'"),
    str.join: ("',' texts", "',' iterable"),
    bytes.join: ("b',' binaries", "b',' iterable"),
    functools.reduce: ("function iterable", "function iterable item"),
    itertools.accumulate: ("iterable", "iterable optional initial=item"),
    itertools.chain.from_iterable: ("iterables", "iterable"),
    itertools.islice: ("object index", "object index index", "object small index index"),
    itertools.repeat: ("item", "item index"),
    list.sort: ("self:list", "self:list key=optional reverse=flag"),
    list.extend: ("self:list iterable",),
    list.index: ("self:list item", "self:list item index index"),
    tuple.index: ("self:tuple item", "self:tuple item index index"),
    tuple.count: ("self:tuple item",),
    **each(list, "count remove", "self:list item"),
    **each(list, "copy reverse", "self:list"),
    dict: ("", "pairs", "pairs self=item other=item"),
    dict.update: ("self:dict pairs", "self:dict self=item"),
    dict.fromkeys: ("list", "object item"),
    **each(dict, "copy items keys popitem values", "self:dict"),
    **each(dict, "get pop setdefault", "self:dict key", "self:dict mixed item"),
    set.pop: ("self:numbers",),
    str.format: ("field shown shown n=shown", "field"),
    str.format_map: ("field named", "field list"),
    set.remove: ("self:set key", "self:set mixed"),
    set.symmetric_difference_update: ("self:set keys",),
    **each(set, "update difference_update intersection_update", "self:set keys keys", "set"),
    **{
        method: signatures
        for kind in (set, frozenset)
        for names, rest in (
            ("copy", ""),
            ("union intersection difference", "keys keys"),
            ("symmetric_difference issubset issuperset isdisjoint", "keys"),
        )
        for method, signatures in each(kind, names, f"self:{kind.__name__} {rest}").items()
    },
    **each(
        bisect,
        "bisect_left bisect_right insort_left insort_right",
        "list item",
        "list item small small key=optional",
    ),
    **each(heapq, "heapify heappop", "self:list", "anything"),
    **each(heapq, "_heapify_max _heappop_max", "self:list"),
    heapq._heapreplace_max: ("self:list item",),
    **each(heapq, "heappush heappushpop heapreplace", "self:list item"),
    **each(operator, UNARY, "item"),
    **each(operator, BINARY, "small small", "anything anything"),
    **each(operator, "contains countOf indexOf", "iterable item"),
    **each(operator, "getitem delitem", "list subscript"),
    operator.setitem: ("list index item",),
    operator.call: ("function item item",),
}
OPERANDS = {
    "contains": ["item"],
    "getitem": ["subscript"],
    "delitem": ["subscript"],
    "setitem": ["subscript iterable"],
    "iadd": ["iterable"],
    "imul": ["index"],
    "mod": ["named", "operands", "shown"],
}


@pytest.mark.filterwarnings("ignore:Bitwise inversion")
@pytest.mark.parametrize(
    "real",
    [real for real in MODELS if callable(real) and real not in GETTERS],
    ids=lambda f: f.__qualname__,
)
def test_replacement(real):
    def as_traced(*given, **named):
        return (real if is_inherited(real, given) else MODELS[real])(*given, **named)

    assert real in SIGNATURES, "a model needs a row in SIGNATURES"
    for signature in SIGNATURES[real]:
        assert_same(real, as_traced, signature)


@pytest.mark.parametrize(("name", "kind"), [key for key in MODELS if not callable(key)])
def test_operator(name, kind):
    """The tracer deals with operands of another kind, and with the result of an update."""

    def as_traced(*given):
        result = MODELS[name, kind](*given)
        return given[0] if name in UPDATES else result

    alike = ["set", "frozenset"] if kind in (set, frozenset) else [kind.__name__]
    others = ["anything"] * ((name, kind) == ("ior", dict))
    for operand in OPERANDS.get(name, alike + others):
        assert_same(getattr(operator, name), as_traced, f"{kind.__name__} {operand}")


@pytest.mark.parametrize(
    ("getter", "given"),
    [
        (operator.itemgetter, [0]),
        (operator.itemgetter, [1, -1]),
        (operator.attrgetter, ["left.real"]),
        (operator.attrgetter, ["right", "left"]),
        (operator.attrgetter, [1]),
        (operator.methodcaller, ["count", 1]),
        (operator.methodcaller, [1]),
    ],
)
def test_getters(getter, given):
    model = MODELS[getter]
    assert_same(lambda value: getter(*given)(value), lambda value: model(*given)(value), "tuple")


@pytest.mark.parametrize("view", [dict.keys, dict.items, dict.values])
@pytest.mark.parametrize("name", ["eq", "ne", "lt", "le", "gt", "ge", "and_", "or_", "sub", "xor"])
def test_views_are_sets(view, name):
    def operation(make):
        def operate(a, b, both, swapped):
            a = make(dict.fromkeys(sorted(a, key=repr), 0))
            b = make(dict.fromkeys(sorted(b, key=repr), 0)) if both else b
            result = getattr(operator, name)(*((b, a) if swapped else (a, b)))
            return sorted(map(hash, result)) if isinstance(result, set) else result

        return operate

    assert_same(operation(view), operation(MODELS[view]), "set set flag flag")


@pytest.mark.parametrize("view", [dict.keys, dict.items, dict.values])
def test_views_follow_their_dictionary(view):
    def operation(make):
        def operate(mapping, key, value):
            made = make(mapping)
            forwards, backwards = iter(made), reversed(made)
            mapping[key] = value
            found = key in made, (key, value) in made
            return found, list(made), attempt(next, forwards), attempt(next, backwards)

        return operate

    assert_same(operation(view), operation(MODELS[view]), "dict key small")


def test_a_list_looks_empty_while_it_is_sorted():
    def operation(sort):
        return lambda items: sort(items, key=lambda _: items.append(len(items)) or 0)

    assert_same(operation(list.sort), operation(MODELS[list.sort]), "list")


def test_a_list_extends_itself_once():
    items = [1, 2]
    MODELS[list.extend](items, items)
    assert items == [1, 2, 1, 2]


def test_a_huge_range_has_items_but_no_length():
    huge = range(0, 2**70, 3)
    assert MODELS["getitem", range](huge, -1) == huge[-1]
    assert next(MODELS[reversed](huge)) == huge[-1]
    with pytest.raises(OverflowError):
        MODELS[len](huge)
