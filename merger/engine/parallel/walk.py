"""A walk goes down the tree to a leaf that another executor has given away."""

from __future__ import annotations

from merger.engine.parallel.leaves import Leaf, Mark
from merger.engine.parallel.shared import SharedTarget
from merger.engine.parts import Parts
from merger.engine.trace import PathEnded
from merger.engine.tree import Node
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator, Model, NotEvaluable
from merger.terms.rewrite import fold
from merger.terms.term import TRUE, Term


def mark_of(node: Node, target: SharedTarget) -> Mark:
    events, trail = target.position(node.fork.resume)
    return events, node.fork.key is None, trail


def twin(node: Node, condition: Term) -> Node:
    return Node(node.parent, node.fork._replace(condition=condition, after_fault=False), node.model)


class Walk:
    """Grows the tree for a run along the leaf's input. It parks the rest, and never prunes."""

    def __init__(self, leaf: Leaf, search: Parts, target: SharedTarget, parked: set[Node]) -> None:
        self._search, self._target, self._parked = search, target, parked
        self.leaf, self.place = leaf, leaf.mark[:2]
        self.above = dict.fromkeys(reversed([*(leaf.above or ()), TRUE]))
        self.conditions = {**self.above, leaf.condition: None}
        self._value = Evaluator(leaf.model).value

    def place_of(self, node: Node) -> tuple[int, bool]:
        return mark_of(node, self._target)[:2]

    def enters(self, node: Node) -> bool:
        try:
            return bool(self._value(fold(node.fork.condition)))
        except NotEvaluable:
            return False

    def plainly_misses(self, node: Node) -> bool:
        return op.not_(fold(node.fork.condition)) in self.conditions

    def open(self, child: Node) -> None:
        self._search.adopt(child)
        self._parked.add(child)

    def descend(self, child: Node) -> None:
        if self.enters(child) and self._is_on_the_way(child):
            return self._search.descend(child)
        if child.fork.key is None and not (self.enters(child) or self._search.state.node.children):
            # The step has fixed a value that the run drew before it could be forced.
            self.open(twin(child, op.not_(child.fork.condition)))
        self.open(child)
        raise PathEnded

    def _is_on_the_way(self, child: Node) -> bool:
        """A step is interpreted again from its start, so a run must get past its earlier forks."""
        place, condition = self.place_of(child), fold(child.fork.condition)
        if place != self.place or child.fork.key is not None:
            return place < self.place
        taken = (fold(node.fork.condition) for node in self._search.state.path)
        return condition in self.above or condition in taken

    def postpone(self, leaf: Node, rounds: int | None) -> None:
        """Another run got further than this, so the walk must too."""
        bounds = self._search.bounds
        if self.place_of(leaf) < self.place:
            if rounds:
                bounds.allow(rounds)
            elif bounds.may_wait_longer:
                bounds.wait_longer()
            else:
                return self._search.postpone(leaf, rounds)
        self.open(leaf)

    def can_subsume(self, model: Model | None) -> bool:
        return False
