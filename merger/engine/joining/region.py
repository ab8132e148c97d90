"""The formula of a region: under which condition a run meets each goal, input and end.

A fault or a failed assumption ends a run without changing any way's guard, so that ways still join
to simple guards. Instead each condition includes `alive`: that no earlier step has ended the run.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from merger.engine.cells import Cell, Input, Preference
from merger.terms import operators as op
from merger.terms.evaluate import Evaluator, Model
from merger.terms.term import BOOL, FALSE, TRUE, Term, symbol

PAST_BOUNDS = symbol("past the bounds", BOOL)
"""Whether runs go on into the rounds that stand for all the later ones of their loops."""


class Hazard(NamedTuple):
    condition: Term
    preferences: Sequence[Preference]


class Exit(NamedTuple):
    """A side exit: the formula says nothing of what follows. `goals` lie behind it."""

    reason: str
    goals: int
    is_bound: bool = False


class End(NamedTuple):
    how: Literal["ended", "dropped", "failed", "left", "passed"]
    bug: int = 0

    @property
    def survives(self) -> bool:
        """Whether no assumption has dropped the run, or still may behind the region."""
        return self.how not in ("dropped", "passed")


class Course(NamedTuple):
    """What a run does: its watched decisions in order, and its end."""

    branches: list[Hashable]
    end: End


@dataclass
class Assumption:
    met: list[Term] = field(default_factory=list)
    broken: list[Term] = field(default_factory=list)
    is_stated: bool = False
    is_false: bool = True
    """It may then be a plain `assume(0)`, which no run need meet, or only look so to the ways."""


class Region:
    def __init__(self) -> None:
        self.alive = TRUE
        self.has_bounds = False
        """Whether the formula depends on `PAST_BOUNDS`."""
        self.born: set[Cell] = set()
        """The origins of the objects that are made inside."""
        self.own: set[Cell] = set()
        """The origins of other cells that the search knows nothing of."""
        self.earlier: tuple[Sequence[Input], Sequence[Hashable]] = (), ()
        """The inputs and the branches of the path that leads to the region."""
        self.passes = FALSE
        self.results: dict[Cell, Term] = {}
        """Which runs get to the outlet, if there is one, and what they have assigned."""
        self.branches: dict[int, dict[Term, None]] = defaultdict(dict)
        self.hazards: dict[int, list[Hazard]] = defaultdict(list)
        self.exits: dict[Exit, list[Term]] = defaultdict(list)
        self.assumptions: dict[str, Assumption] = defaultdict(Assumption)
        self.ends: list[tuple[Term, End]] = []
        self.inputs: list[tuple[Term, Input]] = []
        self.decisions: list[tuple[Term, Hashable]] = []
        """These three are in an order that every path keeps."""
        self.joined: dict[Hashable, None] = {}
        """The branches that were taken under a condition."""

    def end(self, condition: Term, end: End) -> Term:
        """The runs on which `condition` holds end here. Returns which those are."""
        if (ending := op.and_(self.alive, condition)) is not FALSE:
            self.ends.append((ending, end))
        return ending

    def shares(self, cell: Cell) -> bool:
        """Whether the search's state has such a cell."""
        origin = cell.origin or cell
        return origin not in self.born and origin not in self.own

    def inputs_of(self, model: Model) -> list[Input]:
        value = Evaluator(model).value
        return [*self.earlier[0], *(item for condition, item in self.inputs if value(condition))]

    def course_of(self, value: Evaluator) -> Course | None:
        """None if the formula has the run end nowhere, which only a fault in merger can cause."""
        branches = [location for condition, location in self.decisions if value.value(condition)]
        end = next((end for condition, end in self.ends if value.value(condition)), None)
        return end and Course(branches, end)
