"""Loops and rejoining paths in a control flow graph of any language.

networkx takes longer to load than a small program takes to analyse, and its graphs cost a kilobyte
a node. So the passes that every check runs use plain dicts, with the few walks that are here.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from heapq import heappop, heappush
from operator import or_
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar, cast

if TYPE_CHECKING:
    import networkx as nx

N = TypeVar("N", bound=Hashable)


class Graph(Protocol[N]):
    """The successors of each node. A dict will do, and is far cheaper than a graph of networkx."""

    def __iter__(self) -> Iterator[N]: ...

    def __getitem__(self, node: N, /) -> Iterable[N]: ...


def digraph(nodes: Iterable[N], edges: Iterable[tuple[N, N]]) -> nx.DiGraph[N]:
    """The order of `nodes` and `edges` decides that of every walk, and so the numbers of sites."""
    import networkx as nx

    graph: nx.DiGraph[N] = nx.DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(edges)
    return graph


def reached(graph: Graph[N], starts: Iterable[N]) -> set[N]:
    """Includes `starts`."""
    found = set(pending := list(starts))
    for node in pending:
        for target in graph[node]:
            if target not in found:
                found.add(target)
                pending.append(target)
    return found


def in_order(graph: Graph[N], starts: Iterable[N]) -> list[N]:
    """What `starts` lead to, in reverse postorder: only the edges that close cycles go back."""
    order, seen = [], set[N]()
    stack: list[tuple[N | None, Iterator[N]]] = [(None, iter(starts))]
    while stack:
        for target in stack[-1][1]:
            if target not in seen:
                seen.add(target)
                stack.append((target, iter(graph[target])))
                break
        else:
            order.append(stack.pop()[0])
    return cast(list[N], order[-2::-1])


def components(graph: Graph[N], sources: Graph[N]) -> Iterator[list[N]]:
    """The strongly connected ones, each before all that it leads to. `sources` has the edges turned
    round. This is Kosaraju's algorithm."""
    left = set(graph)
    for first in in_order(graph, graph):
        if first in left:
            left.remove(first)
            part = [first]
            for node in part:
                part += (more := left.intersection(sources[node]))
                left -= more
            yield part


def turned(graph: Graph[N]) -> dict[N, list[N]]:
    """The predecessors of each node."""
    sources: dict[N, list[N]] = {node: [] for node in graph}
    for node in graph:
        for target in graph[node]:
            sources[target].append(node)
    return sources


def cycles(graph: Graph[N]) -> Iterator[set[N]]:
    """The strongly connected components that control can go round, from the last to the first."""
    for part in reversed(list(components(graph, turned(graph)))):
        if len(part) > 1 or part[0] in graph[part[0]]:
            yield set(part)


@dataclass(eq=False, frozen=True)
class Loop(Generic[N]):
    """A strongly connected part of a graph. Control enters it at `headers`, and an edge from
    inside to a header starts the next iteration. `depth` counts the loops around it."""

    nodes: frozenset[N]
    headers: frozenset[N]
    depth: int


class Flow(Generic[N]):
    """A control flow graph and its loops. Every cycle, however it was written, is in one."""

    def __init__(self, graph: Graph[N]) -> None:
        self.graph, self.sources = graph, turned(graph)
        self.loops: list[Loop[N]] = []
        self.around: dict[N, Sequence[Loop[N]]] = dict.fromkeys(graph, ())
        self._find_loops(graph, ())

    def repeated(self, source: N, target: N) -> Loop[N] | None:
        """The loop whose next iteration an edge starts."""
        for loop in self.around[source]:
            if target in loop.headers:
                return loop
        return None

    def left(self, source: N, target: N) -> list[Loop[N]]:
        """The loops that an edge leaves."""
        return [loop for loop in self.around[source] if target not in loop.nodes]

    def _find_loops(self, graph: Graph[N], around: tuple[Loop[N], ...]) -> None:
        for part in components(graph, self.sources):
            if len(part) > 1 or part[0] in graph[part[0]]:
                self._add_loop(frozenset(part), around)

    def _add_loop(self, nodes: frozenset[N], around: tuple[Loop[N], ...]) -> None:
        headers = frozenset(node for node in nodes if not nodes.issuperset(self.sources[node]))
        self.loops.append(loop := Loop(nodes, headers, len(around)))
        self.around |= dict.fromkeys(nodes, around := (*around, loop))
        if headers:
            body = nodes - headers
            self._find_loops({a: [b for b in self.graph[a] if b in body] for a in body}, around)

    @cached_property
    def without_cycles(self) -> tuple[dict[N | Loop[N], int], list[list[int]]]:
        """Each node's rank in a topological order, and the successors of each rank. Back edges
        end at a node for their loop, which has an edge to each exit of the loop."""
        forward: dict[N | Loop[N], list[N | Loop[N]]] = {node: [] for node in self.graph}
        forward |= {loop: [] for loop in self.loops}
        for source in self.graph:
            for target in self.graph[source]:
                forward[source].append(end := self.repeated(source, target) or target)
                for loop in self.left(source, target):
                    forward[loop].append(end)
        ranks = {node: rank for rank, node in enumerate(in_order(forward, forward))}
        return ranks, [[ranks[target] for target in forward[node]] for node in ranks]


class Joins(Generic[N]):
    """Where runs that have parted meet again. `changes` has a bit set for each node."""

    def __init__(self, flow: Flow[N], changes: Mapping[N, int]) -> None:
        self._flow, self._changes = flow, changes
        self._is_reducible = all(len(loop.headers) == 1 for loop in flow.loops)

    def after(self, decision: N) -> Iterator[tuple[N, int]]:
        """Yields each node at which two runs that part at `decision` can meet again with equal
        loop counts, and the union of the changes that either may have made on its way.

        Each side's label spreads forward until it meets another. A loop stands for its own later
        iterations, so leaving now and leaving later meet at the loop's exits.
        """
        if not self._is_reducible:
            yield from self._anywhere_after(decision)
            return
        (ranks, following), places = self._flow.without_cycles, self._places
        labels: dict[int, int] = {}  # where two meet, the label is the node's own rank
        for side, rank in enumerate(following[ranks[decision]]):
            labels[rank] = rank if rank in labels else -1 - side
        changed, pending = dict.fromkeys(labels, 0), sorted(labels)
        while pending:
            rank = heappop(pending)
            label, bits, (node, own) = labels[rank], changed.pop(rank), places[rank]
            if label == rank:
                yield node, bits
            if not pending:
                return
            if own:
                bits |= own
            for target in following[rank]:
                if target not in labels:
                    labels[target], changed[target] = label, bits
                    heappush(pending, target)
                    continue
                changed[target] |= bits
                if labels[target] != label:
                    labels[target] = target

    @cached_property
    def _places(self) -> list[tuple[N, int]]:
        """By rank: the node or the loop's header, and all that it changes."""
        return [
            (next(iter(node.headers)), self._union(node.nodes))
            if isinstance(node, Loop)
            else (node, self._changes[node])
            for node in self._flow.without_cycles[0]
        ]

    def _union(self, nodes: Iterable[N]) -> int:
        return reduce(or_, map(self._changes.__getitem__, nodes), 0)

    def _anywhere_after(self, decision: N) -> Iterator[tuple[N, int]]:
        """Runs that enter a loop at different headers can meet at any later join or loop exit."""
        flow = self._flow
        bits = self._union(later := reached(flow.graph, [decision]))
        for node in later:
            sources = flow.sources[node]
            if len(sources) > 1 or any(flow.left(source, node) for source in sources):
                yield node, bits
