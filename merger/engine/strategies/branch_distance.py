"""Climbs towards a branch that a concrete value rules out, such as that for a full table.

As in search-based testing, a decision's *branch distance* is how far it was from going the
other way. The paths that came nearest are taken further.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Hashable
from dataclasses import dataclass, field
from itertools import islice

from merger.engine import tuning
from merger.engine.cells import Version
from merger.engine.strategies.orders import branch_of
from merger.engine.tree import Node
from merger.terms.ranges import number_of
from merger.terms.rewrite import fold
from merger.terms.term import BOOL, Term

_COMPARISONS = "equal", "ult", "slt", "int_less"


@dataclass
class _Start:
    node: Node
    visits: Counter[Hashable] = field(default_factory=Counter)
    """Of the nodes behind it, by branch."""


class Climb:
    """For one branch, the shortest path that is known for each distance."""

    def __init__(self) -> None:
        self._starts: dict[int, _Start] = {}

    def note(self, node: Node, condition: Term) -> bool:
        """Returns whether no path has come so near before."""
        distance = branch_distance(condition)
        if distance is None or distance >= tuning.HOPELESS_DISTANCE:
            return False
        is_nearest, known = distance < min(self._starts, default=0), self._starts.get(distance)
        if not known or not known.node.unfinished or 4 * node.depth < 3 * known.node.depth:
            self._starts[distance] = _Start(node)
        return is_nearest

    def lead_with(self, node: Node) -> None:
        """Puts `node` one step ahead of all others."""
        self._starts[min(self._starts, default=0) - 1] = _Start(node)

    def next(self, open_nodes: Container[Node]) -> Node | None:
        def promise(distance: int) -> float:
            return distance + self._starts[distance].visits.total() / tuning.VISITS_PER_STEP

        for distance in sorted(self._starts, key=promise):
            start = self._starts[distance]
            behind = [start.node]
            for node in islice(behind, tuning.NEAREST_NODES):
                behind += node.children
            if nodes := [node for node in behind if node in open_nodes]:
                node = min(nodes, key=lambda node: start.visits[branch_of(node)])
                start.visits[branch_of(node)] += 1
                return node
            del self._starts[distance]
        return None


def branch_distance(condition: Term) -> int | None:
    """The difference between the two numbers that `condition` compares, if it comes to that."""
    term = condition
    while True:
        while isinstance(term, Version):
            term = term.definition
        varying = [part for part in term.args if part.local]
        if term.op in _COMPARISONS and not any(map(_is_truth, varying)):
            a, b = map(fold, term.args)
            return abs(number_of(a) - number_of(b)) if a.is_constant and b.is_constant else None
        if len(varying) != 1:
            return None
        term = varying[0]


def _is_truth(term: Term) -> bool:
    """Whether it is a condition, or one kept as a number."""
    while isinstance(term, Version):
        term = term.definition
    if term.op in ("zext", "sext", "extract"):
        return _is_truth(term.args[0])
    return term.sort == BOOL or (term.op == "ite" and all(p.is_constant for p in term.args[1:]))
