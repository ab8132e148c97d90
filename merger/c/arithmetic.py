"""C's operators on terms, with the faults that they can have."""

from __future__ import annotations

from collections.abc import Callable
from math import isqrt

from merger.c import addresses
from merger.c.step import CStep, Unmodelled
from merger.c.values import Value, word
from merger.frontend.c import ir
from merger.terms import operators as op
from merger.terms.rewrite import fold
from merger.terms.term import FALSE, Term, constant

_Build = Callable[[Term, Term], Term]
_BINARY: dict[str, tuple[_Build, _Build]] = {  # unsigned, signed
    "+": (op.add, op.add),
    "-": (op.sub, op.sub),
    "*": (op.mul, op.mul),
    "/": (op.udiv, op.sdiv),
    "%": (op.urem, op.srem),
    "&": (op.bitand, op.bitand),
    "|": (op.bitor, op.bitor),
    "^": (op.xor, op.xor),
    "<<": (op.shl, op.shl),
    ">>": (op.lshr, op.ashr),
}


def as_int(condition: Term) -> Term:
    return op.ite(condition, constant(1, 32), constant(0, 32))


def move(step: CStep, move: ir.Move) -> Value:
    value, source, target = step.operand(0), move.value.type, move.result.type
    converted = op.resize(value.term, target.bits, source.signed)
    for kind in step.run.plan.faults.of(move):
        wide = max(source.bits, target.bits) + 1
        before = op.resize(step.number(0), wide, source.signed)
        step.hazard(kind, op.unequal(before, op.resize(converted, wide, target.signed)))
    return Value(converted, value.tag)


def unary(step: CStep, unary: ir.Unary) -> Value:
    value = step.number(0)
    if unary.operator == "~":
        return Value(op.xor(value, constant(-1, value.sort)))
    if unary.result.type.signed:
        step.hazard("signed-overflow", op.equal(value, _lowest(value.sort)))
    return Value(op.sub(constant(0, value.sort), value))


def binary(step: CStep, binary: ir.Binary) -> Value:
    scalar, operator = binary.result.type, binary.operator
    build = _BINARY[operator][scalar.signed]
    if address := addresses.binary(step, operator):
        return address
    a, b = step.number(0), step.number(1)
    if operator == "*" and a is not b and fold(a) is fold(b) and not fold(a).is_constant:
        step.trace.require(op.equal(a, b))  # two loads of one variable: a square
        b = a
    for kind in step.run.plan.faults.of(binary):
        step.hazard(kind, _fault(kind, operator, a, b, scalar.signed))
    return Value(build(a, op.resize(b, a.sort)))


def _lowest(bits: int) -> Term:
    return constant(1 << bits - 1, bits)


def _fault(kind: str, operator: str, a: Term, b: Term, signed: bool) -> Term:
    if kind == "division-by-zero":
        return op.not_(op.nonzero(b))
    if kind == "unsigned-overflow":
        return _wraps(operator, a, b)
    if kind == "invalid-shift":
        too_far = op.ule(constant(a.sort, b.sort), b)
        if operator == ">>" or not signed:
            return too_far
        lost = op.ashr(a, op.sub(constant(a.sort - 1, a.sort), op.resize(b, a.sort)))
        return op.or_(too_far, op.nonzero(lost))
    if operator in "/%":
        return op.and_(op.equal(b, constant(-1, b.sort)), op.equal(a, _lowest(a.sort)))
    return overflows(operator, a, b)


def _wraps(operator: str, a: Term, b: Term) -> Term:
    most = constant(-1, a.sort)
    if operator != "*":
        return op.ult(a, b) if operator == "-" else op.ult(op.sub(most, b), a)
    if a.is_constant:
        a, b = b, a
    if b.is_constant:
        return op.ult(op.udiv(most, b), a)
    large = op.any_of(op.ult(constant(isqrt(most.low), a.sort), each) for each in (a, b))
    product = op.mul(op.zext(a, 2 * a.sort), op.zext(b, 2 * a.sort))
    return large if a is b else op.and_(large, op.ult(op.zext(most, 2 * a.sort), product))


def overflows(operator: str, a: Term, b: Term) -> Term:
    """Whether signed `+`, `-` or `*` leaves the range of its type."""
    bits = a.sort
    lowest, highest = -(1 << bits - 1), (1 << bits - 1) - 1
    exact = {"+": int.__add__, "-": int.__sub__, "*": int.__mul__}[operator]
    corners = [exact(x, y) for x in op.signed_bounds(a) for y in op.signed_bounds(b)]
    if lowest <= min(corners) and max(corners) <= highest:
        return FALSE
    if a.is_constant and operator != "-":
        a, b = b, a
    if b.is_constant:  # then the safe values of `a` are a range
        k = op.signed_bounds(b)[0]
        if operator == "*":
            ends = (lowest, highest) if k > 0 else (highest, lowest)
            low, high = -(-ends[0] // k), ends[1] // k
        else:
            low, high = (end - exact(0, k) for end in (lowest, highest))
        below = op.slt(a, constant(max(low, lowest), bits))
        return op.or_(below, op.slt(constant(min(high, highest), bits), a))
    build, wide = _BINARY[operator][1], 2 * bits if operator == "*" else bits + 1
    differs = op.unequal(build(op.sext(a, wide), op.sext(b, wide)), op.sext(build(a, b), wide))
    if operator != "*":
        return differs
    # A solver is slow to see by itself that a product of small factors fits.
    root = isqrt(highest)
    large = op.not_(op.and_(op.between(a, -root, root), op.between(b, -root, root)))
    return large if a is b else op.and_(large, differs)


def compare(step: CStep, compare: ir.Compare) -> Value:
    scalar, operator = compare.left.type, compare.operator
    if scalar.kind != "pointer":
        a, b = addresses.comparable(step) or (step.number(0), step.number(1))
        same, less = op.equal(a, b), op.slt if scalar.signed else op.ult
    elif operator in ("==", "!="):
        left, right = step.operand(0), step.operand(1)
        same = op.and_(op.equal(left.tag, right.tag), op.equal(left.term, right.term))
    else:
        a, b, less = distance(step).term, word(0), op.slt
    if operator in ("==", "!="):
        return Value(as_int(same if operator == "==" else op.not_(same)))
    holds = less(a, b) if operator in ("<", ">=") else less(b, a)
    return Value(as_int(op.not_(holds) if "=" in operator else holds))


def distance(step: CStep) -> Value:
    left, right = step.operand(0), step.operand(1)
    if not step.trace.choose(op.equal(left.tag, right.tag)):
        raise Unmodelled("pointers into different objects are ordered or subtracted")
    return Value(op.sub(left.term, right.term))


def offset(step: CStep, offset: ir.Offset) -> Value:
    pointer, index = step.operand(0), step.number(1)
    moved = op.mul(index, word(offset.scale))
    if step.run.plan.faults.may_go_far(offset):
        near = op.between(index, -offset.farthest_index, offset.farthest_index)
        if offset.kept:
            step.hazard("pointer-overflow", op.not_(near))
        elif not step.trace.proves(near):
            moved = op.ite(near, moved, word(ir.SATURATED))
    return Value(op.add(pointer.term, moved), pointer.tag)


def concretely(step: CStep, operands: range, reason: str) -> None:
    """What can only be evaluated by running it depends on all of its operands."""
    for index in operands:
        for term in step.operand(index).parts:
            step.fix(term, reason)
    step.copy_result()
