"""Each model of a C type or function against the real one, on the same random arguments."""

import _csv
import _json
import asyncio
import binascii
import collections
import copy
import csv
import dataclasses
import decimal
import functools
import importlib
import io
import itertools
import json
import math
import pkgutil
import posixpath
import random
import struct
import types
import unicodedata
import urllib.parse
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterator, MappingView
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal

import pytest

from merger.debugger.python import prelude
from merger.debugger.python.prelude import asynchronous, library
from merger.debugger.python.prelude.mappings import View
from merger.debugger.python.prelude.subclasses import INHERITED
from merger.debugger.python.tracer.frames import replacements, when_awaited
from merger.debugger.python.tracer.primitives import Declined

prelude.load()
for _each in pkgutil.iter_modules(library.__path__):
    importlib.import_module(f"{library.__name__}.{_each.name}")
OURS = {"bytearrays", "library", "reals", "subclasses", "texts"}
MODELS = {real: it for real, it in replacements.items() if OURS & {*it.__module__.split(".")}}
MODELS |= INHERITED
ROUNDS = 30


class Overriding:
    """A builtin's own methods never call these."""

    def __getitem__(self, key):
        raise NotImplementedError

    __setitem__ = __contains__ = append = __getitem__


class Doubling(OrderedDict):
    """Some of its inherited methods do call this."""

    def __setitem__(self, key, value):
        super().__setitem__(key, (value, value))


class Vague(tzinfo):
    def utcoffset(self, moment):
        return None

    dst = tzname = utcoffset


@dataclasses.dataclass
class Record:
    items: list


VAGUE = Vague()
List, Dict = type("List", (Overriding, list), {}), type("Dict", (Overriding, dict), {})
Defaulting = type("Defaulting", (dict,), {"__missing__": lambda self, key: [key]})


