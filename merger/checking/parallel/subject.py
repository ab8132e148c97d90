"""What a parallel search asks of a program in some language, beyond what any search asks."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from merger.checking.options import Options
from merger.checking.parallel.relocation import Relocation
from merger.checking.subject import Subject
from merger.engine.parallel.shared import SharedTarget
from merger.findings.finding import Finding


class Shared(Subject, SharedTarget, Protocol):
    @property
    def outline(self) -> Hashable:
        """Plain data that is equal where steps and goals have the same numbers."""

    @property
    def dialect(self) -> int:
        """Equal where a formula means the same."""

    @property
    def samples(self) -> Sequence[Any]:
        """The inputs that it keeps for tests. The list only grows."""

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
