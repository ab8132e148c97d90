"""Starts programs at the same addresses every time, as gdb does its target."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

_QUERY, _ADDR_NO_RANDOMIZE = 0xFFFFFFFF, 0x40000


@contextmanager
def fixed_addresses() -> Iterator[None]:
    """Holds for what this thread starts in the block. Where the system refuses, as some containers
    do, addresses stay random."""
    personality = ctypes.CDLL(None).personality
    personality.argtypes = (ctypes.c_ulong,)
    before = personality(_QUERY)
    changed = before >= 0 and personality(before | _ADDR_NO_RANDOMIZE) >= 0
    try:
        yield
    finally:
        if changed:
            personality(before)
