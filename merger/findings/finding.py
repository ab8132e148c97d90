"""A fault, the input that causes it, and the way there."""

from __future__ import annotations

import base64
from collections.abc import Hashable
from dataclasses import asdict, dataclass
from typing import Any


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


def replay_seconds(run_timeout: float) -> float:
    """For confirming a finding. The sanitizers and valgrind are slow, also to start."""
    return max(5.0, 5 * run_timeout)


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
    unproved: str = ""
    """For C's `--entry`: why no caller may be able to cause this fault, although it replays."""
    doubt: str = ""
    """For Python: why a maintainer may see no bug in this exception, although it replays."""

    @property
    def counts(self) -> bool:
        """Whether it makes the verdict `bugs`."""
        return self.confirmed and not self.unproved and not self.doubt

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"input": self.input.to_json()}


UNTRIED = "merger could not repeat it under other circumstances in time"
"""Why a call gets no test that runs."""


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

    @property
    def outcome(self) -> Hashable:
        return self.module, self.entry, self.raised

    @property
    def goals(self) -> set[Hashable]:
        """What a test of it would cover."""
        return {self.outcome, *self.branches}
