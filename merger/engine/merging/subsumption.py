"""Loop subsumption: a path that brings a loop back to a state that it has had need not go on.

A state is compared only with those of the same entry into the loop, so whatever the loop does not
change is the same. Whichever path had the state first explores all that can follow from it.

Input that the loop itself has drawn is known only to the state and its conditions, so its names do
not matter: a state that holds this round's event is as good as one that held the last round's.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from merger.engine import tuning
from merger.engine.cells import Cell
from merger.engine.state import State
from merger.engine.tree import Node
from merger.solver.solver import connected
from merger.terms import operators as op
from merger.terms.rewrite import fold, replaced, substitution
from merger.terms.term import Term, constant, symbol, symbols_in, symbols_of


@dataclass
class _Entry:
    """`seen` has, for each state, the conditions that the loop had added when it was met."""

    node: Node
    earlier_inputs: int
    seen: dict[Hashable, list[set[Term]]] = field(default_factory=lambda: defaultdict(list))


class LoopStates:
    def __init__(self, state: State) -> None:
        self._state = state
        self._entries: list[_Entry] = []
        self._markers: dict[Hashable, Cell] = {}
        self._inputs: dict[Term, Cell] = {}

    def repeats(
        self, loop: Hashable, count: int, carried: Sequence[Cell], native: Hashable
    ) -> tuple[Node, list[Term]] | None:
        """If the present state is an old one, the loop's entry and the facts that make it so.
        Otherwise the state is remembered.

        A formula that rests on these facts holds for this entry alone, so one of them names the
        entry, and nothing above the entry may get a formula.
        """
        state = self._state
        marker = self._markers.setdefault(loop, Cell("entry of the loop", constant(0, 64)))
        if count == 0:
            self._entries.append(_Entry(state.node, len(state.node.stretch.inputs)))
            state.assign(marker, constant(len(self._entries), 64))
        elif count > tuning.MOST_LOOP_STATES:
            return None
        entry = self._entries[fold(state.holds(marker)).low - 1]
        values = tuple(fold(state.holds(cell)) for cell in carried)
        drawn = self._drawn(entry)
        conditions = self._lasting(entry, values, drawn)
        renamed = _renamed([*values, *conditions], drawn)
        present = dict(zip(renamed[len(values) :], conditions, strict=True))
        known = entry.seen[tuple(carried), tuple(renamed[: len(values)]), native]
        for earlier in known:
            if earlier <= present.keys():
                held = map(state.holds, (marker, *carried))
                fixed = substitution("symbol", self._kept)
                same = (op.equal(version, fixed(fold(version))) for version in held)
                needed = (fixed(own) for name, own in present.items() if name in earlier)
                return entry.node, [*same, *needed]
        known.append(set(present))
        return None

    def _kept(self, drawn: Term) -> Term:
        """An input as a cell. A formula may put any value for a bare input, but the old state is
        that of this very one, which other cells and earlier decisions may share."""
        return self._state.holds(self._inputs.setdefault(drawn, Cell("earlier input", drawn)))

    def _drawn(self, entry: _Entry) -> set[Term]:
        """The inputs since the loop was entered."""
        inputs = entry.node.stretch.inputs[entry.earlier_inputs :]
        inside = self._state.path[entry.node.depth + 1 :]
        inputs += (item for node in inside for item in node.stretch.inputs)
        return {each for item in inputs for each in item.symbols}

    def _lasting(self, entry: _Entry, values: Sequence[Term], drawn: set[Term]) -> list[Term]:
        """The loop's conditions, but for those on input that it has drawn and forgotten."""
        conditions = [
            fold(node.fork.condition) for node in self._state.path[entry.node.depth + 1 :]
        ]
        older = frozenset().union(*map(symbols_in, conditions)) - drawn
        return connected(older.union(*map(symbols_in, values)), conditions)


def _renamed(terms: Sequence[Term], drawn: set[Term]) -> list[Term]:
    """With the symbols of `drawn` numbered in the order in which they appear."""
    found = enumerate(each for each in symbols_of(terms) if each in drawn)
    return replaced(terms, {each: symbol(("drawn", index), each.sort) for index, each in found})
