"""The parts of `asyncio` that need no task of the real loop. The others run for real.

No time passes. Gathered coroutines take turns, as in the real loop if none waits for more than
`sleep(0)`. Otherwise that is only one of their possible orders, and the search is incomplete.
"""

from __future__ import annotations

import asyncio
import sys
import types
from collections.abc import Generator
from contextvars import copy_context
from types import CoroutineType
from typing import Any

from merger.debugger.python.prelude import asynchronous
from merger.debugger.python.prelude.common import replaces
from merger.debugger.python.tracer.frames import when_awaited
from merger.debugger.python.tracer.primitives import leave_out, natively

_REFUSES_NAN = sys.version_info >= (3, 13)
_ORDER = "tasks take turns, and only one order was tried"


@types.coroutine
def _turn() -> Generator[Any, None, None]:
    """Lets the others run. The real loop takes None for that."""
    yield


@replaces(asyncio.sleep)
async def _sleep(delay: Any, result: Any = None) -> Any:
    if not delay <= 0:
        if _REFUSES_NAN and delay != delay:
            raise ValueError("Invalid delay: NaN (not a number)")
        0.0 + delay
        asynchronous.delays += 1
    await _turn()
    return result


@replaces(asyncio.run)
def _run(main: Any, **options: Any) -> Any:
    if options or type(main) is not CoroutineType:
        return natively(asyncio.run, main, **options)
    return asynchronous.run(main)


def _check_variables(before: Any) -> None:
    """A real task has its own copy of them."""
    if copy_context() != before:
        leave_out("a task sets a context variable")


async def _wait_for(fut: Any, timeout: Any) -> Any:
    if type(fut) is not CoroutineType or (timeout is not None and timeout <= 0):
        return await natively(asyncio.wait_for, fut, timeout)
    delays, variables = asynchronous.delays, copy_context()
    try:
        return await fut
    finally:
        if timeout is not None and asynchronous.delays != delays:
            leave_out("whether a time limit runs out is not modelled")
        asynchronous.detours += 1
        _check_variables(variables)


async def _gather(*given: Any, return_exceptions: Any = False) -> Any:
    if not all(type(each) is CoroutineType for each in given) or len(set(given)) < len(given):
        return await natively(asyncio.gather, *given, return_exceptions=return_exceptions)
    results: list[Any] = [None] * len(given)
    waiting: dict[int, Any] = dict.fromkeys(range(len(given)))
    errors: list[BaseException] = []
    before, variables = asynchronous.delays + asynchronous.detours, copy_context()
    while waiting and not errors:
        for index in list(waiting):
            if waiting[index] is not None and not waiting[index].done():
                continue
            try:
                if (future := given[index].send(None)) is not None:
                    future._asyncio_future_blocking = False
                waiting[index] = future
                continue
            except StopIteration as stop:
                results[index] = stop.value
            except (Exception, asyncio.CancelledError) as error:
                results[index] = error
                errors += [] if return_exceptions else [error]
            del waiting[index]
        if waiting:
            await _turn()
    is_irregular = asynchronous.delays + asynchronous.detours != before
    if waiting or (is_irregular and len(given) > 1):
        leave_out(_ORDER)
    asynchronous.detours += 1
    _check_variables(variables)
    if errors:
        raise errors[0]
    return results


when_awaited.update({asyncio.wait_for: _wait_for, asyncio.gather: _gather})
