"""What searches have covered and how they came to a finding, as places in the source."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from merger.findings.finding import Turn

_FIRST_TURNS, _LAST_TURNS = 24, 75
_MOST_CHARS = 80


@dataclass(frozen=True)
class Place:
    """One branch. `side` says whether the condition holds on it."""

    file: str
    line: int
    column: int
    function: str
    side: bool
    covered: bool
    number: int
    """As in `Branches.taken`. The sides of one decision differ only in the lowest bit."""


@dataclass(frozen=True)
class Routine:
    """A function, with those of its lines that are known to have run, and known not to."""

    file: str
    line: int
    name: str
    entered: bool
    ran: frozenset[int]
    missed: frozenset[int]


@dataclass(frozen=True)
class Survey:
    places: tuple[Place, ...] = ()
    routines: tuple[Routine, ...] = ()

    def __or__(self, other: Survey) -> Survey:
        """What either has covered is covered."""
        every = sorted((*self.places, *other.places), key=lambda place: place.covered)
        places = {place.number: place for place in every}
        routines: dict[tuple[str, int, str], Routine] = {}
        for routine in (*self.routines, *other.routines):
            key = routine.file, routine.line, routine.name
            known = routines.get(key, routine)
            ran = known.ran | routine.ran
            routines[key] = replace(
                routine,
                entered=known.entered or routine.entered,
                ran=ran,
                missed=(known.missed & routine.missed) - ran,
            )
        return Survey(
            tuple(places[number] for number in sorted(places)),
            tuple(routines[key] for key in sorted(routines)),
        )


def path_of(branches: Sequence[int], turn: Callable[[int], Turn]) -> tuple[Turn, ...]:
    """In a long path, one turn stands for the middle."""
    middle = len(branches) - _FIRST_TURNS - _LAST_TURNS
    if middle <= 1:
        return tuple(map(turn, branches))
    gap = replace(turn(branches[_FIRST_TURNS]), words=f"{middle:,} decisions are left out here")
    return *map(turn, branches[:_FIRST_TURNS]), gap, *map(turn, branches[-_LAST_TURNS:])


def quoted(source: str) -> str:
    text = " ".join(map(str.strip, source.splitlines()))
    return f"`{text}`" if len(text) <= _MOST_CHARS else f"`{text[: _MOST_CHARS - 3]}...`"


def truth(condition: str, holds: bool) -> str:
    return f"{quoted(condition)} is {'true' if holds else 'false'}"
