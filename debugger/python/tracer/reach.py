"""Finds the source that an entry can come to run, and what that source can tell about its inputs.

A name stands for every definition that has it, in any followed file, so the answer errs towards
too much. That costs paths, where too little would lose inputs.
"""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
import os
import re
import sys
from collections import abc, defaultdict
from collections.abc import Iterable, Iterator
from importlib import import_module
from types import FunctionType, ModuleType, NoneType, UnionType
from typing import Any

from merger.debugger.python.tracer import following, frames
from merger.debugger.python.tracer.journal import TRACER

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
MUTATORS = frozenset(
    name
    for kind, frozen in ((list, tuple), (set, frozenset), (dict, abc.Mapping))
    for name in set(dir(kind)) - set(dir(frozen)) - {"copy", "fromkeys"}
)
_MUTATING_FUNCTIONS = re.compile(r"heap(push|pop|ify|replace)|insort|shuffle|(set|del)item$|iadd$")
_REFLECTION = frozenset(("eval", "exec", "globals", "vars", "getattr", "methodcaller"))
_COPIES = frozenset(("list", "dict", "set", "sorted", "len", "sum", "int", "float", "str", "copy"))
_NEW = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.Constant)
_SCALAR_NAMES = ("int", "float", "bool", "str", "bytes")
_PLAIN_DECORATORS = re.compile(r"property|method|cache|setter|deleter|wraps|overload|contextman")
_OF_FLOATS_ALONE = frozenset(dir(float)).difference(dir(int))
_PRECISION_ALONE = re.compile(r"\.\d+(}|$)")
"""In a format, which a float accepts and an int does not."""
_LAZILY: dict[str, Any] = {}
"""From Python 3.14 on, an annotation may name something that does not exist."""
if sys.version_info >= (3, 14):
    _LAZILY["format"] = import_module("annotationlib").Format.FORWARDREF


def annotations_of(thing: Any) -> dict[str, Any]:
    return inspect.get_annotations(thing, **_LAZILY)


def signature_of(function: Any) -> inspect.Signature:
    return inspect.signature(function, **{f"annotation_{k}": v for k, v in _LAZILY.items()})


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def identifier(node: ast.AST) -> str:
    """The last part of a name, of a dotted name, or of what is called."""
    node = node.func if isinstance(node, ast.Call) else node
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


