"""What decides whether a loop goes on: the backward slice of its ways out, through its calls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import networkx as nx

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Step, steps_in, steps_of
from merger.frontend.flow import Loop, digraph


class Slice:
    """If the state that `steps` read comes back at the loop's header, they do the same again.

    The slice starts from all that can leave the loop or end the run. It also starts from addresses
    and divisors, so that a loop that is on its way to a fault does not seem to stand still.
    """

    def __init__(self, aliases: Aliases, function: ir.Function, loop: Loop[ir.Block]) -> None:
        self._aliases, self._effects = aliases, aliases.effects
        blocks = [block for block in function.blocks if block in loop.nodes]
        self.own_steps = [step for block in blocks for step in steps_of(block)]
        self.callees = aliases.entered_by(self.own_steps)
        self.region = [*self.own_steps, *(s for callee in self.callees for s in steps_in(callee))]
        """All that a round may run."""
        self.steps: set[Step] = set()
        self.variables: set[ir.Variable] = set()
        self.storages = 0
        self.reads_stdin = False

        self._controllers = _controllers(blocks, loop.headers)
        self._owner = {step: callee for callee in self.callees for step in steps_in(callee)}
        self._parameters: dict[ir.Variable, tuple[ir.Function, int]] = {}
        for callee in self.callees:
            self._controllers |= _controllers(callee.blocks, ())
            self._parameters |= {item: (callee, i) for i, item in enumerate(callee.parameters)}
        self._assignments: dict[ir.Variable | None, list[Step]] = defaultdict(list)
        self._calls: dict[ir.Function, list[ir.Call]] = defaultdict(list)
        for step in self.region:
            self._assignments[ir.result_of(step)].append(step)
            if isinstance(step, ir.Call):
                for callee in self._aliases.callees(step):
                    self._calls[callee].append(step)

        exits = [b.terminator for b in blocks if not loop.nodes.issuperset(b.successors)]
        ways_out = [*exits, *filter(self._may_end_run, self.region)]
        self.has_way_out = bool(ways_out)
        risky = (operand for step in self.region for operand in self._risky_operands(step))
        self._close([*ways_out, *risky])

    def _may_end_run(self, step: Step) -> bool:
        effects = self._effects.get(step)
        if effects is None:
            return isinstance(step, ir.Unreachable | ir.Refuse | ir.Check)
        if effects.exits or effects.raises or effects.role in ("unknown", "blocked"):
            return True
        # What a model like `__VERIFIER_assume` is for, if it returns and changes nothing.
        idle = not (external_of(step).result or effects.reads or effects.writes or effects.frees)
        return idle and effects.role == "model" and not effects.always_traced

    def _risky_operands(self, step: Step) -> Sequence[ir.Operand]:
        operands = ir.operands(step)
        match step:
            case ir.Load() | ir.Store() | ir.Clear() | ir.Allocate():
                return operands[:1]
            case ir.Copy() | ir.Bound() | ir.Within():
                return operands
            case ir.Binary(operator="/" | "%" | "<<" | ">>") if step.result.type.kind == "int":
                return operands[1:]
            case ir.Call() if effects := self._effects.get(step):
                if effects.format is not None:
                    return [operand for operand in operands if operand.type.kind == "pointer"]
                return operands if effects.reads or effects.writes or effects.frees else ()
            case ir.Call():
                return operands[:1]
        return ()

    def _close(self, pending: list[Step | ir.Operand]) -> None:
        while pending:
            match item := pending.pop():
                case ir.Constant() | ir.Address():
                    pass
                case ir.Variable():
                    if item not in self.variables:
                        self.variables.add(item)
                        pending += self._sources_of(item)
                case _ if item not in self.steps:
                    self.steps.add(item)
                    pending += self._needs_of(item)

    def _sources_of(self, variable: ir.Variable) -> Iterable[Step | ir.Operand]:
        for step in self._assignments[variable]:
            yield step
            for callee in self._aliases.callees(step):
                yield from (last for last in steps_in(callee) if isinstance(last, ir.Return))
        if variable in self._parameters:
            callee, index = self._parameters[variable]
            for call in self._calls[callee]:
                yield from (call, *call.arguments[index : index + 1])

    def _needs_of(self, step: Step) -> Iterable[Step | ir.Operand]:
        aliases, effects = self._aliases, self._effects.get(step)
        yield from self._controllers[step]
        if step in self._owner:
            yield from self._calls[self._owner[step]]
        # An argument of the program's own function matters only if its parameter does.
        yield from [step.callee] if isinstance(step, ir.Call) and not effects else ir.operands(step)
        if more := aliases.read(step) & ~self.storages:
            self.storages |= more
            yield from (s for s in self.region if (aliases.written(s) | aliases.freed(s)) & more)
        if effects and effects.reads_stdin and not self.reads_stdin:
            self.reads_stdin = True
            calls = (s for s in self.region if s in self._effects)
            yield from (call for call in calls if self._effects[call].reads_stdin)


def external_of(call: Step) -> ir.External:
    """For a step that has `effects`."""
    assert isinstance(call, ir.Call) and isinstance(call.callee, ir.Address)
    assert isinstance(call.callee.symbol, ir.External)
    return call.callee.symbol


def _controllers(
    blocks: Sequence[ir.Block], headers: Collection[ir.Block]
) -> dict[Step, list[Step]]:
    """The terminators that decide whether each step runs, up to `headers` or a way out."""
    end, inside = ir.Block(), set(blocks).difference(headers)
    edges = ((to if to in inside else end, b) for b in blocks for to in b.successors or (end,))
    backwards = digraph([end], edges)
    stuck = set(blocks) - nx.descendants(backwards, end)
    backwards.add_edges_from((end, block) for block in stuck)
    deciding = nx.dominance_frontiers(backwards, end)
    return {
        step: [other.terminator for other in deciding[block]]
        for block in blocks
        for step in steps_of(block)
    }
