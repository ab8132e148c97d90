"""The branches of a C program, in the words and places of its source."""

from __future__ import annotations

from collections.abc import Hashable, Sequence, Set
from functools import cached_property

from merger.findings.finding import Turn
from merger.findings.survey import Place, path_of, truth
from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Plan


class Sides:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    @cached_property
    def _by_number(self) -> dict[int, tuple[str, ir.Branch, bool]]:
        """Those that the user wrote, each with its function."""
        return {
            self._plan.goals.side(step, taken): (function.name, step, taken)
            for function in self._plan.program.functions
            if not function.synthetic
            for block in function.blocks
            if isinstance(step := block.terminator, ir.Branch) and not step.hidden
            for taken in (True, False)
        }

    def places(self, covered: Set[int]) -> tuple[Place, ...]:
        return tuple(
            Place(step.at.file, step.at.line, step.at.column, name, side, number in covered, number)
            for number, (name, step, side) in self._by_number.items()
        )

    def path(self, locations: Sequence[Hashable]) -> tuple[Turn, ...]:
        known = self._by_number
        return path_of([n for n in locations if isinstance(n, int) and n in known], self._turn)

    def _turn(self, number: int) -> Turn:
        function, step, taken = self._by_number[number]
        at = step.at
        return Turn(at.file, at.line, at.column, function, truth(step.condition.name, taken))
