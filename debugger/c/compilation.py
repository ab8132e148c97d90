"""Compiles merger's own C: the runtime, the executor, the stand-ins and the confinement."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from merger.debugger.tools import cached, gcc
from merger.frontend.source import InputError

RUNTIME = Path(__file__).with_name("runtime")
_OF_ONE_PROGRAM = "lowered.c", "tape.c", "sanitized.c"


@cache
def own_text() -> str:
    """For a recipe. The runtime and the stand-ins include each other's headers."""
    return "".join(path.read_text() for path in sorted(RUNTIME.parent.rglob("*.[ch]")))


def executor_sources(*own: str) -> list[Path]:
    """Those that every executor has, and the `own` ones of the program that it is linked into."""
    paths = RUNTIME.with_name("native").glob("source/*.c")
    return [path for path in paths if path.name in own or path.name not in _OF_ONE_PROGRAM]


def own_object(name: str, sources: Iterable[Path], flags: Sequence[str], scratch: Path) -> Path:
    """One relocatable object of all `sources`."""

    def run(output: str, *arguments: str) -> str:
        if errors := gcc(["-fno-pie", "-no-pie", *arguments, "-o", output], scratch, scratch):
            raise InputError(f"gcc cannot compile merger's runtime: {errors.splitlines()[0]}")
        return output

    def compile_one(source: Path) -> str:
        return run(f"{source.stem}.{name}", *flags, "-c", str(source))

    def compile_to(target: Path) -> None:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            run(str(target), "-r", "-nostdlib", *pool.map(compile_one, sorted(sources)))

    return cached(name, f"{flags}{own_text()}", compile_to, scratch)
