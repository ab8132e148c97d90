"""Which objects each value may point into, whom each call may reach, and what each step touches.

This is Andersen's analysis: it ignores the order of statements and the fields of an object.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import Step, bit_set, members, steps_in, union
from merger.frontend.c.analysis.solving import Agenda, Memo
from merger.frontend.c.library import Effects, Library
from merger.frontend.flow import components, cycles, in_order, reached, turned

Area = Literal["global", "stack", "heap", "code", "foreign"]
_Origin = ir.Global | ir.Function | ir.Allocate | ir.Call
_NOBODY: list[ir.Function] = []
_POINTLESS = frozenset((ir.Compare, ir.Branch, ir.Jump, ir.Declare, ir.Check, ir.Bound))
"""The commonest of the steps that pass no pointer on."""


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
    """Sets of storages are bit sets. Storage 0 is all memory that the C library owns.

    `callees`, `read`, `written` and `freed` take a step, and remember what the methods of those
    names with an underscore say of it.
    """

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
        self._targets: dict[object, int] = {}
        """Of each variable, and of each function's result."""
        self.contents: dict[int, int] = defaultdict(int, {0: 1})
        self.escaped = 1
        """What a function without a model can reach."""
        self._declare(program)
        _Solver(self).solve()

        self.callees: Callable[[Step], list[ir.Function]] = Memo(self._callees).__getitem__
        self.read: Callable[[Step], int] = Memo(self._read).__getitem__
        self.written: Callable[[Step], int] = Memo(self._written).__getitem__
        self.freed: Callable[[Step], int] = Memo(self._freed).__getitem__
        self.heap_holders = bit_set(n for n, to in self.contents.items() if n and to & self.heap)
        """The storages that may hold a pointer to the heap."""
        self._order_calls(program)

    def __getstate__(self) -> dict[str, object]:
        """pickle would write a large set out again for each variable that shares it."""
        holders = defaultdict(list)
        for holder, bits in self._targets.items():
            holders[bits].append(holder)
        return {**vars(self), "_targets": holders, "_runs": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._targets = {item: bits for bits, items in state["_targets"].items() for item in items}

    def _order_calls(self, program: ir.Program) -> None:
        self.calls: dict[ir.Function, dict[ir.Function, None]] = {f: {} for f in program.functions}
        """The functions that each may enter."""
        for caller, step in self.steps:
            if isinstance(step, ir.Call):
                self.calls[caller] |= dict.fromkeys(self.callees(step))
        self.callers = turned(self.calls)
        self.recursive = {function for part in cycles(self.calls) for function in part}
        self.components = list(components(self.calls, self.callers))[::-1]
        """The groups of functions that call each other, each after all that it calls."""
        self.callees_first = in_order(self.calls, self.calls)[::-1]
        self._runs: dict[ir.Function, int] = {}

    def reaching(self, functions: Iterable[ir.Function]) -> set[ir.Function]:
        """These, and all from which calls lead to them."""
        return reached(self.callers, functions)

    def may_run(self, step: Step) -> int:
        """The storages of the functions that `step` may come to run."""
        for part in () if self._runs else self.components:
            inner = (self._runs.get(callee, 0) for each in part for callee in self.calls[each])
            own = bit_set(self.storage_of[function].number for function in part)
            self._runs |= dict.fromkeys(part, own | union(inner))
        return union(map(self._runs.__getitem__, self.callees(step)))

    def entered_by(self, steps: Iterable[Step]) -> list[ir.Function]:
        """The functions that the calls among `steps` may come to run, in the program's order."""
        return self.functions(union(map(self.may_run, steps)))

    def targets(self, operand: ir.Operand) -> int:
        if isinstance(operand, ir.Variable):
            return self._targets.get(operand, 0)
        if isinstance(operand, ir.Constant):
            return 0
        return self.storage_of[operand.symbol].bit if operand.symbol in self.storage_of else 1

    def _callees(self, step: Step) -> list[ir.Function]:
        """The program's functions that `step` may enter, directly or as callbacks."""
        if not isinstance(step, ir.Call):
            return _NOBODY
        if effects := self.effects.get(step):
            return self.functions(self.escaped) if effects.role == "unknown" else _NOBODY
        if isinstance(step.callee, ir.Address) and isinstance(step.callee.symbol, ir.Function):
            return [step.callee.symbol] * (step.callee.symbol in self.storage_of)
        return self.functions(self.targets(step.callee))

    def functions(self, bits: int) -> list[ir.Function]:
        origins = (self.storages[number].origin for number in members(bits & self.code))
        return [origin for origin in origins if isinstance(origin, ir.Function)]

    def _read(self, step: Step) -> int:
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

    def _written(self, step: Step) -> int:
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

    def _freed(self, step: Step) -> int:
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

        for item in program.globals:
            add("global", item.name, item.shape, item, read_only=item.read_only)
        for function in program.functions:
            add("code", function.name, None, function)
            for step in steps_in(function):
                if isinstance(step, ir.Allocate):
                    add("stack", step.name, step.shape, step, owner=function)
                elif isinstance(step, ir.Call) and (called := self.library.called(step)):
                    name, area = f"{called[0]}@{step.at.line}", called[1].allocates
                    shape = step.pointee and ir.Array(step.pointee, None)
                    owner = function if area == "stack" else None
                    if area:
                        add(area, name, shape, step, owner=owner, read_only=called[1].read_only)
        for item in program.globals:
            if item.pointers:
                held = (self.storage_of.get(to.symbol) for to in item.pointers.values())
                numbers = (storage.number if storage else 0 for storage in held)
                self.contents[self.storage_of[item].number] = bit_set(numbers)
        self.code = bit_set(each.number for each in self.storages if each.area == "code")
        self.heap = bit_set(each.number for each in self.storages if each.area == "heap")
        self.read_only = bit_set(each.number for each in self.storages if each.read_only)
        self.const = bit_set(x.number for x in self.storages if getattr(x.origin, "const", False))
        """The locals that are declared so."""
        self.locals = dict.fromkeys(program.functions, 0)
        for storage in self.storages:
            if storage.owner:
                self.locals[storage.owner] |= storage.bit
        fixed = bit_set(self.storage_of[item].number for item in program.globals if item.read_only)
        self.writable = (1 << len(self.storages)) - 2 & ~self.code & ~fixed


@dataclass
class _Group:
    """The functions that a pointer may name, and what the `calls` of such pointers pass and get."""

    functions: list[ir.Function]
    passed: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    returned: int = 0
    calls: set[int] = field(default_factory=set)


class _Solver:
    """Visits a step again only when something that it looked at has grown.

    Variables settle first. Then the stores that came of that go to memory, all those through one
    set of targets together, and the loads that get more from it begin the next round.
    """

    def __init__(self, aliases: Aliases) -> None:
        self._aliases, self._targets = aliases, aliases._targets
        self._steps = [pair for pair in aliases.steps if type(pair[1]) not in _POINTLESS]
        self._agenda, self._current = Agenda(len(self._steps)), 0
        self._users: dict[object, set[int]] = defaultdict(set)
        """The steps that have looked at a function's result, or at something else by its name."""
        self._readers = readers_of(self._steps)
        self._loaded: dict[int, tuple[int, set[int]]] = {}
        """For each set of storages: what they hold, and the steps that have asked."""
        self._stored: dict[int, int] = {}
        self._waiting: set[int] = set()
        """The keys of `_stored` whose values have yet to go to memory."""
        self._held_as_integers = self._integers_seen = 0
        self._groups: dict[int, _Group] = {}
        self._groups_of: dict[ir.Function, list[_Group]] = defaultdict(list)

    def solve(self) -> None:
        steps, closed = self._steps, 0
        while True:
            for number in self._agenda:
                self._current = number
                self._propagate(*steps[number])
            self._current = 0  # what follows is no step's, and any visit brings another round
            self._escape(self._load(self._aliases.escaped))
            if closed != self._aliases.escaped:
                self._close_escaped(closed := self._aliases.escaped)
            if not self._update_memory() and not self._agenda:
                return

    def _update_memory(self) -> bool:
        contents, grown = self._aliases.contents, set()
        for targets in self._waiting:
            bits = self._stored[targets]
            for number in members(targets):
                if (more := _grown(contents[number], bits)) is not None:
                    contents[number] = more
                    grown.add(number)
        self._waiting.clear()
        changed = bit_set(grown)
        for targets, (bits, users) in self._loaded.items() if changed else ():
            if (more := _grown(bits, self._held_by(targets & changed))) is not None:
                self._loaded[targets] = more, users
                self._agenda.add(users)
        if self._integers_seen != self._held_as_integers:
            self._integers_seen = self._held_as_integers
            self._agenda.add(self._users["integers"])
        return bool(changed)

    def _held_by(self, targets: int) -> int:
        held = map(self._aliases.contents.get, members(targets))
        first, *others = {id(bits): bits for bits in held if bits}.values() or [0]
        return first | union(others) if others else first

    def _flow(self, holder: ir.Variable | ir.Function | None, bits: int) -> None:
        if bits and holder and (more := _grown(self._targets.get(holder, 0), bits)) is not None:
            self._targets[holder] = more
            self._agenda.add(self._readers.get(holder) or self._users.get(holder, ()))

    def _store(self, targets: int, bits: int) -> None:
        if bits and (more := _grown(self._stored.get(targets, 0), bits)) is not None:
            self._stored[targets] = more
            self._waiting.add(targets)

    def _load(self, targets: int) -> int:
        if not targets:
            return 0
        if not (known := self._loaded.get(targets)):
            known = self._loaded[targets] = self._held_by(targets), set()
        known[1].add(self._current)
        return known[0]

    def _integers_among(self, targets: int) -> int:
        if (found := targets & self._held_as_integers) != targets:
            self._users["integers"].add(self._current)
        return found

    def _copy(self, targets: int, sources: int) -> None:
        self._store(targets, self._load(sources))
        if self._integers_among(sources):
            self._held_as_integers |= targets

    def _propagate(self, function: ir.Function, step: Step) -> None:
        aliases, targets = self._aliases, self._aliases.targets
        match step:
            case ir.Offset():
                self._flow(step.result, targets(step.pointer))
            case ir.Load():
                sources = targets(step.pointer)
                if sources and step.result.type.kind != "pointer":
                    sources = (self._integers_among(sources) if step.member else sources) & ~1
                self._flow(step.result, self._load(sources))
            case ir.Move():
                if step.result.type.kind != "float":
                    self._flow(step.result, targets(step.value))
            case ir.Binary() | ir.Unary():
                for operand in ir.operands(step):
                    self._flow(step.result, targets(operand))
            case ir.Store():
                if stored := targets(step.value):
                    self._store(targets(step.pointer), stored)
                    if step.value.type.kind != "pointer":
                        self._held_as_integers |= targets(step.pointer)
            case ir.Call() if effects := aliases.effects.get(step):
                self._propagate_library(step, effects)
            case ir.Call(callee=ir.Variable() as pointer):
                self._call_any_of(targets(pointer) & aliases.code, step)
            case ir.Call():
                for callee in aliases._callees(step):
                    for parameter, argument in zip(callee.parameters, step.arguments, strict=False):
                        self._flow(parameter, targets(argument))
                    self._users[callee].add(self._current)
                    self._flow(step.result, self._targets.get(callee, 0))
            case ir.Allocate():
                self._flow(step.result, aliases.storage_of[step].bit)
            case ir.Copy():
                self._copy(targets(step.target), targets(step.source))
            case ir.Return() if step.value is not None:
                self._return(function, targets(step.value))

    def _call_any_of(self, functions: int, call: ir.Call) -> None:
        """Many calls go through pointers to one large set of functions, and share that work."""
        if not (group := self._groups.get(functions)):
            group = self._groups[functions] = _Group(self._aliases.functions(functions))
            for callee in group.functions:
                self._groups_of[callee].append(group)
                group.returned |= self._targets.get(callee, 0)
        group.calls.add(self._current)
        for index, argument in enumerate(call.arguments):
            if (more := _grown(group.passed[index], self._aliases.targets(argument))) is not None:
                group.passed[index] = more
                for callee in group.functions:
                    if index < len(callee.parameters):
                        self._flow(callee.parameters[index], more)
        self._flow(call.result, group.returned)

    def _return(self, function: ir.Function, bits: int) -> None:
        self._flow(function, bits)
        for group in self._groups_of[function] if bits else ():
            if (more := _grown(group.returned, bits)) is not None:
                group.returned = more
                self._agenda.add(group.calls)

    def _propagate_library(self, call: ir.Call, effects: Effects) -> None:
        aliases = self._aliases
        if effects.role == "unknown":
            self._users["escaped"].add(self._current)
            self._escape(union(map(aliases.targets, call.arguments)))
            if call.result and call.result.type.kind == "pointer":
                self._flow(call.result, aliases.escaped)
        if effects.allocates:
            self._flow(call.result, aliases.storage_of[call].bit)
        if effects.points_into is not None:
            self._flow(call.result, aliases.targets(call.arguments[effects.points_into]))
        if effects.copies_pointers:
            self._copy(aliases._written(call), aliases._read(call))

    def _escape(self, bits: int) -> None:
        if bits & ~self._aliases.escaped:
            self._aliases.escaped |= bits
            self._agenda.add([0, *self._users["escaped"]])

    def _close_escaped(self, escaped: int) -> None:
        aliases = self._aliases
        open_to_it = (aliases.storages[number] for number in members(escaped & aliases.writable))
        self._store(bit_set(x.number for x in open_to_it if _may_hold_pointer(x.shape)), escaped)
        for callback in aliases.functions(escaped):
            for parameter in callback.parameters:
                if parameter.type.kind == "pointer":
                    self._flow(parameter, escaped)


def readers_of(steps: list[tuple[ir.Function, Step]]) -> dict[object, list[int]]:
    """For each variable, the positions of the steps that read it."""
    readers: dict[object, list[int]] = defaultdict(list)
    for number, (_, step) in enumerate(steps):
        for operand in ir.operands(step):
            if isinstance(operand, ir.Variable):
                readers[operand].append(number)
    return readers


def _grown(old: int, more: int) -> int | None:
    """The union, if it is not `old`. Large sets are shared where they are equal."""
    if not old:
        return more or None
    both = old if old is more else old | more
    return None if both == old else more if both == more else both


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
