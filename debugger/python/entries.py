"""Finds what can be called in a module, and prepares to call it with drawn inputs."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from debugger.python import connections, primitives, recording, reproduction
from debugger.python.annotations import Refused, Shapes
from debugger.python.literals import Call
from debugger.python.prelude import makers

__all__ = [
    "Entry",
    "Refused",
    "find_entries",
    "prepare",
    "prepare_script",
    "stand_in_modules",
    "use_database",
]

_MISSING: Any = object()
_rows: Any = None
_database: Mapping[str, Any] = {}


class Entry(NamedTuple):
    """Good for one run."""

    run: Callable[[], object]
    """Draws the inputs, calls the target and gives its result."""
    code: Callable[[], str]
    """After the run: statements that repeat it in the module's namespace."""


def use_database(settings: Mapping[str, Any] | None) -> None:
    """With settings, connections are stand-ins. With roles too, entries take stored rows."""
    global _rows, _database
    if settings is not None:
        _rows, _database = import_module("debugger.python.rows"), settings
        _rows.install(settings)


def find_entries(module: ModuleType, name: str | None) -> list[str]:
    """Without a name: each public function, method and property that the module defines."""
    if name is not None:
        _resolve(module, name)
        return [name]
    found = []
    for public, value in _public(module):
        if getattr(value, "__module__", None) != module.__name__:
            continue
        if isinstance(value, type):
            found += [f"{public}.{each}" for each, member in _public(value) if _function_of(member)]
        elif _function_of(value):
            found.append(public)
    return found


def _public(holder: Any) -> list[tuple[str, Any]]:
    """A second name for the same thing is left out."""
    first: dict[int, tuple[str, Any]] = {}
    for name, value in vars(holder).items():
        if not name.startswith("_"):
            first.setdefault(id(value), (name, value))
    return [*first.values()]


def _function_of(member: Any) -> Any:
    """The Python function behind a method, a property or a decorator, if there is one."""
    if isinstance(member, property):
        member = member.fget
    elif isinstance(member, functools.cached_property):
        member = member.func
    elif isinstance(member, staticmethod | classmethod):
        member = member.__func__
    return member if callable(member) and type(inspect.unwrap(member)) is FunctionType else None


def _resolve(module: ModuleType, name: str) -> tuple[Any, Any]:
    """What holds the entry, and the entry as it stands there."""
    holder = member = module
    for part in name.split("."):
        holder, member = member, inspect.getattr_static(member, part, _MISSING)
        if member is _MISSING:
            choices = ", ".join(find_entries(module, None)[:12])
            remedy = f"choose one of: {choices}" if choices else "it has no public function at all"
            raise Refused(f"{module.__name__} has no function {name}; {remedy}")
    if not (callable(member) or _function_of(member)):
        kind = type(member).__name__
        raise Refused(f"{name} is of type {kind}; name a function, a method or a property")
    return holder, member


def _factory(module: ModuleType, cls: str, name: str) -> Any:
    found = vars(module).get(name)
    if not callable(found):
        raise Refused(
            f"the factory for {cls} must be a function in {module.__name__}; {name} is not"
        )
    return found


def prepare(module: ModuleType, name: str, max_length: int, factories: Mapping[str, str]) -> Entry:
    """`factories` gives, by the name of a class, the name of the function that builds it."""
    holder, member = _resolve(module, name)
    last, function = name.rpartition(".")[2], _function_of(member) or member
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise Refused(f"{name} is asynchronous; check a plain function that runs it")
    space = dict(vars(module))
    builders = {cls: _factory(module, cls, each) for cls, each in factories.items()}
    making = functools.partial(_rows.RowShapes, _database) if _database else Shapes
    shapes = making(space, max_length, builders)
    is_property = isinstance(member, property | functools.cached_property)
    has_self = isinstance(holder, type) and not isinstance(
        member, staticmethod | classmethod | type
    )
    if has_self:
        target = makers.attribute(last) if is_property else makers.method(last)
        inputs = shapes.parameters(function, name, holder)
    else:
        target = getattr(holder, last)
        inputs = shapes.parameters(target, name)

    def code() -> str:
        given, named = recording.current.arguments or (
            [shape.plain(()) for shape in inputs.positional],
            {keyword: shape.plain(()) for keyword, shape in inputs.keywords.items()},
        )
        call = (
            Call(given[0], last, given[1:], named) if has_self else Call(name, None, given, named)
        )
        return reproduction.of_call(space, recording.current, call, is_property)

    recording.restart()
    run = makers.call(target, *inputs.makers())
    return Entry(*_rows.with_row(run, code, space)) if _database else Entry(run, code)


def prepare_script(path: str, main: Callable[[], object], max_length: int, arg_count: int) -> Entry:
    """`main` is the script's body."""
    recording.restart()
    run = makers.script(path, main, max_length, arg_count)
    return Entry(run, lambda: reproduction.of_script(path, recording.current))


def _marker(attribute: str) -> Callable[..., Any]:
    def with_values(**values: Any) -> Callable[[Any], Any]:
        def mark(function: Any) -> Any:
            setattr(function, attribute, getattr(function, attribute, {}) | values)
            return function

        return mark

    return with_values


def stand_in_modules() -> dict[str, ModuleType]:
    """What a target may import from merger or PyExZ3, for where they are not installed."""
    contents: dict[str, dict[str, Any]] = {
        "merger": {"assume": primitives.assume},
        "merger.database": {"standins": connections},
        "symbolic": {"__path__": []},
        "symbolic.args": {name: _marker(f"{name}_args") for name in ("symbolic", "concrete")},
    }
    modules = {name: ModuleType(name) for name in contents}
    for name, module in modules.items():
        vars(module).update(contents[name])
    return modules
