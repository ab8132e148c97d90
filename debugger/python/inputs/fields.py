"""Finds the fields of a class: their types, and which of them can change after construction."""

from __future__ import annotations

import ast
import dataclasses
import functools
import inspect
import re
import sys
import typing
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from types import FunctionType, MemberDescriptorType, NoneType
from typing import Any, NamedTuple

from merger.debugger.python.inputs.exports import function_of
from merger.debugger.python.tracer.reach import (
    Function,
    Source,
    definitions_of,
    identifier,
    is_dunder,
)

_INITIALISERS = ("__init__", "__post_init__")
_SETTERS = ("setattr", "delattr", "__setattr__", "__delattr__")
_NOT_A_FIELD = re.compile(r"(\w+\.)*(ClassVar|InitVar|KW_ONLY)\b")
_FINAL = re.compile(r"(\w+\.)*Final\b")
_DISPLAYS = {
    **dict.fromkeys((ast.List, ast.ListComp), list),
    **dict.fromkeys((ast.Set, ast.SetComp), set),
    **dict.fromkeys((ast.Dict, ast.DictComp), dict),
    ast.Tuple: tuple,
    ast.Compare: bool,
    ast.JoinedStr: str,
}
_READERS = frozenset(
    {"len", "sum", "min", "max", "any", "all", "sorted", "reversed", "enumerate", "zip", "bool"}
    | {"list", "tuple", "set", "frozenset", "dict", "str", "repr", "print", "iter", "join"}
)
_READING_METHODS = frozenset(("get", "keys", "values", "items", "index", "count", "copy"))
_LAZILY: dict[str, Any] = {}
"""From Python 3.14 on, an annotation may name something that does not exist."""
if sys.version_info >= (3, 14):
    _LAZILY["format"] = import_module("annotationlib").Format.FORWARDREF


class Written(NamedTuple):
    """An annotation, and the namespace in which its strings are to be read."""

    annotation: Any
    space: dict[str, Any]


def annotations_of(thing: Any) -> dict[str, Any]:
    return inspect.get_annotations(thing, **_LAZILY)


def signature_of(function: Any) -> inspect.Signature:
    return inspect.signature(function, **{f"annotation_{k}": v for k, v in _LAZILY.items()})


def space_of(thing: Any) -> dict[str, Any]:
    found = getattr(function_of(thing), "__globals__", None)
    return found or getattr(sys.modules.get(getattr(thing, "__module__", "")), "__dict__", {})


def annotation_of(parameter: inspect.Parameter) -> Any:
    if parameter.annotation is not parameter.empty:
        return parameter.annotation
    is_open = parameter.default is parameter.empty or parameter.default is None
    return Any if is_open else type_of(parameter.default)


def type_of(value: Any) -> Any:
    """An annotation for values like this one. A container's first item stands for the rest."""
    kind: Any = type(value)
    if kind is dict and value:
        return kind[tuple(map(type_of, next(iter(value.items()))))]
    if kind is tuple and value:
        return kind[tuple(map(type_of, value))]
    if kind in (list, set, frozenset) and value:
        return kind[type_of(next(iter(value)))]
    return kind


def annotated(cls: type, module: dict[str, Any]) -> dict[str, Written]:
    """All that class bodies annotate. `module` is the target's namespace."""
    found = {}
    for base in reversed(cls.__mro__):
        space = module if base.__module__ == module["__name__"] else space_of(base)
        for name, annotation in annotations_of(base).items():
            found[name] = Written(annotation, {base.__name__: base} | space)
    return found


def declared(cls: type, module: dict[str, Any]) -> dict[str, Written]:
    found = annotated(cls, module).items()
    return {name: each for name, each in found if not _NOT_A_FIELD.match(_text(each.annotation))}


def _text(annotation: Any) -> str:
    if annotation is dataclasses.KW_ONLY:
        return "KW_ONLY"
    text = getattr(annotation, "__forward_arg__", annotation)
    return text if isinstance(text, str) else repr(annotation)


def is_generated(function: Any) -> bool:
    """By `dataclass`, say."""
    return type(function) is FunctionType and function.__code__.co_filename.startswith("<")


def _mangled(name: str, function: FunctionType) -> str:
    owner = ["", *function.__qualname__.split(".")][-2].lstrip("_")
    return f"_{owner}{name}" if name.startswith("__") and not is_dunder(name) else name


class Method(NamedTuple):
    function: Any
    source: Source
    node: Function

    def own(self, node: ast.AST) -> str | None:
        """The field, if the node is `self.field`."""
        me = self.function.__code__.co_varnames[:1]
        is_own = isinstance(node, ast.Attribute) and (getattr(node.value, "id", None),) == me
        return _mangled(identifier(node), self.function) if is_own else None


