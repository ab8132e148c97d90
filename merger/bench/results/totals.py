"""The figures of a batch, which the terminal, by-cwe.md and the page all show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median

from merger.bench.rows import Row, grouped

BASELINE = "path"


class Totals:
    """Of some runs. `faulty` are labelled with a fault, and the `real` ones do have one."""

    def __init__(self, rows: Sequence[Row]) -> None:
        faulty = [row for row in rows if row.expected != "clean"]
        self._rows = rows
        self.runs, self.faulty, self.clean = len(rows), len(faulty), len(rows) - len(faulty)
        self.results = Counter(row.result for row in rows)
        self.real = sum(row.adjusted != "no fault" for row in faulty)
        self.real_found = sum(row.adjusted == "found" for row in faulty)
        self.out_of_time = sum(row.timed_out or row.outcome == "timeout" for row in rows)

    def sum(self, column: str) -> float:
        return sum(getattr(row, column) for row in self._rows)

    def median(self, column: str) -> float | None:
        """An error has no meaningful time. A run that was stopped took at least what it says."""
        values = [getattr(row, column) for row in self._rows if row.outcome != "error"]
        return median(values) if values else None

    def saving(self, column: str, baseline: Totals) -> float | None:
        """The baseline's total over this one, in the cases that both searched to the end."""
        ours, theirs = (
            {(row.case, row.repeat): getattr(row, column) for row in each._rows if row.measured}
            for each in (self, baseline)
        )
        common = [run for run in ours if run in theirs]
        total = sum(ours[run] for run in common)
        return sum(theirs[run] for run in common) / total if total else None


def by_level(rows: Sequence[Row], levels: Iterable[str]) -> dict[str, Totals]:
    return {level: Totals([row for row in rows if row.coverage == level]) for level in levels}


def by_cwe(rows: Iterable[Row]) -> dict[int, list[Row]]:
    """In order, but the cases without a CWE come last."""
    return grouped(sorted(rows, key=lambda row: (not row.cwe, row.cwe)), "cwe")
