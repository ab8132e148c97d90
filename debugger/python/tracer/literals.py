"""Describes values as they are at one moment, and writes descriptions as Python source."""

from __future__ import annotations

import builtins
import dataclasses
import enum
import keyword
import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from merger.debugger.python.tracer.library_values import remade

_SCALARS = (type(None), bool, int, float, str, bytes)
_MOST_DECIMAL_BITS = 2000
"""Python can be set to refuse decimal numbers of more than 640 digits."""
_LONGEST_RESULT = 2000  # characters, beyond which nobody reads a generated assertion


class Unwritable(Exception):
    """No source code gives this value."""


# A description is a scalar, an enum member, or one of these.


class Display:
    """A container or named tuple. A dictionary's `items` alternate between keys and values."""

    def __init__(self, kind: type, items: list[Any]) -> None:
        self.kind, self.items = kind, items


class Instance:
    """The result of calling a class or a library's function, whose `fields` are then set.

    `slots` has, for a field that the class takes as an argument, that argument's place or name.
    Those that are `assignable` can be set afterwards instead, which is how a cycle is written.
    """

    def __init__(self, cls: Any, given: list[Any], named: dict[str, Any]) -> None:
        self.cls, self.given, self.named = cls, given, named
        self.fields: dict[str, Any] = {}
        self.slots: Mapping[str, int | str] = {}
        self.assignable: Collection[str] = ()

    def put(self, field: str, value: Any) -> None:
        slot = self.slots.get(field)
        if isinstance(slot, int):
            self.given[slot] = value
        elif slot:
            self.named[slot] = value
        else:
            self.fields[field] = value

    def arguments(self) -> dict[int | str, Any]:
        return dict([*enumerate(self.given), *self.named.items()])


class Call:
    """The result of a function, or of the `attribute` of an `owner` that is a description."""

    def __init__(
        self, owner: Any, attribute: str | None, given: list[Any], named: dict[str, Any]
    ) -> None:
        self.owner, self.attribute, self.given, self.named = owner, attribute, given, named


class Named:
    """A class, a function, or a container in one of the module's variables."""

    def __init__(self, value: Any) -> None:
        self.value = value


class Custom:
    """One that writes itself."""

    def parts(self) -> list[Any]:
        return []

    def write(self, writer: Writer) -> str:
        raise NotImplementedError


class Source(Custom):
    def __init__(self, text: str) -> None:
        self.text = text

    def write(self, writer: Writer) -> str:
        return self.text


class Helper(Custom):
    """A function that the code defines for itself. In its `lines`, `{}` stands for its name."""

    def __init__(self, name: str, *lines: str) -> None:
        self.__name__, self._lines = name, lines

    def write(self, writer: Writer) -> str:
        name = writer.fresh(self.__name__)
        writer.definitions += (line.format(name) for line in self._lines)
        return writer.known_as(self, name)


def describe(value: Any, known: Mapping[int, Any]) -> Any:
    """`known` has descriptions by `id`. None of the target's code runs."""
    kind = type(value)
    if kind in _SCALARS or issubclass(kind, enum.Enum):
        return value
    if id(value) in known:
        return known[id(value)]
    if kind is dict:
        return Display(kind, [describe(part, known) for pair in value.items() for part in pair])
    if kind in (list, tuple, set, frozenset):
        return Display(kind, [describe(item, known) for item in value])
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return Display(kind, [describe(item, known) for item in tuple.__iter__(value)])
    if is_plain_dataclass(kind):
        parts = [(f, describe(getattr(value, f.name), known)) for f in dataclasses.fields(kind)]
        named = {field.name: part for field, part in parts if field.kw_only}
        return Instance(kind, [part for field, part in parts if not field.kw_only], named)
    if isinstance(value, type | FunctionType | BuiltinFunctionType) and _home_of(value):
        return Named(value)
    if call := remade(value):
        named = {name: describe(part, known) for name, part in call[2].items()}
        return Instance(call[0], [describe(part, known) for part in call[1]], named)
    raise Unwritable(kind.__qualname__)


def is_literal(value: Any) -> bool:
    """Whether it is made of builtin data, enums and plain dataclasses alone."""
    try:
        parts = _reachable([describe(value, {})])
    except (Unwritable, RecursionError):
        return False
    calls = (each for each in parts if isinstance(each, Instance | Named))
    return all(isinstance(each, Instance) and dataclasses.is_dataclass(each.cls) for each in calls)


