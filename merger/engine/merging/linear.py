"""Reads a condition that is concrete on this path as ranges on sums of versions.

The ranges hold now, and imply the condition. Where a sum could wrap round, one more range keeps it
in the stretch that it is in now. Where the condition could hold in several ways, the present one is
taken. So `total + 2 <= 200` becomes a range on `total`, where an unsat core keeps `total == 7`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, cast

from merger.engine import tuning
from merger.engine.cells import Stretch, Version
from merger.engine.merging.guards import Guards, Sum
from merger.terms import operators as op
from merger.terms import ranges
from merger.terms.ranges import Spans
from merger.terms.rewrite import fold
from merger.terms.term import BOOL, FALSE, FLOAT, INT, TRUE, UNBOUNDED, Term, symbols_in

_PERIODIC = frozenset({"bitand", "urem", "srem", "int_mod"})
"""With a constant on the right, these keep their value for many values on the left."""


class Affine(NamedTuple):
    """`value` is what it comes to on this path."""

    parts: dict[Version, int]
    offset: int
    value: int

    def plus(self, other: Affine, factor: int = 1) -> Affine:
        parts = dict(self.parts)
        for version, times in other.parts.items():
            if total := parts.pop(version, 0) + factor * times:
                parts[version] = total
        return Affine(parts, self.offset + factor * other.offset, self.value + factor * other.value)

    def shifted(self, by: int) -> Affine:
        return Affine(self.parts, self.offset + by, self.value + by)


def _number(value: int) -> Affine:
    return Affine({}, value, value)


def _is_number(term: Term) -> bool:
    return term.sort > 0 and term.sort != FLOAT and fold(term).is_constant


class Linear:
    """Adds guards for `owners`. Versions of the stretch `undone` give way to their definitions.

    What is not concrete or not linear goes to `other`, as a condition that the path implies.
    """

    def __init__(
        self, guards: Guards, owners: int, undone: Stretch | None, other: Callable[[Term], None]
    ) -> None:
        self._guards, self._owners, self._undone, self._other = guards, owners, undone, other
        self._forms: dict[Term, Affine] = {}
        self._kept: set[Term] = set()

    def keep(self, condition: Term, truth: bool = True) -> None:
        """The path implies that `condition` is `truth`."""
        if condition.is_constant or condition in self._kept:
            return
        self._kept.add(condition)
        args, wanted = condition.args, TRUE if truth else FALSE
        match condition.op:
            case "not":
                return self.keep(args[0], not truth)
            case "and" | "or" if (condition.op == "and") == truth:
                # An unsat core may put any value for an input, so its uses must stay together.
                if symbols_in(args[0]).isdisjoint(symbols_in(args[1])):
                    self.keep(args[0], truth)
                    return self.keep(args[1], truth)
            case "and" | "or" if enough := [arg for arg in args if fold(arg) is wanted]:
                return self.keep(enough[0], truth)
            case "ite" if fold(args[0]).is_constant:
                return self.keep(self._chosen(condition), truth)
            case "version" if fold(condition) is wanted:
                version = cast(Version, condition)
                if version.stretch is self._undone:
                    return self.keep(version.definition, truth)
                return self._guards.pin(version, self._owners)
            case "equal" if args[0].sort == BOOL and all(fold(arg).is_constant for arg in args):
                self.keep(args[0], fold(args[0]) is TRUE)
                return self.keep(args[1], fold(args[1]) is TRUE)
            case "equal" | "ult" | "slt" | "int_less" if all(map(_is_number, args)):
                return self._compare(condition.op, args[0], args[1], truth)
        self._other(condition if truth else op.not_(condition))

    def keep_value(self, term: Term) -> None:
        """Of a term that is concrete."""
        if term.sort == BOOL:
            self.keep(term, fold(term) is TRUE)
        elif not _is_number(term):
            self._other(op.equal(term, fold(term)))
        else:
            form = self._form(term)
            self._within(form, ((form.value, form.value),))

    def keep_range(self, parts: Sum, spans: Spans) -> None:
        total = _number(0)
        for version, factor in parts:
            total = total.plus(self._exact(version, is_signed=True), factor)
        self._within(total, spans)

    def _chosen(self, choice: Term) -> Term:
        taken = fold(choice.args[0]) is TRUE
        self.keep(choice.args[0], taken)
        return choice.args[1 if taken else 2]

    def _compare(self, name: str, a: Term, b: Term, truth: bool) -> None:
        if name != "equal":
            gap = self._exact(a, name != "ult").plus(self._exact(b, name != "ult"), -1)
            return self._within(gap, ((-UNBOUNDED, -1),) if truth else ((0, UNBOUNDED),))
        gap, period = self._form(a).plus(self._form(b), -1), UNBOUNDED
        if a.sort != INT:
            period = 1 << a.sort
            gap = gap.shifted(-((gap.value + period // 2) // period) * period)
        self._within(gap, ((0, 0),) if truth else ((1 - period, -1), (1, period - 1)))

    def _exact(self, term: Term, is_signed: bool) -> Affine:
        """Equal to the term's value, read with or without a sign."""
        form = self._form(term)
        if term.sort == INT:
            return form
        period = 1 << term.sort
        low = -period // 2 if is_signed else 0
        form = form.shifted(-((form.value - low) // period) * period)
        self._within(form, ((low, low + period - 1),))
        return form

    def _form(self, term: Term) -> Affine:
        """Equal to a concrete term, up to a multiple of two to the power of its width."""
        if term.is_constant:
            return _number(ranges.number_of(term))
        if (form := self._forms.get(term)) is None:
            form = self._forms[term] = self._read(term)
        return form

    def _read(self, term: Term) -> Affine:
        args, value = term.args, ranges.number_of(fold(term))
        if isinstance(term, Version):
            if term.stretch is self._undone:
                return self._form(term.definition)
            return Affine({term: 1}, 0, value)
        if term.op == "ite" and fold(args[0]).is_constant:
            return self._form(self._chosen(term))
        if term.op == "select" and args[0].op == "table" and _is_number(args[1]):
            self.keep_value(args[1])
        elif not all(map(_is_number, args)) or self._is_periodic(term):
            self._other(op.equal(term, fold(term)))
        elif form := self._read_operator(term):
            return form
        else:
            for arg in args:
                self.keep_value(arg)
        return _number(value)

    def _is_periodic(self, term: Term) -> bool:
        """A remainder or some bits of one version. Of anything more, the condition would grow."""
        if term.op not in _PERIODIC or not term.args[1].is_constant:
            return False
        inner = term.args[0]
        while not isinstance(inner, Version) or inner.stretch is self._undone:
            if isinstance(inner, Version):
                inner = inner.definition
            elif inner.op in ("zext", "sext", "extract") or (
                inner.op in ("add", "int_add") and inner.args[1].is_constant
            ):
                inner = inner.args[0]
            else:
                return False
        return True

    def _read_operator(self, term: Term) -> Affine | None:
        a, b = term.args[0], term.args[-1]
        match term.op:
            case "add" | "int_add" | "sub":
                return self._form(a).plus(self._form(b), -1 if term.op == "sub" else 1)
            case "mul" | "int_mul":
                self.keep_value(b)
                return _number(0).plus(self._form(a), ranges.number_of(fold(b)))
            case "shl" if b.is_constant and b.low < term.sort:
                return _number(0).plus(self._form(a), 1 << b.low)
            case "zext" | "sext":
                return self._exact(a, term.op == "sext")
            case "extract" if term.value == 0:
                return self._form(a)
        return None

    def _within(self, form: Affine, spans: Spans) -> None:
        if not form.parts:
            return
        if len(spans) > tuning.MOST_SPANS:
            nearest = sorted(
                spans, key=lambda span: max(span[0] - form.value, form.value - span[1])
            )
            spans = tuple(sorted(nearest[: tuning.MOST_SPANS // 2]))
        parts = sorted(form.parts.items(), key=lambda part: part[0].serial)
        divisor = ranges.common_factor([factor for _, factor in parts])
        total = tuple((version, factor // divisor) for version, factor in parts)
        spans = ranges.preimage(spans, divisor, form.offset)
        least, most = ranges.extremes(total)
        if spans[0][0] <= least and most <= spans[0][1]:
            return
        if any(abs(k) > tuning.LARGEST_FACTOR for _, k in total):
            for version, _ in total:
                self._guards.pin(version, self._owners)
        else:
            self._guards.restrict(total, spans, self._owners)
