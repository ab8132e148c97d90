"""Guesses where a run will spend long natively. Only there does optimising repay gcc's time."""

from __future__ import annotations

from math import prod

from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import members, steps_in, union
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.flow import Loop

_HOT = 20_000
"""How often a block must run for that."""
_LIBRARY_ROUNDS = 100
"""A guess for the library's loops, which mostly walk short strings."""
_MOST_STEPS = 4000
"""In all the optimised functions, which bounds gcc's time."""
_LARGEST_REUSED = 4096
"""Bytes of a local. Each reuse clears all of them."""


def hot_functions(plan: Plan) -> set[ir.Function]:
    """Of a large program's, only the smallest."""
    tracing = {site.function for site in plan.sites if site.traced}
    entries = dict.fromkeys(plan.cfgs, 1) | dict.fromkeys(plan.aliases.recursive - tracing, _HOT)
    hot = []
    for function in reversed(plan.aliases.callees_first):
        flow, most = plan.cfgs[function].flow, 0
        rounds = {loop: _rounds(plan, function, loop) for loop in flow.loops}
        for block in function.blocks:
            times = min(_HOT, entries[function] * prod(map(rounds.__getitem__, flow.around[block])))
            most = max(most, times)
            for step in block.instructions:
                for callee in plan.aliases.callees(step):
                    entries[callee] = max(entries[callee], times)
        if most == _HOT:
            hot.append((len([*steps_in(function)]), function))
    chosen, budget = set(), _MOST_STEPS
    for size, function in sorted(hot, key=lambda pair: pair[0]):
        if (budget := budget - size) >= 0:
            chosen.add(function)
    return chosen


def _rounds(plan: Plan, function: ir.Function, loop: Loop[ir.Block]) -> int:
    """The range of a counter that an exit tests. The engine sets the pace of a traced loop."""
    if loop in plan.checkpoints:
        return 1
    fewest = _LIBRARY_ROUNDS if function.synthetic else _HOT
    for block in loop.nodes:
        match block.instructions[-1:]:
            case [ir.Compare(operator="<" | "<=" | ">" | ">=") as test]:
                known = plan.ranges.operands(test)
                loads = any(isinstance(step, ir.Load) for step in block.instructions)
                if not loads and not loop.nodes.issuperset(block.successors):
                    widths = (span.high - span.low + 1 if span else _HOT for span in known)
                    fewest = min(fewest, max(widths))
    return fewest


def unseen_storages(plan: Plan) -> int:
    """Those that no record names, unless it is a fault's."""
    aliases, seen = plan.aliases, plan.tracked | plan.aliases.escaped
    seen |= union(aliases.contents.get(number, 0) for number in members(plan.tracked))
    for site in plan.sites:
        if site.traced or site.computes:
            seen |= union(map(aliases.targets, filter(None, (*site.operands, site.result))))
    return ~seen


def reused_locals(plan: Plan, hot: set[ir.Function], unseen: int) -> set[ir.Variable]:
    """The results of the allocations that can make the same object each time."""
    aliases = plan.aliases
    # An object that stays alive would hide the leak of a block that it points to.
    fit = unseen & ~plan.faults.lifetimes.dangling & ~(aliases.heap_holders * plan.leaks)
    reused = set()
    for storage in aliases.storages:
        match storage.origin:
            case ir.Allocate(size=ir.Constant(value=size), result=result) if storage.owner in hot:
                alone = aliases.targets(result) == storage.bit & fit
                if alone and size <= _LARGEST_REUSED and storage.owner not in aliases.recursive:
                    reused.add(result)
    return reused
