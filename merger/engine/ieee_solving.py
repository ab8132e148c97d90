"""Solves queries over bit-vectors with IEEE operations in them, by the cheapest means that works.

guessing    tries values for the numbers that the operations start from
outline     z3, with each result of arithmetic left free: only comparisons are exact
rough       z3, with all but the digits of products, quotients and roots
exact       z3, with whole circuits

Each of z3's queries allows more than the real one, so it can refute it. A model counts only once
the evaluator has confirmed it. A numeral has no circuit: its value grows with its key, and z3 is
told at which keys it passes the numbers that matter.
"""

from __future__ import annotations

import time
from collections.abc import Container, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import count, islice

from merger.engine import operators as op
from merger.engine.backend import Answer, Backend, NoModel
from merger.engine.evaluate import Evaluator, Model, NotEvaluable
from merger.engine.ieee import FORMATS, OPERATIONS, first_key
from merger.engine.ieee_circuits import circuit
from merger.engine.ieee_guessing import Guesser, sources_in
from merger.engine.rewrite import rebuild
from merger.engine.terms import BOOL, FALSE, Term, constant, parts_of, symbol, symbols_of


class _Detail(IntEnum):
    OUTLINE = 0
    ROUGH = 1
    EXACT = 2


_WITH_DIGITS = "ieee_mul", "ieee_div", "ieee_sqrt", "ieee_mod"
_FIRST_GUESSING, _MOST_GUESSING = 600, 40_000
_FEW_TERMS = 100
_MOST_GUESSES_PLACED = 4
_MOST_REFINEMENTS = 8
_LEAST_EFFORT_FOR_BOTH = 1_000_000
_MOST_EFFORT = 30_000_000
_ROUGH_PRICE, _DIGIT_PRICE = 400, 40
"""The effort that a circuit needs, for each bit and for each pair of bits. A query that cannot
afford its circuits is not started."""


def _is_cheap(term: Term) -> bool:
    return term.sort == BOOL or term.op in ("ieee_neg", "ieee_abs")


class _Lowering:
    """Rewrites a query without IEEE operations, with `given` stand-ins for some of its terms."""

    def __init__(
        self, detail: _Detail, given: Mapping[Term, Term], changing: Container[Term]
    ) -> None:
        self._detail, self._changing, self._numbers = detail, changing, count()
        self._done = dict(given)
        self.inexact: dict[Term, tuple[Term, list[Term]]] = {}
        """The operations that have no circuit, with the results and operands put for them."""

    def _free(self, bits: int) -> Term:
        return symbol(("digits", next(self._numbers)), bits)

    def lower(self, term: Term) -> Term:
        if term not in self._changing:
            return term
        if term not in self._done:
            self._done[term] = self.expand(term)
        return self._done[term]

    def expand(self, term: Term) -> Term:
        """Lowers a term, whatever value it was given."""
        if term.op not in OPERATIONS:
            return rebuild(term, self.lower) if term.args else term
        args = []
        for arg in term.args:
            args.append(self.lower(arg))
        if all(arg.is_constant for arg in args):
            return constant(OPERATIONS[term.op](term, *(arg.low for arg in args)), term.sort)
        if term.op == "ieee_numeral" or not (self._detail or _is_cheap(term)):
            result = self._free(term.sort)
        else:
            result = circuit(term, args, self._free, self._detail < _Detail.EXACT)
        if term.op in ("ieee_numeral", "ieee_mod"):
            self.inexact[term] = result, args
        return result


@lru_cache(maxsize=4096)
def _threshold(bits: int, magnitude: int, radix: int, width: int) -> int:
    """The first key that rounds to at least `magnitude`."""
    form = FORMATS[bits]
    middle = (form.exactly(magnitude - 1) + form.exactly(magnitude)) / 2
    return first_key(middle, radix, width, beyond=bool(magnitude & 1))


