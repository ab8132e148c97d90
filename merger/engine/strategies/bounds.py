"""Iterative deepening: how far a run may go for now, and the leaves that wait for more."""

from __future__ import annotations

import time
from typing import NamedTuple

from merger.engine import tuning
from merger.engine.tree import Node


class Level(NamedTuple):
    rounds: int
    """The highest loop count or depth of calls."""
    timeout: float
    """How many seconds a run may go on without a step."""

    def joined(self, other: Level) -> Level:
        return Level(max(self.rounds, other.rounds), max(self.timeout, other.timeout))

    def reaches(self, other: Level) -> bool:
        return self.joined(other) == self


class Postponed(NamedTuple):
    """A leaf that was cut at `rounds`, or else timed out or was pruned by a provisional formula."""

    node: Node
    rounds: int | None


class Bounds:
    def __init__(self, deadline: float) -> None:
        self.level = Level(tuning.FIRST_BOUND, tuning.FIRST_TIMEOUT)
        share = min(deadline - time.monotonic(), 3600) * tuning.TIMEOUT_SHARE
        self.longest_timeout = max(tuning.LONGEST_TIMEOUT, share)
        self.postponed: list[Postponed] = []

    @property
    def may_wait_longer(self) -> bool:
        return self.level.timeout < self.longest_timeout

    def allow(self, rounds: int) -> None:
        self.level = self.level.joined(Level(rounds, 0))

    def wait_longer(self) -> None:
        self.level = Level(self.level.rounds, min(2 * self.level.timeout, self.longest_timeout))

    def has_cut(self, node: Node | None = None) -> bool:
        """Whether this leaf, or any, waits for more rounds."""
        return any(count and node in (None, leaf) for leaf, count in self.postponed)

    def rise(self) -> list[Node]:
        """Raises the bounds that stopped a run, and gives all the leaves that waited."""
        cuts = [count for leaf, count in self.postponed if leaf.outcome == "cut"]
        if counts := [count for count in cuts if count]:
            self.allow(max(2 * self.level.rounds, min(counts)))
        if None in cuts:
            self.wait_longer()
        postponed, self.postponed = self.postponed, []
        return [leaf for leaf, _ in postponed]

    def reasons(self) -> list[str]:
        cut = (each for each in self.postponed if each.node.outcome == "cut")
        return list(dict.fromkeys(self.why_cut(*each) for each in cut))

    def why_cut(self, leaf: Node, count: int | None) -> str:
        if count:
            return f"{leaf.fork.where}: a loop or recursion was cut at {self.level.rounds} rounds"
        return f"{leaf.fork.where}: a run went on for {self.level.timeout:.0f} s without end"
