"""The execution tree, and the cells and versions that its nodes define.

A node is a stretch of a path: a condition, then assignments, up to the next place where paths may
part. A node that begins at one side of a decision is a branch node and has a key.

    root         x1 = input
     |-- x1 > 9      key A    y1 = x1 - 9      guards: what the subtree's refutations rest on
     `-- x1 <= 9     key B    y2 = 0
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Literal, NamedTuple

from merger.solver.domains import Reduced
from merger.terms.evaluate import Evaluator, Model, NotEvaluable
from merger.terms.ranges import Spans, intersection
from merger.terms.rewrite import fold
from merger.terms.term import TRUE, Term

if TYPE_CHECKING:
    from merger.engine.merging.table import Formula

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

    __slots__ = ("cell", "definition", "node", "order", "serial")
    folded: Term

    def __init__(self, cell: Cell, definition: Term, node: Node, order: int) -> None:
        super().__init__("version", definition.sort, (), cell.name)
        self.local = True
        self.cell, self.definition, self.node, self.order = cell, definition, node, order
        self.folded, self.serial = fold(definition), next(_serials)


Preference = Iterable[Term]
"""Conditions on a witness, best first. The first that can hold is kept. It is read at most once,
so it may be a generator."""


@dataclass(eq=False, frozen=True)
class Input:
    """Symbols that a run has drawn. `detail` tells the target how to force them."""

    name: Hashable
    symbols: Sequence[Term]
    detail: object
    preferences: Callable[[], Sequence[Preference]] = tuple


@dataclass(frozen=True, slots=True)
class Core:
    """The part of an unsat core that backtracking has not yet passed.

    `needs` are the versions that the passed part reads. `equations` are the versions whose
    definitions are in the core; any other version is free.
    """

    needs: frozenset[Version]
    equations: frozenset[Version]
    decisions: frozenset[Node]


Sum = tuple[tuple[Version, int], ...]
"""Versions, each with its factor."""


@dataclass(slots=True)
class Guards:
    """Error guards, each with its owners: the bit set of the goals that it keeps out of reach.

    A pin is the core that says a version has its concrete value. Context coverage has no cores,
    and pins every live version to its term. Weakest preconditions add ranges and conditions.
    """

    pins: dict[Version, int] = field(default_factory=dict)
    cores: dict[Core, int] = field(default_factory=dict)
    ranges: dict[tuple[Sum, int], Spans] = field(default_factory=dict)
    """By sum and owners."""
    conditions: dict[Term, int] = field(default_factory=dict)
    unsure: bool = False
    """Something below is not understood, so no formula may come of it."""

    def pin(self, version: Version, owners: int) -> None:
        self.pins[version] = self.pins.get(version, 0) | owners

    def add(self, core: Core, owners: int) -> None:
        self.cores[core] = self.cores.get(core, 0) | owners

    def keep(self, condition: Term, owners: int) -> None:
        self.conditions[condition] = self.conditions.get(condition, 0) | owners

    def restrict(self, total: Sum, spans: Spans, owners: int) -> None:
        known = self.ranges.get((total, owners))
        self.ranges[total, owners] = spans if known is None else intersection(known, spans)

    def include(self, other: Guards) -> None:
        self.unsure |= other.unsure
        for version, owners in other.pins.items():
            self.pin(version, owners)
        for core, owners in other.cores.items():
            self.add(core, owners)
        for (total, owners), spans in other.ranges.items():
            self.restrict(total, spans, owners)
        for condition, owners in other.conditions.items():
            self.keep(condition, owners)


class Aim(NamedTuple):
    """A write to some of the cells of one `origin`. Where it lands matters only to guards on those
    cells. `spares` gives what makes it treat a cell as it does now, hit or miss."""

    origin: Cell
    spares: Callable[[Cell], Term]


Outcome = Literal["completed", "merged", "cut", "infeasible"]


@dataclass(eq=False, repr=False, slots=True)
class Node:
    parent: Node | None
    condition: Term = TRUE
    resume: object = None
    """Tells the target where a new run takes over from the recorded prefix."""
    model: Model = field(default_factory=dict)
    """Reaches the node; until it is visited, only its parent."""
    goals: int = 0
    """What lies behind it."""
    location: Hashable = None
    key: Hashable = None
    where: str = ""
    """The step at which it parts from its parent, for people."""
    after_fault: bool = False
    """The way on past a fault. If there is none, the path is complete."""

    depth: int = 0
    round: int = 0
    """How often its path has taken the same branch before."""
    novelty: int = 0
    """Of the branches that lead to it, the one that was found last, numbered as they were found."""
    distance: int | None = None
    """How many events its path is from breaking a specification, if there is one."""
    order: int = 0
    weight: int = 0
    """A measure of the memory that it holds, from when it got children."""
    reduced: Reduced | None = None
    """Its condition under those above it, from when it is first entered."""
    writes: list[tuple[Cell, Term | None, Term]] = field(default_factory=list)
    defaults: dict[Cell, Version] = field(default_factory=dict)
    aims: list[Aim] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)

    unfinished: int = 1
    """Its unfinished children, plus one until its own stretch has run."""
    guards: Guards = field(default_factory=Guards)
    refutations: list[tuple[Term, int]] = field(default_factory=list)
    """Goals with their owners. They become guards only if backtracking comes to need them."""
    provisional: Guards | None = None
    """Guards from the parts below that were cut at the present loop bound, if there are any."""
    pruned_sides: int = 0
    """Of the decision that ends it. One or both, they count as one merged path."""
    outcome: Outcome | None = None

    children: list[Node] = field(default_factory=list)
    """Those that are finished for good are kept only for `explain`."""
    formula: Formula | None = None
    """Its own, or the one that pruned it."""
    bugs: int = 0

    def leaf_of(self, model: Model) -> Node:
        """As far down from here as the tree knows the path that `model` takes."""
        node, value = self, Evaluator(model).value
        with suppress(NotEvaluable):
            while taken := next((n for n in node.children if value(fold(n.condition))), None):
                node = taken
        return node