class Values:
    """Each method makes one sort of argument."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, *options):
        return self.random.choice(options)

    def one_of(self, words):
        return getattr(self, self.pick(*words.split("|")))()

    def some(self, make, most=4):
        return [make() for _ in range(self.random.randint(0, most))]

    def text(self, *parts, most=4):
        return parts[0][:0].join(self.some(lambda: self.pick(*parts), most))

    def none(self):
        return None

    def flag(self):
        return self.pick(True, False)

    def small(self):
        return self.random.randint(-3, 4)

    def whole(self):
        edges = 0, 1, 2, 12, 13, 23, 24, 28, 29, 31, 59, 60, 255, 256, 9999, 10**6, 2**31, 2**70
        return self.pick(self.small(), self.pick(*edges), -self.pick(*edges), True)

    def real(self):
        return self.pick(0.0, 0.5, -2.5, 1.0, 1.0 + 1e-10, 1e308, math.inf, math.nan)

    def list(self):
        return self.some(self.small)

    def pairs(self):
        return self.some(lambda: (self.small(), self.small()))

    def dict(self):
        return dict(self.pairs())

    def slice(self):
        return slice(*(self.pick(None, self.small()) for _ in range(3)))

    def bytes(self):
        return self.text(b"a", b"B", b" ", b"\0", b"\xff", b"\n")

    def bytearray(self):
        return bytearray(self.bytes())

    def blank(self):
        return bytearray()

    def octets(self):
        return list(self.bytes())

    def pieces(self):
        return self.some(self.bytes)

    def bytemap(self):
        return bytes(range(256))[::-1]

    def byte(self):
        return self.pick(97, 0, 255, 256, -1)

    def sublist(self):
        return List(self.list())

    def subdict(self):
        return self.pick(Dict, Dict, Defaulting)(self.dict())

    def deque(self):
        return deque(self.list(), self.pick(None, None, 0, 2, 3))

    def ordered(self):
        return self.pick(OrderedDict, Doubling)(self.pairs())

    def defaultdict(self):
        return defaultdict(self.pick(None, list), self.dict())

    def factory(self):
        return self.pick(None, list, 1)

    def proxy(self):
        return types.MappingProxyType(self.dict())

    def function(self):
        return lambda *given: sum(given) % 2

    def form(self):
        return self.pick("NFC", "NFKD", "N")

    def nested(self):
        shared = self.list()
        shared += [shared] * self.flag()
        parts = shared, (shared, 1), {1: shared}, {2}, Record(shared), self.one_of("date|deque")
        return self.pick(self.some(lambda: self.pick(*parts)), *parts)

    def year(self):
        return self.pick(1, 4, 100, 999, 1900, 2000, 2023, 2024, 9999)

    def part(self):
        return self.pick(1, 2, 2, 3, 12, 12, 28, 29, self.whole())

    def date(self):
        return date(self.year(), 1, 1) + timedelta(self.pick(0, 30, 58, 59, 60, 200, 364))

    def zone(self):
        return self.pick(None, None, UTC, VAGUE, timezone(timedelta(minutes=self.pick(-90, 330))))

    def time(self):
        parts = self.pick(0, 23), self.pick(0, 59), self.pick(0, 7), self.pick(0, 0, 999_999, 1500)
        return time(*parts, self.zone(), fold=self.pick(0, 0, 1))

    def datetime(self):
        return datetime.combine(self.date(), self.time())

    def timezone(self):
        return self.pick(UTC, timezone(timedelta(minutes=-90)))

    def timedelta(self):
        days = self.pick(0, 0, 0, 1, -1, 366, 999_999_999, -999_999_999)
        return timedelta(days, self.pick(0, 1, 86_399), self.pick(0, 1, 999_999))

    def timespec(self):
        return self.pick("auto", "hours", "milliseconds", "T", " ", "")

    def directives(self):
        return self.text("%Y", "%m", "%d", "%H", "%M", "%S", "%%", "%b", "%j", "-", "%")

    def iso(self):
        text = self.pick(*[str(self.date())] * 3, str(self.datetime())[:19], "20240230", "2024-W01")
        at = self.random.randrange(2 * len(text))
        return text[:at] + self.pick("", "", "0", "-", "x", "\xe9") + text[at + self.flag() :]

    def numeral(self):
        return self.text("1", "0", "25", ".", "-", "+", "e", "_", " ", "Inf", "n", most=5)

    def decimal(self):
        digits = self.pick(0, 0, 1, 3, 5, 15, 25, 100, 999, 12345, 10**27 + 5, 10**28 - 1, 10**30)
        text = f"{self.pick('', '-')}{digits}e{self.pick(0, 0, -1, -2, -2, 2, -30)}"
        return Decimal(self.pick(*[text] * 12, "NaN", "Inf", "-Inf"))

    def rounding(self):
        return self.pick(None, *(name for name in vars(decimal) if name.startswith("ROUND_")))

    def layout(self):
        codes = "b", "B", "h", "2H", "i", "l", "Q", "x", "3s", "0s", "c", "?", "f", " "
        return self.pick("", "<", ">", "!", "=") + self.text(*codes, most=2)

    def buffer(self):
        return self.random.randbytes(self.pick(0, 1, 1, 2, 2, 3, 4, 4, 5, 8))

    def struct(self):
        return struct.Struct(self.layout())

    def base64(self):
        return self.text("A", "A", "zz", "9/+", "=", "=", "\n", "\xe9", most=6)

    def hex(self):
        return self.text("0", "a", "F0", "7f", " ", "g")

    def letters(self):
        return self.text("a", "b", "c", "\xe9", '"', "\n", "\r")

    def table(self):
        return self.pick({97: "xy", 98: None, 99: 100}, {97: 1.5, 98: -1}, "x" * 99)

    def path(self):
        return self.text("/", "/", ".", "..", "a", most=7)

    def json(self):
        parts = '"', '"', "\\", "u", "d83d", "00e9", "\\ud83d\\ude00", "n", "\n", "a", "1", "\u0663"
        return self.text(*parts, "[", "]", "{", "}", ",", ":", '"a"', "-", ".5", " ", "NaN", most=6)

    def zero(self):
        return 0

    def scanner(self):
        return json.JSONDecoder(strict=self.flag(), parse_int=self.pick(None, str)).scan_once

    def stream(self):
        made = self.pick(io.BytesIO(self.bytes()), io.StringIO(self.letters(), self.pick("", "\n")))
        made.seek(self.pick(0, 0, 1, 6))
        return made

    def lines(self):
        return self.some(lambda: self.text("a", ",", ",", '"', '"', " ", "\n", "\r", most=5), 3)


def shown(value):
    if isinstance(value, io.IOBase):
        return value.closed or (value.getvalue(), value.tell())
    if isinstance(value, View | MappingView):
        return shown(iter(value)), shown(reversed(value))
    if type(value) is tuple and any(isinstance(part, Iterator) for part in value):
        return list(map(shown, value))
    if isinstance(value, Iterator):
        return [attempt(next, value) for _ in range(6)]
    return type(value), "" if callable(value) or type(value) is struct.Struct else repr(value)


def attempt(function, *given, **named):
    try:
        return shown(function(*given, **named))
    except json.JSONDecodeError as error:
        return error.msg, error.pos
    except StopIteration as stop:  # as a decoder reports it
        return "Expecting value", stop.value
    except Exception as error:
        return type(error)


def observed(function, signature, seed):
    """The result, and the arguments afterwards."""
    values, given, named = Values(seed), [], {}
    for word in signature.split():
        name, _, kinds = word.rpartition("=")
        if name:
            named[name] = values.one_of(kinds)
        else:
            given.append(values.one_of(kinds))
    owner = getattr(function, "owner", object)
    if given and not isinstance(given[0], owner):
        raise Declined
    return attempt(function, *given, **named), list(map(shown, given))


def assert_same(real, model, signature, rounds=ROUNDS):
    """Returns how often the model gave a result."""
    results = 0
    for seed in range(rounds):
        try:
            by_model = observed(model, signature, seed)
        except Declined:
            continue
        by_cpython = observed(real, signature, seed)
        assert by_model == by_cpython, f"{signature!r}, seed {seed}:\n{by_model=}\n{by_cpython=}"
        results += not isinstance(by_model[0], type)
    return results


INDEX, ANY_BYTES, NUMBER = "small|small|slice|none", "bytes|bytearray", "decimal|decimal|whole|none"
MOMENT = "timedelta|timedelta|date|datetime|time|whole"
METHODS = {
    list: (
        "sublist",
        "",
        INDEX,
        "list|sublist",
        f"{INDEX} small|list",
        "small small small",
        "reverse=flag",
    ),
    dict: ("subdict", "", "small|list", "small small", "pairs|dict|subdict", "dict key=small"),
    deque: ("deque", "", "whole|none", "small", "list|deque", "small small", "list small|none"),
    OrderedDict: ("ordered", "", "small", "small flag", "pairs|dict|ordered", "dict key=small"),
    defaultdict: ("defaultdict", "", "small", "factory pairs"),
    bytearray: (
        "bytearray",
        "",
        f"{ANY_BYTES}|octets",
        "byte",
        INDEX,
        f"small|slice byte|{ANY_BYTES}|list",
        f"{ANY_BYTES} {ANY_BYTES}|small",
        "pieces|bytemap",
    ),
    types.MappingProxyType: ("proxy", "", "small", "small small"),
    int: ("whole", ""),
    float: ("real", ""),
    str: ("letters", "table"),
    timedelta: ("timedelta", "", "timedelta|whole|real|none"),
    timezone: ("timezone", "none|datetime|date"),
    date: ("date", "", MOMENT, "directives", "year part", "day=part", "month=part year=year"),
    time: ("time", "", MOMENT, "directives|timespec", "part tzinfo=zone", "fold=small"),
    datetime: ("datetime", "", MOMENT, "timespec timespec", "zone", "day=part hour=part"),
    Decimal: ("decimal", "", NUMBER, "small", "decimal rounding", "rounding=rounding"),
    struct.Struct: ("struct", "", "buffer", "buffer small", "whole", "whole whole"),
    **dict.fromkeys(
        (io.StringIO, io.BytesIO, io.IOBase.__base__),
        ("stream", "", "small", "letters|bytes", "none none none"),
    ),
    _json.make_scanner: ("scanner", "json zero"),
}
"""By class: how its instances are made, and the arguments that each of its methods is tried on."""
FUNCTIONS = {
    date: ("year part part", "whole whole none"),
    time: ("part part part part zone fold=small",),
    datetime: ("year part part", "year part part part part part part zone fold=flag"),
    timedelta: ("whole whole whole", "hours=whole weeks=whole minutes=whole milliseconds=whole"),
    timezone: ("timedelta",),
    **dict.fromkeys((date.fromordinal, datetime.fromordinal), ("whole",)),
    datetime.fromtimestamp: ("whole zone",),
    types.MappingProxyType: ("dict|list",),
    unicodedata.normalize: ("form letters",),
    urllib.parse.urlsplit.__wrapped__: ("path|letters",),
    **dict.fromkeys((copy.copy, copy.deepcopy), ("nested",)),
    **dict.fromkeys(
        (itertools.permutations, itertools.combinations, itertools.combinations_with_replacement),
        ("list small|none",),
    ),
    itertools.product: ("list list", "list repeat=small"),
    itertools.count: ("", "whole whole|real"),
    itertools.cycle: ("list|none",),
    itertools.starmap: ("function pairs|list",),
    itertools.filterfalse: ("function|none list",),
    itertools.compress: ("list list",),
    itertools.tee: ("list small",),
    itertools.groupby: ("list", "list function"),
    datetime.combine: ("date|datetime time|none", "date time zone"),
    **dict.fromkeys((date.fromisoformat, datetime.fromisoformat), ("iso",)),
    Decimal: ("", "numeral|whole|decimal"),
    math.isclose: ("real|whole real", "real real rel_tol=real abs_tol=real"),
    **dict.fromkeys((bytes.fromhex, bytearray.fromhex), ("hex",)),
    **dict.fromkeys((binascii.unhexlify, binascii.a2b_hex), ("hex|bytes",)),
    **dict.fromkeys((binascii.hexlify, binascii.b2a_hex), ("buffer|hex",)),
    binascii.a2b_base64: ("base64", "base64 strict_mode=flag"),
    binascii.b2a_base64: ("buffer newline=flag",),
    struct.calcsize: ("layout",),
    struct.pack: ("layout whole|buffer", "layout whole whole|buffer"),
    struct.unpack: ("layout buffer",),
    struct.unpack_from: ("layout buffer small",),
    posixpath.normpath: ("path",),
    bytearray.__init__: ("blank", f"blank {ANY_BYTES}|octets|byte|letters|none"),
    io.StringIO: ("letters",),
    io.BytesIO: (ANY_BYTES,),
    _json.scanstring: ("json zero flag",),
    **dict.fromkeys((_json.encode_basestring, _json.encode_basestring_ascii), ("letters",)),
    _csv.reader: ("lines", "lines strict=flag skipinitialspace=flag"),
    collections._count_elements: ("dict|ordered list",),
}
OF_HEAPS = {real: ("sublist", "sublist small") for real in INHERITED if "heap" in real.__name__}
APART = (
    *(datetime.strptime, _csv.writer, _json.make_encoder, json.encoder._make_iterencode),
    *(functools.cmp_to_key, asyncio.sleep, asyncio.run, tzinfo.__new__),
    *(real for real in MODELS if "lru_cache" in real.__qualname__),
)
"""They have tests of their own below."""


@pytest.mark.parametrize("rounds", [ROUNDS, pytest.param(20 * ROUNDS, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "real", [real for real in MODELS if real not in APART], ids=lambda real: real.__qualname__
)
def test_model(real, rounds):
    model, function = MODELS[real], real if callable(real) else real.__get__
    if not (signatures := (FUNCTIONS | OF_HEAPS).get(real)):
        instance, *rest = METHODS[real.__objclass__]
        signatures = [f"{instance} {each}" for each in rest]
        model = functools.partial(model)
        model.owner = real.__objclass__
    assert sum(assert_same(function, model, each, rounds) for each in signatures)


@pytest.mark.parametrize("rounding", ["ROUND_FLOOR", "ROUND_HALF_UP", "ROUND_CEILING"])
@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "mod", "neg", "pos"])
def test_decimals_under_another_context(name, rounding):
    real = vars(Decimal)[f"__{name}__"]
    with decimal.localcontext(prec=3, rounding=rounding):
        assert assert_same(real, MODELS[real], "decimal" + " decimal" * (name not in "neg pos"))


def test_strptime():
    for seed in range(ROUNDS):
        values = Values(seed)
        format = values.pick("%Y-%m-%d", "%m-%d", "%H:%M:%S.%f%z", "%j %y", "%b %d")
        text = values.datetime().strftime(format).replace(values.pick("28", "x"), "29")
        results = [
            attempt(it, text, format) for it in (datetime.strptime, MODELS[datetime.strptime])
        ]
        assert results[0] == results[1]


def test_csv_writer():
    def writing(make):
        def write(rows, number, quotes, ends):
            options = {"quoting": int(quotes), "lineterminator": "\n" if ends else "\r\n"}
            make(written := io.StringIO(), **options).writerows([rows, [number], [*rows, number]])
            return written.getvalue()

        return write

    assert assert_same(
        writing(csv.writer), writing(MODELS[csv.writer]), "lines real|none flag flag"
    )


def test_json_writer(monkeypatch):
    def write(a, b, c, allows_nan):
        cycle = [a]
        cycle.append(cycle if c == 0 else {b: (a, c)})
        return json.dumps(cycle, allow_nan=allows_nan, sort_keys=True)

    def by_model(*given):
        with monkeypatch.context() as patch:
            patch.setattr(json.encoder, "c_make_encoder", MODELS[_json.make_encoder])
            return write(*given)

    assert assert_same(write, by_model, "list|dict|letters|date real|none|whole|letters small flag")


@pytest.mark.parametrize("most", [None, 0, 2])
@pytest.mark.parametrize("typed", [False, True])
def test_cache(most, typed):
    def history(methods):
        def run(first, second):
            wrapper = functools.lru_cache(most, typed)(lambda *given, **named: repr((given, named)))
            call, info, clear = (methods(vars(type(wrapper))[name]) for name in names)
            keys = [(1, 1.0, True, "a", 2)[each] for each in first + second]
            log = [call(wrapper, key) for key in keys] + [call(wrapper, 1, x=key) for key in keys]
            return log, info(wrapper), clear(wrapper), call(wrapper, 1), info(wrapper)

        return run

    names = "__call__", "cache_info", "cache_clear"
    assert assert_same(history(lambda real: real), history(MODELS.get), "list list")


def test_a_deep_copy_shares_what_the_original_does():
    def sharing(function):
        def shared(value):
            made = function([value, value, Record(value)])
            return made[0] is made[1] is made[2].items, made[0] is value

        return shared

    assert assert_same(sharing(copy.deepcopy), sharing(MODELS[copy.deepcopy]), "nested")


def test_a_new_zone():
    assert type(MODELS[tzinfo.__new__](Vague, 1, name=2)) is type(tzinfo.__new__(Vague, 1, name=2))


def test_keys_from_a_comparison():
    def sorting(as_key):
        return lambda items: sorted(items, key=as_key(lambda a, b: abs(a) - abs(b)))

    assert assert_same(*map(sorting, (functools.cmp_to_key, MODELS[functools.cmp_to_key])), "list")


def test_gathered_coroutines_take_turns_as_in_the_real_loop():
    def history(run, gather, sleep, wait_for):
        async def task(log, number):
            for turn in range(abs(number)):
                log.append((number, turn))
                await sleep(0)
            return 1 // number

        async def main(numbers):
            tasks = [task(log := [], 1), *(task(log, number) for number in numbers)]
            results = await gather(*tasks, return_exceptions=True)
            return log, results, await wait_for(sleep(0, "late"), 60)

        return lambda numbers: run(main(numbers))

    real = asyncio.run, asyncio.gather, asyncio.sleep, asyncio.wait_for
    models = [(MODELS | when_awaited)[each] for each in real]
    assert assert_same(history(*real), history(*models), "list")


def test_steps_of_an_asynchronous_generator():
    async def source():
        try:
            while (yield await asyncio.sleep(0, "next")) != 0:
                pass
        except KeyError:
            yield "caught"
        finally:
            await asyncio.sleep(0)

    def history(method):
        async def main(steps):
            generator, log = source(), []
            for step in steps:
                name, *given = [("__anext__",), ("asend", 0), ("athrow", KeyError), ("aclose",)][
                    step % 4
                ]
                try:
                    log.append(await method(vars(type(generator))[name])(generator, *given))
                except (StopAsyncIteration, KeyError, TypeError) as error:
                    log.append(type(error))
            await generator.aclose()
            return log

        return lambda steps: asynchronous.run(main(steps))

    assert assert_same(history(lambda real: real), history(replacements.get), "list")
