"""The syntax tree: pycparser's nodes, and ours for the GNU constructs that it lacks."""

from __future__ import annotations

import re
from dataclasses import dataclass

from pycparser import c_ast as ast  # type: ignore[import-untyped]

from merger.frontend.c.syntax.tokens import Span

__all__ = ["ast"]  # lets the type checker take it from here

_IDLE = re.compile(r"(\\[nt]|[\s;]|[lms]fence|pause|rep|nop|yield|isb|d[ms]b( +\w+)?)*")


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
class AssemblyOperand(ast.Node):  # type: ignore[misc]
    name: str
    constraint: str
    expression: ast.Node


@dataclass(eq=False, repr=False, slots=True)
class Assembly(ast.Node):  # type: ignore[misc]
    template: ast.Constant
    outputs: list[AssemblyOperand]
    inputs: list[AssemblyOperand]
    clobbers: list[str]
    coord: Span

    @property
    def is_idle(self) -> bool:
        """Whether it only orders memory or passes time."""
        return bool(_IDLE.fullmatch(unquoted(self.template)))


@dataclass(eq=False, repr=False, slots=True)
class ComputedGoto(ast.Node):  # type: ignore[misc]
    target: ast.Node
    coord: Span


def unquoted(string: ast.Constant) -> str:
    """Its escapes stay as they are."""
    return "".join(part[1:-1] for part in string.value)


def innermost(declarator: ast.Node) -> ast.TypeDecl:
    while not isinstance(declarator, ast.TypeDecl):
        declarator = declarator.type
    return declarator
