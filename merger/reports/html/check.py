"""The page of one check."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from merger.checking.languages import language_of
from merger.checking.options import Options
from merger.checking.report import Report
from merger.checking.running import deep_recursion
from merger.findings.finding import Finding
from merger.reports.explain.description import Program
from merger.reports.explain.exploration import Wording, glossary
from merger.reports.explain.sketch import Sketch
from merger.reports.html.formulas import Formulas
from merger.reports.html.page import render
from merger.reports.html.source import Sources
from merger.reports.html.tree import trees
from merger.reports.terminal import summary
from merger.reports.terminal.diagnostics import input_fields
from merger.reports.terminal.layout import abridged

if TYPE_CHECKING:
    from merger.c.target import CTarget
    from merger.python.target import PythonTarget

_MOST_CARDS = 200
_MOST_REASONS = 101
_MOST_FRAMES = 40
_MOST_FUNCTIONS = 500


@dataclass(frozen=True)
class Card:
    id: str
    finding: Finding
    status: str
    replay: Sequence[str]

    @property
    def tone(self) -> str:
        return "bad" if self.status == "confirmed" else "doubtful"


def write(
    targets: Sequence[str],
    options: Options,
    report: Report,
    sketches: Sequence[Sketch] | None,
    replays: Sequence[Sequence[str]],
) -> str:
    """There are no `sketches` if several executors shared the search."""
    cards = list(_cards(report, replays))
    findings = [card.finding for card in cards[:_MOST_CARDS]]
    with deep_recursion():
        programs = _programs(targets, sketches) if sketches else []
        searches = {
            sketch: Wording(program, sketch.open_goals)
            for sketch, program in zip(sketches or (), programs, strict=True)
        }
        formulas = Formulas(searches)
        drawn = trees(searches, formulas)
    program, notes = programs[0] if programs else None, formulas.notes
    sources = Sources(_files(targets, program), report.places, findings, program, notes)
    entries = [
        entry for note in notes if sources.row(*note.branch.decision) for entry in note.shown
    ]
    written = "\n".join(text for entry in entries for text in (entry.test, *entry.retired))
    return render(
        "check",
        targets=targets,
        report=report,
        reasons=abridged(report.incomplete_because, _MOST_REASONS, "reason"),
        remedies=summary.remedies(report),
        bounds=summary.bounds(report.bounds),
        settings={
            "coverage level": options.coverage,
            "search order": options.search,
            "time limit": f"{options.time_limit:g} s" if options.time_limit < math.inf else "none",
        },
        cards=cards[:_MOST_CARDS],
        all_cards=len(cards),
        card_of={_identity(card.finding): card for card in cards[:_MOST_CARDS]}.get,
        identity=_identity,
        input_fields=input_fields,
        most_frames=_MOST_FRAMES,
        most_functions=_MOST_FUNCTIONS,
        sources=sources,
        formulas=formulas,
        entries=set(entries),
        glossary=glossary(program, written) if program else [],
        trees=drawn,
        searches=None if sketches is None else len(sketches),
    )


def _identity(finding: Finding) -> tuple[str, int, str]:
    """Several entries of a module may come to one finding, each with an input of its own."""
    return finding.file, finding.line, finding.kind


def _cards(report: Report, replays: Sequence[Sequence[str]]) -> Iterator[Card]:
    listed = [
        *((finding, "confirmed") for finding in report.findings),
        *((finding, "unconfirmed") for finding in report.unconfirmed),
        *((finding, "suppressed") for finding in report.suppressed),
    ]
    for index, (finding, status) in enumerate(listed):
        yield Card(f"f{index + 1}", finding, status, replays[index] if index < len(replays) else ())


def _programs(targets: Sequence[str], sketches: Sequence[Sketch]) -> list[Program]:
    if language_of(targets) == "C":
        from merger.reports.explain.c import outline

        return [outline(cast("CTarget", sketch.target)) for sketch in sketches]

    from merger.reports.explain.python import outlines

    return outlines([cast("PythonTarget", sketch.target) for sketch in sketches])


def _files(targets: Sequence[str], program: Program | None) -> Iterator[str]:
    """Those that the user named, and the modules in a package that the user named."""
    for target in targets:
        if os.path.isdir(target):
            folder = os.path.join(os.path.abspath(target), "")
            for file in dict.fromkeys(file for file, _ in (program.breakpoints if program else ())):
                if file.startswith(folder):
                    yield os.path.join(target, file.removeprefix(folder))
        else:
            yield target if os.path.exists(target) else target.rpartition(":")[0]
