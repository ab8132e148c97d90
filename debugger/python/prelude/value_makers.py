"""Makers of the library's values, and of values under constraints."""

from __future__ import annotations

import math
from collections.abc import AsyncIterator, Callable, Generator, Sequence
from typing import Any

from merger.debugger.python.prelude.makers import Maker, maker
from merger.debugger.python.tracer import recording
from merger.debugger.python.tracer.primitives import assembled, assume, draw_int, grows, untraced

Test = Callable[[Any], Any]


def between(low: int, high: int, usual: int) -> Maker:
    if usual == low:
        return lambda: draw_int(low, high)
    below, above = low - usual, high - usual
    return lambda: usual + draw_int(below, above)


@maker
def ever_rarer(options: Sequence[Maker]) -> Any:
    """The search comes to a later option as it does to a longer list."""
    at = 0
    while at < len(options) - 1 and grows(at):
        at += 1
    return options[at]()


@maker
def value(function: Callable[..., Any], parts: Sequence[Maker], write: Callable[..., Any]) -> Any:
    """Parts that the function rejects make no input. `write` is for `recording.note_value`."""
    given = [part() for part in parts]
    try:
        made = function(*given)
    except Exception:
        assume(False)
    untraced(recording.note_value, made, write, given)
    return made


def with_keywords(function: Callable[..., Any], names: Sequence[str]) -> Callable[..., Any]:
    return lambda *given: function(**{name: given[at] for at, name in enumerate(names)})


def scaled(real: Callable[..., Any], exponent: int) -> Callable[[int], Any]:
    """For a `Decimal`, by the fields of its model. `scaleb` would round to the target's context."""
    return lambda digits: assembled(real, value=digits, exponent=exponent, is_negative=digits < 0)


def in_lowest_terms(cls: Any) -> Callable[[int, int], Any]:
    """For a `Fraction`."""

    def make(above: int, below: int) -> Any:
        assume(math.gcd(above, below) == 1)
        return cls(above, below)

    return make


def generator(items: list[Any], result: Any = None) -> Generator[Any, None, Any]:
    yield from items
    return result


async def async_generator(items: list[Any]) -> AsyncIterator[Any]:
    for item in items:
        yield item


def constraint(name: str, operand: Any) -> Test:
    """By the names that `contracts.constraints` gives."""
    tests: dict[str, Test] = {
        "gt": lambda it: it > operand,
        "ge": lambda it: it >= operand,
        "lt": lambda it: it < operand,
        "le": lambda it: it <= operand,
        "multiple_of": lambda it: it % operand == 0,
        "min_length": lambda it: len(it) >= operand,
        "max_length": lambda it: len(it) <= operand,
        "is_aware": lambda it: (it.tzinfo is not None) == operand,
        "holds": lambda it: operand(it),
        "fails": lambda it: not operand(it),
        "matches": lambda it: operand.search(it),
        "lacks": lambda it: operand not in it,
    }
    return tests[name]


@maker
def constrained(inner: Maker, tests: Sequence[Test]) -> Any:
    made = inner()
    for test in tests:
        try:
            assume(made is None or test(made))
        except Exception:
            assume(False)
    return made


def unvalidated(
    cls: type, names: Sequence[str], validators: Sequence[tuple[str, Test]]
) -> Callable[..., Any]:
    """Makes a pydantic model without its compiled core, which would fix the values. A validator
    is of the field that it names, or else of the whole."""

    def make(*given: Any) -> Any:
        made: Any = object.__new__(cls)
        object.__setattr__(made, "__pydantic_fields_set__", set(names))
        object.__setattr__(made, "__pydantic_extra__", None)
        object.__setattr__(made, "__pydantic_private__", None)
        for at, name in enumerate(names):
            field = given[at]
            for subject, validate in validators:
                if subject == name:
                    field = validate(field)
            object.__setattr__(made, name, field)
        for subject, validate in validators:
            if not subject:
                validate(made)
        return made

    return make
