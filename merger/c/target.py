"""A C program as a target of the engine."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from merger.c.branches import Sides
from merger.c.building.lowering import Built
from merger.c.confirming.candidates import finding_of
from merger.c.confirming.replay import attempt
from merger.c.inputs import given_of, witness_of
from merger.c.interpreter import Interpreter
from merger.c.memory.objects import Objects
from merger.c.run import Run
from merger.c.stdin import Piece, Stdin
from merger.c.values import Variables
from merger.debugger.c.records import Format, Prefix
from merger.debugger.c.session import Session
from merger.debugger.tools import RunLimits
from merger.engine.cells import Input
from merger.engine.strategies.stopping import Stopping
from merger.engine.trace import Seed, Trace
from merger.engine.tuning import MOST_JOINED_BRANCHES
from merger.findings.finding import Finding, Witness, replay_seconds
from merger.findings.kinds import kind_and_rule
from merger.findings.survey import Survey
from merger.frontend.c import harness
from merger.frontend.c.analysis.cfg import members
from merger.frontend.c.analysis.plan import Site
from merger.frontend.source import Position
from merger.terms.evaluate import Model
from merger.terms.term import symbols_in

if TYPE_CHECKING:
    from merger.engine.joining.whole import Joinable


class CTarget:
    def __init__(self, built: Built, session: Session, keep_lines: bool) -> None:
        self._keep_lines = keep_lines
        self.built, self.session = built, session
        self.plan = plan = built.plan
        self.objects, self.branch_goals = Objects(plan), plan.goals.branches
        self.variables, self.stdin = Variables(plan), Stdin(built.settings.stdin_bytes)
        traced = (site for site in plan.sites if site.traced or site.computes)
        self.formats = {site: Format(site, plan) for site in traced}
        self._samples = Counter[Site](), Counter[Site]()
        """Of the search, and of the one that joins regions."""
        self._sides = Sides(plan)
        self._bugs: dict[int, tuple[str, str, int]] = {}
        self.findings: dict[int, Finding] = {}
        """By bug. A candidate that did not replay gives way to one that does."""
        self.confirm_seconds = 0.0
        self._trace: Trace
        self.tests: list[Witness] = []
        """Inputs that together take every branch that the search has covered."""
        self.reads_past_bound = False
        """Whether some path could read more of stdin than the search gives it."""

    def branch_numbers(self, goals: int) -> frozenset[int]:
        return frozenset(members((goals & self.branch_goals) // self.plan.goals.of_side(0)))

    def survey(self, closed: int, deadline: float) -> Survey:
        covered = self.branch_numbers(closed)
        if not self._keep_lines:
            return Survey(self._sides.places(covered))

        from merger.c.lines import routines

        bugs = self.plan.goals.bugs.items()
        met = {
            (file, line) for (_, file, line), bug in bugs if bug & closed or bug in self.findings
        }
        return Survey(self._sides.places(covered), routines(self.plan, covered, met))

    def seed(self, stdin: bytes) -> Seed:
        return Seed(stdin, dict.fromkeys(symbols_in(self.stdin.length), len(stdin)))

    def run(self, trace: Trace, inputs: Sequence[Input], model: Model, resume: object) -> None:
        self._trace = trace
        witness = witness_of(self.stdin, inputs, model, trim=False)
        if trace.seed:
            witness = replace(witness, stdin=trace.seed.data)
        self.session.timeout, self.session.poll = trace.timeout, trace.tick
        self.session.extend_timeout = trace.extend_timeout
        prefix = resume if isinstance(resume, Prefix) else Prefix()
        self.session.start(given_of(witness), prefix, trace.joins)
        run = Run(
            self.plan,
            self.variables,
            trace,
            witness.stdin,
            self._samples[trace.joins],
            session=self.session,
            formats=self.formats,
        )
        try:
            Interpreter(run, self.objects, self.stdin).follow()
        finally:
            self.note_reads(trace.inputs)
            if run.covered or not self.tests:
                self.tests.append(witness_of(self.stdin, trace.inputs, trace.model, trim=False))

    def note_reads(self, inputs: Iterable[Input]) -> None:
        pieces = (item.detail for item in inputs if isinstance(item.detail, Piece))
        self.reads_past_bound |= sum(piece.most for piece in pieces) > self.stdin.bound

    def joinable(self, stopping: Stopping) -> Joinable | None:
        """The harness of a large library is left to native runs."""
        if self.built.harness.is_fuzzer and self.branch_goals.bit_count() > MOST_JOINED_BRANCHES:
            return None

        from merger.c.joining.program import JoinableC

        return JoinableC(self, stopping)

    def cover(self, branches: int, *tests: Witness) -> None:
        """Runs other than this target's own have taken these."""
        for side in self.branch_numbers(branches):
            self.session.journal.mark_seen(side)
        self.tests += tests if branches else ()

    def add_merge_location(self, location: Hashable) -> None:
        assert isinstance(location, int)
        self.session.add_merge_location(location)

    def _bug(self, bug: int) -> tuple[str, str, int]:
        """Its kind, file and line."""
        if bug not in self._bugs:
            (self._bugs[bug],) = self.plan.goals.bugs.among(bug)
        return self._bugs[bug]

    def is_checked(self, bug: int) -> bool:
        kind, file, _ = self._bug(bug)
        return kind_and_rule(kind)[0] in self.plan.checks and file != harness.FILE

    def confirm(self, bug: int, inputs: Sequence[Input], model: Model) -> bool:
        return self.confirm_path(bug, inputs, model, self._trace.branches)

    def confirm_path(
        self, bug: int, inputs: Sequence[Input], model: Model, branches: Sequence[Hashable]
    ) -> bool:
        witness = witness_of(self.stdin, inputs, model, trim=True)
        seconds = replay_seconds(self.session.timeout)
        limits = self.built.settings.limits(seconds, self.session.poll)
        return self.confirm_witness(bug, witness, branches, limits)

    def confirm_witness(
        self, bug: int, witness: Witness, branches: Sequence[Hashable], limits: RunLimits
    ) -> bool:
        if bug in self.findings and self.findings[bug].counts:  # during a query of the search
            return True
        (kind, file, line), started = self._bug(bug), time.monotonic()
        try:
            replay = attempt(self.built, kind, Position(file, line), witness, limits)
        finally:
            self.confirm_seconds += time.monotonic() - started
        path = self._sides.path(branches)
        self.findings[bug] = finding_of(self.built, kind, file, witness, path, replay)
        return replay.reproduced
