"""Finds the use of a call's value where its function ended without one.

Such a function sets a flag as it leaves. A caller that wants the value checks the flag, and any
other clears it.
"""

from __future__ import annotations

from merger.frontend.c import ir
from merger.frontend.c.lower.code import around_steps, new_global
from merger.frontend.c.lower.passes.linked import Linked

_NAME = "a missing return value"


def check_results(linked: Linked) -> None:
    lacking = {function for function, step in linked.steps if isinstance(step, ir.NoValue)}
    wanted = (linked.callees(call) for call in linked.calls if lacking and call.result)
    if not (used := lacking.intersection(callee for callees in wanted for callee in callees)):
        return
    flag = new_global(_NAME, ir.INT, linked.program.start.at)
    called_back = used.intersection(linked.aliases.functions(linked.aliases.escaped))
    for function in linked.program.functions:
        for step, _, after in around_steps(function, _NAME):
            if isinstance(step, ir.NoValue) and function in used:
                after.store(flag, ir.Constant(1, ir.INT))
            elif isinstance(step, ir.Call):
                names = [f"`{callee.name}`" for callee in linked.callees(step) if callee in used]
                if names and step.result:
                    who = names[0] if len(names) == 1 else "the function"
                    message = f"uses the result of {who}, which ended without returning one"
                    after.check(after.load(flag, ir.INT), "missing-return", message)
                elif names or not called_back.isdisjoint(linked.aliases.callees(step)):
                    after.store(flag, ir.Constant(0, ir.INT))
