"""Immutable values as the models see them, and what a model may ask of the path."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from merger.terms.term import Term


@dataclass(frozen=True, slots=True)
class Int:
    term: Term


@dataclass(frozen=True, slots=True)
class Bool:
    term: Term


@dataclass(frozen=True, slots=True)
class Float:
    term: Term


@dataclass(frozen=True, slots=True)
class Text:
    """A str, or bytes if `binary`. Its length is fixed on each path; each character is an INT."""

    chars: tuple[Term, ...]
    binary: bool = False


@dataclass(frozen=True, slots=True)
class Slice:
    start: Pure
    stop: Pure
    step: Pure


Pure = Int | Bool | Float | Text | Slice | tuple["Pure", ...] | list["Pure"] | None


class Unmodelled(Exception):
    """The model does not cover these operands. The operation's real result is used instead."""


class Raised(Exception):
    """The operation raises on this run."""

    def __init__(self, error: type[BaseException]) -> None:
        self.error = error


class Path(Protocol):
    """A model's terms must be right in every state that gives the same answers here. So it never
    looks at a term's value, and uses only bounds that a term has or that `bounds` gave."""

    def decide(self, condition: Term) -> bool:
        """Whether `condition` holds on this run. The other case becomes a path of its own."""

    def fails(self, condition: Term, error: type[BaseException]) -> None:
        """The operation raises `error` if `condition` holds. Returns if it does not on this run."""

    def concrete(self, term: Term) -> int:
        """The value of an INT. Each other value becomes a path, the nearest to zero first."""

    def bounds(self, term: Term) -> tuple[int | None, int | None]:
        """Limits that an INT keeps to on this path. A character always has both."""


Model = Callable[..., Pure]
"""Takes the path, then the operation's own arguments, with `self` first for a method."""
