"""Each clause of a rule as a deterministic machine. A *letter* is the set of events that one call
or return is."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from merger.frontend.source import InputError
from merger.frontend.spec.syntax import TEMPORAL, Clause, Node

Letter = frozenset[str]

MOST_POSITIONS = 500  # counts multiply, as in (a{100}){100}
_TRUTH: dict[str, Callable[[list[bool], bool], bool]] = {
    "not": lambda now, before: not now[0],
    "and": lambda now, before: all(now),
    "or": lambda now, before: any(now),
    "implies": lambda now, before: not now[0] or now[1],
    "previously": lambda now, before: before,
    "once": lambda now, before: now[0] or before,
    "historically": lambda now, before: now[0] and before,
    "since": lambda now, before: now[1] or (now[0] and before),
}
"""Of an operator, from that of its operands and from what it remembers."""


def machine_of(clause: Clause) -> _Formula | _Expression:
    """Its `step` gives the next state, or None if the letter breaks the clause."""
    return _Expression(clause) if clause.demand in ("expect", "forbid") else _Formula(clause)


class _Formula:
    """A state is the set of temporal operators that remember `true` from the letter before."""

    def __init__(self, clause: Clause) -> None:
        self._demand, self._nodes = clause.demand, list(clause.body.walk())
        self.start = frozenset(node for node in self._nodes if node.operator == "historically")

    def step(self, state: frozenset[Node], letter: Letter) -> frozenset[Node] | None:
        holds = self._truths(state, letter)
        if self._demand == ("never" if holds[self._nodes[-1]] else "always"):
            return None
        return frozenset(
            node
            for node in self._nodes
            if node.operator in TEMPORAL
            if holds[node.operands[0] if node.operator == "previously" else node]
        )

    def may_end(self, state: frozenset[Node]) -> bool:
        return self._demand != "at end" or self._truths(state, frozenset())[self._nodes[-1]]

    def _truths(self, state: frozenset[Node], letter: Letter) -> dict[Node, bool]:
        holds: dict[Node, bool] = {}
        for node in self._nodes:
            if node.operator == "event":
                holds[node] = node.value in letter
            else:
                now = [holds[operand] for operand in node.operands]
                holds[node] = _TRUTH[node.operator](now, node in state)
        return holds


class _Piece(NamedTuple):
    """Whether an expression matches the empty sequence, and where its matches begin and end."""

    empty: bool
    first: frozenset[int] = frozenset()
    last: frozenset[int] = frozenset()


class _Expression:
    """Glushkov's automaton. A *position* is one occurrence of an atom, and 0 comes before them
    all. A state is the set of positions at which the last letter may have been matched."""

    def __init__(self, clause: Clause) -> None:
        self._forbids, self._body = clause.demand == "forbid", clause.body
        self._atoms: dict[int, Node] = {}
        self._follow: dict[int, set[int]] = defaultdict(set)
        self.start = frozenset({0})
        self._last = self._join(_Piece(False, last=self.start), self._piece(clause.body)).last
        if self._forbids and 0 in self._last:
            problem = "this matches the empty sequence, so it forbids every run"
            raise InputError(problem, clause.body.at)

    def step(self, state: frozenset[int], letter: Letter) -> frozenset[int] | None:
        ahead = set[int]().union(*(self._follow[position] for position in state))
        reached = frozenset(each for each in ahead if _matches(self._atoms[each], letter))
        if self._forbids:
            return reached | self.start if reached.isdisjoint(self._last) else None
        return reached or None

    def may_end(self, state: frozenset[int]) -> bool:
        return self._forbids or not state.isdisjoint(self._last)

    def _piece(self, node: Node) -> _Piece:
        match node.operator:
            case "|":
                empty, first, last = zip(*map(self._piece, node.operands), strict=True)
                return _Piece(any(empty), frozenset().union(*first), frozenset().union(*last))
            case "then":
                whole = _Piece(True)
                for operand in node.operands:
                    whole = self._join(whole, self._piece(operand))
                return whole
            case "repeat":
                return self._repeat(node.operands[0], *node.value)
        if len(self._atoms) == MOST_POSITIONS:
            problem = f"written out, this expression has more than {MOST_POSITIONS} events"
            raise InputError(problem, self._body.at)
        self._atoms[position := len(self._atoms) + 1] = node
        return _Piece(False, frozenset({position}), frozenset({position}))

    def _repeat(self, node: Node, least: int, most: int | None) -> _Piece:
        """From the back, so that each optional copy comes only after the one before it."""
        whole = _Piece(True)
        for index in range((most or max(least, 1)) - 1, -1, -1):
            piece = self._piece(node)
            if most is None and not whole.first:
                self._join(piece, piece)
            whole = self._join(piece, whole)
            whole = whole._replace(empty=whole.empty or index >= least)
        return whole

    def _join(self, left: _Piece, right: _Piece) -> _Piece:
        for position in left.last:
            self._follow[position] |= right.first
        return _Piece(
            left.empty and right.empty,
            left.first | right.first if left.empty else left.first,
            left.last | right.last if right.empty else right.last,
        )


def _matches(atom: Node, letter: Letter) -> bool:
    if atom.operator == "not":
        return not _matches(atom.operands[0], letter)
    return atom.operator == "any" or atom.value in letter
