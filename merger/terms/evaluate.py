"""The value of a term under a model.

Every operation is total. On bit-vectors, division and shifts are as in SMT-LIB. On integers,
division by zero gives 0, and a negative shift count or exponent counts as 0.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping

from merger.terms import ieee
from merger.terms.term import INDEX_BITS, INT, Term, canonical, signed

Model = Mapping[Term, int]
"""Values for symbols. One that is missing is zero."""

_MOST_BITS = 1 << 18
"""No operation grows an integer past this size, at which a division still takes milliseconds."""
_INDEX_MASK = (1 << INDEX_BITS) - 1


class NotEvaluable(Exception):
    """The term speaks of a whole array, which no model here describes, or of a vast integer."""


def _quotient(a: int, b: int, bits: int) -> int:
    a, b = signed(a, bits), signed(b, bits)
    if b == 0:
        return 1 if a < 0 else -1
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


BINARY: dict[str, Callable[[int, int, int], int]] = {
    "add": lambda a, b, bits: a + b,
    "sub": lambda a, b, bits: a - b,
    "mul": lambda a, b, bits: a * b,
    "udiv": lambda a, b, bits: a // b if b else -1,
    "urem": lambda a, b, bits: a % b if b else a,
    "sdiv": _quotient,
    "srem": lambda a, b, bits: a - b * _quotient(a, b, bits),
    "bitand": lambda a, b, bits: a & b,
    "bitor": lambda a, b, bits: a | b,
    "xor": lambda a, b, bits: a ^ b,
    "shl": lambda a, b, bits: a << b if b < bits else 0,
    "lshr": lambda a, b, bits: a >> min(b, bits),
    "ashr": lambda a, b, bits: signed(a, bits) >> min(b, bits),
    "equal": lambda a, b, bits: a == b,
    "ult": lambda a, b, bits: a < b,
    "slt": lambda a, b, bits: signed(a, bits) < signed(b, bits),
}
"""Each takes unsigned operands and their width. The result still needs truncating."""


def _afford(bits: int) -> None:
    if bits > _MOST_BITS:
        raise NotEvaluable


def _product(a: int, b: int) -> int:
    _afford(a and b and a.bit_length() + b.bit_length())
    return a * b


def _shifted(a: int, count: int) -> int:
    if not a or count <= 0:
        return a
    _afford(a.bit_length() + count)
    return a << count


def _power(a: int, b: int) -> int:
    _afford(max(abs(a) - 1, 0).bit_length() * b)
    return int(a ** max(b, 0))


_ON_INTEGERS: dict[str, Callable[..., int]] = {
    "int_add": operator.add,
    "int_mul": _product,
    "int_floordiv": lambda a, b: a // b if b else 0,
    "int_mod": lambda a, b: a % b if b else 0,
    "int_less": operator.lt,
    "int_abs": abs,
    "int_and": operator.and_,
    "int_or": operator.or_,
    "int_xor": operator.xor,
    "int_shl": _shifted,
    "int_shr": lambda a, count: a >> max(count, 0),
    "int_power": _power,
    "bit_length": int.bit_length,
    "bounded": lambda a, high: a if 0 <= a <= high else 0,
}


def compute(term: Term, operands: Iterable[int]) -> int:
    """An operation on integers or floats, for any values of its operands. It needs truncating."""
    if (function := _ON_INTEGERS.get(term.op)) is not None:
        return function(*operands)
    return ieee.OPERATIONS[term.op](term, *operands)


def satisfies(model: Model, constraints: Iterable[Term]) -> bool:
    try:
        return all(map(Evaluator(model).value, constraints))
    except NotEvaluable:
        return False


class Evaluator:
    """Remembers what it has worked out, so a symbol must have its value before it is asked for."""

    def __init__(self, model: Model, known: dict[Term, int] | None = None) -> None:
        """`known` overrides the values of any terms, and is added to."""
        self._model = model
        self._known = {} if known is None else known

    def value(self, term: Term) -> int:
        if term.op == "constant":
            return term.low
        known = self._known.get(term)
        if known is None:
            known, sort = self._compute(term), term.sort
            if sort < INT:
                known &= (1 << (sort or 1)) - 1
            else:
                known = int(known) if sort == INT else canonical(known)
            self._known[term] = known
        return known

    def _compute(self, term: Term) -> int:
        op, args, value = term.op, term.args, self.value
        if op in BINARY and args[0].sort >= 0:
            return BINARY[op](value(args[0]), value(args[1]), args[0].sort)
        if op in _ON_INTEGERS or op in ieee.OPERATIONS:
            return compute(term, [value(arg) for arg in args])
        match op:
            case "symbol" if term.sort >= 0:
                return self._model.get(term, 0)
            case "ite":
                return value(args[1] if value(args[0]) else args[2])
            case "not":
                return not value(args[0])
            case "and":
                return value(args[0]) and value(args[1])
            case "or":
                return value(args[0]) or value(args[1])
            case "zext" | "numeral" | "ranged":
                return value(args[0])
            case "sext":
                return signed(value(args[0]), args[0].sort)
            case "extract":
                return value(args[0]) >> int(term.value)
            case "concat":
                return value(args[0]) << args[1].sort | value(args[1])
            case "select":
                return self._element(args[0], value(args[1]))
        raise NotEvaluable

    def _element(self, array: Term, index: int) -> int:
        while array.op == "store" and self.value(array.args[1]) != index:
            array = array.args[0]
        match array.op, array.args:
            case "store", (_, _, element):
                return self.value(element)
            case "ite", (condition, then, otherwise):
                return self._element(then if self.value(condition) else otherwise, index)
            case "filled", (element,):
                return self.value(element)
            case "table", _:
                return int(array.value[index]) if index < len(array.value) else 0
            case "blend", (old, start, count, source, source_start):
                within = index - self.value(start) & _INDEX_MASK
                if within < self.value(count):
                    return self._element(source, within + self.value(source_start) & _INDEX_MASK)
                return self._element(old, index)
        raise NotEvaluable
