"""Finds the fields of a class: their types, and which of them can change after construction."""

from __future__ import annotations

import ast
import dataclasses
import functools
import inspect
from collections import Counter
from collections.abc import Iterator
from types import FunctionType, MemberDescriptorType, NoneType
from typing import Any, NamedTuple

from merger.debugger.python.inputs import hints
from merger.debugger.python.inputs.exports import function_of
from merger.debugger.python.inputs.hints import Written
from merger.debugger.python.tracer import reach
from merger.debugger.python.tracer.reach import Source, identifier, signature_of

_INITIALISERS = ("__init__", "__post_init__", "__attrs_post_init__")
_SETTERS = ("setattr", "delattr", "__setattr__", "__delattr__")
_READERS = frozenset(
    {"len", "sum", "min", "max", "any", "all", "sorted", "reversed", "enumerate", "zip", "bool"}
    | {"list", "tuple", "set", "frozenset", "dict", "str", "repr", "print", "iter", "join"}
)
_READING_METHODS = frozenset(("get", "keys", "values", "items", "index", "count", "copy"))


def is_generated(function: Any) -> bool:
    """By `dataclass`, say."""
    return type(function) is FunctionType and function.__code__.co_filename.startswith("<")


def _mangled(name: str, function: FunctionType) -> str:
    owner = ["", *function.__qualname__.split(".")][-2].lstrip("_")
    return f"_{owner}{name}" if name.startswith("__") and not reach.is_dunder(name) else name


class Method(NamedTuple):
    function: Any
    source: Source
    node: reach.Function

    def own(self, node: ast.AST) -> str | None:
        """The field, if the node is `self.field`."""
        me = self.function.__code__.co_varnames[:1]
        is_own = isinstance(node, ast.Attribute) and (getattr(node.value, "id", None),) == me
        return _mangled(identifier(node), self.function) if is_own else None


