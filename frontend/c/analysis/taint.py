"""Finds the watched values: whatever may differ between two runs that are at the same key.

A key is a location with its call stack and loop counts. A value can differ there because input
flows into it, or because input chose which of its definitions reaches the location. Variables are
followed along the control flow; a storage is watched everywhere or nowhere.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Cfg, Step, bit_set, steps_of, union
from merger.frontend.c.analysis.effects import MemoryEffects, on_memory
from merger.frontend.c.analysis.solving import Agenda
from merger.frontend.c.library import Effects
from merger.frontend.flow import Joins

PLAIN = frozenset((ir.Offset, ir.Move, ir.Compare, ir.Binary, ir.Branch, ir.Jump))
"""The commonest of the steps that only pass on what their operands have."""


class Taint:
    """The least fixpoint. `contents`, `sizes`, `lives` and `counts` are bit sets of storages.
    The last is for the check for `leaks`: how many of a storage's blocks are alive."""

    def __init__(self, cfgs: dict[ir.Function, Cfg], aliases: Aliases, leaks: bool) -> None:
        self._cfgs, self._aliases, self._leaks = cfgs, aliases, leaks
        self.memory = MemoryEffects(cfgs, aliases, leaks)
        self._holds_pointers = bit_set(number for number, to in aliases.contents.items() if to) & ~1
        self.contents = self.sizes = self.lives = self.counts = 0
        self.returns: set[ir.Function] = set()
        self.on_entry = {block: 0 for function in cfgs for block in function.blocks}
        self.on_exit = dict(self.on_entry)
        self._solve([(f, block) for f in reversed(aliases.callees_first) for block in f.blocks])

    def _solve(self, blocks: list[tuple[ir.Function, ir.Block]]) -> None:
        """Data flow is cheap, so it settles first. Control dependence then has less to add."""
        aliases = self._aliases
        self._numbers = {block: number for number, (_, block) in enumerate(blocks)}
        self._agenda = Agenda(len(blocks))
        self._calling: dict[ir.Function, list[int]] = defaultdict(list)
        touching: dict[int, set[int]] = defaultdict(set)
        for number, (_, block) in enumerate(blocks):
            for step in on_memory(block):
                touching[aliases.read(step)].add(number)
                touching[aliases.written(step)].add(number)
                for callee in aliases.callees(step):
                    self._calling[callee].append(number)
        decisions: set[ir.Block] = set()
        fresh: dict[ir.Function, list[ir.Block]] = defaultdict(list)
        contents = sizes = 0
        while self._agenda or fresh:
            for number in self._agenda:
                function, block = blocks[number]
                if self._visit(function, block) and block not in decisions:
                    decisions.add(block)
                    fresh[function].append(block)
            if (contents, sizes) == (self.contents, self.sizes):
                while fresh:
                    self._watch_selected(*fresh.popitem())
            grown = self.contents ^ contents | self.sizes ^ sizes
            contents, sizes = self.contents, self.sizes
            self._agenda.add_touching(touching, grown)
        del self._numbers, self._calling

    def walk(
        self, function: ir.Function, block: ir.Block
    ) -> Iterator[tuple[Step, tuple[bool, ...], bool]]:
        """Each step of `block`, which of its operands are watched, and whether its result is."""
        bit = self._cfgs[function].bit
        watched = set(self._cfgs[function].named(self.on_entry[block]))
        for step in steps_of(block):
            operands = tuple([type(x) is ir.Variable and x in watched for x in ir.operands(step)])
            if type(step) in PLAIN:
                varies = True in operands
            else:
                varies = self._transfer(function, step, operands)
            if result := ir.result_of(step):
                if varies := varies or self._is_address(result):
                    watched.add(result)
                else:
                    watched.discard(result)
            yield step, operands, varies
        self.on_exit[block] = sum(map(bit.__getitem__, watched))

    def _is_address(self, result: ir.Variable) -> bool:
        """An integer made from a pointer depends on where the object happens to lie."""
        return result.type.kind == "int" and bool(self._aliases.targets(result))

    def _visit(self, function: ir.Function, block: ir.Block) -> bool:
        """Whether the block ends in a decision on a watched value."""
        *_, (last, operands, _) = self.walk(function, block)
        for successor in block.successors:
            self._watch(function, successor, self.on_exit[block])
        return isinstance(last, ir.Branch) and operands[0]

    def _watch(self, function: ir.Function, block: ir.Block, variables: int) -> None:
        variables &= self._cfgs[function].live[block]
        if variables & ~self.on_entry[block]:
            self.on_entry[block] |= variables
            self._agenda.add([self._numbers[block]])

    def _watch_returns(self, functions: list[ir.Function]) -> None:
        for function in functions:
            if function not in self.returns:
                self.returns.add(function)
                self._agenda.add(self._calling[function])

    def _watch_selected(self, function: ir.Function, decisions: list[ir.Block]) -> None:
        """Control dependence: what the two sides define is watched where they meet again."""
        cfg, memory, shift = self._cfgs[function], self.memory, len(self._cfgs[function].variables)
        counts = (self._aliases.heap & ~self.counts) * self._leaks
        lives = (1 << memory.count) - 1 ^ self.lives
        contents = self._aliases.writable & ~self.contents
        news = contents | (lives | counts << memory.count) << memory.count
        changes = {
            block: assigned | (union(map(memory.changes, on_memory(block))) & news) << shift
            for block, assigned in cfg.assigned.items()
        }
        met = Joins(cfg.flow, changes).after(decisions)
        live = memory.live_in(function) if max(met.values(), default=0) >> shift else {}
        for block, changed in met.items():
            self._watch(function, block, changed)
            if changed >> shift:
                self._watch_memory(changed >> shift & live[block])

    def _watch_memory(self, changed: int) -> None:
        self.contents |= changed & self._aliases.writable
        self.lives |= changed >> self.memory.count & (1 << self.memory.count) - 1
        self.counts |= (changed >> 2 * self.memory.count & self._aliases.heap) * self._leaks

    def _transfer(self, function: ir.Function, step: Step, operands: tuple[bool, ...]) -> bool:
        aliases, varies = self._aliases, any(operands)
        match step:
            case ir.Load():
                # An address among its bytes may be only a part of a pointer.
                return self._transfer_memory(step, varies or self._is_address(step.result))
            case ir.Store() | ir.Copy() | ir.Clear() | ir.Remember() | ir.Recall():
                return self._transfer_memory(step, varies)
            case ir.Call() if effects := aliases.effects.get(step):
                return self._transfer_library(step, effects, varies)
            case ir.Call():
                return self._transfer_call(step, operands)
            case ir.Allocate():
                self.sizes |= aliases.storage_of[step].bit * varies
                return False
            case ir.Return() if varies:
                self._watch_returns([function])
        return varies

    def _transfer_memory(self, step: Step, varies: bool) -> bool:
        read, written = self._aliases.read(step), self._aliases.written(step)
        if read and (varies or written & self.contents):
            # Unwatched memory reaches the engine as plain bytes, which would lose its pointers.
            self.contents |= read & self._holds_pointers
        varies |= bool(read & self.contents)
        if varies and written:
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
            self._watch_returns(callees)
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
