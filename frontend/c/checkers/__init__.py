"""The checkers that are passes: each inserts `ir.Check` into a linked program.

A check is an ordinary instruction, so the taint pass, the runtime and the search need no word of
it. Its kind has a row here and one in `merger.findings.kinds`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection

from merger.frontend.c import ir
from merger.frontend.c.library import Library


def _watch_loops(program: ir.Program, library: Library) -> None:
    from merger.frontend.c.endless import watch_loops  # it brings networkx, which loads slowly

    watch_loops(program, library)


CHECKERS: dict[str, Callable[[ir.Program, Library], None]] = {
    "infinite-loop": _watch_loops,
}


def add_checks(program: ir.Program, library: Library, kinds: Collection[str]) -> None:
    for kind, checker in CHECKERS.items():
        if kind in kinds:
            checker(program, library)
