"""Watched state: cells, their versions, and what one stretch of a path does to them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from merger.solver.domains import Reduced
from merger.terms.ranges import Spans
from merger.terms.rewrite import fold
from merger.terms.term import TRUE, Term

_serials = count()


@dataclass(eq=False, slots=True)
class Cell:
    """A piece of watched state. It holds `initial` until something is assigned to it.

    `origin` is a cell that is assigned once, when this one comes into being, such as an object's
    size for its contents. Until then no formula need mention this cell. `name` is for people.
    `identity` tells it from the target's other cells, and is the same in every process that checks
    the program. A formula on a cell without one is not shared between executors.
    """

    name: str
    initial: Term
    origin: Cell | None = None
    signed: bool = False
    identity: Hashable = None


class Version(Term):
    """What a cell holds from one assignment to the next: a variable of single-assignment form,
    together with its equation. `order` is its age among a path's versions and conditions. The cells
    of one origin begin at the same age, and `serial` tells their versions apart."""

    __slots__ = ("cell", "definition", "order", "serial", "stretch")
    folded: Term

    def __init__(self, cell: Cell, definition: Term, stretch: Stretch, order: int) -> None:
        super().__init__("version", definition.sort, (), cell.name)
        self.local = True
        self.cell, self.definition, self.stretch, self.order = cell, definition, stretch, order
        self.folded, self.serial = fold(definition), next(_serials)


Preference = Iterable[Term]
"""Soft constraints on a witness, best first. The first that can hold is kept. It is read at most
once, so it may be a generator."""


@dataclass(eq=False, frozen=True)
class Input:
    """Symbols that a run has drawn. `detail` tells the target how to force them. Of the runs
    through a joined region, only those on which `when` holds draw them."""

    name: Hashable
    symbols: Sequence[Term]
    detail: object
    preferences: Callable[[], Sequence[Preference]] = tuple
    when: Term = TRUE


class Aim(NamedTuple):
    """A write to some of the cells of one `origin`. Where it lands matters only to guards on those
    cells. `spares` gives what makes it treat a cell as it does now, hit or miss."""

    origin: Cell
    spares: Callable[[Cell], Term]


@dataclass(eq=False, repr=False, slots=True)
class Stretch:
    """What a path does between two places where paths may part."""

    order: int = 0
    """The age of the condition with which it begins."""
    reduced: Reduced | None = None
    """That condition under those before it."""
    writes: list[tuple[Cell, Term | None, Term]] = field(default_factory=list)
    defaults: dict[Cell, Version] = field(default_factory=dict)
    aims: list[Aim] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)


@dataclass(eq=False, frozen=True)
class Formula:
    """A merge formula: no state at its key that satisfies it can reach an open goal.

    Each conjunct has owners, and counts only while one of them is open. `values` are the conjuncts
    that equate a cell with a constant. A provisional formula holds only up to the loop bound.
    """

    values: tuple[tuple[Cell, Term, int], ...]
    conjuncts: tuple[tuple[Term, int], ...]
    provisional: bool
    ranges: tuple[tuple[tuple[tuple[Cell, int], ...], Spans, int], ...] = ()
    """Conjuncts that keep a sum of cells, each with its factor, within intervals."""

    @property
    def size(self) -> int:
        return 2 + len(self.values) + 2 * len(self.ranges) + 4 * len(self.conjuncts)
