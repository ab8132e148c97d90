"""Coroutines and asynchronous generators, as far as they need no part of `asyncio`."""

from __future__ import annotations

from collections.abc import Generator
from types import AsyncGeneratorType
from typing import Any

from merger.debugger.python.prelude.common import MISSING, replaces
from merger.debugger.python.tracer.primitives import advance, in_event_loop

delays = detours = 0
"""How many timed sleeps there have been, and how many waits that the real loop gives to a task."""


def run(awaitable: Any) -> Any:
    """Like `asyncio.run`. The loop is real, but it sees nothing of what the awaitable holds."""
    outcomes: list[tuple[Any, BaseException | None]] = []

    async def main() -> None:
        try:
            outcomes.append((await awaitable, None))
        except BaseException as error:
            outcomes.append((None, error))

    in_event_loop(main)
    result, error = outcomes[0]
    if error is not None:
        raise error
    return result


async def collected(iterable: Any) -> list[Any]:
    return [item async for item in iterable]


@replaces(aiter)
def iterator(iterable: Any, /) -> Any:
    if type(iterable) is AsyncGeneratorType:
        return iterable
    if not hasattr(type(iterable), "__aiter__"):
        raise TypeError(f"{type(iterable).__name__!r} object is not an async iterable")
    result = type(iterable).__aiter__(iterable)
    if not hasattr(type(result), "__anext__"):
        raise TypeError("__aiter__ returned an object that is not an async iterator")
    return result


@replaces(anext)
def step(source: Any, default: Any = MISSING, /) -> Any:
    if not hasattr(type(source), "__anext__"):
        raise TypeError(f"{type(source).__name__!r} object is not an async iterator")
    awaitable = type(source).__anext__(source)
    return awaitable if default is MISSING else _or_default(awaitable, default)


async def _or_default(awaitable: Any, default: Any) -> Any:
    try:
        return await awaitable
    except StopAsyncIteration:
        return default


class _Step:
    """What a method of an asynchronous generator does once it is awaited."""

    def __init__(self, generator: Any, name: str, given: tuple[Any, ...]) -> None:
        self._parts = generator, name, given

    def __await__(self) -> Generator[Any, Any, Any]:
        generator, name, given = self._parts
        while True:
            try:
                waits_for = advance(generator, name, *given)
            except StopIteration as stop:
                return stop.value
            try:
                name, given = "send", ((yield waits_for),)
            except BaseException as error:
                name, given = "throw", (error,)


@replaces(AsyncGeneratorType.__anext__)
async def _next(generator: Any, /) -> Any:
    return await _Step(generator, "asend", (None,))


@replaces(AsyncGeneratorType.asend)
async def _send(generator: Any, value: Any, /) -> Any:
    return await _Step(generator, "asend", (value,))


@replaces(AsyncGeneratorType.athrow)
async def _throw(generator: Any, /, *error: Any) -> Any:
    return await _Step(generator, "athrow", error)


@replaces(AsyncGeneratorType.aclose)
async def _close(generator: Any, /) -> Any:
    return await _Step(generator, "aclose", ())


replaces(AsyncGeneratorType.__aiter__)(lambda generator, /: generator)
