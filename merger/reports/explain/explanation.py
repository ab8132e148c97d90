"""Runs a search that keeps its tree, and hands it to the writers."""

from __future__ import annotations

import os
from collections.abc import Sequence

from merger.checking.api import Source, explore
from merger.checking.languages import language_of
from merger.checking.options import Options
from merger.checking.report import Report
from merger.checking.running import OnProgress
from merger.engine.search import Search
from merger.frontend.source import InputError
from merger.reports.explain.description import Program
from merger.reports.explain.dot import cfg_files, tree_dot
from merger.reports.explain.listing import listing
from merger.reports.explain.snapshot import Snapshot
from merger.reports.explain.wording import Wording


class Explanation:
    def __init__(self, report: Report, search: Search, program: Program) -> None:
        self.report, self._search = report, search
        self._wording = Wording(program, search.goals.guarded)

    def listing(self) -> str:
        return listing(
            Snapshot().finish(self._search).root, self._wording, self.report.joined.branches
        )

    def graphs(self) -> dict[str, str]:
        """DOT text by file name."""
        tree = tree_dot(Snapshot().finish(self._search).root, self._wording)
        return {"tree.dot": tree, **cfg_files(self._wording.program.functions)}


def explain(
    paths: Sequence[Source], options: Options, *, progress: OnProgress | None = None
) -> Explanation:
    """The same search as `check`, with the same errors and limits."""
    targets = [os.fspath(path) for path in paths]
    if language_of(targets) == "C":
        from merger.reports.explain import c

        explored = explore(targets, options, progress, keep_tree=True)
        return Explanation(explored.report, explored.search, c.describe(explored.target))

    from merger.reports.explain import python

    file, _, entry = (target := targets[0]).rpartition(":")
    if options.script:
        raise InputError("explain shows one function, so it does not take --script")
    if os.path.exists(target) or not file.endswith(".py") or not entry:
        raise InputError(f"explain shows one function; name it as module.py:function, not {target}")
    explored = explore(targets, options, progress, keep_tree=True)
    program = python.describe(explored.target, explored.search.tree.root, file, entry)
    return Explanation(explored.report, explored.search, program)
