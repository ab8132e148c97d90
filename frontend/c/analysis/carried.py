"""Finds the loops that input can keep going for ever, and all the state that each one carries."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases, Storage
from merger.frontend.c.analysis.cfg import Cfg, Step, members, steps_of, union
from merger.frontend.c.analysis.effects import MemoryEffects, on_memory
from merger.frontend.c.analysis.taint import Taint
from merger.frontend.c.library import Effects
from merger.frontend.flow import Loop
from merger.frontend.source import Position

_LARGEST_CARRIED = 1024
"""Bytes of one object. Each round compares all of them."""
_DEEPEST_INVARIANT = 4
"""In steps. The test of a loop is seldom longer."""


@dataclass(eq=False, frozen=True)
class Round:
    """A loop begins a round. What it changes and later reads is in `variables`, which are native
    and which the run reports, and in the cells of the `watched` ones and of `storages`."""

    at: Position
    depth: int
    variables: tuple[ir.Variable, ...]
    watched: tuple[ir.Variable, ...]
    storages: tuple[Storage, ...]


class Rounds:
    def __init__(self, aliases: Aliases, taint: Taint, tracked: int) -> None:
        self._aliases, self._taint, self._tracked = aliases, taint, tracked
        self._taking = self._calls_that(lambda row: row.role == "source")
        self._opaque = self._calls_that(_has_hidden_state) if self._taking else set()

    def _calls_that(self, holds: Callable[[Effects], bool]) -> set[Step]:
        """Those that may come to such a function of the library."""
        aliases, rows = self._aliases, self._aliases.effects
        direct = {step: f for f, step in aliases.steps if step in rows and holds(rows[step])}
        leading = aliases.reaching(set(direct.values()))
        steps = (step for _, step in aliases.steps if leading)
        return {*direct, *(s for s in steps if not leading.isdisjoint(aliases.callees(s)))}

    def of(self, cfg: Cfg, loop: Loop[ir.Block]) -> Round | None:
        """None if the loop takes no input, or carries state that cannot be compared."""
        steps = [step for block in loop.nodes for step in steps_of(block)]
        if len(loop.headers) > 1 or self._taking.isdisjoint(steps):
            return None
        return self._round(cfg, loop, steps) if self._opaque.isdisjoint(steps) else None

    def _round(self, cfg: Cfg, loop: Loop[ir.Block], steps: list[Step]) -> Round | None:
        aliases, taint, tracked = self._aliases, self._taint, self._tracked
        (header,) = loop.headers
        changed = union(map(taint.memory.changes, steps)) & taint.memory.live[header]
        if changed & ~taint.contents:
            return None
        storages = tuple(aliases.storages[number] for number in members(changed & tracked))
        if any(not 0 < size_of(s) <= _LARGEST_CARRIED or s.bit & taint.sizes for s in storages):
            return None
        carried = union(cfg.assigned[block] for block in loop.nodes) & cfg.live[header]
        varying = taint.on_entry[header]
        native, watched = cfg.named(carried & ~varying), cfg.named(carried & varying)
        return Round(header.terminator.at, loop.depth, native, watched, storages)


def invariants(loop: Loop[ir.Block], aliases: Aliases, memory: MemoryEffects) -> set[ir.Operand]:
    """Values that the loop uses and that are the same in each round, if they are set in it."""
    steps = [step for block in loop.nodes for step in steps_of(block)]
    sources: dict[ir.Operand | None, list[Step]] = defaultdict(list)
    for step in steps:
        sources[ir.result_of(step)].append(step)
    changed = union(memory.changes(step) for block in loop.nodes for step in on_memory(block))
    fixed = {it for step in steps for it in ir.operands(step) if it not in sources}
    pending = [
        (result, step)
        for result, (step, *others) in sources.items()
        if result and not others and isinstance(step, ir.Computed | ir.Load)
        if not aliases.read(step) & changed
    ]
    for _ in range(_DEEPEST_INVARIANT):
        fixed.update([result for result, step in pending if fixed.issuperset(ir.operands(step))])
    return fixed


def _has_hidden_state(row: Effects) -> bool:
    keeps = row.reads_stdin or row.stateful or row.frees or row.allocates
    return bool(keeps) or row.role == "unknown"


def size_of(storage: Storage) -> int:
    """Of each of its objects, or 0 if the program's text does not tell."""
    match storage.origin:
        case ir.Global(size=size) | ir.Allocate(size=ir.Constant(value=size)):
            return size
    return 0
