"""Juliet's ground truth: a case's fault is of its family's kind, at the flaw in its bad half."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from merger.checking.report import Report
from merger.findings.finding import Finding, Frame
from merger.juliet.expected import Score
from merger.juliet.faults import Fault, WrongLabel

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_JULIET_MARK = "FLAW"
_OWN_MARK = "/* bug:"


@dataclass(frozen=True)
class BadHalf:
    """The truth about a program whose `main` calls a good half and then a bad half."""

    case_name: str
    files: tuple[Path, ...]
    """The case's own, without the support file."""
    labelled: Fault | None
    wrong_label: WrongLabel | None = None

    @property
    def real(self) -> Fault | None:
        """The fault that is really there, whatever the label says."""
        return self.wrong_label.real if self.wrong_label else self.labelled

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of finding that fit the fault; empty if there is none that does."""
        faults = filter(None, (self.labelled, self.real))
        return tuple(dict.fromkeys(kind for fault in faults for kind in fault.kinds))

    def score(self, report: Report) -> Score:
        texts = {os.path.realpath(file): file.read_text("latin-1") for file in self.files}
        in_bad = [each for each in report.findings if self._holds(each.stack)]
        in_good = [each for each in report.findings if each not in in_bad]
        labelled = {each for each in in_bad if _is(self.labelled, each, texts)}
        real = {each for each in in_bad if _is(self.real, each, texts)}
        others = len(in_bad) - len(labelled | real)
        return Score(bool(labelled), in_good, others, found_instead=bool(real and not labelled))

    def _holds(self, stack: Sequence[Frame]) -> bool:
        """Whether the outermost function that is named for a half is named for the bad one.

        Inner frames cannot decide: both halves call the same helpers and support functions,
        and the good half may hand harmless data to a function that is called bad.
        """
        for frame in reversed(stack):
            # Functions may start with the case's name, whose words say nothing of the half.
            for word in _WORD.findall(frame.function.removeprefix(self.case_name)):
                if word.lower() in ("bad", "good"):
                    return bool(word.lower() == "bad")
        return False


def _is(fault: Fault | None, finding: Finding, texts: dict[str, str]) -> bool:
    """The innermost frame in the case's own files decides. Unmarked cases go by kind alone."""
    if fault is None or finding.kind not in fault.kinds:
        return False
    if any(_OWN_MARK in text for text in texts.values()):
        statement = re.escape(_OWN_MARK)
    elif any(_JULIET_MARK in text for text in texts.values()):
        statement = fault.statement
    else:
        return True
    for frame in finding.stack:
        if text := texts.get(os.path.realpath(frame.file)):
            line = "".join(text.split("\n")[frame.line - 1 : frame.line])
            return re.search(statement, line) is not None
    return False
