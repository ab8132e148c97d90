"""The tables of a batch on the terminal."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from merger.bench.results import by_cwe
from merger.bench.results.summary import BASELINE, Quantity, grouped, median_of, saving
from merger.bench.rows import Row
from merger.findings.safe import printable
from merger.juliet import abbreviate
from merger.reports.terminal.consoles import console_for

_MOST_CASES = 50
_MOST_PROBLEMS = 10
_LONGEST_NOTE = 200
_COLUMN_WIDTH = 21
_CWE_TABLE_WIDTH = 100
_STYLES = {"found": "green", "missed": "red", "timeout": "yellow", "error": "red"}

_COUNTS: dict[str, Quantity] = {
    "found": lambda row: row.result == "found",
    "missed": lambda row: row.result == "missed",
    "timeouts": lambda row: row.outcome == "timeout",
    "errors": lambda row: row.outcome == "error",
    "false alarms": lambda row: row.false_alarms,
    "complete": lambda row: row.complete,
    "paths": lambda row: row.paths,
    "  merged": lambda row: row.paths_merged,
}
_CLEAN_COUNTS: dict[str, Quantity] = {
    "clean": lambda row: row.result == "clean",
    "wrong": lambda row: row.result == "wrong",
    "unproved": lambda row: row.result == "unproved",
}
_MEDIANS: dict[str, Quantity] = {
    "median seconds": lambda row: row.seconds,
    "  building": lambda row: row.build_seconds,
    "  exploring": lambda row: row.explore_seconds,
    "  confirming": lambda row: row.confirm_seconds,
}
_SAVINGS: dict[str, Quantity] = {
    f"fewer paths than {BASELINE}": lambda row: row.paths,
    f"faster than {BASELINE}": lambda row: row.seconds,
    "  exploring alone": lambda row: row.explore_seconds,
}


def show(rows: Sequence[Row], levels: Sequence[str]) -> None:
    """Prints each case of a small batch, then what went wrong, then the summary."""
    console = console_for()
    first = [row for row in rows if not row.repeat]
    cases = grouped(first, lambda row: row.case)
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
        for level, own in grouped(first, lambda row: row.coverage).items():
            console.print(_cwe_table(level, own), "")
    console.print(_summary_table(rows, levels))


def _table() -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def _case_table(cases: dict[str, list[Row]], levels: Sequence[str]) -> Table:
    table = _table()
    table.add_column("case", overflow="fold")
    for level in levels:
        table.add_column(f"{level}\npaths seconds", justify="right", no_wrap=True)
    for name, rows in cases.items():
        cells = {row.coverage: _cell(row) for row in rows}
        table.add_row(_plain(abbreviate(name)), *(cells.get(level, "") for level in levels))
    return table


def _cwe_table(level: str, rows: Sequence[Row]) -> Table:
    table = _table()
    table.title = f"at {level} coverage"
    for heading in by_cwe.HEADINGS:
        table.add_column(heading.replace(" ", "\n"), justify="right", no_wrap=True)
    for line in by_cwe.table(rows):
        table.add_row(*line)
    return table


def _cell(row: Row) -> Text:
    style = "red" if row.false_alarms else _STYLES[row.outcome]
    return Text.assemble((row.result, style), f" {row.paths:5} {row.seconds:7.2f}")


def verdict(row: Row) -> str:
    return row.result + (f", false alarms: {row.false_alarms}" if row.false_alarms else "")


def _problem(row: Row) -> Text:
    what = verdict(row)
    note = row.note if len(row.note) <= _LONGEST_NOTE else row.note[:_LONGEST_NOTE] + "..."
    return _plain(f"{row.case} at {row.coverage} coverage: {what}" + (f" ({note})" if note else ""))


def _plain(text: str) -> Text:
    encoding = sys.stdout.encoding or "utf-8"
    return Text(printable(text).encode(encoding, "backslashreplace").decode(encoding))


def _summary_table(rows: Sequence[Row], levels: Sequence[str]) -> Table:
    by_level = grouped(rows, lambda row: row.coverage)
    columns = [by_level.get(level, []) for level in levels]
    table = _table()
    table.add_column("coverage")
    for level in levels:
        table.add_column(level, justify="right", min_width=8)
    table.add_row(
        "runs" if any(row.repeat for row in rows) else "cases", *(str(len(c)) for c in columns)
    )
    has_clean = any(row.expected == "clean" for row in rows)
    for label, quantity in (_CLEAN_COUNTS | _COUNTS if has_clean else _COUNTS).items():
        table.add_row(label, *(str(sum(map(quantity, column))) for column in columns))
    for label, quantity in _MEDIANS.items():
        table.add_row(label, *(_format("{:.3f}", median_of(quantity, c)) for c in columns))
    if BASELINE in by_level and len(levels) > 1:
        for label, quantity in _SAVINGS.items():
            ratios = (saving(quantity, column, by_level[BASELINE]) for column in columns)
            table.add_row(label, *(_format("{:.2f}x", ratio) for ratio in ratios))
    return table


def _format(template: str, value: float | None) -> str:
    return "-" if value is None else template.format(value)
