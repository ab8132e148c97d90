"""A function's control flow graph, and which of its variables are live where."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from merger.frontend.c import ir
from merger.frontend.flow import Flow
from merger.frontend.graph import Digraph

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


class Cfg:
    """Sets of variables are bit sets, by `bit`."""

    def __init__(self, function: ir.Function) -> None:
        self.function = function
        edges = ((a, b) for a in function.blocks for b in a.successors)
        self.graph = Digraph(function.blocks, edges)
        self.flow = Flow(self.graph)

        seen = dict.fromkeys(function.parameters)
        for step in steps_in(function):
            for operand in (*ir.operands(step), ir.result_of(step)):
                if isinstance(operand, ir.Variable):
                    seen[operand] = None
        self.variables = list(seen)
        self.bit = {variable: 1 << index for index, variable in enumerate(self.variables)}

        self.assigned = dict.fromkeys(function.blocks, 0)
        used = dict.fromkeys(function.blocks, 0)
        for block in function.blocks:
            for step in steps_of(block):
                for operand in ir.operands(step):
                    if isinstance(operand, ir.Variable):
                        used[block] |= self.bit[operand] & ~self.assigned[block]
                if result := ir.result_of(step):
                    self.assigned[block] |= self.bit[result]
        self.live = self.backwards(lambda block, after: used[block] | after & ~self.assigned[block])

    def backwards(self, before: Callable[[ir.Block, int], int]) -> dict[ir.Block, int]:
        """The least bit set at each block's start, given how one at its end carries back."""
        sets = dict.fromkeys(self.function.blocks, 0)
        pending = dict.fromkeys(self.function.blocks)
        while pending:
            block, _ = pending.popitem()
            found = before(block, self.after(block, sets))
            if found != sets[block]:
                sets[block] = found
                pending.update(dict.fromkeys(self.graph.predecessors(block)))
        return sets

    @staticmethod
    def after(block: ir.Block, sets: dict[ir.Block, int]) -> int:
        union = 0
        for successor in block.successors:
            union |= sets[successor]
        return union
