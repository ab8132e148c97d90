"""Numbers what a search is after, branches and possible bugs, and finds those behind each step."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from merger.frontend.c import ir
from merger.frontend.c.analysis.aliases import Aliases
from merger.frontend.c.analysis.cfg import Cfg, Step, bit_set, members, steps_in, steps_of, union
from merger.frontend.c.analysis.faults import Faults
from merger.frontend.c.analysis.solving import Lazy, Memo
from merger.frontend.source import Position

RETURNS = 1
"""Not a goal: the function can return from here, so its caller's goals lie behind too."""
UNFORESEEN = 2
"""A goal that stays open: code that the analysis cannot see into."""
_UNFORESEEN = UNFORESEEN.bit_length() - 1
_FIRST_SIDE = 2
Bug = tuple[str, str, int]
"""A kind, a file and a line."""


class Bugs(Mapping[Bug, int]):
    """The bit of each, from position `first` on. Keeping the bits would take quadratic room."""

    def __init__(self, first: int) -> None:
        self._first = first
        self._positions: dict[Bug, int] = {}
        self._in_order: list[Bug] = []

    def position(self, bug: Bug) -> int:
        """One that is new gets the next."""
        if bug not in self._positions:
            self._positions[bug] = self._first + len(self._in_order)
            self._in_order.append(bug)
        return self._positions[bug]

    def among(self, goals: int) -> list[Bug]:
        known = goals >> self._first & (1 << len(self)) - 1
        return [self._in_order[index] for index in members(known)]

    def __getitem__(self, bug: Bug) -> int:
        return 1 << self._positions[bug]

    def __iter__(self) -> Iterator[Bug]:
        return iter(self._in_order)

    def __len__(self) -> int:
        return len(self._in_order)


