"""Which objects a pointer may outlive."""

from __future__ import annotations

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Cfg, members, steps_of

_FOREIGN = 1


class Lifetimes:
    """Both are bit sets of storages. `freed` blocks may be freed. A pointer to a `dangling` local
    may be left when it dies: in memory, in a live variable, or as its function's result."""

    def __init__(self, cfgs: dict[ir.Function, Cfg], aliases: Aliases) -> None:
        self.freed = self.dangling = aliases.escaped
        for held in aliases.contents.values():
            self.dangling |= held
        owned = dict.fromkeys(cfgs, 0)
        for storage in aliases.storages:
            if storage.owner:
                owned[storage.owner] |= storage.bit
        for function, cfg in cfgs.items():
            for block in function.blocks:
                self._scan(block, cfg, aliases, owned[function])
        self.freed &= aliases.heap
        self.dangling &= sum(owned.values())

    def _scan(self, block: ir.Block, cfg: Cfg, aliases: Aliases, owned: int) -> None:
        live = cfg.after(block, cfg.live)
        for step in reversed(steps_of(block)):
            match step:
                case ir.Return(value=value) if value:
                    self.dangling |= aliases.targets(value) & owned
                case ir.Release() if ended := aliases.targets(step.pointer) & ~self.dangling:
                    for index in members(live & ~cfg.bit[step.pointer]):
                        self.dangling |= aliases.targets(cfg.variables[index]) & ended
                case ir.Call() if (called := aliases.library.called(step)) and called[1].frees:
                    self.freed |= possible_targets(aliases, step.arguments[0])
            if result := ir.result_of(step):
                live &= ~cfg.bit[result]
            for operand in ir.operands(step):
                if isinstance(operand, ir.Variable):
                    live |= cfg.bit[operand]


def possible_targets(aliases: Aliases, pointer: ir.Operand) -> int:
    """A pointer of unknown origin, such as one from the library, could point anywhere."""
    targets = aliases.targets(pointer)
    unknown = isinstance(pointer, ir.Variable) and (targets & _FOREIGN or not targets)
    return -1 if unknown else targets
