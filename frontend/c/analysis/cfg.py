"""A function's control flow graph, and which of its variables are live where."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import accumulate
from operator import or_

from merger.frontend.c import ir
from merger.frontend.flow import Flow, Loop, digraph

Step = ir.Instruction | ir.Terminator


def steps_of(block: ir.Block) -> list[Step]:
    return [*block.instructions, block.terminator]


def steps_in(function: ir.Function) -> Iterator[Step]:
    for block in function.blocks:
        yield from steps_of(block)


def members(bits: int) -> Iterator[int]:
    """The positions of the ones in a bit set."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


class Cfg:
    """Sets of variables are bit sets, by `bit`."""

    def __init__(self, function: ir.Function) -> None:
        self.function = function
        edges = ((a, b) for a in function.blocks for b in a.successors)
        self.graph = digraph(function.blocks, edges)
        self.flow = Flow(self.graph)
        self.loops: dict[Loop[ir.Block], ir.Block] = {}
        """Each with its first header, in the order of those."""
        for block in function.blocks:
            for loop in self.flow.around[block]:
                if block in loop.headers:
                    self.loops.setdefault(loop, block)

        seen = dict.fromkeys(function.parameters)
        for step in steps_in(function):
            for operand in (*ir.operands(step), ir.result_of(step)):
                if isinstance(operand, ir.Variable):
                    seen[operand] = None
        self.variables = list(seen)
        self.bit = {variable: 1 << index for index, variable in enumerate(self.variables)}

        self.assigned = dict.fromkeys(function.blocks, 0)
        for block in function.blocks:
            for result in filter(None, map(ir.result_of, block.instructions)):
                self.assigned[block] |= self.bit[result]
        used = {block: reduce(self._live_before, steps_of(block)[::-1], 0) for block in self.graph}
        self.live = self.backwards(lambda block, after: used[block] | after & ~self.assigned[block])

    def live_after(self, block: ir.Block) -> Iterator[tuple[Step, int]]:
        """Each step from the last to the first, with the variables that are live after it."""
        steps, live = steps_of(block)[::-1], _after(block, self.live)
        return zip(steps, accumulate(steps, self._live_before, initial=live), strict=False)

    def _live_before(self, live: int, step: Step) -> int:
        if result := ir.result_of(step):
            live &= ~self.bit[result]
        for operand in ir.operands(step):
            if isinstance(operand, ir.Variable):
                live |= self.bit[operand]
        return live

    def named(self, bits: int) -> tuple[ir.Variable, ...]:
        return tuple(self.variables[index] for index in members(bits))

    def backwards(self, before: Callable[[ir.Block, int], int]) -> dict[ir.Block, int]:
        """The least bit set at each block's start, given how one at its end carries back."""
        sets = dict.fromkeys(self.function.blocks, 0)
        pending = dict.fromkeys(self.function.blocks)
        while pending:
            block, _ = pending.popitem()
            found = before(block, _after(block, sets))
            if found != sets[block]:
                sets[block] = found
                pending.update(dict.fromkeys(self.graph.predecessors(block)))
        return sets


def _after(block: ir.Block, sets: dict[ir.Block, int]) -> int:
    return union(sets[successor] for successor in block.successors)
