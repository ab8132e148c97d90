"""The three-address form of Python code: one site for each operation.

Lowered code is printed as nested calls, so Python's own order of evaluation and scoping stay as
they are. A site says where its operands come from, and its result is a temporary of its frame.
"""

from __future__ import annotations

from typing import Any, NamedTuple

Operand = int | str | None
"""The temporary of a site, a local variable, or a value that is the same in every run."""

HOOKS, FRAME = "_merger_", "_frame_"
"""The builtin that lowered code calls, and the local variable that holds its frame."""
HELD = "_held"
"""How the names of the other variables that lowering adds begin."""
BARE = "bare value"
"""The slot for the number or text in an instance of a subclass, if followed code has made it."""
MARK = "\0merger "
"""With its entry site's number, a constant in each lowered function."""


class Site(NamedTuple):
    hook: str
    file: int
    line: int
    column: int
    function: str
    operands: tuple[Operand, ...]
    detail: Any
    depth: int
    """How many of the frame's counters belong to the key here."""
    guarded: bool
    """An exception raised here may reach a handler in the same function."""


class Statement(NamedTuple):
    """A node of a function's control flow graph. Node 0 is the entry."""

    line: int
    successors: list[int]
    reads: list[str]
    writes: list[str]
    plain: bool
    """It computes on constants and variables alone, with operators that run no other code."""


class Graph(NamedTuple):
    function: str
    line: int
    statements: list[Statement]
    candidates: list[str]
    """The variables that could be the same in every run, for all that one statement shows."""
