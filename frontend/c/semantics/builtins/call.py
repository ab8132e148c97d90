"""One call of a built-in function, with shorthands for building its expansion."""

from __future__ import annotations

from collections.abc import Callable

from merger.frontend.c.semantics import declarators, operators, tree, types
from merger.frontend.c.semantics.scope import Scope
from merger.frontend.c.semantics.tree import Expression, Number
from merger.frontend.c.semantics.types import INT, Type
from merger.frontend.c.syntax.nodes import ast
from merger.frontend.c.syntax.tokens import Span


class Call(tree.Bindings):
    def __init__(self, scope: Scope, arguments: list[ast.Node], span: Span) -> None:
        super().__init__()
        self.scope, self.arguments, self.span = scope, arguments, span

    def value(self, index: int) -> Expression:
        return self.scope.value(self.arguments[index])

    def type(self, index: int) -> Type:
        if not isinstance(self.arguments[index], ast.Typename):
            raise self.span.error("a type is needed as an argument here")
        return declarators.declared_type(self.scope, self.arguments[index], self.span)

    def once(self, value: Expression) -> Expression:
        """It is evaluated ahead of the expansion, however often that uses it."""
        return self.bind(value, self.span)

    def number(self, value: int, type_: Type = INT) -> Expression:
        return Number(type_, self.span, value)

    def binary(self, operator: str, left: Expression, right: Expression | int) -> Expression:
        operand = self.number(right) if isinstance(right, int) else right
        return operators.binary(operator, left, operand, self.span)

    def cast(self, value: Expression, type_: Type) -> Expression:
        return operators.cast(value, type_, self.span)

    def at(self, pointer: Expression) -> Expression:
        return operators.dereference(pointer, self.span)

    def store(self, pointer: Expression, value: Expression) -> Expression:
        return operators.assign(self.at(pointer), value, self.span)

    def discard(self, *effects: Expression) -> Expression:
        nothing = self.cast(self.number(0), types.VOID)
        return tree.Comma(types.VOID, self.span, list(effects), nothing)

    def prelude(self, name: str, *arguments: Expression) -> Expression:
        return self.scope.call_builtin(name, list(arguments), self.span)


Builtins = dict[str, tuple[int, Callable[[Call], Expression]]]
"""For each name, the least number of arguments, and the expansion."""
