"""Numbers what a search is after, branches and possible bugs, and finds those behind each step."""

from __future__ import annotations

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Cfg, Step, steps_in, steps_of, union
from merger.frontend.c.analysis.faults import Faults
from merger.frontend.source import Position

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
            for function, step in aliases.steps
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
        for function, step in aliases.steps if leaks else ():
            if (storage := aliases.storage_of.get(step)) and storage.area == "heap":
                self._leaks |= self._blamed("memory-leak", function, step)
        self._own = {step: self._bugs_of(f, step, faults.all_of(step)) for f, step in aliases.steps}
        self._gather(cfgs)
        self.behind: dict[Step, int] = {}
        """What a run can reach from a step, the step's own goals included."""
        self.after: dict[ir.Call, int] = {}
        for cfg in cfgs.values():
            cfg.backwards(self._before)

    def side(self, branch: ir.Branch, taken: bool) -> int:
        """The number of one side of a branch, from 0 to `branch_count`."""
        return self._first_side[branch] + (not taken)

    @staticmethod
    def of_side(number: int) -> int:
        return 4 << number

    def behind_side(self, branch: ir.Branch, taken: bool) -> int:
        block = branch.then if taken else branch.otherwise
        own = self.of_side(self.side(branch, taken)) & self.branches
        return own | self.behind[steps_of(block)[0]]

    def bug(self, kind: str, at: Position) -> int:
        """A fault that no step was expected to have, such as a signal, gets its bit late."""
        if (key := (kind, at.file, at.line)) not in self.bugs:
            self.bugs[key] = 4 << self.branch_count + len(self.bugs)
        return self.bugs[key]

    def violation(self, check: ir.Check) -> int:
        """Each rule is a kind of its own."""
        return self.bug(f"{check.kind}: {check.rule}", check.at)

    def _blamed(self, kind: str, function: ir.Function, step: Step) -> int:
        """Which bug a fault in a synthetic function is depends on the caller."""
        return UNFORESEEN if function.synthetic and not function.placed else self.bug(kind, step.at)

    def _bugs_of(self, function: ir.Function, step: Step, kinds: tuple[str, ...]) -> int:
        if isinstance(step, ir.Check) and step.rule:
            return self.violation(step)
        bits = union(self._blamed(kind, function, step) for kind in kinds)
        if effects := self._aliases.effects.get(step):
            bits |= UNFORESEEN * (effects.role in ("unknown", "blocked"))
            bits |= self._leaks * effects.finds_leaks
        return bits | UNFORESEEN * isinstance(step, ir.Refuse)

    def _gather(self, cfgs: dict[ir.Function, Cfg]) -> None:
        """Adds to each step the goals of its sides and of its callees. Every block can be reached
        from its function's entry, so functions that call each other have the same goals."""
        aliases, own = self._aliases, self._own
        for block in (block for function in cfgs for block in function.blocks):
            match last := block.terminator:
                case ir.Unreachable() if not self._never_gets_past(block):
                    own[last] |= self.bug("crash", last.at)
                case ir.Branch():
                    own[last] |= 3 * self.of_side(self._first_side[last]) & self.branches
        on_entry: dict[ir.Function, int] = {}
        for part in aliases.components:
            steps = [step for function in part for step in steps_in(function)]
            inner = (on_entry.get(f, 0) for step in steps for f in aliases.callees(step))
            on_entry |= dict.fromkeys(part, union(own[step] for step in steps) | union(inner))
            for step in steps:
                own[step] |= union(on_entry[callee] for callee in aliases.callees(step))

    def _before(self, block: ir.Block, goals: int) -> int:
        for step in reversed(steps_of(block)):
            if isinstance(step, ir.Return):
                goals = RETURNS
            elif isinstance(step, ir.Call):
                self.after[step] = goals
            if own := self._own[step]:
                goals |= own
            self.behind[step] = goals
        return goals

    def _never_gets_past(self, block: ir.Block) -> bool:
        """Whether the block ends in a call that cannot return, whatever its declaration says."""
        match block.instructions[-1:]:
            case [ir.Call() as call] if effects := self._aliases.effects.get(call):
                return effects.exits or effects.raises is not None
            case [ir.Call(callee=ir.Address(symbol=ir.Function() as callee))]:
                return not any(isinstance(step, ir.Return) for step in steps_in(callee))
        return False
