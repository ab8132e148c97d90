"""What a search has done so far."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field

from merger.engine.tree import Node, Outcome


@dataclass
class Statistics:
    paths: Counter[Outcome] = field(default_factory=Counter)
    condition_sizes: Counter[int] = field(default_factory=Counter)
    """How many paths ended with each number of conjuncts."""
    runs: int = 0
    divergences: int = 0
    work: int = 0
    """Stands in for time, so that a search repeats. Adding a node to the tree is one unit."""
    steps: int = 0
    joined: Collection[Hashable] | None = None
    """The branches that have been joined, once joining has begun."""
    smaller_regions: set[Hashable] = field(default_factory=set)
    """Those that a path has come to and joined."""
    joining_seconds: float = 0.0
    """Counted, as work is."""
    joined_runs: int = 0
    """They are among `runs`."""
    side_exits: Sequence[str] = ()
    """Those that some run takes, each with its place and its reason."""

    def count(self, node: Node, outcome: Outcome, conjuncts: int | None = None) -> None:
        node.outcome = outcome
        self.paths[outcome] += 1
        if conjuncts is not None:
            self.condition_sizes[conjuncts] += 1


def ended(paths: Counter[Outcome]) -> int:
    """How many were run or pruned."""
    return paths["completed"] + paths["merged"] + paths["cut"]
