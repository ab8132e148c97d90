"""Restates a query over signed bit-vectors, for symbols of a limited width.

Each result is as wide as it needs to be, so nothing wraps round and every model is a real one.
Where a limit leaves models out, the narrowing is no longer `exact`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from merger.terms import floats
from merger.terms import operators as op
from merger.terms.evaluate import Model
from merger.terms.ieee import OPERATIONS, TO_INTEGER
from merger.terms.rewrite import rebuild
from merger.terms.term import FLOAT, INT, UNBOUNDED, Term, canonical, constant, signed, symbol

Ranges = Mapping[Term, tuple[int, int]]
"""Bounds that a query's own constraints put on its integer symbols."""

_RING: dict[str, Callable[[Term, Term], Term]] = {
    "int_add": op.add,
    "int_mul": op.mul,
    "int_and": op.bitand,
    "int_or": op.bitor,
    "int_xor": op.xor,
}
"""The low bits of their results depend only on the low bits of their operands."""
_EXACT_DOUBLE = 54
_ZERO, _HALF, _ONE = (floats.number(x, 64) for x in (0.0, 0.5, 1.0))


def width_of(low: int, high: int) -> int:
    most = max(high, -low - 1, 0) if low != -UNBOUNDED else UNBOUNDED
    return most if most == UNBOUNDED else most.bit_length() + 1


def exponent_of(term: Term) -> int | None:
    """If the term is a constant power of two."""
    is_power = term.is_constant and term.value > 0 and term.value.bit_count() == 1
    return int(term.value.bit_length() - 1) if is_power else None


def _to(a: Term, bits: int) -> Term:
    return op.resize(a, bits, is_signed=True)


def _alike(a: Term, b: Term, spare: int = 0) -> tuple[Term, Term]:
    bits = max(a.sort, b.sort) + spare
    return _to(a, bits), _to(b, bits)


def _literal(n: int) -> Term:
    return constant(n, width_of(n, n))


def _is_negative(a: Term) -> Term:
    return op.slt(a, constant(0, a.sort))


def _absolute(a: Term) -> Term:
    a = _to(a, a.sort + 1)
    return op.ite(_is_negative(a), op.sub(constant(0, a.sort), a), a)


def _product(a: Term, b: Term) -> Term:
    return op.mul(*_alike(a, b, min(a.sort, b.sort)))


