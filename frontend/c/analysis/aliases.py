"""Which objects each value may point into, whom each call may reach, and what each step touches.

This is Andersen's analysis: it ignores the order of statements and the fields of an object.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import Step, members, steps_in, union
from merger.frontend.c.library import Effects, Library
from merger.frontend.flow import cycles, digraph

Area = Literal["global", "stack", "heap", "code", "foreign"]
_Origin = ir.Global | ir.Function | ir.Allocate | ir.Call


@dataclass(eq=False, frozen=True)
class Storage:
    """All the objects that one declaration or one allocating call makes."""

    number: int
    area: Area
    name: str
    shape: ir.Shape | None = None
    origin: _Origin | None = None
    owner: ir.Function | None = None
    read_only: bool = False

    @property
    def bit(self) -> int:
        return 1 << self.number


class Aliases:
    """Sets of storages are bit sets. Storage 0 is all memory that the C library owns."""

    def __init__(self, program: ir.Program, library: Library) -> None:
        self.library = library
        self.steps = [(f, step) for f in program.functions for step in steps_in(f)]
        calls = (step for _, step in self.steps if isinstance(step, ir.Call))
        self.effects: dict[object, Effects] = {
            call: called[1] for call in calls if (called := library.called(call))
        }
        """For each call of a function outside the program, of those that it has now."""
        self.storages = [Storage(0, "foreign", "library memory")]
        self.storage_of: dict[object, Storage] = {}
        self._targets: dict[ir.Variable | ir.Function, int] = defaultdict(int)
        self.contents: dict[int, int] = defaultdict(int, {0: 1})
        self._held_as_integers = 0
        self.escaped = 1
        """What a function without a model can reach."""
        self._changed = True
        self._declare(program)
        while self._changed:
            self._changed = False
            self._loaded: dict[int, int] = {}
            self._stored: set[tuple[int, int]] = set()
            for function, step in self.steps:
                self._propagate(function, step)
            self._close_escaped()

        self.heap_holders = sum(1 << n for n, to in self.contents.items() if n and to & self.heap)
        """The storages that may hold a pointer to the heap."""

        self._order_calls(program)

    def _order_calls(self, program: ir.Program) -> None:
        import networkx as nx  # a plan from the cache does without it

        edges = ((caller, callee) for caller, step in self.steps for callee in self.callees(step))
        calls = digraph(program.functions, edges)
        self.recursive = {function for part in cycles(calls) for function in part}
        self.components = list(nx.strongly_connected_components(calls))
        """The groups of functions that call each other, each after all that it calls."""
        self.callees_first = list(nx.dfs_postorder_nodes(calls))
        self._runs = {function: self.storage_of[function].bit for function in calls}
        """The storages of the functions that each may come to run, itself included."""
        for part in self.components:
            runs = union(self._runs[other] for each in part for other in (each, *calls[each]))
            self._runs |= dict.fromkeys(part, runs)

    def reaching(self, functions: Iterable[ir.Function]) -> set[ir.Function]:
        """These, and all from which calls lead to them."""
        wanted = union(self.storage_of[function].bit for function in functions)
        return {function for function, runs in self._runs.items() if runs & wanted}

    def entered_by(self, steps: Iterable[Step]) -> list[ir.Function]:
        """The functions that the calls among `steps` may come to run, in the program's order."""
        return self.functions(union(self._runs[f] for step in steps for f in self.callees(step)))

    def targets(self, operand: ir.Operand) -> int:
        match operand:
            case ir.Variable():
                return self._targets.get(operand, 0)
            case ir.Address(symbol=symbol):
                return self.storage_of[symbol].bit if symbol in self.storage_of else 1
        return 0

    def callees(self, step: Step) -> list[ir.Function]:
        """The program's functions that `step` may enter, directly or as callbacks."""
        if effects := self.effects.get(step):
            return self.functions(self.escaped) if effects.role == "unknown" else []
        return self.functions(self.targets(step.callee)) if isinstance(step, ir.Call) else []

    def functions(self, bits: int) -> list[ir.Function]:
        origins = (self.storages[number].origin for number in members(bits & self.code))
        return [origin for origin in origins if isinstance(origin, ir.Function)]

    def read(self, step: Step) -> int:
        """The storages whose contents `step` itself may read."""
        match step:
            case ir.Load() | ir.Recall():
                return self.targets(step.pointer)
            case ir.Copy():
                return self.targets(step.source)
            case ir.Call() if effects := self.effects.get(step):
                printed = () if effects.scans else _after_format(step, effects)
                return self._union(step, effects.reads + printed)
        return 0

    def written(self, step: Step) -> int:
        """The storages whose contents `step` itself may change."""
        match step:
            case ir.Store() | ir.Remember():
                return self.targets(step.pointer)
            case ir.Copy() | ir.Clear():
                return self.targets(step.target)
            case ir.Call() if effects := self.effects.get(step):
                if effects.role == "unknown":
                    return self.escaped & self.writable
                if effects.allocates and effects.copies_pointers:
                    return self.storage_of[step].bit
                scanned = _after_format(step, effects) if effects.scans else ()
                return self._union(step, effects.writes + scanned)
        return 0

    def freed(self, step: Step) -> int:
        """The storages whose objects `step` may end. Whether a local is alive follows from the key,
        unless a jump can enter its scope a second time."""
        match step:
            case ir.Release() if self.targets(step.pointer).bit_count() > 1:
                return self.targets(step.pointer)
            case ir.Call() if step in self.effects and self.effects[step].frees:
                return self.targets(step.arguments[0])
        return 0

    def _union(self, call: ir.Call, positions: tuple[int, ...]) -> int:
        return union(self.targets(call.arguments[position]) for position in positions)

    def _declare(self, program: ir.Program) -> None:
        def add(area: Area, name: str, shape: ir.Shape | None, origin: _Origin, **kw: Any) -> None:
            self.storages.append(Storage(len(self.storages), area, name, shape, origin, **kw))
            self.storage_of[origin] = self.storages[-1]

        self.const = 0
        """The locals that are declared so."""
        for item in program.globals:
            add("global", item.name, item.shape, item, read_only=item.read_only)
        for function in program.functions:
            add("code", function.name, None, function)
            for step in steps_in(function):
                if isinstance(step, ir.Allocate):
                    add("stack", step.name, step.shape, step, owner=function)
                    self.const |= self.storages[-1].bit * step.const
                elif isinstance(step, ir.Call) and (called := self.library.called(step)):
                    name, area = f"{called[0]}@{step.at.line}", called[1].allocates
                    shape = step.pointee and ir.Array(step.pointee, None)
                    owner = function if area == "stack" else None
                    if area:
                        add(area, name, shape, step, owner=owner, read_only=called[1].read_only)
        for item in program.globals:
            for address in item.pointers.values():
                self.contents[self.storage_of[item].number] |= self.targets(address)
        self.code = sum(storage.bit for storage in self.storages if storage.area == "code")
        self.heap = sum(storage.bit for storage in self.storages if storage.area == "heap")
        self.read_only = sum(storage.bit for storage in self.storages if storage.read_only)
        self.locals = dict.fromkeys(program.functions, 0)
        for storage in self.storages:
            if storage.owner:
                self.locals[storage.owner] |= storage.bit
        fixed = sum(self.storage_of[item].bit for item in program.globals if item.read_only)
        self.writable = (1 << len(self.storages)) - 2 & ~self.code & ~fixed

    def _flow(self, holder: ir.Variable | ir.Function | None, bits: int) -> None:
        if holder is not None and bits & ~self._targets[holder]:
            self._targets[holder] |= bits
            self._changed = True

    def _store(self, targets: int, bits: int) -> None:
        if bits and (targets, bits) not in self._stored:
            self._stored.add((targets, bits))
            for number in members(targets):
                if bits & ~self.contents[number]:
                    self.contents[number] |= bits
                    self._changed = True

    def _load(self, targets: int) -> int:
        """An answer lasts for one pass. The last pass changes nothing, so its answers are whole."""
        if (bits := self._loaded.get(targets)) is None:
            bits = self._loaded[targets] = union(self.contents[n] for n in members(targets))
        return bits

    def _copy(self, targets: int, sources: int) -> None:
        self._store(targets, self._load(sources))
        if sources & self._held_as_integers:
            self._hold_as_integers(targets)

    def _hold_as_integers(self, targets: int) -> None:
        self._changed |= bool(targets & ~self._held_as_integers)
        self._held_as_integers |= targets

    def _propagate(self, function: ir.Function, step: Step) -> None:
        match step:
            case ir.Move() if step.result.type.kind != "float":
                self._flow(step.result, self.targets(step.value))
            case ir.Binary() | ir.Unary():
                for operand in ir.operands(step):
                    self._flow(step.result, self.targets(operand))
            case ir.Offset():
                self._flow(step.result, self.targets(step.pointer))
            case ir.Allocate():
                self._flow(step.result, self.storage_of[step].bit)
            case ir.Load(result=result) if result.type.kind == "pointer":
                self._flow(result, self._load(self.targets(step.pointer)))
            case ir.Load():
                sources = self.targets(step.pointer) & ~1
                if step.member:
                    sources &= self._held_as_integers
                self._flow(step.result, self._load(sources))
            case ir.Store() if stored := self.targets(step.value):
                self._store(self.targets(step.pointer), stored)
                if step.value.type.kind != "pointer":
                    self._hold_as_integers(self.targets(step.pointer))
            case ir.Copy():
                self._copy(self.targets(step.target), self.targets(step.source))
            case ir.Return() if step.value is not None:
                self._flow(function, self.targets(step.value))
            case ir.Call() if effects := self.effects.get(step):
                self._propagate_library(step, effects)
            case ir.Call():
                for callee in self.callees(step):
                    for parameter, argument in zip(callee.parameters, step.arguments, strict=False):
                        self._flow(parameter, self.targets(argument))
                    self._flow(step.result, self._targets[callee])

    def _propagate_library(self, call: ir.Call, effects: Effects) -> None:
        if effects.role == "unknown":
            self._escape(self._union(call, tuple(range(len(call.arguments)))))
            if call.result and call.result.type.kind == "pointer":
                self._flow(call.result, self.escaped)
        if effects.allocates:
            self._flow(call.result, self.storage_of[call].bit)
        if effects.points_into is not None:
            self._flow(call.result, self.targets(call.arguments[effects.points_into]))
        if effects.copies_pointers:
            self._copy(self.written(call), self.read(call))

    def _escape(self, bits: int) -> None:
        self._changed |= bool(bits & ~self.escaped)
        self.escaped |= bits

    def _close_escaped(self) -> None:
        self._escape(self._load(self.escaped))
        for storage in self.storages:
            if storage.bit & self.escaped & self.writable and _may_hold_pointer(storage.shape):
                self._store(storage.bit, self.escaped)
        for callback in self.functions(self.escaped):
            for parameter in callback.parameters:
                if parameter.type.kind == "pointer":
                    self._flow(parameter, self.escaped)


def _after_format(call: ir.Call, effects: Effects) -> tuple[int, ...]:
    rest = () if effects.format is None else range(effects.format + 1, len(call.arguments))
    return tuple(index for index in rest if call.arguments[index].type.kind == "pointer")


def _may_hold_pointer(shape: ir.Shape | None) -> bool:
    match shape:
        case ir.Scalar():
            return shape.kind == "pointer"
        case ir.Array():
            return _may_hold_pointer(shape.element)
        case ir.Record() if shape.members:
            return any(_may_hold_pointer(member.shape) for member in shape.members)
    return True
