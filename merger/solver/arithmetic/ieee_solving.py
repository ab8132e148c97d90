"""Solves queries over bit-vectors with IEEE operations in them, by the cheapest means that works.

guessing    tries values for the numbers that the operations start from
outline     z3, with each result of arithmetic left free: only comparisons are exact
rough       z3, with all but the digits of products, quotients and roots
exact       z3, with whole circuits

Each of z3's queries allows more than the real one, so it can refute it. A model counts only once
the evaluator has confirmed it. A numeral has no circuit, only landmarks.
"""

from __future__ import annotations

import time
from collections.abc import Container, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import count, islice

from merger.solver.arithmetic.ieee_circuits import circuit
from merger.solver.arithmetic.ieee_guessing import Guesser, sources_in
from merger.solver.arithmetic.ieee_landmarks import Stage, landmarks, numbers_compared
from merger.solver.backend import Answer, Backend, NoModel
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator, Model, NotEvaluable
from merger.terms.ieee import FORMATS, OPERATIONS
from merger.terms.rewrite import rebuild
from merger.terms.term import BOOL, FALSE, Term, constant, parts_of, symbol, symbols_of


class _Detail(IntEnum):
    OUTLINE = 0
    ROUGH = 1
    EXACT = 2


_WITH_DIGITS = "ieee_mul", "ieee_div", "ieee_sqrt", "ieee_mod"
_FIRST_GUESSING, _MOST_GUESSING = 600, 40_000
_FEW_TERMS = 100
_MOST_GUESSES_PLACED = 3
_MOST_REFINEMENTS = 8
_LEAST_EFFORT_FOR_ALL = 1_000_000
_MOST_EFFORT = 30_000_000
_ROUGH_PRICE, _DIGIT_PRICE = 400, 40
"""The effort that a circuit needs, for each bit and for each pair of bits. A query that cannot
afford its circuits is not started."""


def _is_costly(term: Term) -> bool:
    return term.sort != BOOL and term.op not in ("ieee_neg", "ieee_abs", "ieee_numeral")


class _Lowering:
    """Rewrites a query without IEEE operations, with `given` stand-ins for some of its terms."""

    def __init__(
        self, detail: _Detail, given: Mapping[Term, Term], changing: Container[Term]
    ) -> None:
        self._detail, self._changing, self._numbers = detail, changing, count()
        self._done = dict(given)
        self.stages: list[Stage] = []
        """The operations whose circuits may be inexact."""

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
        if not self._detail and _is_costly(term):
            return self._free(term.sort)
        result = circuit(term, args, self._free, self._detail < _Detail.EXACT)
        if term.op in (*_WITH_DIGITS, "ieee_numeral"):
            self.stages.append(Stage(term, result, args))
        return result


class _Query:
    def __init__(self, backend: Backend, constraints: Sequence[Term], deadline: float) -> None:
        self._backend, self._constraints, self._deadline = backend, constraints, deadline
        self._terms, self._symbols = parts_of(constraints), symbols_of(constraints)
        self._costly = [term for term in self._terms if term.op in OPERATIONS and _is_costly(term)]
        self._compared = numbers_compared(self._terms)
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
        if not self._constraints[-1].numeric:  # the goal, to which numbers may mean nothing
            yield self._plain(effort)
        is_direct = all(source.op == "symbol" for source in self._sources)
        first = next(Guesser(self._constraints, self._terms, {}).search(_FIRST_GUESSING), None)
        if first and is_direct:
            yield self._confirmed(first)
        is_large = len(self._terms) > len(self._changing) + _FEW_TERMS
        if detaches := is_large and not first:
            yield self._detached(_Detail.OUTLINE, effort)
        yield self._ask(_Detail.OUTLINE, {}, effort, 1 if self._costly else _MOST_REFINEMENTS)
        is_hopeless, is_brief = self._too_hard, effort < _LEAST_EFFORT_FOR_ALL
        guesser = Guesser(self._constraints, self._terms, self._nearest)
        work = min(effort // 50, _MOST_GUESSING)
        for values in islice(guesser.search(work), _MOST_GUESSES_PLACED):
            detaches = False
            if is_direct:
                yield self._confirmed({**self._nearest, **values})
            if is_hopeless or (is_brief and is_large):
                return
            yield self._placed(values, effort // 4)
        levels = self._levels(min(effort, _MOST_EFFORT))
        for detail, allowed in levels if detaches else ():
            yield self._detached(detail, allowed)
        if not (is_hopeless or (is_brief and is_large)):
            for detail, allowed in levels:
                if detail is _Detail.EXACT and len(levels) > 1:  # digits take seconds
                    for values in islice(guesser.scatter(work), 1):
                        yield self._placed(values, effort // 4)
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
        answer = self._ask(_Detail.OUTLINE, values, effort, 2)
        return NoModel.UNKNOWN if isinstance(answer, NoModel) else answer

    def _plain(self, effort: int) -> Answer:
        query = [term for term in self._constraints if not term.numeric]
        answer = self._backend.check(query, effort, self._deadline - time.monotonic())
        return answer if isinstance(answer, NoModel) else self._confirmed(answer)

    def _detached(self, detail: _Detail, effort: int) -> Answer:
        """Leaves out what the sources are made from, such as a text and all that is known of it."""
        free = {term: symbol(("source", n), term.sort) for n, term in enumerate(self._sources)}
        lowering = _Lowering(detail, free, self._changing)
        query = [lowering.lower(term) for term in self._constraints if term in self._changing]
        answer = self._solve([*query, *landmarks(lowering.stages, self._compared)], effort)
        if isinstance(answer, NoModel) or detail < _Detail.EXACT:
            return answer if isinstance(answer, NoModel) else NoModel.UNKNOWN
        return self._placed({term: answer.get(each, 0) for term, each in free.items()}, effort // 4)

    def _ask(self, detail: _Detail, given: Mapping[Term, int], effort: int, rounds: int) -> Answer:
        values = {term: constant(value, term.sort) for term, value in given.items()}
        lowering = _Lowering(detail, values, self._changing)
        query = [lowering.lower(term) for term in self._constraints]
        query += [op.equal(lowering.expand(term), value) for term, value in values.items()]
        wanted = [form.number(n) for term, n in given.items() if (form := self._sources[term])]
        query += landmarks(lowering.stages, wanted or self._compared)
        for _ in range(min(rounds, 2) if detail is _Detail.ROUGH else rounds):
            answer = self._solve(query, effort)
            if isinstance(answer, NoModel):
                return answer
            if (model := self._confirmed(answer)) is not NoModel.UNKNOWN:
                return model
            self._nearest = self._nearest if given else answer
            if not (lemmas := list(_corrections(lowering.stages, answer))):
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


def _corrections(stages: Sequence[Stage], model: Model) -> Iterator[Term]:
    """Facts about the stages that `model` goes against."""
    value = Evaluator(model).value
    for stage in stages:
        term, result, args = stage.term, stage.result, stage.args
        operands = [value(arg) for arg in args]
        right = OPERATIONS[term.op](term, *operands)
        if right == value(result):
            continue
        if stage.is_monotonic:
            for bits in right, value(result):
                yield from stage.passes(FORMATS[term.sort].magnitude(bits))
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
