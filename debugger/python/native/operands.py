"""Turns the operands that a run has logged into words for later inputs, and into replacements."""

from __future__ import annotations

import base64
import binascii
import enum
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from random import Random
from typing import Any

import hypothesis.strategies._internal.regex  # noqa: F401 (or else each turn would import it)
from hypothesis import strategies as st

from merger.debugger.python.native import strategies
from merger.debugger.python.native.values import KINDS, Values

Pattern = tuple[Any, int]
"""The text of a regular expression, and its flags."""
Pair = tuple[Any, Any]
"""A value that a run had, and another that would have made a difference."""
_CONTAINERS = list, tuple, set, frozenset, dict
_MOST_MEMBERS, _MOST_PAIRS, _LONGEST = 60, 80, 200
_SAMPLES, _SAMPLES_IN_A_PAIR = 6, 3
_PRINTABLE = st.characters(
    min_codepoint=9, max_codepoint=126, exclude_characters=[chr(code) for code in range(11, 32)]
)
_ENCODINGS: tuple[Any, ...] = (
    (base64.b64decode, base64.b64encode),
    (bytes.fromhex, binascii.hexlify),
)
_A_MOMENT = 2024, 2, 29, 13, 45, 30, 3, 60, 0


class Operands:
    def __init__(self, values: Values, samples: dict[Pattern, list[Any]]) -> None:
        self._values, self._samples = values, samples

    def read(self, log: Sequence[tuple[Any, ...]], choices: Sequence[Any]) -> tuple[Any, ...]:
        """The words, the pairs and the patterns. A text from the input itself is no word."""
        words, pairs, patterns = list[Any](), list[Pair](), dict[Pattern, None]()
        for index, operands in enumerate(log):
            left, right = _plain(operands[0]), _plain(operands[-1])
            if pattern := _pattern_at(log, index):
                patterns[pattern.pattern, pattern.flags] = None
                samples = self._samples.get((pattern.pattern, pattern.flags), [])
                following = (each[0] for each in log[index + 1 : index + 3])
                for subject in (each for each in following if type(each) in (str, bytes)):
                    some = samples and [
                        self._values.pick(samples) for _ in range(_SAMPLES_IN_A_PAIR)
                    ]
                    pairs += ((subject, sample) for sample in some)
            elif len(operands) == 1:
                words += self._members(right, formats=True)
            elif isinstance(right, _CONTAINERS) and not isinstance(left, _CONTAINERS):
                words += (members := self._members(right))
                pairs += ((left, member) for member in members[:12])
            else:
                both = zip(self._members(left), self._members(right), strict=False)
                for one, other in both:
                    words += one, other
                    pairs += (one, other), (other, one)
                if type(left) is type(right) is str and len(left) == 1:
                    pairs += ((left, char) for char in right[:8])
        texts = [choice for choice in choices if type(choice) in (str, bytes)]
        words = [word for word in words if not _is_from(word, choices, texts)]
        pairs = [pair for pair in pairs if all(map(_is_small, pair)) and pair[0] != pair[1]]
        pairs = list(dict.fromkeys(pairs))
        return words, self._values.random.sample(pairs, min(len(pairs), _MOST_PAIRS)), [*patterns]

    def _members(self, value: Any, formats: bool = False) -> list[Any]:
        if formats and type(value) is str and "%" in value and value.isprintable():
            return [value, time.strftime(value, _A_MOMENT)]
        if type(value) in KINDS:
            return [value]
        kind = next((kind for kind in _CONTAINERS if isinstance(value, kind)), None)
        members = map(_plain, islice(kind.__iter__(value), 1000)) if kind else ()
        found = [member for member in members if type(member) in KINDS]
        if len(found) > _MOST_MEMBERS or kind in (set, frozenset, dict):
            return self._values.random.sample(found, min(len(found), _MOST_MEMBERS))
        return found


def matches(pattern: Pattern, random: Random) -> list[Any]:
    def strategy() -> Any:
        alphabet = _PRINTABLE if isinstance(pattern[0], str) else None
        return st.from_regex(re.compile(*pattern), fullmatch=True, alphabet=alphabet)

    found = strategies.examples(strategy, random, _SAMPLES, _SAMPLES)
    return [sample for sample in found if len(sample) < _LONGEST]


