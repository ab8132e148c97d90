"""Looks for a model without z3, by a seeded local search: plain values first, then values near
the query's constants, then steps that halve.

It varies the *sources*. A source is often a symbol. If it is not, the caller must still find inputs
that give it the value.
"""

from __future__ import annotations

import math
import random
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from merger.solver import tuning
from merger.terms.evaluate import Evaluator, Model, NotEvaluable
from merger.terms.ieee import DOUBLE, FORMATS, OPERATIONS, Format, Number, is_finite, number_of
from merger.terms.term import BOOL, FLOAT, INT, Term, signed

Sources = Mapping[Term, Format | None]
"""With the format of each that is a float."""

_PLAIN_INTEGERS = 0, 1, -1, 2, 3
_PLAIN = 0.0, 1.0, 0.5, -1.0, 2.0, 0.25, 0.75, 0.1, 0.9, 0.4, 0.6, -0.5, 1.5, 3.0, 10.0, 1000.0
_ODD = (
    *(-0.0, math.inf, -math.inf, math.nan, 1e16, -1e16, 1e-20, -1e-20, 1e200, 1e-200),
    *(sys.float_info.max, -sys.float_info.max, 5e-324, -5e-324),
)
_OF_INTEGERS = "equal", "ult", "slt", "int_less"


