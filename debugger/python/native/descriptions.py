"""Finds source code for the values that strategies make, which can be anything."""

from __future__ import annotations

import inspect
import pickle
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from unittest.mock import Mock

from merger.debugger.python.tracer import recording
from merger.debugger.python.tracer.literals import Display, Instance, Unwritable, describe

Made = tuple[object, Any, Sequence[Any], Mapping[str, Any]]
"""A value, and the function and the arguments that gave it."""


def introduce(value: Any, calls: Mapping[int, Made]) -> None:
    """Lets the run's record describe `value`, if there is a way."""
    record = recording.current
    if type(value) in (list, tuple, set, frozenset, dict):
        for part in (*value, *(value.values() if type(value) is dict else ())):
            introduce(part, calls)
        return
    with suppress(Unwritable):
        describe(value, record.objects)
        return
    for function, given, named in _calls_for(value, calls):
        if _has_name(function):
            with suppress(Unwritable, RecursionError):
                introduce([*given, *named.values()], calls)
                made = Instance(function, *record.described(list(given), dict(named)))
                return record.know(value, made)


def _calls_for(value: Any, calls: Mapping[int, Made]) -> Iterator[tuple[Any, Any, Any]]:
    """The most readable comes first."""
    if id(value) in calls and all(each is not value for each in calls[id(value)][2]):
        yield calls[id(value)][1:]
    with suppress(Exception):
        cls, fields = type(value), vars(value)
        names = inspect.signature(cls).parameters
        named = {n: fields[field] for n in names for field in (f"_{n}", n) if field in fields}
        if vars(cls(**named)) == fields:
            yield cls, (), named
    with suppress(Exception):
        function, given, *state = value.__reduce_ex__(2)
        if not any(state) and function.__module__ != "copyreg":
            yield function, given, {}
    with suppress(Exception):
        yield pickle.loads, [pickle.dumps(value)], {}


def _has_name(function: Any) -> bool:
    found: Any = sys.modules.get(getattr(function, "__module__", ""))
    for name in getattr(function, "__qualname__", "").split("."):
        found = getattr(found, name, None)
    return found is function


class Drawing:
    """Stands for the value of `st.data()`. Its source is a mock that gives the same values."""

    def __init__(self, draw: Callable[[Any], Any]) -> None:
        self._draw, self._drawn = draw, Display(list, [])
        recording.current.know(self, Instance(Mock, [], {"draw.side_effect": self._drawn}))

    def draw(self, strategy: Any, label: object = None) -> Any:
        value = self._draw(strategy)
        with suppress(Unwritable):  # then the code does not replay
            self._drawn.items.append(describe(value, recording.current.objects))
        return value
