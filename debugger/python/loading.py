"""Imports the target, and has its modules lowered: all at once, or in a large package as entries
come to need them."""

from __future__ import annotations

import gc
import importlib
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from types import CellType, FunctionType, ModuleType
from typing import Any

from merger.debugger.python.inputs.entries import Entry
from merger.debugger.python.inputs.input_shapes import Refused
from merger.debugger.python.properties.comparing import Old
from merger.debugger.python.surroundings import importing, sandbox
from merger.debugger.python.tracer import following, frames, reach

_MOST_AT_ONCE = 150_000
"""In bytes of bytecode. Lowering so much takes about a second."""
_LONGEST_WALK = 300_000


def _import_failure(path: str, error: BaseException) -> str:
    cause = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename:
        cause = f"{error.filename}:{error.lineno}: {type(error).__name__}: {error.msg}"
    elif isinstance(error, RecursionError | MemoryError) and _is_the_compilers(error):
        cause = "it is nested past Python's own limit, of about 3,000 levels"
    elif isinstance(error, sandbox.Blocked):
        cause = f"{error} was blocked; --allow-effects permits it"
    elif isinstance(error, ModuleNotFoundError):
        cause += "; --python chooses an environment that has it"
    elif isinstance(error, SystemExit):
        cause = "it exits when it is imported; is it a --script?"
    return f"cannot import {path}: {cause}"


def _is_the_compilers(error: BaseException) -> bool:
    return not {"source_to_code", "parsed"}.isdisjoint(
        frame.f_code.co_name for frame, _ in list(traceback.walk_tb(error.__traceback__))[-2:]
    )


def _behind(module: Any) -> Any:
    """The module itself, where a proxy has taken its place in `sys.modules`."""
    if type(module) is ModuleType or not issubclass(type(module), ModuleType):
        return module
    space = ModuleType.__getattribute__(module, "__dict__")
    held = (each for each in space.values() if type(each) is ModuleType)
    return next((each for each in held if each.__name__ == space.get("__name__")), module)


def _enrol(module: ModuleType, is_own: bool) -> None:
    """It counts as followed, although its functions keep their code."""
    if is_own:
        frames.own_files.add(len(following.files))
    following.files.append(str(module.__file__))
    frames.modules.append(module)


def own(paths: Iterable[str]) -> None:
    """These files are the target's own too, though only a function imports them."""
    for path in paths:
        if path not in following.files:
            module = ModuleType(following.location(path)[1])
            module.__file__ = path
            _enrol(module, True)


