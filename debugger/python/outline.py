"""Describes the objects that a call of the entry can reach, so that the driver can join its paths.

It runs none of the target's code. An object that is not of a simple make is only an identity.
"""

from __future__ import annotations

import builtins
import enum
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

from merger.debugger.python.operations import calls
from merger.debugger.python.operations.attributes import lookup
from merger.debugger.python.prelude import syntax
from merger.debugger.python.protocol import Outline
from merger.debugger.python.tracer import (
    finalisers,
    following,
    frames,
    objects,
    outputs,
    primitives,
    recording,
)

_SCALARS = type(None), bool, int, float, str, bytes
_MOST_OBJECTS, _MOST_ITEMS, _DEEPEST = 50_000, 4096, 150
_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9
_CHANGE_LOOKUP = "__getattribute__", "__getattr__", "__slots__"
_MODULES = {"builtins": "", "math": "math.", "_operator": "operator.", "_heapq": "heapq."}
_OURS = {id(vars(primitives)): "primitives.", id(vars(recording)): "recording."}
_OF_ENUMS, _ENUM = ("name", "value"), vars(enum.Enum)


def outline(entry: object) -> Outline:
    sys.setrecursionlimit(20 * _DEEPEST)
    outliner = _Outliner()
    # A formula would not notice that a store drops an object which has a finaliser.
    root = outliner.ref(None if finalisers.keepers else entry)
    space = outliner.module(vars(builtins))
    replacements = {
        f"{key[0]} of {key[1].__name__}" if type(key) is tuple else _name_of(key): outliner.ref(it)
        for key, it in frames.replacements.items()
    }
    helpers = (pair for pair in vars(syntax).items() if frames.is_followed(pair[1]))
    replacements |= {name: outliner.ref(helper) for name, helper in helpers}
    outliner.fill_modules()
    outliner.hide_shared_dicts()
    return Outline(outliner.records, root, space, replacements, following.generated_sources())


def _name_of(value: Any) -> str:
    """Only what joining can have a meaning for has a name that says what it is."""
    kind = type(value)
    if kind is MethodDescriptorType and value.__objclass__.__module__ == "builtins":
        return str(value.__qualname__)
    is_function = kind is BuiltinFunctionType and type(value.__self__) is ModuleType
    if value is print and not outputs.is_real(sys.stdout):
        is_function = False
    if (is_function or (kind is type and not value.__flags__ & _HEAP_TYPE)) and (
        value.__module__ in _MODULES
    ):
        return _MODULES[value.__module__] + str(value.__name__)
    if kind is FunctionType and calls.is_assume(value):
        return "assume"
    if kind is FunctionType and id(value.__globals__) in _OURS:
        return _OURS[id(value.__globals__)] + str(value.__name__)
    return f"#{id(value)}"


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if type(inner) is CodeType:
            yield from _names_in(inner)


