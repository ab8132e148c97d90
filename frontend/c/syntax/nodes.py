"""The syntax tree: pycparser's nodes, and ours for the GNU constructs that it lacks."""

from __future__ import annotations

from dataclasses import dataclass

from pycparser import c_ast as ast  # type: ignore[import-untyped]

from merger.frontend.c.syntax.tokens import Span

__all__ = ["ast"]  # lets the type checker take it from here


@dataclass(eq=False, repr=False, slots=True)
class Range(ast.Node):  # type: ignore[misc]
    """`low ... high`, in a case label or a designator. `high` is None for a single value."""

    low: ast.Node
    high: ast.Node | None
    coord: Span


@dataclass(eq=False, repr=False, slots=True)
class StatementExpression(ast.Node):  # type: ignore[misc]
    block: ast.Compound
    coord: Span


@dataclass(eq=False, repr=False, slots=True)
class LocalLabels(ast.Node):  # type: ignore[misc]
    names: list[str]
    coord: Span


@dataclass(eq=False, repr=False, slots=True)
class Refused(ast.Node):  # type: ignore[misc]
    """A construct that is parsed only so that the code around it can be used."""

    what: str
    coord: Span


@dataclass(eq=False, repr=False, slots=True)
class Barrier(ast.Node):  # type: ignore[misc]
    """Inline assembly that changes nothing. Its operands are still evaluated."""

    operands: list[ast.Node]
    coord: Span


@dataclass(eq=False, repr=False, slots=True)
class ComputedGoto(ast.Node):  # type: ignore[misc]
    target: ast.Node
    coord: Span


def innermost(declarator: ast.Node) -> ast.TypeDecl:
    while not isinstance(declarator, ast.TypeDecl):
        declarator = declarator.type
    return declarator
