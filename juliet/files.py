"""The files that a suite names: their text, their names, and the patterns that select them."""

from __future__ import annotations

import glob
import os
import re
from pathlib import Path

from merger.frontend import limits
from merger.frontend.source import InputError

C_SUFFIXES = (".c", ".i")

_LONGEST_PATH = 4096
_MOST_PARTS = 64
_LONGEST_SHOWN = 60


def text_of(file: Path) -> str:
    """Of a file that describes cases."""
    data = limits.read_file(file, limits.MANIFEST)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}:{line}: this is not UTF-8; save the file as UTF-8") from None


def absolute(file: Path) -> Path:
    """A link to a file keeps its own name, which may say what language it is in."""
    if os.path.isdir(file):
        return Path(os.path.realpath(file))
    return Path(os.path.realpath(file.parent), file.name)


def name_in(base: Path, file: Path) -> Path:
    return Path(os.path.relpath(file, base))


def matching(pattern: str, folder: Path, where: str, *, optional: bool = False) -> list[Path]:
    """What a name or a glob selects, relative to `folder`, in order."""
    if not pattern or "\0" in pattern or len(pattern) > _LONGEST_PATH:
        raise InputError(f"{where}: no file can have the name {shown(pattern)}")
    if os.path.isabs(pattern):
        raise InputError(f"{where}: {shown(pattern)} must be relative to this file's folder")
    if os.path.lexists(folder / pattern):
        return [folder / pattern]
    # Each `*/..` would multiply the matches.
    if pattern.count("/") > _MOST_PARTS or re.search(r"/\.\.(/|$)", _from_wildcard(pattern)):
        raise InputError(f"{where}: {shown(pattern)} is too deep, or has `..` after a wildcard")
    found = [folder / name for name in sorted(glob.glob(pattern, root_dir=folder))]
    if not found and not optional:
        raise InputError(f"{where}: no file matches {shown(pattern)}")
    return found


def _from_wildcard(pattern: str) -> str:
    return "".join(re.split(r"[*?[]", pattern, maxsplit=1)[1:])


def shown(text: str) -> str:
    """For a message."""
    return repr(text[:_LONGEST_SHOWN]) + "..." * (len(text) > _LONGEST_SHOWN)
