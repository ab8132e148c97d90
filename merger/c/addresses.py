"""Integers that were made from pointers.

Where an object lies differs between builds, so only what follows from its offset and its
alignment has a meaning: moving, aligning, marking the low bits, and comparing.
"""

from __future__ import annotations

from merger.c.step import CStep
from merger.c.values import NO_OBJECT, Value, word
from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Storage
from merger.frontend.c.analysis.cfg import members
from merger.terms import operators as op
from merger.terms.term import Term

_LOWEST_ADDRESS, _FARTHEST = 4096, 1 << 30  # in no build does an object lie in the null page


def _is_address(step: CStep, index: int) -> bool:
    tag = step.operand(index).tag
    whole = step.site.operands[index].type.size == 8
    return whole and tag is not NO_OBJECT and step.trace.choose(op.nonzero(tag))


def _alignment(storage: Storage) -> int:
    if isinstance(origin := storage.origin, ir.Global | ir.Allocate):
        # The x86-64 ABI aligns an array of 16 bytes or more.
        is_long = isinstance(origin.shape, ir.Array) and origin.shape.size >= ir.MOST_ALIGNED
        return max(origin.alignment, ir.MOST_ALIGNED * is_long)
    return ir.MOST_ALIGNED if isinstance(origin, ir.Call) else 1


def binary(step: CStep, operator: str) -> Value | None:
    """None unless an operand is an address and the operation has a meaning."""
    left, right = _is_address(step, 0), _is_address(step, 1)
    a, b = step.operand(0), step.operand(1)
    if left and right:
        same = operator == "-" and step.trace.choose(op.equal(a.tag, b.tag))
        return Value(op.sub(a.term, b.term)) if same else None
    if not left and not (right and operator in "+&|^"):
        return None
    address, number = (a, step.number(1)) if left else (b, step.number(0))
    if operator in "+-":
        return Value((op.add if operator == "+" else op.sub)(address.term, number), address.tag)
    aliases = step.run.plan.aliases
    targets = members(aliases.targets(step.site.operands[0 if left else 1]))
    alignment = min((_alignment(aliases.storages[index]) for index in targets), default=1)
    number = step.settled(number)
    if operator in "|^" and step.trace.choose(op.ult(number, word(alignment))):
        return Value((op.bitor if operator == "|" else op.xor)(address.term, number), address.tag)
    return _masked(operator, address, number, alignment)


def _masked(operator: str, address: Value, number: Term, alignment: int) -> Value | None:
    if not number.is_constant:
        return None
    if operator == "%" and number.low.bit_count() == 1:
        operator, number = "&", word(number.low - 1)
    if operator == "&" and number.low < alignment:
        return Value(op.bitand(address.term, number))
    if operator == "&" and ~number.low % 2**64 < alignment:
        return Value(op.bitand(address.term, number), address.tag)
    return None


def comparable(step: CStep) -> tuple[Term, Term] | None:
    """Two numbers that compare as the operands do, if one of those is an address."""
    left, right = _is_address(step, 0), _is_address(step, 1)
    a, b = step.operand(0), step.operand(1)
    middle = word(1 << 46)
    if left and right and step.trace.choose(op.equal(a.tag, b.tag)):
        return op.add(middle, a.term), op.add(middle, b.term)
    compare = step.site.step
    assert isinstance(compare, ir.Compare)
    if left and right and compare.operator in ("==", "!="):
        return (a.tag, b.tag) if _is_near(step, a) and _is_near(step, b) else None
    if left != right:
        number = step.number(1 if left else 0)
        if step.trace.choose(op.between(number, -_LOWEST_ADDRESS, _LOWEST_ADDRESS)):
            pair = (middle, number) if left else (number, middle)
            return pair if _is_near(step, a if left else b) else None
    return None


def _is_near(step: CStep, address: Value) -> bool:
    """Moved far enough from its object, an address can equal anything."""
    return step.trace.choose(op.between(address.term, -_LOWEST_ADDRESS, _FARTHEST))
