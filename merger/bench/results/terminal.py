"""The tables of a batch on the terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.table import Column, Table
from rich.text import Text

from merger.bench.results import by_cwe
from merger.bench.results.totals import BASELINE, Totals, by_level
from merger.bench.rows import Row, grouped
from merger.findings.safe import printable
from merger.juliet.layout import abbreviate
from merger.reports.terminal.consoles import console_for
from merger.reports.terminal.layout import figure

_MOST_CASES = 50
_MOST_PROBLEMS = 10
_LONGEST_NOTE = 200
_COLUMN_WIDTH = 21
_CWE_TABLE_WIDTH = 100
_STYLES = {"found": "green", "missed": "red", "timeout": "yellow", "error": "red"}

# The lines of the summary, by label.
_RESULTS = {"found": "found", "missed": "missed", "timeouts": "timeout", "errors": "error"}
_SUMS = {
    "false alarms": "false_alarms",
    "complete": "complete",
    "paths": "paths",
    "  merged": "paths_merged",
}
_MEDIANS = {
    "median seconds": "seconds",
    "  building": "build_seconds",
    "  exploring": "explore_seconds",
    "  confirming": "confirm_seconds",
}
_SAVINGS = {
    f"fewer paths than {BASELINE}": "paths",
    f"faster than {BASELINE}": "seconds",
    "  exploring alone": "explore_seconds",
}


def show(rows: Sequence[Row], levels: Sequence[str]) -> None:
    """Prints each case of a small batch, then what went wrong, then the summary."""
    console = console_for()
    first = [row for row in rows if not row.repeat]
    cases = grouped(first, "case")
    if len(cases) <= _MOST_CASES and console.width >= _COLUMN_WIDTH * (1 + len(levels)):
        console.print(_case_table(cases, levels), "")
    problems = [row for row in rows if not row.passed]
    for row in problems[:_MOST_PROBLEMS]:
        console.print(_problem(row), soft_wrap=True)
    if len(problems) > _MOST_PROBLEMS:
        console.print(f"... and {len(problems) - _MOST_PROBLEMS} more in cases.csv")
    if problems:
        console.print()
    if any(row.cwe for row in rows) and console.width >= _CWE_TABLE_WIDTH:
        for level, own in grouped(first, "coverage").items():
            console.print(_cwe_table(level, own), "")
    console.print(_summary_table(rows, levels))


def _table(headings: Iterable[Column], rows: Iterable[Iterable[Text | str]]) -> Table:
    table = Table(
        *headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for cells in rows:
        table.add_row(*cells)
    return table


def _case_table(cases: dict[str, list[Row]], levels: Sequence[str]) -> Table:
    lines = []
    for name, rows in cases.items():
        cells = {row.coverage: _cell(row) for row in rows}
        lines.append([_plain(abbreviate(name)), *(cells.get(level, Text()) for level in levels)])
    headings = (Column(f"{each}\npaths seconds", justify="right", no_wrap=True) for each in levels)
    return _table([Column("case", overflow="fold"), *headings], lines)


def _cwe_table(level: str, rows: Sequence[Row]) -> Table:
    lines = by_cwe.table(rows)
    headings = (Column(each.replace(" ", "\n"), justify="right", no_wrap=True) for each in lines[0])
    table = _table(headings, (map(str, line.values()) for line in lines))
    table.title = f"at {level} coverage"
    return table


def _cell(row: Row) -> Text:
    style = "red" if row.false_alarms else _STYLES[row.outcome]
    return Text.assemble((row.result, style), f" {row.paths:5} {row.seconds:7.2f}")


def _problem(row: Row) -> Text:
    note = row.note if len(row.note) <= _LONGEST_NOTE else row.note[:_LONGEST_NOTE] + "..."
    what = f"{row.verdict} ({note})" if note else row.verdict
    return _plain(f"{row.case} at {row.coverage} coverage: {what}")


def _plain(text: str) -> Text:
    encoding = sys.stdout.encoding or "utf-8"
    return Text(printable(text).encode(encoding, "backslashreplace").decode(encoding))


def _summary_table(rows: Sequence[Row], levels: Sequence[str]) -> Table:
    totals = by_level(rows, levels)
    baseline = totals.get(BASELINE) if levels[1:] else None
    columns = [dict(_figures(each, rows, baseline)) for each in totals.values()]
    headings = (Column(level, justify="right", min_width=8) for level in levels)
    lines = ([label, *(str(column[label]) for column in columns)] for label in columns[0])
    return _table([Column("coverage"), *headings], lines)


def _figures(
    level: Totals, batch: Sequence[Row], baseline: Totals | None
) -> Iterator[tuple[str, object]]:
    yield "runs" if any(row.repeat for row in batch) else "cases", level.runs
    if any(row.expected == "clean" for row in batch):
        yield from ((result, level.results[result]) for result in ("clean", "wrong", "unproved"))
    yield from ((label, level.results[result]) for label, result in _RESULTS.items())
    yield from ((label, level.sum(column)) for label, column in _SUMS.items())
    yield from ((label, figure("{:.3f}", level.median(c))) for label, c in _MEDIANS.items())
    if baseline and baseline.runs:
        for label, column in _SAVINGS.items():
            yield label, figure("{:.2f}x", level.saving(column, baseline))
