"""Lets signed arithmetic wrap round on the lines where the user has accepted its overflow.

The result is computed as unsigned. The signed step stays beside it as a check that `goes_on`, so
that the fault is still listed.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

from merger.frontend.c import ir
from merger.frontend.c.lower.code import Code


def wrap_ignored(
    program: ir.Program, is_ignored: Callable[[str, str, int], bool], checks: Collection[str]
) -> bool:
    """`is_ignored` takes a kind, a file and a line. Returns whether any step now wraps."""
    changed = False
    for block in (block for function in program.functions for block in function.blocks):
        steps, block.instructions = block.instructions, []
        for step in steps:
            kind = _overflow_of(step)
            if kind and is_ignored(kind, step.at.file, step.at.line):
                assert isinstance(step, ir.Unary | ir.Binary)
                _wrap(Code(block.instructions, step.at, step.result.name), step, kind in checks)
                changed = True
            else:
                block.instructions.append(step)
    return changed


def _overflow_of(step: ir.Instruction) -> str | None:
    """Its kind of fault, if the processor then gives the wrapped result."""
    if not isinstance(step, ir.Unary | ir.Binary):
        return None
    if step.result.type.kind != "int" or not step.result.type.signed:
        return None
    match step:
        case ir.Binary(operator="<<", right=ir.Constant(value=count)):
            return "invalid-shift" if 0 <= count < step.result.type.bits else None
    return "signed-overflow" if step.operator in ("+", "-", "*") else None


def _wrap(code: Code, step: ir.Unary | ir.Binary, is_checked: bool) -> None:
    signed = step.result.type
    unsigned = replace(signed, signed=False)
    if is_checked:
        code.steps.append(replace(step, result=code.temporary(signed), goes_on=True))
    operands = [ir.Constant(0, signed), *ir.operands(step)][-2:]
    left, right = (code.convert(operand, unsigned) for operand in operands)
    code.steps.append(ir.Move(step.at, step.result, code.apply(left, step.operator, right)))
