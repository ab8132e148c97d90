"""One file for each checker. Its `check` inserts `ir.Check` into a linked program.

The file's name is the kind of finding, and its docstring names the CWE. A check is an ordinary
instruction, so the taint pass, the runtime and the search need no word of it.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from merger.frontend.c import ir
    from merger.frontend.c.library import Library


def listed() -> dict[str, int]:
    """The CWE of each kind. No checker is imported for this, so the command line starts quickly."""
    kinds = {}
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        if not (cwe := re.search(rb"CWE-(\d+)", path.read_bytes())):
            raise ValueError(f"the docstring of the checker {path} must name its CWE, as CWE-20")
        kinds[path.stem.replace("_", "-")] = int(cwe[1])
    return kinds


def add_checks(program: ir.Program, library: Library, kinds: Collection[str]) -> None:
    for kind in listed():
        if kind in kinds:
            import_module(f"{__name__}.{kind.replace('-', '_')}").check(program, library)
