"""Adds the check for endless loops to a program, as ordinary instructions.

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

from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import Step, steps_in
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.library import Library
from merger.frontend.c.slicing import Slice, external_of, reachable
from merger.frontend.flow import Loop
from merger.frontend.graph import Digraph
from merger.frontend.source import Position

_KIND = "infinite-loop"
_REPEATS = "the loop comes back to a state that it was in, so it never ends"
_NO_WAY_OUT = "the loop has no way out"

_POSITION = "__merger_stdin_position"
_TURNS_BACK = ("unget", "rewind", "seek", "setpos")
"""Parts of the names of the calls after which the same position in stdin may hold other text."""
_MOST_STORES = 8
"""`order` has a row and a column of bits for each."""
# State outside the slice may still lead to a fault, so it gets some rounds to do that. Each pair
# is for a native loop and for one that the engine must follow.
_GRACE_ROUNDS = 1 << 16, 12
_ROUNDS_WITH_NO_REPEAT = 1 << 20, 256


def watch_loops(program: ir.Program, library: Library) -> None:
    """Changes `program` in place."""
    plan = Plan(program, library, every_value=True)
    added = _Additions(plan)
    watches = [
        _Watch(plan, function, loop, added)
        for function in program.functions
        if not function.synthetic
        for loop in _in_order(function, plan.cfgs[function].flow.loops)
    ]
    for watch in watches:
        watch.install()
    added.insert()


def _in_order(function: ir.Function, loops: list[Loop[ir.Block]]) -> list[Loop[ir.Block]]:
    return sorted(loops, key=lambda loop: min(map(function.blocks.index, loop.headers)))


class _Additions:
    """What the loops share. Instructions wait here, so that no loop sees another's."""

    def __init__(self, plan: Plan) -> None:
        self._program, aliases = plan.program, plan.aliases
        self.before: dict[Step, list[ir.Instruction]] = defaultdict(list)
        self.after: dict[Step, list[ir.Instruction]] = defaultdict(list)
        callbacks = aliases.functions(aliases.escaped)
        callbacks += reachable(plan, (step for item in callbacks for step in steps_in(item)))
        self.volatile = aliases.escaped & aliases.writable
        """The storages that a signal handler or a library's thread may change at any time."""
        for step in (step for item in callbacks for step in steps_in(item)):
            self.volatile |= aliases.written(step)

    def new_global(self, name: str, at: Position) -> ir.Address:
        """Room for a scalar. It is misaligned, so that a pointer there hides no leak."""
        self._program.globals.append(ir.Global(name, ir.Array(ir.BYTE, 24), 24, at, alignment=8))
        return ir.Address(self._program.globals[-1], 1)

    def position_in_stdin(self, at: Position) -> ir.Address:
        externals = self._program.externals
        if not any(external.name == _POSITION for external in externals):
            externals.append(ir.External(_POSITION, at, result=ir.LONG))
        return ir.Address(next(item for item in externals if item.name == _POSITION))

    def insert(self) -> None:
        for block in (block for function in self._program.functions for block in function.blocks):
            block.instructions = [
                item
                for step in block.instructions
                for item in (*self.before.get(step, ()), step, *self.after.get(step, ()))
            ]


class _Cell:
    """A part of the watch's own state: a variable, or a global if called functions change it."""

    def __init__(self, name: str, scalar: ir.Scalar, home: ir.Address | None = None) -> None:
        self.variable, self.home = ir.Variable(name, scalar), home


class _Code:
    """Appends instructions to a list."""

    def __init__(self, steps: list[ir.Instruction], at: Position, added: _Additions) -> None:
        self.steps, self._at, self._added = steps, at, added

    def get(self, cell: _Cell) -> ir.Variable:
        if cell.home is None:
            return cell.variable
        result = ir.Variable(cell.variable.name, cell.variable.type, temporary=True)
        self.steps.append(ir.Load(self._at, result, cell.home))
        return result

    def put(self, cell: _Cell, value: ir.Operand | int) -> None:
        operand = _operand(value, cell.variable.type)
        if cell.home is None:
            self.steps.append(ir.Move(self._at, cell.variable, operand))
        else:
            self.steps.append(ir.Store(self._at, cell.home, operand))

    def apply(self, left: ir.Operand, operator: str, right: ir.Operand | int) -> ir.Variable:
        compares = operator in ("==", "!=", ">=")
        result = ir.Variable("the loop's state", ir.INT if compares else left.type, temporary=True)
        make = ir.Compare if compares else ir.Binary
        self.steps.append(make(self._at, result, operator, left, _operand(right, left.type)))
        return result

    def widened(self, truth: ir.Operand) -> ir.Variable:
        result = ir.Variable("the loop's state", ir.SIZE, temporary=True)
        self.steps.append(ir.Move(self._at, result, truth))
        return result

    def bits(self, value: ir.Operand) -> ir.Operand:
        """Floats that compare equal can differ (0 and -0), and a NaN differs from itself."""
        if value.type.kind != "float":
            return value
        cell = _Cell("bits", _bits_type(value.type), self._added.new_global("bits", self._at))
        self.put(cell, value)
        return self.get(cell)


