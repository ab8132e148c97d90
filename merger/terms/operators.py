"""Builds bit-vector and boolean terms, simplified. A constant operand ends up on the right.

`ite`, `equal` and `unequal` are for every sort. They compare floats by their bits.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import reduce
from typing import cast

from merger.terms.evaluate import BINARY, NotEvaluable, compute
from merger.terms.term import BOOL, FALSE, TRUE, Term, constant, make, signed


def _ones(bits: int) -> int:
    return (1 << bits) - 1


def _compute(op: str, a: Term, b: Term) -> Term:
    return constant(BINARY[op](a.low, b.low, a.sort), a.sort)


def _fitting(low: int, high: int, bits: int) -> tuple[int, int] | None:
    """Bounds survive if both wrap round equally often."""
    return (low & _ones(bits), high & _ones(bits)) if low >> bits == high >> bits else None


def signed_bounds(term: Term) -> tuple[int, int]:
    bits = term.sort
    if term.low >> bits - 1 == term.high >> bits - 1:
        return signed(term.low, bits), signed(term.high, bits)
    if term.op == "ranged":
        return cast(tuple[int, int], term.value[0])
    if term.op == "sext":
        return signed_bounds(term.args[0])
    if term.op == "add" and term.args[1].is_constant:
        step = signed(term.args[1].low, bits)
        low, high = (bound + step for bound in signed_bounds(term.args[0]))
        if -(1 << bits - 1) <= low and high < 1 << bits - 1:
            return low, high
    return -(1 << bits - 1), _ones(bits - 1)


def is_choice(term: Term) -> bool:
    """A choice between two constants, such as a comparison's result as an integer."""
    return term.op == "ite" and term.args[1].is_constant and term.args[2].is_constant


def _in_both(choice: Term, build: Callable[[Term], Term]) -> Term:
    return ite(choice.args[0], build(choice.args[1]), build(choice.args[2]))


def computed(name: str, sort: int, args: tuple[Term, ...], mode: Hashable = None) -> Term | None:
    """An operation on integers or floats, if the operands are constants but for one choice."""
    varying = [arg for arg in args if not arg.is_constant]
    if len(varying) > 1 or (varying and not is_choice(varying[0])):
        return None
    term = Term(name, sort, args, mode)

    def result(arm: Term) -> Term:
        return constant(compute(term, [(a if a.is_constant else arm).low for a in args]), sort)

    try:
        return _in_both(varying[0], result) if varying else result(args[0])
    except NotEvaluable:
        return None


# Booleans


def not_(a: Term) -> Term:
    if a.is_constant:
        return FALSE if a.low else TRUE
    return a.args[0] if a.op == "not" else make("not", BOOL, (a,))


def _opposite(a: Term, b: Term) -> bool:
    return (a.op == "not" and a.args[0] is b) or (b.op == "not" and b.args[0] is a)


def and_(a: Term, b: Term) -> Term:
    if a is TRUE or b is FALSE or a is b:
        return b
    if b is TRUE or a is FALSE:
        return a
    return FALSE if _opposite(a, b) else make("and", BOOL, (a, b))


def or_(a: Term, b: Term) -> Term:
    if a is FALSE or b is TRUE or a is b:
        return b
    if b is FALSE or a is TRUE:
        return a
    return TRUE if _opposite(a, b) else make("or", BOOL, (a, b))


def all_of(terms: Iterable[Term]) -> Term:
    return reduce(and_, terms, TRUE)


def any_of(terms: Iterable[Term]) -> Term:
    return reduce(or_, terms, FALSE)


