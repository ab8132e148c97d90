"""Gives the functions of imported modules code with probes in it.

A decision gets the place that lowering gives it, so the driver can tell which branch a probe is.
"""

from __future__ import annotations

import ast
import gc
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from types import CodeType, FunctionType
from typing import Any

from merger.debugger.python.native import probes
from merger.debugger.python.tracer import following

_TEXT_METHODS = frozenset(
    (
        *("match", "fullmatch", "search", "findall", "finditer", "sub", "subn", "split", "rsplit"),
        *("startswith", "endswith", "find", "rfind", "index", "partition", "rpartition", "count"),
        *("strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "get", "pop", "strptime"),
    )
)
"""Their receivers and arguments tell what an input should look like."""
_Function = ast.FunctionDef | ast.AsyncFunctionDef
_sites = count()
_done: set[str] = set()


def instrument(paths: Iterable[str]) -> None:
    codes: dict[tuple[Any, ...], CodeType | None] = {}
    for path in [path for path in paths if path not in _done]:
        _done.add(path)
        with suppress(SyntaxError, RecursionError, OSError):  # it runs without probes
            tree = ast.Module(list(_definitions(following.parsed(path).body, _Probing(path))), [])
            for code in _within(compile(tree, path, "exec", dont_inherit=True)):
                codes[_key(code)] = None if _key(code) in codes else code
    if codes:
        gc.unfreeze()
        for item in gc.get_objects():
            if type(item) is FunctionType and (new := codes.get(_key(item.__code__))):
                item.__code__ = new.replace(co_qualname=item.__code__.co_qualname)
        gc.freeze()


def _key(code: CodeType) -> tuple[Any, ...]:
    """Only lambdas on one line can share it, and they keep their code."""
    where = code.co_filename, code.co_name, code.co_firstlineno
    return *where, code.co_freevars, code.co_varnames[: code.co_argcount]


def _within(code: CodeType) -> Iterator[CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield inner
            yield from _within(inner)


def _definitions(body: Iterable[Any], probing: _Probing) -> Iterator[ast.stmt]:
    """The rest of a module has run already, and its tables can be large."""
    for node in body:
        if isinstance(node, _Function):
            yield ast.fix_missing_locations(probing.visit(node))
        elif isinstance(node, ast.ClassDef):
            node.body = [*_definitions(node.body, probing), ast.copy_location(ast.Pass(), node)]
            yield node
        elif isinstance(node, ast.ImportFrom) and node.module == "__future__":
            yield node
        else:
            for block in "body", "handlers", "orelse", "finalbody":
                yield from _definitions(getattr(node, block, ()), probing)


def _hook(name: str, at: ast.AST, *given: Any) -> ast.expr:
    arguments = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in given]
    call = ast.Call(ast.Name(probes.name_of(name), ast.Load()), arguments, [])
    return ast.copy_location(call, at)


def _passing(at: ast.AST, side: int) -> ast.expr:
    """A true condition."""
    return ast.UnaryOp(ast.Not(), _hook("hit", at, side))


class _Probing(ast.NodeTransformer):
    def __init__(self, path: str) -> None:
        self._path, self._taken = path, Counter[tuple[int, int]]()
        self._constants: list[Any] = []

    def _probe(self, at: Any, is_decision: bool = True) -> int:
        """The side on which the condition fails."""
        place = at.lineno, (at.col_offset + 1) * is_decision
        probes.places.append((self._path, *place, self._taken[place]))
        self._taken[place] += 1
        return 2 * len(probes.places) - 2

    def _mark(self, block: list[ast.stmt], at: ast.AST, side: int) -> None:
        block.insert(0, ast.copy_location(ast.Expr(_hook("hit", at, side)), at))

    def _block(self, block: list[ast.stmt]) -> list[ast.stmt]:
        return list(map(self.visit, block))

    # Statements

    def visit_FunctionDef(self, node: _Function) -> ast.AST:
        outer, side = self._constants, self._probe(node, False)
        self._constants = probes.constants[side // 2] = []
        documented = ast.get_docstring(node, False) is not None
        body = self._block(node.body[documented:])
        self._mark(body, node, side)
        node.body[documented:], self._constants = body, outer
        return node

    def visit_AsyncFunctionDef(self, node: _Function) -> ast.AST:
        return self.visit_FunctionDef(node)

    def visit_If(self, node: ast.If | ast.While) -> ast.AST:
        node.test = self._condition(node.test)
        node.body, node.orelse = self._block(node.body), self._block(node.orelse)
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        return self.visit_If(node)

    def visit_For(self, node: ast.For | ast.AsyncFor) -> ast.AST:
        self.generic_visit(node)
        self._mark(node.orelse, node, side := self._probe(node))
        self._mark(node.body, node, side + 1)
        return node

    def visit_AsyncFor(self, node: ast.AsyncFor) -> ast.AST:
        return self.visit_For(node)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        node.test = self._condition(node.test)
        return node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        """The words of a message are of no use in an input."""
        known = len(self._constants)
        self.generic_visit(node)
        del self._constants[known:]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.value = node.value and self.visit(node.value)
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        node.body = self._block(node.body)
        self._mark(node.body, node, self._probe(node, False))
        return node

    def visit_Match(self, node: ast.Match) -> ast.AST:
        """A pattern's decisions are known if it matches and has no choice, or is one test."""
        node.subject, cases = self.visit(node.subject), []
        for case in node.cases:
            parts = list(ast.walk(case.pattern))
            self._constants += (part.value for part in parts if isinstance(part, ast.Constant))
            sides = list(self._matched(case.pattern))
            is_single = len(sides) == 1 and not case.guard
            is_single &= not any(isinstance(part, ast.MatchOr) for part in parts)
            tests = [_passing(case.pattern, side) for side in sides]
            tests += [self._condition(case.guard)] if case.guard else []
            case.guard = ast.BoolOp(ast.And(), [*tests, ast.Constant(True)]) if tests else None
            case.body = self._block(case.body)
            self._mark(case.body, case.pattern, self._probe(case.pattern, False))
            cases.append(case)
            if is_single:
                missed = _hook("hit", case.pattern, sides[0] ^ 1)
                cases.append(ast.match_case(ast.MatchAs(), missed, [ast.Pass()]))
        node.cases = cases
        return node

    def _matched(self, pattern: ast.pattern) -> Iterator[int]:
        match pattern:
            case ast.MatchValue() | ast.MatchSingleton():
                yield self._probe(pattern) + 1
            case ast.MatchAs(pattern=ast.pattern() as inner):
                yield from self._matched(inner)
            case ast.MatchSequence() | ast.MatchMapping() | ast.MatchClass():
                yield self._probe(pattern)  # lowering tests whether the parts are missing
                for part in (*pattern.patterns, *getattr(pattern, "kwd_patterns", ())):
                    yield from self._matched(part)

    # Expressions

    def _condition(self, node: ast.expr) -> ast.expr:
        match node:
            case ast.Constant():
                return node
            case ast.BoolOp():
                node.values = list(map(self._condition, node.values))
                return node
            case ast.UnaryOp(op=ast.Not()):
                node.operand = self._condition(node.operand)
                return node
            case ast.Compare(ops=[_, _, *_]):
                links = [self._tested(link, node) for link in self._links(node)]
                return ast.copy_location(ast.BoolOp(ast.And(), list(links)), node)
        return self._tested(self.visit(node), node)

    def _tested(self, value: ast.expr, at: ast.expr) -> ast.expr:
        side = self._probe(at)
        return ast.copy_location(
            ast.IfExp(value, _passing(at, side + 1), _hook("hit", at, side)), at
        )

    def _links(self, node: ast.Compare) -> Iterator[ast.expr]:
        left = self.visit(node.left)
        for operator, right in zip(node.ops, node.comparators, strict=True):
            name = type(operator).__name__
            yield _hook("compare", node, next(_sites), name, left, self.visit(right))
            left = _hook("kept", node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if len(node.ops) == 1 and isinstance(node.ops[0], ast.Is | ast.IsNot):
            return self.generic_visit(node)
        *leading, last = self._links(node)
        if not leading:
            return last
        tested = [self._tested(link, node) for link in leading]
        holds = ast.BoolOp(ast.And(), [*tested, ast.Constant(True)])
        return ast.copy_location(ast.IfExp(holds, last, ast.Constant(False)), node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        tests = []
        for part in node.values[:-1]:
            value = self.visit(part)
            tests.append(_hook("test", node, self._probe(node), value))
        result: ast.expr = self.visit(node.values[-1])
        for test in reversed(tests):
            arms = (result, _hook("kept", node))[:: 1 if isinstance(node.op, ast.And) else -1]
            result = ast.copy_location(ast.IfExp(test, *arms), node)
        return result

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        node.test = self._condition(node.test)
        node.body, node.orelse = self.visit(node.body), self.visit(node.orelse)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        at, items = node.iter, self.visit(node.iter)
        side = self._probe(at)
        node.iter = items if node.is_async else _hook("each", at, side, items)
        node.ifs = [_passing(at, side + 1), *map(self._condition, node.ifs)]
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Attribute) and node.func.attr in _TEXT_METHODS:
            node.func.value = self._noted(node.func.value)
            node.args[:3] = map(self._noted, node.args[:3])
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        is_look_up = not isinstance(node.slice, ast.Constant | ast.Slice | ast.UnaryOp | ast.Tuple)
        self.generic_visit(node)
        if is_look_up and isinstance(node.ctx, ast.Load):
            node.value = self._noted(node.value)
        return node

    def _noted(self, node: ast.expr) -> ast.expr:
        return node if isinstance(node, ast.Starred) else _hook("note", node, next(_sites), node)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        self._constants.append(node.value)
        return node
