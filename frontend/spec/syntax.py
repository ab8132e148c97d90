"""What a specification says, once it is parsed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from merger.frontend.source import Position

RESULT = -1
"""The place of a call's result. An argument's place is its index."""
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
TEMPORAL = ("previously", "once", "historically", "since")


@dataclass(frozen=True, eq=False)
class Node:
    """A part of a condition, a formula or a regular expression.

    A leaf's operator is `literal`, `place`, `event` or `any`, and `value` says which one it is.
    The `value` of `repeat` is the least and the greatest count, or None for no limit.
    """

    at: Position
    operator: str
    operands: tuple[Node, ...] = ()
    value: Any = None

    @property
    def is_plain_equality(self) -> bool:
        """Such a comparison takes any values. All others take only numbers."""
        return self.operator in ("==", "!=") and not any(n.operands for n in self.operands)

    def walk(self) -> Iterator[Node]:
        """Operands come before their operator."""
        for operand in self.operands:
            yield from operand.walk()
        yield self

    def values(self, operator: str) -> list[Any]:
        return list(dict.fromkeys(n.value for n in self.walk() if n.operator == operator))


@dataclass(frozen=True, eq=False)
class Pattern:
    """One way for `event` to happen: a call of `function`, or its return."""

    at: Position
    event: str
    function: str
    returning: bool
    count: int
    """Of the arguments that it lists. If it is `open_ended`, more may follow."""
    open_ended: bool
    places: Mapping[str, int] = field(default_factory=dict)
    condition: Node | None = None

    def misfit(self, parameters: int) -> str | None:
        """What is wrong with the pattern, for a function with so many named parameters."""
        if self.count == parameters or (self.open_ended and self.count < parameters):
            return None
        has = f"{self.function} has {parameters} named parameter{'s' * (parameters != 1)}"
        advice = "write _ for one that does not matter, and ... for all the rest"
        return f"{has}, and the pattern lists {self.count}; {advice}"


@dataclass(frozen=True)
class Clause:
    demand: str  # always, never, at end, expect, forbid or watch
    body: Node


@dataclass(frozen=True)
class Rule:
    """`patterns` are those of the events that its clauses mention."""

    at: Position
    name: str
    handle: str | None
    clauses: tuple[Clause, ...]
    patterns: tuple[Pattern, ...]
