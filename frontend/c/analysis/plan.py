"""Decides the breakpoint locations: the steps that the engine must see. The rest runs natively.

A step is one if it decides or can fail on a watched value, takes input, or computes a watched value
that one of those may come to read.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.carried import Round, Rounds, invariants
from merger.frontend.c.analysis.cfg import Cfg, Step, steps_in, steps_of, union
from merger.frontend.c.analysis.faults import Faults
from merger.frontend.c.analysis.goals import Goals
from merger.frontend.c.analysis.ranges import Ranges
from merger.frontend.c.analysis.regions import Entrance, Outlet, Regions
from merger.frontend.c.analysis.solving import Agenda
from merger.frontend.c.analysis.taint import PLAIN, Taint
from merger.frontend.c.analysis.unset import Unset
from merger.frontend.c.library import Effects, Library
from merger.frontend.flow import Loop
from merger.frontend.source import Position


@dataclass(eq=False, frozen=True)
class Handover:
    """Variables that were computed natively become watched: on an edge into a join, or on entry
    from the C library. Reporting them here keeps the loop that made them native."""

    at: Position
    variables: tuple[ir.Variable, ...]


@dataclass(eq=False, frozen=True)
class Checkpoint:
    """Comes up now and then on a loop's back edge, so that a loop with no decision can be cut."""

    at: Position


Marker = Handover | Checkpoint | Round | Entrance | Outlet
"""A tracepoint that is no step of the program."""


@dataclass(eq=False, slots=True)
class Site:
    """A step with its number. `watched` says which operands the engine holds as terms."""

    number: int
    function: ir.Function
    step: Step | Marker
    operands: tuple[ir.Operand, ...] = ()
    watched: tuple[bool, ...] = ()
    varies: bool = False
    """Its result is watched."""
    traced: bool = False
    """It is a breakpoint location."""
    computes: bool = False
    """The engine must work out its result and its writes, not only check it."""

    @property
    def result(self) -> ir.Variable | None:
        return None if isinstance(self.step, Marker) else ir.result_of(self.step)


