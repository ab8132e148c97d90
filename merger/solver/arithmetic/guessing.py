"""Looks for a model by trying values: plain ones first, then a local search from the best.

It computes on Python's own numbers, several times faster than an `Evaluator`, and is seeded.
"""

from __future__ import annotations

import math
import operator
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from merger.solver.arithmetic.narrowing import Ranges
from merger.terms.numerics import OPERATIONS, NotEvaluable, at_rank, bits_of, rank_of, to_python
from merger.terms.term import BOOL, FLOAT, INT, Term, symbols_in

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **OPERATIONS,
    "not": operator.not_,
    "and": operator.and_,
    "or": operator.or_,
    "ite": lambda condition, then, otherwise: then if condition else otherwise,
    "equal": lambda a, b: bits_of(a) == bits_of(b) if type(a) is float else a == b,
}
_COMPARISONS = (
    *("equal", "int_less", "float_same", "float_less", "float_at_most"),
    *("mixed_less", "mixed_same"),
)
_PLAIN_INTEGERS = 0, 1, -1, 2, 3
_PLAIN_DOUBLES = 0.0, 1.0, 0.5, -1.0, 2.0, 0.25, 0.75, 0.1, 0.9, 0.4, 0.6, -0.5, 1.5, 3.0, 10.0
_ODD_DOUBLES = (
    *(-0.0, math.inf, -math.inf, math.nan, 1e16, -1e16, 1e-20, -1e-20, 1e200, 1e-200),
    *(sys.float_info.max, -sys.float_info.max, 5e-324, -5e-324),
)
_MOST_CONSTANTS = 16
_DEEPEST_DISTANCE = 6

_Move = dict[Term, Any]


def can_guess(terms: Sequence[Term]) -> bool:
    return all(term.op in _FUNCTIONS if term.args else _is_scalar(term) for term in terms)


def _is_scalar(term: Term) -> bool:
    return term.sort in (BOOL, INT, FLOAT)


