"""Loops and rejoining paths in a control flow graph of any language.

networkx takes longer to load than a small program takes to analyse, and its graphs cost a kilobyte
a node. So the passes that every check runs use plain dicts, with the few walks that are here.
"""

from __future__ import annotations

from collections import defaultdict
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
        end at a node for their loop, which has an edge to each exit of the loop. The shorter side
        of a decision comes first, so that a walk in this order has few ways open at once."""
        forward: dict[N | Loop[N], list[N | Loop[N]]] = {node: [] for node in self.graph}
        forward |= {loop: [] for loop in self.loops}
        for source in self.graph:
            for target in self.graph[source]:
                forward[source].append(end := self.repeated(source, target) or target)
                for loop in self.left(source, target):
                    forward[loop].append(end)
        heights: dict[N | Loop[N], int] = {}
        for node in reversed(in_order(forward, forward)):
            forward[node].sort(key=heights.__getitem__, reverse=True)
            heights[node] = 1 + heights[forward[node][0]] if forward[node] else 0
        ranks = {node: rank for rank, node in enumerate(in_order(forward, forward))}
        return ranks, [[ranks[target] for target in forward[node]] for node in ranks]


_Front = tuple[tuple[int, int], ...]
"""The ranks that a walk has got to, in order, each with its label."""
_NARROW = 8
"""A wider front would cost more to compare than to follow."""


class Joins(Generic[N]):
    """Where runs that have parted meet again. `changes` has a bit set for each node."""

    def __init__(self, flow: Flow[N], changes: Mapping[N, int]) -> None:
        self._flow, self._changes = flow, changes
        self._is_reducible = all(len(loop.headers) == 1 for loop in flow.loops)

    def after(self, decisions: Iterable[N]) -> dict[N, int]:
        """Each node at which two runs that part at one of `decisions` can meet again with equal
        loop counts, and the union of the changes that either may have made on its way.

        Each side's label spreads forward until it meets another. A loop stands for its own later
        iterations, so leaving now and leaving later meet at the loop's exits. Walks that come to
        the same front go on as one, or the cases of a switch would each walk through all the rest.
        """
        if not self._is_reducible:
            return self._anywhere_after(decisions)
        ranks, following = self._flow.without_cycles
        met: dict[N, int] = defaultdict(int)
        waiting: dict[_Front, list[int]] = {}  # with the changes on the way to each rank
        fronts: list[_Front] = []

        def wait(labels: dict[int, int], changed: dict[int, int]) -> None:
            front = _front(labels)
            if front not in waiting:
                heappush(fronts, front)
            pairs = zip(waiting.get(front) or [0] * len(front), front, strict=True)
            waiting[front] = [bits | changed[rank] for bits, (rank, _) in pairs]

        for decision in decisions:
            labels: dict[int, int] = {}
            for side, rank in enumerate(following[ranks[decision]]):
                labels[rank] = rank if rank in labels else -1 - side
            wait(labels, dict.fromkeys(labels, 0))
        while fronts:
            labels = dict(front := heappop(fronts))
            changed = dict(zip(labels, waiting.pop(front), strict=True))
            if self._walk(labels, changed, met):
                wait(labels, changed)
        return met

    def _walk(self, labels: dict[int, int], changed: dict[int, int], met: dict[N, int]) -> bool:
        """Moves a front on. Returns True at the next decision where it is narrow, and False once
        no two labels can meet. Where two do, the label is the node's own rank."""
        following, places, pending = self._flow.without_cycles[1], self._places, list(labels)
        while pending:
            rank = heappop(pending)
            label, bits, (node, own) = labels.pop(rank), changed.pop(rank), places[rank]
            if label == rank:
                met[node] |= bits
            if not pending:
                break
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
            if 1 < len(pending) <= _NARROW and len(following[pending[0]]) > 1:
                return len(set(labels.values())) > 1
        return False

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

    def _anywhere_after(self, decisions: Iterable[N]) -> dict[N, int]:
        """Runs that enter a loop at different headers can meet at any later join or loop exit,
        with any change that can follow their decision."""
        flow, parting = self._flow, set(decisions)
        parts = list(components(flow.graph, flow.sources))
        later: dict[N, int] = {}
        for part in reversed(parts):
            beyond = (later.get(target, 0) for node in part for target in flow.graph[node])
            later |= dict.fromkeys(part, reduce(or_, beyond, self._union(part)))
        parted: dict[N, int] = {}
        for part in parts:
            sets = [parted[x] for node in part for x in flow.sources[node] if x in parted]
            if sets := sets + [later[node] for node in part if node in parting]:
                parted |= dict.fromkeys(part, reduce(or_, sets))
        return {
            node: bits
            for node, bits in parted.items()
            if len(flow.sources[node]) > 1 or any(flow.left(x, node) for x in flow.sources[node])
        }


def _front(labels: dict[int, int]) -> _Front:
    """Only which labels are equal matters, so each is named after the first rank that has it."""
    names: dict[int, int] = {}
    return tuple(
        (rank, rank if label == rank else names.setdefault(label, -1 - rank))
        for rank, label in sorted(labels.items())
    )
