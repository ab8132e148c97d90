"""Adds the check for endless loops to a program, as ordinary instructions (CWE-835).

A loop is endless if the state that its slice reads comes back. Brent's scheme finds that with one
saved copy: every round compares the state with the copy, and rounds 1, 2, 4, ... replace it.

    entry -> reset -> header -> body -> compare, check -> save (in those rounds)
                        ^_______________________|__________|

The state is the slice's variables, and memory. Memory is never read for this. Each store keeps its
last address and value instead, and `order` says which stores came after which. While no store
changes its address, those determine all the bytes that the loop has written. Whatever else changes
the state (a store that moves, new input, a library call that writes) sets `dirty` until the next
save, so that nothing is proved across it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import Step, steps_in, union
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.analysis.slicing import Slice, external_of
from merger.frontend.c.library import Library
from merger.frontend.c.lower.code import Code, around_steps
from merger.frontend.flow import Loop, reached
from merger.frontend.source import Position

_KIND = "infinite-loop"
_REPEATS = "the loop comes back to a state that it was in, so it never ends"
_NO_WAY_OUT = "the loop has no way out"

_STATE = "the loop's state"
_ZERO, _ONE = ir.Constant(0, ir.INT), ir.Constant(1, ir.INT)
_POSITION = "__merger_stdin_position"
_TURNS_BACK = ("unget", "rewind", "seek", "setpos")
"""Parts of the names of the calls after which the same position in stdin may hold other text."""
_MOST_STORES = 8
"""`order` has a row and a column of bits for each."""
# State outside the slice may still lead to a fault, so it gets some rounds to do that. Each pair
# is for a native loop and for one that the engine must follow.
_GRACE_ROUNDS = 1 << 16, 12
_ROUNDS_WITH_NO_REPEAT = 1 << 20, 256


def check(program: ir.Program, library: Library) -> None:
    """Changes `program` in place."""
    plan = Plan(program, library, every_value=True)
    added = _Additions(plan)
    watches = [
        _Watch(plan, function, loop, added)
        for function in program.functions
        if not function.synthetic
        for loop in plan.cfgs[function].loops
    ]
    for watch in watches:
        watch.install()
    for function in program.functions:
        for step, before, after in around_steps(function, _STATE):
            before.steps += added.before.get(step, ())
            after.steps += added.after.get(step, ())


class _Additions:
    """What the loops share. Instructions wait here, so that no loop sees another's."""

    def __init__(self, plan: Plan) -> None:
        self._program, aliases = plan.program, plan.aliases
        self.before: dict[Step, list[ir.Instruction]] = defaultdict(list)
        self.after: dict[Step, list[ir.Instruction]] = defaultdict(list)
        callbacks = aliases.functions(aliases.escaped)
        callbacks += aliases.entered_by(step for item in callbacks for step in steps_in(item))
        written = (aliases.written(step) for item in callbacks for step in steps_in(item))
        self.volatile = aliases.escaped & aliases.writable | union(written)
        """The storages that a signal handler or a library's thread may change at any time."""

    def new_global(self, name: str, at: Position) -> ir.Address:
        """Room for a scalar. It is misaligned, so that a pointer there hides no leak."""
        self._program.globals.append(ir.Global(name, ir.Array(ir.BYTE, 24), 24, at, alignment=8))
        return ir.Address(self._program.globals[-1], 1)

    def position_in_stdin(self, at: Position) -> ir.Address:
        externals = self._program.externals
        if not any(external.name == _POSITION for external in externals):
            externals.append(ir.External(_POSITION, at, result=ir.LONG))
        return ir.Address(next(item for item in externals if item.name == _POSITION))


class _Cell(NamedTuple):
    """A part of the watch's own state: a variable, or a global if called functions change it."""

    variable: ir.Variable
    home: ir.Address | None


class _Code(Code):
    def get(self, cell: _Cell) -> ir.Variable:
        if cell.home is None:
            return cell.variable
        return Code(self.steps, self.at, cell.variable.name).load(cell.home, cell.variable.type)

    def put(self, cell: _Cell, value: ir.Operand) -> None:
        if cell.home is None:
            self.move(cell.variable, value)
        else:
            self.store(cell.home, value)


def _bits_type(scalar: ir.Scalar) -> ir.Scalar:
    return ir.Scalar("int", scalar.size) if scalar.kind == "float" else scalar


