"""Runs a search that keeps its tree, and hands it to the writers."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

from merger.checking.api import OnProgress, Source, explore
from merger.checking.languages import language_of
from merger.checking.options import Options
from merger.checking.report import Report
from merger.frontend.source import InputError
from merger.reports.explain.dot import cfg_files
from merger.reports.explain.exploration import Exploration
from merger.reports.explain.listing import listing
from merger.reports.explain.tree import tree_dot


@dataclass(frozen=True)
class Explanation:
    report: Report
    _exploration: Exploration

    def listing(self) -> str:
        return listing(self._exploration)

    def graphs(self) -> dict[str, str]:
        """DOT text by file name."""
        functions = self._exploration.program.functions
        return {"tree.dot": tree_dot(self._exploration), **cfg_files(functions)}


def explain(
    paths: Sequence[Source], options: Options, *, progress: OnProgress | None = None
) -> Explanation:
    """The same search as `check`, with the same errors and limits."""
    targets = [os.fspath(path) for path in paths]
    if language_of(targets) == "Python":
        return _explain_python(targets[0], options, progress)

    from merger.reports.explain.c import describe

    explored = explore(paths, options, progress, keep_tree=True)
    search = explored.search
    exploration = Exploration(describe(explored.target), search.root, search.open_goals)
    return Explanation(explored.report, exploration)


def _explain_python(target: str, options: Options, progress: OnProgress | None) -> Explanation:
    from merger.checking.python import checking
    from merger.reports.explain.python import describe

    file, _, entry = target.rpartition(":")
    if options.script:
        raise InputError("explain shows one function, so it does not take --script")
    if os.path.exists(target) or not file.endswith(".py") or not entry:
        raise InputError(f"explain shows one function; name it as module.py:function, not {target}")
    explored = checking.explore(target, options, progress, keep_tree=True)
    search = explored.search
    program = describe(explored.target, search.root, file, entry)
    return Explanation(explored.report, Exploration(program, search.root, search.open_goals))
