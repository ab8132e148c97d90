"""Makes the drivers' `connect` give stand-ins. The code of a finding uses the public names here."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from merger.debugger.python.prelude import dbapi
from merger.debugger.python.prelude.dbapi import Connection, Row
from merger.debugger.python.tracer import stored

__all__ = ["Connection", "Row", "database"]

_DRIVERS = ("sqlite3", "sqlite3.dbapi2", "psycopg", "psycopg2")


def _stand_in(driver: ModuleType) -> Any:
    if driver.__name__.startswith("sqlite3"):
        return dbapi.connect_sqlite(driver.connect)
    return dbapi.connect_postgresql


class _Interceptor:
    """An import hook, and the loader of the drivers that it finds."""

    def __init__(self) -> None:
        self._loaders: dict[str, Any] = {}

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in _DRIVERS or name in self._loaders:
            return None
        self._loaders[name] = None
        if spec := importlib.util.find_spec(name):
            self._loaders[name], spec.loader = spec.loader, self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._loaders[module.__name__]
        self._loaders[module.__name__].exec_module(module)
        vars(module)["connect"] = _stand_in(module)


def intercept() -> None:
    """For the rest of the process, so that a module may connect while it is imported."""
    sys.meta_path.insert(0, _Interceptor())
    for name in _DRIVERS:
        if name in sys.modules:
            vars(sys.modules[name])["connect"] = _stand_in(sys.modules[name])


@contextmanager
def database(results: Sequence[tuple[Any, ...]]) -> Iterator[None]:
    """Within the block, each connection gives these statements their results or errors."""
    drivers = [sys.modules[name] for name in _DRIVERS if name in sys.modules]
    stand_ins = {id(each.connect): _stand_in(each) for each in drivers}
    spaces = [*map(vars, drivers), sys._getframe(2).f_globals]  # `from sqlite3 import connect`
    changed = [(s, name, old) for s in spaces for name, old in s.items() if id(old) in stand_ins]
    for space, name, old in changed:
        space[name] = stand_ins[id(old)]
    stored.Given.answers = [stored.Answer(*result) for result in results]
    stored.Given.writes.clear()
    try:
        yield
    finally:
        for space, name, old in changed:
            space[name] = old