class Fields:
    def __init__(self, cls: type, module: dict[str, Any], sources: list[Source]) -> None:
        self._cls, self._sources = cls, sources
        self.declared = declared(cls, module)
        self.stored: dict[str, list[Written]] = {}
        """For each field, the types of what the class's own methods put in it."""
        self._final = {n for n, w in self.declared.items() if _FINAL.match(_text(w.annotation))}
        self._initialised: set[str] = set()
        self.spelled: dict[str, str] = {}
        """As in the source, which differs for a private name."""
        members = [(name, each) for base in cls.__mro__ for name, each in vars(base).items()]
        members.sort(key=lambda pair: pair[0] not in _INITIALISERS)
        types = {f"self.{n}": type_of(v) for n, v in members if type(v) in (int, float, str)}
        types |= {
            f"self.{n}": w.annotation for n, w in self.declared.items() if n not in self._final
        }
        for name, member in members:
            for method in self._methods(member):
                self._read(method, types)
            if name in _INITIALISERS:
                self._initialised.update(self.stored, self._uses_in_construction() or ())
        for name, written in self.stored.items():
            default = inspect.getattr_static(cls, name, self)
            if name not in self._initialised and type(default) in (NoneType, int, float, str, bool):
                written.append(Written(type(default), {}))
        for name in self._final:
            if _FINAL.fullmatch(_text(self.declared[name].annotation)):  # it names no type
                del self.declared[name]

    def _methods(self, member: Any) -> Iterator[Method]:
        if isinstance(member, staticmethod | classmethod):
            return
        for part in (member.fget, member.fset) if isinstance(member, property) else [member]:
            function = function_of(part)
            yield from (Method(function, *each) for each in definitions_of(self._sources, function))

    def _read(self, method: Method, types: dict[str, Any]) -> None:
        space = method.function.__globals__
        listed = signature_of(method.function).parameters.values()
        known = types | {each.name: annotation_of(each) for each in listed}
        for node in _in_order(method.node):
            for target, annotation in _assignments(node, known, space):
                if isinstance(target, ast.Name):
                    known.setdefault(target.id, annotation)
                elif (name := method.own(target)) and not self._is_computed(name):
                    written, spelled = Written(annotation, space), identifier(target)
                    self.spelled[name] = spelled
                    if isinstance(node, ast.AnnAssign):
                        self.declared.setdefault(name, written)
                        self._final.update([name] * bool(_FINAL.match(_text(annotation))))
                    self.stored.setdefault(name, []).append(written)
                    known.setdefault(
                        f"self.{spelled}", types.setdefault(f"self.{spelled}", annotation)
                    )

    def _is_computed(self, name: str) -> bool:
        kind = type(inspect.getattr_static(self._cls, name, None))
        return hasattr(kind, "__set__") and kind is not MemberDescriptorType

    @property
    def names(self) -> list[str]:
        return [name for name in self.declared | self.stored if not self._is_computed(name)]

    def is_assignable(self, name: str) -> bool:
        """Whether a caller may set it, by Python's conventions."""
        is_frozen = getattr(getattr(self._cls, "__dataclass_params__", None), "frozen", False)
        return not (name.startswith("_") or name.isupper() or name in self._final or is_frozen)

    def may_be_absent(self, name: str) -> bool:
        """Whether only a later method sets it, or some code deletes it."""
        spelled = self.spelled.get(name, name)
        uses = (node for source in self._sources for node in source.attributes.get(spelled, ()))
        is_late = name in self.stored and name not in self._initialised
        has_default = type(getattr(self._cls, name, self)) not in (Fields, MemberDescriptorType)
        is_field = name in getattr(self._cls, "__dataclass_fields__", ())
        is_deleted = any(isinstance(node.ctx, ast.Del) for node in uses)
        return not has_default and (is_deleted or (is_late and not is_field))

    def changers(self, name: str, depth: int) -> set[str]:
        """The functions, other than initialisers, that may change a field of this name. `depth`
        is how many levels of its value can be changed in place."""
        found = set()
        for source in self._sources:
            uses = list[ast.AST](source.attributes.get(self.spelled.get(name, name), ()))
            uses += (
                n for n in source.attributes.get("__dict__", ()) if identifier(n.value) == "self"
            )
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

    def changing_methods(self, changers: set[str]) -> list[str]:
        """The public ones that are among `changers`, or lead to one."""
        calls = self._mentions
        while more := {name for name, used in calls.items() if used & changers} - changers:
            changers = changers | more
        public = (n for n in calls if not n.startswith("_") or n in ("__setitem__", "__delitem__"))
        return [name for name in public if name in changers]

    def passed_on(self) -> dict[str, str]:
        """The parameters that construction does nothing with but store, each with its field."""
        cls: Any = self._cls
        init, uses = cls.__init__, self._uses_in_construction()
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
                    case ast.Assign([target], ast.Name(given)) | ast.AnnAssign(
                        target, _, ast.Name(given)
                    ):
                        name = method.own(target) or ""
                        if uses[name] == mentions[given] == 1 and not self._is_computed(name):
                            found[given] = name
        return found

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


