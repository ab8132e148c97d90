"""What a check found, and its JSON form."""

from __future__ import annotations

import base64
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

SCHEMA = 1

Verdict = Literal["clean", "bugs", "incomplete"]


@dataclass(frozen=True)
class Value:
    """What one call of a source, such as `rand`, returned."""

    source: str
    value: int


@dataclass(frozen=True)
class Witness:
    """An input of the program: for C its stdin and its sources' results in call order."""

    stdin: bytes = b""
    values: tuple[Value, ...] = ()
    code: str | None = None
    """For Python: statements that make the failing call when run in the module's namespace."""

    def to_json(self) -> dict[str, Any]:
        if self.code is not None:
            return {"code": self.code}
        return {
            "stdin_base64": base64.b64encode(self.stdin).decode(),
            "values": [asdict(value) for value in self.values],
            "argv": [],
            "env": {},
        }


@dataclass(frozen=True)
class Frame:
    function: str
    file: str
    line: int


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One kind of fault at one place. `stack` runs from that place out to the entry function."""

    kind: str
    cwe: int
    file: str
    line: int
    column: int
    function: str
    message: str
    stack: tuple[Frame, ...]
    input: Witness
    confirmed: bool
    confirmation: str
    """How the finding was confirmed, or why it was not."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"input": self.input.to_json()}


@dataclass(frozen=True)
class Call:
    """One explored input of a Python function, and what the unmodified module made of it."""

    file: str
    module: str
    """The name to import, with `root` on `sys.path`."""
    root: str
    entry: str
    code: str
    """Statements for the module's namespace. The last is the call, perhaps in a `with` block."""
    returned: str | None
    """Source text of a value equal to the result, if there is such a text."""
    returned_type: str
    raised: str | None
    """The name of the exception's class."""
    branches: frozenset[int]


@dataclass(frozen=True)
class Paths:
    """Paths that ran to their end, that were pruned, and that were left at a bound."""

    completed: int = 0
    merged: int = 0
    cut: int = 0

    @property
    def total(self) -> int:
        return self.completed + self.merged + self.cut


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
    timed_out: bool = False
    interrupted: bool = False
    calls: tuple[Call, ...] = field(default=(), repr=False)
    """Filled under `Options.keep_calls`, and not a part of the JSON."""
    inputs: tuple[Witness, ...] = field(default=(), repr=False)
    """For C: inputs that together take every covered branch. Not a part of the JSON."""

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
            "checks": list(self.checks),
            "bounds": self.bounds,
            "unconfirmed": [finding.to_json() for finding in self.unconfirmed],
            "findings": [finding.to_json() for finding in self.findings],
            "paths": {"total": self.paths.total} | asdict(self.paths),
            "branches": {"covered": self.branches.covered, "total": self.branches.total},
            "seconds": {name: round(value, 3) for name, value in asdict(self.seconds).items()},
        }
