"""What the operations on IEEE numbers compute, from bits to bits, as x86-64 does.

A term's width names its format: 32 and 64 are SSE's, and 80 is the x87's. These operations serve
languages that can see a number's bits. `floats.py` has doubles that mix with unbounded integers.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction
from functools import partial

from merger.terms.term import Term, signed

Number = float | Fraction
"""Zeros, infinities and NaN are always floats."""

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

    def propagated(self, *operands: int) -> int | None:
        """The NaN that an operation passes on: SSE's first, or the x87's largest."""
        nans = [bits for bits in operands if self.magnitude(bits) > self.infinity]
        if not nans:
            return None
        if not self.explicit:
            return nans[0] | self.quiet
        if any(map(self.is_malformed, nans)):
            return self.invalid
        return max(nans, key=lambda bits: (bits & ~self.sign, -bits)) | self.quiet


FORMATS = {32: Format(32, 24, "f"), 64: Format(64, 53, "d"), 80: Format(80, 64, None)}


def _arithmetic(compute: Callable[..., Number], term: Term, *operands: int) -> int:
    """A double is wide enough that rounding it again to a float does no harm."""
    form = FORMATS[term.sort]
    return form.propagated(*operands) or form.nearest(compute(*map(form.number, operands)))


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
    if not y or abs(x) == math.inf:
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
    if (nan := old.propagated(bits)) is None:
        return new.nearest(old.number(bits))
    payload = nan % (1 << old.fraction) << new.fraction >> old.fraction
    return new.join(nan >= old.sign, new.infinity | payload)


def _to_int(term: Term, bits: int) -> int:
    x, limit = FORMATS[term.args[0].sort].number(bits), 1 << term.sort - 1
    return math.trunc(x) if -limit < x < limit else limit


def _from_int(term: Term, n: int) -> int:
    return FORMATS[term.sort].nearest(Fraction(signed(n, term.args[0].sort)))


def _comparison(compare: Callable[[Number, Number], bool], term: Term, x: int, y: int) -> int:
    number = FORMATS[term.args[0].sort].number
    return compare(number(x), number(y))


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
    "ieee_add": partial(_arithmetic, _sum),
    "ieee_sub": partial(_arithmetic, lambda x, y: _sum(x, -y)),
    "ieee_mul": partial(_arithmetic, lambda x, y: operator.mul(*_alike(x, y))),
    "ieee_div": partial(_arithmetic, _quotient),
    "ieee_mod": partial(_arithmetic, _remainder),
    "ieee_sqrt": partial(_arithmetic, _root),
    "ieee_neg": lambda term, x: x ^ FORMATS[term.sort].sign,
    "ieee_abs": lambda term, x: x & ~FORMATS[term.sort].sign,
    "ieee_integral": _integral,
    "ieee_scale": _scale,
    "ieee_convert": _convert,
    "ieee_to_int": _to_int,
    "ieee_from_int": _from_int,
    "ieee_same": partial(_comparison, operator.eq),
    "ieee_less": partial(_comparison, operator.lt),
    "ieee_at_most": partial(_comparison, operator.le),
    "ieee_numeral": _numeral,
}
"""Each takes its term, for the widths and the mode, and then the values of the operands."""
