"""The few operations that the prelude needs and that Python lacks. The tracer knows each one."""

from __future__ import annotations

import re
import sys
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NoReturn

forced: deque[Any] = deque()
"""The values of the next draws, in order. Once they are used up, each draw gives its default."""

lazy: dict[int, tuple[object, dict[str, Callable[[], object]]]] = {}
"""By `id`: objects with fields that are still to be made, and a function that makes each."""

unfinished: dict[int, Callable[[Any], None]] = {}
"""By `id`: dicts that may still gain a key when it is looked up, and the function that decides.
Any other use of such a dict finishes it."""
shadows: dict[Any, Any] = {}
_steps: dict[Any, Any] = {}
"""By asynchronous generator: the real awaitable of its last step."""


class Rejected(BaseException):
    """An assumption has failed, so this input is of no interest."""


class Declined(BaseException):
    """A checked model has no answer for these arguments."""


def draw_int(low: int | None = None, high: int | None = None) -> int:
    """Both limits are included. Give both or neither."""
    return int(forced.popleft()) if forced else min(max(0, low or 0), high or 0)


def draw_bool() -> bool:
    return bool(forced.popleft()) if forced else False


def draw_float() -> float:
    return float(forced.popleft()) if forced else 0.0


def draw_text(length: int, binary: bool) -> str | bytes:
    codes = [forced.popleft() if forced else ord("a") for _ in range(length)]
    return bytes(codes) if binary else "".join(map(chr, codes))


def grows(size: int) -> bool:
    """Draws whether an input that has `size` parts gets one more. Small inputs are tried first."""
    return draw_bool()


def assume(condition: object) -> None:
    if not condition:
        raise Rejected


def leave_out(reason: str) -> None:
    """Some inputs are not tried, so the search is incomplete."""


def untraced(function: Callable[..., object], *arguments: object) -> None:
    """Runs bookkeeping that the program cannot observe. The arguments stay symbolic."""
    function(*arguments)


def new_lazy(cls: type, fields: Mapping[str, Callable[[], object]]) -> object:
    """An instance made without `__init__`. When followed code first reads one of `fields`, the
    tracer calls `prelude.makers.initialise(instance, name, maker)`; a write cancels that."""
    instance: object = object.__new__(cls)
    lazy[id(instance)] = instance, dict(fields)
    return instance


def unread(instance: object) -> dict[str, Callable[[], object]]:
    return lazy[id(instance)][1] if id(instance) in lazy else {}


def leave_unfinished(items: dict[Any, Any], reveal: Callable[[Any], None]) -> None:
    unfinished[id(items)] = reveal


def natively(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Runs a function for real, even one that the prelude replaces."""
    return function(*arguments, **keywords)


def seldom() -> None:
    """Few inputs take this way, and it has many paths. So the search comes to it late."""


def decline() -> NoReturn:
    """Leaves the call that a checked model stands for to the real function."""
    raise Declined


def computed(function: Callable[..., Any], *arguments: Any) -> Any:
    """Runs a function of numbers and texts that does nothing else. It gives one of those, or a flat
    tuple or list of them. The arguments are fixed."""
    return function(*arguments)


def unknown_text(function: Callable[..., Any], *arguments: Any) -> Any:
    """A text that the program may pass on, but that nothing knows. Whether `function` fails must
    follow from the types of the arguments."""
    return function(*arguments)


def assembled(maker: Callable[..., Any], /, **fields: Any) -> Any:
    """An instance of a C type, whose `fields` stay symbolic."""
    return maker(**fields)


def field(instance: Any, name: str, getter: Callable[[Any], Any]) -> Any:
    """One of those fields, for a type that has no such attribute. `name` must be a constant."""
    return getter(instance)


def note(instance: Any, /, **fields: Any) -> None:
    """Such fields have changed."""


def shadow(instance: Any, state: Any) -> None:
    """From now on `state` is its field "shadow", and stands for state that the real object lacks.
    So it is a gap if native code uses that object."""
    shadows[instance] = state


def in_event_loop(main: Callable[[], Awaitable[None]]) -> None:
    """Like `asyncio.run(main())`, but an unfinished asynchronous generator is left as it is."""
    import asyncio

    async def start() -> None:
        sys.set_asyncgen_hooks(None, None)
        await main()

    asyncio.run(start())


def advance(generator: Any, name: str, *given: Any) -> Any:
    """Runs an asynchronous generator until it yields or waits. `name` is one of its own methods to
    begin a step, and `send` or `throw` to go on with that step."""
    if name in ("send", "throw"):
        return getattr(_steps[generator], name)(*given)
    _steps[generator] = getattr(generator, name)(*given)
    return _steps[generator].send(None)


def spans(source: Any, flags: int, mode: str, text: Any, start: int = 0) -> list[int]:
    """For each match of a regular expression: its last group, then where each group begins and
    ends. `mode` is match, fullmatch, search or all."""
    pattern = re.compile(source, flags)
    found = (
        pattern.finditer(text, start) if mode == "all" else [getattr(pattern, mode)(text, start)]
    )
    rows = ((each.lastindex or -1, *sum(each.regs, ())) for each in found if each)
    return [mark for row in rows for mark in row]


def members(items: set[Any] | frozenset[Any]) -> list[Any]:
    """The elements of a set, for a caller whose result does not depend on their order."""
    return list(items)


def as_stored(items: set[Any] | frozenset[Any]) -> list[Any]:
    """The elements of a set, in the order that it has in this process."""
    return list(items)


def note_keys(source: Any) -> object:
    """Called when an iteration over a dict or a set begins. The result is for `check_keys`."""
    return object()


def check_keys(noted: object) -> None:
    """If the container has the same size but has had keys added, the search is incomplete."""


def joined_somehow(separator: str, items: set[str] | frozenset[str]) -> str:
    """A text that the program may pass on, but whose order nothing knows."""
    return separator.join(items)


def settled(value: Any) -> Any:
    """The same value. Each value of an int is a path, so that it can be a part of a format."""
    return value


def identical(a: object, b: object) -> bool:
    """The shortcut that containers take before `==`. Among numbers and texts only NaN needs it."""
    return a is b and (type(a) not in (int, bool, float, str, bytes) or a != a)
