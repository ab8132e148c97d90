"""Which bits of a computed value are uninitialised. `printing.masks` has the same rules in C.

They are valgrind's: exact for bitwise operators, upwards from the lowest such bit for `+ - *`,
and all or nothing for the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from merger.frontend.c import ir
from merger.terms import operators as op
from merger.terms.term import Term, constant


def mask_of(step: ir.Computed, masks: Sequence[Term], value: Callable[[int], Term]) -> Term:
    """`masks` and `value` give each operand's mask and bits."""
    operands, result = ir.operands(step), step.result.type
    zero, ones = constant(0, result.bits), constant(-1, result.bits)
    if not any(mask.high for mask in masks):
        return zero
    any_unset = op.any_of(map(op.nonzero, masks))
    spread = op.ite(any_unset, constant(1, 32) if isinstance(step, ir.Compare) else ones, zero)
    if isinstance(step, ir.Move) and step.value.type == result:
        return masks[0]
    if any(item.type.kind == "float" for item in (*operands, step.result)):
        return spread
    match step:
        case ir.Move():
            return op.resize(masks[0], result.bits, step.value.type.signed)
        case ir.Binary(operator="<<" | ">>"):
            shift = op.shl if step.operator == "<<" else op.ashr if result.signed else op.lshr
            moved = shift(masks[0], op.resize(value(1), result.bits))
            return op.ite(op.nonzero(masks[1]), ones, moved)
    some = op.bitor(masks[0], masks[-1])
    match step:
        case ir.Unary(operator="~") | ir.Binary(operator="^"):
            return some
        case ir.Binary(operator="&" | "|"):
            for index, mask in enumerate(masks):
                passes = op.xor(value(index), ones) if step.operator == "|" else value(index)
                some = op.bitand(some, op.bitor(mask, passes))
            return some
        case ir.Unary() | ir.Binary(operator="+" | "-" | "*"):
            return op.bitor(some, op.sub(zero, some))
        case ir.Compare(operator="==" | "!=") if step.left.type.kind == "int":
            known = op.xor(some, constant(-1, some.sort))
            return op.ite(op.nonzero(op.bitand(op.xor(value(0), value(1)), known)), zero, spread)
    return spread
