"""The variables that a module fills from a set while it is imported. The import runs once, so they
keep the order that the set happened to have."""

from __future__ import annotations

import ast
from types import ModuleType
from typing import Any

from debugger.python import keys

REASON = "the import went through a set, so its order was fixed"
sequences: dict[int, Any] = {}
"""By `id`: the lists and tuples of a set's elements."""
picked: set[tuple[str, str]] = set()
"""The module and name of each variable that holds one of a set's elements."""


def find(module: ModuleType, tree: ast.Module) -> None:
    space = vars(module)
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], given) | ast.AnnAssign(ast.Name(name), _, given):
                value: Any = space.get(name)
            case _:
                continue
        if type(value) in (list, tuple) and _lists_a_set(given, space):
            if len(value) > 1 and not _is_sorted_later(name, tree):
                sequences[id(value)] = value
        elif _picks(given, space):
            picked.add((module.__name__, name))


def _is_set(node: ast.expr, space: dict[str, Any]) -> bool:
    """Of anything but numbers, as far as that is known."""
    match node:
        case ast.Name(name) if type(space.get(name)) in (set, frozenset):
            return not keys.are_numbers(space[name])
        case ast.Set(items):
            return not all(isinstance(getattr(each, "value", None), int) for each in items)
        case ast.Call(ast.Name("set" | "frozenset"), [ast.Call(ast.Name("range"))]):
            return False
        case ast.BinOp(left, _, right):
            return _is_set(left, space) or _is_set(right, space)
        case ast.SetComp() | ast.Call(ast.Name("set" | "frozenset")):
            return True
    return False


def _lists_a_set(node: ast.expr | None, space: dict[str, Any]) -> bool:
    match node:
        case ast.Call(ast.Name("list" | "tuple" | "iter"), [source]):
            return _is_set(source, space) or _lists_a_set(source, space)
        case ast.ListComp(_, loops) | ast.GeneratorExp(_, loops):
            return any(_is_set(each.iter, space) for each in loops)
        case ast.List(items) | ast.Tuple(items):
            return any(isinstance(e, ast.Starred) and _is_set(e.value, space) for e in items)
        case ast.Name(name):
            return id(space.get(name)) in sequences
    return False


def _picks(node: ast.expr | None, space: dict[str, Any]) -> bool:
    match node:
        case ast.Call(ast.Name("next"), [source, *_]) | ast.Subscript(source):
            return _lists_a_set(source, space)
    return False


def _is_sorted_later(name: str, tree: ast.Module) -> bool:
    statements = (each for each in tree.body if isinstance(each, ast.Expr))
    return any(ast.unparse(each).startswith(f"{name}.sort(") for each in statements)
