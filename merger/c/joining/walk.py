"""Takes every way through a region, in an order in which ways meet as soon as they can.

The blocks of a function go in topological order. The ways round a loop wait until the whole round
is done, and those that have left it wait until no way goes round again. A call is followed at once.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from heapq import heappop, heappush
from itertools import count
from typing import TypeVar

from merger.c.joining.memory import Found, Made
from merger.c.joining.step import JoinedStep, WholePlan
from merger.c.models.stdio.sources import STREAMS
from merger.c.semantics import Semantics
from merger.c.stdin import Stdin
from merger.c.step import Scene, Unmodelled
from merger.c.values import Value, Variables, word
from merger.debugger.c.records import Activation, Event, Prefix
from merger.engine import tuning
from merger.engine.cells import Cell
from merger.engine.joining.trace import Joined, Rounds
from merger.engine.joining.ways import Way
from merger.frontend.c import ir
from merger.frontend.c.analysis.cfg import Step, steps_of
from merger.frontend.c.analysis.faults import call_fits
from merger.frontend.c.analysis.regions import Outlet
from merger.frontend.c.analysis.solving import Memo
from merger.frontend.c.library import Effects
from merger.frontend.flow import Loop
from merger.terms.term import TRUE, Term, constant

T = TypeVar("T")
_DEEPEST = 4000
"""In calls, each of which takes a few of Python's own."""
_NO_PREFIX = Prefix()


@dataclass
class _Frame:
    """`stack` is what `ir.Reserve` has counted in the region, which ends at the block `last`."""

    function: ir.Function
    activation: Activation
    stack: int
    last: ir.Block | None = None
    waiting: dict[int, dict[ir.Block, list[Way]]] = field(default_factory=dict)
    ranks: list[int] = field(default_factory=list)
    rounds: dict[Loop[ir.Block], Rounds] = field(default_factory=dict)
    returning: Way | None = None


