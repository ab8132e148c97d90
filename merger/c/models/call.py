"""A library call as a model sees it, and the walk along strings that most models share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from merger.c.memory.objects import Objects, Place
from merger.c.stdin import Stdin
from merger.c.step import CStep, Unmodelled
from merger.c.values import ZERO, Value, word
from merger.frontend.c.analysis.faults import READ, UNSET
from merger.frontend.c.library import Effects
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term, constant, signed

NO_LIMIT = word(-1)
_LONGEST_SYMBOLIC = 1024  # each element that may end a string nests its length one deeper
_MOST_STARTS = 256  # beyond this, a walk from the earliest start mostly passes over elements


@dataclass(frozen=True)
class Call:
    """Arguments are numbered from 0."""

    step: CStep
    objects: Objects
    stdin: Stdin
    effects: Effects

    def number(self, index: int, bits: int = 64) -> Term:
        return self.step.number(index + 1, bits)

    def place(self, index: int) -> Place:
        return Place.of(self.step, self.objects, index + 1)

    def constant(self, index: int) -> int:
        """An argument that the library's own C gives as a constant."""
        return signed(self.step.settled(self.number(index)).low, 64)

    def each_value(self, index: int, bits: int = 64) -> int:
        """Makes a path for each value that an argument can have."""
        term, trace = self.number(index, bits), self.step.trace
        trace.choose(op.equal(term, constant(value := trace.value(term), bits)))
        return signed(value, bits)

    def letters(self, index: int) -> list[Term]:
        """The bytes of a string, its terminator included."""
        return [row.bytes[0] for row in walk([self.place(index)], op.nonzero)]

    def literal(self, index: int) -> str:
        return bytes(fold(letter).low for letter in self.letters(index)).rstrip(b"\0").decode()

    @property
    def seen(self) -> int:
        """The number that the call returned on this run."""
        seen = self.step.seen_result()
        return seen if isinstance(seen, int) else 0


Model = Callable[[Call], Value | None]
"""Returns the call's result, or None if it has dealt with that itself."""


class Row(NamedTuple):
    """One position of a walk, supposing that the walk gets there."""

    allowed: Term
    bytes: tuple[Term, ...]
    """The element of each place."""
    goes_on: Term


@dataclass(frozen=True)
class Sweep:
    """A walk that may have begun early. The first row is at `start`, and the text at `own`."""

    rows: Sequence[Row]
    start: Term
    own: Term
    width: int

    def offset(self, index: int) -> Term:
        return op.add(self.start, word(index * self.width))

    def has_begun(self, index: int) -> Term:
        return TRUE if self.start is self.own else op.ule(self.own, self.offset(index))

    def at_end(self, value: Callable[[int], Term]) -> Term:
        return at_stop(self.rows, lambda index, row: value(index), value)

    @property
    def end(self) -> Term:
        """The offset where it stopped. A solver is slow to see through a sum of choices."""
        if not self.start.is_constant:
            return op.add(self.start, op.mul(self.index, word(self.width)))
        return op.ite(self._reads, self.at_end(self.offset), self.own)

    @property
    def index(self) -> Term:
        """How many elements it passed, in a form whose bounds are small."""
        if self.start is self.own:
            return self.at_end(word)
        bits = max(len(self.rows).bit_length(), 1)
        skipped = op.resize(self.elements(self.start, self.own), bits)
        passed = op.sub(self.at_end(lambda index: constant(index, bits)), skipped)
        return op.ite(self._reads, op.zext(passed, 64), ZERO)

    @property
    def element(self) -> Term:
        """The one where it stopped, or zero if it reached its limit."""
        nothing = constant(0, 8 * self.width)
        return at_stop(self.rows, lambda index, row: row.bytes[0], lambda _: nothing)

    def elements(self, first: Term, last: Term) -> Term:
        """Between two offsets."""
        return op.lshr(op.sub(last, first), word(self.width.bit_length() - 1))

    @property
    def _reads(self) -> Term:
        return self.rows[0].allowed if self.rows else FALSE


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
    place: Place,
    goes_on: Callable[[Term], Term],
    most: Term = NO_LIMIT,
    width: int = 1,
    padding: int | None = None,
) -> Sweep:
    """A walk along one text.

    If input decides where the text starts, the walk goes from the earliest start and passes what
    lies before the real one. Each element is then one cell, and not a choice among all of them.
    A test with a memory is shown `padding` for those.
    """
    _check_first(place, most, width)
    own = place.step.settled(place.offset)
    sweep = Sweep((), _earliest_start(place, own, width), own, width)
    skipped, indices = sweep.elements(sweep.start, own), count()

    def test(element: Term) -> Term:
        if padding is not None:
            element = op.ite(sweep.has_begun(next(indices)), element, constant(padding, 8 * width))
        return goes_on(element)

    earliest = replace(place, pointer=Value(sweep.start, place.pointer.tag))
    return replace(sweep, rows=_rows([earliest], test, most, width, skipped))


def _earliest_start(place: Place, offset: Term, width: int) -> Term:
    """`offset` itself, if it can lie in too many places or in part of an element."""
    folded = fold(offset)
    choices = (min(folded.high, fold(place.extent).high) - folded.low) // width
    if not 0 < choices <= _MOST_STARTS or 1 << folded.zeros < width:
        return offset
    first = word(folded.low // width * width)
    aligned = op.equal(op.urem(offset, word(width)), ZERO)
    place.step.trace.require(op.and_(op.ule(first, offset), aligned))
    return first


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


def index_of_stop(rows: Sequence[Row]) -> Term:
    return at_stop(rows, lambda index, row: word(index), word)


def length_of(place: Place, most: Term = NO_LIMIT, width: int = 1) -> Term:
    return find(place, op.nonzero, most, width).index