class Guesser:
    """`terms` are all the parts of `constraints`, each after its own."""

    def __init__(self, constraints: Sequence[Term], terms: Sequence[Term], ranges: Ranges) -> None:
        self._constraints = constraints
        self._slots = slots = {term: index for index, term in enumerate(terms)}
        self._values: list[Any] = [None] * len(terms)
        self._steps: list[tuple[int, Callable[..., Any], Callable[[list[Any]], Any]]] = []
        self._held: _Move = {}
        self._constants: dict[int, list[Any]] = {INT: [], FLOAT: []}
        for slot, term in enumerate(terms):
            if len(term.args) > 1:
                fetch = operator.itemgetter(*[slots[arg] for arg in term.args])
                self._steps.append((slot, _FUNCTIONS[term.op], fetch))
            elif term.args:
                only = slice(slots[term.args[0]], slots[term.args[0]] + 1)
                self._steps.append((slot, _FUNCTIONS[term.op], operator.itemgetter(only)))
            elif term.is_constant:
                self._values[slot] = to_python(term.value) if term.sort == FLOAT else term.value
                self._constants.get(term.sort, []).append(self._values[slot])
            else:
                low, high = ranges.get(term, (0, 0))
                self._held[term] = 0.0 if term.sort == FLOAT else max(low, min(high, 0))
        self._cost, self._failing = math.inf, list(constraints)
        self._moves = self._all_moves()

    def search(self, tries: int) -> dict[Term, int] | None:
        """Goes on from where the last search ended."""
        for _ in range(tries if self._held else 1):
            trial = self._held | next(self._moves)
            try:
                failing = self._run(trial)
            except NotEvaluable:
                continue
            if not failing:
                return {s: bits_of(v) if s.sort == FLOAT else int(v) for s, v in trial.items()}
            if len(failing) < self._cost:
                cost = sum([1 + self._distance(term, True, _DEEPEST_DISTANCE) for term in failing])
                if cost < self._cost:
                    self._held, self._cost, self._failing = trial, cost, failing
        return None

    def _run(self, trial: _Move) -> list[Term]:
        values, slots = self._values, self._slots
        for symbol, value in trial.items():
            values[slots[symbol]] = value
        for slot, function, fetch in self._steps:
            values[slot] = function(*fetch(values))
        return [term for term in self._constraints if not values[slots[term]]]

    def _distance(self, term: Term, wanted: bool, depth: int) -> float:
        """Between 0 and 1: how far a condition is from having the wanted value."""
        values, slots = self._values, self._slots
        if bool(values[slots[term]]) == wanted:
            return 0.0
        if term.op == "not":
            return self._distance(term.args[0], not wanted, depth)
        if term.op in ("and", "or") and depth:
            parts = [self._distance(arg, wanted, depth - 1) for arg in term.args]
            return sum(parts) / 2 if (term.op == "and") == wanted else min(parts)
        if term.op not in _COMPARISONS:
            return 1.0
        a, b = values[slots[term.args[0]]], values[slots[term.args[1]]]
        if a != a or b != b:
            return 1.0
        if type(a) is float or type(b) is float:
            a, b = rank_of(_double(a)), rank_of(_double(b))
        size = math.log2(2 + abs(a - b))
        return size / (size + 64)

    def _all_moves(self) -> Iterator[_Move]:
        """Reads `_cost` to learn whether the last move was kept."""
        yield {}
        generator = random.Random(0)
        while True:
            for moves in self._plain_moves, self._constant_moves, self._steps_from:
                before = self._cost
                for symbol in self._suspects():
                    if any(symbol in symbols_in(term) for term in self._failing):
                        yield from ({symbol: value} for value in moves(symbol))
                if self._cost < before - 1e-3:
                    break
            else:
                self._cost = math.inf
                for _ in range(30):
                    yield {symbol: self._drawn(symbol, generator) for symbol in self._held}

    def _suspects(self) -> list[Term]:
        involved = frozenset().union(*map(symbols_in, self._failing))
        return [symbol for symbol in self._held if symbol in involved]

    def _plain_moves(self, symbol: Term) -> Sequence[Any]:
        if symbol.sort == BOOL:
            return [not self._held[symbol]]
        plain = _PLAIN_INTEGERS if symbol.sort == INT else _PLAIN_DOUBLES
        return [value for value in plain if value != self._held[symbol]]

    def _constant_moves(self, symbol: Term) -> Iterator[Any]:
        """Numbers from the query and from the other symbols, and their neighbours."""
        known = [
            *self._constants[INT][-_MOST_CONSTANTS:],
            *self._constants[FLOAT][-_MOST_CONSTANTS:],
        ]
        known += [self._held[other] for other in self._suspects()[:_MOST_CONSTANTS]]
        if symbol.sort == INT:
            whole = dict.fromkeys(n if type(n) is int else OPERATIONS["truncate"](n) for n in known)
            yield from (n + step for n in whole for step in (0, 1, -1))
        elif symbol.sort == FLOAT:
            doubles = dict.fromkeys(map(_double, known))
            yield from (y for x in doubles for y in (x, x + 1, x - 1, x / 2, x * 2, -x))
            yield from _ODD_DOUBLES
            yield from (math.nextafter(x, end) for x in doubles for end in (math.inf, -math.inf))

    def _steps_from(self, symbol: Term) -> Iterator[Any]:
        """Steps that halve, which close in on the solution of a monotonic equation."""
        if symbol.sort == BOOL:
            return
        for shift in range(62, -1, -1):
            for step in 1 << shift, -1 << shift:
                before, value = self._cost, self._held[symbol]
                if symbol.sort == INT:
                    yield value + step
                elif abs(rank := rank_of(value) + step) < rank_of(math.inf):
                    yield at_rank(rank)
                if self._cost < before:
                    break

    def _drawn(self, symbol: Term, generator: random.Random) -> Any:
        if symbol.sort == BOOL:
            return generator.random() < 0.5
        if symbol.sort == INT:
            return generator.randint(-3, 1 << generator.choice((2, 4, 8, 16, 64)))
        if generator.random() < 0.1:
            return generator.choice(_ODD_DOUBLES)
        return generator.randint(-8, 40) / 40 * generator.choice((1, 1, 1, 10, 1000))


def _double(n: float) -> float:
    return n if type(n) is float else float(OPERATIONS["from_int"](n))
