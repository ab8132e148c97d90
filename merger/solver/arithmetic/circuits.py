"""The operations of `ieee.py` as plain bit-vector terms, for z3.

The costly part of a product, a quotient or a root is its digits. A *rough* circuit leaves those
free, and still gets the sign, the special cases and the size right.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, reduce

from merger.solver import tuning
from merger.terms import operators as op
from merger.terms.ieee import FARTHEST_SCALE, FORMATS, Format
from merger.terms.term import FALSE, Term, constant

Free = Callable[[int], Term]
"""Gives a new symbol of some width."""

_EXPONENT_BITS = 18  # holds any format's exponent, scaled by FARTHEST_SCALE


def _exponent(n: int) -> Term:
    return constant(n, _EXPONENT_BITS)


def _bit(condition: Term, bits: int = 1) -> Term:
    return op.ite(condition, constant(1, bits), constant(0, bits))


def _is_set(x: Term, index: int) -> Term:
    return op.nonzero(op.extract(x, index % x.sort, 1))


def _differ(a: Term, b: Term) -> Term:
    return op.ite(a, op.not_(b), b)


def _padded(x: Term, count: int) -> Term:
    return op.concat(x, constant(0, count)) if count else x


def _shifted_up(x: Term, count: int) -> Term:
    return _padded(op.extract(x, 0, x.sort - count), count)


def _shortened(x: Term, count: int) -> Term:
    """Without its lowest bits. The lowest that is left is *sticky*: set if any of them was."""
    sticky = op.nonzero(op.extract(x, 0, count + 1))
    return op.concat(op.extract(x, count + 1, x.sort - count - 1), _bit(sticky))


def _shifted_down(x: Term, count: Term) -> Term:
    """With a sticky bit."""
    stages = (x.sort - 2).bit_length()
    gone = op.nonzero(op.extract(count, stages, count.sort - stages))
    result = x
    for stage in range(stages):
        moved = op.zext(_shortened(result, 1 << stage), x.sort)
        result = op.ite(_is_set(count, stage), moved, result)
    return op.ite(gone, _bit(op.nonzero(x), x.sort), result)


def _normalised(digits: Term, exponent: Term, most: int | None = None) -> tuple[Term, Term]:
    """Shifts until the top bit is set. `exponent` is that bit's."""
    shifts = []
    for stage in reversed(range((most or digits.sort - 1).bit_length())):
        count = 1 << stage
        is_clear = op.not_(op.nonzero(op.extract(digits, digits.sort - count, count)))
        digits = op.ite(is_clear, _shifted_up(digits, count), digits)
        shifts.append(_bit(is_clear))
    return digits, op.sub(exponent, op.zext(reduce(op.concat, shifts), _EXPONENT_BITS))


class _Operand:
    def __init__(self, bits: Term) -> None:
        self.bits, self.form = bits, (form := FORMATS[bits.sort])
        self.negative, self.malformed = _is_set(bits, -1), FALSE
        self.magnitude = op.extract(bits, 0, bits.sort - 1)
        if form.explicit:
            field, whole = op.extract(bits, 64, form.exponent), _is_set(bits, 63)
            self.malformed = op.and_(op.nonzero(field), op.not_(whole))
            field = op.ite(op.nonzero(field), field, _bit(whole, form.exponent))
            self.magnitude = op.concat(field, op.extract(bits, 0, 63))
        infinity = _magnitude(form, form.infinity)
        self.nan = op.or_(self.malformed, op.ult(infinity, self.magnitude))
        self.infinite = op.equal(self.magnitude, infinity)
        self.zero = op.not_(op.nonzero(self.magnitude))

    @cached_property
    def normal(self) -> tuple[Term, Term]:
        return _normalised(*_split(self.form, self.magnitude))


def _magnitude(form: Format, value: int) -> Term:
    return constant(value, form.exponent + form.fraction)


def _split(form: Format, magnitude: Term) -> tuple[Term, Term]:
    """The significand, and the exponent of its top bit."""
    field = op.extract(magnitude, form.fraction, form.exponent)
    digits = op.concat(_bit(op.nonzero(field)), op.extract(magnitude, 0, form.fraction))
    biased = op.ite(op.nonzero(field), op.zext(field, _EXPONENT_BITS), _exponent(1))
    return digits, op.sub(biased, _exponent(form.bias))


