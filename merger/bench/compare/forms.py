"""Comparisons as text and as JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from merger.bench.compare.comparison import Change, Comparison, Measure, Pair, Side, Status
from merger.bench.compare.samples import ALPHA
from merger.findings.safe import printable
from merger.reports.terminal.layout import BAD, DOUBTFUL, GOOD, Line, counted, field, figure, line

SCHEMA = 1

_STYLES = {"lost": BAD, "gained": GOOD, "more frequent": GOOD}
_LABELS = {
    "paths": "paths",
    "seconds": "seconds",
    "explore_seconds": "  exploring",
    "branches_covered": "branches",
}
_PER_CASE = ("paths", "seconds")
_MOST_CASES, _MOST_CHANGES, _LONGEST_CAUSE = 50, 20, 200  # about two screens


def to_json(comparison: Comparison) -> Any:
    def side(side: Side) -> dict[str, Any]:
        return {"folder": side.folder, "coverage": side.coverage, "runs": len(side.rows)}

    counts = {status.replace(" ", "_"): comparison.count(status) for status in get_args(Status)}
    whole = {
        "baseline": side(comparison.baseline),
        "candidate": side(comparison.candidate),
        "findings": {"same": comparison.same_findings, **counts},
        "changes": comparison.changes,
        "compared": len(comparison.measured),
        "excluded": comparison.excluded,
        "totals": comparison.totals,
        "cases": comparison.pairs,
        "notes": comparison.notes,
    }
    return json.loads(json.dumps(whole, default=vars))


def text(comparison: Comparison, everything: bool) -> Iterator[Line]:
    """Unless `everything` is wanted, long lists are cut."""
    yield from field("baseline", [_described(comparison.baseline)])
    yield from field("candidate", [_described(comparison.candidate)])
    if measured := comparison.measured:
        yield line()
        yield from _cases(measured, len(measured) if everything else _MOST_CASES)
        yield line()
        yield from _totals(comparison)
    yield line()
    for status in get_args(Status):
        changes = [change for change in comparison.changes if change.status == status]
        most = len(changes) if everything else _MOST_CHANGES
        yield from map(_change, changes[:most])
        if changes[most:]:
            yield line(f"... and {len(changes) - most:,} more {status}; --all lists them")
    if comparison.changes:
        yield line()
    yield from _summary(comparison)


def _described(side: Side) -> str:
    cases = len({row.case for row in side.rows})
    return f"{side}, {counted(len(side.rows), 'run')} of {counted(cases, 'case')}"


def _cases(pairs: Sequence[Pair], most: int) -> Iterator[Line]:
    def difference(pair: Pair) -> list[float]:
        return [abs(math.log(pair.measures[name].ratio or 1)) for name in _PER_CASE]

    shown = sorted(pairs, key=difference, reverse=True)[:most] if pairs[most:] else pairs
    repeated = any(pair.measures["paths"].a12 is not None for pair in shown)

    def cells(measure: Measure) -> list[str]:
        both = f"{_amount(measure.baseline)} / {_amount(measure.candidate)}"
        p = figure("{:.2g}", measure.p) + ("*" if measure.significant else " ")
        return [both, _times(measure.ratio), *[p, figure("{:.2f}", measure.a12)] * repeated]

    headings = [h for name in _PER_CASE for h in (name, "ratio", *["p ", "A12"] * repeated)]
    body = [[p.case, *(c for name in _PER_CASE for c in cells(p.measures[name]))] for p in shown]
    yield from _table(["case", *headings], body)
    if pairs[most:]:
        yield line(f"... and {len(pairs) - most:,} more that differ less; --all lists them")


def _totals(comparison: Comparison) -> Iterator[Line]:
    tested = any(total.tested for total in comparison.totals.values())
    headings = ["in sum", "baseline", "candidate", "ratio", "geometric mean"]
    body = [
        [
            *(_LABELS[name], _amount(total.baseline), _amount(total.candidate)),
            *(_times(total.ratio), _times(total.geometric_mean)),
            *[str(total.candidate_lower), str(total.candidate_higher)] * tested,
        ]
        for name, total in comparison.totals.items()
    ]
    yield from _table(headings + ["cases lower*", "cases higher*"] * tested, body)
    yield line("A ratio is the baseline over the candidate.", f" * p < {ALPHA}" * tested)


def _change(change: Change) -> Line:
    old, new = change.baseline, change.candidate
    remarks = [change.cause[:_LONGEST_CAUSE]] if change.cause else []
    if new.runs and max(old.runs, new.runs) > 1:
        remarks.insert(0, f"in {old.found} of {old.runs} runs, now in {new.found} of {new.runs}")
    return line(
        (change.status, _STYLES.get(change.status, DOUBTFUL)),
        f": {change.case}: {change.kind} at {change.file}:{change.line}",
        f" ({'; '.join(remarks)})" if remarks else "",
    )


def _summary(comparison: Comparison) -> Iterator[Line]:
    counts = [
        f"{comparison.count(status):,} {status}"
        for status in get_args(Status)
        if status in ("lost", "gained") or comparison.count(status)
    ]
    yield from field("findings", [", ".join([*counts, f"{comparison.same_findings:,} the same"])])
    reasons = ", ".join(f"{reason} {count:,}" for reason, count in comparison.excluded.items())
    left = f"; not over {comparison.excluded.total():,}: {reasons}" if reasons else ""
    yield from field("ratios", [f"over {counted(len(comparison.measured), 'case')}{left}"])
    yield from field("note", comparison.notes)


def _table(headings: Sequence[str], body: Sequence[Sequence[str]]) -> Iterator[Line]:
    rows = [list(map(printable, row)) for row in (headings, *body)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for index, (name, *cells) in enumerate(rows):
        padded = [name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]
        yield line(("  ".join(padded), "" if index else "bold"))


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value == int(value) or value >= 1000 else f"{value:.2f}"


def _times(ratio: float | None) -> str:
    return figure("{:.2g}x" if ratio and ratio < 0.1 else "{:.2f}x", ratio)
