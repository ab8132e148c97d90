"""Finds the watched values: whatever may differ between two runs that are at the same key.

A key is a location with its call stack and loop counts. A value can differ there because input
flows into it, or because input chose which of its definitions reaches the location. Variables are
followed along the control flow; a storage is watched everywhere or nowhere.
"""

from __future__ import annotations

from collections.abc import Iterator

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Cfg, Step, steps_of, union
from merger.frontend.c.analysis.effects import MemoryEffects
from merger.frontend.c.library import Effects


class Taint:
    """The least fixpoint. `contents`, `sizes`, `lives` and `counts` are bit sets of storages.
    The last is for the check for `leaks`: how many of a storage's blocks are alive."""

    def __init__(self, cfgs: dict[ir.Function, Cfg], aliases: Aliases, leaks: bool) -> None:
        self._cfgs, self._aliases, self._leaks = cfgs, aliases, leaks
        self.memory = MemoryEffects(cfgs, aliases, leaks)
        self._holds_pointers = sum(1 << number for number, to in aliases.contents.items() if to)
        self.contents = self.sizes = self.lives = self.counts = 0
        self.returns: set[ir.Function] = set()
        self.on_entry = {block: 0 for function in cfgs for block in function.blocks}
        self.on_exit = dict(self.on_entry)
        self._decisions: set[ir.Block] = set()
        self._changes: dict[ir.Function, dict[ir.Block, int]] = {}
        shared = None
        while shared != (shared := (self.contents, self.sizes, self.lives, len(self.returns))):
            self._pending = {(f, block): None for f in cfgs for block in reversed(f.blocks)}
            while self._pending:
                self._visit(*self._pending.popitem()[0])

    def walk(
        self, function: ir.Function, block: ir.Block
    ) -> Iterator[tuple[Step, tuple[bool, ...], bool]]:
        """Each step of `block`, which of its operands are watched, and whether its result is."""
        bit, watched = self._cfgs[function].bit, self.on_entry[block]
        for step in steps_of(block):
            operands = tuple(
                isinstance(operand, ir.Variable) and bool(watched & bit[operand])
                for operand in ir.operands(step)
            )
            varies = self._transfer(function, step, operands)
            if result := ir.result_of(step):
                varies |= self._is_address(result)
                watched = watched | bit[result] if varies else watched & ~bit[result]
            yield step, operands, varies
        self.on_exit[block] = watched

    def _is_address(self, result: ir.Variable) -> bool:
        """An integer made from a pointer depends on where the object happens to lie."""
        return result.type.kind == "int" and bool(self._aliases.targets(result))

    def _visit(self, function: ir.Function, block: ir.Block) -> None:
        *_, (last, operands, _) = self.walk(function, block)
        for successor in block.successors:
            self._watch(function, successor, self.on_exit[block])
        if isinstance(last, ir.Branch) and operands[0] and block not in self._decisions:
            self._decisions.add(block)
            self._watch_selected(function, block)

    def _watch(self, function: ir.Function, block: ir.Block, variables: int) -> None:
        variables &= self._cfgs[function].live[block]
        if variables & ~self.on_entry[block]:
            self.on_entry[block] |= variables
            self._pending[function, block] = None

    def _watch_selected(self, function: ir.Function, decision: ir.Block) -> None:
        """Control dependence: what the two sides define is watched where they meet again."""
        cfg, shift = self._cfgs[function], 3 * self.memory.count
        if function not in self._changes:
            self._changes[function] = {
                block: assigned << shift | union(map(self.memory.changes, block.instructions))
                for block, assigned in cfg.assigned.items()
            }
        for block, changed in cfg.flow.selected(decision, self._changes[function]):
            self._watch(function, block, changed >> shift)
            self._watch_memory(changed & self.memory.live[block])

    def _watch_memory(self, changed: int) -> None:
        self.contents |= changed & self._aliases.writable
        self.lives |= changed >> self.memory.count & (1 << self.memory.count) - 1
        self.counts |= (changed >> 2 * self.memory.count & self._aliases.heap) * self._leaks

    def _transfer(self, function: ir.Function, step: Step, operands: tuple[bool, ...]) -> bool:
        aliases, varies = self._aliases, any(operands)
        match step:
            case ir.Allocate():
                self.sizes |= aliases.storage_of[step].bit * varies
                return False
            case ir.Return() if varies:
                self.returns.add(function)
            case ir.Call() if effects := aliases.effects.get(step):
                return self._transfer_library(step, effects, varies)
            case ir.Call():
                return self._transfer_call(step, operands)
            case ir.Load(result=result) if self._is_address(result):
                return self._transfer_memory(step, True)  # it may be a part of a pointer
            case ir.Load() | ir.Store() | ir.Copy() | ir.Clear() | ir.Remember() | ir.Recall():
                return self._transfer_memory(step, varies)
        return varies

    def _transfer_memory(self, step: Step, varies: bool) -> bool:
        read, written = self._aliases.read(step), self._aliases.written(step)
        if varies or written & self.contents:
            # Unwatched memory reaches the engine as plain bytes, which would lose its pointers.
            self.contents |= read & self._holds_pointers & ~1
        varies |= bool(read & self.contents)
        if varies:
            self.contents |= written & self._aliases.writable
        return varies

    def _transfer_call(self, call: ir.Call, operands: tuple[bool, ...]) -> bool:
        callees = self._aliases.callees(call)
        for callee in callees:
            for parameter, watched in zip(callee.parameters, operands[1:], strict=False):
                if watched:
                    self._watch(callee, callee.blocks[0], self._cfgs[callee].bit[parameter])
        if operands[0]:
            self._watch_memory(self.memory.changes(call))
        varies = operands[0] or not self.returns.isdisjoint(callees)
        if call.result and (varies or self._is_address(call.result)):
            self.returns.update(callees)
            return True
        return False

    def _transfer_library(self, call: ir.Call, effects: Effects, varies: bool) -> bool:
        aliases = self._aliases
        if effects.role == "unknown":
            self._watch_memory(self.memory.changes(call))
            for callback in aliases.callees(call):
                self._watch(callback, callback.blocks[0], (1 << len(callback.parameters)) - 1)
            return True
        if effects.allocates:
            self.sizes |= aliases.storage_of[call].bit * varies
        if effects.frees:
            self.lives |= (aliases.freed(call) & aliases.heap) * varies
            varies |= bool(aliases.read(call) & self.sizes)
        if varies and (effects.frees or effects.allocates):
            self._watch_memory(self.memory.changes(call) & -1 << 2 * self.memory.count)
        varies |= effects.always_traced
        varies = self._transfer_memory(call, varies)
        return varies and effects.role != "inert" and effects.allocates != "stack"
