"""The expression of the target's at which a run failed, and the values that it worked on.

It reads the source and the frame's variables, and runs none of the target's code.
"""

from __future__ import annotations

import ast
import contextlib
import functools
from collections.abc import Iterator
from itertools import islice
from typing import Any

from merger.debugger.python.tracer import journal, reach

_FIXED_RESULT = frozenset(("len", "str", "repr", "int", "float", "bool", "ord", "chr", "range"))
_MADE_HERE = ast.Constant | ast.JoinedStr | ast.Compare | ast.Lambda


class Failure:
    """`node` is None if no frame is the target's. With `depth`, it is about the call that many of
    the target's frames further out."""

    def __init__(self, error: BaseException, depth: int = 0) -> None:
        self.node: ast.AST | None = None
        self._error, self._depth = error, depth
        self._variables: dict[str, Any] = {}
        self._function: ast.AST = ast.Pass()
        traces = journal.traces(error)
        own = [(t, s) for t in traces if (s := reach.source_at(t.tb_frame.f_code.co_filename))]
        self._is_outermost = len(own) <= depth + 1
        for trace, self._source in own[::-1][depth : depth + 1]:
            positions = trace.tb_frame.f_code.co_positions()
            place = next(islice(positions, max(trace.tb_lasti, 0) // 2, None))
            self.node = _node_at(self._source, *place)
            self._variables = dict(trace.tb_frame.f_locals)
            self._function = (self.node and self._source.function_around(self.node)) or ast.Pass()

    def _operands(self) -> list[ast.AST]:
        match self.node:
            case None:
                return []
            case ast.Call(ast.Attribute(first) | first, given, named):
                return [first, *given, *(each.value for each in named)]
            case ast.Tuple(ctx=ast.Store()) | ast.List(ctx=ast.Store()):
                whole = self._source.parents[self.node]
                return [getattr(whole, "value", None) or getattr(whole, "iter", whole)]
        parts = (getattr(each, "iter", each) for each in ast.iter_child_nodes(self.node))
        return [each for each in parts if isinstance(each, ast.expr)]

    def values_of(self, node: ast.AST) -> list[object]:
        """The value of a variable, or of a field or an item of one. Otherwise nothing."""
        match node:
            case ast.Name(name) if name in self._variables:
                return [self._variables[name]]
            case ast.Attribute(owner, name):
                for value in self.values_of(owner):
                    with contextlib.suppress(AttributeError, KeyError):
                        return [object.__getattribute__(value, "__dict__")[name]]
            case ast.Subscript(whole):
                return [item for value in self.values_of(whole) for item in _items(value)]
        return []

    def unpacked(self) -> list[object]:
        """A loop unpacks the items of its operand."""
        values = (value for node in self._operands() for value in self.values_of(node))
        return [each for value in values for each in (value, *_items(value))]

    def variables(self) -> list[object]:
        return [*self._variables.values()]

    @functools.cached_property
    def _sources(self) -> list[ast.AST]:
        """What the operands are computed from, as far as their function shows."""
        pending, names, found = self._operands(), set[str](), list[ast.AST]()
        for node in (part for whole in pending for part in ast.walk(whole)):
            found.append(node)
            if isinstance(node, ast.Name) and node.id not in names:
                names.add(node.id)
                pending += filter(None, self._assigned(node.id))
        return found

    @functools.cached_property
    def _caller(self) -> Failure:
        return Failure(self._error, self._depth + 1)

    def involves(self, value: object, subject: str) -> bool:
        """Whether an operand is computed from this input. Equal numbers and texts are often one
        object, so a parameter is traced back to the entry's, which `subject` names."""
        for node in self._sources:
            for held in self.values_of(node):
                if self._depth and any(each is value for each in _items(held)):
                    return True
                if held is not value:
                    continue
                if not (isinstance(node, ast.Name) and [*self._assigned(node.id)] == [None]):
                    return True
                if self._is_outermost and f"`{node.id}`" == subject:
                    return True
                if not self._is_outermost and self._caller.involves(value, subject):
                    return True
        return False

    def forwarded(self) -> str:
        """The function's own `*args` or `**kwargs`, if the failing call passes it on."""
        given = getattr(self._function, "args", None)
        own = [each.arg for each in (given.vararg, given.kwarg) if each] if given else []
        spread = (node for each in self._operands() for node in ast.walk(each))
        return next((name for each in spread if (name := getattr(each, "id", "")) in own), "")

    def has_own_operands(self, only_none: bool) -> bool:
        """Whether the types of all operands are the function's own doing, whatever it was given.
        With `only_none`, whether it cannot have been given a None that is among them."""
        if self.node is None:
            return False
        return all(self._is_own(node, only_none, set()) for node in self._operands())

    def _is_own(self, node: ast.AST | None, only_none: bool, names: set[str]) -> bool:
        if only_none and node and all(each is not None for each in self.values_of(node) or [None]):
            return True
        match node:
            case ast.Name(name) if name in names or name not in self._variables:
                return True
            case ast.Name(name):
                parts = [*self._assigned(name)] or [None]
                return all(self._is_own(each, only_none, names | {name}) for each in parts)
            case ast.IfExp(_, one, other) | ast.BinOp(one, _, other):
                return all(self._is_own(each, only_none, names) for each in (one, other))
            case ast.Call(ast.Name(name)) if name in _FIXED_RESULT:
                return True
            case ast.Call(function):
                is_library = isinstance(function, ast.Attribute)
                return only_none and is_library and function.attr not in ("get", "pop")  # type: ignore[attr-defined]
        return isinstance(node, _MADE_HERE)

    def _assigned(self, name: str) -> Iterator[ast.AST | None]:
        """What the function binds a variable to. None stands for an argument."""
        for node in ast.walk(self._function):
            if getattr(node, "arg", None) == name and isinstance(node, ast.arg):
                yield None
            elif isinstance(node, ast.Name) and node.id == name and type(node.ctx) is ast.Store:
                whole = self._source.parents[node]
                while isinstance(whole, ast.Tuple | ast.List | ast.Starred):
                    whole = self._source.parents[whole]
                yield getattr(whole, "value", None) or getattr(whole, "iter", None)


def _items(value: object) -> list[object]:
    if type(value) is dict:
        return [*value.values()]
    return [*value] if type(value) is list or type(value) is tuple else []


def _node_at(source: reach.Source, *place: int | None) -> ast.AST | None:
    """The smallest that holds the instruction, or the `assert` that it belongs to."""
    line, last, column, end = (each or 0 for each in place)
    found: Any = None
    for node in source.parents:  # outer ones come first
        if isinstance(node, ast.expr | ast.stmt) and (node.lineno, node.col_offset) <= (
            line,
            column,
        ):
            found = node if (last, end) <= (node.end_lineno, node.end_col_offset) else found
    whole = source.parents.get(found)
    return whole if isinstance(whole, ast.Assert) and whole.test is found else found
