"""The table with which a check of several entries ends."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import get_args

from merger.checking.report import Ending, EntryReport
from merger.reports.terminal.layout import BAD, DOUBTFUL, GOOD, MARGIN, Line, line

_MOST_ROWS = 15
_STYLES = {"clean": GOOD, "bugs": BAD, "doubtful": DOUBTFUL}

Row = tuple[str, Counter[str]]


def rows_of(entries: Sequence[EntryReport]) -> list[Row]:
    """How many entries ended in each way: by module, or in one module by class or function.
    The last row has the sums."""
    by_module = len({entry.module for entry in entries}) > 1
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries:
        groups[entry.module if by_module else entry.name.partition(".")[0]][entry.verdict] += 1
    rows = list(groups.items())
    if len(rows) > _MOST_ROWS:
        rows.sort(key=lambda row: (-row[1]["bugs"], row[1]["clean"] - row[1].total()))
        rest = [counts for _, counts in rows[_MOST_ROWS - 1 :]]
        rows[_MOST_ROWS - 1 :] = [(f"{len(rest):,} more", sum(rest, Counter()))]
    return [*rows, ("total", sum(groups.values(), Counter()))]


def endings_in(rows: Sequence[Row]) -> list[str]:
    return [ending for ending in get_args(Ending) if rows[-1][1][ending]]


def entries_table(entries: Sequence[EntryReport]) -> list[Line]:
    if len(entries) < 2:
        return []
    rows = rows_of(entries)
    width, endings = max(len(name) for name, _ in rows), endings_in(rows)

    def cell(count: int, heading: str) -> tuple[str, str]:
        text = f"{count:,}" if count else "-"
        return f"  {text:>{len(heading)}}", _STYLES.get(heading, "") if count else ""

    return [
        line(),
        line(" " * width, *((f"  {each}", MARGIN) for each in ("entries", *endings))),
        *(
            line(
                name.ljust(width),
                cell(counts.total(), "entries"),
                *(cell(counts[ending], ending) for ending in endings),
            )
            for name, counts in rows
        ),
    ]
