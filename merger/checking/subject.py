"""What a check asks of a program in some language, beyond what its search asks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Protocol

from merger.checking.options import Options
from merger.engine.settings import Settings
from merger.engine.target import Target
from merger.findings.finding import Finding
from merger.findings.survey import Survey


class Subject(Target, Protocol):
    """A target that can say what a search of it came to."""

    @property
    def findings(self) -> Mapping[int, Finding]:
        """By bug, candidates that did not replay included."""

    @property
    def confirm_seconds(self) -> float: ...

    def branch_numbers(self, goals: int) -> frozenset[int]:
        """The branches among `goals`. A branch has one number in all of a check's searches."""

    def survey(self, closed: int, deadline: float) -> Survey:
        """What a search that has ended with these goals closed has covered."""


def search_settings(options: Options, keep_tree: bool = False) -> Settings:
    return Settings(
        coverage=options.coverage,
        interpolation="core" if options.paper else options.interpolation,
        strategy="dfs" if options.paper else options.search,
        random_seed=options.random_seed,
        arrays=options.arrays,
        paper=options.paper,
        keep_tree=keep_tree,
    )
