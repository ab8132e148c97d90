"""The kinds of finding."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from merger import frontend
from merger.frontend.source import InputError


@dataclass(frozen=True)
class Kind:
    """`symptom` matches what the sanitizers or valgrind say of it, if they can say anything. If it
    is `elusive`, they can miss it: gcc may fold the operation away, or the access may land in
    another object."""

    name: str
    cwe: int
    symptom: str
    elusive: bool = False
    default: bool = True


VIOLATION = "spec-violation"
"""Of a rule of `--spec`. It is the one kind that C and Python share."""
_MEMORY = "overflow$|underflow|out of bounds|use-after|SEGV|BUS|unknown-crash|-param"

KINDS = {
    kind.name: kind
    for kind in (
        Kind("out-of-bounds-read", 125, _MEMORY, elusive=True),
        Kind("out-of-bounds-write", 787, _MEMORY, elusive=True),
        Kind("null-dereference", 476, "null pointer|SEGV"),
        Kind("use-after-free", 416, _MEMORY, elusive=True),
        Kind("use-after-scope", 562, _MEMORY, elusive=True),
        Kind("double-free", 415, "double-free"),
        Kind("invalid-free", 590, "attempting free|SEGV"),
        Kind("uninitialized-read", 457, "uninitialised", elusive=True),
        Kind("division-by-zero", 369, "division by zero|FPE", elusive=True),
        Kind("signed-overflow", 190, "cannot be represented|FPE", elusive=True),
        Kind("invalid-shift", 1335, "shift", elusive=True),
        Kind("overlapping-copy", 475, "-param-overlap", elusive=True),
        Kind("misaligned-access", 704, "misaligned address", elusive=True),
        Kind("float-cast-overflow", 681, "outside the range of representable", elusive=True),
        Kind("invalid-array-length", 1284, "variable length array bound", elusive=True),
        Kind("invalid-bool", 758, "not a valid value for type", elusive=True),
        Kind("pointer-overflow", 823, "", elusive=True),
        Kind("const-write", 471, "", elusive=True),
        Kind("missing-return", 758, "", elusive=True),
        Kind("assertion", 617, "assertion failed"),
        Kind("crash", 248, "SEGV|BUS|ILL|FPE|ABRT|stack-overflow|unreachable"),
        Kind("memory-leak", 401, "leak", elusive=True, default=False),
        Kind("infinite-loop", 835, "", default=False),
        Kind("unsigned-overflow", 190, "", elusive=True, default=False),
        Kind("lossy-conversion", 197, "", elusive=True, default=False),
        Kind("format-string", 134, _MEMORY, elusive=True, default=False),
        Kind("float-division-by-zero", 369, "division by zero", elusive=True, default=False),
    )
}


def _checkers() -> Iterator[Kind]:
    """They are read and not imported, since that would load the C front end."""
    for path in sorted(Path(frontend.__file__).parent.glob("c/checkers/[a-z]*.py")):
        if not (cwe := re.search(rb"CWE-(\d+)", path.read_bytes())):
            raise ValueError(f"the docstring of the checker {path} must name its CWE, as CWE-20")
        yield Kind(path.stem.replace("_", "-"), int(cwe[1]), "", elusive=True, default=False)


KINDS |= {kind.name: kind for kind in _checkers() if kind.name not in KINDS}
KINDS[VIOLATION] = Kind(VIOLATION, 573, "", default=False)


def selected(checks: Sequence[str], spec: str | None = None) -> tuple[str, ...]:
    """A specification brings its own kind, which `all` leaves out."""
    groups = {name: {name} for name in KINDS}
    groups["all"] = KINDS.keys() - {VIOLATION}
    groups["default"] = {kind.name for kind in KINDS.values() if kind.default}
    if unknown := [name for name in checks if name not in groups]:
        choices = ", ".join(["default", "all", *KINDS])
        raise InputError(f"unknown check {unknown[0]!r}; choose from {choices}")
    chosen = {kind for name in checks for kind in groups[name]}
    if not chosen:
        raise InputError("no check is selected")
    return tuple(name for name in KINDS if name in chosen or (name == VIOLATION and spec))


def goal_kind(kind: str, rule: str) -> str:
    """To a search, each rule of a specification is a kind of its own."""
    return f"{kind}: {rule}" if rule else kind


def kind_and_rule(goal_kind: str) -> tuple[str, str]:
    """Any other kind stays whole, since the name of a Python exception may hold anything."""
    kind, _, rule = goal_kind.partition(": ")
    return (kind, rule) if kind == VIOLATION else (goal_kind, "")
