"""Reads an integer from symbolic text as strtol does, with no branches."""

from __future__ import annotations

from functools import cached_property

from merger.c.models.text import is_among, is_space
from merger.c.values import ZERO, word
from merger.terms import operators as op
from merger.terms.term import FALSE, TRUE, Term, constant

_SIGN_BIT = 1 << 63


def _within(element: Term, first: str, count: int) -> Term:
    return op.between(element, ord(first), ord(first) + count - 1)


def _is_digit(element: Term, radix: int) -> Term:
    letters = [_within(element, first, radix - 10) for first in "aA" if radix > 10]
    return op.any_of([_within(element, "0", min(radix, 10)), *letters])


def _digit(element: Term, radix: int) -> Term:
    """The value of an element that is a digit."""
    number = op.extract(element, 0, min((radix - 1).bit_length(), 4))
    if radix <= 10:
        return number
    bits = 4 if radix <= 16 else 6
    letter = op.add(op.zext(op.extract(element, 0, min(bits, 5)), bits), constant(9, bits))
    return op.ite(op.nonzero(op.extract(element, 6, 1)), letter, op.zext(number, bits))


def _times(total: Term, radix: int) -> Term:
    product = constant(0, total.sort)
    for bit in range(radix.bit_length()):
        if radix >> bit & 1:
            product = op.add(product, op.shl(total, constant(bit, total.sort)))
    return product


class Numeral:
    """Takes a text one element at a time. `base` is 0, or from 2 to 36. C23 has `binary_prefix`."""

    def __init__(self, base: int, binary_prefix: bool = False) -> None:
        self.length = ZERO
        """How many elements there are up to the last digit."""
        self.has_digits = FALSE
        self._base = base
        prefixes = {16: "xX", 2: "bB"} if binary_prefix else {16: "xX"}
        self._prefixes = {radix: text for radix, text in prefixes.items() if base in (0, radix)}
        self._radixes = {base: TRUE} if base else {10: TRUE, 8: FALSE}
        self._radixes = dict.fromkeys(self._prefixes, FALSE) | self._radixes
        self._active = self._leading = self._before_digits = TRUE
        self._negative = self._after_first_zero = FALSE
        self._taken: list[tuple[Term, Term]] = []

    def take(self, element: Term, allowed: Term = TRUE) -> Term:
        """Whether the numeral goes on through this element."""
        space = op.and_(self._leading, is_space(element))
        sign = op.and_(self._leading, is_among(element, "+-"))
        first_zero = op.and_(self._before_digits, is_among(element, "0"))
        digit = op.any_of(op.and_(it, _is_digit(element, r)) for r, it in self._radixes.items())
        prefixes = {
            radix: op.and_(self._after_first_zero, is_among(element, letters))
            for radix, letters in self._prefixes.items()
        }
        belongs = op.any_of([space, sign, digit, *prefixes.values()])
        active = self._active = op.all_of([self._active, allowed, belongs])

        if not self._base:
            self._change_radix(10, {8: op.and_(active, first_zero)})
            self._change_radix(8, {radix: op.and_(active, it) for radix, it in prefixes.items()})
        self._negative = op.or_(self._negative, op.and_(self._leading, is_among(element, "-")))
        self._leading, self._before_digits = space, op.or_(space, sign)
        self._after_first_zero = first_zero
        counts = op.and_(active, digit)
        self._taken.append((element, counts))
        self.length = op.ite(counts, word(len(self._taken)), self.length)
        self.has_digits = op.or_(self.has_digits, counts)
        return active

    def value(self, bits: int, signed: bool = True) -> Term:
        """What strtol or strtoul gives, cut down to `bits`."""
        fits = max(self._radixes) ** len(self._taken) <= _SIGN_BIT
        total = self._magnitude(bits)[0] if fits else op.resize(self._whole[0], bits)
        value = op.ite(self._negative, op.sub(constant(0, bits), total), total)
        limit = op.ite(self._negative, constant(_SIGN_BIT, bits), constant(_SIGN_BIT - 1, bits))
        value = op.ite(self.out_of_range(signed), limit if signed else constant(-1, bits), value)
        return op.numeral(value, *(each for each, _ in self._taken)) if self._base == 10 else value

    def out_of_range(self, signed: bool = True) -> Term:
        total, too_large = self._whole
        largest = op.ite(self._negative, word(_SIGN_BIT), word(_SIGN_BIT - 1))
        return op.or_(too_large, op.ult(largest, total)) if signed else too_large

    def _change_radix(self, old: int, changes: dict[int, Term]) -> None:
        for new, condition in changes.items():
            self._radixes[new] = op.or_(self._radixes[new], condition)
            self._radixes[old] = op.and_(self._radixes[old], op.not_(condition))

    @cached_property
    def _whole(self) -> tuple[Term, Term]:
        return self._magnitude(64)

    def _magnitude(self, bits: int) -> tuple[Term, Term]:
        """The low bits of the digits' value, and whether it has higher ones."""
        (_, total, too_large), *others = (
            (chosen, *self._total(radix, bits)) for radix, chosen in self._radixes.items()
        )
        for chosen, other, exceeds in others:
            total, too_large = op.ite(chosen, other, total), op.ite(chosen, exceeds, too_large)
        return total, too_large

    def _total(self, radix: int, bits: int) -> tuple[Term, Term]:
        total, too_large = constant(0, 8), FALSE
        for index, (element, counts) in enumerate(self._taken):
            # The total is below a power of the radix, and narrow arithmetic is quicker to solve.
            largest = min(radix**index, 1 << bits) * radix - 1
            narrow = max(largest.bit_length(), 8)
            before, digit = op.resize(total, narrow), op.zext(_digit(element, radix), narrow)
            total = op.ite(counts, op.add(_times(before, radix), digit), before)
            if narrow > bits:
                too_large = op.or_(too_large, op.nonzero(op.extract(total, bits, narrow - bits)))
                total = op.resize(total, bits)
        return op.resize(total, bits), too_large
