"""The primitives by which makers draw inputs."""

from __future__ import annotations

from itertools import count

from merger.python import inputs
from merger.python.joining import containers
from merger.python.joining.flow import Flow
from merger.python.joining.natives import Handler
from merger.python.joining.values import BYTES, MOST_ITEMS, STR, Row, Single, Value
from merger.python.pure import Bool, Float, Int, Unmodelled
from merger.terms import integers
from merger.terms.integers import number
from merger.terms.term import BOOL, FLOAT, TRUE, Term, symbol


class Draws:
    def __init__(self, max_char: int, max_int_bits: int) -> None:
        self._max_char, self._most, self._names = max_char, (1 << max_int_bits) - 1, count()
        self.handlers: dict[str, tuple[Handler, int, int]] = {
            "primitives.draw_int": (self._int, 0, 2),
            "primitives.draw_bool": (self._bool, 0, 0),
            "primitives.grows": (self._bool, 1, 1),
            "primitives.draw_float": (self._float, 0, 0),
            "primitives.draw_text": (self._text, 2, 2),
        }

    def _within(self, low: int, high: int) -> tuple[Term, Term]:
        """A symbol, and a term that is the same if it lies in the range, and otherwise `low`."""
        fresh = integers.symbol_within(("joined", next(self._names)), 0, high - low)
        return fresh, integers.add(integers.bounded(fresh, number(high - low)), number(low))

    def _int(self, flow: Flow, *ends: Single) -> Value:
        if ends:
            low, high = map(containers.index_of, ends)
            if not (low.is_constant and high.is_constant and low.low <= high.low):
                raise Unmodelled
            fresh, drawn = self._within(low.low, high.low)
            flow.trace.input_where(TRUE, inputs.drawing([(fresh, drawn)]))
            return Int(drawn)
        fresh = integers.symbol_within(("joined", next(self._names)), -self._most, self._most)
        flow.trace.input_where(TRUE, inputs.drawing([(fresh, fresh)], inputs.small(fresh)))
        is_within = integers.between(fresh, -self._most, self._most)
        flow.step(lambda: flow.trace.assume(is_within))
        return Int(fresh)

    def _bool(self, flow: Flow, *size: Single) -> Value:
        fresh = symbol(("joined", next(self._names)), BOOL)
        flow.trace.input_where(TRUE, inputs.drawing([(fresh, fresh)]))
        return Bool(fresh)

    def _float(self, flow: Flow) -> Value:
        fresh = symbol(("joined", next(self._names)), FLOAT)
        flow.trace.input_where(TRUE, inputs.drawing([(fresh, fresh)]))
        return Float(fresh)

    def _text(self, flow: Flow, length: Single, binary: Single) -> Value:
        if not (isinstance(length, Int) and length.term.high <= MOST_ITEMS):
            raise Unmodelled
        is_bytes, chars = binary == Bool(TRUE), []
        for index in range(length.term.high):
            fresh, char = self._within(0, 255 if is_bytes else self._max_char)
            item = inputs.drawing([(fresh, char)], inputs.readable(char))
            flow.trace.input_where(integers.less(number(index), length.term), item)
            chars.append(Int(char))
        return Row(BYTES if is_bytes else STR, length.term, tuple(chars))
