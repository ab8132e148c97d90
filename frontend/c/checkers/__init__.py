"""One file for each checker. Its `check` inserts `ir.Check` into a linked program.

The file's name is the kind of finding, and its docstring names the CWE. A check is an ordinary
instruction, so the taint pass, the runtime and the search need no word of it.
"""

from __future__ import annotations

from collections.abc import Collection
from importlib import import_module
from pkgutil import iter_modules

from merger.frontend.c import ir
from merger.frontend.c.library import Library


def add_checks(program: ir.Program, library: Library, kinds: Collection[str]) -> None:
    for module in iter_modules(__path__):
        if (kind := module.name.replace("_", "-")) in kinds:
            known = {kind, *_kinds_in(program)}
            import_module(f"{__name__}.{module.name}").check(program, library)
            if others := _kinds_in(program) - known:
                raise ValueError(f"{module.name}.py must report {kind}, not {min(others)}")


def _kinds_in(program: ir.Program) -> set[str]:
    blocks = (block for function in program.functions for block in function.blocks)
    return {step.kind for b in blocks for step in b.instructions if isinstance(step, ir.Check)}
