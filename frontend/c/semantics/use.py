"""One call of a built-in function, with shorthands for building its expansion."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from merger.frontend.c.semantics import declarators, expressions, operators, tree, types
from merger.frontend.c.semantics.scope import Scope
from merger.frontend.c.semantics.tree import Expression, Number
from merger.frontend.c.semantics.types import INT, Type
from merger.frontend.c.syntax.nodes import ast
from merger.frontend.c.syntax.tokens import Span


class Use(NamedTuple):
    scope: Scope
    arguments: list[ast.Node]
    span: Span

    def value(self, index: int) -> Expression:
        return operators.rvalue(expressions.check(self.scope, self.arguments[index]))

    def type(self, index: int) -> Type:
        if not isinstance(self.arguments[index], ast.Typename):
            raise self.span.error("a type is needed as an argument here")
        return declarators.declared_type(self.scope, self.arguments[index], self.span)

    def number(self, value: int, type_: Type = INT) -> Expression:
        return Number(type_, self.span, value)

    def binary(self, operator: str, left: Expression, right: Expression | int) -> Expression:
        operand = self.number(right) if isinstance(right, int) else right
        return operators.binary(operator, left, operand, self.span)

    def let(self, bound: Expression, body: Callable[[Expression], Expression]) -> Expression:
        return operators.let(bound, body, self.span)

    def discard(self, effects: list[Expression]) -> Expression:
        nothing = operators.cast(self.number(0), types.VOID, self.span)
        return tree.Comma(types.VOID, self.span, effects, nothing)

    def call(self, name: str, arguments: list[Expression]) -> Expression:
        """Of `__builtin_NAME` in the prelude."""
        symbol = self.scope.unit.find(f"__builtin_{name}")
        assert isinstance(symbol, tree.Static), "the prelude declares it"
        return expressions.call(tree.Name(symbol.type, self.span, symbol), arguments, self.span)


Builtins = dict[str, tuple[int, Callable[[Use], Expression]]]
"""For each name, the least number of arguments, and the expansion."""
