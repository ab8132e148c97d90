"""Keeps what has been built, under a digest of all that it depends on.

An entry appears whole or not at all, and is read in one piece and checked. So parallel runs can
share the folder, and any file in it can be deleted at any time. A cache that cannot be read or
written only costs time.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from merger.frontend.toolchain import compiler

MOST_BYTES = 128 << 20
_LEAST_CHARGE = 32 << 10  # so that the number of files is bounded too
_LARGE = 1 << 20
_VERSION = 3
_OURS = re.compile(r"[0-9a-f]{32}-")
_STEERING_GCC = "CPATH", "C_INCLUDE_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "LIBRARY_PATH"


def cache_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(home, "merger").absolute()


class Entry:
    """`recipe` holds strings, bytes, numbers, and lists and tuples of them."""

    def __init__(self, name: str, *recipe: object) -> None:
        digest = hashlib.sha256()
        for part in _VERSION, *recipe:
            text = part if isinstance(part, str | bytes) else repr(part)
            data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
            digest.update(b"%d:%b" % (len(data), data))
        self._path = cache_folder() / f"{digest.hexdigest()[:32]}-{name}"

    def read(self) -> bytes | None:
        try:
            stored = self._path.read_bytes() if self._path.is_file() else b""  # a pipe would block
        except OSError:
            return None
        with suppress(OSError):
            os.utime(self._path)
        return stored[4:] if stored[:4] == self._checksum(stored[4:]) else None

    def write(self, data: bytes) -> None:
        draft = Path(f"{self._path}.{threading.get_native_id()}")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(self._checksum(data) + data)
            draft.replace(self._path)
            # Listing the folder costs more than a small entry saves, so one in 16 pays for it.
            if len(data) > _LARGE or self._path.name.startswith("0"):
                _trim(self._path.parent)
        except OSError:
            with suppress(OSError):
                draft.unlink()

    def get(self, make: Callable[[], bytes]) -> bytes:
        if (data := self.read()) is None:
            self.write(data := make())
        return data

    def _checksum(self, data: bytes) -> bytes:
        """It covers the name, so that neither another entry's bytes nor four zeros pass."""
        return zlib.crc32(data, zlib.crc32(os.fsencode(self._path.name))).to_bytes(4)


def _trim(folder: Path) -> None:
    """Keeps the entries that were used last."""
    files = []
    for name in filter(_OURS.match, os.listdir(folder)):
        with suppress(OSError):
            status = os.lstat(path := os.path.join(folder, name))
            files.append((status.st_mtime_ns, max(status.st_size, _LEAST_CHARGE), path))
    left = MOST_BYTES
    for _, size, path in sorted(files, reverse=True):
        if (left := left - size) < 0:
            with suppress(OSError):
                os.unlink(path)


def toolchain() -> str:
    """For the recipe of whatever gcc makes. It changes with gcc, the assembler and libc."""
    command = compiler().command
    steering = [os.environ.get(name) for name in _STEERING_GCC]
    system = os.uname().machine, os.confstr("CS_GNU_LIBC_VERSION")
    stamp = _stamp(command[0])
    gcc = command, stamp, _version_behind(command, stamp)
    return repr((gcc, _stamp(shutil.which("as")), steering, system))


def _stamp(program: str | None) -> tuple[int, ...]:
    with suppress(OSError):
        status = os.stat(program or "")
        return status.st_ino, status.st_size, status.st_mtime_ns
    return ()


@cache
def _version_behind(command: tuple[str, ...], stamp: tuple[int, ...]) -> bytes:
    """A wrapper, such as a script or ccache, stays as it is when the compiler changes."""
    with suppress(OSError), open(command[0], "rb") as file:
        if file.read(4) != b"\x7fELF" or "gcc" not in Path(command[0]).resolve().name:
            question = [*command, "-v"]
            return subprocess.run(question, stdin=subprocess.DEVNULL, capture_output=True).stderr
    return b""
