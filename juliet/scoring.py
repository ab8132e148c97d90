"""Juliet's ground truth: a case's fault is of its CWE and lies in its bad half."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from juliet.case import Finding, Frame, Score

_READ = "out-of-bounds-read"
_WRITE = "out-of-bounds-write"
# Arithmetic on char and short is done in int, so it loses its value only when it is stored.
_WRAPS = ("signed-overflow", "unsigned-overflow", "lossy-conversion")

FITTING_KINDS: dict[int, tuple[str, ...]] = {
    121: (_WRITE,),
    122: (_WRITE,),
    124: (_WRITE,),
    125: (_READ,),
    126: (_READ,),
    127: (_READ,),
    190: _WRAPS,
    191: _WRAPS,
    # A negative length becomes a huge one, and a copy of that length overruns both its buffers.
    194: ("lossy-conversion", _READ, _WRITE),
    195: ("lossy-conversion", _READ, _WRITE),
    369: ("division-by-zero",),
    401: ("memory-leak",),
    415: ("double-free",),
    416: ("use-after-free",),
    457: ("uninitialized-read",),
    476: ("null-dereference",),
    590: ("invalid-free",),
    617: ("assertion",),
    680: ("signed-overflow", "unsigned-overflow", _WRITE),
    690: ("null-dereference",),
    761: ("invalid-free",),
    787: (_WRITE,),
    835: ("infinite-loop",),
}

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@dataclass(frozen=True)
class BadHalf:
    """The truth about a program whose `main` calls a good half and then a bad half."""

    case_name: str
    kinds: tuple[str, ...]

    def score(self, findings: Iterable[Finding]) -> Score:
        fitting = other = false_alarms = 0
        for finding in findings:
            if not self._holds(finding.stack):
                false_alarms += 1
            elif finding.kind in self.kinds:
                fitting += 1
            else:
                other += 1
        return Score(found=fitting > 0, false_alarms=false_alarms, other_findings=other)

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
