"""Type hints: those that the source states, and those that the form of an expression shows."""

from __future__ import annotations

import ast
import builtins
import dataclasses
import inspect
import re
import sys
import typing
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, NoneType
from typing import Any, NamedTuple

from merger.debugger.python.inputs.exports import function_of
from merger.debugger.python.tracer.reach import annotations_of

_NOT_A_FIELD = re.compile(r"(\w+\.)*(ClassVar|InitVar|KW_ONLY)\b")
_FINAL = re.compile(r"(\w+\.)*Final\b")
_DISPLAYS = {
    **dict.fromkeys((ast.List, ast.ListComp), list),
    **dict.fromkeys((ast.Set, ast.SetComp), set),
    **dict.fromkeys((ast.Dict, ast.DictComp), dict),
    ast.Tuple: tuple,
    ast.Compare: bool,
    ast.JoinedStr: str,
}
_LONGEST_RECORD = 6
_KEEP_TYPE = {"copy", "lower", "strip", "upper", "strip()"}


class Written(NamedTuple):
    """An annotation, and the namespace in which its strings are to be read."""

    annotation: Any
    space: dict[str, Any]


def space_of(thing: Any) -> dict[str, Any]:
    found = getattr(function_of(thing), "__globals__", None)
    return found or getattr(sys.modules.get(getattr(thing, "__module__", "")), "__dict__", {})


def annotation_of(parameter: inspect.Parameter) -> Any:
    if parameter.annotation is not parameter.empty:
        return parameter.annotation
    is_open = parameter.default is parameter.empty or parameter.default is None
    return Any if is_open else type_of(parameter.default)


def type_of(value: Any) -> Any:
    """An annotation for values like this one. A container's first item stands for the rest."""
    kind: Any = type(value)
    if kind is dict and value:
        return kind[tuple(map(type_of, next(iter(value.items()))))]
    if kind is tuple and len(value) > _LONGEST_RECORD:
        return kind[type_of(value[0]), ...]
    if kind is tuple and value:
        return kind[tuple(map(type_of, value))]
    if kind in (list, set, frozenset) and value:
        return kind[type_of(next(iter(value)))]
    return kind


def annotated(cls: type, module: dict[str, Any]) -> dict[str, Written]:
    """All that class bodies annotate. `module` is the target's namespace."""
    found = {}
    for base in reversed(cls.__mro__):
        space = module if base.__module__ == module["__name__"] else space_of(base)
        for name, annotation in annotations_of(base).items():
            found[name] = Written(annotation, {base.__name__: base} | space)
    return found


def declared(cls: type, module: dict[str, Any]) -> dict[str, Written]:
    found = annotated(cls, module).items()
    return {name: each for name, each in found if not _NOT_A_FIELD.match(_text(each.annotation))}


def is_final(annotation: Any) -> bool:
    return bool(_FINAL.match(_text(annotation)))


def names_no_type(annotation: Any) -> bool:
    return bool(_FINAL.fullmatch(_text(annotation)))


def _text(annotation: Any) -> str:
    if annotation is dataclasses.KW_ONLY:
        return "KW_ONLY"
    text = getattr(annotation, "__forward_arg__", annotation)
    return text if isinstance(text, str) else repr(annotation)


class Holding(NamedTuple):
    """Stands for an annotation: the container in a field is given such an item."""

    key: Any
    item: Any


class Typing(NamedTuple):
    """For one function. `known` has the types of variables and fields, by their source text."""

    known: dict[str, Any]
    space: dict[str, Any]

    def assignments(self, node: ast.AST) -> Iterator[tuple[ast.expr, Any]]:
        """What a node stores into, each with a hint for the value."""
        target: ast.expr
        match node:
            case ast.AnnAssign(target, annotation, ast.expr() as given):
                text = ast.unparse(annotation)
                yield target, typing.Final[self._of(given)] if names_no_type(text) else text
            case ast.Assign(targets, given):
                for target, value in (pair for each in targets for pair in _paired(each, given)):
                    if not isinstance(target, ast.Subscript):
                        yield target, self._of(value)
                    elif not isinstance(target.slice, ast.Slice):
                        yield target.value, Holding(self._of(target.slice), self._of(value))
            case ast.AugAssign(ast.Attribute() as target, operator, given):
                yield target, self._of(ast.BinOp(target, operator, given))
            case ast.Call(ast.Attribute(ast.Attribute() as target, "append" | "add"), [given]):
                yield target, Holding(int, self._of(given))

    def _of(self, value: ast.expr | None) -> Any:
        known, space = self
        match value:
            case ast.Constant():
                return type(value.value)
            case ast.Name() | ast.Attribute() if ast.unparse(value) in known:
                return known[ast.unparse(value)]
            case ast.Name(name) if name in space:
                return type_of(space[name])
            case ast.Attribute(ast.Name(owner), name) if owner in space:
                if hasattr(space[owner], name):
                    return type_of(getattr(space[owner], name))
            case ast.UnaryOp(op=ast.Not()):
                return bool
            case ast.BinOp(op=ast.Div()):
                return float
            case ast.UnaryOp(operand=part):
                return self._of(part)
            case ast.BinOp(left, _, right):
                return _widest([self._of(left), self._of(right)])
            case ast.IfExp(_, one, other) | ast.BoolOp(values=[one, other]):
                both = self._of(one), self._of(other)
                return both[0] if both[0] == both[1] else typing.Union[both]  # noqa: UP007
            case ast.Call():
                return self._result(value)
            case ast.List() | ast.Set() | ast.Tuple() | ast.Dict():
                with suppress(ValueError, TypeError):
                    return type_of(ast.literal_eval(value))
        return _DISPLAYS.get(type(value), Any)

    def _result(self, call: ast.Call) -> Any:
        first, *rest = ast.unparse(call.func).split(".")
        if first in self.known and rest and _KEEP_TYPE.issuperset(rest):
            return self.known[first]
        callee = self.space.get(first, vars(builtins).get(first))
        for name in rest:
            callee = getattr(callee, name, None)
        given = list(map(self._of, call.args))
        if callee in (list, set, frozenset, dict, tuple, sorted) and len(given) == 1:
            name = "list" if callee is sorted else callee.__name__
            if _text(given[0]).lower().removeprefix("typing.").startswith(f"{name}["):
                return given[0]
        if callee in (len, ord) or (callee is round and len(given) == 1):
            return int
        if (callee in (min, max) and given[1:]) or (callee in (abs, round) and given):
            return _widest(given)
        if isinstance(callee, type):
            return callee
        return annotations_of(callee).get("return", Any) if type(callee) is FunctionType else Any


def _paired(target: ast.expr, value: ast.expr | None) -> list[tuple[ast.expr, ast.expr | None]]:
    if not isinstance(target, ast.Tuple):
        return [(target, value)]
    values = [*(value.elts if isinstance(value, ast.Tuple) else ()), *[None] * len(target.elts)]
    return [pair for each in zip(target.elts, values, strict=False) for pair in _paired(*each)]


def _widest(operands: list[Any]) -> Any:
    if any(each in (float, "float") for each in operands):
        return float
    return Any if Any in operands or operands[0] is NoneType else operands[0]
