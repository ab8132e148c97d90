"""Turns those of Hypothesis's strategies that are simple enough into makers for the search."""

from __future__ import annotations

import math
import sys
from typing import Any

from merger.debugger.python.prelude import makers, strategies
from merger.debugger.python.tracer import following, primitives
from merger.debugger.python.tracer.literals import Unwritable, describe

_DEEPEST, _MOST_RANGES, _MOST_CONSTANTS = 12, 64, 256
_PLAIN_FUNCTIONS = list, tuple, set, frozenset, dict, sorted, str, abs, bytes


class Inexact(Exception):
    """No maker gives just the values of the strategy."""


class Exact:
    """It reads the strategies' own attributes, which are those of the version that is lent."""

    def __init__(self, max_length: int, max_char: int) -> None:
        self._limit, self._max_char = max_length, max_char

    def maker(self, strategy: Any, depth: int = 0) -> makers.Maker:
        def inner(part: Any) -> makers.Maker:
            return self.maker(part, depth + 1)

        it = _unwrapped(strategy)
        is_library = type(it).__module__.startswith("hypothesis.strategies")
        match type(it).__name__ if is_library and depth < _DEEPEST else "":
            case "BooleansStrategy":
                return primitives.draw_bool
            case "IntegersStrategy":
                return strategies.integer(it.start, it.end)
            case "FloatStrategy":
                return _real(it)
            case "BytesStrategy":
                return strategies.text(*self._sizes(it), True, None)
            case "OneCharStringStrategy":
                return strategies.text(1, 1, False, self._ranges(it))
            case "TextStrategy":
                ranges = self._ranges(_unwrapped(it.element_strategy))
                return strategies.text(*self._sizes(it), False, ranges)
            case "TupleStrategy":
                return makers.fixed_tuple(tuple, list(map(inner, it.element_strategies)))
            case "ListStrategy":
                return strategies.listed(inner(it.element_strategy), *self._sizes(it), False, None)
            case "UniqueListStrategy" | "UniqueSampledListStrategy" if _is_by_value(it):
                suffix = None if it.tuple_suffixes is None else inner(it.tuple_suffixes)
                return strategies.listed(inner(it.element_strategy), *self._sizes(it), True, suffix)
            case "OneOfStrategy" if it.element_strategies:
                return makers.one_of(list(map(inner, it.element_strategies)))
            case "SampledFromStrategy" | "JustStrategy" if len(it.elements) <= _MOST_CONSTANTS:
                made = makers.one_of([makers.constant(_writable(each)) for each in it.elements])
                for how, function, *_ in it._transformations:
                    change = strategies.mapped if how == "map" else strategies.filtered
                    made = change(made, _followed(function))
                return made
            case "MappedStrategy" if isinstance(it.pack, type) and it.pack not in _PLAIN_FUNCTIONS:
                return makers.built(_writable(it.pack), [inner(it.mapped_strategy)], [])
            case "MappedStrategy":
                return strategies.mapped(inner(it.mapped_strategy), _followed(it.pack))
            case "FilteredStrategy":
                made = inner(it.filtered_strategy)
                for condition in it.flat_conditions:
                    made = strategies.filtered(made, _followed(condition))
                return made
            case "BuildsStrategy":
                named = [(name, inner(each)) for name, each in it.kwargs.items()]
                return makers.built(_writable(it.target), list(map(inner, it.args)), named)
        raise Inexact

    def _sizes(self, strategy: Any) -> tuple[int, int]:
        least, most = strategy.min_size, strategy.max_size
        return least, max(least, self._limit if most is None else min(most, self._limit))

    def _ranges(self, characters: Any) -> list[tuple[int, int]] | None:
        """None for all the characters that the search tries."""
        every = getattr(getattr(characters, "intervals", None), "intervals", ())
        ranges = [(low, min(high, self._max_char)) for low, high in every if low <= self._max_char]
        if not 0 < len(ranges) <= _MOST_RANGES:
            raise Inexact
        return None if ranges == [(0, self._max_char)] else ranges


def _unwrapped(strategy: Any) -> Any:
    return sys.modules["hypothesis.strategies._internal.lazy"].unwrap_strategies(strategy)


def _real(it: Any) -> makers.Maker:
    low, high, zero = it.min_value, it.max_value, None
    if low == 0 and math.copysign(1, low) > 0:
        zero = 0.0
    elif high == 0 and math.copysign(1, high) < 0:
        zero = -0.0
    return strategies.real(low, high, it.allow_nan, it.smallest_nonzero_magnitude, zero)


def _is_by_value(unique: Any) -> bool:
    names = [
        (key.__module__.partition(".")[0], getattr(key, "__name__", "")) for key in unique.keys
    ]
    return names == [("hypothesis", "identity")]


def _writable(value: Any) -> Any:
    try:
        describe(value, {})
    except (Unwritable, RecursionError):
        raise Inexact from None
    return value


def _followed(function: Any) -> Any:
    file = getattr(getattr(function, "__code__", None), "co_filename", None)
    if file not in following.files and not any(function is each for each in _PLAIN_FUNCTIONS):
        raise Inexact
    return function
