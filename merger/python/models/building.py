"""Terms over many operands. They are balanced, since the engine walks terms recursively."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from merger.terms import integers
from merger.terms import operators as op
from merger.terms.integers import ZERO, number
from merger.terms.term import FALSE, TRUE, Term

_T = TypeVar("_T")


def _balanced(combine: Callable[[_T, _T], _T], parts: Sequence[_T]) -> _T:
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return combine(_balanced(combine, parts[:half]), _balanced(combine, parts[half:]))


def _joined(combine: Callable[[Term, Term], Term], neutral: Term, terms: Iterable[Term]) -> Term:
    parts = []
    for term in terms:
        if not term.is_constant:
            parts.append(term)
        elif term is not neutral:
            return term
    return _balanced(combine, parts or [neutral])


def every(terms: Iterable[Term]) -> Term:
    return _joined(op.and_, TRUE, terms)


def some(terms: Iterable[Term]) -> Term:
    return _joined(op.or_, FALSE, terms)


def total(terms: Iterable[Term]) -> Term:
    return _balanced(integers.add, list(terms) or [ZERO])


def first(cases: Iterable[tuple[Term, Term]], default: Term) -> Term:
    """The value of the first case whose condition holds."""

    def either(a: tuple[Term, Term], b: tuple[Term, Term]) -> tuple[Term, Term]:
        return op.or_(a[0], b[0]), op.ite(a[0], a[1], b[1])

    possible = [case for case in cases if case[0] is not FALSE]
    return _balanced(either, [*possible, (TRUE, default)])[1]


def select(key: Term, starts: Sequence[int], values: Sequence[Term]) -> Term:
    """The value that belongs to the last start at or below `key`. The starts ascend."""

    def either(a: tuple[int, Term], b: tuple[int, Term]) -> tuple[int, Term]:
        return a[0], op.ite(integers.less(key, number(b[0])), a[1], b[1])

    return _balanced(either, list(zip(starts, values, strict=True)))[1]


def same(a: Sequence[Term], b: Sequence[Term]) -> Term:
    return every(map(op.equal, a, b)) if len(a) == len(b) else FALSE


def is_char(term: Term, char: str) -> Term:
    return op.equal(term, number(ord(char)))


def plus(term: Term, step: int) -> Term:
    return integers.add(term, number(step))


def within(term: Term, low: int, high: int) -> Term:
    """Gives bounds to a term that keeps to them wherever its value matters."""
    if low <= term.low and term.high <= high:
        return term
    low, high = max(low, min(term.low, high)), min(high, max(term.high, low))
    return plus(integers.bounded(plus(term, -low), number(high - low)), low)


def at_least(term: Term, low: int) -> Term:
    return op.ite(integers.less(term, number(low)), number(low), term)


def is_negative(term: Term) -> Term:
    return integers.less(term, ZERO)


def bit_field(term: Term, start: int, bits: int) -> Term:
    return integers.mod(integers.floordiv(term, number(1 << start)), number(1 << bits))
