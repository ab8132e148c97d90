"""Finds the library functions that are written in C, and reads their files on demand.

A file whose first line is `/* when: NAME ... */` counts only if the program mentions one of those
functions or one of those settings is not zero, and then it wins over the others. In any file,
`__real_NAME` is the NAME that has a row, and the program's own functions are out of reach.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

from merger.frontend.c.library.outcomes import is_described
from merger.frontend.c.semantics.tree import Static
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.syntax import preprocess
from merger.frontend.cache import Entry, toolchain

SETTINGS = {
    "MERGER_STDIN_BYTES": 64,
    "MERGER_ARG_COUNT": 0,
    "MERGER_ARG_BYTES": 16,
    "MERGER_MAX_LENGTH": 16,
    "MERGER_FAIL_ALLOCATIONS": 0,
}
"""The macros that the files can use, with their defaults."""
REAL = "__real_"

_FOLDER = Path(__file__).with_name("source")
_DEFINITION = re.compile(r"^(?!static|typedef|#)\w[\w *]*?\b(\w+)(?:\([^;{}]*\{| = )", re.MULTILINE)


@cache
def _files() -> list[tuple[Path, frozenset[str], list[str]]]:
    """Each file, its conditions and what it defines. Files with conditions come last."""
    found = []
    for path in sorted(_FOLDER.glob("*.c")):
        text = path.read_text()
        when = re.match(r"/\* when: (.*?)\*/", text, re.DOTALL)
        found.append((path, frozenset(when[1].split() if when else ()), _DEFINITION.findall(text)))
    return sorted(found, key=lambda file: bool(file[1]))


@cache
def _all_text() -> str:
    return "\0".join(path.read_text() for path in sorted(_FOLDER.glob("*.[ch]")))


def _preprocessed(path: Path, flags: list[str]) -> str:
    """The files include nothing from outside their folder."""
    entry = Entry(f"{path.stem}.i", path, flags, _all_text(), toolchain())
    kept = entry.get(lambda: preprocess.preprocess(str(path), flags).encode("latin-1"))
    return kept.decode("latin-1")


class WrittenLibrary:
    def __init__(
        self, target: preprocess.Target, settings: Mapping[str, int], mentioned: Collection[str]
    ) -> None:
        settings = {**SETTINGS, **settings}
        present = {*mentioned, *(name for name, value in settings.items() if value)}
        self._target = target
        self._flags = [f"-D{name}={value:d}" for name, value in settings.items()]
        self._paths = {
            name: path
            for path, when, names in _files()
            if not when or not when.isdisjoint(present)
            for name in filter(is_described, names)
        }
        self._units: dict[Path, Unit] = {}

    def find(self, name: str) -> Static | None:
        if (path := self._paths.get(name)) is None:
            return None
        if path not in self._units:
            text = _preprocessed(path, self._flags)
            self._units[path] = Unit(str(path), text, self._target, marks={"synthetic", "library"})
        return self._units[path].linked.get(name)
