"""Directed search: chooses the open nodes that are most likely to lead to an uncovered branch.

A *miss* is a path that came to the decision of such a branch and could not take it. What stood in
its way is often a parser's state, which no solver can flip: only another path leads there.

Short paths are quick to run and leave room in the input. So a node deeper than the *reach* waits,
unless its branch is new, and the reach grows when the nodes within it find nothing. A run that
finds nothing within a *stride* is set aside too.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import count, cycle
from random import Random

from merger.engine import tuning
from merger.engine.strategies.branch_distance import Climb
from merger.engine.strategies.orders import BreadthFirst, Order, Pick, Priority, branch_of
from merger.engine.tree import Node
from merger.solver.domains import values_outside
from merger.terms.term import Term


class _Groups:
    """Open nodes by a label, and for each label a score of how much it has been tried."""

    def __init__(self, label: Callable[[Node], Hashable]) -> None:
        self._label = label
        self._members: dict[Hashable, list[Node]] = {}
        self._places: dict[Node, tuple[Hashable, int]] = {}
        self._scores: Counter[Hashable] = Counter()

    def __bool__(self) -> bool:
        return bool(self._places)

    def __contains__(self, node: object) -> bool:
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
        if chosen or self._scores[label] < tuning.PATH_SCORE:
            self._scores[label] += tuning.PATH_SCORE

    def labelled(self, label: Hashable) -> list[Node]:
        return self._members.get(label, [])

    def lowest(self) -> list[Node]:
        """Of the labels with the lowest score, the one that came last."""
        return self._members[min(reversed(self._members), key=self._scores.__getitem__)]


_VIEWS: tuple[Callable[[Node], Hashable], ...] = (
    branch_of,
    lambda node: (branch_of(node), node.hints.repeats),
    lambda node: node.hints.novelty,
)
"""These are taken in turn: a rare branch, a branch taken more often on one path than before,
and whatever lies behind a branch that was found lately."""


class Directed(Order):
    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self._views = [_Groups(label) for label in _VIEWS]
        self._rarest, self._waiting = Priority(random), BreadthFirst(random)
        self._reach, self._idle = tuning.FIRST_REACH, 0
        self._found: dict[Hashable, tuple[int, int]] = {}
        """Each branch's novelty and depth. A much shorter path to it counts as a new find."""
        self._finds, self._around = count(), Climb()
        self._climbs: dict[Hashable, Climb] = defaultdict(Climb)
        self._misses: dict[Hashable, deque[Node]] = {}
        self._tries: Counter[Hashable] = Counter()
        self._view_order = cycle((0, 1, 2, 1))
        """Counts grow one step at a time, so the view of repeats needs the most picks."""
        self._picks = 0

    def __contains__(self, node: object) -> bool:
        return node in self._views[0]

    @property
    def missed_branches(self) -> int:
        return len(self._misses)

    def add(self, node: Node) -> None:
        node.hints.novelty = node.parent.hints.novelty if node.parent else 0
        branch = branch_of(node)
        if node.depth > self._reach and (branch in self._found or self._views[0].labelled(branch)):
            self._waiting.add(node)
        else:
            self._admit(node)

    def _admit(self, node: Node) -> None:
        self._rarest.add(node)
        for view in self._views:
            view.add(node)

    def remove(self, node: Node) -> None:
        if node not in self:
            return self._waiting.remove(node)
        self._rarest.remove(node)
        for view in self._views:
            view.remove(node)

    def entered(self, node: Node, chosen: bool) -> None:
        self._misses.pop(node.fork.location, None)
        self._climbs.pop(node.fork.location, None)
        node.hints.novelty = node.parent.hints.novelty if node.parent else 0
        for view in self._views:
            view.count(node, chosen)
        self._rarest.entered(node, chosen)
        known = self._found.get(branch := branch_of(node))
        if known is None:
            self._idle, before = 0, node
            for _ in range(tuning.BEFORE_A_FIND):
                before = before.parent or before
            self._around.lead_with(before)
        if known is None or 2 * node.depth < known[1]:
            known = self._found[branch] = next(self._finds), node.depth
        node.hints.novelty = max(node.hints.novelty, known[0])

    def missed(self, location: Hashable, node: Node, condition: Term) -> None:
        if location is None or location in self._found:
            return
        misses = self._misses.setdefault(location, deque(maxlen=tuning.MISSES_KEPT))
        if not misses or node.depth <= max(self._reach, misses[-1].depth):
            misses.append(node)
        if self._climbs[location].note(node, condition):
            self._tries[location] //= 2

    def _reach_further(self) -> None:
        self._idle, self._reach = 0, self._reach * 3 // 2
        while self._waiting and (node := self._waiting.pick().node).depth <= self._reach:
            self._waiting.remove(node)
            self._admit(node)

    def pick(self) -> Pick:
        self._idle += 1
        while self._waiting and (self._idle > tuning.IDLE_PICKS or not self._views[0]):
            self._reach_further()
        pick, aim = self._choose()
        return replace(pick, depth=max(pick.node.depth, aim) + tuning.STRIDE)

    def _choose(self) -> tuple[Pick, int]:
        """Also the depth of the miss that the run is to come back to, if there is one."""
        if self._random.random() < tuning.RAREST_SHARE:
            return self._rarest.pick(), 0
        self._picks += 1
        way = self._picks % 6
        if way % 2 and self._misses:
            location = min(reversed(self._misses), key=self._tries.__getitem__)
            self._tries[location] += 1
            if self._random.random() < tuning.CLIMBING_SHARE and (
                higher := self._climbs[location].next(self)
            ):
                return Pick(higher), 0
            path = self._random.choice(self._misses[location]).path()
            if way == 1 and (waiting := self._views[0].labelled(location)):
                return Pick(self._one_of(waiting), insistent=True), 0
            attempt = (self._neighbour, self._mutant, self._approach)[way // 2]
            for _ in range(tuning.ATTEMPTS):
                if pick := attempt(path):
                    return pick, path[0].depth
        if way in (0, 2) and (beside := self._around.next(self)):
            return Pick(beside), 0
        node = self._one_of(self._views[next(self._view_order)].lowest())
        return Pick(node, insistent=branch_of(node) not in self._found), 0

    def _neighbour(self, path: list[Node]) -> Pick | None:
        """The other side of one of the last decisions before a miss. It gets the miss's model, so
        that as much of the input as possible stays as it was."""
        for node in path[1:]:
            for other in node.children:
                if other in self and self._random.random() < tuning.NEARER:
                    other.model = path[0].model
                    return Pick(other)
        return None

    def _mutant(self, path: list[Node]) -> Pick | None:
        """Changes one byte of a miss's input against a decision on its path. The rest stays, so
        the run often comes to the same place in another state."""
        conditions = filter(None, (node.stretch.reduced for node in path))
        choices = [pair for reduced in conditions for pair in reduced.allowed.items()]
        if not choices:
            return None
        symbol, allowed = self._random.choice(
            choices[: len(choices) >> self._random.randrange(3) or 1]
        )
        if not (others := values_outside(symbol, allowed)):
            return None
        old = path[0].model.get(symbol, 0)
        nearest = min(others, key=lambda value: abs(value - old))
        model = {
            **path[0].model,
            symbol: self._random.choice([nearest, self._random.choice(others)]),
        }
        node = path[-1].leaf_of(model)
        return Pick(node, model) if node in self else None

    def _approach(self, path: list[Node]) -> Pick | None:
        """Takes one of the last branches that led to a miss, but from another path."""
        for branch in dict.fromkeys(branch_of(node) for node in path if node.stretch.reduced):
            if (nodes := self._views[0].labelled(branch)) and self._random.random() < tuning.NEARER:
                return Pick(self._one_of(nodes), insistent=True)
        return None

    def _one_of(self, nodes: list[Node]) -> Node:
        return nodes[-1] if self._random.random() < 0.5 else self._random.choice(nodes)