def fields_of(cls: type, module: dict[str, Any], sources: list[Source]) -> Fields:
    """A module's entries share their classes."""
    key = cls, *sources
    if key not in _analysed:
        _analysed[key] = Fields(cls, module, sources)
    return _analysed[key]


_analysed: dict[tuple[Any, ...], Fields] = {}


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


class Holding(NamedTuple):
    """Stands for an annotation: the container in a field is given such an item."""

    key: Any
    item: Any


def _assignments(
    node: ast.AST, known: dict[str, Any], space: dict[str, Any]
) -> Iterator[tuple[ast.expr, Any]]:
    target: ast.expr
    match node:
        case ast.AnnAssign(target, annotation, ast.expr() as given):
            text = ast.unparse(annotation)
            yield (
                target,
                typing.Final[_guess(given, known, space)] if _FINAL.fullmatch(text) else text,
            )
        case ast.Assign(targets, given):
            for target, value in (pair for each in targets for pair in _paired(each, given)):
                found = _guess(value, known, space)
                if not isinstance(target, ast.Subscript):
                    yield target, found
                elif not isinstance(target.slice, ast.Slice):
                    yield target.value, Holding(_guess(target.slice, known, space), found)
        case ast.AugAssign(ast.Attribute() as target, operator, given):
            yield target, _guess(ast.BinOp(target, operator, given), known, space)
        case ast.Call(ast.Attribute(ast.Attribute() as target, "append" | "add"), [given]):
            yield target, Holding(int, _guess(given, known, space))


def _paired(target: ast.expr, value: ast.expr | None) -> list[tuple[ast.expr, ast.expr | None]]:
    if not isinstance(target, ast.Tuple):
        return [(target, value)]
    values = [*(value.elts if isinstance(value, ast.Tuple) else ()), *[None] * len(target.elts)]
    return [pair for each in zip(target.elts, values, strict=False) for pair in _paired(*each)]


def _guess(value: ast.expr | None, known: dict[str, Any], space: dict[str, Any]) -> Any:
    """The type of an expression, where its form shows it."""
    match value:
        case ast.Constant():
            return type(value.value)
        case ast.Name() | ast.Attribute() if ast.unparse(value) in known:
            return known[ast.unparse(value)]
        case ast.Name(id=name) if name in space:
            return type_of(space[name])
        case ast.Attribute(value=ast.Name(id=owner)) if owner in space and hasattr(
            space[owner], value.attr
        ):
            return type_of(getattr(space[owner], value.attr))
        case ast.UnaryOp(op=ast.Not()):
            return bool
        case ast.BinOp(op=ast.Div()):
            return float
        case ast.UnaryOp(operand=part):
            return _guess(part, known, space)
        case ast.BinOp(left, _, right):
            return _widest([_guess(left, known, space), _guess(right, known, space)])
        case ast.IfExp(_, one, other) | ast.BoolOp(values=[one, other]):
            both = _guess(one, known, space), _guess(other, known, space)
            return both[0] if both[0] == both[1] else typing.Union[both]  # noqa: UP007
        case ast.Call():
            return _result(value, known, space)
        case ast.List() | ast.Set() | ast.Tuple() | ast.Dict():
            try:
                return type_of(ast.literal_eval(value))
            except (ValueError, TypeError):
                pass
    return _DISPLAYS.get(type(value), Any)


def _widest(operands: list[Any]) -> Any:
    if any(each in (float, "float") for each in operands):
        return float
    return Any if Any in operands or operands[0] is NoneType else operands[0]


def _result(call: ast.Call, known: dict[str, Any], space: dict[str, Any]) -> Any:
    first, *rest = ast.unparse(call.func).split(".")
    if first in known and rest and set(rest) <= {"copy", "lower", "strip", "upper", "strip()"}:
        return known[first]
    callee = space.get(first, vars(sys.modules["builtins"]).get(first))
    for name in rest:
        callee = getattr(callee, name, None)
    given = [_guess(each, known, space) for each in call.args]
    if callee in (list, set, frozenset, dict, tuple, sorted) and len(given) == 1:
        name = "list" if callee is sorted else callee.__name__
        if _text(given[0]).lower().removeprefix("typing.").startswith(f"{name}["):
            return given[0]
    if callee in (len, ord) or (callee is round and len(given) == 1):
        return int
    if (callee in (min, max) and given[1:]) or (callee in (abs, round) and given):
        return _widest(given)
    if isinstance(callee, type):
        return callee
    return annotations_of(callee).get("return", Any) if type(callee) is FunctionType else Any
