"""The open nodes, and the order in which they are visited. Formulas are sound in any order.

Depth-first turns finish subtrees, which is what makes formulas. Scouting turns go to the branches
that the fewest paths have taken, so that no vast subtree starves the rest. A turn lasts for as long
as it closes goals. It is measured in work, not time, so that searches repeat.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from random import Random

from merger.engine.tree import Node

TURN = 15_000
"""How much work the first turns may do without closing a goal."""
_SHORTER = 8
"""What a turn is divided by where its order has little to gain."""
_FRUITLESS_TURNS = 3


class _Line:
    """Nodes in depth-first order. Those opened below a node take its place, so the subtrees that
    scouting has been in are still finished in their turn."""

    def __init__(self) -> None:
        self._end = self._place = Node(None)
        self._before, self._after = {self._end: self._end}, {self._end: self._end}

    def __bool__(self) -> bool:
        return len(self._before) > 1

    def __contains__(self, node: Node) -> bool:
        return node in self._before

    @property
    def last(self) -> Node:
        return self._before[self._end]

    def add(self, node: Node, at_end: bool) -> None:
        after = self._end if at_end else self._place
        before = self._before[after]
        self._before[node], self._after[node] = before, after
        self._after[before] = self._before[after] = node

    def remove(self, node: Node) -> None:
        before, self._place = self._before.pop(node), self._after.pop(node)
        self._after[before], self._before[self._place] = self._place, before


class _Groups:
    """Nodes by a label, and a score for each label."""

    def __init__(self) -> None:
        self._members: dict[Hashable, list[Node]] = {}
        self._places: dict[Node, tuple[Hashable, int]] = {}
        self.scores: Counter[Hashable] = Counter()

    def __bool__(self) -> bool:
        return bool(self._places)

    def __contains__(self, node: Node) -> bool:
        return node in self._places

    def add(self, node: Node, label: Hashable) -> None:
        members = self._members.setdefault(label, [])
        self._places[node] = label, len(members)
        members.append(node)

    def remove(self, node: Node) -> None:
        label, index = self._places.pop(node)
        self.scores[label] += 1
        members = self._members[label]
        if (last := members.pop()) is not node:
            members[index], self._places[last] = last, (label, index)
        if not members:
            del self._members[label]

    def lowest(self) -> list[Node]:
        """Of the labels with the lowest score, the one that came last."""
        return self._members[min(reversed(self._members), key=self.scores.__getitem__)]


class Frontier:
    def __init__(self) -> None:
        self._line, self._by_branch, self._by_round = _Line(), _Groups(), _Groups()
        self._random = Random(0)
        self.scouting = False
        self._turn, self._fruitless = TURN, 1
        self._closed = self._since = self._picks = 0

    def __bool__(self) -> bool:
        return bool(self._line)

    def __contains__(self, node: Node) -> bool:
        return node in self._line

    @property
    def has_open(self) -> bool:
        return bool(self._by_branch)

    def defer(self, node: Node) -> None:
        """A finished node, whose backtracking waits for a depth-first turn."""
        self._line.add(node, at_end=False)

    def add(self, node: Node, again: bool = False) -> None:
        self._line.add(node, at_end=again)
        self._by_branch.add(node, _branch(node))
        self._by_round.add(node, (_branch(node), node.round))

    def remove(self, node: Node) -> None:
        self._line.remove(node)
        if node in self._by_branch:
            self._by_branch.remove(node)
            self._by_round.remove(node)

    def entered(self, node: Node, chosen: bool) -> None:
        """A path has come to `node`, by the search's choice or by running on."""
        first = not self._by_branch.scores[_branch(node)]
        if chosen or first:
            self._by_branch.scores[_branch(node)] += 4
        first = not self._by_round.scores[_branch(node), node.round]
        if chosen or first:
            self._by_round.scores[_branch(node), node.round] += 4

    def next(self, closed: int, work: int, merging: bool) -> Node:
        """`merging` says whether finished subtrees can be expected to give formulas."""
        if closed != self._closed:
            self._closed = closed
            if self.scouting:
                self._since, self._fruitless = work, 0
        promising = self._fruitless < _FRUITLESS_TURNS if self.scouting else merging
        if work - self._since > (self._turn if promising else self._turn // _SHORTER):
            if self.scouting:
                self._turn += self._turn // 4
                self._fruitless += 1
            self.scouting, self._since = not self.scouting, work
        if not (self.scouting and self.has_open):
            return self._line.last
        self._picks += 1
        members = (self._by_round if self._picks % 2 else self._by_branch).lowest()
        return members[-1] if self._random.random() < 0.5 else self._random.choice(members)


def _branch(node: Node) -> Hashable:
    return node.where if node.location is None else node.location
