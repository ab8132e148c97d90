"""The result of one case at one coverage level, and cases.csv."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields, replace
from typing import Literal

from merger.output.safe import printable

FORMAT = 1

Outcome = Literal["found", "missed", "timeout", "error"]
Adjusted = Literal["found", "missed", "no fault"]


@dataclass(frozen=True, kw_only=True)
class Row:
    """The fields are the columns of cases.csv. Without a report the counts and times are zero."""

    case: str
    coverage: str
    outcome: Outcome
    false_alarms: int = 0
    paths: int = 0
    paths_merged: int = 0
    seconds: float
    cwe: int
    family: str
    variant: str
    complete: bool = False
    timed_out: bool = False
    other_findings: int = 0
    unconfirmed: int = 0
    paths_completed: int = 0
    paths_cut: int = 0
    branches_covered: int = 0
    branches: int = 0
    build_seconds: float = 0.0
    explore_seconds: float = 0.0
    solver_seconds: float = 0.0
    confirm_seconds: float = 0.0
    note: str = ""
    format: int = FORMAT
    adjusted: Adjusted = "missed"
    """The outcome for the fault that is really there, which a wrong label does not name."""
    false_alarm_kinds: str = ""

    @property
    def passed(self) -> bool:
        return self.adjusted != "missed" and self.outcome != "error" and not self.false_alarms

    @property
    def measured(self) -> bool:
        """Whether the search ended by itself, so that its paths and times can be compared."""
        return self.outcome != "error" and not self.timed_out


def joined(bad: Row, good: Row) -> Row:
    """One row for the checks of a case's two halves."""
    labels = "cwe", "format"
    sums = {
        name: value + getattr(good, name)
        for name, value in vars(bad).items()
        if type(value) in (int, float) and name not in labels
    }
    return replace(
        bad,
        **sums,
        outcome="error" if good.outcome == "error" else bad.outcome,
        complete=bad.complete and good.complete,
        timed_out=bad.timed_out or good.timed_out,
        note="; ".join(filter(None, (bad.note, good.note))),
        false_alarm_kinds=f"{bad.false_alarm_kinds} {good.false_alarm_kinds}".strip(),
    )


def to_csv(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(field.name for field in fields(Row))
    writer.writerows(map(_cell, astuple(row)) for row in rows)
    return text.getvalue()


def _cell(value: object) -> str:
    match value:
        case bool():
            return "true" if value else "false"
        case float():
            return f"{value:.4f}"
        case _:
            text = printable(str(value))
            # A spreadsheet takes a cell that starts like this for a formula.
            return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
