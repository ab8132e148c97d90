"""The open nodes, and which of them is visited next."""

from __future__ import annotations

from random import Random

from merger.engine import tuning
from merger.engine.strategies.directed import Directed
from merger.engine.strategies.guidance import Guided
from merger.engine.strategies.orders import ORDERS, Order, Pick
from merger.engine.tree import Node
from merger.solver.domains import least


class _Stack:
    """Nodes in depth-first order. Those opened below a node take its place, so the subtrees that
    another order has been in are still finished in their turn."""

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


class Frontier:
    """Holds the open nodes, and the finished ones that wait to be backtracked."""

    def __init__(self, order: Order) -> None:
        self._stack, self.order = _Stack(), order
        self.open: set[Node] = set()
        self.roaming = False
        """Whether the last pick was the order's, so that the stack may never come to its end."""
        self.defers = False
        """Whether a finished node is to wait for its backtracking."""
        self._closed = self._since = 0

    def __bool__(self) -> bool:
        return bool(self._stack)

    def __contains__(self, node: Node) -> bool:
        return node in self._stack

    def add(self, node: Node, again: bool = False) -> None:
        self._stack.add(node, at_end=again)
        self.open.add(node)
        self.order.add(node)

    def defer(self, node: Node) -> None:
        """A finished node, whose backtracking waits for a depth-first turn."""
        self._stack.add(node, at_end=False)

    def remove(self, node: Node) -> None:
        self._stack.remove(node)
        if node in self.open:
            self.open.remove(node)
            self.order.remove(node)

    def take(self, node: Node) -> bool:
        """Removes `node` if it is open."""
        if is_open := node in self.open:
            self.remove(node)
        return is_open

    def detour(self, pick: Pick) -> Pick | None:
        """An earlier decision on the same byte has ruled this branch out, as in a second pass.
        With only that byte changed the input often takes another way to it."""
        reduced = pick.node.stretch.reduced
        if not (pick.insistent and reduced and reduced.allowed):
            return None
        changes = {each: least(values) for each, values in reduced.allowed.items()}
        model = {**pick.node.model, **changes}
        node = pick.node.path()[-1].leaf_of(model)
        return Pick(node, model, depth=pick.depth) if self.take(node) else None

    def next(self, closed: int, work: int, merging: bool, has_memory: bool) -> Pick:
        """`merging` says whether finished subtrees can be expected to give formulas. Without
        memory only depth-first order goes on, which finishes as many nodes as it opens.

        An order that spreads out may never finish a subtree, and so never merge. While it closes
        no goal, every other quarter turn is therefore depth-first."""
        if closed != self._closed:
            self._closed, self._since = closed, work
        may_finish = merging and not self.order.is_guided
        is_finishing = may_finish and 4 * (work - self._since) // tuning.TURN % 2
        pick = self.order.pick() if has_memory and not is_finishing else None
        self.roaming = pick is not None
        return pick or Pick(self._stack.last)


class Interleaved(Frontier):
    """Depth-first turns finish subtrees, which is what makes formulas. Directed turns look for new
    branches, so that no vast subtree starves the rest, and last for as long as they close goals.
    Turns are measured in work, not time, so that searches repeat."""

    def __init__(self, directed: Directed, order: Order | None = None) -> None:
        """An `order` must keep `directed` informed, and picks in its place."""
        super().__init__(order or directed)
        self._directed = directed
        self._turn, self._fruitless = tuning.TURN, 0
        self._paid_off = False
        """Whether a directed turn closed the latest goal."""

    def next(self, closed: int, work: int, merging: bool, has_memory: bool) -> Pick:
        if has_memory:
            self._take_turns(closed, work, merging)
        else:
            self.roaming, self._since = False, work
        self.defers = self.roaming  # backtracking is costly
        pick = self.order.pick() if self.roaming and self.open else None
        return pick or Pick(self._stack.last)

    def _take_turns(self, closed: int, work: int, merging: bool) -> None:
        if closed != self._closed:
            self._closed, self._fruitless, self._paid_off = closed, 0, self.roaming
            if self.roaming:
                self._since = work
        # A proof with a dead branch or two must not wait long for them to be given up.
        aims = self._directed.missed_branches // 2 + self._paid_off
        hopeful = self._fruitless < min(aims, tuning.FRUITLESS_TURNS)
        is_first = merging and not (self._since or self.roaming)
        favoured = is_first or self.roaming == (hopeful or not merging)
        if work - self._since > (self._turn if favoured else self._turn // tuning.SHORT_TURN):
            if self.roaming:
                self._turn += self._turn // 4
                self._fruitless += 1
            self.roaming, self._since = not self.roaming, work


def frontier_for(strategy: str, random_seed: int) -> Frontier:
    random = Random(random_seed)
    if strategy == "auto":
        directed = Directed(random)
        return Interleaved(directed, Guided(random, directed, tuning.UNGUIDED_SHARE))
    order = ORDERS[strategy](random)
    return Frontier(Guided(random, order) if strategy == "priority" else order)
