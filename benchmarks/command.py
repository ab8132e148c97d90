"""The flags of `python -m benchmarks`, and the files that it writes."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks import figures
from benchmarks.comparison import compare
from benchmarks.juliet_times import juliet_cases, juliet_times
from benchmarks.programs import HERE, Program, programs_in, read_program
from benchmarks.tables import Table
from benchmarks.tools import TOOLS, chosen_tools, merger
from merger.checking.report import STATUS
from merger.checking.saved import prepare_folder, write_atomically
from merger.cli.flags import DEFAULT_OUT
from merger.frontend.source import InputError
from merger.reports.terminal.streams import complain, emit

PARTS = ("programs", "juliet", "overhead", "step", "native", "growth", "memory")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    try:
        parts = _parts(arguments)
        prepare_folder(arguments.out)
        merger(figures.endless_search(), 1.5)  # fills merger's cache, which no one run should pay
        for name, measure in parts.items():
            _write(name, measure(), arguments.out)
    except (InputError, OSError) as error:
        complain(f"error: {error}")
        return STATUS["bad input"]
    except KeyboardInterrupt:
        complain("interrupted; the parts that had finished are written")
        return STATUS["incomplete"]
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description="Measure merger beside whichever of klee, cbmc and crosshair are on the PATH.",
        allow_abbrev=False,
    )

    def add(flag: str, value: str, kind: Callable[[str], object], usual: object, text: str) -> None:
        text += " (default: %(default)s)" if usual else ""
        parser.add_argument(flag, metavar=value, type=kind, default=usual, help=text)

    parser.add_argument(
        "places", nargs="*", type=Path, metavar="FOLDER", help="more programs, or folders of them"
    )
    parser.add_argument("--only", action="store_true", help="leave out benchmarks/programs")
    parser.add_argument(
        "--unwind",
        action="append",
        default=[],
        metavar="FILE=N",
        help="CBMC's unwinding for the program of this file name, in place of its comment",
    )
    add("--parts", "LIST", _names, "programs", f"what to measure: {', '.join(PARTS)}")
    add("--tools", "LIST", _names, None, f"of {', '.join(TOOLS)} (default: all that are installed)")
    add("--time-limit", "SECONDS", _seconds, 10, "for one tool on one program")
    add("--jobs", "N", _count, 1, "runs at once in the part `programs`")
    add("--repeats", "N", _count, 3, "runs for a median in overhead, step, native and growth")
    add("--out", "DIR", Path, DEFAULT_OUT / "benchmarks", "where the Markdown and CSV files go")
    add("--juliet", "DIR", Path, None, "the suite for the part `juliet`")
    add("--match", "GLOB", str, "CWE121*CWE129_fgets*", "the cases for the part `juliet`")
    add("--parser", "FILE", Path, None, "the program for the part `step` (default: csv_fields.c)")
    add("--loop", "FILE", Path, None, "for the part `growth`: a C program with one counted loop")
    add("--long", "FILE", Path, None, "the program for the part `memory` (default: a checksum)")
    add("--long-seconds", "SECONDS", _seconds, 600, "the time limit for the part `memory`")
    return parser


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _parts(arguments: argparse.Namespace) -> dict[str, Callable[[], list[Table]]]:
    """Refuses bad input before anything is measured."""
    tools = chosen_tools(arguments.tools)
    limit, repeats = arguments.time_limit, arguments.repeats

    def part(name: str) -> Callable[[], list[Table]]:
        match name:
            case "programs":
                programs = _programs(arguments)
                return lambda: compare(programs, tools, limit, arguments.jobs)
            case "juliet":
                if not arguments.juliet:
                    raise InputError("the part `juliet` needs --juliet DIR")
                juliet_cases(arguments.juliet, arguments.match)
                return lambda: juliet_times(arguments.juliet, arguments.match, tools, limit)
            case "overhead":
                return lambda: [figures.overhead(limit, repeats)]
            case "step":
                parser = read_program(arguments.parser or HERE / "programs/csv_fields.c")
                return lambda: [figures.stepping(parser, limit, repeats)]
            case "native":
                return lambda: [figures.native(limit, repeats)]
            case "growth":
                if not arguments.loop:
                    raise InputError("the part `growth` needs --loop FILE")
                figures.lengthened(loop := read_program(arguments.loop))
                return lambda: [figures.growth(loop, limit, repeats)]
            case "memory":
                long = read_program(arguments.long) if arguments.long else figures.endless_search()
                return lambda: [figures.memory(long, arguments.long_seconds)]
        raise InputError(f"unknown part {name!r}; choose from {', '.join(PARTS)}")

    return {name: part(name) for name in arguments.parts}


def _programs(arguments: argparse.Namespace) -> list[Program]:
    if arguments.only and not arguments.places:
        raise InputError("--only needs a FOLDER")
    programs = programs_in([*([] if arguments.only else [HERE / "programs"]), *arguments.places])
    unwinds = {}
    for item in arguments.unwind:
        name, _, count = item.rpartition("=")
        if not count.isdecimal() or all(name != each.sources[0].name for each in programs):
            raise InputError(f"--unwind takes a program's file name and a count, not {item!r}")
        unwinds[name] = int(count)
    return [replace(p, unwind=unwinds.get(p.sources[0].name, p.unwind)) for p in programs]


def _write(part: str, tables: Sequence[Table], out: Path) -> None:
    text = "\n".join(table.markdown() for table in tables)
    emit(text + "\n")
    write_atomically(out / f"{part}.md", text)
    for table in tables:
        write_atomically(out / f"{table.name}.csv", table.csv())
