"""A C program as a target of the engine."""

from __future__ import annotations

import time
from collections.abc import Hashable, Sequence

from debugger.c.records import Format, Prefix
from debugger.c.session import Session
from debugger.tools import Patience
from frontend.source import Position
from merger.c.inputs import Stdin, forced_values
from merger.c.interpreter import Interpreter
from merger.c.memory import Objects
from merger.c.messages import cwe_of, message_of, user_stack
from merger.c.program import Built
from merger.c.replay import Replay, attempt
from merger.c.step import Run
from merger.c.values import Variables
from merger.engine.evaluate import Model
from merger.engine.trace import Trace
from merger.engine.tree import Input
from merger.kinds import KINDS
from merger.report import Finding, Frame, Witness

_LEAST_REPLAY_SECONDS = 5.0


class CTarget:
    def __init__(
        self, built: Built, session: Session, checks: Sequence[str], stdin_bytes: int
    ) -> None:
        self._built, self._session, self._checks = built, session, checks
        self.plan = plan = built.plan
        self.objects = Objects(plan)
        self._variables, self._stdin = Variables(plan), Stdin(stdin_bytes)
        traced = (site for site in plan.sites if site.traced or site.computes)
        self._formats = {site: Format(site, plan) for site in traced}
        self._bugs: dict[int, tuple[str, str, int]] = {}
        self.findings: dict[int, Finding] = {}
        """By bug. A candidate that did not replay gives way to one that does."""
        self.confirm_seconds = 0.0

    @property
    def branch_goals(self) -> int:
        return self.plan.goals.branches

    def run(self, trace: Trace, inputs: Sequence[Input], model: Model, resume: object) -> None:
        witness = self._stdin.witness(inputs, model, trim=False)
        self._session.patience, self._session.poll = trace.patience, trace.tick
        prefix = resume if isinstance(resume, Prefix) else Prefix()
        self._session.start(witness.stdin, forced_values(witness), prefix)
        run = Run(self.plan, self._session, self._variables, trace, witness.stdin, self._formats)
        Interpreter(run, self.objects, self._stdin).follow()

    def add_merge_location(self, location: Hashable) -> None:
        assert isinstance(location, int)
        self._session.add_merge_location(location)

    def bug(self, bug: int) -> tuple[str, str, int]:
        """Its kind, file and line."""
        if bug not in self._bugs:
            self._bugs = {bit: name for name, bit in self.plan.goals.bugs.items()}
        return self._bugs[bug]

    def is_checked(self, bug: int) -> bool:
        return self.bug(bug)[0] in self._checks

    def confirm(self, bug: int, inputs: Sequence[Input], model: Model) -> bool:
        started = time.monotonic()
        kind, file, line = self.bug(bug)
        witness = self._stdin.witness(inputs, model, trim=True)
        seconds = max(_LEAST_REPLAY_SECONDS, 5 * self._session.patience)
        patience = Patience(seconds, self._session.poll)
        try:
            replay = attempt(self._built, kind, Position(file, line), witness, patience)
        finally:
            self.confirm_seconds += time.monotonic() - started
        self.findings[bug] = self._finding(kind, file, witness, replay)
        return replay.reproduced

    def _finding(self, kind: str, file: str, witness: Witness, replay: Replay) -> Finding:
        fault = replay.fault
        sites = user_stack(fault) if fault else []
        stack = [Frame(site.function.name, site.step.at.file, site.step.at.line) for site in sites]
        function = stack[0].function if stack else ""
        return Finding(
            kind=kind,
            cwe=cwe_of(fault, self.plan) if fault else KINDS[kind].cwe,
            file=file,
            line=replay.line,
            column=sites[0].step.at.column if stack and stack[0].line == replay.line else 1,
            function=function,
            message=message_of(fault, self.plan) if fault else "the solver predicts this fault",
            stack=(Frame(function, file, replay.line), *stack[1:]),
            input=witness,
            confirmed=replay.reproduced,
            confirmation=replay.detail,
        )
