"""The flags of `python -m benchmarks.strategies`, and its tables and figure."""

from __future__ import annotations

import argparse
import shutil
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean

from benchmarks.plots import draw
from benchmarks.programs import HERE
from benchmarks.strategies.curves import Curve, curve_of
from benchmarks.tables import Cell, Table
from merger.checking.options import STRATEGIES
from merger.checking.report import STATUS
from merger.checking.saved import prepare_folder, write_atomically
from merger.cli.flags import DEFAULT_OUT
from merger.frontend.source import InputError
from merger.reports.terminal.streams import complain, emit

_STEPS = 30
Shares = Mapping[str, Mapping[str, Sequence[float]]]
"""By parser and tool: the percentage of the branches that is covered at each step of time."""


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.strategies", allow_abbrev=False)
    add = parser.add_argument
    add("parsers", nargs="*", type=Path, help="folders of C files, each with a harness.c")
    add("--only", action="store_true", help="leave out the Python parsers in benchmarks/parsers")
    add("--tools", nargs="+", choices=[*STRATEGIES, "klee"], help="(default: all that are here)")
    add("--time-limit", type=float, default=30, metavar="SECONDS")
    add("--seeds", type=int, default=1, metavar="N", help="average over N random seeds")
    add("--jobs", type=int, default=1, metavar="N")
    add("--out", type=Path, default=DEFAULT_OUT / "strategies", metavar="DIR")
    arguments = parser.parse_args(argv)
    try:
        prepare_folder(arguments.out)
        _write(_measure(arguments), arguments.time_limit, arguments.out)
    except (InputError, OSError) as error:
        complain(f"error: {error}")
        return STATUS["bad input"]
    return 0


def _measure(arguments: argparse.Namespace) -> Shares:
    parsers = [*arguments.parsers, *([] if arguments.only else sorted(HERE.glob("parsers/*.py")))]
    tools = arguments.tools or [*STRATEGIES, *(["klee"] if shutil.which("klee") else [])]
    limit, seeds = arguments.time_limit, range(arguments.seeds)
    with ProcessPoolExecutor(arguments.jobs, max_tasks_per_child=1) as pool:
        running = {
            parser.stem: {
                tool: [pool.submit(curve_of, parser, tool, limit, seed) for seed in seeds]
                for tool in tools
                if tool != "klee" or parser.is_dir()
            }
            for parser in parsers
        }
        return {
            name: shares({tool: [r.result() for r in runs] for tool, runs in each.items()}, limit)
            for name, each in running.items()
        }


def shares(curves: Mapping[str, Sequence[Curve]], limit: float) -> dict[str, list[float]]:
    """Of the branches of the functions that any of the searches came to."""
    functions = {f: n for runs in curves.values() for run in runs for f, n in run.functions.items()}
    total = sum(functions.values()) or 1
    return {
        tool: [
            100 * fmean(bisect_right(run.seconds, when) for run in runs) / total
            for when in _times(limit)
        ]
        for tool, runs in curves.items()
    }


def _times(limit: float) -> list[float]:
    return [limit * step / _STEPS for step in range(_STEPS + 1)]


def _write(measured: Shares, limit: float, out: Path) -> None:
    tools = list(dict.fromkeys(tool for each in measured.values() for tool in each))
    last = [
        [name, *(each[tool][-1] if tool in each else None for tool in tools)]
        for name, each in measured.items()
    ]
    text = Table("", f"Percent of branches after {limit:g} s", ["parser", *tools], last).markdown()
    emit(text)
    write_atomically(out / "coverage.md", text)
    points: list[list[Cell]] = [
        [name, tool, when, share]
        for name, each in measured.items()
        for tool, curve in each.items()
        for when, share in zip(_times(limit), curve, strict=True)
    ]
    headings = ["parser", "tool", "seconds", "percent"]
    write_atomically(out / "coverage.csv", Table("", "", headings, points).csv())
    draw(measured, _times(limit), "% of branches", out / "coverage.png", top=100)
