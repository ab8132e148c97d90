"""Programs whose comments state their answer, and the verdict on what a tool says of one."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from merger.frontend.source import InputError

HERE = Path(__file__).resolve().parent

Outcome = Literal["settled", "found", "undecided", "wrong", "failed"]


@dataclass(frozen=True, kw_only=True)
class Program:
    name: str
    sources: tuple[Path, ...]
    bugs: Mapping[int, str] = field(default_factory=dict, hash=False)
    """The kind on each line that has one."""
    arguments: tuple[str, ...] = ()
    """For `merger check` alone."""
    compiler_flags: tuple[str, ...] = ()
    """-I and -D, which every tool gets."""
    unwind: int | None = None

    @property
    def language(self) -> str:
        return "Python" if self.sources[0].suffix == ".py" else "C"

    def bound(self, flag: str, default: int) -> int:
        given = self.arguments
        return int(given[given.index(flag) + 1]) if flag in given else default


@dataclass(frozen=True)
class Fault:
    line: int
    function: str = ""


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What one tool made of one program. A count is None if the tool does not give it."""

    seconds: float
    peak_bytes: int
    faults: frozenset[Fault] = frozenset()
    complete: bool = False
    failure: str = ""
    """Why the tool gave no result, other than the time limit."""
    paths: int | None = None
    merged: int | None = None
    runs: int | None = None
    solver_calls: int | None = None
    search_seconds: float | None = None


def judge(program: Program, answer: Answer) -> Outcome:
    """Faults are matched by line, since the tools name their kinds differently."""
    reported, marked = {fault.line for fault in answer.faults}, set(program.bugs)
    if answer.failure:
        return "failed"
    if answer.complete:
        return "settled" if reported == marked else "wrong"
    if reported - marked:
        return "wrong"
    return "found" if marked and reported == marked else "undecided"


def read_program(path: Path) -> Program:
    try:
        text = path.read_text(errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None

    def setting(name: str) -> str:
        match = re.search(rf"^(?://|#) {name}: (.*)$", text, re.M)
        return match[1] if match else ""

    try:
        arguments = tuple(shlex.split(setting("args")))
        unwind = int(setting("unwind")) if setting("unwind") else None
    except ValueError as error:
        raise InputError(f"{path}: a bad `args:` or `unwind:` comment: {error}") from None
    marks = (re.search(r"(?://|#) bug: (\S+)", line) for line in text.split("\n"))
    return Program(
        name=f"{path.resolve().parent.name}/{path.name}",
        sources=(path.resolve(),),
        bugs={number: mark[1] for number, mark in enumerate(marks, 1) if mark},
        arguments=arguments,
        unwind=unwind,
    )


def programs_in(places: Sequence[Path]) -> list[Program]:
    """Each place is a program or a folder of them."""
    paths: dict[Path, None] = {}
    for place in places:
        if not place.exists():
            raise InputError(f"there is no file or folder {place}")
        within = sorted(place.iterdir()) if place.is_dir() else [place]
        if not (found := [path.resolve() for path in within if path.suffix in (".c", ".py")]):
            raise InputError(f"{place} holds no C or Python program")
        paths |= dict.fromkeys(found)
    return [read_program(path) for path in paths]
