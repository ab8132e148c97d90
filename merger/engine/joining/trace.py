"""Takes the steps of a way, by the same calls as a trace takes those of one run.

There is no run to look at. So where a step asks what holds on this run, the way forks, and the step
is interpreted again for the other case. What a run alone could tell is a side exit.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NoReturn, Protocol, TypeVar

from merger.engine import tuning
from merger.engine.cells import Aim, Cell, Input, Preference
from merger.engine.goals import Goals
from merger.engine.joining.closing import Closing
from merger.engine.joining.region import PAST_BOUNDS, End, Exit, Hazard, Region
from merger.engine.joining.ways import Layer, Way, joined
from merger.engine.trace import PathEnded, Trace
from merger.solver.backend import Answer, NoModel
from merger.terms import operators as op
from merger.terms.spans import arms, signed_span
from merger.terms.term import BOOL, FALSE, INT, TRUE, Term, constant

T = TypeVar("T")
MAY_BE_CONCRETE = "a value may have been concrete on each of the paths that were joined"
_ENDLESS = "the rounds of a loop have no bound"


class Effort(Protocol):
    def step(self) -> None:
        """Others may work meanwhile."""

    def ask_briefly(self, goal: Term) -> Answer: ...


class Entry(Protocol):
    """The state of a path that has come to a region."""

    def held(self, cell: Cell) -> Term: ...

    def stand_in(self, term: Term) -> Term:
        """For one of the path's own terms, which a way cannot hold."""


@dataclass
class Rounds:
    """Of a loop since it was entered. `weight` of them count as one towards the bound."""

    loop: Hashable
    is_carried: Callable[[Cell], bool]
    weight: int = 1
    can_close: bool = True
    """Whether every round begins at one place."""
    born: Collection[Cell] = ()
    """Cells that a later round can reach only through others, if this one has made them."""
    count: int = 0
    plain: int = 0
    began: int = 0
    earlier: object = None
    layer: Layer | None = None
    closing: Closing | None = None