def ite(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition.is_constant or then is otherwise:
        return otherwise if condition is FALSE else then
    if condition.op == "not":
        return ite(condition.args[0], otherwise, then)
    if otherwise.op == "ite" and otherwise.args[0] is condition:
        return ite(condition, then, otherwise.args[2])
    if then.sort == BOOL:
        if then.is_constant:
            return or_(condition, otherwise) if then.low else and_(not_(condition), otherwise)
        if otherwise.is_constant:
            return or_(not_(condition), then) if otherwise.low else and_(condition, then)
    bounds = min(then.low, otherwise.low), max(then.high, otherwise.high)
    zeros = min(then.zeros, otherwise.zeros)
    return make("ite", then.sort, (condition, then, otherwise), None, bounds, zeros)


# Comparisons


def equal(a: Term, b: Term) -> Term:
    if a is b:
        return TRUE
    if a.high < b.low or b.high < a.low:
        return FALSE
    if b.op == "urem" and b.args[0] is a and b.args[1].low:
        return ult(a, b.args[1])
    if a.is_constant:
        a, b = b, a
    if b.is_constant:
        if a.sort == BOOL:
            return a if b.low else not_(a)
        if b.zeros < a.zeros:
            return FALSE
        match a.op, a.args:
            case "ite", (_, then, otherwise) if then.is_constant and otherwise.is_constant:
                return _in_both(a, lambda arm: equal(arm, b))
            case "add", (inner, step) if step.is_constant:
                return equal(inner, sub(b, step))
            case "zext" | "sext", (inner,):
                narrow = constant(b.low, inner.sort)
                fits = (zext if a.op == "zext" else sext)(narrow, a.sort) is b
                return equal(inner, narrow) if fits else FALSE
            case "int_add", (inner, step) if step.is_constant:
                return equal(inner, constant(b.low - step.low, a.sort))
            case "int_mul", (inner, factor) if factor.is_constant:
                quotient, rest = divmod(b.low, factor.low)
                return FALSE if rest else equal(inner, constant(quotient, a.sort))
    return make("equal", BOOL, (a, b))


def unequal(a: Term, b: Term) -> Term:
    return not_(equal(a, b))


def nonzero(a: Term) -> Term:
    return unequal(a, constant(0, a.sort))


def ult(a: Term, b: Term) -> Term:
    if a.high < b.low:
        return TRUE
    if a is b or a.low >= b.high:
        return FALSE
    if is_choice(a) and b.is_constant:
        return _in_both(a, lambda arm: ult(arm, b))
    if is_choice(b) and a.is_constant:
        return _in_both(b, lambda arm: ult(a, arm))
    return make("ult", BOOL, (a, b))


def slt(a: Term, b: Term) -> Term:
    (a_low, a_high), (b_low, b_high) = signed_bounds(a), signed_bounds(b)
    if a_high < b_low:
        return TRUE
    if a is b or a_low >= b_high:
        return FALSE
    if is_choice(a) and b.is_constant:
        return _in_both(a, lambda arm: slt(arm, b))
    if is_choice(b) and a.is_constant:
        return _in_both(b, lambda arm: slt(a, arm))
    return make("slt", BOOL, (a, b))


def ule(a: Term, b: Term) -> Term:
    return not_(ult(b, a))


def sle(a: Term, b: Term) -> Term:
    return not_(slt(b, a))


def between(a: Term, low: int, high: int) -> Term:
    """`low <= a <= high`, where a negative `low` wraps round."""
    return ule(add(a, constant(-low, a.sort)), constant(high - low, a.sort))


# Arithmetic


def add(a: Term, b: Term) -> Term:
    if a.is_constant:
        if b.is_constant:
            return constant(a.low + b.low, a.sort)
        a, b = b, a
    if b.is_constant:
        if b.low == 0:
            return a
        if a.op == "add" and a.args[1].is_constant:
            return add(a.args[0], add(a.args[1], b))
        if is_choice(a):
            return _in_both(a, lambda arm: add(arm, b))
    for whole, part in (a, b), (b, a):
        if whole.op == "sub" and whole.args[1] is part:
            return whole.args[0]
    bounds = _fitting(a.low + b.low, a.high + b.high, a.sort)
    return make("add", a.sort, (a, b), None, bounds, min(a.zeros, b.zeros))


def sub(a: Term, b: Term) -> Term:
    if b.is_constant:
        return add(a, constant(-b.low, b.sort))
    if a is b:
        return constant(0, a.sort)
    if a.op == "add" and a.args[0] is b:
        return a.args[1]
    bounds = _fitting(a.low - b.high, a.high - b.low, a.sort)
    return make("sub", a.sort, (a, b), None, bounds, min(a.zeros, b.zeros))


def mul(a: Term, b: Term) -> Term:
    if a.is_constant:
        if b.is_constant:
            return _compute("mul", a, b)
        a, b = b, a
    if b.is_constant and b.low <= 1:
        return a if b.low else b
    if b.is_constant and is_choice(a):
        return _in_both(a, lambda arm: mul(arm, b))
    bounds = _fitting(a.low * b.low, a.high * b.high, a.sort)
    return make("mul", a.sort, (a, b), None, bounds, min(a.zeros + b.zeros, a.sort))


def udiv(a: Term, b: Term) -> Term:
    if b.is_constant and (a.is_constant or b.low == 1):
        return _compute("udiv", a, b) if a.is_constant else a
    return make("udiv", a.sort, (a, b), None, (a.low // b.high, a.high // b.low) if b.low else None)


def urem(a: Term, b: Term) -> Term:
    if a.is_constant and b.is_constant:
        return _compute("urem", a, b)
    if a.high < b.low:
        return a
    if b.is_constant and b.low.bit_count() == 1:
        return bitand(a, constant(b.low - 1, b.sort))
    return make("urem", a.sort, (a, b), None, (0, min(a.high, b.high - 1) if b.low else a.high))


def _signed_division(op: str, unsigned: Callable[[Term, Term], Term], a: Term, b: Term) -> Term:
    if a.is_constant and b.is_constant:
        return _compute(op, a, b)
    if (a.high | b.high) >> a.sort - 1 == 0:
        return unsigned(a, b)
    return make(op, a.sort, (a, b))


def sdiv(a: Term, b: Term) -> Term:
    return _signed_division("sdiv", udiv, a, b)


def srem(a: Term, b: Term) -> Term:
    return _signed_division("srem", urem, a, b)


# Bits


def bitand(a: Term, b: Term) -> Term:
    if a.is_constant:
        if b.is_constant:
            return _compute("bitand", a, b)
        a, b = b, a
    if b.is_constant:
        possible = _ones(a.high.bit_length()) >> a.zeros << a.zeros
        if possible & b.low == 0:
            return constant(0, a.sort)
        if possible & ~b.low == 0:
            return a
    if a is b:
        return a
    return make("bitand", a.sort, (a, b), None, (0, min(a.high, b.high)), max(a.zeros, b.zeros))


def _merge_bits(op: str, a: Term, b: Term) -> Term:
    if a.is_constant:
        if b.is_constant:
            return _compute(op, a, b)
        a, b = b, a
    if b.high == 0:
        return a
    bounds = 0, _ones((a.high | b.high).bit_length())
    return make(op, a.sort, (a, b), None, bounds, min(a.zeros, b.zeros))


def bitor(a: Term, b: Term) -> Term:
    return a if a is b else _merge_bits("bitor", a, b)


def xor(a: Term, b: Term) -> Term:
    if a.op == "xor" and a.args[1] is b:
        return a.args[0]
    return constant(0, a.sort) if a is b else _merge_bits("xor", a, b)


def shl(a: Term, b: Term) -> Term:
    if b.is_constant and (a.is_constant or b.low == 0):
        return _compute("shl", a, b) if b.low else a
    bounds = (0, a.high << b.high) if a.high.bit_length() + b.high <= a.sort else None
    return make("shl", a.sort, (a, b), None, bounds, min(a.zeros + b.low, a.sort))


def lshr(a: Term, b: Term) -> Term:
    if b.is_constant and (a.is_constant or b.low == 0):
        return _compute("lshr", a, b) if b.low else a
    bounds = a.low >> min(b.high, a.sort), a.high >> min(b.low, a.sort)
    return make("lshr", a.sort, (a, b), None, bounds)


def ashr(a: Term, b: Term) -> Term:
    if a.high >> a.sort - 1 == 0:
        return lshr(a, b)
    if b.is_constant and (a.is_constant or b.low == 0):
        return _compute("ashr", a, b) if b.low else a
    return make("ashr", a.sort, (a, b))


# Widths


def zext(a: Term, bits: int) -> Term:
    if a.is_constant or bits == a.sort:
        return constant(a.low, bits) if a.is_constant else a
    if a.op == "zext":
        return zext(a.args[0], bits)
    if is_choice(a):
        return _in_both(a, lambda arm: zext(arm, bits))
    return make("zext", bits, (a,), None, (a.low, a.high), a.zeros)


def sext(a: Term, bits: int) -> Term:
    if a.high >> a.sort - 1 == 0 or bits == a.sort:
        return zext(a, bits)
    if a.is_constant:
        return constant(signed(a.low, a.sort), bits)
    if a.op == "sext":
        return sext(a.args[0], bits)
    if is_choice(a):
        return _in_both(a, lambda arm: sext(arm, bits))
    return make("sext", bits, (a,), None, None, a.zeros)


def extract(a: Term, start: int, bits: int) -> Term:
    """`bits` bits of `a`, from bit `start` upwards."""
    if a.is_constant or bits == a.sort:
        return constant(a.low >> start, bits) if a.is_constant else a
    match a.op, a.args:
        case "extract", (inner,):
            return extract(inner, start + a.value, bits)
        case "zext" | "sext", (inner,) if start + bits <= inner.sort:
            return extract(inner, start, bits)
        case "zext" | "sext", (inner,) if start == 0:
            return (zext if a.op == "zext" else sext)(inner, bits)
        case "concat", (upper, lower) if start >= lower.sort:
            return extract(upper, start - lower.sort, bits)
        case "concat", (upper, lower) if start + bits <= lower.sort:
            return extract(lower, start, bits)
        case "ite", _ if is_choice(a):
            return _in_both(a, lambda arm: extract(arm, start, bits))
    bounds = _fitting(a.low >> start, a.high >> start, bits)
    return make("extract", bits, (a,), start, bounds, min(max(a.zeros - start, 0), bits))


def concat(upper: Term, lower: Term) -> Term:
    bits = upper.sort + lower.sort
    if upper.high == 0:
        return zext(lower, bits)
    adjacent = upper.op == lower.op == "extract" and upper.value == lower.value + lower.sort
    if adjacent and upper.args[0] is lower.args[0]:
        return extract(lower.args[0], lower.value, bits)
    bounds = upper.low << lower.sort | lower.low, upper.high << lower.sort | lower.high
    return make("concat", bits, (upper, lower), None, bounds, lower.zeros)


def resize(a: Term, bits: int, is_signed: bool = False) -> Term:
    if bits < a.sort:
        return extract(a, 0, bits)
    return sext(a, bits) if is_signed else zext(a, bits)


def numeral(value: Term, *text: Term) -> Term:
    """`value`, with a hint for the solver: it is the decimal number that `text` begins with."""
    if value.is_constant:
        return value
    return make("numeral", value.sort, (value, *text), None, (value.low, value.high))
