"""The variables of a call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from merger.python.joining.code import File
from merger.python.joining.things import Error, Space
from merger.python.joining.values import UNBOUND, Place, Value
from merger.python.joining.world import World


class Frame:
    def __init__(self, world: World, file: File, module: Space, cells: dict[str, Place]) -> None:
        self._world, self.file, self.module, self.cells = world, file, module, dict(cells)
        self._own, self._shared = world.space(), world.space()
        self.variables = self._own.places
        self.kept: dict[int, Value] = {}
        self.handled: Error | None = None

    def variable(self, name: str) -> Place:
        return self._own.place(name)

    def add_cells(self, names: Iterable[str]) -> None:
        """They are as old as the frame, since ways may begin a generator at different times."""
        self.cells |= {name: self._shared.place(name) for name in names}

    @contextmanager
    def comprehension(self, names: set[str]) -> Iterator[None]:
        """Its variables hide those of the function."""
        variables = {name: self.variables.pop(name) for name in names if name in self.variables}
        cells = self.cells
        self.cells = cells | {name: self._world.place(UNBOUND) for name in names}
        try:
            yield
        finally:
            self.cells = cells
            for name in names:
                self.variables.pop(name, None)
            self.variables |= variables