class Joined(Trace):
    """A target sets `step`, and has `each` call its interpreter. A loop or a recursion whose end
    depends on input is followed for up to `bound` rounds. Without an `entry`, the region begins
    with the program. `way` is the first one."""

    def __init__(
        self, goals: Goals, effort: Effort, bound: int, arrays: str, entry: Entry | None = None
    ) -> None:
        self._goals, self._effort, self._bound, self.entry = goals, effort, bound, entry
        self.region, self.way = Region(), Way()
        if entry:
            shares = self.region.shares
            self.way.first = cache(lambda cell: entry.held(cell) if shares(cell) else cell.initial)
        self.seed, self.arrays = None, arrays
        self._script: Sequence[bool] = ()
        """The answers that the step got before its way forked."""
        self._answers: list[bool] = []
        self._learnt: dict[Term, None] = {}
        """Until the step is over, so that it reads the same terms when it is interpreted again."""
        self._others: list[tuple[Way, list[bool]]] = []
        self._has_assigned = False
        self._drawn = []
        self._reached: dict[Hashable, int] = {}
        """For each loop, the most rounds that the solver has found possible."""
        self._failed_proofs = self._rounds = self._cases = 0
        self._compared: dict[int, int] = {}
        """For each constant, how many rounds of any loop had begun when it was last compared."""

    def each(self, way: Way, interpret: Callable[[], T]) -> list[tuple[Way, T]]:
        """The ways that get past a step, each with what `interpret` has returned."""
        results, self._script, alive = [], (), self.region.alive
        self._cases = 0
        while True:
            self._effort.step()
            self._cases += 1
            self.way, self._answers, self._learnt, self._has_assigned = way, [], {}, False
            try:
                result = interpret()
                if all(map(way.learn, self._learnt)):
                    results.append((way, result))
            except PathEnded:
                pass
            if self._drawn:  # a step goes on filling them in, so each case has its own
                self.region.inputs += ((op.and_(alive, way.guard), item) for item in self._drawn)
                self._drawn = []
            if not self._others:
                return results
            way, self._script = self._others.pop()

    def join(self, ways: Sequence[Way], is_dead: Callable[[Cell], bool]) -> Way:
        return joined(ways, is_dead, self.region.born)

    @property
    def _is_repeating(self) -> bool:
        """Then the region already has what the step says."""
        return len(self._answers) < len(self._script)

    @property
    def _here(self) -> Term:
        return op.and_(self.region.alive, self.way.guard)

    def _decided(self, condition: Term) -> Term:
        condition = self.way.decided(condition)
        if condition in self._learnt:
            return TRUE
        return FALSE if self._learnt and op.not_(condition) in self._learnt else condition

    # State

    @property
    def inputs(self) -> list[Input]:
        return []

    def read(self, cell: Cell) -> Term:
        return self.way.read(cell)

    def assign(self, cell: Cell, term: Term) -> None:
        self._has_assigned = True
        self.way.assign(cell, term)

    bind = assign

    def input(self, item: Input, values: Iterable[int]) -> None:
        self._drawn.append(item)

    def input_where(self, condition: Term, item: Input) -> None:
        """Between steps: the paths on which `condition` holds draw an input."""
        self.region.inputs.append((self._and(condition), item))

    def value(self, term: Term) -> int:
        """Forks for each value that the term can have, if those are few."""
        if term.is_constant:
            return term.low
        if term.sort == BOOL:
            return self.choose(term)
        if not (values := few_values(term)):
            self.abandon("a value is needed that only a run would have")
        for value in values[:-1]:
            if self.choose(op.equal(term, constant(value, term.sort))):
                return value
        self._learnt[self.way.decided(op.equal(term, constant(values[-1], term.sort)))] = None
        return values[-1]

    def is_concrete(self, term: Term) -> bool:
        """A choice that a join has made is concrete on each of its paths."""
        if _always_holds_input(term, {}):
            return False
        if self.entry and not term.is_constant:
            self.abandon(MAY_BE_CONCRETE)
        self.value(term)
        return True

    # Control

    def choose(self, condition: Term) -> bool:
        if (condition := self._decided(condition)).is_constant:
            return condition is TRUE
        if self._is_repeating:
            holds = self._script[len(self._answers)]
        elif self._cases > tuning.MOST_CASES:
            self.abandon("a step has too many cases")
        elif self._has_assigned:
            self.abandon("a step depends on a value after it has begun to assign")
        else:
            holds = True
            self._others.append((self.way.fork(condition), [*self._answers, False]))
        self._answers.append(holds)
        self._learnt[condition if holds else op.not_(condition)] = None
        return holds

    def compares(self, *terms: Term) -> None:
        """Only a hint, for the ranges that close a loop."""
        for term in terms:
            if term.is_constant and BOOL < term.sort <= INT:
                self._compared[signed_span(term)[0]] = self._rounds

    def took(self, location: Hashable, goal: int, is_watched: bool) -> None:
        """The way has entered a branch. A run tells of those that are watched."""
        if is_watched:
            self.region.decisions.append((self._here, location))
        if self._answers:
            self.region.joined[location] = None
        if goal and self._goals.is_open(goal):
            self.region.branches[goal][self._here] = None

    def require(self, condition: Term) -> None:
        pass

    def aim(self, where: Term, aim: Aim) -> None:
        pass

    def guide(self, distance: int) -> None:
        pass

    def proves(self, condition: Term) -> bool:
        if (condition := self._decided(condition)).is_constant:
            return condition is TRUE
        if self._is_repeating:
            holds = self._script[len(self._answers)]
        else:
            is_worth_it = self._failed_proofs < tuning.MOST_FAILED_PROOFS
            holds = is_worth_it and not self._may_hold(op.not_(condition))
            self._failed_proofs += not holds
        self._answers.append(holds)
        return holds

    def assume(self, condition: Term, is_stated: bool = False) -> None:
        is_false, condition = condition is FALSE, self._decided(condition)
        if not self._is_repeating:
            place = self.region.assumptions[self.step.where]
            place.is_stated |= is_stated
            place.is_false &= is_false
            place.met.append(self._and(condition))
            place.broken.append(self._and(op.not_(condition)))
        self._end_unless(condition, End("dropped"))

    def restrict(self, condition: Term, reason: str) -> None:
        if not self.choose(condition):
            self.abandon(reason)

    def hazard(self, fault: Term, bug: int, preferences: Sequence[Preference] = ()) -> None:
        if (fault := self._decided(fault)) is not FALSE:
            self._note(fault, bug, preferences)
            self._end_unless(op.not_(fault), End("failed", bug))

    def warn(self, fault: Term, bug: int, preferences: Sequence[Preference] = ()) -> None:
        if self._goals.is_checked(bug) and (fault := self._decided(fault)) is not FALSE:
            self._note(fault, bug, preferences)

    def _note(self, fault: Term, bug: int, preferences: Sequence[Preference]) -> None:
        if self._goals.is_open(bug) and not self._is_repeating:
            self.region.hazards[bug].append(Hazard(op.and_(self._here, fault), preferences))

    def _end_unless(self, condition: Term, end: End) -> None:
        if condition is TRUE:
            return
        if not self._is_repeating:
            ending, region = op.and_(self.way.guard, op.not_(condition)), self.region
            region.end(ending, end)
            if condition is not FALSE:
                region.alive = op.and_(region.alive, op.not_(ending))
        if condition is FALSE:
            raise PathEnded
        self._learnt[condition] = None

    def goes_round(self, way: Way, rounds: Rounds) -> bool:
        """Whether to follow a way into one more round of a loop. Only those rounds count in which
        it has forked."""
        self.way = way
        self._effort.step()
        self._rounds += 1
        rounds.began = rounds.began or self._rounds
        if rounds.closing:
            holds = rounds.closing.holds(
                way, lambda case: self._effort.ask_briefly(self._and(case))
            )
            if holds is None or (not holds and rounds.closing.rounds > tuning.MOST_WIDENINGS):
                self._leave(_ENDLESS, is_bound=True)
                return False
            return not holds
        if rounds.layer is way.layer:
            return self._gets_on(rounds)
        rounds.layer, rounds.count = way.layer, rounds.count + 1
        count, rest = divmod(rounds.count, rounds.weight)
        if rest or count < self._bound:
            return bool(rest) or self._may_get_so_far(rounds.loop, count)
        if not self._may_get_so_far(rounds.loop, count):
            return False
        if not rounds.can_close or self.entry:  # what follows needs the exact state
            self._leave(_ENDLESS, is_bound=True)
            return False
        self._go_past_bound()
        compared = [value for value, when in self._compared.items() if when >= rounds.began]
        rounds.closing = Closing(way, rounds.is_carried, rounds.born, compared)
        return True

    def _gets_on(self, rounds: Rounds) -> bool:
        """For a round without a fork. Such a loop is long, endless or out of reach."""
        rounds.plain += 1
        if rounds.plain < tuning.FIRST_ASKED_PLAIN_ROUND:
            return True
        if rounds.plain.bit_count() == 1:
            rounds.earlier = self.way.held.copy()
            return self.way.guard is TRUE or self._may_get_so_far((rounds.loop,), rounds.plain)
        if (rounds.plain - 2).bit_count() == 1 and self.way.held == rounds.earlier:
            self._leave("a loop does not end")
            return False
        return True

    def goes_deeper(self, way: Way, function: Hashable, depth: int) -> bool:
        """Whether to follow a way into a function that has been entered so often."""
        self.way = way
        if way.guard is TRUE:
            return True
        may_go = self._may_get_so_far(function, depth)
        if may_go and depth >= self._bound:
            self._leave("the depth of a recursion has no bound", is_bound=True)
        return may_go and depth < self._bound

    def _may_get_so_far(self, loop: Hashable, count: int) -> bool:
        is_due = count >= tuning.FIRST_ASKED_ROUND and count.bit_count() == 1
        if is_due and count > self._reached.get(loop, 0):
            if not self._may_hold(TRUE):
                return False
            self._reached[loop] = count
        return True

    def _go_past_bound(self) -> None:
        region, is_cut = self.region, op.and_(self.way.guard, op.not_(PAST_BOUNDS))
        region.end(is_cut, End("left"))
        region.alive, region.has_bounds = op.and_(region.alive, op.not_(is_cut)), True

    def _may_hold(self, condition: Term) -> bool:
        return self._effort.ask_briefly(self._and(condition)) is not NoModel.UNSATISFIABLE

    def _and(self, condition: Term) -> Term:
        return op.and_(self._here, condition)

    def tick(self) -> None:
        self._effort.step()

    pace = tick

    def checkpoint(self, count: int) -> None:
        self._effort.step()

    # Ends

    def complete(self) -> NoReturn:
        self.region.end(self.way.guard, End("ended"))
        raise PathEnded

    def arrive(self, results: dict[Cell, Term]) -> None:
        """The way is at the region's outlet."""
        self.region.passes = self.region.end(self.way.guard, End("passed"))
        self.region.results = results

    def gap(self, reason: str) -> NoReturn:
        self._leave(reason)
        raise PathEnded

    abandon = gap

    def distrust(self) -> NoReturn:
        self.gap("a step depends on state that no cell holds")

    def diverge(self) -> NoReturn:
        self.gap("a step needs a run")

    def _leave(self, reason: str, is_bound: bool = False) -> None:
        leaving = self.region.end(self.way.guard, End("left"))
        way_out = Exit(f"{self.step.where}: {reason}", self.step.goals, is_bound)
        self.region.exits[way_out].append(leaving)


def _always_holds_input(term: Term, known: dict[Term, bool]) -> bool:
    if term not in known:
        parts = term.args[1:] if term.op == "ite" else term.args
        hold = (_always_holds_input(part, known) for part in parts)
        known[term] = term.op == "symbol" or (all(hold) if term.op == "ite" else any(hold))
    return known[term]


def few_values(term: Term) -> list[int]:
    """All that it can have, or none if there may be many."""
    values = dict.fromkeys(arms(term))
    if None in values:
        is_few = term.high - term.low < tuning.MOST_FORKED_VALUES
        return list(range(term.low, term.high + 1)) if is_few else []
    possible = [value for value in values if value is not None and term.low <= value <= term.high]
    return possible if len(possible) <= tuning.MOST_FORKED_OBJECTS else []
