"""Holds the rows for harmless native calls against the real calls.

A row promises two things: the call changes nothing that the program can read, and whether it fails
follows from what the row looks at.
"""

import collections
import collections.abc
import copy
import datetime
import decimal
import enum
import fractions
import io
import logging
import pathlib
import pickle
import sys
import types
import typing
import uuid

import pytest

from merger.debugger.python.operations import harmless
from merger.debugger.python.surroundings import repeatable
from merger.debugger.python.tracer import outputs, shapes


class Colour(enum.Enum):
    RED = 1


class Level(enum.IntEnum):
    LOW = 1


class Word(enum.StrEnum):
    YES = "yes"


class Bits(enum.IntFlag):
    ONE = 1


class Plain:
    pass


Pair = collections.namedtuple("Pair", "left right")
DATA = (
    *(1, True, 1.5, "a", b"a", None, 1j, range(3), bytearray(b"a"), slice(1, 2), ..., Plain()),
    *(
        [1],
        (1,),
        {1},
        frozenset({1}),
        {"a": [1]},
        Pair(1, [2]),
        KeyError("a"),
        OSError(2, "a", "b"),
    ),
    *(Colour.RED, Level.LOW, Word.YES, Bits(3), Colour, int, len, copy.copy),
    *(datetime.date.min, datetime.time.min, datetime.datetime.min, datetime.timedelta(1)),
    *(datetime.UTC, decimal.Decimal("1.5"), fractions.Fraction(1, 3), uuid.UUID(int=1)),
    *(pathlib.Path("a"), collections.deque([1]), collections.Counter("a")),
    *(collections.OrderedDict(a=1), collections.defaultdict(list, a=[1])),
)


async def awaited():
    pass


async def streamed():
    yield


(COROUTINE := awaited()).close()
UNPICKLED = (
    *(sys, (n for n in ()), COROUTINE, streamed(), types.MethodType(len, 1)),
    types.TracebackType(None, sys._getframe(), 0, 1),
)
CONVERSIONS = (str, repr, ascii, format, hash)


def fails(function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except Exception:
        return True
    return False


def context():
    return repr(decimal.getcontext())


def test_every_row_has_a_sample():
    classes = {cls for value in (*DATA, *UNPICKLED) for cls in type(value).__mro__}
    assert set(shapes.BUILTIN_ROWS) <= classes
    named = {name for names in shapes.LIBRARY_ROWS.values() for name in names}
    assert named <= {cls.__name__ for cls in classes}
    assert shapes.shape_of([*DATA, *UNPICKLED]).unknown == []


@pytest.mark.parametrize("convert", CONVERSIONS)
def test_a_conversion_changes_nothing_and_repeats(convert):
    for value in DATA:
        before = pickle.dumps(value), context()
        if not fails(convert, value):
            assert convert(value) == convert(value)
        assert (pickle.dumps(value), context()) == before


class Spy(Plain):
    def __init__(self):
        self.is_seen = False

    def __repr__(self):
        self.is_seen = True
        return "spy"

    def __hash__(self):
        self.is_seen = True
        return 0


HOLDERS = (
    *(lambda s: [s], lambda s: (1, (s,)), lambda s: {s}, lambda s: frozenset({s})),
    *(lambda s: {s: 1}, lambda s: {1: s}, lambda s: Pair(1, s), lambda s: slice(1, 2, s)),
    *(KeyError, lambda s: OSError(2, "a", s), lambda s: OSError(2, "a", "b", None, s)),
    *(lambda s: types.MethodType(len, s), lambda s: enum.Enum("Held", {"A": s}).A),
    *(lambda s: collections.deque([s]), lambda s: collections.OrderedDict(a=s)),
    lambda s: ExceptionGroup("a", [ValueError(s)]),
)


@pytest.mark.parametrize("hold", HOLDERS)
def test_a_row_lists_each_part_that_the_real_conversion_reaches(hold):
    value = hold(spy := Spy())
    spy.is_seen = False
    for convert in CONVERSIONS:
        fails(convert, value)
    assert spy.is_seen
    assert shapes.shape_of([value]).unknown == [spy]


def test_a_class_that_has_no_row_is_unknown():
    layers = collections.ChainMap()
    assert shapes.shape_of([[layers]]).unknown == [layers]


@pytest.fixture
def logger(monkeypatch):
    real = io.TextIOWrapper(io.BytesIO())
    monkeypatch.setattr(outputs, "_REAL", (real, real))
    made = logging.Logger("child", logging.DEBUG)
    made.parent = logging.Logger("parent")
    made.parent.addHandler(logging.StreamHandler(real))
    return made


@pytest.mark.parametrize("name", harmless.LOGGING)
def test_quiet_logging_raises_nothing_whatever_the_message(logger, monkeypatch, name):
    monkeypatch.setattr(sys, "stderr", outputs._REAL[1])
    assert outputs.is_quiet(logger)
    level = [logging.ERROR] * (name == "log")
    for message in ("%d", "%(a)s", "%", "%c %c", None):
        for value in ("a", -1, float("nan"), {"b": 1}, [1]):
            assert not fails(getattr(logger, name), *level, message, value, exc_info=value == "a")


ALTERATIONS = (
    lambda log, hear: log.addFilter(hear),
    lambda log, hear: setattr(log, "handle", hear),
    lambda log, hear: log.parent.handlers[0].addFilter(hear),
    lambda log, hear: setattr(log.parent.handlers[0], "emit", hear),
    lambda log, hear: setattr(log.parent.handlers[0].stream, "write", hear),
    lambda log, hear: log.parent.addHandler(
        logging.StreamHandler(types.SimpleNamespace(write=hear))
    ),
    lambda log, hear: log.parent.handlers[0].setFormatter(types.SimpleNamespace(format=hear)),
)


@pytest.mark.parametrize("alter", ALTERATIONS)
def test_a_logger_that_the_program_can_hear_is_not_quiet(logger, monkeypatch, alter):
    monkeypatch.setattr(sys, "stderr", outputs._REAL[1])
    heard = []
    alter(logger, heard.append)
    logger.error("a")
    assert heard
    assert not outputs.is_quiet(logger)


@typing.runtime_checkable
class Named(typing.Protocol):
    name: str

    def rename(self): ...


@pytest.mark.parametrize(
    "classes",
    [int, (int, (Plain,)), int | None, collections.abc.Sized, typing.Mapping, Colour, Named],
)
def test_only_the_members_of_a_protocol_decide_between_instances_of_a_class(classes):
    alternatives = list(harmless._alternatives(classes))
    assert all(harmless._checker(cls, "__instancecheck__") for cls in alternatives)
    members = harmless._members(Named) if classes is Named else []
    names = ["name", "rename", "__len__", "keys", "other"]

    def verdict(present):
        made = Plain()
        vars(made).update(dict.fromkeys(present, len))
        return isinstance(made, classes)

    deciding = [name for name in names if verdict(set(names) - {name}) != verdict(names)]
    assert deciding == members


def test_a_function_is_judged_by_its_code_and_not_by_the_name_that_it_took():
    def wrapper(): ...

    wrapper.__module__ = "json"
    assert not repeatable.is_repeatable(wrapper)
    assert repeatable.is_repeatable(copy.copy)
    assert not repeatable.is_repeatable(datetime.date.today)
