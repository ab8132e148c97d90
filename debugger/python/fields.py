"""Finds the fields of a class, and an annotation for each."""

from __future__ import annotations

import ast
import dataclasses
import inspect
import re
import sys
import typing
from collections.abc import Iterator
from types import FunctionType
from typing import Any, NamedTuple

_INITIALISERS = ("__init__", "__post_init__")
_NOT_A_FIELD = re.compile(r"(\w+\.)*(ClassVar|InitVar|KW_ONLY)\b")
_DISPLAYS = {
    **dict.fromkeys((ast.List, ast.ListComp), list),
    **dict.fromkeys((ast.Set, ast.SetComp), set),
    **dict.fromkeys((ast.Dict, ast.DictComp), dict),
    ast.Tuple: tuple,
    ast.Compare: bool,
    ast.JoinedStr: str,
}


class Written(NamedTuple):
    """An annotation, and the namespace in which its strings are to be read."""

    annotation: Any
    space: dict[str, Any]


def space_of(thing: Any) -> dict[str, Any]:
    found = getattr(inspect.unwrap(thing), "__globals__", None)
    return found or getattr(sys.modules.get(getattr(thing, "__module__", "")), "__dict__", {})


def annotation_of(parameter: inspect.Parameter) -> Any:
    if parameter.annotation is not parameter.empty:
        return parameter.annotation
    return int if parameter.default is parameter.empty else type_of(parameter.default)


def type_of(value: Any) -> Any:
    """An annotation for values like this one. A container's first item stands for the rest."""
    kind: Any = type(value)
    if kind is dict and value:
        return kind[tuple(map(type_of, next(iter(value.items()))))]
    if kind is tuple and value:
        return kind[tuple(map(type_of, value))]
    if kind in (list, set, frozenset) and value:
        return kind[type_of(next(iter(value)))]
    return kind


def declared(cls: type, module: dict[str, Any]) -> dict[str, Written]:
    """The fields that class bodies annotate. `module` is the target's namespace."""
    found = {}
    for base in reversed(cls.__mro__):
        space = module if base.__module__ == module["__name__"] else space_of(base)
        for name, annotation in vars(base).get("__annotations__", {}).items():
            if _is_field(annotation):
                found[name] = Written(annotation, {base.__name__: base} | space)
    return found


def _is_field(annotation: Any) -> bool:
    if isinstance(annotation, str):
        return not _NOT_A_FIELD.match(annotation)
    marker = typing.get_origin(annotation) or annotation
    markers = typing.ClassVar, dataclasses.InitVar, dataclasses.KW_ONLY
    return marker not in markers and not isinstance(annotation, dataclasses.InitVar)


def fields_of(cls: type, module: dict[str, Any]) -> dict[str, Written]:
    """Those that are declared, then those that an initialiser assigns."""
    found = declared(cls, module)
    reader = _Reader(cls, found)
    for base in cls.__mro__:
        for name in _INITIALISERS:
            reader.read(vars(base).get(name))
    return {name: written for name, written in found.items() if not _is_computed(cls, name)}


def _is_computed(cls: type, name: str) -> bool:
    return isinstance(getattr(cls, name, None), property)


