"""The values that a small symbol, such as a byte of input, can still have: a set, as a bit mask.

Most decisions of a parser look at one byte. Sets settle those exactly, with no solver, and make
the other conditions smaller: once the length of the input is known to exceed 5, the choice between
byte 5 and the end of the input is just that byte.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from merger.solver import tuning
from merger.solver.backend import Answer, NoModel
from merger.solver.choices import Choices
from merger.terms import operators as op
from merger.terms.evaluate import BINARY, Evaluator, NotEvaluable
from merger.terms.rewrite import rebuild
from merger.terms.term import (
    BOOL,
    FALSE,
    TRUE,
    Term,
    constant,
    few_symbols_in,
    signed,
    symbols_in,
    symbols_of,
)


@dataclass(frozen=True, slots=True)
class Reduced:
    """A condition, as it is on one path: `allowed` values for some symbols, and the `rest`.

    The two are equivalent as long as no symbol has a value that `excluded` names.
    """

    allowed: Mapping[Term, int]
    rest: tuple[Term, ...]
    excluded: Mapping[Term, int]


UNCONDITIONAL = Reduced({}, (), {})


def every_value(symbol: Term) -> int:
    return (1 << (1 << (symbol.sort or 1))) - 1


def values_outside(symbol: Term, values: int) -> list[int]:
    return [value for value in range(1 << (symbol.sort or 1)) if not values >> value & 1]


def conjuncts(term: Term) -> Iterator[Term]:
    pending, seen = [term], {TRUE}
    while pending:
        if (term := pending.pop()) in seen:
            continue
        seen.add(term)
        if term.op == "and":
            pending += reversed(term.args)
        elif term.op == "not" and term.args[0].op == "or":
            pending += map(op.not_, reversed(term.args[0].args))
        else:
            yield term


class ValueSets:
    """Works out conditions on one small symbol for all its values at once, and remembers them."""

    def __init__(self) -> None:
        self._sets: dict[Term, tuple[Term, int] | None] = {}
        self._columns: dict[Term, Sequence[int]] = {}
        self._conditions: dict[tuple[Term, int], Term] = {}
        self._choices = Choices()

    def of(self, condition: Term) -> tuple[Term, int] | None:
        """The only symbol of a condition, if it is small, and the values for which it holds."""
        symbols = few_symbols_in(condition)
        if not symbols or len(symbols) != 1 or condition.numeric:
            return None
        if condition not in self._sets:
            (symbol,) = symbols
            if not 0 <= symbol.sort <= tuning.WIDEST_SET:
                return None
            if len(self._columns) > tuning.MOST_CACHED_COLUMNS:
                for kept in self._sets, self._columns, self._conditions:
                    kept.clear()
            try:
                column = self._column(condition, symbol, tuning.DEEPEST_SET)
                self._sets[condition] = symbol, sum(bit << at for at, bit in enumerate(column))
            except NotEvaluable:
                self._sets[condition] = None
        return self._sets[condition]

    def condition(self, symbol: Term, values: int) -> Term:
        """That the symbol has one of these values."""
        if (symbol, values) not in self._conditions:
            runs = re.finditer("1+", f"{values:b}"[::-1])
            term = op.any_of(_within(symbol, run.start(), run.end() - 1) for run in runs)
            self._conditions[symbol, values] = term
            if not term.is_constant:
                self._sets[term] = symbol, values
        return self._conditions[symbol, values]

    def reduce(self, condition: Term, domains: Mapping[Term, int]) -> Reduced:
        """`domains` holds the values that the path leaves to the symbols that it has narrowed."""
        if (opened := self._choices.opened(condition)) is condition:
            return self._reduce(condition, domains)
        best = self._reduce(opened, domains, is_opened=True)
        if not best.rest:
            return best
        # Unless the sets gain by it, z3 is better off with the choices as they were.
        plain = self._reduce(condition, domains)
        gains = _count_symbols(best.rest) < _count_symbols(plain.rest)
        return best if gains or len(best.allowed) > len(plain.allowed) else plain

    def _reduce(
        self, condition: Term, domains: Mapping[Term, int], is_opened: bool = False
    ) -> Reduced:
        """Opening makes parts that the path has long decided. They go, or an answer would choose
        their symbols anew, and cut a text short for no reason."""
        allowed: dict[Term, int] = {}
        rest: list[Term] = []
        simplifier = _Simplifier(self, domains)
        simplified = simplifier.apply if is_opened else simplifier.inside
        for whole in conjuncts(condition):
            for part in conjuncts(simplified(whole)):
                if known := self.of(part):
                    allowed[known[0]] = allowed.get(known[0], -1) & known[1]
                else:
                    rest.append(part)
        return Reduced(allowed, tuple(rest), simplifier.excluded)

    def solve(self, constraints: Sequence[Term]) -> Answer | None:
        """None if the sets alone do not settle it."""
        allowed: dict[Term, int] = {}
        exact = True
        for constraint in constraints:
            if known := self.of(constraint):
                symbol, values = known
                allowed[symbol] = allowed.get(symbol, -1) & values
                if not allowed[symbol]:
                    return NoModel.UNSATISFIABLE
            else:
                exact = False
        return {symbol: least(values) for symbol, values in allowed.items()} if exact else None

    def _column(self, term: Term, symbol: Term, depth: int) -> Sequence[int]:
        """The term's value for each value of the symbol."""
        every = range(1 << (symbol.sort or 1))
        if term is symbol:
            return every
        if term.is_constant:
            return [term.low] * len(every)
        if not symbols_in(term):
            return [Evaluator({}).value(term)] * len(every)
        if term not in self._columns:
            if not depth:
                raise NotEvaluable
            column = None
            if all(arg.sort >= 0 for arg in term.args):
                column = _combined(term, [self._column(a, symbol, depth - 1) for a in term.args])
            self._columns[term] = column or [Evaluator({symbol: n}).value(term) for n in every]
        return self._columns[term]


