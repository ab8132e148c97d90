"""Merge formulas on their way between executors.

A formula is a fact about the program, whoever proved it: no state at its key that satisfies it can
reach an open goal. So it may be used anywhere, and outlives its executor. One that rests on a
loop's earlier rounds is no such fact. It mentions a cell without an identity, and stays at home.
"""

from __future__ import annotations

import pickle
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from merger.engine.cells import Cell, Formula
from merger.engine.merging.table import Peers
from merger.engine.parallel.portable import NamedGoals, Names, Reader, UnknownCell, Unnamed, Writer
from merger.engine.strategies.bounds import Bounds, Level
from merger.engine.tree import Fork
from merger.terms.term import symbols_in

_MOST_WAITING_BYTES = 32 << 20


@dataclass(frozen=True, slots=True)
class _Foreign:
    key: Hashable
    level: Level | None
    """Up to which it holds, if it is provisional."""
    parts: tuple[Any, ...]
    reader: Reader
    owners: list[int]


def cells_of(formula: Formula) -> list[Cell]:
    cells = [cell for cell, _, _ in formula.values]
    cells += (cell for total, _, _ in formula.ranges for cell, _ in total)
    held = (each.value for term, _ in formula.conjuncts for each in symbols_in(term))
    return [*cells, *(each for each in held if isinstance(each, Cell))]


class Exchange(Peers):
    """A foreign formula is read when a path comes to its key, and only once the target has made all
    of its cells: a target leaves guards for the cells that it knows."""

    def __init__(self, names: Names, bounds: Bounds) -> None:
        self._names, self._bounds = names, bounds
        self._known: set[Cell] = set()
        self._cells: dict[Hashable, Cell] = {}
        self._own: list[tuple[Hashable, Hashable, Level, Formula]] = []
        self._by_key: dict[Hashable, list[_Foreign]] = defaultdict(list)
        self._by_missing_cell: dict[Hashable, list[_Foreign]] = defaultdict(list)
        self._waiting_bytes = 0

    def meet(self, cells: Iterable[Cell]) -> None:
        for cell in set(cells) - self._known:
            self._known.add(cell)
            if cell.identity is not None:
                assert cell.identity not in self._cells, f"two cells are {cell.identity}"
                self._cells[cell.identity] = cell
                for formula in self._by_missing_cell.pop(cell.identity, ()):
                    self._by_key[formula.key].append(formula)

    def offer(self, fork: Fork, formula: Formula) -> None:
        self._own.append((fork.key, fork.location, self._bounds.level, formula))
        self.meet(cells_of(formula))

    def outgoing(self) -> bytes | None:
        """What was offered since the last call."""
        writer, entries = Writer(self._names.relocation), []
        cell, term, owners = writer.cell, writer.term, list[NamedGoals]()

        @cache
        def goals(bits: int) -> int:
            owners.append(self._names.of_goals(bits))
            return len(owners) - 1

        for key, location, level, formula in self._own:
            with suppress(Unnamed):
                parts = (
                    [(cell(c), term(value), goals(o)) for c, value, o in formula.values],
                    [(term(conjunct), goals(o)) for conjunct, o in formula.conjuncts],
                    [
                        ([(cell(c), k) for c, k in t], spans, goals(o))
                        for t, spans, o in formula.ranges
                    ],
                )
                entries.append((key, location, level if formula.provisional else None, parts))
        self._own.clear()
        return pickle.dumps((writer.rows, owners, entries)) if entries else None

    def receive(self, batch: bytes) -> set[Hashable]:
        """Returns the merge locations. To forget formulas that wait only costs merges."""
        self._waiting_bytes += len(batch)
        if self._waiting_bytes > _MOST_WAITING_BYTES:
            self._by_key.clear()
            self._by_missing_cell.clear()
            self._waiting_bytes = 0
        rows, goals, entries = pickle.loads(batch)
        reader = Reader(rows, self._names.relocation, self._cells)
        owners = [self._names.goals(each) for each in goals]
        for key, _, level, parts in entries:
            self._by_key[key].append(_Foreign(key, level, parts, reader, owners))
        return {location for _, location, _, _ in entries}

    def arrived(self, key: Hashable) -> Iterator[Formula]:
        for foreign in self._by_key.pop(key, ()):
            if foreign.level is None or foreign.level.reaches(self._bounds.level):
                try:
                    yield _read(foreign)
                except UnknownCell as unknown:
                    self._by_missing_cell[unknown.identity].append(foreign)


def _read(foreign: _Foreign) -> Formula:
    cell, term, owners = foreign.reader.cell, foreign.reader.term, foreign.owners
    values, conjuncts, ranges = foreign.parts
    return Formula(
        tuple([(cell(c), term(value), owners[o]) for c, value, o in values]),
        tuple([(term(conjunct), owners[o]) for conjunct, o in conjuncts]),
        foreign.level is not None,
        tuple([(tuple((cell(c), k) for c, k in t), spans, owners[o]) for t, spans, o in ranges]),
    )
