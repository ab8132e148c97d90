"""Numbers what a search is after, branches and possible bugs, and finds those behind each step."""

from __future__ import annotations

from frontend.c import ir
from frontend.c.analysis.aliases import Aliases
from frontend.c.analysis.cfg import Cfg, Step, steps_in, steps_of
from frontend.c.analysis.faults import Faults
from frontend.source import Position

RETURNS = 1
"""Not a goal: the function can return from here, so its caller's goals lie behind too."""
UNFORESEEN = 2
"""A goal that stays open: code that the analysis cannot see into."""


class Goals:
    """Each goal is one bit. A bug is one kind of fault on one line."""

    def __init__(
        self, cfgs: dict[ir.Function, Cfg], aliases: Aliases, faults: Faults, leaks: bool
    ) -> None:
        self._aliases = aliases
        hidden = {
            step: step.hidden or function.synthetic
            for function in cfgs
            for step in steps_in(function)
            if isinstance(step, ir.Branch)
        }
        branches = sorted(hidden, key=hidden.__getitem__)
        self._first_side = {branch: 2 * index for index, branch in enumerate(branches)}
        self.branch_count = 2 * len(branches)
        self.branches = (1 << self.branch_count - 2 * sum(hidden.values())) - 1 << 2
        """The user's own. Sides of hidden branches are numbered after these, and are no goals."""
        self.bugs: dict[tuple[str, str, int], int] = {}
        self._leaks = 0
        """A leak is blamed on its allocation, but shows when the program exits."""
        for function in cfgs if leaks else ():
            for step in steps_in(function):
                if (storage := aliases.storage_of.get(step)) and storage.area == "heap":
                    blamed = function.placed or not function.synthetic
                    self._leaks |= self.bug("memory-leak", step.at) if blamed else UNFORESEEN
        self._own = {
            step: self._bugs_of(
                step, faults.all_of(step), function.synthetic and not function.placed
            )
            for function in cfgs
            for step in steps_in(function)
        }
        self.behind: dict[Step, int] = {}
        """What a run can reach from a step, the step's own goals included."""
        self.after: dict[ir.Call, int] = {}
        self._on_entry = dict.fromkeys(cfgs, 0)
        pending = dict.fromkeys(cfgs)
        while pending:
            function, _ = pending.popitem()
            reached = cfgs[function].backwards(self._before)[function.blocks[0]] & ~RETURNS
            if reached != self._on_entry[function]:
                self._on_entry[function] = reached
                pending.update(dict.fromkeys(aliases.calls.predecessors(function)))

    def side(self, branch: ir.Branch, taken: bool) -> int:
        """The number of one side of a branch, from 0 to `branch_count`."""
        return self._first_side[branch] + (not taken)

    @staticmethod
    def of_side(number: int) -> int:
        return 4 << number

    def behind_side(self, branch: ir.Branch, taken: bool) -> int:
        block = branch.then if taken else branch.otherwise
        return (
            self.of_side(self.side(branch, taken)) & self.branches | self.behind[steps_of(block)[0]]
        )

    def bug(self, kind: str, at: Position) -> int:
        """A fault that no step was expected to have, such as a signal, gets its bit late."""
        fresh = 4 << self.branch_count + len(self.bugs)
        return self.bugs.setdefault((kind, at.file, at.line), fresh)

    def _bugs_of(self, step: Step, kinds: tuple[str, ...], synthetic: bool) -> int:
        """Which bug a fault in a synthetic function is depends on the caller."""
        bits = 0
        for kind in kinds:
            bits |= UNFORESEEN if synthetic else self.bug(kind, step.at)
        if isinstance(step, ir.Call) and (called := self._aliases.library.called(step)):
            bits |= UNFORESEEN * (called[1].role in ("unknown", "blocked"))
            bits |= self._leaks * called[1].finds_leaks
        return bits | UNFORESEEN * isinstance(step, ir.Refuse)

    def _before(self, block: ir.Block, goals: int) -> int:
        for step in reversed(steps_of(block)):
            match step:
                case ir.Return():
                    goals = RETURNS
                case ir.Unreachable() if not self._never_gets_past(block):
                    goals = self.bug("crash", step.at)
                case ir.Branch():
                    goals |= 3 * self.of_side(self._first_side[step]) & self.branches
                case ir.Call():
                    self.after[step] = goals
                    for callee in self._aliases.callees(step):
                        goals |= self._on_entry[callee]
            if own := self._own[step]:
                goals |= own
            self.behind[step] = goals
        return goals

    def _never_gets_past(self, block: ir.Block) -> bool:
        """Whether the block ends in a call that cannot return, whatever its declaration says."""
        match block.instructions[-1:]:
            case [ir.Call() as call] if called := self._aliases.library.called(call):
                return called[1].exits or called[1].raises is not None
            case [ir.Call(callee=ir.Address(symbol=ir.Function() as callee))]:
                return not any(isinstance(step, ir.Return) for step in steps_in(callee))
        return False