class _Watch:
    """The check of one loop. Making it analyses the loop; `install` changes the function."""

    def __init__(
        self, plan: Plan, function: ir.Function, loop: Loop[ir.Block], added: _Additions
    ) -> None:
        self._plan, self._function, self._loop, self._added = plan, function, loop, added
        self._cfg = cfg = plan.cfgs[function]
        self._header = header = cfg.loops[loop]
        self._sources = sorted(cfg.flow.sources[header], key=function.blocks.index)
        # Lowering gives the jump into a loop the position of its condition.
        self._at = next(b for b in self._sources if b not in loop.nodes).terminator.at
        self._slice = part = Slice(plan.aliases, function, loop)

        assigned = {ir.result_of(step) for step in part.own_steps}
        live = cfg.named(cfg.live[header])
        carried = [item for item in live if item in assigned]
        self._variables = [item for item in carried if item in part.variables]
        made = (s for s in part.region if isinstance(s, ir.Allocate) and s.result not in live)
        self._fresh = union(plan.aliases.storage_of[step].bit for step in made)
        """The storages whose objects last for less than a round."""

        changing = [step for step in part.region if step in part.steps and self._changes(step)]
        stores = (s for s in changing if isinstance(s, ir.Store) and self._is_comparable(s.value))
        self._stores = list(stores)[:_MOST_STORES]
        self._opaque = [step for step in changing if step not in self._stores]
        self._is_whole = carried == self._variables and not any(
            step not in changing and self._has_lasting_effect(step) for step in part.region
        )
        """Whether the slice has all the state that the loop changes."""

    def _changes(self, step: Step) -> bool:
        """Whether `step` may change state that the slice reads, but for variables and stdin."""
        aliases, effects = self._plan.aliases, self._plan.aliases.effects.get(step)
        if aliases.read(step) & self._added.volatile:
            return True
        if effects and effects.reads_stdin:  # it writes only if it moves on
            return any(part in external_of(step).name for part in _TURNS_BACK)
        if effects and (effects.always_traced or effects.allocates or effects.role == "unknown"):
            return True
        touched = aliases.written(step) | aliases.freed(step)
        return bool(touched & self._slice.storages & ~self._fresh)

    def _has_lasting_effect(self, step: Step) -> bool:
        aliases, effects = self._plan.aliases, self._plan.aliases.effects.get(step)
        if effects and effects.reads_stdin:
            return not self._slice.reads_stdin
        if effects and (effects.always_traced or effects.allocates):
            return True
        return bool((aliases.written(step) | aliases.freed(step)) & ~self._fresh)

    def _is_comparable(self, value: ir.Operand) -> bool:
        """A long double has padding, and the engine has no number for an address."""
        if value.type.kind == "float":
            return value.type.size <= 8
        return value.type.kind == "pointer" or not self._plan.aliases.targets(value)

    def _in_every_round(self, steps: Collection[Step]) -> bool:
        without = {b for b in self._loop.nodes if not any(s in steps for s in b.instructions)}
        if self._header not in without:
            return True
        within = {block: without.intersection(block.successors) for block in without}
        return reached(within, [self._header]).isdisjoint(self._sources)

    def _is_counter(self, variable: ir.Variable) -> bool:
        """Whether every round moves it, always the same way, so that it will not come back."""
        steps = [step for step in self._slice.own_steps if ir.result_of(step) is variable]
        strides = [self._stride(step, variable) for step in steps]
        one_way = all(0 < n <= 256 for n in strides) or all(-256 <= n < 0 for n in strides)
        return one_way and variable.type.size >= 4 and self._in_every_round(steps)

    def _stride(self, step: Step, variable: ir.Variable) -> int:
        """How far `step` moves `variable`, or 0 if that is not a constant."""
        match step:
            case ir.Binary(operator="+" | "-", right=ir.Constant(value, ir.Scalar("int"))):
                source, stride = step.left, value if step.operator == "+" else -value
            case ir.Offset(index=ir.Constant(value)):
                source, stride = step.pointer, value
            case _:
                return 0
        # `n++` works on a copy, which the step before has made.
        match self._slice.own_steps[self._slice.own_steps.index(step) - 1]:
            case ir.Move(result=copy, value=held) if copy is source and copy.type == held.type:
                source = held
        return stride if source is variable else 0

    def install(self) -> None:
        counters = list(filter(self._is_counter, self._variables))
        is_simple = len(self._loop.headers) == 1 and self._function not in self._slice.callees
        if is_simple and any(counter.type.signed for counter in counters):
            return  # it ends, if only in an overflow
        can_repeat = not counters and not self._in_every_round(self._opaque)
        can_repeat &= all(map(self._is_comparable, self._variables))
        if is_simple and (can_repeat or not self._slice.has_way_out):
            self._add_blocks(can_repeat)
        else:  # a check that never fails keeps the search from pruning what leads here
            self._header.instructions.insert(0, ir.Check(self._at, _KIND, _ZERO, _REPEATS))

    def _add_blocks(self, can_repeat: bool) -> None:
        at, header, traced = self._at, self._header, self._loop in self._plan.checkpoints
        first, latch, saving = ir.Block(), ir.Block(), ir.Block()
        reset, check, save = (self._code(b.instructions) for b in (first, latch, saving))
        rounds = reset.move(ir.Variable("the loop's rounds", ir.SIZE), 0)
        earlier = check.compute(rounds, "+", 0)
        check.move(rounds, check.compute(earlier, "+", 1))

        failing: ir.Operand = _ZERO
        if can_repeat:
            least = 2 if self._is_whole else _GRACE_ROUNDS[traced]
            same = self._compare(reset, check, save)
            failing = check.compute(same, "&", check.compute(rounds, ">=", least))
        if not self._slice.has_way_out:
            late = check.compute(rounds, ">=", _ROUNDS_WITH_NO_REPEAT[traced])
            failing = check.compute(failing, "|", late)
        message = _REPEATS if self._slice.has_way_out else _NO_WAY_OUT
        check.steps.append(ir.Check(at, _KIND, failing, message))

        is_due = check.compute(check.compute(rounds, "&", earlier), "==", 0)
        latch.terminator = ir.Branch(at, is_due, saving, header, at, at, hidden=True)
        first.terminator, saving.terminator = ir.Jump(at, header), ir.Jump(at, header)
        for source in self._sources:
            _redirect(source, header, latch if source in self._loop.nodes else first)
        self._function.blocks.insert(self._function.blocks.index(header), first)
        self._function.blocks += latch, saving

    def _code(self, steps: list[ir.Instruction]) -> _Code:
        return _Code(steps, self._at, _STATE)

    def _bits(self, code: _Code, value: ir.Operand) -> ir.Operand:
        """Floats that compare equal can differ (0 and -0), and a NaN differs from itself."""
        if value.type.kind != "float":
            return value
        code.store(home := self._added.new_global("bits", self._at), value)
        return Code(code.steps, self._at, "bits").load(home, _bits_type(value.type))

    def _compare(self, reset: _Code, check: _Code, save: _Code) -> ir.Operand:
        """Whether the state is as it was saved."""
        same: ir.Operand = _ONE
        values = [self._bits(check, variable) for variable in self._variables]
        if self._stores or self._opaque or self._slice.reads_stdin:
            dirty, cells = self._follow_memory(reset, check)
            same = check.compute(check.get(dirty), "==", 0)
            save.put(dirty, _ZERO)
            values += map(check.get, cells)
        for value in values:
            assert isinstance(value, ir.Variable)
            saved = reset.move(ir.Variable(f"earlier({value.name})", value.type), 0)
            save.move(saved, value)
            same = check.compute(same, "&", check.compute(value, "==", saved))
        return same

    def _follow_memory(self, reset: _Code, check: _Code) -> tuple[_Cell, list[_Cell]]:
        """Returns `dirty`, and the cells that stand for what the loop has written."""
        shared = not {*self._stores, *self._opaque} <= set(self._slice.own_steps)

        def cell(name: str, scalar: ir.Scalar) -> _Cell:
            home = self._added.new_global(name, self._at) if shared else None
            reset.put(made := _Cell(ir.Variable(name, scalar), home), ir.Constant(0, scalar))
            return made

        def spoil(code: _Code, truth: ir.Operand) -> None:
            code.put(dirty, code.compute(code.get(dirty), "|", truth))
            if self._stores:
                kept = code.compute(code.move(code.temporary(ir.SIZE), truth), "-", 1)
                code.put(order, code.compute(code.get(order), "&", kept))

        dirty = cell("the loop's progress", ir.INT)
        order = cell("the order of the loop's stores", ir.SIZE)
        cells = [order] if self._stores else []
        for step in self._opaque:
            spoil(self._code(self._added.before[step]), _ONE)
        for index, store in enumerate(self._stores):
            code = self._code(self._added.after[store])
            address = cell("the last address stored to", ir.POINTER)
            cells.append(cell("the last value stored", _bits_type(store.value.type)))
            spoil(code, code.compute(store.pointer, "!=", code.get(address)))
            code.put(address, store.pointer)
            code.put(cells[-1], self._bits(code, store.value))
            # Its row says that it has come after all, and clearing its column that none is later.
            row, column = 0xFF << 8 * index, 0x0101010101010101 << index
            others = code.compute(code.get(order), "&", ~column % 2**64)
            code.put(order, code.compute(others, "|", row))
        if self._slice.reads_stdin:
            last = reset.move(ir.Variable("the last position in stdin", ir.LONG), -(2**63))
            now = ir.Variable("the position in stdin", ir.LONG, temporary=True)
            check.steps.append(ir.Call(self._at, now, self._added.position_in_stdin(self._at), ()))
            spoil(check, check.compute(now, "!=", last))
            check.move(last, now)
        return dirty, cells


def _redirect(source: ir.Block, old: ir.Block, new: ir.Block) -> None:
    match last := source.terminator:
        case ir.Jump():
            last.target = new
        case ir.Branch() if last.then is old:
            last.then = new
        case ir.Branch():
            last.otherwise = new