class Loader:
    """`tell` sends the driver a message."""

    def __init__(
        self, settings: dict[str, Any], tell: Callable[..., object], analyse: following.Analyse
    ) -> None:
        self._settings, self._tell, self._analyse = settings, tell, analyse
        self.root, name = following.location(settings["files"][0])
        self._package = name.partition(".")[0]
        self._is_installed = os.path.realpath(self.root) in map(os.path.realpath, sys.path)
        self.modules: dict[str, ModuleType] = {}
        self.script: Any = None
        self.old: Old | None = None
        self._followed: dict[ModuleType, bool] = {}
        self._lowered: set[ModuleType] = set()
        self._is_large = False

    def load(self) -> None:
        """Of several files, one that cannot be imported is left out."""
        settings, failures = self._settings, []
        with importing.watched():
            if against := settings.get("against"):
                self.old = _or_refusal(against[0], lambda: Old(against[0], against[1], self.root))
            for path in settings["files"]:
                self._tell("importing", path)
                try:
                    if settings["script"]:
                        self.modules[path], self.script = following.script_of(path)
                    else:
                        self.modules[path] = _behind(following.import_file(path))
                except BaseException as error:
                    failures.append(_import_failure(path, error))
                    self._tell("unimported", path, failures[-1])
        self._tell("importing", None)
        if not self.modules:
            raise Refused(failures[0])
        for name in settings["follow"]:
            _or_refusal(f"{name} for --follow", lambda: importlib.import_module(name))  # noqa: B023

    def _find_followed(self) -> dict[ModuleType, bool]:
        """With whether each is the target's own: in its package, or beside it."""
        targets = [*self.modules.values(), *(self.old.modules.values() if self.old else ())]
        found = {}
        for module in *targets, *map(_behind, [*sys.modules.values()]):
            is_awake = type(module) is ModuleType or any(module is each for each in targets)
            space = vars(module) if is_awake else {}
            name, path = space.get("__name__", ""), space.get("__file__") or ""
            if path.endswith(".py") and not (self.script and module in targets):
                is_beside = not self._is_installed and following.location(path)[0] == self.root
                own = module in targets or name.partition(".")[0] == self._package or is_beside
                if own or any(f"{name}.".startswith(f"{it}.") for it in self._settings["follow"]):
                    found[module] = own
        return found

    def follow(self, is_native: bool) -> None:
        """For native runs nothing is lowered."""
        self._followed = self._find_followed()
        needs_all = any(map(self._settings.get, ("script", "spec", "database", "against")))
        self._is_large = not needs_all and _bytecode_of(self._followed) > _MOST_AT_ONCE
        if self._is_large or is_native:
            for module, is_own in self._followed.items():
                _enrol(module, is_own)
        else:
            self.lower(self._followed)

    def lower(self, modules: Iterable[ModuleType]) -> None:
        imports = set[str]()
        for path in self.modules if self.script and not self._lowered else ():
            imports |= following.imports_of(following.parsed(path), None)
        for module in [module for module in modules if module not in self._lowered]:
            self._lowered.add(module)
            gc.unfreeze()  # so that its functions are found
            imports |= following.follow(module, self._followed[module], self._analyse)
        while imports and not self._is_installed:
            imports.remove(name := min(imports))
            imports |= following.follow_later(name, self.root, self._analyse)

    def prepared(
        self, first: object, prepare: Callable[[], Entry]
    ) -> tuple[Entry, list[ModuleType]]:
        """An entry whose code begins with `first`, and the modules that it needs. Any other code
        would run for real, which leaves a gap. Its inputs may lead to more of them."""
        if not self._is_large:
            return prepare(), [*self._followed]
        needed = self._reached_from([first])
        while True:
            reach.unneeded = frozenset(str(it.__file__) for it in self._followed.keys() - needed)
            entry = prepare()
            if (more := self._reached_from([entry.run])) <= needed:
                return entry, [module for module in self._followed if module in needed]
            needed |= more

    def _reached_from(self, pending: list[Any]) -> set[ModuleType]:
        homes = {id(vars(module)): module for module in self._followed}
        names, found, seen = {module.__name__ for module in self._followed}, set(), set[int]()
        while pending:
            if id(value := pending.pop()) in seen:
                continue
            seen.add(id(value))
            if len(seen) > _LONGEST_WALK:
                return set(self._followed)
            pending += _parts(value, names)
            if type(value) is FunctionType:
                found.add(homes.get(id(value.__globals__)))
            elif issubclass(type(value), type):  # a dataclass may have no function
                found.add(_behind(sys.modules.get(value.__module__)))
        return self._followed.keys() & found


def _bytecode_of(modules: Iterable[ModuleType]) -> int:
    spaces = {id(vars(module)) for module in modules}
    functions = (item for item in gc.get_objects() if type(item) is FunctionType)
    return sum(len(it.__code__.co_code) for it in functions if id(it.__globals__) in spaces)


def _parts(value: Any, names: set[str]) -> Iterator[Any]:
    """What the code of the modules with these `names` can come to use, if it has `value`."""
    kind = type(value)
    if kind is FunctionType:
        yield from (*(value.__closure__ or ()), *(value.__defaults__ or ()), vars(value))
        yield value.__kwdefaults__
        if value.__globals__.get("__name__") in names:
            yield from _named(value.__globals__, set(_names_in(value.__code__)), names)
    elif issubclass(kind, type):
        if value.__module__ in names:
            yield from (*vars(value).values(), *value.__bases__, *type.__subclasses__(value), kind)
    elif kind is CellType or not issubclass(kind, ModuleType):
        yield from (part for part in gc.get_referents(value) if gc.is_tracked(part))


def _names_in(code: Any) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if type(constant) is type(code):
            yield from _names_in(constant)


def _named(space: dict[str, Any], words: set[str], names: set[str]) -> Iterator[Any]:
    """The variables that these words can mean: also in a module that is one, or is imported."""
    imported = (name for name in names if not words.isdisjoint((name, name.rpartition(".")[2])))
    spaces = [space, *(vars(sys.modules[name]) for name in sorted(imported) if name in sys.modules)]
    for each in spaces:
        for value in [each[word] for word in sorted(words & each.keys())]:
            if type(value) is not ModuleType:
                yield value
            elif value.__name__ in names and not any(vars(value) is it for it in spaces):
                spaces.append(vars(value))


def _or_refusal(what: str, load: Callable[[], Any]) -> Any:
    try:
        return load()
    except BaseException as error:
        raise Refused(_import_failure(what, error)) from None