class Narrowing:
    """`enough` is the width of symbols from which on they leave no model out."""

    def __init__(
        self, constraints: Sequence[Term], ranges: Ranges, width: int, constant_bits: int = 0
    ) -> None:
        """Products and powers get four times `width`, or `constant_bits` if that is more."""
        self._ranges, self._width, self._widest = ranges, width, max(4 * width, constant_bits)
        self._known: dict[Term, Term] = {}
        self._lowest: dict[tuple[Term, int], Term] = {}
        self._symbols: dict[Term, Term] = {}
        self._limits: list[Term] = []
        self.enough = 0
        self.constraints = [self._narrow(term) for term in constraints] + self._limits
        self.exact = self.enough <= width and not self._limits

    def model(self, narrow: Model) -> dict[Term, int]:
        model = dict(narrow)
        for original, each in self._symbols.items():
            value = model.pop(each, 0)
            model[original] = signed(value, each.sort) if original.sort == INT else canonical(value)
        return model

    def _symbol(self, term: Term, telling_bits: int = UNBOUNDED) -> Term:
        """This use looks only at `telling_bits` low bits, or compares with a constant of that size.
        With two more bits, any larger integer has a twin that no such use tells apart from it."""
        low, high = self._ranges.get(term, (term.low, term.high))
        whole = width_of(low, high)
        if term not in self._symbols:
            nearest = max(low, min(high, 0))
            bits = min(whole, max(self._width, width_of(nearest, nearest) + 1))
            self._symbols[term] = symbol(("narrow", term), bits)
        if self._symbols[term].sort < min(whole, telling_bits + 2):
            self.enough = max(self.enough, min(whole, telling_bits + 2))
        return self._symbols[term]

    def _limited(self, a: Term, bits: int) -> Term:
        if a.sort <= bits or a.is_constant:
            return a
        narrow = _to(a, bits)
        self._limits.append(op.equal(_to(narrow, a.sort), a))
        return narrow

    def _narrow(self, term: Term) -> Term:
        known = self._known.get(term)
        if known is None:
            known = self._integer(term) if term.sort == INT else self._other(term)
            if term.sort == INT and (bits := width_of(term.low, term.high)) < known.sort:
                is_natural = term.low >= 0 and bits > 1
                known = op.zext(_to(known, bits - is_natural), bits)
            self._known[term] = known
        return known

    def _low_bits(self, term: Term, bits: int) -> Term:
        known = self._lowest.get((term, bits))
        if known is None:
            match term.op, term.args:
                case "symbol", _:
                    known = _to(self._symbol(term, bits), bits)
                case name, (a, b) if name in _RING and width_of(term.low, term.high) > bits:
                    known = _RING[name](self._low_bits(a, bits), self._low_bits(b, bits))
                case "int_floordiv", (a, b) if (shift := exponent_of(b)) is not None:
                    known = op.extract(self._low_bits(a, bits + shift), shift, bits)
                case _:
                    known = _to(self._narrow(term), bits)
            self._lowest[term, bits] = known
        return known

    def _integer(self, term: Term) -> Term:
        narrow = self._narrow
        match term.op, term.args:
            case "constant", _:
                return _literal(term.value)
            case "symbol", _:
                return self._symbol(term)
            case "ite", (condition, a, b):
                return op.ite(narrow(condition), *_alike(narrow(a), narrow(b)))
            case "bounded", (a, high):
                value, most = self._compared(a, high)
                return op.ite(op.ule(value, most), value, constant(0, value.sort))
            case "int_mod", (a, b) if bits := exponent_of(b):
                return op.zext(self._low_bits(a, bits), bits + 1)
            case "int_and", (a, b) if term.low >= 0 and term.high != UNBOUNDED:
                bits = term.high.bit_length()
                both = op.bitand(self._low_bits(a, bits), self._low_bits(b, bits))
                return op.zext(both, bits + 1)
            case "int_floordiv", (a, b) if (shift := exponent_of(b)) is not None:
                whole = narrow(a)
                shift = min(shift, whole.sort - 1)
                return op.extract(whole, shift, whole.sort - shift)
            case "int_floordiv" | "int_mod", (a, b):
                return _division(*_alike(narrow(a), narrow(b), 1))[term.op == "int_mod"]
            case "int_mul", (a, b):
                product = _product(narrow(a), narrow(b))
                return product if b.is_constant else self._limited(product, self._widest)
            case name, (a, b) if name in _RING:
                return _RING[name](*_alike(narrow(a), narrow(b), name == "int_add"))
            case "int_abs", (a,):
                return _absolute(narrow(a))
            case "int_shr", (a, count):
                return op.ashr(*_alike(narrow(a), _at_least_zero(narrow(count))))
            case "int_shl", (a, count):
                steps, longest = self._count(count)
                return op.shl(*_alike(narrow(a), steps, longest))
            case "int_power", (a, b):
                return self._power(narrow(a), *self._count(b))
            case "bit_length", (a,):
                return _length(_absolute(narrow(a)))
        return self._rounded(narrow(term.args[0]), TO_INTEGER[term.op])

    def _compared(self, a: Term, b: Term) -> tuple[Term, Term]:
        right = self._narrow(b)
        if a.op == "symbol" and b.is_constant:
            return _alike(self._symbol(a, right.sort), right)
        return _alike(self._narrow(a), right)

    def _count(self, term: Term) -> tuple[Term, int]:
        """A shift count or an exponent, and how large it can be."""
        count, most = _at_least_zero(self._narrow(term)), self._widest
        highest = min(self._ranges.get(term, (0, term.high))[1], (1 << count.sort - 1) - 1)
        if highest > most:
            self._limits.append(op.ule(count, constant(most, count.sort)))
        return count, max(min(highest, most), 0)

    def _power(self, base: Term, exponent: Term, most: int) -> Term:
        """By squaring. A square that the exponent does not reach is 1, so that it passes limits."""
        result, square = _literal(1), base
        for bit in range(most.bit_length()):
            if bit:
                reached = op.ule(constant(1 << bit, exponent.sort), exponent)
                square = op.ite(reached, *_alike(_product(square, square), _literal(1)))
                square = self._limited(square, self._widest)
            is_set = op.nonzero(op.extract(exponent, bit, 1))
            factor = op.ite(is_set, *_alike(square, _literal(1)))
            result = self._limited(_product(result, factor), self._widest)
        return result

    def _rounded(self, x: Term, mode: str) -> Term:
        bits, finite = min(self._width, 1024), floats.is_finite(x)
        fits = floats.less(floats.absolute(x), floats.number(2.0 ** (bits - 2), 64))
        self._limits.append(op.or_(op.not_(finite), fits))
        return op.ite(finite, floats.to_int(floats.integral(mode, x), bits), constant(0, bits))

    def _exact_double(self, term: Term) -> Term:
        a = self._narrow(term)
        if a.sort > _EXACT_DOUBLE:
            self._limits.append(op.equal(*_alike(a, _to(a, _EXACT_DOUBLE))))
        return _double(_to(a, min(a.sort, _EXACT_DOUBLE)))

    def _other(self, term: Term) -> Term:
        """A FLOAT becomes 64 bits, among which are many NaNs. No test may tell those apart."""
        narrow = self._narrow
        match term.op, term.args:
            case "symbol", _ if term.sort == FLOAT:
                return self._symbols.setdefault(term, symbol(("narrow", term), 64))
            case _, ():
                return constant(term.value, 64) if term.sort == FLOAT else term
            case "int_less" | "equal", (a, b) if a.sort == INT:
                return (op.equal if term.op == "equal" else op.slt)(*self._compared(a, b))
            case "equal", (x, y) if x.sort == FLOAT:
                nans = op.and_(floats.is_nan(narrow(x)), floats.is_nan(narrow(y)))
                return op.or_(nans, op.equal(narrow(x), narrow(y)))
            case "is_negative", (x,):
                return op.and_(op.not_(floats.is_nan(narrow(x))), floats.is_negative(narrow(x)))
            case "from_int", (a,):
                return _double(narrow(a))
            case "true_divide", args:
                return floats.div(*map(self._exact_double, args))
            case "mixed_less" | "mixed_same", (a, b):
                return narrow(floats.through_integers(term.op, a, b))
            case "float_mod" | "float_floordiv", (x, y):
                return _float_division(narrow(x), narrow(y))[term.op == "float_mod"]
            case name, args if name in OPERATIONS:
                return floats.build(name, term.sort and 64, *[narrow(arg) for arg in args])
        return rebuild(term, narrow)


