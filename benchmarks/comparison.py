"""Every tool on every program in its language."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import get_args

from benchmarks.programs import Answer, Outcome, Program, judge
from benchmarks.tables import Cell, Table, ratio
from benchmarks.tools import TOOLS
from merger.reports.terminal.streams import complain


@dataclass(frozen=True)
class Result:
    program: Program
    tool: str
    answer: Answer

    @property
    def outcome(self) -> Outcome:
        return judge(self.program, self.answer)


def compare(
    programs: Sequence[Program], tools: Sequence[str], limit: float, jobs: int
) -> list[Table]:
    def measure(program: Program, tool: str) -> Result:
        result = Result(program, tool, TOOLS[tool].run(program, limit))
        complain(f"{program.name}, {tool}: {result.outcome}, {result.answer.seconds:.2f} s")
        return result

    pool = ThreadPoolExecutor(jobs)
    try:
        pending = [
            pool.submit(measure, program, tool)
            for program in programs
            for tool in tools
            if program.language in TOOLS[tool].languages
        ]
        return tables_of([each.result() for each in pending], tools, limit)
    finally:
        pool.shutdown(cancel_futures=True)


def tables_of(results: Sequence[Result], tools: Sequence[str], limit: float) -> list[Table]:
    return [_totals(results, tools, limit), _overview(results, tools), _details(results)]


def _totals(results: Sequence[Result], tools: Sequence[str], limit: float) -> Table:
    outcomes = get_args(Outcome)
    rows: list[list[Cell]] = []
    for language in "C", "Python":
        for tool in tools:
            own = [r for r in results if r.tool == tool and r.program.language == language]
            if counts := Counter(result.outcome for result in own):
                seconds = sum(result.answer.seconds for result in own)
                rows.append([language, tool, *(counts[each] for each in outcomes), seconds])
    title = f"Outcomes within {limit:g} s for each program"
    return Table("totals", title, ["language", "tool", *outcomes, "seconds"], rows)


def _overview(results: Sequence[Result], tools: Sequence[str]) -> Table:
    cells: dict[Program, dict[str, str]] = {}
    for result in results:
        text = f"{result.answer.seconds:.2f}" if result.outcome == "settled" else result.outcome
        cells.setdefault(result.program, {})[result.tool] = text
    rows = [[program.name, *map(row.get, tools)] for program, row in cells.items()]
    return Table("overview", "Seconds to settle each program", ["program", *tools], rows)


def _details(results: Sequence[Result]) -> Table:
    """Only two runs that both settled a program have a ratio."""
    settled = {(r.program, r.tool): r.answer.seconds for r in results if r.outcome == "settled"}
    headings = ["program", "tool", "outcome", "seconds", "times merger", "paths", "solver calls"]
    rows: list[list[Cell]] = [
        [
            each.program.name,
            each.tool,
            each.outcome,
            each.answer.seconds,
            ratio(settled.get((each.program, each.tool)), settled.get((each.program, "merger"))),
            each.answer.paths,
            each.answer.solver_calls,
            each.answer.peak_bytes >> 20,
            each.answer.failure,
        ]
        for each in results
    ]
    return Table("runs", "Every run", [*headings, "peak MiB", "failure"], rows)
