"""The orders in which a search strategy visits open nodes. Merge formulas are sound in any."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from random import Random

from merger.engine.tree import Node
from merger.terms.evaluate import Model
from merger.terms.term import Term


@dataclass(frozen=True, slots=True)
class Pick:
    node: Node
    model: Model | None = None
    """Reaches the node, if such a model is known."""
    insistent: bool = False
    """Whether its branch is worth reaching by another path, should this one rule it out."""
    depth: float = math.inf
    """Past this, a run that has closed no goal is set aside as an open node."""


def branch_of(node: Node) -> Hashable:
    return node.fork.where if node.fork.location is None else node.fork.location


class Order:
    """Is told what the search does. This one has no preference, which leaves depth-first order."""

    def __init__(self, random: Random) -> None:
        self._random = random

    @property
    def is_guided(self) -> bool:
        """Whether it can be making progress although it closes no goal."""
        return False

    def add(self, node: Node) -> None:
        """`node` is open now. One that was cut at a bound comes again."""

    def remove(self, node: Node) -> None:
        """`node` is visited, whether or not this order picked it."""

    def entered(self, node: Node, chosen: bool) -> None:
        """A path has come to `node`, by the search's choice or by running on."""

    def missed(self, location: Hashable, node: Node, condition: Term) -> None:
        """The path at `node` has come to a decision, and cannot take this branch of it."""

    def ran(self, score: int) -> None:
        """A run has ended. `score` counts the branches new to it, or is zero if it diverged."""

    def pick(self) -> Pick | None:
        """Called only while some node is open."""
        return None


class Ranked(Order):
    """The node of the lowest rank, and of those the oldest. A node's rank may rise as it waits."""

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self._heap: list[tuple[float, float, int, Node]] = []
        self._tickets: dict[Node, int] = {}
        self._next_ticket = count()

    def __bool__(self) -> bool:
        return bool(self._tickets)

    def rank(self, node: Node) -> float:
        raise NotImplementedError

    def lot(self) -> float:
        """Decides among equal ranks before age does."""
        return 0

    def add(self, node: Node) -> None:
        self._tickets[node] = ticket = next(self._next_ticket)
        heappush(self._heap, (self.rank(node), self.lot(), ticket, node))

    def remove(self, node: Node) -> None:
        del self._tickets[node]
        if len(self._heap) > 2 * len(self._tickets):  # or visited nodes would be kept alive
            self._heap = sorted(e for e in self._heap if self._tickets.get(e[3]) == e[2])

    def pick(self) -> Pick:
        while True:
            rank, lot, ticket, node = self._heap[0]
            is_open = self._tickets.get(node) == ticket
            if is_open and self.rank(node) <= rank:
                return Pick(node)
            heappop(self._heap)
            if is_open:
                heappush(self._heap, (self.rank(node), lot, ticket, node))


class BreadthFirst(Ranked):
    def rank(self, node: Node) -> float:
        return node.depth


class Priority(Ranked):
    """The branches that were tried least often come first, and chance decides among equals.
    Counts are compared by their order of magnitude, so that a node is seldom ranked again."""

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self._tries: Counter[Hashable] = Counter()

    def rank(self, node: Node) -> float:
        return self._tries[branch_of(node)].bit_length()

    def lot(self) -> float:
        return self._random.random()

    def remove(self, node: Node) -> None:
        super().remove(node)
        self._tries[branch_of(node)] += 1

    def entered(self, node: Node, chosen: bool) -> None:
        self._tries[branch_of(node)] |= 1


class AtRandom(Order):
    """Every open node has the same chance at every pick."""

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self._nodes: list[Node] = []
        self._places: dict[Node, int] = {}

    def add(self, node: Node) -> None:
        self._places[node] = len(self._nodes)
        self._nodes.append(node)

    def remove(self, node: Node) -> None:
        place, last = self._places.pop(node), self._nodes.pop()
        if last is not node:
            self._nodes[place], self._places[last] = last, place

    def pick(self) -> Pick:
        return Pick(self._random.choice(self._nodes))


class Generational(Order):
    """SAGE's search. The nodes that one run opened are its generation, and they are all visited
    before the next is chosen: that of the run with the best score, and of those the oldest."""

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self._open: set[Node] = set()
        self._growing, self._present = deque[Node](), deque[Node]()
        self._waiting: list[tuple[int, int, deque[Node]]] = []
        self._ages = count()

    def add(self, node: Node) -> None:
        self._open.add(node)
        self._growing.append(node)

    def remove(self, node: Node) -> None:
        self._open.remove(node)

    def ran(self, score: int) -> None:
        if self._growing:
            heappush(self._waiting, (-score, next(self._ages), self._growing))
            self._growing = deque()

    def pick(self) -> Pick:
        self.ran(0)  # what a higher bound has opened again
        while not (self._present and self._present[0] in self._open):
            if self._present:
                self._present.popleft()
            else:
                self._present = heappop(self._waiting)[2]
        return Pick(self._present[0])


ORDERS: dict[str, Callable[[Random], Order]] = {
    "dfs": Order,
    "bfs": BreadthFirst,
    "random": AtRandom,
    "priority": Priority,
    "generational": Generational,
}
"""By strategy. The default takes turns instead; see `frontier`."""
