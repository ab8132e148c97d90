"""Each model of a C type or function against the real one, on the same random arguments."""

import _csv
import _json
import asyncio
import binascii
import collections
import copy
import csv
import decimal
import functools
import importlib
import io
import itertools
import json
import math
import pkgutil
import posixpath
import struct
import types
import unicodedata
import urllib.parse
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterator, MappingView
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal

import pytest

from merger.debugger.python import prelude
from merger.debugger.python.prelude import asynchronous, library
from merger.debugger.python.prelude.mappings import View
from merger.debugger.python.prelude.subclasses import INHERITED
from merger.debugger.python.tracer.frames import replacements, when_awaited
from merger.debugger.python.tracer.primitives import Declined
from tests.debugger.python.random_arguments import Record, Vague, Values

prelude.load()
for _each in pkgutil.iter_modules(library.__path__):
    importlib.import_module(f"{library.__name__}.{_each.name}")

OURS = {"bytearrays", "library", "reals", "subclasses", "texts"}
MODELS = {real: it for real, it in replacements.items() if OURS & {*it.__module__.split(".")}}
MODELS |= INHERITED
ROUNDS = 30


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
