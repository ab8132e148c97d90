"""The solver as the search sees it: trivial answers, then a cache, then z3."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence

from merger.engine.backend import Answer, Backend, NoModel
from merger.engine.terms import FALSE, TRUE, Term, symbols_in

QUERY_SECONDS = 10.0
_MOST_CACHED = 100_000


class OutOfTime(Exception):
    pass


class Solver:
    """`deadline` is a reading of `time.monotonic`."""

    def __init__(self, deadline: float = float("inf")) -> None:
        self._backend = Backend()
        self._cache: dict[frozenset[Term], Answer] = {}
        self._deadline = deadline
        self.seconds = 0.0
        self.queries = self.calls = 0

    def solve(self, constraints: Iterable[Term], seconds: float = QUERY_SECONDS) -> Answer:
        """Values for the symbols in `constraints`, which hold no versions. Do not change them."""
        terms = [term for term in dict.fromkeys(constraints) if term is not TRUE]
        if FALSE in terms or not terms:
            return NoModel.UNSATISFIABLE if terms else {}
        self.queries += 1
        key = frozenset(terms)
        answer = self._cache.get(key)
        if answer is None:
            answer = self._ask(terms, seconds)
            if len(self._cache) >= _MOST_CACHED:
                self._cache.clear()
            if answer is not NoModel.UNKNOWN or seconds >= QUERY_SECONDS:
                self._cache[key] = answer
        return answer

    def knows(self, constraints: Iterable[Term]) -> bool:
        return frozenset(constraints) - {TRUE} in self._cache

    def _ask(self, terms: Sequence[Term], seconds: float) -> Answer:
        started = time.monotonic()
        self.calls += 1
        try:
            answer = self._backend.check(terms, max(0.0, min(seconds, self._deadline - started)))
        finally:
            self.seconds += time.monotonic() - started
        if answer is NoModel.UNKNOWN and time.monotonic() >= self._deadline:
            raise OutOfTime
        return answer


def connected(seeds: frozenset[Term], terms: Sequence[Term]) -> list[Term]:
    """The terms that share a symbol with `seeds`, directly or through each other, in order."""
    reached, chosen = set(seeds), set()
    grew = True
    while grew:
        grew = False
        for term in reversed(terms):
            if term not in chosen and not reached.isdisjoint(symbols_in(term)):
                chosen.add(term)
                reached |= symbols_in(term)
                grew = True
    return [term for term in terms if term in chosen]
