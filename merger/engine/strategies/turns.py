"""Divides work among several ways of searching, by the progress that each has made."""

from __future__ import annotations

from dataclasses import dataclass

from merger.engine import tuning


@dataclass
class _Account:
    spent: float = 0.0
    useful: float = 0.0
    """What it had spent at its last progress."""
    debt: float = 0.0


class Turns:
    """Stride scheduling: work adds to a debt, the less the greater its weight, and the least debt
    comes next. A weight falls with the square of the share of the work that has led to progress.
    Work is in seconds, but counted, so that a check repeats."""

    def __init__(self, weights: dict[str, tuple[float, float]]) -> None:
        self.weights = weights
        """For each name: while it makes progress, and at the least. They may be replaced."""
        self._accounts = {name: _Account() for name in weights}

    @property
    def next(self) -> str:
        return min(self._accounts, key=lambda name: self._accounts[name].debt)

    def spent(self, name: str) -> float:
        return self._accounts[name].spent

    def charge(self, name: str, work: float, has_progressed: bool = False) -> None:
        account, (most, least) = self._accounts[name], self.weights[name]
        account.spent += work
        account.useful = account.spent if has_progressed else account.useful
        share = (account.useful + tuning.FREE_TRIAL) / (account.spent + tuning.FREE_TRIAL)
        account.debt += work / max(least, most * share**2)

    def favour(self, name: str, debt: float) -> None:
        self._accounts[name].debt -= debt

    def level(self) -> None:
        for account in self._accounts.values():
            account.debt = 0.0
