"""Whether a project's own tests expect a function to raise an exception."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from merger.python.triage.kinds import names_for
from merger.python.triage.stack import Level, called_name, last_name, parsed, top_of

_TEST_FOLDERS = "tests", "test", "testing"
_EXPECTING = {"raises", "assertRaises", "assertRaisesRegex", "assertRaisesRegexp", "assert_raises"}
_EMITTED = "# Written by merger"
"""Such tests say what the code did, and not what its authors meant."""
_LARGEST_FILE = 1 << 20
_SPECIAL = {ast.Load: "__getitem__", ast.Store: "__setitem__", ast.Del: "__delitem__"}


class Expectations:
    """Reads each file of tests once, and only if it names the exception."""

    def __init__(self) -> None:
        self._texts, self._expected = cache(_texts), cache(_expectations)

    def expected(self, kind: str, entry: Level) -> str:
        names = names_for(kind)
        for path, text in self._texts(top_of(entry.frame.file)):
            if any(name in text for name in names):
                for called, raised, line in self._expected(text):
                    if called == entry.name and raised in names:
                        return f"the test at {_shown(path)}:{line} expects {raised} of {called}"
        return ""


def _shown(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def _texts(top: Path) -> list[tuple[Path, str]]:
    """The tests inside the package, and in its project if it is not installed."""
    files = set(top.rglob("*.py")) if top.is_dir() else set()
    files = {each for each in files if any(map(_is_test, each.relative_to(top).parts))}
    if top.parent.name not in ("site-packages", "dist-packages"):
        project = top.parent.parent if top.parent.name == "src" else top.parent
        files.update(each for each in project.glob("*.py") if _is_test(each.name))
        files.update(each for name in _TEST_FOLDERS for each in (project / name).rglob("*.py"))
    texts = []
    for path in sorted(files):
        try:
            if path.is_file() and path.stat().st_size <= _LARGEST_FILE:
                texts.append((path, path.read_text("utf-8", "replace")))
        except OSError:
            continue
    return [(path, text) for path, text in texts if not text.startswith(_EMITTED)]


def _is_test(name: str) -> bool:
    stem = name.removesuffix(".py")
    return stem in ("test", "tests") or stem.startswith("test_") or stem.endswith("_test")


def _expectations(text: str) -> list[tuple[str, str, int]]:
    """The name of a function, the name of an exception, and the line."""
    found = []
    for node in ast.walk(parsed(text)):
        match node:
            case ast.With(items, body) | ast.AsyncWith(items, body):
                for item in items:
                    kinds = _kinds(item.context_expr)
                    found += [(n, kind, node.lineno) for kind in kinds for n in _called(body[-1])]
            case ast.Call(args=[_, *functions]) if functions:
                names = [last_name(each) for each in functions[:2]]
                names += (n for f in functions if isinstance(f, ast.Lambda) for n in _called(f))
                found += [(name, kind, node.lineno) for kind in _kinds(node) for name in names]
    return found


def _kinds(node: ast.expr) -> list[str]:
    match node:
        case ast.Call(args=[first, *_]) if called_name(node) in _EXPECTING:
            return list(map(last_name, first.elts if isinstance(first, ast.Tuple) else [first]))
    return []


def _called(node: ast.AST) -> Iterator[str]:
    for each in ast.walk(node):
        match each:
            case ast.Call():
                yield called_name(each)
            case ast.Attribute(attr=name):
                yield name
            case ast.Subscript(ctx=context):
                yield _SPECIAL[type(context)]
