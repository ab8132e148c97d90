"""Builds terms over Python's unbounded integers, simplified. A constant ends up on the right.

Subtraction and negation are sums and products, and a sum keeps its constant outermost.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable

from merger.terms import operators as op
from merger.terms.term import (
    BOOL,
    FALSE,
    INT,
    MOST_ZEROS,
    TRUE,
    UNBOUNDED,
    Term,
    constant,
    make,
    symbol,
)

_BOUND_BITS = 2048
"""A bound larger than this is dropped, so that working out bounds is always cheap."""
_MOST_FACTORS = 8
"""A power up to this is a product, which z3's integer theory can reason about."""


def number(n: int) -> Term:
    return constant(n, INT)


ZERO, ONE = number(0), number(1)


def bounds(term: Term) -> tuple[int | None, int | None]:
    low, high = term.low, term.high
    return None if low == -UNBOUNDED else low, None if high == UNBOUNDED else high


def bounded_symbol(name: Hashable, low: int, high: int) -> tuple[Term, Term]:
    """A symbol, and a term that is `low` plus the symbol if that is at most `high` and at least
    `low`, and otherwise `low`."""
    offset = symbol(name, INT)
    return offset, add(bounded(offset, number(high - low)), number(low))


def symbol_within(name: Hashable, low: int, high: int) -> Term:
    """One with at least that range, for `LargeSolver`. Its own is that of some whole bits."""
    if UNBOUNDED in (-low, high):
        return symbol(name, INT)
    size = 1 << max(high, -1 - low, 1).bit_length()
    return make("symbol", INT, (), (name, low < 0, size), (-size * (low < 0), size - 1))


def bounded(a: Term, high: Term) -> Term:
    """`a` if it lies between 0 and the constant `high`, and otherwise 0."""
    if a.low >= 0 and a.high <= high.low:
        return a
    return _build("bounded", (a, high), 0, high.low)


def from_bool(condition: Term) -> Term:
    return op.ite(condition, ONE, ZERO)


def _build(
    name: str, args: tuple[Term, ...], low: int = -UNBOUNDED, high: int = UNBOUNDED, zeros: int = 0
) -> Term:
    if (simple := op.computed(name, INT, args)) is not None:
        return simple
    limit = 1 << _BOUND_BITS
    low, high = (low if abs(low) < limit else -UNBOUNDED), high if abs(high) < limit else UNBOUNDED
    return make(name, INT, args, None, (low, high), min(zeros, MOST_ZEROS))


# Bounds. Python's own arithmetic fails on an infinity and an integer too large for a float.


def bound_sum(a: int, b: int) -> int:
    return a if abs(a) == UNBOUNDED else b if abs(b) == UNBOUNDED else a + b


def _times(a: int, b: int) -> int:
    if not a or not b:
        return 0
    if UNBOUNDED in (abs(a), abs(b)):
        return UNBOUNDED if (a < 0) == (b < 0) else -UNBOUNDED
    return a * b


def bound_quotient(a: int, b: int) -> int:
    """For a positive `b`."""
    return a if abs(a) == UNBOUNDED else -(a < 0) if b == UNBOUNDED else a // b


def _raised(base: int, exponent: int) -> int:
    """For a positive `base`."""
    if base == 1 or exponent <= 0:
        return 1
    if UNBOUNDED in (base, exponent) or base.bit_length() * exponent > 2 * _BOUND_BITS:
        return UNBOUNDED
    return int(base**exponent)


def _magnitude(a: Term) -> int:
    return max(-a.low, a.high)


def _split(name: str, a: Term, neutral: int) -> tuple[Term, int]:
    """`a` as a sum or product of a term and a constant."""
    if a.op == name and a.args[1].is_constant:
        return a.args[0], a.args[1].value
    return a, neutral


# Comparisons


