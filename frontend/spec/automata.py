"""Compiles each rule to a minimal deterministic automaton."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from merger.frontend import limits
from merger.frontend.source import InputError, Position
from merger.frontend.spec.clauses import Letter, machine_of
from merger.frontend.spec.parser import parse
from merger.frontend.spec.syntax import Clause, Pattern, Rule

BROKEN, START = 0, 1
"""States. No event leads out of the first."""
MOST_STATES, MOST_TRANSITIONS, MOST_PATTERNS = 2000, 100_000, 6
"""Tables become C, and a row has an entry for each set of a function's patterns."""


class Point(NamedTuple):
    """Where events can happen: at the calls of a function, or at its returns."""

    function: str
    returning: bool


@dataclass(frozen=True)
class Table:
    """One rule's moves at one point. A set of its `patterns` is a number with a bit for each."""

    patterns: tuple[Pattern, ...]
    handles: tuple[int | None, ...]
    """The place of the handle in each pattern, or None if all handles share the pattern."""
    rows: tuple[tuple[int, ...], ...]
    """The next state, by state and by the set of patterns that match."""

    @property
    def places(self) -> list[int]:
        """Those of the values that matter."""
        conditions = (pattern.condition for pattern in self.patterns if pattern.condition)
        tested = {place for condition in conditions for place in condition.values("place")}
        return sorted(tested | {place for place in self.handles if place is not None})


@dataclass(frozen=True)
class Automaton:
    """`may_end` and `distances` are by state. A distance is the fewest events, the end of the run
    included, that can break the rule. Where none can, it is more than any other."""

    rule: Rule
    tables: Mapping[Point, Table]
    may_end: tuple[bool, ...]
    distances: tuple[int, ...]
    forgets: bool
    """Whether a handle needs no monitor while it has the state of those that were never seen."""

    @property
    def has_obligations(self) -> bool:
        return not all(self.may_end)


def load(path: str, in_c: bool) -> list[Automaton]:
    data = limits.read_file(path, limits.MANIFEST)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        lines = error.object[: error.start].decode().split("\n")
        at = Position(path, len(lines), len(lines[-1]) + 1)
        raise InputError("a specification must be UTF-8 text", at) from None
    return [automaton_of(rule) for rule in parse(text, path, in_c)]


def automaton_of(rule: Rule) -> Automaton:
    patterns: dict[Point, list[Pattern]] = {}
    for pattern in rule.patterns:
        found = patterns.setdefault(Point(pattern.function, pattern.returning), [])
        found.append(pattern)
        if len(found) > MOST_PATTERNS:
            problem = f"one rule can have at most {MOST_PATTERNS} such patterns"
            raise InputError(f"{problem} for {pattern.function}", pattern.at)
    columns = {point: _letters(found) for point, found in patterns.items()}
    letters = list(dict.fromkeys(letter for row in columns.values() for letter in row))
    clauses = [clause for clause in rule.clauses if clause.demand != "watch"]
    moves, may_end = _minimal(*_explored(rule, clauses, letters))
    distances = _distances(moves, may_end)
    if START not in distances:
        raise InputError("no sequence of events can break this rule", rule.at)
    for clause in clauses if clauses[1:] else ():
        if START not in _distances(*_explored(rule, [clause], letters)):
            raise InputError("no sequence of events can break this clause", clause.body.at)
    tables = {
        point: Table(
            tuple(found),
            tuple(pattern.places.get(rule.handle or "") for pattern in found),
            tuple(tuple(row[letter] for letter in columns[point]) for row in moves),
        )
        for point, found in patterns.items()
    }
    unseen = _states_of_unseen(tables.values()) if rule.handle else set()
    if BROKEN in unseen:
        problem = f"events that name no {rule.handle} can break this rule on their own"
        raise InputError(f"{problem}, even for a {rule.handle} that the program never has", rule.at)
    far = max(distances.values()) + 1
    return Automaton(
        rule,
        tables,
        tuple(may_end),
        tuple(distances.get(state, far) for state in range(len(moves))),
        all(may_end[state] for state in unseen),
    )


_Moves = list[dict[Letter, int]]


def _letters(patterns: Sequence[Pattern]) -> list[Letter]:
    return [
        frozenset(pattern.event for bit, pattern in enumerate(patterns) if matching >> bit & 1)
        for matching in range(1 << len(patterns))
    ]


def _explored(
    rule: Rule, clauses: Sequence[Clause], letters: Sequence[Letter]
) -> tuple[_Moves, list[bool]]:
    """The product of the clauses. The empty letter is a call that the rule does not see."""
    machines = list(map(machine_of, clauses))
    states: list[tuple[Any, ...]] = [(None,), tuple(machine.start for machine in machines)]
    numbers = {state: number for number, state in enumerate(states)}
    moves, may_end = [dict.fromkeys(letters, BROKEN)], [True]
    while len(moves) < len(states):
        if len(states) > MOST_STATES or len(states) * len(letters) > MOST_TRANSITIONS:
            most = f"{MOST_STATES:,} states or {MOST_TRANSITIONS:,} transitions"
            raise InputError(f"this rule needs more than {most}; split it up", rule.at)
        state, row = states[len(moves)], {}
        parts = list(zip(machines, state, strict=True))
        for letter in letters:
            after = tuple(m.step(part, letter) for m, part in parts) if letter else state
            row[letter] = BROKEN if None in after else numbers.setdefault(after, len(states))
            if row[letter] == len(states):
                states.append(after)
        moves.append(row)
        may_end.append(all(machine.may_end(part) for machine, part in parts))
    return moves, may_end


def _minimal(moves: _Moves, may_end: Sequence[bool]) -> tuple[_Moves, list[bool]]:
    """Moore's refinement. Classes are numbered as they come, so the first two keep their number."""

    def numbered(traits: Iterable[object]) -> list[int]:
        numbers: dict[object, int] = {}
        return [numbers.setdefault(trait, len(numbers)) for trait in traits]

    classes, before = numbered((state == BROKEN, ok) for state, ok in enumerate(may_end)), None
    while classes != before:
        before = classes
        rows = (tuple(map(before.__getitem__, row.values())) for row in moves)
        classes = numbered(zip(before, rows, strict=True))
    members = dict(zip(classes, range(len(moves)), strict=True)).values()
    kept = [{letter: classes[to] for letter, to in moves[state].items()} for state in members]
    return kept, [may_end[state] for state in members]


def _distances(moves: _Moves, may_end: Sequence[bool]) -> dict[int, int]:
    """Of the states from which the rule can still be broken."""
    sources: list[set[int]] = [set() for _ in moves]
    for state, row in enumerate(moves):
        for target in row.values():
            sources[target].add(state)
    nearest = sources[BROKEN] - {BROKEN} | {state for state, ok in enumerate(may_end) if not ok}
    distances, distance = dict[int, int](), 1
    while nearest:
        distances |= dict.fromkeys(nearest, distance)
        nearest = {source for state in nearest for source in sources[state]} - distances.keys()
        distance += 1
    return distances


def _states_of_unseen(tables: Iterable[Table]) -> set[int]:
    """Where the shared events alone can lead."""
    tables, found, pending = list(tables), {START}, [START]
    while pending:
        state = pending.pop()
        for table in tables:
            own = sum(1 << bit for bit, place in enumerate(table.handles) if place is not None)
            more = {to for hits, to in enumerate(table.rows[state]) if not hits & own} - found
            found |= more
            pending += more
    return found
