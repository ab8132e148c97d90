"""Makers of functions and methods whose results are inputs, and the same for equal arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from merger.debugger.python.prelude.makers import Maker, maker
from merger.debugger.python.tracer import recording
from merger.debugger.python.tracer.primitives import leave_out, untraced

_SCALARS = (int, str, bool, float, bytes, type(None))


class Results:
    """Each result goes through `wrapper`, a function and its first arguments, so that a repeated
    one is a new container, iterator or coroutine. `on_call` is the gap that any call leaves."""

    def __init__(self, subject: str, make: Maker, wrapper: tuple[Any, ...], on_call: str) -> None:
        self.make, self.wrapper, self.on_call = make, wrapper, on_call
        self.on_repeat = f"{subject} gave the same result again, though it may depend on some state"

    def give(self, calls: list[Any], me: Any, given: Any, named: Any) -> Any:
        """`calls` are the earlier ones. `me` is None unless it is a method."""
        if self.on_call:
            leave_out(self.on_call)
        for owner, earlier, keywords, result in calls:
            if owner is me and _are_equal((earlier, keywords), (given, named)):
                if me is not None or named or not given or not all(map(_is_value, given)):
                    leave_out(self.on_repeat)
                return result
        result = self.make()
        calls.append((me, given, named, result))
        return result

    def wrapped(self, result: Any) -> Any:
        return self.wrapper[0](*self.wrapper[1:], result) if self.wrapper else result


def _are_equal(one: Any, other: Any) -> Any:
    try:
        return bool(one == other)
    except Exception:
        return False


def _is_value(given: Any) -> bool:
    """Whether it cannot have changed since an earlier call."""
    kind: Any = type(given)
    if kind in _SCALARS:
        return True
    if kind is tuple:
        return all(map(_is_value, given))
    return kind.__hash__ is not None and kind.__hash__ is not object.__hash__


@maker
def function(results: Results) -> Any:
    calls: list[Any] = []

    def answer(*given: Any, **named: Any) -> Any:
        result = results.give(calls, None, given, named)
        untraced(recording.note_answer, answer, "", given, named, result)
        return results.wrapped(result)

    untraced(recording.note_function, answer, results.wrapper)
    return answer


def method(name: str, results: Results, calls: list[Any], home: list[type]) -> Callable[..., Any]:
    """`home` gets the class later."""

    def answer(self: Any, /, *given: Any, **named: Any) -> Any:
        result = results.give(calls, self, given, named)
        untraced(recording.note_answer, home[0], name, given, named, result)
        return results.wrapped(result)

    return answer


@maker
def holding(state: object, inner: Maker) -> Any:
    """Only its class leads to a stand-in's state. Here it is among the makers' own, which is
    what gets restored between the runs of one process."""
    return inner()
