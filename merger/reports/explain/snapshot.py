"""A copy of a search's tree. It can be bounded, and made from the nodes that the search lets go of.

Keeping the tree itself steers the search, which looks at its nodes, and has no bound.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from merger.engine.cells import Formula
from merger.engine.search import Search
from merger.engine.tree import Fork, Node, Outcome
from merger.terms.term import TRUE

_HEAVY = 200
"""Past the capacity, a subtree is still kept if it has one in so many of the paths so far."""
_FORMULAS_PER_BRANCH = 8
"""Enough for the few that a page shows to be among those that pruned most."""


@dataclass(eq=False, slots=True)
class Record:
    """What is kept of a node. `paths` counts all that end in its subtree, kept or not."""

    fork: Fork = field(default_factory=Fork)
    order: int = 0
    outcome: Outcome | None = None
    is_open: bool = False
    """Whether the search ended before it was done with this leaf."""
    formula: Formula | None = None
    """Its own."""
    pruned_by: Formula | None = None
    bugs: int = 0
    children: list[Record] = field(default_factory=list)
    paths: int = 0
    lacks_children: bool = False
    skipped: int = 0
    """The decisions between it and its children that are not kept. Each had one feasible side."""

    @property
    def only_child(self) -> Record | None:
        """If it has just one, which neither ends a path nor has a finding."""
        if len(self.children) != 1 or self.lacks_children:
            return None
        child = self.children[0]
        return child if child.children and not child.bugs else None

    def absorb(self, child: Record) -> None:
        self.children, self.lacks_children = child.children, child.lacks_children
        self.skipped += 1 + child.skipped


@dataclass(slots=True)
class Merges:
    """What happened at one branch. `formulas` are a sample, with the paths that each pruned."""

    made: int = 0
    pruned: int = 0
    formulas: Counter[Formula] = field(default_factory=Counter)

    def add(self, formula: Formula, made: bool, pruned: bool) -> None:
        """Formulas that pruned nothing may take only half of the places."""
        self.made += made
        self.pruned += pruned
        if formula in self.formulas or len(self.formulas) < _FORMULAS_PER_BRANCH * (1 + pruned):
            self.formulas[formula] += pruned


_T = TypeVar("_T", Node, Record)


def preorder(root: _T) -> Iterator[_T]:
    """A node's children are read after it was yielded, so they may be changed until then."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


class Snapshot:
    """Of one search. `capacity` is in nodes and in the writes that their conditions may keep alive.
    `root` and `open_goals` are set by `finish`."""

    def __init__(self, capacity: float = math.inf) -> None:
        self.capacity, self.root, self.open_goals = capacity, Record(), 0
        self.merges: dict[Hashable, Merges] = defaultdict(Merges)
        self._begun: dict[Node | None, Record] = defaultdict(Record)
        """For the nodes that have lost a child."""
        self._pruned: set[Node | None] = set()
        """Those of them that have a pruned side. Both sides make one path, as in the report."""
        self._paths = 0

    def add(self, node: Node) -> None:
        """Takes each node after its children."""
        record, parent = self._begun.pop(node, None) or Record(), self._begun[node.parent]
        self._pruned.discard(node)
        ends = node.outcome in ("completed", "cut", "merged")
        if node.formula and node.outcome == "merged":
            record.pruned_by, ends = node.formula, node.parent not in self._pruned
            self._pruned.add(node.parent)
            self.merges[node.fork.location].add(node.formula, made=False, pruned=ends)
        elif node.formula:
            record.formula = node.formula if node.outcome != "infeasible" else None
            self.merges[node.fork.location].add(node.formula, made=True, pruned=False)
        record.paths += ends
        parent.paths += record.paths
        self._paths += ends

        is_heavy = record.paths > max(1, self._paths // _HEAVY)
        if self.capacity > 0 or record.children or node.bugs or is_heavy or not node.parent:
            self._fill(record, node)
            parent.children.append(record)
        elif node.outcome != "infeasible":
            parent.lacks_children = True

    def _fill(self, record: Record, node: Node) -> None:
        fork, condition = node.fork, TRUE
        record.order, record.outcome, record.bugs = node.stretch.order, node.outcome, node.bugs
        record.is_open = node.unfinished > 0 and not (record.children or record.lacks_children)
        record.children.sort(key=lambda child: (not child.order, child.order))
        if self.capacity <= 0:
            if child := record.only_child:
                record.absorb(child)
        elif fork.key is None:
            condition = fork.condition
            self.capacity -= sum(len(each.stretch.writes) for each in (node, node.parent) if each)
        record.fork = fork._replace(condition=condition, resume=None)
        self.capacity -= 1

    def finish(self, search: Search) -> Snapshot:
        """Adds the nodes that the search still has."""
        for node in reversed(list(preorder(search.tree.root))):
            self.add(node)
        (self.root,), self.open_goals = self._begun[None].children, search.goals.guarded
        self._begun.clear()
        self._pruned.clear()
        return self
