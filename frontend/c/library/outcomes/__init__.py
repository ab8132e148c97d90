"""The table of what can come of each library call that has a model.

A model is used only if a row here names its function. Without one the function counts as unknown,
and a call of it leaves the search incomplete. tests/merger/c/test_outcomes.py holds each outcome
against the search and against glibc.
"""

from merger.frontend.c.library.outcomes import files, pure, world
from merger.frontend.c.library.outcomes.row import Row as Row

ROWS: tuple[Row, ...] = (*files.ROWS, *pure.ROWS, *world.ROWS)

_DESCRIBED = frozenset(name for row in ROWS for name in row.names)
_NOT_IN_GLIBC = "__merger_", "__VERIFIER_", "klee_"


def is_described(name: str) -> bool:
    """The functions of merger itself and of harnesses mean what their models say."""
    return name in _DESCRIBED or name.startswith(_NOT_IN_GLIBC)