class Goals:
    """Each goal is one bit. A bug is one kind of fault on one line.

    A set of goals is as long as the program. So those of a function's steps are worked out only
    when a search gets there.
    """

    def __init__(
        self, cfgs: dict[ir.Function, Cfg], aliases: Aliases, faults: Faults, leaks: bool
    ) -> None:
        self._cfgs, self._aliases = cfgs, aliases
        hidden = {
            step: step.hidden or function.synthetic
            for function, step in aliases.steps
            if isinstance(step, ir.Branch)
        }
        branches = sorted(hidden, key=hidden.__getitem__)
        self._first_side = {branch: 2 * index for index, branch in enumerate(branches)}
        self.branch_count = 2 * len(branches)
        self.branches = (1 << self.branch_count - 2 * sum(hidden.values())) - 1 << _FIRST_SIDE
        """The user's own. Sides of hidden branches are numbered after these, and are no goals."""
        self.bugs = Bugs(_FIRST_SIDE + self.branch_count)
        made = (pair for pair in aliases.steps if leaks and pair[1] in aliases.storage_of)
        blocks = (pair for pair in made if aliases.storage_of[pair[1]].area == "heap")
        self._leaks = [self._blamed("memory-leak", function, step) for function, step in blocks]
        """A leak is blamed on its allocation, but shows when the program exits."""
        self._own: dict[Step, list[int]] = {}
        """The positions of a step's goals, if it has any."""
        self._function_of = {step: function for function, step in aliases.steps}
        for function, step in aliases.steps:
            if own := self._bugs_of(function, step, faults.all_of(step)):
                self._own[step] = own
        for block in (block for function in cfgs for block in function.blocks):
            match last := block.terminator:
                case ir.Unreachable() if not self._never_gets_past(block):
                    self._own.setdefault(last, []).append(self._position("crash", last.at))
                case ir.Branch() if not hidden[last]:
                    first = _FIRST_SIDE + self._first_side[last]
                    self._own.setdefault(last, []).extend((first, first + 1))
        self._on_entry: dict[ir.Function, int] = {}
        self._walked = Memo(self._walk)
        self.behind = Lazy(self._function_of, self._behind)
        """What a run can reach from a step, the step's own goals included."""
        calls = [step for step in self._function_of if isinstance(step, ir.Call)]
        self.after = Lazy(calls, self._after)
        """The same for a call, from where it returns."""

    def side(self, branch: ir.Branch, taken: bool) -> int:
        """The number of one side of a branch, from 0 to `branch_count`."""
        return self._first_side[branch] + (not taken)

    @staticmethod
    def of_side(number: int) -> int:
        return 1 << _FIRST_SIDE + number

    def behind_side(self, branch: ir.Branch, taken: bool) -> int:
        block = branch.then if taken else branch.otherwise
        own = self.of_side(self.side(branch, taken)) & self.branches
        return own | self.behind[steps_of(block)[0]]

    def bug(self, kind: str, at: Position) -> int:
        """A fault that no step was expected to have, such as a signal, gets its bit late."""
        return 1 << self._position(kind, at)

    def violation(self, check: ir.Check) -> int:
        return self.bug(_kind_of(check), check.at)

    def _position(self, kind: str, at: Position) -> int:
        return self.bugs.position((kind, at.file, at.line))

    def _blamed(self, kind: str, function: ir.Function, step: Step) -> int:
        """Which bug a fault in a synthetic function is depends on the caller."""
        is_placed = function.placed or not function.synthetic
        return self._position(kind, step.at) if is_placed else _UNFORESEEN

    def _bugs_of(self, function: ir.Function, step: Step, kinds: tuple[str, ...]) -> list[int]:
        if isinstance(step, ir.Check) and step.rule:
            return [self._position(_kind_of(step), step.at)]
        own = [self._blamed(kind, function, step) for kind in kinds] if kinds else []
        if effects := self._aliases.effects.get(step):
            own += [_UNFORESEEN] * (effects.role in ("unknown", "blocked"))
            own += self._leaks * effects.finds_leaks
        return [*own, _UNFORESEEN] if isinstance(step, ir.Refuse) else own

    def _gather(self) -> None:
        """Every block can be reached from its function's entry, so functions that call each other
        have the same goals."""
        for part in self._aliases.components:
            steps = (step for function in part for step in steps_in(function))
            own = bit_set(goal for step in steps for goal in self._own.get(step, ()))
            inner = (self._on_entry.get(f, 0) for each in part for f in self._aliases.calls[each])
            self._on_entry |= dict.fromkeys(part, own | union(inner))

    def _walk(self, function: ir.Function) -> dict[Step, tuple[int, int]]:
        """For each step, the goals behind it and those after it."""
        if not self._on_entry:
            self._gather()
        own, found = {}, {}
        for step in steps_in(function):
            own[step] = union(1 << goal for goal in self._own.get(step, ()))
            for callee in self._aliases.callees(step):
                own[step] |= self._on_entry[callee]

        def before(block: ir.Block, goals: int) -> int:
            if isinstance(block.terminator, ir.Return):
                goals = RETURNS
            for step in reversed(steps_of(block)):
                after, goals = goals, goals | own[step] if own[step] else goals
                found[step] = goals, after
            return goals

        self._cfgs[function].backwards(before)
        return found

    def _behind(self, step: Step) -> int:
        return self._walked[self._function_of[step]][step][0]

    def _after(self, call: ir.Call) -> int:
        return self._walked[self._function_of[call]][call][1]

    def _never_gets_past(self, block: ir.Block) -> bool:
        """Whether the block ends in a call that cannot return, whatever its declaration says."""
        match block.instructions[-1:]:
            case [ir.Call() as call] if effects := self._aliases.effects.get(call):
                return effects.exits or effects.raises is not None
            case [ir.Call(callee=ir.Address(symbol=ir.Function() as callee))]:
                return not any(isinstance(step, ir.Return) for step in steps_in(callee))
        return False


def _kind_of(check: ir.Check) -> str:
    """Each rule is a kind of its own."""
    return f"{check.kind}: {check.rule}"
