"""Runs the code that a call has put off, as a generator or a coroutine does.

`note` is told what a finding's code has to do, as a template for `inputs.reproduction`.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import _AsyncGeneratorContextManager, _GeneratorContextManager
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

from merger.debugger.python.prelude import asynchronous
from merger.debugger.python.tracer.primitives import leave_out, untraced

Note = Callable[[str], None]
_MOST_YIELDS = 1000
"""Many generators never end."""
_STOPPED = f"a generator was stopped after {_MOST_YIELDS} items"
_FIRST = f"{{list}}({{islice}}({{}}, {_MOST_YIELDS}))"
_FIRST_AWAITED = f"{{run}}({{take}}({{}}, {_MOST_YIELDS}))"


def driven(result: Any, note: Note) -> Any:
    kind = type(result)
    if kind is GeneratorType:
        return _drained(result, note)
    if kind is _GeneratorContextManager:
        untraced(note, "{enter}({})")
        with result as value:
            return value
    return result


def _drained(generator: Any, note: Note) -> list[Any]:
    untraced(note, "{list}({})")
    items = []
    for item in generator:
        items.append(item)
        if len(items) == _MOST_YIELDS:
            untraced(note, _FIRST)
            leave_out(_STOPPED)
            break
    return items


def awaited(result: Any, note: Note) -> Any:
    """Like `driven`, for code that has `async` functions too."""
    kind = type(result)
    if kind is CoroutineType:
        untraced(note, "{run}({})")
        return asynchronous.run(result)
    if kind is AsyncGeneratorType:
        untraced(note, "{run}({drain}({}))")
        return asynchronous.run(_drained_later(result, note))
    if kind is _AsyncGeneratorContextManager:
        untraced(note, "{run}({enter_async}({}))")
        return asynchronous.run(_entered_later(result))
    return driven(result, note)


async def _drained_later(generator: Any, note: Note) -> list[Any]:
    items = []
    async for item in generator:
        items.append(item)
        if len(items) == _MOST_YIELDS:
            untraced(note, _FIRST_AWAITED)
            leave_out(_STOPPED)
            break
    return items


async def _entered_later(manager: Any) -> Any:
    async with manager as value:
        return value
