"""What the engine asks of a program in some language."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from merger.engine.tree import Input
from merger.terms.evaluate import Model

if TYPE_CHECKING:
    from merger.engine.trace import Trace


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


@dataclass(frozen=True)
class Seed:
    """A sample input. The target finds it in `Trace.seed`, and gives the run `data` to read."""

    data: bytes
    model: Model
    """Values for the symbols that no step draws, such as the length of the data."""


class Step(Protocol):
    """The step that is being interpreted."""

    @property
    def goals(self) -> int:
        """What a run can reach from it, under the present call stack."""

    @property
    def resume(self) -> object:
        """Makes a new run interpret it again. So a step must not assign before it forks."""

    @property
    def where(self) -> str: ...
