"""Error guards: the parts of a path's constraints that keep goals out of its reach."""

from __future__ import annotations

from dataclasses import dataclass, field

from merger.engine.cells import Version
from merger.engine.tree import Node
from merger.terms.ranges import Spans, intersection
from merger.terms.term import Term

EVERY_GOAL = -1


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
        # In a large program a set takes kilobytes, so guards share one wherever they can.
        known = self.pins.setdefault(version, owners)
        if known is not owners and (both := known | owners) != known:
            self.pins[version] = both

    def add(self, core: Core, owners: int) -> None:
        self.cores[core] = self.cores.get(core, 0) | owners

    def keep(self, condition: Term, owners: int) -> None:
        self.conditions[condition] = self.conditions.get(condition, 0) | owners

    def restrict(self, total: Sum, spans: Spans, owners: int) -> None:
        if (known := self.ranges.setdefault((total, owners), spans)) != spans:
            self.ranges[total, owners] = intersection(known, spans)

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


@dataclass(slots=True)
class Summary:
    """What is known of a node's subtree, until backtracking has passed the node."""

    guards: Guards = field(default_factory=Guards)
    refutations: list[tuple[Term, int]] = field(default_factory=list)
    """Goals with their owners. They become guards only if backtracking comes to need them."""
    provisional: Guards | None = None
    """Guards from the parts below that were cut at the present bounds, if there are any."""
    pruned_sides: int = 0
    """Of the decision that ends the node. One or both, they count as one merged path."""
