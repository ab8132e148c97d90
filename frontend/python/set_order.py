"""Finds the loops that cannot tell much about the order of a set, so that fewer orders are tried.

Such a loop keeps nothing from one round to the next. If it cannot end early, any order will do. If
it can, all that matters is which element comes first.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from merger.frontend.python.scopes import Loop, names_bound

ANY_ORDER, FIRST_ELEMENT = "any order", "first element"
CONSUMERS = {
    **dict.fromkeys(("set", "frozenset", "sorted", "sum", "min", "max", "len"), ANY_ORDER),
    **dict.fromkeys(("any", "all"), FIRST_ELEMENT),
}
_FUNCTIONS = frozenset(
    (
        *("abs", "bool", "chr", "divmod", "float", "format", "getattr", "hasattr", "int"),
        *("isinstance", "len", "ord", "print", "range", "repr", "round", "str", "type"),
    )
)
_METHODS = frozenset(
    (*dir(str), "get", "keys", "values", "items", "match", "fullmatch", "search", "decode")
)
"""What builtin types have under these names changes nothing."""


def use_of(loop: Loop) -> str | None:
    return getattr(loop, "use_of_order", None)


def mark(tree: ast.Module) -> None:
    """Prepares the loops for `use_of`."""
    nodes = list(ast.walk(tree))
    marker = _Marker(nodes)
    for node in nodes:
        match node:
            case ast.FunctionDef():
                marker.statements(node)
            case ast.SetComp():
                marker.comprehension(node, ANY_ORDER)
            case ast.Call(ast.Name(name), [ast.GeneratorExp() | ast.ListComp() as given], named):
                is_plain = all(each.arg in ("reverse", "default") for each in named)
                if is_plain and name in CONSUMERS and name not in marker.defined:
                    marker.comprehension(given, CONSUMERS[name])


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    found: set[str] = set()
    for node in nodes:
        found.update([node.id] if isinstance(node, ast.Name) else names_bound(node))
        found.update(node.names if isinstance(node, ast.Global | ast.Nonlocal) else ())
    return found


class _Marker:
    def __init__(self, nodes: Sequence[ast.AST]) -> None:
        self.defined = {name for node in nodes for name in names_bound(node)}
        """The module's own names, which may hide builtins."""
        self._methods = _METHODS - {n.name for n in nodes if isinstance(n, ast.FunctionDef)}

    def comprehension(self, node: ast.SetComp | ast.GeneratorExp | ast.ListComp, use: str) -> None:
        first, *others = node.generators
        if all(map(self._is_pure, (node.elt, *first.ifs, *others))):
            for loop in node.generators:
                vars(loop)["use_of_order"] = use

    def statements(self, function: ast.FunctionDef) -> None:
        loops = [node for node in ast.walk(function) if isinstance(node, ast.For)]
        for loop in loops:
            if not self._keeps_nothing(loop.body):
                continue
            # A name that the loop binds may be used again only by a loop that binds it too.
            bound = _names(ast.walk(loop.target))
            sharing = [each for each in loops if _names(ast.walk(each.target)) == bound]
            inside = {n for each in sharing for p in (each.target, *each.body) for n in ast.walk(p)}
            outside = _names(node for node in ast.walk(function) if node not in inside)
            is_nested = any(each is not loop and each in inside for each in sharing)
            if bound.isdisjoint(outside) and not is_nested and self._is_pure(loop.target):
                vars(loop)["use_of_order"] = FIRST_ELEMENT

    def _keeps_nothing(self, block: Sequence[ast.stmt]) -> bool:
        """A block that leaves the loop runs once, so it may do anything."""
        if block and isinstance(block[-1], ast.Return | ast.Raise | ast.Break):
            return not any(isinstance(n, ast.Continue) for part in block for n in ast.walk(part))
        return all(map(self._is_test, block))

    def _is_test(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.If(test, body, orelse):
                return self._is_pure(test) and all(map(self._keeps_nothing, (body, orelse)))
            case ast.Assert(test) | ast.Expr(test):
                return self._is_pure(test)
        return isinstance(statement, ast.Pass | ast.Continue)

    def _is_pure(self, tree: ast.AST) -> bool:
        for node in ast.walk(tree):
            match node:
                case ast.Call(ast.Name(name)) if name in _FUNCTIONS and name not in self.defined:
                    pass
                case ast.Call(ast.Attribute(_, name)) if name in self._methods:
                    pass
                case ast.Call() | ast.NamedExpr() | ast.Yield() | ast.YieldFrom() | ast.Await():
                    return False
                case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                    return False
        return True
