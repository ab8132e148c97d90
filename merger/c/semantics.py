"""What each instruction means, in the engine's trace steps: for one run, or for joined paths."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from merger.c import arithmetic, reals
from merger.c.memory import windows
from merger.c.memory.leaks import guard_exit
from merger.c.memory.objects import Objects, Place
from merger.c.models.call import Call
from merger.c.models.heap import allocate_local
from merger.c.models.sampling import run_for_real
from merger.c.models.sources import source
from merger.c.models.table import MODELS
from merger.c.stdin import Stdin
from merger.c.step import CStep, Scene
from merger.c.values import NO_OBJECT, ZERO, Value, word
from merger.debugger.c import records
from merger.debugger.c.protocol import Status
from merger.frontend.c import ir
from merger.frontend.c.analysis import faults
from merger.frontend.c.analysis.cfg import Step
from merger.frontend.c.analysis.plan import Marker, Site
from merger.frontend.c.library import Effects
from merger.frontend.c.library.aliases import plain_name
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import TRUE, Term, constant

_COMPUTE: dict[type, Callable[[CStep, Any], Value]] = {
    ir.Move: arithmetic.move,
    ir.NoValue: arithmetic.move,
    ir.Unary: arithmetic.unary,
    ir.Binary: arithmetic.binary,
    ir.Compare: arithmetic.compare,
    ir.Offset: arithmetic.offset,
    ir.Distance: lambda step, _: arithmetic.distance(step),
    ir.Window: windows.make,
}


class Semantics:
    def __init__(self, scene: Scene, objects: Objects, stdin: Stdin) -> None:
        self._trace, self._plan, self._variables = scene.trace, scene.plan, scene.variables
        self._objects, self._stdin = objects, stdin

    def condition(self, step: CStep, branch: ir.Branch) -> Term:
        self.check_initialised(step, branch)
        value = step.operand(0)
        return op.or_(op.nonzero(value.term), op.nonzero(value.tag))

    def interpret(self, step: CStep) -> None:
        """Any step but a branch."""
        site = step.site
        assert not isinstance(site.step, Marker)
        self.check_initialised(step, site.step)
        match site.step:
            case ir.Move() | ir.Unary() | ir.Binary() | ir.Compare() if _has_float(site):
                reals.interpret(step)
            case computed if compute := _COMPUTE.get(type(computed)):
                step.set_result(compute(step, computed))
            case ir.Load(result=result):
                self._load(step, result.type.size)
            case ir.Store(value=value):
                target = self._place(step, 0)
                target.check(word(value.type.size), write=True)
                target.check_alignment()
                if target.tracked:
                    target.store(step.operand(1))
            case ir.Call() as call if called := self._plan.library.called(call):
                self._call_library(step, call, *called)
            case ir.Call() if step.event.second:
                step.set_result(step.read(self._variables.returned))
            case ir.Call() as call:
                self.call(step, call)
            case ir.Return(value=value) if value:
                step.write(self._variables.returned, step.operand(0).resized(128), transient=True)
            case ir.Bound(count=count, write=write):
                element = step.number(1)
                spans = (count, count), (-1, count + 16)
                nearest = (op.between(element, *span) for span in spans)
                step.hazard(
                    faults.WRITE if write else faults.READ, op.ule(word(count), element), nearest
                )
            case ir.Within() as within:
                windows.check(step, within)
            case ir.Remember():
                windows.remember(step, self._place(step, 0))
            case ir.Recall():
                windows.recall(step, self._place(step, 0))
            case ir.Check() as check if check.rule:
                self._trace.warn(op.nonzero(step.number(0)), self._plan.goals.violation(check))
            case ir.Check(kind=kind):
                step.hazard(kind, op.nonzero(step.number(0)))
            case ir.Copy(size=size):
                _copy(self._place(step, 0), self._place(step, 1), word(size))
            case ir.Clear(size=size):
                target = self._place(step, 0)
                target.check(word(size), write=True)
                target.fill(constant(0, 8), word(size))
            case ir.Allocate():
                allocate_local(step, self._objects, step.number(0))
            case ir.Release():
                self._place(step, 0).release()
            case ir.Declare(result=result):
                step.set(result, Value(ZERO, ZERO, constant(-1, 128)))

    def check_initialised(self, step: CStep, instruction: Step) -> None:
        if isinstance(instruction, ir.Call) and step.event.second:
            return
        for index in self._plan.unset.uses(instruction):
            step.hazard(faults.UNSET, step.operand(index).is_unset)
        if self._plan.unset.blinds(instruction):
            self._trace.assign(self._variables.blind, TRUE)

    def _place(self, step: CStep, operand: int) -> Place:
        return Place.of(step, self._objects, operand)

    def _load(self, step: CStep, size: int) -> None:
        source = self._place(step, 0)
        source.check(word(size))
        source.check_alignment()
        if not step.site.computes:
            return
        if source.object and source.object.image.is_partial and step.has_run and not source.tracked:
            self._trace.choose(op.equal(source.offset, word(self._trace.value(source.offset))))
            step.copy_result()
        elif source.tracked or not step.has_run or not fold(source.offset).is_constant:
            step.set_result(source.load(size))
        else:
            step.settled(source.offset)
            step.copy_result()

    def call(self, step: CStep, call: ir.Call) -> ir.Function | None:
        """Passes the arguments. Returns the callee, if it is one of the program's functions."""
        if isinstance(call.callee, ir.Address) and isinstance(call.callee.symbol, ir.Function):
            callee = call.callee.symbol
        else:
            pointer, seen = step.operand(0), step.seen_pointer(0)
            is_null = op.and_(op.equal(pointer.tag, NO_OBJECT), op.equal(pointer.term, ZERO))
            step.hazard("null-dereference", is_null)
            if not self._trace.choose(op.equal(pointer.tag, word(seen.name))):
                self._trace.diverge()
            storages = self._plan.aliases.storages
            origin = storages[seen.name].origin if seen.name < len(storages) else None
            if not isinstance(origin, ir.Function):
                return None  # the runtime makes a note of it
            callee = origin
        for index in self._plan.passed(callee):
            if index < len(call.arguments):
                step.set(callee.parameters[index], step.operand(index + 1), depth=1)
        return callee

    def _call_library(self, step: CStep, call: ir.Call, name: str, effects: Effects) -> None:
        if self._plan.every_value:  # what is passed is live, even if no model looks at it
            for index in range(1, len(step.site.operands)):
                step.operand(index)
        summarised = Call(step, self._objects, self._stdin, effects)
        match effects.role:
            case "unknown" if step.event.second:
                self.copy_effects(step)
            case "unknown":
                name = re.sub(r"^__isoc\d\d_", "", name)  # as the headers rename scanf
                self._trace.gap(f"{name} has no model and ran for real, so it may deliver input")
            case "inert" if effects.finds_leaks and self._plan.leaks:
                guard_exit(step, self._objects)
            case "source":
                assert isinstance(call.callee, ir.Address)
                external = call.callee.symbol
                assert isinstance(external, ir.External)
                step.set_result(source(summarised, external))
            case "pure":
                run_for_real(step, name)
            case "model":
                if (result := MODELS[plain_name(name)](summarised)) is not None:
                    step.set_result(result)

    def copy_effects(self, step: CStep) -> None:
        """Takes over what an unmodelled step did to its result and to the objects passed to it."""
        if isinstance(step.site.step, ir.Call):
            for operand in records.object_operands(step.site, self._plan):
                seen = step.seen_pointer(operand)
                if seen.status == Status.ALIVE:
                    self._copy_object(step, operand, seen)
        if isinstance(step.site.step, ir.Call) or step.site.result:
            step.copy_result()

    def _copy_object(self, step: CStep, operand: int, seen: records.Pointer) -> None:
        item = self._objects.of(seen)
        place = Place(step, operand, item, Value(ZERO, word(seen.name)), seen)
        if place.tracked and (after := step.object_bytes(operand, after=True)):
            value = self._trace.value
            for offset, (byte, mask) in enumerate(zip(*after, strict=True)):
                held = place.read(1, offset)
                if (value(held.term), value(held.mask)) != (byte, mask) and not value(held.tag):
                    place.write(Value(constant(byte, 8), ZERO, constant(mask, 8)), offset)


def _copy(target: Place, source: Place, size: Term) -> None:
    source.check(size)
    target.check(size, write=True)
    if target.object is source.object:  # an object may be assigned to itself, but only exactly
        apart = op.sub(target.offset, source.offset)
        near = op.between(apart, 1 - size.low, size.low - 1)
        target.step.hazard(faults.OVERLAP, op.and_(op.nonzero(apart), near))
    target.check_alignment()
    source.check_alignment()
    target.copy_from(source, size)


def _has_float(site: Site) -> bool:
    types = {operand.type for operand in (*site.operands, site.result) if operand}
    is_copy = isinstance(site.step, ir.Move) and len(types) == 1
    return not is_copy and any(scalar.kind == "float" for scalar in types)