def is_plain_dataclass(cls: Any) -> bool:
    """Whether calling it does nothing but store each argument in its field."""
    code = getattr(cls.__init__, "__code__", None)
    if "__dataclass_fields__" not in vars(cls) or not code or not code.co_filename.startswith("<"):
        return False
    names = {field.name for field in dataclasses.fields(cls)}
    return (
        set(code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]) == names
        and not hasattr(cls, "__post_init__")
        and cls.__new__ is object.__new__
        and (cls.__dataclass_params__.frozen or cls.__setattr__ is object.__setattr__)
        and not any(isinstance(getattr(cls, name, None), property) for name in names)
    )


def _is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def _parts(described: Any) -> list[Any]:
    match described:
        case Display():
            return described.items
        case Instance():
            return [described.cls, *described.arguments().values(), *described.fields.values()]
        case Custom():
            return described.parts()
        case Call():
            return [described.owner, *described.given, *described.named.values()]
    return []


def _fixed_parts(described: Any) -> list[Any]:
    """Those that must exist before the whole does."""
    if not isinstance(described, Instance):
        return _parts(described)
    free = {described.slots.get(field) for field in described.assignable}
    return [described.cls, *(v for slot, v in described.arguments().items() if slot not in free)]


def needs_itself(whole: Instance | Custom) -> bool:
    """Whether it is on a cycle that no assignment to a public field can close."""
    return any(each is whole for each in _reachable(_fixed_parts(whole), _fixed_parts))


def _reachable(roots: list[Any], parts: Callable[[Any], list[Any]] = _parts) -> list[Any]:
    """Everything that `roots` lead to, once for each mention."""
    found, seen = list(roots), set()
    for described in found:
        if id(described) not in seen:
            seen.add(id(described))
            found += parts(described)
    return found


