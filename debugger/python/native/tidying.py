"""Leaves out of a failure's code what a person would: needless statements, and arguments that can
keep their defaults."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from merger.debugger.python.native.running import SEEDING

_MOST_TRIES = 60


def tidied(code: str, module_space: dict[str, Any], fails: Callable[[Any], bool]) -> str:
    """`fails` tells whether a function of no arguments fails as `code` should."""
    space: dict[str, Any] = {}

    def still_fails(source: str) -> bool:
        space.clear()
        space.update(module_space)
        return fails(lambda: exec(compile(source, "<input>", "exec"), space))

    tried = {code}
    is_shorter = still_fails(code)
    while is_shorter and len(tried) < _MOST_TRIES:
        is_shorter = False
        for shorter in _shorter(code, dict(space)):
            if shorter not in tried and (is_shorter := still_fails(shorter)):
                code = shorter
                break
            tried.add(shorter)
    return code


def _shorter(code: str, space: dict[str, Any]) -> Iterator[str]:
    """Each lacks one thing. `space` is as the code has left it."""
    tree = ast.parse(code)
    for at, statement in enumerate(body := tree.body[:-1]):
        if (
            isinstance(statement, ast.Expr | ast.Assign | ast.Import)
            and ast.unparse(statement) != SEEDING
        ):
            yield ast.unparse(ast.Module([*body[:at], *tree.body[at + 1 :]], []))
    for call in [node for node in ast.walk(tree) if isinstance(node, ast.Call)]:
        given, named = call.args, call.keywords
        for call.args, call.keywords in _fewer(call, space):  # noqa: B020
            yield ast.unparse(tree)
        call.args, call.keywords = given, named


def _fewer(call: ast.Call, space: dict[str, Any]) -> list[tuple[list[ast.expr], list[ast.keyword]]]:
    """Also with an int for a bool. The arguments after one that is left out go by keyword."""
    found, given, named = [], call.args, call.keywords
    with suppress(Exception):
        function = eval(ast.unparse(call.func), space)
        parameters = inspect.signature(function).parameters
        for at, (parameter, value) in enumerate(zip(parameters.values(), given, strict=False)):
            is_flag = "bool" in str(parameter.annotation) or type(parameter.default) is bool
            if type(getattr(value, "value", None)) is bool and "int" in str(parameter.annotation):
                number = ast.Constant(int(ast.literal_eval(value)))
                found += [([*given[:at], number, *given[at + 1 :]], named)] * (not is_flag)
        optional = {name for name, it in parameters.items() if it.default is not it.empty}
        found += [(given, [k for k in named if k is not it]) for it in named if it.arg in optional]
        first = list(parameters.values())[: len(given)]
        for at, parameter in reversed(list(enumerate(first))):
            later = list(zip(first, given, strict=True))[at + 1 :]
            if parameter.name in optional and all(
                p.kind is p.POSITIONAL_OR_KEYWORD for p, _ in later
            ):
                found.append((given[:at], [*(ast.keyword(p.name, v) for p, v in later), *named]))
    return found
