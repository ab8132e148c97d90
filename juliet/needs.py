"""The files that a case's sources draw in, going by their text. Nothing is run or parsed."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from merger.frontend import limits

_INCLUDE = re.compile(rb'^[ \t]*+#[ \t]*+include[ \t]*+(["<])([^">\n\0]+)', re.MULTILINE)
_IMPORT = re.compile(rb"^[ \t]*+(?:from[ \t]++(\w+)|import[ \t]++([\w., \t]+))", re.MULTILINE)


def with_headers(sources: Sequence[Path], include_dirs: Sequence[Path]) -> list[Path]:
    """The system's headers are left out."""

    def included(file: Path) -> Iterator[Path]:
        for quote, name in dict.fromkeys(_INCLUDE.findall(limits.read_source(file))):
            folders = [file.parent] * (quote == b'"') + list(include_dirs)
            places = (os.path.normpath(folder / os.fsdecode(name)) for folder in folders)
            if header := next(filter(os.path.isfile, places), None):
                yield Path(header)

    return _closure(sources, included)


def with_modules(source: Path) -> list[Path]:
    """The modules beside it that it imports. A package comes whole, its own too."""
    top = source
    while top.parent != top and os.path.isfile(top.parent / "__init__.py"):
        top = top.parent

    def imported(file: Path) -> Iterator[Path]:
        lists = (b"".join(each) for each in _IMPORT.findall(limits.read_source(file)))
        names = (name for each in lists for name in re.findall(rb"(?:^|,)[ \t]*+(\w+)", each))
        for name in dict.fromkeys(map(bytes.decode, names)):
            yield from _modules_in(top.parent / name)
            yield from filter(os.path.isfile, [top.parent / f"{name}.py"])

    return _closure([source, *_modules_in(top)], imported)


def _modules_in(package: Path) -> list[Path]:
    return sorted(filter(os.path.isfile, package.rglob("*.py"))) if os.path.isdir(package) else []


def _closure(start: Iterable[Path], drawn_in: Callable[[Path], Iterable[Path]]) -> list[Path]:
    files = list(dict.fromkeys(start))
    seen = set(files)
    for file in files:
        for other in drawn_in(file):
            if other not in seen:
                seen.add(other)
                files.append(other)
    return files
