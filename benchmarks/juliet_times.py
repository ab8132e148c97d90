"""The time from source to finding on small programs: cases of a Juliet folder, one at a time."""

from __future__ import annotations

import csv
import tempfile
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.processes import new_trial
from benchmarks.programs import Answer, Program
from benchmarks.tables import Cell, Table, ratio
from benchmarks.tools import MERGER, THIS_CHECKOUT, cbmc, klee_with, merger
from merger.frontend.source import InputError
from merger.juliet.layout import find_cases
from merger.reports.terminal.streams import complain

_UNWIND = 16
"""No loop of the fgets cases has more than 14 rounds."""
_PEERS: dict[str, Callable[[Program, float], Answer]] = {
    "cbmc": cbmc,
    "klee": partial(klee_with, flags=["--search=dfs"]),  # --optimize deletes the overflows
}


def juliet_cases(folder: Path, glob: str) -> list[Program]:
    cases = [case for case in find_cases(folder) if fnmatchcase(case.name, glob)]
    if not cases:
        raise InputError(f"no case in {folder} matches {glob}")
    return [
        Program(
            name=case.name,
            sources=tuple(path.resolve() for path in case.sources),
            compiler_flags=(
                *(f"-I{path.resolve()}" for path in case.include_dirs),
                *(f"-D{name}" for name in case.defines),
            ),
            unwind=_UNWIND,
        )
        for case in cases
    ]


def juliet_times(folder: Path, glob: str, tools: Sequence[str], limit: float) -> list[Table]:
    cases = juliet_cases(folder, glob)
    with tempfile.TemporaryDirectory() as cache:
        first = merger(cases[0], limit, variables={"XDG_CACHE_HOME": cache})
    runners = {"merger check": merger} | {n: run for n, run in _PEERS.items() if n in tools}
    answers: dict[str, list[Answer]] = {name: [] for name in runners}
    for case in cases:  # the tools take turns, so that a change in load meets them all
        for name, run in runners.items():
            answers[name].append(run(case, limit))
        complain(f"{case.name}: done")
    totals = {name: sum(answer.seconds for answer in own) for name, own in answers.items()}
    best = min((total for name, total in totals.items() if name in _PEERS), default=0) / len(cases)

    def row(name: str, found: int, complete: int, total: float, each: list[float]) -> list[Cell]:
        return [
            name,
            len(each),
            found,
            complete,
            total,
            median(each),
            ratio(total / len(each), best),
        ]

    rows = [row("merger bench --jobs 1", *_bench(folder, glob, limit, len(cases)))]
    for name, own in {"merger check, empty cache": [first], **answers}.items():
        each = [answer.seconds for answer in own]
        rows.append(row(name, sum(map(_found, own)), sum(a.complete for a in own), sum(each), each))
    headings = ["tool", "cases", "found", "complete", "seconds", "median", "mean / faster peer's"]
    failures = [
        [case.name, name, answer.failure]
        for name, own in answers.items()
        for case, answer in zip(cases, own, strict=True)
        if answer.failure
    ]
    tables = [Table("juliet", f"Juliet cases {glob}", headings, rows)]
    if failures:
        tables.append(Table("juliet-failures", "Failures", ["case", "tool", "failure"], failures))
    return tables


def _found(answer: Answer) -> bool:
    return any("bad" in fault.function for fault in answer.faults)


def _bench(
    folder: Path, glob: str, limit: float, count: int
) -> tuple[int, int, float, list[float]]:
    """Cases found, cases complete, the whole command's seconds, and each case's."""
    command = [*MERGER, "bench", str(folder.resolve()), f"--match={glob}", "--coverage", "error"]
    command += ["--jobs", "1", "--time-limit", str(limit), "--out", "out"]
    with new_trial() as trial:
        done = trial.run(command, (count + 1) * (limit + 10), THIS_CHECKOUT)
        if done.status not in (0, 1):
            raise InputError(f"merger bench failed: {done.last_words}")
        rows = list(csv.DictReader((trial.folder / "out/cases.csv").read_text().splitlines()))
    found = sum(row["outcome"] == "found" for row in rows)
    complete = sum(row["complete"] == "true" for row in rows)
    return found, complete, trial.seconds, [float(row["seconds"]) for row in rows]
