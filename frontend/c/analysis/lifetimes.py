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
        for function, cfg in cfgs.items():
            for step, live in (pair for block in function.blocks for pair in cfg.live_after(block)):
                match step:
                    case ir.Return(value=value) if value:
                        self.dangling |= aliases.targets(value) & aliases.locals[function]
                    case ir.Release() if ended := aliases.targets(step.pointer) & ~self.dangling:
                        others = cfg.named(live & ~cfg.bit[step.pointer])
                        self.dangling |= union(map(aliases.targets, others)) & ended
                    case ir.Call() if step in aliases.effects and aliases.effects[step].frees:
                        self.freed |= possible_targets(aliases, step.arguments[0])
        self.freed &= aliases.heap
        self.dangling &= union(aliases.locals.values())


def possible_targets(aliases: Aliases, pointer: ir.Operand) -> int:
    """A pointer of unknown origin, such as one from the library, could point anywhere."""
    targets = aliases.targets(pointer)
    unknown = isinstance(pointer, ir.Variable) and (targets & _FOREIGN or not targets)
    return -1 if unknown else targets
