"""Joins the whole program as one region, with ever higher bounds on its loops."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Protocol

from merger.engine import tuning
from merger.engine.joining.settling import Contradicted, Runnable, Settling
from merger.engine.joining.trace import Joined
from merger.engine.joining.turns import TooLarge, Turns
from merger.engine.parts import Parts

if TYPE_CHECKING:
    from merger.engine.joining.passing import Passages


class Joinable(Runnable, Protocol):
    """What joining asks of a program in some language."""

    @property
    def refutable(self) -> int:
        """The goals of which a side exit can say whether they lie behind it."""

    @property
    def passages(self) -> Passages | None:
        """If the program has smaller regions."""


def join_whole(search: Parts, target: Joinable, turns: Turns) -> None:
    with suppress(TooLarge):
        try:
            for bound in tuning.JOINED_ROUNDS:
                if not _settle(search, target, turns, bound):
                    break
        except Contradicted:
            search.statistics.divergences += 1
            search.statistics.side_exits = ["the start: a run diverged from the formula"]
            if search.goals.refuted:
                search.gap("a run diverged from the formula of its region")


def _settle(search: Parts, target: Joinable, turns: Turns, bound: int) -> bool:
    """Returns whether to try a higher bound."""
    turns.allow_steps(tuning.MOST_JOINED_STEPS)
    trace = Joined(search.goals, turns, bound, search.settings.arrays)
    target.unfold(trace)
    settling = Settling(trace.region, target, search, turns)
    search.statistics.joined = trace.region.joined
    settling.run()
    search.statistics.side_exits = [way_out.reason for way_out in settling.taken]
    if settling.taken or settling.left:
        search.goals.refute(target.refutable & ~settling.left)
    else:
        search.settle()
    only_bounds = all(way_out.is_bound for way_out in settling.taken)
    return settling.needs_more_rounds and (only_bounds or not target.passages)
