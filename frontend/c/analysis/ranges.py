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
from merger.frontend.c.analysis.spans import EITHER, FALSE, FAR, TRUE, Span, join, meet, whole
from merger.frontend.flow import in_order

_SURELY_GRANTED = 1 << 30
"""No request for this many bytes or fewer gives a null pointer."""
_GENTLE_WIDENINGS = 6
"""After so many a bound goes to its type's limit, so that many thresholds cost no more passes."""

_State = dict[ir.Variable, Span]
"""The live variables of which more is known than their type."""
_Values = list[Span | None]
Known = tuple[Span | None, ...]


class Ranges:
    def __init__(self, program: ir.Program, cfgs: dict[ir.Function, Cfg], aliases: Aliases) -> None:
        self.effects = aliases.effects
        self.results: dict[ir.Function, Span | None] = {}
        self._operands: dict[Step, Known] = {}
        self._shared: dict[Known, Known] = {}
        self._result: dict[Step, Span | None] = {}
        flows = {f: _Function(cfgs[f], self) for f in aliases.callees_first}
        for function, flow in flows.items():
            if function in aliases.recursive:
                flow.solve({}, afresh=True)
                self._keep(flow)
            elif function.result:
                flow.solve({})
            self.results[function] = flow.returned()
        calls = _direct_calls(program, aliases)
        while flows:
            function, flow = flows.popitem()
            given = self._given(function, calls[function]) if function in calls else {}
            if given or not flow.is_solved:
                flow.solve(given, afresh=function in aliases.recursive)
            self._keep(flow)

    def operands(self, step: Step) -> Known:
        """In the order of `ir.operands`."""
        return self._operands[step]

    def result(self, step: Step) -> Span | None:
        return self._result[step]

    def _keep(self, flow: _Function) -> None:
        for step, operands, result in flow.rows():
            self._operands[step] = self._shared.setdefault(operands, operands)
            self._result[step] = result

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


_Row = tuple[Step, list[int], int]
"""A step, the slots of its operands, and that of its result."""


class _Outcome(NamedTuple):
    """What a block makes of its inputs."""

    values: _Values
    """Of each slot, at the end."""
    earlier: dict[Step, _Values]
    """Ahead of each `Release`."""
    edges: list[_State | None]
    """For each successor, its outputs. None if no run goes there."""


class _Block:
    """Each value that a block reads or computes has a slot, which a copy shares. So what a branch
    shows about one variable holds for all that were computed from it, or it from them."""

    def __init__(self, block: ir.Block, cfg: Cfg) -> None:
        self.initial: _Values = []
        self.inputs: dict[ir.Variable, int] = {}
        self.outputs: dict[ir.Variable, int] = {}
        self.rows: list[_Row] = []
        self.maker: dict[int, _Row] = {}
        self.active: list[_Row] = []
        """The rows that may tell more than a type does."""
        self.dead = 0
        """The locals that it releases."""
        self.outcomes: dict[Known, _Outcome] = {}
        """By the inputs. Most visits bring the same as an earlier one."""
        for step in steps_of(block):
            self._add(step, cfg)
        self.successors = block.successors
        self.passed = [self._live_outputs(cfg, target) for target in self.successors]

    def _add(self, step: Step, cfg: Cfg) -> None:
        initial, outputs, operands = self.initial, self.outputs, []
        for operand in ir.operands(step):
            if type(operand) is not ir.Variable:
                slot = len(initial)
                initial.append(spans.of_constant(operand))
            elif (slot := outputs.get(operand, -1)) < 0:
                slot = self.inputs[operand] = outputs[operand] = len(initial)
                initial.append(whole(operand.type))
            operands.append(slot)
        result = ir.result_of(step)
        row: _Row
        if isinstance(step, ir.Move) and step.value.type is step.result.type:
            row = step, operands, operands[0]
        else:
            row = self.maker[len(initial)] = step, operands, len(initial)
            initial.append(whole(result.type) if result else None)
            if isinstance(step, ir.Release):
                self.dead |= cfg.bit[step.pointer]
            if isinstance(step, ir.Release) or (result and not isinstance(step, ir.Load)):
                self.active.append(row)
        self.rows.append(row)
        if result:
            outputs[result] = row[2]

    def _live_outputs(self, cfg: Cfg, target: ir.Block) -> list[tuple[ir.Variable, int]]:
        live, bit = cfg.live[target], cfg.bit
        return [(item, slot) for item, slot in self.outputs.items() if live & bit[item]]


