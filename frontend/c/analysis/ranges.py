"""Bounds the integers, and the pointers into objects of known size, on every run.

Variables are followed, and memory is not. A function is analysed once with any arguments, after
its callees, which bounds its result; and again after its callers, if they bound its arguments.
"""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from merger.frontend.c import ir
from merger.frontend.c.analysis import spans
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Cfg, Step, steps_of
from merger.frontend.c.analysis.spans import FAR, Span, join, meet, whole
from merger.frontend.flow import digraph

_SURELY_GRANTED = 1 << 30
"""No request for this many bytes or fewer gives a null pointer."""
_GENTLE_WIDENINGS = 6
"""After so many a bound goes to its type's limit, so that many thresholds cost no more passes."""
_FALSE, _EITHER = Span(0, 0), Span(0, 1)

_State = dict[ir.Variable, Span]
"""The live variables of which more is known than their type."""
_Values = list[Span | None]


class Ranges:
    def __init__(self, program: ir.Program, cfgs: dict[ir.Function, Cfg], aliases: Aliases) -> None:
        self.effects = aliases.effects
        self.results: dict[ir.Function, Span | None] = {}
        self._operands: dict[Step, _Values] = {}
        self._result: dict[Step, Span | None] = {}
        callees_first = aliases.callees_first
        flows = {function: _Function(cfgs[function], self) for function in callees_first}
        for function in callees_first:
            self._keep(flows[function], {})
            for step in (block.terminator for block in function.blocks):
                if isinstance(step, ir.Return) and step.value:
                    (span,) = self._operands[step]
                    self.results[function] = None if span and span.owners else span
        calls = _direct_calls(program, aliases)
        for function in reversed(callees_first):
            if (callers := calls.get(function)) and (given := self._given(function, callers)):
                self._keep(flows[function], given)

    def operands(self, step: Step) -> _Values:
        """In the order of `ir.operands`."""
        return self._operands[step]

    def result(self, step: Step) -> Span | None:
        return self._result[step]

    def _keep(self, flow: _Function, parameters: _State) -> None:
        for step, operands, result in flow.solve(parameters):
            self._operands[step], self._result[step] = operands, result

    def _given(self, function: ir.Function, calls: list[ir.Call]) -> _State:
        """A caller's locals outlive the call, so they have no owner here."""
        types = [parameter.type for parameter in function.parameters]
        if any([argument.type for argument in call.arguments] != types for call in calls):
            return {}
        given = {}
        for index, parameter in enumerate(function.parameters, 1):
            span = reduce(join, (self._operands[call][index] for call in calls))
            if span and span != whole(parameter.type):
                given[parameter] = Span(span.low, span.high)
        return given


def _direct_calls(program: ir.Program, aliases: Aliases) -> dict[ir.Function, list[ir.Call]]:
    """The calls of each function whose address is never taken."""
    calls = defaultdict(list)
    taken = {address.symbol for item in program.globals for address in item.pointers.values()}
    for _, step in aliases.steps:
        for index, operand in enumerate(ir.operands(step)):
            if isinstance(operand, ir.Address) and isinstance(operand.symbol, ir.Function):
                if isinstance(step, ir.Call) and index == 0:
                    calls[operand.symbol].append(step)
                else:
                    taken.add(operand.symbol)
    return {function: found for function, found in calls.items() if function not in taken}


class _Row(NamedTuple):
    step: Step
    operands: list[int]
    result: int


