"""A finding's call stack as syntax: each frame's function, and what it was doing."""

from __future__ import annotations

import ast
import os
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from merger.findings.finding import Frame
from merger.frontend.limits import read_python
from merger.frontend.source import InputError

Function = ast.FunctionDef | ast.AsyncFunctionDef


def parsed(source: str) -> ast.Module:
    """Empty if the source is for a newer Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def tree_of(file: str) -> ast.Module:
    try:
        return parsed(read_python(file))
    except (OSError, InputError):
        return parsed("")


@dataclass(frozen=True)
class Level:
    """One frame. `around` are the statements that hold its line, from the outermost."""

    frame: Frame
    around: tuple[ast.stmt, ...]

    @staticmethod
    def of(frame: Frame, tree: ast.Module) -> Level:
        return Level(frame, tuple(_holding(tree, frame.line)))

    @cached_property
    def function(self) -> Function | None:
        return next((each for each in self.around[::-1] if isinstance(each, Function)), None)

    @cached_property
    def owner(self) -> ast.ClassDef | None:
        """The class of a method."""
        before = self.around[: self.around.index(self.function)] if self.function else ()
        return before[-1] if before and isinstance(before[-1], ast.ClassDef) else None

    @property
    def statement(self) -> ast.stmt | None:
        return self.around[-1] if self.around else None

    @property
    def is_constructor(self) -> bool:
        names = "__init__", "__new__", "__post_init__"
        return bool(self.owner and self.function and self.function.name in names)

    @property
    def name(self) -> str:
        """What a caller writes."""
        if self.owner and self.is_constructor:
            return self.owner.name
        return self.function.name if self.function else ""

    @cached_property
    def parameters(self) -> list[str]:
        found = ast.walk(self.function.args) if self.function else ()
        return [each.arg for each in found if isinstance(each, ast.arg)]

    def expressions(self) -> Iterator[ast.expr]:
        """Those of the statement itself that lie on the frame's line."""
        parts = ast.iter_child_nodes(self.statement) if self.statement else ()
        for part in parts:
            if not isinstance(part, ast.stmt | ast.ExceptHandler | ast.match_case):
                for node in ast.walk(part):
                    if isinstance(node, ast.expr) and _holds(node, self.frame.line):
                        yield node

    @property
    def is_documented(self) -> bool:
        return any(ast.get_docstring(home) for home in (self.function, self.owner) if home)

    @property
    def is_nested(self) -> bool:
        """As a decorator's wrapper is."""
        return sum(isinstance(each, Function) for each in self.around) > 1

    def is_parameter(self, node: ast.expr) -> bool:
        """Or an attribute of one."""
        while isinstance(node, ast.Attribute | ast.Starred):
            node = node.value
        return isinstance(node, ast.Name) and node.id in self.parameters

    def is_given(self, node: ast.expr) -> bool:
        """Whether it is a constant, or a parameter that still has the caller's value."""
        stored = (it.id for it in self._earlier() if isinstance(it, ast.Name) and _is_stored(it))
        is_kept = self.is_parameter(node) and ast.unparse(node) not in stored
        return is_kept or isinstance(node, ast.Constant)

    def has_examined(self, values: Collection[str]) -> bool:
        """Whether an earlier condition has looked at one of them, beyond its type or presence."""
        conditions = (it.test for it in self._earlier() if isinstance(it, ast.If | ast.IfExp))
        for node in (node for condition in conditions for node in ast.walk(condition)):
            match node:
                case ast.Call(ast.Name("isinstance" | "callable" | "hasattr" | "type")):
                    pass
                case ast.Compare(_, [ast.Is() | ast.IsNot()]):
                    pass
                case ast.Call() | ast.Compare() | ast.Attribute() | ast.Subscript():
                    if any(ast.unparse(part) in values for part in ast.iter_child_nodes(node)):
                        return True
        return False

    def _earlier(self) -> Iterator[ast.AST]:
        start = self.statement.lineno if self.statement else 0
        nodes = ast.walk(self.function) if self.function else ()
        return (node for node in nodes if getattr(node, "lineno", start) < start)

    def hands_on(self, callee: Level) -> bool:
        """Whether it calls `callee` with nothing that it has worked out itself."""
        calls = [node for node in self.expressions() if isinstance(node, ast.Call)]
        named = [call for call in calls if called_name(call) == callee.name]
        if self.is_nested and self.function and self.function.args.vararg:
            return True  # a decorator's wrapper
        return all(self.is_given(each) for call in named or calls for each in arguments_of(call))


def entry_of(stack: Sequence[Level]) -> Level:
    """The outermost that is no decorator's."""
    return next((level for level in stack if not level.is_nested), stack[0])


def top_of(file: str) -> Path:
    """The outermost package that holds a file, or else the file."""
    top = Path(os.path.abspath(file))
    while (top.parent / "__init__.py").is_file() and top.parent != top:
        top = top.parent
    return top


def _is_stored(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Store)


def called_name(call: ast.Call) -> str:
    return last_name(call.func)


def last_name(node: ast.AST) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
    return ""


def arguments_of(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def _holds(node: ast.stmt | ast.expr, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)


def _holding(node: ast.AST, line: int) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt) and _holds(child, line):
            yield child
            yield from _holding(child, line)
            return
        if isinstance(child, ast.ExceptHandler | ast.match_case):
            yield from _holding(child, line)
