"""Text whose characters and length are terms."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from merger.c.values import ZERO, word
from merger.terms import operators as op
from merger.terms.term import Term, constant


def is_among(character: Term, letters: str) -> Term:
    return op.any_of(op.equal(character, constant(ord(it), character.sort)) for it in letters)


def is_digit(character: Term) -> Term:
    return op.between(character, ord("0"), ord("9"))


def is_space(character: Term) -> Term:
    return op.or_(is_among(character, " "), op.between(character, ord("\t"), ord("\r")))


def counted(conditions: Sequence[Term], bits: int) -> Term:
    """How many hold, where each implies those before it."""
    count = constant(0, bits)
    for index, condition in enumerate(conditions):
        count = op.ite(condition, constant(index + 1, bits), count)
    return count


def digit_count(magnitude: Term, radix: int) -> Term:
    powers = (radix**exponent for exponent in range(magnitude.sort))
    reached = [
        op.ule(constant(power if power > 1 else 0, magnitude.sort), magnitude)
        for power in powers
        if power <= max(magnitude.high, 1)
    ]
    return counted(reached, 32)


def dropped(characters: Sequence[Term], count: Term) -> list[Term]:
    """All but the first `count`. What takes the place of the last ones means nothing."""
    rest, varying = list(characters[count.low :]), op.sub(count, constant(count.low, count.sort))
    for bit in range(min(count.high - count.low, len(rest)).bit_length()):
        moves = op.nonzero(op.extract(varying, bit, 1))
        for index in range(len(rest) - (1 << bit)):
            rest[index] = op.ite(moves, rest[index + (1 << bit)], rest[index])
    return rest


class Text(NamedTuple):
    """Characters past `length` mean nothing, and those that no one will see may be left out."""

    characters: Sequence[Term]
    length: Term

    @staticmethod
    def of(letters: str, bits: int) -> Text:
        return Text([constant(ord(letter), bits) for letter in letters], word(len(letters)))

    def when(self, condition: Term) -> Text:
        return Text(self.characters, op.ite(condition, self.length, ZERO))


def joined(parts: Iterable[Text], most: int) -> Text:
    """Keeps the first `most` characters."""
    characters: list[Term] = []
    length = ZERO
    for part in parts:
        start = length.low
        if start < most and (added := part.characters[: part.length.high]):
            for index, new in enumerate(_delayed(added, length, most - start), start):
                if index < len(characters):
                    characters[index] = op.ite(op.ult(word(index), length), characters[index], new)
                else:
                    characters.append(new)
        length = op.add(length, part.length)
    return Text(characters, length)


def _delayed(characters: Sequence[Term], start: Term, most: int) -> list[Term]:
    """Moved back by as much as `start` exceeds its least value."""
    slack, varying = min(start.high - start.low, most), op.sub(start, word(start.low))
    moved = list(characters[:most])
    for bit in range(slack.bit_length()):
        moves, by = op.nonzero(op.extract(varying, bit, 1)), 1 << bit
        last = len(moved) - 1
        moved = [
            op.ite(moves, moved[max(index - by, 0)], moved[min(index, last)])
            for index in range(min(len(moved) + by, len(characters) + slack, most))
        ]
    return moved