def _rounded(form: Format, digits: Term, exponent: Term) -> Term:
    """The magnitude nearest to normalised digits."""
    excess = digits.sort - form.precision - 2
    digits = _shortened(digits, excess) if excess > 0 else _padded(digits, -excess)
    lowest = _exponent(1 - form.bias)
    tiny = op.slt(exponent, lowest)
    digits = op.ite(tiny, _shifted_down(digits, op.sub(lowest, exponent)), digits)
    up = op.and_(_is_set(digits, 1), op.or_(_is_set(digits, 0), _is_set(digits, 2)))
    field = op.ite(tiny, _exponent(0), op.add(exponent, _exponent(form.bias)))
    kept = op.concat(op.extract(field, 0, form.exponent), op.extract(digits, 2, form.fraction))
    huge = op.slt(_exponent(form.bias), exponent)
    return op.ite(huge, _magnitude(form, form.infinity), op.add(kept, _bit(up, kept.sort)))


def _joined(
    form: Format, negative: Term, magnitude: Term, zero: Term = FALSE, infinite: Term = FALSE
) -> Term:
    magnitude = op.ite(zero, _magnitude(form, 0), magnitude)
    magnitude = op.ite(infinite, _magnitude(form, form.infinity), magnitude)
    if form.explicit:
        field = op.extract(magnitude, 63, form.exponent)
        upper = op.concat(field, _bit(op.nonzero(field)))
        magnitude = op.concat(upper, op.extract(magnitude, 0, 63))
    return op.concat(_bit(negative), magnitude)


def _or_nan(result: Term, invalid: Term, x: _Operand, y: _Operand | None = None) -> Term:
    form, y = x.form, y or x
    first, default = x.nan, constant(form.invalid, form.bits)
    if form.explicit:
        tie = op.and_(op.equal(x.magnitude, y.magnitude), op.not_(x.negative))
        first = op.or_(op.ult(y.magnitude, x.magnitude), tie)
    passed = op.bitor(op.ite(first, x.bits, y.bits), constant(form.quiet, form.bits))
    passed = op.ite(op.or_(x.malformed, y.malformed), default, passed)
    return op.ite(op.or_(x.nan, y.nan), passed, op.ite(invalid, default, result))


def _sum(x: _Operand, y: _Operand, y_negative: Term) -> Term:
    form, swap = x.form, op.ult(x.magnitude, y.magnitude)
    large, exponent = _split(form, op.ite(swap, y.magnitude, x.magnitude))
    small, lesser = _split(form, op.ite(swap, x.magnitude, y.magnitude))
    width, opposed = form.precision + 4, _differ(x.negative, y_negative)
    large = op.zext(_padded(large, 3), width)
    small = op.zext(_shifted_down(_padded(small, 3), op.sub(exponent, lesser)), width)
    total = op.ite(opposed, op.sub(large, small), op.add(large, small))
    cancels = op.and_(opposed, op.equal(x.magnitude, y.magnitude))
    negative = op.and_(op.not_(cancels), op.ite(swap, y_negative, x.negative))
    magnitude = _rounded(form, *_normalised(total, op.add(exponent, _exponent(1))))
    zero, infinite = op.or_(cancels, op.and_(x.zero, y.zero)), op.or_(x.infinite, y.infinite)
    result = _joined(form, negative, magnitude, zero, infinite)
    return _or_nan(result, op.and_(cancels, infinite), x, y)


def _product(x: _Operand, y: _Operand, free: Free | None) -> Term:
    (a, a_exponent), (b, b_exponent), width = x.normal, y.normal, 2 * x.form.precision
    digits = free(a.sort + 3) if free else op.mul(op.zext(a, width), op.zext(b, width))
    exponent = op.add(op.add(a_exponent, b_exponent), _exponent(1))
    zero, infinite = op.or_(x.zero, y.zero), op.or_(x.infinite, y.infinite)
    return _scaled(x, y, digits, exponent, zero, infinite)


def _quotient(x: _Operand, y: _Operand, free: Free | None) -> Term:
    (a, a_exponent), (b, b_exponent) = x.normal, y.normal
    digits = free(a.sort + 3) if free else _long_division(a, b)
    zero, infinite = op.or_(x.zero, y.infinite), op.or_(x.infinite, y.zero)
    return _scaled(x, y, digits, op.sub(a_exponent, b_exponent), zero, infinite)


def _scaled(x: _Operand, y: _Operand, digits: Term, exponent: Term, zero: Term, huge: Term) -> Term:
    """A product or a quotient, one of whose top two digits is set."""
    magnitude = _rounded(x.form, *_normalised(digits, exponent, 1))
    result = _joined(x.form, _differ(x.negative, y.negative), magnitude, zero, huge)
    return _or_nan(result, op.and_(zero, huge), x, y)


