"""Runs the functions with the attributes `constructor` and `destructor`."""

from __future__ import annotations

from collections.abc import Sequence

from merger.frontend.c import ir
from merger.frontend.source import Position


def call_first(start: ir.Function, constructors: Sequence[ir.Function]) -> None:
    start.blocks[0].instructions[:0] = map(_call, constructors)


def finisher(destructors: Sequence[ir.Function]) -> ir.Function:
    """Calls them once, even if one of them calls `exit`."""
    at = destructors[0].at
    flag = ir.Address(ir.Global("exiting", ir.INT, ir.INT.size, at, alignment=ir.INT.size))
    begun = ir.Variable("exiting", ir.INT, temporary=True)
    entry, end = ir.Block([ir.Load(at, begun, flag)]), ir.Block()
    work = ir.Block([ir.Store(at, flag, ir.Constant(1, ir.INT)), *map(_call, destructors)])
    entry.terminator = ir.Branch(at, begun, end, work, at, at, hidden=True)
    work.terminator = ir.Jump(at, end)
    end.terminator = ir.Return(at, None)
    return ir.Function("destructors", at, blocks=[entry, work, end], synthetic=True)


def call_before_exit(function: ir.Function, finish: ir.Function) -> None:
    for block in function.blocks:
        for index, step in reversed(list(enumerate(block.instructions))):
            match step:
                case ir.Call(callee=ir.Address(symbol=ir.External(name="exit"))):
                    block.instructions.insert(index, _call(finish, step.at))


def _call(function: ir.Function, at: Position | None = None) -> ir.Instruction:
    if function.parameters:
        return ir.Refuse(function.at, "a constructor or destructor with parameters")
    return ir.Call(at or function.at, None, ir.Address(function), ())
