"""What a path says of the row alone, whatever the other parameters are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from merger.database.sql.translation import flattened
from merger.database.symbols import is_stored, parameters_in
from merger.terms import integers
from merger.terms.integers import ONE, ZERO, number
from merger.terms.term import INT, TRUE, Term, symbols_in, symbols_of

_MOST_PAIRS = 64
"""Each elimination can square the number of bounds. Dropping some only lets more rows through."""


def without_parameters(conditions: Sequence[Term]) -> list[Term]:
    """Conditions that these imply. A parameter that is only compared is eliminated by pairing its
    lower bounds with its upper ones, as Fourier and Motzkin do. Any other use of it is dropped."""
    kept: list[Term] = []
    sums: list[Term] = []
    for condition in conditions:
        for part in flattened(condition, "and") if parameters_in(condition) else [condition]:
            if parameters_in(part):
                sums += _at_most_zero(part)
            else:
                kept.append(part)
    for parameter in [each for each in symbols_of(sums) if not is_stored(each)]:
        split = [found for total in sums if (found := _linear(total, parameter))]
        lower = [(-factor, rest) for factor, rest in split if factor < 0]
        upper = [(factor, rest) for factor, rest in split if factor > 0]
        sums = [rest for factor, rest in split if not factor] + [
            integers.add(integers.mul(low, number(b)), integers.mul(high, number(a)))
            for a, low in lower
            for b, high in upper
        ][:_MOST_PAIRS]
    implied = (integers.at_most(total, ZERO) for total in sums)
    return kept + [each for each in dict.fromkeys(implied) if each is not TRUE]


def _at_most_zero(condition: Term) -> Iterator[Term]:
    inner = condition.args[0] if condition.op == "not" else condition
    if inner.op not in ("int_less", "equal") or inner.args[0].sort != INT:
        return
    difference = integers.sub(*inner.args)
    if inner.op == "int_less":
        yield integers.add(difference, ONE) if inner is condition else integers.neg(difference)
    elif inner is condition:
        yield from (difference, integers.neg(difference))


def _linear(term: Term, parameter: Term) -> tuple[int, Term] | None:
    """`term` as a multiple of the parameter and a rest."""
    if term is parameter or parameter not in symbols_in(term):
        return (1, ZERO) if term is parameter else (0, term)
    if term.op == "int_add":
        a, b = (_linear(part, parameter) for part in term.args)
        return (a[0] + b[0], integers.add(a[1], b[1])) if a and b else None
    if term.op == "int_mul" and (scale := term.args[1]).is_constant:
        a = _linear(term.args[0], parameter)
        return (a[0] * scale.low, integers.mul(a[1], scale)) if a else None
    return None
