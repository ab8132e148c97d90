"""How each pointer is aligned within its object, on every run.

The order of statements is ignored, and all pointers in memory are taken together.
"""

from __future__ import annotations

from collections.abc import Iterator

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases, readers_of
from merger.frontend.c.analysis.cfg import Step
from merger.frontend.c.analysis.solving import Agenda

_START, _ANY = ir.Alignment(ir.MOST_ALIGNED), ir.Alignment()
_MEMORY = "memory"

_Holder = ir.Variable | ir.Function | str


class Alignments:
    """A holder that is not known points at no object, if at anything."""

    def __init__(self, program: ir.Program, aliases: Aliases) -> None:
        self._aliases = aliases
        self._known: dict[_Holder, ir.Alignment] = {}
        for item in program.globals:
            for address in item.pointers.values():
                self._admit(_MEMORY, self._of(address))
        for callback in aliases.functions(aliases.escaped):
            self._known |= dict.fromkeys(callback.parameters, _ANY)
        self._solve([pair for pair in aliases.steps if _may_pass_pointer(pair[1])])

    def _solve(self, steps: list[tuple[ir.Function, Step]]) -> None:
        readers, agenda = readers_of(steps), Agenda(len(steps))
        for number, (_, step) in enumerate(steps):
            for source in [_MEMORY] if isinstance(step, ir.Load) else self._aliases.callees(step):
                readers[source].append(number)
        for number in agenda:
            for holder, alignment in self._flows(*steps[number]):
                if self._admit(holder, alignment):
                    agenda.add(readers.get(holder, ()))

    def is_aligned(self, pointer: ir.Operand, wanted: ir.Alignment) -> bool:
        known = self._of(pointer)
        return known is None or wanted.modulus == 1 or known.joined(wanted) == wanted

    def _of(self, operand: ir.Operand) -> ir.Alignment | None:
        if isinstance(operand, ir.Address):
            return _START.moved(operand.offset)
        if isinstance(operand, ir.Constant) or not self._aliases.targets(operand):
            return None
        return self._known.get(operand) if operand.type == ir.POINTER else _ANY

    def _admit(self, holder: _Holder, alignment: ir.Alignment | None) -> bool:
        """Whether that is news."""
        if alignment is None:
            return False
        if (old := self._known.get(holder)) is alignment:
            return False
        self._known[holder] = old.joined(alignment) if old else alignment
        return self._known[holder] != old

    def _flows(
        self, function: ir.Function, step: Step
    ) -> Iterator[tuple[_Holder, ir.Alignment | None]]:
        match step:
            case ir.Move() if step.result.type == ir.POINTER:
                yield step.result, self._of(step.value)
            case ir.Offset() if known := self._of(step.pointer):
                yield step.result, known.indexed(step.index, step.scale)
            case ir.Allocate():
                yield step.result, _START
            case ir.Load() if step.result.type == ir.POINTER:
                yield step.result, self._known.get(_MEMORY)
            case ir.Store():
                yield _MEMORY, self._of(step.value)
            case ir.Return() if step.value:
                yield function, self._of(step.value)
            case ir.Call() if effects := self._aliases.effects.get(step):
                if step.result:
                    yield step.result, _START if effects.allocates else _ANY
            case ir.Call():
                for callee in self._aliases.callees(step):
                    yield from zip(callee.parameters, map(self._of, step.arguments), strict=False)
                    if step.result:
                        yield step.result, self._known.get(callee)


def _may_pass_pointer(step: Step) -> bool:
    if isinstance(step, (ir.Store, ir.Call, ir.Return)):
        return True
    return (result := ir.result_of(step)) is not None and result.type is ir.POINTER