class Plan:
    """With `every_value`, watched values are traced even if nothing can fail on them."""

    def __init__(
        self,
        program: ir.Program,
        library: Library,
        every_value: bool = False,
        checks: Collection[str] = (),
    ) -> None:
        self.program, self.library, self.checks = program, library, checks
        _name_allocations(program, library)
        self.cfgs = {function: Cfg(function) for function in program.functions}
        self.aliases = Aliases(program, library)
        self.leaks = "memory-leak" in checks and bool(self.aliases.heap)
        self.taint = Taint(self.cfgs, self.aliases, self.leaks)
        self.ranges = Ranges(program, self.cfgs, self.aliases)
        self.unset = Unset(self.cfgs, self.aliases, self.ranges)
        self.faults = Faults(program, self.cfgs, self.aliases, self.ranges, self.unset, checks)
        self.goals = Goals(self.cfgs, self.aliases, self.faults, self.leaks)

        self.sites: list[Site] = []
        self.site_of: dict[Step, Site] = {}
        for function in program.functions:
            for block in function.blocks:
                for step, watched, varies in self.taint.walk(function, block):
                    site = Site(len(self.sites), function, step, ir.operands(step), watched, varies)
                    self.sites.append(site)
                    self.site_of[step] = site
        self.never_written = ~union(set(map(self.aliases.written, self.site_of)))
        self.remembers = any(isinstance(step, ir.Remember) for step in self.site_of)
        """Whether pointers in memory have windows beside them."""

        self.every_value = every_value
        self._needed: set[ir.Variable | ir.Function] = set()
        self._newly_needed: list[ir.Variable | ir.Function] = []
        self.tracked = 0
        """The storages whose contents the engine holds as terms."""
        self._slice()
        self.handovers: dict[tuple[ir.Block | None, ir.Block], Site] = {}
        """By edge. The edge from None is the function's entry from the C library."""
        self._place_handovers()
        self.counted = {
            it for cfg in self.cfgs.values() for it in cfg.loops if self._is_counted(it)
        }
        """The loops that are likely to end by themselves. They have an exit that the rounds can
        affect and input cannot, other than a failed assertion or the like."""
        self.checkpoints: dict[Loop[ir.Block], Site] = {}
        self.rounds: dict[ir.Block, Site] = {}
        """By the loop's header."""
        self._place_checkpoints()
        self.regions: dict[Site, Site] = {}
        """The outlet of each entrance. Only a run whose search joins regions reports them."""
        self._place_regions()
        del self.taint.memory  # it has three large sets for each function

    def passed(self, callee: ir.Function) -> list[int]:
        """The positions of the parameters that the engine holds as terms."""
        watched = self.taint.on_entry[callee.blocks[0]]
        parameters = enumerate(callee.parameters)
        return [i for i, variable in parameters if watched >> i & 1 and self._is_needed(variable)]

    def reports_return(self, site: Site) -> bool:
        """Whether `site` is a call with a second tracepoint, after it."""
        if effects := self.aliases.effects.get(site.step):
            return effects.role == "unknown"
        return isinstance(site.step, ir.Call) and site.computes

    def _is_counted(self, loop: Loop[ir.Block]) -> bool:
        tests = {
            last.condition
            for block in loop.nodes
            if isinstance(last := block.terminator, ir.Branch) and not self.site_of[last].traced
            for target in block.successors
            if target not in loop.nodes and not isinstance(target.terminator, ir.Unreachable)
        }
        return bool(tests) and not tests <= invariants(loop, self.aliases, self.taint.memory)

    def _is_needed(self, value: ir.Variable | ir.Function) -> bool:
        return self.every_value or value in self._needed

    def _slice(self) -> None:
        if self.every_value:
            self.tracked = self.taint.contents
        open_sites = [pair for pair in reversed(self.site_of.items()) if _may_matter(*pair)]
        waiting, touching = self._dependents(open_sites)
        agenda, tracked = Agenda(len(open_sites)), self.tracked
        while agenda:
            for number in agenda:
                self._consider(*open_sites[number])
                while self._newly_needed:
                    agenda.add(waiting.get(self._newly_needed.pop(), ()))
            grown, tracked = self.tracked ^ tracked, self.tracked
            agenda.add_touching(touching, grown)

    def _dependents(
        self, sites: list[tuple[Step, Site]]
    ) -> tuple[dict[object, list[int]], dict[int, list[int]]]:
        """Which of `sites` to consider again: once a value is needed, and once one of a set of
        storages is tracked."""
        aliases = self.aliases
        waiting: dict[object, list[int]] = defaultdict(list)
        touching: dict[int, list[int]] = defaultdict(list)
        for number, (step, site) in enumerate(sites):
            if site.varies:
                waiting[ir.result_of(step)].append(number)
            if written := aliases.written(step):
                touching[written].append(number)
            if made := aliases.storage_of.get(step):
                touching[made.bit].append(number)
            if isinstance(step, ir.Return):
                waiting[site.function].append(number)
            for callee in aliases.callees(step):
                for parameter in callee.parameters:
                    waiting[parameter].append(number)
        return waiting, touching

    def _need(self, value: ir.Variable | ir.Function) -> None:
        if value not in self._needed:
            self._needed.add(value)
            self._newly_needed.append(value)

    def _consider(self, step: Step, site: Site) -> None:
        result, taint, aliases = ir.result_of(step), self.taint, self.aliases
        everything = range(len(site.operands))
        site.computes = bool(aliases.written(step) & self.tracked) or (
            site.varies and result is not None and self._is_needed(result)
        )
        uses = self.faults.unset_uses(step)
        if used := uses and [index for index in uses if site.watched[index]]:
            self._trace(site, everything if isinstance(step, ir.Allocate) else used)
        match step:
            case ir.Call() if effects := aliases.effects.get(step):
                self._consider_library(step, site, effects)
            case ir.Call():
                callees = aliases.callees(step)
                passed = {1 + index for callee in callees for index in self.passed(callee)}
                if passed or site.watched[0]:
                    self._trace(site, [0, *passed.intersection(everything)])
                for callee in callees if site.computes else ():
                    self._need(callee)
            case ir.Return() if step.value and site.function in taint.returns:
                if self._is_needed(site.function):
                    self._trace(site, everything)
            case ir.Allocate() if aliases.storage_of[step].bit & self._described:
                self._trace(site, everything)
            case ir.Release() if aliases.freed(step) & taint.lives:
                self._trace(site, everything)
            case ir.Branch() if site.watched[0]:
                self._trace(site, everything)
            case _ if site.computes:
                self._trace(site, everything)
                if read := aliases.read(step):
                    self.tracked |= read & taint.contents
            case _ if self.faults.of(step):
                checked = [0] if isinstance(step, ir.Store) else everything
                if any(site.watched[index] for index in checked) or self._extent_varies(step):
                    self._trace(site, checked)

    def _consider_library(self, call: ir.Call, site: Site, effects: Effects) -> None:
        aliases, taint = self.aliases, self.taint
        checked: Iterable[int] = range(len(site.operands))
        if effects.format is not None and not site.computes and _prints_numbers(call, effects):
            checked = [index for index in checked if site.operands[index].type.kind == "pointer"]
        elif effects.stream is not None and not effects.reads and not site.computes:
            checked = [1 + effects.stream]
        if self.every_value:
            checked = range(len(site.operands))
        read = aliases.read(call) & taint.contents
        depends = read or self._extent_varies(call) or any(site.watched[i] for i in checked)
        made = aliases.storage_of[call].bit if effects.allocates else 0
        depends = depends or aliases.freed(call) & taint.counts or site.traced
        if effects.role == "unknown":
            self._trace(site, ())
        elif effects.finds_leaks and self.leaks:
            holders = aliases.heap_holders & taint.contents
            self.tracked |= holders
            site.traced |= bool(holders or taint.counts)
        elif (
            site.computes
            or effects.always_traced
            or made & self._described
            or (depends and effects.role == "model")
        ):
            self._trace(site, checked)
            self.tracked |= read

    @property
    def _described(self) -> int:
        """The storages whose objects have cells in the engine."""
        return self.tracked | self.taint.sizes | self.taint.lives | self.taint.counts

    def _extent_varies(self, step: Step) -> bool:
        touched = self.aliases.read(step) | self.aliases.written(step) | self.aliases.freed(step)
        return bool(touched & (self.taint.sizes | self.taint.lives))

    def _trace(self, site: Site, positions: Iterable[int]) -> None:
        site.traced = True
        for index in positions:
            operand = site.operands[index]
            if site.watched[index] and isinstance(operand, ir.Variable):
                self._need(operand)

    def _add(self, function: ir.Function, step: Marker) -> Site:
        operands = () if isinstance(step, Checkpoint) else step.variables
        native = (False,) * len(operands)
        self.sites.append(Site(len(self.sites), function, step, operands, native, traced=True))
        return self.sites[-1]

    def _place_handovers(self) -> None:
        callbacks = set(self.aliases.functions(self.aliases.escaped))
        for function, cfg in self.cfgs.items():
            edges: list[tuple[ir.Block | None, ir.Block]] = [
                (block, target) for block in function.blocks for target in block.successors
            ]
            if function in callbacks:
                edges.append((None, function.blocks[0]))
            for source, target in edges:
                fresh = self.taint.on_entry[target] & ~(self.taint.on_exit[source] if source else 0)
                if fresh and (needed := tuple(filter(self._is_needed, cfg.named(fresh)))):
                    at = source.terminator.at if source else function.at
                    self.handovers[source, target] = self._add(function, Handover(at, needed))

    def _place_checkpoints(self) -> None:
        tracing = {site.function for site in self.sites if site.traced or site.computes}
        tracing = self.aliases.reaching(tracing)
        rounds = Rounds(self.aliases, self.taint, self.tracked)

        def traces(block: ir.Block, loop: Loop[ir.Block]) -> bool:
            inside = loop.nodes.intersection(block.successors)
            return any((block, target) in self.handovers for target in inside) or any(
                self.site_of[step].traced or not tracing.isdisjoint(self.aliases.callees(step))
                for step in steps_of(block)
            )

        for function, cfg in self.cfgs.items():
            for loop, header in cfg.loops.items():
                if not any(traces(block, loop) for block in loop.nodes):
                    continue
                self.checkpoints[loop] = self._add(function, Checkpoint(header.terminator.at))
                if loop in self.counted:
                    continue
                if repeating := rounds.of(cfg, loop):
                    self.rounds[header] = self._add(function, repeating)

    def _place_regions(self) -> None:
        decisions: dict[ir.Function, set[Step]] = defaultdict(set)
        for function in self.cfgs:
            for last in (block.terminator for block in function.blocks):
                if isinstance(last, ir.Branch) and self.site_of[last].traced:
                    decisions[function].add(last)
        regions = Regions(self.aliases, self.taint, decisions)
        for function, cfg in self.cfgs.items():
            for entrance, outlet in regions.of(cfg, self._is_needed):
                start, end = self._add(function, entrance), self._add(function, outlet)
                held = set(cfg.named(self.taint.on_exit[entrance.block]))
                start.watched = tuple(it in held and self._is_needed(it) for it in start.operands)
                end.watched = (True,) * len(end.operands)
                self.regions[start] = end


def _may_matter(step: Step, site: Site) -> bool:
    """Most steps compute with native values alone."""
    return site.varies or True in site.watched or type(step) not in PLAIN


def _name_allocations(program: ir.Program, library: Library) -> None:
    """The engine learns of an object from the result of its allocation, even an unused one."""
    for function in program.functions:
        for step in steps_in(function):
            called = isinstance(step, ir.Call) and not step.result and library.called(step)
            if isinstance(step, ir.Call) and called and called[1].allocates:
                step.result = ir.Variable(f"{called[0]}()", ir.POINTER, temporary=True)


def _prints_numbers(call: ir.Call, effects: Effects) -> bool:
    """Whether the format is a constant in which no number says how much of a string to read."""
    assert effects.format is not None
    if effects.writes or effects.scans:  # the numbers decide how much is written
        return False
    if effects.unpacked:
        return True
    match call.arguments[effects.format]:
        case ir.Address(symbol=ir.Global(read_only=True) as text):
            return b"*" not in text.data
    return False
