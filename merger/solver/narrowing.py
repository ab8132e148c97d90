"""Rewrites a large formula into the smallest circuit: each value gets only the bits that its range
needs, arrays become choices, and integers with bounds become bit-vectors."""

from __future__ import annotations

from collections.abc import Callable

from merger.terms import arrays
from merger.terms import operators as op
from merger.terms.rewrite import rebuild
from merger.terms.spans import signed_span
from merger.terms.term import BOOL, INT, UNBOUNDED, Term, constant, signed, symbol

_Build = Callable[[Term, Term], Term]
_MODULAR: dict[str, _Build] = {
    **{name: getattr(op, name) for name in ("add", "sub", "mul", "bitand", "bitor", "xor")},
    **{"int_add": op.add, "int_mul": op.mul},
    **{"int_and": op.bitand, "int_or": op.bitor, "int_xor": op.xor},
}
"""The low bits of the result depend only on the low bits of the operands."""
_WIDEST = 1024


class NoCircuit(Exception):
    """The formula has floats, or integers without bounds."""


def _signed_bits(term: Term) -> int:
    low, high = signed_span(term)
    if low == -UNBOUNDED or high == UNBOUNDED:
        raise NoCircuit
    if (bits := max(high, -1 - low).bit_length() + 1) > _WIDEST and term.sort == INT:
        raise NoCircuit
    return bits


def _unsigned_bits(term: Term) -> int:
    """More than any width, for an integer that may be negative."""
    if term.sort == INT:
        return INT if term.low < 0 else max(_signed_bits(term) - 1, 1)
    return max(min(term.high.bit_length(), _signed_bits(term) - 1 if _is_natural(term) else INT), 1)


def _is_natural(term: Term) -> bool:
    return signed_span(term)[0] >= 0


