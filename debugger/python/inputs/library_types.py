"""Makers for the types of the standard library, each by its ordinary constructor.

A row is found by the name of its class, so no module is imported for a type that is not in use.
"""

from __future__ import annotations

import importlib
import sys
from collections import abc
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from merger.debugger.python.inputs.input_shapes import Shape, either
from merger.debugger.python.prelude import instances, makers, value_makers
from merger.debugger.python.tracer import primitives
from merger.debugger.python.tracer.doubts import Basis
from merger.debugger.python.tracer.library_values import key_of
from merger.debugger.python.tracer.literals import Helper, Instance, describe
from merger.debugger.python.tracer.reach import Reach

_MOST_DAYS, _MINUTES_A_DAY = 999_999_999, 1440
_MOST_PLACES, _LARGEST_DENOMINATOR = 28, 256
"""Each exponent of a `Decimal`, and each denominator, is a path."""
_PATTERNS = ("(a)(b)?", r"\w+", "", r"\s+")
_OF_REAL_FILES = frozenset(
    {"name", "mode", "buffer", "fileno", "isatty", "encoding", "errors", "closed", "raw"}
    | {"seek", "tell", "truncate", "seekable", "readable", "writable", "peek"}
)
_OF_USED_STREAMS = frozenset(("tell", "seek", "truncate", "closed", "getvalue", "getbuffer"))
"""A stream that is an input is open, and at its start."""
_OF_REAL_ZONES = frozenset(("dst", "fold", "tzname", "key", "zone", "fromutc"))
_WHOLE = Shape(primitives.draw_int, lambda _: 0)
_GENERATOR = Helper(
    "generate", "def {}(items, result=None):", "    yield from items", "    return result"
)
_ASYNC_GENERATOR = Helper(
    "generate", "async def {}(items):", "    for item in items:", "        yield item"
)


class Request:
    """For a value of `cls`. `given` are the arguments of its annotation, which `of` makes."""

    def __init__(
        self,
        cls: Any,
        given: Sequence[Any],
        of: Callable[[Any], Shape],
        subject: str,
        limit: int,
        reach: Reach,
    ) -> None:
        self.cls, self.of, self.subject, self.limit, self.reach = cls, of, subject, limit, reach
        self.first, self.second = (*given, Any, Any)[:2]
        self.third = (*given, None, None, None)[2]
        self.last = (Any, *given)[-1]

    def partly(self, shape: Shape, *, only_if: frozenset[str] | None = None) -> Shape:
        """With `only_if`, it matters only to code that mentions one of these names."""
        if only_if is not None and only_if.isdisjoint(self.reach.names):
            return shape
        reason = f"only some values of {self.cls.__name__} were tried for {self.subject}"
        return shape._replace(make=makers.with_gap(reason, shape.make))

    def sample(self, shape: Shape) -> Shape:
        """One of a few that stand for many, and that the code may not be meant for."""
        make = instances.guessed(self.subject, Basis.NONE, shape.make)
        return self.partly(shape._replace(make=make))


def called(function: Any, *parts: Shape, write: Any = None, written_as: Any = None) -> Shape:
    """`write` gives its description from those of the parts."""
    write = write or (lambda *given: Instance(written_as or function, [*given], {}))
    return Shape(
        value_makers.value(function, [part.make for part in parts], write),
        lambda within: write(*(part.plain(within) for part in parts)),
        eager=any(part.eager for part in parts),
    )


def by_keywords(function: Any, parts: dict[str, Shape], make: Any = None) -> Shape:
    """`make` takes the parts in order, and does what the call of `function` would."""
    return called(
        make or value_makers.with_keywords(function, [*parts]),
        *parts.values(),
        write=lambda *given: Instance(function, [], dict(zip(parts, given, strict=True))),
    )


def between(low: int, high: int, usual: int = 0) -> Shape:
    usual = min(max(usual, low), high)
    return Shape(value_makers.between(low, high, usual), lambda _: usual, (int,))


def _constants(*values: Any) -> Shape:
    plain = describe(values[0], {})
    return either([Shape(makers.constant(each), lambda _: plain) for each in values])


