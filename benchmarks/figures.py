"""Measurements of merger against itself, and against a plain build."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.processes import new_trial
from benchmarks.programs import HERE, Answer, Program, judge, programs_in, read_program
from benchmarks.tables import Cell, Table, ratio
from benchmarks.tools import SUPPORT, merger
from merger.frontend.source import InputError

PROBES = HERE / "probes"
_GROWTH = 10


def _measured(program: Program, limit: float, repeats: int, flags: Sequence[str] = ()) -> Answer:
    """The run with the median time. One that meets the limit is not repeated."""
    answers: list[Answer] = []
    while len(answers) < repeats and all(answer.complete for answer in answers):
        answers.append(merger(program, limit, ["--no-native", *flags]))
        if failure := answers[-1].failure:
            raise InputError(f"{program.name}: {failure}")
    return sorted(answers, key=lambda answer: answer.seconds)[len(answers) // 2]


def _rate(answer: Answer) -> float | None:
    return ratio(answer.paths, answer.search_seconds)


def _modes(
    name: str, title: str, pairs: Sequence[tuple[Program, str, str]], limit: float, repeats: int
) -> Table:
    """Each pair is a program, the flags to compare with, and the flags to compare."""
    rows: list[list[Cell]] = []
    for program, *modes in pairs:
        answers = [_measured(program, limit, repeats, mode.split()) for mode in modes]
        base = answers[0]
        for mode, each in zip(modes, answers, strict=True):
            work = [each.paths, each.merged, each.seconds, each.search_seconds, _rate(each)]
            whole = ratio(each.seconds, base.seconds) if each.complete and base.complete else None
            ratios = [whole, ratio(_rate(base), _rate(each))]
            rows.append([program.name, mode or "default", judge(program, each), *work, *ratios])
    headings = ["program", "mode", "outcome", "paths", "merged", "seconds", "search seconds"]
    headings += ["paths a second", "time ratio", "search time ratio for a path"]
    return Table(name, title, headings, rows)


def overhead(limit: float, repeats: int) -> Table:
    pairs = [(program, "--no-merge", "") for program in programs_in([PROBES])]
    title = "Short paths, and the cost of merging where it has nothing to gain"
    return _modes("overhead", title, pairs, limit, repeats)


def stepping(parser: Program, limit: float, repeats: int) -> Table:
    pairs = [(parser, "", "--step"), (parser, "--no-merge", "--no-merge --step")]
    return _modes("step", "The default mode against --step", pairs, limit, repeats)


def native(limit: float, repeats: int) -> Table:
    """A kernel has one path, so a run that is given up and made again counts against merger."""
    rows: list[list[Cell]] = []
    for program in programs_in([HERE / "native"]):
        plain, answer = _plain_seconds(program, limit, repeats), _measured(program, limit, repeats)
        each = answer.search_seconds if answer.complete else None
        rows.append(
            [program.name, judge(program, answer), answer.runs, plain, each, ratio(each, plain)]
        )
    headings = ["program", "outcome", "runs", "seconds at -O0", "search seconds", "ratio"]
    return Table("native", "Code that sees no input", headings, rows)


def _plain_seconds(program: Program, limit: float, repeats: int) -> float:
    times = []
    with new_trial() as trial:
        command = ["gcc", "-O0", "-w", *map(str, program.sources), str(SUPPORT / "zeros.c")]
        if (done := trial.run([*command, "-o", "plain", "-lm"], 60)).status != 0:
            raise InputError(f"{program.name} does not compile: {done.last_words}")
        for _ in range(repeats):
            before = trial.seconds
            if trial.run(["./plain"], before + limit).status is None:
                raise InputError(f"the plain build of {program.name} ran past the time limit")
            times.append(trial.seconds - before)
    return sorted(times)[repeats // 2]


def lengthened(program: Program) -> tuple[int, str]:
    """The count of the one loop like `for (...; i < 60; ...)`, and the text with more rounds."""
    text = program.sources[0].read_text(errors="replace")
    counts = list(re.finditer(r"\bfor \([^;]*;\s*\w+ < (\d+);", text))
    if len(counts) != 1:
        raise InputError(f"{program.name} must have one loop like `for (...; i < 60; ...)`")
    count, (start, end) = int(counts[0][1]), counts[0].span(1)
    return count, f"{text[:start]}{_GROWTH * count}{text[end:]}"


def growth(program: Program, limit: float, repeats: int) -> Table:
    (count, text), source = lengthened(program), program.sources[0]
    short = _measured(program, limit, repeats)
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, source.name)).write_text(text)
        longer = replace(program, sources=(copy,), compiler_flags=(f"-I{source.parent}",))
        long = _measured(longer, _GROWTH * limit, repeats)
    rows: list[list[Cell]] = [
        [
            rounds,
            judge(program, each),
            each.paths,
            each.seconds,
            ratio(each.seconds, short.seconds),
            each.search_seconds,
            ratio(each.search_seconds, short.search_seconds),
        ]
        for rounds, each in ((count, short), (_GROWTH * count, long))
    ]
    headings = ["rounds", "outcome", "paths", "seconds", "ratio", "search seconds", "search ratio"]
    return Table("growth", f"Growth with the loop count in {program.name}", headings, rows)


def endless_search() -> Program:
    return replace(read_program(PROBES / "checksum.c"), compiler_flags=("-DROUNDS=60",))


def memory(program: Program, seconds: float) -> Table:
    each = _measured(program, seconds, 1)
    row: list[Cell] = [
        program.name,
        judge(program, each),
        each.seconds,
        each.paths,
        each.peak_bytes >> 20,
    ]
    headings = ["program", "outcome", "seconds", "paths", "peak MiB"]
    return Table("memory", "A long search", headings, [row])
