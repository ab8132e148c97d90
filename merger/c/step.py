"""One step, as the semantics and the library models see it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from merger.c.unset import mask_of
from merger.c.values import NO_OBJECT, Slot, Value, Variables
from merger.debugger.c.records import Activation, Event, Observed, Pointer, Prefix, Snapshot
from merger.engine.cells import Preference
from merger.engine.trace import Trace
from merger.frontend.c import ir
from merger.frontend.c.analysis.faults import HARMLESS, MONITORS, UNSET, ends_path
from merger.frontend.c.analysis.goals import RETURNS
from merger.frontend.c.analysis.plan import Marker, Plan, Site
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, Term, constant

UNREADABLE = "a rule tests a value that is uninitialised, or a string that cannot be read"
"""A fault in a monitor is none of the program's, which may never use that value."""


class Unmodelled(Exception):
    """The step is beyond the semantics. It has run for real, and its results can only be copied."""


class Unfinished(Exception):
    """The run ended inside the step, for a reason that its next record gives."""


@dataclass
class Scene:
    """What the steps of one trace share."""

    plan: Plan
    variables: Variables
    trace: Trace
    stdin: bytes = b""
    samples: Counter[Site] = field(default_factory=Counter)
    """How often the search has spread the arguments of each call that can only be run."""
    blobs: Iterator[bytes | None] = field(default_factory=lambda: iter(()))
    """For an input that no model has made: the blocks of bytes that the run gets, in turn."""
    _after_return: dict[Activation, int] = field(default_factory=dict)

    def goals(self, within: int, frame: Activation) -> int:
        """The goals `within` a function, and those of its callers if it can return."""
        if not within & RETURNS:
            return within
        waiting = []
        while frame not in self._after_return and frame.caller:
            waiting.append(frame)
            frame = frame.caller
        outer = self._after_return.get(frame, 0)
        for frame in reversed(waiting):
            call = frame.call.step if frame.call else None
            after = self.plan.goals.after[call] if isinstance(call, ir.Call) else 0
            if isinstance(call, ir.Call) and self.plan.library.called(call):
                after = self.plan.goals.behind[call]  # the library may call back again
            outer = self._after_return[frame] = after & ~RETURNS | (outer if after & RETURNS else 0)
        return within & ~RETURNS | outer


def place_of(site: Site) -> str:
    return f"{site.step.at.file}:{site.step.at.line}"


class CStep(ABC):
    """Operands are numbered as in `ir.operands`, so a call's first argument is operand 1. What is
    `seen` is what a run has. A step of joined paths has no run, and forks or leaves instead."""

    has_run: bool

    def __init__(self, run: Scene, event: Event) -> None:
        self.run, self.event, self.site, self.trace = run, event, event.site, run.trace
        self._maskable = run.plan.unset.values

    @property
    def goals(self) -> int:
        step = self.site.step
        if isinstance(step, Marker):
            return -1
        return self.run.goals(self.run.plan.goals.behind[step], self.event.frame)

    @property
    def resume(self) -> Prefix:
        return self.event.before

    @property
    def where(self) -> str:
        return place_of(self.blamed)

    @property
    def key(self) -> tuple[int, int]:
        return self.site.number, self.event.words[0]

    # Operands

    @abstractmethod
    def operand(self, index: int) -> Value: ...

    @abstractmethod
    def seen(self, index: int) -> Observed: ...

    @abstractmethod
    def object_bytes(self, index: int, after: bool = False) -> Snapshot | None:
        """All of the object that an operand points into, unless it is too large."""

    def is_standard(self, stream: Value) -> Term:
        """Whether it is a standard stream, where no run is there to check that."""
        return FALSE

    def seen_pointer(self, index: int) -> Pointer:
        seen = self.seen(index)
        if not isinstance(seen, Pointer):
            raise Unmodelled("a number is passed where a pointer belongs")
        return seen

    def number(self, index: int, bits: int | None = None) -> Term:
        """An operand that the step computes with, converted to `bits` if that is given."""
        value = self.operand(index)
        if value.tag is not NO_OBJECT and self.trace.choose(op.nonzero(value.tag)):
            raise Unmodelled("an address is used as a number")
        return op.resize(value.term, bits or value.term.sort, self.site.operands[index].type.signed)

    def settled(self, term: Term) -> Term:
        """A constant in place of a term that is concrete on this path."""
        folded = fold(term)
        if term.local and folded.is_constant:
            self.trace.require(op.equal(term, folded))
            return folded
        return term

    def fix(self, term: Term, reason: str) -> int:
        """Holds a term to its value on this run."""
        value = self.trace.value(term)
        self.trace.restrict(op.equal(term, constant(value, term.sort)), reason)
        return value

    def hazard(self, kind: str, fault: Term, *preferences: Preference) -> None:
        if fault is not FALSE:
            if kind == UNSET and fold(fault) is not FALSE:
                fault = op.and_(fault, op.not_(self.is_blind))
            if self.site.step.at.file != MONITORS:
                meet = self.trace.hazard if ends_path(kind, self.site.step) else self.trace.warn
                meet(fault, self.run.plan.goals.bug(kind, self.blamed.step.at), preferences)
            elif kind not in HARMLESS and self.trace.choose(fault):
                self.trace.abandon(UNREADABLE)

    @property
    def is_blind(self) -> Term:
        """Whether a call without a model may have initialised what this step acts on."""
        step = self.site.step
        doubts = not isinstance(step, Marker) and self.run.plan.unset.doubts(step)
        return self.trace.read(self.run.variables.blind) if doubts else FALSE

    @property
    def blamed(self) -> Site:
        """The step itself, or the user's call of the synthetic function that it is in."""
        site, frame = self.site, self.event.frame
        while site.function.synthetic and frame.call and frame.caller:
            site, frame = frame.call, frame.caller
        return site

    # Cells

    def read(self, slot: Slot) -> Value:
        read = self.trace.read
        tag = read(slot.tag) if slot.tag else NO_OBJECT
        return Value(read(slot.term), tag, read(slot.unset) if slot.unset else None)

    def write(self, slot: Slot, value: Value, transient: bool = False) -> None:
        put = self.trace.bind if transient else self.trace.assign
        put(slot.term, value.term)
        if slot.tag:
            put(slot.tag, value.tag)
        if slot.unset:
            put(slot.unset, value.mask)

    def set(self, variable: ir.Variable, value: Value, depth: int = 0) -> None:
        """Assigns a variable of this frame, or with `depth` 1 of the one being entered."""
        variables = self.run.variables
        value = value.resized(variable.type.bits)
        slot = variables.slot(variable, self.event.frame.depth + depth)
        self.write(slot, value, variable in variables.transient)

    # Results

    @abstractmethod
    def seen_result(self) -> Observed | None: ...

    @abstractmethod
    def set_result(self, value: Value) -> None: ...

    @abstractmethod
    def copy_result(self) -> None:
        """Takes the result from the run. The caller sees to what it depends on."""

    def _with_mask(self, value: Value, result: ir.Variable) -> Value:
        value = value.resized(result.type.bits)
        return value._replace(unset=self._computed_mask() or value.mask)

    def _computed_mask(self) -> Term | None:
        """Masks are nearly always concrete, and a guard on a concrete one needs no solver."""
        if not isinstance(step := self.site.step, ir.Computed):
            return None
        operands = [self.operand(index) for index in range(len(self.site.operands))]
        masks = [self.settled(operand.mask) for operand in operands]
        return mask_of(step, masks, lambda index: operands[index].term)
