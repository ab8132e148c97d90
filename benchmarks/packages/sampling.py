"""Chooses the entries on which all tools run. The peers have no sandbox, so none is chosen that
may touch files, processes or the network."""

from __future__ import annotations

import ast
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from merger.python.triage.stack import last_name, tree_of

Entry = tuple[str, str]
"""A module, and a name in it."""

_OUTSIDE = {
    *("open", "input", "subprocess", "socket", "shutil", "tempfile", "urlopen", "requests"),
    *("system", "popen", "fork", "kill", "execv", "unlink", "rmdir", "mkdir", "makedirs", "chmod"),
    *("chdir", "listdir", "scandir", "read_text", "read_bytes", "write_text", "write_bytes"),
    *("stdin", "ioctl", "dup2", "sleep", "exit", "webbrowser", "multiprocessing", "translation"),
}


def sample(package: Path, entries: Sequence[Entry], size: int, seed: int) -> list[Entry]:
    outside = _reaching_outside(package)
    safe = sorted(entry for entry in entries if outside.isdisjoint(entry[1].split(".")))
    return sorted(random.Random(seed).sample(safe, min(size, len(safe))))


def _reaching_outside(package: Path) -> set[str]:
    """The names of the functions that may, and of the classes whose constructors may."""
    uses: dict[str, set[str]] = defaultdict(set)
    for file in package.rglob("*.py") if package.is_dir() else [package]:
        for node in ast.walk(tree_of(str(file))):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                uses[node.name].update(_used_in(node))
            elif isinstance(node, ast.ClassDef):
                for member in node.body:
                    if getattr(member, "name", "") in ("__init__", "__new__"):
                        uses[node.name].update(_used_in(member))
    found = {name for name, used in uses.items() if used & _OUTSIDE}
    while more := {name for name, used in uses.items() if used & found} - found:
        found |= more
    return found


def _used_in(function: ast.AST) -> Iterator[str]:
    """Another object's method counts only if its name alone gives it away."""
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("self" | "cls"), name)):
                yield name
            case ast.Attribute(value, name):
                yield from _OUTSIDE.intersection((last_name(value), name))
