"""Sets up the interpreter for a search."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_DEEPEST_TERM = 1_000_000
_YOUNG_OBJECTS = 100_000


@contextmanager
def rare_collections() -> Iterator[None]:
    """Most of what a search allocates lives on in its tree, and need not be looked at often."""
    before = gc.get_threshold()
    gc.set_threshold(_YOUNG_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Terms are as deep as a path is long. Python's own calls take no room on the C stack."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _DEEPEST_TERM))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
