"""Makes up the value of one choice: from Hypothesis, from the words that runs have revealed, or
as a person would."""

from __future__ import annotations

import math
import string
from collections import deque
from collections.abc import Iterable
from random import Random
from typing import Any

from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.internal.constants_ast import Constants
from hypothesis.internal.intervalsets import IntervalSet

KINDS = int, float, str, bytes
MODEST = 2000
"""No loop over a number up to this is slow."""
_LONGEST_WORD = 1024
_CHARACTERS = string.digits, string.ascii_lowercase, string.punctuation, " \n\t", "ABCXYZ", "01-., "
_FORMATS = (
    *("0", "1", "-1", "00", "0.0", "1.5", "1e9", "nan", "inf", "0x1f", "1/2", "1,000", "50%"),
    *("[]", "{}", "[1]", '{"a": 1}', '"a"', "null", "true", "a=1", "a,b", "a b", "a: b", "<a>"),
    *("2024-02-29", "23:59:59", "2024-02-29T12:00:00Z", "+01:00", "1.2.3", "a.txt", "a/b"),
    *("http://a.example/b?c=d#e", "://", "a@b.example", "%s", "{0}", "$a", "AA==", "\r\n", "\0"),
    *("\N{LATIN SMALL LETTER E WITH ACUTE}", "\N{SUPERSCRIPT TWO}", "\N{ARABIC-INDIC DIGIT ONE}"),
)
"""What texts are commonly parsed as, by library code that has no probes."""
_PLAIN_FLOATS = 0.0, 1.0, -1.0, 0.5, 0.1, 2.5, 100.0, 1e-9, 1e18, math.inf, -math.inf, math.nan


def fresh_data(random: Random) -> ConjectureData:
    """Left to itself, Hypothesis would parse every loaded module for constants."""
    data = ConjectureData(random=random)
    vars(data.provider)["_local_constants"] = Constants()
    return data


class Values:
    """Each method's result may still have to be fitted to what the draw permits."""

    def __init__(self, random: Random) -> None:
        self.random, self._below = random, random.randrange
        self.words: dict[type, list[Any]] = {kind: [] for kind in KINDS}
        self._known: set[tuple[type, Any]] = set()
        self.hypothesis: Any = fresh_data(random).provider
        self.offered: dict[type, deque[Any]] = {}
        """The next values of each kind, in a run that follows an example."""
        self.is_timid = False
        """Whether large numbers have cost so much time that this run does without them."""
        self.room, self.stickiness = 0, 0.5

    def begin(self, is_timid: bool) -> None:
        """Each run has a character of its own."""
        self.offered, self.is_timid = {}, is_timid
        self.room = self.pick((4, 10, 10, 30, 100))
        self.stickiness = self.pick((0.5, 0.5, 0.75, 0.9, 0.97))

    def learn(self, words: Iterable[Any]) -> list[Any]:
        """Returns the new ones."""
        new = []
        for word in words:
            kind = type(word)
            if kind not in KINDS or (kind, word) in self._known or word != word:
                continue
            if (
                len(word) if kind in (str, bytes) else abs(word) > 1e40 and math.inf
            ) > _LONGEST_WORD:
                continue
            self._known.add((kind, word))
            self.words[kind].append(word)
            new.append(word)
        return new

    def pick(self, options: Any) -> Any:
        return options[int(self.random.random() * len(options))]

    def boolean(self, p: float, earlier: list[Any]) -> bool:
        """Makers choose among many by a series of even draws, and grow a value by likelier ones."""
        if p == 0.5 and earlier and earlier[-1] is True:
            p = self.stickiness
        elif p > 0.5 and len(earlier) > self.room:
            p = 0.15
        return self.random.random() < p

    def integer(self, low: int | None, high: int | None) -> int:
        roll = self.random.random()
        if self.offered.get(int):
            return int(self.offered[int].popleft())
        if low is not None and high is not None:
            if high - low < 64:
                return low + self._below(high - low + 1)
            if roll < 0.15:
                return int(self.pick((low, low + 1, high - 1, high)))
            if roll > 0.85 and not self.is_timid:
                return low + self._below(high - low + 1)
        if roll < 0.5:
            return self._below(-3, self.pick((4, 13, 70)))
        if roll < 0.75 and self.words[int]:
            return int(self.pick(self.words[int]) + self.pick((0, 0, 1, -1)))
        return int(self.hypothesis.draw_integer(low, high))

    def real(self, permitted: dict[str, Any]) -> float:
        roll = self.random.random()
        if offered := self.offered.get(float) or self.offered.get(int):
            return float(offered.popleft())
        if roll < 0.2:
            return float(self.pick(_PLAIN_FLOATS))
        if roll < 0.4 and self.words[float]:
            return float(self.pick(self.words[float]))
        if roll < 0.65:
            return float(self.integer(None, None) / self.pick((1, 1, 2, 10, 100)))
        return float(self.hypothesis.draw_float(**permitted))

    def text(self, alphabet: IntervalSet) -> str:
        roll = self.random.random()
        if self.offered.get(str):
            return str(self.offered[str].popleft())
        if roll < 0.05:
            return ""
        if roll < 0.85:
            return "".join([self.piece() for _ in range(self.pick((1, 1, 1, 2, 2, 3, 4, 6)))])
        return str(self.hypothesis.draw_string(alphabet))

    def piece(self) -> str:
        roll = self.random.random()
        if roll < 0.45 and self.words[str]:
            return str(self.pick(self.words[str]))
        if roll < 0.6:
            return str(self.pick(_FORMATS))
        if roll < 0.7:
            number = self.integer(None, None)
            return str(number % MODEST if self.is_timid else number)
        return str(self.pick(self.pick(_CHARACTERS)))

    def data(self) -> bytes:
        if self.offered.get(bytes):
            return bytes(self.offered[bytes].popleft())
        return b"".join([self.binary_piece() for _ in range(self.pick((0, 1, 1, 2, 3, 4, 8)))])

    def binary_piece(self) -> bytes:
        roll = self.random.random()
        if roll < 0.25 and self.words[bytes]:
            return bytes(self.pick(self.words[bytes]))
        if roll < 0.45:
            return self.piece().encode(errors="replace")
        if roll < 0.7:
            return bytes([self.integer(0, 255) % 256])
        return self.random.randbytes(self.pick((1, 1, 2, 4, 8)))
