"""The candidates of one search: which are wanted, and what came of replaying each."""

from __future__ import annotations

import time
from dataclasses import replace

from merger.c.building.lowering import Built
from merger.c.confirming.entry_call import call_of
from merger.c.confirming.replay import Replay, attempt
from merger.c.messages import cwe_of, message_of, user_stack
from merger.debugger.c.records import Fault
from merger.debugger.tools import RunLimits
from merger.findings.finding import Finding, Frame, Turn, Witness
from merger.findings.kinds import KINDS, kind_and_rule
from merger.frontend.c import harness
from merger.frontend.source import Position


class Findings:
    def __init__(self, built: Built) -> None:
        self._built, self.plan = built, built.plan
        self._bugs: dict[int, tuple[str, str, int]] = {}
        self.by_bug: dict[int, Finding] = {}
        """A candidate that did not replay gives way to one that does."""
        self.seconds = 0.0

    def bug(self, bug: int) -> tuple[str, str, int]:
        """Its kind, file and line."""
        if bug not in self._bugs:
            self._bugs = {bit: name for name, bit in self.plan.goals.bugs.items()}
        return self._bugs[bug]

    def is_checked(self, bug: int) -> bool:
        kind, file, _ = self.bug(bug)
        return kind_and_rule(kind)[0] in self.plan.checks and file != harness.FILE

    def confirm(
        self, bug: int, witness: Witness, path: tuple[Turn, ...], limits: RunLimits
    ) -> bool:
        started = time.monotonic()
        kind, file, line = self.bug(bug)
        try:
            replay = attempt(self._built, kind, Position(file, line), witness, limits)
        finally:
            self.seconds += time.monotonic() - started
        self.by_bug[bug] = replace(self._finding(kind, file, witness, replay), path=path)
        return replay.reproduced

    def _finding(self, kind: str, file: str, witness: Witness, replay: Replay) -> Finding:
        fault, (kind, rule) = replay.fault, kind_and_rule(kind)
        sites = user_stack(fault) if fault else []
        stack = [Frame(site.function.name, site.step.at.file, site.step.at.line) for site in sites]
        signature = self._built.harness.signature
        function = stack[0].function if stack else ""
        return Finding(
            kind=kind,
            cwe=cwe_of(fault, self.plan) if fault else KINDS[kind].cwe,
            file=file,
            line=replay.line,
            column=sites[0].step.at.column if stack and stack[0].line == replay.line else 1,
            function=function,
            message=self._message(fault) if fault else "the solver predicts this fault",
            stack=(Frame(function, file, replay.line), *stack[1:]),
            input=witness,
            confirmed=replay.reproduced,
            confirmation=replay.detail,
            call=call_of(signature, witness) if signature else "",
            rule=rule,
            sequence=replay.sequence,
        )

    def _message(self, fault: Fault) -> str:
        function = fault.stack[0].function
        if fault.kind == "assertion" and function.synthetic and function.name in harness.FAILURES:
            return harness.FAILURES[function.name]
        return message_of(fault, self.plan)
