"""Truth, equality and order."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from merger.python.models.building import every, first, same, some
from merger.python.models.operands import alike, integer, items
from merger.python.pure import Bool, Float, Int, Model, Path, Pure, Slice, Text, Unmodelled
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms.integers import ZERO, number
from merger.terms.term import BOOL, FALSE, TRUE, Term, constant

NO = Bool(FALSE)


def truth(value: Pure) -> Term:
    match value:
        case Bool(term):
            return term
        case Int(term):
            return op.unequal(term, ZERO)
        case Float(term):
            return op.not_(floats.is_zero(term))
        case Text(chars):
            return constant(bool(chars), BOOL)
    return constant(bool(value), BOOL)


def _number(value: Pure) -> Term:
    return value.term if isinstance(value, Float) else integer(value)


def equal(a: Pure, b: Pure) -> Term:
    """Python's `==`. A NaN in a tuple equals nothing here, though in Python it equals itself."""
    match a, b:
        case Bool(x), Bool(y):
            return op.equal(x, y)
        case Int() | Bool() | Float(), Int() | Bool() | Float():
            return floats.same(_number(a), _number(b))
        case Slice(), Slice():
            raise Unmodelled
    if isinstance(a, Text) and isinstance(b, Text):
        return same(a.chars, b.chars) if a.binary == b.binary else FALSE
    if isinstance(a, tuple | list) and isinstance(b, tuple | list):
        return every(map(equal, a, b)) if type(a) is type(b) and len(a) == len(b) else FALSE
    return TRUE if a is None and b is None else FALSE


def _both_nan(a: Pure, b: Pure) -> Iterator[Term]:
    if isinstance(a, Float) and isinstance(b, Float):
        yield op.and_(floats.is_nan(a.term), floats.is_nan(b.term))
    elif isinstance(a, tuple | list) and isinstance(b, tuple | list):
        for x, y in zip(a, b, strict=False):
            yield from _both_nan(x, y)


def equal_items(path: Path, a: Pure, b: Pure) -> Term:
    """A container compares by identity first, and two NaNs may be one object."""
    if path.decide(some(_both_nan(a, b))):
        raise Unmodelled
    return equal(a, b)


def _eq(path: Path, a: Pure, b: Pure, /) -> Bool:
    return Bool(equal_items(path, a, b) if isinstance(a, tuple | list) else equal(a, b))


def _less(a: Pure, b: Pure) -> Term:
    if isinstance(a, Text):
        x, y = a.chars, alike(a, b)
        cases = ((op.unequal(c, d), integers.less(c, d)) for c, d in zip(x, y, strict=False))
        return first(cases, integers.less(number(len(x)), number(len(y))))
    return floats.less(_number(a), _number(b))


def _at_most(a: Pure, b: Pure) -> Term:
    if isinstance(a, Float) and isinstance(b, Float):
        return floats.at_most(a.term, b.term)
    unordered = some(floats.is_nan(each.term) for each in (a, b) if isinstance(each, Float))
    return op.and_(op.not_(unordered), op.not_(_less(b, a)))


def _extreme(largest: bool, path: Path, /, *operands: Pure) -> Pure:
    values = items(operands[0]) if len(operands) == 1 else list(operands)
    if not values:
        raise Unmodelled
    best = values[0]
    for value in values[1:]:
        better = _less(best, value) if largest else _less(value, best)
        if isinstance(best, Int | Bool | Float) and isinstance(value, type(best)):
            best = type(best)(op.ite(better, value.term, best.term))
        elif path.decide(better):
            best = value
    return best


MODELS: dict[str, Model] = {
    "eq": _eq,
    "ne": lambda path, a, b, /: Bool(op.not_(_eq(path, a, b).term)),
    "lt": lambda path, a, b, /: Bool(_less(a, b)),
    "gt": lambda path, a, b, /: Bool(_less(b, a)),
    "le": lambda path, a, b, /: Bool(_at_most(a, b)),
    "ge": lambda path, a, b, /: Bool(_at_most(b, a)),
    "not_": lambda path, a, /: Bool(op.not_(truth(a))),
    "bool": lambda path, a=NO, /: Bool(truth(a)),
    "min": partial(_extreme, False),
    "max": partial(_extreme, True),
}
