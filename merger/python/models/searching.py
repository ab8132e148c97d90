"""Finds one text in another. Each answer is a single term."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from merger.python.models.building import at_least, every, first, no_more_than, same, some, total
from merger.python.models.comparisons import equal_items
from merger.python.models.conversions import byte
from merger.python.models.operands import Chars, alike, integer, items, require
from merger.python.models.sequences import from_start
from merger.python.models.tables import member, translated
from merger.python.pure import Bool, Int, Model, Path, Pure, Text
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.integers import ZERO, number
from merger.terms.term import FALSE, Term

_NOWHERE = number(-1)


def _needle(path: Path, s: Text, value: Pure) -> Chars:
    if s.binary and isinstance(value, Int | Bool):
        return (byte(path, value),)
    return alike(s, value)


def _window(s: Text, start: Pure, end: Pure) -> tuple[Term, Term]:
    """The start may lie past the end, and then not even an empty text is found."""
    count = len(s.chars)
    low = ZERO if start is None else at_least(from_start(integer(start), count), 0)
    high = number(count) if end is None else at_least(from_start(integer(end), count), 0)
    return low, no_more_than(high, count)


def _match(s: Text, needle: Chars, at: int, allowed: Term) -> Term:
    if allowed is FALSE:
        return FALSE
    return op.and_(allowed, same(s.chars[at : at + len(needle)], needle))


def matches(s: Text, needle: Chars, start: Pure = None, end: Pure = None) -> list[Term]:
    """For each position with room for the needle, whether it is there."""
    low, high = _window(s, start, end)

    def fits(at: int) -> Term:
        stop = number(at + len(needle))
        return op.and_(integers.at_most(low, number(at)), integers.at_most(stop, high))

    return [_match(s, needle, at, fits(at)) for at in range(len(s.chars) - len(needle) + 1)]


def without_overlaps(found: Sequence[Term], width: int) -> list[Term]:
    taken: list[Term] = []
    for at, match in enumerate(found):
        taken.append(op.and_(match, every(map(op.not_, taken[max(at - width + 1, 0) :]))))
    return taken


def _contains(path: Path, container: Pure, item: Pure, /) -> Bool:
    if not isinstance(container, Text):
        return Bool(some(equal_items(path, each, item) for each in items(container)))
    needle = _needle(path, container, item)
    if len(needle) == 1:
        return Bool(member(path, needle[0], container.chars))
    return Bool(some(matches(container, needle)))


def _search(
    last: bool, path: Path, s: Text, sub: Pure, start: Pure, end: Pure
) -> tuple[Term, Term]:
    """Whether the needle is there, and its position or -1."""
    needle, order = _needle(path, s, sub), -1 if last else 1
    if len(needle) == 1 and start is end is None and all(char.is_constant for char in s.chars):
        positions = {char.low: at for at, char in list(enumerate(s.chars))[::-order]}
        present = member(path, needle[0], s.chars)
        return present, op.ite(present, translated(path, needle[0], positions), _NOWHERE)
    found = matches(s, needle, start, end)
    cases = [(match, number(at)) for at, match in enumerate(found)]
    return some(found), first(cases[::order], _NOWHERE)


def _find(
    last: bool, path: Path, s: Text, sub: Pure, start: Pure = None, end: Pure = None, /
) -> Int:
    return Int(_search(last, path, s, sub, start, end)[1])


def _index(
    last: bool, path: Path, s: Text, sub: Pure, start: Pure = None, end: Pure = None, /
) -> Int:
    present, position = _search(last, path, s, sub, start, end)
    require(path, present, ValueError)
    return Int(position)


def _count(path: Path, s: Text, sub: Pure, start: Pure = None, end: Pure = None, /) -> Int:
    needle = _needle(path, s, sub)
    found = without_overlaps(matches(s, needle, start, end), len(needle))
    return Int(total(map(integers.from_bool, found)))


def _has_affix(
    at_end: bool, path: Path, s: Text, affixes: Pure, start: Pure = None, end: Pure = None, /
) -> Bool:
    low, high = _window(s, start, end)

    def fits(at: int, stop: int) -> Term:
        if at_end:
            return op.and_(op.equal(high, number(stop)), integers.at_most(low, number(at)))
        return op.and_(op.equal(low, number(at)), integers.at_most(number(stop), high))

    needles = [alike(s, each) for each in (affixes if isinstance(affixes, tuple) else (affixes,))]
    return Bool(
        some(
            _match(s, needle, at, fits(at, at + len(needle)))
            for needle in needles
            for at in range(len(s.chars) - len(needle) + 1)
        )
    )


MODELS: dict[str, Model] = {"contains": _contains}
METHODS: dict[str, Model] = {
    "find": partial(_find, False),
    "rfind": partial(_find, True),
    "index": partial(_index, False),
    "rindex": partial(_index, True),
    "count": _count,
    "startswith": partial(_has_affix, False),
    "endswith": partial(_has_affix, True),
}
