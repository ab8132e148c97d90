"""A function's control flow graph, with one node for each statement."""

from __future__ import annotations

import ast
from collections.abc import Collection, Sequence

from merger.frontend.python.scopes import Scope, names_bound, own_nodes, parameters
from merger.frontend.python.sites import Graph, Statement


def is_plain(node: ast.AST, names: Collection[str] | None = None) -> bool:
    """Whether an expression is made of constants, operators and `names` (None for any)."""
    match node:
        case ast.Constant():
            return node.value is not ...
        case ast.Name():
            return names is None or node.id in names
        case ast.UnaryOp():
            return is_plain(node.operand, names)
        case ast.BinOp():
            return is_plain(node.left, names) and is_plain(node.right, names)
        case ast.Compare():
            return all(is_plain(part, names) for part in (node.left, *node.comparators))
    return False


def is_plain_range(node: ast.AST, names: Collection[str] | None = None) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="range"), keywords=[]):
            return all(is_plain(argument, names) for argument in node.args)
    return False


def _is_plain_test(node: ast.expr) -> bool:
    return all(map(_is_plain_test, node.values)) if isinstance(node, ast.BoolOp) else is_plain(node)


class _Builder:
    """Works on lists of loose ends: the nodes whose next statement is still to come."""

    def __init__(self, range_is_builtin: bool) -> None:
        self.statements: list[Statement] = []
        self._range_is_builtin = range_is_builtin
        self._loops: list[tuple[int, list[int]]] = []
        self._guarded = 0

    def add(self, ends: list[int], line: int, parts: Sequence[ast.AST], plain: bool = False) -> int:
        nodes = list(own_nodes(list(parts)))
        reads = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        reads |= {getattr(n.target, "id", "") for n in nodes if isinstance(n, ast.AugAssign)}
        reads |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Del)}
        writes = {name for n in nodes for name in names_bound(n)}
        # Where an exception can cut a block short, what it has assigned so far is not known.
        plain &= not (self._guarded and writes)
        self.statements.append(Statement(line, [], sorted(reads), sorted(writes), plain))
        self._link(ends, len(self.statements) - 1)
        return len(self.statements) - 1

    def _link(self, ends: list[int], node: int) -> None:
        for end in ends:
            if node not in self.statements[end].successors:
                self.statements[end].successors.append(node)

    def block(self, ends: list[int], body: Sequence[ast.stmt]) -> list[int]:
        for node in body:
            if ends:
                ends = self._statement(ends, node)
        return ends

    def _statement(self, ends: list[int], node: ast.stmt) -> list[int]:
        line = node.lineno
        match node:
            case ast.If():
                test = self.add(ends, line, [node.test], _is_plain_test(node.test))
                return self.block([test], node.body) + self.block([test], node.orelse)
            case ast.While():
                head = self.add(ends, line, [node.test], _is_plain_test(node.test))
                return self._loop(head, head, node)
            case ast.For():
                plain = self._range_is_builtin and is_plain_range(node.iter)
                parts = node.iter.args if plain and isinstance(node.iter, ast.Call) else [node.iter]
                head = self.add([self.add(ends, line, parts)], line, parts, plain)
                plain &= isinstance(node.target, ast.Name)
                return self._loop(head, self.add([head], line, [node.target, *parts], plain), node)
            case ast.Break():
                self._loops[-1][1].append(self.add(ends, line, []))
                return []
            case ast.Continue():
                self._link([self.add(ends, line, [])], self._loops[-1][0])
                return []
            case ast.Return() | ast.Raise():
                self.add(ends, line, [node])
                return []
            case ast.With():
                start = self.add(ends, line, node.items)
                return [start, *self._guarded_block([start], node.body)]
            case ast.Try() | ast.TryStar():
                return self._try(self.add(ends, line, []), node)
            case ast.Match():
                tests = [part for case in node.cases for part in (case.pattern, case.guard) if part]
                start = self.add(ends, line, [node.subject, *tests])
                return [start, *(e for case in node.cases for e in self.block([start], case.body))]
            case ast.Assign(targets=[ast.Name()]) | ast.AugAssign(target=ast.Name()):
                return [self.add(ends, line, [node], is_plain(node.value))]
        return [self.add(ends, line, [node])]

    def _loop(self, head: int, first: int, node: ast.While | ast.For) -> list[int]:
        self._loops.append((head, []))
        self._link(self.block([first], node.body), head)
        breaks = self._loops.pop()[1]
        return self.block([head], node.orelse) + breaks

    def _guarded_block(self, ends: list[int], body: Sequence[ast.stmt]) -> list[int]:
        self._guarded += 1
        ends = self.block(ends, body)
        self._guarded -= 1
        return ends

    def _try(self, start: int, node: ast.Try | ast.TryStar) -> list[int]:
        ends = self._guarded_block([start], [*node.body, *node.orelse])
        for handler in node.handlers:
            named = [ast.Name(handler.name, ast.Store())] if handler.name else []
            parts = [*named, *filter(None, [handler.type])]
            ends += self._guarded_block([self.add([start], handler.lineno, parts)], handler.body)
        return self._guarded_block([start, *ends], node.finalbody) if node.finalbody else ends


def graph_of(node: ast.FunctionDef, range_is_builtin: bool) -> Graph:
    scope, builder = Scope(node, None), _Builder(range_is_builtin)
    builder.block([builder.add([], node.lineno, [])], node.body)
    # A generator's variables outlive any key, since it can be resumed from anywhere.
    candidates = set() if scope.yields else scope.own - scope.captured - set(parameters(node))
    for statement in builder.statements:
        if not statement.plain:
            candidates.difference_update(statement.writes)
    return Graph(node.name, node.lineno, builder.statements, sorted(candidates))
