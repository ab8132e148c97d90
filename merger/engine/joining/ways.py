"""A way is the state of all the paths that are at one place, with the guard under which they are.

    x = 1            root
    if (a) x = 2;     |-- a     x = 2
    else y = 3;       `-- !a    y = 3       joined: x = ite(a, 2, 1), and the guard is the root's

Ways that have parted share the layers above their fork, so a join looks only at what lies below it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import heapify, heappop, heappush
from operator import attrgetter
from typing import Any

from merger.engine.cells import Cell
from merger.engine.joining import facts
from merger.terms import operators as op
from merger.terms.spans import bare, hull, tightened
from merger.terms.term import BOOL, INT, TRUE, Term

_HALF = Fraction(1, 2)


class Layer:
    """What a way has done since it last parted from another. `share` counts the parent's paths that
    it has, as halves at each fork. Ways whose shares add up to one have the parent's guard."""

    __slots__ = ("changed", "condition", "depth", "guard", "parent", "share")

    def __init__(
        self, parent: Layer | None = None, condition: Term = TRUE, share: Fraction = _HALF
    ) -> None:
        self.parent, self.condition, self.share = parent, condition, share
        self.guard: Term = op.and_(parent.guard, condition) if parent else condition
        self.depth: int = parent.depth + 1 if parent else 0
        self.changed: dict[Any, None] = {}


class Way:
    """`held` has the term of each cell that was assigned, and the facts about terms. `first`
    gives that of any other."""

    __slots__ = ("first", "held", "layer")

    def __init__(
        self,
        held: dict[Any, Term] | None = None,
        layer: Layer | None = None,
        first: Callable[[Cell], Term] = attrgetter("initial"),
    ) -> None:
        self.held, self.layer, self.first = {} if held is None else held, layer or Layer(), first

    @property
    def guard(self) -> Term:
        return self.layer.guard

    def read(self, cell: Cell) -> Term:
        term = self.held.get(cell) or self.first(cell)
        return term if term.op == "constant" else facts.refined(term, self.held.get)

    def assign(self, cell: Cell, term: Term) -> None:
        self.held[cell] = term if term.op == "constant" else tightened(term)
        self.layer.changed[cell] = None

    def forget(self, cells: Iterable[Cell]) -> None:
        """For those that nothing will read again."""
        for cell in cells:
            self.held.pop(cell, None)
            self.layer.changed.pop(cell, None)

    def decided(self, condition: Term) -> Term:
        return facts.decided(condition, self.held.get)

    def learn(self, condition: Term) -> bool:
        """For one that holds from here on. Returns False if it cannot."""
        for term, fact in facts.implied(condition, True, self.held.get):
            if fact is None:
                return False
            self.held[term], self.layer.changed[term] = fact, None
        return True

    def fork(self, condition: Term) -> Way:
        """This way keeps the paths on which `condition` holds, and the new one has the others."""
        other = Way(self.held.copy(), Layer(self.layer, op.not_(condition)), self.first)
        self.layer = Layer(self.layer, condition)
        return other


@dataclass
class _Lifted:
    """A way as the layer `at` sees it. `top` is the first of the conditions since then."""

    way: Way
    at: Layer
    condition: Term
    top: Term
    share: Fraction
    changed: dict[Any, None]

    def lift(self) -> None:
        layer = self.at
        assert layer.parent
        self.condition, self.top = op.and_(layer.condition, self.condition), layer.condition
        self.share *= layer.share
        self.changed.update(layer.changed)
        self.at = layer.parent


def joined(ways: Sequence[Way], is_dead: Callable[[Cell], bool], born: Collection[Cell]) -> Way:
    """The nearest relatives are joined first. A cell among `born`, and any whose origin it is, has
    no value on a way that has not assigned it."""
    if len(ways) == 1:
        return ways[0]
    waiting = {way.layer: _Lifted(way, way.layer, TRUE, TRUE, Fraction(1), {}) for way in ways}
    queue = [(-layer.depth, order, layer) for order, layer in enumerate(waiting)]
    heapify(queue)
    while len(waiting) > 1:
        _, order, layer = heappop(queue)
        lifted = waiting.pop(layer)
        lifted.lift()
        if (other := waiting.get(lifted.at)) is None:
            waiting[lifted.at] = lifted
            heappush(queue, (-lifted.at.depth, order, lifted.at))
        else:
            _join(other, lifted, is_dead, born)
    (last,) = waiting.values()
    last.way.layer = last.at if last.share == 1 else Layer(last.at, last.condition, last.share)
    last.way.layer.changed.update(last.changed)
    return last.way


def _join(a: _Lifted, b: _Lifted, is_dead: Callable[[Cell], bool], born: Collection[Cell]) -> None:
    """Makes `a` stand for both."""
    choice = a.top if a.top is op.not_(b.top) else a.condition
    ours, theirs = a.way.held, b.way.held
    a.changed.update(b.changed)
    both: dict[Any, Term | None] = {}
    for key in a.changed:
        mine, other = ours.get(key), theirs.get(key)
        if mine is other:
            continue
        if type(key) is not Cell:
            both[key] = facts.common(key, mine, other)
        elif is_dead(key):
            both[key] = None
        elif (origin := key.origin or key) in born and not (origin in ours and origin in theirs):
            both[key] = mine or other
        else:
            both[key] = _either(choice, a.way, b.way, key)
    for key, term in both.items():
        if term is None:
            ours.pop(key, None)
            if type(key) is Cell:
                del a.changed[key]
        else:
            ours[key] = term
    a.share += b.share
    a.top = a.condition = TRUE if a.share == 1 else op.or_(a.condition, b.condition)


def _either(choice: Term, a: Way, b: Way, cell: Cell) -> Term:
    mine, other = a.read(cell), b.read(cell)
    base = bare(a.held.get(cell) or a.first(cell))
    if base is bare(b.held.get(cell) or b.first(cell)):
        return hull(base, mine, other) if BOOL < base.sort <= INT else base
    return tightened(op.ite(choice, mine, other))
