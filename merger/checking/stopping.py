"""The conditions beside the time limit on which a check stops early. Each gives its reason."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from merger.checking.options import Options
from merger.checking.report import Branches
from merger.findings.finding import Finding


@dataclass(frozen=True)
class StopConditions:
    options: Options
    is_ignored: Callable[[Finding], bool]

    def __bool__(self) -> bool:
        options = self.options
        return bool(options.max_paths or options.max_findings or options.coverage_target)

    def by_paths(self, paths: int) -> str | None:
        most = self.options.max_paths
        return f"the search stopped at --max-paths {most}" if most and paths >= most else None

    def by_findings(self, candidates: Iterable[Finding]) -> str | None:
        most = self.options.max_findings
        if most and sum(f.counts and not self.is_ignored(f) for f in candidates) >= most:
            return f"the search stopped at --max-findings {most}"
        return None

    def by_coverage(self, branches: Branches) -> str | None:
        target = self.options.coverage_target
        if target and branches.total and 100 * branches.covered >= target * branches.total:
            return f"the search stopped at --coverage-target {target:g}"
        return None
