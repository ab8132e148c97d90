"""Looks for values of the numbers that a query's IEEE operations start from, by trying some.

Such a *source* is often a symbol. If it is not, the caller must still find inputs that give it
the value.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice

from merger.terms.evaluate import Evaluator, Model
from merger.terms.ieee import FORMATS, OPERATIONS, Format, Number, is_finite
from merger.terms.term import Term, signed

_PLAIN = 0.0, 1.0, -1.0, 2.0, 0.5, 3.0, 10.0, -2.0, -0.5, 0.25, 0.75, 1.5, 100.0, 0.1, 1000.0
_ODD = math.nan, math.inf, -math.inf, 1e10, -1e10, 1e-10, 1e20, -1e20, 1e-30, 1e300, 1e-300, -0.0
_OF_NUMBERS = "ieee_same", "ieee_less", "ieee_at_most"
_OF_INTEGERS = "equal", "ult", "slt"
_MOST_CONSTANTS = 12
_DEEPEST_DISTANCE = 6
_DRAWS = 50


def _rank(form: Format, bits: int) -> int:
    return -form.magnitude(bits) if bits & form.sign else form.magnitude(bits)


class Guesser:
    """`terms` are all the parts of `constraints`, each after its own. `model` gives the values to
    start from."""

    def __init__(self, constraints: Sequence[Term], terms: Sequence[Term], model: Model) -> None:
        self._formats = sources_in(terms)
        self._reads: dict[Term, frozenset[Term]] = {s: frozenset([s]) for s in self._formats}
        start = Evaluator(model).value
        self._fixed: dict[Term, int] = {}
        self._constants: dict[Number, None] = {}
        for term in terms:
            reads = [self._reads[arg] for arg in term.args if arg in self._reads]
            if reads and term not in self._reads:
                self._reads[term] = frozenset().union(*reads)
                for arg in term.args:
                    if arg not in self._reads and arg.sort >= 0:
                        self._fixed[arg] = start(arg)
                        self._note(term, arg)
        self._model = model
        self._constraints = [term for term in constraints if term in self._reads]
        self._held = {source: start(source) for source in self._formats}
        self._cost, self._failing = math.inf, self._constraints

    def _note(self, term: Term, arg: Term) -> None:
        if term.op in OPERATIONS and arg.sort in FORMATS:
            x = FORMATS[arg.sort].number(self._fixed[arg])
            if x and is_finite(x):
                self._constants[x] = None
        elif arg.is_constant and arg.sort > 1:
            self._constants[Fraction(signed(arg.low, arg.sort))] = None

    def search(self, work: int) -> Iterator[dict[Term, int]]:
        """Values for the sources. `work` is tries times terms. It ends early if no move helps."""
        yield from self._try(self._all_moves(), work)

    def scatter(self, work: int) -> Iterator[dict[Term, int]]:
        """Like `search`, from seeded random values, for what only odd numbers satisfy."""
        generator = random.Random(0)

        def drawn(source: Term) -> int:
            if not (form := self._formats[source]):
                return generator.getrandbits(generator.randint(1, source.sort))
            size = generator.choice([*_ODD, *_PLAIN])
            return form.nearest(size * generator.uniform(-2, 2))

        def moves() -> Iterator[dict[Term, int]]:
            while True:
                self._cost = math.inf
                for _ in range(_DRAWS):
                    yield {source: drawn(source) for source in self._formats}
                yield from islice(self._all_moves(), _DRAWS)

        yield from self._try(moves(), work)

    def _try(self, moves: Iterator[dict[Term, int]], work: int) -> Iterator[dict[Term, int]]:
        for move in islice(moves, work // (len(self._reads) + 1)):
            trial = self._held | move
            evaluator = Evaluator(self._model, self._fixed | trial)
            failing = [term for term in self._constraints if not evaluator.value(term)]
            if not failing:
                yield trial
            elif len(failing) < self._cost:
                cost = sum(1 + _distance(evaluator, t, True, _DEEPEST_DISTANCE) for t in failing)
                if cost < self._cost:
                    self._held, self._cost, self._failing = trial, cost, failing

    def _all_moves(self) -> Iterator[dict[Term, int]]:
        """Reads `_cost` to learn whether a move was kept. Ends when none helps."""
        yield dict.fromkeys(self._held, 0)
        yield {}
        while True:
            for moves in self._plain_moves, self._constant_moves, self._steps_from:
                before = self._cost
                for source in self._formats:
                    if any(source in self._reads[term] for term in self._failing):
                        yield from ({source: value} for value in moves(source))
                if self._cost < before - 1e-3:
                    break
            else:
                return

    def _encoded(self, source: Term, numbers: Sequence[Number]) -> list[int]:
        if form := self._formats[source]:
            values = [form.nearest(x) if x == x else form.invalid ^ form.sign for x in numbers]
        else:
            values = [int(x) % (1 << source.sort) for x in numbers if is_finite(x)]
        return [value for value in dict.fromkeys(values) if source.low <= value <= source.high]

    def _plain_moves(self, source: Term) -> list[int]:
        return self._encoded(source, _PLAIN)

    def _constant_moves(self, source: Term) -> Iterator[int]:
        """Numbers from the query and from the other sources, and their neighbours."""
        known = [*self._constants][-_MOST_CONSTANTS:]
        for other, form in [*self._formats.items()][-_MOST_CONSTANTS:]:
            if form and other is not source:
                known.append(form.number(self._held[other]))
        near = [y for x in known for y in (x, x + 1, x - 1, x / 2, x * 2, -x)]
        yield from self._encoded(source, [*near, *_ODD])
        for value in self._encoded(source, known):
            for step in 1, -1:
                yield from self._moved(source, value, step)

    def _steps_from(self, source: Term) -> Iterator[int]:
        """Steps that halve, which close in on the solution of a monotonic equation."""
        for shift in reversed(range(source.sort - 1)):
            before = self._cost
            for step in 1 << shift, -1 << shift:
                if self._cost == before:
                    yield from self._moved(source, self._held[source], step)

    def _moved(self, source: Term, value: int, step: int) -> Iterator[int]:
        if not (form := self._formats[source]):
            yield (value + step) % (1 << source.sort)
        elif abs(rank := _rank(form, value) + step) <= form.infinity:
            yield form.join(rank < 0, abs(rank))


def sources_in(terms: Sequence[Term]) -> dict[Term, Format | None]:
    """With the format of each that is not an integer."""
    computed: set[Term] = set()
    found: dict[Term, Format | None] = {}

    def reach(term: Term, is_number: bool) -> None:
        while term.op in ("zext", "sext"):
            term, is_number = term.args[0], False
        if term not in computed and not term.is_constant:
            found.setdefault(term, FORMATS[term.sort] if is_number else None)

    for term in terms:
        if term.op in OPERATIONS and term.op != "ieee_numeral":
            computed.add(term)
            for index, arg in enumerate(term.args):
                reach(arg, (term.op, index) not in (("ieee_from_int", 0), ("ieee_scale", 1)))
        elif not computed.isdisjoint(term.args):
            computed.add(term)
    return found


def _distance(evaluator: Evaluator, term: Term, wanted: bool, depth: int) -> float:
    """Between 0 and 1: how far a condition is from having the wanted value."""
    if bool(evaluator.value(term)) == wanted:
        return 0.0
    if term.op == "not":
        return _distance(evaluator, term.args[0], not wanted, depth)
    if term.op in ("and", "or") and depth:
        parts = [_distance(evaluator, arg, wanted, depth - 1) for arg in term.args]
        return sum(parts) / 2 if (term.op == "and") == wanted else min(parts)
    if term.op not in _OF_NUMBERS + _OF_INTEGERS or (bits := term.args[0].sort) <= 0:
        return 1.0
    a, b = map(evaluator.value, term.args)
    if term.op in _OF_NUMBERS:
        a, b = _rank(FORMATS[bits], a), _rank(FORMATS[bits], b)
        if max(abs(a), abs(b)) > FORMATS[bits].infinity:
            return 1.0
    elif term.op != "ult":
        a, b = signed(a, bits), signed(b, bits)
    size = math.log2(2 + abs(a - b))
    return size / (size + 64)
