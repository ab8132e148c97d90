"""What the driver and the child say to each other. Messages are marshalled, after their length."""

from __future__ import annotations

import marshal
import os
from typing import Any, NamedTuple

Described = Any
"""A number, a text or None as it is. Any other object is `(name, tag, class)`: `name` is the same
for it in every run, `tag` tells how the engine models it, and `class` stands for its type."""

Ref = Any
"""Where the engine holds an operand: a slot of the event's frame, None if the value is the same in
every run, `("at", owner, slot)`, `("item", ref, index)`, `("slot", ref, name)` or `("self", ref)`.
"""

MADE, FOUND, FOUND_IMMUTABLE, RAISED = range(4)
"""How an object came to be named: followed code made it, native code did, or an operation that
failed did, with its operands in its message."""

IMMUTABLE = ("tuple", "frozenset", "range", "slice")
DELETED = "deleted"
"""The tag of what a place holds after `del`."""
GUARDED = -1
HISTORIES = "histories"
"""As a run's first forced value: methods are called on the input objects before the entry is."""
AFTER_METHODS = "its methods have run"
"""In a gap that such runs may turn into a finding."""
TRAIL_FACTOR = 0x100000001B3


class Event(NamedTuple):
    how: str
    site: int
    taken: bool
    frame: int
    blame: int
    """The site in the target's own code that an exception would be reported at, or GUARDED."""
    into: tuple[int, Any] | None
    """The frame and slot that get the result."""
    detail: Any
    refs: tuple[Ref, ...]
    seen: list[Described]
    outcome: tuple[str | None, Described] | None
    """The class of the exception, if there was one, and the result or the exception."""
    pins: list[tuple[Ref, Described, bool]]
    """Operands whose type, or with True whose value, the tracer has acted on."""
    news: list[tuple[int, int]]
    snapshots: list[tuple[int, tuple[Described, ...]]]
    """The items of containers that the engine has not been following."""


class Outline(NamedTuple):
    """The objects that exist before a run. A reference to one is a tuple of its index among the
    `records`. None, a number or a text stands for itself."""

    records: list[tuple[Any, ...]]
    entry: Any
    builtins: Any
    replacements: dict[str, Any]
    """The prelude's functions, by the name of what each stands for."""
    generated: dict[str, str]
    """The source of each file that a dataclass has made."""


class Turn(NamedTuple):
    """What a turn of native runs is given."""

    seed: int
    seconds: float
    """Of counted work."""
    deadline: float
    lessons: list[bytes]
    """All that the turns so far have learnt."""
    solved: list[list[Any]]
    """The forced values of the search's useful runs since the last turn."""
    settled: list[Any]
    """The failures of which no more inputs are wanted."""
    samples: dict[Any, list[Any]]
    """By a regular expression's text and flags: some of its matches."""
    is_wary: bool
    """Whether a turn has got stuck in C code, which large numbers are the usual cause of."""


class Shrink(NamedTuple):
    """Asks for a simpler input that has the same `failure`, or else covers the same `places`."""

    choices: list[Any]
    tries: int
    deadline: float
    failure: Any = ()
    places: Any = ()
    is_solved: bool = False
    """Whether the choices are the forced values of a traced run."""


def extended(trail: int, site: int, taken: bool) -> int:
    return ((trail ^ 2 * site + taken) * TRAIL_FACTOR + 1) & 0xFFFFFFFFFFFFFFFF


def send(descriptor: int, message: Any) -> int:
    """Returns its size."""
    data = marshal.dumps(message, 4)
    view = memoryview(len(data).to_bytes(8, "little") + data)
    while view:
        view = view[os.write(descriptor, view) :]
    return len(data)


def take_message(buffer: bytearray) -> Any:
    """Removes the first message. None if it has not arrived in full."""
    end = 8 + int.from_bytes(buffer[:8], "little")
    if len(buffer) < end:
        return None
    data = buffer[8:end]
    del buffer[:end]
    return marshal.loads(data)


def receive(descriptor: int) -> Any:
    """Raises EOFError if the other side is gone."""
    return marshal.loads(_exactly(descriptor, int.from_bytes(_exactly(descriptor, 8), "little")))


def _exactly(descriptor: int, count: int) -> bytes:
    parts = []
    while count:
        parts.append(os.read(descriptor, min(count, 1 << 20)))
        if not parts[-1]:
            raise EOFError
        count -= len(parts[-1])
    return b"".join(parts)
