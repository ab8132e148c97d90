"""Finds the use of a call's value where its function ended without one.

Such a function sets a flag as it leaves. A caller that wants the value checks the flag, and any
other clears it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import steps_in
from merger.frontend.c.lower.code import Code, new_global

if TYPE_CHECKING:
    from merger.frontend.c.lower.checks import Linked


def check_results(linked: Linked) -> None:
    functions = linked.program.functions
    lacking = {f for f in functions if any(isinstance(step, ir.NoValue) for step in steps_in(f))}
    calls = (step for f in functions for step in steps_in(f) if isinstance(step, ir.Call))
    wanted = (linked.callees(call) for call in calls if lacking and call.result)
    if not (used := lacking.intersection(callee for callees in wanted for callee in callees)):
        return
    flag = new_global("a missing return value", ir.INT, linked.program.start.at)
    called_back = used.intersection(linked.aliases.functions(linked.aliases.escaped))
    for function in functions:
        for block in function.blocks:
            steps, block.instructions = block.instructions, []
            for step in steps:
                code = Code(block.instructions, step.at, "a missing return value")
                code.steps.append(step)
                if isinstance(step, ir.NoValue) and function in used:
                    code.steps.append(ir.Store(step.at, flag, ir.Constant(1, ir.INT)))
                elif isinstance(step, ir.Call):
                    names = [f"`{f.name}`" for f in linked.callees(step) if f in used]
                    if names and step.result:
                        code.steps.append(ir.Load(step.at, is_set := code.temporary(ir.INT), flag))
                        who = names[0] if len(names) == 1 else "the function"
                        message = f"uses the result of {who}, which ended without returning one"
                        code.check(is_set, "missing-return", message)
                    elif names or not called_back.isdisjoint(linked.aliases.callees(step)):
                        code.steps.append(ir.Store(step.at, flag, ir.Constant(0, ir.INT)))
