"""One search of one parser, and when it first took each branch."""

from __future__ import annotations

import math
import re
import shutil
import struct
import time
from collections.abc import Hashable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import merger
from benchmarks.gcov import CountingBuild
from benchmarks.processes import new_trial
from benchmarks.tools import SUPPORT, llvm_tools
from merger.checking.running import WATCHER

C_BYTES, PYTHON_CHARACTERS = 32, 12
_KLEE_GRACE_SECONDS = 60


@dataclass(frozen=True)
class Curve:
    seconds: list[float]
    """When each covered branch was first taken."""
    functions: dict[Hashable, int]
    """How many branches each function has that the search came to."""


def curve_of(parser: Path, tool: str, limit: float, seed: int) -> Curve:
    """`parser` is a Python file, or a folder of C files with a harness.c. `tool` is a strategy or
    klee. Both tools' inputs for C are counted by gcov."""
    if tool == "klee":
        return _replayed(parser, _klee_inputs(parser, limit, seed))
    settings: dict[str, Any] = {"search": tool, "time_limit": limit, "random_seed": seed}
    if parser.is_dir():
        return _replayed(parser, _merger_inputs(parser, settings))
    followed = tuple(re.findall(r"^# follow: (\S+)", parser.read_text(), re.MULTILINE))
    options = merger.Options(follow=followed, max_length=PYTHON_CHARACTERS, **settings)
    first: dict[int, float] = {}

    def note(now: merger.Progress | merger.Report, seconds: float) -> None:
        first.update(dict.fromkeys(now.branches.taken - first.keys(), seconds))

    report = merger.check(f"{parser}:target", options, progress=lambda now: note(now, now.seconds))
    note(report, min(report.seconds.total, limit))
    functions: dict[Hashable, int] = {}
    for place in report.places:
        functions[place.file, place.function] = functions.get((place.file, place.function), 0) + 1
    return Curve(sorted(first.values()), functions)


def _sources(parser: Path) -> list[Path]:
    return sorted(parser.absolute().glob("*.c"))


def _merger_inputs(parser: Path, settings: dict[str, Any]) -> list[tuple[float, bytes]]:
    targets: list[Any] = []
    times: list[float] = []

    def watch(search: object, target: object, name: str) -> nullcontext[None]:
        targets.append(target)
        return nullcontext()

    def note(now: merger.Progress) -> None:
        times.extend([now.seconds] * (len(targets[0].tests) - len(times)))

    WATCHER.set(watch)
    options = merger.Options(stdin_bytes=C_BYTES, **settings)
    report = merger.check(_sources(parser), options, progress=note)
    times += [min(report.seconds.total, options.time_limit)] * (len(report.inputs) - len(times))
    return [(when, witness.stdin) for when, witness in zip(times, report.inputs, strict=True)]


def _klee_inputs(parser: Path, limit: float, seed: int) -> list[tuple[float, bytes]]:
    """The tests of unfinished paths, which KLEE writes after the limit, count as made at it."""
    clang, link = llvm_tools()
    sources, started = [*_sources(parser), SUPPORT / "harness_klee.c"], time.time()
    with new_trial() as trial:
        flags = ["-c", "-emit-llvm", "-g", "-w", "-O0", "-Xclang", "-disable-O0-optnone"]
        trial.output_of(clang, *flags, f"-DMOST_BYTES={C_BYTES}", *sources)
        trial.output_of(link, *(f"{path.stem}.bc" for path in sources), "-o", "all.bc")
        command = ["klee", "--output-dir=out", f"--max-time={math.ceil(limit)}s", "--libc=uclibc"]
        command += [f"--rng-initial-seed={seed + 1}", "--only-output-states-covering-new"]
        trial.run([*command, "all.bc"], limit + _KLEE_GRACE_SECONDS)
        return [
            (min(test.stat().st_mtime - started, limit), read_ktest(test.read_bytes()))
            for test in sorted(trial.folder.glob("out/*.ktest"))
        ]


def read_ktest(content: bytes) -> bytes:
    """The harness's data. Each of the test's objects is a name and bytes, both after a length."""

    def field(name: bytes) -> bytes:
        start = content.index(struct.pack(">I", len(name)) + name) + 4 + len(name)
        return content[start + 4 :][: struct.unpack_from(">I", content, start)[0]]

    return field(b"data")[: field(b"size")[0]]


def _replayed(parser: Path, inputs: Iterable[tuple[float, bytes]]) -> Curve:
    seconds: list[float] = []
    functions: dict[Hashable, int] = {}
    with new_trial() as trial:
        shutil.copytree(parser, trial.folder, dirs_exist_ok=True)
        build = CountingBuild(trial, [path.name for path in _sources(parser)])
        for when, data in inputs:
            build.replay([data])
            counted = build.functions()
            functions = {each.name: each.branches for each in counted if each.entered}
            seconds += [when] * (sum(len(each.taken) for each in counted) - len(seconds))
    return Curve(seconds, functions)
