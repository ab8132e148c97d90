"""Loop subsumption for a joined loop whose end depends on input.

Each cell that a round changes is replaced by any value in a range, and the ranges are widened until
one more round keeps within them. That round then stands for all later ones. It may stand for more
than can happen, so it only refutes goals: a run is never asked to take it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection
from itertools import count

from merger.engine import tuning
from merger.engine.cells import Cell
from merger.engine.joining.ways import Way
from merger.solver.backend import Answer, NoModel
from merger.terms import integers
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator
from merger.terms.ranges import limits
from merger.terms.spans import Span, bare, ranged, signed_span
from merger.terms.term import BOOL, INT, TRUE, UNBOUNDED, Term, constant, signed, symbol

_serials = count()


class Closing:
    """`is_carried` says whether a later round can read a cell. A value is likely to stop near one
    of the constants that the loop has `compared` something with."""

    def __init__(
        self,
        way: Way,
        is_carried: Callable[[Cell], bool],
        born: Collection[Cell],
        compared: Collection[int],
    ) -> None:
        self._is_carried, self._born, self._compared = is_carried, born, compared
        self._before = Way(way.held.copy())
        self._ranges: dict[Cell, Span | None] = {}
        self._widenings: Counter[tuple[Cell, bool]] = Counter()
        self.rounds = 0

    def holds(self, way: Way, ask: Callable[[Term], Answer]) -> bool | None:
        """Whether the way has come back within the state that the round began with. If not, it is
        given a wider one. None if there is none. `ask` is for a case on this way."""
        self.rounds += 1
        fresh = [cell for cell in self._changed(way) if cell not in self._ranges]
        if any(cell.initial.sort < 0 for cell in fresh):
            return None
        if (is_inside := self._widen(way, ask)) is None:
            return None
        if is_inside and not fresh:
            return True
        for cell in fresh:  # a range often has negative numbers that the value never takes
            ends = [end for each in (way, self._before) for end in _span(each.read(cell))]
            self._ranges[cell] = (max(min(ends), min(max(ends), 0)), max(ends)) if ends else None
        if fresh and self._widen(way, ask) is None:
            return None
        for cell, span in self._ranges.items():
            way.assign(cell, _any_within(cell.initial.sort, span))
        self._before = Way(way.held.copy())
        return False

    def _changed(self, way: Way) -> list[Cell]:
        """What the round has made can be reached only through these."""
        before = self._before.held
        return [
            cell
            for cell, term in way.held.items()
            if type(cell) is Cell and bare(term) is not bare(before.get(cell) or cell.initial)
            if (origin := cell.origin or cell) in before or origin not in self._born
            if self._is_carried(cell)
        ]

    def _widen(self, way: Way, ask: Callable[[Term], Answer]) -> bool | None:
        """Moves each limit that the way can pass. Returns whether there was none."""
        was_inside = True
        while True:
            spans = {cell: span for cell, span in self._ranges.items() if span}
            inside = {cell: _within(way.read(cell), *span) for cell, span in spans.items()}
            answer = ask(op.not_(op.all_of(inside.values())))
            if isinstance(answer, NoModel):
                return was_inside if answer is NoModel.UNSATISFIABLE else None
            was_inside, value = False, Evaluator(answer).value
            passed = [cell for cell, condition in inside.items() if not value(condition)]
            if not passed:
                return None
            for cell in passed:
                term, (low, high) = way.read(cell), spans[cell]
                now = _number(value(term), term.sort)
                earlier = self._widenings[cell, now < low]
                self._widenings[cell, now < low] += 1
                least, most = limits(term.sort)
                stops = [least, most, *(() if earlier else _span(term))]
                if earlier < tuning.CAUTIOUS_WIDENINGS:
                    near = (each + step for each in self._compared for step in (-1, 0, 1))
                    stops += (each for each in near if least < each < most)
                below = max(stop for stop in stops if stop <= now)
                above = min(stop for stop in stops if stop >= now)
                self._ranges[cell] = (below, high) if now < low else (low, above)


def _number(value: int, sort: int) -> int:
    return value if sort == INT else signed(value, sort)


def _span(term: Term) -> tuple[int, ...]:
    return signed_span(term) if BOOL < term.sort <= INT else ()


def _within(term: Term, low: int, high: int) -> Term:
    if term.sort != INT:
        return op.and_(
            op.sle(constant(low, term.sort), term), op.sle(term, constant(high, term.sort))
        )
    above = TRUE if low == -UNBOUNDED else integers.at_most(integers.number(low), term)
    below = TRUE if high == UNBOUNDED else integers.at_most(term, integers.number(high))
    return op.and_(above, below)


def _any_within(sort: int, span: Span | None) -> Term:
    name = "any round", next(_serials)
    if span is None:
        return symbol(name, sort)
    fresh = integers.symbol_within(name, *span) if sort == INT else symbol(name, sort)
    if (inside := _within(fresh, *span)) is TRUE:
        return fresh
    value = op.ite(inside, fresh, constant(min(span, key=abs), sort))
    return ranged(value, *span) or value
