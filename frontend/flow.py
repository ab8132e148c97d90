"""Loops and rejoining paths in a control flow graph of any language.

networkx loads slowly, and a check whose analysis is in the cache needs only the classes here.
"""

from __future__ import annotations

import heapq
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    import networkx as nx

N = TypeVar("N", bound=Hashable)


def digraph(nodes: Iterable[N], edges: Iterable[tuple[N, N]]) -> nx.DiGraph[N]:
    """The order of `nodes` and `edges` decides that of every walk, and so the numbers of sites."""
    import networkx as nx

    graph: nx.DiGraph[N] = nx.DiGraph()
    graph.update(edges, nodes)
    return graph


def reached(graph: nx.DiGraph[N], starts: Iterable[N]) -> set[N]:
    """Includes `starts`."""
    import networkx as nx

    return {node for layer in nx.bfs_layers(graph, list(starts)) for node in layer}


def cycles(graph: nx.DiGraph[N]) -> Iterator[set[N]]:
    """The strongly connected components that control can go round."""
    import networkx as nx

    for part in nx.strongly_connected_components(graph):
        if len(part) > 1 or graph.has_edge(*part, *part):
            yield part


@dataclass(eq=False, frozen=True)
class Loop(Generic[N]):
    """A strongly connected part of a graph. Control enters it at `headers`, and an edge from
    inside to a header starts the next iteration. `depth` counts the loops around it."""

    nodes: frozenset[N]
    headers: frozenset[N]
    depth: int


class Flow(Generic[N]):
    """A control flow graph and its loops. Every cycle, however it was written, is in one."""

    def __init__(self, graph: nx.DiGraph[N]) -> None:
        import networkx as nx

        self.graph = graph
        self.loops: list[Loop[N]] = []
        self.around: dict[N, list[Loop[N]]] = {node: [] for node in graph}
        self._find_loops(graph, 0)
        self._forward = self._without_cycles()
        self._order = list(nx.topological_sort(self._forward))
        self._rank = {node: rank for rank, node in enumerate(self._order)}

    def repeated(self, source: N, target: N) -> Loop[N] | None:
        """The loop whose next iteration an edge starts."""
        return next((loop for loop in self.around[source] if target in loop.headers), None)

    def left(self, source: N, target: N) -> list[Loop[N]]:
        """The loops that an edge leaves."""
        return [loop for loop in self.around[source] if target not in loop.nodes]

    def selected(self, decision: N, changes: Mapping[N, int]) -> Iterator[tuple[N, int]]:
        """Yields each node at which two runs that part at `decision` can meet again with equal
        loop counts, and the union of `changes` (bit sets) that either may have made on its way.

        Each side's label spreads forward until it meets another. A loop stands for its own later
        iterations, so leaving now and leaving later meet at the loop's exits.
        """
        if any(len(loop.headers) > 1 for loop in self.loops):
            yield from self._selected_anywhere(decision, changes)
            return
        labels: dict[int, set[int]] = {}
        changed: dict[int, int] = {}
        pending: list[int] = []

        def reach(node: N | Loop[N], label: int, bits: int) -> None:
            rank = self._rank[node]
            if rank not in labels:
                labels[rank], changed[rank] = set(), 0
                heapq.heappush(pending, rank)
            labels[rank].add(label)
            changed[rank] |= bits

        for side, target in enumerate(self.graph.successors(decision)):
            reach(self.repeated(decision, target) or target, -1 - side, 0)
        while pending:
            rank = heapq.heappop(pending)
            node, met, bits = self._order[rank], labels[rank], changed[rank]
            if len(met) > 1:
                yield (next(iter(node.headers)) if isinstance(node, Loop) else node), bits
            if not pending:
                return
            for part in node.nodes if isinstance(node, Loop) else (node,):
                bits |= changes[part]
            for following in self._forward.successors(node):
                reach(following, rank if len(met) > 1 else min(met), bits)

    def _selected_anywhere(self, decision: N, changes: Mapping[N, int]) -> Iterator[tuple[N, int]]:
        """Runs that enter a loop at different headers can meet at any later join or loop exit."""
        later = reached(self.graph, [decision])
        bits = 0
        for node in later:
            bits |= changes[node]
        for node in later:
            sources = self.graph.pred[node]
            if len(sources) > 1 or any(self.left(source, node) for source in sources):
                yield node, bits

    def _find_loops(self, graph: nx.DiGraph[N], depth: int) -> None:
        for part in cycles(graph):
            headers = {node for node in part if not part.issuperset(self.graph.predecessors(node))}
            self.loops.append(loop := Loop(frozenset(part), frozenset(headers), depth))
            for node in part:
                self.around[node].append(loop)
            body = part - headers
            edges = ((a, b) for a in part for b in graph.successors(a) if b in body)
            self._find_loops(digraph((), edges), depth + 1)

    def _without_cycles(self) -> nx.DiGraph[N | Loop[N]]:
        """Back edges end at a node for their loop, which has an edge to each exit of the loop."""
        edges: list[tuple[N | Loop[N], N | Loop[N]]] = []
        for source, target in self.graph.edges:
            end = self.repeated(source, target) or target
            edges.append((source, end))
            edges += ((loop, end) for loop in self.left(source, target))
        return digraph(self.graph, edges)
