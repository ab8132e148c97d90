"""The result of one case at one coverage level, and cases.csv."""

from __future__ import annotations

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass, fields, replace
from typing import Any, Literal, NamedTuple

from merger.findings.safe import printable

FORMAT = 2

Outcome = Literal["found", "missed", "timeout", "error"]
Adjusted = Literal["found", "missed", "no fault"]


class Found(NamedTuple):
    kind: str
    file: str
    """Without its folder, so that batches compare wherever the suite was."""
    line: int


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
    expected: str = "fault"
    """Or `clean`."""
    repeat: int = 0
    findings: tuple[Found, ...] = ()

    @property
    def passed(self) -> bool:
        return self.adjusted != "missed" and self.outcome != "error" and not self.false_alarms

    @property
    def result(self) -> str:
        """The outcome for people. A clean case has nothing to find or to miss."""
        if self.expected != "clean" or self.outcome not in ("found", "missed"):
            return self.outcome
        return "clean" if self.outcome == "found" else "wrong" if self.false_alarms else "unproved"

    @property
    def verdict(self) -> str:
        return self.result + f", false alarms: {self.false_alarms}" * bool(self.false_alarms)

    @property
    def measured(self) -> bool:
        """Whether the search ended by itself, so that its paths and times can be compared."""
        return self.outcome != "error" and not self.timed_out


def grouped(rows: Iterable[Row], column: str) -> dict[Any, list[Row]]:
    """Groups keep the order in which they first appear."""
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, column)].append(row)
    return dict(groups)


def joined(bad: Row, good: Row) -> Row:
    """One row for the checks of a case's two halves."""
    labels = "cwe", "format", "repeat"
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
        findings=tuple(sorted({*bad.findings, *good.findings})),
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
        case tuple():
            return json.dumps(value)
        case _:
            text = printable(str(value))
            # A spreadsheet takes a cell that starts like this for a formula.
            return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def from_csv(text: str) -> list[Row]:
    """Raises ValueError or csv.Error."""
    records = csv.DictReader(io.StringIO(text, newline=""), restval="", strict=True)
    return [
        from_columns({name: re.sub(r"^'(?=\s*[-=+@])", "", each[name]) for name in each if name})
        for each in records
        if any(str(cell).strip() for cell in each.values())
    ]


def from_columns(columns: Mapping[str, Any]) -> Row:
    """From a record of cases.csv or of the store. Raises ValueError."""

    def read(name: str, kind: object) -> Any:
        try:
            return _READERS.get(str(kind), str)(columns[name])
        except (ValueError, TypeError, KeyError, RecursionError):
            problem = f"cannot be {str(columns[name])[:40]!r}" if name in columns else "is missing"
            raise ValueError(f"the column `{name}` {problem}") from None

    if (version := read("format", "int")) != FORMAT:
        raise ValueError(f"its format is {version}, and this merger reads {FORMAT}")
    return Row(**{field.name: read(field.name, field.type) for field in fields(Row)})


_READERS: dict[str, Callable[[Any], Any]] = {
    "int": int,
    "float": float,
    "bool": lambda cell: {"true": True, "1": True, "false": False, "0": False}[str(cell).lower()],
    "tuple[Found, ...]": lambda cell: tuple(Found(*each) for each in json.loads(cell)),
}
