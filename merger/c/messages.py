"""Says what went wrong, in the program's own names."""

from __future__ import annotations

import signal
from collections import Counter

from debugger.c.protocol import DEEPEST_STACK, STDIN, Status
from debugger.c.records import Fault, Pointer
from frontend.c import ir
from frontend.c.analysis.aliases import Storage
from frontend.c.analysis.faults import READ, WRITE
from frontend.c.analysis.plan import Plan, Site
from merger.engine.terms import signed
from merger.kinds import KINDS


def is_stack_overflow(fault: Fault) -> bool:
    deep = len(fault.stack) >= DEEPEST_STACK and not fault.pointer.name
    return fault.kind == "crash" and fault.first == signal.SIGSEGV and deep


def user_stack(fault: Fault) -> list[Site]:
    stack = [site for site in fault.stack if not site.function.synthetic]
    if is_stack_overflow(fault):  # blame the recursion, not whatever came last
        return stack[stack.index(Counter(stack[1:]).most_common(1)[0][0]) :]
    return stack or list(fault.stack)


def culprit(fault: Fault) -> Site | None:
    return next(iter(user_stack(fault)), None)


def _storage(pointer: Pointer, plan: Plan) -> Storage | None:
    if pointer.status not in (Status.ALIVE, Status.DEAD):
        return None
    if pointer.name < STDIN:
        return plan.aliases.storages[pointer.name]
    return plan.aliases.storage_of[plan.sites[pointer.site].step]


def _name(storage: Storage | None) -> str:
    if storage is None:
        return "an object"
    if isinstance(storage.origin, ir.Call):
        return f"the block from line {storage.origin.at.line}"
    return f"`{storage.name}`"


def _count(number: int, unit: str) -> str:
    return f"{number} {unit}{'s' * (number != 1)}"


def cwe_of(fault: Fault, plan: Plan) -> int:
    storage, step = _storage(fault.pointer, plan), fault.stack[0].step
    area = storage.area if storage else None
    before = signed(fault.first if isinstance(step, ir.Bound) else fault.pointer.offset, 64) < 0
    if fault.kind == WRITE:
        return 124 if before else {"stack": 121, "heap": 122}.get(area or "", 787)
    if fault.kind == READ:
        return 127 if before else 126
    if fault.kind == "invalid-free" and area == "heap":
        return 761
    return 674 if is_stack_overflow(fault) else KINDS[fault.kind].cwe


def message_of(fault: Fault, plan: Plan) -> str:
    step, pointer = fault.stack[0].step, fault.pointer
    storage = _storage(pointer, plan)
    called = plan.library.called(step) if isinstance(step, ir.Call) else None
    who, name = f"{called[0]} " if called else "", _name(storage)
    verb = "writes" if fault.second else "reads"
    if isinstance(step, ir.Check):
        return step.message
    match fault.kind:
        case "out-of-bounds-read" | "out-of-bounds-write":
            return who + _overrun(fault, storage)
        case "null-dereference" if isinstance(step, ir.Call) and not called:
            return "calls a null pointer"
        case "null-dereference":
            return f"{who}{verb} through a null pointer"
        case "use-after-free":
            return f"{who}{verb} {name} after it was freed"
        case "use-after-scope":
            return f"{who}{verb} {name} after its scope has ended"
        case "double-free":
            return f"frees {name} a second time"
        case "invalid-free" if storage and storage.area == "heap":
            return f"frees a pointer to offset {signed(pointer.offset, 64)} of {name}"
        case "invalid-free":
            return f"frees {name}, which is not on the heap"
        case "assertion":
            return _assertion(step)
        case "crash":
            return _crash(fault, storage)
    return _arithmetic(fault)


def _overrun(fault: Fault, storage: Storage | None) -> str:
    step, verb = fault.stack[0].step, "writes" if fault.kind == WRITE else "reads"
    if isinstance(step, ir.Bound):
        elements = _count(fault.second, "element")
        return f"{verb} index {signed(fault.first, 64)} of `{step.array}`, which has {elements}"
    offset, size = signed(fault.pointer.offset, 64), fault.pointer.size
    shape = storage.shape if storage else None
    each = shape.element.size if isinstance(shape, ir.Array) else 0
    if (
        each
        and not isinstance(step, ir.Call)
        and offset % each + fault.first <= each
        and not size % each
    ):
        elements = _count(size // each, "element")
        return f"{verb} index {offset // each} of {_name(storage)}, which has {elements}"
    span = f"{_count(fault.first, 'byte')} at offset {offset}"
    return f"{verb} {span} of {_name(storage)}, which has {_count(size, 'byte')}"


def _assertion(step: object) -> str:
    match step:
        case ir.Call(arguments=(ir.Address(symbol=ir.Global() as text), *_)):
            return f"`{text.data.split(bytes(1))[0].decode(errors='replace')}` is false"
    return "an assertion fails"


def _crash(fault: Fault, storage: Storage | None) -> str:
    if storage:
        return f"writes to {_name(storage)}, which is read-only"
    if is_stack_overflow(fault):
        return "the recursion overflows the stack"
    if fault.first:
        return f"the program dies of {signal.Signals(fault.first).name}"
    return "control reaches a place that was declared unreachable"


def _arithmetic(fault: Fault) -> str:
    step = fault.stack[0].step
    assert isinstance(step, ir.Unary | ir.Binary)
    numbers = zip(ir.operands(step), (fault.first, fault.second), strict=False)
    values = [signed(bits, 64) if operand.type.signed else bits for operand, bits in numbers]
    if isinstance(step, ir.Unary):
        written = f"-({values[0]})"
    else:
        written = f"{values[0]} {step.operator} {values[1]}"
    if fault.kind == "division-by-zero":
        return f"{written} divides by zero"
    if fault.kind == "invalid-shift" and not 0 <= values[1] < step.result.type.bits:
        return f"{written} needs a count from 0 to {step.result.type.bits - 1}"
    if fault.kind == "invalid-shift" and values[0] < 0:
        return f"{written} shifts a negative number"
    return f"{written} does not fit in a signed integer of {step.result.type.bits} bits"
