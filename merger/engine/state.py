"""The symbolic state at the end of one node: each cell's version, and the path constraint."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from merger.engine.cells import Cell, Input, Version
from merger.engine.tree import Node
from merger.solver.domains import UNCONDITIONAL, Reduced, ValueSets, every_value
from merger.solver.solver import connected
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, TRUE, Term, symbols_in, symbols_of


class State:
    """Moves through the tree by undoing and redoing nodes, so no prefix is interpreted twice."""

    def __init__(self, root: Node, sets: ValueSets) -> None:
        self.path = [root]
        self.taken: Counter[Hashable] = Counter()
        """How often the path has taken each branch."""
        self.conjuncts = 0
        """The size of the path condition."""
        self._cells: dict[Cell, Term] = {}
        self._constraints_on: dict[Term, list[Node]] = defaultdict(list)
        self._sets = sets
        self._domains: dict[Term, int] = {}
        self._narrowings: dict[Term, list[tuple[Node, int, int]]] = defaultdict(list)
        """For a small symbol: each node that limits it, the values it allows, and those before."""
        self._rests_on: dict[Term, list[Node]] = defaultdict(list)
        self._clock = 0

    @property
    def node(self) -> Node:
        return self.path[-1]

    def holds(self, cell: Cell) -> Term:
        found = self._cells.get(cell)
        if found is not None:
            return found
        origin = self._cells.get(cell.origin) if cell.origin else None
        stretch, order = self.path[0].stretch, 0
        if isinstance(origin, Version):
            stretch, order = origin.stretch, origin.order
        if cell not in stretch.defaults:
            stretch.defaults[cell] = Version(cell, cell.initial, stretch, order)
        return stretch.defaults[cell]

    def assign(self, cell: Cell, term: Term) -> None:
        self._clock += 1
        self.bind(cell, Version(cell, term, self.node.stretch, self._clock))

    def bind(self, cell: Cell, term: Term) -> None:
        """Assigns without an equation of its own, for a cell that is dead by the next decision."""
        self.node.stretch.writes.append((cell, self._cells.get(cell), term))
        self._cells[cell] = term

    def enter(self, node: Node) -> None:
        """Steps down to a child of the present node."""
        if not node.stretch.order:
            self._clock += 1
            node.stretch.order = self._clock
        self.path.append(node)
        self.taken[node.fork.location] += 1
        if (condition := fold(node.fork.condition)) is not TRUE:
            self.conjuncts += 1
            reduced = node.stretch.reduced or self._sets.reduce(condition, self._domains)
            node.stretch.reduced = reduced
            for symbol in symbols_in(condition):
                self._constraints_on[symbol].append(node)
            for symbol in _symbols(reduced.rest):
                self._rests_on[symbol].append(node)
            for symbol, allowed in reduced.allowed.items():
                before = self._domains.get(symbol) or every_value(symbol)
                self._narrowings[symbol].append((node, allowed, before))
                self._domains[symbol] = before & allowed
        for cell, _, term in node.stretch.writes:
            self._cells[cell] = term

    def leave(self) -> None:
        node = self.path.pop()
        self.taken[node.fork.location] -= 1
        if reduced := node.stretch.reduced:
            self.conjuncts -= 1
            for symbol in symbols_in(fold(node.fork.condition)):
                self._constraints_on[symbol].pop()
            for symbol in _symbols(reduced.rest):
                self._rests_on[symbol].pop()
            for symbol in reduced.allowed:
                self._domains[symbol] = self._narrowings[symbol].pop()[2]
                if not self._narrowings[symbol]:
                    del self._domains[symbol]
        for cell, previous, _ in reversed(node.stretch.writes):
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
        nodes, _ = _slice(symbols, self._constraints_on, _symbols_at)
        return nodes

    def query(self, goal: Term, given: Sequence[Term] = ()) -> list[Term]:
        """What is left of `goal` on this path, after the parts of the path constraint and of
        `given` that bear on it. The symbols that it leaves out can keep their values."""
        reduced = self._sets.reduce(fold(goal), self._domains)
        if self._clash(reduced) is not None:
            return [FALSE]
        goals = [*(self._sets.condition(*pair) for pair in reduced.allowed.items()), *reduced.rest]
        given = [fold(term) for term in given]
        nodes, reached = self._entangled(_symbols([*goals, *given]))
        terms = [*(term for node in nodes for term in _reduced(node).rest), *given]
        if given:
            terms = connected(_symbols(goals), terms)
        if not reached.isdisjoint(self._domains):
            narrowed = [each for each in symbols_of([*terms, *goals]) if each in self._domains]
            terms = [*(self._sets.condition(s, self._domains[s]) for s in narrowed), *terms]
        return [*terms, *goals]

    def grounds(self, goal: Term) -> list[Node]:
        """Nodes whose conditions contradict `goal`, given that the path does, oldest first."""
        reduced = self._sets.reduce(fold(goal), self._domains)
        if (clash := self._clash(reduced)) is not None:
            return self._excluding([reduced.excluded, clash], set())
        nodes, reached = self._entangled(_symbols(reduced.rest).union(reduced.allowed))
        chosen = {*nodes, *(node for s in reached for node, _, _ in self._narrowings.get(s, ()))}
        return self._excluding([reduced.excluded], chosen)

    def _clash(self, reduced: Reduced) -> Mapping[Term, int] | None:
        """If the domains alone refute a goal, the values that they must lack for that."""
        if FALSE in reduced.rest:
            return {}
        for symbol, allowed in reduced.allowed.items():
            if not allowed & self._domains.get(symbol, -1):
                return {symbol: allowed}
        return None

    def _excluding(self, excluded: list[Mapping[Term, int]], chosen: set[Node]) -> list[Node]:
        """`chosen`, the newest nodes that rule out these values, and those that they rely on.
        A node relies only on older ones, or two could vouch for each other."""
        needed = set(chosen)
        pending = [(each, len(self.path)) for each in excluded]
        pending += ((_reduced(node).excluded, node.depth) for node in chosen)
        while pending:
            by_symbol, depth = pending.pop()
            for symbol, values in by_symbol.items():
                for node, allowed, _ in reversed(self._narrowings.get(symbol, ())):
                    if node.depth < depth and values & ~allowed:
                        if node not in needed:
                            needed.add(node)
                            pending.append((_reduced(node).excluded, node.depth))
                        if not (values := values & allowed):
                            break
        return sorted(needed, key=lambda node: node.depth)

    def _entangled(self, symbols: frozenset[Term]) -> tuple[list[Node], set[Term]]:
        """Slicing, over what the domains do not express. Also gives the symbols that it reached."""
        return _slice(symbols, self._rests_on, lambda node: _symbols(_reduced(node).rest))

    def inputs(self) -> list[Input]:
        """In the order in which they were drawn. A step that ran twice counts once."""
        return list(
            {item.name: item for node in self.path for item in node.stretch.inputs}.values()
        )


def _slice(
    symbols: frozenset[Term],
    nodes_on: Mapping[Term, list[Node]],
    symbols_at: Callable[[Node], frozenset[Term]],
) -> tuple[list[Node], set[Term]]:
    reached, pending, nodes = set(symbols), list(symbols), set()
    while pending:
        for node in nodes_on.get(pending.pop(), ()):
            if node not in nodes:
                nodes.add(node)
                fresh = symbols_at(node) - reached
                reached |= fresh
                pending += fresh
    return sorted(nodes, key=lambda node: node.depth), reached


def _symbols_at(node: Node) -> frozenset[Term]:
    return symbols_in(fold(node.fork.condition))


def _symbols(terms: Sequence[Term]) -> frozenset[Term]:
    return frozenset().union(*map(symbols_in, terms))


def _reduced(node: Node) -> Reduced:
    return node.stretch.reduced or UNCONDITIONAL
