"""A report as a SARIF 2.1.0 log."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from merger.checking.report import STATUS, Report
from merger.findings.finding import Finding
from merger.findings.kinds import KINDS
from merger.findings.safe import printable, shell_word
from merger.reports.terminal.diagnostics import input_fields
from merger.reports.terminal.excerpt import marked, source_lines

_Object = dict[str, Any]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_CWE_PAGE = "https://cwe.mitre.org/data/definitions/{}.html"
_ROOT = "SRCROOT"
_FINGERPRINT = "mergerLineHash/v1"
_INCOMPLETE = "incomplete-search"
_MOST_FRAMES = 100
_MEANINGS = {
    "out-of-bounds-read": "Memory is read outside its object",
    "out-of-bounds-write": "Memory is written outside its object",
    "null-dereference": "A null pointer is dereferenced",
    "use-after-free": "Memory is used after it was freed",
    "use-after-scope": "A local object is used after its scope has ended",
    "double-free": "Memory is freed twice",
    "invalid-free": "What is freed is not the start of an allocation",
    "uninitialized-read": "A value is used before it is set",
    "division-by-zero": "An integer is divided by zero",
    "signed-overflow": "Signed arithmetic overflows",
    "invalid-shift": "A shift is undefined for its operands",
    "overlapping-copy": "The source and the target of a copy overlap",
    "misaligned-access": "Memory is accessed at an address that is not aligned for its type",
    "float-cast-overflow": "A float is converted to an integer type that cannot hold it",
    "invalid-array-length": "A variable-length array has a length of zero or less",
    "invalid-bool": "A _Bool is read that holds neither 0 nor 1",
    "missing-return": "The value of a call is used, but the function returned none",
    "pointer-overflow": "A pointer is moved far outside any object",
    "const-write": "A local that is declared const is written to",
    "assertion": "An assertion fails",
    "crash": "The program aborts or is killed by a signal",
    "memory-leak": "Allocated memory is lost",
    "infinite-loop": "A loop never ends",
    "unsigned-overflow": "Unsigned arithmetic wraps around",
    "lossy-conversion": "An implicit conversion changes a value",
    "format-string": "A format string comes from input or does not fit its arguments",
    "float-division-by-zero": "A floating-point number is divided by zero",
    "spec-violation": "Calls break a rule of the specification",
}
_HELP = (
    "merger has found an input on which this happens. The result holds the input, and its code "
    "flow shows the decisions that lead to the fault. To see it again, run the same check with "
    "--out DIR, and then `merger replay` on the saved finding."
)


def sarif(report: Report, replays: Sequence[Sequence[str]]) -> str:
    """`replays` has a command, or none, for each finding."""
    return json.dumps(_Log(report).whole(replays), indent=2) + "\n"


class _Log:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._suppressed = [finding for finding in report.suppressed if finding.counts]
        here = Path.cwd()
        self._root = next((p for p in (here, *here.parents) if os.path.lexists(p / ".git")), here)
        self._lines = cache(source_lines)
        self._seen: Counter[str] = Counter()
        self._rules = {kind: {KINDS[kind].cwe} for kind in report.checks if kind in KINDS}
        for finding in *report.findings, *self._suppressed, *report.unproved, *report.doubtful:
            self._rules.setdefault(finding.kind, set()).update(filter(None, [finding.cwe]))

    def whole(self, replays: Sequence[Sequence[str]]) -> _Object:
        report = self._report
        results = list(map(self._result, report.findings, replays))
        reason = {"kind": "inSource", "justification": "a `merger: ignore` comment"}
        results += [
            self._result(each, ()) | {"suppressions": [reason]} for each in self._suppressed
        ]
        # SARIF's `open` says that the tool lacks the information to decide, and has no level.
        results += [
            self._result(each, ()) | {"kind": "open", "level": "none"}
            for each in (*report.unproved, *report.doubtful)
        ]
        cwes = sorted({cwe for cwes in self._rules.values() for cwe in cwes})
        taxa = [{"id": str(cwe), "helpUri": _CWE_PAGE.format(cwe)} for cwe in cwes]
        told = ("verdict", "complete", "coverage", "bounds", "assumptions", "paths", "branches")
        run = {
            "tool": {"driver": self._driver()},
            "taxonomies": [{"name": "CWE", "organization": "MITRE", "taxa": taxa}],
            "invocations": [self._invocation()],
            "originalUriBaseIds": {_ROOT: {"uri": self._root.as_uri().removesuffix("/") + "/"}},
            "columnKind": "unicodeCodePoints",
            "results": results,
            "properties": {key: value for key, value in report.to_json().items() if key in told},
        }
        return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}

    def _driver(self) -> _Object:
        incomplete = _message("The search left something unexplored, so bugs may remain.")
        return {
            "name": "merger",
            "version": version("merger"),
            "rules": [self._rule(kind, sorted(cwes)) for kind, cwes in self._rules.items()],
            "notifications": [{"id": _INCOMPLETE, "shortDescription": incomplete}],
            "supportedTaxonomies": [{"name": "CWE", "index": 0}],
        }

    def _rule(self, kind: str, cwes: Sequence[int]) -> _Object:
        is_exception = "exceptions" in self._report.checks and kind.isidentifier()
        meaning = f"{kind} leaves the entry function" if is_exception else _MEANINGS.get(kind, kind)
        return {
            "id": kind,
            "name": "".join(word[:1].upper() + word[1:] for word in kind.split("-")),
            "shortDescription": _message(meaning),
            "fullDescription": _message(f"{meaning} on some input."),
            "help": _message(_HELP),
            "defaultConfiguration": {"level": "error"},
            "relationships": [{"target": _reference(cwe), "kinds": ["relevant"]} for cwe in cwes],
            "properties": {
                "tags": ["correctness", *(f"external/cwe/cwe-{cwe:03}" for cwe in cwes)],
                "precision": "very-high",
                "problem.severity": "error",
            },
        }

    def _invocation(self) -> _Object:
        return {
            "executionSuccessful": not self._report.interrupted,
            "exitCode": STATUS[self._report.verdict],
            "exitCodeDescription": self._report.verdict,
            "toolExecutionNotifications": list(map(self._notice, self._report.incomplete_because)),
        }

    def _notice(self, reason: str) -> _Object:
        notice = {
            "descriptor": {"id": _INCOMPLETE},
            "level": "warning",
            "message": _message(reason),
        }
        if (at := re.match(r"(.+?):(\d+): ", reason)) and os.path.isfile(at[1]):
            return notice | {"locations": [self._location(at[1], int(at[2]))]}
        return notice

    def _result(self, finding: Finding, replay: Sequence[str]) -> _Object:
        what = finding.message or finding.kind
        given = {"call": [finding.call] if finding.call else []} | input_fields(finding.input)
        given |= {"unproved": [finding.unproved]} if finding.unproved else {}
        given |= {"doubt": [finding.doubt]} if finding.doubt else {}
        lines = [f"{label}: {text}" for label, texts in given.items() for text in texts]
        place = self._location(finding.file, finding.line, finding.column, finding.function)
        flow = [
            self._location(turn.file, turn.line, turn.column, turn.function)
            | {"message": _message(turn.words)}
            for turn in finding.path
        ]
        steps = [{"location": each, "kinds": ["branch"]} for each in flow]
        steps.append({"location": place | {"message": _message(what)}, "kinds": ["danger"]})
        events = [
            {"location": self._location(each.file, each.line) | {"message": _message(each.words)}}
            for each in finding.sequence
            if each.line
        ]
        frames = [
            {"location": self._location(frame.file, frame.line, function=frame.function)}
            for frame in finding.stack[:_MOST_FRAMES]
        ]
        properties = {"input": finding.input.to_json(), "confirmation": finding.confirmation}
        if replay:
            properties["replay"] = " ".join(map(shell_word, replay))
        return {
            "ruleId": finding.kind,
            "ruleIndex": list(self._rules).index(finding.kind),
            "level": "error",
            "message": _message(what, *lines),
            "locations": [place],
            "partialFingerprints": {_FINGERPRINT: self._fingerprint(finding)},
            "codeFlows": [
                {"threadFlows": [{"locations": each}]} for each in (steps, events) if each
            ],
            "stacks": [{"frames": frames}],
            "taxa": [_reference(finding.cwe)] if finding.cwe else [],
            "suppressions": [],
            "properties": properties,
        }

    def _fingerprint(self, finding: Finding) -> str:
        """It survives other inputs, moved lines, new spacing and another place for the checkout."""
        text = "".join(self._lines(finding.file).get(finding.line, "").split())
        parts = (
            finding.kind,
            self._artifact(finding.file)["uri"],
            finding.function,
            finding.rule,
            text,
        )
        digest = hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
        self._seen[digest] += 1
        return f"{digest}:{self._seen[digest]}"

    def _location(self, file: str, line: int, column: int = 0, function: str = "") -> _Object:
        region = {"startLine": max(line, 1)}  # `#line 0` is accepted by gcc
        if column and (text := self._lines(file).get(line)):
            start, end = marked(text, column - 1)
            region |= {"startColumn": start + 1, "endColumn": end + 1}
        physical = {"artifactLocation": self._artifact(file), "region": region}
        logical = [{"name": printable(function), "kind": "function"}]
        return {"physicalLocation": physical} | ({"logicalLocations": logical} if function else {})

    def _artifact(self, file: str) -> dict[str, str]:
        given = Path(os.path.abspath(file))
        for path in given, Path(os.path.realpath(file)):
            if path.is_relative_to(self._root):
                return {"uri": quote(os.fsencode(path.relative_to(self._root))), "uriBaseId": _ROOT}
        return {"uri": given.as_uri()}


def _reference(cwe: int) -> _Object:
    return {"id": str(cwe), "toolComponent": {"name": "CWE", "index": 0}}


def _message(*lines: str) -> dict[str, str]:
    """`{0}` would be a placeholder, and `[a](b)` a link. Other brackets mean nothing, and some
    viewers would show a backslash before them."""
    text = "\n".join(map(printable, lines)).replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"[][\\]", r"\\\g<0>", text) if "](" in text else text}
