"""Inputs that are not parameters: standard input, the environment and random numbers.

Only the `random` module's own generator is an input, and only until it is seeded. One that the
program makes runs for real.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from os import environ
from random import Random
from typing import Any

from merger.debugger.python.prelude.common import replaces
from merger.debugger.python.prelude.makers import draw_string
from merger.debugger.python.surroundings import importing
from merger.debugger.python.tracer.primitives import (
    assume,
    draw_float,
    draw_int,
    grows,
    natively,
    untraced,
)
from merger.debugger.python.tracer.recording import note_forced, note_result, note_variable

_SHARED = importing.GENERATOR
_Environment: Any = type(environ)
_read_variable, _write_variable = _Environment.__getitem__, _Environment.__setitem__
_delete_variable = _Environment.__delitem__

_limit = _lines = 0
_at_end = _seeded = False
_variables: dict[str, str | None] = {}


@replaces(input)
def _input(prompt: object = "", /) -> Any:
    global _lines, _at_end
    _at_end = _at_end or _lines >= _limit or not grows(_lines)
    if _at_end:
        _noted("builtins.input", EOFError)
        raise EOFError("EOF when reading a line")
    _lines += 1
    line = draw_string(_limit, False)
    assume("\n" not in line)
    return _noted("builtins.input", line)


@replaces(os.getenv)
def _getenv(key: Any, default: Any = None) -> Any:
    if not isinstance(key, str):
        raise TypeError("str expected")
    if key not in _variables:
        value = None
        if (key != "") & ("=" not in key) & ("\0" not in key) and grows(0):
            value = draw_string(_limit, False)
            assume("\0" not in value)
        untraced(note_variable, key, value)
        _variables[key] = value
    value = _variables[key]
    return default if value is None else value


@replaces(_read_variable)
def _getitem(self: Any, key: Any) -> Any:
    if self is not environ:
        return natively(_read_variable, self, key)
    value = _getenv(key)
    if value is None:
        raise KeyError(key)
    return value


@replaces(_write_variable)
def _setitem(self: Any, key: Any, value: Any) -> None:
    natively(_write_variable, self, key, value)
    if self is environ:
        _variables[key] = value


@replaces(_delete_variable)
def _delitem(self: Any, key: Any) -> None:
    if self is not environ:
        natively(_delete_variable, self, key)
        return
    _getitem(self, key)
    _variables[key] = None


@replaces(Mapping.get)
def _get(self: Any, key: Any, default: Any = None) -> Any:
    """`os.environ` inherits this, as other mappings do."""
    if self is environ:
        return _getenv(key, default)
    try:
        return self[key]
    except KeyError:
        return default


@replaces(Mapping.__contains__)
def _contains(self: Any, key: Any) -> bool:
    return _get(self, key, _variables) is not _variables


def _noted(function: str, result: Any) -> Any:
    untraced(note_result, function, result)
    return result


def _is_real(generator: Any) -> bool:
    return generator is not _SHARED or _seeded


def repeatably(function: Any, *given: Any) -> Any:
    """Like `natively`, for a call whose result follows from the native calls so far."""
    return natively(function, *given)


def _for_real(method: Any, generator: Any, *given: Any) -> Any:
    return (repeatably if generator is _SHARED else natively)(method, generator, *given)


@replaces(Random.seed)
def _seed(self: Any, a: Any = None, version: Any = 2) -> None:
    global _seeded
    if self is _SHARED:
        _seeded = a is not None
    if _is_real(self):
        _for_real(Random.seed, self, a, version)
    if self is _SHARED and _seeded:
        untraced(note_forced)


@replaces(Random.setstate)
def _set_state(self: Any, state: Any) -> None:
    global _seeded
    _for_real(Random.setstate, self, state)
    if self is _SHARED:
        _seeded = True
        untraced(note_forced)


def _below(size: int) -> int:
    index = draw_int()
    assume((index >= 0) & (index < size))
    return index


def _fraction() -> float:
    """The generator gives multiples of 2 ** -53, which is the spacing of floats from 0.5 up."""
    fraction = abs(draw_float())
    assume((fraction < 1.0) & ((fraction >= 0.5) | (fraction + 0.5 - 0.5 == fraction)))
    return fraction


@replaces(Random.random)
def _random(self: Any, /) -> Any:
    if _is_real(self):
        return _for_real(Random.random, self)
    return _noted("random.random", _fraction())


@replaces(Random.uniform)
def _uniform(self: Any, a: Any, b: Any) -> Any:
    if _is_real(self):
        return _for_real(Random.uniform, self, a, b)
    return _noted("random.uniform", a + (b - a) * _fraction())


def _or_failure(function: str, real: Any, *given: Any) -> Any:
    """For odd arguments, which Python's versions treat differently."""
    try:
        return _noted(function, natively(real, _SHARED, *given))
    except Exception as error:
        _noted(function, type(error))
        raise


def _in_range(function: str, start: int, stop: int, step: int) -> Any:
    size = -((start - stop) // step) if step else 0
    if size <= 0:
        _noted(function, ValueError)
        raise ValueError("empty range for a random number")
    return _noted(function, start + step * _below(size))


@replaces(Random.randint)
def _randint(self: Any, a: Any, b: Any) -> Any:
    if _is_real(self):
        return _for_real(Random.randint, self, a, b)
    if isinstance(a, int) and isinstance(b, int):
        return _in_range("random.randint", a, b + 1, 1)
    return _or_failure("random.randint", Random.randint, a, b)


@replaces(Random.randrange)
def _randrange(self: Any, start: Any, stop: Any = None, step: Any = 1) -> Any:
    if _is_real(self):
        return _for_real(Random.randrange, self, start, stop, step)
    if isinstance(start, int) and isinstance(step, int):
        if isinstance(stop, int):
            return _in_range("random.randrange", start, stop, step)
        if stop is None and step == 1:
            return _in_range("random.randrange", 0, start, 1)
    return _or_failure("random.randrange", Random.randrange, start, stop, step)


@replaces(Random.getrandbits)
def _getrandbits(self: Any, bits: Any, /) -> Any:
    if _is_real(self):
        return _for_real(Random.getrandbits, self, bits)
    if isinstance(bits, int) and bits >= 0:
        return _noted("random.getrandbits", _below(1 << bits))
    return _or_failure("random.getrandbits", Random.getrandbits, bits)


@replaces(Random.choice)
def _choice(self: Any, seq: Any) -> Any:
    if _is_real(self):
        return seq[_for_real(Random.choice, self, range(len(seq)))]
    size = len(seq)
    if not size:
        _noted("random.choice", 0)
        raise IndexError("Cannot choose from an empty sequence")
    return seq[_noted("random.choice", _below(size))]


@replaces(Random.shuffle)
def _shuffle(self: Any, x: Any) -> None:
    left = list(range(len(x)))
    if _is_real(self):
        _for_real(Random.shuffle, self, order := left)
    else:
        order = _noted("random.shuffle", [left.pop(_below(len(left))) for _ in range(len(left))])
    if len(order) > 1:
        for index, item in enumerate([x[source] for source in order]):
            x[index] = item


@replaces(sys.exit)
def _exit(status: object = None, /) -> None:
    raise SystemExit(status)


def reset(max_length: int) -> None:
    """Forgets what has been drawn."""
    global _limit, _lines, _at_end, _seeded
    _limit, _lines, _at_end, _seeded = max_length, 0, False, importing.is_seeded
    _variables.clear()
    _variables.update(importing.assigned)
