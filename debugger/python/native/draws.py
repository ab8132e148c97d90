"""Has the makers draw from a tape, and do at once what the tracer would do lazily."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from hypothesis.internal.intervalsets import IntervalSet

from merger.debugger.python.prelude import makers
from merger.debugger.python.tracer import primitives, recording

_GROWS = 0.7
_ANY_FLOAT = {
    **{"min_value": -math.inf, "max_value": math.inf, "allow_nan": True},
    "smallest_nonzero_magnitude": math.ulp(0.0),
}
_LONGEST_KEY = 64

tape: Any = None
"""The present run's: a `Tape`, or Hypothesis's own data while that shrinks."""
_alphabet, _largest = IntervalSet(), 0
_unmade: dict[int, Mapping[str, Any]] = {}


def install(max_char: int, max_int_bits: int) -> None:
    global _alphabet, _largest
    encodable = IntervalSet([(0, 0xD7FF), (0xE000, sys.maxunicode)])
    _alphabet, _largest = encodable & IntervalSet([(0, max_char)]), (1 << max_int_bits) - 1
    diversions: dict[Any, Callable[..., Any]] = {
        primitives.draw_int: _integer,
        primitives.draw_bool: lambda: tape.draw_boolean(0.5),
        primitives.draw_float: lambda: tape.draw_float(**_ANY_FLOAT),
        primitives.draw_text: lambda length, binary: _text(length, binary, length),
        primitives.grows: lambda size: tape.draw_boolean(_GROWS),
        primitives.new_lazy: _new,
        primitives.leave_unfinished: _finish,
        makers.draw_string: _text,
        recording.leave_unread: _fill,
        recording.note_object: partial(_note_object, copy_of(recording.note_object)),
    }
    for function, instead in diversions.items():
        divert(function, instead)


def divert(function: Any, instead: Callable[..., Any]) -> None:
    """Changes the function itself, so that it does not matter who holds it."""
    function.__code__, function.__defaults__ = _forward.__code__, None
    function.__kwdefaults__ = {"_to": instead}


def _forward(*given: Any, _to: Any, **named: Any) -> Any:
    return _to(*given, **named)


def copy_of(function: Any) -> Any:
    return type(function)(function.__code__, function.__globals__, None, function.__defaults__)


def _integer(low: int | None = None, high: int | None = None) -> Any:
    if low is not None:
        return tape.draw_integer(low, high)
    return max(-_largest, min(tape.draw_integer(), _largest))


def _text(limit: int, binary: bool, least: int = 0) -> Any:
    if binary:
        return tape.draw_bytes(least, limit)
    return tape.draw_string(_alphabet, min_size=least, max_size=limit)


def _new(cls: type, fields: Mapping[str, Any]) -> object:
    """Its fields can be recorded only once it has been."""
    made: object = object.__new__(cls)
    _unmade[id(made)] = fields
    return made


def _note_object(note: Callable[..., None], instance: object, *more: Any) -> None:
    note(instance, *more)
    _fill(instance, _unmade.pop(id(instance), {}))


def _fill(instance: object, fields: Mapping[str, Any]) -> None:
    for name, make in fields.items():
        makers.initialise(instance, name, make)


def _finish(items: dict[Any, Any], reveal: Callable[[Any], None]) -> None:
    """`reveal` passes over a key of the wrong type."""
    while tape.draw_boolean(_GROWS):
        reveal(key := _text(_LONGEST_KEY, False))
        reveal(key.encode())
