"""What searches have come to. Those of one program can be added, also across processes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass, field, replace
from typing import TYPE_CHECKING

from merger.checking.report import Branches, Paths, Seconds
from merger.checking.work import Work
from merger.findings.finding import Finding
from merger.findings.joined import Joined
from merger.findings.native import Native
from merger.findings.survey import Survey

if TYPE_CHECKING:
    from merger.checking.subject import Subject
    from merger.engine.search import Search

Key = tuple[str, int, str, str]
Judge = Callable[[Finding], Finding]


def key_of(finding: Finding) -> Key:
    """One kind at one place is one finding, from however many entries it is reached."""
    return finding.file, finding.line, finding.kind, finding.rule


def strongest(findings: Iterable[Finding]) -> dict[Key, Finding]:
    """Of equals, the last."""
    return {key_of(f): f for f in sorted(findings, key=lambda f: (f.confirmed, f.counts))}


@dataclass(frozen=True)
class Tally:
    """The part that is also counted while a search runs."""

    paths: Paths = field(default_factory=Paths)
    branches: frozenset[int] = frozenset()
    taken: frozenset[int] = frozenset()
    findings: Mapping[Key, Finding] = field(default_factory=dict)

    @staticmethod
    def of(search: Search, target: Subject, judge: Judge) -> Tally:
        paths = search.statistics.paths
        return Tally(
            Paths(paths["completed"], paths["merged"], paths["cut"]),
            target.branch_numbers(target.branch_goals),
            target.branch_numbers(search.goals.closed),
            strongest(map(judge, target.findings.values())),
        )

    def __add__(self, later: Tally) -> Tally:
        return Tally(
            self.paths + later.paths,
            self.branches | later.branches,
            self.taken | later.taken,
            strongest([*later.findings.values(), *self.findings.values()]),
        )

    @property
    def coverage(self) -> Branches:
        return Branches(len(self.taken), len(self.branches), self.taken)


@dataclass(frozen=True)
class Results:
    tally: Tally = field(default_factory=Tally)
    seconds: Seconds = field(default_factory=Seconds)
    work: Work = field(default_factory=Work)
    survey: Survey = field(default_factory=Survey)
    joined: Joined = field(default_factory=Joined)
    native: Native = field(default_factory=Native)

    def __add__(self, later: Results) -> Results:
        seconds = zip(astuple(self.seconds), astuple(later.seconds), strict=True)
        return Results(
            self.tally + later.tally,
            Seconds(*map(sum, seconds)),
            self.work + later.work,
            self.survey | later.survey,
            self.joined + later.joined,
            _both(self.native, later.native),
        )


def _both(first: Native, second: Native) -> Native:
    return replace(
        first if first.runs else second,
        runs=first.runs + second.runs,
        seconds=first.seconds + second.seconds,
        notes=tuple(dict.fromkeys(first.notes + second.notes)),
    )
