"""The results of a batch of C cases by CWE, with and without the labels that are wrong."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from merger.bench.results.totals import Totals, by_cwe
from merger.bench.rows import Row, grouped
from merger.juliet.faults import WRONG_LABELS, wrong_label_of


def _share(part: int, whole: int) -> str:
    """Rounded down, so that nothing short of a mark seems to reach it."""
    return f"{1000 * part // whole / 10:.1f}%" if whole else "-"


def table(rows: Sequence[Row]) -> list[dict[str, object]]:
    """By heading, a line for each CWE and one for all. The rows are those of one level."""
    return [_line(cwe or "none", own) for cwe, own in (*by_cwe(rows).items(), ("all", rows))]


def _line(name: object, rows: Sequence[Row]) -> dict[str, object]:
    totals = Totals(rows)
    found = totals.results["found"] + totals.results["clean"]
    return {
        "CWE": name,
        "cases": totals.runs,
        "found": found,
        "unadjusted": _share(found, totals.runs),
        "real faults": totals.real,
        "real found": totals.real_found,
        "adjusted": _share(totals.real_found, totals.real),
        "in good": totals.sum("false_alarms"),
        "unconfirmed": totals.sum("unconfirmed"),
        "complete": totals.sum("complete"),
        "errors": totals.results["error"],
        "seconds": round(totals.sum("seconds")),
    }


def markdown(rows: Sequence[Row]) -> str:
    parts = ["# Results by CWE"]
    for level, own in grouped(rows, "coverage").items():
        lines = table(own)
        parts += [f"## At {level} coverage", _markdown(lines[0], (x.values() for x in lines))]
        if any(row.expected == "clean" for row in own):
            headings = "expected", "cases", "right", "with a false alarm", "neither"
            parts += [_markdown(headings, _by_answer(own))]
        kinds = Counter((row.cwe, f"`{k}`") for row in own for k in row.false_alarm_kinds.split())
        if in_good := sorted((*key, count) for key, count in kinds.items()):
            parts += ["Findings in good functions or against the answer, each of which replayed:"]
            parts += [_markdown(("CWE", "kind", "findings"), in_good)]
    if wrong := list(_wrong_labels(rows)):
        headings = "CWE", "families", "cases", "scored as", "reason"
        parts += ["## Labels that are wrong on x86-64 Linux", _markdown(headings, wrong)]
    return "\n\n".join(parts) + "\n"


def _by_answer(rows: Iterable[Row]) -> Iterator[Sequence[object]]:
    for expected, own in sorted(grouped(rows, "expected").items()):
        wrong = sum(row.false_alarms > 0 for row in own)
        right = sum(row.outcome == "found" and not row.false_alarms for row in own)
        yield expected, len(own), right, wrong, len(own) - right - wrong


def _wrong_labels(rows: Iterable[Row]) -> Iterator[Sequence[object]]:
    counts = Counter({row.case: wrong_label_of(row.cwe, row.family) for row in rows}.values())
    for label in filter(counts.get, WRONG_LABELS):
        real = " or ".join(f"`{kind}`" for kind in label.real.kinds) if label.real else "no fault"
        yield label.cwe, f"`{label.families}`", counts[label], real, label.reason


def _markdown(headings: Collection[str], lines: Iterable[Iterable[object]]) -> str:
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", r"\|") for cell in line) + " |"
        for line in (headings, ["---"] * len(headings), *lines)
    )
