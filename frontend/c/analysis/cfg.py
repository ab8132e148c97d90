"""A function's control flow graph, and which of its variables are live where."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import accumulate
from operator import or_

from merger.frontend.c import ir
from merger.frontend.flow import Flow, Loop

Step = ir.Instruction | ir.Terminator
_FEW = 8
"""Taking a member off a set copies all of it, which pays only for so many."""


def steps_of(block: ir.Block) -> list[Step]:
    return [*block.instructions, block.terminator]


def steps_in(function: ir.Function) -> list[Step]:
    steps: list[Step] = []
    for block in function.blocks:
        steps += block.instructions
        steps.append(block.terminator)
    return steps


def members(bits: int) -> Iterator[int]:
    """The positions of the ones in a bit set."""
    if bits.bit_count() > _FEW:
        digits = f"{bits:b}"
        last = place = len(digits) - 1
        while (place := digits.rfind("1", 0, place + 1)) >= 0:
            yield last - place
            place -= 1
        return
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def bit_set(positions: Iterable[int]) -> int:
    """Adding up the bits would take quadratic time."""
    positions = list(positions)
    data = bytearray(max(positions, default=0) // 8 + 1)
    for position in positions:
        data[position >> 3] |= 1 << (position & 7)
    return int.from_bytes(data, "little")


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


class Cfg:
    """Sets of variables are bit sets, by `bit`."""

    def __init__(self, function: ir.Function) -> None:
        self.function = function
        self.flow = Flow({block: block.successors for block in function.blocks})
        self.loops: dict[Loop[ir.Block], ir.Block] = {}
        """Each with its first header, in the order of those."""
        for block in function.blocks:
            for loop in self.flow.around[block]:
                if block in loop.headers:
                    self.loops.setdefault(loop, block)

        self.bit = bit = {item: 1 << index for index, item in enumerate(function.parameters)}
        self.assigned: dict[ir.Block, int] = {}
        used = {}
        for block in function.blocks:
            reads = writes = 0
            for step in steps_of(block):
                for item in ir.operands(step):
                    if isinstance(item, ir.Variable):
                        reads |= (bit.get(item) or bit.setdefault(item, 1 << len(bit))) & ~writes
                if result := ir.result_of(step):
                    writes |= bit.get(result) or bit.setdefault(result, 1 << len(bit))
            used[block], self.assigned[block] = reads, writes
        self.variables = list(bit)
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
        return tuple(map(self.variables.__getitem__, members(bits))) if bits else ()

    def backwards(self, before: Callable[[ir.Block, int], int]) -> dict[ir.Block, int]:
        """The least bit set at each block's start, given how one at its end carries back."""
        sets = dict.fromkeys(self.function.blocks, 0)
        pending = dict.fromkeys(self.function.blocks)
        while pending:
            block, _ = pending.popitem()
            found = before(block, _after(block, sets))
            if found != sets[block]:
                sets[block] = found
                pending.update(dict.fromkeys(self.flow.sources[block]))
        return sets


def _after(block: ir.Block, sets: dict[ir.Block, int]) -> int:
    bits = 0
    for successor in block.successors:
        bits = bits | sets[successor] if bits else sets[successor]
    return bits
