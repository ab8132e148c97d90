"""A benchmark program and its ground truth, whatever kind of suite it comes from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


class SuiteError(Exception):
    """A suite cannot be read. The message names the cause."""


class Frame(Protocol):
    @property
    def function(self) -> str: ...


class Finding(Protocol):
    """What scoring needs to know of a confirmed finding. `stack` starts at the fault."""

    @property
    def kind(self) -> str: ...

    @property
    def stack(self) -> Sequence[Frame]: ...


@dataclass(frozen=True, kw_only=True)
class Score:
    found: bool
    false_alarms: int
    other_findings: int
    """Findings in faulty code, but not of the kind that was planted there."""


class Truth(Protocol):
    """What a suite says is wrong with one case."""

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of finding that fit the fault; empty if there is none that does."""

    def score(self, findings: Iterable[Finding]) -> Score: ...


@dataclass(frozen=True, kw_only=True)
class Case:
    """One program. The cases of a family hold the same fault in different flow variants."""

    name: str
    cwe: int
    family: str
    variant: str
    sources: tuple[Path, ...]
    include_dirs: tuple[Path, ...]
    defines: tuple[str, ...]
    truth: Truth
