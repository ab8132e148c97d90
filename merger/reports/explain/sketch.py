"""A bounded copy of a search's tree, made from the nodes that the search lets go of.

Keeping the tree itself would steer the search, which looks at its nodes, and has no bound.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from merger.engine.merging.table import Formula
from merger.engine.tree import Node, Outcome
from merger.reports.explain.exploration import from_the_top
from merger.terms.term import TRUE, Term

if TYPE_CHECKING:
    from merger.checking.running import Subject
    from merger.engine.search import Search

_ROOM = 60_000
"""For all the searches of a check, in nodes and the writes that their conditions may keep alive."""
_LEAST_ROOM = 500
_HEAVY = 200
"""Without room, a subtree is still kept if it has one in so many of the paths so far."""
_FORMULAS_PER_BRANCH = 8


@dataclass(eq=False, slots=True)
class Twig:
    """What is kept of a node. `paths` counts all that end in its subtree, kept or not."""

    location: Hashable = None
    """None unless it is a branch node."""
    where: str = ""
    condition: Term = TRUE
    order: int = 0
    outcome: Outcome | None = None
    is_open: bool = False
    """Whether the search ended before it was done with this leaf."""
    formula: Formula | None = None
    bugs: int = 0
    children: list[Twig] = field(default_factory=list)
    paths: int = 0
    left_out: int = 0
    """How many children are not kept."""
    skipped: int = 0
    """The decisions between it and its children that are not kept. Each had one feasible side."""

    @property
    def only_child(self) -> Twig | None:
        """If it has just one, which neither ends a path nor has a finding."""
        if len(self.children) != 1 or self.left_out:
            return None
        child = self.children[0]
        return child if child.children and not child.bugs else None

    def absorb(self, child: Twig) -> None:
        self.children, self.left_out = child.children, child.left_out
        self.skipped += 1 + child.skipped


@dataclass(slots=True)
class Merges:
    """What happened at one branch. `formulas` are a sample, with the paths that each pruned."""

    made: int = 0
    pruned: int = 0
    formulas: Counter[Formula] = field(default_factory=Counter)

    def sample(self, formula: Formula, pruned: int) -> None:
        """Formulas that pruned nothing may take only half of the places."""
        if formula in self.formulas or len(self.formulas) < _FORMULAS_PER_BRANCH * (1 + pruned):
            self.formulas[formula] += pruned


class Sketch:
    """Of one search. `root` and `open_goals` are set by `finish`."""

    def __init__(self, target: Subject, name: str, room: int) -> None:
        self.target, self.name, self.room = target, name, room
        self.root, self.open_goals = Twig(), 0
        self.merges: dict[Hashable, Merges] = defaultdict(Merges)
        self._begun: dict[Node | None, Twig] = defaultdict(Twig)
        """For the nodes that have lost a child."""
        self._pruned: set[Node | None] = set()
        """Those of them that have a pruned side. Both sides make one path, as in the report."""
        self._paths = 0

    def add(self, node: Node) -> None:
        """Takes each node after its children."""
        twig, parent = self._begun.pop(node, None) or Twig(), self._begun[node.parent]
        self._pruned.discard(node)
        ends = node.outcome in ("completed", "cut", "merged")
        if node.formula and node.outcome == "merged":
            ends = node.parent not in self._pruned
            self._pruned.add(node.parent)
            self.merges[node.location].pruned += ends
            self.merges[node.location].sample(node.formula, ends)
        elif node.formula:
            self.merges[node.location].made += 1
            self.merges[node.location].sample(node.formula, 0)
        twig.paths += ends
        parent.paths += twig.paths
        self._paths += ends

        is_heavy = twig.paths > max(1, self._paths // _HEAVY)
        if self.room > 0 or twig.children or node.bugs or is_heavy or not node.parent:
            self._fill(twig, node)
            parent.children.append(twig)
        elif node.outcome != "infeasible":
            parent.left_out += 1

    def _fill(self, twig: Twig, node: Node) -> None:
        twig.location = None if node.key is None else node.location
        twig.where, twig.order, twig.bugs = node.where, node.order, node.bugs
        twig.outcome, twig.formula = node.outcome, node.formula
        twig.is_open = node.unfinished > 0 and not (twig.children or twig.left_out)
        if self.room <= 0:
            if child := twig.only_child:
                twig.absorb(child)
        elif node.key is None:
            twig.condition = node.condition
            self.room -= len(node.writes) + (len(node.parent.writes) if node.parent else 0)
        self.room -= 1

    def finish(self, search: Search) -> None:
        for node in reversed(list(from_the_top(search.root))):
            self.add(node)
        (self.root,), self.open_goals = self._begun[None].children, search.open_goals
        self._begun.clear()
        self._pruned.clear()


class Sketcher:
    """`watch` is for `merger.checking.running.WATCHER`."""

    def __init__(self) -> None:
        self.sketches: list[Sketch] = []

    @contextmanager
    def watch(self, search: Search, target: Subject, name: str) -> Iterator[None]:
        room = self.sketches[-1].room if self.sketches else _ROOM
        sketch = Sketch(target, name, max(room, _LEAST_ROOM))
        search.on_forget = sketch.add
        try:
            yield
        finally:
            sketch.finish(search)
            self.sketches.append(sketch)