def _passes(term: Term, result: Term, key: Term, magnitude: int) -> Iterator[Term]:
    """Which keys give a numeral less than `magnitude`, and which give it more."""
    form = FORMATS[term.sort]
    for each in magnitude, magnitude + 1:
        if 0 < each <= form.infinity:
            first = constant(_threshold(term.sort, each, term.value, key.sort), key.sort)
            below = op.ult(result, constant(form.join(False, each), term.sort))
            yield op.equal(below, op.ult(key, first))


class _Query:
    def __init__(self, backend: Backend, constraints: Sequence[Term], deadline: float) -> None:
        self._backend, self._constraints, self._deadline = backend, constraints, deadline
        self._terms, self._symbols = parts_of(constraints), symbols_of(constraints)
        self._operations = [term for term in self._terms if term.op in OPERATIONS]
        self._costly = [t for t in self._operations if not _is_cheap(t) and t.op != "ieee_numeral"]
        self._sources = sources_in(self._terms)
        self._changing = set(self._sources)
        """The terms that a lowering may change."""
        for term in self._terms:
            if term.numeric or not self._changing.isdisjoint(term.args):
                self._changing.add(term)
        self._nearest: Model = {}
        """z3's latest model, which meets at least the constraints without IEEE operations."""
        self._too_hard = False
        """Whether z3 gave up on the latest query."""

    def attempts(self, effort: int) -> Iterator[Answer]:
        is_direct = all(source.op == "symbol" for source in self._sources)
        first = next(Guesser(self._constraints, self._terms, {}).search(_FIRST_GUESSING), None)
        if first and is_direct:
            yield self._confirmed(first)
        detaches = not first and len(self._terms) > len(self._changing) + _FEW_TERMS
        if detaches:
            yield self._detached(_Detail.OUTLINE, effort)
        yield self._ask(_Detail.OUTLINE, {}, effort, 1 if self._costly else _MOST_REFINEMENTS)
        is_hopeless = self._too_hard
        guesser = Guesser(self._constraints, self._terms, self._nearest)
        found = guesser.search(min(effort // 50, _MOST_GUESSING))
        for values in islice(found, 0 if is_hopeless else _MOST_GUESSES_PLACED):
            yield self._placed(values, effort // 4)
            detaches = False
        levels = self._levels(min(effort, _MOST_EFFORT))
        for detail, allowed in levels if detaches else ():
            yield self._detached(detail, allowed)
        if is_hopeless or (detaches and effort < _LEAST_EFFORT_FOR_BOTH):
            return
        for detail, allowed in levels:
            yield self._ask(detail, {}, allowed, _MOST_REFINEMENTS)

    def _levels(self, effort: int) -> list[tuple[_Detail, int]]:
        """The circuits that are worth trying, and the effort for each."""
        rough = sum(_ROUGH_PRICE * term.args[0].sort for term in self._costly)
        digits = sum(_DIGIT_PRICE * t.sort**2 for t in self._costly if t.op in _WITH_DIGITS)
        levels = []
        if digits and rough <= effort:
            levels.append((_Detail.ROUGH, max(rough, effort // 4)))
        if rough and rough + digits <= effort:
            levels.append((_Detail.EXACT, effort))
        return levels

    def _confirmed(self, values: Model) -> Answer:
        model = {each: values.get(each, 0) for each in self._symbols if each.sort >= 0}
        value = Evaluator(model).value
        return model if all(value(term) for term in self._constraints) else NoModel.UNKNOWN

    def _placed(self, values: Mapping[Term, int], effort: int) -> Answer:
        """Inputs that give the sources these values."""
        if all(source.op == "symbol" for source in values):
            answer = self._confirmed({**self._nearest, **values})
            if answer is not NoModel.UNKNOWN:
                return answer
        answer = self._ask(_Detail.OUTLINE, values, effort, 2)
        return NoModel.UNKNOWN if isinstance(answer, NoModel) else answer

    def _detached(self, detail: _Detail, effort: int) -> Answer:
        """Leaves out what the sources are made from, such as a text and all that is known of it."""
        free = {term: symbol(("source", n), term.sort) for n, term in enumerate(self._sources)}
        lowering = _Lowering(detail, free, self._changing)
        query = [lowering.lower(term) for term in self._constraints if term in self._changing]
        answer = self._solve(query, effort)
        if isinstance(answer, NoModel) or detail < _Detail.EXACT:
            return answer if isinstance(answer, NoModel) else NoModel.UNKNOWN
        return self._placed({term: answer.get(each, 0) for term, each in free.items()}, effort // 4)

    def _ask(self, detail: _Detail, given: Mapping[Term, int], effort: int, rounds: int) -> Answer:
        values = {term: constant(value, term.sort) for term, value in given.items()}
        lowering = _Lowering(detail, values, self._changing)
        query = [lowering.lower(term) for term in self._constraints]
        query += [op.equal(lowering.expand(term), value) for term, value in values.items()]
        query += self._landmarks(lowering, given)
        for _ in range(1 if detail is _Detail.ROUGH else rounds):
            answer = self._solve(query, effort)
            if isinstance(answer, NoModel):
                return answer
            if (model := self._confirmed(answer)) is not NoModel.UNKNOWN:
                return model
            self._nearest = self._nearest if given else answer
            if not (lemmas := list(_corrections(lowering, answer))):
                break
            query += lemmas
            effort = effort * 3 // 4
        return NoModel.UNKNOWN

    def _solve(self, query: Sequence[Term], effort: int) -> Answer:
        answer: Answer = NoModel.UNSATISFIABLE
        if FALSE not in query:
            seconds = self._deadline - time.monotonic()
            answer = self._backend.check(query, max(effort, 1), seconds, "circuits")
        self._too_hard = answer is NoModel.UNKNOWN
        return answer

    def _landmarks(self, lowering: _Lowering, given: Mapping[Term, int]) -> Iterator[Term]:
        """Where each numeral passes the numbers that the query names."""
        named = {
            arg: arg.low
            for term in self._operations
            for arg in term.args
            if arg.is_constant and term.sort == BOOL
        }
        numbers = [
            FORMATS[term.sort].number(value)
            for term, value in (given or named).items()
            if term.sort in FORMATS
        ]
        for term, (result, args) in lowering.inexact.items():
            if term.op == "ieee_numeral":
                form = FORMATS[term.sort]
                yield op.ule(result, constant(form.join(False, form.infinity), term.sort))
                magnitudes = [form.magnitude(form.nearest(x)) for x in numbers]
                for magnitude in dict.fromkeys([0, form.infinity, *magnitudes]):
                    yield from _passes(term, result, args[0], magnitude)


def _corrections(lowering: _Lowering, model: Model) -> Iterator[Term]:
    """Facts about the operations without a circuit, which `model` goes against."""
    value = Evaluator(model).value
    for term, (result, args) in lowering.inexact.items():
        operands = [value(arg) for arg in args]
        right = OPERATIONS[term.op](term, *operands)
        if right == value(result):
            continue
        if term.op == "ieee_numeral":
            for bits in right, value(result):
                yield from _passes(term, result, args[0], FORMATS[term.sort].magnitude(bits))
        else:
            here = (op.equal(a, constant(n, a.sort)) for a, n in zip(args, operands, strict=True))
            yield op.or_(op.not_(op.all_of(here)), op.equal(result, constant(right, term.sort)))


def check(backend: Backend, constraints: Sequence[Term], effort: int, seconds: float) -> Answer:
    deadline = time.monotonic() + seconds
    try:
        for answer in _Query(backend, constraints, deadline).attempts(effort):
            if answer is not NoModel.UNKNOWN or time.monotonic() >= deadline:
                return answer
    except NotEvaluable:  # a free array: z3 can still refute the query, but no model is of use
        lowering = _Lowering(_Detail.OUTLINE, {}, set(parts_of(constraints)))
        query = [lowering.lower(term) for term in constraints]
        if backend.check(query, effort, deadline - time.monotonic()) is NoModel.UNSATISFIABLE:
            return NoModel.UNSATISFIABLE
    return NoModel.UNKNOWN
