"""Finds where the unoptimised program would need more stack than a process usually gets.

The frames' sizes are added up by `Reserve`, and their sum follows from the call stack. What
variable-length arrays and `alloca` take can depend on input. It is kept in a variable, which a
caller hands to its callee through a global.
"""

from __future__ import annotations

from collections import Counter

from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import Step, steps_in
from merger.frontend.c.lower.code import Code, around_steps, new_global
from merger.frontend.c.lower.passes.linked import Linked
from merger.frontend.c.semantics import tree, types
from merger.frontend.flow import components, cycles, reached, turned

STACK = 8 << 20
_LARGE_FRAME = 64 << 10
"""A smaller frame is checked only where its function recurses."""
_LINKAGE = 16
"""The return address and the frame pointer. Frames are aligned to as much."""
_UNBOUNDED = 1 << 60
_NAME = "the stack in use"


def frame_size(body: tree.Body, declared: Counter[tree.Frame]) -> int:
    """`declared` has the bytes of each scope's locals. Scopes side by side share their room."""
    size = max((sum(declared[x] for x in frame.outwards()) for frame in declared), default=0)
    return _LINKAGE + types.round_up(size + sum(map(types.size_of, body.passed)), _LINKAGE)


def check_factors(code: Code, count: ir.Operand, each: ir.Operand, name: str) -> None:
    """The size of a variable-length array is a product, which could wrap round to a small one."""
    if not isinstance(each, ir.Constant):
        failing = code.apply(code.apply(count, ">", STACK), "|", code.apply(each, ">", STACK))
        _check_overflow(code, failing, f"`{name}`")
    elif each.value > 1:
        _check_overflow(code, code.apply(count, ">", STACK // each.value), f"`{name}`")


def _check_overflow(code: Code, failing: ir.Operand, what: str) -> None:
    code.check(failing, "crash", f"{what} overflows a stack of {STACK >> 20} MiB", cwe=789)


def _dynamic_size(step: Step) -> ir.Operand | None:
    match step:
        case ir.Allocate(size=ir.Variable() as size):
            return size
        case ir.Call(callee=ir.Address(symbol=ir.External(name="alloca")), arguments=(size,)):
            return size
    return None


def check_depth(linked: Linked) -> None:
    functions = linked.program.functions
    calls: dict[ir.Function, list[ir.Function]] = {function: [] for function in functions}
    for function, step in linked.steps:
        if isinstance(step, ir.Call):
            calls[function] += linked.callees(step)
    callers = turned(calls)
    recursive = {function: part for part in cycles(calls) for function in part}
    most: dict[ir.Function, int] = {}  # of the frames' sum, with the function's own
    for function in (function for part in components(calls, callers) for function in part):
        most[function] = _UNBOUNDED
        if function not in recursive:
            outer = max((most[f] for f in callers[function]), default=0)
            most[function] = min(outer + function.frame_size, _UNBOUNDED)

    own = [function for function in functions if not function.synthetic]
    dynamic = {f for f in own if any(map(_dynamic_size, steps_in(f)))}
    below = reached(calls, (g for f in dynamic for g in calls[f]))
    large = {f for f in own if f.frame_size >= _LARGE_FRAME and (most[f] > STACK or f in below)}
    counted = reached(callers, [*dynamic, *large, *filter(recursive.get, own)])
    heirs, handed = below & counted, new_global(_NAME, ir.SIZE, linked.program.start.at)

    def count(function: ir.Function) -> None:
        frames, extra = ir.Variable(_NAME, ir.SIZE), ir.Variable(_NAME, ir.SIZE)
        before: dict[ir.Variable, ir.Operand] = {}  # `extra` ahead of each variable-length array
        is_dynamic = function in heirs or function in dynamic

        def is_full(code: Code, wanted: int = 0) -> ir.Operand:
            used = code.apply(frames, "+", extra) if is_dynamic else frames
            return code.apply(used, ">", max(STACK - wanted, 0))

        entry = Code([], function.at, _NAME)
        entry.steps.append(ir.Reserve(entry.at, frames, function.frame_size, most[function]))
        if function in heirs:
            entry.steps.append(ir.Load(entry.at, extra, handed))
        elif is_dynamic:
            entry.move(extra, 0)
        if function in large:
            objects = (step for step in steps_in(function) if isinstance(step, ir.Allocate))
            largest = max(objects, key=lambda step: step.shape.size, default=None) or function
            entry.at = largest.at
            _check_overflow(entry, is_full(entry), f"`{largest.name}`")

        for step, code, _ in around_steps(function, _NAME):
            if not function.synthetic and (size := _dynamic_size(step)):
                size, what = code.convert(size, ir.SIZE), "alloca"
                if isinstance(step, ir.Allocate):
                    before[step.result] = code.move(code.temporary(ir.SIZE), extra)
                    what = f"`{step.name}`"
                code.steps.append(ir.Binary(step.at, extra, "+", extra, size))
                is_vast = code.apply(size, ">", STACK)
                _check_overflow(code, code.apply(is_full(code), "|", is_vast), what)
            elif isinstance(step, ir.Release) and step.pointer in before:
                code.move(extra, before[step.pointer])
            callees = linked.callees(step)
            if not function.synthetic and recursive.get(function, set()).intersection(callees):
                failing = is_full(code, min(callee.frame_size for callee in callees))
                code.check(failing, "crash", "the recursion overflows the stack", cwe=674)
            if not heirs.isdisjoint(callees):
                code.store(handed, extra if is_dynamic else ir.Constant(0, ir.SIZE))
        function.blocks[0].instructions[:0] = entry.steps

    for function in filter(counted.__contains__, functions):
        count(function)
