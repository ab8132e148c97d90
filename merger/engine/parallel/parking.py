"""A search of one part of the execution tree.

Its tree is an ordinary one that begins at the root, but some leaves are *parked*: they are somebody
else's. While a leaf is parked, no node above it finishes and gets a formula.

    root
     |-- a        parked
     `-- !a       walked: interpreted as usual, but never pruned
          |-- b       parked
          `-- !b      open: the leaf that was taken

To take a leaf is to walk down along its input, and to open what is parked within its conditions.
Two executors' trees need not have the same shape, as a fork may depend on a run's values and on the
bugs that are closed. So the walk proves each fork that it passes to lie outside those conditions.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from heapq import nsmallest

from merger.engine.parallel.leaves import Leaf, Trail, extended
from merger.engine.parallel.shared import SharedTarget
from merger.engine.parallel.walk import Walk, mark_of, twin
from merger.engine.queries import decide
from merger.engine.search import Search
from merger.engine.trace import Trace
from merger.engine.tree import Node, Outcome
from merger.solver.backend import NoModel
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import TRUE, Term, symbols_in


class Parking:
    """Gives away leaves of `search`, and takes others. At first even the root is parked."""

    def __init__(self, search: Search, target: SharedTarget) -> None:
        self._search, self._state, self._target = search, search.state, target
        self.parked = {search.tree.root}
        self.taken: list[Leaf] = []
        """Not yet walked to. The last comes first."""
        self._reached: list[Node] = []
        """They open together, so that the strategy meets them in the order of their depths."""

    # Giving

    @property
    def spare(self) -> int:
        return len(self.taken) + len(self._reached) + len(self._search.frontier.open)

    def give(self, count: int) -> list[Leaf]:
        """The shallowest leaves, which tend to have the most below them."""
        if self.taken:
            leaves, self.taken = self.taken[:count], self.taken[count:]
            self.open_reached()
            return leaves
        nodes = nsmallest(count, self._search.frontier.open, key=lambda node: node.depth)
        for node in nodes:
            self._search.frontier.remove(node)
            self.parked.add(node)
        return self._leaves(nodes)

    def unfinished(self) -> list[Leaf]:
        postponed = [leaf for leaf, _ in self._search.bounds.postponed]
        nodes = [*self._reached, *self._search.frontier.open, *postponed]
        return [*self.taken, *self._leaves(nodes)]

    def settled(self) -> Counter[Outcome]:
        """The paths but for the postponed ones, which whoever takes them up counts again."""
        paths, sides = self._search.statistics.paths.copy(), Counter[Node]()
        for leaf, _ in self._search.bounds.postponed:
            if leaf.outcome == "merged" and leaf.parent:
                sides[leaf.parent] += 1
            else:
                paths["cut"] -= 1
        summaries = self._search.merging.summaries
        paths["merged"] -= sum(summaries[n].pruned_sides == count for n, count in sides.items())
        return paths

    def _leaves(self, nodes: Sequence[Node]) -> list[Leaf]:
        trails: dict[Node | None, Trail | None] = {None: None}
        leaves = []
        for node in nodes:
            new, above = [], node.parent
            while above and above not in trails:
                new.append(above)
                above = above.parent
            for above in reversed(new):
                condition, trail = fold(above.fork.condition), trails[above.parent]
                trails[above] = trail if condition is TRUE else Trail(condition, trail)
            fork = node.fork
            place = mark_of(node, self._target), fork.where, fork.after_fault
            leaves.append(Leaf(trails[node.parent], fold(fork.condition), node.model, *place))
        return leaves

    # Taking

    def take(self, leaves: list[Leaf]) -> None:
        """The walk to the deepest leaf passes many of the others."""
        self.taken = sorted([*self.taken, *leaves], key=lambda leaf: leaf.mark)

    def open_reached(self) -> None:
        if not self.taken:
            for node in sorted(self._reached, key=lambda node: node.depth):
                self._search.frontier.add(node, again=True)
            self._reached.clear()

    def reach(self, leaf: Leaf) -> None:
        walk, spare = self._walk_to(leaf), self.spare
        node = None if op.not_(leaf.condition) in walk.above else self._search.tree.root
        while node:
            if node in self.parked:
                self.parked.remove(node)
                self._state.move_to(node)
                node.model = leaf.model
                self._search.execute(Trace(self._search, growth=walk))
            node = self._pass(node, walk) if node.children else None
        if leaf.after_fault and self.spare == spare:  # there is no way past the fault
            self._search.statistics.paths["completed"] += 1

    def _walk_to(self, leaf: Leaf) -> Walk:
        return Walk(leaf, self._search, self._target, self.parked)

    def _pass(self, node: Node, walk: Walk) -> Node | None:
        """Deals with the fork at the end of `node`, and returns the child to go on with."""
        self._state.move_to(node)
        entered = next(filter(walk.enters, node.children), None)
        if self._has_arrived(node, entered, walk):
            self._claim(node, walk)
            return None
        for child in node.children:
            is_ours = not (child.children or child in self.parked)
            if not (child is entered or is_ours or walk.plainly_misses(child)):
                self._split_off(child, walk)
        return entered

    def _has_arrived(self, node: Node, entered: Node | None, walk: Walk) -> bool:
        """One step can have several forks, and draw input between them."""
        place = walk.place_of(node.children[0])
        if place != walk.place:
            return place > walk.place
        if entered and self._missing(walk) != self._missing(walk, drawn_only=True):
            return False
        is_here = any(fold(child.fork.condition) is walk.leaf.condition for child in node.children)
        return is_here or not entered or fold(entered.fork.condition) not in walk.above

    def _missing(self, walk: Walk, drawn_only: bool = False) -> list[Term]:
        """The leaf's conditions that the present path lacks. A run obeys only what it has drawn."""
        present = {fold(node.fork.condition) for node in self._state.path}
        missing = [condition for condition in walk.conditions if condition not in present]
        if not drawn_only:
            return missing
        drawn = self._target.undrawn.union(*(item.symbols for item in self._state.inputs()))
        return [condition for condition in missing if symbols_in(condition) <= drawn]

    def _split_off(self, child: Node, walk: Walk) -> None:
        """Whatever part of the leaf goes to `child` gets a walk of its own."""
        leaf, condition = walk.leaf, fold(child.fork.condition)
        goal = op.and_(condition, leaf.condition)
        answer = decide(goal, leaf.model, self._state, self._search.solver, list(walk.above))
        if answer is NoModel.UNSATISFIABLE:
            return
        model = {**leaf.model, **({} if isinstance(answer, NoModel) else answer)}
        above = extended(
            leaf.above, [*(fold(n.fork.condition) for n in self._state.path), condition]
        )
        part = replace(leaf, above=above, model=model, after_fault=False)
        if all(map(self._walk_to(part).enters, [*self._state.path, child])):
            self.taken.append(part)
        else:
            self._search.gap(
                f"{child.fork.where}: the solver could not decide whether a branch can be taken"
            )

    def _claim(self, top: Node, walk: Walk) -> None:
        pending = list(top.children)
        while pending:
            node = pending.pop()
            if not walk.plainly_misses(node):
                pending += node.children
                if node in self.parked:
                    self._unpark(node, walk)

    def _unpark(self, node: Node, walk: Walk) -> None:
        """As much of it as lies within the leaf. When in doubt it is better to take too much."""
        assert node.parent
        self._state.move_to(node.parent)
        own, condition = fold(node.fork.condition), node.fork.condition
        within = op.all_of(each for each in self._missing(walk, True) if each is not own)
        if within is not TRUE:
            inside, outside = op.and_(condition, within), op.and_(condition, op.not_(within))
            if self._search.solve(inside, node.model) is NoModel.UNSATISFIABLE:
                return
            if not isinstance(self._search.solve(outside, node.model), NoModel):
                walk.open(twin(node, outside))
                walk.open(narrower := twin(node, inside))
                self.parked.remove(node)
                node.parent.children.remove(node)
                node.parent.unfinished -= 1
                node = narrower
        self.parked.remove(node)
        self._reached.append(node)
