"""Chooses the next query: the candidate with the least estimated cost for each new path.

The candidates are each complement, and each node with several complements below it. The query for
such a node leaves out the paths that are covered already.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from merger.database.projection import without_parameters
from merger.database.sql.pieces import chained
from merger.database.symbols import has_parameters
from merger.database.tables.connecting import Failed
from merger.database.tables.table import Estimate, Table
from merger.database.tree import Node
from merger.terms.term import Term

_WAIT, _ROW = 0.002, 0.02
"""Seconds to start a query, and to fetch and test one row."""
_MORE_TESTS = 0.25
"""What each further complement adds to the cost of a scan."""
_FEWEST_ROWS = 0.2
"""An estimate of no rows comes from a sample, so some may be there."""
_NOVEL = 4
"""The worth of a path through a side that no run has taken, in ordinary paths."""
_FIXED = 1000
"""How much less one more value of a fixed column promises. It mostly repeats a path."""
_MOST_RANKED, _MOST_JOINED = 48, 12
"""Each estimate is a query, and each complement in a query makes it longer."""
_GROWTH = 4
"""After each query whose rows all missed, the next fetches so many times as many."""
_KIND_TEST = 100
"""It is ordered like a test of so many characters."""
_FAIR_TURN = 4
"""One query in so many is for the shallowest complement, which cheap paths could starve."""
_UNKNOWN = Estimate(1.0, 1.0)


class Candidate(NamedTuple):
    nodes: Sequence[Node]
    rows: int
    """The most to fetch."""
    score: float


class Ranking:
    def __init__(self, table: Table, is_novel: Callable[[Node], bool]) -> None:
        self._table, self._is_novel = table, is_novel
        self._turns = 0

    def where(self, complements: Sequence[Sequence[Term]]) -> tuple[str, bool]:
        """A condition that each row in one of them meets, and whether no other row does."""
        condition = self._table.translator.condition
        found = [[condition(term) for term in without_parameters(terms)] for terms in complements]
        is_sure = all(part and part.sure for parts in found for part in parts)
        texts = [{part.text for part in parts if part} for parts in found]
        shared = set.intersection(*texts)
        rests = [sorted(each - shared, key=_cost) for each in texts]
        tests = sorted(shared, key=_cost)
        if all(rests):
            tests.insert(0, chained("OR", [chained("AND", rest) for rest in rests]))
        return chained("AND", tests), is_sure and not any(map(has_parameters, complements))

    def best(self, waiting: Sequence[Node]) -> Candidate:
        ranked = sorted(waiting, key=lambda n: (n.misses, not self._is_novel(n), n.depth))
        self._turns += 1
        if not self._turns % _FAIR_TURN:
            ranked = [min(waiting, key=lambda n: (n.is_enumerated, n.misses, n.depth))]
        ranked = ranked[:_MOST_RANKED]
        below: dict[Node, list[Node]] = defaultdict(list)
        for node in ranked:
            if node.estimate is None:
                try:
                    node.estimate = self._table.estimate(self.where([node.complement()])[0])
                except Failed:
                    node.estimate = _UNKNOWN
            above = None if node.misses or node.fixed else node
            while above:
                below[above].append(node)
                above = above.parent
        groups: list[tuple[Node, ...]] = [(node,) for node in ranked]
        groups += dict.fromkeys(tuple(n[:_MOST_JOINED]) for n in below.values() if len(n) > 1)
        return min((each for nodes in groups for each in self._sized(nodes)), key=lambda c: c.score)

    def _sized(self, nodes: Sequence[Node]) -> Iterator[Candidate]:
        """Rows are taken to come in any order. To find that a complement is empty is a gain too."""
        estimates = [node.estimate or _UNKNOWN for node in nodes]
        sizes = [max(each.rows, _FEWEST_ROWS) for each in estimates]
        worths = [_NOVEL if self._is_novel(node) and not node.fixed else 1 for node in nodes]
        scan = max(each.seconds for each in estimates) * (1 + _MORE_TESTS * (len(nodes) - 1))
        total, effort = sum(sizes), _GROWTH ** min(nodes[0].misses, 5)
        for rows in range(1, len(nodes) + 1) if len(nodes) > 1 else [effort]:
            chances = [1 if rows > total else 1 - (1 - size / total) ** rows for size in sizes]
            gain = sum(a * b for a, b in zip(worths, chances, strict=True)) / effort
            cost = _WAIT + scan * min(1, rows / total) + _ROW * rows
            yield Candidate(nodes, rows, cost / gain * (_FIXED if nodes[0].fixed else 1))


def _cost(test: str) -> tuple[int, str]:
    """SQLite tests from left to right. A test of a kind is cheap, but hardly ever fails."""
    size = len(re.sub(r'"[^"]*"|\0\d+\0', "x", test))
    return _KIND_TEST if test.startswith("(typeof(") else size, test
