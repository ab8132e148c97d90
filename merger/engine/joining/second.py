"""A second search of the program, which joins each region that a path comes to.

To its pruning a region is one assignment, so guards pass back through it and a loop's states are
compared after it. A join can also do harm: a value that was concrete on each path is then a term,
which the solver or a model may fail on. So the first search goes on beside it, and a region that
leads to a gap is split again.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import closing
from dataclasses import replace

from merger.engine import tuning
from merger.engine.cells import Cell
from merger.engine.joining.passing import Declined, Passages, Passing
from merger.engine.joining.settling import Contradicted
from merger.engine.joining.trace import MAY_BE_CONCRETE, few_values
from merger.engine.joining.turns import TooLarge, Turns
from merger.engine.search import Search
from merger.engine.statistics import ended
from merger.engine.trace import PathEnded, Seed, Trace
from merger.engine.tree import Node
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import Term, constant


def search_through_regions(first: Search, passages: Passages, turns: Turns) -> None:
    choice = _Choice(passages.count)
    while choice.is_any_left:
        second = _Second(first, passages, turns, choice)
        if not second.finish_beside():
            return
        if not second.harmful:
            own = set(first.assumptions.gaps())
            first.gaps |= dict.fromkeys(it for it in second.incomplete_because() if it not in own)
            return first.settle()
        choice.split |= second.harmful


class _Choice:
    """Which of so many regions to join."""

    def __init__(self, count: int) -> None:
        self._count, self._credit, self.split = count, Counter[Hashable](), set[Hashable]()

    @property
    def is_any_left(self) -> bool:
        return len(self.split) < self._count

    def note(self, region: Hashable, was_joined: bool) -> None:
        self._credit[region] += 1 if was_joined else -1
        if self._credit[region] <= -tuning.MOST_DECLINED:
            self.split.add(region)


class _Second(Search):
    def __init__(self, first: Search, passages: Passages, turns: Turns, choice: _Choice) -> None:
        settings = replace(first.settings, strategy="dfs", keep_tree=False)
        super().__init__(first.target, settings, first.stopping, first.goals, first.solver)
        self.assumptions = first.assumptions
        self._first, self._passages, self._turns, self._choice = first, passages, turns, choice
        self._joined_in: dict[Node, Hashable] = {}
        self.harmful: set[Hashable] = set()
        """For each gap, the last region that was joined on its path."""
        self.tree.on_forget = self._forgotten

    def _forgotten(self, node: Node) -> None:
        self._joined_in.pop(node, None)

    def finish_beside(self) -> bool:
        """Returns whether it has, and has not run out of regions to join."""
        turns, statistics = self._turns, self.statistics
        with closing(self.visits()) as visits, turns.counting(self):
            while self._choice.is_any_left:
                runs = statistics.runs
                is_left = self.go_on_for(tuning.JOINING_TURN / 4, visits)
                self._first.statistics.runs += statistics.runs - runs
                if not is_left:
                    return True
                if self.harmful or ended(statistics.paths) > tuning.FEW_JOINED_PATHS:
                    turns.lower_hopes()
                turns.give_way()
        return False

    def new_trace(self, seed: Seed | None, depth: float) -> Trace:
        return _Joining(self)

    def gap(self, reason: str) -> None:
        super().gap(reason)
        self.harmful.update(self.joined_on_path()[-1:])

    def joined_on_path(self) -> list[Hashable]:
        return [self._joined_in[node] for node in self.state.path if node in self._joined_in]

    def come_to(self, region: Hashable, trace: Trace) -> None:
        """Others may need the target meanwhile, so the run ends here, and another takes over."""
        if region in self._choice.split:
            return
        passage, statistics = self._passages.at(trace.step), self._first.statistics
        try:
            joined = Passing(self, self._first, trace, passage, self._turns).join()
        except Declined:
            self._choice.note(region, was_joined=False)
        except TooLarge:
            self._choice.split.add(region)
        except Contradicted:  # so its formulas on other paths are not to be trusted either
            statistics.divergences += 1
            self._choice.split.add(region)
            self.harmful.add(region)
        else:
            self._choice.note(region, was_joined=True)
            self._joined_in[self.state.node] = region
            statistics.joined = {*(statistics.joined or ()), *joined}
            statistics.smaller_regions.add(region)
            raise PathEnded
        self.open(Node(self.state.node, passage.inside, trace.model))
        raise PathEnded


class _Joining(Trace):
    joins = True

    def __init__(self, second: _Second) -> None:
        super().__init__(second)
        self._second = second

    def come_to(self, region: Hashable) -> None:
        self._second.come_to(region, self)

    def is_concrete(self, term: Term) -> bool:
        if not term.is_constant and self._second.joined_on_path():
            self.abandon(MAY_BE_CONCRETE)
        return term.is_constant

    def round(self, loop: Hashable, count: int, carried: Sequence[Cell], native: Hashable) -> None:
        """A joined state never repeats, so it is split into the few that it stands for."""
        values = {}
        for cell in carried:
            term = self.read(cell)
            if term.sort >= 0 and len(few_values(fold(term))) > 1:
                values[cell] = constant(self.value(term), term.sort)
                self.choose(op.equal(term, values[cell]))
        for cell, value in values.items():
            self.assign(cell, value)
        super().round(loop, count, carried, native)
