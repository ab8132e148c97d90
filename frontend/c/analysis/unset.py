"""Which values and objects may hold bits that the program has not initialised.

Such bits may be copied and computed with, as under valgrind. The fault is to act on them. Only
what this pass marks carries a mask of them at run time.
"""

from __future__ import annotations

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Cfg, Step, steps_in
from merger.frontend.c.analysis.filling import filled_arrays
from merger.frontend.c.analysis.ranges import Ranges


class _Marked:
    """Values and storages that such bits reach. A function in `values` stands for its result, and
    `storages` is a bit set."""

    def __init__(self, aliases: Aliases, last_returns: set[ir.Return]) -> None:
        self._aliases = aliases
        self._last_returns = last_returns
        """What they return is the exit status."""
        self.values: set[ir.Variable | ir.Function] = set()
        self.storages = 0

    def has(self, operand: ir.Operand | None) -> bool:
        return isinstance(operand, ir.Variable) and operand in self.values

    def spread(self, storages: int) -> None:
        self.storages = storages
        known = 0, 0
        while known != (known := (len(self.values), self.storages)):
            for function, step in self._aliases.steps:
                self._propagate(function, step)

    def _propagate(self, function: ir.Function, step: Step) -> None:
        aliases, values = self._aliases, self.values
        match step:
            case ir.Load() if aliases.read(step) & self.storages:
                values.add(step.result)
            case ir.Store() if self.has(step.value):
                self.storages |= aliases.written(step) & aliases.writable
            case ir.Copy() if aliases.read(step) & self.storages:
                self.storages |= aliases.written(step) & aliases.writable
            case ir.Return() if self.has(step.value) and step not in self._last_returns:
                values.add(function)
            case ir.Call() if effects := aliases.effects.get(step):
                if effects.copies_pointers and aliases.read(step) & self.storages:
                    self.storages |= aliases.written(step) & aliases.writable
            case ir.Call():
                callees = aliases.callees(step)
                for callee in callees:
                    pairs = zip(callee.parameters, step.arguments, strict=False)
                    values.update(parameter for parameter, given in pairs if self.has(given))
                if step.result and not values.isdisjoint(callees):
                    values.update([step.result, *callees])
            case _ if isinstance(step, ir.Computed) and any(map(self.has, ir.operands(step))):
                values.add(step.result)


class Unset(_Marked):
    """The objects of the bit set `fresh` begin uninitialised."""

    def __init__(self, cfgs: dict[ir.Function, Cfg], aliases: Aliases, ranges: Ranges) -> None:
        mains = (f for f in cfgs if f.name == "main" and f not in aliases.recursive)
        last_returns = {s for f in mains for s in steps_in(f) if isinstance(s, ir.Return)}
        super().__init__(aliases, last_returns)
        self.fresh = 0
        for cfg in cfgs.values():
            self._find_declarations(cfg)
        self.fresh &= ~filled_arrays(cfgs, aliases, ranges)
        self.spread(self.fresh)
        self.doubtful = _Marked(aliases, last_returns)
        """Where a mask may be out of date, because a call without a model can reach its source."""
        self.doubtful.spread(self.storages & aliases.escaped)

    def uses(self, step: Step) -> list[int]:
        """The positions of the operands that `step` acts on and that may be uninitialised."""
        operands = ir.operands(step)
        match step:
            case ir.Call() if effects := self._aliases.effects.get(step):
                acts = effects.role != "inert" or effects.exits
                positions = range(len(operands) * acts)
            case ir.Branch() | ir.Load() | ir.Store() | ir.Clear() | ir.Allocate() | ir.Call():
                positions = range(1)
            case ir.Check(kind="invalid-array-length"):
                positions = range(1)
            case ir.Return() if step in self._last_returns:
                positions = range(len(operands))
            case ir.Copy() | ir.Bound():
                positions = range(2)
            case ir.Binary(operator="/" | "%") if step.result.type.kind == "int":
                positions = range(1, 2)
            case _:
                return []
        return [index for index in positions if self.has(operands[index])]

    def blinds(self, step: Step) -> bool:
        """Whether `step` may initialise memory unseen. From then on, a step that `doubts` names
        is not checked."""
        aliases = self._aliases
        is_unknown = step in aliases.effects and aliases.effects[step].role == "unknown"
        return is_unknown and any(aliases.targets(o) & aliases.writable for o in ir.operands(step))

    def doubts(self, step: Step) -> bool:
        """Whether `step` may act on a mask that is out of date."""
        aliases, doubtful = self._aliases, self.doubtful
        if not doubtful.storages:
            return False
        operands = ir.operands(step)
        if step in aliases.effects and any(
            aliases.targets(o) & doubtful.storages for o in operands
        ):
            return True
        return any(doubtful.has(operands[index]) for index in self.uses(step))

    def _find_declarations(self, cfg: Cfg) -> None:
        function = cfg.function
        self.values.update(cfg.named(cfg.live[function.blocks[0]] & -1 << len(function.parameters)))
        for block in function.blocks:
            filled: dict[ir.Operand, int] = {}
            """How many bytes the next use of each pointer writes."""
            for step, live in cfg.live_after(block):
                match step:
                    case ir.Declare() if live & cfg.bit[step.result]:
                        self.values.add(step.result)
                    case ir.Allocate():
                        if step.size != ir.Constant(filled.get(step.result, 0), ir.SIZE):
                            self.fresh |= self._aliases.storage_of[step].bit
                    case ir.Call() if effects := self._aliases.effects.get(step):
                        if effects.allocates and not effects.zeroes:
                            self.fresh |= self._aliases.storage_of[step].bit
                filled |= {item: 0 for item in ir.operands(step) if isinstance(item, ir.Variable)}
                match step:
                    case ir.Store():
                        filled[step.pointer] = step.value.type.size
                    case ir.Clear() | ir.Copy():
                        filled[step.target] = step.size
