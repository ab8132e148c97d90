"""Control for joined paths: one way goes on, and the others wait for their turn or for a join.

A way that ends, or that jumps somewhere, raises `PathEnded`. Whatever the models or the operations
here do not cover raises `Unmodelled`, and becomes a side exit.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn, TypeVar

from merger.engine import tuning
from merger.engine.joining.trace import Joined, Rounds
from merger.engine.joining.ways import Way
from merger.engine.trace import PathEnded
from merger.python.joining.things import Class, Error, Native
from merger.python.joining.values import NONE, UNBOUND, VOID, Mixed, Place, Single, Value
from merger.python.joining.world import World
from merger.python.pure import Raised, Unmodelled
from merger.terms import integers
from merger.terms.integers import number
from merger.terms.term import FALSE, TRUE, Term

T = TypeVar("T")
Invoke = Callable[[Value, Sequence[Value], Mapping[str, Value]], Value]
_UNMODELLED = "joining does not describe this operation"


class Jump(NamedTuple):
    """`how` is "next" for a way that has simply come to the end."""

    how: str
    way: Way
    value: Value = NONE


@dataclass(frozen=True)
class Reporting:
    """How the target names what is found. A file is given by its index."""

    bug: Callable[[str, int, int], int]
    place: Callable[[tuple[int, int] | None], str]
    branch: Callable[[int], int]
    report_raises: bool


class Flow:
    """It is also the `Path` of the models, and the trace's step."""

    goals, resume = -1, None

    def __init__(self, trace: Joined, world: World, reporting: Reporting) -> None:
        self.trace, self.world, self.reporting = trace, world, reporting
        trace.step = self
        self.invoke: Invoke
        self.blame: tuple[int, int] | None = None
        """The innermost file and line in the target's own code."""
        self.is_own = False
        """Whether the present operation is in the target's own code."""
        self.handlers = 0
        """How many `try` statements are open."""
        self._jumps: list[Jump] = []

    @property
    def where(self) -> str:
        return self.reporting.place(self.blame)

    def read(self, place: Place) -> Value:
        return place.read(self.trace.way)

    def write(self, place: Place, value: Value) -> None:
        place.write(self.trace.way, value)

    def forget(self, place: Place) -> None:
        self.trace.way.forget(place.cells())

    def call(self, function: Value, *given: Value) -> Value:
        return self.invoke(function, given, {})

    def replaced(self, name: str, *given: Value) -> Value:
        return self.call(self.world.replacement(name), *given)

    # Forks and joins

    def split(self, ask: Callable[[], T]) -> list[tuple[Way, T]]:
        """`ask` is a step: it may fork, and then assign. The ways that raise are left out."""

        def asked() -> T | Raised:
            try:
                return ask()
            except Raised as raised:
                return raised
            except Unmodelled:
                self.trace.abandon(_UNMODELLED)

        answers = []
        for way, answer in self.trace.each(self.trace.way, asked):
            if isinstance(answer, Raised):
                self.attempt(way, self.throw, self.error(answer.error))
            else:
                answers.append((way, answer))
        return answers

    def attempt(self, way: Way, do: Callable[..., Value | None], *given: Any) -> list[Jump]:
        """The way and the value with which `do` comes to its end, if it does."""
        self.trace.way, place = way, (self.blame, self.is_own)
        try:
            try:
                value = do(*given)
            except Unmodelled:
                self.trace.abandon(_UNMODELLED)
        except PathEnded:
            return []
        finally:
            self.blame, self.is_own = place
        return [Jump("next", self.trace.way, value or NONE)]

    def each(self, ask: Callable[[], T], then: Callable[[T], Value | None]) -> Value:
        return self.join(
            [end for way, it in self.split(ask) for end in self.attempt(way, then, it)]
        )

    def step(self, ask: Callable[[], Value | None]) -> Value:
        return self.join([Jump("next", way, value or NONE) for way, value in self.split(ask)])

    def on(self, then: Callable[..., Value | None], *values: Value) -> Value:
        """Calls `then` for each way that the kinds of the values can be."""
        if not any(type(value) is Mixed or value is VOID for value in values):
            return then(*values) or NONE
        return self.each(lambda: list(map(self.single, values)), lambda singles: then(*singles))

    def join(self, ends: Sequence[Jump]) -> Value:
        if not ends:
            raise PathEnded
        self.trace.way, first = ends[0].way, ends[0].value
        if len(ends) == 1:
            return first
        result = Place(self.world.born, None, VOID)
        is_shared = all(end.value is first for end in ends)
        for end in () if is_shared else ends:
            result.write(end.way, end.value)
        self.trace.way = self.trace.join([end.way for end in ends], lambda cell: False)
        value = first if is_shared else self.read(result)
        self.forget(result)
        return value

    def bound(self, value: Value) -> Value:
        """What a variable holds, on the paths on which it has a value."""
        if value is UNBOUND or (isinstance(value, Mixed) and UNBOUND.kind in value.cases):
            return self.on(_if_bound, value)
        return value

    # Jumps

    def jump(self, how: str, value: Value = NONE) -> NoReturn:
        self._jumps.append(Jump(how, self.trace.way, value))
        raise PathEnded

    def catch(self, do: Callable[[], Value | None], wanted: Callable[[Jump], bool]) -> list[Jump]:
        """The ways that get to the end of `do`, and those of its jumps that are `wanted`."""
        before = len(self._jumps)
        caught = self.attempt(self.trace.way, do)
        new, self._jumps[before:] = self._jumps[before:], []
        for jump in new:
            (caught if wanted(jump) else self._jumps).append(jump)
        return caught

    def repeat(self, loop: Hashable, weight: int, do: Callable[[], Value | None]) -> list[Jump]:
        """`do` is a round. Returns the ways that leave by "break" or by "end"."""
        rounds, left = (
            Rounds(loop, lambda cell: cell not in self.world.origins, weight),
            list[Jump](),
        )
        while self.trace.goes_round(self.trace.way, rounds):
            again = []
            for jump in self.catch(do, lambda jump: jump.how in ("continue", "break", "end")):
                if jump.how in ("next", "continue"):
                    again.append(jump._replace(value=NONE))
                else:
                    left.append(jump)
            if not again:
                break
            self.join(again)
        return left

    # Exceptions

    def error(self, cls: type[BaseException]) -> Error:
        return Error(self.world.native_class(cls), self.blame)

    def is_a(self, cls: Class | Native, name: str) -> bool:
        return self.world.native(name) in cls.bases

    def throw(self, error: Error) -> NoReturn:
        if self.handlers or self.is_a(error.cls, "StopIteration"):
            self.jump("raise", error)
        self.escape(error)

    def is_stop(self, jump: Jump) -> bool:
        error = jump.value
        return (
            jump.how == "raise"
            and isinstance(error, Error)
            and self.is_a(error.cls, "StopIteration")
        )

    def without_stop(self, do: Callable[[], None]) -> None:
        """For the inside of a generator, where StopIteration turns into another exception."""
        ends = self.catch(do, self.is_stop)
        for jump in ends:
            if jump.how == "raise":
                self.attempt(jump.way, self.trace.abandon, _UNMODELLED)
        self.join([jump for jump in ends if jump.how == "next"])

    def escape(self, error: Error) -> NoReturn:
        """The exception leaves the entry."""
        is_meant = error.is_meant and not self.is_a(error.cls, "AssertionError")
        if self.reporting.report_raises and self.is_a(error.cls, "SystemExit"):
            raise Unmodelled
        if not self.is_a(error.cls, "Exception") or (is_meant and not self.reporting.report_raises):
            self.trace.complete()
        if not error.blame:
            raise Unmodelled
        bug = self.reporting.bug(error.cls.name, *error.blame)
        self.trace.each(self.trace.way, lambda: self.trace.hazard(TRUE, bug))
        raise PathEnded

    # Within a step

    def single(self, value: Value) -> Single:
        if isinstance(value, Mixed):
            *leading, last = value.cases
            is_it = (
                kind for kind in leading if self.decide(integers.between(value.kind, kind, kind))
            )
            value = value.cases[next(is_it, last)]
        if value is VOID:
            raise Unmodelled
        return value

    def decide(self, condition: Term) -> bool:
        return self.trace.choose(condition)

    def fails(self, condition: Term, error: type[BaseException]) -> None:
        if condition is FALSE:
            return
        if self.blame and not self.handlers:
            self.trace.hazard(condition, self.reporting.bug(error.__name__, *self.blame))
        elif self.decide(condition):
            raise Raised(error)

    def concrete(self, term: Term) -> int:
        """By bisection. The values that are far from zero are a side exit."""
        most = tuning.MOST_FORKED_OBJECTS
        low, high = term.low, term.high
        if high - low > most:
            low, high = max(low, -tuning.MOST_FORKED_VALUES), min(high, tuning.MOST_FORKED_VALUES)
            if not self.decide(integers.between(term, low, high)):
                raise Unmodelled
        while low < high:
            middle = (low + high + 1) // 2
            is_below = self.decide(integers.less(term, number(middle)))
            low, high = (low, middle - 1) if is_below else (middle, high)
        return low

    def bounds(self, term: Term) -> tuple[int | None, int | None]:
        return integers.bounds(term)


def _if_bound(value: Single) -> Single:
    if value is UNBOUND:
        raise Unmodelled
    return value
