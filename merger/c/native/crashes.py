"""Findings from what AddressSanitizer says of the sanitized build. They stand in where the lowered
program is not ready, or stops at an earlier fault."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from merger.debugger.c.native.sanitized import Crash
from merger.findings.finding import Finding, Frame, Witness
from merger.findings.kinds import KINDS

_KINDS = {
    "use-after-free": "use-after-free",
    "use-after-(scope|return)": "use-after-scope",
    "double-free": "double-free",
    "attempting free": "invalid-free",
    "param-overlap": "overlapping-copy",
    "assertion failed": "assertion",
    "FPE": "division-by-zero",
    "(buffer-(over|under)flow|unknown-crash).*WRITE|negative-size": "out-of-bounds-write",
    "buffer-(over|under)flow|unknown-crash": "out-of-bounds-read",
    "SEGV.*zero page": "null-dereference",
    "": "crash",
}
"""By the first pattern that fits the symptom and its particulars."""


def finding_from(crash: Crash, data: bytes, files: Iterable[str]) -> Finding | None:
    """`files` are the program's, as the user spells them."""
    spelt = {os.path.realpath(file): file for file in files}
    stack = tuple(
        Frame(function, spelt[real], line)
        for function, file, line in crash.frames
        if (real := os.path.realpath(file)) in spelt
    )
    if not stack:
        return None
    symptom = crash.symptom
    told = f"{symptom.text} {crash.particulars}"
    kind = next(kind for pattern, kind in _KINDS.items() if re.search(pattern, told))
    return Finding(
        kind=kind,
        cwe=KINDS[kind].cwe,
        file=stack[0].file,
        line=stack[0].line,
        column=1,
        function=stack[0].function,
        message=": ".join(filter(None, (symptom.text, crash.particulars))),
        stack=stack,
        input=Witness(data),
        confirmed=True,
        confirmation=f"on the unmodified program, {symptom.tool} reports: {symptom.text}",
    )
