"""What each step may do to memory, its callees included, and which memory is read again later."""

from __future__ import annotations

from collections.abc import Callable

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Cfg, Step, union
from merger.frontend.c.analysis.solving import Memo

_ON_MEMORY = frozenset(
    (ir.Load, ir.Store, ir.Copy, ir.Clear, ir.Remember, ir.Recall, ir.Allocate, ir.Release, ir.Call)
)


def on_memory(block: ir.Block) -> list[ir.Instruction]:
    """The steps that may touch memory or call something."""
    return [step for step in block.instructions if type(step) in _ON_MEMORY]


class MemoryEffects:
    """A storage has three bits in these sets: its own for its contents, that one shifted left by
    `count` for whether its objects are alive, and shifted again for how many are. The last matters
    only to the check for `leaks`.

    Sets grow with the program, so they are kept for functions, and not for blocks or steps.
    """

    def __init__(self, cfgs: dict[ir.Function, Cfg], aliases: Aliases, leaks: bool) -> None:
        self._cfgs, self._aliases, self._leaks = cfgs, aliases, leaks
        self.count = len(aliases.storages)
        self._changes = self._summaries(self._own_changes)
        self._uses = self._summaries(self._own_uses)
        self._after_return = dict.fromkeys(cfgs, 0)
        for functions in reversed(aliases.components):
            self._pass_down(functions)
        self._around = {header: f for f, cfg in cfgs.items() for header in cfg.loops.values()}
        self.live = Memo(self._live_at)
        """At the first header of each loop."""

    def changes(self, step: Step) -> int:
        return self._own_changes(step) | self._of_callees(step, self._changes)

    def live_in(self, function: ir.Function) -> dict[ir.Block, int]:
        """At the start of each block."""
        private, uses, ends = self._private(function), {}, {}
        for block in function.blocks:
            used = ended = 0
            if isinstance(block.terminator, ir.Return):
                used = self._after_return[function] & ~private
            for step in reversed(on_memory(block)):
                if begun := self._begun(step, private):
                    used, ended = used & ~begun, ended | begun
                used |= self._own_uses(step) | self._of_callees(step, self._uses)
            uses[block], ends[block] = used, ended

        def before(block: ir.Block, live: int) -> int:
            live = live & ~ends[block] if ends[block] else live
            return live | uses[block] if uses[block] else live

        return self._cfgs[function].backwards(before)

    def _live_at(self, header: ir.Block) -> int:
        return self.live_in(self._around[header])[header]

    def _private(self, function: ir.Function) -> int:
        """A function's locals die when it returns, unless they may be an outer activation's."""
        return 0 if function in self._aliases.recursive else self._aliases.locals[function]

    def _begun(self, step: Step, private: int) -> int:
        return self._aliases.storage_of[step].bit & private if isinstance(step, ir.Allocate) else 0

    def _own_changes(self, step: Step) -> int:
        aliases, counted = self._aliases, 0
        if ended := aliases.freed(step):
            ended &= aliases.heap if isinstance(step, ir.Call) else -1
            counted = ended & aliases.heap
        if self._leaks and (made := aliases.storage_of.get(step)):
            counted |= made.bit & aliases.heap
        if not (ended or counted):
            return aliases.written(step)
        return aliases.written(step) | (ended | counted << self.count) << self.count

    def _own_uses(self, step: Step) -> int:
        aliases = self._aliases
        if self._leaks and step in aliases.effects and aliases.effects[step].finds_leaks:
            return aliases.heap_holders | (aliases.heap | aliases.heap << self.count) << self.count
        read = aliases.read(step)
        freed = aliases.freed(step) if isinstance(step, ir.Call) else 0
        return read | (read | aliases.written(step) | freed) << self.count

    def _of_callees(self, step: Step, summaries: dict[ir.Function, int]) -> int:
        callees = self._aliases.callees(step)
        return union(map(summaries.__getitem__, callees)) if callees else 0

    def _summaries(self, of_step: Callable[[Step], int]) -> dict[ir.Function, int]:
        summaries = dict.fromkeys(self._cfgs, 0)
        for functions in self._aliases.components:
            bits = 0
            for function in functions:
                bits |= union(map(summaries.__getitem__, self._aliases.calls[function]))
                for block in function.blocks:
                    bits |= union(map(of_step, on_memory(block)))
            summaries |= {function: bits & ~self._private(function) for function in functions}
        return summaries

    def _pass_down(self, functions: list[ir.Function]) -> None:
        """Tells the callees of a group, whose own callers have told it, what is live after them."""
        aliases, after_return = self._aliases, self._after_return
        group, pending = set(functions), dict.fromkeys(f for f in functions if aliases.calls[f])
        while pending:
            function, _ = pending.popitem()
            private, starts = self._private(function), self.live_in(function)
            for block in function.blocks:
                if not any(map(aliases.callees, steps := on_memory(block))):
                    continue
                live = union(starts[successor] for successor in block.successors)
                if isinstance(block.terminator, ir.Return):
                    live = after_return[function] & ~private
                for step in reversed(steps):
                    if begun := self._begun(step, private):
                        live &= ~begun
                    for callee in aliases.callees(step):
                        if (more := after_return[callee] | live) != after_return[callee]:
                            after_return[callee] = more
                            if callee in group:
                                pending[callee] = None
                    live |= self._own_uses(step) | self._of_callees(step, self._uses)
