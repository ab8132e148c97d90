"""Where a native run's choices come from. A tape has the draws of Hypothesis's providers.

A choice is a bool, an int, a float, a text or bytes, and a run's choices make its input again.
"""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Sequence
from types import FrameType
from typing import Any, NamedTuple

from hypothesis.internal.conjecture.choice import choice_permitted
from hypothesis.internal.intervalsets import IntervalSet

from merger.debugger.python.native.values import MODEST, Values
from merger.debugger.python.tracer.primitives import Rejected

_MOST_CHOICES = 1500
_HERE = os.path.dirname(__file__)

Cut = tuple[int, int, int]
"""The choices from the first index up to the second were made inside one call, which is so many
frames up from the first of them."""


class Plan(NamedTuple):
    """After the choice at `hole`, fresh ones are made until the call `level` frames up returns."""

    choices: Sequence[Any] = ()
    hole: int = -1
    level: int = 0


class Tape:
    """Follows a plan as far as it fits the draws, and makes up the rest."""

    def __init__(self, plan: Plan, values: Values, is_watched: bool = False) -> None:
        (self._planned, self._hole, self._level), self._values = plan, values
        self._at = 0
        self._open: FrameType | None = None
        self._stacks: list[list[FrameType]] | None = [] if is_watched else None
        self.choices: list[Any] = []

    def _next(self, kind: type) -> Any:
        """None calls for a fresh choice."""
        if len(self.choices) > _MOST_CHOICES:
            raise Rejected
        if self._stacks is not None:
            self._stacks.append(_stack(sys._getframe()))
        if self._open:
            frame: FrameType | None = sys._getframe()
            while frame and frame is not self._open:
                frame = frame.f_back
            if frame:
                return None
            self._open = None
        if (at := self._at) >= len(self._planned):
            return None
        value = self._planned[at]
        if at == self._hole:
            self._open = _stack(sys._getframe())[: self._level + 1][-1]
        elif type(value) is not kind and kind is bool:
            return None
        self._at = at + 1
        return value if type(value) is kind else None

    def _made(self, value: Any) -> Any:
        self.choices.append(value)
        return value

    def draw_boolean(self, p: float = 0.5) -> Any:
        value = self._next(bool)
        if not 0 < p < 1:
            value = p >= 1
        return self._made(self._values.boolean(p, self.choices) if value is None else value)

    def draw_integer(self, min_value: Any = None, max_value: Any = None, **hints: Any) -> Any:
        if (value := self._next(int)) is None:
            value = self._values.integer(min_value, max_value)
        if self._values.is_timid and abs(value) > MODEST:
            value %= MODEST
        if min_value is not None and value < min_value:
            value = 2 * min_value - value - 1
        if max_value is not None and value > max_value:
            size = math.inf if min_value is None else max_value - min_value + 1
            beyond = value - max_value - 1
            value = max_value - (beyond if beyond < size else beyond % size)
        return self._made(value)

    def draw_float(self, **permitted: Any) -> Any:
        if (value := self._next(float)) is None:
            value = self._values.real(permitted)
        if self._values.is_timid and MODEST < abs(value) < math.inf:
            value %= MODEST
        if not choice_permitted(value, permitted):  # type: ignore[arg-type]
            value = self._values.hypothesis.draw_float(**permitted)
        return self._made(value)

    def draw_string(self, intervals: IntervalSet, *, min_size: int, max_size: int) -> Any:
        if (value := self._next(str)) is None:
            value = self._values.text(intervals)
        first, last = intervals.intervals[0] if len(intervals) else (1, 0)
        if value and not first <= ord(min(value)) <= ord(max(value)) <= last:
            value = "".join([char for char in value if char in intervals])
        if (lack := min_size - len(value)) > 0:
            value += self._values.hypothesis.draw_string(intervals, min_size=lack, max_size=lack)
        return self._made(value[:max_size])

    def draw_bytes(self, min_size: int, max_size: int) -> Any:
        if (value := self._next(bytes)) is None:
            value = self._values.data()
        return self._made(value[:max_size].ljust(min_size, b"\0"))

    def structure(self) -> tuple[list[Cut], list[tuple[int, int]]]:
        """Of a watched tape: the calls that made its choices, and the ranges that are items of
        collections. Makers and strategies need not tell, since the call stack does."""
        stacks, spans = self._stacks or [], dict[FrameType, tuple[int, int]]()
        for index, stack in enumerate(stacks):
            for frame in stack:
                spans[frame] = spans.get(frame, (index,))[0], index + 1
        cuts, items, last = list[Cut](), list[tuple[int, int]](), dict[FrameType, int]()
        for index, (stack, choice) in enumerate(zip(stacks, self.choices, strict=False)):
            theirs = [(n, f) for n, f in enumerate(stack) if _HERE not in f.f_code.co_filename]
            levels = {spans[frame]: level for level, frame in theirs}
            for rank, ((start, end), level) in enumerate(levels.items()):
                if rank < 2 or start == index:
                    cuts.append((index, end, level))
            wider = (frame for _, frame in theirs if spans[frame] != (index, index + 1))
            if type(choice) is bool and (owner := next(wider, None)):
                if owner in last and self.choices[last[owner]]:
                    items.append((last[owner], index))
                last[owner] = index
        return cuts, items


def _stack(frame: FrameType | None) -> list[FrameType]:
    frames = []
    while frame:
        frames.append(frame)
        frame = frame.f_back
    return frames


class Solved(Tape):
    """Reads the values that the search forces on a run, in which a text is its length in unary and
    then its characters. A text of the `longest` length has no end mark."""

    def __init__(self, forced: Sequence[Any], values: Values, longest: int) -> None:
        super().__init__(Plan(), values)
        self._forced, self._longest = iter(forced), longest
        self._sizes = 0, 0

    def _next(self, kind: type) -> Any:
        super()._next(kind)
        if kind not in (str, bytes):
            value = next(self._forced, 0)
            return kind(value) if kind is float or math.isfinite(value) else None
        length, most = self._sizes
        while length < min(most, self._longest) and next(self._forced, False):
            length += 1
        codes = [next(self._forced, None) for _ in range(length)]
        fitting = range(256 if kind is bytes else sys.maxunicode + 1)
        codes = [code if type(code) is int and code in fitting else ord("a") for code in codes]
        return bytes(codes) if kind is bytes else "".join(map(chr, codes))  # type: ignore[arg-type]

    def draw_string(self, intervals: IntervalSet, *, min_size: int, max_size: int) -> Any:
        self._sizes = min_size, max_size
        return super().draw_string(intervals, min_size=min_size, max_size=max_size)

    def draw_bytes(self, min_size: int, max_size: int) -> Any:
        self._sizes = min_size, max_size
        return super().draw_bytes(min_size, max_size)
