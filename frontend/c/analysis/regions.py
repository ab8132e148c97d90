"""Finds the regions whose paths the engine may join. Each begins at one block's terminator, and all
its ways that go on meet at the start of another block, in the same round of the loops around both.

A region ends soon after a loop and before a call of the library, so that what cannot be joined
spoils little. The loops and callees inside it have regions of their own, for when it does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Cfg, Step, steps_of, union
from merger.frontend.c.analysis.taint import Taint
from merger.frontend.flow import Loop
from merger.frontend.source import Position

_MOST_BLOCKS = 400
"""Of a region, without its callees. It keeps the pass linear."""


@dataclass(eq=False, frozen=True)
class Entrance:
    """Lies before the terminator of `block`. The region reads `variables`."""

    at: Position
    variables: tuple[ir.Variable, ...]
    block: ir.Block


@dataclass(eq=False, frozen=True)
class Outlet:
    """Lies at the start of `block`. The region gives `variables` the values that are watched."""

    at: Position
    variables: tuple[ir.Variable, ...]
    block: ir.Block


class Regions:
    """`decisions` are the watched ones, by function."""

    def __init__(
        self, aliases: Aliases, taint: Taint, decisions: dict[ir.Function, set[Step]]
    ) -> None:
        self._aliases, self._taint, self._decisions = aliases, taint, decisions
        self._deciding = aliases.reaching(it for it in decisions if not it.synthetic)
        self._needing_runs = aliases.reaching(
            {function for function, step in aliases.steps if self._needs_run(function, step)}
        )

    def _needs_run(self, function: ir.Function, step: Step) -> bool:
        """The library's models keep their calls without a model for rare cases."""
        if effects := self._aliases.effects.get(step):
            if effects.allocates == "heap" or effects.frees:
                return True
            return not function.synthetic and effects.role in ("unknown", "blocked", "pure")
        return False

    def of(
        self, cfg: Cfg, is_needed: Callable[[ir.Variable], bool]
    ) -> Iterator[tuple[Entrance, Outlet]]:
        if cfg.function.synthetic or cfg.function not in self._deciding:
            return
        flow, covered = cfg.flow, set[ir.Block]()
        places = list(flow.without_cycles[0])
        for block in places:
            if isinstance(block, Loop) or not self._may_begin(cfg, block, block in covered):
                continue
            if found := self._extent(cfg, places, block):
                *inside, last = found
                covered.update(it for it in inside if flow.around[it] == flow.around[block])
                yield self._marks(cfg, block, inside, last, is_needed)

    def _may_begin(self, cfg: Cfg, block: ir.Block, is_covered: bool) -> bool:
        depth = len(cfg.flow.around[block])
        if any(len(cfg.flow.around[target]) > depth for target in block.successors):
            return True
        return not is_covered and block.terminator in self._decisions.get(cfg.function, ())

    def _extent(
        self, cfg: Cfg, places: list[ir.Block | Loop[ir.Block]], first: ir.Block
    ) -> list[ir.Block]:
        """The blocks after `first`, up to the furthest good place where the ways have met."""
        (ranks, following), around = cfg.flow.without_cycles, cfg.flow.around[first]
        decisions = self._decisions.get(cfg.function, set())
        waiting = sorted(set(following[ranks[first]]))
        passed: list[ir.Block] = []
        size, decides, has_loop = 0, first.terminator in decisions, False
        while waiting and len(passed) < _MOST_BLOCKS:
            place = places[rank := heappop(waiting)]
            if isinstance(place, Loop):
                if place in around:
                    break
                has_loop = True
            else:
                if cfg.flow.around[place][: len(around)] != around:
                    break
                passed.append(place)
                has_met = not waiting and cfg.flow.around[place] == around
                if has_met and decides:
                    size = len(passed)
                if has_met and (has_loop or self._ends_region(cfg, place)):
                    break
                if not all(self._can_join(cfg.function, step) for step in steps_of(place)):
                    break
                decides = decides or any(self._decides(it, decisions) for it in steps_of(place))
            for target in set(following[rank]).difference(waiting):
                heappush(waiting, target)
        return passed[:size]

    def _decides(self, step: Step, decisions: set[Step]) -> bool:
        return step in decisions or not self._deciding.isdisjoint(self._aliases.callees(step))

    def _can_join(self, function: ir.Function, step: Step) -> bool:
        if isinstance(step, ir.Return | ir.Refuse) or self._needs_run(function, step):
            return False
        return self._needing_runs.isdisjoint(self._aliases.callees(step))

    def _ends_region(self, cfg: Cfg, block: ir.Block) -> bool:
        """For a block that every way passes. An object that it makes would outlive the region."""
        aliases = self._aliases
        return any(
            len(cfg.flow.around[it]) > len(cfg.flow.around[block]) for it in block.successors
        ) or any(
            step in aliases.storage_of or any(it.synthetic for it in aliases.callees(step))
            for step in block.instructions
        )

    def _marks(
        self,
        cfg: Cfg,
        first: ir.Block,
        inside: list[ir.Block],
        last: ir.Block,
        is_needed: Callable[[ir.Variable], bool],
    ) -> tuple[Entrance, Outlet]:
        def read_by(steps: list[Step]) -> int:
            operands = (it for step in steps for it in ir.operands(step))
            return union(cfg.bit[it] for it in operands if isinstance(it, ir.Variable))

        assigned = union(cfg.assigned[block] for block in inside)
        given = self._taint.on_entry[last] & (assigned | ~self._taint.on_exit[first])
        used = assigned | given | union(read_by(steps_of(block)) for block in inside)
        live = union(cfg.live[target] for target in first.successors)
        return (
            Entrance(
                first.terminator.at, cfg.named(used & live | read_by([first.terminator])), first
            ),
            Outlet(steps_of(last)[0].at, tuple(filter(is_needed, cfg.named(given))), last),
        )
