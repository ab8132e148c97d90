"""What a check found, and its JSON form."""

from __future__ import annotations

import base64
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from merger.work import Work

SCHEMA = 1

Verdict = Literal["clean", "bugs", "incomplete"]


@dataclass(frozen=True)
class Value:
    """What one call of a source, such as `rand` or `recv`, gave."""

    source: str
    value: int | str
    """A floating-point value is text that `strtod` reads exactly."""
    data: bytes = b""
    """The bytes that the call delivered, if any. Then `value` is their number."""

    def to_json(self) -> dict[str, Any]:
        delivered = {"base64": _base64(self.data)} if self.data else {}
        return {"source": self.source, "value": self.value} | delivered


@dataclass(frozen=True)
class Witness:
    """An input of the program. For C, `values` are its sources' results in call order."""

    stdin: bytes = b""
    values: tuple[Value, ...] = ()
    code: str | None = None
    """For Python: statements that make the failing call when run in the module's namespace."""
    argv: tuple[bytes, ...] = ()
    """Without the program's name."""
    env: tuple[tuple[bytes, bytes], ...] = ()
    """Names and values. Every other variable is unset."""
    files: tuple[tuple[bytes, bytes], ...] = ()
    """Names, as the program spells them, and contents. Every other file is empty."""

    def to_json(self) -> dict[str, Any]:
        if self.code is not None:
            return {"code": self.code}
        return {
            "stdin_base64": _base64(self.stdin),
            "values": [value.to_json() for value in self.values],
            "argv": [as_text(argument) for argument in self.argv],
            "env": {as_text(name): as_text(value) for name, value in self.env},
            "files": {as_text(name): _base64(data) for name, data in self.files},
        }


def as_text(data: bytes) -> str:
    """A byte that is not part of valid UTF-8 becomes U+DC00 plus its value."""
    return data.decode(errors="surrogateescape")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


@dataclass(frozen=True)
class Frame:
    function: str
    file: str
    line: int


@dataclass(frozen=True)
class Turn:
    """One decision on a path. `words` say how it went, as in "`n > 9` is true"."""

    file: str
    line: int
    column: int
    function: str
    words: str


@dataclass(frozen=True)
class Occurrence:
    """A call or a return that a rule has seen. `words` give it with its values."""

    file: str
    line: int
    words: str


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
    call: str = ""
    """For C's `--entry`: the call that the input makes, in the program's terms."""
    path: tuple[Turn, ...] = ()
    """The decisions on watched values that lead to the fault, in order. At most 100."""
    rule: str = ""
    """For a violation of `--spec`: the rule's name."""
    sequence: tuple[Occurrence, ...] = ()
    """What the rule saw, in order, up to its violation. At most the last 100."""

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
    copied: frozenset[str] = frozenset()
    """The project's files and folders, by relative path, of which the check's runs got copies."""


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
class Place:
    """One branch. `side` says whether the condition holds on it."""

    file: str
    line: int
    column: int
    function: str
    side: bool
    covered: bool
    number: int
    """As in `Branches.taken`. The sides of one decision differ only in the lowest bit."""


@dataclass(frozen=True)
class Routine:
    """A function, with those of its lines that are known to have run, and known not to."""

    file: str
    line: int
    name: str
    entered: bool
    ran: frozenset[int]
    missed: frozenset[int]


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
    work: Work = field(default_factory=Work)
    """In the JSON only under `--stats`."""
    timed_out: bool = False
    interrupted: bool = False
    suppressed: tuple[Finding, ...] = ()
    """Those on a line whose comment says to ignore them."""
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
            "checks": list(self.checks),
            "bounds": self.bounds,
            "unconfirmed": [finding.to_json() for finding in self.unconfirmed],
            "suppressed": [finding.to_json() for finding in self.suppressed],
            "assumptions": list(self.assumptions),
            "findings": [finding.to_json() for finding in self.findings],
            "paths": {"total": self.paths.total} | asdict(self.paths),
            "branches": {"covered": self.branches.covered, "total": self.branches.total},
            "seconds": {name: round(value, 3) for name, value in asdict(self.seconds).items()},
        }
