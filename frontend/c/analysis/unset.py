"""Which values and objects may hold bits that the program has not initialised.

Such bits may be copied and computed with, as under valgrind. The fault is to act on them. Only
what this pass marks carries a mask of them at run time.
"""

from __future__ import annotations

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Cfg, Step, members, steps_in, steps_of
from merger.frontend.c.analysis.filling import filled_arrays
from merger.frontend.c.analysis.ranges import Ranges

Computed = ir.Move | ir.Unary | ir.Binary | ir.Compare | ir.Offset | ir.Distance
"""The steps whose result's mask follows from their operands."""


class Unset:
    """A function in `values` stands for its result. `storages` and `fresh` are bit sets; the
    objects of `fresh` begin uninitialised."""

    def __init__(self, cfgs: dict[ir.Function, Cfg], aliases: Aliases, ranges: Ranges) -> None:
        self._aliases = aliases
        self.values: set[ir.Variable | ir.Function] = set()
        self.fresh = 0
        self._last_returns = {
            step
            for function in cfgs
            if function.name == "main" and function not in aliases.recursive
            for step in steps_in(function)
            if isinstance(step, ir.Return)
        }
        """What they return is the exit status."""
        for cfg in cfgs.values():
            self._find_declarations(cfg)
        self.fresh &= ~filled_arrays(cfgs, aliases, ranges)
        self.storages = self.fresh
        steps = [(function, step) for function in cfgs for step in steps_in(function)]
        known = 0, 0
        while known != (known := (len(self.values), self.storages)):
            for function, step in steps:
                self._propagate(function, step)

    def has(self, operand: ir.Operand | None) -> bool:
        return isinstance(operand, ir.Variable) and operand in self.values

    def uses(self, step: Step) -> list[int]:
        """The positions of the operands that `step` acts on and that may be uninitialised."""
        operands = ir.operands(step)
        match step:
            case ir.Call() if called := self._aliases.library.called(step):
                acts = called[1].role != "inert" or called[1].exits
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
        """Whether `step` may initialise memory unseen. The rest of such a run is not checked."""
        called = isinstance(step, ir.Call) and self._aliases.library.called(step)
        if not called or called[1].role != "unknown":
            return False
        return any(
            self._aliases.targets(item) & self._aliases.writable for item in ir.operands(step)
        )

    def _find_declarations(self, cfg: Cfg) -> None:
        function = cfg.function
        skipped = cfg.live[function.blocks[0]] >> len(function.parameters)
        self.values.update(cfg.variables[len(function.parameters) + i] for i in members(skipped))
        for block in function.blocks:
            live = cfg.after(block, cfg.live)
            filled: dict[ir.Operand, int] = {}
            """How many bytes the next use of each pointer writes."""
            for step in reversed(steps_of(block)):
                match step:
                    case ir.Declare() if live & cfg.bit[step.result]:
                        self.values.add(step.result)
                    case ir.Allocate():
                        if step.size != ir.Constant(filled.get(step.result, 0), ir.SIZE):
                            self.fresh |= self._aliases.storage_of[step].bit
                    case ir.Call() if called := self._aliases.library.called(step):
                        if called[1].allocates and not called[1].zeroes:
                            self.fresh |= self._aliases.storage_of[step].bit
                if result := ir.result_of(step):
                    live &= ~cfg.bit[result]
                for operand in ir.operands(step):
                    if isinstance(operand, ir.Variable):
                        live |= cfg.bit[operand]
                        filled[operand] = 0
                match step:
                    case ir.Store():
                        filled[step.pointer] = step.value.type.size
                    case ir.Clear() | ir.Copy():
                        filled[step.target] = step.size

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
            case ir.Call() if called := aliases.library.called(step):
                if called[1].copies_pointers and aliases.read(step) & self.storages:
                    self.storages |= aliases.written(step) & aliases.writable
            case ir.Call():
                callees = aliases.callees(step)
                for callee in callees:
                    pairs = zip(callee.parameters, step.arguments, strict=False)
                    values.update(parameter for parameter, given in pairs if self.has(given))
                if step.result and not values.isdisjoint(callees):
                    values.update([step.result, *callees])
            case _ if isinstance(step, Computed) and any(map(self.has, ir.operands(step))):
                values.add(step.result)
