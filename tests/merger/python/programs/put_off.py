# ruff: noqa
"""Code that a call only puts off. A line that ends in `# Error` has that finding."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable


async def coroutine(n: int) -> int:
    return 1 // (n - 4242)  # ZeroDivisionError


async def stream(n: int):
    yield 1
    yield 1 // (n - 4242)  # ZeroDivisionError


@contextlib.asynccontextmanager
async def managed(n: int):
    yield
    1 // (n - 4242)  # ZeroDivisionError


async def consume(items: AsyncIterator[int]) -> None:
    async for item in items:
        assert item != 4242  # AssertionError


async def fetch(get: Callable[[int], Awaitable[int]]) -> None:
    assert (await get(1), await get(1)) != (1, 2)
    assert await get(2) != 4242  # AssertionError


async def promised(n: int) -> int:
    """post: _ != 4242  # AssertionError"""
    return n


class Pool:
    def __init__(self) -> None:
        self._free = 1

    async def take(self) -> None:
        self._free = 0

    def load(self) -> int:
        return 1 // self._free  # ZeroDivisionError
