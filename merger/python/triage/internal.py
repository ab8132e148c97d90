"""Whether an entry is public only in name: a step that its package takes with prepared values."""

from __future__ import annotations

import ast
from functools import cache
from pathlib import Path

from merger.python.triage.stack import Level, last_name, top_of, tree_of


class Internals:
    def __init__(self) -> None:
        self._names = cache(_names)

    def doubt(self, entry: Level) -> str:
        """It is so if it is neither documented nor exported, and the package calls it. Should
        another entry lead to the same place, that makes the finding."""
        if not entry.function or entry.name.startswith("_") or ast.get_docstring(entry.function):
            return ""
        exported, called = self._names(top_of(entry.frame.file))
        name = entry.owner.name if entry.owner else entry.name
        if Path(entry.frame.file).name == "__init__.py" or name in exported or not exported:
            return ""
        if called.isdisjoint((entry.name, name)):
            return ""
        return f"{name} is neither documented nor exported, and the package's own calls may be safe"


def _names(top: Path) -> tuple[set[str], set[str]]:
    """Those in any `__all__` or `__init__.py`, and those that the package calls."""
    exported, called = set[str](), set[str]()
    for file in top.rglob("*.py"):
        if any(part.startswith("test") for part in file.relative_to(top).parts):
            continue
        for node in ast.walk(tree_of(str(file))):
            match node:
                case ast.Call(function):
                    called.add(last_name(function))
                case ast.ImportFrom(names=names) if file.name == "__init__.py":
                    exported.update(each.name for each in names)
                case ast.Assign([ast.Name("__all__")], ast.List(items) | ast.Tuple(items)):
                    exported.update(str(getattr(item, "value", "")) for item in items)
    return set() if "*" in exported else exported, called
