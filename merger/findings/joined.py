"""What joining came to in a check."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Joined:
    """A region is all that `main` or an entry runs, or a part of a C function."""

    regions: int = 0
    settled: int = 0
    """The searches in which joining left no goal open."""
    branches: frozenset[int] = frozenset()
    """Those that lie under a condition in a formula, by their numbers in `Place`."""
    runs: int = 0
    """Each checks a model of a formula."""
    side_exits: tuple[str, ...] = ()
    """Those that some run takes, each with its place and its reason."""

    def __add__(self, other: Joined) -> Joined:
        return Joined(
            self.regions + other.regions,
            self.settled + other.settled,
            self.branches | other.branches,
            self.runs + other.runs,
            tuple(dict.fromkeys(self.side_exits + other.side_exits)),
        )

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"branches": len(self.branches), "side_exits": list(self.side_exits)}
