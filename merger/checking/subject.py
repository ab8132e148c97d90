"""What a check asks of a program in some language, beyond what its search asks."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

from merger.checking.options import Options
from merger.engine.settings import Settings
from merger.engine.strategies.stopping import Stopping
from merger.engine.target import Target
from merger.findings.finding import Finding
from merger.findings.survey import Survey
from merger.frontend.source import InputError

if TYPE_CHECKING:
    from merger.engine.joining.whole import Joinable


class Subject(Target, Protocol):
    """A target that can say what a search of it came to."""

    @property
    def findings(self) -> Mapping[int, Finding]:
        """By bug, candidates that did not replay included."""

    @property
    def confirm_seconds(self) -> float: ...

    def joinable(self, stopping: Stopping) -> Joinable | None:
        """The program as joining sees it, unless that cannot help."""

    def branch_numbers(self, goals: int) -> frozenset[int]:
        """The branches among `goals`. A branch has one number in all of a check's searches."""

    def survey(self, closed: int, deadline: float) -> Survey:
        """What a search that has ended with these goals closed has covered."""


def search_settings(options: Options, keep_tree: bool = False) -> Settings:
    if folder := options.emit_smt:
        try:
            os.makedirs(folder, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise InputError(f"cannot write queries to {folder}: {error.strerror}") from None
    return Settings(
        coverage=options.coverage,
        interpolation="core" if options.paper else options.interpolation,
        strategy="dfs" if options.paper else options.search,
        random_seed=options.random_seed,
        arrays=options.arrays,
        paper=options.paper,
        join=options.joins,
        emit_smt=options.emit_smt,
        keep_tree=keep_tree,
    )
