"""What each step may do to memory, its callees included, and which memory is read again later."""

from __future__ import annotations

from collections.abc import Callable

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Cfg, Step, steps_in, steps_of


class MemoryEffects:
    """A storage has three bits in these sets: its own for its contents, that one shifted left by
    `count` for whether its objects are alive, and shifted again for how many are. The last matters
    only to the check for `leaks`."""

    def __init__(self, cfgs: dict[ir.Function, Cfg], aliases: Aliases, leaks: bool) -> None:
        self._aliases, self._leaks = aliases, leaks
        self.count = len(aliases.storages)
        self.heap = aliases.heap
        # The locals of a function die when it returns, unless they may be an outer activation's.
        self._private = dict.fromkeys(cfgs, 0)
        for storage in aliases.storages:
            if storage.owner and storage.owner not in aliases.recursive:
                self._private[storage.owner] |= storage.bit
        self._changes = self._summaries(self._own_changes)
        self._uses = self._summaries(self._own_uses)
        self.live: dict[ir.Block, int] = {}
        self._find_live(cfgs)

    def changes(self, step: Step) -> int:
        return self._own_changes(step) | self._of_callees(step, self._changes)

    def _own_changes(self, step: Step) -> int:
        ended = self._aliases.freed(step) & (self.heap if isinstance(step, ir.Call) else -1)
        counted = ended & self.heap
        if self._leaks and (made := self._aliases.storage_of.get(step)):
            counted |= made.bit & self.heap
        return self._aliases.written(step) | (ended | counted << self.count) << self.count

    def _own_uses(self, step: Step) -> int:
        aliases = self._aliases
        called = self._leaks and isinstance(step, ir.Call) and aliases.library.called(step)
        if called and called[1].finds_leaks:
            return aliases.heap_holders | (self.heap | self.heap << self.count) << self.count
        read = aliases.read(step)
        freed = aliases.freed(step) if isinstance(step, ir.Call) else 0
        return read | (read | aliases.written(step) | freed) << self.count

    def _of_callees(self, step: Step, summaries: dict[ir.Function, int]) -> int:
        bits = 0
        if isinstance(step, ir.Call):
            for callee in self._aliases.callees(step):
                bits |= summaries[callee]
        return bits

    def _summaries(self, of_step: Callable[[Step], int]) -> dict[ir.Function, int]:
        calls = self._aliases.calls
        summaries = dict.fromkeys(calls, 0)
        for functions in calls.components():
            bits = 0
            for function in functions:
                for step in steps_in(function):
                    bits |= of_step(step) | self._of_callees(step, summaries)
            for function in functions:
                summaries[function] = bits & ~self._private[function]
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
                elif isinstance(step, ir.Call):
                    for callee in self._aliases.callees(step):
                        if live & ~after_return[callee]:
                            after_return[callee] |= live
                            pending[callee] = None
                live |= self._own_uses(step) | self._of_callees(step, self._uses)
            return live

        while pending:
            function, _ = pending.popitem()
            self.live |= cfgs[function].backwards(before)
