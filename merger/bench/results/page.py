"""The page of one batch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from merger.bench.results import plots
from merger.bench.results.summary import BASELINE, Quantity, grouped, median_of, saving
from merger.bench.rows import Row
from merger.reports.html.figures import Figures
from merger.reports.html.page import render

_SAVINGS: dict[str, Quantity] = {
    "paths": lambda row: row.paths,
    "exploring": lambda row: row.explore_seconds,
    "seconds": lambda row: row.seconds,
}


@dataclass(frozen=True)
class Score:
    """Of some runs. `faulty` are labelled with a fault, and the `real` ones do have one."""

    runs: int
    passed: int
    clean: int
    cleared: int
    faulty: int
    found: int
    real: int
    real_found: int
    false_alarms: int
    timeouts: int
    errors: int
    complete: int
    paths: int
    merged: int
    median_seconds: float | None


def _score(rows: Sequence[Row]) -> Score:
    outcomes = Counter(row.result for row in rows)
    faulty = [row for row in rows if row.expected != "clean"]
    return Score(
        runs=len(rows),
        passed=sum(row.passed for row in rows),
        clean=len(rows) - len(faulty),
        cleared=outcomes["clean"],
        faulty=len(faulty),
        found=outcomes["found"],
        real=sum(row.adjusted != "no fault" for row in faulty),
        real_found=sum(row.adjusted == "found" for row in faulty),
        false_alarms=sum(row.false_alarms for row in rows),
        timeouts=sum(row.timed_out or row.outcome == "timeout" for row in rows),
        errors=outcomes["error"],
        complete=sum(row.complete for row in rows),
        paths=sum(row.paths for row in rows),
        merged=sum(row.paths_merged for row in rows),
        median_seconds=median_of(lambda row: row.seconds, rows),
    )


def _by_level(rows: Sequence[Row], levels: Sequence[str]) -> dict[str, Score]:
    return {level: _score([row for row in rows if row.coverage == level]) for level in levels}


def _savings(rows: Sequence[Row]) -> dict[str, dict[str, float | None]]:
    by_level = grouped(rows, lambda row: row.coverage)
    baseline = by_level.pop(BASELINE, None)
    return {
        level: {name: saving(quantity, own, baseline) for name, quantity in _SAVINGS.items()}
        for level, own in by_level.items()
        if baseline
    }


def _numbered(rows: Sequence[Row]) -> Iterator[tuple[Row, int]]:
    """Each with its place, from 1, among the runs of its case and level."""
    seen: Counter[tuple[str, str]] = Counter()
    for row in rows:
        seen[row.case, row.coverage] += 1
        yield row, seen[row.case, row.coverage]


def write(rows: Sequence[Row], levels: Sequence[str], facts: Mapping[str, str]) -> str:
    figures = Figures()
    drawn = {
        name: figures.inline(name, plots.image(figure, "svg"))
        for name, figure in (plots.figures(rows, levels) if rows else {}).items()
    }
    runs = sorted(_numbered(rows), key=lambda run: run[0].passed)
    by_cwe = grouped(sorted(rows, key=lambda row: row.cwe or 1 << 64), lambda row: str(row.cwe))
    return render(
        "batch",
        figures.style,
        rows=rows,
        runs=runs,
        facts=facts,
        cases=len({row.case for row in rows}),
        repeats=max((repeat for _, repeat in runs), default=1),
        total=_score(rows),
        levels=_by_level(rows, levels),
        label=plots.level_label,
        savings=_savings(rows),
        cwes={int(cwe): _by_level(own, levels) for cwe, own in by_cwe.items()},
        has_cwes=any(row.cwe for row in rows),
        figures=drawn,
    )