class _Block:
    """Each value that a block reads or computes has a slot, which a copy shares. So what a branch
    shows about one variable holds for all that were computed from it, or it from them."""

    def __init__(self, block: ir.Block) -> None:
        self.initial: _Values = []
        self.inputs: dict[ir.Variable, int] = {}
        self.outputs: dict[ir.Variable, int] = {}
        self.rows: list[_Row] = []
        self.maker: dict[int, _Row] = {}
        for step in steps_of(block):
            operands, result = [self._slot(item) for item in ir.operands(step)], ir.result_of(step)
            if isinstance(step, ir.Move) and step.value.type == step.result.type:
                row = _Row(step, operands, operands[0])
            else:
                row = _Row(step, operands, len(self.initial))
                self.initial.append(whole(result.type) if result else None)
                self.maker[row.result] = row
            self.rows.append(row)
            if result:
                self.outputs[result] = row.result

    def _slot(self, operand: ir.Operand) -> int:
        if isinstance(operand, ir.Variable):
            if operand in self.outputs:
                return self.outputs[operand]
            self.inputs[operand] = self.outputs[operand] = len(self.initial)
        self.initial.append(spans.of_constant(operand))
        return len(self.initial) - 1


class _Function:
    def __init__(self, cfg: Cfg, ranges: Ranges) -> None:
        self._cfg, self._ranges = cfg, ranges
        self._order = _in_order(cfg)
        self._rank = {block: rank for rank, block in enumerate(self._order)}
        self._blocks = {block: _Block(block) for block in self._order}
        self._sources = {block: list(cfg.graph.predecessors(block)) for block in self._order}
        self._edges: dict[tuple[ir.Block, ir.Block], _State] = {}
        self._thresholds = self._find_thresholds() if cfg.flow.loops else {}

    def solve(self, parameters: _State) -> Iterator[tuple[Step, _Values, Span | None]]:
        """Every pass after the widening starts from true bounds, and can only tighten them."""
        self._edges = {}
        if self._cfg.flow.loops:
            self._ascend(parameters)
        for block in self._order:
            state = self._joined(block, self._sources[block]) if self._rank[block] else parameters
            noted: list[tuple[Step, _Values, Span | None]] = []
            values, kept = self._walk(block, state or {}, noted)
            self._leave(block, values, None if state is None else kept)
            yield from noted

    def _ascend(self, parameters: _State) -> None:
        pending, waiting = [0], {0}
        headers: dict[ir.Block, _State] = {}
        widenings: Counter[tuple[ir.Block, ir.Variable]] = Counter()
        while pending:
            waiting.remove(rank := heapq.heappop(pending))
            block = self._order[rank]
            back = [source for source in self._sources[block] if self._rank[source] >= rank]
            ahead = [source for source in self._sources[block] if self._rank[source] < rank]
            state = self._joined(block, ahead) if rank else parameters
            if back:
                # Only what the loop itself adds is widened, so outer counters keep their bounds.
                again = self._joined(block, back)
                state = _union(state, headers.get(block))
                if state is not None and again is not None:
                    state = self._widened(block, state, again, widenings)
                if (state := again if state is None else state) is not None:
                    headers[block] = state
            if state is not None:
                for target in self._leave(block, *self._walk(block, state, None)):
                    if self._rank[target] not in waiting:
                        waiting.add(self._rank[target])
                        heapq.heappush(pending, self._rank[target])

    def _joined(self, block: ir.Block, sources: list[ir.Block]) -> _State | None:
        return reduce(_union, (self._edges.get((source, block)) for source in sources), None)

    def _widened(
        self, block: ir.Block, old: _State, new: _State, done: Counter[tuple[ir.Block, ir.Variable]]
    ) -> _State:
        state = {}
        for variable, span in old.items():
            if (grown := new.get(variable)) is None:
                continue
            low, high, _ = span
            if not span.holds(grown):
                done[block, variable] += 1
                gentle = done[block, variable] <= _GENTLE_WIDENINGS
                limits = whole(variable.type) or Span(-FAR, FAR)
                near = self._thresholds.get(variable, ()) if gentle else ()
                stops = [*filter(limits.has, near), limits.low, limits.high]
                if grown.low < low:
                    low = max(stop for stop in stops if stop <= grown.low)
                if grown.high > high:
                    high = min(stop for stop in stops if stop >= grown.high)
            state[variable] = Span(low, high, span.owners | grown.owners)
        return state

    def _find_thresholds(self) -> dict[ir.Variable, set[int]]:
        """The numbers next to those that each integer is compared with."""
        thresholds: dict[ir.Variable, set[int]] = defaultdict(set)
        for block in self._blocks.values():
            compared: dict[int, set[int]] = defaultdict(set)
            for step, operands, result in reversed(block.rows):
                if isinstance(step, ir.Branch):
                    compared[operands[0]].add(0)
                elif isinstance(step, ir.Compare):
                    for slot, other in operands, operands[::-1]:
                        if (span := block.initial[other]) and span.low == span.high:
                            compared[slot].add(span.low)
                elif isinstance(step, ir.Move) and result in compared:
                    compared[operands[0]] |= compared[result]
            for variable, slot in (*block.inputs.items(), *block.outputs.items()):
                for number in compared.get(slot, ()) if variable.type.kind == "int" else ():
                    thresholds[variable].update((number - 1, number, number + 1))
        return thresholds

    def _walk(
        self, block: ir.Block, state: _State, noted: list[tuple[Step, _Values, Span | None]] | None
    ) -> tuple[_Values, _State]:
        """The value of each slot at the block's end, and what is left of `state`."""
        slots = self._blocks[block]
        values = slots.initial.copy()
        for variable, slot in slots.inputs.items():
            values[slot] = state.get(variable, values[slot])
        for step, indices, result in slots.rows:
            operands = [values[index] for index in indices]
            if isinstance(step, ir.Release):
                dead = self._cfg.bit[step.pointer]
                values = [None if span and span.owners & dead else span for span in values]
                state = {item: span for item, span in state.items() if not span.owners & dead}
            elif result in slots.maker and slots.maker[result].step is step:
                values[result] = self._computed(step, operands, values[result])
            if noted is not None:
                noted.append((step, operands, values[result]))
        return values, state

    def _computed(self, step: Step, operands: _Values, limits: Span | None) -> Span | None:
        """`limits` are those of the result's type."""
        match step, operands:
            case ir.Binary(), [Span() as a, Span() as b] if limits:
                return spans.binary(step.operator, a, b, limits)
            case ir.Move(), [Span() as a] if limits and step.value.type.kind == "int":
                return spans.wrapped(a, limits)
            case ir.Offset(), [Span() as a, Span() as b]:
                return spans.moved(a, b, step.scale)
            case ir.Compare(), [Span() as a, Span() as b] if step.left.type.kind == "int":
                can_fail = spans.assuming(spans.NEGATED[step.operator], a, b)
                can_hold = spans.assuming(step.operator, a, b)
                return Span(0 if can_fail else 1, 1) if can_hold else _FALSE
            case ir.Reserve(), _:
                return Span(step.size, step.most)
            case ir.Compare(), _:
                return _EITHER
            case ir.Unary(), [Span() as a] if limits:
                start = _FALSE if step.operator == "-" else Span(-1, -1)
                return spans.binary("-", start, a, limits)
            case ir.Allocate(), [Span() as size]:
                return Span(0, -size.low, self._cfg.bit[step.result])
            case ir.Call(result=ir.Variable(type=scalar)), _:
                return self._returned(step, scalar, operands[1:]) or limits
        return limits

    def _returned(self, call: ir.Call, scalar: ir.Scalar, arguments: _Values) -> Span | None:
        callee = call.callee.symbol if isinstance(call.callee, ir.Address) else None
        if isinstance(callee, ir.Function) and callee.result == scalar:
            return self._ranges.results.get(callee)
        if not (effects := self._ranges.effects.get(call)):
            return None
        if effects.source_bits and scalar.kind == "int" and effects.source_bits < scalar.bits:
            return Span(0, (1 << effects.source_bits) - 1)
        if effects.allocates != "heap" or effects.frees or scalar.kind != "pointer":
            return None
        size = Span(1, 1)
        for argument, factor in zip(call.arguments[: effects.arity], arguments, strict=False):
            if argument.type != ir.SIZE or not factor:
                return None
            size = spans.exact("*", size, factor)
        return Span(0, -size.low) if size.high <= _SURELY_GRANTED else None

    def _leave(self, block: ir.Block, values: _Values, state: _State | None) -> list[ir.Block]:
        """Sets the states on the block's edges, and returns the targets of those that changed."""
        slots, cfg, changed = self._blocks[block], self._cfg, []
        for index, target in enumerate(block.successors):
            known: _Values | None = values
            if isinstance(block.terminator, ir.Branch):
                known = self._on_side(slots, values.copy(), taken=index == 0)
            if state is None or known is None:
                self._edges.pop((block, target), None)
                continue
            live, bit = cfg.live[target], cfg.bit
            after = {v: s for v, s in state.items() if v not in slots.outputs and live & bit[v]}
            for variable, slot in slots.outputs.items():
                if live & bit[variable] and (span := known[slot]) and span != whole(variable.type):
                    after[variable] = span
            if after != self._edges.get((block, target)):
                self._edges[block, target] = after
                changed.append(target)
        return changed

    def _on_side(self, block: _Block, values: _Values, taken: bool) -> _Values | None:
        """None if no run takes this side."""
        condition = block.rows[-1].operands[0]
        span = values[condition]
        sides = span and spans.assuming("!=" if taken else "==", span, _FALSE)
        narrowed: set[int] = set()
        if not sides or not _narrow(block, values, condition, sides[0], narrowed):
            return None
        for step, indices, result in block.rows:
            if isinstance(step, ir.Move | ir.Binary) and not narrowed.isdisjoint(indices):
                old, limits = values[result], whole(step.result.type)
                new = self._computed(step, [values[index] for index in indices], limits)
                if old and new and limits:
                    values[result] = meet(old, new) or old
                    narrowed.add(result)
        return values


