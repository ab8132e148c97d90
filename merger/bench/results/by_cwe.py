"""The results of a batch of C cases by CWE, with and without the labels that are wrong."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from merger.bench.results.summary import grouped
from merger.bench.rows import Row
from merger.juliet import WRONG_LABELS, wrong_label_of


def _share(part: int, whole: int) -> str:
    """Rounded down, so that nothing short of a mark seems to reach it."""
    return f"{1000 * part // whole / 10:.1f}%" if whole else "-"


def _found(rows: Sequence[Row]) -> int:
    return sum(row.outcome == "found" for row in rows)


def _real(rows: Sequence[Row]) -> int:
    return sum(row.expected == "fault" and row.adjusted != "no fault" for row in rows)


def _real_found(rows: Sequence[Row]) -> int:
    return sum(row.expected == "fault" and row.adjusted == "found" for row in rows)


_COLUMNS: dict[str, Callable[[Sequence[Row]], object]] = {
    "cases": len,
    "found": _found,
    "unadjusted": lambda rows: _share(_found(rows), len(rows)),
    "real faults": _real,
    "real found": _real_found,
    "adjusted": lambda rows: _share(_real_found(rows), _real(rows)),
    "in good": lambda rows: sum(row.false_alarms for row in rows),
    "unconfirmed": lambda rows: sum(row.unconfirmed for row in rows),
    "complete": lambda rows: sum(row.complete for row in rows),
    "errors": lambda rows: sum(row.outcome == "error" for row in rows),
    "seconds": lambda rows: round(sum(row.seconds for row in rows)),
}
HEADINGS = ("CWE", *_COLUMNS)


def table(rows: Sequence[Row]) -> list[list[str]]:
    """A line for each CWE and one for all, under `HEADINGS`. The rows are those of one level."""
    ordered = sorted(rows, key=lambda row: (not row.cwe, row.cwe))
    groups = grouped(ordered, lambda row: str(row.cwe or "none")) | {"all": list(rows)}
    return [
        [name, *(str(column(group)) for column in _COLUMNS.values())]
        for name, group in groups.items()
    ]


def markdown(rows: Sequence[Row]) -> str:
    parts = ["# Results by CWE"]
    for level, own in grouped(rows, lambda row: row.coverage).items():
        parts += [f"## At {level} coverage", _markdown_table(HEADINGS, table(own))]
        if any(row.expected == "clean" for row in own):
            headings = "expected", "cases", "right", "with a false alarm", "neither"
            parts += [_markdown_table(headings, _by_answer(own))]
        if in_good := _in_good(own):
            parts += ["Findings in good functions or against the answer, each of which replayed:"]
            parts += [_markdown_table(("CWE", "kind", "findings"), in_good)]
    if wrong := _wrong_labels(rows):
        headings = "CWE", "families", "cases", "scored as", "reason"
        parts += ["## Labels that are wrong on x86-64 Linux", _markdown_table(headings, wrong)]
    return "\n\n".join(parts) + "\n"


def _by_answer(rows: Iterable[Row]) -> list[list[str]]:
    lines = []
    for expected, own in sorted(grouped(rows, lambda row: row.expected).items()):
        wrong = sum(row.false_alarms > 0 for row in own)
        right = _found([row for row in own if not row.false_alarms])
        lines.append([expected, *map(str, (len(own), right, wrong, len(own) - right - wrong))])
    return lines


def _in_good(rows: Iterable[Row]) -> list[list[str]]:
    counts = Counter((row.cwe, kind) for row in rows for kind in row.false_alarm_kinds.split())
    return [[str(cwe), f"`{kind}`", str(count)] for (cwe, kind), count in sorted(counts.items())]


def _wrong_labels(rows: Iterable[Row]) -> list[list[str]]:
    counts = Counter({row.case: wrong_label_of(row.cwe, row.family) for row in rows}.values())
    return [
        [
            str(label.cwe),
            f"`{label.families}`",
            str(counts[label]),
            " or ".join(f"`{kind}`" for kind in label.real.kinds) if label.real else "no fault",
            label.reason,
        ]
        for label in WRONG_LABELS
        if label in counts
    ]


def _markdown_table(headings: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    return "\n".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |"
        for line in (headings, ["---"] * len(headings), *lines)
    )
