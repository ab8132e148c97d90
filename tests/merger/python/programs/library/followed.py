# ruff: noqa
"""Each call gives the same when it is followed as when the import ran it for real."""

import asyncio, base64, calendar, collections, collections.abc, colorsys, contextlib, csv
import dataclasses, datetime, enum, fractions, functools, gettext, heapq, html, io, ipaddress
import json, os.path, pathlib, shlex, statistics, string, textwrap, urllib.parse, uuid

import attr


@dataclasses.dataclass
class _Pair:
    left: list
    right: int = 1


@attr.define(frozen=True)
class _Checked:
    size: int = attr.field(validator=[attr.validators.instance_of(int), attr.validators.gt(0)])
    name: str = attr.field(default=None, converter=attr.converters.optional(str))


@attr.define
class _Changing:
    size: int = attr.field(default=1, validator=attr.validators.lt(5))


class _Bag(collections.abc.MutableSet):
    def __init__(self, items=()):
        self.items = list(items)

    __contains__ = lambda self, item: item in self.items
    __iter__ = lambda self: iter(self.items)
    __len__ = lambda self: len(self.items)
    add = lambda self, item: self.items.append(item)
    discard = lambda self, item: self.items.remove(item)


@functools.singledispatch
def _kind(value):
    return "other"


_kind.register(int, lambda value: "int")
_WORDS = gettext.NullTranslations()
_Mark = enum.Enum("_Mark", "A B")


def _stacked():
    log = []
    with contextlib.ExitStack() as stack, contextlib.suppress(KeyError):
        stack.callback(log.append, 1)
        raise KeyError
    return log


async def _queued():
    queue = asyncio.Queue(1)
    async with asyncio.Semaphore(1):
        await queue.put(3)
    return queue.full(), await queue.get()


CALLS = {
    "_collections_abc": lambda: list(_Bag([1, 2]) & _Bag([2])),
    "_strptime": lambda: datetime.datetime.strptime("7 Feb 23 +0100", "%d %b %y %z"),
    "asyncio.locks asyncio.queues": lambda: asyncio.run(_queued()),
    "attr._make attr.converters attr.validators": lambda: _Checked(1, 2) == _Checked(1, "2"),
    "attr.setters": lambda: setattr(_Changing(), "size", 7),
    "base64": lambda: (base64.b32decode(base64.b32encode(b"ab")), base64.b16encode(b"a")),
    "calendar": lambda: (calendar.monthrange(2024, 2), calendar.timegm((2001, 2, 3, 4, 5, 6))),
    "collections": lambda: collections.Counter("aba") + collections.Counter(b=2),
    "colorsys": lambda: colorsys.rgb_to_hsv(0.2, 0.4, 0.1),
    "contextlib": _stacked,
    "csv": lambda: list(csv.DictReader(io.StringIO('a,b\n"1,",2,3\n'))),
    "dataclasses": lambda: (dataclasses.asdict(_Pair([_Pair([])])), dataclasses.astuple(_Pair([]))),
    "enum": lambda: (_Mark["B"], list(_Mark), len(_Mark)),
    "fractions numbers": lambda: (fractions.Fraction("3/4") ** 2, float(fractions.Fraction(1, 8))),
    "functools": lambda: (_kind(1), _kind("a")),
    "genericpath posixpath": lambda: os.path.splitext(os.path.join("a", "/b", "c.d")),
    "gettext": lambda: _WORDS.ngettext("a", "b", 2),
    "heapq": lambda: heapq.nlargest(2, [3, 1, 4, 1]),
    "html": lambda: html.unescape(html.escape("<a&'")),
    "ipaddress": lambda: ipaddress.ip_address("10.0.0.9") in ipaddress.ip_network("10.0.0.0/29"),
    "json json.decoder json.scanner": lambda: json.loads('{"a": [1.5, null, "\\u00e9"]}'),
    "json.encoder": lambda: json.dumps({"b": (1, True), "a": None}, indent=1, sort_keys=True),
    "pathlib pathlib._abc pathlib._local": lambda: pathlib.Path("/a/b.c").with_suffix(".d").parts,
    "shlex": lambda: (shlex.split("a 'b c'"), shlex.quote("a b")),
    "statistics": lambda: (statistics.median([3, 1, 2, 9]), statistics.mode([1, 2, 2])),
    "string": lambda: string.Template("$a ${b}").substitute({"a": 1}, b=string.capwords("c d")),
    "textwrap": lambda: textwrap.wrap("ab cd-ef g", 4),
    "urllib.parse": lambda: urllib.parse.parse_qs(urllib.parse.urlparse("//h/?a=%41&a=b").query),
    "uuid": lambda: uuid.UUID(int=255).hex,
}


def _outcome(call):
    try:
        return call()
    except Exception as error:
        return type(error)


_ROWS = [(call, _outcome(call)) for call in CALLS.values()]


def same(index: int):
    if 0 <= index < len(_ROWS):
        call, expected = _ROWS[index]
        assert _outcome(call) == expected
