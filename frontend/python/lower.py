"""Lowers the functions of a module. What runs when it is imported stays as it is."""

from __future__ import annotations

import ast
import copy
import sys
from collections.abc import Callable, Collection, Mapping
from inspect import CO_ITERABLE_COROUTINE
from types import CodeType
from typing import Any

from merger.frontend.python import set_order
from merger.frontend.python.cfg import graph_of
from merger.frontend.python.emitter import (
    Emitter,
    Step,
    Unsupported,
    Value,
    hook,
    load,
    store,
    thunk,
)
from merger.frontend.python.expressions import expression, iterator_of, loops
from merger.frontend.python.scopes import (
    Comprehension,
    Function,
    Scope,
    names_bound,
    own_nodes,
    parameters,
)
from merger.frontend.python.sites import FRAME, MARK, Graph, Site
from merger.frontend.python.statements import block, rebound, rendered

Uniform = Mapping[int, Collection[str]]
"""The taint pass's answer for the function that starts on each line."""
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Codes = dict[tuple[str, int], list[CodeType]]
"""New code by the name and first line of the code that it replaces. Lambdas can share both."""


def graphs(tree: ast.Module) -> list[Graph]:
    nodes = list(ast.walk(tree))
    range_is_builtin = {"range", "*"}.isdisjoint(n for node in nodes for n in names_bound(node))
    return [graph_of(n, range_is_builtin) for n in nodes if isinstance(n, ast.FunctionDef)]


def lowered(
    tree: ast.Module, file: int, sites: list[Site], uniform: Uniform, first: int = 0
) -> ast.Module:
    """Adds to `sites`, whose numbers start at `first`, and changes `tree`."""
    set_order.mark(tree)
    imports = (node for node in tree.body if isinstance(node, ast.ImportFrom))
    futures = {each.name for node in imports if node.module == "__future__" for each in node.names}
    annotates = sys.version_info < (3, 14) and "annotations" not in futures
    lowering = _Lowering(sites, first, file, uniform, annotates)
    result: ast.Module = _Untouched(lowering, None, "").visit(tree)
    return ast.fix_missing_locations(result)


def entry_of(node: ast.FunctionDef | ast.Lambda) -> int | None:
    """The entry site of a function, if it has been lowered."""
    for first in node.body if isinstance(node.body, list) else [node.body]:
        match first:
            case ast.Assign([ast.Name(name)], enter) | ast.Call(
                ast.Lambda(ast.arguments(args=[ast.arg(name)])), [enter]
            ) if name == FRAME and isinstance(enter, ast.Call):
                return int(ast.literal_eval(enter.args[1]))
    return None


def definitions(tree: ast.Module) -> dict[int, ast.FunctionDef | ast.Lambda]:
    """The lowered functions, by their entry sites."""
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda))
    return {entry: node for node in nodes if (entry := entry_of(node)) is not None}


def lower(
    tree: ast.Module, filename: str, file: int, sites: list[Site], uniform: Uniform, first: int = 0
) -> Codes:
    """Compiles what `lowered` gives."""
    tree = lowered(tree, file, sites, uniform, first)
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.expr) and (node.end_lineno or 0) <= node.lineno:
            node.end_lineno = node.lineno
            node.end_col_offset = max(node.end_col_offset or 0, node.col_offset)
    found: Codes = {}
    pending = [compile(tree, filename, "exec", dont_inherit=True)]
    while pending:
        code = pending.pop()
        pending += (item for item in code.co_consts if isinstance(item, CodeType))
        if (entry := entry_site(code)) is not None:
            found.setdefault((code.co_name, sites[entry - first].line), []).append(code)
    return found


def counterpart(
    old: CodeType, candidates: list[CodeType], site_of: Callable[[int], Site]
) -> CodeType | None:
    """Of several lambdas on a line, it is the innermost whose body holds the first instruction."""
    if len(candidates) > 1:
        starts = ((line, column) for line, _, column, end in old.co_positions() if line and end)
        start = next(starts, (0, 0))
        bodies = {site_of(entry_site(code) or 0).detail[3]: code for code in candidates}
        candidates = [bodies[body] for body in sorted(bodies) if body[:2] <= start < body[2:]][-1:]
    new = next((code for code in candidates if code.co_freevars == old.co_freevars), None)
    awaitable = old.co_flags & CO_ITERABLE_COROUTINE  # `types.coroutine` sets it afterwards
    return new and new.replace(co_qualname=old.co_qualname, co_flags=new.co_flags | awaitable)


def entry_site(code: CodeType) -> int | None:
    marks = (item for item in code.co_consts if isinstance(item, str) and item.startswith(MARK))
    return next((int(mark[len(MARK) :]) for mark in marks), None)


