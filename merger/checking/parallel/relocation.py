"""On another machine the user's files lie under a folder that stands for `/`.

The working folder is moved too, so only absolute paths differ there.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, cast

from merger.frontend.source import InputError

_T = TypeVar("_T")


@dataclass(frozen=True)
class Relocation:
    root: str = ""
    """Empty on the user's own machine."""

    def path(self, path: str) -> str:
        """A path of the user's as it is here. One that was not carried is this machine's own."""
        is_carried = path.startswith("/") and os.path.exists(self.root + path)
        return self.root + path if is_carried else path

    def inward(self, value: _T) -> _T:
        """Moves each text in `value` that is a path, with or without a line."""
        return _mapped(value, self._place) if self.root else value

    def outward(self, value: _T) -> _T:
        return _mapped(value, lambda text: text.replace(self.root, "")) if self.root else value

    def _place(self, text: str) -> str:
        file, colon, line = text.rpartition(":")
        return self.path(file) + colon + line if line.isdigit() else self.path(text)


def _mapped(value: _T, change: Callable[[str], str]) -> _T:
    mapped: Any = value
    if isinstance(value, str):
        mapped = change(value)
    elif type(value) is tuple:
        mapped = tuple(_mapped(item, change) for item in mapped)
    elif type(value) is dict:
        mapped = {_mapped(key, change): _mapped(item, change) for key, item in mapped.items()}
    elif is_dataclass(value) and not isinstance(value, type):
        parts = {part.name: _mapped(getattr(value, part.name), change) for part in fields(value)}
        mapped = replace(value, **parts)
    return cast(_T, mapped)


@dataclass(frozen=True)
class FileBundle:
    folder: str
    """The user's working folder."""
    files: Mapping[str, bytes]

    @staticmethod
    def of(paths: Iterable[str]) -> FileBundle:
        try:
            return FileBundle(os.getcwd(), {path: Path(path).read_bytes() for path in paths})
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None

    def unpack(self, root: Path) -> Relocation:
        """Also makes the working folder the current one."""
        root = root.resolve()
        os.makedirs(folder := f"{root}{self.folder}")
        for path, data in self.files.items():
            place = f"{root}{os.path.join(self.folder, path)}"
            if not Path(os.path.normpath(place)).is_relative_to(root):
                raise InputError(f"{path} climbs above /, so it cannot be sent to a worker")
            os.makedirs(os.path.dirname(place), exist_ok=True)
            Path(place).write_bytes(data)
        os.chdir(folder)
        return Relocation(str(root))
