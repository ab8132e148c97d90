"""The entry of `merger diff`: a function, and an old version that it must behave like."""

from __future__ import annotations

import ast
import contextlib
import dis
import functools
import inspect
import os
import reprlib
import sys
from collections.abc import Callable, Iterator, Mapping
from importlib.machinery import PathFinder
from types import MemberDescriptorType, ModuleType
from typing import Any

from merger.debugger.python.inputs import entries
from merger.debugger.python.inputs.exports import function_of
from merger.debugger.python.inputs.input_shapes import Refused
from merger.debugger.python.prelude import makers
from merger.debugger.python.prelude.differences import Difference, Outcome, Versions, both
from merger.debugger.python.tracer import following, frames
from merger.debugger.python.tracer.objects import HEAP_TYPE

_CALL = "_compare_"
_SHOWN = reprlib.Repr()
_SHOWN.maxstring = _SHOWN.maxother = _SHOWN.maxlong = 120
_SHOWN.maxlist = _SHOWN.maxtuple = _SHOWN.maxdict = _SHOWN.maxset = 20

place: list[tuple[str, str, int, int]] = []
"""Where a difference is reported: the start of the new function."""


class Old:
    """Imports the old version, before the new one is. Where the modules of the two have the same
    names, its own then leave `sys.modules`."""

    def __init__(self, path: str, name: str, new_root: str) -> None:
        self.name, self._root = name, following.location(path)[0]
        before = set(sys.modules)
        sys.path.insert(0, self._root)
        self.module = following.import_file(path)
        del sys.path[0]
        sys.path.append(self._root)
        self.modules = {self.module.__name__: self.module}
        for key in sorted(sys.modules.keys() - before):
            file = getattr(sys.modules[key], "__file__", None) or ""
            is_beside = "site-packages" not in file or self._top(key) == self._top(
                self.module.__name__
            )
            if file.endswith(".py") and following.location(file)[0] == self._root and is_beside:
                self.modules[key] = sys.modules[key]
        tops = set(map(self._top, self.modules)) if self._root != new_root else set()
        self._shared = {top for top in tops if PathFinder.find_spec(top, [new_root])}
        self._hidden = self._take_out()

    @staticmethod
    def _top(name: str) -> str:
        return name.partition(".")[0]

    def _take_out(self) -> dict[str, ModuleType]:
        return {
            key: sys.modules.pop(key) for key in [*sys.modules] if self._top(key) in self._shared
        }

    @contextlib.contextmanager
    def in_charge(self) -> Iterator[None]:
        """An import gives the old version's modules."""
        theirs = self._take_out()
        sys.modules.update(self._hidden)
        sys.path.insert(0, self._root)
        try:
            yield
        finally:
            del sys.path[0]
            self._hidden = self._take_out()
            sys.modules.update(theirs)

    def late_imports(self) -> Iterator[str]:
        """Those inside a function that would give a module of the new version."""
        for module in self.modules.values() if self._shared else ():
            functions = (node for node in ast.walk(_tree(module)) if isinstance(node, _FUNCTIONS))
            for function in functions:
                names = following.imports_of(ast.Module(function.body, []), module.__package__)
                if not self._shared.isdisjoint(map(self._top, names)):
                    yield f"{os.path.basename(str(module.__file__))}:{function.lineno}"


_FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef


@functools.cache
def _tree(module: ModuleType) -> ast.Module:
    return following.parsed(str(module.__file__))


class Comparison:
    def __init__(self, old: Old, module: ModuleType, name: str) -> None:
        self._old, self._module, self._name = old, module, name
        entries.find_entries(old.module, old.name)
        self._members = [_member(old.module, old.name), _member(module, name)]
        for member, label in zip(self._members, (old.name, name), strict=True):
            if inspect.iscoroutinefunction(it := function_of(member)) or inspect.isasyncgenfunction(
                it
            ):
                raise Refused(f"{label} is asynchronous; compare plain functions that run them")
        self._calls = [_callable(old.module, old.name), _callable(module, name)]
        self._versions = _versions(old, module)
        code = getattr(function_of(self._members[1]), "__code__", None)
        is_here = code and code.co_filename in following.own_paths()
        start = (
            (code.co_filename, code.co_firstlineno) if code and is_here else (module.__file__, 1)
        )
        place[:] = [(name, str(start[0]), start[1], 1)]

    def entry(self, max_length: int, factories: Mapping[str, str]) -> entries.Entry:
        entry = entries.prepare(
            self._module,
            self._name,
            max_length,
            factories,
            also=self._members[:1],
            around=lambda target: both(self._calls[0], self._calls[1], self._versions),
        )
        for at in self._old.late_imports():
            reason = f"the old version's import in the function at {at} would give the new one"
            return entry._replace(run=makers.with_gap(reason, entry.run))
        return entry

    def run(self, tree: ast.Module, last: ast.Expr) -> None:
        """Runs the statements of a call in both modules, so that each makes its own arguments.
        Raises Difference, which says how the two differ."""
        call: Any = last.value
        given, named = getattr(call, "args", []), getattr(call, "keywords", [])
        if _has_self(self._module, self._name):
            given = [getattr(call, "func", call).value, *given]
        last.value = ast.Call(ast.Name(_CALL, ast.Load()), given, named)
        code = compile(ast.fix_missing_locations(tree), "<input>", "exec")
        olds: list[Any] = []
        with self._old.in_charge():
            taking = {_CALL: lambda *given, **named: olds.extend((given, named))}
            exec(code, vars(self._module) | vars(self._old.module) | taking)
        comparing = {_CALL: lambda *given, **named: self._compare(olds, [given, named])}
        exec(code, vars(self._module) | comparing)

    def _compare(self, olds: list[Any], news: list[Any]) -> None:
        versions = self._versions
        were_same = versions.same(olds, news, [])
        with self._old.in_charge():
            before = Outcome(self._calls[0], *olds)
        after = Outcome(self._calls[1], *news)
        if not versions.agree(before, after):
            raise Difference(f"the old version {_said(before)}, and the new one {_said(after)}")
        pairs = zip([*olds[0], *olds[1].values()], [*news[0], *news[1].values()], strict=True)
        for old, new in pairs if were_same else ():
            if not versions.same(old, new, []):
                left = f"leaves an argument as {_shown(old)}, and the new one as {_shown(new)}"
                raise Difference(f"the old version {left}")


