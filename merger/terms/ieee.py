"""What the operations on IEEE numbers compute, from bits to bits, as x86-64 does.

A term's sort names its format: 32 and 64 are SSE's, and 80 is the x87's. FLOAT is a double for a
language that cannot see its bits. Where Python raises, the result is an infinity or NaN.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction
from functools import partial

from merger.terms.term import FLOAT, INT, Term, signed

Number = float | Fraction
"""Infinities, NaN and a zero with a sign are always floats."""

KEY_EXPONENT_BITS = 16
"""The key of a numeral is a biased exponent, and then digits that begin with one that is not 0.
It stands for 0.DIGITS * radix ** exponent, so keys are in the order of their values."""
KEY_BIAS = 1 << KEY_EXPONENT_BITS - 1
FARTHEST_SCALE = 40_000
"""Scaling by this power of two takes any number out of any format's range."""


class Format:
    """A *magnitude* is the exponent and the fraction, without the x87's explicit integer bit."""

    def __init__(self, bits: int, precision: int, code: str | None) -> None:
        self.bits, self.precision, self.fraction = bits, precision, precision - 1
        self.explicit = code is None
        self.exponent = bits - precision - self.explicit
        self.bias = (1 << self.exponent - 1) - 1
        self.sign, self.quiet = 1 << bits - 1, 1 << self.fraction - 1
        self.infinity = (1 << self.exponent) - 1 << self.fraction
        """As a magnitude."""
        self.invalid = self.join(True, self.infinity | self.quiet)
        """The NaN that an invalid operation makes."""
        self._struct = struct.Struct(f"<{code}") if code else None

    def join(self, negative: bool, magnitude: int) -> int:
        if self.explicit:
            exponent, fraction = divmod(magnitude, 1 << self.fraction)
            magnitude = (exponent << 1 | bool(exponent)) << self.fraction | fraction
        return self.sign * negative | magnitude

    def is_malformed(self, bits: int) -> bool:
        return self.explicit and not bits >> 63 & 1 and bits & ~self.sign >= 1 << 64

    def magnitude(self, bits: int) -> int:
        if not self.explicit:
            return bits & ~self.sign
        if self.is_malformed(bits):
            return self.infinity | self.quiet
        return ((bits & ~self.sign) >> 64 or bits >> 63 & 1) << 63 | bits & (1 << 63) - 1

    def rank(self, bits: int) -> int:
        """Counts the numbers in order: -0.0 is -1, 0.0 is 0, and NaN comes just after infinity."""
        if (magnitude := self.magnitude(bits)) > self.infinity:
            return self.infinity + 1
        return ~magnitude if bits & self.sign else magnitude

    def at_rank(self, rank: int) -> int:
        return self.join(rank < 0, max(rank, ~rank))

    def number(self, bits: int) -> Number:
        if self._struct:
            return float(self._struct.unpack(bits.to_bytes(self.bits // 8, "little"))[0])
        magnitude, sign = self.magnitude(bits), -1 if bits & self.sign else 1
        if magnitude >= self.infinity:
            return sign * math.inf if magnitude == self.infinity else math.nan
        return sign * self.exactly(magnitude) if magnitude else sign * 0.0

    def exactly(self, magnitude: int) -> Fraction:
        """Infinity counts as the power of two after the largest number."""
        exponent, fraction = divmod(magnitude, 1 << self.fraction)
        significand = bool(exponent) << self.fraction | fraction
        return significand * Fraction(2) ** (max(exponent, 1) - self.bias - self.fraction)

    def nearest(self, x: Number) -> int:
        if isinstance(x, float):
            if x != x:
                return self.invalid
            if self.bits == 64:
                return int.from_bytes(struct.pack("<d", x), "little")
            if not x or math.isinf(x):
                return self.join(math.copysign(1, x) < 0, self.infinity if x else 0)
        top, bottom = x.as_integer_ratio()
        top = abs(top)
        if not top:
            return 0
        exponent = top.bit_length() - bottom.bit_length()
        exponent -= top << max(-exponent, 0) < bottom << max(exponent, 0)
        exponent = max(exponent, 1 - self.bias)
        shift = self.fraction - exponent
        bottom <<= max(-shift, 0)
        kept, rest = divmod(top << max(shift, 0), bottom)
        kept += 2 * rest + (kept & 1) > bottom
        magnitude = (exponent + self.bias - 1 << self.fraction) + kept
        return self.join(x < 0, min(magnitude, self.infinity))

    def propagated(self, *operands: int) -> int:
        """The NaN that an operation passes on: SSE's first, or the x87's largest."""
        nans = [bits for bits in operands if self.magnitude(bits) > self.infinity]
        if not nans or any(map(self.is_malformed, nans)):
            return self.invalid
        if self.explicit:
            nans.sort(key=lambda bits: (-(bits & ~self.sign), bits))
        return nans[0] | self.quiet


DOUBLE = Format(64, 53, "d")
FORMATS = {32: Format(32, 24, "f"), 64: DOUBLE, 80: Format(80, 64, None), FLOAT: DOUBLE}


def number_of(term: Term, value: int) -> Number:
    """What the value of a float or an INT stands for."""
    return value if term.sort == INT else FORMATS[term.sort].number(value)


def _arithmetic(compute: Callable[..., Number], term: Term, *operands: int) -> int:
    """A double is wide enough that rounding it again to a float does no harm."""
    form = FORMATS[term.sort]
    result = compute(*map(form.number, operands))
    return form.nearest(result) if result == result else form.propagated(*operands)


def _alike(x: Number, y: Number) -> tuple[Number, Number]:
    """Beside a zero or an infinity, only a number's sign matters."""
    if type(x) is type(y):
        return x, y
    a, b = (z if isinstance(z, float) else 1.0 if z > 0 else -1.0 for z in (x, y))
    return a, b


def _sum(x: Number, y: Number) -> Number:
    return x or y if bool(x) != bool(y) else operator.add(*_alike(x, y))


def _quotient(x: Number, y: Number) -> Number:
    x, y = _alike(x, y)
    return x / y if y else x * math.copysign(math.inf, y)


def _root(x: Number) -> Number:
    if x < 0:
        return math.nan
    if isinstance(x, float):
        return math.sqrt(x)
    square = x.numerator * x.denominator << 160
    root = math.isqrt(square)
    return Fraction(2 * root + (root * root != square), x.denominator << 81)


def _remainder(x: Number, y: Number) -> Number:
    if not y or y != y or not is_finite(x):
        return math.nan
    if not x or abs(y) == math.inf:
        return x
    return (abs(Fraction(x)) % abs(Fraction(y)) or 0.0) * (1 if x > 0 else -1)


def is_finite(x: Number) -> bool:
    return -math.inf < x < math.inf


def _is_special(x: Number) -> bool:
    return not (x and is_finite(x))


_WHOLE: dict[str, Callable[[Fraction], int]] = {
    "trunc": math.trunc,
    "floor": math.floor,
    "ceil": math.ceil,
    "rint": round,
    "round": lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2)),
}
TO_INTEGER = {"truncate": "trunc", "floor": "floor", "ceil": "ceil", "round_even": "rint"}
"""The operations that give an INT, each with its mode. They give 0 for what is not finite."""


def _integral(term: Term, bits: int) -> int:
    def compute(x: Number) -> Number:
        if _is_special(x):
            return x
        return Fraction(_WHOLE[term.value](Fraction(x))) or (0.0 if x > 0 else -0.0)

    return _arithmetic(compute, term, bits)


def _scale(term: Term, bits: int, count: int) -> int:
    factor = Fraction(2) ** max(-FARTHEST_SCALE, min(FARTHEST_SCALE, signed(count, 32)))
    return _arithmetic(lambda x: x if _is_special(x) else Fraction(x) * factor, term, bits)


def _convert(term: Term, bits: int) -> int:
    old, new = FORMATS[term.args[0].sort], FORMATS[term.sort]
    if (x := old.number(bits)) == x:
        return new.nearest(x)
    nan = old.propagated(bits)
    payload = nan % (1 << old.fraction) << new.fraction >> old.fraction
    return new.join(nan >= old.sign, new.infinity | payload)


def _to_int(term: Term, bits: int) -> int:
    x, limit = number_of(term.args[0], bits), 1 << term.sort - 1
    return math.trunc(x) if -limit < x < limit else limit


def _to_integer(term: Term, bits: int) -> int:
    x = DOUBLE.number(bits)
    return _WHOLE[TO_INTEGER[term.op]](Fraction(x)) if is_finite(x) else 0


def _from_int(term: Term, n: int) -> int:
    sort = term.args[0].sort
    return FORMATS[term.sort].nearest(n if sort == INT else signed(n, sort))


def _true_divide(term: Term, a: int, b: int) -> int:
    signs = (float((n > 0) - (n < 0)) for n in (a, b))
    return DOUBLE.nearest(Fraction(a, b) if a and b else _quotient(*signs))


def _test(holds: Callable[..., bool], term: Term, *operands: int) -> int:
    return holds(*map(number_of, term.args, operands))


def _numeral(term: Term, key: int) -> int:
    radix, bits = term.value, term.args[0].sort - KEY_EXPONENT_BITS
    exponent, digits = divmod(key, 1 << bits)
    if radix == 10:
        # A nibble above 9 is in no numeral. Taking the next key below keeps the order.
        text = f"{digits:0{bits // 4}x}"
        good = len(text) - len(text.lstrip("0123456789"))
        digits, bits = int(text[:good].ljust(len(text), "9")), len(text)
    digits = max(digits, radix ** (bits - 1))
    scale = Fraction(radix) ** (exponent - KEY_BIAS - bits)
    return FORMATS[term.sort].nearest(digits * scale)


def first_key(x: Fraction, radix: int, width: int, beyond: bool = False) -> int:
    """The least key of `width` bits that stands for at least `x`, or for more if `beyond`."""
    bits = width - KEY_EXPONENT_BITS
    count = bits // 4 if radix == 10 else bits
    exponent = int((x.numerator.bit_length() - x.denominator.bit_length()) / math.log2(radix)) - 2
    while Fraction(radix) ** exponent <= x:
        exponent += 1
    scaled = x * Fraction(radix) ** (count - exponent)
    digits = math.floor(scaled) + 1 if beyond else math.ceil(scaled)
    if digits == radix**count:
        digits, exponent = digits // radix, exponent + 1
    if digits == radix ** (count - 1):
        digits = 0  # what is below the first digits counts as those
    return exponent + KEY_BIAS << bits | (int(str(digits), 16) if radix == 10 else digits)


OPERATIONS: dict[str, Callable[..., int]] = {
    "float_add": partial(_arithmetic, _sum),
    "float_sub": partial(_arithmetic, lambda x, y: _sum(x, -y)),
    "float_mul": partial(_arithmetic, lambda x, y: operator.mul(*_alike(x, y))),
    "float_div": partial(_arithmetic, _quotient),
    "float_fmod": partial(_arithmetic, _remainder),
    "float_mod": partial(_arithmetic, lambda x, y: x % y if y else math.nan),
    "float_floordiv": partial(_arithmetic, lambda x, y: x // y if y else math.nan),
    "float_sqrt": partial(_arithmetic, _root),
    "float_neg": lambda term, x: x ^ FORMATS[term.sort].sign,
    "float_abs": lambda term, x: x & ~FORMATS[term.sort].sign,
    "float_integral": _integral,
    "float_scale": _scale,
    "float_convert": _convert,
    "float_numeral": _numeral,
    "to_int": _to_int,
    **dict.fromkeys(TO_INTEGER, _to_integer),
    "from_int": _from_int,
    "true_divide": _true_divide,
    **dict.fromkeys(("float_same", "mixed_same"), partial(_test, operator.eq)),
    **dict.fromkeys(("float_less", "mixed_less"), partial(_test, operator.lt)),
    "float_at_most": partial(_test, operator.le),
    "is_nan": partial(_test, lambda x: x != x),
    "is_infinite": partial(_test, lambda x: abs(x) == math.inf),
    "is_negative": lambda term, x: x >= DOUBLE.sign,
}
"""Each takes its term, for the widths and the mode, and then the values of the operands."""
