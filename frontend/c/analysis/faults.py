"""Which kinds of fault each step could have: those of its form that no analysis rules out."""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import compress

from merger.frontend.c import ir
from merger.frontend.c.analysis import spans
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.alignment import Alignments
from merger.frontend.c.analysis.cfg import Cfg, Step, steps_in
from merger.frontend.c.analysis.lifetimes import Lifetimes, possible_targets
from merger.frontend.c.analysis.ranges import Known, Ranges
from merger.frontend.c.analysis.solving import Memo
from merger.frontend.c.analysis.spans import Span
from merger.frontend.c.analysis.unset import Unset
from merger.frontend.c.library import Effects

READ, WRITE = "out-of-bounds-read", "out-of-bounds-write"
UNSET = "uninitialized-read"
OVERLAP = "overlapping-copy"
MISALIGNED, CONST_WRITE = "misaligned-access", "const-write"
VIOLATION = "spec-violation"
MONITORS = "<specification>"
"""The file of the code that watches a specification's rules."""
HARMLESS = (
    *("memory-leak", "unsigned-overflow", "lossy-conversion", "float-division-by-zero"),
    VIOLATION,
)
"""C defines what these kinds do, so they end no path, and are looked for only on request."""
_FAULTLESS = frozenset((ir.Compare, ir.Branch, ir.Jump))
"""The commonest of the steps that have no fault of their own."""


def ends_path(kind: str, step: object) -> bool:
    goes_on = isinstance(step, ir.Unary | ir.Binary | ir.Check) and step.goes_on and kind != UNSET
    return kind not in HARMLESS and not goes_on


def call_fits(call: ir.Call, callee: ir.Function) -> bool:
    """Whether the arguments and the result arrive whole, though the types may differ."""

    def arrives(given: ir.Scalar | None, taken: ir.Scalar) -> bool:
        if given is None or "float" in (given.kind, taken.kind):
            return given == taken
        return given.size >= taken.size

    pairs = zip(call.arguments, callee.parameters, strict=False)
    return (
        len(call.arguments) >= len(callee.parameters)
        and all(arrives(argument.type, parameter.type) for argument, parameter in pairs)
        and (call.result is None or arrives(callee.result, call.result.type))
    )