def _said(outcome: Outcome) -> str:
    parts = [f"{'yields' if outcome.is_iterator else 'returns'} {_shown(outcome.result)}"]
    if outcome.error is not None:
        parts = [*parts * outcome.is_iterator, f"raises {type(outcome.error).__name__}"]
    return " and then ".join(parts)


def _shown(value: Any) -> str:
    if inspect.getattr_static(type(value), "__repr__") is vars(object)["__repr__"]:
        return f"{type(value).__name__}({_SHOWN.repr(getattr(value, '__dict__', ...))})"
    return _SHOWN.repr(value)


def _member(module: ModuleType, name: str) -> Any:
    return functools.reduce(inspect.getattr_static, name.split("."), module)


def _has_self(module: ModuleType, name: str) -> bool:
    path = name.rpartition(".")[0]
    binds = inspect.isfunction(member := _member(module, name)) or _is_property(member)
    return bool(path) and isinstance(_member(module, path), type) and binds


def _is_property(member: Any) -> bool:
    return isinstance(member, property | functools.cached_property)


def _callable(module: ModuleType, name: str) -> Callable[..., Any]:
    """A method takes its instance first."""
    if not _has_self(module, name):
        found: Any = functools.reduce(getattr, name.split("."), module)
        return found  # type: ignore[no-any-return]
    using = makers.attribute if _is_property(_member(module, name)) else makers.method
    return using(name.rpartition(".")[2])


def _versions(old: Old, module: ModuleType) -> Versions:
    own = [frames.modules[index] for index in sorted(frames.own_files)]
    olds = [*old.modules.values()]
    news = [module, *(each for each in own if each not in olds)]
    by_name = {cls.__qualname__: cls for home in reversed(olds) for cls in _classes(home)}
    classes = {
        c: by_name[c.__qualname__] for h in news for c in _classes(h) if c.__qualname__ in by_name
    }
    stored = {name for home in own for name in _stored_from_outside(home)}
    fields = {}
    for cls in (cls for home in (*news, *olds) for cls in _classes(home)):
        other = classes.get(cls, cls)
        if _is_plain(cls) and _is_plain(other) and _fields(cls, set()) == _fields(other, set()):
            fields[cls] = _fields(cls, stored)
    setters = {name for home in own for name in _setting_any_field(_tree(home))}
    open_ended = {c for c in fields if setters & {"", *(base.__name__ for base in c.__mro__)}}
    return Versions(classes, fields, open_ended)


def _setting_any_field(node: ast.AST, owner: str = "") -> Iterator[str]:
    """The classes that give `self` a field by a computed name. An empty name stands for all."""
    match node:
        case ast.ClassDef(name):
            owner = name
        case ast.Call(ast.Name("setattr") | ast.Attribute(attr="__setattr__"), [*whose, key, _]):
            if not isinstance(key, ast.Constant):
                yield owner if all(getattr(it, "id", "") == "self" for it in whose) else ""
    for child in ast.iter_child_nodes(node):
        yield from _setting_any_field(child, owner)


def _classes(holder: Any) -> Iterator[type]:
    home = getattr(holder, "__module__", holder.__name__)
    prefix = f"{holder.__qualname__}." if isinstance(holder, type) else ""
    for name, value in vars(holder).items():
        if isinstance(value, type) and (value.__module__, value.__qualname__) == (
            home,
            prefix + name,
        ):
            yield value
            yield from _classes(value)


def _is_plain(cls: type) -> bool:
    is_python = all(base.__flags__ & HEAP_TYPE for base in cls.__mro__[:-1])
    return is_python and all(base.__module__ != "enum" for base in cls.__mro__)


def _fields(cls: type, also: set[str]) -> list[str]:
    """What its methods assign, and what it declares."""
    names = set(also)
    for base in cls.__mro__[:-1]:
        names.update(inspect.get_annotations(base))
        for name, member in vars(base).items():
            parts = [getattr(member, each, None) for each in ("fget", "fset")]
            for function in filter(None, map(function_of, [member, *parts])):
                names.update(_assigned(function.__code__))
            names.update([name] * isinstance(member, MemberDescriptorType))
    held = ((name, inspect.getattr_static(cls, name, None)) for name in sorted(names))
    return [
        n for n, it in held if isinstance(it, MemberDescriptorType) or not hasattr(it, "__get__")
    ]


def _assigned(code: Any) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "STORE_ATTR":
            yield instruction.argval
    if not {"setattr", "__setattr__"}.isdisjoint(code.co_names):
        yield from (each for each in code.co_consts if type(each) is str and each.isidentifier())
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _assigned(inner)


def _stored_from_outside(module: ModuleType) -> Iterator[str]:
    for node in ast.walk(_tree(module)):
        match node:
            case ast.Attribute(owner, name, ast.Store()) if getattr(owner, "id", "") != "self":
                yield name
            case ast.Call(ast.Name("setattr"), [_, ast.Constant(str(name)), _]):
                yield name
