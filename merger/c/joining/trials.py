"""The real runs that check a region's formula, and close its goals."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Protocol

from merger.c.inputs import given_of, witness_of
from merger.c.interpreter import is_in_monitor
from merger.c.memory.objects import Objects
from merger.c.messages import culprit
from merger.c.stdin import Stdin
from merger.c.values import Variables
from merger.debugger.c import records
from merger.debugger.c.session import Session
from merger.engine import tuning
from merger.engine.cells import Input
from merger.engine.joining.region import End
from merger.engine.joining.settling import Trial
from merger.engine.strategies.stopping import Stopping
from merger.findings.finding import Witness
from merger.frontend.c import ir
from merger.frontend.c.analysis.faults import ends_path
from merger.frontend.c.analysis.plan import Plan
from merger.terms.evaluate import Model


class Searched(Protocol):
    """The target of the search. Its session is idle whenever joining has its turn."""

    plan: Plan
    session: Session
    stdin: Stdin
    variables: Variables
    objects: Objects
    tests: list[Witness]

    def note_reads(self, inputs: Sequence[Input]) -> None: ...

    def confirm_path(
        self, bug: int, inputs: Sequence[Input], model: Model, branches: Sequence[Hashable]
    ) -> bool: ...


class Trials:
    """Of the whole program, or of a `passage`."""

    def __init__(
        self, target: Searched, stopping: Stopping, passage: records.Passage | None = None
    ) -> None:
        self._target, self._stopping, self._passage = target, stopping, passage
        self._goals, self.confirm = target.plan.goals, target.confirm_path

    def _idle_session(self) -> Session:
        session = self._target.session
        session.timeout, session.poll = max(session.timeout, 1), self._stopping.tick
        session.extend_timeout = lambda: session.timeout
        return session

    def try_out(self, inputs: Sequence[Input], model: Model, most: int) -> Trial:
        """Only the decisions and the end are read, which is far quicker than interpreting."""
        session, goals, passage = self._idle_session(), self._goals, self._passage
        witness = witness_of(self._target.stdin, inputs, model, trim=False)
        prefix = passage.entered if passage else records.Prefix()
        session.start(given_of(witness), prefix, joins=bool(passage))
        branches: list[Hashable] = []
        covered, end, last = 0, None, None
        try:
            for _ in range(2 * tuning.MOST_JOINED_STEPS):
                if len(branches) > most + 1:
                    break
                self._stopping.tick()
                match record := session.next():
                    case records.Event() if passage and passage.ends_at(record):
                        end = End("passed")
                        break
                    case records.Event():
                        last = record.site
                        if isinstance(step := record.site.step, ir.Branch):
                            branches.append(goals.side(step, record.second))
                    case records.Covered():
                        covered |= goals.of_side(record.side) & goals.branches
                    case records.Fault() if record.stack and _goes_on(record):
                        pass
                    case records.Fault(stack=[site, *_]) if site is last and isinstance(
                        site.step, ir.Branch
                    ):  # a decision on an unset value is told first
                        end, branches = self._end_of(record), branches[:-1]
                        break
                    case _:
                        end = self._end_of(record)
                        break
        finally:
            self._target.tests += [witness] * bool(covered or not self._target.tests)
        return Trial(branches, end, covered)

    def _end_of(self, record: records.Record) -> End | None:
        match record:
            case records.Ended(signal=None):
                return End("ended")
            case records.Fault() if (site := culprit(record)) and not is_in_monitor(record):
                return End("failed", self._goals.bug(record.kind, site.step.at))
        return None


def _goes_on(fault: records.Fault) -> bool:
    step = fault.stack[0].step
    return bool(isinstance(step, ir.Check) and step.rule) or not ends_path(fault.kind, step)
