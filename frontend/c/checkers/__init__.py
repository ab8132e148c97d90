"""The checkers that are passes: each inserts `ir.Check` into a linked program.

A check is an ordinary instruction, so the taint pass, the runtime and the search need no word of
it. Its kind has a row here and one in `merger.findings.kinds`, which is `elusive` unless the
unmodified program is sure to fail. `lower.code.around_steps` does the inserting.
"""

from __future__ import annotations

from collections.abc import Callable, Collection

from merger.frontend.c import ir
from merger.frontend.c.checkers.endless import watch_loops
from merger.frontend.c.library import Library

CHECKERS: dict[str, Callable[[ir.Program, Library], None]] = {
    "infinite-loop": watch_loops,
}


def add_checks(program: ir.Program, library: Library, kinds: Collection[str]) -> None:
    for kind, checker in CHECKERS.items():
        if kind in kinds:
            checker(program, library)
