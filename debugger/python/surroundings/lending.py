"""Lends merger's own Hypothesis to the target's interpreter.

That may have none, and native runs rely on the insides of one version.
"""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec, PathFinder

_OURS, _IF_MISSING = ("hypothesis", "_hypothesis_globals"), ("sortedcontainers",)


def folders() -> dict[str, str]:
    """In the driver: where each module is imported from."""
    found = {}
    for name in *_OURS, *_IF_MISSING:
        if (spec := importlib.util.find_spec(name)) and spec.origin:
            path = spec.origin.removesuffix(f"{os.sep}__init__.py")
            found[name] = os.path.dirname(path)
    return found


class _Lender:
    def __init__(self, folders: Mapping[str, str], names: tuple[str, ...]) -> None:
        self._folders = {name: folders[name] for name in names if name in folders}

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self._folders[name]]) if name in self._folders else None


def lend(folders: Mapping[str, str], root: str) -> None:
    """A module of the target's own, in the folder `root`, keeps its name."""
    is_taken = root not in sys.path and PathFinder.find_spec(_OURS[0], [root])
    if not (is_taken and is_taken.origin):
        sys.meta_path.insert(0, _Lender(folders, _OURS))
        sys.meta_path.append(_Lender(folders, _IF_MISSING))


def import_hypothesis(folders: Mapping[str, str]) -> None:
    """Without its plug-ins, which would run before the process is confined, and without leaving a
    trace of what it depends on, which may be the very target."""
    os.environ["HYPOTHESIS_NO_PLUGINS"] = "1"
    sys.meta_path.insert(0, lender := _Lender(folders, (*_OURS, *_IF_MISSING)))
    importlib.import_module("hypothesis.strategies._internal.types")
    sys.meta_path.remove(lender)
    del os.environ["HYPOTHESIS_NO_PLUGINS"]
    for name in [name for name in sys.modules if name.startswith(_IF_MISSING)]:
        del sys.modules[name]