class Walk:
    def __init__(
        self, plan: WholePlan, variables: Variables, stdin: Stdin, made: Made, trace: Joined
    ) -> None:
        self._trace, self._plan, self._made = trace, plan, made
        self._scene, self._objects = Scene(plan, variables, trace), made.objects
        self._semantics = Semantics(self._scene, self._objects, stdin)
        self._serials, self._native_rounds = count(), 0
        self._depths = {cell: _DEEPEST for cell in variables.returned if cell}
        """Of the frame that each variable's cell belongs to."""
        self._cells = Memo(self._cells_of)
        self._live = Memo(self._live_at)
        self._places: Memo[ir.Function, list[ir.Block | Loop[ir.Block]]] = Memo(
            lambda function: list(plan.cfgs[function].flow.without_cycles[0])
        )
        self._entered: Counter[ir.Function] = Counter()

    def run(self) -> None:
        self._call(_Frame(self._plan.program.start, Activation(1, Activation(0)), 0), Way())

    def run_between(
        self, at: Event, first: ir.Block, values: dict[ir.Variable, Value], outlet: Outlet
    ) -> None:
        """From the terminator of `first`, where a run is, with these values."""
        frame = _Frame(at.site.function, at.frame, 0, outlet.block)
        way, self._serials = self._trace.way, count(at.site.number << 64 | at.words[0])
        self._cells[frame.function, at.frame.depth]
        for variable, value in values.items():
            self._step(frame, first.terminator).set(variable, value)
        self._leave(frame, first, way)
        self._drain(frame)
        if frame.returning:
            arrive = partial(self._arrive, frame, outlet)
            self._each(frame, steps_of(outlet.block)[0], frame.returning, arrive)

    def _arrive(self, frame: _Frame, outlet: Outlet, step: JoinedStep) -> None:
        way, region = self._trace.way, self._trace.region
        own = self._cells[frame.function, frame.activation.depth]
        cells = [cell for variable in outlet.variables for cell in own[variable]]
        for cell in way.held:
            if type(cell) is Cell and cell not in self._depths and region.shares(cell):
                cells.append(cell)
        results: dict[Cell, Term] = {cell: way.read(cell) for cell in cells}
        assert isinstance(self._made, Found)
        self._made.check_none_escapes(
            [*results.values()], lambda it: way.read(it.freed) is not TRUE
        )
        self._trace.arrive(results)

    # Functions and loops

    def _call(self, frame: _Frame, way: Way) -> Way | None:
        function, depth = frame.function, frame.activation.depth
        cfg, made = self._plan.cfgs[function], len(self._made.locals)
        self._cells[function, depth]
        for variable in cfg.named(cfg.live[function.blocks[0]] & -1 << len(function.parameters)):
            slot = self._scene.variables.slot(variable, depth)
            for cell in filter(None, slot):
                way.assign(cell, constant(-(cell is slot.unset), cell.initial.sort))
        self._wait(frame, function.blocks[0], function.blocks[0], way)
        self._entered[function] += 1
        self._drain(frame)
        self._entered[function] -= 1
        for seen in self._made.locals[made:]:
            item = self._objects.of(seen)
            if frame.returning and item.size in frame.returning.held:
                frame.returning.assign(item.freed, TRUE)
        del self._made.locals[made:]
        return frame.returning

    def _drain(self, frame: _Frame) -> None:
        function, depth = frame.function, frame.activation.depth
        while frame.ranks:
            rank = heappop(frame.ranks)
            place = self._places[function][rank]
            for block, ways in frame.waiting.pop(rank).items():
                way = self._trace.join(ways, partial(self._is_dead, depth, block, function))
                if place is frame.last:
                    frame.returning = way
                elif not isinstance(place, Loop):
                    self._block(frame, block, way)
                elif self._goes_round(frame, place, block, way):
                    self._wait(frame, block, block, way)

    def _wait(
        self, frame: _Frame, place: ir.Block | Loop[ir.Block], to: ir.Block, way: Way
    ) -> None:
        rank = self._plan.cfgs[frame.function].flow.without_cycles[0][place]
        if rank not in frame.waiting:
            frame.waiting[rank] = {}
            heappush(frame.ranks, rank)
        frame.waiting[rank].setdefault(to, []).append(way)

    def _follow(self, frame: _Frame, source: ir.Block, target: ir.Block, way: Way) -> None:
        flow = self._plan.cfgs[frame.function].flow
        for loop in flow.around[target] if frame.rounds else ():
            if source not in loop.nodes:
                frame.rounds.pop(loop, None)
        self._wait(frame, flow.repeated(source, target) or target, target, way)

    def _goes_round(self, frame: _Frame, loop: Loop[ir.Block], header: ir.Block, way: Way) -> bool:
        if loop not in frame.rounds:
            is_dead = partial(self._is_dead, frame.activation.depth, header, frame.function)
            weight = tuning.COUNTED_ROUNDS if loop in self._plan.counted else 1
            can_close, born = len(loop.headers) == 1, self._trace.region.born
            frame.rounds[loop] = Rounds(loop, lambda it: not is_dead(it), weight, can_close, born)
        self._trace.step = self._step(frame, steps_of(header)[0])
        if self._plan.regions and loop not in self._plan.checkpoints:
            self._native_rounds += 1
            if self._native_rounds > tuning.LONGEST_NATIVE_LOOP:
                self._trace.each(way, partial(self._trace.abandon, "a long loop is left to a run"))
                return False
        return self._trace.goes_round(way, frame.rounds[loop])

    # Variables that are dead where ways meet need no choice.

    def _cells_of(self, place: tuple[ir.Function, int]) -> dict[ir.Variable, list[Cell]]:
        (function, depth), slot = place, self._scene.variables.slot
        variables = self._plan.cfgs[function].variables
        cells = {each: list(filter(None, slot(each, depth))) for each in variables}
        self._depths |= {cell: depth for own in cells.values() for cell in own}
        return cells

    def _live_at(self, place: tuple[ir.Function, int, ir.Block]) -> set[Cell]:
        function, depth, block = place
        cfg, cells = self._plan.cfgs[function], self._cells[function, depth]
        return {cell for variable in cfg.named(cfg.live[block]) for cell in cells[variable]}

    def _is_dead(self, depth: int, block: ir.Block, function: ir.Function, cell: Cell) -> bool:
        return self._depths.get(cell, 0) >= depth and cell not in self._live[function, depth, block]

    # Steps

    def _block(self, frame: _Frame, block: ir.Block, way: Way) -> None:
        depth = frame.activation.depth
        for step in block.instructions:
            if isinstance(step, ir.Call) and step not in self._plan.aliases.effects:
                ways = self._enter(frame, step, way)
            else:
                ways = [it for it, _ in self._each(frame, step, way, partial(self._do, frame))]
            if not ways:
                return
            way = self._trace.join(ways, lambda cell: self._depths.get(cell, 0) > depth)
        self._leave(frame, block, way)

    def _leave(self, frame: _Frame, block: ir.Block, way: Way) -> None:
        match last := block.terminator:
            case ir.Jump():
                self._follow(frame, block, last.target, way)
            case ir.Branch():
                for each, taken in self._each(frame, last, way, partial(self._decide, last)):
                    self._follow(frame, block, last.then if taken else last.otherwise, each)
            case ir.Return():
                if ways := [
                    it for it, _ in self._each(frame, last, way, self._semantics.interpret)
                ]:
                    ways += [frame.returning] if frame.returning else []
                    frame.returning = self._trace.join(ways, lambda cell: False)
            case ir.Unreachable():
                self._each(frame, last, way, lambda step: step.hazard("crash", TRUE))

    def _step(self, frame: _Frame, step: Step, second: bool = False) -> JoinedStep:
        site, key = self._plan.whole_sites[step], [next(self._serials)]
        return JoinedStep(
            self._scene, Event(site, second, frame.activation, key, _NO_PREFIX), self._made
        )

    def _each(
        self, frame: _Frame, at: Step, way: Way, do: Callable[[JoinedStep], T], second: bool = False
    ) -> list[tuple[Way, T]]:
        step = self._trace.step = self._step(frame, at, second)

        def interpret() -> T:
            try:
                return do(step)
            except Unmodelled as reason:
                self._trace.abandon(str(reason))

        return self._trace.each(way, interpret)

    def _decide(self, branch: ir.Branch, step: JoinedStep) -> bool:
        goals = self._plan.goals
        taken = self._trace.choose(self._semantics.condition(step, branch))
        side = goals.side(branch, taken)
        self._trace.took(side, goals.of_side(side) & goals.branches, step.site.traced)
        return taken

    def _do(self, frame: _Frame, step: JoinedStep) -> None:
        """What a run does by itself is here, and all else is in the semantics."""
        step.has_result = False
        match at := step.site.step:
            case ir.Reserve():
                frame.stack += at.size
                step.set_result(Value(word(self._made.stack + frame.stack)))
            case ir.Load(pointer=ir.Address(ir.External(name=name), 0)) if name in STREAMS:
                if at.result.type.kind == "pointer":
                    step.set_result(self._made.stream(name))
            case ir.Refuse():
                raise Unmodelled(f"{at.what} is not supported")
            case ir.Call() if (effects := self._plan.aliases.effects[at]).role not in _DESCRIBED:
                self._semantics.check_initialised(step, at)
                self._call_undescribed(step, effects)
            case ir.Compare():
                self._trace.compares(step.operand(0).term, step.operand(1).term)
                self._semantics.interpret(step)
            case ir.Declare():
                return self._semantics.interpret(step)
            case _:
                self._semantics.interpret(step)
        if step.site.varies and not step.has_result:
            step.copy_result()

    def _call_undescribed(self, step: JoinedStep, effects: Effects) -> None:
        if effects.role in ("unknown", "blocked"):
            raise Unmodelled("a call has no model")
        if effects.raises:
            step.hazard(effects.raises, TRUE)
        if effects.finds_leaks and self._plan.run_finds_leaks:
            raise Unmodelled("only a run can look for leaks")
        if effects.exits:
            self._trace.complete()

    def _enter(self, frame: _Frame, call: ir.Call, way: Way) -> list[Way]:
        def pass_arguments(step: JoinedStep) -> ir.Function:
            self._semantics.check_initialised(step, call)
            callee = self._semantics.call(step, call)
            if callee not in self._plan.aliases.callees(call) or not call_fits(call, callee):
                raise Unmodelled("a pointer calls something that is no function of its type")
            if frame.activation.depth >= _DEEPEST:
                raise Unmodelled("the calls are very deep")
            return callee

        activation = Activation(
            frame.activation.depth + 1, frame.activation, self._plan.site_of[call]
        )
        returned: list[Way] = []
        for each, callee in self._each(frame, call, way, pass_arguments):
            self._trace.step = self._step(frame, call)
            if (depth := self._entered[callee]) and not self._trace.goes_deeper(
                each, callee, depth
            ):
                continue
            if back := self._call(_Frame(callee, activation, frame.stack), each):
                results = self._each(frame, call, back, self._semantics.interpret, second=True)
                returned += (it for it, _ in results)
        return returned


_DESCRIBED = "model", "source"
