"""Tables of measurements, as Markdown and as CSV."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from merger.findings.safe import printable

Cell = str | int | float | None
FORMAT = 1


@dataclass(frozen=True)
class Table:
    name: str
    """Of its CSV file."""
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def markdown(self) -> str:
        lines = [_row(self.headings), "|---" * len(self.headings) + "|", *map(_row, self.rows)]
        return f"## {_shown(self.title)}\n\n" + "\n".join(lines) + "\n"

    def csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow([*self.headings, "format"])
        writer.writerows([*map(_stored, row), FORMAT] for row in self.rows)
        return text.getvalue()


def ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def _row(cells: Sequence[Cell]) -> str:
    return f"| {' | '.join(map(_shown, cells))} |"


def _shown(cell: Cell) -> str:
    match cell:
        case None:
            return ""
        case str():
            return re.sub(r"[\\`*\[\]<>|&~]|\b_|_\b", r"\\\g<0>", printable(cell))
        case int():
            return f"{cell:,}"
        case _:
            return f"{cell:,.2f}"


def _stored(cell: Cell) -> Cell:
    """A spreadsheet would take some texts for formulas."""
    if isinstance(cell, str):
        return re.sub(r"^(?=[-=+@])", "'", printable(cell))
    return round(cell, 4) if isinstance(cell, float) else cell
