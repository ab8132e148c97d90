"""The execution tree of the rows so far, and its complement.

A node stands for the conditions on the way to it. Its *complement* is the rows that reach it and
take none of its children. So each row either takes a known path or is in some node's complement.

    root
     `-- age is an integer       complement: age is NULL, or a text
          |-- age < 18
          `-- not age < 18       complement: tier == "gold"
               `-- not tier == "gold"
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from merger.database.runs.recorder import Recorder
from merger.database.tables.table import Estimate, Extreme, Row
from merger.engine.cells import Input
from merger.terms import operators as op
from merger.terms.evaluate import Model
from merger.terms.term import TRUE, Term

State = Literal["open", "covered", "impossible", "unstored", "given up"]
"""Of a node's complement. No row could be in an impossible one, and none is in an unstored one."""


@dataclass(eq=False)
class Node:
    parent: Node | None = None
    condition: Term = TRUE
    depth: int = 0
    children: dict[Term, Node] = field(default_factory=dict)
    fixed: dict[tuple[int, ...], set[str]] = field(default_factory=dict)
    """Paths that end here but hold only for some values: their fingerprints, by the columns."""
    state: State = "open"
    where: str = ""
    untaken: Hashable = None
    """The side of a decision that its complement would take."""

    row: Row | None = None
    inputs: Sequence[Input] = ()
    model: Model = field(default_factory=dict)
    """With `row` and `inputs`, a run that reaches it."""

    tried: int = 0
    """So many of the fetched rows are known not to be in its complement."""
    is_checked: bool = False
    """The solver has not ruled out its complement as it now is."""
    is_fetched: bool = False
    """Every stored row in its complement has been fetched."""
    misses: int = 0
    """How many queries have given it rows without settling it."""
    extremes: set[Extreme] = field(default_factory=set)
    """Those of its complement that have been asked for."""
    estimate: Estimate | None = None

    @property
    def is_enumerated(self) -> bool:
        """No query can aim at its complement, so its rows are tried one by one."""
        return bool(self.fixed) or self.misses > 2

    @property
    def is_empty(self) -> bool:
        """No row at all is in its complement."""
        return self.state in ("covered", "impossible")

    def own(self) -> list[Term]:
        return [op.not_(condition) for condition in self.children]

    def complement(self) -> list[Term]:
        path, node = [], self
        while node.parent:
            path.append(node.condition)
            node = node.parent
        return [*reversed(path), *self.own()]

    def size(self) -> int:
        return len(self.children) + sum(map(len, self.fixed.values()))

    def subtree(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += node.children.values()

    def add(self, run: Recorder) -> list[Node]:
        """Adds a run's path below the root. Returns the nodes whose complements have changed."""
        node, changed, inputs = self, [], run.inputs
        for condition, drawn, where, site, holds in run.decisions:
            if condition not in node.children:
                node._reached(run, inputs[:drawn], where)
                node.untaken = site, not holds
                child = node.children[condition] = Node(node, condition, node.depth + 1)
                child.is_fetched = node.is_fetched
                if op.not_(condition) in node.children or condition in run.assumed:
                    node.state = "covered"
                changed.append(node)
            node = node.children[condition]
        if not run.fixed:
            node.state = "covered"
            return changed
        columns = tuple(sorted(run.fixed))
        node._reached(run, inputs, run.why_fixed)
        if run.row.key:
            node.fixed.setdefault(columns, set()).add(run.row.fingerprint(columns))
        else:
            node.state = "given up"
        return [*changed, node]

    def _reached(self, run: Recorder, inputs: Sequence[Input], where: str) -> None:
        self.row, self.inputs, self.model, self.where = run.row, inputs, run.model, where
        self.is_checked, self.estimate = self.is_checked and bool(self.fixed), None
