"""The open nodes, and the order in which they are visited. Formulas are sound in any order.

Depth-first turns finish subtrees, which is what makes formulas. Scouting turns go to the branches
that the fewest paths have taken, so that no vast subtree starves the rest. A scouting turn lasts
while it closes goals. Turns are measured in work, not time, so that searches repeat.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Hashable
from random import Random

from merger.engine.domains import values_outside
from merger.engine.evaluate import Model
from merger.engine.terms import Term
from merger.engine.tree import Node

TURN = 15_000
"""How much work the first turn does. Later ones grow."""
_SHORTER = 8
"""What the turns of the order that is not favoured are divided by."""
_FRUITLESS_TURNS = 5
"""After so many scouting turns without a closed goal, depth-first order is favoured again."""
_MISSES_KEPT, _MUTATIONS = 16, 3
_TAKEN = 4
"""What a path adds to a score. A visit that finds a branch infeasible is cheaper, and adds one."""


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
    """Open nodes by a label, and for each label a score of how much it has been tried."""

    def __init__(self, label: Callable[[Node], Hashable]) -> None:
        self._label = label
        self._members: dict[Hashable, list[Node]] = {}
        self._places: dict[Node, tuple[Hashable, int]] = {}
        self._scores: Counter[Hashable] = Counter()

    def __bool__(self) -> bool:
        return bool(self._places)

    def __contains__(self, node: Node) -> bool:
        return node in self._places

    def add(self, node: Node) -> None:
        members = self._members.setdefault(label := self._label(node), [])
        self._places[node] = label, len(members)
        members.append(node)

    def remove(self, node: Node) -> None:
        label, index = self._places.pop(node)
        self._scores[label] += 1
        members = self._members[label]
        if (last := members.pop()) is not node:
            members[index], self._places[last] = last, (label, index)
        if not members:
            del self._members[label]

    def count(self, node: Node, chosen: bool) -> None:
        label = self._label(node)
        if chosen or self._scores[label] < _TAKEN:
            self._scores[label] += _TAKEN

    def lowest(self) -> list[Node]:
        """Of the labels with the lowest score, the one that came last."""
        return self._members[min(reversed(self._members), key=self._scores.__getitem__)]


def _branch(node: Node) -> Hashable:
    return node.where if node.location is None else node.location


_VIEWS: tuple[Callable[[Node], Hashable], ...] = (
    _branch,
    lambda node: (_branch(node), node.round),
    lambda node: node.novelty,
)
"""Scouting takes these in turn: a rare branch, a branch taken more often on one path than before,
and whatever lies behind a branch that was found lately."""


class Frontier:
    def __init__(self) -> None:
        self._line, self._views = _Line(), [_Groups(label) for label in _VIEWS]
        self._found: dict[Hashable, int] = {}
        self._misses: dict[Hashable, deque[Node]] = {}
        """For each branch that no path has taken, the latest paths that came to its decision."""
        self._random = Random(0)
        self.scouting = False
        self._turn, self._fruitless = TURN, _FRUITLESS_TURNS
        self._closed = self._since = self._picks = 0

    def __bool__(self) -> bool:
        return bool(self._line)

    def __contains__(self, node: Node) -> bool:
        return node in self._line

    @property
    def has_open(self) -> bool:
        return bool(self._views[0])

    def is_open(self, node: Node) -> bool:
        return node in self._views[0]

    def has_entered(self, node: Node) -> bool:
        """Whether any path has taken its branch."""
        return _branch(node) in self._found

    def add(self, node: Node, again: bool = False) -> None:
        self._line.add(node, at_end=again)
        node.novelty = self._novelty_above(node)
        for view in self._views:
            view.add(node)

    def defer(self, node: Node) -> None:
        """A finished node, whose backtracking waits for a depth-first turn."""
        self._line.add(node, at_end=False)

    def remove(self, node: Node) -> None:
        self._line.remove(node)
        if self.is_open(node):
            for view in self._views:
                view.remove(node)

    def entered(self, node: Node, chosen: bool) -> None:
        """A path has come to `node`, by the search's choice or by running on."""
        node.novelty = self._novelty_above(node)
        self._misses.pop(node.location, None)
        for view in self._views:
            view.count(node, chosen)
        node.novelty = max(node.novelty, self._found.setdefault(_branch(node), len(self._found)))

    def missed(self, location: Hashable, node: Node) -> None:
        if location is not None and location not in self._found:
            self._misses.setdefault(location, deque(maxlen=_MISSES_KEPT)).append(node)

    def _beside_a_miss(self) -> tuple[Node, Model] | None:
        """Changes one byte of an input that came close to a new branch, against a decision on its
        path. The rest stays, so the run often comes to the same place in another state."""
        location = next(iter(self._misses))
        self._misses[location] = paths = self._misses.pop(location)
        root = miss = self._random.choice(paths)
        choices: list[tuple[Term, int]] = []
        while root.parent:
            if root.reduced:
                choices += root.reduced.allowed.items()
            root = root.parent
        for _ in range(_MUTATIONS if choices else 0):
            reach = len(choices) >> self._random.randrange(3) or 1
            symbol, allowed = choices[self._random.randrange(reach)]
            if others := values_outside(symbol, allowed):
                model = {**miss.model, symbol: self._random.choice(others)}
                if self.is_open(node := root.leaf_of(model)):
                    return node, model
        return None

    @staticmethod
    def _novelty_above(node: Node) -> int:
        return node.parent.novelty if node.parent else 0

    def next(self, closed: int, work: int, merging: bool) -> tuple[Node, Model | None]:
        """A node, and a model that reaches it if one is known. `merging` says whether finished
        subtrees can be expected to give formulas."""
        if closed != self._closed:
            self._closed = closed
            if self.scouting:
                self._since, self._fruitless = work, 0
        favoured = self.scouting == (self._fruitless < _FRUITLESS_TURNS or not merging)
        if work - self._since > (self._turn if favoured else self._turn // _SHORTER):
            if self.scouting:
                self._turn += self._turn // 4
                self._fruitless += 1
            self.scouting, self._since = not self.scouting, work
        if not (self.scouting and self.has_open):
            return self._line.last, None
        self._picks += 1
        if self._picks % 2 and self._misses and (found := self._beside_a_miss()):
            return found
        nodes = self._views[self._picks % len(self._views)].lowest()
        return nodes[-1] if self._random.random() < 0.5 else self._random.choice(nodes), None
