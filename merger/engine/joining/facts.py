"""What a way's conditions say of single terms. It settles most decisions without the solver."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from merger.terms import integers
from merger.terms import operators as op
from merger.terms.spans import bare, hull, met, ranged, signed_span, tightened
from merger.terms.term import BOOL, FALSE, INT, TRUE, Term

Known = Callable[[Term], Term | None]
"""For a term without a range: a constant or a ranged term that it equals here."""

_DEEPEST = 6
"""A condition is looked into so far. What lies deeper is the work of earlier steps."""
_COMPARISONS = {"equal": op.equal, "ult": op.ult, "slt": op.slt, "int_less": integers.less}


def refined(term: Term, known: Known) -> Term:
    """A choice that an earlier join has made is undone where its condition is known."""
    if (fact := known(base := bare(term))) is not None and fact is not term:
        term = fact if base is term else met(term, fact)
    if base.op != "ite" or term.is_constant or (holds := known(base.args[0])) is None:
        return term
    arm = refined(base.args[1 if holds is TRUE else 2], known)
    return arm if term is base or arm.is_constant else met(arm, term)


def decided(condition: Term, known: Known, depth: int = _DEEPEST) -> Term:
    """`condition`, without the parts that are known."""
    if not condition.args:
        return condition
    if (fact := known(condition)) is not None:
        return fact
    match condition.op, condition.args:
        case "not", (inner,):
            return op.not_(decided(inner, known, depth))
        case "and" | "or", (a, b) if depth:
            build = op.and_ if condition.op == "and" else op.or_
            return build(decided(a, known, depth - 1), decided(b, known, depth - 1))
        case name, (a, b) if name in _COMPARISONS and _has_range(a):
            a, b = (tightened(refined(side, known)) for side in (a, b))
            (a_low, a_high), (b_low, b_high) = signed_span(a), signed_span(b)
            if name == "equal" and (a_high < b_low or b_high < a_low):
                return FALSE
            if (result := _COMPARISONS[name](a, b)).is_constant:
                return result
    return condition


def implied(
    condition: Term, holds: bool, known: Known, depth: int = _DEEPEST
) -> Iterator[tuple[Term, Term | None]]:
    """Terms, each with what it equals if `condition` is as `holds` says. None shows that it cannot
    be. The caller stores each fact before it takes the next."""
    if condition.op == "not":
        yield from implied(condition.args[0], not holds, known, depth)
        return
    if condition.is_constant:
        return
    yield condition, TRUE if holds else FALSE
    match condition.op, condition.args:
        case name, (a, b) if name == ("and" if holds else "or") and depth:
            yield from implied(a, holds, known, depth - 1)
            yield from implied(b, holds, known, depth - 1)
        case name, (a, b) if name in _COMPARISONS and _has_range(a):
            for term, low, high in _limits(name, holds, refined(a, known), refined(b, known), a, b):
                yield from _limited(term, low, high, known)


def _has_range(term: Term) -> bool:
    return BOOL < term.sort <= INT


def _limits(
    name: str, holds: bool, a: Term, b: Term, left: Term, right: Term
) -> Iterator[tuple[Term, int, int]]:
    """`a` and `b` are `left` and `right` with what is known of them."""
    ours, theirs = ((it.low, it.high) if name == "ult" else signed_span(it) for it in (a, b))
    if name == "equal" and holds:
        yield from ((left, *theirs), (right, *ours))
    elif name == "equal":
        for low, high in (ours, (a.low, a.high)) if b.is_constant else ():
            ends = (b.low, theirs[0])
            yield left, low + (low in ends), high - (high in ends)
    elif holds:
        yield from ((left, ours[0], theirs[1] - 1), (right, ours[0] + 1, theirs[1]))
    else:
        yield from ((left, theirs[0], ours[1]), (right, theirs[0], ours[1]))


def _limited(term: Term, low: int, high: int, known: Known) -> Iterator[tuple[Term, Term | None]]:
    before = refined(term, known)
    after = ranged(before, low, high)
    if after is before:
        return
    yield (term := bare(term)), after
    if after is None:
        return
    match term.op, term.args:
        case "zext", (inner,):
            yield from _limited(inner, after.low, after.high, known)
        case "sext", (inner,):
            yield from _limited(inner, *signed_span(after), known)
        case "add" | "int_add", (inner, step) if step.is_constant:
            spans = (after.low, after.high), signed_span(after)
            low, high = min(spans, key=lambda span: span[1] - span[0])
            yield from _limited(inner, low - step.low, high - step.low, known)


def common(term: Term, a: Term | None, b: Term | None) -> Term | None:
    """What is known of `term` where either fact is."""
    if a is None or b is None or a is b:
        return a if a is b else None
    if term.sort == BOOL:
        return None
    either = hull(term, a, b)
    return None if either is term else either
