"""Imports the target as it is, then gives its functions lowered code.

So classes, decorators and tables are made natively, and a replay can put the old code back.
"""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import gc
import importlib
import importlib.util
import marshal
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

from debugger.python import frames
from frontend.python import lower
from frontend.python.sites import Graph, Site

Analyse = Callable[[list[Graph]], list[list[str]]]
"""Asks the driver which variables of each function need no watching."""

SCRIPT = "_script_"
files: list[str] = []
_codes: dict[tuple[str, str, int], CodeType] = {}
_swaps: list[tuple[FunctionType, CodeType, CodeType]] = []
_generated: list[tuple[str, str, str]] = []


def location(path: str) -> tuple[str, str]:
    """The folder to import a file from, and its module's name."""
    folder, name = os.path.split(os.path.abspath(path))
    parts = [] if name == "__init__.py" else [name.removesuffix(".py")]
    while os.path.isfile(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        parts.insert(0, package)
    return folder, ".".join(parts)


def import_file(path: str) -> ModuleType:
    name = location(path)[1]
    if "." in name or path.endswith("__init__.py"):
        with contextlib.suppress(ModuleNotFoundError):
            if _is_file(importlib.import_module(name), path):
                return sys.modules[name]
    if _is_file(sys.modules.get(name), path) and name not in sys.stdlib_module_names:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _is_file(module: ModuleType | None, path: str) -> bool:
    return os.path.realpath(getattr(module, "__file__", None) or "") == os.path.realpath(path)


def record_generated_methods() -> None:
    """A dataclass's methods are made by `exec`, so their source has to be caught on its way."""

    def run(source: str, space: dict[str, Any], local: dict[str, Any]) -> None:
        filename = f"<dataclass {len(_generated)}>"
        _generated.append((filename, source, space.get("__name__", "")))
        exec(compile(source, filename, "exec", dont_inherit=True), space, local)

    vars(dataclasses)["exec"] = run


def _add(module: ModuleType, filename: str, tree: ast.Module, analyse: Analyse | None) -> None:
    graphs = lower.graphs(tree) if analyse else []
    graphs = [graph for graph in graphs if graph.candidates]
    answers = analyse(graphs) if analyse and graphs else []
    uniform = {graph.line: names for graph, names in zip(graphs, answers, strict=True)}
    codes = lower.lower(tree, filename, len(files), frames.sites, uniform)
    _register(module, filename, codes)


def _register(module: ModuleType, filename: str, codes: Mapping[tuple[str, int], CodeType]) -> None:
    files.append(filename)
    frames.modules.append(module)
    _codes.update({(filename, *place): code for place, code in codes.items()})


def parsed(path: str) -> ast.Module:
    with open(path, "rb") as file:
        return ast.parse(file.read(), path)


def follow_prelude(prelude: Sequence[ModuleType], cache: str) -> None:
    """`cache` is a file whose name depends on the prelude, the lowering and this interpreter."""
    try:
        with open(cache, "rb") as file:
            sites, codes = marshal.load(file)
    except (OSError, EOFError, ValueError):
        frames.sites.append(Site("start", 0, 1, 1, "", (), None, 0, False))
        for module in prelude:
            _add(module, str(module.__file__), parsed(str(module.__file__)), None)
        with contextlib.suppress(OSError):
            os.makedirs(os.path.dirname(cache), exist_ok=True)
            with open(f"{cache}.{os.getpid()}", "wb") as out:
                marshal.dump(([tuple(site) for site in frames.sites], _codes), out)
            os.replace(out.name, cache)
        return
    frames.sites.extend(map(Site._make, sites))
    _codes.update(codes)
    for module in prelude:
        _register(module, str(module.__file__), {})


def follow(module: ModuleType, own: bool, analyse: Analyse) -> None:
    path = str(module.__file__)
    if own:
        frames.own_files.add(len(files))
    frozen = getattr(module.__spec__, "origin", None) == "frozen"
    _add(module, f"<frozen {module.__name__}>" if frozen else path, parsed(path), analyse)
    for filename, source, owner in _generated:
        if owner == module.__name__:
            _add(module, filename, ast.parse(source), None)


def script_of(path: str) -> tuple[ModuleType, Callable[[], object]]:
    """A module that has not run yet, and the lowered function that is its body."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = path
    tree = lower.as_function(parsed(path), SCRIPT)
    exec(compile(tree, path, "exec", dont_inherit=True), vars(module))
    frames.own_files.add(len(files))
    _add(module, path, tree, None)
    return module, vars(module).pop(SCRIPT)


def swap_code() -> None:
    """Objects are frozen afterwards, so the next call has only newer ones to look through."""
    for item in gc.get_objects():
        if type(item) is FunctionType:
            old = item.__code__
            new = _codes.get((old.co_filename, old.co_name, old.co_firstlineno))
            if new and new.co_freevars == old.co_freevars:
                _swaps.append((item, old, new.replace(co_qualname=old.co_qualname)))
    for function, _, new in _swaps:
        function.__code__ = new
    gc.freeze()


def restore_code() -> None:
    for function, old, _ in _swaps:
        function.__code__ = old
