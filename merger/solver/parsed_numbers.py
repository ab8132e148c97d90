"""Solves for a number that was parsed from text, and writes its digits afterwards.

The circuit that reads digits is by far the largest part of most queries that hold one. A query that
has no model with the number left free has none at all. Otherwise the number's shortest form
nearly always gives one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations

from merger.solver import tuning
from merger.solver.backend import Answer, NoModel
from merger.terms import operators as op
from merger.terms.evaluate import satisfies
from merger.terms.rewrite import replaced, substitution
from merger.terms.term import BOOL, Term, constant, leaves, signed, symbol, symbols_in, symbols_of


def has_numerals(terms: Sequence[Term]) -> bool:
    """Whether they have any that are worth solving for."""
    whole = Term("all", BOOL, tuple(terms), None)
    return len(symbols_in(whole)) > tuning.FEW_TEXT_SYMBOLS and any(leaves(whole, "numeral"))


def solve(terms: Sequence[Term], ask: Callable[[Sequence[Term]], Answer]) -> Answer:
    """After UNKNOWN, only the whole circuit can tell."""
    numerals: dict[Term, Term] = {}

    def free(numeral: Term) -> Term:
        numerals[number := symbol(("number", len(numerals)), numeral.sort)] = numeral
        return number

    loose = list(map(substitution("numeral", free), terms))
    loose += (_fits(number, len(numeral.args) - 1) for number, numeral in numerals.items())
    answer = ask(loose)
    if isinstance(answer, NoModel):
        return answer
    # Simplification can leave one reading of a text in two forms, and a text may lack room.
    alike = [
        op.equal(a, b)
        for (a, first), (b, second) in combinations(numerals.items(), 2)
        if a.sort == b.sort and _start_alike(first.args[1:3], second.args[1:3])
    ]
    short = [op.between(number, 0, 9) for number in numerals]
    for extra in alike, [*alike, *short]:
        if isinstance(answer := ask([*loose, *extra]), NoModel):
            break
        values = {number: constant(answer.get(number, 0), number.sort) for number in numerals}
        texts = (_reads_as(numerals[each].args[1:], value) for each, value in values.items())
        if not isinstance(found := ask([*replaced(loose, values), *texts]), NoModel):
            model = {each: found.get(each, 0) for each in symbols_of(terms) if each.sort >= 0}
            if satisfies(model, terms):
                return model
    return NoModel.UNKNOWN


def _start_alike(first: Sequence[Term], second: Sequence[Term]) -> bool:
    """Judges by two letters of each text. A later line depends on all of an earlier one, but what
    its second letter adds to its first is its own."""
    a, b = symbols_in(first[0]), symbols_in(second[0])
    more = symbols_in(first[-1]) - a, symbols_in(second[-1]) - b
    apart = all(more) and more[0].isdisjoint(more[1])
    return bool(a and b) and (a <= b or b <= a) and not apart


def _fits(number: Term, length: int) -> Term:
    """What a text of this length can come to, unless that wraps round."""
    most = min(10**length, 1 << number.sort) - 1
    if most >> number.sort - 1:
        return constant(True, BOOL)
    return op.between(number, -(most // 10), most)


def _reads_as(text: Sequence[Term], value: Term) -> Term:
    digits = str(signed(value.low, value.sort)).encode()
    same = (op.equal(a, constant(b, a.sort)) for a, b in zip(text, digits, strict=False))
    ends = (op.not_(op.between(a, ord("0"), ord("9"))) for a in text[len(digits) :][:1])
    return op.all_of([*same, *ends])