class Writer:
    """Writes code that runs in a module's namespace, and rebinds none of the module's names."""

    def __init__(self, space: Mapping[str, Any], roots: list[Any]) -> None:
        self.imports: list[str] = []
        self.definitions: list[str] = []
        """The lines that use no input, and go before everything but the imports."""
        self.statements: list[str] = []
        self._space = space
        self._taken = {*space, *vars(builtins)}
        self._imported: dict[str, str] = {}
        self._variables: dict[int, str] = {}
        self._mentions = Counter(map(id, _reachable(roots)))

    def fresh(self, preference: str) -> str:
        stem = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", preference).lower().strip("_")
        return self.reserved(stem if stem.isidentifier() else "value")

    def reserved(self, stem: str) -> str:
        self._taken.add(name := self.local(stem))
        return name

    def local(self, stem: str) -> str:
        """A name for a parameter, which hides nothing that has been written so far."""
        name, number = stem, 1
        while name in self._taken or keyword.iskeyword(name):
            number += 1
            name = f"{stem}_{number}"
        return name

    def known_as(self, described: Any, name: str) -> str:
        self._variables[id(described)] = name
        return name

    def literal(self, value: Any) -> str:
        return self.expression(describe(value, {}))

    def module(self, path: str) -> str:
        """A name for a module, with an import if the namespace has none."""
        package, _, last = path.rpartition(".")
        if path in sys.modules and self._space.get(last) is sys.modules[path]:
            return last
        if path not in self._imported:
            name = self._imported[path] = self.fresh(last)
            source, alias = f"from {package} " * bool(package), f" as {name}" * (name != last)
            self.imports.append(f"{source}import {last}{alias}")
        return self._imported[path]

    def name(self, thing: Any) -> str:
        """An expression for a class, a function, or a value that the module has a name for."""
        qualified = getattr(thing, "__qualname__", "")
        first, *rest = qualified.split(".")
        if _follow(self._space.get(first, vars(builtins).get(first)), rest) is thing:
            return qualified
        for name, value in self._space.items():
            if value is thing and _is_name(name):
                return name
        if not (home := _home_of(thing)):
            raise Unwritable(qualified)
        last = home.rpartition(".")[2]
        if self._space.get(last, sys.modules[home]) is sys.modules[home]:
            return f"{self.module(home)}.{qualified}"
        if (path := f"{home}:{first}") not in self._imported:  # as after `from time import time`
            name = self._imported[path] = self.reserved(first)
            self.imports.append(f"from {home} import {first}{f' as {name}' * (name != first)}")
        return ".".join([self._imported[path], *rest])

    def expression(self, described: Any) -> str:
        """Adds to `statements` whatever has to come first."""
        if id(described) in self._variables:
            return self._variables[id(described)]
        match described:
            case Display():
                source = self._display(described.kind, [*map(self.expression, described.items)])
                if self._mentions[id(described)] > 1 and described.kind in (list, dict, set):
                    return self._assign(described, f"shared_{described.kind.__name__}", source)
                return source
            case Named():
                return self.name(described.value)
            case Custom():
                return described.write(self)
            case Instance():
                return self._instance(described)
            case Call():
                made = re.sub("^(make|new|build)_", "", getattr(described.owner, "__name__", ""))
                return self._assign(described, made, self.call(described))
            case enum.Enum(_name_=member):
                return self.name(type(described)) + (
                    f".{member}"
                    if _is_name(member or "")
                    else f"({self.expression(described._value_)})"
                )
            case float() if not math.isfinite(described):
                sign = "-" * (math.copysign(1, described) < 0)
                return f"{self.name(float)}('{sign}{abs(described)}')"
            case int() if described.bit_length() > _MOST_DECIMAL_BITS:
                return hex(described)
        return repr(described)

    def callee(self, call: Call) -> str:
        if isinstance(call.owner, str):
            owner = call.owner
        elif callable(call.owner) and not isinstance(call.owner, enum.Enum):
            owner = self.name(call.owner)
        else:
            owner = self.expression(call.owner)
        return f"{owner}.{call.attribute}" if call.attribute else owner

    def call(self, call: Call) -> str:
        callee, given = self.callee(call), [*map(self.expression, call.given)]
        for name, value in call.named.items():
            source = self.expression(value)
            given.append(f"{name}={source}" if _is_name(name) else f"**{{{name!r}: {source}}}")
        return f"{callee}({', '.join(given)})"

    def _assign(self, described: Any, preference: str, source: str) -> str:
        """On a cycle, writing the parts has already written the whole."""
        if id(described) not in self._variables:
            name = self._variables[id(described)] = self.fresh(preference)
            self.statements.append(f"{name} = {source}")
        return self._variables[id(described)]

    def _display(self, kind: type, items: list[str]) -> str:
        if kind is dict:
            items = [f"{key}: {value}" for key, value in zip(items[::2], items[1::2], strict=True)]
        inside = ", ".join(items)
        if kind is list:
            return f"[{inside}]"
        if kind is tuple:
            return f"({inside}{',' * (len(items) == 1)})"
        if kind is dict or (kind is set and items):
            return f"{{{inside}}}"
        return f"{self.name(kind)}({f'{{{inside}}}' if kind is frozenset and items else inside})"

    def _instance(self, instance: Instance) -> str:
        arguments, later = instance.arguments(), dict(instance.fields)
        for field, slot in instance.slots.items():
            inside = _reachable([arguments[slot]]) if field in instance.assignable else ()
            if any(each is instance for each in inside):
                later[field], arguments[slot] = arguments[slot], None
        given = [value for slot, value in arguments.items() if isinstance(slot, int)]
        named = {slot: value for slot, value in arguments.items() if isinstance(slot, str)}
        source = self.call(Call(instance.cls, None, given, named))
        if id(instance) in self._variables:
            return self._variables[id(instance)]
        if self._mentions[id(instance)] == 1 and not later:
            return source
        variable = self._assign(instance, instance.cls.__name__, source)
        for name, value in later.items():
            source = self.expression(value)
            self.statements.append(f"{variable}.{name} = {source}")
        return variable


def _follow(start: Any, names: list[str]) -> Any:
    for name in names:
        start = getattr(start, name, None)
    return start


def _home_of(thing: Any) -> str | None:
    """The most public module that has a class or a function under its own name."""
    module, names = str(getattr(thing, "__module__", "")), getattr(thing, "__qualname__", "")
    homes = module.partition(".")[0].lstrip("_"), module
    return next(
        (at for at in homes if _follow(sys.modules.get(at), names.split(".")) is thing), None
    )


def source_of(value: Any, module: ModuleType) -> str | None:
    """A short expression that equals `value` in the module's namespace, if there is one."""
    try:
        described = describe(value, {})
        writer = Writer(vars(module), [described])
        source = writer.expression(described)
        fits = len(source) <= _LONGEST_RESULT and not writer.imports
        return source if fits and eval(source, dict(vars(module))) == value else None
    except Exception:  # a cycle, a missing field, or the target's own `__eq__`
        return None
