"""Notices when assumptions leave nothing to check, so that an empty search passes for no proof."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass
class Assumptions:
    """`stated` says of each place whether some run has met the assumption there."""

    stated: dict[str, bool] = field(default_factory=dict)
    first_drop: str = ""
    """Where a run was first dropped."""
    has_survivor: bool = False
    """Whether some path has ended in another way than by being dropped."""

    def note(self, where: str, holds: bool, is_stated: bool) -> None:
        if is_stated:
            self.stated[where] = holds or self.stated.get(where, False)
        if not holds:
            self.first_drop = self.first_drop or where

    def include(self, other: Assumptions) -> None:
        for where, holds in other.stated.items():
            self.note(where, holds, is_stated=True)
        self.first_drop = self.first_drop or other.first_drop
        self.has_survivor |= other.has_survivor

    def gaps(self) -> Iterator[str]:
        unmet = [where for where, holds in self.stated.items() if not holds]
        for where in unmet:
            yield f"{where}: no run met this assumption, so nothing behind it was checked"
        if self.first_drop and not (unmet or self.has_survivor):
            yield f"{self.first_drop}: every run was dropped by an assumption, here or elsewhere"
