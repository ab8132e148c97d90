"""One run, and the step that each of its events stands for."""

from __future__ import annotations

from dataclasses import dataclass

from merger.c.step import CStep, Scene, Unfinished
from merger.c.values import Value, value_of
from merger.debugger.c.records import Event, Format, Observed, Pointer, Snapshot
from merger.debugger.c.session import Session
from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Site
from merger.terms import operators as op
from merger.terms.term import constant


@dataclass(kw_only=True)
class Run(Scene):
    session: Session
    formats: dict[Site, Format]
    covered: int = 0
    """The branches that this run was the first to take."""


class RunStep(CStep):
    has_run = True

    def __init__(self, run: Run, event: Event) -> None:
        super().__init__(run, event)
        self._session, self._format = run.session, run.formats[event.site]
        self._outcome = self._format.outcome(event) if event.second else None

    def operand(self, index: int) -> Value:
        operand = self.site.operands[index]
        if self.site.watched[index] and isinstance(operand, ir.Variable):
            return self.read(self.run.variables.slot(operand, self.event.frame.depth))
        value = value_of(self.seen(index), operand.type.bits)
        if operand in self._maskable and (mask := self._format.operand_mask(self.event, index)):
            return value._replace(unset=constant(mask, operand.type.bits))
        return value

    def seen(self, index: int) -> Observed:
        return self._format.operand(self.event, index)

    def object_bytes(self, index: int, after: bool = False) -> Snapshot | None:
        event = self._session.with_objects(self.event)
        if event is None:
            self.trace.diverge()
        if event is not self.event:
            self.event = event
            self._outcome = self._format.outcome(event) if event.second else None
        if after:
            return self._format.object_after(self.outcome(), index)
        return self._format.object_before(event, index)

    def outcome(self) -> list[int]:
        if self._outcome is None:
            self._outcome = self._session.outcome()
        if self._outcome is None:
            raise Unfinished
        return self._outcome

    def seen_result(self) -> Observed | None:
        return self._format.result(self.outcome())

    def set_result(self, value: Value) -> None:
        """Checks the term against what the program computed, so that a wrong model cannot pass
        for a proof."""
        result = self.site.result
        if result is None or not (self.site.computes and self.site.varies):
            return
        seen, trace = self.seen_result(), self.trace
        term = op.resize(value.term, result.type.bits)
        if isinstance(seen, Pointer):
            agrees = (trace.value(value.tag), trace.value(term)) == seen[:2]
        else:
            agrees = trace.value(term) == seen or trace.value(value.tag) != 0
        if result in self._maskable:
            value = self._with_mask(value, result)
            agrees &= trace.value(value.mask) == self._format.result_mask(self.outcome())
        if agrees:
            self.set(result, value)
        else:
            trace.gap("the run diverged from what the engine predicted")
            self.copy_result()

    def copy_result(self) -> None:
        result, seen = self.site.result, self.seen_result()
        if result is not None and seen is not None and self.site.varies:
            value = value_of(seen, result.type.bits)
            if result in self._maskable:
                mask = constant(self._format.result_mask(self.outcome()), result.type.bits)
                value = value._replace(unset=self._computed_mask() or mask)
            self.set(result, value)
