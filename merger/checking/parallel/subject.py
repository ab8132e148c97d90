"""What a parallel search asks of a program in some language, beyond what any search asks."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from merger.checking.options import Options
    from merger.checking.parallel.relocation import Relocation
    from merger.checking.running import Subject
    from merger.findings.finding import Finding
    from merger.terms.term import Term
else:

    class Subject(Protocol):
        """`running` defines it only for the type checker."""


Bug = tuple[str, str, int]
"""Its kind, file and line."""


class Shared(Subject, Protocol):
    """A target that several processes have each made for themselves."""

    @property
    def outline(self) -> Hashable:
        """Plain data that is equal where steps and goals have the same numbers."""

    @property
    def dialect(self) -> int:
        """Equal where a formula means the same."""

    @property
    def undrawn(self) -> frozenset[Term]:
        """The symbols that a run obeys although no step draws them."""

    @property
    def bugs(self) -> Mapping[Bug, int]:
        """Those that have a goal so far, in the order of their bits."""

    @property
    def fixed_goals(self) -> int:
        """How many goals there were at the start. The others are numbered as they are met."""

    @property
    def samples(self) -> Sequence[Any]:
        """The inputs that it keeps for tests. The list only grows."""

    def goal_of(self, bug: Bug) -> int: ...

    def position(self, resume: object) -> tuple[int, int]:
        """How many events come before `resume`, and a hash of them."""

    def hear(self, branches: int, findings: Mapping[int, Finding], samples: Sequence[Any]) -> None:
        """Another process has found these, and was the first to cover `branches`."""


class Project(Protocol):
    """Tells an executor how to make the targets. It is pickled."""

    def files(self, options: Options) -> Iterable[str]:
        """What another machine needs, spelled as the check opens it."""

    def open(
        self, options: Options, relocation: Relocation
    ) -> AbstractContextManager[Callable[[int], Shared]]:
        """Gives the target of each search by its number. The numbers rise."""


def digest(outline: Hashable) -> str:
    return hashlib.sha256(ascii(outline).encode()).hexdigest()
