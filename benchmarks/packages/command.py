"""`python -m benchmarks.packages`. Finished runs are kept in `--out`, so it can be resumed."""

from __future__ import annotations

import argparse
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.packages import runs
from benchmarks.packages.report import WHOLE, Measured, tables
from benchmarks.packages.runs import TOOLS, Record, Settings
from benchmarks.packages.sampling import sample
from benchmarks.packages.subjects import Subject, bugs_in, packages_in
from merger.checking.saved import prepare_folder, write_atomically
from merger.frontend.source import InputError

_PARTS = WHOLE, *TOOLS
_IMPORT_SECONDS = 4.0
"""What a check of a whole package gets beside the time for its entries."""

Job = tuple[Path, Callable[[], Record]]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.packages")
    add = parser.add_argument
    add("sites", nargs="*", type=Path, metavar="DIR", help="a folder that pip has installed to")
    add("--bugs", type=Path, metavar="DIR", help="a folder of published bugs")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--only", default="", metavar="NAME,...", help="these packages alone")
    add("--parts", default=",".join(_PARTS), metavar="PART,...", help="default: %(default)s")
    add("--again", action="store_true", help="measure these parts afresh")
    add("--sample", type=int, default=8, metavar="N", help="entries of each package")
    add("--seconds", type=float, default=3, help="for each tool on each sampled entry")
    add("--bug-seconds", type=float, default=10, help="for each tool on each bug")
    add("--whole-seconds", type=float, default=0.5, help="for each entry of a whole package")
    add("--seed", type=int, default=0)
    add("--jobs", type=int, default=1, metavar="N", help="runs at once, each on its own core")
    for tool in TOOLS[1:]:
        add(
            f"--{tool}", default=sys.executable, metavar="PYTHON", help="an interpreter that has it"
        )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return _compare(arguments)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


def _compare(arguments: argparse.Namespace) -> int:
    cores, out = sorted(os.sched_getaffinity(0)), arguments.out
    if not 1 <= arguments.jobs <= len(cores):
        raise InputError(f"--jobs must be from 1 to {len(cores)}")
    if unknown := set(arguments.parts.split(",")).difference(_PARTS):
        raise InputError(f"there is no part {min(unknown)!r}; choose from {', '.join(_PARTS)}")
    subjects = [each for site in arguments.sites for each in packages_in(site)]
    subjects += bugs_in(arguments.bugs) if arguments.bugs else []
    only = set(filter(None, arguments.only.split(",")))
    if not (subjects := [each for each in subjects if each.name in only or not only]):
        raise InputError("there is no package to measure")
    prepare_folder(out / "runs")
    jobs = [job for subject in subjects for job in _jobs(subject, arguments)]
    with ThreadPoolExecutor(arguments.jobs, initializer=partial(_take_a_core, cores)) as pool:
        failures = sum(pool.map(_failed, jobs))
    measured = []
    for subject in subjects:
        files = {part: _file(out, subject, part) for part in _PARTS}
        kept = {part: json.loads(file.read_text()) for part, file in files.items() if file.exists()}
        measured.append(Measured(subject, kept))
    made = tables(measured)
    for table in made:
        write_atomically(out / f"{table.name}.csv", table.csv())
    write_atomically(out / "comparison.md", "\n".join(table.markdown() for table in made))
    print("\n".join(it.markdown() for it in made if it.name not in ("misses", "findings")))
    return int(bool(failures))


def _file(out: Path, subject: Subject, part: str) -> Path:
    return out / "runs" / f"{subject.key}.{'bug.' * bool(subject.bug)}{part}.json"


def _jobs(subject: Subject, arguments: argparse.Namespace) -> Iterator[Job]:
    parts = [part for part in arguments.parts.split(",") if not (subject.bug and part == WHOLE)]
    files = {part: _file(arguments.out, subject, part) for part in parts}
    if not (
        files := {p: file for p, file in files.items() if arguments.again or not file.exists()}
    ):
        return
    peers = {tool: os.path.abspath(getattr(arguments, tool)) for tool in TOOLS[1:]}
    settings = Settings({"merger": sys.executable, **peers}, arguments.seed)
    if subject.bug:
        entries = chosen = [(subject.bug.module, subject.bug.entry)]
    else:
        try:
            entries = runs.entries_of(subject)
        except InputError as error:
            print(f"error: {subject.key} is left out: {error}", file=sys.stderr)
            return
        chosen = sample(subject.path, entries, arguments.sample, arguments.seed)
    for part, file in files.items():
        if part == WHOLE:
            seconds = _IMPORT_SECONDS + arguments.whole_seconds * len(entries)
            yield (
                file,
                partial(runs.whole, subject, seconds, file.with_suffix(".tests.py"), settings),
            )
        else:
            seconds = arguments.bug_seconds if subject.bug else arguments.seconds
            yield file, partial(runs.sampled, part, subject, chosen, seconds, settings)


def _take_a_core(cores: list[int]) -> None:
    """For this thread, and for all that it starts."""
    os.sched_setaffinity(0, [cores.pop()])


def _failed(job: Job) -> bool:
    (file, run), started = job, time.monotonic()
    try:
        write_atomically(file, json.dumps(run()))
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return True
    print(f"{file.stem}: {time.monotonic() - started:.0f} s", file=sys.stderr)
    return False