def _count_symbols(terms: Sequence[Term]) -> int:
    return len(symbols_of(terms))


def _combined(term: Term, columns: Sequence[Sequence[int]]) -> Sequence[int] | None:
    ones, bits = (1 << (term.sort or 1)) - 1, term.args[0].sort
    match term.op, columns:
        case "zext", (a,):
            return a
        case "sext", (a,):
            return [signed(n, bits) & ones for n in a]
        case "extract", (a,):
            return [n >> term.value & ones for n in a]
        case "not", (a,):
            return [n ^ 1 for n in a]
        case "ite", (c, a, b):
            return [x if holds else y for holds, x, y in zip(c, a, b, strict=True)]
        case "concat", (a, b):
            return [x << term.args[1].sort | y for x, y in zip(a, b, strict=True)]
        case name, (a, b) if apply := BINARY.get({"and": "bitand", "or": "bitor"}.get(name, name)):
            return [apply(x, y, bits) & ones for x, y in zip(a, b, strict=True)]
    return None


def _within(symbol: Term, low: int, high: int) -> Term:
    if low == high:
        return op.equal(symbol, constant(low, symbol.sort))
    return op.between(symbol, low, high) if symbol.sort else TRUE


def least(values: int) -> int:
    return (values & -values).bit_length() - 1


class _Simplifier:
    """Puts constants for what the domains decide, and notes which values that rules out."""

    def __init__(self, sets: ValueSets, domains: Mapping[Term, int]) -> None:
        self._sets, self._domains = sets, domains
        self._done: dict[Term, Term] = {}
        self.excluded: dict[Term, int] = {}

    def inside(self, condition: Term) -> Term:
        """A condition on one symbol stays even if it is decided: it may make the best core."""
        if not self._affects(condition) or self._sets.of(condition):
            return condition
        if condition.op == "not":
            return op.not_(self.inside(condition.args[0]))
        return rebuild(condition, self.apply) if condition.args else condition

    def _affects(self, term: Term) -> bool:
        return bool(self._domains) and not self._domains.keys().isdisjoint(symbols_in(term))

    def apply(self, term: Term) -> Term:
        result = self._done.get(term)
        if result is None:
            result = term
            if self._affects(term):
                if term.args and not (term.sort == BOOL and self._sets.of(term)):
                    result = rebuild(term, self.apply)
                result = self._decided(result)
            self._done[term] = result
        return result

    def _decided(self, term: Term) -> Term:
        if term.sort == BOOL and (known := self._sets.of(term)):
            symbol, values = known
            if (domain := self._domains.get(symbol)) is None:
                return term
            for verdict, otherwise in (FALSE, values), (TRUE, every_value(symbol) & ~values):
                if not domain & otherwise:
                    self.excluded[symbol] = self.excluded.get(symbol, 0) | otherwise
                    return verdict
        return term
