"""Turns the failures of native runs into findings, or into notes for the report."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from merger.c.confirming.candidates import finding_of
from merger.c.confirming.replay import Replay, attempt, is_within
from merger.c.inputs import given_of
from merger.c.interpreter import NOTES, is_in_monitor
from merger.c.messages import culprit
from merger.c.native.campaign import Campaign
from merger.c.native.inputs import Tape
from merger.c.step import place_of
from merger.c.target import CTarget
from merger.debugger.c.alone import decisions_on, fault_on
from merger.debugger.c.journal import fault_from
from merger.debugger.c.native.executor import Entry
from merger.debugger.c.native.layout import Field, Kind
from merger.debugger.c.protocol import Note, Tag
from merger.debugger.c.records import Fault
from merger.engine.goals import Goals
from merger.engine.tuning import MOST_REPLAYS
from merger.findings.finding import Finding, replay_seconds
from merger.frontend.c import ir
from merger.frontend.source import Position


class Failures:
    """A bug is closed only once it is confirmed, so the search still tries any other."""

    def __init__(
        self,
        campaign: Campaign,
        target: CTarget,
        tape: Tape,
        goals: Goals,
        tick: Callable[[], None],
    ) -> None:
        self._campaign, self._target, self._tape, self._goals = campaign, target, tape, goals
        self._built, self._plan = target.built, target.plan
        self._limits = target.built.settings.limits(replay_seconds(0), tick)
        self._tries: Counter[int] = Counter()

    def of_lowered(self, entry: Entry) -> None:
        if entry.kind in (Kind.HUNG, Kind.OVERSIZED) or not entry.fields[Field.FAULT_RECORD]:
            return self._campaign.note_loss(entry)
        header, *words = array("Q", entry.fields[Field.FAULT_RECORD])
        sites, number = self._plan.sites, header >> 32
        if header & 15 == Tag.GAVE_UP:
            place = f"{place_of(sites[number])}: " if number < len(sites) else ""
            why = NOTES.get(Note(words[0]), "it came to code that is not supported")
            return self._campaign.note(f"{place}a native run ended, since {why}")
        if (bug := self._bug_of(self._fault_of(entry))) and self._is_wanted(bug):
            witness = self._tape.witness_of(entry)
            taken = decisions_on(self._built.lowered, sites, given_of(witness), self._limits)
            sides = [self._plan.goals.side(*decision) for decision in taken]
            self._target.confirm_witness(bug, witness, sides, self._limits)
            self._goals.close(bug * self._target.findings[bug].counts)

    def leave_unconfirmed(self, entry: Entry) -> None:
        """For a failure of the lowered program that there is no time to replay."""
        if entry.kind != Kind.FAILED:
            return
        fault = self._fault_of(entry)
        if (bug := self._bug_of(fault)) and self._is_wanted(bug) and (site := culprit(fault)):
            at, witness = site.step.at, self._tape.witness_of(entry)
            replay = Replay(False, "the check ended before it was replayed", "", fault, at.line)
            made = finding_of(self._built, fault.kind, at.file, witness, (), replay)
            self._target.findings.setdefault(bug, made)

    def of_sanitized(self, entry: Entry) -> None:
        """The lowered program has had this input already, and has better words for its fault."""
        finding = self._campaign.finding_on(entry, self._limits)
        if not finding or self._is_known(finding):
            return
        at = Position(finding.file, finding.line)
        if self._is_wanted(bug := self._plan.goals.bug(finding.kind, at)):
            replay = attempt(self._built, finding.kind, at, finding.input, self._limits)
            made = replace(finding, confirmed=replay.reproduced, confirmation=replay.detail)
            self._target.findings[bug] = made
            self._goals.close(bug * replay.reproduced)

    def _is_known(self, finding: Finding) -> bool:
        def is_there(fault: Fault) -> bool:
            site, bug = culprit(fault), self._bug_of(fault)
            is_reported = bug in self._target.findings and self._target.findings[bug].confirmed
            return bool(
                site and is_reported and is_within(finding.file, finding.line, site.step.at)
            )

        lowered, given = self._built.lowered, given_of(finding.input)
        return bool(fault_on(lowered, self._plan.sites, given, is_there, self._limits))

    def _fault_of(self, entry: Entry) -> Fault:
        header, *words = array("Q", entry.fields[Field.FAULT_RECORD])
        return fault_from((Tag.FAULT, header >> 32, words), self._plan.sites)

    def _bug_of(self, fault: Fault) -> int:
        match fault.stack[:1]:
            case [own] if isinstance(own.step, ir.Check) and own.step.rule:
                return self._plan.goals.violation(own.step)
        site = None if is_in_monitor(fault) else culprit(fault)
        return self._plan.goals.bug(fault.kind, site.step.at) if site else 0

    def _is_wanted(self, bug: int) -> bool:
        self._tries[bug] += 1
        is_due = self._goals.is_open(bug) and self._tries[bug] <= MOST_REPLAYS
        return is_due and self._goals.is_checked(bug)
