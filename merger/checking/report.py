"""What a check found, and its JSON form."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from merger.checking.work import Work
from merger.findings.finding import Call, Finding, Witness
from merger.findings.joined import Joined
from merger.findings.native import Native
from merger.findings.survey import Place, Routine

SCHEMA = 1

Verdict = Literal["clean", "bugs", "incomplete"]
STATUS = {"clean": 0, "bugs": 1, "bad input": 2, "incomplete": 3, "internal error": 4}
"""The exit status of a command."""


@dataclass(frozen=True)
class Paths:
    """Paths that ran to their end, that were pruned, and that were left at a bound."""

    completed: int = 0
    merged: int = 0
    cut: int = 0

    @property
    def total(self) -> int:
        return self.completed + self.merged + self.cut

    def __add__(self, other: Paths) -> Paths:
        completed = self.completed + other.completed
        return Paths(completed, self.merged + other.merged, self.cut + other.cut)


@dataclass(frozen=True)
class Branches:
    """Each side of a decision is one branch."""

    covered: int = 0
    total: int = 0
    taken: frozenset[int] = field(default=frozenset(), repr=False)
    """Which ones were covered, numbered the same in every check of one program."""


@dataclass(frozen=True)
class Seconds:
    """`solver` is a part of `explore`; `build`, `explore` and `confirm` do not overlap."""

    total: float = 0.0
    build: float = 0.0
    explore: float = 0.0
    solver: float = 0.0
    confirm: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Progress:
    """The state of a search that is still running."""

    paths: Paths
    branches: Branches
    findings: int
    seconds: float
    native_runs: int = 0
    since_new_branch: float = 0.0
    """In seconds."""
    entries_done: int = 0
    """Of the `entries` of a Python target: those that have had a turn."""
    entries: int = 0


Ending = Literal["clean", "bugs", "doubtful", "incomplete", "refused", "not started"]


@dataclass(frozen=True, kw_only=True)
class EntryReport:
    """What came of one entry of a Python target."""

    module: str
    name: str
    file: str
    verdict: Ending
    reason: str = ""
    """The first reason why its search was not exhaustive, or why there was none."""
    findings: tuple[str, ...] = ()
    """Those that it leads to, each as `file:line: kind`. Other entries may lead there too."""
    seconds: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Report:
    findings: tuple[Finding, ...]
    unconfirmed: tuple[Finding, ...]
    incomplete_because: tuple[str, ...]
    coverage: str
    checks: tuple[str, ...]
    """The kinds that were looked for."""
    bounds: dict[str, int]
    paths: Paths
    branches: Branches
    seconds: Seconds
    work: Work = field(default_factory=Work)
    """In the JSON only under `--stats`."""
    native: Native = field(default_factory=Native)
    joined: Joined = field(default_factory=Joined)
    paper: bool = False
    """Whether the search was the published algorithm."""
    timed_out: bool = False
    interrupted: bool = False
    suppressed: tuple[Finding, ...] = ()
    """Those on a line whose comment says to ignore them."""
    unproved: tuple[Finding, ...] = ()
    """Those that replay, but from a state that no caller may be able to bring about."""
    doubtful: tuple[Finding, ...] = ()
    """Those that replay, but in which a maintainer may see no bug."""
    entries: tuple[EntryReport, ...] = ()
    """For Python."""
    unimported: tuple[str, ...] = ()
    """The files of a Python package that were left out, because importing them fails."""
    assumptions: tuple[str, ...] = ()
    """What a harness takes for granted about its inputs."""
    calls: tuple[Call, ...] = field(default=(), repr=False)
    """Filled under `Options.keep_calls`, and not a part of the JSON."""
    inputs: tuple[Witness, ...] = field(default=(), repr=False)
    """For C: inputs that together take every covered branch. Not a part of the JSON."""
    places: tuple[Place, ...] = field(default=(), repr=False)
    """Every branch that `branches` counts. Not a part of the JSON."""
    routines: tuple[Routine, ...] = field(default=(), repr=False)
    """Filled under `Options.keep_lines`, and not a part of the JSON."""

    @property
    def complete(self) -> bool:
        return not self.incomplete_because

    @property
    def verdict(self) -> Verdict:
        if self.findings:
            return "bugs"
        return "clean" if self.complete else "incomplete"

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "verdict": self.verdict,
            "complete": self.complete,
            "incomplete_because": list(self.incomplete_because),
            "coverage": self.coverage,
            "paper": self.paper,
            "checks": list(self.checks),
            "bounds": self.bounds,
            "unconfirmed": [finding.to_json() for finding in self.unconfirmed],
            "unproved": [finding.to_json() for finding in self.unproved],
            "doubtful": [finding.to_json() for finding in self.doubtful],
            "suppressed": [finding.to_json() for finding in self.suppressed],
            "assumptions": list(self.assumptions),
            "findings": [finding.to_json() for finding in self.findings],
            "entries": list(map(asdict, self.entries)),
            "unimported": list(self.unimported),
            "paths": {"total": self.paths.total} | asdict(self.paths),
            "native": self.native.to_json(),
            "joined": self.joined.to_json(),
            "branches": {"covered": self.branches.covered, "total": self.branches.total},
            "seconds": {name: round(value, 3) for name, value in asdict(self.seconds).items()},
        }
