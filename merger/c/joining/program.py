"""A C program as joining sees it: one region, or the smaller ones that the front end has found."""

from __future__ import annotations

from merger.c.joining.memory import Found, Made
from merger.c.joining.step import WholePlan
from merger.c.joining.trials import Searched, Trials
from merger.c.joining.walk import Walk
from merger.c.memory.objects import Objects
from merger.c.run import RunStep
from merger.c.values import Value
from merger.debugger.c import records
from merger.debugger.c.session import extend
from merger.engine.joining.trace import Joined
from merger.engine.strategies.stopping import Stopping
from merger.engine.trace import Step
from merger.engine.tree import Fork
from merger.frontend.c.analysis.cfg import steps_of
from merger.frontend.c.analysis.goals import RETURNS, UNFORESEEN
from merger.frontend.c.analysis.regions import Entrance, Outlet
from merger.terms.term import TRUE


class JoinableC(Trials):
    def __init__(self, target: Searched, stopping: Stopping) -> None:
        super().__init__(target, stopping)
        foreseen = self._goals.of_side(self._goals.branch_count + len(self._goals.bugs)) - 1
        self.refutable = foreseen & ~(RETURNS | UNFORESEEN)
        self._plan = plan = WholePlan(target.plan)
        has_regions = plan.regions and not target.session.is_stepping
        self.passages = _Passages(target, stopping, plan) if has_regions else None

    def unfold(self, trace: Joined) -> None:
        target = self._target
        made = Made(Objects(self._plan), self._plan, trace.region)
        Walk(self._plan, target.variables, target.stdin, made, trace).run()
        target.note_reads([item for _, item in trace.region.inputs])


class _Passages:
    def __init__(self, target: Searched, stopping: Stopping, plan: WholePlan) -> None:
        self._target, self._stopping, self._plan = target, stopping, plan
        self.count = len(plan.regions)

    def at(self, step: Step) -> _Passage:
        assert isinstance(step, RunStep)
        return _Passage(self._target, self._stopping, self._plan, step)


class _Passage(Trials):
    def __init__(self, target: Searched, stopping: Stopping, plan: WholePlan, at: RunStep) -> None:
        event, end, behind = at.event, plan.regions[at.site], plan.goals.behind
        assert isinstance(at.site.step, Entrance) and isinstance(end.step, Outlet)
        self._plan, self._at, self._entrance, self._outlet = plan, at, at.site.step, end.step
        self._given, self._events = target.session.given, target.session.events
        entered = extend(event.before, at.site, event.second)
        super().__init__(
            target, stopping, passage := records.Passage(entered, end, event.frame.depth)
        )
        first, last = self._entrance.block.terminator, steps_of(self._outlet.block)[0]
        self.key = at.key
        self.inside = Fork(TRUE, entered, at.run.goals(behind[first], event.frame), at.where)
        goals = at.run.goals(behind[last], event.frame)
        self.beyond = Fork(TRUE, records.Prefix(passage=passage), goals, at.where)

    def unfold(self, trace: Joined) -> None:
        target, entry = self._target, trace.entry
        assert entry
        found = Found(target.objects, target.plan, self._plan, trace, self._listing)
        values = {}
        for index, variable in enumerate(self._entrance.variables):
            value = self._at.operand(index)
            term, tag = map(entry.stand_in, value.parts)
            values[variable] = Value(term, tag, value.unset and entry.stand_in(value.unset))
        walk = Walk(self._plan, target.variables, target.stdin, found, trace)
        walk.run_between(self._at.event, self._entrance.block, values, self._outlet)

    def _listing(self) -> records.Listing | None:
        return self._idle_session().listing(self._given, self._events)