def _operand(value: ir.Operand | int, scalar: ir.Scalar) -> ir.Operand:
    return ir.Constant(value, scalar) if isinstance(value, int) else value


def _bits_type(scalar: ir.Scalar) -> ir.Scalar:
    return ir.Scalar("int", scalar.size) if scalar.kind == "float" else scalar


class _Watch:
    """The check of one loop. Making it analyses the loop; `install` changes the function."""

    def __init__(
        self, plan: Plan, function: ir.Function, loop: Loop[ir.Block], added: _Additions
    ) -> None:
        self._plan, self._function, self._loop, self._added = plan, function, loop, added
        self._cfg = cfg = plan.cfgs[function]
        self._header = header = min(loop.headers, key=function.blocks.index)
        self._sources = sorted(cfg.graph.predecessors(header), key=function.blocks.index)
        # Lowering gives the jump into a loop the position of its condition.
        self._at = next(b for b in self._sources if b not in loop.nodes).terminator.at
        self._slice = part = Slice(plan, function, loop)

        assigned = {ir.result_of(step) for step in part.own_steps}
        live = [item for item in cfg.variables if cfg.live[header] & cfg.bit[item]]
        carried = [item for item in live if item in assigned]
        self._variables = [item for item in carried if item in part.variables]
        self._fresh = 0
        """The storages whose objects last for less than a round."""
        for step in part.region:
            if isinstance(step, ir.Allocate) and step.result not in live:
                self._fresh |= plan.aliases.storage_of[step].bit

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
        aliases, effects = self._plan.aliases, self._slice.effects(step)
        if aliases.read(step) & self._added.volatile:
            return True
        if effects and effects.reads_stdin:  # it writes only if it moves on
            return any(part in external_of(step).name for part in _TURNS_BACK)
        if effects and (effects.always_traced or effects.allocates or effects.role == "unknown"):
            return True
        touched = aliases.written(step) | aliases.freed(step)
        return bool(touched & self._slice.storages & ~self._fresh)

    def _has_lasting_effect(self, step: Step) -> bool:
        aliases, effects = self._plan.aliases, self._slice.effects(step)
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
        edges = ((a, b) for a in without for b in a.successors if b in without)
        return Digraph(without, edges).reached_from([self._header]).isdisjoint(self._sources)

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
        if len(self._loop.headers) > 1 or self._function in self._slice.callees:
            return self._add_goal()
        if any(counter.type.signed for counter in counters):
            return None  # it ends, if only in an overflow
        can_repeat = not counters and not self._in_every_round(self._opaque)
        can_repeat &= all(map(self._is_comparable, self._variables))
        if not can_repeat and self._slice.has_way_out:
            return self._add_goal()
        return self._add_blocks(can_repeat)

    def _add_goal(self) -> None:
        """A check that never fails keeps the search from pruning what leads here."""
        never = ir.Check(self._at, _KIND, ir.Constant(0, ir.INT), _REPEATS)
        self._header.instructions.insert(0, never)

    def _add_blocks(self, can_repeat: bool) -> None:
        at, header, traced = self._at, self._header, self._loop in self._plan.checkpoints
        first, latch, saving = ir.Block(), ir.Block(), ir.Block()
        reset, check, save = (self._code(b.instructions) for b in (first, latch, saving))
        rounds = _Cell("the loop's rounds", ir.SIZE)
        reset.put(rounds, 0)
        earlier = check.apply(rounds.variable, "+", 0)
        check.put(rounds, check.apply(earlier, "+", 1))

        failing: ir.Operand = ir.Constant(0, ir.INT)
        if can_repeat:
            least = 2 if self._is_whole else _GRACE_ROUNDS[traced]
            same = self._compare(reset, check, save)
            failing = check.apply(same, "&", check.apply(rounds.variable, ">=", least))
        if not self._slice.has_way_out:
            late = check.apply(rounds.variable, ">=", _ROUNDS_WITH_NO_REPEAT[traced])
            failing = check.apply(failing, "|", late)
        message = _REPEATS if self._slice.has_way_out else _NO_WAY_OUT
        check.steps.append(ir.Check(at, _KIND, failing, message))

        is_due = check.apply(check.apply(rounds.variable, "&", earlier), "==", 0)
        latch.terminator = ir.Branch(at, is_due, saving, header, at, at, hidden=True)
        first.terminator, saving.terminator = ir.Jump(at, header), ir.Jump(at, header)
        for source in self._sources:
            _redirect(source, header, latch if source in self._loop.nodes else first)
        self._function.blocks.insert(self._function.blocks.index(header), first)
        self._function.blocks += latch, saving

    def _code(self, steps: list[ir.Instruction]) -> _Code:
        return _Code(steps, self._at, self._added)

    def _compare(self, reset: _Code, check: _Code, save: _Code) -> ir.Operand:
        """Whether the state is as it was saved."""
        same: ir.Operand = ir.Constant(1, ir.INT)
        values = [check.bits(variable) for variable in self._variables]
        if self._stores or self._opaque or self._slice.reads_stdin:
            dirty, cells = self._follow_memory(reset, check)
            same = check.apply(check.get(dirty), "==", 0)
            save.put(dirty, 0)
            values += map(check.get, cells)
        for value in values:
            assert isinstance(value, ir.Variable)
            saved = _Cell(f"earlier({value.name})", value.type)
            reset.put(saved, 0)
            save.put(saved, value)
            same = check.apply(same, "&", check.apply(value, "==", saved.variable))
        return same

    def _follow_memory(self, reset: _Code, check: _Code) -> tuple[_Cell, list[_Cell]]:
        """Returns `dirty`, and the cells that stand for what the loop has written."""
        shared = not {*self._stores, *self._opaque} <= set(self._slice.own_steps)

        def cell(name: str, scalar: ir.Scalar) -> _Cell:
            made = _Cell(name, scalar, self._added.new_global(name, self._at) if shared else None)
            reset.put(made, 0)
            return made

        def spoil(code: _Code, truth: ir.Operand) -> None:
            code.put(dirty, code.apply(code.get(dirty), "|", truth))
            if self._stores:
                kept = code.apply(code.widened(truth), "-", 1)
                code.put(order, code.apply(code.get(order), "&", kept))

        dirty = cell("the loop's progress", ir.INT)
        order = cell("the order of the loop's stores", ir.SIZE)
        cells = [order] if self._stores else []
        for step in self._opaque:
            spoil(self._code(self._added.before[step]), ir.Constant(1, ir.INT))
        for index, store in enumerate(self._stores):
            code = self._code(self._added.after[store])
            address = cell("the last address stored to", ir.POINTER)
            cells.append(cell("the last value stored", _bits_type(store.value.type)))
            spoil(code, code.apply(store.pointer, "!=", code.get(address)))
            code.put(address, store.pointer)
            code.put(cells[-1], code.bits(store.value))
            # Its row says that it has come after all, and clearing its column that none is later.
            row, column = 0xFF << 8 * index, 0x0101010101010101 << index
            others = code.apply(code.get(order), "&", ~column % 2**64)
            code.put(order, code.apply(others, "|", row))
        if self._slice.reads_stdin:
            last = _Cell("the last position in stdin", ir.LONG)
            now = ir.Variable("the position in stdin", ir.LONG, temporary=True)
            reset.put(last, -(2**63))
            check.steps.append(ir.Call(self._at, now, self._added.position_in_stdin(self._at), ()))
            spoil(check, check.apply(now, "!=", last.variable))
            check.put(last, now)
        return dirty, cells


def _redirect(source: ir.Block, old: ir.Block, new: ir.Block) -> None:
    match last := source.terminator:
        case ir.Jump():
            last.target = new
        case ir.Branch() if last.then is old:
            last.then = new
        case ir.Branch():
            last.otherwise = new
