"""Keeps a pointer that was made from a member array inside that array, wherever it goes.

Each pointer variable that may hold one gets a companion, its window (see `ir.Window`), as in
SoftBound. Windows travel as further arguments, through a global beside a function's result, and by
`Remember` and `Recall` beside a pointer in memory. Addresses stay as they are, so the library can
use them. Only what lies on a way from a member to an access gets a window.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, fields
from typing import NamedTuple

from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import Step, bit_set, members, steps_in, union
from merger.frontend.c.analysis.solving import Memo
from merger.frontend.c.lower import overruns
from merger.frontend.c.lower.code import Code, around_steps, new_global
from merger.frontend.c.lower.passes.linked import Linked
from merger.frontend.c.lower.symbols import Symbols
from merger.frontend.flow import reached

_MEMBER, _ACCESS = "member", "access"
_NONE = ir.Constant(0, ir.SIZE)
_POINTLESS = ir.Compare, ir.Binary, ir.Branch, ir.Jump
"""The commonest of the steps that neither pass a window on nor need one."""


def carry_windows(linked: Linked, symbols: Symbols) -> None:
    program = linked.program
    made = [step.value for _, step in linked.steps if isinstance(step, ir.Narrow) and step.size]
    made += (item.pointers[offset] for item in program.globals for offset in item.windows)
    if made:
        _Windows(linked, symbols, made).carry()
    for function in program.functions:
        _drop_marks(function)


def _drop_marks(function: ir.Function) -> None:
    same = {step.result: step.value for step in steps_in(function) if isinstance(step, ir.Narrow)}

    def plain(item: object) -> object:
        while isinstance(item, ir.Variable) and same.get(item, item) is not item:
            item = same[item]
        return tuple(map(plain, item)) if type(item) is tuple else item

    for block in function.blocks if same else ():
        block.instructions = [s for s in block.instructions if not isinstance(s, ir.Narrow)]
        for step in (*block.instructions, block.terminator):
            named = ir.result_of(step), *ir.operands(step), *getattr(step, "unpacked", ())
            for each in () if same.keys().isdisjoint(named) else fields(step):
                setattr(step, each.name, plain(getattr(step, each.name)))


def _accesses(step: Step) -> list[tuple[ir.Operand, int, bool]]:
    """Each pointer, with the size of the access and whether it writes."""
    match step:
        case ir.Load():
            return [(step.pointer, step.result.type.size, False)]
        case ir.Store():
            return [(step.pointer, step.value.type.size, True)]
        case ir.Copy():
            return [(step.source, step.size, False), (step.target, step.size, True)]
    return []


@dataclass(eq=False)
class _Family:
    """Functions that one call may choose among. They all take the same windows."""

    functions: list[ir.Function]
    fits: bool = True
    """Every call is the program's own, and passes as many arguments as each function takes."""
    positions: list[int] = field(default_factory=list)


class _Storages(NamedTuple):
    """`length` spreads the hashes, since powers of two have only 61 among them."""

    written: bool
    bits: int
    length: int


def _storages(bits: int, *, written: bool) -> _Storages:
    return _Storages(written, bits, bits.bit_length())


