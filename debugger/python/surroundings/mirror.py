"""The folder in which a Python target runs: the user's own, copied on write.

It is made of symbolic links, so that native code can read through it too. Before Python code
changes what lies behind one, the link gives way to a copy.
"""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence
from itertools import islice

from merger.debugger.confinement.links import link_entries

_MOST_NEIGHBOURS = 500
"""Of the entries that `..` leads to, in all."""
_LARGEST_COPY, _LARGEST_FOLDER = 64 << 20, 2000
"""In bytes and in entries. What is larger can be read, and not changed."""

_Content = str | bytes | None
"""Of a link, a file or a folder."""


class Mirror:
    def __init__(self, folder: str, sources: Sequence[str], depth: int, log: str) -> None:
        """Of equal names in `sources`, the first counts. `depth` of the first one's parents are
        mirrored by those of `folder`. `log` gets the paths that are copied, with a NUL after each,
        and an empty one for any other change."""
        self._folder = folder
        self._log = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._saved: dict[str, _Content] = {}
        self._signature: object = None
        if _is_large(sources[0]):
            os.chdir(sources[0])
            return
        for source in sources:
            if not _is_large(source):
                link_entries(source, folder)
        source, budget = sources[0], _MOST_NEIGHBOURS
        with contextlib.suppress(OSError):
            for _ in range(depth):
                source, folder = os.path.dirname(source), os.path.dirname(folder)
                if (budget := budget - len(os.listdir(source))) < 0:
                    break
                link_entries(source, folder)

    def detach(self, path: str, listing: bool = False) -> None:
        """Makes `path` the target's own. For a `listing`, it does so to the folders in it instead,
        since a walk through a tree does not follow links."""
        path = os.path.abspath(path)
        if not f"{path}/".startswith(f"{self._folder}/"):
            return
        if not listing:
            place = self._folder
            for name in filter(None, path[len(place) :].split("/")):
                self._copy(place := os.path.join(place, name))
            os.write(self._log, b"\0")
        elif os.path.realpath(path) == path:
            for entry in list(os.scandir(path)):
                if entry.is_dir():
                    self._copy(entry.path)

    def _copy(self, path: str) -> None:
        """A link that stays leads outside, so a write through it is refused."""
        if not os.path.islink(path) or not os.path.isabs(source := os.readlink(path)):
            return
        if os.path.basename(source) != os.path.basename(path) or not os.path.exists(source):
            return
        if os.path.realpath(os.path.dirname(path)) != os.path.dirname(path):
            return  # it lies behind a link that has stayed, and so is the user's own
        status = os.stat(source)
        if stat.S_ISDIR(status.st_mode) and not _is_large(source):
            os.unlink(path)
            os.mkdir(path)
            link_entries(source, path)
        elif stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_COPY:
            content = _read(source)
            os.unlink(path)
            _make(path, content)
        else:
            return
        os.write(self._log, os.fsencode(path[len(self._folder) + 1 :]) + b"\0")

    def save(self) -> None:
        self._saved, self._signature = dict(_contents(self._folder)), self._sign()

    def restore(self) -> None:
        """So that no run meets what an earlier one has left."""
        if self._sign() == self._signature:
            return
        kept = set()
        for path in reversed(list(_paths(self._folder))):
            with contextlib.suppress(OSError):
                if path in self._saved and _content(path) == self._saved[path]:
                    kept.add(path)
                elif os.path.isdir(path) and not os.path.islink(path):
                    os.rmdir(path)
                elif os.path.islink(path) or not isinstance(self._saved.get(path), bytes):
                    os.unlink(path)  # any other is rewritten in place, since it may be open
        for path, content in self._saved.items():
            if path not in kept:
                with contextlib.suppress(OSError):
                    _make(path, content)
        self._signature = self._sign()

    def _sign(self) -> object:
        """Native code is not logged."""
        return os.fstat(self._log).st_size, os.listdir(self._folder)


def _is_large(folder: str) -> bool:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        return any(islice(entries, _LARGEST_FOLDER, None))
    return False


def _paths(folder: str) -> Iterator[str]:
    """Each folder comes before what is in it."""
    with contextlib.suppress(OSError):
        for entry in list(os.scandir(folder)):
            yield entry.path
            if entry.is_dir(follow_symlinks=False):
                yield from _paths(entry.path)


def _contents(folder: str) -> Iterator[tuple[str, _Content]]:
    for path in _paths(folder):
        with contextlib.suppress(OSError):
            yield path, _content(path)


def _content(path: str) -> _Content:
    if os.path.islink(path):
        return os.readlink(path)
    return _read(path) if os.path.isfile(path) else None


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _make(path: str, content: _Content) -> None:
    if content is None:
        os.mkdir(path)
    elif isinstance(content, str):
        os.symlink(content, path)
    else:
        with open(path, "wb") as file:
            file.write(content)
