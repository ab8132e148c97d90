"""How much of a check goes to its search, and how much to native runs and the solver."""

from __future__ import annotations

import os

from merger.c.native import tuning
from merger.c.native.campaign import Campaign
from merger.debugger.limits import exceeds
from merger.engine.search import Search
from merger.engine.statistics import ended
from merger.engine.strategies.turns import Turns


class Shares:
    """A program is large if it has a fast executor, or once native runs have shown that it has many
    ways to go."""

    def __init__(self, campaign: Campaign, branch_goals: int) -> None:
        self._campaign, self._branch_goals = campaign, branch_goals
        self.is_large = bool(campaign.fast)
        self.turns = Turns(self._weights())
        self._kept, self._work_when_kept = 0, 0.0

    def is_stalled(self, patience: float) -> bool:
        """Whether native runs have long kept no input."""
        return self._campaign.work > tuning.STALLED_AFTER * self._work_when_kept + patience

    def update(self, search: Search) -> None:
        """Stalled runs may have seen all that there is. Then a search that gets through its paths
        quickly has its chance of a proof again."""
        kept, covered = self._campaign.kept, (search.goals.closed & self._branch_goals).bit_count()
        if not self.is_large and covered >= tuning.MANY_COVERED and kept >= tuning.MANY_KEPT:
            self.is_large = True
            self.turns.level()
        if kept > self._kept:
            self._kept, self._work_when_kept = kept, self._campaign.work
        weights = self.turns.weights = self._weights()
        if self.is_large and exceeds(os.getpid(), tuning.SEARCH_MEMORY):
            weights["search"] = 1e-9, 1e-9
        elif self.is_large and self.is_stalled(tuning.PATIENCE):
            pace = ended(search.statistics.paths) / max(self.turns.spent("search"), tuning.TURN)
            weight = max(weights["search"][0], min(1, pace / tuning.PROMISING_PACE))
            weights["search"] = weight, weight

    def _weights(self) -> dict[str, tuple[float, float]]:
        if self.is_large:
            weights = dict(tuning.LARGE_SHARES)
            if not self._campaign.fast:
                weights["checking"] = weights.pop("fast")
            return weights
        most, least = tuning.SMALL_SHARES["checking"]
        by_size = most * min(1, self._branch_goals.bit_count() / tuning.MANY_BRANCHES)
        return {**tuning.SMALL_SHARES, "checking": (most, max(least, by_size))}
