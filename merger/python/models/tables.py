"""Character classes and maps as terms, from tables of ranges that CPython's own methods fill."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from merger.python.models.building import plus, select, some, within
from merger.python.models.operands import LAST_CHAR, Chars, limits
from merger.python.pure import Path
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.integers import ZERO, number
from merger.terms.term import BOOL, Term, constant

Rule = Callable[[str], int]
"""A class, or a map as the distance that it moves a character. Its tables are kept for ever, so
a rule is made once, not for each call."""

_SHORTEST_ALTERNATION = 8  # fewer single ranges are easier to solve than a test of parity


class _Range(NamedTuple):
    """Many alphabets alternate capitals with small letters, so a range has a value by parity."""

    low: int
    high: int
    values: tuple[int, int]


def _ranges(runs: Iterable[tuple[int, int, int]]) -> list[_Range]:
    """From adjacent runs of one value, each with its first and last key."""
    found: list[_Range] = []
    streak = 0
    for low, high, value in runs:
        if found and low == high and found[-1].values[low & 1] == value:
            found[-1] = found[-1]._replace(high=high)
            streak = 0
            continue
        if low < high:
            streak = 0
        else:
            streak = streak + 1 if streak < 2 or found[-2].values[0] == value else 2
        found.append(_Range(low, high, (value, value)))
        if streak == _SHORTEST_ALTERNATION:
            other = found[-2].values[0]
            values = (other, value) if low & 1 else (value, other)
            found[-streak:] = [_Range(low - streak + 1, high, values)]
            streak = 0
    return found


def _runs(values: Iterable[int], low: int = 0) -> Iterator[tuple[int, int, int]]:
    for value, run in groupby(values):
        count = len(list(run))
        yield low, low + count - 1, value
        low += count


@cache
def _derived(rule: Rule, bits: int) -> list[_Range]:
    return _ranges(_runs(map(rule, map(chr, range(min(1 << bits, LAST_CHAR + 1))))))


@lru_cache(maxsize=256)
def _listed(members: tuple[int, ...]) -> list[_Range]:
    """The class of these characters, which ascend."""
    edges = sorted(({*members} ^ {code + 1 for code in members}) | {0, LAST_CHAR + 1})
    return _ranges((low, end - 1, int(low in members)) for low, end in pairwise(edges))


def _cut(table: Sequence[_Range], low: int, high: int) -> list[_Range]:
    start, stop = (bisect_right(table, key, key=lambda each: each.low) for key in (low, high))
    return [_Range(max(a, low), min(b, high), values) for a, b, values in table[start - 1 : stop]]


def _term(key: Term, table: Sequence[_Range], leaf: Callable[[_Range, int], Term]) -> Term:
    def value(each: _Range) -> Term:
        even, odd = each.values
        if even == odd or each.low == each.high:
            return leaf(each, each.values[each.low & 1])
        is_even = op.equal(integers.mod(key, number(2)), ZERO)
        return op.ite(is_even, leaf(each, even), leaf(each, odd))

    return select(key, [each.low for each in table], [value(each) for each in table])


def _class(key: Term, table: Sequence[_Range]) -> Term:
    return _term(key, table, lambda each, value: constant(value, BOOL))


def _map(key: Term, table: Sequence[_Range]) -> Term:
    def moved(each: _Range, distance: int) -> Term:
        return number(each.low + distance) if each.low == each.high else plus(key, distance)

    images = [
        end + values[end & 1]
        for low, high, values in table
        for end in (low, min(low + 1, high), max(high - 1, low), high)
    ]
    return within(_term(key, table, moved), min(images), max(images))


def _table(path: Path, char: Term, rule: Rule) -> list[_Range]:
    low, high = limits(path, char)
    if low == high:
        return _ranges(_runs([rule(chr(low))], low))
    return _cut(_derived(rule, max(high.bit_length(), 8)), low, high)


def holds(path: Path, char: Term, rule: Rule) -> Term:
    return _class(char, _table(path, char, rule))


def moved(path: Path, char: Term, rule: Rule) -> Term:
    return _map(char, _table(path, char, rule))


@cache
def method_rule(name: str, binary: bool, before: str = "") -> Rule:
    """The class of the characters that pass a test such as `isalpha`, with `before` in front."""
    if binary:
        return lambda char: getattr((before + char).encode(), name)()
    test: Rule = getattr(str, name)
    return (lambda char: test(before + char)) if before else test


def member(path: Path, char: Term, chars: Chars) -> Term:
    known = sorted({each.low for each in chars if each.is_constant})
    if len(known) <= 2:
        return some(op.equal(char, each) for each in chars)
    table = _cut(_listed(tuple(known)), *limits(path, char))
    others = (op.equal(char, each) for each in chars if not each.is_constant)
    return op.or_(_class(char, table), some(others))


def translated(path: Path, char: Term, images: Mapping[int, int]) -> Term:
    """The image of a character that is sure to have one, wherever the result matters."""
    low, high = limits(path, char)
    keys = sorted(key for key in images if low <= key <= high)
    if not keys:
        return ZERO
    runs, start = [], keys[0]
    for distance, run in groupby(keys, lambda key: images[key] - key):
        *_, end = run
        runs.append((start, end, distance))
        start = end + 1
    found = [images[key] for key in keys]
    return within(_map(char, _ranges(runs)), min(found), max(found))


def element(path: Path, chars: Chars, index: Term) -> Term:
    """For an index from 0 that is in range."""
    low, high = limits(path, index, 0, len(chars) - 1)
    reached = chars[low : high + 1]
    if all(char.is_constant for char in reached):
        distances = (char.low - at for at, char in enumerate(reached, low))
        return _map(index, _ranges(_runs(distances, low)))
    return select(index, range(low, high + 1), reached)
