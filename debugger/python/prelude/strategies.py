"""Makers that give exactly the values of some of Hypothesis's strategies, up to the bounds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from merger.debugger.python.prelude.makers import Maker, draw_string, maker
from merger.debugger.python.tracer import recording
from merger.debugger.python.tracer.primitives import (
    assume,
    draw_float,
    draw_int,
    grows,
    leave_out,
    untraced,
)


@maker
def integer(low: int | None, high: int | None) -> int:
    if low is not None and high is not None:
        return draw_int(low, high)
    number = draw_int()
    if low is None and high is None:
        return number
    assume(number >= 0)
    return (high or 0) - number if low is None else low + number


@maker
def real(low: float, high: float, allows_nan: bool, smallest: float, zero: float | None) -> float:
    """With a `zero`, the other one is outside the range."""
    number = draw_float()
    is_large = (number == 0) | (number >= smallest) | (number <= -smallest)
    assume(((number >= low) & (number <= high) & is_large) | ((number != number) & allows_nan))
    return zero if zero is not None and number == 0 else number


@maker
def text(least: int, most: int, binary: bool, ranges: Sequence[tuple[int, int]] | None) -> Any:
    made = draw_string(most, binary)
    assume(len(made) >= least)
    if ranges is not None:
        for char in made:
            code, fits = ord(char), False
            for first, last in ranges:
                fits = fits | ((code >= first) & (code <= last))
            assume(fits)
    return made


@maker
def listed(item: Maker, least: int, most: int, is_unique: bool, suffix: Maker | None) -> Any:
    """With a `suffix`, each item is the first of a tuple."""
    items: list[Any] = []
    keys: list[Any] = []
    while len(items) < least or (len(items) < most and grows(len(items))):
        new = item()
        if is_unique:
            assume(new not in keys)
            keys.append(new)
        items.append((new, *suffix()) if suffix else new)
    return items


@maker
def mapped(inner: Maker, function: Callable[[Any], Any]) -> Any:
    return _applied(function, inner())


@maker
def filtered(inner: Maker, condition: Callable[[Any], Any]) -> Any:
    value = inner()
    assume(_applied(condition, value))
    return value


def _applied(function: Callable[[Any], Any], value: Any) -> Any:
    try:
        return function(value)
    except Exception:
        leave_out("a strategy raises an exception")
        assume(False)


@maker
def set_up(new: Maker, methods: Sequence[str]) -> Any:
    """An instance of a class of tests."""
    made = new()
    for name in methods:
        untraced(recording.note_action, made, name, [], {}, False)
        getattr(made, name)()
    return made


def reject() -> None:
    assume(False)


def remark(value: Any, payload: Any = None, *, label: Any = None) -> Any:
    """For `note`, `event` and `target`, which only inform Hypothesis."""
    return value
