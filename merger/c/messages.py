"""Says what went wrong, in the program's own names."""

from __future__ import annotations

import re
import signal
from collections import Counter
from dataclasses import replace
from itertools import takewhile

from merger.c.memory.layout import member_array
from merger.c.memory.objects import storage_of
from merger.debugger.c.protocol import DEEPEST_STACK, Status
from merger.debugger.c.records import Fault, Pointer
from merger.findings.kinds import KINDS
from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Storage
from merger.frontend.c.analysis.faults import READ, WRITE
from merger.frontend.c.analysis.plan import Plan, Site
from merger.terms.term import signed

_MADE_BY = {
    "__merger_argument_block": "a command-line argument",
    "__merger_argv_block": "`argv`",
    "__merger_fuzz_data": "the fuzzer's data",
}


def is_stack_overflow(fault: Fault) -> bool:
    is_checked = any(isinstance(site.step, ir.Check) for site in fault.stack[:1])
    return (fault.kind == "crash" and is_checked) or _has_run_out(fault)


def _has_run_out(fault: Fault) -> bool:
    """Whether the lowered program has used up its own stack."""
    deep = len(fault.stack) >= DEEPEST_STACK and not fault.pointer.name
    return fault.kind == "crash" and fault.first == signal.SIGSEGV and deep


def user_stack(fault: Fault) -> list[Site]:
    stack = [site for site in fault.stack if not site.function.synthetic]
    if _has_run_out(fault):  # blame the recursion, not whatever came last
        return stack[stack.index(Counter(stack[1:]).most_common(1)[0][0]) :]
    return stack or list(fault.stack)


def culprit(fault: Fault) -> Site | None:
    return next(iter(user_stack(fault)), None)


def _storage(pointer: Pointer, plan: Plan) -> Storage | None:
    return storage_of(pointer, plan) if pointer.status in (Status.ALIVE, Status.DEAD) else None


def _is_hidden(storage: Storage, plan: Plan) -> bool:
    """Whether a call that has no line in the user's source made it."""
    assert isinstance(storage.origin, ir.Call)
    function = plan.site_of[storage.origin].function
    return function.synthetic and not function.placed


def _is_variable(storage: Storage | None, plan: Plan) -> bool:
    """getenv keeps a byte in front of each value, so that the value cannot be freed."""
    if not (storage and isinstance(storage.origin, ir.Call)):
        return False
    maker = plan.site_of[storage.origin].function
    return maker.library and maker.name == "getenv"


def _name(storage: Storage | None, plan: Plan) -> str:
    if storage is None:
        return "an object"
    if _is_variable(storage, plan):
        return "the value from getenv"
    if own := _MADE_BY.get(storage.name.partition("@")[0]):
        return own
    if isinstance(storage.origin, ir.Call) and _is_hidden(storage, plan):
        return "the block"
    if isinstance(storage.origin, ir.Call):
        return f"the block from line {storage.origin.at.line}"
    return f"`{storage.name}`"


def _count(number: int, unit: str) -> str:
    return f"{number} {unit}{'s' * (number != 1)}"


def cwe_of(fault: Fault, plan: Plan) -> int:
    storage, step = _storage(fault.pointer, plan), fault.stack[0].step
    area = storage.area if storage else None
    if isinstance(step, ir.Check) and step.cwe:
        return step.cwe
    start = _window(fault)[0] if isinstance(step, ir.Within) else 0
    before = signed(fault.first if isinstance(step, ir.Bound) else fault.pointer.offset, 64) < start
    if fault.kind == WRITE:
        return 124 if before else {"stack": 121, "heap": 122}.get(area or "", 787)
    if fault.kind == READ:
        return 127 if before else 126
    if fault.kind == "invalid-free" and area == "heap":
        return 761
    if fault.kind in ("signed-overflow", "unsigned-overflow") and _is_underflow(fault):
        return 191
    if fault.kind == "lossy-conversion" and isinstance(step, ir.Move):
        source, target = step.value.type, step.result.type
        if source.size <= target.size:
            return 194 if source.size < 4 else 195 if source.signed else 196
    return 674 if is_stack_overflow(fault) else KINDS[fault.kind].cwe


def _library_function(fault: Fault, plan: Plan) -> str | None:
    """The one that the user called, if the fault is inside one."""
    step = fault.stack[0].step
    called = plan.library.called(step) if isinstance(step, ir.Call) else None
    inside = list(takewhile(lambda site: site.function.library, fault.stack))
    name = inside[-1].function.name if inside else called[0] if called else None
    return name and re.sub(r"^__isoc\d\d_", "", name)


def message_of(fault: Fault, plan: Plan) -> str:
    step, pointer = fault.stack[0].step, fault.pointer
    storage = _storage(pointer, plan)
    if is_variable := _is_variable(storage, plan):
        pointer = pointer._replace(offset=pointer.offset - 1, size=pointer.size - 1)
        fault = replace(fault, pointer=pointer)
    called = _library_function(fault, plan)
    who, name = f"{called} " if called else "", _name(storage, plan)
    verb = "writes" if fault.second else "reads"
    if isinstance(step, ir.Check):
        return step.message
    match fault.kind:
        case "out-of-bounds-read" | "out-of-bounds-write":
            return who + _overrun(fault, storage, name)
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
        case "invalid-free" if storage and storage.area == "heap" and not is_variable:
            return f"frees a pointer to offset {signed(pointer.offset, 64)} of {name}"
        case "invalid-free":
            return f"frees {name}, which is not on the heap"
        case "uninitialized-read":
            return who + _uninitialised(fault, storage, name)
        case "memory-leak":
            size = _count(pointer.size, "byte")
            return f"a block of {size} is never freed, and nothing points to it at the exit"
        case "format-string":
            wanted = _count(fault.first, "argument")
            return f"the format takes {wanted}, but the call passes {fault.second}"
        case "lossy-conversion" | "float-cast-overflow":
            return _conversion(fault)
        case "misaligned-access":
            offset = signed(pointer.offset, 64) - fault.second
            return (
                f"uses offset {offset} of {name} as a type that is aligned to {fault.first} bytes"
            )
        case "const-write":
            return f"{who}writes to {name}, which is const"
        case "pointer-overflow":
            return f"moves a pointer by {signed(fault.first, 64)} elements, far out of any object"
        case "float-division-by-zero" if isinstance(step, ir.Binary):
            return f"divides by {_quoted(step.right)}, which is zero"
        case "overlapping-copy":
            return f"{who}copies between overlapping parts of {name}"
        case "assertion":
            return _assertion(step)
        case "crash":
            return _crash(fault, storage, name)
    return _arithmetic(fault)


