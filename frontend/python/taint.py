"""Finds the variables of a Python function that are the same in every run at the same key.

They hold constants or what plain operators make of them, so statements on them alone run natively.
Everything else is watched: what a parameter, a call or the heap gives could come from input.
"""

from __future__ import annotations

from merger.frontend.flow import Flow, Joins
from merger.frontend.python.sites import Graph


def uniform_variables(graph: Graph) -> list[str]:
    statements = graph.statements
    repeats = any(after <= index for index, s in enumerate(statements) for after in s.successors)
    uniform = set(graph.candidates) if repeats else set()  # only a loop is worth the analysis
    decisions: set[int] = set()
    selected = None
    while uniform:
        before = len(uniform)
        for index, statement in enumerate(statements):
            if statement.plain and uniform.issuperset(statement.reads):
                continue
            uniform.difference_update(statement.writes)
            if len(statement.successors) > 1:
                decisions.add(index)
        if len(uniform) < before:
            continue
        if not decisions:
            break
        selected = selected or _Selection(graph)
        uniform.difference_update(*map(selected.by, decisions))
        if len(uniform) == before:
            break
    return sorted(uniform)


class _Selection:
    """Control dependence: the variables that are live where a decision's sides meet again, and
    that either side assigns."""

    def __init__(self, graph: Graph) -> None:
        self._names, statements = graph.candidates, graph.statements
        bit = {name: 1 << index for index, name in enumerate(self._names)}
        flow = Flow({a: [*dict.fromkeys(s.successors)] for a, s in enumerate(statements)})
        self._writes = {a: sum(bit.get(n, 0) for n in s.writes) for a, s in enumerate(statements)}
        self._joins = Joins(flow, self._writes)
        self._live = [sum(bit.get(name, 0) for name in s.reads) for s in statements]
        pending = list(flow.graph)
        while pending:
            node = pending.pop()
            for source in flow.sources[node]:
                if more := self._live[node] & ~self._writes[source] & ~self._live[source]:
                    self._live[source] |= more
                    pending.append(source)

    def by(self, decision: int) -> list[str]:
        bits = 0
        for node, changed in self._joins.after([decision]).items():
            bits |= changed & self._live[node]
        return [name for index, name in enumerate(self._names) if bits >> index & 1]
