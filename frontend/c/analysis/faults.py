"""Which kinds of fault each step could have, judged by its form alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from frontend.c import ir
from frontend.c.analysis.aliases import Aliases
from frontend.c.analysis.cfg import Step, steps_in
from frontend.c.analysis.unset import Unset
from frontend.c.library import Effects

_THROUGH_ANY_POINTER = ("null-dereference", "use-after-free", "use-after-scope", "crash")
READ, WRITE = "out-of-bounds-read", "out-of-bounds-write"
UNSET = "uninitialized-read"
HARMLESS = ("memory-leak", "unsigned-overflow", "lossy-conversion", "float-division-by-zero")
"""C defines what these kinds do, so they end no path, and are looked for only on request."""


class Faults:
    def __init__(
        self, program: ir.Program, aliases: Aliases, unset: Unset, checks: Collection[str]
    ) -> None:
        self._aliases, self._unset, self._checks = aliases, unset, checks
        self._hidden = {step for f in program.functions if f.synthetic for step in steps_in(f)}
        self._open: set[ir.Call] = set()
        self._direct: dict[ir.Variable, tuple[int | None, int | None]] = {}
        for function in program.functions:
            self._find_direct(function)

    def of(self, step: Step) -> tuple[str, ...]:
        """All but those of acting on an uninitialised operand."""
        kinds = self._of_form(step)
        if (harmless := _harmless(step)) in self._checks and step not in self._hidden:
            kinds += (harmless,)
        return kinds

    def all_of(self, step: Step) -> tuple[str, ...]:
        return self.of(step) + (UNSET,) * bool(self._unset.uses(step))

    def _of_form(self, step: Step) -> tuple[str, ...]:
        match step:
            case ir.Unary(operator="-") if step.result.type.signed and _is_int(step.result):
                return ("signed-overflow",)
            case ir.Binary() if _is_int(step.result):
                return _arithmetic(step)
            case ir.Bound():
                return (WRITE if step.write else READ,)
            case ir.Check():
                return (step.kind,)
            case ir.Load():
                return self.of_access(step.pointer, step.result.type.size, READ)
            case ir.Store():
                return self.of_access(step.pointer, step.value.type.size, WRITE)
            case ir.Clear():
                return self.of_access(step.target, step.size, WRITE)
            case ir.Copy():
                read = self.of_access(step.source, step.size, READ)
                return read + self.of_access(step.target, step.size, WRITE)
            case ir.Call() if called := self._aliases.library.called(step):
                unset = self._aliases.read(step) & self._unset.storages
                return _library(called[1]) + (UNSET,) * bool(unset)
            case ir.Call(callee=ir.Address(symbol=callee)):
                return ("crash",) * (callee in self._aliases.recursive) + self._inherited(step)
            case ir.Call():
                return "null-dereference", "crash", *self._inherited(step)
        return ()

    def _inherited(self, call: ir.Call) -> tuple[str, ...]:
        """A fault in a function that the user did not write is blamed on its call."""
        if call in self._open:  # a harness may be recursive
            return ()
        self._open.add(call)
        hidden = (
            callee
            for callee in self._aliases.callees(call)
            if callee.synthetic and not callee.placed
        )
        steps = (step for callee in hidden for step in steps_in(callee))
        kinds = tuple({kind: None for step in steps for kind in self.all_of(step)})
        self._open.remove(call)
        return kinds

    def of_access(self, pointer: ir.Operand, size: int, kind: str) -> tuple[str, ...]:
        match pointer:
            case ir.Address(ir.External(name="stdin" | "stdout" | "stderr"), 0) if kind == READ:
                return ()
        place = self._place(pointer)
        if place is None:
            return kind, *_THROUGH_ANY_POINTER
        offset, extent = place
        inside = offset is not None and extent is not None and 0 <= offset <= extent - size
        read_only = kind == WRITE and self._aliases.targets(pointer) & ~self._aliases.writable
        return (() if inside else (kind,)) + (("crash",) if read_only else ())

    def _place(self, pointer: ir.Operand) -> tuple[int | None, int | None] | None:
        """For a pointer straight into a live object: its offset and the object's size, if fixed."""
        match pointer:
            case ir.Address(symbol=ir.Global() as item):
                return pointer.offset, item.size
            case ir.Variable():
                return self._direct.get(pointer)
        return None

    def _find_direct(self, function: ir.Function) -> None:
        assignments = Counter(ir.result_of(step) for step in steps_in(function))
        for step in steps_in(function):
            if isinstance(step, ir.Allocate):
                self._direct[step.result] = 0, _value(step.size)
            elif isinstance(step, ir.Offset) and (place := self._place(step.pointer)):
                (offset, extent), index = place, _value(step.index)
                if step.result.temporary and assignments[step.result] == 1:
                    moved = None if offset is None or index is None else offset + index * step.scale
                    self._direct[step.result] = moved, extent


def _is_int(variable: ir.Variable) -> bool:
    return variable.type.kind == "int"


def _value(operand: ir.Operand) -> int | None:
    return operand.value if isinstance(operand, ir.Constant) else None


def _harmless(step: Step) -> str:
    match step:
        case ir.Binary(operator="/") if step.result.type.kind == "float":
            return "float-division-by-zero"
        case ir.Binary(operator="+" | "-" | "*", written=True) if _is_int(step.result):
            return "" if step.result.type.signed else "unsigned-overflow"
        case ir.Move(implicit=True, value=ir.Variable(type=source)) if _is_int(step.result):
            target = step.result.type
            narrower = target.bits - target.signed < source.bits - source.signed
            if source.kind == "float" or narrower or source.signed > target.signed:
                return "" if source.kind == "pointer" else "lossy-conversion"
    return ""


def _arithmetic(step: ir.Binary) -> tuple[str, ...]:
    signed, right = step.result.type.signed, _value(step.right)
    match step.operator:
        case "+" | "-" | "*" if signed:
            return ("signed-overflow",)
        case "/" | "%":
            by_zero = ("division-by-zero",) if right in (None, 0) else ()
            return by_zero + (("signed-overflow",) if signed and right in (None, -1) else ())
        case "<<" | ">>":
            if right is None or not 0 <= right < step.result.type.bits:
                return ("invalid-shift",)
            # gcc folds a shift of constants, such as 1 << 31, and its sanitizer lets it pass.
            if signed and step.operator == "<<" and _value(step.left) is None:
                return ("invalid-shift",)
    return ()


def _library(effects: Effects) -> tuple[str, ...]:
    kinds: tuple[str, ...] = (effects.raises,) if effects.raises else effects.faults
    if effects.frees:
        return "double-free", "invalid-free"
    if effects.reads:
        kinds += (READ,)
    if effects.writes or effects.scans:
        kinds += (WRITE,)
    if effects.reads or effects.writes:
        kinds += _THROUGH_ANY_POINTER
    elif effects.stream is not None:
        kinds += ("crash",)
    return kinds
