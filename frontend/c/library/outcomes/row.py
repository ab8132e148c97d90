"""The form of the table of outcomes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Row:
    """All that can come of a call of one of `functions`, and what the search does about it.

    Names are separated by spaces. Each outcome is a short phrase that is unique in its row.
    """

    functions: str
    _: KW_ONLY
    aliases: str = ""
    """Further names that glibc's headers put in the place of these, such as `open64`."""
    exact: Sequence[str] = ()
    """The arguments and the earlier calls decide this, and the model agrees with glibc on it."""
    explored: Sequence[str] = ()
    """The outside world decides this, and the search takes it."""
    on_request: Sequence[str] = ()
    """The system runs out of a resource. The search takes this with `--fail-allocations`."""
    gaps: Sequence[str] = ()
    """This can happen, and a program that can meet it is incomplete."""
    impossible: Sequence[str] = ()
    """The real call never does this, so the search must not take it."""

    @property
    def names(self) -> list[str]:
        return f"{self.functions} {self.aliases}".split()
