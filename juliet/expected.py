"""Answers that a suite states outright: the places of the bugs, or the verdict on a property."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from merger.checking.report import Report
from merger.findings.finding import Finding


@dataclass(frozen=True)
class Score:
    """How a report compares with a case's ground truth."""

    found: bool
    false_alarms: Sequence[Finding] = ()
    other_findings: int = 0
    """Findings in faulty code, but not the fault that was planted there."""
    found_instead: bool = False
    """Whether the label is wrong, and the fault that is really there was found."""
    remarks: Sequence[str] = ()
    """How the report falls short."""


@dataclass(frozen=True)
class Bug:
    """Without a line it is anywhere in the file, and without a file anywhere at all."""

    kind: str
    file: Path | None = None
    line: int | None = None

    def fits(self, finding: Finding) -> bool:
        return (
            finding.kind == self.kind
            and self.line in (None, finding.line)
            and (self.file is None or os.path.realpath(self.file) == os.path.realpath(finding.file))
        )

    def __str__(self) -> str:
        line = f" at line {self.line}" if self.line else ""
        return self.kind + line + (f" in {self.file.name}" if self.file else "")


@dataclass(frozen=True)
class Marked:
    """All of a program's bugs, and what its search must be like."""

    bugs: tuple[Bug, ...]
    complete: bool | None = True
    """Whether the search must be exhaustive or must not; None if either will do."""
    most_paths: int | None = None
    lenient: bool = False
    """Whether falling short of `complete` is let pass."""

    @property
    def clean(self) -> bool:
        return not self.bugs

    def score(self, report: Report) -> Score:
        findings, paths = report.findings, report.paths.total
        flaws = [f"missed {bug}" for bug in self.bugs if not any(map(bug.fits, findings))]
        if self.complete not in (None, report.complete) and not self.lenient:
            flaws.append(f"the search must {'' if self.complete else 'not '}be complete")
        if report.coverage != "path" and self.most_paths is not None and paths > self.most_paths:
            flaws.append(f"{paths} paths, and at most {self.most_paths} are allowed")
        wrong = [f for f in findings if not any(bug.fits(f) for bug in self.bugs)]
        return Score(not flaws and not (self.clean and wrong), wrong, remarks=flaws)


_ERROR_CALL = re.compile(r"\b(reach_error|__VERIFIER_error|__VERIFIER_assert)\b")


@dataclass(frozen=True)
class Verdict:
    """SV-COMP's answer. A finding of one of `kinds` violates the property."""

    kinds: tuple[str, ...]
    violated_by: tuple[str, ...]
    """Those of `kinds` that the task has. Empty if the property holds."""

    @property
    def clean(self) -> bool:
        return not self.violated_by

    def score(self, report: Report) -> Score:
        violations = list(filter(self._violates, report.findings))
        others = [finding for finding in report.findings if not self._violates(finding)]
        wrong = [finding for finding in violations if finding.kind not in self.violated_by]
        if not self.clean:
            return Score(len(violations) > len(wrong), wrong, len(others))
        doubts = []
        # A failed assertion and `abort` end the real run too.
        if any(f.kind != "assertion" and "SIGABRT" not in f.message for f in others):
            doubts.append("no proof: another fault ends a path")
        # A path may merge into an earlier round of its own loop, and so never end.
        if "infinite-loop" in self.kinds and report.paths.merged:
            doubts.append("no proof: merged paths are not known to end")
        is_proved = report.complete and not wrong and not doubts
        return Score(is_proved, wrong, len(others), remarks=doubts)

    def _violates(self, finding: Finding) -> bool:
        """A failure of the C library's `assert` is no call of the error function."""
        return finding.kind in self.kinds and (
            finding.kind != "assertion" or _ERROR_CALL.search(finding.message) is not None
        )
