"""Which objects a pointer may outlive."""

from __future__ import annotations

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Cfg, union

_FOREIGN = 1


class Lifetimes:
    """Both are bit sets of storages. `freed` blocks may be freed. A pointer to a `dangling` local
    may be left when it dies: in memory, in a live variable, or as its function's result."""

    def __init__(self, cfgs: dict[ir.Function, Cfg], aliases: Aliases) -> None:
        self.freed = aliases.escaped
        self.dangling = aliases.escaped | union(aliases.contents.values())
        for call, effects in aliases.effects.items():
            if effects.frees and isinstance(call, ir.Call):
                self.freed |= possible_targets(aliases, call.arguments[0])
        for function, cfg in cfgs.items():
            for block in function.blocks if aliases.locals[function] else ():
                if isinstance(last := block.terminator, ir.Return) and last.value:
                    self.dangling |= aliases.targets(last.value) & aliases.locals[function]
                if ir.Release in map(type, block.instructions):
                    self._outlive(cfg, block, aliases)
        self.freed &= aliases.heap
        self.dangling &= union(aliases.locals.values())

    def _outlive(self, cfg: Cfg, block: ir.Block, aliases: Aliases) -> None:
        for step, live in cfg.live_after(block):
            if isinstance(step, ir.Release):
                others = cfg.named(live & ~cfg.bit[step.pointer])
                self.dangling |= union(map(aliases.targets, others)) & aliases.targets(step.pointer)


def possible_targets(aliases: Aliases, pointer: ir.Operand) -> int:
    """A pointer of unknown origin, such as one from the library, could point anywhere."""
    targets = aliases.targets(pointer)
    unknown = isinstance(pointer, ir.Variable) and (targets & _FOREIGN or not targets)
    return -1 if unknown else targets
