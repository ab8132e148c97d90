"""A benchmark program and its ground truth, whatever kind of suite it comes from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Protocol

from merger.frontend.source import InputError
from merger.juliet.faults import Fault
from merger.juliet.needs import with_headers

Place = Callable[[Path], Path]
"""Says where a file or a folder is after a move that keeps the shape of the tree."""


class SuiteError(InputError):
    """A suite cannot be read. The message names the cause."""


class Frame(Protocol):
    @property
    def function(self) -> str: ...

    @property
    def file(self) -> str: ...

    @property
    def line(self) -> int: ...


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
    """Findings in faulty code, but not the fault that was planted there."""
    found_instead: bool = False
    """Whether the label is wrong, and the fault that is really there was found."""
    false_alarm_kinds: tuple[str, ...] = ()


class Truth(Protocol):
    """What a suite says is wrong with one case."""

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of finding that fit the fault; empty if there is none that does."""

    @property
    def real(self) -> Fault | None:
        """The fault that is really there, whatever the label says."""

    @property
    def fail_allocations(self) -> bool: ...

    def score(self, findings: Iterable[Finding]) -> Score: ...

    def moved(self, place: Place) -> Truth: ...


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
    halves: tuple[str, str] = ("OMITGOOD", "OMITBAD")
    """The macros that leave only the bad half, and only the good one."""

    in_python: ClassVar[bool] = False

    def needs(self) -> tuple[Path, ...]:
        return tuple(with_headers(self.sources, self.include_dirs))

    def moved(self, place: Place) -> Case:
        return replace(
            self,
            sources=tuple(map(place, self.sources)),
            include_dirs=tuple(map(place, self.include_dirs)),
            truth=self.truth.moved(place),
        )
