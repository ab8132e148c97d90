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
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from heapq import nsmallest

from merger.checking.options import Options
from merger.checking.parallel.messages import Mark
from merger.checking.parallel.subject import Shared
from merger.checking.running import search_settings
from merger.engine.parallel.leaves import Leaf, Trail, extended
from merger.engine.queries import decide
from merger.engine.search import Search
from merger.engine.trace import PathEnded
from merger.engine.tree import Cell, Node, Outcome
from merger.solver.backend import NoModel
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator, Model, NotEvaluable
from merger.terms.rewrite import fold
from merger.terms.term import TRUE, Term, symbols_in


class _Walk:
    def __init__(self, leaf: Leaf) -> None:
        self.leaf, self.place = leaf, leaf.mark[:2]
        self.above = dict.fromkeys(reversed([*(leaf.above or ()), TRUE]))
        self.conditions = {**self.above, leaf.condition: None}
        self._value = Evaluator(leaf.model).value

    def enters(self, node: Node) -> bool:
        try:
            return bool(self._value(fold(node.condition)))
        except NotEvaluable:
            return False

    def plainly_misses(self, node: Node) -> bool:
        return op.not_(fold(node.condition)) in self.conditions


class PartialSearch(Search):
    def __init__(
        self,
        target: Shared,
        options: Options,
        deadline: float,
        on_tick: Callable[[Search], None],
        may_stop: Callable[[Search], None],
    ) -> None:
        settings = search_settings(options)
        super().__init__(target, options.coverage, deadline, on_tick, may_stop=may_stop, **settings)
        self._shared = target
        self._parked = {self.root}
        self._taken: list[Leaf] = []
        """Not yet walked to. The last comes first."""
        self._reached: list[Node] = []
        """They open together, so that the strategy meets them in the order of their depths."""
        self._walk: _Walk | None = None

    def _mark(self, node: Node) -> Mark:
        events, trail = self._shared.position(node.resume)
        return events, node.key is None, trail

    # Giving

    @property
    def spare(self) -> int:
        return len(self._taken) + len(self._reached) + len(self._open.open)

    def _give(self, count: int) -> list[Leaf]:
        """The shallowest leaves, which tend to have the most below them."""
        if self._taken:
            leaves, self._taken = self._taken[:count], self._taken[count:]
            self._open_reached()
            return leaves
        nodes = nsmallest(count, self._open.open, key=lambda node: node.depth)
        for node in nodes:
            self._open.remove(node)
            self._parked.add(node)
        return self._leaves(nodes)

    def _unfinished(self) -> list[Leaf]:
        postponed = [leaf.node for leaf in self._postponed]
        return [*self._taken, *self._leaves([*self._reached, *self._open.open, *postponed])]

    def _settled(self) -> Counter[Outcome]:
        """The paths but for the postponed ones, which whoever takes them up counts again."""
        paths, sides = self.paths.copy(), Counter[Node | None]()
        for leaf in self._postponed:
            if leaf.node.outcome == "merged":
                sides[leaf.node.parent] += 1
            else:
                paths["cut"] -= 1
        paths["merged"] -= sum(bool(n and n.pruned_sides == count) for n, count in sides.items())
        return paths

    def _leaves(self, nodes: Sequence[Node]) -> list[Leaf]:
        trails: dict[Node | None, Trail | None] = {None: None}
        for node in nodes:
            new, above = [], node.parent
            while above and above not in trails:
                new.append(above)
                above = above.parent
            for above in reversed(new):
                condition, trail = fold(above.condition), trails[above.parent]
                trails[above] = trail if condition is TRUE else Trail(condition, trail)
        return [
            Leaf(
                trails[n.parent], fold(n.condition), n.model, self._mark(n), n.where, n.after_fault
            )
            for n in nodes
        ]

    # Taking

    def _take(self, leaves: list[Leaf]) -> None:
        """The walk to the deepest leaf passes many of the others."""
        self._taken = sorted([*self._taken, *leaves], key=lambda leaf: leaf.mark)

    def _open_reached(self) -> None:
        if not self._taken:
            for node in sorted(self._reached, key=lambda node: node.depth):
                self._open.add(node, again=True)
            self._reached.clear()

    def _reach(self, leaf: Leaf) -> None:
        walk, spare = _Walk(leaf), self.spare
        node = None if op.not_(leaf.condition) in walk.above else self.root
        while node:
            if node in self._parked:
                self._expand(node, walk)
            node = self._pass(node, walk) if node.children else None
        if leaf.after_fault and self.spare == spare:  # there is no way past the fault
            self.paths["completed"] += 1

    def _expand(self, node: Node, walk: _Walk) -> None:
        self._parked.remove(node)
        self.state.move_to(node)
        node.model, self._walk = walk.leaf.model, walk
        try:
            self._execute(node)
        finally:
            self._walk = None

    def _pass(self, node: Node, walk: _Walk) -> Node | None:
        """Deals with the fork at the end of `node`, and returns the child to go on with."""
        self.state.move_to(node)
        entered = next(filter(walk.enters, node.children), None)
        if self._has_arrived(node, entered, walk):
            self._claim(node, walk)
            return None
        for child in node.children:
            is_ours = not (child.children or child in self._parked)
            if not (child is entered or is_ours or walk.plainly_misses(child)):
                self._split_off(child, walk)
        return entered

    def _has_arrived(self, node: Node, entered: Node | None, walk: _Walk) -> bool:
        """One step can have several forks, and draw input between them."""
        place = self._mark(node.children[0])[:2]
        if place != walk.place:
            return place > walk.place
        if entered and self._missing(walk) != self._missing(walk, drawn_only=True):
            return False
        is_here = any(fold(child.condition) is walk.leaf.condition for child in node.children)
        return is_here or not entered or fold(entered.condition) not in walk.above

    def _missing(self, walk: _Walk, drawn_only: bool = False) -> list[Term]:
        """The leaf's conditions that the present path lacks. A run obeys only what it has drawn."""
        present = {fold(node.condition) for node in self.state.path}
        missing = [condition for condition in walk.conditions if condition not in present]
        if not drawn_only:
            return missing
        drawn = self._shared.undrawn.union(*(item.symbols for item in self.state.inputs()))
        return [condition for condition in missing if symbols_in(condition) <= drawn]

    def _split_off(self, child: Node, walk: _Walk) -> None:
        """Whatever part of the leaf goes to `child` gets a walk of its own."""
        leaf, condition = walk.leaf, fold(child.condition)
        goal = op.and_(condition, leaf.condition)
        answer = decide(goal, leaf.model, self.state, self.solver, list(walk.above))
        if answer is NoModel.UNSATISFIABLE:
            return
        model = {**leaf.model, **({} if isinstance(answer, NoModel) else answer)}
        above = extended(leaf.above, [*(fold(n.condition) for n in self.state.path), condition])
        part = replace(leaf, above=above, model=model, after_fault=False)
        if all(map(_Walk(part).enters, [*self.state.path, child])):
            self._taken.append(part)
        else:
            self.gap(f"{child.where}: the solver could not decide whether a branch can be taken")

    def _claim(self, top: Node, walk: _Walk) -> None:
        pending = list(top.children)
        while pending:
            node = pending.pop()
            if not walk.plainly_misses(node):
                pending += node.children
                if node in self._parked:
                    self._unpark(node, walk)

    def _unpark(self, node: Node, walk: _Walk) -> None:
        """As much of it as lies within the leaf. When in doubt it is better to take too much."""
        assert node.parent
        self.state.move_to(node.parent)
        own, condition = fold(node.condition), node.condition
        within = op.all_of(each for each in self._missing(walk, True) if each is not own)
        if within is not TRUE:
            inside, outside = op.and_(condition, within), op.and_(condition, op.not_(within))
            if self.solve(inside, node.model) is NoModel.UNSATISFIABLE:
                return
            if not isinstance(self.solve(outside, node.model), NoModel):
                self._park(_twin(node, outside))
                self._park(narrower := _twin(node, inside))
                self._parked.remove(node)
                node.parent.children.remove(node)
                node.parent.unfinished -= 1
                node = narrower
        self._parked.remove(node)
        self._reached.append(node)

    def _park(self, child: Node) -> None:
        self._adopt(child)
        self._parked.add(child)

    # What a trace does during a walk

    def open(self, child: Node) -> None:
        (self._park if self._walk else super().open)(child)

    def descend(self, child: Node) -> None:
        walk = self._walk
        if not walk or (walk.enters(child) and self._is_on_the_way(child, walk)):
            return super().descend(child)
        if child.key is None and not (walk.enters(child) or self.state.node.children):
            # The step has fixed a value that the run drew before it could be forced.
            self._park(_twin(child, op.not_(child.condition)))
        self._park(child)
        self.end_path(None)
        raise PathEnded

    def _is_on_the_way(self, child: Node, walk: _Walk) -> bool:
        """A step is interpreted again from its start, so a run must get past its earlier forks."""
        place, condition = self._mark(child)[:2], fold(child.condition)
        if place != walk.place or child.key is not None:
            return place < walk.place
        return condition in walk.above or any(
            fold(n.condition) is condition for n in self.state.path
        )

    def postpone(self, leaf: Node, count: int | None) -> None:
        """Another run got further than this, so the walk must too."""
        walk = self._walk
        is_early = walk and self._mark(leaf)[:2] < walk.place
        if is_early and (count or self.timeout < self._longest_timeout):
            self.bound = max(self.bound, count or 0)
            self.timeout = self.timeout if count else min(2 * self.timeout, self._longest_timeout)
        elif is_early or not walk:
            return super().postpone(leaf, count)
        self._park(leaf)
        self.end_path(None)

    def try_merge(self, model: Model | None) -> bool:
        return not self._walk and super().try_merge(model)

    def try_subsume(
        self, loop: Hashable, count: int, carried: Sequence[Cell], native: Hashable
    ) -> bool:
        """A state stands for later ones only if this search goes on from it, so a walk's states
        get a part that no other has."""
        return super().try_subsume(loop, count, carried, object() if self._walk else native)


def _twin(node: Node, condition: Term) -> Node:
    place = node.location, node.key, node.where
    return Node(node.parent, condition, node.resume, node.model, node.goals, *place)
