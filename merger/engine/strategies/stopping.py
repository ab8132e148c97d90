"""Ends a search early. The results so far then stand."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from merger.solver.solver import OutOfTime


class Stopped(Exception):
    """A stopping condition holds. The message says which. `alone` if it is for this search only."""

    def __init__(self, reason: str, alone: bool = False) -> None:
        super().__init__(reason)
        self.alone = alone


@dataclass
class Stopping:
    deadline: float = math.inf
    """A reading of `time.monotonic`."""
    on_tick: Callable[[], None] = lambda: None
    may_stop: Callable[[], None] = lambda: None
    """Called before each visit and after each finding. It may raise Stopped."""
    give_way: Callable[[], None] = lambda: None
    """Called before each visit and each step. Others may work meanwhile, and close goals."""

    def tick(self) -> None:
        self.on_tick()
        if time.monotonic() > self.deadline:
            raise OutOfTime
