"""Finds how a function is called in its package's doctests, tests and own code. Nothing is run.

A call that is expected to raise is left out, since its arguments are wrong on purpose.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import inspect
import os
import re
import sys
import warnings
from collections import abc, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from merger.debugger.python.inputs import hints, names
from merger.debugger.python.tracer import following
from merger.debugger.python.tracer.reach import Source, identifier

NO_LITERAL: Any = object()
_DOCTEST = r"^[ \t]*>>> (.*(?:\n[ \t]*\.\.\.(?: .*)?$)*)(\s*Traceback)?"
_EMITTED = "# Written by merger"
"""Those tests hold our own guesses."""
_MOST_CALLS, _MOST_FILES, _LARGEST_FILE = 200, 500, 1 << 19
_MOST_STEPS = 4
"""From a name to what it is bound to. A variable may be defined by itself."""
_COMMON_METHODS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind))


class Seen(NamedTuple):
    annotation: Any
    value: Any = NO_LITERAL


class Example(NamedTuple):
    arguments: dict[str, Seen]
    is_public: bool
    """Whether it shows what users pass, and is not just one of the package's own calls."""


class _Snippet:
    """A test file, or the doctests of one text."""

    def __init__(self, tree: ast.Module) -> None:
        self.calls: dict[str, list[tuple[ast.Call, ast.AST]]] = defaultdict(list)
        """By what is called, each with the function or the module that it is in."""
        self._bound: dict[tuple[ast.AST, str], list[ast.expr]] = defaultdict(list)
        self._tree = tree
        pending: list[tuple[ast.AST, ast.AST]] = [(tree, tree)]
        while pending:
            node, scope = pending.pop()
            scope = node if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else scope
            if not _expects_failure(node):
                self._note(node, scope)
                pending += [(child, scope) for child in ast.iter_child_nodes(node)][::-1]

    def _note(self, node: ast.AST, scope: ast.AST) -> None:
        match node:
            case ast.Assign([target], value) | ast.withitem(value, ast.expr() as target):
                self._bind(target, value, scope)
            case ast.For(target, rows):
                for row in self._rows(rows, scope):
                    self._bind(target, row, scope)
            case ast.Call(args=[listed, rows, *_]) if identifier(node) == "parametrize":
                targets = [ast.Name(name) for name in re.findall(r"\w+", ast.unparse(listed))]
                target = targets[0] if len(targets) == 1 else ast.Tuple([*targets])
                for row in self._rows(rows, scope):
                    self._bind(target, row, scope)
            case ast.Call():
                self.calls[identifier(node)].append((node, scope))

    def _rows(self, table: ast.expr, scope: ast.AST) -> Iterator[ast.expr]:
        for each in self.values(table, scope):
            match each:
                case ast.List(rows) | ast.Tuple(rows) | ast.Set(rows):
                    yield from rows
                case ast.Call(ast.Attribute(owner, "items")):
                    for pairs in self.values(owner, scope):
                        if isinstance(pairs, ast.Dict):
                            both = zip(pairs.keys, pairs.values, strict=True)
                            yield from (ast.Tuple([key, value]) for key, value in both if key)

    def _bind(self, target: ast.expr, value: ast.expr, scope: ast.AST) -> None:
        match target, value:
            case ast.Tuple(targets), ast.Tuple(parts) | ast.List(parts):
                for pair in zip(targets, parts, strict=False):
                    self._bind(*pair, scope)
            case ast.Name(name), _:
                self._bound[scope, name].append(value)
            case ast.Attribute(attr=name), _:
                self._bound[self._tree, name].append(value)

    def values(self, node: ast.expr, scope: ast.AST, steps: int = _MOST_STEPS) -> list[ast.expr]:
        """What the expression may stand for."""
        name = identifier(node) if isinstance(node, ast.Name | ast.Attribute) else ""
        bound = self._bound.get((scope, name)) or self._bound.get((self._tree, name))
        if not (bound and steps):
            return [node]
        found = [each for one in bound[:_MOST_CALLS] for each in self.values(one, scope, steps - 1)]
        return found[:_MOST_CALLS]


def _expects_failure(node: ast.AST) -> bool:
    if isinstance(node, ast.With):
        return any("raises" in identifier(each.context_expr).lower() for each in node.items)
    if isinstance(node, ast.Try):
        return bool(node.handlers)
    return isinstance(node, ast.Call) and "raises" in identifier(node).lower()


def _parsed(text: str) -> list[ast.stmt]:
    with warnings.catch_warnings(), contextlib.suppress(SyntaxError, ValueError, RecursionError):
        warnings.simplefilter("ignore")
        return ast.parse(text).body
    return []


@functools.cache
def _of_doctests(text: str) -> _Snippet:
    lines = (code for code, fails in re.findall(_DOCTEST, text, re.MULTILINE) if not fails)
    codes = (re.sub(r"\n[ \t]*\.\.\. ?", "\n", code) for code in lines)
    return _Snippet(ast.Module([each for code in codes for each in _parsed(code)], []))


@functools.cache
def _of_tests(text: str) -> _Snippet:
    return _Snippet(ast.Module(_parsed(text), []))


@functools.cache
def _of_source(source: Source) -> _Snippet:
    return _Snippet(source.tree)


@functools.cache
def _docstrings(source: Source) -> list[str]:
    texts = (node.value for node in source.parents if isinstance(node, ast.Constant))
    return [text for text in texts if isinstance(text, str) and ">>>" in text]


def _python_files(folder: str) -> Iterator[str]:
    for place, folders, files in os.walk(folder):
        folders.sort()
        yield from (os.path.join(place, name) for name in sorted(files) if name.endswith(".py"))


