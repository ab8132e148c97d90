"""Reads the library functions that are written in C, each file on demand.

In these files `__real_NAME` is the summary of NAME, and the program's functions are out of reach.
`WITH_NAME` says whether the file name.c counts for this program.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from merger.frontend.c.library.aliases import plain_name
from merger.frontend.c.library.index import FOLDER, files, is_described
from merger.frontend.c.semantics.tree import Body, Static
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


def _preprocessed(path: Path, flags: list[str]) -> str:
    """The files include nothing but their own headers."""
    texts = (file.text for file in files() if file.path == path or file.path.suffix == ".h")
    flags = [*flags, "-isystem", str(FOLDER / "include")]
    entry = Entry(f"{path.stem}.i", path, flags, *texts, toolchain())
    kept = entry.get(lambda: preprocess.preprocess(str(path), flags).encode("latin-1"))
    return kept.decode("latin-1")


class WrittenLibrary:
    def __init__(
        self, target: preprocess.Target, settings: Mapping[str, int], mentioned: Collection[str]
    ) -> None:
        settings = {**SETTINGS, **settings}
        present = {*map(plain_name, mentioned), *(name for name in settings if settings[name])}
        self._target = target
        self._flags = [f"-D{name}={value:d}" for name, value in settings.items()]
        used = [f for f in files() if not f.conditions or present.intersection(f.conditions)]
        self._paths = {name: file.path for file in used for name in file.names}
        self._used = {file.path.stem.upper() for file in used}
        self._units: dict[Path, Unit] = {}
        self._aliases: dict[str, Static] = {}

    def find(self, name: str) -> Static | None:
        plain = plain_name(name)
        if (path := self._paths.get(plain)) is None or not is_described(name):
            return None
        if path not in self._units:
            others = sorted(set(re.findall(r"\bWITH_(\w+)", path.read_text())))
            flags = [f"-DWITH_{other}={other in self._used:d}" for other in others]
            text = _preprocessed(path, [*self._flags, *flags])
            self._units[path] = Unit(str(path), text, self._target, marks={"synthetic", "library"})
        symbol = self._units[path].linked[plain]
        if name == plain or not isinstance(symbol.definition, Body):
            return symbol
        body = replace(symbol.definition, name=name)
        return self._aliases.setdefault(name, replace(symbol, name=name, definition=body))
