"""Steers a search towards the violation of a specification.

A node's distance is the number of events that its path still needs. The program may not allow
those events, so a distance loses its lead as it is tried in vain, and chance has a share.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Hashable
from random import Random

from merger.engine import tuning
from merger.engine.strategies.orders import AtRandom, Order, Pick, Priority, branch_of
from merger.engine.tree import Node
from merger.terms.term import Term


class _Level(Priority):
    """The nodes at one distance. Among equals, a branch that has led closer before comes first,
    and then the shortest path, which has the most of its input left."""

    def __init__(self, random: Random, helpful: Container[Hashable]) -> None:
        super().__init__(random)
        self._helpful = helpful

    def rank(self, node: Node) -> float:
        length = node.depth / (node.depth + 1)
        return super().rank(node) - (branch_of(node) in self._helpful) / 2 + length / 4


class Guided(Order):
    """Without a specification no node has a distance, and `plain` makes every pick. With one,
    it makes its `share` of them."""

    def __init__(self, random: Random, plain: Order, share: float = 0.0) -> None:
        super().__init__(random)
        self._plain, self._share, self._any = plain, share, AtRandom(random)
        self._levels: dict[int, _Level] = {}
        self._sizes, self._visits = Counter[int](), Counter[int]()
        self._distances: dict[Node, int] = {}
        """As they were when the nodes were opened."""
        self._helpful: set[Hashable] = set()
        self._latest: tuple[Hashable, int] = None, 0
        """The branch that the present run began with, and its distance there."""

    @property
    def is_guided(self) -> bool:
        return bool(self._distances)

    def add(self, node: Node) -> None:
        self._plain.add(node)
        if (distance := node.hints.distance) is not None:
            self._distances[node] = distance
            self._sizes[distance] += 1
            self._any.add(node)
            if distance not in self._levels:
                self._levels[distance] = _Level(self._random, self._helpful)
            self._levels[distance].add(node)

    def remove(self, node: Node) -> None:
        self._plain.remove(node)
        if (distance := self._distances.pop(node, None)) is not None:
            self._sizes[distance] -= 1
            self._any.remove(node)
            self._levels[distance].remove(node)
            self._latest = branch_of(node), distance

    def entered(self, node: Node, chosen: bool) -> None:
        self._plain.entered(node, chosen)
        if node.hints.distance is not None and node.hints.distance < self._latest[1]:
            self._helpful.add(self._latest[0])
        if node.hints.distance in self._levels:
            self._levels[node.hints.distance].entered(node, chosen)

    def missed(self, location: Hashable, node: Node, condition: Term) -> None:
        self._plain.missed(location, node, condition)

    def pick(self) -> Pick | None:
        if not self._distances or (lot := self._random.random()) < self._share:
            return self._plain.pick()
        if lot > 1 - tuning.CHANCE_SHARE:
            return self._any.pick()
        distance = min(+self._sizes, key=lambda n: n + self._visits[n] / tuning.VISITS_PER_EVENT)
        self._visits[distance] += 1
        return self._levels[distance].pick()