class Fields:
    def __init__(self, cls: type, module: dict[str, Any], sources: list[Source]) -> None:
        self._cls, self._sources = cls, sources
        self.declared = hints.declared(cls, module)
        self.stored: dict[str, list[Written]] = {}
        """For each field, the types of what the class's own methods put in it."""
        self._final = {n for n, w in self.declared.items() if hints.is_final(w.annotation)}
        self._initialised: set[str] = set()
        self._changers: dict[tuple[str, int], set[str]] = {}
        self.source_names: dict[str, str] = {}
        """As in the source, which differs for a private name."""
        members = [(name, each) for base in cls.__mro__ for name, each in vars(base).items()]
        members.sort(key=lambda pair: pair[0] not in _INITIALISERS)
        types = {f"self.{n}": hints.type_of(v) for n, v in members if type(v) in (int, float, str)}
        changeable = self.declared.keys() - self._final
        types |= {f"self.{name}": self.declared[name].annotation for name in changeable}
        for name, member in members:
            for method in self._methods(member):
                self._read(method, types)
            if name in _INITIALISERS:
                self._initialised.update(self.stored, self._uses_in_construction or ())
        for name, written in self.stored.items():
            default = inspect.getattr_static(cls, name, self)
            if name not in self._initialised and type(default) in (NoneType, int, float, str, bool):
                written.append(Written(type(default), {}))
        for name in self._final:
            if hints.names_no_type(self.declared[name].annotation):
                del self.declared[name]

    def _methods(self, member: Any) -> Iterator[Method]:
        if isinstance(member, staticmethod | classmethod):
            return
        for part in (member.fget, member.fset) if isinstance(member, property) else [member]:
            found = reach.definitions_of(self._sources, function := function_of(part))
            yield from (Method(function, *each) for each in found)

    def _read(self, method: Method, types: dict[str, Any]) -> None:
        space = method.function.__globals__
        listed = signature_of(method.function).parameters.values()
        known = types | {each.name: hints.annotation_of(each) for each in listed}
        for node in _in_order(method.node):
            for target, annotation in hints.Typing(known, space).assignments(node):
                if isinstance(target, ast.Name):
                    known.setdefault(target.id, annotation)
                elif (name := method.own(target)) and not self._is_computed(name):
                    written, source_name = Written(annotation, space), identifier(target)
                    self.source_names[name] = source_name
                    if isinstance(node, ast.AnnAssign):
                        self.declared.setdefault(name, written)
                        self._final.update([name] * hints.is_final(annotation))
                    self.stored.setdefault(name, []).append(written)
                    text = f"self.{source_name}"
                    known.setdefault(text, types.setdefault(text, annotation))

    def _is_computed(self, name: str) -> bool:
        kind = type(inspect.getattr_static(self._cls, name, None))
        return hasattr(kind, "__set__") and kind is not MemberDescriptorType

    @property
    def names(self) -> list[str]:
        return [name for name in self.declared | self.stored if not self._is_computed(name)]

    def is_assignable(self, name: str) -> bool:
        """Whether a caller may set it, by Python's conventions."""
        is_frozen = getattr(getattr(self._cls, "__dataclass_params__", None), "frozen", False)
        is_frozen |= getattr(self._cls.__setattr__, "__name__", "") == "_frozen_setattrs"  # attrs
        return not (name.startswith("_") or name.isupper() or name in self._final or is_frozen)

    def may_be_absent(self, name: str) -> bool:
        """Whether only a later method sets it, or some code deletes it."""
        source_name = self.source_names.get(name, name)
        uses = (node for source in self._sources for node in source.attributes.get(source_name, ()))
        is_late = name in self.stored and name not in self._initialised
        has_default = type(getattr(self._cls, name, self)) not in (Fields, MemberDescriptorType)
        is_field = name in getattr(self._cls, "__dataclass_fields__", ())
        is_deleted = any(isinstance(node.ctx, ast.Del) for node in uses)
        return not has_default and (is_deleted or (is_late and not is_field))

    def changers(self, name: str, depth: int) -> set[str]:
        """The functions, other than initialisers, that may change a field of this name. `depth`
        is how many levels of its value can be changed in place."""
        if (name, depth) not in self._changers:
            self._changers[name, depth] = self._find_changers(name, depth)
        return self._changers[name, depth]

    def _find_changers(self, name: str, depth: int) -> set[str]:
        found = set()
        for source in self._sources:
            uses = list[ast.AST](source.attributes.get(self.source_names.get(name, name), ()))
            spaces = source.attributes.get("__dict__", ())
            uses += (node for node in spaces if identifier(node.value) == "self")
            calls = (call for setter in _SETTERS for call in source.calls.get(setter, ()))
            uses += (call for call in calls if _sets_by_name(call, name))
            for node in uses:
                owner = getattr(source.function_around(node), "name", "")
                is_own = identifier(getattr(node, "value", node)) in ("self", "__setattr__")
                if not (owner in _INITIALISERS and is_own) and _changes(source, node, depth):
                    found.add(owner)
        return found

    @functools.cached_property
    def _mentions(self) -> dict[str, set[str]]:
        """For each method, the names in it."""
        members = {n: m for base in self._cls.__mro__[::-1] for n, m in vars(base).items()}
        return {
            name: {getattr(n, "name", identifier(n)) for m in methods for n in ast.walk(m.node)}
            for name, member in members.items()
            if (methods := list(self._methods(member)))
        }

    def public_methods(self) -> set[str]:
        return {n for n in self._mentions if n[0] != "_" or n in ("__setitem__", "__delitem__")}

    def making_methods(self) -> list[str]:
        """The public class methods that call the class, those with fewer parameters first."""
        members = {n: m for base in self._cls.__mro__[::-1] for n, m in vars(base).items()}
        found = {}
        for name, member in members.items():
            function: Any = function_of(member) if isinstance(member, classmethod) else None
            for _, node in reach.definitions_of(self._sources, function) if name[0] != "_" else ():
                calls = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
                if any(getattr(each, "id", "") == "cls" for each in calls):
                    found[name] = function.__code__.co_argcount
        return sorted(found, key=found.__getitem__)

    def changing_methods(self, changers: set[str]) -> list[str]:
        """The public ones that are among `changers`, or lead to one."""
        calls = self._mentions
        while more := {name for name, used in calls.items() if used & changers} - changers:
            changers = changers | more
        wanted = changers & self.public_methods()
        return [name for name in calls if name in wanted]

    def passed_on(self) -> dict[str, str]:
        """The parameters that construction does nothing with but store, each with its field."""
        cls: Any = self._cls
        init, uses = cls.__init__, self._uses_in_construction
        setter = cls.__setattr__
        is_plain = setter is object.__setattr__ or is_generated(setter)
        if uses is None or cls.__new__ is not object.__new__ or not is_plain:
            return {}
        if is_generated(init) and dataclasses.is_dataclass(cls):
            names = (field.name for field in dataclasses.fields(cls) if field.init)
            return {n: n for n in names if not uses[n] and not self._is_computed(n)}
        found = {}
        for method in self._methods(init) if function_of(init) is init else ():
            nodes = list(ast.walk(method.node))
            mentions = Counter(node.id for node in nodes if isinstance(node, ast.Name))
            if any(isinstance(node, ast.Return) for node in nodes):
                continue
            for statement in ast.iter_child_nodes(method.node):
                match statement:
                    case ast.Assign([to], ast.Name(given)) | ast.AnnAssign(to, _, ast.Name(given)):
                        name = method.own(to) or ""
                        if uses[name] == mentions[given] == 1 and not self._is_computed(name):
                            found[given] = name
        return found

    @functools.cached_property
    def _uses_in_construction(self) -> Counter[str] | None:
        """How often each field is mentioned. None if the new object is handed to other code."""
        uses, bases = Counter[str](), self._cls.__mro__[:-1]
        pending = list(_INITIALISERS)
        for name in pending:
            for member in (vars(base)[name] for base in bases if name in vars(base)):
                methods = list(self._methods(member))
                if not methods and function_of(member) and not is_generated(member):
                    return None
                for method in methods:
                    me = method.function.__code__.co_varnames[:1]
                    for node in ast.walk(method.node):
                        parent = method.source.parents[node]
                        if isinstance(node, ast.Call) and identifier(node) == "super":
                            field: str | None = identifier(parent)
                        elif isinstance(node, ast.Name) and (node.id,) == me:
                            field = method.own(parent) or _named_in(parent)
                        else:
                            continue
                        if not field or field == "__dict__":
                            return None
                        uses[field] += 1
                        pending += [field] * (field not in pending)
        return uses


