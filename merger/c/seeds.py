"""Samples of stdin that a search starts from."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from frontend.source import InputError
from merger.c.stdin import Stdin
from merger.engine.terms import Term, symbols_in
from merger.engine.tree import Input


@dataclass(frozen=True)
class Sample:
    """A seed of the search. Every input other than stdin starts as it does without one."""

    text: bytes
    stdin: Stdin

    @property
    def size(self) -> int:
        return len(self.text)

    def draw(self, inputs: Sequence[Input], model: dict[Term, int]) -> None:
        for length in symbols_in(self.stdin.length):
            model[length] = self.size


def read_seeds(paths: Sequence[str], bound: int) -> list[bytes]:
    """The first `bound` bytes of each file. Each text comes once, and the shortest first."""
    texts = set()
    try:
        for path in paths:
            for name in _files(path):
                with open(name, "rb") as file:
                    texts.add(file.read(bound))
    except OSError as error:
        raise InputError(
            f"cannot read the seed {error.filename or path}: {error.strerror}"
        ) from None
    return sorted(texts, key=lambda text: (len(text), text))


def _files(path: str) -> Iterator[str]:
    """Fuzzers keep their own records under names that begin with a dot, so those are left out."""
    mode = os.stat(path).st_mode
    if stat.S_ISREG(mode):
        yield path
    elif stat.S_ISDIR(mode):
        folders = [path]
        while folders:
            for entry in sorted(os.scandir(folders.pop()), key=lambda entry: entry.name):
                if entry.name.startswith("."):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif stat.S_ISREG(entry.stat().st_mode):
                    yield entry.path
    else:
        raise InputError(f"the seed {path} is neither a file nor a folder")
