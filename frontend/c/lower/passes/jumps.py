"""Turns `setjmp` and `longjmp` into ordinary control flow, in the style of exceptions.

Each call of `setjmp` has a landing: an int in its function's frame, whose address goes into the
`jmp_buf`. `longjmp` (library/source/jumps.c) stores its value there, points a global at it, and
returns. After each call that may have done so, hidden branches do this:

    if (landing == &mine) { landing = NULL; result = mine; goto after_setjmp; }
    else if (landing) return;
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from merger.frontend.c import ir
from merger.frontend.c.library import TABLE
from merger.frontend.c.library.effects import UNKNOWN
from merger.frontend.c.lower.builder import reachable
from merger.frontend.c.lower.code import new_block
from merger.frontend.c.lower.passes.linked import Linked
from merger.frontend.source import Position

_SETJMP = frozenset({"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp"})
_LANDING = "__merger_landing"
_NULL = ir.Constant(0, ir.POINTER)

_Alive = dict[ir.Variable, ir.Allocate]


@dataclass(frozen=True, eq=False)
class _Return:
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
    linked = Linked(program)
    calls = {*filter(_is_setjmp, linked.calls), *(_jumping(linked, landing) if landing else ())}
    for function in dict.fromkeys(function for function, step in linked.steps if step in calls):
        _Rewriter(function, landing).rewrite(calls)
    return True


def _is_setjmp(call: ir.Call) -> bool:
    match call.callee:
        case ir.Address(symbol=ir.External(name=name)):
            return name in _SETJMP and bool(call.arguments)
    return False


def _jumping(linked: Linked, landing: ir.Global) -> set[ir.Call]:
    """A pointer, or a library function without a model, may call any function whose address is
    taken."""
    taken = linked.addresses_taken()
    callers: dict[object, list[tuple[ir.Function, ir.Call]]] = {}
    pending: list[object] = []
    for function, step in linked.steps:
        if ir.Address(landing) in ir.operands(step):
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
    symbol = call.callee.symbol if isinstance(call.callee, ir.Address) else None
    opaque = isinstance(symbol, ir.External) and TABLE.get(symbol.name, UNKNOWN).role == "unknown"
    return None if opaque and any(x.type == ir.POINTER for x in call.arguments) else symbol


class _Rewriter:
    def __init__(self, function: ir.Function, landing: ir.Global | None) -> None:
        self._function = function
        self._landing = ir.Address(landing) if landing else _NULL
        self._entry = function.blocks[0]
        self._slots: dict[_Return, ir.Allocate] = {}

    def rewrite(self, calls: set[ir.Call]) -> None:
        unwind = self._early_return()
        points = self._split(calls)
        self._slots = {site: self._fill_buffer(site) for site in points if _is_setjmp(site.call)}
        self._entry.instructions[:0] = self._slots.values()
        targets = self._targets([point for point in points if point not in self._slots])
        for point, sites in targets.items():
            self._dispatch(point, sites, unwind)
        self._function.blocks = reachable(self._entry)

    def _early_return(self) -> ir.Block:
        """A way out, with a result that nobody will look at."""
        function, leave, scalar = self._function, ir.Block(), self._function.result
        result = ir.Variable(f"{function.name}()", scalar, True) if scalar else None
        leave.terminator = ir.Return(function.at, result)
        for block in function.blocks:
            if isinstance(last := block.terminator, ir.Return):
                leave.terminator, block.terminator = last, ir.Jump(last.at, leave)
                if result and last.value:
                    block.instructions.append(ir.Move(last.at, result, last.value))
                    last.value = result
        at = leave.terminator.at
        zero = [ir.Move(at, result, ir.Constant(0, result.type))] if result else []
        return new_block(zero, ir.Jump(at, leave))

    def _split(self, calls: set[ir.Call]) -> list[_Return]:
        points = []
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
                    after = new_block([], block.terminator)
                    block.terminator = ir.Jump(step.at, after)
                    points.append(_Return(step, block, after, dict(alive)))
                    block = after
            for successor in block.successors:
                alive_at.setdefault(successor, alive)
        return points

    def _fill_buffer(self, site: _Return) -> ir.Allocate:
        call, name = site.call, f"the frame of {self._function.name}"
        pointer = ir.Variable("&setjmp()", ir.POINTER, temporary=True)
        site.block.instructions[-1] = ir.Store(call.at, call.arguments[0], pointer)
        if call.result:
            site.block.instructions.append(ir.Move(call.at, call.result, ir.Constant(0, ir.INT)))
        size = ir.Constant(ir.INT.size, ir.SIZE)
        return ir.Allocate(call.at, pointer, name, ir.INT, size, ir.INT.size)

    def _targets(self, points: list[_Return]) -> dict[_Return, list[_Return]]:
        """For each call, the `setjmp`s that can have run before it. A jump is a way there too."""
        targets: dict[_Return, list[_Return]] = {point: [] for point in points}
        later = {site: set(reachable(site.after)) for site in self._slots}
        changed = True
        while changed:
            changed = False
            for site, blocks in later.items():
                for point, sites in targets.items():
                    if point.block in blocks and site not in sites:
                        sites.append(site)
                        changed = True
                    for other in sites if point.block in blocks else ():
                        changed |= not later[other] <= blocks
                        blocks |= later[other]
        return targets

    def _dispatch(self, point: _Return, sites: list[_Return], unwind: ir.Block) -> None:
        call, at = point.call, point.call.at
        if kept := call.result:  # a call that is left by a jump assigns nothing
            call.result = replace(kept, temporary=True)
            point.after.instructions.insert(0, ir.Move(at, kept, call.result))
        target = ir.Variable("longjmp()", ir.POINTER, temporary=True)
        for site in sites:
            mine = self._slots[site].result
            unwind = _unless_equal(at, target, mine, unwind, self._land(point, site))
        test = _unless_equal(at, target, _NULL, unwind, point.after)
        point.block.instructions += [ir.Load(at, target, self._landing), *test.instructions]
        point.block.terminator = test.terminator

    def _land(self, point: _Return, site: _Return) -> ir.Block:
        """Leaves and enters scopes as a `goto` would."""
        at = point.call.at
        steps: list[ir.Instruction] = [ir.Store(at, self._landing, _NULL)]
        steps += [ir.Release(at, item) for item in reversed(point.alive) if item not in site.alive]
        steps += [replace(step) for item, step in site.alive.items() if item not in point.alive]
        if site.call.result:
            steps.append(ir.Load(site.call.at, site.call.result, self._slots[site].result))
        return new_block(steps, ir.Jump(at, site.after))


def _unless_equal(
    at: Position, left: ir.Variable, right: ir.Operand, then: ir.Block, otherwise: ir.Block
) -> ir.Block:
    differ = ir.Variable(left.name, ir.INT, temporary=True)
    branch = ir.Branch(at, differ, then, otherwise, at, at, hidden=True)
    return new_block([ir.Compare(at, differ, "!=", left, right)], branch)
