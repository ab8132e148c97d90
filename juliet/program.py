"""A case that brings its own flags and its own answer."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from merger.juliet.case import Place
from merger.juliet.expected import Marked, Verdict
from merger.juliet.needs import with_headers, with_modules


@dataclass(frozen=True)
class Flags:
    """A case's own flags: more source files, and options by name, with a Path for each path."""

    files: tuple[Path, ...] = ()
    settings: tuple[tuple[str, object], ...] = ()

    def paths(self, name: str) -> tuple[Path, ...]:
        value = dict(self.settings).get(name, ())
        return value if isinstance(value, tuple) else (Path(str(value)),)

    def moved(self, place: Place) -> Flags:
        def move(value: object) -> object:
            if isinstance(value, tuple):
                return tuple(map(move, value))
            return place(value) if isinstance(value, Path) else value

        settings = tuple((name, move(value)) for name, value in self.settings)
        return Flags(tuple(map(place, self.files)), settings)


class Checker(Protocol):
    """What reading a suite needs to know of the tool that is to check it."""

    @property
    def cwes(self) -> Mapping[str, int]:
        """Each kind of finding in C, with its CWE."""

    def flags(self, words: Sequence[str], source: Path) -> Flags:
        """For the language of `source`, and relative to its folder. Raises ValueError."""


@dataclass(frozen=True, kw_only=True)
class Program:
    name: str
    cwe: int
    """0 if there is none."""
    family: str
    variant: str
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

    def needs(self) -> tuple[Path, ...]:
        if self.in_python:
            code = with_modules(self.sources[0])
        else:
            code = with_headers(self.sources, self.flags.paths("include_dirs"))
        named = (p for name in ("seeds", "spec", "library_dirs") for p in self.flags.paths(name))
        return tuple(dict.fromkeys((*code, *filter(os.path.exists, named), *self.required)))

    def moved(self, place: Place) -> Program:
        return replace(
            self,
            sources=tuple(map(place, self.sources)),
            flags=self.flags.moved(place),
            required=tuple(map(place, self.required)),
            truth=self.truth.moved(place),
        )


@dataclass(frozen=True)
class Skipped:
    """Something that looks like a case and cannot be scored."""

    name: str
    reason: str