def _narrow(block: _Block, values: _Values, slot: int, span: Span, narrowed: set[int]) -> bool:
    """Passes what is known of an integer on to those that it was made from, or finds it absurd."""
    old = values[slot]
    if not old or not (new := meet(old, span)):
        return False
    if new == old:
        return True
    values[slot] = new
    narrowed.add(slot)
    if slot not in block.maker:
        return True
    step, operands, _ = block.maker[slot]
    match step, [values[index] for index in operands]:
        case ir.Compare(), [Span() as a, Span() as b] if step.left.type.kind == "int":
            sides = spans.assuming(step.operator if new.low else spans.NEGATED[step.operator], a, b)
            return sides is not None and all(
                _narrow(block, values, index, side, narrowed)
                for index, side in zip(operands, sides, strict=True)
            )
        case ir.Move(), [Span() as a] if source := whole(step.value.type):
            limits = whole(step.result.type)
            one_to_one = step.result.type.size >= step.value.type.size
            if (limits and limits.holds(a)) or (one_to_one and source.holds(new)):
                return _narrow(block, values, operands[0], new, narrowed)
    return True


def _union(a: _State | None, b: _State | None) -> _State | None:
    """None stands for no run at all."""
    if a is None or b is None:
        return b if a is None else a
    return {variable: both for variable, span in a.items() if (both := join(span, b.get(variable)))}


def _in_order(cfg: Cfg) -> list[ir.Block]:
    """Reverse postorder, with a loop's body ahead of its exits."""
    import networkx as nx

    blocks, left = cfg.function.blocks, cfg.flow.left
    edges = [(block, target) for block in blocks for target in block.successors]
    exits_first = digraph(blocks, sorted(edges, key=lambda edge: -len(left(*edge))))
    return list(nx.dfs_postorder_nodes(exits_first, blocks[0]))[::-1]
