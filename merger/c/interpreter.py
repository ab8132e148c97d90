"""Turns the records of a run into the engine's trace steps."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from merger.c import arithmetic, reals
from merger.c.memory import windows
from merger.c.memory.leaks import guard_exit
from merger.c.memory.objects import Objects, Place
from merger.c.messages import culprit, is_stack_overflow
from merger.c.models.call import Call
from merger.c.models.heap import allocate_local
from merger.c.models.sampling import run_for_real
from merger.c.models.sources import source
from merger.c.models.table import MODELS
from merger.c.stdin import Stdin
from merger.c.step import UNREADABLE, CStep, Run, Unfinished, Unmodelled, place_of
from merger.c.values import NO_OBJECT, ZERO, Value, word
from merger.debugger.c import records
from merger.debugger.c.protocol import Note, Status
from merger.debugger.c.session import extend
from merger.debugger.limits import why_ended
from merger.engine.trace import Side
from merger.frontend.c import ir
from merger.frontend.c.analysis import faults
from merger.frontend.c.analysis.carried import Round
from merger.frontend.c.analysis.cfg import Step
from merger.frontend.c.analysis.plan import Checkpoint, Handover, Marker, Site
from merger.frontend.c.library import Effects
from merger.frontend.c.library.aliases import plain_name
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import TRUE, Term, constant

NOTES = {
    Note.FOREIGN_MEMORY: "memory outside the program's own objects is used",
    Note.FOREIGN_CALL: "a pointer calls a function outside the program",
    Note.MISMATCHED_CALL: "a function is called through a pointer of another type",
    Note.UNRELATED_POINTERS: "pointers into different objects are ordered or subtracted",
    Note.UNCHECKED_FORMAT: "a format has a conversion that is not checked",
    Note.BLOCKED: "a call that could change things outside the program was not run",
    Note.TOO_LARGE: "the program needs more memory than a run may have",
    Note.OVERWRITTEN: "a call without a model wrote outside an object",
    Note.UNMODELLED: "a library call was made in a way that its model does not cover",
    Note.NO_ADDRESS_SPACE: "the program needs more address space than `ulimit -v` allows",
}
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


@dataclass(frozen=True)
class Between:
    """Stands for the step when a record comes from native code."""

    resume: records.Prefix
    where: str
    goals: int = -1


class Interpreter:
    def __init__(self, run: Run, objects: Objects, stdin: Stdin) -> None:
        self._run, self._trace, self._plan = run, run.trace, run.plan
        self._objects, self._stdin = objects, stdin

    def follow(self) -> None:
        """Returns when the program has ended."""
        session, trace, goals = self._run.session, self._trace, self._plan.goals
        while True:
            trace.tick()
            record = session.next()
            if isinstance(record, records.Event):
                self._event(record)
                continue
            if isinstance(record, records.Covered):
                trace.cover(goals.of_side(record.side))
                self._run.covered |= goals.of_side(record.side) & goals.branches
                continue
            site = record.site if isinstance(record, records.Noted) else session.prefix.last
            site = culprit(record) if isinstance(record, records.Fault) else site
            trace.step = Between(session.prefix, place_of(site) if site else self._start())
            match record:
                case records.Noted(note=note, final=False):
                    trace.gap(NOTES[note])
                case records.Noted(site=Site(step=ir.Refuse(what=what))):
                    trace.abandon(f"{what} is not supported")
                case records.Noted(note=note):
                    trace.abandon(NOTES[note])
                case records.Fault(stack=[Site(step=ir.Check() as check) as own, *_]) if check.rule:
                    if not own.traced:
                        trace.fail(goals.violation(check))
                case records.Fault(kind=kind) if is_in_monitor(record):
                    if kind not in faults.HARMLESS:
                        trace.abandon(UNREADABLE)
                case records.Fault(kind=kind) if site and not faults.ends_path(
                    kind, record.stack[0].step
                ):
                    if kind == "memory-leak" or not record.stack[0].traced:
                        trace.fail(goals.bug(kind, site.step.at))
                case records.Fault(kind="format-string") if (
                    "format-string" not in self._plan.checks
                ):
                    trace.abandon("a format has a conversion with no argument")
                case records.Fault() if site:
                    if record.stack[0].traced and record.kind not in ("assertion", "crash"):
                        trace.gap("the run failed in a way that the engine had not predicted")
                    return trace.fail(goals.bug(record.kind, site.step.at))
                case records.Ended(signal=None):
                    return None
                case records.Hung():
                    trace.stall()
                case records.Strayed():
                    trace.diverge()
                case records.Ended(signal=str(name)):
                    trace.abandon(why_ended(name))
                case _:
                    trace.abandon("the run failed outside the program's own code")

    def _start(self) -> str:
        at = self._plan.program.start.at
        return f"{at.file}:{at.line}"

    def _event(self, event: records.Event) -> None:
        step = self._trace.step = CStep(self._run, event)
        self._trace.checkpoint(event.frame.depth)
        try:
            try:
                self._interpret(step, event.site)
            except Unmodelled as reason:
                self._trace.gap(str(reason))
                self._copy_effects(step)
        except Unfinished:
            pass

    def _interpret(self, step: CStep, site: Site) -> None:
        if not isinstance(site.step, Marker):
            self._check_initialised(step, site.step)
        match site.step:
            case ir.Branch() as branch:
                self._decide(step, branch)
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
                step.set_result(step.read(self._run.variables.returned))
            case ir.Call() as call:
                self._call(step, call)
            case ir.Return(value=value) if value:
                step.write(
                    self._run.variables.returned, step.operand(0).resized(128), transient=True
                )
            case Handover(variables=variables):
                for index, variable in enumerate(variables):
                    step.set(variable, step.operand(index))
            case Checkpoint():
                self._trace.checkpoint(step.event.words[1])
            case Round() as loop:
                self._begin_round(step, loop)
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

    def _check_initialised(self, step: CStep, instruction: Step) -> None:
        if isinstance(instruction, ir.Call) and step.event.second:
            return
        for index in self._plan.unset.uses(instruction):
            step.hazard(faults.UNSET, step.operand(index).is_unset)
        if self._plan.unset.blinds(instruction):
            self._trace.assign(self._run.variables.blind, TRUE)

    def _begin_round(self, step: CStep, loop: Round) -> None:
        slots = (self._run.variables.slot(each, step.event.frame.depth) for each in loop.watched)
        cells = [cell for slot in slots for cell in slot if cell]
        cells += (cell for storage in loop.storages for cell in self._objects.cells_of(storage))
        *native, count = step.event.words
        self._trace.round((loop, step.event.frame.depth), count, cells, tuple(native))

    def _place(self, step: CStep, operand: int) -> Place:
        return Place.of(step, self._objects, operand)

    def _decide(self, step: CStep, branch: ir.Branch) -> None:
        event, run, goals = step.event, self._run, self._plan.goals
        self._trace.checkpoint(event.words[1])
        value = step.operand(0)
        holds = op.or_(op.nonzero(value.term), op.nonzero(value.tag))

        def side(taken: bool) -> Side:
            number = goals.side(branch, taken)
            behind = run.goals(goals.behind_side(branch, taken), event.frame)
            return Side(
                number, (number, event.words[0]), behind, extend(event.before, step.site, taken)
            )

        taken = event.second
        self._trace.decide(holds if taken else op.not_(holds), side(taken), side(not taken))
        if run.session.reaches_merge_location(goals.side(branch, taken)):
            self._trace.merge_point()

    def _load(self, step: CStep, size: int) -> None:
        source = self._place(step, 0)
        source.check(word(size))
        source.check_alignment()
        if not step.site.computes:
            return
        if source.tracked or not fold(source.offset).is_constant:
            step.set_result(source.load(size))
        else:
            step.settled(source.offset)
            step.copy_result()

    def _call(self, step: CStep, call: ir.Call) -> None:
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
                return  # the runtime makes a note of it
            callee = origin
        for index in self._plan.passed(callee):
            if index < len(call.arguments):
                step.set(callee.parameters[index], step.operand(index + 1), depth=1)

    def _call_library(self, step: CStep, call: ir.Call, name: str, effects: Effects) -> None:
        if self._plan.every_value:  # what is passed is live, even if no model looks at it
            for index in range(1, len(step.site.operands)):
                step.operand(index)
        summarised = Call(step, self._objects, self._stdin, effects)
        match effects.role:
            case "unknown" if step.event.second:
                self._copy_effects(step)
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

    def _copy_effects(self, step: CStep) -> None:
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


def is_in_monitor(fault: records.Fault) -> bool:
    inside = any(site.step.at.file == faults.MONITORS for site in fault.stack[:1])
    return inside and not is_stack_overflow(fault)


def _has_float(site: Site) -> bool:
    types = {operand.type for operand in (*site.operands, site.result) if operand}
    is_copy = isinstance(site.step, ir.Move) and len(types) == 1
    return not is_copy and any(scalar.kind == "float" for scalar in types)