def _at_least_zero(a: Term) -> Term:
    return op.ite(_is_negative(a), constant(0, a.sort), a)


def _division(a: Term, b: Term) -> tuple[Term, Term]:
    zero, quotient, rest = constant(0, a.sort), op.sdiv(a, b), op.srem(a, b)
    past = op.and_(op.nonzero(rest), op.unequal(_is_negative(a), _is_negative(b)))
    quotient = op.ite(past, op.sub(quotient, constant(1, a.sort)), quotient)
    rest = op.ite(past, op.add(rest, b), rest)
    return op.ite(op.nonzero(b), quotient, zero), op.ite(op.nonzero(b), rest, zero)


def _length(a: Term) -> Term:
    bits = width_of(0, a.sort)
    length = constant(0, bits)
    for bit in range(a.sort):
        length = op.ite(op.nonzero(op.extract(a, bit, 1)), constant(bit + 1, bits), length)
    return length


def _double(a: Term) -> Term:
    return floats.from_int(_to(a, max(a.sort, 2)), 64)


def _float_division(x: Term, y: Term) -> tuple[Term, Term]:
    """Python's divmod, as CPython computes it from `fmod`."""
    rest = floats.fmod(x, y)
    divides, opposed = floats.is_zero(rest), op.unequal(*map(floats.is_negative, (x, y)))
    past = op.and_(op.not_(divides), opposed)
    near = floats.div(floats.sub(x, rest), y)
    near = op.ite(past, floats.sub(near, _ONE), near)
    whole = floats.integral("floor", near)
    whole = op.ite(floats.less(_HALF, floats.sub(near, whole)), floats.add(whole, _ONE), whole)
    return (
        op.ite(floats.is_zero(near), op.ite(opposed, floats.neg(_ZERO), _ZERO), whole),
        op.ite(divides, floats.copysign(_ZERO, y), op.ite(past, floats.add(rest, y), rest)),
    )
