"""Finds what a module lets its users call."""

from __future__ import annotations

import enum
import functools
import inspect
from collections.abc import Iterator
from types import FunctionType, MethodType, ModuleType
from typing import Any

from merger.debugger.python.tracer import following, frames
from merger.debugger.python.tracer.reach import is_dunder

CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "__attrs_post_init__")
_CALLED_BY_PYTHON = ("__init_subclass__", "__class_getitem__", "__set_name__", "__subclasshook__")
_MOST_LAYERS = 32
"""Wrappers can form a cycle."""


def layers(member: Any) -> list[Any]:
    """A callable, then each that it hands its call on to. The last is where the code is."""
    found = [member]
    while len(found) < _MOST_LAYERS and (inner := _inside(found[-1])) is not None:
        found.append(inner)
    return found


def _inside(member: Any) -> Any:
    if isinstance(member, property):
        return member.fget
    if isinstance(member, staticmethod | classmethod | MethodType):
        return member.__func__
    wrappers = functools.partialmethod, functools.singledispatchmethod, functools.cached_property
    if isinstance(member, (functools.partial, *wrappers)):
        return member.func
    if isinstance(member, type | ModuleType) or not callable(member):
        return None
    if (inner := inspect.getattr_static(member, "__wrapped__", None)) is not None:
        return inner
    if type(member) is not FunctionType:
        call = inspect.getattr_static(type(member), "__call__", None)
        held = getattr(member, "__dict__", {}).values()
        return _decorated(call, held) or call if type(call) is FunctionType else None
    return _decorated(member, map(_contents, member.__closure__ or ()))


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _decorated(wrapper: Any, held: Any) -> Any:
    """The function behind a decorator that does not use `wraps`."""
    functions = [each for each in held if type(each) is FunctionType and each is not wrapper]
    if len(functions) != 1:
        return None
    takes_any = wrapper.__code__.co_flags & inspect.CO_VARARGS
    return functions[0] if takes_any or functions[0].__module__ != wrapper.__module__ else None


def function_of(member: Any) -> Any:
    """The Python function behind a method, a property or a decorator, if there is one."""
    last = layers(member)[-1]
    return last if type(last) is FunctionType else None


def _files_of(member: Any) -> set[str]:
    """Where the code is that calling it runs first."""
    found: set[str] = set()
    for layer in layers(member):
        if isinstance(layer, type):
            inside = (vars(base).get(name) for base in layer.__mro__ for name in CONSTRUCTORS)
            found.update(*(_files_of(each) for each in inside if each))
        elif type(layer) is FunctionType:
            found.add(layer.__code__.co_filename)
    return found


def entries_of(module: ModuleType) -> list[str]:
    """A second name for the same thing is left out, and so is what is only imported for use."""
    own = {str(module.__file__), *(following.files[index] for index in frames.own_files)}
    homes = {module.__name__, *(frames.modules[index].__name__ for index in frames.own_files)}
    exported = getattr(module, "__all__", ())
    is_package = hasattr(module, "__path__")
    listed = []
    for name, value in _distinct(vars(module), exported):
        last = layers(value)[-1]
        home = home_of(last if callable(last) else type(last))
        is_hidden = is_package and home in homes and "._" in f".{home}"
        is_wrapped = isinstance(value, functools.partial | MethodType) and home in homes
        if home == module.__name__ or name in exported or is_hidden or is_wrapped:
            listed.append((name, value))
    classes = [c for _, c in listed if isinstance(c, type) and not is_protocol(c)]
    found: list[str] = []
    for name, value in listed:
        if isinstance(value, type):
            found += _members(name, value, own, classes) if value in classes else ()
        elif callable(value) and _files_of(value) & own:
            found.append(name)
        elif type(value) not in classes:  # an object whose class is private
            methods = (each for each in dir(type(value)) if not each.startswith("_"))
            found += (f"{name}.{each}" for each in methods if _is_method(value, each, own))
    return found


def home_of(thing: Any) -> str | None:
    """The module that defines it. deal's invariants put a subclass in the place of a class."""
    homes = (
        getattr(each, "__module__", None)
        for each in (thing.__mro__ if isinstance(thing, type) else [thing])
    )
    return next((each for each in homes if not str(each).startswith("deal._")), None)


def is_protocol(cls: type) -> bool:
    return getattr(cls, "_is_protocol", False)


def _is_method(value: Any, name: str, own: set[str]) -> bool:
    member = inspect.getattr_static(type(value), name, None)
    return type(member) is FunctionType and bool(_files_of(member) & own)


def _distinct(space: Any, also: Any) -> list[tuple[str, Any]]:
    first: dict[int, tuple[str, Any]] = {}
    for name, value in space.items():
        if not name.startswith("_") or name in also:
            first.setdefault(id(value), (name, value))
    return [*first.values()]


def _members(path: str, cls: type, own: set[str], listed: list[type]) -> Iterator[str]:
    """A method of a `listed` base is that base's entry."""
    is_closed = inspect.isabstract(cls) or issubclass(cls, enum.Enum)
    if not is_closed and _files_of(cls) & own:
        yield path
    space: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        is_entry = base in listed
        for name, member in vars(base).items():
            is_bound = isinstance(member, classmethod)
            space[name] = member if base is cls or not is_entry or is_bound else None
    special = {name for name in space if is_dunder(name)}.difference(
        CONSTRUCTORS, _CALLED_BY_PYTHON, ("__annotate__", "__annotate_func__")
    )
    for name, member in _distinct(space, special):
        if isinstance(member, type):
            if member.__qualname__ == f"{cls.__qualname__}.{name}":
                yield from _members(f"{path}.{name}", member, own, listed)
        elif name in getattr(cls, "__abstractmethods__", ()):
            continue
        elif type(member) is not cls and _files_of(member) & own:
            yield f"{path}.{name}"
        if isinstance(member, property):
            accessors = (each for each in ("fset", "fdel") if getattr(member, each))
            yield from (f"{path}.{name}.{each}" for each in accessors)