@functools.cache
def _project_texts(root: str, package: str) -> tuple[list[str], list[str]]:
    """The test files that mention the package, and its README."""
    project = os.path.dirname(root) if os.path.basename(root) in ("src", "lib") else root
    inside = os.path.join(root, package)
    paths = [each for each in _python_files(inside) if "test" in each.removeprefix(inside)]
    beside = os.listdir(project) if os.access(project, os.R_OK) else []
    for name in sorted(beside) if not project.endswith("-packages") else ():
        if re.fullmatch(r"test\w*(\.py)?|\w+_test\.py|README.*", name):
            path = os.path.join(project, name)
            paths += _python_files(path) if os.path.isdir(path) else [path]
    tests, prose = list[str](), list[str]()
    for path in paths[:_MOST_FILES]:
        if os.path.isfile(path):
            with contextlib.suppress(OSError), open(path, errors="replace") as file:
                text = file.read(_LARGEST_FILE)
                if (package in text or path.startswith(inside)) and not text.startswith(_EMITTED):
                    (tests if path.endswith(".py") else prose).append(text)
    return tests, prose


class Examples:
    def __init__(self, sources: list[Source], classes: list[type]) -> None:
        self._sources, self._classes = sources, {cls.__name__: cls for cls in classes}

    def of(self, function: Any, listed: list[inspect.Parameter]) -> list[Example]:
        """`listed` are the parameters that a call gives."""
        *outer, name = function.__qualname__.split(".")
        owner = "".join(outer[-1:])
        if name in ("__init__", "__new__"):
            name, owner = owner, ""
        found = []
        for snippet, is_public in self._snippets(name):
            for call, scope in snippet.calls.get(name, ()):
                if self._is_of(owner, call, snippet, scope):
                    rows = self._arguments(call, snippet, scope, listed)
                    found += [Example(row, is_public) for row in rows]
                if len(found) >= _MOST_CALLS:
                    return found
        return found

    def _snippets(self, name: str) -> Iterator[tuple[_Snippet, bool]]:
        root, module = following.location(self._sources[0].path)
        tests, prose = _project_texts(root, module.partition(".")[0])
        doctests = [*(text for source in self._sources for text in _docstrings(source)), *prose]
        yield from ((_of_doctests(text), True) for text in doctests if f"{name}(" in text)
        yield from ((_of_tests(text), True) for text in tests if f"{name}(" in text)
        yield from ((_of_source(each), False) for each in self._sources if name in each.calls)

    def _is_of(self, owner: str, call: ast.Call, snippet: _Snippet, scope: ast.AST) -> bool:
        """Whether the call may be of the method of this class, or of a function if it is empty."""
        name = identifier(call)
        if not isinstance(call.func, ast.Attribute):
            return not owner
        receivers = snippet.values(call.func.value, scope)
        if not owner:
            homes = {part for each in self._sources for part in each.module.__name__.split(".")}
            home = identifier(receivers[0]) if type(receivers[0]) is not ast.Call else ""
            is_rare = name not in _COMMON_METHODS and home not in ("", "self")
            return home in homes or (is_rare and home not in sys.stdlib_module_names)
        if classes := [cls for each in receivers if (cls := self._class_in(each))]:
            return any(base.__name__ == owner for cls in classes for base in cls.__mro__)
        is_only = sum(len(each.definitions.get(name, ())) for each in self._sources) == 1
        return is_only and name not in _COMMON_METHODS

    def _class_in(self, node: ast.expr) -> type | None:
        """For `C`, `C(...)` and `C.parse(...)`."""
        maker = node.func if isinstance(node, ast.Call) else None
        inner = identifier(maker.value) if isinstance(maker, ast.Attribute) else ""
        return self._classes.get(identifier(node)) or self._classes.get(inner)

    def _arguments(
        self, call: ast.Call, snippet: _Snippet, scope: ast.AST, listed: list[inspect.Parameter]
    ) -> Iterator[dict[str, Seen]]:
        given: dict[str, list[ast.expr]] = defaultdict(list)
        places = [each for each in listed if each.kind <= each.VAR_POSITIONAL]
        for at, node in enumerate(call.args):
            has_place = at < len(places) or any(p.kind is p.VAR_POSITIONAL for p in places)
            if isinstance(node, ast.Starred) or not has_place:
                break
            given[places[min(at, len(places) - 1)].name] += snippet.values(node, scope)
        for keyword in call.keywords:
            if keyword.arg:
                given[keyword.arg] += snippet.values(keyword.value, scope)
        for row in range(max(map(len, given.values()), default=0)):
            seen = ((name, self._seen(each[row % len(each)])) for name, each in given.items())
            yield {name: each for name, each in seen if each}

    def _seen(self, node: ast.expr) -> Seen | None:
        with contextlib.suppress(ValueError, TypeError, SyntaxError, RecursionError):
            value = ast.literal_eval(node)
            return Seen(hints.type_of(value), value)
        name = identifier(node)
        match node:
            case ast.JoinedStr():
                return Seen(str)
            case ast.List([first, *_]) if item := self._seen(first):
                return Seen(list[item.annotation])  # type: ignore[name-defined]
            case ast.List() | ast.ListComp():
                return Seen(list)
            case ast.Dict() | ast.DictComp():
                return Seen(dict)
            case ast.Lambda():
                return Seen(abc.Callable)
            case ast.Name() if inspect.isbuiltin(vars(builtins).get(name)):
                return Seen(abc.Callable)
            case ast.Call() if name in ("range", "iter"):
                return Seen(list[int] if name == "range" else abc.Iterator)
            case ast.Call():
                is_made = name in self._classes or name.startswith(("parse", "from"))
                cls = (
                    self._class_in(node)
                    if is_made
                    else vars(builtins).get(name) or names.everyday(name)
                )
                return Seen(cls) if isinstance(cls, type) else None
        return None
