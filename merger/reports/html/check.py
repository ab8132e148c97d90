"""The page of one check."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from merger.checking.api import check
from merger.checking.cpython import deep_recursion
from merger.checking.languages import language_of
from merger.checking.options import Options
from merger.checking.report import Report
from merger.checking.running import REPORTS_GRACE, WATCHER, OnProgress
from merger.checking.subject import Subject
from merger.debugger.limits import Overtime, alarm
from merger.engine.search import Search
from merger.findings.finding import Finding
from merger.reports.explain.description import Program
from merger.reports.explain.snapshot import Snapshot
from merger.reports.explain.wording import Wording, glossary
from merger.reports.html.formulas import Formulas, Searched
from merger.reports.html.page import render
from merger.reports.html.source import Sources
from merger.reports.html.tree import trees, trunk
from merger.reports.terminal import summary
from merger.reports.terminal.diagnostics import input_fields
from merger.reports.terminal.entries import endings_in, rows_of
from merger.reports.terminal.layout import abridged

if TYPE_CHECKING:
    from merger.c.target import CTarget
    from merger.python.target import PythonTarget

_MOST_CARDS, _MOST_REASONS = 200, 101
_CAPACITY, _LEAST_CAPACITY = 60_000, 500
"""Of the snapshots of all the searches of a check together, and of each one."""

Replays = Sequence[Sequence[str]]
"""The words of each finding's replay command, or no words if it has none."""
_Watched = tuple[str, Subject, Snapshot]


@dataclass(frozen=True)
class Card:
    id: str
    finding: Finding
    status: str
    replay: Sequence[str]

    @property
    def tone(self) -> str:
        return "bad" if self.status == "confirmed" else "doubtful"


def check_page(
    targets: Sequence[str], options: Options, progress: OnProgress | None = None
) -> tuple[Report, Callable[[Replays], str]]:
    """Runs the same search as `check`. Gives its report, and a function that writes the page."""
    watched: list[_Watched] = []

    @contextmanager
    def watch(search: Search, target: Subject, name: str) -> Iterator[None]:
        snapshot = Snapshot(max(watched[-1][2].capacity if watched else _CAPACITY, _LEAST_CAPACITY))
        search.tree.on_forget = snapshot.add
        try:
            yield
        finally:
            watched.append((name, target, snapshot.finish(search)))

    deadline = time.monotonic() + options.time_limit
    is_shared = options.jobs > 1 or options.scheduler is not None
    token = WATCHER.set(WATCHER.get() if is_shared else watch)
    try:
        report = check(targets, options, progress=progress)
    finally:
        WATCHER.reset(token)

    def page(replays: Replays) -> str:
        if watched:
            with suppress(Overtime), alarm(deadline + REPORTS_GRACE), deep_recursion():
                return write(targets, options, report, _searches(targets, watched), replays)
        return write(targets, options, report, None if is_shared else (), replays)

    return report, page


def write(
    targets: Sequence[str],
    options: Options,
    report: Report,
    searches: Sequence[Searched] | None,
    replays: Replays,
) -> str:
    """`searches` is None if several executors shared the search."""
    cards = list(_cards(report, replays))
    shown = cards[:_MOST_CARDS]
    formulas = Formulas(searches or ())
    drawn = list(trees(searches or (), formulas))
    notes = [note for note in formulas.notes.values() if note.entries]
    program = searches[0].wording.program if searches else None
    findings = [card.finding for card in shown]
    sources = Sources(_files(targets, program), report.places, findings, program, notes)
    entries = {each for note in notes if sources.row(*note.branch.decision) for each in note.shown}
    written = "\n".join(text for entry in entries for text in (entry.test, *entry.retired))
    joined = (place for place in report.places if place.number in report.joined.branches)
    return render(
        "check",
        targets=targets,
        options=options,
        infinity=math.inf,
        report=report,
        reasons=abridged(report.incomplete_because, _MOST_REASONS, "reason"),
        summary=summary,
        entry_rows=(rows := rows_of(report.entries)),
        endings=endings_in(rows),
        cards=shown,
        all_cards=len(cards),
        # Several entries of a module may come to one finding, each with an input of its own.
        card_at={(c.finding.file, c.finding.line, c.finding.kind): c for c in shown},
        input_fields=input_fields,
        sources=sources,
        cited=formulas.cited,
        branches_left_out=len(formulas.notes) - len(notes),
        entries=entries,
        glossary=glossary(program, written) if program else [],
        searches=searches,
        trees=drawn,
        trunk=trunk,
        joined_lines=sorted({(it.file, it.line) for it in joined})[:_MOST_CARDS],
    )


def _cards(report: Report, replays: Replays) -> Iterator[Card]:
    listed = [
        *((finding, "confirmed") for finding in report.findings),
        *((finding, "unproved") for finding in report.unproved),
        *((finding, "doubtful") for finding in report.doubtful),
        *((finding, "unconfirmed") for finding in report.unconfirmed),
        *((finding, "suppressed") for finding in report.suppressed),
    ]
    for index, (finding, status) in enumerate(listed):
        yield Card(f"f{index + 1}", finding, status, replays[index] if index < len(replays) else ())


def _searches(targets: Sequence[str], watched: Sequence[_Watched]) -> list[Searched]:
    subjects = [subject for _, subject, _ in watched]
    if language_of(targets) == "C":
        from merger.reports.explain.c import describe

        programs = [describe(each, False) for each in cast("list[CTarget]", subjects)]
    else:
        from merger.reports.explain.python import outlines

        programs = outlines(cast("list[PythonTarget]", subjects))
    return [
        Searched(name, snapshot, Wording(program, snapshot.open_goals))
        for (name, _, snapshot), program in zip(watched, programs, strict=True)
    ]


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