def _reduced(rest: Term, amount: Term, digits: list[Term]) -> Term:
    """Subtracts if it can, and notes whether it did."""
    difference = op.sub(op.zext(rest, rest.sort + 1), op.zext(amount, rest.sort + 1))
    short = _is_set(difference, -1)
    digits.append(_bit(op.not_(short)))
    return op.ite(short, rest, op.extract(difference, 0, rest.sort))


def _long_division(a: Term, b: Term) -> Term:
    rest = op.zext(a, a.sort + 1)
    digits: list[Term] = []
    for _ in range(a.sort + 2):
        rest = _shifted_up(_reduced(rest, b, digits), 1)
    return reduce(op.concat, [*digits, _bit(op.nonzero(rest))])


def _root(x: _Operand, free: Free | None) -> Term:
    digits, exponent = x.normal
    count = digits.sort + 1
    if free:
        root = op.concat(constant(1, 1), free(count))
    else:
        square = _padded(digits, count + 1)
        square = op.ite(_is_set(exponent, 0), square, op.lshr(square, constant(1, square.sort)))
        rest = root = constant(0, 1)
        for index in reversed(range(count)):
            rest = op.concat(op.resize(rest, root.sort + 1), op.extract(square, 2 * index, 2))
            found: list[Term] = []
            rest = _reduced(rest, op.concat(root, constant(1, 2)), found)
            root = op.concat(root, found[0]) if index < count - 1 else found[0]
        root = op.concat(root, _bit(op.nonzero(rest)))
    magnitude = _rounded(x.form, root, op.ashr(exponent, _exponent(1)))
    result = _joined(x.form, x.negative, magnitude, x.zero, x.infinite)
    return _or_nan(result, op.and_(x.negative, op.not_(x.zero)), x)


def _remainder(x: _Operand, y: _Operand, free: Free, rough: bool) -> Term:
    """Rough for a large quotient: the whole circuit has a stage for each possible exponent."""
    form = x.form
    magnitude = free(x.magnitude.sort)
    magnitude = op.ite(op.ult(magnitude, y.magnitude), magnitude, _magnitude(form, 0))
    if not rough:
        (a, a_exponent), (b, b_exponent) = x.normal, y.normal
        stages, rest = op.sub(a_exponent, b_exponent), op.zext(_reduced(a, b, []), a.sort + 1)
        for stage in range(tuning.MOST_QUOTIENT_BITS):
            rest = op.ite(
                op.ult(_exponent(stage), stages), _reduced(_shifted_up(rest, 1), b, []), rest
            )
        exact = _rounded(form, *_normalised(op.extract(rest, 0, a.sort), b_exponent))
        exact = op.ite(op.nonzero(rest), exact, _magnitude(form, 0))
        magnitude = op.ite(op.ule(stages, _exponent(tuning.MOST_QUOTIENT_BITS)), exact, magnitude)
    magnitude = op.ite(op.ult(x.magnitude, y.magnitude), x.magnitude, magnitude)
    return _or_nan(_joined(form, x.negative, magnitude), op.or_(x.infinite, y.zero), x, y)


def _integral(x: _Operand, mode: str) -> Term:
    form, magnitude = x.form, x.magnitude
    digits, exponent = _split(form, magnitude)
    zero, one = _magnitude(form, 0), _magnitude(form, form.bias << form.fraction)
    half = _magnitude(form, form.bias - 1 << form.fraction)
    mask = op.lshr(_magnitude(form, (1 << form.fraction) - 1), op.zext(exponent, magnitude.sort))
    unit = op.add(mask, _magnitude(form, 1))
    small = op.ult(magnitude, one)
    rest = op.ite(small, magnitude, op.bitand(magnitude, mask))
    middle = op.ite(small, half, op.lshr(unit, _magnitude(form, 1)))
    odd = op.and_(op.not_(small), op.nonzero(op.bitand(op.zext(digits, unit.sort), unit)))
    away = {
        "trunc": FALSE,
        "floor": x.negative,
        "ceil": op.not_(x.negative),
        "round": op.ule(middle, rest),
        "rint": op.ite(odd, op.ule(middle, rest), op.ult(middle, rest)),
    }[mode]
    down = op.ite(small, zero, op.bitand(magnitude, op.xor(mask, _magnitude(form, -1))))
    up = op.ite(small, one, op.add(down, unit))
    result = _joined(form, x.negative, op.ite(op.and_(away, op.nonzero(rest)), up, down))
    return _or_nan(result, FALSE, x)