class _Reader:
    """Reads assignments to `self`, going on into the methods and setters that are used."""

    def __init__(self, cls: type, found: dict[str, Written]) -> None:
        self._cls, self._found = cls, found
        self._seen: set[object] = set()

    def read(self, function: Any, passed: Any = None) -> None:
        """`passed` is the annotation of the value that a setter gets."""
        function = inspect.unwrap(function)
        if not isinstance(function, FunctionType) or function in self._seen:
            return
        self._seen.add(function)
        parameters = [*inspect.signature(function).parameters.values()]
        known = {
            each.name: passed if passed and each.annotation is each.empty else annotation_of(each)
            for each in parameters[1:]
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        }
        try:
            source = inspect.getsource(function)
            tree = ast.parse("if 1:\n" * source[0].isspace() + source)
        except (OSError, SyntaxError):
            if not dataclasses.is_dataclass(self._cls):
                for name, annotation in known.items():
                    self._found.setdefault(name, Written(annotation, function.__globals__))
            return
        for node in _in_order(tree) if parameters else ():
            self._visit(node, function, parameters[0].name, known)

    def _visit(self, node: ast.AST, function: FunctionType, me: str, known: dict[str, Any]) -> None:
        space = function.__globals__
        assigned: list[tuple[ast.expr, Any]]
        match node:
            case ast.AnnAssign(value=ast.expr()):
                assigned = [(node.target, ast.unparse(node.annotation))]
            case ast.Assign():
                pairs = [pair for target in node.targets for pair in _paired(target, node.value)]
                assigned = [(target, _guess(value, known, space)) for target, value in pairs]
            case ast.Call(func=ast.Attribute(value=ast.Name(id=owner), attr=name)) if owner == me:
                self.read(getattr(self._cls, _mangled(name, function), None))
                return
            case _:
                return
        for target, annotation in assigned:
            match target:
                case ast.Name(id=name):
                    known.setdefault(name, annotation)
                case ast.Attribute(value=ast.Name(id=owner), attr=name) if owner == me:
                    known.setdefault(f"{me}.{name}", annotation)
                    if _is_computed(self._cls, name):
                        self.read(getattr(self._cls, name).fset, annotation)
                    self._found.setdefault(_mangled(name, function), Written(annotation, space))


def _in_order(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.ClassDef):
            yield from _in_order(child)


def _mangled(name: str, function: FunctionType) -> str:
    owner = ["", *function.__qualname__.split(".")][-2].lstrip("_")
    return f"_{owner}{name}" if name.startswith("__") and not name.endswith("__") else name


def _paired(target: ast.expr, value: ast.expr | None) -> list[tuple[ast.expr, ast.expr | None]]:
    if not isinstance(target, ast.Tuple):
        return [(target, value)]
    values = [*(value.elts if isinstance(value, ast.Tuple) else ()), *[None] * len(target.elts)]
    return [pair for each in zip(target.elts, values, strict=False) for pair in _paired(*each)]


def _guess(value: ast.expr | None, known: dict[str, Any], space: dict[str, Any]) -> Any:
    """The type of an expression, where its form shows it. Anything else counts as an int."""
    match value:
        case ast.Constant():
            return type(value.value)
        case ast.Name() | ast.Attribute() if ast.unparse(value) in known:
            return known[ast.unparse(value)]
        case ast.Name(id=name) if name in space:
            return type_of(space[name])
        case ast.Attribute(value=ast.Name(id=owner)) if hasattr(space.get(owner), value.attr):
            return type_of(getattr(space[owner], value.attr))
        case ast.UnaryOp(op=ast.Not()):
            return bool
        case ast.BinOp(op=ast.Div()):
            return float
        case ast.UnaryOp(operand=part) | ast.BinOp(left=part) | ast.BoolOp(values=[*_, part]):
            return _guess(part, known, space)
        case ast.IfExp():
            first = _guess(value.body, known, space)
            return _guess(value.orelse, known, space) if first is type(None) else first
        case ast.Call():
            return _result(value, known, space)
        case ast.List() | ast.Set() | ast.Tuple() | ast.Dict():
            try:
                return type_of(ast.literal_eval(value))
            except (ValueError, TypeError):
                pass
    return _DISPLAYS.get(type(value), int)


def _result(call: ast.Call, known: dict[str, Any], space: dict[str, Any]) -> Any:
    first, *rest = ast.unparse(call.func).split(".")
    if first in known and len(rest) == 1 and rest[0] in ("copy", "lower", "strip", "upper"):
        return known[first]
    callee = space.get(first, vars(sys.modules["builtins"]).get(first))
    for name in rest:
        callee = getattr(callee, name, None)
    if callee in (list, set, frozenset, dict, tuple) and len(call.args) == 1:
        copied = _guess(call.args[0], known, space)
        text = copied if isinstance(copied, str) else repr(copied)
        if text.lower().removeprefix("typing.").startswith(f"{callee.__name__}["):
            return copied
    if isinstance(callee, type):
        return callee
    return getattr(callee, "__annotations__", {}).get("return", int)
