"""The monitors of a specification. They are followed, so their state is merged like any other.

Slot 0 is the one state of a rule without handles. With handles, it stands for all that have no
slot. `since` is the site from which a slot has had an obligation, or 0.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from debugger.python.primitives import guide, violated

SHARED: Any = object()
"""In place of the handle, for an event that all handles share."""
_BROKEN, _START = 0, 1


def same(a: Any, b: Any) -> Any:
    """`==`, without running any code of the target's."""
    for kind in (int, float), str, bytes:
        if isinstance(a, kind):
            return isinstance(b, kind) and a == b
    return a is b


class Monitor:
    def __init__(
        self, rule: str, each: bool, forgets: bool, may_end: Sequence[bool], far: Sequence[int]
    ) -> None:
        self.rule, self.each, self.forgets, self.may_end = rule, each, forgets, may_end
        self.distances, self.nearest = far, far[_START]
        self.slots = [[SHARED, _START, 0]]
        """Each holds its handle, its state and `since`."""

    def step(self, rows: Sequence[Sequence[int]], hits: list[tuple[int, Any]], site: int) -> None:
        """`hits` has the bit and the handle of each pattern that matches."""
        slots = self.slots
        places = [(bit, -1 if handle is SHARED else self.find(handle)) for bit, handle in hits]
        nearest = len(self.distances)
        for index, slot in enumerate(slots):
            matching = 0
            for bit, place in places:
                if place == index or place < 0:
                    matching += bit
            if matching:
                self.move(slot, rows[slot[1]][matching], site)
            nearest = min(nearest, self.distances[slot[1]])
        if self.each and self.forgets:
            self.slots = [slots[0], *[slot for slot in slots if slot[1] != slots[0][1]]]
        self.nearest = nearest

    def find(self, handle: Any) -> int:
        slots = self.slots
        for index, slot in enumerate(slots):
            if index and same(slot[0], handle):
                return index
        slots.append([handle, slots[0][1], slots[0][2]])
        return len(slots) - 1

    def move(self, slot: list[Any], state: int, site: int) -> None:
        if state == _BROKEN and slot[1] != _BROKEN:
            violated(self.rule, site)
        if self.may_end[state]:
            slot[2] = 0
        elif self.may_end[slot[1]]:
            slot[2] = site
        slot[1] = state

    def end(self) -> None:
        for _, state, since in self.slots[self.each :]:
            if not self.may_end[state]:
                violated(self.rule, since)


def steer(monitors: Sequence[Monitor]) -> None:
    distance = 0
    for monitor in monitors:
        distance += monitor.nearest
    guide(distance)


def end(monitors: Sequence[Monitor]) -> None:
    for monitor in monitors:
        monitor.end()
