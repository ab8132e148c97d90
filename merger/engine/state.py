"""The symbolic state at the end of one node: each cell's version, and the path constraint."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from merger.engine.rewrite import fold
from merger.engine.solver import connected
from merger.engine.terms import Term, symbols_in
from merger.engine.tree import Cell, Input, Node, Version


class State:
    """Moves through the tree by undoing and redoing nodes, so no prefix is interpreted twice."""

    def __init__(self, root: Node) -> None:
        self.path = [root]
        self._cells: dict[Cell, Term] = {}
        self._constraints_on: dict[Term, list[Node]] = defaultdict(list)
        self._clock = 0

    @property
    def node(self) -> Node:
        return self.path[-1]

    def holds(self, cell: Cell) -> Term:
        found = self._cells.get(cell)
        if found is not None:
            return found
        origin = self._cells.get(cell.origin) if cell.origin else None
        node, order = (
            (origin.node, origin.order) if isinstance(origin, Version) else (self.path[0], 0)
        )
        if cell not in node.defaults:
            node.defaults[cell] = Version(cell, cell.initial, node, order)
        return node.defaults[cell]

    def assign(self, cell: Cell, term: Term) -> None:
        self._clock += 1
        self.bind(cell, Version(cell, term, self.node, self._clock))

    def bind(self, cell: Cell, term: Term) -> None:
        """Assigns without an equation of its own, for a cell that is dead by the next decision."""
        self.node.writes.append((cell, self._cells.get(cell), term))
        self._cells[cell] = term

    def enter(self, node: Node) -> None:
        """Steps down to a child of the present node."""
        if not node.order:
            self._clock += 1
            node.order = self._clock
        self.path.append(node)
        for symbol in symbols_in(fold(node.condition)):
            self._constraints_on[symbol].append(node)
        for cell, _, term in node.writes:
            self._cells[cell] = term

    def leave(self) -> None:
        node = self.path.pop()
        for symbol in symbols_in(fold(node.condition)):
            self._constraints_on[symbol].pop()
        for cell, previous, _ in reversed(node.writes):
            if previous is None:
                del self._cells[cell]
            else:
                self._cells[cell] = previous

    def move_to(self, node: Node) -> None:
        below = []
        while node.depth >= len(self.path) or self.path[node.depth] is not node:
            below.append(node)
            assert node.parent
            node = node.parent
        while self.node is not node:
            self.leave()
        for node in reversed(below):
            self.enter(node)

    def connected(self, symbols: frozenset[Term]) -> list[Node]:
        """Slicing: the nodes whose conditions can bear on `symbols`, oldest first."""
        reached, pending, nodes = set(symbols), list(symbols), set()
        while pending:
            for node in self._constraints_on.get(pending.pop(), ()):
                if node not in nodes:
                    nodes.add(node)
                    fresh = symbols_in(fold(node.condition)) - reached
                    reached |= fresh
                    pending += fresh
        return sorted(nodes, key=lambda node: node.depth)

    def query(self, goal: Term, given: Sequence[Term] = ()) -> list[Term]:
        """`goal`, folded, after the parts of the path constraint and `given` that bear on it."""
        goal, given = fold(goal), [fold(term) for term in given]
        nodes = self.connected(symbols_in(goal).union(*map(symbols_in, given)))
        terms = [*(fold(node.condition) for node in nodes), *given]
        return [*(connected(symbols_in(goal), terms) if given else terms), goal]

    def inputs(self) -> list[Input]:
        """In the order in which they were drawn. A step that ran twice counts once."""
        return list({item.name: item for node in self.path for item in node.inputs}.values())
