"""A step of joined paths. No run computes the native values, so the engine holds all of them."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from itertools import starmap

from merger.c.joining.memory import Made
from merger.c.models.stdio.sources import STREAMS
from merger.c.step import CStep, Scene, Unmodelled
from merger.c.values import Value, value_of, word
from merger.debugger.c.records import Event, Observed, Snapshot
from merger.engine.cells import Preference
from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import Step, bit_set, steps_in
from merger.frontend.c.analysis.plan import Marker, Plan, Site
from merger.frontend.c.analysis.solving import Memo
from merger.terms import operators as op
from merger.terms.term import FALSE, Term, constant

_NEEDS_RUN = "a step has a result that only a run would have"


class WholePlan(Plan):
    """A plan in which every value is watched. Only tables of numbers stay outside the cells."""

    def __init__(self, plan: Plan) -> None:
        vars(self).update(vars(plan))
        storages, holders = plan.aliases.storages, plan.aliases.contents
        statics = bit_set(each.number for each in storages if each.area == "global")
        with_pointers = bit_set(number for number, targets in holders.items() if targets)
        self.tracked = ~(statics & plan.never_written & ~with_pointers)
        self.taint = copy(plan.taint)
        self.taint.sizes = self.taint.lives = ~statics
        self.taint.counts, self.leaks, self.every_value = 0, False, False
        self.run_finds_leaks = plan.leaks
        self.whole_sites = Memo(self._whole)
        self._read: Memo[ir.Function, set[ir.Operand]] = Memo(
            lambda f: {x for step in steps_in(f) for x in ir.operands(step)}
        )

    def passed(self, callee: ir.Function) -> list[int]:
        return list(range(len(callee.parameters)))

    def _whole(self, step: Step) -> Site:
        site = self.site_of[step]
        is_used = site.result in self._read[site.function]
        computes = is_used or bool(self.aliases.written(step))
        return replace(site, varies=is_used, computes=computes)


class JoinedStep(CStep):
    has_run = False

    def __init__(self, scene: Scene, event: Event, made: Made) -> None:
        super().__init__(scene, event)
        self._made, self.has_result = made, False

    @property
    def goals(self) -> int:
        """A fault in a function that the user did not write is one of its call's."""
        behind, frame = self.run.plan.goals.behind, self.event.frame
        goals, function = super().goals, self.site.function
        while function.synthetic and frame.call and frame.caller:
            assert not isinstance(frame.call.step, Marker)
            goals |= behind[frame.call.step]
            function, frame = frame.call.function, frame.caller
        return goals

    def hazard(self, kind: str, fault: Term, *preferences: Preference) -> None:
        """As in a run, what the static passes have ruled out is not checked."""
        if fault is not FALSE:
            step = self.site.step
            assert not isinstance(step, Marker)
            is_open = isinstance(step, ir.Call | ir.Unreachable)
            if is_open or kind in self.run.plan.faults.all_of(step):
                super().hazard(kind, fault, *preferences)

    def operand(self, index: int) -> Value:
        match operand := self.site.operands[index]:
            case ir.Variable():
                return self.read(self.run.variables.slot(operand, self.event.frame.depth))
            case ir.Constant():
                return Value(constant(operand.value, operand.type.bits))
        if (storage := self.run.plan.aliases.storage_of.get(operand.symbol)) is None:
            raise Unmodelled("the address of something outside the program is used")
        return Value(word(operand.offset), word(storage.number))

    def seen(self, index: int) -> Observed:
        value = self.operand(index)
        if self.site.operands[index].type.kind != "pointer":
            return self.trace.value(value.term)
        return self._made.named(self.trace.value(value.tag))

    def is_standard(self, stream: Value) -> Term:
        pairs = (zip(stream.parts, self._made.stream(name).parts, strict=True) for name in STREAMS)
        return op.any_of(op.all_of(starmap(op.equal, each)) for each in pairs)

    def object_bytes(self, index: int, after: bool = False) -> Snapshot | None:
        raise Unmodelled(_NEEDS_RUN)

    def seen_result(self) -> Observed | None:
        if self.site.step not in self.run.plan.aliases.storage_of:
            raise Unmodelled(_NEEDS_RUN)
        made = self._made.new(self.site)
        self.set_result(value_of(made, 64))
        return made

    def set_result(self, value: Value) -> None:
        self.has_result = True
        if (result := self.site.result) and self.site.varies:
            if isinstance(self.site.step, ir.Load) and result.type.kind == "pointer":
                value = self._made.loaded(value)
            self.set(result, self._with_mask(value, result) if result in self._maskable else value)

    def copy_result(self) -> None:
        raise Unmodelled(_NEEDS_RUN)
