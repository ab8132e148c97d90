"""Guards of the form "this sum of cells lies in these intervals", over the whole numbers.

A bit-vector counts with its sign, so nothing here wraps round. Two guards on one sum meet in the
intersection of their intervals, which is how subsumed ones disappear.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

from merger.terms import integers
from merger.terms import operators as op
from merger.terms.integers import bound_quotient, bound_sum
from merger.terms.term import BOOL, INT, UNBOUNDED, Term, constant, signed

Spans = tuple[tuple[int, int], ...]
"""Closed intervals, in order and apart. An end may be infinite."""

ALL: Spans = ((-UNBOUNDED, UNBOUNDED),)


def number_of(value: Term) -> int:
    """What a constant counts as."""
    return value.low if value.sort == INT else signed(value.low, value.sort)


def limits(sort: int) -> tuple[int, int]:
    if sort == INT:
        return ALL[0]
    return -(1 << sort - 1), (1 << sort - 1) - 1


def extremes(parts: Sequence[tuple[Term, int]]) -> tuple[int, int]:
    """Of the sum of each term times its factor."""
    if any(term.sort == INT for term, _ in parts):
        return ALL[0]
    ends = [[factor * end for end in limits(term.sort)] for term, factor in parts]
    return sum(map(min, ends)), sum(map(max, ends))


def contains(spans: Spans, number: int) -> bool:
    index = bisect_right(spans, (number, UNBOUNDED))
    return index > 0 and number <= spans[index - 1][1]


def intersection(a: Spans, b: Spans) -> Spans:
    both, i, j = [], 0, 0
    while i < len(a) and j < len(b):
        (a_low, a_high), (b_low, b_high) = a[i], b[j]
        low, high = a_low if a_low > b_low else b_low, a_high if a_high < b_high else b_high
        if low <= high:
            both.append((low, high))
        i, j = (i + 1, j) if a_high < b_high else (i, j + 1)
    return tuple(both)


def preimage(spans: Spans, factor: int, offset: int) -> Spans:
    """The numbers `x` for which `factor * x + offset` lies in `spans`."""
    shifted = [(bound_sum(low, -offset), bound_sum(high, -offset)) for low, high in spans]
    if factor < 0:
        factor, shifted = -factor, [(-high, -low) for low, high in reversed(shifted)]
    if factor == 1:
        return tuple(shifted)
    result: list[tuple[int, int]] = []
    for low, high in shifted:
        low, high = -bound_quotient(-low, factor), bound_quotient(high, factor)
        if result and low <= high and low == result[-1][1] + 1:
            result[-1] = result[-1][0], high
        elif low <= high:
            result.append((low, high))
    return tuple(result)


def as_term(parts: Sequence[tuple[Term, int]], spans: Spans) -> Term:
    """The condition that the sum of each term times its factor lies in `spans`. A term that is
    alone has the factor 1."""
    total, less = parts[0][0], op.slt
    if any(term.sort == INT for term, _ in parts):
        products = (integers.mul(term, integers.number(factor)) for term, factor in parts)
        total, less = reduce(integers.add, products), integers.less
    elif len(parts) > 1:
        bits = sum(abs(factor) << term.sort for term, factor in parts).bit_length()
        products = (op.mul(op.sext(term, bits), constant(factor, bits)) for term, factor in parts)
        total = reduce(op.add, products)
    lowest, highest = limits(total.sort)
    spans, sort = intersection(spans, ((lowest, highest),)), total.sort
    if not spans:
        return constant(False, BOOL)
    conditions = []
    if spans[0][0] > lowest:
        conditions.append(op.not_(less(total, constant(spans[0][0], sort))))
    if spans[-1][1] < highest:
        conditions.append(op.not_(less(constant(spans[-1][1], sort), total)))
    for (_, before), (after, _) in pairwise(spans):
        inside = op.and_(less(constant(before, sort), total), less(total, constant(after, sort)))
        single = op.equal(total, constant(before + 1, sort))
        conditions.append(op.not_(single if after == before + 2 else inside))
    return op.all_of(conditions)


def common_factor(factors: Sequence[int]) -> int:
    """Dividing by it leaves no common divisor, and the first factor positive."""
    return math.gcd(*factors) * (1 if factors[0] > 0 else -1)
