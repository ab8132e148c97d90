"""A finding as a compiler would print it."""

from __future__ import annotations

import errno
from collections.abc import Sequence
from itertools import groupby

from merger.findings.finding import Finding, Frame, Occurrence, Value, Witness, as_text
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

_MOST_LINES = 11
_MOST_CODE_LINES = 41
_MOST_BYTES = 256
_IN_THE_CALL = "__merger_argument"


def diagnostic(finding: Finding, replay_command: Sequence[str] = ()) -> list[Line]:
    """The lines for one finding or unconfirmed candidate, ending with an empty one."""
    label, style = ("error", BAD) if finding.confirmed else ("unconfirmed", DOUBTFUL)
    message = f": {finding.message}" if finding.message else ""
    lines = [
        line((f"{label}[{finding.kind}]", style), (message, "bold")),
        *_place(finding, style),
        *field("call stack", _stack(finding.stack)),
        *field("sequence", _sequence(finding.sequence)),
        *field("call", [finding.call] if finding.call else []),
        *(_input(finding.input) or field("input", [] if finding.call else ["none needed"])),
        *field("confirmed" if finding.confirmed else "unconfirmed", [finding.confirmation]),
    ]
    if replay_command:
        lines += field("replay", [" ".join(map(shell_word, replay_command))])
    return [*lines, line()]


def candidates(unconfirmed: Sequence[Finding]) -> list[Line]:
    if not unconfirmed:
        return []
    heading = "Unconfirmed candidates: these did not replay and do not count as findings."
    lines = [line((heading, DOUBTFUL)), line()]
    for candidate in unconfirmed:
        lines += diagnostic(candidate)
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


def _stack(stack: Sequence[Frame]) -> list[str]:
    calls = [f"{frame.function} at {frame.file}:{frame.line}" for frame in stack]
    return abridged(calls, _MOST_LINES, "call")


def _sequence(sequence: Sequence[Occurrence]) -> list[str]:
    calls = [each.words + f" at {each.file}:{each.line}" * bool(each.line) for each in sequence]
    return abridged(calls, _MOST_CODE_LINES, "event")


def _input(witness: Witness) -> list[Line]:
    return [each for label, texts in input_fields(witness).items() for each in field(label, texts)]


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
