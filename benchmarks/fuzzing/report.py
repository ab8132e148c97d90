"""The comparison's tables and figure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import median

from benchmarks.fuzzing.runs import Run, times
from benchmarks.plots import draw
from benchmarks.tables import Cell, Table, ratio
from merger.checking.saved import write_atomically

TOOLS = "merger", "libfuzzer"
Results = Mapping[str, Mapping[str, Sequence[Run]]]
"""By subject and tool. A tool without runs is absent."""


def write(results: Results, limit: float, out: Path) -> str:
    """Returns the Markdown."""
    covered = {name: each for name, each in results.items() if _any_run(each).covered}
    bugs = {name: each for name, each in results.items() if name not in covered}
    tables = [_coverage(covered, limit), _bugs(bugs, limit), _costs(results), _findings(results)]
    text = "\n".join(table.markdown() for table in tables if table.rows)
    write_atomically(out / "fuzzing.md", text)
    if covered:
        write_atomically(out / "fuzzing.csv", _points(covered, limit).csv())
        medians = {
            name: {tool: _median_curve(runs) for tool, runs in each.items()}
            for name, each in covered.items()
        }
        draw(medians, times(limit), "branches", out / "fuzzing.png")
    return text


def _any_run(runs: Mapping[str, Sequence[Run]]) -> Run:
    return next(iter(runs.values()))[0]


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(median(known)) if known else None


def _median_curve(runs: Sequence[Run]) -> list[float]:
    return [median(counts) for counts in zip(*(run.covered for run in runs), strict=True)]


def _spread(values: Sequence[float], form: str) -> str:
    if not values:
        return ""
    return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def _coverage(results: Results, limit: float) -> Table:
    rows: list[list[Cell]] = []
    for name, each in results.items():
        last = [[run.covered[-1] for run in each.get(tool, ())] for tool in TOOLS]
        spreads = [_spread(counts, ",.0f") for counts in last]
        rows.append([name, _any_run(each).branches, *spreads, ratio(*map(_median, last))])
    title = f"Branches taken after {limit:g} s: median and range"
    return Table("", title, ["library", "branches", *TOOLS, "ratio"], rows)


def _bugs(results: Results, limit: float) -> Table:
    rows: list[list[Cell]] = []
    for name, each in results.items():
        rows.append([name])
        for runs in (each.get(tool, ()) for tool in TOOLS):
            found = [run.bug_seconds for run in runs if run.bug_seconds is not None]
            rows[-1] += [f"{len(found)} of {len(runs)}" if runs else "", _spread(found, ".1f")]
    headings = ["bug", *(heading for tool in TOOLS for heading in (tool, "seconds"))]
    return Table("", f"Runs that found the bug within {limit:g} s", headings, rows)


def _costs(results: Results) -> Table:
    rows: list[list[Cell]] = []
    for name, each in results.items():
        for tool, runs in each.items():
            rate, first = _median(r.runs_a_second for r in runs), _median(r.first_run for r in runs)
            peak = max(run.peak_bytes for run in runs) >> 20
            findings = len({finding for run in runs for finding in run.findings})
            counts = [len(runs), round(rate) if rate else None, first, peak, findings]
            rows.append([name, tool, *counts, sum(run.unreplayed for run in runs)])
    headings = ["subject", "tool", "runs", "inputs a second", "first input, seconds", "peak MiB"]
    return Table("", "Speed and memory", [*headings, "findings", "inputs not replayed"], rows)


def _findings(results: Results) -> Table:
    rows: list[list[Cell]] = []
    for name, each in results.items():
        for tool, runs in each.items():
            said = [finding for run in runs for finding in run.findings]
            said += [f"failed: {run.failure}" for run in runs if run.failure]
            rows += [[name, tool, what, said.count(what)] for what in sorted(set(said))]
    return Table("", "Findings and failures", ["subject", "tool", "what", "runs"], rows)


def _points(results: Results, limit: float) -> Table:
    rows: list[list[Cell]] = [
        [name, tool, number, when, count]
        for name, each in results.items()
        for tool, runs in each.items()
        for number, run in enumerate(runs, 1)
        for when, count in zip(times(limit), run.covered, strict=True)
    ]
    return Table("", "", ["library", "tool", "run", "seconds", "branches"], rows)
