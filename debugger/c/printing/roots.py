"""The variables that keep blocks from leaking, if the program exits during a call.

The machine's stack cannot tell: a spent temporary there would hide the block that it last held.
"""

from __future__ import annotations

from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Plan


def roots_at_calls(plan: Plan, function: ir.Function) -> dict[ir.Call, list[ir.Variable]]:
    """For each call that may exit: the declared variables, and the temporaries still needed."""
    if not plan.leaks:
        return {}
    cfg, roots = plan.cfgs[function], {}
    holders = [item for item in cfg.variables if item.type.size >= 8 and item.type.kind != "float"]
    declared = {item for item in holders if not item.temporary or item in function.parameters}
    for block in function.blocks:
        live = cfg.after(block, cfg.live)
        for step in (block.terminator, *reversed(block.instructions)):
            if result := ir.result_of(step):
                live &= ~cfg.bit[result]
            if isinstance(step, ir.Call) and _may_exit(plan, step):
                roots[step] = [item for item in holders if item in declared or live & cfg.bit[item]]
            for operand in ir.operands(step):
                if isinstance(operand, ir.Variable):
                    live |= cfg.bit[operand]
    return roots


def _may_exit(plan: Plan, call: ir.Call) -> bool:
    called = plan.library.called(call)
    return not called or called[0] == "exit" or called[1].role == "unknown"