def as_function(script: ast.Module, name: str) -> ast.Module:
    """A script's body as a function on its globals, so that it can be lowered too."""
    imports = (node for node in script.body if isinstance(node, ast.ImportFrom))
    early = [node for node in imports if node.module == "__future__" or node.names[0].name == "*"]
    body = [node for node in script.body if node not in early and not isinstance(node, ast.Global)]
    nodes = list(own_nodes(list(body)))
    for node in nodes:
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            node.simple = 0  # a global cannot be annotated in a function
    function = ast.parse(f"def {name}(): pass").body[0]
    assert isinstance(function, ast.FunctionDef)
    names = sorted({bound for node in nodes for bound in names_bound(node)})
    function.body = [ast.Global(names) if names else ast.Pass(), *body]
    return ast.fix_missing_locations(ast.Module([*early, function], []))


def _annotation(e: Emitter, node: ast.expr | None) -> ast.expr | None:
    """One that only combines globals into a type is the same in every run, and stays as it is."""
    if node is None or isinstance(node, ast.Starred):
        return node
    parts = list(ast.walk(node))
    names = (part.id for part in parts if isinstance(part, ast.Name))
    is_computed = any(isinstance(part, ast.Call | ast.Compare | ast.IfExp) for part in parts)
    if not is_computed and all(e.scope.kind(name) == "global" for name in names):
        return node
    return e.emit("annotation", node, expression(e, node)).code


