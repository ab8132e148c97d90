"""Finds the types that are stated outside a function's own annotations: in a stub file, in
overloads or in type comments."""

from __future__ import annotations

import ast
import functools
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from merger.debugger.python.inputs import names
from merger.debugger.python.inputs.hints import Written
from merger.debugger.python.tracer.reach import identifier

_Definition = ast.FunctionDef | ast.AsyncFunctionDef


def stated(function: Any, parameter: str) -> list[Written]:
    """There are several if overloads differ."""
    space, path = function.__globals__, function.__code__.co_filename
    inside = function.__qualname__.split(".")
    stub = _stub_of(path, space.get("__name__", ""))
    if stub and (texts := _texts(names.tree_of(stub), inside, parameter)):
        home = {name: space.get(name) for name in ("__name__", "__package__")}
        return [Written(text, home | {"__file__": stub}) for text in texts]
    return [Written(text, space) for text in _texts(_with_comments(path), inside, parameter)]


@functools.cache
def _stub_of(path: str, module: str) -> str | None:
    package, *inner = module.split(".")
    last = os.path.join(*inner, "__init__") if path.endswith("__init__.py") else "/".join(inner)
    apart = (os.path.join(at, f"{package}-stubs", f"{last or '__init__'}.pyi") for at in sys.path)
    return next(filter(os.path.isfile, (f"{path}i", *apart)), None)


@functools.cache
def _with_comments(path: str) -> ast.Module:
    """It is empty if the file has neither type comments nor overloads."""
    try:
        with open(path, "rb") as file:
            text = file.read()
        if re.search(rb"# type: (?!ignore)", text):
            return ast.parse(text, type_comments=True)
        if b"overload" in text:
            return names.tree_of(path)
    except (OSError, SyntaxError, ValueError):
        pass
    return ast.Module([], [])


def _definitions(body: list[ast.stmt], inside: list[str]) -> Iterator[_Definition]:
    for node in names.statements(body):
        if isinstance(node, ast.ClassDef) and [node.name] == inside[:-1][:1]:
            yield from _definitions(node.body, inside[1:])
        elif isinstance(node, _Definition) and [node.name] == inside:
            yield node


def _texts(tree: ast.Module, inside: list[str], parameter: str) -> list[str]:
    found = [(node, _text(node, parameter)) for node in _definitions(tree.body, inside)]
    whole = [text for node, text in found if "overload" not in map(identifier, node.decorator_list)]
    return [*dict.fromkeys(filter(None, whole if any(whole) else (text for _, text in found)))]


def _text(node: _Definition, parameter: str) -> str | None:
    given = node.args
    every = *given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg
    listed = [each for each in every if each]
    for each in listed:
        if parameter in (each.arg, each.arg.removeprefix("__")):
            if each.annotation:
                return ast.unparse(each.annotation)
            if each.type_comment:
                return each.type_comment
    try:
        types = ast.parse(node.type_comment or "", mode="func_type").argtypes
    except SyntaxError:
        return None
    by_name = dict(zip((each.arg for each in reversed(listed)), reversed(types), strict=False))
    text = ast.unparse(by_name[parameter]) if parameter in by_name else None
    return None if text == "..." else text
