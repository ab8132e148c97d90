"""Turns the records of a run into the engine's trace steps."""

from __future__ import annotations

from dataclasses import dataclass

from merger.c.memory.objects import Objects
from merger.c.messages import culprit, is_stack_overflow
from merger.c.run import Run, RunStep
from merger.c.semantics import Semantics
from merger.c.stdin import Stdin
from merger.c.step import UNREADABLE, CStep, Unfinished, Unmodelled, place_of
from merger.c.values import value_of
from merger.debugger.c import records
from merger.debugger.c.protocol import Note
from merger.debugger.c.session import extend
from merger.debugger.limits import why_ended
from merger.engine.trace import Side
from merger.frontend.c import ir
from merger.frontend.c.analysis import faults
from merger.frontend.c.analysis.carried import Round
from merger.frontend.c.analysis.plan import Checkpoint, Handover, Site
from merger.frontend.c.analysis.regions import Entrance, Outlet
from merger.terms import operators as op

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


@dataclass(frozen=True)
class Between:
    """Stands for the step when a record comes from native code."""

    resume: records.Prefix
    where: str
    goals: int = -1


class Interpreter:
    def __init__(self, run: Run, objects: Objects, stdin: Stdin) -> None:
        self._run, self._trace, self._plan = run, run.trace, run.plan
        self._objects, self._semantics = objects, Semantics(run, objects, stdin)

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
        step = self._trace.step = RunStep(self._run, event)
        self._trace.checkpoint(event.frame.depth)
        try:
            try:
                self._interpret(step, event.site)
            except Unmodelled as reason:
                self._trace.gap(str(reason))
                self._semantics.copy_effects(step)
        except Unfinished:
            pass

    def _interpret(self, step: CStep, site: Site) -> None:
        match site.step:
            case ir.Branch() as branch:
                self._decide(step, branch)
            case Handover(variables=variables):
                for index, variable in enumerate(variables):
                    step.set(variable, step.operand(index))
            case Checkpoint():
                self._trace.checkpoint(step.event.words[1])
            case Round() as loop:
                self._begin_round(step, loop)
            case Entrance():
                self._trace.come_to(site)
            case Outlet() if step.resume.passage and not step.resume.events:
                self._check_results(step)
            case Outlet():
                pass
            case _:
                self._semantics.interpret(step)

    def _check_results(self, step: CStep) -> None:
        """The run has come through a joined region, and must have what the formula says."""
        value = self._trace.value
        for index, variable in enumerate(step.site.operands):
            held, seen = step.operand(index), value_of(step.seen(index), variable.type.bits)
            is_address = variable.type.kind != "pointer" and value(held.tag)
            is_same = all(value(a) == b.low for a, b in zip(held.parts, seen.parts, strict=True))
            if not (is_same or is_address or value(held.mask)):
                self._trace.diverge()

    def _begin_round(self, step: CStep, loop: Round) -> None:
        slots = (self._run.variables.slot(each, step.event.frame.depth) for each in loop.watched)
        cells = [cell for slot in slots for cell in slot if cell]
        cells += (cell for storage in loop.storages for cell in self._objects.cells_of(storage))
        *native, count = step.event.words
        self._trace.round((loop, step.event.frame.depth), count, cells, tuple(native))

    def _decide(self, step: CStep, branch: ir.Branch) -> None:
        event, run, goals = step.event, self._run, self._plan.goals
        holds = self._semantics.condition(step, branch)
        self._trace.checkpoint(event.words[1])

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


def is_in_monitor(fault: records.Fault) -> bool:
    inside = any(site.step.at.file == faults.MONITORS for site in fault.stack[:1])
    return inside and not is_stack_overflow(fault)
