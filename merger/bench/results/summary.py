"""Figures that compare the coverage levels of a batch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from statistics import median

from merger.bench.rows import Row

BASELINE = "path"

Quantity = Callable[[Row], float]


def grouped(rows: Iterable[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    """Groups keep the order in which they first appear."""
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def median_of(quantity: Quantity, rows: Iterable[Row]) -> float | None:
    """An error has no meaningful time. A run that was stopped took at least as long as it says."""
    values = [quantity(row) for row in rows if row.outcome != "error"]
    return median(values) if values else None


def saving(quantity: Quantity, rows: Iterable[Row], baseline: Iterable[Row]) -> float | None:
    """The baseline's total over that of `rows`, in the cases that both searched to the end."""
    theirs = {(row.case, row.repeat): quantity(row) for row in baseline if row.measured}
    ours = {key: quantity(r) for r in rows if r.measured and (key := (r.case, r.repeat)) in theirs}
    total = sum(ours.values())
    return sum(theirs[key] for key in ours) / total if total else None
