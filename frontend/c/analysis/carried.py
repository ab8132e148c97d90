"""Finds the loops that input can keep going for ever, and all the state that each one carries."""

from __future__ import annotations

from dataclasses import dataclass

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases, Storage
from merger.frontend.c.analysis.cfg import Cfg, members, steps_in, steps_of, union
from merger.frontend.c.analysis.taint import Taint
from merger.frontend.flow import Loop
from merger.frontend.source import Position

_LARGEST_CARRIED = 1024
"""Bytes of one object. Each round compares all of them."""


@dataclass(eq=False, frozen=True)
class Round:
    """A loop begins a round. What it changes and later reads is in `variables`, which are native
    and which the run reports, and in the cells of the `watched` ones and of `storages`."""

    at: Position
    depth: int
    variables: tuple[ir.Variable, ...]
    watched: tuple[ir.Variable, ...]
    storages: tuple[Storage, ...]


def round_of(
    cfg: Cfg, loop: Loop[ir.Block], aliases: Aliases, taint: Taint, tracked: int
) -> Round | None:
    """None if the loop takes no input, or carries state that cannot be compared."""
    if len(loop.headers) > 1:
        return None
    steps = [step for block in loop.nodes for step in steps_of(block)]
    region = [*steps, *(step for callee in aliases.entered_by(steps) for step in steps_in(callee))]
    library = [aliases.effects[step] for step in region if step in aliases.effects]
    if not any(row.role == "source" for row in library) or any(
        row.reads_stdin or row.stateful or row.frees or row.allocates or row.role == "unknown"
        for row in library
    ):
        return None

    (header,) = loop.headers
    changed = union(map(taint.memory.changes, steps)) & taint.memory.live[header]
    if changed & ~taint.contents:
        return None
    storages = tuple(aliases.storages[number] for number in members(changed & tracked))
    if not all(0 < size_of(s) <= _LARGEST_CARRIED and not s.bit & taint.sizes for s in storages):
        return None
    carried = union(cfg.assigned[block] for block in loop.nodes) & cfg.live[header]
    varying = taint.on_entry[header]
    native, watched = cfg.named(carried & ~varying), cfg.named(carried & varying)
    return Round(header.terminator.at, loop.depth, native, watched, storages)


def size_of(storage: Storage) -> int:
    """Of each of its objects, or 0 if the program's text does not tell."""
    match storage.origin:
        case ir.Global(size=size) | ir.Allocate(size=ir.Constant(value=size)):
            return size
    return 0
