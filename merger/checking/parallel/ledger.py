"""Who holds which leaves. Every input is at all times either done with, or under exactly one leaf
that waits here, is on its way to an executor, or is in an executor's last checkpoint."""

from __future__ import annotations

import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from merger.checking.parallel import messages as say
from merger.engine.parallel.leaves import Checkpoint, Mark
from merger.engine.statistics import ended
from merger.engine.strategies.bounds import Level
from merger.engine.tree import Outcome

_BRIEF_SECONDS = 0.2
"""An executor that is done with its leaves sooner than this gets twice as many the next time."""


@dataclass
class Member:
    """An executor that is ready for this search."""

    send: Callable[[object], None]
    dialect: int
    last: say.Update
    orders: int = 0
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    parcels: dict[int, bytes] = field(default_factory=dict)
    """By order: the leaves that were sent since."""
    asked: int = 0
    """The order that last asked it for leaves."""
    appetite: int = 1
    fed_at: float = 0.0
    allowed: int = 0
    visiting: Mark | None = None

    def order(self, order: say.Order) -> int:
        self.send(order)
        self.orders += 1
        return self.orders

    @property
    def is_idle(self) -> bool:
        return self.last.state == "idle" and self.last.orders == self.orders

    @property
    def ended(self) -> int:
        return ended(self.last.paths)


class Ledger:
    def __init__(self, most_paths: int | None) -> None:
        self.members: dict[int, Member] = {}
        self._most_paths = most_paths
        self._waiting: deque[bytes] = deque()
        self._settled: Counter[Outcome] = Counter()
        self._spent = say.Effort()

    @property
    def paths(self) -> Counter[Outcome]:
        return sum((member.last.paths for member in self.members.values()), self._settled.copy())

    @property
    def effort(self) -> say.Effort:
        return sum((member.last.effort for member in self.members.values()), self._spent)

    def inherit(self, checkpoint: Checkpoint) -> None:
        self._settled += checkpoint.paths
        self._waiting += filter(None, [checkpoint.leaves])

    def lose(self, number: int) -> None:
        """What it did after its checkpoint is done again, and counted then."""
        member = self.members.pop(number)
        self.inherit(member.checkpoint)
        self._waiting += member.parcels.values()
        self._spent += member.last.effort

    def note(self, member: Member, update: say.Update) -> None:
        member.last = update
        if update.checkpoint:
            member.checkpoint = update.checkpoint
            member.parcels = {n: data for n, data in member.parcels.items() if n > update.orders}
            self._waiting += filter(None, [update.gift])
        if member.is_idle:
            member.allowed, member.visiting = member.ended, None
            if member.fed_at:
                is_quick = time.monotonic() - member.fed_at < _BRIEF_SECONDS
                member.appetite = 2 * member.appetite if is_quick else (member.appetite + 1) // 2
                member.fed_at = 0.0

    def deal(self, level: Level) -> bool:
        """Finds work for the idle. Returns whether any is left at all."""
        members = list(self.members.values())
        idle = [member for member in members if member.is_idle]
        while idle and self._waiting:
            member, leaves = idle.pop(), self._waiting.popleft()
            member.parcels[member.order(say.Take(leaves))] = leaves
            member.fed_at = time.monotonic()
        if self._waiting or len(idle) < len(members):
            self._ask_for(idle)
        elif not (holding := [member for member in members if member.checkpoint.leaves]):
            return False
        elif all(member.last.level.reaches(level) for member in holding):
            for member in holding:
                member.order(say.Deepen())
        self._allow()
        return True

    def _ask_for(self, idle: list[Member]) -> None:
        members = self.members.values()
        asked = [member for member in members if member.asked > member.last.orders]
        rich = [m for m in members if m.asked <= m.last.orders and m.last.leaves > 1]
        rich.sort(key=lambda member: -member.last.leaves)
        for hungry, giver in zip(idle[len(asked) :], rich, strict=False):
            giver.asked = giver.order(say.Give(hungry.appetite))

    def _allow(self) -> None:
        """Deals out --max-paths in shrinking portions, so that it is met exactly."""
        if self._most_paths is None:
            return
        members = self.members.values()
        free = self._most_paths - ended(self._settled)
        free -= sum(max(member.allowed, member.ended) for member in members)
        for member in members:
            portion = -(-free // (2 * len(members)))
            if free > 0 and not member.is_idle and member.allowed - member.ended <= portion // 2:
                member.allowed = max(member.allowed, member.ended) + portion
                member.order(say.Allow(member.allowed))
                free -= portion
