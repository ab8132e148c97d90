"""Benchmark programs, each with its ground truth.

A stored batch knows a case by a digest of its `repr`. So it is refused as changed if a class or a
field of a case, or of its truth, gets another name.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from merger.checking.options import Options
from merger.juliet.expected import Marked, Verdict
from merger.juliet.needs import with_headers, with_modules
from merger.juliet.python import Returns
from merger.juliet.scoring import BadHalf


@dataclass(frozen=True)
class Flags:
    """A case's own flags: more source files, and options by name, with a Path for each path."""

    files: tuple[Path, ...] = ()
    settings: tuple[tuple[str, object], ...] = ()

    def paths(self, name: str) -> tuple[Path, ...]:
        value = dict(self.settings).get(name, ())
        return value if isinstance(value, tuple) else (Path(str(value)),)


FlagParser = Callable[[Sequence[str], Path], Flags]
"""Reads words for the language of a source file, and relative to its folder. Raises ValueError."""


@dataclass(frozen=True, kw_only=True)
class _Named:
    """The cases of a family hold one fault in different variants, or lie in one folder."""

    name: str
    cwe: int = 0
    family: str
    variant: str = ""


@dataclass(frozen=True, kw_only=True)
class Case(_Named):
    """A C program in Juliet's layout."""

    sources: tuple[Path, ...]
    include_dirs: tuple[Path, ...]
    defines: tuple[str, ...]
    truth: BadHalf
    halves: tuple[str, str] = ("OMITGOOD", "OMITBAD")
    """The macros that leave only the bad half, and only the good one."""

    in_python: ClassVar[bool] = False

    def needs(self) -> list[Path]:
        return with_headers(self.sources, self.include_dirs)

    def options(self, batch: Options) -> Options:
        return replace(
            batch,
            checks=(*batch.checks, *self.truth.kinds),
            include_dirs=tuple(map(str, self.include_dirs)),
            defines=self.defines,
            fail_allocations=bool(self.truth.labelled and self.truth.labelled.fail_allocations),
        )


@dataclass(frozen=True, kw_only=True)
class Program(_Named):
    """A case that brings its own flags and its own answer."""

    sources: tuple[Path, ...]
    """C files, or one Python file."""
    entry: str = ""
    """For Python: the function to check, if not the whole module."""
    flags: Flags = Flags()
    required: tuple[Path, ...] = ()
    """Files and folders that it needs though nothing in its text says so."""
    truth: Marked | Verdict

    @property
    def in_python(self) -> bool:
        return self.sources[0].suffix == ".py"

    def needs(self) -> list[Path]:
        if self.in_python:
            code = with_modules(self.sources[0])
        else:
            code = with_headers(self.sources, self.flags.paths("include_dirs"))
        named = (p for name in ("seeds", "spec", "library_dirs") for p in self.flags.paths(name))
        return list(dict.fromkeys((*code, *filter(os.path.exists, named), *self.required)))

    def options(self, batch: Options) -> Options:
        """Its own flags win over those of the batch."""
        return replace(batch, **dict(map_paths(self.flags.settings, str)))

    def strict(self) -> Program:
        """The same case, in which a search that falls short does not pass."""
        if isinstance(self.truth, Marked):
            return replace(self, truth=replace(self.truth, lenient=False))
        return self


@dataclass(frozen=True, kw_only=True)
class PythonCase(_Named):
    """A file in the style of PyExZ3's tests."""

    file: Path
    entry: str
    truth: Returns

    in_python: ClassVar[bool] = True

    def needs(self) -> list[Path]:
        return with_modules(self.file)


AnyCase = Case | Program | PythonCase


@dataclass(frozen=True)
class Skipped:
    """Something that looks like a case and cannot be scored."""

    name: str
    reason: str


def map_paths(value: Any, change: Callable[[Path], object]) -> Any:
    """A copy of a case, or of a part of one, with each path in it changed."""
    if isinstance(value, tuple):
        return tuple(map_paths(item, change) for item in value)
    if is_dataclass(type(value)):
        return replace(value, **{name: map_paths(v, change) for name, v in vars(value).items()})
    return change(value) if isinstance(value, Path) else value
