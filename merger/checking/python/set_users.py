"""Which code may see the order of a set, going by the names that it uses."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from merger.python.triage.stack import last_name

_A_SET = "{}"
"""Stands among the names for any expression that makes one."""


class SetUsers:
    """All that share a name count as one, and a class stands for its special methods."""

    def __init__(self, sources: Iterable[str | bytes]) -> None:
        uses: dict[str, set[str]] = defaultdict(set)
        self._names: set[str] | None = {_A_SET}
        try:
            for source in sources:
                for name, node in _definitions(ast.parse(source)):
                    uses[name].update(_used_in(node))
        except SyntaxError:  # the target's interpreter may be a newer one
            self._names = None
            return
        while more := {name for name, used in uses.items() if used & self._names} - self._names:
            self._names |= more

    def __contains__(self, code: str) -> bool:
        return self._names is None or not self._names.isdisjoint(_used_in(ast.parse(code)))


def _definitions(tree: ast.Module) -> Iterator[tuple[str, ast.AST]]:
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) if not name.startswith("__"):
                yield name, node
            case ast.ClassDef(name, body=body):
                yield from ((name, base) for base in node.bases)
                yield from ((name, it) for it in body if getattr(it, "name", "").startswith("__"))
            case ast.Assign(targets, value):
                yield from ((last_name(target), value) for target in targets)
            case ast.AnnAssign(target, _, value) | ast.AugAssign(target, _, value) if value:
                yield last_name(target), value
            case ast.alias(name, str(other)):
                yield other, ast.Name(name)


def _used_in(tree: ast.AST) -> Iterator[str]:
    """A test of membership sees no order."""
    left = [tree]
    while left:
        match node := left.pop():
            case ast.Compare(first, [ast.In() | ast.NotIn()], [ast.Set() | ast.Name()]):
                left.append(first)
                continue
            case ast.Set() | ast.SetComp() | ast.Name("set" | "frozenset"):
                yield _A_SET
            case ast.BinOp(ast.Call(ast.Attribute(attr="keys" | "items"))):
                yield _A_SET
            case ast.Name(name) | ast.Attribute(attr=name):
                yield name
        left += ast.iter_child_nodes(node)