def _root(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return identifier(node)


def _written(node: ast.AST) -> ast.AST | None:
    """The container that a node may change."""
    match node:
        case ast.Subscript(ctx=ast.Store() | ast.Del()):
            return node.value
        case ast.Attribute() if node.attr in MUTATORS:
            return node.value
        case ast.AugAssign(op=ast.Add() | ast.Sub(), value=ast.Constant(int() | float())):
            return None
        case ast.AugAssign():
            return node.target
    return None


class Source:
    """One file. A class counts as its special methods and the statements in its body."""

    def __init__(self, path: str, module: ModuleType) -> None:
        self.path, self.module = path, module
        self.tree = following.parsed(path)
        self.parents: dict[ast.AST, ast.AST] = {}
        self.functions: dict[tuple[str, int], list[Function]] = defaultdict(list)
        self.attributes: dict[str, list[ast.Attribute]] = defaultdict(list)
        self.calls: dict[str, list[ast.Call]] = defaultdict(list)
        nodes: list[ast.AST] = [self.tree]
        for node in nodes:
            nodes += (children := dict.fromkeys(ast.iter_child_nodes(node), node))
            self.parents.update(children)
            if isinstance(node, Function):
                first = [*getattr(node, "decorator_list", ()), node][0].lineno
                self.functions[getattr(node, "name", "<lambda>"), first].append(node)
            elif isinstance(node, ast.Attribute):
                self.attributes[node.attr].append(node)
            elif isinstance(node, ast.Call):
                self.calls[identifier(node)].append(node)
        self.definitions: dict[str, list[ast.AST]] = defaultdict(list)
        """Under the empty name is what may bear on anything, such as a call that registers."""
        self._globals = set(vars(module))
        self._index(self.tree.body, [])

    def _index(self, body: list[ast.stmt], owners: list[str]) -> None:
        for node in body:
            names: Iterable[str]
            if isinstance(node, ast.ClassDef):
                self.definitions[node.name] += *node.bases, *node.decorator_list
                self._index(node.body, [node.name, *map(_root, node.bases)])
                continue
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                plain = all(_PLAIN_DECORATORS.search(identifier(d)) for d in node.decorator_list)
                names = owners if is_dunder(node.name) and owners else [node.name]
                names = [*names, *[""] * (not plain), *self._globals_written(node)]
            elif isinstance(node, ast.If) and "__main__" in ast.dump(node.test):
                continue
            else:
                names = [*_bound(node), *owners] or [""]
            for name in set(names):
                self.definitions[name].append(node)

    def _globals_written(self, function: ast.AST) -> Iterator[str]:
        for node in ast.walk(function):
            if isinstance(node, ast.Global):
                yield from node.names
            elif (whole := _written(node) or _stored_in(node)) and _root(whole) in self._globals:
                yield _root(whole)

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            yield (node := self.parents[node])

    def function_around(self, node: ast.AST) -> Function | None:
        return next((each for each in self.around(node) if isinstance(each, Function)), None)

    def value_of(self, node: ast.AST) -> Any:
        """What a global or dotted name stands for, or None."""
        if isinstance(node, ast.Attribute):
            owner = self.value_of(node.value)
            return vars(owner).get(node.attr) if isinstance(owner, type | ModuleType) else None
        name = node.id if isinstance(node, ast.Name) else ""
        return vars(self.module).get(name, vars(builtins).get(name))

    def classes_of(self, node: ast.AST) -> list[Any]:
        """Those in the second argument of `isinstance`. None stands for one that is computed."""
        match node:
            case ast.Tuple(parts):
                return [each for part in parts for each in self.classes_of(part)]
            case ast.BinOp(left, ast.BitOr(), right):
                return self.classes_of(left) + self.classes_of(right)
            case ast.Constant(None):
                return [NoneType]
        found = self.value_of(node)
        found = found.__args__ if isinstance(found, UnionType) else found
        listed = found if isinstance(found, tuple) else [getattr(found, "__origin__", found)]
        return [each if isinstance(each, type) else None for each in listed]


def _stored_in(node: ast.AST) -> ast.AST | None:
    return node.value if isinstance(node, ast.Attribute) and type(node.ctx) is ast.Store else None


def _bound(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
                yield name
            case ast.alias():
                yield node.asname or node.name.partition(".")[0]
            case ast.Expr(ast.Call()) if not isinstance(statement, ast.FunctionDef):
                yield ""
            case _ if whole := _written(node) or _stored_in(node):
                yield _root(whole)


_sources: dict[tuple[str, ModuleType], Source] = {}
unneeded: frozenset[str] = frozenset()
"""In a large package: the files whose code the entry cannot come to run."""


def _source(path: str, module: ModuleType) -> Source:
    if (path, module) not in _sources:
        _sources[path, module] = Source(path, module)
    return _sources[path, module]


def source_at(path: str) -> Source | None:
    """One that `sources_for` has given."""
    return next((each for each in _sources.values() if each.path == path), None)


def sources_for(module: ModuleType) -> list[Source]:
    """The followed files, but for the prelude and the standard library."""
    found = {str(module.__file__): module}
    for index, (path, each) in enumerate(zip(following.files, frames.modules, strict=True)):
        package = each.__name__.partition(".")[0]
        is_library = path.startswith(TRACER) or package in sys.stdlib_module_names
        if (
            (index in frames.own_files or not is_library)
            and os.path.isfile(path)
            and path not in unneeded
        ):
            found.setdefault(path, each)
    return [_source(path, each) for path, each in found.items()]


def definitions_of(sources: list[Source], function: Any) -> list[tuple[Source, Function]]:
    """There are several only for lambdas that share a line."""
    if type(function) is not FunctionType:
        return []
    code = function.__code__
    return [
        (source, node)
        for source in sources
        if source.path == code.co_filename
        for node in source.functions.get((code.co_name, code.co_firstlineno), ())
    ]


class _Definition:
    """What one function or statement can tell. The entries of a package share most of them."""

    def __init__(self, source: Source, root: ast.AST) -> None:
        self._source, self.nodes = source, dict.fromkeys(ast.walk(root), source)
        self.names: set[str] = set()
        self.is_reflective = False
        for node in self.nodes:
            if isinstance(node, ast.Name | ast.Attribute):
                self.names.add(identifier(node))
                if identifier(node) in _REFLECTION and not _is_named(source.parents[node]):
                    self.is_reflective = True
            elif isinstance(node, ast.alias):
                self.names.add(node.name)
            elif isinstance(node, ast.Constant) and _may_name(node, source):
                self.names.update(re.findall(r"\w+", str(node.value)))
        self.owners = {each.name for each in source.around(root) if isinstance(each, ast.ClassDef)}
        self.is_asynchronous = any(isinstance(node, ast.AsyncFunctionDef) for node in self.nodes)
        self.tests = [classes for node in self.nodes if (classes := _test(source, node))]

    @functools.cached_property
    def tells_int_from_float(self) -> bool:
        texts = (node.value for node in self.nodes if isinstance(node, ast.Constant))
        return any(
            isinstance(text, str) and _PRECISION_ALONE.search(text) for text in texts
        ) or any(
            isinstance(node, ast.Attribute) and node.attr in _OF_FLOATS_ALONE for node in self.nodes
        )

    @functools.cached_property
    def catches(self) -> bool:
        handlers = ast.Try, ast.TryStar, ast.With, ast.AsyncWith
        found = (node for node in self.nodes if isinstance(node, handlers))
        return any(map(self._source.function_around, found))

    @functools.cached_property
    def tells_aliases(self) -> bool:
        return any(
            (
                _compares_identity(node)
                or _MUTATING_FUNCTIONS.match(identifier(node))
                or ((whole := _written(node)) and not _is_made_there(self._source, whole))
            )
            and self._source.function_around(node)
            for node in self.nodes
        )


_definition = functools.cache(_Definition)


class Reach:
    def __init__(
        self, sources: list[Source], names: Iterable[str], roots: Iterable[tuple[Source, ast.AST]]
    ) -> None:
        self.sources = sources
        self.nodes: dict[ast.AST, Source] = {}
        self.names: set[str] = set()
        """The identifiers that the code mentions."""
        self.is_reflective = False
        """Whether it also uses names that it computes."""
        self._definitions: list[_Definition] = []
        pending, wanted, done = list(roots), {"", *names}, set[str]()
        while pending or wanted:
            for name in sorted(wanted):
                pending += ((s, node) for s in sources for node in s.definitions.get(name, ()))
            done, wanted = done | wanted, set()
            while pending:
                wanted |= self._take(*pending.pop())
            wanted -= done
        self.is_asynchronous = any(each.is_asynchronous for each in self._definitions)
        tests = {tuple(test): test for each in self._definitions for test in each.tests}
        self.tests: list[list[Any]] = [*tests.values()]
        """For each test of a type, the classes that pass it. None stands for any."""

    def _take(self, source: Source, root: ast.AST) -> set[str]:
        """Returns the names whose definitions are reached in turn."""
        if root in self.nodes:
            return set()
        self._definitions.append(taken := _definition(source, root))
        self.nodes |= taken.nodes
        self.names |= taken.names
        if taken.is_reflective and not self.is_reflective:
            self.is_reflective = True
            return {*taken.names, *(name for each in self.sources for name in each.definitions)}
        return taken.names | taken.owners

    def tells_apart(self, one: type, other: type) -> bool:
        """Whether some test of a type may give different answers for the two."""
        try:
            return any(
                None in test or issubclass(one, tuple(test)) != issubclass(other, tuple(test))
                for test in self.tests
            )
        except TypeError:  # a protocol with data members
            return True

    @functools.cached_property
    def tells_int_from_float(self) -> bool:
        by_use = (each.tells_int_from_float for each in self._definitions)
        return self.tells_apart(int, float) or any(by_use)

    @functools.cached_property
    def catches(self) -> bool:
        """Whether the code may go on, or clean up, after an exception."""
        return any(each.catches for each in self._definitions)

    @functools.cached_property
    def tells_aliases(self) -> bool:
        """Whether it could matter that two containers among the inputs are one."""
        return any(each.tells_aliases for each in self._definitions)


def _may_name(node: ast.Constant, source: Source) -> bool:
    """As an annotation does, or the argument of `getattr`."""
    is_prose = isinstance(source.parents[node], ast.Expr | ast.JoinedStr)
    return isinstance(node.value, str) and not is_prose


def _is_named(call: ast.AST) -> bool:
    """Whether it is a `getattr` whose attribute is spelled out."""
    return isinstance(call, ast.Call) and [type(arg) for arg in call.args[1:2]] == [ast.Constant]


def _test(source: Source, node: ast.AST) -> list[Any]:
    match node:
        case ast.Call(ast.Name("isinstance"), [_, classes]) | ast.MatchClass(classes):
            return source.classes_of(classes)
        case ast.MatchSequence():
            return [list, tuple]
        case ast.MatchMapping():
            return [dict]
        case ast.MatchSingleton(value) | ast.Compare(
            _, [ast.Is() | ast.IsNot()], [ast.Constant(value)]
        ):
            return [type(value)]
        case ast.Call(ast.Name("type"), [subject]) | ast.Attribute(subject, "__class__"):
            in_message = any(isinstance(each, ast.Raise) for each in source.around(node))
            is_self = identifier(subject) == "self" and not isinstance(
                source.parents[node], ast.Compare | ast.Subscript
            )
            return [] if in_message or is_self else [None]
        case ast.Name("type") if not isinstance(source.parents[node], ast.Subscript | ast.arg):
            return [] if getattr(source.parents[node], "func", None) is node else [None]
        case ast.Name() | ast.Attribute() if identifier(node).startswith("singledispatch"):
            return [None]
    return []


def _compares_identity(node: ast.AST) -> bool:
    if not isinstance(node, ast.Compare):
        return isinstance(node, ast.Call) and identifier(node) in ("id", "is_", "is_not")
    return any(
        isinstance(operator, ast.Is | ast.IsNot)
        and not (isinstance(right, ast.Constant) or identifier(right).isupper())
        for operator, right in zip(node.ops, node.comparators, strict=True)
    )


def _is_made_there(source: Source, whole: ast.AST) -> bool:
    """Whether it is a local variable that never holds a container from outside its function."""
    function = source.function_around(whole)
    if not isinstance(whole, ast.Name) or not function:
        return False
    bindings = [
        node
        for node in ast.walk(function)
        if getattr(node, "arg", None) == whole.id
        or getattr(node, "name", None) == whole.id
        or (isinstance(node, ast.Name) and node.id == whole.id and type(node.ctx) is ast.Store)
    ]
    return bool(bindings) and all(_binds_anew(source, node) for node in bindings)


def _binds_anew(source: Source, binding: ast.AST) -> bool:
    if isinstance(binding, ast.arg):
        return bool(binding.annotation and identifier(binding.annotation) in _SCALAR_NAMES)
    match source.parents[binding]:
        case ast.AugAssign():
            return True
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            return _is_new(value)
        case ast.Tuple(targets) as whole:
            match source.parents[whole]:
                case ast.Assign(value=ast.Tuple(values)) if len(values) == len(targets):
                    return _is_new(values[targets.index(binding)])  # type: ignore[arg-type]
    return False


def _is_new(value: ast.expr) -> bool:
    if isinstance(value, ast.Call):
        return identifier(value) in _COPIES
    if isinstance(value, ast.Subscript):
        return isinstance(value.slice, ast.Slice)
    return isinstance(value, (*_NEW, ast.BinOp, ast.UnaryOp, ast.JoinedStr))
