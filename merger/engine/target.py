"""What the engine asks of a program in some language."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Protocol

from merger.engine.cells import Input
from merger.engine.trace import Trace
from merger.terms.evaluate import Model


class Target(Protocol):
    """Goals are bits: one for each branch and one for each possible bug."""

    @property
    def branch_goals(self) -> int: ...

    def run(self, trace: Trace, inputs: Sequence[Input], model: Model, resume: object) -> None:
        """Runs the program with `inputs` forced to their values in `model`, and tells `trace` of
        each step after `resume`, which is None for the first run. Returns at the program's end."""

    def is_checked(self, bug: int) -> bool:
        """Whether the user wants this bug reported. It ends its path either way, and is closed
        once a path can meet it: the caller must then count the search as incomplete."""

    def confirm(self, bug: int, inputs: Sequence[Input], model: Model) -> bool:
        """Replays a candidate on the unmodified program, and keeps the finding."""

    def add_merge_location(self, location: Hashable) -> None:
        """From now on, runs must call `Trace.merge_point` when they enter this branch."""