class Narrowing:
    def __init__(self) -> None:
        self._conditions: dict[Term, Term] = {}
        self._numbers: dict[Term, tuple[Term, bool]] = {}
        """Each in its fewest bits, and whether the highest of those is a sign."""
        self._elements: dict[tuple[Term, Term], Term] = {}
        self.symbols: dict[Term, Term] = {}
        """The circuit's, for the formula's."""

    def value_of(self, original: Term, bits: int) -> int:
        """Of a symbol, given that of the circuit's."""
        is_signed = original.sort == INT and original.low < 0
        return signed(bits, self.symbols[original].sort) if is_signed else bits

    def condition(self, term: Term) -> Term:
        if (known := self._conditions.get(term)) is None:
            known = self._conditions[term] = self._condition(term)
        return known

    def _condition(self, term: Term) -> Term:
        match term.op, term.args:
            case "constant", _:
                return term
            case "symbol", _:
                return self.symbols.setdefault(term, term)
            case "not" | "and" | "or" | "ite" | "equal", (first, *_) if first.sort == BOOL:
                return rebuild(term, self.condition)
            case "equal" | "ult" | "slt" | "int_less", (a, b) if 0 < a.sort <= INT:
                plain = max(_unsigned_bits(a), _unsigned_bits(b))
                with_sign = max(_signed_bits(a), _signed_bits(b))
                is_plain = plain < with_sign or (plain == with_sign and term.op in ("equal", "ult"))
                a, b = (self._bits(side, plain if is_plain else with_sign) for side in (a, b))
                if term.op == "equal":
                    return op.equal(a, b)
                return op.ult(a, b) if is_plain or term.op == "ult" else op.slt(a, b)
        raise NoCircuit

    def _bits(self, term: Term, count: int) -> Term:
        """The lowest so many. A bit-vector has at least as many."""
        if term.op == "constant":
            return constant(term.low, count)
        if (known := self._numbers.get(term)) is None:
            if not 0 < term.sort <= INT:
                raise NoCircuit
            plain, with_sign = _unsigned_bits(term), _signed_bits(term)
            width = min(plain, with_sign)
            known = self._numbers[term] = self._number(term, width), with_sign < plain
        return op.resize(known[0], count, known[1])

    def _extended(self, term: Term, count: int, is_signed: bool) -> Term:
        return op.resize(self._bits(term, min(count, term.sort)), count, is_signed)

    def _number(self, term: Term, width: int) -> Term:
        bits = self._bits
        match term.op, term.args:
            case name, (a, b) if name in _MODULAR:
                return _MODULAR[name](bits(a, width), bits(b, width))
            case "ite", (condition, a, b):
                return op.ite(self.condition(condition), bits(a, width), bits(b, width))
            case "ranged" | "numeral", (inner, *_):
                return bits(inner, width)
            case "zext" | "sext", (inner,):
                return self._extended(inner, width, term.op == "sext")
            case "extract", (inner,):
                return op.extract(bits(inner, term.value + width), term.value, width)
            case "symbol", _:
                fresh = symbol(("narrow", term.value), width) if term.sort == INT else term
                return self.symbols.setdefault(term, fresh)
            case "select", (array, index):
                return bits(self._element(array, index), width)
            case "udiv" | "urem", (a, b) if b.low:
                whole = max(_unsigned_bits(a), _unsigned_bits(b))
                return op.resize(getattr(op, term.op)(bits(a, whole), bits(b, whole)), width)
            case "sdiv" | "srem", (a, b):
                whole = min(max(_signed_bits(a), _signed_bits(b)) + 1, term.sort)
                return op.resize(getattr(op, term.op)(bits(a, whole), bits(b, whole)), width, True)
            case "udiv" | "urem" | "shl" | "lshr" | "ashr" | "concat", _:
                return op.resize(rebuild(term, lambda part: bits(part, part.sort)), width)
        return op.resize(self._integer(term), width, is_signed=True)

    def _integer(self, term: Term) -> Term:
        """With a sign, and wide enough for its operands too."""
        if term.sort != INT:
            raise NoCircuit
        whole = max(map(_signed_bits, (term, *term.args))) + 1
        zero, operands = constant(0, whole), [self._bits(arg, whole) for arg in term.args]
        divisor = term.args[-1]
        match term.op, operands:
            case "bounded", (a, high):
                return op.ite(op.ule(a, high), a, zero)
            case "int_abs", (a,):
                return op.ite(op.slt(a, zero), op.sub(zero, a), a)
            case "int_shl" | "int_shr", (a, count):
                shift = op.shl if term.op == "int_shl" else op.ashr
                return shift(a, op.ite(op.slt(count, zero), zero, count))
            case "int_floordiv" | "int_mod", (a, b) if _is_power_of_two(divisor):
                if term.op == "int_mod":
                    return op.bitand(a, constant(divisor.low - 1, whole))
                return op.ashr(a, constant(divisor.zeros, whole))
            case "int_floordiv" | "int_mod", (a, b):
                rest = op.srem(a, b)
                is_off = op.and_(op.nonzero(rest), op.slt(op.xor(rest, b), zero))
                if term.op == "int_mod":
                    result = op.add(rest, op.ite(is_off, b, zero))
                else:
                    result = op.sub(op.sdiv(a, b), op.ite(is_off, constant(1, whole), zero))
                return op.ite(op.nonzero(b), result, zero)
        raise NoCircuit

    def _element(self, array: Term, index: Term) -> Term:
        """A term that reads no array but those that it is given."""
        if (known := self._elements.get((array, index))) is None:
            known = self._elements[array, index] = self._look_up(array, index)
        return known

    def _look_up(self, array: Term, index: Term) -> Term:
        element = self._element
        match array.op, array.args:
            case "filled", (each,):
                return each
            case "table", _:
                return arrays.look_up(array.value, index)
            case "ite", (condition, a, b):
                return op.ite(condition, element(a, index), element(b, index))
            case "store", (older, at, stored):
                return op.ite(op.equal(at, index), stored, element(older, index))
            case "blend", (old, start, count, source, source_start):
                within = op.sub(index, start)
                copied = element(source, op.add(within, source_start))
                return op.ite(op.ult(within, count), copied, element(old, index))
        raise NoCircuit


def _is_power_of_two(term: Term) -> bool:
    return term.is_constant and term.low > 0 and term.low.bit_count() == 1