def _named(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(importlib.import_module(module), name)


def _trimmed(cls: type, least: int, *given: Any) -> Instance:
    """The last of `given` is a time zone."""
    *parts, zone = given
    while len(parts) > least and not parts[-1]:
        parts.pop()
    return Instance(cls, parts, {} if zone is None else {"tzinfo": zone})


def _day() -> list[Shape]:
    return [between(1, 9999, 2000), between(1, 12), between(1, 31)]


def _date(it: Request) -> Shape:
    moment = _named("datetime.datetime")
    others = [it.of(moment)] if it.reach.tells_apart(it.cls, moment) else []
    return either([called(it.cls, *_day()), *others])


def _clock(it: Request, *first: Shape) -> Shape:
    zone = it.partly(_zone(), only_if=_OF_REAL_ZONES).make
    aware = instances.unusual(f"{it.subject} has a time zone", "TypeError: .*offset-naive", zone)
    parts = *first, between(0, 23), between(0, 59), between(0, 59), between(0, 999_999)
    write = partial(_trimmed, it.cls, len(first) or 2)
    return called(it.cls, *parts, Shape(makers.optional(aware)), write=write)


def _zone() -> Shape:
    span = _named("datetime.timedelta")
    offset = by_keywords(span, {"minutes": between(1 - _MINUTES_A_DAY, _MINUTES_A_DAY - 1)})
    return called(_named("datetime.timezone"), offset)


def _timedelta(it: Request) -> Shape:
    def write(*given: int) -> Instance:
        named = zip(("days", "seconds", "microseconds"), given, strict=True)
        return Instance(it.cls, [], {name: part for name, part in named if part})

    parts = between(-_MOST_DAYS, _MOST_DAYS), between(0, 86_399), between(0, 999_999)
    return called(it.cls, *parts, write=write)


def _decimal(it: Request) -> Shape:
    """Each exponent is a choice of its own, the everyday ones first."""

    def real(value: int, exponent: int, is_negative: bool) -> Any:
        return it.cls(f"{value}E{exponent}")

    def scaled(exponent: int) -> Shape:
        def write(digits: int) -> Instance:
            if exponent >= 0:
                return Instance(it.cls, [f"{digits}{f'E+{exponent}' * bool(exponent)}"], {})
            text = str(abs(digits)).zfill(1 - exponent)
            return Instance(
                it.cls, [f"{'-' * (digits < 0)}{text[:exponent]}.{text[exponent:]}"], {}
            )

        make = value_makers.scaled(real, exponent) if exponent else it.cls
        return called(make, _WHOLE, write=write)

    specials = called(it.cls, _constants("NaN", "Infinity", "-Infinity", "-0"))
    rare = (scaled(-places) for places in range(3, min(it.limit, _MOST_PLACES) + 1))
    options = [scaled(0), scaled(-2), specials, scaled(-1), scaled(1), *rare]
    return options[0]._replace(make=value_makers.ever_rarer([each.make for each in options]))


def _fraction(it: Request) -> Shape:
    make = value_makers.in_lowest_terms(it.cls)
    return it.partly(called(make, _WHOLE, between(1, _LARGEST_DENOMINATOR), written_as=it.cls))


def _path(it: Request, name: str = "") -> Shape:
    text = it.of(str)
    make = value_makers.constrained(text.make, [value_makers.constraint("lacks", "\0")])
    return called(_named(name) if name else it.cls, text._replace(make=make))


def _stream(it: Request, *kinds: type) -> Shape:
    """`kinds` are those of the data. A real file has more to it than a stream in memory."""
    options = []
    for kind in kinds:
        cls = _named("io.StringIO" if kind is str else "io.BytesIO")
        options.append(called(cls, it.of(kind)))
        if cls is it.cls:
            return it.partly(options[0], only_if=_OF_USED_STREAMS)
    shape = it.partly(either(options), only_if=_OF_REAL_FILES)
    complaint = r"UnsupportedOperation|AttributeError: '_io\."
    make = instances.unusual(f"{it.subject} is no real file", complaint, shape.make)
    return shape._replace(make=make)


def _io(it: Request) -> Shape:
    kind = it.of(it.first).kind[0]
    return _stream(it, *([kind] if kind in (str, bytes) else [str, bytes]))


def _texts(it: Request, *texts: str) -> Shape:
    is_binary = it.of(it.first).kind[0] is bytes
    return _constants(*(each.encode() if is_binary else each for each in texts))


def _pattern(it: Request) -> Shape:
    return it.sample(called(_named("re.compile"), _texts(it, *_PATTERNS)))


def _match(it: Request) -> Shape:
    return it.sample(called(_named("re.search"), _texts(it, *_PATTERNS[:3]), _texts(it, "ab", "a")))


def _deque(it: Request) -> Shape:
    def write(items: Any, most: int | None) -> Instance:
        return Instance(it.cls, [items], {} if most is None else {"maxlen": most})

    most = Shape(makers.optional(between(0, sys.maxsize).make))
    return called(it.cls, it.of(list[it.first]), most, write=write)  # type: ignore[name-defined]


def _mapping(it: Request, value: Any = None) -> Shape:
    return called(it.cls, it.of(dict[it.first, value or it.second]))  # type: ignore[name-defined,misc]


def _defaultdict(it: Request) -> Shape:
    kind = it.of(it.second).kind[0]
    if kind in (int, float, str, bool, list, dict, set):
        factory = Shape(makers.named(kind), lambda _: describe(kind, {}))
    else:
        factory = it.of(abc.Callable[[], it.second])
    return called(it.cls, factory, it.of(dict[it.first, it.second]))  # type: ignore[name-defined]


def _items(it: Request, function: Any, written_as: Any = None) -> Shape:
    return called(function, it.of(list[it.first]), written_as=written_as)  # type: ignore[name-defined]


def _generator(it: Request) -> Shape:
    parts = [it.of(list[it.first])]  # type: ignore[name-defined]
    parts += [] if it.third in (None, type(None), Any) else [it.of(it.third)]
    shape = called(value_makers.generator, *parts, written_as=_GENERATOR)
    return it.partly(shape, only_if=frozenset(("send", "throw")))


def _awaitable(it: Request) -> Shape:
    return called(_named("asyncio.sleep"), _constants(0), it.of(it.last))


def _numbers(it: Request, *paths: str) -> Shape:
    return either([it.of(each) for each in (int, *map(_named, paths))])


def _exception(it: Request) -> Shape:
    usual = ValueError if issubclass(ValueError, it.cls) else it.cls
    tested = (each for test in it.reach.tests for each in test if each and each is not usual)
    others = [each for each in dict.fromkeys(tested) if issubclass(each, it.cls)]
    own = [it.of(each) for each in others if each.__module__ != "builtins"]
    builtin = [usual, *(each for each in others if each.__module__ == "builtins")]
    return it.partly(either([*(called(each, it.of(str)) for each in builtin), *own]))


def _with(path: str, *given: Any) -> Callable[[Request], Shape]:
    """A single example."""
    return lambda it: it.partly(called(_named(path), *map(_constants, given)))


def _from(*annotations: Any) -> Callable[[Request], Shape]:
    return lambda it: called(it.cls, *map(it.of, annotations))


def _each(names: str, row: Callable[[Request], Shape]) -> dict[str, Callable[[Request], Shape]]:
    package, _, classes = names.partition(": ")
    return {f"{package}.{name}": row for name in classes.split()}


_ROWS: dict[str, Callable[[Request], Shape]] = {
    "builtins.bytearray": _from(bytes),
    "builtins.complex": _from(float, float),
    "builtins.memoryview": lambda it: it.partly(called(it.cls, it.of(bytes))),
    "builtins.range": _from(int, int, int),
    "builtins.slice": _from(int | None, int | None, int | None),
    "builtins.type": lambda it: it.sample(
        either([Shape(makers.named(c), lambda _: describe(int, {})) for c in (int, str, dict)])
    ),
    "builtins.mappingproxy": lambda it: called(
        it.cls,
        it.of(dict[it.first, it.second]),  # type: ignore[name-defined]
        written_as=Helper("read_only", "from types import MappingProxyType as {}"),
    ),
    "collections.Counter": lambda it: _mapping(it, int),
    "collections.OrderedDict": _mapping,
    "collections.UserDict": _mapping,
    "collections.ChainMap": lambda it: it.partly(_mapping(it)),
    "collections.UserList": lambda it: _items(it, it.cls),
    "collections.defaultdict": _defaultdict,
    "collections.deque": _deque,
    "collections.Iterator": lambda it: _items(it, iter),
    "collections.Generator": _generator,
    **_each(
        "collections: AsyncIterable AsyncIterator AsyncGenerator",
        lambda it: _items(it, value_makers.async_generator, _ASYNC_GENERATOR),
    ),
    **_each("collections: Awaitable Coroutine", _awaitable),
    **_each("collections: ByteString Buffer", lambda it: it.of(bytes | bytearray)),
    "contextlib.AbstractContextManager": lambda it: it.partly(
        called(_named("contextlib.nullcontext"), it.of(it.first))
    ),
    "datetime.date": _date,
    "datetime.datetime": lambda it: _clock(it, *_day()),
    "datetime.time": _clock,
    "datetime.timedelta": _timedelta,
    "datetime.timezone": lambda it: it.partly(_zone(), only_if=frozenset(("tzname",))),
    "datetime.tzinfo": lambda it: it.partly(_zone()),
    "zoneinfo.ZoneInfo": lambda it: it.partly(called(it.cls, _constants("UTC", "Europe/Paris"))),
    "decimal.Decimal": _decimal,
    "fractions.Fraction": _fraction,
    "numbers.Integral": _numbers,
    "numbers.Rational": lambda it: _numbers(it, "fractions.Fraction"),
    "numbers.Real": lambda it: _numbers(it, "builtins.float", "fractions.Fraction"),
    **_each("numbers: Number Complex", lambda it: it.partly(_numbers(it, "builtins.float"))),
    **_each("typing: SupportsAbs SupportsRound", lambda it: it.partly(it.of(int | float))),
    "typing.SupportsBytes": lambda it: it.partly(it.of(bytes)),
    **_each("pathlib: Path PosixPath PurePath PurePosixPath PureWindowsPath", _path),
    "os.PathLike": lambda it: _path(it, "pathlib.Path"),
    **_each("io: StringIO TextIOBase TextIOWrapper", lambda it: _stream(it, str)),
    **_each(
        "io: BytesIO RawIOBase BufferedIOBase BufferedReader BufferedWriter",
        lambda it: _stream(it, bytes),
    ),
    **_each("io: IOBase Reader Writer", _io),
    "typing.IO": _io,
    "typing.TextIO": lambda it: _stream(it, str),
    "typing.BinaryIO": lambda it: _stream(it, bytes),
    "re.Pattern": _pattern,
    "re.Match": _match,
    "uuid.UUID": lambda it: by_keywords(it.cls, {"int": between(0, (1 << 128) - 1)}),
    "ipaddress.IPv4Address": lambda it: called(it.cls, between(0, (1 << 32) - 1)),
    "ipaddress.IPv6Address": lambda it: it.partly(called(it.cls, between(0, (1 << 128) - 1))),
    "ipaddress.IPv4Network": lambda it: it.partly(
        called(it.cls, _constants("192.0.2.0/24", "192.0.2.1/32", "0.0.0.0/0"))
    ),
    "string.Template": _from(str),
    "random.Random": lambda it: it.partly(called(it.cls, it.of(int))),
    "logging.Logger": _with("logging.getLogger", "example"),
    "argparse.ArgumentParser": _with("argparse.ArgumentParser", "example"),
    "decimal.Context": _with("decimal.Context"),
    "threading.Event": _with("threading.Event"),
    "queue.Queue": _with("queue.Queue"),
}
MUTABLE = frozenset(("bytearray", "deque", "Counter", "OrderedDict", "defaultdict"))
"""Those for which it can matter that two inputs are one object."""


def shape_of(request: Request) -> Shape | None:
    cls = request.cls
    key = key_of(cls)
    if key.partition(".")[0] not in sys.stdlib_module_names:
        return None
    row = _ROWS.get(key, _exception if issubclass(cls, BaseException) else None)
    return row(request) if row else None