class _Untouched(ast.NodeTransformer):
    """Finds the functions in code that runs natively: a module's or a class's body."""

    def __init__(self, lowering: _Lowering, scope: Scope | None, owner: str) -> None:
        self._lowering, self._scope, self._owner = lowering, scope, owner

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.ClassDef():
                return _Untouched(self._lowering, self._scope, node.name).generic_visit(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                self.generic_visit(node.args)
                if not isinstance(node, ast.Lambda):
                    node.decorator_list = list(map(self.visit, node.decorator_list))
                return self._lowering.function(node, self._scope, self._owner)
            case ast.GeneratorExp() | ast.ListComp() | ast.SetComp() | ast.DictComp():
                return self._comprehension(node)
        return self.generic_visit(node)

    def _comprehension(self, node: Comprehension | ast.GeneratorExp) -> ast.AST:
        first = node.generators[0]
        source, first.iter = self.visit(first.iter), ast.Constant(None)
        scope = Scope(ast.GeneratorExp(first.iter, node.generators), self._scope)
        _Untouched(self._lowering, scope, self._owner).generic_visit(node)
        first.iter = source
        return node


class _Lowering:
    """With `annotates`, a function's annotations are evaluated where it is made."""

    def __init__(
        self, sites: list[Site], first: int, file: int, uniform: Uniform, annotates: bool
    ) -> None:
        self._annotates = annotates
        self._sites, self._first, self._file, self._uniform = sites, first, file, uniform

    def _emitter(self, node: Function, outer: Scope | None, owner: str) -> Emitter:
        named = isinstance(node, ast.FunctionDef)
        name = getattr(node, "name", "<lambda>" if isinstance(node, ast.Lambda) else "<genexpr>")
        uniform = self._uniform.get(node.lineno, ()) if named else ()
        scope = Scope(node, outer)
        numbering = self._sites, self._first, self._file
        return Emitter(*numbering, name, owner, scope, uniform, self._nested)

    def _enter(self, e: Emitter, node: Function, given: list[ast.expr]) -> tuple[int, ast.expr]:
        number = e.site("enter", [*getattr(node, "decorator_list", ()), node][0], (), None)
        return number, hook("enter", ast.Constant(f"{MARK}{number}"), ast.Constant(number), *given)

    def _close(self, e: Emitter, number: int, names: list[str], node: Function) -> None:
        at = node.body if isinstance(node, ast.Lambda) else node
        span = at.lineno, at.col_offset, at.end_lineno, at.end_col_offset
        detail = tuple(map(e.mangled, names)), e.deepest, e.scope.yields, span
        index = number - self._first
        self._sites[index] = self._sites[index]._replace(detail=detail)

    def _cells(self, e: Emitter, node: Function) -> list[ast.expr]:
        """Announces the frame's cells, and moves the parameters that live in one there."""
        captured = sorted(e.scope.own & e.scope.captured)
        if not captured:
            return []
        mention = thunk(ast.Tuple([load(name) for name in captured], ast.Load()))
        moved = (name for name in parameters(node) if name in captured)
        return [
            e.emit("cells", node, Value(mention)).code,
            *(e.assigned(name, Value(load(name), e.mangled(name)), node) for name in moved),
        ]

    def function(self, node: Definition, outer: Scope | None, owner: str) -> Definition:
        e, first, names = self._emitter(node, outer, owner), len(self._sites), parameters(node)
        e.first_parameter = names[0] if names else None
        number, enter = self._enter(e, node, [load(name) for name in names])
        lowered = copy.copy(node)
        try:
            cells = self._cells(e, node)
            if isinstance(lowered, ast.Lambda):
                if e.scope.yields or e.scope.lent or e.scope.reassigned.intersection(names):
                    raise Unsupported
                result = e.emit("leave", node, expression(e, lowered.body)).code
                in_turn = ast.Tuple([*cells, result], ast.Load())
                last = ast.Subscript(in_turn, ast.Constant(-1), ast.Load())
                lowered.body = ast.Call(thunk(last, FRAME), [enter], [])
            else:
                docstring = lowered.body[: ast.get_docstring(lowered, False) is not None]
                end = ast.copy_location(ast.Return(None), lowered.body[-1])
                body = block(e, [*lowered.body[len(docstring) :], end])
                start = [ast.Assign([store(FRAME)], enter), *map(ast.Expr, cells)]
                declared = [ast.AnnAssign(store(n), load("_"), None, 1) for n in e.scope.lent]
                lowered.body = [*docstring, *declared, *start, *body]
        except (Unsupported, RecursionError):
            del self._sites[first:]
            return node
        self._close(e, number, names, node)
        return lowered

    def _nested(self, node: Function | ast.ClassDef, e: Emitter) -> Value | list[ast.stmt]:
        """Code that makes a function, a generator or a class inside the function of `e`."""
        if isinstance(node, ast.GeneratorExp):
            return self._generator(node, e)
        if isinstance(node, ast.ClassDef):
            return self._class(node, e)
        steps: list[Step] = []
        decorators = getattr(node, "decorator_list", [])
        applied = [e.named(expression(e, each), node, steps) for each in decorators]
        lowered, given = copy.copy(self.function(node, e.scope, e.owner)), node.args
        positional = [*given.posonlyargs, *given.args][::-1][: len(given.defaults)][::-1]
        values = [*given.defaults, *given.kw_defaults]
        pairs = zip([*positional, *given.kwonlyargs], values, strict=True)
        kept = {e.mangled(item.arg): e.kept(expression(e, v), node) for item, v in pairs if v}
        codes = iter([first.code for first, _ in kept.values()])
        lowered.args = copy.deepcopy(given)
        lowered.args.defaults = [next(codes) for _ in given.defaults]
        lowered.args.kw_defaults = [value and next(codes) for value in given.kw_defaults]
        defaults = [again for _, again in kept.values()]
        if isinstance(lowered, ast.Lambda):
            return e.emit("function", node, Value(lowered), *defaults, detail=tuple(kept))
        lowered.decorator_list = []
        if self._annotates:
            for item in own_nodes([lowered.args]):
                if isinstance(item, ast.arg):
                    item.annotation = _annotation(e, item.annotation)
            lowered.returns = _annotation(e, lowered.returns)
        made = e.emit("function", node, Value(load(lowered.name)), *defaults, detail=tuple(kept))
        for decorator in reversed(applied):
            made = e.emit("call", node, decorator, made, detail=())
        named = ast.Assign([store(lowered.name)], e.assigned(lowered.name, made, node))
        return [*rendered(steps), lowered, named]

    def _generator(self, node: ast.GeneratorExp, outer: Emitter) -> Value:
        """As a call of a function that takes the first iterable and returns the generator."""
        first = node.generators[0]
        given = expression(outer, first.iter)
        source = iterator_of(outer, first, given, node)
        e = self._emitter(node, outer.scope, outer.owner)
        number, enter = self._enter(e, node, [load("_source_")])
        cells = self._cells(e, node)

        def element() -> ast.expr:
            return e.emit("yielding", node, expression(e, node.elt)).code

        clauses, last = loops(e, node.generators, Value(load("_source_"), "_source_"), element)
        self._close(e, number, ["_source_"], node)
        once = [("_once_", ast.Constant(0)), (FRAME, enter), *(("_once_", cell) for cell in cells)]
        start = [ast.comprehension(store(n), ast.Tuple([c], ast.Load()), [], 0) for n, c in once]
        maker = thunk(ast.copy_location(ast.GeneratorExp(last, start + clauses), node), "_source_")
        return outer.emit("generator", node, Value(maker), source, detail=number)

    def _class(self, node: ast.ClassDef, e: Emitter) -> list[ast.stmt]:
        """It runs like a library call that takes every variable which it mentions."""
        parts = own_nodes([node, *node.body])
        names = {n.id for n in parts if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        reads = [
            e.emit("read_natively", node, e.variable(name, node), detail=f"making {node.name}")
            for name in sorted(names)
        ]
        unsure = ast.Expr(e.emit("unsure", node).code)
        unbound = ast.ExceptHandler(load("NameError"), None, [unsure])
        tries: list[ast.stmt] = [ast.Try([ast.Expr(r.code)], [unbound], [], []) for r in reads]
        lowered = _Untouched(self, e.scope, e.owner).visit(copy.deepcopy(node))
        return [*tries, lowered, *rebound(e, node, node)]
