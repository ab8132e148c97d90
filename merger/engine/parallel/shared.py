"""What a search asks of a target that several processes have each made for themselves."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Protocol, TypeVar

from merger.engine.target import Target
from merger.terms.term import Term

_T = TypeVar("_T")

Bug = tuple[str, str, int]
"""Its kind, file and line."""


class SharedTarget(Target, Protocol):
    @property
    def undrawn(self) -> frozenset[Term]:
        """The symbols that a run obeys although no step draws them."""

    @property
    def bugs(self) -> Mapping[Bug, int]:
        """Those that have a goal so far, in the order of their bits."""

    @property
    def fixed_goals(self) -> int:
        """How many goals there were at the start. The others are numbered as they are met."""

    def goal_of(self, bug: Bug) -> int: ...

    def position(self, resume: object) -> tuple[int, int]:
        """How many events come before `resume`, and a hash of them."""


class Relocation(Protocol):
    """Changes the paths in plain data, from the user's machine to this one and back."""

    def inward(self, value: _T) -> _T: ...

    def outward(self, value: _T) -> _T: ...
