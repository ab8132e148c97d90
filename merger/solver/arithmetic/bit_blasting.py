"""Solves queries over bit-vectors with floats in them, by the cheapest means that works.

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
from contextlib import suppress
from enum import IntEnum
from itertools import count, islice

from merger.solver import tuning
from merger.solver.arithmetic.circuits import circuit
from merger.solver.arithmetic.guessing import Guesser, Sources
from merger.solver.arithmetic.landmarks import Stage, landmarks, numbers_compared
from merger.solver.backend import Answer, Backend, NoModel
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator, Model, NotEvaluable, satisfies
from merger.terms.ieee import FORMATS, OPERATIONS, Format
from merger.terms.rewrite import rebuild
from merger.terms.term import BOOL, FALSE, Term, constant, parts_of, symbol, symbols_of


class _Detail(IntEnum):
    OUTLINE = 0
    ROUGH = 1
    EXACT = 2


_WITH_DIGITS = "float_mul", "float_div", "float_sqrt", "float_fmod"


def is_costly(term: Term) -> bool:
    is_arithmetic = term.op in OPERATIONS and term.sort != BOOL
    return is_arithmetic and term.op not in ("float_neg", "float_abs", "float_numeral")


def _sources_in(terms: Sequence[Term]) -> Sources:
    """The terms that the operations on floats start from."""
    computed: set[Term] = set()
    found: dict[Term, Format | None] = {}

    def reach(term: Term, is_number: bool) -> None:
        while term.op in ("zext", "sext"):
            term, is_number = term.args[0], False
        if term not in computed and not term.is_constant:
            found.setdefault(term, FORMATS[term.sort] if is_number else None)

    for term in terms:
        if term.op in OPERATIONS and term.op != "float_numeral":
            computed.add(term)
            for index, arg in enumerate(term.args):
                reach(arg, (term.op, index) not in (("from_int", 0), ("float_scale", 1)))
        elif not computed.isdisjoint(term.args):
            computed.add(term)
    return found


class _Lowering:
    """Rewrites a query without floats, with `given` stand-ins for some of its terms."""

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
        if not self._detail and is_costly(term):
            return self._free(term.sort)
        result = circuit(term, args, self._free, self._detail < _Detail.EXACT)
        if term.op in (*_WITH_DIGITS, "float_numeral"):
            self.stages.append(Stage(term, result, args))
        return result


class _Query:
    def __init__(self, backend: Backend, constraints: Sequence[Term], deadline: float) -> None:
        self._backend, self._constraints, self._deadline = backend, constraints, deadline
        self._terms, self._symbols = parts_of(constraints), symbols_of(constraints)
        self._costly = [term for term in self._terms if is_costly(term)]
        self._compared = numbers_compared(self._terms)
        self._sources = _sources_in(self._terms)
        self._changing = set(self._sources)
        """The terms that a lowering may change."""
        for term in self._terms:
            if term.numeric or not self._changing.isdisjoint(term.args):
                self._changing.add(term)
        self._nearest: Model = {}
        """z3's latest model, which meets at least the constraints without operations on floats."""
        self._too_hard = False
        """Whether z3 gave up on the latest query."""

    def attempts(self, effort: int) -> Iterator[Answer]:
        if not self._constraints[-1].numeric:  # the goal, to which numbers may mean nothing
            yield self._plain(effort)
        is_direct = all(source.op == "symbol" for source in self._sources)
        guesser = Guesser(self._constraints, self._terms, self._sources, {})
        first = next(guesser.search(tuning.BRIEF_GUESSING // guesser.size, restarts=False), None)
        if first and is_direct:
            yield self._confirmed(first)
        is_large = len(self._terms) > len(self._changing) + tuning.LARGE_PLAIN_PART
        if detaches := is_large and not first:
            yield self._detached(_Detail.OUTLINE, effort)
        yield self._ask(_Detail.OUTLINE, {}, effort, 1 if self._costly else tuning.MOST_REFINEMENTS)
        is_hopeless, is_brief = self._too_hard, effort < tuning.LEAST_EFFORT_FOR_LARGE
        guesser = Guesser(self._constraints, self._terms, self._sources, self._nearest)
        tries = min(effort // 50, tuning.MOST_GUESSING) // guesser.size
        for values in islice(guesser.search(tries, restarts=False), tuning.GUESSES_PLACED):
            detaches = False
            if is_direct:
                yield self._confirmed({**self._nearest, **values})
            if is_hopeless or (is_brief and is_large):
                return
            yield self._placed(values, effort // 4)
        levels = self._levels(min(effort, tuning.MOST_CIRCUIT_EFFORT))
        for detail, allowed in levels if detaches else ():
            yield self._detached(detail, allowed)
        if not (is_hopeless or (is_brief and is_large)):
            for detail, allowed in levels:
                if detail is _Detail.EXACT and len(levels) > 1:  # digits take seconds
                    for values in islice(guesser.search(tries), 1):
                        yield self._placed(values, effort // 4)
                yield self._ask(detail, {}, allowed, tuning.MOST_REFINEMENTS)

    def _levels(self, effort: int) -> list[tuple[_Detail, int]]:
        """The circuits that are worth trying, and the effort for each."""
        rough = sum(tuning.ROUGH_PRICE * term.args[0].sort for term in self._costly)
        digits = sum(tuning.DIGIT_PRICE * t.sort**2 for t in self._costly if t.op in _WITH_DIGITS)
        levels = []
        if digits and rough <= effort:
            levels.append((_Detail.ROUGH, max(rough, effort // 4)))
        if rough and rough + digits <= effort:
            levels.append((_Detail.EXACT, effort))
        return levels

    def _confirmed(self, values: Model) -> Answer:
        model = {each: values.get(each, 0) for each in self._symbols if each.sort >= 0}
        return model if satisfies(model, self._constraints) else NoModel.UNKNOWN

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
            answer = self._backend.check(query, effort, seconds, "circuits")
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
    with suppress(NotEvaluable):  # a free array: z3 can refute the query, but no model is of use
        for answer in _Query(backend, constraints, deadline).attempts(effort):
            if answer is not NoModel.UNKNOWN or time.monotonic() >= deadline:
                return answer
    return NoModel.UNKNOWN