def _named_in(call: ast.AST) -> str | None:
    match call:
        case ast.Call(args=[_, ast.Constant(str(name)), _]) if _sets_by_name(call, name):
            return name
    return None


def _sets_by_name(node: ast.AST, name: str) -> bool:
    if not isinstance(node, ast.Call) or identifier(node) not in _SETTERS:
        return False
    texts = [each.value for each in node.args[:2] if isinstance(each, ast.Constant)]
    return not texts or name in texts


def _changes(source: Source, node: ast.AST, depth: int) -> bool:
    """Whether this use writes to a value, or lets a part that can be changed get away."""
    if not isinstance(getattr(node, "ctx", None), ast.Load) or identifier(node) == "__dict__":
        return True
    return depth > 0 and _escapes(source, node, depth)


def _escapes(source: Source, node: ast.AST, depth: int) -> bool:
    match parent := source.parents[node]:
        case ast.Subscript(whole) if whole is node:
            return _changes(source, parent, depth - 1)
        case ast.Attribute(attr=name):
            return name not in _READING_METHODS or depth > 1
        case ast.Call():
            return identifier(parent) not in _READERS or (depth > 1 and identifier(parent) != "len")
        case ast.For() | ast.comprehension() | ast.BinOp() | ast.Starred():
            return depth > 1
        case ast.BoolOp():
            return _escapes(source, parent, depth)
        case ast.IfExp(test):
            return test is not node and _escapes(source, parent, depth)
    looks = ast.Compare, ast.If, ast.While, ast.Assert, ast.UnaryOp, ast.FormattedValue
    return not isinstance(parent, (*looks, ast.Subscript))


def _in_order(node: ast.AST) -> Iterator[ast.AST]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += [n for n in ast.iter_child_nodes(node) if not isinstance(n, ast.ClassDef)][::-1]