class Guesser:
    """`terms` are all the parts of `constraints`, each after its own. `model` gives the values to
    start from."""

    def __init__(
        self, constraints: Sequence[Term], terms: Sequence[Term], sources: Sources, model: Model
    ) -> None:
        self._terms, self._sources = terms, sources
        self._reads = {source: frozenset([source]) for source in sources}
        self._readers: dict[Term, list[Term]] = {source: [] for source in sources}
        for term in terms:
            reads = [self._reads[arg] for arg in term.args if arg in self._reads]
            if reads and term not in sources:
                self._reads[term] = frozenset().union(*reads)
                for source in self._reads[term]:
                    self._readers[source].append(term)
        self.size = len(self._reads) + 1
        """How many terms a try may evaluate."""
        self._constraints = [term for term in constraints if term in self._reads]
        self._known: dict[Term, int] = {}
        self._value = Evaluator(model, self._known).value
        self._held = {source: model.get(source, 0) for source in sources}
        self._cost, self._failing = math.inf, self._constraints
        self._moves = self._all_moves()

    def search(self, tries: int, restarts: bool = True) -> Iterator[dict[Term, int]]:
        """Values for the sources. It goes on from where the last search ended. Without `restarts`,
        it ends when no move helps."""
        for move in islice(self._moves, tries):
            if move is not None:
                if self._try(trial := self._held | move):
                    yield trial
            elif not restarts:
                return

    def _try(self, trial: dict[Term, int]) -> bool:
        for source, value in trial.items():
            if self._known.get(source) != value:
                self._known[source] = value
                for term in self._readers[source]:
                    self._known.pop(term, None)
        try:
            failing = [term for term in self._constraints if not self._value(term)]
            if 0 < len(failing) < self._cost:
                cost = sum(1 + self._distance(t, True, tuning.DEEPEST_DISTANCE) for t in failing)
                if cost < self._cost:
                    self._held, self._cost, self._failing = trial, cost, failing
        except NotEvaluable:
            return False
        return not failing

    def _distance(self, term: Term, wanted: bool, depth: int) -> float:
        """Between 0 and 1: how far a condition is from having the wanted value."""
        if bool(self._value(term)) == wanted:
            return 0.0
        if term.op == "not":
            return self._distance(term.args[0], not wanted, depth)
        if term.op in ("and", "or") and depth:
            parts = [self._distance(arg, wanted, depth - 1) for arg in term.args]
            return sum(parts) / 2 if (term.op == "and") == wanted else min(parts)
        if term.op in _OF_INTEGERS:
            a, b = (self._value(x) if term.op == "ult" else self._integer(x) for x in term.args)
        elif term.op in OPERATIONS and len(term.args) == 2:
            a, b = map(self._rank, term.args)
            if max(a, b) > FORMATS.get(term.args[0].sort, DOUBLE).infinity:
                return 1.0
        else:
            return 1.0
        size = math.log2(2 + abs(a - b))
        return size / (size + 64)

    def _integer(self, term: Term) -> int:
        value = self._value(term)
        return signed(value, term.sort) if BOOL < term.sort < INT else value

    def _rank(self, term: Term) -> int:
        form, value = FORMATS.get(term.sort, DOUBLE), self._value(term)
        return form.rank(form.nearest(value) if term.sort == INT else value)

    def _all_moves(self) -> Iterator[dict[Term, int] | None]:
        """Reads `_cost` to learn whether a move was kept. None says that no move helps."""
        yield {}
        generator = random.Random(0)
        while True:
            for moves in self._plain_moves, self._constant_moves, self._steps_from:
                before = self._cost
                for source in self._suspects():
                    if any(source in self._reads[term] for term in self._failing):
                        yield from ({source: value} for value in moves(source))
                if self._cost < before - 1e-3:
                    break
            else:
                yield None
                self._cost = math.inf
                for _ in range(tuning.RANDOM_STARTS):
                    yield {source: self._drawn(source, generator) for source in self._sources}

    def _suspects(self) -> list[Term]:
        involved = frozenset().union(*(self._reads[term] for term in self._failing))
        return [source for source in self._sources if source in involved]

    def _encoded(self, source: Term, x: Number) -> int:
        if form := self._sources[source]:
            return form.nearest(x) if x == x else form.invalid ^ form.sign
        n = int(x) if is_finite(x) else 0
        return n if source.sort == INT else n % (1 << (source.sort or 1))

    def _possible(self, source: Term, numbers: Iterable[Number]) -> list[int]:
        values = dict.fromkeys(self._encoded(source, x) for x in numbers)
        return [value for value in values if source.low <= value <= source.high]

    def _plain_moves(self, source: Term) -> list[int]:
        plain = self._possible(source, _PLAIN if self._sources[source] else _PLAIN_INTEGERS)
        return [value for value in plain if value != self._held[source]]

    def _constant_moves(self, source: Term) -> Iterator[int]:
        """Numbers from the query and from the other sources, and their neighbours."""
        known = self._constants + [
            form.number(self._held[other]) if (form := self._sources[other]) else self._held[other]
            for other in self._suspects()[: tuning.CONSTANTS_TRIED]
        ]
        values = self._possible(source, known)
        if form := self._sources[source]:
            numbers = map(form.number, values)
            near = [y for x in numbers for y in (x, x + 1, x - 1, x / 2, x * 2, -x)]
            yield from self._possible(source, [*near, *_ODD])
        for value in values if source.sort != BOOL else ():
            yield from (self._moved(source, value, step) for step in (0, 1, -1))

    @cached_property
    def _constants(self) -> list[Number]:
        used = [(term, arg) for term in self._reads for arg in term.args if arg.is_constant]
        reals = {
            x for t, x in used if x.sort == FLOAT or (t.op in OPERATIONS and x.sort in FORMATS)
        }
        whole = {x for _, x in used if x.sort > 1} - reals
        latest = slice(-tuning.CONSTANTS_TRIED, None)
        return [
            *[self._integer(term) for term in self._terms if term in whole][latest],
            *[number_of(term, term.low) for term in self._terms if term in reals][latest],
        ]

    def _steps_from(self, source: Term) -> Iterator[int]:
        """Steps that halve, which close in on the solution of a monotonic equation."""
        for shift in reversed(range(source.sort - 1 if source.sort < INT else 63)):
            before = self._cost
            for step in 1 << shift, -1 << shift:
                if self._cost == before:
                    yield self._moved(source, self._held[source], step)

    def _moved(self, source: Term, value: int, step: int) -> int:
        if form := self._sources[source]:
            return form.at_rank(max(~form.infinity, min(form.infinity, form.rank(value) + step)))
        return self._encoded(source, value + step)

    def _drawn(self, source: Term, generator: random.Random) -> int:
        x: Number
        if source.sort == BOOL:
            x = generator.random() < 0.5
        elif not self._sources[source]:
            x = generator.randint(-3, 1 << generator.choice((2, 4, 8, 16, 64)))
        elif generator.random() < 0.3:
            x = generator.choice([*_ODD, *_PLAIN]) * generator.uniform(-2, 2)
        else:
            x = generator.randint(-8, 40) / 40 * generator.choice((1, 1, 1, 10, 1000))
        return self._encoded(source, x)
