"""A library call as a model sees it, and the walk along strings that most models share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from frontend.c.analysis.faults import READ, UNSET
from merger.c.memory import Objects, Place
from merger.c.stdin import Stdin
from merger.c.step import CStep, Unmodelled
from merger.c.values import ZERO, Value, word
from merger.engine import operators as op
from merger.engine.rewrite import fold
from merger.engine.terms import FALSE, TRUE, Term, constant

NO_LIMIT = word(-1)
_LONGEST_SYMBOLIC = 1024
_MOST_STARTS = 256


@dataclass(frozen=True)
class Call:
    """Arguments are numbered from 0."""

    step: CStep
    objects: Objects
    stdin: Stdin

    def number(self, index: int, bits: int = 64) -> Term:
        return self.step.number(index + 1, bits)

    def place(self, index: int) -> Place:
        return Place.of(self.step, self.objects, index + 1)


Model = Callable[[Call], Value | None]
"""Returns the call's result, or None if it has dealt with that itself."""


class Row(NamedTuple):
    """One position of a walk, supposing that the walk gets there."""

    allowed: Term
    bytes: tuple[Term, ...]
    """The element of each place."""
    goes_on: Term


class Stop(NamedTuple):
    """Where a search ended: how many elements it passed, and the offset of that in the object."""

    index: Term
    offset: Term
    element: Term
    """Zero if the search reached its limit."""


def in_bytes(count: Term, width: int) -> Term:
    """A product that would wrap round is larger than any object."""
    fits = op.ule(count, word(NO_LIMIT.low // width))
    return op.ite(fits, op.mul(count, word(width)), NO_LIMIT)


def walk(
    places: Sequence[Place], goes_on: Callable[..., Term], most: Term = NO_LIMIT, width: int = 1
) -> list[Row]:
    """Reads an element of `width` bytes from each place in turn while `goes_on(*elements)` holds,
    at most `most` times.

    Reading past an object's end is a hazard. No path gets beyond the last row.
    """
    for place in places:
        _check_first(place, most, width)
    return _rows(places, goes_on, most, width, ZERO)


def find(
    place: Place, goes_on: Callable[[Term], Term], most: Term = NO_LIMIT, width: int = 1
) -> Stop:
    """A walk whose test has no memory.

    If input decides where it starts, it goes from the earliest start and ignores what lies before
    the real one. Each element is then one cell, and not a choice among all of them.
    """
    _check_first(place, most, width)
    start, skipped = place, ZERO
    offset, extent = fold(place.offset), fold(place.extent)
    choices = (min(offset.high, extent.high) - offset.low) // width
    if 0 < choices <= _MOST_STARTS and 1 << offset.zeros >= width:
        first = word(offset.low // width * width)
        aligned = op.equal(op.urem(place.offset, word(width)), ZERO)
        place.step.trace.require(op.and_(op.ule(first, place.offset), aligned))
        start = replace(place, pointer=Value(first, place.pointer.tag))
        skipped = op.lshr(op.sub(place.offset, first), word(width.bit_length() - 1))
    rows, nothing = _rows([start], goes_on, most, width, skipped), constant(0, 8 * width)
    index = at_stop(rows, lambda index, row: word(index), word)
    end = op.add(start.offset, op.mul(index, word(width)))
    if start is not place:
        # A narrow difference keeps the bounds that later steps go by.
        bits = max(len(rows).bit_length(), 1)
        passed = op.zext(op.sub(op.resize(index, bits), op.resize(skipped, bits)), 64)
        index, end = (
            op.ite(op.nonzero(most), *pair) for pair in [(passed, ZERO), (end, place.offset)]
        )
    return Stop(index, end, at_stop(rows, lambda index, row: row.bytes[0], lambda _: nothing))


def _check_first(place: Place, most: Term, width: int) -> None:
    place.check(op.ite(op.nonzero(most), word(width), ZERO))


def _rows(
    places: Sequence[Place], goes_on: Callable[..., Term], most: Term, width: int, skipped: Term
) -> list[Row]:
    step, rows = places[0].step, []
    active, overrun, meets_address, unset = TRUE, FALSE, FALSE, FALSE
    for index in count():
        early = op.ult(word(index), skipped)
        within = TRUE if most is NO_LIMIT else op.ult(op.sub(word(index), skipped), most)
        allowed = op.ite(early, op.nonzero(most), within)
        inside = op.all_of(place.holds(word((index + 1) * width)) for place in places)
        active = op.and_(active, allowed)
        overrun = op.or_(overrun, op.and_(active, op.not_(inside)))
        active = op.and_(active, inside)
        if _is_over(step, active, index):
            break
        values = [place.read(width, index * width) for place in places]
        read, tags = zip(*(value.parts for value in values), strict=True)
        used = op.and_(active, op.not_(early))
        unset = op.or_(unset, op.and_(used, op.any_of(value.is_unset for value in values)))
        meets_address = op.or_(meets_address, op.and_(used, op.any_of(map(op.nonzero, tags))))
        rows.append(Row(allowed, read, op.or_(early, goes_on(*read))))
        active = op.and_(active, rows[-1].goes_on)
    if step.trace.choose(meets_address):
        raise Unmodelled("the bytes of an address are read as data")
    step.hazard(UNSET, unset)
    step.hazard(READ, overrun)
    return rows


def _is_over(step: CStep, active: Term, index: int) -> bool:
    folded = fold(active)
    if folded is FALSE:
        step.trace.require(op.not_(active))
        return True
    if index < 128 or index.bit_count() > 1:
        return False
    step.trace.tick()
    if folded is not TRUE and index >= _LONGEST_SYMBOLIC and not step.trace.value(active):
        step.trace.restrict(op.not_(active), f"a string was held to {index} characters")
        return True
    return folded is not TRUE and step.trace.proves(op.not_(active))


def at_stop(
    rows: Sequence[Row], stopped: Callable[[int, Row], Term], at_limit: Callable[[int], Term]
) -> Term:
    """The value that belongs to the position where the walk ends."""
    result = at_limit(len(rows))
    for index, row in reversed(list(enumerate(rows))):
        here = op.ite(row.goes_on, result, stopped(index, row))
        result = op.ite(row.allowed, here, at_limit(index))
    return result


def length_of(place: Place, most: Term = NO_LIMIT, width: int = 1) -> Term:
    return find(place, op.nonzero, most, width).index
