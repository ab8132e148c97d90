"""A library with its harness, and the known bug that it may have."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from merger.frontend.source import InputError

MEMORY_ERROR = "memory-error"
"""The kind of any of ASan's reports on an access, whose names do not map onto merger's."""


@dataclass(frozen=True)
class Fault:
    """The place is the innermost one in the subject's own files."""

    kind: str
    file: str
    line: int
    function: str

    def __str__(self) -> str:
        return f"{self.kind} in {self.function} at {self.file}:{self.line}"


@dataclass(frozen=True)
class Bug:
    file: str
    functions: list[str]
    kinds: list[str]
    lines: list[int]
    """Empty for any line. They tell the bug from another one in the same function."""

    def is_shown_by(self, fault: Fault) -> bool:
        return (
            fault.kind in (*self.kinds, MEMORY_ERROR)
            and os.path.normpath(fault.file) == self.file
            and fault.function in self.functions
            and (not self.lines or fault.line in self.lines)
        )


@dataclass(frozen=True)
class Subject:
    folder: Path
    arguments: list[str]
    bug: Bug | None

    @property
    def name(self) -> str:
        return self.folder.name

    def copy_to(self, folder: Path) -> None:
        answers = shutil.ignore_patterns("bug", "proof")
        shutil.copytree(self.folder, folder, ignore=answers, dirs_exist_ok=True)


def read_subject(folder: Path) -> Subject:
    arguments, bug = shlex.split((folder / "arguments").read_text()), folder / "bug"
    return Subject(folder.resolve(), arguments, _read_bug(bug) if bug.exists() else None)


def _read_bug(path: Path) -> Bug:
    fields = dict(re.findall(r"^(\w+): *(.*\S)", path.read_text(), re.MULTILINE))
    try:
        lines = [int(line) for line in fields.get("lines", "").split()]
        return Bug(fields["file"], fields["functions"].split(), fields["kinds"].split(), lines)
    except (KeyError, ValueError):
        raise InputError(f"{path} needs file, functions and kinds; lines are numbers") from None
