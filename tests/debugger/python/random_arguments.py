"""Random arguments for the models of the library, by kind."""

import dataclasses
import decimal
import io
import json
import math
import random
import struct
import types
from collections import OrderedDict, defaultdict, deque
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal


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
