"""The functions of `math` and of numbers that have exact values beyond plain arithmetic."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial

from merger.python.models.building import is_negative
from merger.python.models.comparisons import equal
from merger.python.models.numbers import rounded
from merger.python.models.operands import fixed, integer, real
from merger.python.pure import Float, Int, Model, Path, Pure, Unmodelled
from merger.terms import floats, integers
from merger.terms import operators as op
from merger.terms.integers import ONE, ZERO, number
from merger.terms.term import Term

_MOST_SETTLED = 256
"""Within this distance from zero, each value of an operand that has to be known becomes a path."""
_LARGEST_TRIAL_DIVISOR = 10_000


def _is_known(path: Path, term: Term) -> bool:
    low, high = path.bounds(term)
    return low is not None and low == high


def _known(path: Path, term: Term) -> int:
    is_small = integers.between(term, -_MOST_SETTLED, _MOST_SETTLED)
    if not (_is_known(path, term) or path.decide(is_small)):
        raise Unmodelled
    return fixed(path, term)


def _prime_factors(value: int) -> Iterator[int]:
    divisor = 2
    while divisor * divisor <= value:
        if divisor > _LARGEST_TRIAL_DIVISOR:
            raise Unmodelled
        if value % divisor:
            divisor += 1
        else:
            value //= divisor
            yield divisor
    if value > 1:
        yield value


def _common_divisor(path: Path, x: Term, y: Term) -> Term:
    """One operand is made known, and each of its divisors is a path. So the terms stay linear."""
    if _is_known(path, x):
        x, y = y, x
    if not (known := _known(path, y)):
        return integers.absolute(x)
    if _is_known(path, x):
        return number(math.gcd(fixed(path, x), known))
    common, failed = 1, 0
    for prime in _prime_factors(abs(known)):
        if prime != failed and path.decide(op.equal(integers.mod(x, number(common * prime)), ZERO)):
            common *= prime
        else:
            failed = prime
    return number(common)


def _gcd(path: Path, /, *given: Pure) -> Int:
    result = ZERO
    for term in [*map(integer, given)]:
        result = _common_divisor(path, term, result)
    return Int(result)


def _lcm(path: Path, /, *given: Pure) -> Int:
    result = ONE
    for term in [*map(integer, given)]:
        if path.decide(op.equal(term, ZERO)):
            return Int(ZERO)
        share = integers.floordiv(result, _common_divisor(path, term, result))
        result = integers.mul(share, integers.absolute(term))
    return Int(result)


def _of_naturals(function: Callable[..., int], count: int, path: Path, /, *given: Pure) -> Int:
    if len(terms := [*map(integer, given)]) != count:
        raise Unmodelled
    for term in terms:
        path.fails(is_negative(term), ValueError)
    if not all(path.decide(integers.at_most(term, number(_MOST_SETTLED))) for term in terms):
        raise Unmodelled
    return Int(number(function(*(fixed(path, term) for term in terms))))


def _exact_at(point: int, result: float, path: Path, value: Pure, /) -> Float:
    """A program is most likely to fail on this one value. The others are left to `lazy`."""
    if not path.decide(equal(value, Int(number(point)))):
        raise Unmodelled
    return Float(floats.number(result))


def _ratio(path: Path, value: Pure, /) -> Pure:
    """Only that of a whole number has a term."""
    whole = rounded(floats.truncate, path, value)
    if not path.decide(equal(value, whole)):
        raise Unmodelled
    return whole, Int(ONE)


def _times(factor: float, path: Path, value: Pure, /) -> Float:
    return Float(floats.mul(real(path, value), floats.number(factor)))


MODELS: dict[str, Model] = {
    "math.gcd": _gcd,
    "math.lcm": _lcm,
    "math.isqrt": partial(_of_naturals, math.isqrt, 1),
    "math.factorial": partial(_of_naturals, math.factorial, 1),
    "math.comb": partial(_of_naturals, math.comb, 2),
    "math.perm": partial(_of_naturals, math.perm, 2),
    **{f"math.{name}": partial(_exact_at, 1, 0.0) for name in ("log", "log2", "log10")},
    "math.exp": partial(_exact_at, 0, 1.0),
    "math.degrees": partial(_times, 180 / math.pi),
    "math.radians": partial(_times, math.pi / 180),
    "float.as_integer_ratio": _ratio,
    "int.as_integer_ratio": lambda path, a, /: (Int(integer(a)), Int(ONE)),
}