class _Function:
    def __init__(self, cfg: Cfg, ranges: Ranges) -> None:
        self._cfg, self._ranges = cfg, ranges
        self._order = _in_order(cfg)
        self._rank = {block: rank for rank, block in enumerate(self._order)}
        self._blocks = {block: _Block(block, cfg) for block in self._order}
        self._sources = cfg.flow.sources
        self._edges: dict[tuple[ir.Block, ir.Block], _State] = {}
        self._thresholds = self._find_thresholds() if cfg.flow.loops else {}
        self._final: dict[ir.Block, _Outcome] = {}

    @property
    def is_solved(self) -> bool:
        return bool(self._final)

    def solve(self, parameters: _State, afresh: bool = False) -> None:
        """Every pass after the widening starts from true bounds, and can only tighten them. Start
        `afresh` if more is known of a callee's result than the last time."""
        self._edges = {}
        for slots in self._blocks.values() if afresh else ():
            slots.outcomes.clear()
        if self._cfg.flow.loops:
            self._ascend(parameters)
        for block in self._order:
            state = self._joined(block, self._sources[block]) if self._rank[block] else parameters
            self._final[block] = outcome = self._outcome(block, state or {})
            self._leave(block, outcome, state)

    def returned(self) -> Span | None:
        for block, outcome in self._final.items():
            if isinstance(block.terminator, ir.Return) and block.terminator.value:
                span = outcome.values[self._blocks[block].rows[-1][1][0]]
                return None if span and span.owners else span
        return None

    def rows(self) -> Iterator[tuple[Step, Known, Span | None]]:
        """Each step, with its operands and its result."""
        for block, (values, earlier, _) in self._final.items():
            for step, indices, slot in reversed(self._blocks[block].rows):
                result, values = values[slot], earlier.get(step, values)
                yield step, tuple(map(values.__getitem__, indices)), result

    def _ascend(self, parameters: _State) -> None:
        pending, waiting = [0], {0}
        headers: dict[ir.Block, _State] = {}
        widenings: Counter[tuple[ir.Block, ir.Variable]] = Counter()
        while pending:
            waiting.remove(rank := heapq.heappop(pending))
            block = self._order[rank]
            ahead, back = self._sources[block], []
            if len(ahead) > 1:
                back = [source for source in ahead if self._rank[source] >= rank]
                ahead = [source for source in ahead if self._rank[source] < rank]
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
                for target in self._leave(block, self._outcome(block, state), state):
                    if self._rank[target] not in waiting:
                        waiting.add(self._rank[target])
                        heapq.heappush(pending, self._rank[target])

    def _joined(self, block: ir.Block, sources: list[ir.Block]) -> _State | None:
        state = None
        for source in sources:
            state = _union(state, self._edges.get((source, block)))
        return state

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

    def _outcome(self, block: ir.Block, state: _State) -> _Outcome:
        slots = self._blocks[block]
        if not (outcome := slots.outcomes.get(inputs := tuple(map(state.get, slots.inputs)))):
            outcome = slots.outcomes[inputs] = self._walk(slots, inputs)
        return outcome

    def _walk(self, block: _Block, inputs: Known) -> _Outcome:
        values = block.initial.copy()
        earlier: dict[Step, _Values] = {}
        edges: list[_State | None] = []
        for slot, span in zip(block.inputs.values(), inputs, strict=True):
            if span:
                values[slot] = span
        for step, indices, result in block.active:
            if isinstance(step, ir.Release):
                dead, earlier[step] = self._cfg.bit[step.pointer], values
                values = [None if span and span.owners & dead else span for span in values]
            else:
                values[result] = self._computed(step, indices, values, values[result])
        for index, passed in enumerate(block.passed):
            known: _Values | None = values
            if len(block.passed) > 1:
                known = self._on_side(block, values.copy(), taken=index == 0)
            edges.append(None if known is None else _state_of(passed, known))
        return _Outcome(values, earlier, edges)

    def _computed(
        self, step: Step, operands: list[int], values: _Values, limits: Span | None
    ) -> Span | None:
        """`limits` are those of the result's type."""
        a, b = (values[operands[0]], values[operands[-1]]) if operands else (None, None)
        match step:
            case ir.Offset():
                return spans.moved(a, b, step.scale) if a and b else limits
            case ir.Compare() if a and b and step.left.type.kind == "int":
                return spans.compared(step.operator, a, b)
            case ir.Compare():
                return EITHER
            case ir.Move() if a and limits and step.value.type.kind == "int":
                return spans.wrapped(a, limits)
            case ir.Binary() if a and b and limits:
                return spans.binary(step.operator, a, b, limits)
            case ir.Reserve():
                return Span(step.size, step.most)
            case ir.Unary() if a and limits:
                start = FALSE if step.operator == "-" else Span(-1, -1)
                return spans.binary("-", start, a, limits)
            case ir.Allocate() if a:
                return Span(0, -a.low, self._cfg.bit[step.result])
            case ir.Call() if step.result:
                arguments = [values[index] for index in operands[1:]]
                return self._returned(step, step.result.type, arguments) or limits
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

    def _leave(self, block: ir.Block, outcome: _Outcome, state: _State | None) -> list[ir.Block]:
        """Sets the states on the block's edges, and returns the targets of those that changed."""
        slots, bit, changed = self._blocks[block], self._cfg.bit, []
        outputs, dead = slots.outputs, slots.dead
        for target, own in zip(slots.successors, outcome.edges, strict=True):
            if state is None or own is None:
                self._edges.pop((block, target), None)
                continue
            after, live = own.copy(), self._cfg.live[target]
            for item, span in state.items():
                if item not in outputs and live & bit[item] and not (dead and span.owners & dead):
                    after[item] = span
            if after != self._edges.get((block, target)):
                self._edges[block, target] = after
                changed.append(target)
        return changed

    def _on_side(self, block: _Block, values: _Values, taken: bool) -> _Values | None:
        """None if no run takes this side."""
        (condition,) = block.rows[-1][1]
        if (span := values[condition]) is EITHER:
            side = TRUE if taken else FALSE
        elif sides := span and spans.assuming("!=" if taken else "==", span, FALSE):
            side = sides[0]
        else:
            return None
        narrowed: set[int] = set()
        if not _narrow(block, values, condition, side, narrowed):
            return None
        for step, indices, result in block.active:
            if not narrowed.isdisjoint(indices) and isinstance(step, (ir.Move, ir.Binary)):
                old, limits = values[result], whole(step.result.type)
                new = self._computed(step, indices, values, limits)
                if old and new and limits:
                    values[result] = meet(old, new) or old
                    narrowed.add(result)
        return values


