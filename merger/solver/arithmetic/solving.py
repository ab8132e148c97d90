"""Solves queries with INTs or FLOATs in them, by the cheapest means that works.

guessing      finds most models without z3
relaxation    z3's integer theory: exact for linear queries, and the source of most refutations
narrowing     bit-vectors of growing width, as in PyExZ3: refutes only at a width that is exact.
              Its floats are then those of any other query, and go to `bit_blasting`.

A model counts only once the evaluator has confirmed it.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from merger.solver import tuning
from merger.solver.arithmetic import bit_blasting
from merger.solver.arithmetic.guessing import Guesser
from merger.solver.arithmetic.narrowing import Narrowing, Ranges, exponent_of, width_of
from merger.solver.arithmetic.relaxation import Relaxation
from merger.solver.backend import Answer, Backend, NoModel
from merger.solver.domains import conjuncts
from merger.terms.evaluate import satisfies
from merger.terms.floats import to_python
from merger.terms.ieee import FORMATS
from merger.terms.rewrite import replaced
from merger.terms.term import BOOL, FALSE, FLOAT, INT, Term, constant, parts_of, symbols_of


class Arithmetic:
    def __init__(self, backend: Backend) -> None:
        self.backend, self.relaxation = backend, Relaxation()
        self.failures: Counter[frozenset[Term]] = Counter()
        """How often z3 has given up on these operations on floats, with all the effort allowed."""

    def check(self, constraints: Sequence[Term], effort: int, seconds: float) -> Answer:
        if all(term.sort < INT for term in parts_of(constraints)):
            return bit_blasting.check(self.backend, constraints, effort, seconds)
        if len(self.relaxation.known) > tuning.MOST_CACHED_TERMS:
            self.relaxation = Relaxation()
        query = _Query(self, constraints, time.monotonic() + seconds)
        for answer in query.attempts(effort):
            if answer is NoModel.UNSATISFIABLE:
                return answer
            if not isinstance(answer, NoModel):
                values = answer | query.fixed
                model = {each: values.get(each, 0) for each in symbols_of(constraints)}
                if satisfies(model, constraints):
                    return model
            if query.seconds <= 0:
                break
        return NoModel.UNKNOWN


class _Query:
    def __init__(self, solver: Arithmetic, constraints: Sequence[Term], deadline: float) -> None:
        self._backend, self._relaxation = solver.backend, solver.relaxation
        self._failures, self._deadline = solver.failures, deadline
        self._constraints, self.fixed, self._ranges = _propagated(constraints)
        self._terms = parts_of(self._constraints)
        self._has_floats = any(term.sort == FLOAT for term in self._terms)

    @property
    def seconds(self) -> float:
        return self._deadline - time.monotonic()

    def attempts(self, effort: int) -> Iterator[Answer]:
        if FALSE in self._constraints or not self._terms:
            return iter([NoModel.UNSATISFIABLE if self._terms else {}])
        return self._with_floats(effort) if self._has_floats else self._with_integers(effort)

    def _with_floats(self, effort: int) -> Iterator[Answer]:
        yield self._guessed(tuning.FIRST_GUESSING // len(self._terms))
        yield from self._relaxed(min(effort, tuning.FIRST_EFFORT))
        # The branches that follow one computation would each take seconds to fail in the same way.
        circuit = frozenset(filter(bit_blasting.is_costly, self._terms))
        failures = self._failures[circuit]
        work = min(effort // 10, tuning.LONG_GUESSING >> min(failures, 2))
        yield self._guessed(work // len(self._terms))
        allowed = min(effort // 2, tuning.MOST_MIXED_EFFORT >> 2 * failures)
        yield from self._narrowed(allowed, self._widths()[-1:])
        self._failures[circuit] += allowed < effort // 2

    def _with_integers(self, effort: int) -> Iterator[Answer]:
        terms, first = self._terms, min(effort, tuning.FIRST_EFFORT)
        is_bitwise = any(term.op in ("int_and", "int_or", "int_xor") for term in terms)
        if len(terms) <= tuning.TINY_QUERY:
            yield self._guessed(tuning.TINY_TRIES)
        if is_bitwise or sum(map(_is_field, terms)) >= tuning.MANY_FIELDS:
            yield from self._narrowed(min(effort, 4 * first), tuning.WIDTHS[1:2])
        yield from self._relaxed(first)
        if nonlinear := any(map(_is_nonlinear, terms)):
            yield self._guessed(tuning.SOME_GUESSING // len(terms))
        yield from self._narrowed(min(effort // 4, tuning.MOST_NARROW_EFFORT), self._widths())
        if effort > first:
            most = tuning.MOST_NONLINEAR_EFFORT if nonlinear else effort
            yield from self._relaxed(min(effort, most))

    def _guessed(self, tries: int) -> Answer:
        return next(self._guesser.search(tries) if self._guesser else iter(()), NoModel.UNKNOWN)

    @cached_property
    def _guesser(self) -> Guesser | None:
        """Queries with bit-vectors are left to z3."""
        if any(term.sort not in (BOOL, INT, FLOAT) for term in self._terms):
            return None
        symbols = {term: FORMATS.get(term.sort) for term in self._terms if term.op == "symbol"}
        ranges = self._ranges.items()
        start = {each: max(low, min(high, 0)) for each, (low, high) in ranges if each.sort == INT}
        return Guesser(self._constraints, self._terms, symbols, start)

    def _relaxed(self, effort: int) -> Iterator[Answer]:
        terms, stand_ins = self._relaxation.query(self._constraints)
        for _ in range(tuning.MOST_REFINEMENTS):
            answer = self._backend.check(terms, effort, self.seconds, "integers")
            if isinstance(answer, NoModel):
                yield answer
                return
            yield self._relaxation.model(answer)
            if not (lemmas := self._relaxation.lemmas(stand_ins, answer)):
                return
            terms += lemmas

    @cached_property
    def _constant_bits(self) -> int:
        sizes = (width_of(t.low, t.high) for t in self._terms if t.is_constant and t.sort == INT)
        return min(max(sizes, default=0) + 2, tuning.WIDEST)

    def _widths(self) -> list[int]:
        return sorted({*tuning.WIDTHS, max(self._constant_bits, tuning.WIDTHS[-1])})

    def _narrowed(self, effort: int, widths: Sequence[int]) -> Iterator[Answer]:
        """Goes on to the exact width, if there is one. Stops at a width that is too hard."""
        check = bit_blasting.check if self._has_floats else Backend.check
        pending = list(widths)
        while pending:
            width = pending.pop(0)
            narrowing = Narrowing(self._constraints, self._ranges, width, self._constant_bits)
            answer = check(self._backend, narrowing.constraints, effort, self.seconds)
            if answer is NoModel.UNKNOWN:
                return
            if not isinstance(answer, NoModel):
                yield narrowing.model(answer)
            elif narrowing.exact:
                yield answer
            if width < narrowing.enough <= tuning.WIDEST:
                pending = sorted({narrowing.enough, *pending})


def _is_nonlinear(term: Term) -> bool:
    if term.op in ("int_mul", "int_floordiv", "int_mod"):
        return not term.args[1].is_constant
    return term.op in ("int_shl", "int_shr", "int_power")


def _is_field(term: Term) -> bool:
    """A few bits of a number. The integer theory is slow on many of these."""
    return term.op == "int_mod" and exponent_of(term.args[1]) is not None


def _conjuncts(constraints: Sequence[Term]) -> list[Term]:
    return list(dict.fromkeys(part for term in constraints for part in conjuncts(term)))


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


def _ranges(constraints: Sequence[Term]) -> Ranges:
    ranges: dict[Term, tuple[int, int]] = {}
    for term in constraints:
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