def _plain(value: Any) -> Any:
    if issubclass(type(value), enum.Enum):
        return value._value_
    return bytes(value) if type(value) is bytearray else value


def _pattern_at(log: Sequence[tuple[Any, ...]], index: int) -> re.Pattern[Any] | None:
    """A compiled one, or the first argument of one of the functions in `re`."""
    value = log[index][0]
    if type(value) in (str, bytes) and index and log[index - 1][0] is re:
        try:
            return re.compile(value)
        except (re.error, OverflowError, RecursionError):
            return None
    return value if type(value) is re.Pattern else None


def _is_from(word: Any, choices: Sequence[Any], texts: Sequence[Any]) -> bool:
    if type(word) in (str, bytes):
        return any(type(text) is type(word) and word in text for text in texts)
    return word in choices


def _is_small(value: Any) -> bool:
    if type(value) in (str, bytes):
        return len(value) < _LONGEST
    return type(value) in (int, float) and abs(value) < 1e40


def replacements(choice: Any, pair: Pair) -> Iterator[Any]:
    """What `choice` might be instead, if the first of the pair has come from it."""
    (had, wanted), kind = pair, type(choice)
    is_numeric = type(had) in (int, float) and type(wanted) in (int, float)
    if kind in (int, float) and is_numeric and abs(choice) < 1e40:
        if choice == had:
            yield from (kind(wanted + step) for step in (0, 1, -1))
        elif abs(choice) == abs(had):
            yield -kind(wanted)
    elif kind is int and type(had) is type(wanted) is str and wanted.isdecimal():
        yield from [int(wanted)] * (str(choice) == had)
    elif kind in (str, bytes) and is_numeric:
        if had == len(choice) and 0 <= wanted < _LONGEST:
            filler = choice[-1:] or (b"a" if kind is bytes else "a")
            yield from (choice.ljust(n, filler)[:n] for n in (int(wanted), int(wanted) + 1))
        for step in 0, 1, -1:
            for old, new in _spellings(had, wanted + step, kind):
                yield from _replaced(choice, old, new)
    elif kind in (str, bytes) and type(had) is type(wanted) and not is_numeric:
        if type(had) is not kind:
            yield from _encoded(choice, had, wanted)
            had, wanted = (_recoded(each) for each in pair)
        yield from _replaced(choice, had, wanted)


def _encoded(text: Any, had: Any, wanted: Any) -> Iterator[str]:
    """For bytes that have been decoded from a text."""
    for decode, encode in _ENCODINGS if type(text) is str else ():
        with suppress(ValueError):
            yield from (encode(each).decode() for each in _replaced(decode(text), had, wanted))


def _recoded(text: Any) -> Any:
    return text.encode(errors="replace") if type(text) is str else text.decode(errors="replace")


def _spellings(had: Any, wanted: Any, kind: type) -> Iterator[Pair]:
    whole = type(had) is type(wanted) is int
    digits = [str(int(each) if each == int(each) else each) for each in (had, wanted)]
    if kind is str:
        yield digits[0], digits[1]
        if whole and min(had, wanted) >= 0 and max(had, wanted) < 0xD800:
            yield chr(had), chr(wanted)
        return
    yield digits[0].encode(), digits[1].encode()
    for size in (1, 2, 4, 8) * whole:
        if max(abs(had), abs(wanted)) < 256**size:
            old, new = ((each % 256**size).to_bytes(size) for each in (had, wanted))
            yield from {(old, new): 0, (old[::-1], new[::-1]): 0}


def _replaced(text: Any, old: Any, new: Any) -> Iterator[Any]:
    """At its first place and at its last, whatever its case."""
    if not old:
        yield from (text + new, new + text)[: 1 + bool(text)]
        return
    where, what = (text, old) if old in text else (text.lower(), old.lower())
    for at in dict.fromkeys((where.find(what), where.rfind(what))):
        if at >= 0:
            yield text[:at] + new + text[at + len(old) :]
