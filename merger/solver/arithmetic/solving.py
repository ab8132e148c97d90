"""Solves queries with integers or doubles in them, by the cheapest means that works.

guessing      finds most models without z3
relaxation    z3's integer theory: exact for linear queries, and the source of most refutations
narrowing     bit-vectors of growing width, as in PyExZ3: refutes only at a width that is exact

A model counts only once the evaluator has confirmed it.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from merger.solver.arithmetic import ieee_solving
from merger.solver.arithmetic.guessing import Guesser, can_guess
from merger.solver.arithmetic.narrowing import Narrowing, Ranges, exponent_of, width_of
from merger.solver.arithmetic.relaxation import Relaxation
from merger.solver.backend import Answer, Backend, NoModel, Theory
from merger.terms import ieee
from merger.terms.evaluate import Evaluator, NotEvaluable
from merger.terms.numerics import to_python
from merger.terms.rewrite import replaced
from merger.terms.term import FALSE, FLOAT, INT, TRUE, Term, constant, parts_of, symbols_in

_FIRST_EFFORT = 50_000
_MOST_NONLINEAR_EFFORT = 300_000
_MOST_NARROW_EFFORT = 5_000_000
_MOST_FLOAT_EFFORT = 3_000_000
_CIRCUIT_EFFORT = {
    **dict.fromkeys(("float_add", "float_sub", "from_int"), 100_000),
    **dict.fromkeys(("float_mul", "float_mod"), 300_000),
    **dict.fromkeys(("float_div", "float_sqrt", "float_floordiv", "true_divide"), 700_000),
}
"""A rough price for each operation. A query that costs more than its effort is not started."""
_WIDTHS, _WIDEST = (4, 8, 16, 32, 64), 2200
_MOST_REFINEMENTS = 8
_MOST_RELAXED = 200_000
_TINY_TRIES, _TINY_QUERY = 12, 60
_FIRST_GUESSING, _MOST_GUESSING = 20_000, 500_000
"""Tries times the number of terms."""
_BIT_OPERATIONS = ("int_and", "int_or", "int_xor")
_MANY_FIELDS = 4


@dataclass(frozen=True)
class _Query:
    """`terms` are all the parts of `constraints`, each after its own."""

    constraints: Sequence[Term]
    terms: Sequence[Term]
    ranges: Ranges
    deadline: float


class Arithmetic:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._relaxation = Relaxation()
        self._failures: Counter[frozenset[Term]] = Counter()
        """How often z3 has given up on these operations on doubles, with all the effort allowed."""

    def check(self, constraints: Sequence[Term], effort: int, seconds: float) -> Answer:
        if any(term.op in ieee.OPERATIONS for term in parts_of(constraints)):
            return ieee_solving.check(self._backend, constraints, effort, seconds)
        deadline = time.monotonic() + seconds
        rest, fixed, ranges = _propagated(constraints)
        if FALSE in rest:
            return NoModel.UNSATISFIABLE
        for answer in self._attempts(_Query(rest, parts_of(rest), ranges, deadline), effort):
            if answer is NoModel.UNSATISFIABLE:
                return answer
            if not isinstance(answer, NoModel):
                symbols = frozenset().union(*map(symbols_in, constraints))
                model = {each: fixed.get(each, answer.get(each, 0)) for each in symbols}
                if _satisfies(model, constraints):
                    return model
            if time.monotonic() >= deadline:
                break
        return NoModel.UNKNOWN

    def _attempts(self, query: _Query, effort: int) -> Iterator[Answer]:
        if not query.constraints:
            yield {}
        elif any(term.sort == FLOAT for term in query.terms):
            yield from self._with_doubles(query, effort)
        else:
            yield from self._with_integers(query, effort)

    def _with_integers(self, query: _Query, effort: int) -> Iterator[Answer]:
        if len(query.terms) <= _TINY_QUERY:
            yield _guesser(query)(_TINY_TRIES * len(query.terms))
        linear = not any(map(_is_nonlinear, query.terms))
        fields = sum(map(_is_field, query.terms))
        bitwise = fields >= _MANY_FIELDS or any(t.op in _BIT_OPERATIONS for t in query.terms)
        first = min(effort, _FIRST_EFFORT)
        if bitwise:
            yield from self._narrowed(query, min(effort, 4 * first), _WIDTHS[1:2])
        yield from self._relaxed(query, first)
        if not linear:
            yield _guesser(query)(_FIRST_GUESSING)
        yield from self._narrowed(query, min(effort // 4, _MOST_NARROW_EFFORT), _widths(query))
        if effort > first:
            yield from self._relaxed(
                query, effort if linear else min(effort, _MOST_NONLINEAR_EFFORT)
            )

    def _with_doubles(self, query: _Query, effort: int) -> Iterator[Answer]:
        guess = _guesser(query)
        yield guess(_FIRST_GUESSING)
        yield from self._relaxed(query, min(effort, _FIRST_EFFORT))
        # The branches that follow one computation would each take seconds to fail in the same way.
        circuit = frozenset(term for term in query.terms if term.op in _CIRCUIT_EFFORT)
        failures = self._failures[circuit]
        yield guess(min(effort // 4, _MOST_GUESSING >> min(failures, 2)))
        allowed = min(effort // 2, _MOST_FLOAT_EFFORT >> failures)
        if allowed >= sum(_CIRCUIT_EFFORT[term.op] for term in circuit):
            yield from self._narrowed(query, allowed, _widths(query)[-1:], "floats")
            self._failures[circuit] += allowed < effort // 2

    def _ask(self, query: _Query, terms: Sequence[Term], effort: int, theory: Theory) -> Answer:
        return self._backend.check(terms, max(effort, 1), query.deadline - time.monotonic(), theory)

    def _relaxed(self, query: _Query, effort: int) -> Iterator[Answer]:
        if len(self._relaxation.known) > _MOST_RELAXED:
            self._relaxation = Relaxation()
        relaxation = self._relaxation
        terms, stand_ins = relaxation.query(query.constraints)
        for _ in range(_MOST_REFINEMENTS):
            answer = self._ask(query, terms, effort, "integers")
            if isinstance(answer, NoModel):
                yield answer
                return
            yield relaxation.model(answer)
            if not (lemmas := relaxation.lemmas(stand_ins, answer)):
                return
            terms += lemmas

    def _narrowed(
        self, query: _Query, effort: int, widths: Sequence[int], theory: Theory = "bits"
    ) -> Iterator[Answer]:
        """Goes on to the exact width, if there is one. Stops at a width that is too hard."""
        pending = list(widths)
        while pending:
            width = pending.pop(0)
            narrowing = Narrowing(query.constraints, query.ranges, width, _constant_bits(query))
            answer = self._ask(query, narrowing.constraints, effort, theory)
            if answer is NoModel.UNKNOWN:
                return
            if not isinstance(answer, NoModel):
                yield narrowing.model(answer)
            elif narrowing.exact:
                yield answer
            if width < narrowing.enough <= _WIDEST:
                pending = sorted({narrowing.enough, *pending})


def _guesser(query: _Query) -> Callable[[int], Answer]:
    if not can_guess(query.terms):
        return lambda work: NoModel.UNKNOWN
    guesser = Guesser(query.constraints, query.terms, query.ranges)
    return lambda work: guesser.search(work // len(query.terms)) or NoModel.UNKNOWN


def _satisfies(model: dict[Term, int], constraints: Sequence[Term]) -> bool:
    value = Evaluator(model).value
    try:
        return all(value(term) for term in constraints)
    except NotEvaluable:
        return False


def _is_nonlinear(term: Term) -> bool:
    if term.op in ("int_mul", "int_floordiv", "int_mod"):
        return not term.args[1].is_constant
    return term.op in ("int_shl", "int_shr", "int_power")


def _is_field(term: Term) -> bool:
    """A few bits of a number. The integer theory is slow on many of these."""
    return term.op == "int_mod" and exponent_of(term.args[1]) is not None


def _constant_bits(query: _Query) -> int:
    sizes = (width_of(t.low, t.high) for t in query.terms if t.is_constant and t.sort == INT)
    return min(max(sizes, default=0) + 2, _WIDEST)


def _widths(query: _Query) -> list[int]:
    return sorted({*_WIDTHS, max(_constant_bits(query), _WIDTHS[-1])})


def _conjuncts(constraints: Sequence[Term]) -> list[Term]:
    found: dict[Term, None] = {}
    pending = list(reversed(constraints))
    while pending:
        term = pending.pop()
        if term.op == "and":
            pending += reversed(term.args)
        elif term is not TRUE:
            found[term] = None
    return list(found)


def _propagated(constraints: Sequence[Term]) -> tuple[list[Term], dict[Term, int], Ranges]:
    """Puts in the values of the symbols that can have only one, which often makes a query linear.
    Gives what is left, those values, and the ranges of other symbols."""
    rest = _conjuncts(constraints)
    fixed: dict[Term, int] = {}
    while True:
        ranges = _ranges(rest)
        single = {
            each: constant(low, each.sort) for each, (low, high) in ranges.items() if low >= high
        }
        if not single:
            return rest, fixed, ranges
        fixed |= {each: value.value for each, value in single.items()}
        rest = _conjuncts(replaced(rest, single))


def _ranges(conjuncts: Sequence[Term]) -> Ranges:
    ranges: dict[Term, tuple[int, int]] = {}
    for term in conjuncts:
        holds = term.op != "not"
        atom = term if holds else term.args[0]
        if len(atom.args) != 2 or atom.args[0].op != "symbol" or not atom.args[1].is_constant:
            continue
        subject, n = atom.args[0], atom.args[1].value
        low, high = ranges.get(subject, (subject.low, subject.high))
        if atom.op == "int_less":
            ranges[subject] = (low, min(high, n - 1)) if holds else (max(low, n), high)
        elif holds and (atom.op == "equal" or (atom.op == "float_same" and to_python(n))):
            ranges[subject] = max(low, n), min(high, n)
    return ranges
