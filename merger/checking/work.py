"""How much a check's searches did, for `--stats`."""

from __future__ import annotations

from dataclasses import astuple, dataclass, replace
from typing import TYPE_CHECKING

from merger.findings.joined import Joined

if TYPE_CHECKING:
    from merger.engine.search import Search


@dataclass(frozen=True)
class Work:
    """A query is settled by value sets, answered from the cache, or passed on as a call."""

    runs: int = 0
    solver_queries: int = 0
    cache_hits: int = 0
    solver_calls: int = 0
    satisfiable: int = 0
    """This and the next two count the answers to calls."""
    unsatisfiable: int = 0
    unknown: int = 0
    divergences: int = 0
    path_conditions: int = 0
    """One for each path that ended."""
    conjuncts: int = 0
    """In all of the path conditions."""
    most_conjuncts: int = 0

    @staticmethod
    def of(search: Search) -> Work:
        from merger.solver.backend import NoModel

        solver, sizes = search.solver, search.statistics.condition_sizes
        return Work(
            runs=search.statistics.runs,
            solver_queries=solver.queries,
            cache_hits=solver.cache_hits,
            solver_calls=solver.calls,
            satisfiable=solver.outcomes[None],
            unsatisfiable=solver.outcomes[NoModel.UNSATISFIABLE],
            unknown=solver.outcomes[NoModel.UNKNOWN],
            divergences=search.statistics.divergences,
            path_conditions=sizes.total(),
            conjuncts=sum(size * paths for size, paths in sizes.items()),
            most_conjuncts=max(sizes, default=0),
        )

    def __add__(self, other: Work) -> Work:
        sums = Work(*map(sum, zip(astuple(self), astuple(other), strict=True)))
        return replace(sums, most_conjuncts=max(self.most_conjuncts, other.most_conjuncts))

    @property
    def cache_hit_rate(self) -> float:
        """Of the queries that value sets did not settle."""
        return self.cache_hits / max(self.cache_hits + self.solver_calls, 1)

    @property
    def mean_conjuncts(self) -> float:
        return self.conjuncts / max(self.path_conditions, 1)


def joined_in(search: Search) -> Joined:
    done = search.statistics
    if done.joined is None:
        return Joined()
    branches = frozenset(side for side in done.joined if isinstance(side, int))
    regions = 1 + len(done.smaller_regions)
    return Joined(
        regions, int(search.is_settled), branches, done.joined_runs, tuple(done.side_exits)
    )
