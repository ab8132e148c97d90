"""Files that live in memory. Pythons that are built for an old glibc lack `os.memfd_create`."""

from __future__ import annotations

import ctypes
import os

_CLOSE_ON_EXEC = 1


def memfd_create(name: str) -> int:
    libc = ctypes.CDLL(None, use_errno=True)
    descriptor: int = libc.memfd_create(os.fsencode(name), _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor
