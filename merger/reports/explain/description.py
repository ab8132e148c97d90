"""What the writers need to know of a program, whatever its language."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from merger.engine.tree import Fork
from merger.findings.finding import Finding
from merger.reports.explain.notation import Notation

if TYPE_CHECKING:
    import networkx as nx

Role = Literal["input", "decision", "check", "assignment"]
"""Why a line is a breakpoint location."""
ROLES: tuple[Role, ...] = get_args(Role)

Line = tuple[str, int]
"""A file and a line number."""


@dataclass(frozen=True)
class Step:
    line: int
    text: str
    breakpoint: bool


@dataclass(frozen=True)
class Function:
    """The nodes of `cfg` are numbers, and each has `steps`, a sequence of Step.

    An edge may have `steps` too. One that leaves a decision has `taken`, a bool, and `watched`,
    which says that it leads to a branch node.
    """

    name: str
    file: str
    lines: range
    cfg: nx.DiGraph[int]


@dataclass(frozen=True)
class Branch:
    """One side of a decision: a place where paths can merge."""

    decision: Line
    begins: Line
    condition: str
    opposite: str
    """The condition of the other side."""


@dataclass(frozen=True)
class Program:
    functions: Sequence[Function]
    breakpoints: Mapping[Line, Set[Role]]
    branches: Mapping[Hashable, Branch]
    """By `Fork.location`, in the order in which those on one line are to be listed."""
    notation: Notation
    branch_goals: int
    findings: Mapping[int, Finding]
    """By goal bit. Candidates that did not replay are among them."""
    glossary: Mapping[str, str]
    """Lines for the legend, each by the text in a formula that calls for it."""
    unlisted: Callable[[str], Branch] | None = None
    """Stands for the branches that are not in `branches`, given a `Fork.where`. They lie in code
    that is not shown, so their formulas are not shown either."""

    def branch(self, fork: Fork) -> Branch:
        if fork.location in self.branches:
            return self.branches[fork.location]
        assert self.unlisted
        return self.unlisted(fork.where)


def line_of(where: str) -> Line | None:
    """Of a `Fork.where`. None while the entry's inputs are being made."""
    file, _, line = where.rpartition(":")
    return (file, int(line)) if line.isdecimal() else None
