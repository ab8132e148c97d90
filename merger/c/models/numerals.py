"""strtod as an automaton over terms.

The value takes no arithmetic on the digits: they are lined up into the *key* of `terms/ieee.py`,
and the solver knows that a larger key is a larger number.
"""

from __future__ import annotations

import errno
import math
from fractions import Fraction
from functools import cached_property, partial

from merger.c import reals
from merger.c.models.call import Call, Model, walk
from merger.c.models.text import is_among, is_space
from merger.c.step import Unmodelled
from merger.c.values import ZERO, Value, word
from merger.terms import floats
from merger.terms import operators as op
from merger.terms.ieee import FORMATS, KEY_BIAS, KEY_EXPONENT_BITS, first_key
from merger.terms.term import FALSE, TRUE, Term, constant

MOST_DIGITS = 64  # the key takes four bits for each
_MOST_CHARACTERS = 1000  # so that the point's place, with the exponent, fits in a key
_LARGEST_EXPONENT = 24_000
"""Out of every format's range wherever the point is, and still within a key's."""


def _within(char: Term, first: str, last: str) -> Term:
    return op.between(char, ord(first), ord(last))


def _small(n: int) -> Term:
    return constant(n, KEY_EXPONENT_BITS)


class Numeral:
    """Takes one character at a time. The results are for when all have been given."""

    def __init__(self) -> None:
        self.length = ZERO
        """How many characters strtod uses."""
        self.too_long = FALSE
        """If this holds, the value and its range are not to be relied on."""
        # What the latest character was.
        self._space = TRUE
        self._sign = self._first_zero = self._whole = self._fraction = FALSE
        self._marker = self._power = self._payload = FALSE
        self._words = {text: [FALSE] * len(text) for text in ("infinity", "nan")}
        # What the text so far has had.
        self._negative = self._hex = self._any_digit = self._any_significant = FALSE
        self._negative_power = self._vast_power = self._infinite = self._nan = FALSE
        self._power_digits = constant(0, 4 * len(str(_LARGEST_EXPONENT)))
        self._point = self._count = constant(0, 2)
        """Counters widen as the text grows, since narrow ones are quicker to solve."""
        self._digits: list[tuple[Term, Term]] = []
        """For each character: whether it is a significant digit, and its value if so."""

    def feed(self, char: Term) -> Term:
        """Whether a numeral can begin with the text so far."""
        letter = op.bitor(char, constant(32, char.sort))
        first = op.or_(self._space, self._sign)
        self._sign = op.and_(self._space, is_among(char, "+-"))
        self._negative = op.or_(self._negative, op.and_(self._space, is_among(char, "-")))
        self._space = op.and_(self._space, is_space(char))
        completes = [self._feed_power(char, letter), self._feed_digits(char, letter, first)]
        completes.append(self._feed_words(char, letter, first))
        self.length = op.ite(op.any_of(completes), word(len(self._digits)), self.length)
        states = [self._space, self._sign, self._whole, self._fraction, self._marker, self._power]
        states += self._payload, completes[-1], *self._words["infinity"], *self._words["nan"]
        goes_on = op.any_of(states)
        if len(self._digits) > MOST_DIGITS:
            too_many = op.ult(constant(MOST_DIGITS, self._count.sort), self._count)
            self.too_long = op.or_(self.too_long, too_many)
        if len(self._digits) == _MOST_CHARACTERS:
            self.too_long = op.or_(self.too_long, goes_on)
        return goes_on

    # Each of these says whether the character completes a numeral.

    def _feed_digits(self, char: Term, letter: Term, first: Term) -> Term:
        is_hex = op.and_(self._hex, _within(letter, "a", "f"))
        is_digit, is_zero = op.or_(_within(char, "0", "9"), is_hex), is_among(char, "0")
        before, prefix = (
            op.or_(first, self._whole),
            op.and_(self._first_zero, is_among(letter, "x")),
        )
        whole, fraction = op.and_(before, is_digit), op.and_(self._fraction, is_digit)
        digit, point = op.or_(whole, fraction), op.and_(before, is_among(char, "."))
        significant = op.and_(digit, op.or_(self._any_significant, op.not_(is_zero)))

        nibble = op.extract(char, 0, 4)
        self._digits.append((significant, op.ite(is_hex, op.add(nibble, constant(9, 4)), nibble)))
        bits = len(self._digits).bit_length() + 1
        none, one, back = (constant(n, bits) for n in (0, 1, -1))
        shift = op.ite(op.and_(fraction, op.not_(significant)), back, none)
        shift = op.ite(op.and_(whole, significant), one, shift)
        self._point = op.add(op.sext(self._point, bits), shift)
        self._count = op.add(op.zext(self._count, bits), op.ite(significant, one, none))
        self._first_zero, self._hex = op.and_(first, is_zero), op.or_(self._hex, prefix)
        self._whole, self._fraction = op.or_(whole, prefix), op.or_(point, fraction)
        self._any_digit = op.and_(op.or_(self._any_digit, digit), op.not_(prefix))
        self._any_significant = op.or_(self._any_significant, significant)
        return op.or_(digit, op.and_(point, self._any_digit))

    def _feed_power(self, char: Term, letter: Term) -> Term:
        digit = op.and_(op.or_(self._marker, self._power), _within(char, "0", "9"))
        minus = op.and_(self._marker, is_among(char, "-"))
        self._negative_power = op.or_(self._negative_power, minus)
        self._power = op.or_(digit, op.and_(self._marker, is_among(char, "+-")))
        follows_digits = op.and_(self._any_digit, op.or_(self._whole, self._fraction))
        self._marker = op.and_(
            follows_digits, op.ite(self._hex, is_among(letter, "p"), is_among(letter, "e"))
        )

        so_far, kept = self._power_digits, self._power_digits.sort - 4
        spills = op.and_(digit, op.nonzero(op.extract(so_far, kept, 4)))
        self._vast_power = op.or_(self._vast_power, spills)
        more = op.concat(op.extract(so_far, 0, kept), op.extract(char, 0, 4))
        self._power_digits = op.ite(digit, more, so_far)
        return digit

    def _feed_words(self, char: Term, letter: Term, first: Term) -> Term:
        closes = op.and_(self._payload, is_among(char, ")"))
        in_name = op.any_of(
            [_within(char, "0", "9"), _within(letter, "a", "z"), is_among(char, "_")]
        )
        opens = op.and_(self._words["nan"][-1], is_among(char, "("))
        self._payload = op.or_(opens, op.and_(self._payload, in_name))
        for text, matched in self._words.items():
            pairs = zip([first, *matched[:-1]], text, strict=True)
            matched[:] = [op.and_(before, is_among(letter, wanted)) for before, wanted in pairs]
        infinity, nan = self._words.values()
        self._infinite, self._nan = op.or_(self._infinite, infinity[2]), op.or_(self._nan, nan[2])
        return op.any_of([infinity[2], infinity[-1], nan[2], closes])

    def _written_power(self) -> Term:
        digits = self._power_digits
        total = constant(0, digits.sort)
        for place in range(digits.sort // 4):
            digit = op.zext(op.extract(digits, 4 * place, 4), digits.sort)
            total = op.add(total, op.mul(digit, constant(10**place, digits.sort)))
        vast = op.or_(self._vast_power, op.ult(constant(_LARGEST_EXPONENT, total.sort), total))
        size = op.ite(vast, _small(_LARGEST_EXPONENT), op.resize(total, KEY_EXPONENT_BITS))
        return op.ite(self._negative_power, op.sub(_small(0), size), size)

    @cached_property
    def _keys(self) -> dict[int, Term]:
        """By radix."""
        digits = _small(0)
        for significant, nibble in reversed(self._digits):
            digits = op.ite(
                significant, op.concat(nibble, digits), op.concat(digits, constant(0, 4))
            )
            if digits.sort > 4 * MOST_DIGITS:
                digits = op.extract(digits, 4, 4 * MOST_DIGITS)
        power = op.add(self._written_power(), _small(KEY_BIAS))
        point = op.resize(self._point, KEY_EXPONENT_BITS, is_signed=True)
        decimal = op.concat(op.add(power, point), digits)
        power = op.add(power, op.shl(point, _small(2)))
        for count in 2, 1:  # the first hexadecimal digit may begin with zero bits
            is_set = op.nonzero(op.extract(digits, digits.sort - count, count))
            digits = op.ite(is_set, digits, op.shl(digits, constant(count, digits.sort)))
            power = op.ite(is_set, power, op.sub(power, _small(count)))
        return {10: decimal, 2: op.concat(power, digits)}

    def value(self, bits: int) -> Term:
        form = FORMATS[reals.width(bits)]
        binary, decimal = (floats.numeral(self._keys[radix], radix, form.bits) for radix in (2, 10))
        size = op.ite(self._hex, binary, decimal)
        size = op.ite(self._any_significant, size, constant(0, form.bits))
        size = op.ite(self._infinite, floats.number(math.inf, form.bits), size)
        size = op.ite(self._nan, constant(form.invalid ^ form.sign, form.bits), size)
        negative = op.and_(self._negative, op.nonzero(self.length))
        sign = op.ite(negative, constant(form.sign, form.bits), constant(0, form.bits))
        return op.zext(op.bitor(size, sign), bits)

    def out_of_range(self, bits: int) -> Term:
        """It overflows, or is subnormal and not exact. No short decimal is exact there."""
        form = FORMATS[reals.width(bits)]
        huge = (form.exactly(form.infinity - 1) + form.exactly(form.infinity)) / 2
        tiny = form.exactly(1 << form.fraction) - form.exactly(1) / 4

        def is_below(x: Fraction, radix: int) -> Term:
            key = self._keys[radix]
            return op.ult(key, constant(first_key(x, radix, key.sort), key.sort))

        width = self._keys[2].sort - KEY_EXPONENT_BITS
        power = op.extract(self._keys[2], width, KEY_EXPONENT_BITS)
        lowest = _small(KEY_BIAS + 1 - form.bias - form.fraction)
        lost = op.shl(op.extract(self._keys[2], 0, width), op.zext(op.sub(power, lowest), width))
        inexact = op.or_(op.ult(power, lowest), op.nonzero(lost))
        binary = op.or_(op.not_(is_below(huge, 2)), op.and_(is_below(tiny, 2), inexact))
        decimal = op.or_(op.not_(is_below(huge, 10)), is_below(tiny, 10))
        return op.and_(self._any_significant, op.ite(self._hex, binary, decimal))


def _read(call: Call, width: int) -> Numeral:
    numeral = Numeral()
    walk([call.place(0)], numeral.feed, width=width)
    if call.step.trace.choose(numeral.too_long):
        raise Unmodelled(f"a floating-point numeral has more than {MOST_DIGITS} digits")
    return numeral


def _parse(call: Call, bits: int) -> Value:
    """See source/numbers/reals.c."""
    width = call.step.fix(call.number(1), "the width of a character was fixed to one value")
    length, error = call.place(2), call.place(3)
    numeral = _read(call, width)
    length.check(word(8), write=True)
    error.check(word(4), write=True)
    length.write(Value(numeral.length))
    error.write(Value(constant(errno.ERANGE, 32)), when=numeral.out_of_range(bits))
    return Value(numeral.value(bits))


MODELS: dict[str, Model] = {
    "atof": lambda call: Value(_read(call, 1).value(64)),
    "__merger_float": partial(_parse, bits=32),
    "__merger_double": partial(_parse, bits=64),
    "__merger_long_double": partial(_parse, bits=128),
}
