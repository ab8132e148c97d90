"""Reads what the sanitizers and valgrind report."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from merger.debugger.c.unmodified.objects import places_of

_MOST_LINES = 16
# `free` takes the bytes before its argument for a block's header, and they may happen to fit one.
_NOT_FROM_MALLOC = r"^alloc-dealloc-mismatch|^attempting double-free.*(in stack of|global variable)"


@dataclass(frozen=True)
class Symptom:
    """One report. `places` are real paths and lines in the program, innermost first."""

    tool: str
    text: str
    places: tuple[tuple[str, int], ...]


def of_sanitizers(output: str, binary: Path) -> Iterator[Symptom]:
    """In the order of the run, so a fatal report comes last."""

    def places(trace: str) -> tuple[tuple[str, int], ...]:
        return _places(binary, addresses_in(trace, binary))

    undefined = r"^(.*?):(\d+):(?:\d+:)? runtime error: (.*)$"
    for found in re.finditer(undefined, output, re.MULTILINE):
        place = _whole_name(output[: found.start()], found[1]), int(found[2])
        yield Symptom("UndefinedBehaviorSanitizer", found[3], (place,))
    for leak in re.finditer(r"^(?:Direct|Indirect) (leak of \d+ byte)\(s\)", output, re.MULTILINE):
        yield Symptom("LeakSanitizer", f"a {leak[1]}s", places(output[leak.end() :]))
    if report := re.search(r"==\d+==ERROR: AddressSanitizer: ([\w -]+?)( on | \(|:|\n)", output):
        tool, text = _explained("AddressSanitizer", report[1], output)
        if re.search(_NOT_FROM_MALLOC, output[report.start(1) :], re.DOTALL):
            text = "attempting free outside the heap"
        yield Symptom(tool, text, places(output[report.end() :]))
    if report := re.search(r"^merger: fatal signal (\w+)(.*)", output, re.MULTILINE):
        tool, text = _explained("the kernel", report[1], output)
        yield Symptom(tool, text, _places(binary, report[2].split()))


def addresses_in(report: str, binary: Path) -> list[str]:
    """Those of the report's first stack that lie in `binary`."""
    return re.findall(rf"#\d+ (0x[0-9a-f]+) +\(.*/{binary.name}\+0x", report.split("\n\n")[0])


def _explained(tool: str, text: str, output: str) -> tuple[str, str]:
    if text == "ABRT" and re.search(r"Assertion .* failed", output, re.DOTALL):
        return "the C library", "assertion failed"
    return tool, text


def refusal_in(output: str) -> str | None:
    """Why the stand-ins would not give the witness's answers, if they would not."""
    found = re.search(r"^merger: (the real library could not .*)", output, re.MULTILINE)
    return found[1] if found else None


def was_stopped(output: str) -> bool:
    """Whether the run came to one of its breakpoints."""
    return "\nmerger: the statement was reached\n" in output


def of_valgrind(output: str, binary: Path) -> Iterator[Symptom]:
    reports = re.findall(r"^==\d+== (\S.*)\n((?:==\d+== +(?:at|by) .*\n)+)", output, re.MULTILINE)
    for text, trace in reports:
        yield Symptom("valgrind", text, _places(binary, re.findall(r" (0x[0-9A-F]+):", trace)))


def _places(binary: Path, addresses: list[str]) -> tuple[tuple[str, int], ...]:
    return tuple(place for place in places_of(binary, addresses) if place[1])


def _whole_name(before: str, end: str) -> str:
    """A file's name may hold newlines, and so begin in the lines `before` its `end`."""
    lines = before.split("\n")[-_MOST_LINES:-1]
    names = ("\n".join([*lines[start:], end]) for start in range(len(lines)))
    return next(filter(os.path.isfile, names), end)
