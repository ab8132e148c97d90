"""What is always true of the operations that z3's integer theory cannot express."""

from __future__ import annotations

from collections.abc import Iterator

from merger.terms import floats
from merger.terms import integers as ints
from merger.terms.floats import at_most, is_infinite, is_nan, is_negative, is_zero, less, same
from merger.terms.integers import ONE, ZERO, number
from merger.terms.operators import all_of, and_, any_of, equal, not_, or_, unequal
from merger.terms.term import Term


def implies(premise: Term, conclusion: Term) -> Term:
    return or_(not_(premise), conclusion)


def about(term: Term) -> Iterator[Term]:
    match term.op, term.args:
        case "int_and", (a, b):
            yield from _common_bits(term, a, b)
        case "int_power", (a, b):
            yield from _power(term, a, b)
        case "bit_length", (a,):
            yield equal(equal(term, ZERO), equal(a, ZERO))
            yield ints.at_most(term, ints.absolute(a))
        case "truncate" | "floor" | "ceil" | "round_even", (x,):
            yield implies(any_of((is_nan(x), is_infinite(x), is_zero(x))), equal(term, ZERO))
            yield implies(at_most(floats.ZERO, x), ints.at_most(ZERO, term))
            yield implies(at_most(x, floats.ZERO), ints.at_most(term, ZERO))
        case "true_divide", (a, b):
            yield equal(is_nan(term), and_(equal(a, ZERO), equal(b, ZERO)))
            opposite = unequal(ints.less(a, ZERO), ints.less(b, ZERO))
            small = ints.at_most(ints.absolute(a), ints.absolute(b))
            yield or_(is_nan(term), equal(is_negative(term), opposite))
            yield or_(is_nan(term), implies(small, _within(term, floats.ONE)))
        case "float_add", (x, y):
            yield from _double(term, *_sum(term, x, y))
        case "float_sub", (x, y):
            yield from _double(term, *_sum(term, x, floats.neg(y)))
        case "float_mul", (x, y):
            yield from _double(term, *_product(term, x, y))
        case "float_div", (x, y):
            yield from _double(term, *_quotient(term, x, y))
        case "float_mod", (x, y):
            yield from _double(
                term,
                or_(is_infinite(x), is_zero(y)),
                equal(is_negative(term), is_negative(y)),
                _within(term, y),
                implies(and_(at_most(floats.ZERO, x), less(x, y)), same(term, x)),
            )
        case "float_sqrt", (x,):
            signs = at_most(floats.ZERO, term), equal(is_zero(term), is_zero(x))
            yield from _double(term, less(x, floats.ZERO), *signs)


def _common_bits(result: Term, a: Term, b: Term) -> Iterator[Term]:
    a_negative, b_negative = ints.less(a, ZERO), ints.less(b, ZERO)
    yield equal(ints.less(result, ZERO), and_(a_negative, b_negative))
    yield implies(implies(a_negative, b_negative), ints.at_most(result, a))
    yield implies(implies(b_negative, a_negative), ints.at_most(result, b))
    yield implies(or_(a_negative, b_negative), ints.less(ints.add(a, b), result))
    yield implies(equal(a, b), equal(result, a))
    yield equal(_is_odd(result), and_(_is_odd(a), _is_odd(b)))


def _is_odd(a: Term) -> Term:
    return equal(ints.mod(a, number(2)), ONE)


def _power(result: Term, a: Term, b: Term) -> Iterator[Term]:
    counts = ints.less(ZERO, b)
    yield implies(or_(not_(counts), equal(a, ONE)), equal(result, ONE))
    yield implies(equal(b, ONE), equal(result, a))
    yield equal(equal(result, ZERO), and_(counts, equal(a, ZERO)))
    yield equal(ints.less(result, ZERO), all_of((counts, ints.less(a, ZERO), _is_odd(b))))
    yield implies(ints.less(ONE, a), ints.less(b, result))
    yield implies(counts, ints.at_most(ints.absolute(a), ints.absolute(result)))
    yield implies(counts, equal(_is_odd(result), _is_odd(a)))


def _double(result: Term, invalid: Term, *otherwise: Term) -> Iterator[Term]:
    """The result is NaN just if an operand is or `invalid` holds. If not, the rest holds."""
    yield equal(is_nan(result), any_of((*map(is_nan, result.args), invalid)))
    yield or_(is_nan(result), all_of(otherwise))


def _within(x: Term, y: Term) -> Term:
    return at_most(floats.absolute(x), floats.absolute(y))


def _sum(result: Term, x: Term, y: Term) -> Iterator[Term]:
    yield and_(is_infinite(x), same(x, floats.neg(y)))
    yield equal(less(result, floats.ZERO), less(x, floats.neg(y)))
    yield equal(less(floats.ZERO, result), less(floats.neg(y), x))
    for one, other in (x, y), (y, x):
        yield implies(at_most(floats.ZERO, other), at_most(one, result))
        yield implies(at_most(other, floats.ZERO), at_most(result, one))


def _product(result: Term, x: Term, y: Term) -> Iterator[Term]:
    yield or_(and_(is_zero(x), is_infinite(y)), and_(is_infinite(x), is_zero(y)))
    yield equal(is_negative(result), unequal(is_negative(x), is_negative(y)))
    for one, other in (x, y), (y, x):
        yield implies(is_zero(one), is_zero(result))
        yield implies(_within(other, floats.ONE), _within(result, one))
        yield implies(_within(floats.ONE, other), _within(one, result))


def _quotient(result: Term, x: Term, y: Term) -> Iterator[Term]:
    yield or_(and_(is_zero(x), is_zero(y)), and_(is_infinite(x), is_infinite(y)))
    yield equal(is_negative(result), unequal(is_negative(x), is_negative(y)))
    yield implies(is_zero(x), is_zero(result))
    yield implies(_within(x, y), _within(result, floats.ONE))
    yield implies(_within(y, x), _within(floats.ONE, result))
    yield implies(_within(floats.ONE, y), _within(result, x))
    yield implies(_within(y, floats.ONE), _within(x, result))
