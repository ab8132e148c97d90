"""Which variable each name in a function means."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Literal

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.GeneratorExp
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp
Loop = ast.For | ast.AsyncFor | ast.comprehension
_SCOPES = Function | ast.ClassDef


def parameters(node: Function) -> list[str]:
    """In the order of a code object's variables."""
    if isinstance(node, ast.GeneratorExp):
        return []
    given = node.args
    listed = [*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg]
    return [item.arg for item in listed if item]


def names_bound(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(ctx=ast.Store() | ast.Del()):
            return [node.id]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [node.name]
        case ast.alias():
            return [node.asname or node.name.partition(".")[0]]
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
            return [name]
        case ast.MatchStar(name=str(name)) | ast.MatchMapping(rest=str(name)):
            return [name]
        case ast.arg():
            return [node.arg]
    return []


def _inside(node: ast.AST) -> list[ast.AST]:
    """The parts of a function or class that run in its own scope."""
    if isinstance(node, ast.GeneratorExp):
        first, *rest = node.generators
        return [first.target, *first.ifs, *rest, node.elt]
    assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef)
    return [node.body] if isinstance(node, ast.Lambda) else list(node.body)


def own_nodes(parts: list[ast.AST]) -> Iterator[ast.AST]:
    """Walks `parts`, but not the insides of the functions and classes in them."""
    pending = list(parts)
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, ast.GeneratorExp):
            pending.append(node.generators[0].iter)
        elif isinstance(node, _SCOPES):
            skipped = _inside(node)
            pending += (child for child in ast.iter_child_nodes(node) if child not in skipped)
        else:
            pending += ast.iter_child_nodes(node)


def _assigned_by_generators(nodes: list[ast.AST]) -> set[str]:
    """`:=` in a generator expression assigns a variable of the function around it."""
    inner = [n for g in nodes if isinstance(g, ast.GeneratorExp) for n in own_nodes(_inside(g))]
    names = {n.target.id for n in inner if isinstance(n, ast.NamedExpr)}
    return names | _assigned_by_generators(inner) if inner else names


class Scope:
    """A variable that an inner function mentions lives in a cell, which is an object like any
    other. The rest are locals of the frame."""

    def __init__(self, node: Function, outer: Scope | None) -> None:
        self.outer = outer
        nodes = list(own_nodes(_inside(node)))
        self.globals = {name for n in nodes if isinstance(n, ast.Global) for name in n.names}
        shared = {name for n in nodes if isinstance(n, ast.Nonlocal) for name in n.names}
        loops = [g for n in nodes if isinstance(n, Comprehension) for g in n.generators]
        theirs = {name for loop in loops for name in ast.walk(loop.target)}
        bound = (n for n in nodes if n not in theirs and not isinstance(n, ast.arg))
        self.own = {*parameters(node), *(name for n in bound for name in names_bound(n))}
        self.lent = _assigned_by_generators(nodes) - self.globals - shared
        self.own = (self.own | self.lent) - self.globals - shared
        self.reassigned = {n.target.id for n in nodes if isinstance(n, ast.NamedExpr)}
        """By `:=`, so perhaps between being read and being used."""
        self.is_expression = isinstance(node, ast.GeneratorExp)
        if self.is_expression:
            self.own -= self.reassigned | self.lent

        self.captured: set[str] = set()
        for inner in (n for n in nodes if isinstance(n, _SCOPES)):
            mine = set(parameters(inner)) if isinstance(inner, Function) else set()
            for n in (each for part in _inside(inner) for each in ast.walk(part)):
                names = n.names if isinstance(n, ast.Nonlocal) else [getattr(n, "id", "")]
                self.captured.update(name for name in names if name not in mine)
        has_yield = any(isinstance(n, ast.Yield | ast.YieldFrom) for n in nodes)
        self.yields = has_yield or isinstance(node, ast.GeneratorExp | ast.AsyncFunctionDef)
        """Whether a call only makes something that is resumed later."""
        self.is_async_generator = has_yield and isinstance(node, ast.AsyncFunctionDef)
        self.inline: list[dict[str, str]] = []
        """The variables of the open comprehensions, with the names that tell them apart."""

    def local_name(self, name: str) -> str:
        return next((names[name] for names in reversed(self.inline) if name in names), name)

    def kind(self, name: str) -> Literal["local", "cell", "global"]:
        if name in self.own or self.local_name(name) != name:
            return "cell" if name in self.captured else "local"
        if name == "__class__":
            return "cell"
        if name in self.globals or self.outer is None:
            return "global"
        return "global" if self.outer.kind(name) == "global" else "cell"
