"""What each step may do to memory, its callees included, and which memory is read again later."""

from __future__ import annotations

from collections.abc import Callable

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Cfg, Step, steps_in, steps_of, union


class MemoryEffects:
    """A storage has three bits in these sets: its own for its contents, that one shifted left by
    `count` for whether its objects are alive, and shifted again for how many are. The last matters
    only to the check for `leaks`."""

    def __init__(self, cfgs: dict[ir.Function, Cfg], aliases: Aliases, leaks: bool) -> None:
        self._aliases, self._leaks = aliases, leaks
        self.count = len(aliases.storages)
        # The locals of a function die when it returns, unless they may be an outer activation's.
        self._private = {f: aliases.locals[f] * (f not in aliases.recursive) for f in cfgs}
        self._changes = self._summaries(self._own_changes)
        self._uses = self._summaries(self._own_uses)
        self.live: dict[ir.Block, int] = {}
        self._find_live(cfgs)

    def changes(self, step: Step) -> int:
        return self._own_changes(step) | self._of_callees(step, self._changes)

    def _own_changes(self, step: Step) -> int:
        heap = self._aliases.heap
        ended = self._aliases.freed(step) & (heap if isinstance(step, ir.Call) else -1)
        counted = ended & heap
        if self._leaks and (made := self._aliases.storage_of.get(step)):
            counted |= made.bit & heap
        return self._aliases.written(step) | (ended | counted << self.count) << self.count

    def _own_uses(self, step: Step) -> int:
        aliases = self._aliases
        if self._leaks and step in aliases.effects and aliases.effects[step].finds_leaks:
            return aliases.heap_holders | (aliases.heap | aliases.heap << self.count) << self.count
        read = aliases.read(step)
        freed = aliases.freed(step) if isinstance(step, ir.Call) else 0
        return read | (read | aliases.written(step) | freed) << self.count

    def _of_callees(self, step: Step, summaries: dict[ir.Function, int]) -> int:
        return union(summaries[callee] for callee in self._aliases.callees(step))

    def _summaries(self, of_step: Callable[[Step], int]) -> dict[ir.Function, int]:
        summaries = dict.fromkeys(self._private, 0)
        for functions in self._aliases.components:
            steps = (step for function in functions for step in steps_in(function))
            bits = union(of_step(step) | self._of_callees(step, summaries) for step in steps)
            summaries |= {function: bits & ~self._private[function] for function in functions}
        return summaries

    def _find_live(self, cfgs: dict[ir.Function, Cfg]) -> None:
        after_return = dict.fromkeys(cfgs, 0)
        pending = dict.fromkeys(reversed(cfgs))
        function: ir.Function

        def before(block: ir.Block, live: int) -> int:
            if isinstance(block.terminator, ir.Return):
                live = after_return[function] & ~self._private[function]
            for step in reversed(steps_of(block)):
                if isinstance(step, ir.Allocate):
                    live &= ~(self._aliases.storage_of[step].bit & self._private[function])
                for callee in self._aliases.callees(step):
                    if live & ~after_return[callee]:
                        after_return[callee] |= live
                        pending[callee] = None
                live |= self._own_uses(step) | self._of_callees(step, self._uses)
            return live

        while pending:
            function, _ = pending.popitem()
            self.live |= cfgs[function].backwards(before)
