"""Shares the time limit between the entries of a target.

Each entry first gets an equal share of what is left. Those that run out of it are then searched
again with the time that the others did not use. A search cannot be resumed, so a later turn is
given only if it is much longer than the one before.
"""

from __future__ import annotations

import math
import statistics
from collections import deque
from typing import NamedTuple

_GLANCE, _MANY, _AMPLE_GLANCES = 0.06, 100, 2
"""In seconds, the least turn. It finds shallow faults, so each of many entries gets one first."""
_FIRST_LOOK, _AMPLE = 2.0, 8.0
"""Where a share is ample, a short turn comes first, so that no easy entry waits for a hard one."""
_LEAST_GROWTH, _GROWTH, _GROWTH_WITHOUT_LIMIT = 1.5, 2.0, 8.0
_RECENT_TURNS = 25


class Turn(NamedTuple):
    entry: int
    seconds: float
    earlier: int = 0
    """How many turns the entry has had."""


class Schedule:
    """Unless it `repeats`, each entry gets one turn, in order."""

    def __init__(self, entries: int, workers: int, repeats: bool = True) -> None:
        self._waiting = deque(Turn(entry, 0.0) for entry in range(entries))
        """With the seconds that each had last."""
        self._workers, self._repeats = workers, repeats and entries > 1
        self._overruns = deque([0.0], _RECENT_TURNS)
        self._glances = repeats and entries >= _MANY

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def next(self, left: float) -> Turn | None:
        """The next turn, if `left` seconds allow a useful one."""
        while self._waiting and left > 0:
            entry, before, earlier = self._waiting.popleft()
            rivals = sum(each.earlier == earlier for each in self._waiting)
            overrun = statistics.median_high(self._overruns) if rivals else 0
            share = left * min(1, self._workers / (rivals + 1)) - overrun
            if not earlier and self._glances and share > _AMPLE_GLANCES * (_GLANCE + overrun):
                return Turn(entry, _GLANCE)
            if not earlier:
                is_ample = self._repeats and share > _AMPLE and rivals >= self._workers
                return Turn(entry, _FIRST_LOOK if is_ample else max(share, _GLANCE))
            if math.isinf(share) and self._waiting:
                share = _GROWTH_WITHOUT_LIMIT * before
            if left >= _LEAST_GROWTH * before:
                return Turn(entry, min(left, max(share, _GROWTH * before)), earlier)
        return None

    def ended(self, turn: Turn, seconds: float, is_finished: bool) -> None:
        """Preparing an entry and gathering its results take time beyond its turn."""
        self._overruns.append(max(seconds - turn.seconds, 0))
        if self._repeats and not is_finished:
            self._waiting.append(turn._replace(earlier=turn.earlier + 1))
