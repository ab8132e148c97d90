"""The few things that a check asks of a directed graph.

networkx has them all, but importing it takes longer than a small check does. It remains the
library for explanations and slices, and the tests hold this module to its answers.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Generic, TypeVar

N = TypeVar("N", bound=Hashable)


class Digraph(Generic[N]):
    """Nodes and edges come out in the order in which they were first given."""

    def __init__(self, nodes: Iterable[N], edges: Iterable[tuple[N, N]]) -> None:
        """The ends of `edges` are nodes too."""
        self._after: dict[N, dict[N, None]] = {node: {} for node in nodes}
        self._before: dict[N, dict[N, None]] = {node: {} for node in self._after}
        for source, target in edges:
            for node in source, target:
                if node not in self._after:
                    self._after[node], self._before[node] = {}, {}
            self._after[source][target] = self._before[target][source] = None

    def __iter__(self) -> Iterator[N]:
        return iter(self._after)

    @property
    def edges(self) -> list[tuple[N, N]]:
        return [(source, target) for source, after in self._after.items() for target in after]

    def successors(self, node: N) -> Collection[N]:
        return self._after[node].keys()

    def predecessors(self, node: N) -> Collection[N]:
        return self._before[node].keys()

    def reached_from(self, starts: Iterable[N]) -> set[N]:
        """Includes `starts`."""
        return _closure(starts, self._after)

    def reaching(self, ends: Iterable[N]) -> set[N]:
        """Includes `ends`."""
        return _closure(ends, self._before)

    def in_order(self) -> list[N]:
        """Each node after its predecessors. The graph must have no cycle."""
        waiting = {node: len(before) for node, before in self._before.items()}
        order = [node for node, count in waiting.items() if not count]
        for node in order:
            for target in self._after[node]:
                waiting[target] -= 1
                if not waiting[target]:
                    order.append(target)
        assert len(order) == len(waiting), "the graph has a cycle"
        return order

    def postorder(self) -> list[N]:
        """Each node after those that it reaches, as far as cycles allow."""
        order: list[N] = []
        seen: set[N] = set()
        path: list[N] = []
        pending = [iter(self._after)]
        while pending:
            for node in pending[-1]:
                if node not in seen:
                    seen.add(node)
                    path.append(node)
                    pending.append(iter(self._after[node]))
                    break
            else:
                pending.pop()
                if path:
                    order.append(path.pop())
        return order

    def components(self) -> Iterator[list[N]]:
        """The strongly connected parts, each after all that it reaches (Tarjan's algorithm)."""
        done = len(self._after)
        lowest: dict[N, int] = {}  # the earliest place in `unplaced` that a node is known to reach
        unplaced: list[N] = []
        path: list[tuple[N, int, Iterator[N]]] = []

        def enter(node: N) -> None:
            lowest[node] = len(unplaced)
            path.append((node, len(unplaced), iter(self._after[node])))
            unplaced.append(node)

        for root in self._after:
            if root not in lowest:
                enter(root)
            while path:
                node, place, targets = path[-1]
                for target in targets:
                    if target not in lowest:
                        enter(target)
                        break
                else:
                    path.pop()
                    lowest[node] = min(lowest[other] for other in (node, *self._after[node]))
                    if lowest[node] == place:
                        part, unplaced[place:] = unplaced[place:], []
                        lowest.update(dict.fromkeys(part, done))
                        yield part

    def cycles(self) -> Iterator[list[N]]:
        """The components that control can go round."""
        for part in self.components():
            if len(part) > 1 or part[0] in self._after[part[0]]:
                yield part


def _closure(starts: Iterable[N], neighbours: dict[N, dict[N, None]]) -> set[N]:
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = neighbours[pending.pop()].keys() - found
        found |= fresh
        pending += fresh
    return found