def _window(fault: Fault) -> tuple[int, int]:
    """Its start and its size."""
    return divmod(signed(fault.second, 64), 1 << ir.WINDOW_BITS)


def _overrun(fault: Fault, storage: Storage | None, name: str) -> str:
    step, verb = fault.stack[0].step, "writes" if fault.kind == WRITE else "reads"
    if isinstance(step, ir.Bound):
        elements = _count(fault.second, "element")
        return f"{verb} index {signed(fault.first, 64)} of `{step.array}`, which has {elements}"
    offset, size = signed(fault.pointer.offset, 64), fault.pointer.size
    shape = storage.shape if storage else None
    if offset >= ir.SATURATED - ir.FARTHEST and not isinstance(step, ir.Call):
        return f"{verb} far outside {name}"
    if isinstance(step, ir.Within):
        start, size = _window(fault)
        path, shape = member_array(shape, start, size) or ("", None)
        if path and name.startswith("`"):
            name = f"{name[:-1]}{path}`"
        elif "." in path:
            name = f"the member `{path.rpartition('.')[2]}` of {name}"
        else:
            name = f"an array inside {name}"
        offset -= start
    each = shape.element.size if isinstance(shape, ir.Array) else 0
    if (
        each
        and not isinstance(step, ir.Call)
        and offset % each + fault.first <= each
        and not size % each
    ):
        elements = _count(size // each, "element")
        return f"{verb} index {offset // each} of {name}, which has {elements}"
    span = f"{_count(fault.first, 'byte')} at offset {offset}"
    return f"{verb} {span} of {name}, which has {_count(size, 'byte')}"


def _quoted(operand: ir.Operand) -> str:
    return f"`{operand.name}`" if isinstance(operand, ir.Variable) else "a constant"


def _uninitialised(fault: Fault, storage: Storage | None, name: str) -> str:
    site = fault.stack[0]
    if storage:
        return f"reads byte {fault.pointer.offset} of {name}, which is uninitialised"
    if site.function.synthetic:
        return "acts on an uninitialised value"
    what = _quoted(site.operands[fault.first])
    match site.step:
        case ir.Branch():
            return f"the decision on {what} depends on an uninitialised value"
        case ir.Return():
            return "the exit status is uninitialised"
        case ir.Call() if fault.first:
            return f"is given {what}, which is uninitialised"
    return f"uses {what}, which is uninitialised"


def _conversion(fault: Fault) -> str:
    step = fault.stack[0].step
    assert isinstance(step, ir.Move)
    source, target = step.value.type, step.result.type
    into = f"{'a signed' if target.signed else 'an unsigned'} integer of {target.bits} bits"
    if source.kind == "float" or source.size > 8:
        return f"{_quoted(step.value)} does not fit in {into}"
    before, after = _number(fault.first, source), _number(fault.second, target)
    return f"{_quoted(step.value)} is {before}, which becomes {after} as {into}"


def _number(bits: int, scalar: ir.Scalar) -> int:
    return signed(bits, 64) if scalar.signed else bits


def _operands(fault: Fault) -> list[int]:
    numbers = zip(fault.stack[0].operands, (fault.first, fault.second), strict=False)
    return [_number(bits, operand.type) for operand, bits in numbers]


def _is_underflow(fault: Fault) -> bool:
    step = fault.stack[0].step
    if not isinstance(step, ir.Binary) or step.operator not in "+-*" or step.result.type.size > 8:
        return False
    a, b = _operands(fault)
    return {"+": a + b, "-": a - b, "*": a * b}[step.operator] < 0


def _assertion(step: object) -> str:
    match step:
        case ir.Call(arguments=(ir.Address(symbol=ir.Global() as text), *_)):
            return f"`{text.data.split(bytes(1))[0].decode(errors='replace')}` is false"
    return "an assertion fails"


def _crash(fault: Fault, storage: Storage | None, name: str) -> str:
    if storage:
        return f"writes to {name}, which is read-only"
    if is_stack_overflow(fault):
        return "the recursion overflows the stack"
    if fault.first:
        return f"the program dies of {signal.Signals(fault.first).name}"
    return "control reaches a place that was declared unreachable"


def _arithmetic(fault: Fault) -> str:
    step = fault.stack[0].step
    assert isinstance(step, ir.Unary | ir.Binary)
    scalar, values = step.result.type, _operands(fault)
    if scalar.size > 8:  # a fault's record has no room for such operands
        return f"`{step.result.name}` is undefined for its operands of {scalar.bits} bits"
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
    sign = "a signed" if scalar.signed else "an unsigned"
    return f"{written} does not fit in {sign} integer of {scalar.bits} bits"
