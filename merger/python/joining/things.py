"""The objects of joined paths. What can change in one is in places."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from merger.engine.cells import Cell
from merger.python.joining.code import Code
from merger.python.joining.values import UNBOUND, Place, Single, Thing, Value
from merger.terms.term import Term


@dataclass(eq=False, repr=False)
class _Made(Thing):
    def __post_init__(self) -> None:
        Thing.__init__(self)


class Space(Thing):
    """The variables of a module or a call, or the attributes of a class or an instance."""

    def __init__(self, born: set[Cell], origin: Cell | None = None) -> None:
        super().__init__()
        self._born, self._origin, self.places = born, origin, dict[str, Place]()

    def place(self, name: str) -> Place:
        if name not in self.places:
            self.places[name] = Place(self._born, self._origin, UNBOUND)
        return self.places[name]


class Sentinel(Thing):
    """What `object()` gives."""


@dataclass(eq=False, repr=False)
class Native(_Made):
    """A function or a class that is not written in followed code, such as `list.append`."""

    name: str
    bases: list[Single] = field(default_factory=list)
    """Of a class: its method resolution order."""


@dataclass(eq=False, repr=False)
class Class(_Made):
    name: str
    space: Space
    is_plain: bool
    """Its metaclass is `type`, so a call or a test of it runs nothing else."""
    has_instances: bool
    """They keep their attributes in a dict, and are looked into by the usual rules."""
    bases: list[Single] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class Instance(_Made):
    cls: Class
    space: Space
    makers: dict[str, Value] = field(default_factory=dict)
    """Of an input's fields. Each is drawn when it is first read, unless it has been set."""


@dataclass(eq=False, repr=False)
class Function(_Made):
    code: Code
    module: Space
    cells: dict[str, Place]
    defaults: dict[str, Value]


@dataclass(eq=False, repr=False)
class Bound(_Made):
    """A bound method, or a `partial`."""

    function: Value
    given: tuple[Value, ...]
    named: dict[str, Value] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Descriptor(_Made):
    """A `property`, a `classmethod` or a `staticmethod`."""

    how: str
    function: Value


@dataclass(eq=False, repr=False)
class Listed(_Made):
    items: Place


@dataclass(eq=False, repr=False)
class Keyed(_Made):
    """A dict, a set or a frozenset, as rows in the order of arrival."""

    name: str
    keys: Place
    values: Place
    changes: Place
    """Counts the keys that have come and gone."""


@dataclass(eq=False, repr=False)
class Range(_Made):
    start: Term
    stop: Term
    step: Term


@dataclass(eq=False, repr=False)
class Cut(_Made):
    """A slice object."""

    parts: tuple[Value, ...]


@dataclass(eq=False, repr=False)
class Cursor(_Made):
    """An iterator over a builtin sequence or a dict."""

    source: Single
    position: Place
    changes: Value | None = None


@dataclass(eq=False, repr=False)
class Generator(_Made):
    """`resume` gives its next item, or jumps to the "end". If it `is_fresh`, `feed` runs all of it
    and hands each item to a function, which makes far smaller terms."""

    resume: Callable[[], Value]
    is_fresh: Callable[[], bool]
    feed: Callable[[Callable[[Value], object]], Value]


@dataclass(eq=False, repr=False)
class Error(_Made):
    """An exception, with the file and line that it is blamed on."""

    cls: Native | Class
    blame: tuple[int, int] | None
    is_meant: bool = False
    """The target's own `raise` has made it."""
    is_caught: bool = False
