"""What the passes ask about the whole program."""

from __future__ import annotations

from functools import cached_property

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Step, steps_in
from merger.frontend.c.library import Library


class Linked:
    """A program, with an alias analysis for the passes that turn out to need one."""

    def __init__(self, program: ir.Program) -> None:
        self.program = program
        self.steps = [(each, step) for each in program.functions for step in steps_in(each)]
        self.calls = [step for _, step in self.steps if isinstance(step, ir.Call)]
        """These two are as the program was when it was linked."""

    @cached_property
    def aliases(self) -> Aliases:
        return Aliases(self.program, Library())

    def callees(self, step: Step) -> list[ir.Function]:
        """The functions that `step` may call itself."""
        match step:
            case ir.Call(callee=ir.Address(symbol=symbol)):
                return [symbol] if isinstance(symbol, ir.Function) else []
            case ir.Call():
                return self.aliases.callees(step)
        return []

    def addresses_taken(self) -> set[ir.Function | ir.Global | ir.External]:
        """Other than for a direct call."""
        found: list[ir.Operand] = [to for x in self.program.globals for to in x.pointers.values()]
        for _, step in self.steps:
            found += step.arguments if isinstance(step, ir.Call) else ir.operands(step)
        return {item.symbol for item in found if isinstance(item, ir.Address)}
