"""The execution tree: its nodes, and their life cycle.

A node is a condition and the assignments after it, up to the next place where paths may part. One
that begins at one side of a decision is a branch node, and has a key.

    root         x1 = input
     |-- x1 > 9      key A    y1 = x1 - 9
     `-- x1 <= 9     key B    y2 = 0

    open        a run has passed it by. It has its `fork`, and waits in the frontier
    entered     a run fills its `stretch`, and gives it children or an `outcome`
    finished    nothing below it is open. Backtracking makes its `formula`
    forgotten   the tree lets go of it
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from merger.engine.cells import Formula, Stretch
from merger.terms.evaluate import Evaluator, Model, NotEvaluable
from merger.terms.rewrite import fold
from merger.terms.term import TRUE, Term

Outcome = Literal["completed", "merged", "cut", "infeasible"]


class Fork(NamedTuple):
    """How a node parts from its parent. Only a branch node has a `location` and a `key`."""

    condition: Term = TRUE
    resume: object = None
    """Tells the target where a new run takes over from the recorded prefix."""
    goals: int = 0
    """What lies behind it."""
    where: str = ""
    """The step, for people."""
    location: Hashable = None
    key: Hashable = None
    after_fault: bool = False
    """Whether it is the way on past a fault. If there is none, the path is complete."""


@dataclass(slots=True)
class Hints:
    """What only the strategies read."""

    repeats: int = 0
    """How often the path has taken the node's branch before."""
    distance: int | None = None
    """How many events the path is from breaking a specification, if there is one."""
    novelty: int = 0
    """Of the branches that lead here, the one that was found last, numbered as they were found."""


@dataclass(eq=False, repr=False, slots=True)
class Node:
    parent: Node | None
    fork: Fork = field(default_factory=Fork)
    model: Model = field(default_factory=dict)
    """Reaches the node; while it is open, only its parent."""
    depth: int = 0
    hints: Hints = field(default_factory=Hints)

    stretch: Stretch = field(default_factory=Stretch)
    children: list[Node] = field(default_factory=list)
    unfinished: int = 1
    """Its unfinished children, plus one until its own stretch has run."""
    bugs: int = 0

    outcome: Outcome | None = None
    formula: Formula | None = None
    """Its own, or the one that pruned it."""

    def leaf_of(self, model: Model) -> Node:
        """As far down from here as the tree knows the path that `model` takes."""
        node, value = self, Evaluator(model).value
        with suppress(NotEvaluable):
            while taken := next((n for n in node.children if value(fold(n.fork.condition))), None):
                node = taken
        return node

    def path(self) -> list[Node]:
        """From here up to the root."""
        path = [self]
        while parent := path[-1].parent:
            path.append(parent)
        return path


class Tree:
    """`weight` measures the memory that it holds. A tree that is `kept` forgets nothing."""

    def __init__(self, kept: bool) -> None:
        self.root, self.kept, self.weight = Node(None), kept, 0
        self._weights: dict[Node, int] = {}
        self.on_grow: Callable[[Node], None] = lambda parent: None
        self.on_forget: Callable[[Node], None] = lambda node: None
        """Gets each node that leaves the tree, after its children."""

    def add(self, parent: Node, child: Node, weight: int) -> None:
        """`weight` is the parent's, whose stretch has ended."""
        child.depth = parent.depth + 1
        parent.unfinished += 1
        parent.children.append(child)
        self.weight += weight - self._weights.get(parent, 0)
        self._weights[parent] = weight
        self.on_grow(parent)

    def forget(self, node: Node) -> None:
        if node.parent and not self.kept:
            self.weight -= self._weights.pop(node, 0)
            node.parent.children.remove(node)
            self.on_forget(node)
