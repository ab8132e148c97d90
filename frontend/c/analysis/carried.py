"""Finds the loops that input can keep going for ever, and all the state that each one carries."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Storage
from merger.frontend.c.analysis.cfg import Cfg, Step, members, steps_in, steps_of
from merger.frontend.flow import Loop
from merger.frontend.source import Position

if TYPE_CHECKING:
    from merger.frontend.c.analysis.plan import Plan

_LARGEST_CARRIED = 1024


@dataclass(eq=False, frozen=True)
class Round:
    """A loop begins a round. What it changes and later reads is in `variables`, which are native
    and which the run reports, and in the cells of the `watched` ones and of `storages`."""

    at: Position
    depth: int
    variables: tuple[ir.Variable, ...]
    watched: tuple[ir.Variable, ...]
    storages: tuple[Storage, ...]


def _ends_the_run(block: ir.Block) -> bool:
    return isinstance(block.terminator, ir.Unreachable)


def round_of(plan: Plan, cfg: Cfg, loop: Loop[ir.Block]) -> Round | None:
    """None if the loop counts its way to an end, or carries state that cannot be compared."""
    steps = [step for block in loop.nodes for step in steps_of(block)]
    exits = (
        block.terminator
        for block in loop.nodes
        # A failed assertion ends the run, but the loop does not count its way to it.
        if any(to not in loop.nodes and not _ends_the_run(to) for to in block.successors)
    )
    if len(loop.headers) > 1 or not all(plan.site_of[branch].traced for branch in exits):
        return None
    calls = (step for step in _with_callees(plan, steps) if isinstance(step, ir.Call))
    library = [called[1] for call in calls if (called := plan.library.called(call))]
    if not any(row.role == "source" for row in library) or any(
        row.reads_stdin or row.stateful or row.frees or row.allocates or row.role == "unknown"
        for row in library
    ):
        return None

    (header,), taint, changed, assigned = loop.headers, plan.taint, 0, 0
    for step in steps:
        changed |= taint.memory.changes(step)
    changed &= taint.memory.live[header]
    if changed & ~taint.contents:
        return None
    storages = tuple(plan.aliases.storages[number] for number in members(changed & plan.tracked))
    if not all(0 < size_of(s) <= _LARGEST_CARRIED and not s.bit & taint.sizes for s in storages):
        return None
    for block in loop.nodes:
        assigned |= cfg.assigned[block]
    carried, varying = assigned & cfg.live[header], taint.on_entry[header]
    native = tuple(cfg.variables[index] for index in members(carried & ~varying))
    watched = tuple(cfg.variables[index] for index in members(carried & varying))
    return Round(header.terminator.at, loop.depth, native, watched, storages)


def size_of(storage: Storage) -> int:
    """Of each of its objects, or 0 if the program's text does not tell."""
    match storage.origin:
        case ir.Global(size=size) | ir.Allocate(size=ir.Constant(value=size)):
            return size
    return 0


def _with_callees(plan: Plan, steps: list[Step]) -> Iterator[Step]:
    pending, seen = list(steps), set()
    while pending:
        yield (step := pending.pop())
        for callee in plan.aliases.callees(step) if isinstance(step, ir.Call) else ():
            if callee not in seen:
                seen.add(callee)
                pending += steps_in(callee)
