"""Finds where the unoptimised program would need more stack than a process usually gets.

The frames' sizes are added up by `Reserve`, and their sum follows from the call stack. What
variable-length arrays and `alloca` take can depend on input. It is kept in a variable, which a
caller hands to its callee through a global.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from merger.frontend.c import ir
from merger.frontend.c.lower import expressions
from merger.frontend.c.lower.builder import Builder
from merger.frontend.c.lower.code import Code, new_global
from merger.frontend.c.semantics import layout, operators, tree, types
from merger.frontend.graph import Digraph

if TYPE_CHECKING:
    from merger.frontend.c.lower.checks import Linked

STACK = 8 << 20
_LARGE_FRAME = 64 << 10
"""A smaller frame is checked only where its function recurses."""
_LINKAGE = 16
"""The return address and the frame pointer. Frames are aligned to as much."""
_UNBOUNDED = 1 << 60
_NAME = "the stack in use"
_ZERO = ir.Constant(0, ir.SIZE)


def frame_size(body: tree.Body, declared: Counter[tree.Frame]) -> int:
    """`declared` has the bytes of each scope's locals. Scopes side by side share their room."""

    def with_outer(frame: tree.Frame | None) -> int:
        size = 0
        while frame:
            size, frame = size + declared[frame], frame.parent
        return size

    size = max(map(with_outer, declared), default=0) + sum(map(types.size_of, body.passed))
    return _LINKAGE + layout.round_up(size, _LINKAGE)


def check_factors(b: Builder, local: tree.Local, type_: types.Type) -> None:
    """The size of a variable-length array is a product, which could wrap round to a small one."""
    if not isinstance(type_, types.Array) or not types.is_variable(type_):
        return
    check_factors(b, local, type_.element)
    each = expressions.value(b, operators.size_in_bytes(type_.element, local.span))
    count = b.variable(type_.length) if type_.length else ir.Constant(type_.count or 0, ir.SIZE)
    code = b.code(local.span)
    if not isinstance(each, ir.Constant):
        failing = code.apply(code.apply(count, ">", STACK), "|", code.apply(each, ">", STACK))
        _check_room(code, failing, f"`{local.name}`")
    elif each.value > 1:
        _check_room(code, code.apply(count, ">", STACK // each.value), f"`{local.name}`")


def _check_room(code: Code, failing: ir.Operand, what: str) -> None:
    code.check(failing, "crash", f"{what} overflows a stack of {STACK >> 20} MiB", cwe=789)


def check_depth(linked: Linked) -> None:
    _Depths(linked).check()


def _instructions(function: ir.Function) -> Iterator[ir.Instruction]:
    return (step for block in function.blocks for step in block.instructions)


def _dynamic_size(step: ir.Instruction) -> ir.Operand | None:
    match step:
        case ir.Allocate(size=ir.Variable() as size):
            return size
        case ir.Call(callee=ir.Address(symbol=ir.External(name="alloca")), arguments=(size,)):
            return size
    return None


class _Depths:
    def __init__(self, linked: Linked) -> None:
        self._linked, functions = linked, linked.program.functions
        edges = ((f, g) for f in functions for s in _instructions(f) for g in linked.callees(s))
        self._calls = calls = Digraph(functions, edges)
        self._cycle = {f: set(part) for part in calls.cycles() for f in part}
        self._most: dict[ir.Function, int] = {}
        """Of the frames' sum, with the function's own."""
        for function in (f for part in reversed(list(calls.components())) for f in part):
            self._most[function] = _UNBOUNDED
            if function not in self._cycle:
                outer = max((self._most[f] for f in calls.predecessors(function)), default=0)
                self._most[function] = min(outer + function.frame_size, _UNBOUNDED)

        own = [function for function in functions if not function.synthetic]
        dynamic = [f for f in own if any(map(_dynamic_size, _instructions(f)))]
        below = calls.reached_from(g for f in dynamic for g in calls.successors(f))
        large = (function for function in own if function.frame_size >= _LARGE_FRAME)
        self._large = {f for f in large if self._most[f] > STACK or f in below}
        self._counted = calls.reaching([*dynamic, *self._large, *filter(self._cycle.get, own)])
        self._heirs = below & self._counted
        self._dynamic = self._heirs.union(dynamic)
        self._handed = new_global(_NAME, ir.SIZE, linked.program.start.at)

    def check(self) -> None:
        for function in filter(self._counted.__contains__, self._calls):
            self._count(function)

    def _count(self, function: ir.Function) -> None:
        frames, extra = ir.Variable(_NAME, ir.SIZE), ir.Variable(_NAME, ir.SIZE)
        before: dict[ir.Variable, ir.Variable] = {}
        """What `extra` was ahead of each variable-length array."""
        is_dynamic = function in self._dynamic

        def is_full(code: Code, wanted: int = 0) -> ir.Operand:
            used = code.apply(frames, "+", extra) if is_dynamic else frames
            return code.apply(used, ">", max(STACK - wanted, 0))

        entry = Code([], function.at, _NAME)
        entry.steps.append(ir.Reserve(entry.at, frames, function.frame_size, self._most[function]))
        if function in self._heirs:
            entry.steps.append(ir.Load(entry.at, extra, self._handed))
        elif is_dynamic:
            entry.steps.append(ir.Move(entry.at, extra, _ZERO))
        if function in self._large:
            objects = (step for step in _instructions(function) if isinstance(step, ir.Allocate))
            largest = max(objects, key=lambda step: step.shape.size, default=None)
            entry.at = largest.at if largest else function.at
            _check_room(entry, is_full(entry), f"`{(largest or function).name}`")

        for block in function.blocks:
            steps, block.instructions = block.instructions, []
            for step in steps:
                code, callees = Code(block.instructions, step.at, _NAME), self._linked.callees(step)
                if not function.synthetic and (size := _dynamic_size(step)):
                    size, what = code.convert(size, ir.SIZE), "alloca"
                    if isinstance(step, ir.Allocate):
                        before[step.result], what = code.temporary(ir.SIZE), f"`{step.name}`"
                        code.steps.append(ir.Move(step.at, before[step.result], extra))
                    code.steps.append(ir.Binary(step.at, extra, "+", extra, size))
                    is_vast = code.apply(size, ">", STACK)
                    _check_room(code, code.apply(is_full(code), "|", is_vast), what)
                elif isinstance(step, ir.Release) and step.pointer in before:
                    code.steps.append(ir.Move(step.at, extra, before[step.pointer]))
                again = self._cycle.get(function, set()).intersection(callees)
                if again and not function.synthetic:
                    failing = is_full(code, min(callee.frame_size for callee in callees))
                    code.check(failing, "crash", "the recursion overflows the stack", cwe=674)
                if not self._heirs.isdisjoint(callees):
                    code.steps.append(
                        ir.Store(step.at, self._handed, extra if is_dynamic else _ZERO)
                    )
                code.steps.append(step)
        function.blocks[0].instructions[:0] = entry.steps