def _state_of(outputs: list[tuple[ir.Variable, int]], values: _Values) -> _State:
    state = {}
    for variable, slot in outputs:
        if (span := values[slot]) and span != whole(variable.type):
            state[variable] = span
    return state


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
    a, b = (values[operands[0]], values[operands[-1]]) if operands else (None, None)
    match step:
        case ir.Compare() if a and b and step.left.type.kind == "int":
            sides = spans.assuming(step.operator if new.low else spans.NEGATED[step.operator], a, b)
            return (
                sides is not None
                and _narrow(block, values, operands[0], sides[0], narrowed)
                and _narrow(block, values, operands[1], sides[1], narrowed)
            )
        case ir.Move() if a and (source := whole(step.value.type)):
            limits = whole(step.result.type)
            one_to_one = step.result.type.size >= step.value.type.size
            if (limits and limits.holds(a)) or (one_to_one and source.holds(new)):
                return _narrow(block, values, operands[0], new, narrowed)
    return True


def _union(a: _State | None, b: _State | None) -> _State | None:
    """None stands for no run at all."""
    if a is None or b is None or a == b:
        return b if a is None else a
    return {variable: both for variable, span in a.items() if (both := join(span, b.get(variable)))}


def _in_order(cfg: Cfg) -> list[ir.Block]:
    """Reverse postorder, with a loop's body ahead of its exits."""
    flow, blocks = cfg.flow, cfg.function.blocks
    exits_first = {block: block.successors for block in blocks}
    for block, targets in exits_first.items():
        if targets[1:] and len(flow.left(block, targets[0])) < len(flow.left(block, targets[1])):
            exits_first[block] = targets[::-1]
    return in_order(exits_first, blocks[:1])
