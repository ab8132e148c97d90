"""Finds one text in another. Each result is a single term."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from merger.python.models.building import at_least, every, first, same, some, total
from merger.python.models.comparisons import equal_items
from merger.python.models.conversions import byte
from merger.python.models.operands import Chars, alike, integer, items, require
from merger.python.models.sequences import clamped_index, from_start
from merger.python.models.tables import member, translated
from merger.python.pure import Bool, Int, Model, Path, Pure, Text
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.integers import ZERO, number
from merger.terms.term import FALSE, Term

_Fit = tuple[Callable[[Term, Term], Term], Callable[[Term, Term], Term]]
"""How a match must lie to the start of a window, and to its end."""

_INSIDE: _Fit = integers.at_most, integers.at_most
_NOWHERE = number(-1)


def _needle(path: Path, s: Text, value: Pure) -> Chars:
    if s.binary and isinstance(value, Int | Bool):
        return (byte(path, value),)
    return alike(s, value)


def _window(s: Text, start: Pure, end: Pure) -> tuple[Term, Term]:
    """The start may lie past the end, and then not even an empty text is found."""
    count = len(s.chars)
    low = ZERO if start is None else at_least(from_start(integer(start), count), 0)
    return low, number(count) if end is None else clamped_index(integer(end), count)


def matches(
    s: Text, needle: Chars, window: tuple[Term, Term] | None = None, fit: _Fit = _INSIDE
) -> Iterator[Term]:
    """For each position with room for the needle, whether it is there."""
    (low, high), (opens, closes) = window or _window(s, None, None), fit
    for at in range(len(s.chars) - len(needle) + 1):
        stop = at + len(needle)
        fits = op.and_(opens(low, number(at)), closes(number(stop), high))
        yield FALSE if fits is FALSE else op.and_(fits, same(s.chars[at:stop], needle))


def without_overlaps(found: Iterable[Term], width: int) -> list[Term]:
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


def _find(
    order: int, must: bool, path: Path, s: Text, sub: Pure, start: Pure = None, end: Pure = None, /
) -> Int:
    needle = _needle(path, s, sub)
    if len(needle) == 1 and start is end is None and all(char.is_constant for char in s.chars):
        positions = {char.low: at for at, char in list(enumerate(s.chars))[::-order]}
        present = member(path, needle[0], s.chars)
        position = op.ite(present, translated(path, needle[0], positions), _NOWHERE)
    else:
        found = list(matches(s, needle, _window(s, start, end)))
        cases = [(match, number(at)) for at, match in enumerate(found)]
        present, position = some(found), first(cases[::order], _NOWHERE)
    if must:
        require(path, present, ValueError)
    return Int(position)


def _count(path: Path, s: Text, sub: Pure, start: Pure = None, end: Pure = None, /) -> Int:
    needle = _needle(path, s, sub)
    found = without_overlaps(matches(s, needle, _window(s, start, end)), len(needle))
    return Int(total(map(integers.from_bool, found)))


def _has_affix(
    fit: _Fit, path: Path, s: Text, affixes: Pure, start: Pure = None, end: Pure = None, /
) -> Bool:
    window = _window(s, start, end)
    needles = [alike(s, each) for each in (affixes if isinstance(affixes, tuple) else (affixes,))]
    return Bool(some(each for x in needles for each in matches(s, x, window, fit)))


MODELS: dict[str, Model] = {"contains": _contains}
METHODS: dict[str, Model] = {
    "find": partial(_find, 1, False),
    "rfind": partial(_find, -1, False),
    "index": partial(_find, 1, True),
    "rindex": partial(_find, -1, True),
    "count": _count,
    "startswith": partial(_has_affix, (op.equal, integers.at_most)),
    "endswith": partial(_has_affix, (integers.at_most, op.equal)),
}
