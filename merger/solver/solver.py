"""The solver as the search sees it: trivial answers, value sets, a cache, then z3."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from merger.solver import parsed_numbers, tuning
from merger.solver.arithmetic.solving import Arithmetic
from merger.solver.backend import Answer, Backend, NoModel
from merger.solver.domains import ValueSets
from merger.solver.equivalence_classes import EquivalenceClasses
from merger.solver.query_cache import QueryCache
from merger.solver.transcript import Transcript
from merger.solver.tuning import FULL_EFFORT
from merger.terms.term import FALSE, TRUE, Term, symbols_in


class OutOfTime(Exception):
    pass


class Solver:
    """`deadline` is a reading of `time.monotonic`."""

    def __init__(self, deadline: float = float("inf"), emit_smt: str | None = None) -> None:
        self.transcript = Transcript(emit_smt) if emit_smt else None
        self.value_sets = ValueSets()
        self._classes = EquivalenceClasses(self.value_sets)
        self._backend = Backend(self.transcript)
        self._arithmetic = Arithmetic(self._backend)
        self._cache = QueryCache()
        self._deadline = deadline
        self.seconds = 0.0
        self.queries = self.cache_hits = self.calls = self.work = 0
        """`work` is a rough measure of time that is the same on every run."""
        self.outcomes: Counter[NoModel | None] = Counter()
        """Of the calls. None stands for any model."""
        self.guesses_first = 0
        """How much `queries.decide` has come to favour exact queries over small ones."""
        self._longest = tuning.LONGEST_QUERY
        self._pay: Callable[[float], None] | None = None

    def ration(
        self, seconds: float, pay: Callable[[float], None] | None = None, memory: int = 0
    ) -> None:
        """For a solver that must not keep others waiting: z3's effort does not count all that it
        does. With `pay`, a query that runs out of `seconds` is asked again with ever more, each
        time after `pay` has been told how many. `memory` is in MiB."""
        self._longest, self._pay = min(seconds, tuning.LONGEST_QUERY), pay
        self._backend.memory = memory

    def solve(self, constraints: Iterable[Term], effort: int = FULL_EFFORT) -> Answer:
        """Values for the symbols in `constraints`, which hold no versions. Do not change them."""
        terms = [term for term in dict.fromkeys(constraints) if term is not TRUE]
        if FALSE in terms or not terms:
            return NoModel.UNSATISFIABLE if terms else {}
        self.queries += 1
        self.work += 1
        if (settled := self.value_sets.solve(terms)) is not None:
            return settled
        if (known := self._cache.find(terms, effort)) is not None:
            self.cache_hits += 1
            return known
        answer: Answer = NoModel.UNKNOWN
        if has_numerals := parsed_numbers.has_numerals(terms):
            answer = parsed_numbers.solve(terms, lambda loose: self.solve(loose, effort))
        if answer is NoModel.UNKNOWN and (not has_numerals or effort == FULL_EFFORT):
            answer = self._ask(terms, effort)
        self._cache.add(terms, answer, effort)
        return answer

    def is_cached(self, constraints: Sequence[Term]) -> bool:
        return frozenset(constraints) - {TRUE} in self._cache or (
            self.value_sets.solve(constraints) is not None
        )

    def _ask(self, terms: Sequence[Term], effort: int) -> Answer:
        seconds, started = self._longest, time.monotonic()
        while (answer := self._call(terms, effort, seconds)) is NoModel.UNKNOWN and self._pay:
            if time.monotonic() - started < seconds:
                break
            self._pay(seconds := 4 * seconds)
            seconds, started = max(seconds, self._longest), time.monotonic()
        return answer

    def _call(self, terms: Sequence[Term], effort: int, seconds: float) -> Answer:
        self.work += tuning.CALL_WORK + sum(len(symbols_in(term)) for term in terms)
        numeric = any(term.numeric for term in terms)

        def check(seconds: float) -> Answer:
            plain = [term if term.numeric else self._classes.apply(term) for term in terms]
            return (self._arithmetic if numeric else self._backend).check(plain, effort, seconds)

        return self.call(check, seconds)

    def call(self, check: Callable[[float], Answer], seconds: float) -> Answer:
        """Counts and times a call to a solver, which is told how many seconds it has."""
        started = time.monotonic()
        self.calls += 1
        try:
            answer = check(min(seconds, self._deadline - started))
        finally:
            self.seconds += time.monotonic() - started
        self.outcomes[answer if isinstance(answer, NoModel) else None] += 1
        if answer is NoModel.UNKNOWN and time.monotonic() >= self._deadline:
            raise OutOfTime
        return answer


def connected(
    seeds: frozenset[Any],
    terms: Sequence[Term],
    symbols: Callable[[Term], frozenset[Any]] = symbols_in,
) -> list[Term]:
    """The terms that share a symbol with `seeds`, directly or through each other, in order."""
    reached, chosen = set(seeds), set()
    grew = True
    while grew:
        grew = False
        for term in reversed(terms):
            if term not in chosen and not reached.isdisjoint(symbols(term)):
                chosen.add(term)
                reached |= symbols(term)
                grew = True
    return [term for term in terms if term in chosen]
