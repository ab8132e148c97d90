"""Imports the target as it is, then gives its functions lowered code.

So classes, decorators and tables are made natively, and a replay can put the old code back.
"""

from __future__ import annotations

import _collections_abc
import ast
import contextlib
import dataclasses
import functools
import gc
import importlib
import importlib.util
import linecache
import marshal
import os
import re
import sys
from collections.abc import Callable, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

from merger.debugger.python.tracer import frames, library
from merger.frontend.python import lower
from merger.frontend.python.sites import Graph, Site

Analyse = Callable[[list[Graph]], list[list[str]]]
"""Asks the driver which variables of each function need no watching."""

SCRIPT = "_script_"
files: list[str] = []
_LIBRARY = {
    _collections_abc: ("Sequence", "Mapping", "KeysView", "ItemsView", "ValuesView"),
    contextlib: ("contextmanager", "_GeneratorContextManager"),
    functools: ("_lt_from", "_le_from", "_gt_from", "_ge_from"),
    dataclasses: ("replace", "_replace", "_is_dataclass_instance"),
}
"""The definitions, by how their names begin, that people use as if they were syntax."""
_DEEPEST_SYNTAX = 10_000
"""Python compiles about 3,000 levels, and lowering takes a few calls for each."""
_codes: dict[tuple[str, str, int], list[CodeType]] = {}
_awaited: dict[str, tuple[int, set[str]]] = {}
"""The file and the imports of each module that is lowered, but that only a function imports."""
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


def generated_sources() -> dict[str, str]:
    return {filename: source for filename, source, _ in _generated}


def add(module: ModuleType, path: str, tree: ast.Module, analyse: Analyse | None = None) -> None:
    limit, first = sys.getrecursionlimit(), len(frames.sites)
    sys.setrecursionlimit(_DEEPEST_SYNTAX)
    try:
        graphs = [graph for graph in lower.graphs(tree) if graph.candidates] if analyse else []
        answers = analyse(graphs) if analyse and graphs else []
        uniform = {graph.line: names for graph, names in zip(graphs, answers, strict=True)}
        codes = lower.lower(tree, path, len(files), frames.sites, uniform)
    except (SyntaxError, RecursionError):  # too deeply nested once lowered, so it runs for real
        codes, frames.sites[first:] = {}, []
    finally:
        sys.setrecursionlimit(limit)
    _register(module, path, codes)


def _register(module: ModuleType, filename: str, codes: lower.Codes) -> None:
    files.append(filename)
    frames.modules.append(module)
    _codes.update({(filename, *place): code for place, code in codes.items()})


def _filename(module: ModuleType) -> str:
    """As its code objects have it."""
    spec = module.__spec__
    return f"<frozen {spec.name}>" if spec and spec.origin == "frozen" else str(module.__file__)


def parsed(path: str) -> ast.Module:
    with open(path, "rb") as file:
        return ast.parse(file.read(), path)


def follow_prelude(prelude: Sequence[ModuleType], cached: bytes) -> bytes:
    """Returns what to cache, unless `cached` has served."""
    library.keep_our_modules()
    version, prelude = sys.hexversion.to_bytes(4), [*prelude, *_LIBRARY]
    if cached.startswith(version):  # one command may start now one Python and now another
        sites, codes = marshal.loads(cached[len(version) :])
        frames.sites.extend(map(Site._make, sites))
        _codes.update(codes)
        for module in prelude:
            _register(module, _filename(module), {})
        return b""
    frames.sites.append(Site("start", 0, 1, 1, "", (), None, 0, False))
    for module in prelude:
        tree = parsed(str(module.__file__))
        if wanted := _LIBRARY.get(module):
            tree.body = [n for n in tree.body if getattr(n, "name", "").startswith(wanted)]
        add(module, _filename(module), tree)
    return version + marshal.dumps(([tuple(site) for site in frames.sites], _codes))


def own_paths() -> set[str]:
    return {files[index] for index in frames.own_files}


def lowered_code() -> list[CodeType]:
    return [code for codes in _codes.values() for code in codes]


def follow(module: ModuleType, own: bool, analyse: Analyse) -> set[str]:
    """Returns the names that it imports, anywhere. Some of them are no modules."""
    tree = parsed(str(module.__file__))
    imports = imports_of(tree, module.__package__)
    library.want_for(tree, imports)
    if own:
        frames.own_files.add(len(files))
    add(module, _filename(module), tree, analyse)
    for filename, source, owner in _generated:
        if owner == module.__name__:
            add(module, filename, ast.parse(source))
    for filename, cached in list(linecache.cache.items()):
        if re.fullmatch(rf"<attrs generated \w+ {re.escape(module.__name__)}\..*", filename):
            library.add_generated(module, filename, "".join(cached[2]))  # type: ignore[misc]
    return imports


def imports_of(tree: ast.Module, package: str | None) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with contextlib.suppress(ImportError):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names.update((base, *(f"{base}.{alias.name}" for alias in node.names)))
    return names


def follow_later(name: str, root: str, analyse: Analyse) -> set[str]:
    """Lowers a module under `root` without importing it, which could change what the rest do."""
    stem = os.path.join(root, *name.split("."))
    path = next(filter(os.path.isfile, (os.path.join(stem, "__init__.py"), f"{stem}.py")), None)
    if not path or name in sys.modules or name in _awaited:
        return set()
    try:
        parsed(path)
    except (SyntaxError, ValueError, OSError):
        return set()
    module, file = ModuleType(name), len(files)
    module.__file__ = path
    module.__package__ = name if path.endswith("__init__.py") else name.rpartition(".")[0]
    _awaited[name] = file, follow(module, True, analyse)
    return _awaited[name][1]


def take_up_imports() -> list[str]:
    """Follows the awaited modules that have been imported by now. Returns those whose bodies
    could have used the variables of the target's other modules."""
    arrived = {name: _awaited.pop(name) for name in list(_awaited) if name in sys.modules}
    if not arrived:
        return []
    for name, (file, _) in arrived.items():
        frames.modules[file] = sys.modules[name]
    swap_code()
    others = {frames.modules[file].__name__ for file in frames.own_files} - arrived.keys()
    return [name for name, (_, imports) in arrived.items() if imports & others]


def script_of(path: str) -> tuple[ModuleType, Callable[[], object]]:
    """A module that has not run yet, and the lowered function that is its body."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = path
    tree = lower.as_function(parsed(path), SCRIPT)
    exec(compile(tree, path, "exec", dont_inherit=True), vars(module))
    library.want_for(tree, imports_of(tree, None))
    frames.own_files.add(len(files))
    add(module, path, tree)
    return module, vars(module).pop(SCRIPT)


def swap_code() -> None:
    """Objects are frozen afterwards, so the next call has only newer ones to look through."""
    for item in gc.get_objects():
        if type(item) is FunctionType:
            old = item.__code__
            found = _codes.get((old.co_filename, old.co_name, old.co_firstlineno))
            if not found or frames.entry_of_code(old) is not None:
                continue
            needed = old.co_qualname.startswith("namedtuple.")  # by the tracer itself
            if not needed and (new := lower.counterpart(old, found, frames.site_of)):
                _swaps.append((item, old, new))
    swap_again()
    gc.freeze()


def swap_again() -> None:
    for function, _, new in _swaps:
        function.__code__ = new


def restore_code() -> None:
    for function, old, _ in _swaps:
        function.__code__ = old