class Faults:
    def __init__(
        self,
        program: ir.Program,
        cfgs: dict[ir.Function, Cfg],
        aliases: Aliases,
        ranges: Ranges,
        unset: Unset,
        checks: Collection[str],
    ) -> None:
        self._aliases, self._unset, self._checks = aliases, unset, checks
        self._ranges, self.lifetimes = ranges, Lifetimes(cfgs, aliases)
        self._alignments = Alignments(program, aliases)
        self._hidden = {step for f in cfgs if f.synthetic for step in steps_in(f)}
        self._initialisers = {step for function in cfgs for step in function.initialisers}
        self._unwritable = aliases.read_only | ~aliases.writable
        self._open: set[ir.Call] = set()
        self._known: dict[Step, tuple[str, ...]] = {}
        self.unset_uses: Callable[[Step], list[int]] = Memo(unset.uses).__getitem__

    def of(self, step: Step) -> tuple[str, ...]:
        """All but those of acting on an uninitialised operand."""
        if type(step) in _FAULTLESS:
            return ()
        if (kinds := self._known.get(step)) is None:
            kinds = self._ending(step) + (MISALIGNED,) * bool(self.misalignable(step))
            if self._checks and step not in self._hidden:
                harmless = _harmless(step, self._ranges.operands(step))
                kinds += (harmless,) * (harmless in self._checks)
            if not self._open:
                self._known[step] = kinds
        return kinds

    def all_of(self, step: Step) -> tuple[str, ...]:
        return self.of(step) + (UNSET,) * bool(self.unset_uses(step))

    def misalignable(self, step: Step) -> list[tuple[int, ir.Alignment]]:
        """The positions of the pointers that may lack the alignment that they need, with that."""
        match step:
            case ir.Load() | ir.Store():
                needs = [(0, step.alignment)]
            case ir.Copy():
                needs = [(0, step.target_alignment), (1, step.source_alignment)]
            case _:
                return []
        is_aligned, pointers = self._alignments.is_aligned, ir.operands(step)
        return [(i, wanted) for i, wanted in needs if not is_aligned(pointers[i], wanted)]

    def may_go_far(self, step: ir.Offset) -> bool:
        index, most = self._ranges.operands(step)[1], step.farthest_index
        can_wrap = step.kept or abs(step.scale) > 1
        return can_wrap and not (index and Span(-most, most).holds(index))

    def _ending(self, step: Step) -> tuple[str, ...]:
        known = self._ranges.operands(step)
        match step:
            case ir.Unary(operator="-") if step.result.type.signed and known[0]:
                fits = spans.fits(Span(-known[0].high, -known[0].low), step.result)
                return ("signed-overflow",) * (not fits)
            case ir.Binary() if known[0] and known[1]:
                return _arithmetic(step, known[0], known[1])
            case ir.Bound():
                inside = known[1] and Span(0, step.count - 1).holds(known[1])
                return (WRITE if step.write else READ,) * (not inside)
            case ir.Within():
                return (WRITE if step.write else READ,) * (known[1] != Span(0, 0))
            case ir.Offset(kept=True) if self.may_go_far(step):
                return ("pointer-overflow",)
            case ir.Move() if step.value.type.kind == "float" and step.result.type.kind == "int":
                return ("float-cast-overflow",) * (step not in self._hidden)
            case ir.Check():
                return (step.kind,) * (known[0] != Span(0, 0))
            case ir.Load():
                return self.of_access(step, 0, step.result.type.size, READ)
            case ir.Store():
                return self.of_access(step, 0, step.value.type.size, WRITE)
            case ir.Clear():
                return self.of_access(step, 0, step.size, WRITE)
            case ir.Copy():
                read = self.of_access(step, 1, step.size, READ)
                shared = self._aliases.read(step) & self._aliases.written(step)
                return read + self.of_access(step, 0, step.size, WRITE) + (OVERLAP,) * bool(shared)
            case ir.Call() if effects := self._aliases.effects.get(step):
                unset = self._aliases.read(step) & self._unset.storages
                return self._library(step, effects) + (UNSET,) * bool(unset)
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
        hidden = (f for f in self._aliases.callees(call) if f.synthetic and not f.placed)
        steps = (step for callee in hidden for step in steps_in(callee))
        kinds = tuple({kind: None for step in steps for kind in self.all_of(step)})
        self._open.remove(call)
        return tuple(kind for kind in kinds if kind != VIOLATION)  # it has a place of its own

    def of_access(self, step: Step, operand: int, size: int, kind: str) -> tuple[str, ...]:
        """Those of reading or writing `size` bytes through one of the step's operands."""
        pointer, span = ir.operands(step)[operand], self._ranges.operands(step)[operand]
        match pointer:
            case ir.Address(ir.External(name="stdin" | "stdout" | "stderr"), 0) if kind == READ:
                return ()
        if kind == WRITE and step in self._initialisers:
            return ()
        outside = (kind,) * (not span or not span.has_room(size))
        return outside + self._of_pointer(pointer, span, kind == WRITE)

    def _of_pointer(self, pointer: ir.Operand, span: Span | None, write: bool) -> tuple[str, ...]:
        """Without a span it may be wild, which crashes."""
        aliases, lifetimes = self._aliases, self.lifetimes
        wild = span is None or pointer.type.kind != "pointer"
        targets = possible_targets(aliases, pointer) if wild else aliases.targets(pointer)
        possible = {
            "null-dereference": wild,
            "use-after-free": targets & lifetimes.freed,
            "use-after-scope": wild and targets & lifetimes.dangling,
            CONST_WRITE: write and targets & aliases.const,
            "crash": wild or (write and targets & self._unwritable),
        }
        return tuple(compress(possible, possible.values()))

    def _library(self, call: ir.Call, effects: Effects) -> tuple[str, ...]:
        if effects.frees:
            return "double-free", "invalid-free"
        kinds = [effects.raises] if effects.raises else [*effects.faults]
        kinds += [READ] * bool(effects.reads) + [WRITE] * bool(effects.writes or effects.scans)
        kinds += ["crash"] * (effects.stream is not None)
        if effects.reads or effects.writes:
            count = len(call.arguments)
            # A format can take any argument for a pointer, and write through it.
            formatted = range(0) if effects.format is None else range(effects.format + 1, count)
            known, written = self._ranges.operands(call)[1:], (*effects.writes, *formatted)
            for index in (*effects.reads, *written):
                kinds += self._of_pointer(call.arguments[index], known[index], index in written)
        return tuple(dict.fromkeys(kinds))


def _harmless(step: Step, known: Known) -> str:
    if not isinstance(step, (ir.Binary, ir.Move)):
        return ""
    match step, known:
        case ir.Binary(operator="/"), _ if step.result.type.kind == "float":
            return "float-division-by-zero"
        case ir.Binary(operator="+" | "-" | "*", written=True), [Span() as a, Span() as b]:
            wraps = not spans.fits(spans.exact(step.operator, a, b), step.result)
            return "unsigned-overflow" * (wraps and not step.result.type.signed)
        case ir.Move(implicit=True, value=ir.Variable(type=source)), [span]:
            if step.result.type.kind == "int" and source.kind == "int":
                return "lossy-conversion" * (not span or not spans.fits(span, step.result))
    return ""


def _arithmetic(step: ir.Binary, a: Span, b: Span) -> tuple[str, ...]:
    scalar = step.result.type
    match step.operator:
        case "+" | "-" | "*" if scalar.signed:
            fits = spans.fits(spans.exact(step.operator, a, b), step.result)
            return ("signed-overflow",) * (not fits)
        case "/" | "%":
            overflows = b.has(-1) and a.has(-1 << scalar.bits - 1)
            return ("division-by-zero",) * b.has(0) + ("signed-overflow",) * overflows
        case "<<" | ">>" if not Span(0, scalar.bits - 1).holds(b):
            return ("invalid-shift",)
        # gcc folds a shift of constants, such as 1 << 31, and its sanitizer lets it pass.
        case "<<" if isinstance(step.left, ir.Constant) and isinstance(step.right, ir.Constant):
            return ()
        case "<<" if scalar.signed:
            valid = a.low >= 0 and spans.fits(spans.exact("<<", a, b), step.result)
            return ("invalid-shift",) * (not valid)
    return ()
