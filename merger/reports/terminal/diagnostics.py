"""A finding as a compiler would print it."""

from __future__ import annotations

import errno
from collections.abc import Sequence
from itertools import groupby

from merger.findings.finding import Finding, Value, Witness, as_text
from merger.findings.safe import c_string, printable, printable_lines, shell_word
from merger.reports.terminal.excerpt import excerpt
from merger.reports.terminal.layout import (
    BAD,
    DOUBTFUL,
    MARGIN,
    Line,
    abridged,
    counted,
    field,
    line,
)

_MOST_LINES, _MOST_CODE_LINES, _MOST_BYTES = 11, 41, 256  # a finding should fit on a screen
_MOST_DOUBTFUL = 20
_IN_THE_CALL = "__merger_argument"


def diagnostic(finding: Finding, replay_command: Sequence[str] = ()) -> list[Line]:
    """The lines for one finding or unconfirmed candidate, ending with an empty one."""
    label, style = ("error", BAD) if finding.confirmed else ("unconfirmed", DOUBTFUL)
    if finding.confirmed and not finding.counts:
        label, style = "unproved" if finding.unproved else "doubtful", DOUBTFUL
    message = f": {finding.message}" if finding.message else ""
    calls = [f"{frame.function} at {frame.file}:{frame.line}" for frame in finding.stack]
    events = [e.words + f" at {e.file}:{e.line}" * bool(e.line) for e in finding.sequence]
    given = input_fields(finding.input) or {"input": [] if finding.call else ["none needed"]}
    lines = [
        line((f"{label}[{finding.kind}]", style), (message, "bold")),
        *_place(finding, style),
        *field("call stack", abridged(calls, _MOST_LINES, "call")),
        *field("sequence", abridged(events, _MOST_CODE_LINES, "event")),
        *field("call", [finding.call] if finding.call else []),
        *(each for part, texts in given.items() for each in field(part, texts)),
        *field("confirmed" if finding.confirmed else "unconfirmed", [finding.confirmation]),
        *field("unproved", [finding.unproved] if finding.unproved else []),
        *field("doubt", [finding.doubt] if finding.doubt else []),
    ]
    if replay_command:
        lines += field("replay", [" ".join(map(shell_word, replay_command))])
    return [*lines, line()]


def candidates(unconfirmed: Sequence[Finding], unproved: Sequence[Finding] = ()) -> list[Line]:
    lines = []
    for heading, listed in (
        ("Unproved candidates: these may need a call that no caller makes,", unproved),
        ("Unconfirmed candidates: these did not replay", unconfirmed),
    ):
        if listed:
            lines += [line((f"{heading} and do not count as findings.", DOUBTFUL)), line()]
            lines += (each for candidate in listed for each in diagnostic(candidate))
    return lines


def doubtful(findings: Sequence[Finding]) -> list[Line]:
    """In brief, since a package has many and most are no bugs."""
    if not findings:
        return []
    heading = "Doubtful candidates: these are raised, but may be no bugs, and do not count."
    lines = [line((heading, DOUBTFUL)), line()]
    for finding in findings[:_MOST_DOUBTFUL]:
        message = f": {finding.message}" if finding.message else ""
        lines += [
            line((f"doubtful[{finding.kind}]", DOUBTFUL), message),
            *field("at", [f"{finding.file}:{finding.line}:{finding.column}"]),
            *field("input", input_fields(finding.input).get("input", [])),
            *field("doubt", [finding.doubt]),
            line(),
        ]
    if more := len(findings[_MOST_DOUBTFUL:]):
        lines += [line(f"... and {more:,} more; --format json lists them all"), line()]
    return lines


def _place(finding: Finding, style: str) -> list[Line]:
    gap = " " * len(str(finding.line))
    place = f" {finding.file}:{finding.line}:{finding.column}"
    if finding.cwe:
        place += f" (CWE-{finding.cwe})"
    lines = [line((f"{gap}-->", MARGIN), place)]
    if source := excerpt(finding.file, finding.line, finding.column):
        bar = (f"{gap} |", MARGIN)
        lines += [
            line(bar),
            line((f"{finding.line} |", MARGIN), " ", source.text),
            line(bar, " " * (source.start + 1), ("^" * source.width, style)),
        ]
    return lines


def input_fields(witness: Witness) -> dict[str, list[str]]:
    """The parts of an input that are not empty, each as a few lines under a label."""
    if witness.code is not None:
        code = printable_lines(witness.code).rstrip("\n").split("\n")
        return {"input": abridged(code, _MOST_CODE_LINES, "line")}
    values = []
    for value, run in groupby(v for v in witness.values if not v.source.startswith(_IN_THE_CALL)):
        times = len(list(run))
        values.append(_value(value) + (f" ({times:,} times)" * (times > 1)))
    parts = {
        "arguments": [" ".join(map(_literal, witness.argv))] if witness.argv else [],
        "environment": [
            f"{printable(as_text(name))}={_literal(text)}" for name, text in witness.env
        ],
        "stdin": [_literal(witness.stdin)] if witness.stdin else [],
        "files": [f"{_literal(name)} holds {_literal(data)}" for name, data in witness.files],
        "values": values,
    }
    return {name: abridged(texts, _MOST_LINES, "line") for name, texts in parts.items() if texts}


def _value(value: Value) -> str:
    if value.source.endswith(" fails"):
        return f"{value.source.removesuffix(' fails')}() {'fails' if value.value else 'succeeds'}"
    if value.source.endswith(" errno") and value.value in errno.errorcode:
        return f"{value.source} = {errno.errorcode[int(value.value)]}"
    if value.data:
        return f"{value.source} gets {_literal(value.data)}"
    return f"{value.source}{'()' * value.source.isidentifier()} = {value.value}"


def _literal(data: bytes) -> str:
    if len(data) <= _MOST_BYTES:
        return c_string(data)
    half = _MOST_BYTES // 2
    gap = counted(len(data) - 2 * half, "more byte")
    return f"{c_string(data[:half])} ... {gap} ... {c_string(data[-half:])}"
