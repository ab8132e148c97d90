# ruff: noqa
"""Each entry runs a coroutine itself."""

import asyncio
import contextlib


class _Guard:
    async def __aenter__(self):
        await asyncio.sleep(0)
        return 7

    async def __aexit__(self, kind, error, trace):
        await asyncio.sleep(0)
        return kind is ZeroDivisionError


class _Later:
    def __init__(self, value):
        self.value = value

    def __await__(self):
        yield
        return self.value


async def _doubled(x):
    await asyncio.sleep(0)
    return 2 * x


async def _counting(x):
    for step in range(2):
        sent = yield await _doubled(x + step)
        x += sent or 0


@contextlib.asynccontextmanager
async def _added(log, x):
    try:
        yield log
    finally:
        log.append(await _doubled(x))


def awaited(x: int):
    async def main():
        return await _doubled(await _Later(x))

    assert asyncio.run(main()) != 154


def failing_inside(x: int):
    async def main():
        await asyncio.sleep(0.001)
        assert x != 77

    asyncio.run(main())


def looped(x: int):
    async def main():
        total = 0
        async for item in _counting(x):
            total += item
        return total + sum([item async for item in (each + 1 async for each in _counting(0))])

    assert asyncio.run(main()) != 314


def sent(x: int):
    async def main():
        source = _counting(0)
        await anext(source)
        item = await source.asend(x)
        await source.aclose()
        return item + await anext(source, 0)

    assert asyncio.run(main()) != 156


def guarded(x: int):
    async def main():
        async with _Guard() as seven:
            return seven // (x - 77)

    assert asyncio.run(main()) is not None


def managed(x: int):
    async def main():
        async with _added([], x) as log, asyncio.Lock():
            log.append(1)
        return log

    assert asyncio.run(main()) != [1, 154]


def lost_update(x: int):
    total = [0]

    async def add(amount):
        seen = total[0]
        if amount == 77:
            await asyncio.sleep(0)
        total[0] = seen + amount

    async def main():
        await asyncio.gather(add(x), add(1))

    asyncio.run(main())
    assert total[0] == x + 1


def limited(x: int):
    async def main():
        return await asyncio.wait_for(_doubled(x), 5)

    assert asyncio.run(main()) != 154
