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
from merger.engine.joining.trace import few_values
from merger.engine.joining.turns import TooLarge, Turns
from merger.engine.search import Search
from merger.engine.statistics import ended
from merger.engine.trace import PathEnded, Seed, Trace
from merger.engine.tree import Node
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import constant


def search_through_regions(first: Search, passages: Passages, turns: Turns) -> None:
    split: set[Hashable] = set()
    while len(split) < passages.count:
        second = _Second(first, passages, turns, split)
        if not second.finish_beside():
            return
        reasons = [it for it in second.incomplete_because() if it not in first.gaps]
        if not (blamed := {second.blamed[it] for it in reasons if it in second.blamed}):
            first.gaps |= dict.fromkeys(it for it in reasons if it not in first.assumptions.gaps())
            return first.settle()
        split |= blamed


class _Second(Search):
    """It leaves the regions `split` alone, and adds to them."""

    def __init__(
        self, first: Search, passages: Passages, turns: Turns, split: set[Hashable]
    ) -> None:
        settings = replace(first.settings, strategy="dfs", keep_tree=False)
        super().__init__(first.target, settings, first.stopping, first.goals, first.solver)
        self.assumptions = first.assumptions
        self._first, self._passages, self._turns, self._split = first, passages, turns, split
        self._credit: Counter[Hashable] = Counter()
        self._joined_in: dict[Node, Hashable] = {}
        self.blamed: dict[str, Hashable] = {}
        """For a gap, the last region that was joined on its path."""
        self.tree.on_forget = self._forgotten

    def _forgotten(self, node: Node) -> None:
        self._joined_in.pop(node, None)

    def finish_beside(self) -> bool:
        """Returns whether it has, and has not run out of regions to join."""
        turns, statistics = self._turns, self.statistics
        with closing(self.visits()) as visits, turns.counting(self):
            while len(self._split) < self._passages.count:
                runs = statistics.runs
                is_left = self.go_on_for(tuning.JOINING_TURN / 4, visits)
                self._first.statistics.runs += statistics.runs - runs
                if not is_left:
                    return True
                if ended(statistics.paths) > tuning.FEW_JOINED_PATHS:
                    turns.lower_hopes()
                turns.give_way()
        return False

    def new_trace(self, seed: Seed | None, depth: float) -> Trace:
        return _Joining(self)

    def gap(self, reason: str) -> None:
        super().gap(reason)
        for node in self.state.path:
            if node in self._joined_in:
                self.blamed[reason] = self._joined_in[node]

    def come_to(self, region: Hashable, trace: Trace) -> None:
        """Others may need the target meanwhile, so the run ends here, and another takes over."""
        if region in self._split:
            return
        passage = self._passages.at(trace.step)
        try:
            joined = Passing(self, self._first, trace, passage, self._turns).join()
        except Declined:
            self._credit[region] -= 1
            self._split.update([region] * (self._credit[region] <= -tuning.MOST_DECLINED))
            self.open(Node(self.state.node, passage.inside, trace.model))
        except TooLarge:
            self._split.add(region)
            self.open(Node(self.state.node, passage.inside, trace.model))
        except Contradicted:
            self._first.statistics.divergences += 1
            self._joined_in[self.state.node] = region
            trace.abandon("a run diverged from the formula of its region")
        else:
            self._credit[region] += 1
            self._joined_in[self.state.node] = region
            statistics = self._first.statistics
            statistics.joined = {*(statistics.joined or ()), *joined}
            statistics.smaller_regions.add(region)
        raise PathEnded


class _Joining(Trace):
    joins = True

    def __init__(self, second: _Second) -> None:
        super().__init__(second)
        self._second = second

    def come_to(self, region: Hashable) -> None:
        self._second.come_to(region, self)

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
