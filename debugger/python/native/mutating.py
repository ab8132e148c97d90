"""Makes the plan for a run out of an input that was kept."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from merger.debugger.python.native.operands import Pair, replacements
from merger.debugger.python.native.tapes import Cut, Plan
from merger.debugger.python.native.values import Values

_ROOMY = 200
"""A longer text is made to grow no further."""
_PARTS: dict[type, Any] = {
    str: re.compile(r"\d+|[^\W\d]+|.", re.DOTALL),
    bytes: re.compile(rb"\d+|[a-zA-Z]+|.", re.DOTALL),
}


class Kept(NamedTuple):
    choices: list[Any]
    cuts: list[Cut]
    items: list[tuple[int, int]]
    pairs: list[Pair]


def answers(kept: Kept) -> Iterator[Plan]:
    """Each puts in place of an operand what it was compared with."""
    choices = kept.choices
    for pair in kept.pairs:
        for at, choice in enumerate(choices):
            for new in replacements(choice, pair):
                yield Plan([*choices[:at], new, *choices[at + 1 :]])


class Mutator:
    def __init__(self, values: Values, corpus: Sequence[Kept]) -> None:
        self._values, self._corpus = values, corpus
        self._pick, self._roll = values.pick, values.random.random

    def _below(self, size: int) -> int:
        return int(self._roll() * size)

    def plan(self) -> Plan:
        """Later inputs are more likely, since they have come further."""
        size = len(self._corpus)
        kept = self._corpus[max(self._below(size), self._below(size))]
        choices, roll = kept.choices.copy(), self._roll()
        if len(choices) < 2:
            return Plan()
        if roll < 0.25 and kept.cuts:
            start, end, level = self._pick(kept.cuts)
            first = not choices[start] if type(choices[start]) is bool and start else None
            return Plan([*choices[:start], first, *choices[end:]], start, level)
        if roll < 0.35 and kept.items:
            start, end = self._pick(kept.items)
            choices[start:end] = choices[start:end] * self._pick((0, 0, 2, 2, 3))
            if roll < 0.32:
                return Plan(choices)
        leaves = [at for at, choice in enumerate(choices) if type(choice) is not bool]
        for _ in range(self._pick((1, 1, 1, 2, 2, 4))):
            at = self._pick(leaves) if leaves and self._roll() < 0.9 else self._below(len(choices))
            if at:  # the first choice is not the makers'
                choices[at] = self._changed(choices[at], choices, kept.pairs)
        return Plan(choices)

    def _changed(self, choice: Any, choices: list[Any], pairs: list[Pair]) -> Any:
        kind, roll = type(choice), self._roll()
        if kind is bool:
            return not choice
        if roll < 0.15 or choice is None:
            return None
        if roll < 0.25:
            others = choices if roll < 0.2 else self._pick(self._corpus).choices
            if alike := [each for each in others if type(each) is kind and each != choice]:
                other = self._pick(alike)
                if kind in (int, float) or self._roll() < 0.5:
                    return other
                return choice[: self._below(len(choice) + 1)] + other[self._below(len(other)) :]
        if roll < 0.4 and pairs:
            pair = self._pick(pairs)
            if found := list(replacements(choice, pair)):
                return self._pick(found)
            if kind in (int, float) and all(type(each) in (int, float) for each in pair):
                return self._near(choice, self._pick((1, -1)) * (pair[1] - pair[0]))
        return self._number(choice) if kind in (int, float) else self._text(choice)

    def _near(self, number: Any, distance: Any) -> Any:
        return number + type(number)(distance)

    def _number(self, number: Any) -> Any:
        roll = self._roll()
        if roll < 0.45:
            return self._near(number, self._pick((1, -1)) * self._pick((1, 1, 2, 3, 7, 30)))
        if roll < 0.55:
            return -number
        if roll < 0.7:
            return number * self._pick((2, 10, 60, 1000)) if abs(number) < 1e38 else None
        if type(number) is float:
            return self._pick((number / 2, number / 10, math.nextafter(number, 0), number + 0.5))
        return number // self._pick((2, 10)) if roll < 0.85 else None

    def _text(self, text: Any) -> Any:
        values, roll, is_binary = self._values, self._roll(), type(text) is bytes
        if self._roll() < 0.5 and (parts := _PARTS[type(text)].findall(text)):
            index = self._below(len(parts))
            start = sum(map(len, parts[:index]))
            end = start + sum(map(len, parts[index : index + self._pick((1, 1, 1, 2, 4))]))
        else:
            start = self._pick((0, len(text), *[self._below(len(text) + 1)] * 4))
            end = start + self._pick((1, 1, 1, 2, 4, len(text)))
        before, part, after = text[:start], text[start:end], text[end:]
        if roll < 0.2 or (len(text) > _ROOMY and roll < 0.6):
            return before + after
        if roll < 0.27:
            return before + part * self._pick((2, 2, 3, 8)) + after
        if roll < 0.3:
            return before + part.swapcase() + after
        if roll < 0.5 and part.isdigit() and part.isascii() and len(part) < 30:
            number = self._number(int(part))
            digits = str(values.integer(0, None) if number is None else number).zfill(len(part))
            return before + (digits.encode() if is_binary else digits) + after
        if roll < 0.45 and is_binary and part:
            return before + bytes([part[0] ^ 1 << self._below(8)]) + part[1:] + after
        piece = values.binary_piece() if is_binary else values.piece()
        return before + piece + (after if roll < 0.7 else part + after)
