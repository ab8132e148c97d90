"""Value ranges for joined paths: what follows from a term's form, and what holds only on a path.

A `ranged` term is another term with a range that holds wherever it is used. Elsewhere its value is
of no matter, so the builders may simplify with that range and the solver may cut it to that width.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator

from merger.terms import operators as op
from merger.terms.term import INT, Term, constant, make, signed

Span = tuple[int, int]
_EXACT = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}


def bare(term: Term) -> Term:
    return term.args[0] if term.op == "ranged" else term


def signed_span(term: Term) -> Span:
    """Of a bit-vector that counts with its sign, or of an integer."""
    if term.sort == INT:
        return term.low, term.high
    if term.span is None:
        low, high = op.signed_bounds(term)
        if low < 0 <= high and (found := _by_form(term)):
            half = 1 << term.sort - 1
            if -half <= found[0] and found[1] < half:
                low, high = max(low, found[0]), min(high, found[1])
        term.span = low, high
    return term.span


def _by_form(term: Term) -> Span | None:
    """Supposing that nothing wraps round."""
    match term.op, term.args:
        case "add" | "sub" | "mul", (a, b):
            corners = [_EXACT[term.op](x, y) for x in signed_span(a) for y in signed_span(b)]
        case "ite", (_, a, b):
            corners = [*signed_span(a), *signed_span(b)]
        case "sext", (a,):
            return signed_span(a)
        case "extract", (a,) if not term.value:
            return signed_span(a)
        case "sdiv", (a, b) if signed_span(b)[0] > 0:
            corners = [
                abs(x) // y * (1 - 2 * (x < 0)) for x in signed_span(a) for y in signed_span(b)
            ]
        case "srem", (a, b) if signed_span(b)[0] > 0:
            (low, high), most = signed_span(a), signed_span(b)[1] - 1
            return max(min(low, 0), -most), min(max(high, 0), most)
        case "ashr", (a, b) if b.high < a.sort:
            corners = [x >> count for x in signed_span(a) for count in (b.low, b.high)]
        case _:
            return None
    return min(corners), max(corners)


def tightened(term: Term) -> Term:
    """The same value, in a form that shows the builders its range."""
    if not 0 < term.sort < INT or term.high >> term.sort - 1 == 0 or op.is_choice(term):
        return term
    low, high = span = signed_span(term)
    if low < 0 <= high and span == op.signed_bounds(term):
        return term
    return ranged(term, low, high) or term


def ranged(term: Term, low: int, high: int) -> Term | None:
    """`term` where it lies from `low` to `high`, or None if it never does. For a bit-vector the
    range wraps round."""
    if low > high:
        return None
    if term.sort == INT:
        low, high = max(low, term.low), min(high, term.high)
        return None if low > high else _with(term, (low, high), (low, high))
    size = 1 << term.sort
    parts = _parts(low, high, size)
    for known in [(term.low, term.high)], _parts(*signed_span(term), size):
        met = ((max(a, c), min(b, d)) for a, b in parts for c, d in known)
        parts = [(a, b) for a, b in met if a <= b]
    if not parts:
        return None
    ends = [signed(end, term.sort) for part in parts for end in part]
    return _with(term, (min(parts)[0], max(parts)[1]), (min(ends), max(ends)))


def _parts(low: int, high: int, size: int) -> list[Span]:
    """As unsigned ranges, none of which has both signs."""
    half = size >> 1
    high = min(high, low + size - 1)
    starts = range(low // half * half, high + 1, half)
    return [(max(low, start) % size, min(high, start + half - 1) % size) for start in starts]


def hull(term: Term, a: Term, b: Term) -> Term:
    """`term`, where it is known to equal `a` or `b`."""
    ours, theirs = signed_span(a), signed_span(b)
    span = min(ours[0], theirs[0]), max(ours[1], theirs[1])
    return _with(term, (min(a.low, b.low), max(a.high, b.high)), span)


def met(term: Term, other: Term) -> Term:
    """`term`, where it is known to equal `other`."""
    if other.is_constant:
        return other
    narrower = ranged(term, *signed_span(other)) or term
    return ranged(narrower, other.low, other.high) or narrower


def _with(term: Term, bounds: Span, span: Span) -> Term:
    if bounds[0] == bounds[1]:
        return constant(bounds[0], term.sort)
    is_same = term.sort == INT or span == op.signed_bounds(term)
    if is_same and bounds == (term.low, term.high):
        return term
    return make("ranged", term.sort, (bare(term),), (span, bounds), bounds, term.zeros)


def arms(term: Term) -> Iterator[int | None]:
    """The constants among which it chooses, and None if there is anything else."""
    pending, seen = [term], {term}
    while pending:
        term = bare(pending.pop())
        if term.op != "ite":
            yield term.low if term.is_constant else None
            continue
        fresh = [arm for arm in term.args[1:] if arm not in seen]
        seen.update(fresh)
        pending += fresh
