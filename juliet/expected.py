"""Answers that a suite states outright: the places of the bugs, or the verdict on a property."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from merger.juliet.case import Place, Score


class Reported(Protocol):
    """What an answer needs to know of a confirmed finding."""

    @property
    def kind(self) -> str: ...

    @property
    def file(self) -> str: ...

    @property
    def line(self) -> int: ...

    @property
    def message(self) -> str: ...


@dataclass(frozen=True, kw_only=True)
class Result:
    """What came of one check."""

    findings: Sequence[Reported]
    complete: bool
    paths: int
    merged: int
    merging: bool
    """Whether the coverage level lets paths merge at all."""


@dataclass(frozen=True)
class Bug:
    """Without a line it is anywhere in the file, and without a file anywhere at all."""

    kind: str
    file: Path | None = None
    line: int | None = None

    def fits(self, finding: Reported) -> bool:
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

    def moved(self, place: Place) -> Marked:
        bugs = (replace(bug, file=bug.file and place(bug.file)) for bug in self.bugs)
        return replace(self, bugs=tuple(bugs))

    def judge(self, result: Result) -> tuple[Score, list[str]]:
        """The score, and how the result falls short."""
        findings = result.findings
        flaws = [f"missed {bug}" for bug in self.bugs if not any(map(bug.fits, findings))]
        if self.complete not in (None, result.complete) and not self.lenient:
            flaws.append(f"the search must {'' if self.complete else 'not '}be complete")
        if result.merging and self.most_paths is not None and result.paths > self.most_paths:
            flaws.append(f"{result.paths} paths, and at most {self.most_paths} are allowed")
        wrong = [f for f in findings if not any(bug.fits(f) for bug in self.bugs)]
        return _score(not flaws and not (self.clean and wrong), wrong, 0), flaws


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

    def moved(self, place: Place) -> Verdict:
        return self

    def judge(self, result: Result) -> tuple[Score, list[str]]:
        """The score, and why a clean search is no proof."""
        violations = list(filter(self._violates, result.findings))
        others = [finding for finding in result.findings if not self._violates(finding)]
        wrong = [finding for finding in violations if finding.kind not in self.violated_by]
        if not self.clean:
            return _score(len(violations) > len(wrong), wrong, len(others)), []
        doubts = []
        # A failed assertion and `abort` end the real run too.
        if any(f.kind != "assertion" and "SIGABRT" not in f.message for f in others):
            doubts.append("no proof: another fault ends a path")
        # A path may merge into an earlier round of its own loop, and so never end.
        if "infinite-loop" in self.kinds and result.merged:
            doubts.append("no proof: merged paths are not known to end")
        return _score(result.complete and not wrong and not doubts, wrong, len(others)), doubts

    def _violates(self, finding: Reported) -> bool:
        """A failure of the C library's `assert` is no call of the error function."""
        return finding.kind in self.kinds and (
            finding.kind != "assertion" or _ERROR_CALL.search(finding.message) is not None
        )


def _score(found: bool, wrong: Sequence[Reported], others: int) -> Score:
    kinds = tuple(sorted(finding.kind for finding in wrong))
    return Score(
        found=found, false_alarms=len(wrong), false_alarm_kinds=kinds, other_findings=others
    )
