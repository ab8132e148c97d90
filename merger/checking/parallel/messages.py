"""What the selector and an executor say to each other. Both run the same version of merger."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from merger.checking.options import Options
from merger.checking.parallel.relocation import FileBundle
from merger.checking.parallel.subject import Project
from merger.checking.work import Work
from merger.engine.assumptions import Assumptions
from merger.engine.parallel.leaves import Checkpoint, Mark
from merger.engine.parallel.portable import NamedGoals
from merger.engine.strategies.bounds import Level
from merger.engine.tree import Outcome
from merger.findings.finding import Finding

_NO_GOALS, _NO_LEVEL = NamedGoals(0, (), False), Level(0, 0)


@dataclass(frozen=True)
class Effort:
    work: Work = field(default_factory=Work)
    solver_seconds: float = 0.0
    confirm_seconds: float = 0.0
    phases: Mapping[str, float] = field(default_factory=dict)
    """Seconds, if they were asked for."""

    def __add__(self, other: Effort) -> Effort:
        names = {**self.phases, **other.phases}
        return Effort(
            self.work + other.work,
            self.solver_seconds + other.solver_seconds,
            self.confirm_seconds + other.confirm_seconds,
            {name: self.phases.get(name, 0) + other.phases.get(name, 0) for name in names},
        )


# From the selector


@dataclass(frozen=True)
class Brief:
    """The first message."""

    project: Project
    options: Options
    sampled: bool
    bundle: FileBundle | None


@dataclass(frozen=True)
class Begin:
    search: int
    seconds: float
    longest_timeout: float


@dataclass(frozen=True)
class News:
    """The formulas may rely on these goals being closed."""

    closed: NamedGoals
    level: Level
    formulas: tuple[bytes, ...]
    shunned: frozenset[Mark] | None
    """The nodes not to visit. From the first loss on, every other visit is announced."""


@dataclass(frozen=True)
class Take:
    leaves: bytes


@dataclass(frozen=True)
class Give:
    count: int


@dataclass(frozen=True)
class Allow:
    """Under --max-paths: how many paths it may end in all. Going idle forfeits the rest."""

    paths: int


@dataclass(frozen=True)
class Deepen:
    pass


@dataclass(frozen=True)
class Stop:
    search: int


Order = Take | Give | Allow | Deepen
"""These are counted, so that an update can say which of them it answers."""

# From an executor


@dataclass(frozen=True)
class Ready:
    search: int
    outline: str
    dialect: int


@dataclass(frozen=True)
class Visiting:
    search: int
    mark: Mark


@dataclass(frozen=True)
class Update:
    """Counts are totals. Findings, gaps, samples and formulas are those since the last update."""

    search: int
    state: Literal["busy", "idle", "stopped"] = "idle"
    orders: int = 0
    paths: Counter[Outcome] = field(default_factory=Counter)
    effort: Effort = field(default_factory=Effort)
    level: Level = _NO_LEVEL
    closed: NamedGoals = _NO_GOALS
    findings: tuple[tuple[NamedGoals, Finding], ...] = ()
    gaps: tuple[str, ...] = ()
    assumptions: Assumptions = field(default_factory=Assumptions)
    cuts: tuple[str, ...] = ()
    """Why leaves wait for a higher level. Empty while it is busy."""
    samples: tuple[Any, ...] = ()
    formulas: bytes | None = None
    leaves: int = 0
    """How many it could begin now."""
    checkpoint: Checkpoint | None = None
    gift: bytes | None = None
    """Comes with a checkpoint that lacks it."""


@dataclass(frozen=True)
class Failed:
    """The last message. `refused` is for bad input, `lost` for a tool that died."""

    how: Literal["refused", "lost", "broken"]
    cause: str
