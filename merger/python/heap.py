"""The cells of frames and objects. None of this depends on the path.

An object's `token` tells it from another that could have the same name on another path, and says
whether it is exposed. The state of exposed objects is one value, `world`, which stands for the
whole history of native calls. The cells of an exposed object belong to one such value, so a native
call leaves all of them untouched again.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

from merger.engine.cells import Cell
from merger.frontend.python.sites import Site
from merger.python.values import Atoms, Place, word
from merger.terms.integers import ZERO

PRIVATE, EXPOSED, OPAQUE_ARGS = 0, 1, 3
"""The low bits of a token."""


class Object:
    def __init__(self, name: int, label: str) -> None:
        self.name, self.label = name, label
        self.token = Cell(f"token({label})", word(0), identity=("token", name))
        self.base = Cell(f"items({label})", word(0), self.token, identity=("items", name))
        """The items that the child last showed."""
        self.additions = Cell(f"additions({label})", ZERO, self.token, identity=("added", name))
        """How many keys followed code has added to a dict or a set."""
        self._states: dict[int | None, Contents] = {}

    def contents(self, world: int | None) -> Contents:
        if world not in self._states:
            self._states[world] = Contents(self, world)
        return self._states[world]


class Contents:
    """What followed code has written into an object."""

    def __init__(self, owner: Object, world: int | None) -> None:
        self.owner, self.exposed, self._name = owner, world is not None, (owner.name, world)
        self.written = self._cell("written")
        """The attributes, in the order of the object's `__dict__`."""
        self.length = self._cell("length")
        """One more than the number of items, or 0 if none has been written."""
        self._places: dict[Hashable, Place] = {}

    def _cell(self, what: str) -> Cell:
        owner = self.owner
        return Cell(f"{what}({owner.label})", word(0), owner.token, identity=(what, self._name))

    def place(self, slot: Any) -> Place:
        if slot not in self._places:
            label = self.owner.label
            name = f"{label}[{slot}]" if isinstance(slot, int) else f"{label}.{slot}"
            self._places[slot] = Place(name, self.owner.token, ("slot", self._name, slot))
        return self._places[slot]


class Heap:
    def __init__(self, sites: Mapping[int, Site]) -> None:
        self._sites = sites
        self.atoms = Atoms()
        self.world = Cell("native state", word(0), identity="world")
        self.dirty = Cell("written(native objects)", word(0), identity="dirty")
        """The set of exposed objects that followed code has written since the last native call."""
        self.outputs = Cell("streams and loggers", word(0), identity="outputs")
        """Where printing and logging went after the last native call."""
        self.definitions = Cell("definitions", word(0), identity="definitions")
        """The history of changes to operators, descriptors and builtins. It is part of each key."""
        self.cached = Cell("cached(isinstance)", word(0), identity="cached")
        """The set of tests against abstract classes, which keep their answers past such changes."""
        self.unfinished = Cell("unfinished(generators)", word(0), identity="unfinished")
        """The set of frames that are suspended in a `try` or a `with`."""
        self._locals: dict[tuple[int, Any], Place] = {}
        self._objects: dict[int, Object] = {}

    def local(self, owner: tuple[int, Any]) -> Place:
        """By frame and slot."""
        place = self._locals.get(owner)
        if place is None:
            slot = owner[1]
            site = self._sites.get(slot)
            name = f"`{site.hook} at {site.line}:{site.column}`" if site else str(slot)
            place = self._locals[owner] = Place(name, None, ("local", owner))
        return place

    def object(self, name: int, tag: str = "object") -> Object:
        found = self._objects.get(name)
        if found is None:
            found = self._objects[name] = Object(name, f"{tag}#{len(self._objects)}")
        return found
