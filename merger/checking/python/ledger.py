"""Keeps what came of each entry, and adds it up to a report."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from merger.checking.python.session import Imported
from merger.checking.python.turns import Outcome
from merger.checking.report import Ending, EntryReport, Paths, Report
from merger.checking.results import Key, Results, strongest
from merger.checking.running import ON_SETTLED, Check
from merger.findings.finding import Call, Finding
from merger.findings.joined import Joined


class Ledger:
    """A later turn begins again, so its paths and its reasons replace those of an earlier one."""

    def __init__(self, check: Check, imported: Imported) -> None:
        self._check, self._imported = check, imported
        self._latest: dict[int, Outcome] = {}
        self._calls: dict[Call, None] = {}
        self._settled: set[Key] = set()
        self._goals: set[Hashable] = set()
        self.tests = 0
        """About how many of the calls so far will become tests."""

    def enter(self, outcome: Outcome) -> None:
        check, number = self._check, outcome.turn.entry
        earlier = self._latest.get(number, Outcome(outcome.turn))
        check.absorb(outcome.results)
        self._calls |= dict.fromkeys(outcome.calls)
        for call in outcome.calls:
            self.tests += not call.goals <= self._goals
            self._goals |= call.goals
        tally = outcome.results.tally
        findings = strongest([*tally.findings.values(), *earlier.results.tally.findings.values()])
        kept = replace(tally, findings=findings, branches=frozenset(), taken=frozenset())
        self._latest[number] = replace(
            outcome,
            results=Results(kept, joined=outcome.results.joined),
            calls=(),
            seconds=earlier.seconds + outcome.seconds,
        )
        check.entries = len(self._latest), len(self._imported.entries)
        check.show_progress(check.results.tally)
        for key in sorted(findings.keys() - self._settled):
            if (finding := check.results.tally.findings[key]).counts and check.entries[1] > 1:
                self._settled.add(key)
                ON_SETTLED.get()(finding)

    @property
    def has_searched(self) -> bool:
        return any(not outcome.refusal for outcome in self._latest.values())

    def report(self, checks: tuple[str, ...], bounds: dict[str, int], late: str) -> Report:
        """`late` says that the time limit was reached."""
        check, imported, outcomes = self._check, self._imported, self._latest.values()
        unstarted = [n for n in range(len(imported.entries)) if n not in self._latest]
        ending = check.stopped or ("the search was interrupted" if check.interrupted else "")
        check.timed_out = any(o.timed_out for o in outcomes) or bool(unstarted and not ending)
        reasons = [*imported.unimported.values(), *self._reasons()]
        if unstarted:
            first, more = imported.label(unstarted[0]), len(unstarted) - 1
            first = first or imported.entries[0].name
            reasons.append(ending or f"{late} before {first}{f' and {more} more' * bool(more)}")
        copied = frozenset[str]().union(*{call.copied for call in self._calls})
        calls = dict.fromkeys(replace(call, copied=copied) for call in self._calls)
        return replace(
            check.report(checks, bounds, reasons, calls),
            paths=sum((outcome.results.tally.paths for outcome in outcomes), Paths()),
            joined=sum((outcome.results.joined for outcome in outcomes), Joined()),
            entries=tuple(map(self._entry_report, range(len(imported.entries)))),
            unimported=tuple(imported.unimported),
        )

    def _reasons(self) -> Iterator[str]:
        ordered = sorted(self._latest.items())
        for _, outcome in ordered:
            yield from outcome.reasons
        for number, outcome in ordered:
            if outcome.refusal:
                label = self._imported.label(number)
                yield f"{label} was not checked: {outcome.refusal}" if label else outcome.refusal

    def _entry_report(self, number: int) -> EntryReport:
        entry = self._imported.entries[number]
        file = self._imported.user_paths.get(entry.file, entry.file)
        report = EntryReport(module=entry.module, name=entry.name, file=file, verdict="not started")
        if not (outcome := self._latest.get(number)):
            return report
        findings = [finding for _, finding in sorted(outcome.results.tally.findings.items())]
        doubts = (finding.doubt for finding in findings)
        return replace(
            report,
            verdict=_ending(outcome, findings),
            reason=next(filter(None, [outcome.refusal, *doubts, *outcome.reasons]), ""),
            findings=tuple(f"{f.file}:{f.line}: {f.kind}" for f in findings if f.counts),
            seconds=round(outcome.seconds, 3),
        )


def _ending(outcome: Outcome, findings: Sequence[Finding]) -> Ending:
    if outcome.refusal:
        return "refused"
    if any(finding.counts for finding in findings):
        return "bugs"
    if any(finding.confirmed for finding in findings):
        return "doubtful"
    return "incomplete" if findings or outcome.reasons else "clean"
