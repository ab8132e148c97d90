"""Turns `setjmp` and `longjmp` into ordinary control flow, in the style of exceptions.

Each call of `setjmp` has a landing: an int in its function's frame, whose address goes into the
`jmp_buf`. `longjmp` (library/source/jumps.c) stores its value there, points a global at it, and
returns. After each call that may have done so, hidden branches do this:

    if (landing == &mine) { landing = NULL; result = mine; goto after_setjmp; }
    else if (landing) return;
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from merger.frontend.c import ir
from merger.frontend.c.library import TABLE
from merger.frontend.c.library.effects import UNKNOWN
from merger.frontend.c.lower.builder import reachable
from merger.frontend.source import Position

_SETJMP = frozenset({"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"})
_LANDING = "__merger_landing"
_NULL = ir.Constant(0, ir.POINTER)

_Alive = dict[ir.Variable, ir.Allocate]


@dataclass(frozen=True, eq=False)
class _Pause:
    """`block` ends where `call` has returned. It goes on at `after`."""

    call: ir.Call
    block: ir.Block
    after: ir.Block
    alive: _Alive


def lower_jumps(program: ir.Program) -> bool:
    """Whether the program has any."""
    landing = next((item for item in program.globals if item.name == _LANDING), None)
    if not landing and not any(item.name in _SETJMP for item in program.externals):
        return False
    jumping = _jumping_calls(program, landing) if landing else set()
    for function in program.functions:
        calls = {call for call in _calls(function) if call in jumping or _is_setjmp(call)}
        if calls:
            _Rewriter(function, landing).rewrite(calls)
    return True


def _steps(function: ir.Function) -> Iterator[ir.Instruction | ir.Terminator]:
    return (step for block in function.blocks for step in (*block.instructions, block.terminator))


def _calls(function: ir.Function) -> list[ir.Call]:
    return [step for step in _steps(function) if isinstance(step, ir.Call)]


def _is_setjmp(call: ir.Call) -> bool:
    match call.callee:
        case ir.Address(symbol=ir.External(name=name)):
            return name in _SETJMP and bool(call.arguments)
    return False


def _jumping_calls(program: ir.Program, landing: ir.Global) -> set[ir.Call]:
    """A pointer, or a library function without a model, may call any function whose address is
    taken."""
    taken = {address.symbol for item in program.globals for address in item.pointers.values()}
    callers: dict[object, list[tuple[ir.Function, ir.Call]]] = {}
    pending: list[object] = []
    for function in program.functions:
        for step in _steps(function):
            operands = step.arguments if isinstance(step, ir.Call) else ir.operands(step)
            symbols = {item.symbol for item in operands if isinstance(item, ir.Address)}
            taken |= symbols
            if landing in symbols:
                pending.append(function)
            if isinstance(step, ir.Call) and not _is_setjmp(step):
                callers.setdefault(_callee(step), []).append((function, step))
    found = set()
    while pending:
        callee = pending.pop()
        for function, call in callers.pop(callee, ()):
            found.add(call)
            pending.append(function)
        if callee in taken:
            pending.append(None)
    return found


def _callee(call: ir.Call) -> object:
    """None stands for any function whose address is taken."""
    match call.callee:
        case ir.Address(symbol=ir.External(name=name)) if TABLE.get(
            name, UNKNOWN
        ).role == "unknown" and any(item.type == ir.POINTER for item in call.arguments):
            return None
        case ir.Address(symbol=symbol):
            return symbol
    return None


class _Rewriter:
    def __init__(self, function: ir.Function, landing: ir.Global | None) -> None:
        self._function = function
        self._landing = ir.Address(landing) if landing else _NULL
        self._entry = function.blocks[0]
        self._slots: dict[_Pause, ir.Allocate] = {}

    def rewrite(self, calls: set[ir.Call]) -> None:
        unwind = self._early_return()
        pauses = self._split(calls)
        for site in pauses:
            if _is_setjmp(site.call):
                self._fill_buffer(site)
        self._entry.instructions[:0] = self._slots.values()
        targets = self._targets([pause for pause in pauses if pause not in self._slots])
        for pause, sites in targets.items():
            self._dispatch(pause, sites, unwind)
        self._function.blocks = reachable(self._entry)

    def _early_return(self) -> ir.Block:
        """A way out, with a result that nobody will look at."""
        function, leave = self._function, ir.Block()
        result = (
            ir.Variable(f"{function.name}()", function.result, True) if function.result else None
        )
        leave.terminator = ir.Return(function.at, result)
        for block in function.blocks:
            if isinstance(last := block.terminator, ir.Return):
                leave.terminator, block.terminator = last, ir.Jump(last.at, leave)
                if result and last.value:
                    block.instructions.append(ir.Move(last.at, result, last.value))
                    last.value = result
        at = leave.terminator.at
        zero = [ir.Move(at, result, ir.Constant(0, result.type))] if result else []
        return _block(zero, ir.Jump(at, leave))

    def _split(self, calls: set[ir.Call]) -> list[_Pause]:
        pauses = []
        alive_at: dict[ir.Block, _Alive] = {self._entry: {}}
        for block in reachable(self._entry):
            alive = dict(alive_at[block])
            steps, block.instructions = block.instructions, []
            for step in steps:
                block.instructions.append(step)
                if isinstance(step, ir.Allocate):
                    alive[step.result] = step
                elif isinstance(step, ir.Release):
                    alive.pop(step.pointer, None)
                elif isinstance(step, ir.Call) and step in calls:
                    after = _block([], block.terminator)
                    block.terminator = ir.Jump(step.at, after)
                    pauses.append(_Pause(step, block, after, dict(alive)))
                    block = after
            for successor in block.successors:
                alive_at.setdefault(successor, alive)
        return pauses

    def _fill_buffer(self, site: _Pause) -> None:
        call, name = site.call, f"the frame of {self._function.name}"
        pointer = ir.Variable("&setjmp()", ir.POINTER, temporary=True)
        size = ir.Constant(ir.INT.size, ir.SIZE)
        self._slots[site] = ir.Allocate(call.at, pointer, name, ir.INT, size, ir.INT.size)
        site.block.instructions[-1] = ir.Store(call.at, call.arguments[0], pointer)
        if call.result:
            site.block.instructions.append(ir.Move(call.at, call.result, ir.Constant(0, ir.INT)))

    def _targets(self, pauses: list[_Pause]) -> dict[_Pause, list[_Pause]]:
        """For each call, the `setjmp`s that can have run before it. A jump is a way there too."""
        targets: dict[_Pause, list[_Pause]] = {pause: [] for pause in pauses}
        later = {site: set(reachable(site.after)) for site in self._slots}
        changed = True
        while changed:
            changed = False
            for site, blocks in later.items():
                for pause, sites in targets.items():
                    if pause.block in blocks and site not in sites:
                        sites.append(site)
                        changed = True
                    for other in sites if pause.block in blocks else ():
                        changed |= not later[other] <= blocks
                        blocks |= later[other]
        return targets

    def _dispatch(self, pause: _Pause, sites: list[_Pause], unwind: ir.Block) -> None:
        call, at = pause.call, pause.call.at
        if kept := call.result:  # a call that is left by a jump assigns nothing
            call.result = replace(kept, temporary=True)
            pause.after.instructions.insert(0, ir.Move(at, kept, call.result))
        target = ir.Variable("longjmp()", ir.POINTER, temporary=True)
        for site in sites:
            mine = self._slots[site].result
            unwind = _unless_equal(at, target, mine, unwind, self._land(pause, site))
        test = _unless_equal(at, target, _NULL, unwind, pause.after)
        pause.block.instructions += [ir.Load(at, target, self._landing), *test.instructions]
        pause.block.terminator = test.terminator

    def _land(self, pause: _Pause, site: _Pause) -> ir.Block:
        """Leaves and enters scopes as a `goto` would."""
        at = pause.call.at
        steps: list[ir.Instruction] = [ir.Store(at, self._landing, _NULL)]
        steps += [ir.Release(at, item) for item in reversed(pause.alive) if item not in site.alive]
        steps += [replace(step) for item, step in site.alive.items() if item not in pause.alive]
        if site.call.result:
            steps.append(ir.Load(site.call.at, site.call.result, self._slots[site].result))
        return _block(steps, ir.Jump(at, site.after))


def _block(steps: Iterable[ir.Instruction], terminator: ir.Terminator) -> ir.Block:
    block = ir.Block(list(steps))
    block.terminator = terminator
    return block


def _unless_equal(
    at: Position, left: ir.Variable, right: ir.Operand, then: ir.Block, otherwise: ir.Block
) -> ir.Block:
    differ = ir.Variable(left.name, ir.INT, temporary=True)
    branch = ir.Branch(at, differ, then, otherwise, at, at, hidden=True)
    return _block([ir.Compare(at, differ, "!=", left, right)], branch)
