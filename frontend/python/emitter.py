"""Makes the sites of one function, and the calls that stand for them in lowered code."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from merger.frontend.python.scopes import Function, Scope
from merger.frontend.python.sites import FRAME, HELD, HOOKS, Operand, Site


class Unsupported(Exception):
    """The function stays as it is, and runs like library code."""


class Value(NamedTuple):
    """Code that computes a value, and where the engine finds that value afterwards."""

    code: ast.expr
    operand: Operand = None


class Step(NamedTuple):
    """A part of an assignment, which a statement or a comprehension's clause can carry out."""

    target: ast.expr | None
    code: ast.expr


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def store(name: str) -> ast.Name:
    return ast.Name(name, ast.Store())


def constant(value: Any) -> Value:
    return Value(ast.Constant(value))


def hook(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(load(HOOKS), name, ast.Load()), list(arguments), [])


def thunk(body: ast.expr, *names: str) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [ast.arg(n) for n in names], None, [], [], None, []), body)


class Emitter:
    def __init__(
        self,
        sites: list[Site],
        first: int,
        file: int,
        name: str,
        owner: str,
        scope: Scope,
        uniform: Collection[str],
        nested: Callable[[Function | ast.ClassDef, Emitter], Any],
    ) -> None:
        self.sites, self.file, self.name, self.scope = sites, file, name, scope
        self._first = first
        """The number of the first of `sites`."""
        self.owner = owner
        """The class around the function, which mangles private names."""
        self._uniform = uniform
        self._nested = nested
        self.first_parameter: str | None = None
        self.depth = self.deepest = self.guarded = self.traced = self._temporaries = 0

    def lower_nested(self, node: Function | ast.ClassDef) -> Any:
        return self._nested(node, self)

    @property
    def uniform(self) -> set[str]:
        return {name for name in self._uniform if self.scope.local_name(name) == name}

    def mangled(self, name: str) -> str:
        private = name.startswith("__") and not name.endswith("__") and self.owner.lstrip("_")
        return f"_{private}{name}" if private else name

    def site(self, name: str, at: ast.AST, operands: tuple[Operand, ...], detail: Any) -> int:
        line, column = getattr(at, "lineno", 1), getattr(at, "col_offset", 0) + 1
        place = self.file, line, column, self.name
        self.sites.append(Site(name, *place, operands, detail, self.depth, bool(self.guarded)))
        return self._first + len(self.sites) - 1

    def emit(
        self, name: str, at: ast.AST, *values: Value, detail: Any = None, traced: bool = True
    ) -> Value:
        number = self.site(name, at, tuple(value.operand for value in values), detail)
        self.traced += traced
        given = load(FRAME), ast.Constant(number), *(value.code for value in values)
        call = hook("trace" if traced else name, *given)
        return Value(ast.copy_location(call, at), number)

    def helper(self, name: str, at: ast.AST, *values: Value) -> Value:
        """Calls one of the prelude's functions for syntax."""
        return self.emit("helper", at, *values, detail=name)

    def frozen(self, value: Value, at: ast.AST) -> Value:
        """The value in a temporary, safe from a later assignment to its variable."""
        return self.emit("move", at, value) if isinstance(value.operand, str) else value

    def named(self, value: Value, at: ast.AST, steps: list[Step]) -> Value:
        """Evaluates the value in a step of its own, so that it can be used later, or twice."""
        value = self.frozen(value, at)
        self._temporaries += 1
        name = f"{HELD}{self._temporaries}_"
        steps.append(Step(store(name), value.code))
        return Value(load(name), value.operand)

    def kept(self, value: Value, at: ast.AST) -> tuple[Value, Value]:
        """Like `named`, within an expression: the first use, and any later one."""
        value = self.frozen(value, at)
        self._temporaries += 1
        slot = load(FRAME), ast.Constant(self._temporaries)
        first, again = hook("keep", *slot, value.code), hook("kept", *slot)
        return Value(first, value.operand), Value(again, value.operand)

    def joined(
        self, at: ast.AST, build: Callable[[Callable[[Value], ast.expr]], ast.expr]
    ) -> Value:
        """A value that one of several arms gives. `build` passes each through its argument."""
        result = self.site("join", at, (), None)
        return Value(build(lambda arm: self.emit("move", at, arm, detail=result).code), result)

    @contextmanager
    def counter(self) -> Iterator[None]:
        """Opens a loop or a handler, whose counter is part of every key inside it."""
        self.depth += 1
        self.deepest = max(self.deepest, self.depth)
        yield
        self.depth -= 1

    def awaiting(self, at: ast.AST) -> int:
        """The site at which an `async for` or an `async with` waits."""
        with self.counter():
            return self.site("delegation", at, (), None)

    def variable(self, name: str, at: ast.AST) -> Value:
        code = ast.copy_location(load(name), at)
        match self.scope.kind(name):
            case "local" if name in self.uniform:
                return Value(code)
            case "local":
                value = Value(code, self.mangled(self.scope.local_name(name)))
                return self.frozen(value, at) if name in self.scope.reassigned else value
            case "cell":
                return self.emit("load_cell", at, Value(code), Value(thunk(load(name))))
        return self.emit("load_global", at, Value(code), detail=self.mangled(name))

    def assigned(self, name: str, value: Value, at: ast.AST) -> ast.expr:
        """Code that reports an assignment which is about to happen, and gives its value."""
        match self.scope.kind(name):
            case "local" if name in self.uniform:
                return value.code
            case "local":
                local = self.mangled(self.scope.local_name(name))
                return self.emit("move", at, value, detail=local).code
            case "cell":
                return self.emit("store_cell", at, value, Value(thunk(load(name)))).code
        return self.emit("store_global", at, value, detail=self.mangled(name)).code
