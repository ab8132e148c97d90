"""A library call as a model sees it, and the walk along strings that most models share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from frontend.c.analysis.faults import READ, UNSET
from merger.c.memory import Objects, Place
from merger.c.stdin import Stdin
from merger.c.step import CStep, Unmodelled
from merger.c.values import Value, word
from merger.engine import operators as op
from merger.engine.rewrite import fold
from merger.engine.terms import FALSE, TRUE, Term

NO_LIMIT = word(-1)
_LONGEST_SYMBOLIC = 1024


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
    goes_on: Term


def walk(places: Sequence[Place], goes_on: Callable[..., Term], most: Term = NO_LIMIT) -> list[Row]:
    """Reads a byte from each place in turn while `goes_on(*bytes)` holds, at most `most` times.

    Reading past an object's end is a hazard. No path gets beyond the last row.
    """
    step, rows = places[0].step, []
    for place in places:
        place.check(op.ite(op.nonzero(most), word(1), word(0)))
    active, overrun, meets_address, unset = TRUE, FALSE, FALSE, FALSE
    for index in count():
        allowed = op.ult(word(index), most)
        inside = op.all_of(place.holds(word(index + 1)) for place in places)
        active = op.and_(active, allowed)
        overrun = op.or_(overrun, op.and_(active, op.not_(inside)))
        active = op.and_(active, inside)
        if _is_over(step, active, index):
            break
        values = [place.read(1, index) for place in places]
        read, tags = zip(*(value.parts for value in values), strict=True)
        unset = op.or_(unset, op.and_(active, op.any_of(value.is_unset for value in values)))
        meets_address = op.or_(meets_address, op.and_(active, op.any_of(map(op.nonzero, tags))))
        rows.append(Row(allowed, read, goes_on(*read)))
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
        step.trace.restrict(op.not_(active), f"a string was held to {index} bytes")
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


def length_of(place: Place, most: Term = NO_LIMIT) -> Term:
    return at_stop(walk([place], op.nonzero, most), lambda index, row: word(index), word)
