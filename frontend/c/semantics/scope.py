"""What is known at a point in a translation unit."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from merger.frontend.c.semantics import tree
from merger.frontend.c.semantics.types import Integer, Type
from merger.frontend.c.syntax.tokens import Span, UnsupportedError

if TYPE_CHECKING:
    from merger.frontend.c.semantics.unit import Unit

Symbol = tree.Local | tree.Static | tree.Number | Type
"""What an ordinary name means. A number is an enumerator, a type a typedef."""


@dataclass(eq=False, repr=False)
class OpenSwitch:
    type: Integer
    cases: list[tree.Case]
    default: tree.Label


@dataclass(eq=False, repr=False)
class Flow:
    """The function that is being read, up to the current statement.

    `undeclared` is the first refusal that kept a name from being declared.
    """

    body: tree.Body
    frame: tree.Frame
    statements: list[tree.Statement]
    labels: dict[str, tree.Label] = field(default_factory=dict)
    breaks: list[tree.Label] = field(default_factory=list)
    continues: list[tree.Label] = field(default_factory=list)
    switches: list[OpenSwitch] = field(default_factory=list)
    computed_goto: Span | None = None
    undeclared: UnsupportedError | None = None


@dataclass(eq=False, repr=False)
class Scope:
    """`lengths` collects the assignments that fix the sizes of variable-length array types, until
    the declaration or expression that contains the type takes them."""

    unit: Unit
    parent: Scope | None = None
    flow: Flow | None = None
    names: dict[str, Symbol] = field(default_factory=dict)
    tags: dict[str, Type] = field(default_factory=dict)
    labels: dict[str, tree.Label] = field(default_factory=dict)
    lengths: list[tree.Expression] = field(default_factory=list)

    def nested(self) -> Scope:
        return Scope(self.unit, self, self.flow)

    def find(self, name: str) -> Symbol | None:
        scope = self
        while scope.parent:
            if name in scope.names:
                return scope.names[name]
            scope = scope.parent
        return self.unit.find(name)

    def find_tag(self, name: str) -> Type | None:
        scope = self
        while scope.parent:
            if name in scope.tags:
                return scope.tags[name]
            scope = scope.parent
        return self.unit.find_tag(name)

    def in_function(self, span: Span) -> Flow:
        if self.flow is None:
            raise span.error("this is only allowed inside a function")
        return self.flow

    def take_lengths(self, since: int = 0) -> list[tree.Expression]:
        taken = self.lengths[since:]
        del self.lengths[since:]
        return taken