def _scale(x: _Operand, count: Term) -> Term:
    digits, exponent = x.normal
    far = op.ite(_is_set(count, -1), _exponent(-FARTHEST_SCALE), _exponent(FARTHEST_SCALE))
    near = op.between(count, -FARTHEST_SCALE, FARTHEST_SCALE)
    exponent = op.add(exponent, op.ite(near, op.extract(count, 0, _EXPONENT_BITS), far))
    magnitude = _rounded(x.form, digits, exponent)
    return _or_nan(_joined(x.form, x.negative, magnitude, x.zero, x.infinite), FALSE, x)


def _convert(x: _Operand, form: Format) -> Term:
    narrows = form.bits < x.form.bits  # then what is subnormal is far too small to matter
    parts = _split(x.form, x.magnitude) if narrows else x.normal
    result = _joined(form, x.negative, _rounded(form, *parts), x.zero, x.infinite)
    payload = _padded(op.extract(x.bits, 0, x.form.fraction), form.fraction)
    payload = op.zext(op.extract(payload, x.form.fraction, form.fraction), form.bits)
    nan = _joined(form, x.negative, _magnitude(form, form.infinity | form.quiet))
    nan = op.ite(x.malformed, constant(form.invalid, form.bits), op.bitor(nan, payload))
    return op.ite(x.nan, nan, result)


def _to_int(x: _Operand, bits: int) -> Term:
    digits, exponent = _split(x.form, x.magnitude)
    top = op.extract(_padded(digits, bits), digits.sort, bits)
    count = op.extract(op.sub(_exponent(bits - 1), exponent), 0, bits.bit_length())
    whole, zero = op.lshr(top, op.zext(count, bits)), constant(0, bits)
    whole = op.ite(_is_set(exponent, -1), zero, op.ite(x.negative, op.sub(zero, whole), whole))
    beyond = op.any_of([x.nan, x.infinite, op.sle(_exponent(bits - 1), exponent)])
    return op.ite(beyond, constant(1 << bits - 1, bits), whole)


def _from_int(n: Term, form: Format) -> Term:
    negative = op.slt(n, zero := constant(0, n.sort))
    parts = _normalised(op.ite(negative, op.sub(zero, n), n), _exponent(n.sort - 1))
    return _joined(form, negative, _rounded(form, *parts), op.equal(n, zero))


def _compare(name: str, x: _Operand, y: _Operand) -> Term:
    zeros, opposed = op.and_(x.zero, y.zero), _differ(x.negative, y.negative)
    same = op.or_(zeros, op.and_(op.not_(opposed), op.equal(x.magnitude, y.magnitude)))
    nearer = op.ite(x.negative, op.ult(y.magnitude, x.magnitude), op.ult(x.magnitude, y.magnitude))
    less = op.ite(opposed, op.and_(x.negative, op.not_(zeros)), nearer)
    holds = {"float_same": same, "float_less": less, "float_at_most": op.or_(less, same)}[name]
    return op.and_(op.not_(op.or_(x.nan, y.nan)), holds)


def magnitude_of(x: Term) -> Term:
    return _Operand(x).magnitude


def exponent_of(x: Term) -> Term:
    """The signed power of two of the first bit that is set, in a finite number other than 0."""
    return _Operand(x).normal[1]


def circuit(term: Term, args: Sequence[Term], free: Free, rough: bool) -> Term:
    """`term`'s operation on `args`. A numeral is any number without a sign."""
    if term.op == "float_numeral":
        form = FORMATS[term.sort]
        size = free(form.exponent + form.fraction)
        return _joined(form, FALSE, size, FALSE, op.ult(_magnitude(form, form.infinity), size))
    if term.op == "from_int":
        return _from_int(args[0], FORMATS[term.sort])
    x, last, digits = _Operand(args[0]), args[-1], free if rough else None
    match term.op:
        case "is_nan":
            return x.nan
        case "is_infinite":
            return op.and_(x.infinite, op.not_(x.malformed))
        case "float_neg":
            return op.xor(x.bits, constant(x.form.sign, term.sort))
        case "float_abs":
            return op.zext(op.extract(x.bits, 0, term.sort - 1), term.sort)
        case "float_add":
            return _sum(x, _Operand(last), _is_set(last, -1))
        case "float_sub":
            return _sum(x, _Operand(last), op.not_(_is_set(last, -1)))
        case "float_mul":
            return _product(x, _Operand(last), digits)
        case "float_div":
            return _quotient(x, _Operand(last), digits)
        case "float_fmod":
            return _remainder(x, _Operand(last), free, rough)
        case "float_sqrt":
            return _root(x, digits)
        case "float_integral":
            return _integral(x, term.value)
        case "float_scale":
            return _scale(x, last)
        case "float_convert":
            return _convert(x, FORMATS[term.sort])
        case "to_int":
            return _to_int(x, term.sort)
    return _compare(term.op, x, _Operand(last))
