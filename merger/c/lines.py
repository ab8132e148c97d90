"""Which lines of a C program ran, as far as that follows from the branches that were covered.

Runs report only branches. A step is *possible* if covered branches alone lead to it; any other did
not run. A step is *sure* if every possible way to a sure step passes it, or every way on from one.
A line with possible steps but no sure one, such as the last after a fault, stays undecided.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Set
from itertools import pairwise

import networkx as nx

from merger.findings.survey import Routine
from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import Step, steps_in, steps_of
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.flow import digraph, reached
from merger.frontend.source import Position

_UNWRITTEN = (
    ir.Jump | ir.Return | ir.Unreachable | ir.Declare | ir.Allocate | ir.Release | ir.Reserve
)
_END = ir.Unreachable(Position("", 0))
"""Follows each return, and each step at which a run may end."""


def routines(plan: Plan, covered: Set[int], faults: Set[tuple[str, int]]) -> tuple[Routine, ...]:
    """`faults` are the lines at which some run may have failed."""
    runs = _Runs(plan, covered, faults)
    sure, found = runs.sure(), []
    for function in (each for each in plan.program.functions if not each.synthetic):
        at, entry = function.at, _first(function.blocks[0])
        steps = [
            step
            for step in steps_in(function)
            if step.at.file == at.file and not isinstance(step, _UNWRITTEN)
        ]
        ran = frozenset(step.at.line for step in steps if step in sure)
        possible = {step.at.line for step in steps if step in runs.possible}
        missed = frozenset(step.at.line for step in steps) - possible
        if entry in sure or entry not in runs.possible:
            found.append(Routine(at.file, at.line, function.name, entry in sure, ran, missed))
    return tuple(found)


def _first(block: ir.Block) -> Step:
    return block.instructions[0] if block.instructions else block.terminator


class _Runs:
    def __init__(self, plan: Plan, covered: Set[int], faults: Set[tuple[str, int]]) -> None:
        self._plan, self._faults, self._callees = plan, faults, plan.aliases.callees
        self._start = _first(plan.program.start.blocks[0])
        self._seen = {self._start}
        self._next: dict[Step, list[Step]] = defaultdict(list)
        self._returns: dict[ir.Function, Step] = {}
        for function in plan.program.functions:
            for block in function.blocks:
                for step, following in pairwise(steps_of(block)):
                    self._next[step].append(following)
                last, targets = block.terminator, list(map(_first, block.successors))
                if isinstance(last, ir.Branch) and not (last.hidden or function.synthetic):
                    sides = zip((True, False), targets, strict=True)
                    targets = [to for side, to in sides if plan.goals.side(last, side) in covered]
                    self._seen.update([last, *targets] if targets else [])
                elif isinstance(last, ir.Return):
                    self._returns[function] = last
                self._next[last] = targets
        self.possible: set[Step] = set()
        self._spread()

    def _certain_callee(self, step: Step) -> ir.Function | None:
        match step:
            case ir.Call(callee=ir.Address(symbol=ir.Function() as callee)):
                return callee if self._callees(step) == [callee] else None
        return None

    def _successors(self, step: Step) -> list[Step]:
        if callee := self._certain_callee(step):
            return self._next[step] if self._returns.get(callee) in self.possible else []
        effects = self._plan.aliases.effects.get(step)
        never = isinstance(step, ir.Refuse) or (effects and (effects.exits or effects.raises))
        return [] if never else self._next[step]

    def _spread(self) -> None:
        callers: dict[Step | None, list[Step]] = defaultdict(list)
        pending = list(self._seen)
        while pending:
            if (step := pending.pop()) in self.possible:
                continue
            self.possible.add(step)
            for callee in self._callees(step):
                pending.append(_first(callee.blocks[0]))
                callers[self._returns.get(callee)].append(step)
            for each in step, *callers.get(step, ()):
                pending += self._successors(each)

    def _ends_runs(self, step: Step) -> bool:
        effects = self._plan.aliases.effects.get(step)
        may_end = effects is not None and (effects.role in ("unknown", "blocked") or effects.drops)
        return may_end or (step.at.file, step.at.line) in self._faults

    def _implications(self) -> Iterator[tuple[Step, Step]]:
        """If the first step ran, so did the second."""
        edges = [(step, to) for step in self.possible for to in self._successors(step)]
        calls = [(step, callee) for step in self.possible for callee in self._callees(step)]
        entries = [(step, _first(callee.blocks[0])) for step, callee in calls]
        onward = digraph(self.possible, [*edges, *entries])
        yield from nx.immediate_dominators(onward, self._start).items()

        returns = self.possible.intersection(self._returns.values())
        backward = digraph([_END], ((to, step) for step, to in edges))
        backward.add_edges_from((_END, step) for step in returns)
        returning = nx.descendants(backward, _END)
        stops = {step for step in self.possible if self._ends_runs(step) or step not in returning}
        stopping = {self._plan.site_of[step].function for step in stops}
        stopping = self._plan.aliases.reaching(stopping)
        stops.update(step for step, callee in calls if callee in stopping)
        for step in self.possible:
            following, callee = self._successors(step), self._certain_callee(step)
            if callee and not self._ends_runs(step):
                yield step, _first(callee.blocks[0])
            if callee and following and onward.in_degree(following[0]) == 1:
                yield following[0], self._returns[callee]
            is_plain = not (self._ends_runs(step) or self._callees(step))
            if len(following) == 1 and is_plain:
                yield step, following[0]
        backward.add_edges_from((_END, step) for step in stops)
        yield from nx.immediate_dominators(backward, _END).items()

    def sure(self) -> set[Step]:
        return reached(digraph(self._seen, self._implications()), self._seen)