class _Windows:
    """The nodes of the flow graph are variables, storages by number, and a family with the
    position of a parameter or with None for its result. Many steps access the same set of storages,
    so their edges meet in a node for the set."""

    def __init__(self, linked: Linked, symbols: Symbols, made: list[ir.Operand]) -> None:
        """`made` are the pointers to member arrays."""
        self._linked, self._program, self._aliases = linked, linked.program, linked.aliases
        self._symbols, self._holding = symbols, union(map(self._aliases.targets, made))
        """The storages that have a member array to which something points."""
        self._family = {function: _Family([function]) for function in self._program.functions}
        self._form_families(linked.calls)

        steps = (pair for pair in linked.steps if not isinstance(pair[1], _POINTLESS))
        edges = [edge for function, step in steps for edge in self._flows(function, step)]
        for hub in {node for edge in edges for node in edge if isinstance(node, _Storages)}:
            edges += ((hub, n) if hub.written else (n, hub) for n in members(hub.bits))
        for function, family in self._family.items():
            edges += (((family, i), item) for i, item in enumerate(function.parameters))
        storage_of = self._aliases.storage_of
        edges += (
            (_MEMBER, storage_of[item].number) for item in self._program.globals if item.windows
        )
        onward, backward = defaultdict(list), defaultdict(list)
        may_carry = Memo(self._may_carry)
        for source, target in edges:
            if may_carry[source] and may_carry[target]:
                onward[source].append(target)
                backward[target].append(source)
        self._carriers = reached(onward, [_MEMBER]) & reached(backward, [_ACCESS])
        self._holders = bit_set(node for node in self._carriers if isinstance(node, int))
        self._windows: dict[ir.Variable, ir.Variable] = {}
        at = self._program.start.at
        self._results: dict[_Family, ir.Address] = defaultdict(
            lambda: new_global("the window of a result", ir.SIZE, at)
        )

    def _form_families(self, calls: list[ir.Call]) -> None:
        for call in calls:
            families = list(dict.fromkeys(self._family[f] for f in self._linked.callees(call)))
            for other in families[1:]:
                families[0].functions += other.functions
                self._family |= dict.fromkeys(other.functions, families[0])
        for call in calls:
            for callee in self._linked.callees(call):
                self._family[callee].fits &= len(callee.parameters) == len(call.arguments)
        for callback in self._aliases.functions(self._aliases.escaped):
            self._family[callback].fits = False

    def _family_of(self, call: ir.Call) -> _Family | None:
        callees = self._linked.callees(call)
        if not callees or overruns.has_row(call):
            return None
        return self._family[callees[0]] if self._family[callees[0]].fits else None

    def _may_carry(self, node: Hashable) -> bool:
        if isinstance(node, ir.Variable):
            return node.type == ir.POINTER and bool(self._aliases.targets(node) & self._holding)
        if isinstance(node, int):
            return node > 0 and bool(self._aliases.contents.get(node, 0) & self._holding)
        return not isinstance(node, (ir.Constant, ir.Address))

    def _pointed_into(self, call: ir.Call) -> ir.Operand | None:
        position = getattr(self._aliases.effects.get(call), "points_into", None)
        return None if position is None else call.arguments[position]

    def _flows(self, function: ir.Function, step: Step) -> Iterator[tuple[Hashable, Hashable]]:
        aliases = self._aliases
        for pointer, _, _ in _accesses(step):
            yield pointer, _ACCESS
        if isinstance(step, ir.Call):
            yield from ((step.as_written[use.argument], _ACCESS) for use in overruns.uses_of(step))
        match step:
            case ir.Narrow():
                if step.size:
                    yield _MEMBER, step.result
            case ir.Move():
                yield step.value, step.result
            case ir.Offset():
                yield step.pointer, step.result
            case ir.Load() if self._may_carry(step.result):
                yield _storages(aliases.read(step), written=False), step.result
            case ir.Store() if self._may_carry(step.value):
                yield step.value, _storages(aliases.written(step), written=True)
            case ir.Return() if step.value:
                yield step.value, (self._family[function], None)
            case ir.Call() if family := self._family_of(step):
                yield from ((item, (family, i)) for i, item in enumerate(step.arguments))
                if step.result:
                    yield (family, None), step.result
            case ir.Call() if step.result and (argument := self._pointed_into(step)):
                yield argument, step.result
        effects = aliases.effects.get(step)
        if isinstance(step, ir.Copy) or (effects and effects.copies_pointers):
            yield _storages(aliases.read(step), written=False), step
            yield step, _storages(aliases.written(step), written=True)

    def _window(self, pointer: ir.Operand | None) -> ir.Variable | None:
        if not isinstance(pointer, ir.Variable) or pointer not in self._carriers:
            return None
        fresh = ir.Variable(f"window({pointer.name})", ir.SIZE, pointer.temporary)
        return self._windows.setdefault(pointer, fresh)

    def carry(self) -> None:
        for family in dict.fromkeys(self._family.values()):
            count = len(family.functions[0].parameters)
            family.positions = [i for i in range(count) if (family, i) in self._carriers]
        for function in self._program.functions:
            self._carry_through(function)
        for item in self._program.globals:
            if self._aliases.storage_of[item].bit & self._holders:
                self._program.start.blocks[0].instructions[:0] = (
                    ir.Remember(item.at, ir.Address(item, at), item.pointers[at], window)
                    for at, window in item.windows.items()
                )

    def _carry_through(self, function: ir.Function) -> None:
        family = self._family[function]
        for step, before, after in around_steps(function, "the extent of an access"):
            if not isinstance(step, _POINTLESS):
                self._carry_past(step, before, after)
        for block in function.blocks:
            if isinstance(last := block.terminator, ir.Return) and (family, None) in self._carriers:
                window = self._window(last.value) or _NONE
                block.instructions.append(ir.Store(last.at, self._results[family], window))
        function.parameters += [
            self._window(function.parameters[index]) or ir.Variable("no window", ir.SIZE, True)
            for index in family.positions
        ]
        variables = (item for step in steps_in(function) for item in ir.operands(step))
        windows = dict.fromkeys(
            self._windows.get(v) for v in variables if isinstance(v, ir.Variable)
        )
        function.blocks[0].instructions[:0] = (
            ir.Move(function.at, window, _NONE)
            for window in windows
            if window and window not in function.parameters
        )

    def _carry_past(self, step: ir.Instruction, before: Code, after: Code) -> None:
        at, emit, result = step.at, after.steps.append, self._window(ir.result_of(step))
        for pointer, count, write in _accesses(step):
            if window := self._window(pointer):
                size = ir.Constant(count, ir.SIZE)
                before.steps.append(ir.Within(at, pointer, window, size, write))
        source: ir.Operand | None = None
        match step:
            case ir.Narrow() if result and step.size:
                return emit(ir.Window(at, result, step.result, step.size))
            case ir.Move() if not isinstance(step, ir.Narrow):
                source = self._window(step.value)
            case ir.Offset():
                source = self._window(step.pointer)
            case ir.Load() if result and self._aliases.read(step) & self._holders:
                if (place := step.pointer) is step.result:
                    place = before.move(before.temporary(ir.POINTER), place)
                return emit(ir.Recall(at, result, place, step.result))
            case ir.Store(value=value) if self._is_remembered(step):
                return emit(ir.Remember(at, step.pointer, value, self._window(value) or _NONE))
            case ir.Call():
                source = self._window(self._pointed_into(step))
                windows = list(map(self._window, step.as_written))
                if family := self._family_of(step):
                    passed = (self._window(step.arguments[index]) for index in family.positions)
                    step.arguments += tuple(window or _NONE for window in passed)
                overruns.check_within(before, after, self._symbols, step, windows)
                if family and result and (family, None) in self._carriers:
                    return emit(ir.Load(at, result, self._results[family]))
        if result and source is not result:
            after.move(result, source or _NONE)

    def _is_remembered(self, store: ir.Store) -> bool:
        """Even without a window: the address of a struct may replace that of its first member."""
        value, aliases = store.value, self._aliases
        may_match = value.type == ir.POINTER and aliases.targets(value) & self._holding
        return bool(may_match and aliases.written(store) & self._holders)
