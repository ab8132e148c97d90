"""Gives each call of a library function that is written in C a copy of its own.

The static passes then tell one call's values and allocations from another's, and every step of a
copy has the position of the user's call.
"""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

from merger.frontend.c import ir


def copy_library_calls(function: ir.Function) -> None:
    """The library has no recursion, so this ends."""
    for block in function.blocks:
        for step in block.instructions:
            match step:
                case ir.Call(callee=ir.Address(symbol=ir.Function(library=True) as callee)):
                    own = _copy(callee, step)
                    own.placed = function.placed or not function.synthetic
                    step.callee = ir.Address(own)
                    copy_library_calls(own)


def _copy(function: ir.Function, call: ir.Call) -> ir.Function:
    copies: dict[object, Any] = {block: ir.Block() for block in function.blocks}

    def own(item: Any) -> Any:
        match item:
            case ir.Variable():
                return copies.get(item) or copies.setdefault(item, replace(item))
            case ir.Block():
                return copies[item]
            case tuple():
                return tuple(map(own, item))
        return call.at if isinstance(item, type(call.at)) else item

    def own_step(step: Any) -> Any:
        return type(step)(*(own(getattr(step, field.name)) for field in fields(step)))

    for block in function.blocks:
        copies[block].instructions = [own_step(step) for step in block.instructions]
        copies[block].terminator = own_step(block.terminator)
    parameters, blocks = list(map(own, function.parameters)), list(map(own, function.blocks))
    return replace(function, at=call.at, parameters=parameters, blocks=blocks)
