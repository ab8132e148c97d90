"""Runs a search that keeps its tree, and hands it to the writers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from merger.checking import OnProgress, Source, explore
from merger.explain.c import describe
from merger.explain.dot import cfg_files
from merger.explain.exploration import Exploration
from merger.explain.listing import listing
from merger.explain.tree import tree_dot
from merger.options import Options
from merger.report import Report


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
    explored = explore(paths, options, progress, keep_tree=True)
    search = explored.search
    exploration = Exploration(describe(explored.target), search.root, search.open_goals)
    return Explanation(explored.report, exploration)
