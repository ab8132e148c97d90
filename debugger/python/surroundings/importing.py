"""Notes what the target takes from its surroundings during its one import."""

from __future__ import annotations

import ast
import contextlib
import functools
import os
import random
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from types import BuiltinFunctionType, FrameType, FunctionType
from typing import Any

from merger.debugger.python.surroundings import imported_order
from merger.debugger.python.tracer.reach import Reach, Source, identifier

GENERATOR: Any = random.random.__self__  # type: ignore[attr-defined]
_SURROUNDINGS = {
    **dict.fromkeys(("getpass", "glob", "locale", "platform", "resource", "shutil"), ()),
    **dict.fromkeys(("secrets", "subprocess", "sysconfig", "tempfile"), ()),
    "genericpath": ("commonprefix",),
    "os": ("getenv", "getenvb", "fsdecode", "fsencode"),  # variables are noted one by one
    "posix": ("fspath", "strerror"),
    "socket": ("htonl", "htons", "inet_aton", "inet_ntoa", "inet_pton", "ntohl", "ntohs"),
    "time": ("strptime",),
    "uuid": ("uuid3", "uuid5"),
}
"""The modules whose functions tell of the machine or the moment, each with those that do not."""
_ASKING_METHODS = frozenset(
    ("isatty", "cwd", "home", "exists", "is_file", "is_dir", "iterdir", "glob", "rglob", "stat")
)
"""Of streams and paths."""

_reads: dict[tuple[str, int], set[str]] = {}
"""By file and line: the variables that it has read, itself or through a call."""
assigned: dict[str, str] = {}
"""The variables that the import has set."""
is_seeded = False
"""Whether the import has seeded the `random` module's generator."""


def _note(name: str) -> None:
    """What another module reads while it is imported is that module's affair."""
    frame: FrameType | None = sys._getframe(2)
    while frame:
        _reads.setdefault((frame.f_code.co_filename, frame.f_lineno), set()).add(name)
        frame = None if frame.f_code.co_name == "<module>" else frame.f_back


class _Variables(dict[bytes, bytes]):
    def __getitem__(self, name: bytes) -> bytes:
        if os.fsdecode(name) not in assigned:
            _note(os.fsdecode(name))
        return super().__getitem__(name)

    def __iter__(self) -> Iterator[bytes]:
        _note("")
        return super().__iter__()

    def __setitem__(self, name: bytes, value: bytes) -> None:
        assigned[os.fsdecode(name)] = os.fsdecode(value)
        super().__setitem__(name, value)


@contextlib.contextmanager
def watched() -> Iterator[None]:
    global is_seeded
    views: Any = os.environ, os.environb
    variables, real = _Variables(views[0]._data), views[0]._data
    views[0]._data = views[1]._data = variables
    GENERATOR.gauss_next = 0.5  # a number that waits for `gauss`, and that seeding drops
    try:
        yield
    finally:
        real.clear()
        real.update(variables.items())
        views[0]._data = views[1]._data = real
    if is_seeded := GENERATOR.gauss_next is None:
        state = random.getstate()  # `random` seeds itself anew in a forked process
        os.register_at_fork(after_in_child=lambda: random.setstate(state))


def gaps(reach: Reach, given: Collection[str], script: str = "") -> list[str]:
    """For what the import has read on behalf of the reached code. `given` variables are fixed.
    A `script` is not imported."""
    found = set[tuple[str, str]]()
    for node, source in reach.nodes.items():
        if isinstance(node, ast.expr) and source.path != script:
            found.update(gap for name, gap in _gaps_at(source, node) if name not in given)
    return sorted(f"{gap}, and no other {what} was tried" for gap, what in found)


@functools.cache
def _gaps_at(source: Source, node: ast.expr) -> list[tuple[str | None, tuple[str, str]]]:
    """Each with its variable, if it has one. The entries of a package reach much the same code."""
    found: list[tuple[str | None, tuple[str, str]]] = []
    place = f"{os.path.basename(source.path)}:{node.lineno}"
    for name in _reads.get((source.path, node.lineno), ()):
        what = f"the environment variable {name}" if name else "the environment"
        found.append((name, (f"{place} reads {what} during import", "value")))
    if _runs_at_import(source, node):
        if _varies(source, node):
            found.append((None, (f"{place} uses {ast.unparse(node)} during import", "value")))
        if imported_order.leaks_order(source, node):
            found.append((None, (f"{place} goes through a set during import", "order")))
    return found


def _varies(source: Source, node: ast.AST) -> bool:
    if source.module.__name__ not in sys.modules:  # a function imports it later, unwatched
        return identifier(node) in ("environ", "getenv") and not isinstance(node, ast.Call)
    if not isinstance(node, ast.Call):
        return False
    function, name = source.value_of(node.func), identifier(node)
    if getattr(function, "__self__", None) is GENERATOR:
        return not node.args if name == "seed" else not is_seeded
    if function is random.Random or function is random.SystemRandom:
        return not node.args
    if name in ("now", "utcnow", "today") and isinstance(node.func, ast.Attribute):
        return getattr(source.value_of(node.func.value), "__module__", "") == "datetime"
    if isinstance(source.parents[node], ast.Expr):  # nothing takes its result
        return False
    if function is open:  # a file of the project's is a part of the program
        return bool(node.args) and str(getattr(node.args[0], "value", "")).startswith("/")
    if name in _ASKING_METHODS and name not in source.definitions:
        return True
    if not isinstance(function, FunctionType | BuiltinFunctionType):
        return False
    home = str(function.__module__).lstrip("_")
    return function in (hash, id, input) or name not in _SURROUNDINGS.get(home, (name,))


@functools.cache
def _is_main_guard(node: ast.If) -> bool:
    return "__main__" in ast.unparse(node.test)


def _owner(source: Source, node: ast.AST) -> str | None:
    """The function whose body holds the node. It is empty at the top level, and None for code that
    no call by name can run during import."""
    inner = node
    for outer in source.around(node):
        if isinstance(outer, ast.If) and _is_main_guard(outer):
            return None
        if isinstance(outer, ast.FunctionDef | ast.Lambda) and inner is not outer.args:
            return getattr(outer, "name", None)
        inner = outer
    return ""


@functools.cache
def _called_at_import(source: Source) -> set[str | None]:
    callees = defaultdict(set)
    for name, calls in source.calls.items():
        for call in calls:
            callees[_owner(source, call)].add(name)
    found, pending = set[str | None](), {""}
    while pending:
        found |= pending
        pending = {callee for name in pending for callee in callees[name]} - found
    return found


def _runs_at_import(source: Source, node: ast.AST) -> bool:
    return _owner(source, node) in _called_at_import(source)