def less(a: Term, b: Term) -> Term:
    if a.high < b.low:
        return TRUE
    if a.low >= b.high:
        return FALSE
    (x, j), (y, k) = _split("int_add", a, 0), _split("int_add", b, 0)
    if x is y:
        return TRUE if j < k else FALSE
    if a.is_constant:
        return op.not_(less(b, number(a.value + 1)))
    if not b.is_constant:
        return make("int_less", BOOL, (x, add(y, number(k - j))))
    if j:
        return less(x, number(b.value - j))
    match a.op, a.args:
        case "ite", (condition, then, otherwise) if op.is_choice(a):
            return op.ite(condition, less(then, b), less(otherwise, b))
        case "int_mul", (inner, factor) if factor.is_constant:
            if factor.value > 0:
                return less(inner, number(-(-b.value // factor.value)))
            return less(number(b.value // factor.value), inner)
        case "int_floordiv", (inner, divisor) if divisor.is_constant and divisor.value > 0:
            return less(inner, number(b.value * divisor.value))
    return make("int_less", BOOL, (a, b))


def at_most(a: Term, b: Term) -> Term:
    return op.not_(less(b, a))


def between(a: Term, low: int, high: int) -> Term:
    if low >= high:
        return op.equal(a, number(low)) if low == high else FALSE
    return op.and_(at_most(number(low), a), at_most(a, number(high)))


# Arithmetic


def add(a: Term, b: Term) -> Term:
    if a.is_constant:
        if b.is_constant:
            return number(a.value + b.value)
        a, b = b, a
    x, j = _split("int_add", a, 0)
    if b.is_constant:
        if j or b is ZERO:
            return add(x, number(j + b.value)) if j else a
    else:
        y, k = _split("int_add", b, 0)
        if j or k:
            return add(add(x, y), number(j + k))
        if (merged := _merged(a, b)) is not None:
            return merged
    low, high = bound_sum(a.low, b.low), bound_sum(a.high, b.high)
    return _build("int_add", (a, b), low, high, min(a.zeros, b.zeros))


def _merged(a: Term, b: Term) -> Term | None:
    """A shorter sum, if `a` and `b` have multiples of one term at or near their tops."""
    (x, j), (y, k) = _split("int_mul", a, 1), _split("int_mul", b, 1)
    if x is y:
        return mul(x, number(j + k))
    for whole, base, factor in (a, y, k), (b, x, j):
        if whole.op == "int_add":
            for part, rest in whole.args, whole.args[::-1]:
                if _split("int_mul", part, 1) == (base, -factor):
                    return rest
    return None


def neg(a: Term) -> Term:
    return mul(a, number(-1))


def sub(a: Term, b: Term) -> Term:
    return add(a, neg(b))


def mul(a: Term, b: Term) -> Term:
    if a.is_constant:
        a, b = b, a
    if b is ZERO or b is ONE:
        return a if b is ONE else b
    if a.is_constant:
        return a if a is ZERO else b if a is ONE else _build("int_mul", (a, b))
    if b.is_constant and a.op in ("int_add", "int_mul") and a.args[1].is_constant:
        inner, scaled = a.args[0], mul(a.args[1], b)
        if scaled.is_constant and not inner.is_constant:
            return add(mul(inner, b), scaled) if a.op == "int_add" else mul(inner, scaled)
    corners = [_times(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    low = max(min(corners), 0) if a is b else min(corners)
    return _build("int_mul", (a, b), low, max(corners), a.zeros + b.zeros)


def floordiv(a: Term, b: Term) -> Term:
    if b.is_constant and b.value <= 1:
        return mul(a, b) if b.value >= -1 else floordiv(neg(a), neg(b))
    if b.is_constant:
        (x, j), (y, k) = _split("int_floordiv", a, 1), _split("int_mul", a, 1)
        if j > 1:
            return floordiv(x, number(j * b.value))
        if k % b.value == 0:
            return mul(y, number(k // b.value))
    if b.low < 0:
        return _build("int_floordiv", (a, b), -_magnitude(a), _magnitude(a))
    corners = [bound_quotient(x, y) for x in (a.low, a.high) for y in (max(b.low, 1), b.high)]
    corners += [0] * (b.low == 0)
    return _build("int_floordiv", (a, b), min(corners), max(corners))


def mod(a: Term, b: Term) -> Term:
    if a.low >= 0 and a.high < b.low:
        return a
    if b.is_constant and b.value > 0:
        size, laps = b.value, bound_quotient(a.low, b.value)
        if laps == bound_quotient(a.high, size):
            return add(a, number(-laps * size))
        if _split("int_mul", a, 1)[1] % size == 0 or (1 << a.zeros) % size == 0:
            return ZERO
        inner, wider = _split("int_mod", a, 0)
        if wider and wider % size == 0:
            return mod(inner, b)
    high = max(bound_sum(b.high, -1), 0)
    if a.low >= 0:
        high = min(high, a.high)
    return _build("int_mod", (a, b), min(bound_sum(b.low, 1), 0), high)


def absolute(a: Term) -> Term:
    if a.low >= 0 or a.high <= 0:
        return a if a.low >= 0 else neg(a)
    return _build("int_abs", (a,), 0, _magnitude(a), a.zeros)


def power(a: Term, b: Term) -> Term:
    if b.high <= 0 or a is ONE:
        return ONE
    if b.is_constant and b.value <= _MOST_FACTORS:
        half = power(a, number(b.value // 2))
        return mul(mul(half, half), a if b.value & 1 else ONE)
    if a.is_constant and a.value == 2:
        return shift_left(ONE, b)
    high = _raised(max(_magnitude(a), 1), b.high)
    return _build("int_power", (a, b), min(a.low, 1) if a.low >= 0 else -high, high)


# Bits


def invert(a: Term) -> Term:
    return sub(number(-1), a)


def _span(a: Term, b: Term) -> tuple[int, int]:
    """The range of the narrowest two's complement type that holds both."""
    most = max(a.high, b.high, bound_sum(-a.low, -1), bound_sum(-b.low, -1))
    size = most if most == UNBOUNDED else 1 << most.bit_length()
    return 0 if min(a.low, b.low) >= 0 else -size, size - 1


def _apart(a: Term, b: Term) -> bool:
    """Whether no bit can be set in both."""
    return any(x.low >= 0 and x.high < 1 << y.zeros for x, y in ((a, b), (b, a)))


def bitand(a: Term, b: Term) -> Term:
    if a.is_constant:
        a, b = b, a
    if a is b or _apart(a, b):
        return a if a is b else ZERO
    if b.is_constant and not a.is_constant:
        run = b.value >> b.zeros
        if run & run + 1 == 0:
            field = shift_right(a, number(b.zeros))
            return shift_left(field if run < 0 else mod(field, number(run + 1)), number(b.zeros))
    low, high = _span(a, b)
    if highs := [x.high for x in (a, b) if x.low >= 0]:
        low, high = 0, min(highs)
    return _build("int_and", (a, b), low, high, max(a.zeros, b.zeros))


def _merge_bits(name: str, a: Term, b: Term) -> Term:
    if a.is_constant:
        a, b = b, a
    if b is ZERO or _apart(a, b):
        return add(a, b)
    if b.is_constant and b.value == -1:
        return b if name == "int_or" else invert(a)
    return _build(name, (a, b), *_span(a, b), min(a.zeros, b.zeros))


def bitor(a: Term, b: Term) -> Term:
    return a if a is b else _merge_bits("int_or", a, b)


def xor(a: Term, b: Term) -> Term:
    if a.op == "int_xor" and b in a.args:
        return a.args[a.args[0] is b]
    return ZERO if a is b else _merge_bits("int_xor", a, b)


def shift_left(a: Term, count: Term) -> Term:
    most = _raised(2, count.high)
    if most == 1 or (count.is_constant and most != UNBOUNDED):
        return mul(a, number(most))
    low, high = min(a.low, _times(a.low, most)), max(a.high, _times(a.high, most))
    return _build("int_shl", (a, count), low, high, a.zeros)


def shift_right(a: Term, count: Term) -> Term:
    most = _raised(2, count.high)
    if most == 1 or (count.is_constant and most != UNBOUNDED):
        return floordiv(a, number(most))
    low, high = min(a.low, bound_quotient(a.low, most)), max(a.high, bound_quotient(a.high, most))
    return _build("int_shr", (a, count), low, high)


def bit_length(a: Term) -> Term:
    least, most = max(a.low, -a.high, 0), _magnitude(a)
    high = most if most == UNBOUNDED else most.bit_length()
    return _build("bit_length", (a,), least.bit_length(), high)


BUILDERS: dict[str, Callable[..., Term]] = {
    "int_add": add,
    "int_mul": mul,
    "int_floordiv": floordiv,
    "int_mod": mod,
    "int_less": less,
    "int_abs": absolute,
    "int_and": bitand,
    "int_or": bitor,
    "int_xor": xor,
    "int_shl": shift_left,
    "int_shr": shift_right,
    "int_power": power,
    "bit_length": bit_length,
    "bounded": bounded,
}
