"""What a search is after: a bit for each branch to cover, and for each bug that may be there."""

from __future__ import annotations

from collections.abc import Callable


class Goals:
    """Anything may close a goal: a run, a replay, a seed or another executor. That retires the
    goal's guards in every merge formula at once, since a guard counts only while an owner is open.

    A target may number more goals as it meets them, so it is the closed ones that are kept.
    """

    def __init__(
        self, coverage: str, branches: Callable[[], int], is_checked: Callable[[int], bool]
    ) -> None:
        self._coverage, self.branches, self.is_checked = coverage, branches, is_checked
        self.closed = 0
        self.refuted = 0
        """Those that no run can reach. They need no guards either."""

    def close(self, goals: int) -> None:
        self.closed |= goals

    def refute(self, goals: int) -> None:
        self.refuted |= goals & ~self.closed

    def is_open(self, goal: int) -> bool:
        return not goal & self.closed

    @property
    def guarded(self) -> int:
        """The open goals that merging must keep within reach, at this coverage level."""
        unsettled = ~(self.closed | self.refuted)
        if self._coverage == "branch":
            return self.branches() & unsettled
        return 0 if self._coverage == "path" else unsettled
