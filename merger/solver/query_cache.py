"""The counterexample cache: what earlier answers say about a query that was never asked.

A query that holds an unsatisfiable one is unsatisfiable. A model of a larger query is one of this,
and a model of a similar query often is. The last term of a query is its goal.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence

from merger.solver import tuning
from merger.solver.backend import Answer, NoModel
from merger.terms.evaluate import satisfies
from merger.terms.term import Term, symbols_in


class QueryCache:
    def __init__(self) -> None:
        self._exact: dict[frozenset[Term], tuple[Answer, int]] = {}
        self._by_goal: dict[Term, deque[frozenset[Term]]] = defaultdict(
            lambda: deque(maxlen=tuning.QUERIES_PER_GOAL)
        )

    def __contains__(self, query: frozenset[Term]) -> bool:
        return query in self._exact

    def add(self, terms: Sequence[Term], answer: Answer, effort: int) -> None:
        if len(self._exact) >= tuning.MOST_CACHED_QUERIES:
            self._exact.clear()
            self._by_goal.clear()
        self._exact[query := frozenset(terms)] = answer, effort
        if answer is not NoModel.UNKNOWN:
            self._by_goal[terms[-1]].appendleft(query)

    def find(self, terms: Sequence[Term], effort: int) -> Answer | None:
        """UNKNOWN only if this very query has had as much effort."""
        query = frozenset(terms)
        answer, spent = self._exact.get(query, (NoModel.UNKNOWN, 0))
        if answer is not NoModel.UNKNOWN or effort <= spent:
            return answer
        for term in terms:
            for other in self._by_goal.get(term, ()):
                if other <= query and self._exact[other][0] is NoModel.UNSATISFIABLE:
                    return NoModel.UNSATISFIABLE
        return self._old_model(terms, query)

    def _old_model(self, terms: Sequence[Term], query: frozenset[Term]) -> Answer | None:
        earlier = ((other, self._exact[other][0]) for other in self._by_goal.get(terms[-1], ()))
        models = [(query - other, model) for other, model in earlier if isinstance(model, dict)]
        models.sort(key=lambda pair: len(pair[0]))
        for unchecked, model in models[: tuning.MODELS_TRIED]:
            if satisfies(model, unchecked):
                symbols = frozenset().union(*map(symbols_in, terms))
                return {each: model.get(each, 0) for each in symbols if each.sort >= 0}
        return None
