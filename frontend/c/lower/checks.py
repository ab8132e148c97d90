"""Adds the checks that span functions to a linked program, as instructions.

Their state is in ordinary variables and objects, so the taint pass and merging see all of it.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.library import Library
from merger.frontend.c.lower import members, returns, stack

if TYPE_CHECKING:
    from merger.frontend.c.lower.link import Linker


class Linked:
    """A program, with an alias analysis for the passes that turn out to need one."""

    def __init__(self, linker: Linker, program: ir.Program) -> None:
        self.linker, self.program = linker, program

    @cached_property
    def aliases(self) -> Aliases:
        return Aliases(self.program, Library())

    def callees(self, step: ir.Instruction) -> list[ir.Function]:
        """The functions that `step` may call itself."""
        match step:
            case ir.Call(callee=ir.Address(symbol=symbol)):
                return [symbol] if isinstance(symbol, ir.Function) else []
            case ir.Call():
                return self.aliases.callees(step)
        return []


def add_checks(linker: Linker, program: ir.Program) -> None:
    linked = Linked(linker, program)
    members.carry_windows(linked)
    returns.check_results(linked)
    stack.check_depth(linked)
