"""Where a module goes through a set while it is imported. The import runs once, so what it makes
keeps the order that the set happened to have."""

from __future__ import annotations

import ast
from functools import cache
from typing import Any

from merger.debugger.python.tracer import keys, objects
from merger.debugger.python.tracer.reach import Source, identifier
from merger.frontend.python.set_order import CONSUMERS

_COPIES = frozenset(("list", "tuple", "dict", "fromkeys"))
_IN_ORDER = _COPIES.union(
    ("iter", "next", "enumerate", "zip", "map", "filter", "reversed", "join", "extend", "deque"),
    ("str", "repr", "format", "chain", "cycle", "islice", "product", "combinations", "reduce"),
)
_ALGEBRA = frozenset(("union", "intersection", "difference", "symmetric_difference", "copy"))


def leaks_order(source: Source, node: ast.AST) -> bool:
    """Whether the node is a set whose order goes into a result. If that result is only a variable
    with the set's elements, only a use that sees their order is a gap."""
    user = _user_of_order(source, node)
    if user is None or not _is_set(source, node, set()):
        return False
    while _is_copy(user) and (outer := _user_of_order(source, user)):
        user = outer
    if not _is_copy(user):
        return True
    match source.parents[user]:
        case ast.Call() | ast.comprehension() | ast.Compare() as outer:
            return isinstance(outer, ast.Call) and identifier(outer) not in CONSUMERS
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)) as statement:
            value: Any = vars(source.module).get(name)
            if source.parents[statement] is source.tree and type(value) in (list, tuple, dict):
                if len(value) > 1 and not _is_sorted_later(source, name):
                    objects.in_imported_order[id(value)] = value
                return False
    return True


def _is_copy(node: ast.AST) -> bool:
    """Whether it makes one item from each element, whatever its place is."""
    if isinstance(node, ast.Call):
        return identifier(node) in _COPIES
    return isinstance(node, ast.ListComp | ast.DictComp | ast.GeneratorExp | ast.List | ast.Tuple)


def _user_of_order(source: Source, node: ast.AST) -> ast.AST | None:
    """What goes through the node's value in its order."""
    match parent := source.parents.get(node):
        case ast.comprehension() | ast.Starred():
            whole = source.parents[parent]
            is_source = node is getattr(parent, "iter", node)
            return whole if is_source and not isinstance(whole, ast.Set | ast.SetComp) else None
        case ast.Call() if node in parent.args:
            has_key = any(each.arg == "key" for each in parent.keywords)
            return parent if has_key or identifier(parent) in _IN_ORDER else None
        case ast.For(iter=used) | ast.Subscript(used) | ast.FormattedValue(used) if used is node:
            is_lookup = isinstance(parent, ast.Subscript) and type(source.value_of(node)) is dict
            return None if is_lookup else parent
        case ast.Attribute(attr="pop" | "keys" | "values" | "items"):
            return parent
        case ast.Assign([ast.Tuple() | ast.List()], value) if value is node:
            return parent
    return None


def _is_set(source: Source, node: ast.AST, seen: set[ast.AST]) -> bool:
    """Of anything but numbers, as far as that is known. A copy in a set's order counts too."""
    if node in seen:
        return False
    seen.add(node)
    if isinstance(node, ast.Set):
        return not all(isinstance(getattr(each, "value", None), int) for each in node.elts)
    match node:
        case ast.Call(ast.Name("set" | "frozenset"), [ast.Call(ast.Name("range"))]):
            return False
        case ast.SetComp() | ast.Call(ast.Name("set" | "frozenset")):
            return True
    value = source.value_of(node)
    if type(value) in (set, frozenset):
        return not keys.are_numbers(value)
    return any(_is_set(source, each, seen) for each in _origins(source, node))


@cache
def _origins(source: Source, node: ast.AST) -> list[ast.AST]:
    """The expressions that its value may come from."""
    match node:
        case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
            return [left, right]
        case ast.Call(ast.Attribute(owner, name)) if name in _ALGEBRA:
            return [owner]
        case ast.Call(_, [given, *_]) if _is_copy(node):
            return [given]
        case ast.ListComp(generators=loops) | ast.DictComp(generators=loops):
            return [each.iter for each in loops]
        case ast.Call():
            called = source.definitions.get(identifier(node), ())
            inside = (n for f in called if isinstance(f, ast.FunctionDef) for n in ast.walk(f))
            return [each.value for each in inside if isinstance(each, ast.Return) and each.value]
        case ast.Name(name):
            return _assigned(source, name, source.function_around(node))
    return []


@cache
def _assigned(source: Source, name: str, function: ast.AST | None) -> list[ast.AST]:
    if not function and _is_sorted_later(source, name):
        return []
    found: list[ast.AST] = []
    for node in ast.walk(function) if function else source.definitions.get(name, ()):
        match node:
            case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(ast.Name(target), _, value):
                found += [value] if value and target == name else []
            case ast.arg(parameter) if parameter == name:
                calls = source.calls.get(getattr(function, "name", ""), ())
                found += (each for call in calls for each in call.args)
                found += (each.value for call in calls for each in call.keywords)
    return found or (_assigned(source, name, None) if function else [])


def _is_sorted_later(source: Source, name: str) -> bool:
    return any(
        ast.unparse(call.func) == f"{name}.sort" and not source.function_around(call)
        for call in source.calls.get("sort", ())
    )