class _Outliner:
    def __init__(self) -> None:
        self.records: list[tuple[Any, ...]] = []
        self._indices: dict[object, int] = {}
        self._kept: list[object] = []
        """So that no two have the same `id`."""
        self._modules: list[tuple[dict[str, Any], dict[str, Any]]] = []
        self._attributes = {site.detail for site in frames.sites if site.hook == "attribute"}
        self._globals: dict[int, set[str]] = {}
        self._depth = 0

    def ref(self, value: Any) -> Any:
        if type(value) in _SCALARS:
            return value
        if type(value) is ModuleType:
            return self.module(vars(value), is_object=True)
        return self._entry(id(value), value, self._describe)

    def _entry(self, key: object, value: Any, describe: Any) -> tuple[int]:
        if key not in self._indices:
            index = self._indices[key] = len(self.records)
            self.records.append(("unknown",))
            self._kept.append(value)
            self._depth += 1
            self.records[index] = describe(value)
            self._depth -= 1
        return (self._indices[key],)

    def module(self, variables: dict[str, Any], is_object: bool = False) -> tuple[int]:
        """Only the variables that some code names are described, and they come last."""

        def begin(variables: dict[str, Any]) -> tuple[Any, ...]:
            described: dict[str, Any] = {}
            self._modules.append((variables, described))
            return "space", described

        wanted = self._globals.setdefault(id(variables), set())
        wanted |= self._attributes if is_object else set()
        return self._entry(("space", id(variables)), variables, begin)

    def fill_modules(self) -> None:
        is_growing = True
        while is_growing:
            is_growing = False
            for variables, described in list(self._modules):
                for name in sorted(self._globals[id(variables)] & variables.keys() - {*described}):
                    described[name], is_growing = self.ref(variables[name]), True

    def hide_shared_dicts(self) -> None:
        """Those that are also the variables of a module or the attributes of an object."""
        for key, index in self._indices.items():
            if ("space", key) in self._indices and self.records[index][0] == "dict":
                self.records[index] = ("unknown",)

    def _refs(self, values: Any) -> list[Any]:
        return list(map(self.ref, values))

    def _named(self, values: Any) -> dict[str, Any]:
        return {name: self.ref(it) for name, it in list(values.items()) if type(name) is str}

    def _space(self, owner: object, values: Any) -> tuple[int]:
        return self._entry(("space", id(owner)), owner, lambda _: ("space", self._named(values)))

    def _describe(self, value: Any) -> tuple[Any, ...]:
        kind = type(value)
        is_class = issubclass(kind, type)
        if (self._depth > _DEEPEST or len(self.records) > _MOST_OBJECTS) and not is_class:
            return ("unknown",)
        if kind in (tuple, list, dict, set, frozenset):
            is_odd = id(value) in objects.in_imported_order or id(value) in objects.inner_dicts
            if len(value) > _MOST_ITEMS or is_odd:
                return ("unknown",)
            if kind in (tuple, list):
                return kind.__name__, self._refs(value)
            values = self._refs(value.values()) if kind is dict else [None] * len(value)
            return kind.__name__, self._refs(value), values
        if kind is object:
            return ("object",)
        if kind is range:
            return "range", value.start, value.stop, value.step
        if kind is partial:
            return (
                "bound",
                self.ref(value.func),
                self._refs(value.args),
                self._named(value.keywords),
            )
        if kind is MethodType:
            return "bound", self.ref(value.__func__), [self.ref(value.__self__)], {}
        if kind in (property, staticmethod, classmethod):
            function = value.fget if kind is property else value.__func__
            return "descriptor", kind.__name__, self.ref(function)
        if is_class and value.__flags__ & _HEAP_TYPE and not _is_replaced(value):
            return self._class(value)
        if kind is FunctionType and frames.is_followed(value) and not _is_replaced(value):
            return self._function(value)
        if kind in (type, FunctionType, BuiltinFunctionType, MethodDescriptorType):
            return "native", _name_of(value), self._refs(value.__mro__ if kind is type else ())
        if _has_instances(kind) and not any(map(_is_replaced, kind.__mro__)):
            return self._instance(value, self.ref(kind))
        return ("unknown",)

    def _function(self, function: FunctionType) -> tuple[Any, ...]:
        code, module = function.__code__, self.module(function.__globals__)
        for space in function.__globals__, vars(builtins):
            self._globals.setdefault(id(space), set()).update(_names_in(code))
        cells = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # it is empty
                cells[name] = id(cell), self.ref(cell.cell_contents)
        positional = reversed(code.co_varnames[: code.co_argcount])
        defaults = dict(zip(positional, reversed(function.__defaults__ or ()), strict=False))
        entry = tuple(frames.sites[frames.entry_of(function) or 0])
        return (
            "function",
            entry,
            module,
            cells,
            self._named(defaults | (function.__kwdefaults__ or {})),
        )

    def _class(self, cls: type) -> tuple[Any, ...]:
        """An enum's members stand for themselves, and have `name` and `value` as attributes."""
        members = {
            name: it for name, it in vars(cls).items() if name not in ("__dict__", "__weakref__")
        }
        if cls.__flags__ & _IMMUTABLE_TYPE or any(map(_is_replaced, cls.__mro__)):
            return ("unknown",)
        if type(cls) is enum.EnumType:
            members |= vars(cls).get("_member_map_", {})
        elif type(cls) is not type:
            return ("unknown",)
        if cls is enum.Enum:
            members = {
                name: it for name, it in members.items() if name not in (*_OF_ENUMS, "__hash__")
            }
        space, bases = self._space(cls, members), self._refs(cls.__mro__)
        return "class", cls.__name__, space, type(cls) is type, _has_instances(cls), bases

    def _instance(self, value: Any, cls: tuple[int]) -> tuple[Any, ...]:
        attributes = shown = vars(value)
        if type(type(value)) is enum.EnumType:
            usual = (name for name in _OF_ENUMS if lookup(type(value), name)[0] is _ENUM[name])
            shown = attributes | {name: attributes.get(f"_{name}_") for name in usual}
        return "instance", cls, self._space(attributes, shown)


def _is_replaced(value: Any) -> bool:
    """Whether the tracer carries out a call of it in another way."""
    if type(value) is not FunctionType:
        return type(value) is type and value in frames.replacements
    by_name = value.__globals__.get("__name__"), value.__qualname__
    is_handled = value in calls.handlers or by_name in calls.handlers or calls.is_assume(value)
    return is_handled or value in frames.replacements


def _has_instances(cls: type) -> bool:
    """Whether its instances are plain dicts of attributes."""
    *bases, _ = cls.__mro__
    return (
        type(cls) in (type, enum.EnumType)
        and bool(bases and cls.__dictoffset__)
        and all(base.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE for base in bases)
        and all(vars(base).keys().isdisjoint(_CHANGE_LOOKUP) for base in bases)
        and cls.__basicsize__ == _Outliner.__basicsize__
    )
