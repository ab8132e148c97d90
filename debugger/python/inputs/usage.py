"""Guesses the type of a parameter that declares none, from what the code does with it.

Values that flow into each other or are compared count as one (Steensgaard's unification). A wrong
guess costs findings but no verdict, since `makers.guessed` also tries a value of no known type.
"""

from __future__ import annotations

import ast
import contextlib
from collections import defaultdict
from collections.abc import Iterator
from types import NoneType
from typing import Any

from merger.debugger.python.tracer.reach import Function, Reach, Source, identifier

_NUMBERS = frozenset((int, float, bool))
_BY_METHODS: tuple[type, ...] = (str, list, dict, set, bytes, int, float)
_DEEPEST_CONTAINER = 3
"""Unification can make a container its own item."""
_WHOLE = (ast.FloorDiv, ast.Mod, ast.LShift, ast.RShift, ast.BitAnd, ast.BitOr, ast.BitXor)
_TAKE_WHOLE = frozenset(("range", "chr", "bin", "hex", "oct", "divmod", "gcd", "isqrt"))
_TAKE_NUMBER = frozenset(("abs", "round", "pow", "sqrt", "floor", "ceil", "log", "exp"))
_KEEP_ITEMS = frozenset(("sorted", "reversed", "list", "tuple", "set", "frozenset", "iter"))
_TAKE_ITEMS = frozenset(("len", "sum", "min", "max", "any", "all", "enumerate", "zip", "next"))
_ADD_ITEM = frozenset(("append", "add", "remove", "discard", "insert"))
_TAKE_TEXT = frozenset(("startswith", "endswith", "split", "partition", "find", "replace", "strip"))
_KEEP_TEXT = frozenset(("strip", "lstrip", "rstrip", "lower", "upper", "replace", "title", "copy"))


class Guess:
    """Stands where an annotation would. `other` is what must do no harm if the guess is to be
    enough: `float` for a number, None if nothing else makes sense, and otherwise `object`."""

    def __init__(self, options: list[Any], other: type | None = object) -> None:
        self.options, self.other = options, other


class _Use:
    def __init__(self, *kinds: type, marks: str = "") -> None:
        self.kinds = dict.fromkeys(kinds)
        """The types of what it meets."""
        self.marks = set(marks.split())
        self.attributes: set[str] = set()
        self.parts: dict[str | int, _Use] = {}
        """Its "item" when iterated, its "key" and "value" when indexed, and what it unpacks to."""
        self.same: _Use | None = None

    def find(self) -> _Use:
        while self.same:
            self = self.same
        return self

    def part(self, name: str | int) -> _Use:
        return self.find().parts.setdefault(name, _Use())

    def join(self, other: _Use) -> _Use:
        kept, gone = self.find(), other.find()
        if kept is not gone:
            gone.same = kept
            kept.kinds |= gone.kinds
            kept.marks |= gone.marks
            kept.attributes |= gone.attributes
            for name, part in list(gone.parts.items()):
                kept.find().parts.setdefault(name, part).join(part)
        return kept.find()

    def mark(self, marks: str) -> _Use:
        return self.join(_Use(marks=marks))


Variables = defaultdict[str, _Use]


class Usage:
    def __init__(self, reach: Reach, classes: list[type]) -> None:
        """`classes` are those of the target, which a parameter may be an instance of."""
        self._reach, self._classes = reach, classes
        self._functions: dict[ast.AST, Variables] = {}
        self.fields = Variables(_Use)

    def guess(self, source: Source, function: Function, name: str, default: Any = ...) -> Guess:
        """`default` is an annotation for the parameter's default."""
        with contextlib.suppress(RecursionError):
            self._analyse(source, function)
            for method in getattr(source.parents[function], "body", ()):
                if getattr(function, "name", "") == "__init__" and isinstance(method, Function):
                    self._analyse(source, method)
        use = self._functions[function].get(name, _Use()).find()
        if function.args.vararg and name == function.args.vararg.arg:
            use = use.part("item").join(use.part("value")).find()
        elif function.args.kwarg and name == function.args.kwarg.arg:
            use = use.part("value").find()
        guess = self._guess(use, 0)
        if default is ...:
            return guess
        origins = [getattr(each, "__origin__", each) for each in guess.options]
        if default in origins and default not in (int, bool, float, str, bytes):
            return guess  # it knows more about the items of an empty container
        if default is int and guess.other is not object:
            return guess
        kind = getattr(default, "__origin__", default)
        alike = _NUMBERS if kind in _NUMBERS else {kind}
        if default is NoneType or "tested" in use.marks or not use.kinds.keys() <= alike:
            others = (each for each in guess.options if each is not default)
            return Guess([default, *others], guess.other)
        return Guess([default], None)

    def _guess(self, use: _Use, depth: int) -> Guess:
        use = use.find()
        kinds = [kind for kind in use.kinds if kind is not NoneType]
        none = [NoneType] * (NoneType in use.kinds)
        is_plain = not (use.attributes or use.parts or use.marks & {"tested", "called"})
        if is_plain and (kinds or "number" in use.marks) and _NUMBERS.issuperset(kinds):
            if "whole" in use.marks:
                return Guess([int, *none], None)
            if float in kinds:
                return Guess([int, float, *none], None)
            return Guess([int, *none], float)
        if "tested" not in use.marks:
            kinds = self._fitting(use, kinds)
        options = [self._filled(kind, use, depth) for kind in kinds or [int]]
        return Guess(options + none)

    def _fitting(self, use: _Use, met: list[type]) -> list[type]:
        if use.attributes:
            fitting = [kind for kind in _BY_METHODS if use.attributes.issubset(dir(kind))]
            own = [cls for cls in self._classes if use.attributes <= _attributes_of(cls)]
            return [kind for kind in fitting if kind in met] or fitting[:1] or own
        if "called" in use.marks:
            return []
        if not use.parts:
            return met
        if containers := [kind for kind in met if kind not in _NUMBERS]:
            return containers
        if 0 in use.parts:
            return [tuple]
        key = use.part("key").find()
        is_keyed = not _NUMBERS.issuperset(key.kinds) or key is use.part("item").find()
        return [dict if is_keyed else list]

    def _filled(self, kind: Any, use: _Use, depth: int) -> Any:
        def inner(*names: str | int) -> Any:
            whole = _Use()
            for name in names:
                whole.join(use.part(name))
            return self._guess(whole, depth + 1) if depth < _DEEPEST_CONTAINER else Any

        if kind is tuple and 0 in use.parts:
            return kind[tuple(inner(name) for name in list(use.parts) if type(name) is int)]
        if kind is dict:
            return kind[inner("key", "item"), inner("value")]
        if kind is tuple:
            return kind[inner("item", "value"), ...]
        return kind[inner("item", "value")] if kind in (list, set, frozenset) else kind

    def _analyse(self, source: Source, function: Function) -> Variables:
        if function not in self._functions:
            self._functions[function] = Variables(_Use)
            _Walker(self, source, self._functions[function]).function(function)
        return self._functions[function]

    def callee(self, name: str) -> tuple[list[str], Variables] | None:
        """The parameters and variables of the one function with this name."""
        found = [
            (source, node)
            for source in self._reach.sources
            for node in source.definitions.get(name, ())
            if isinstance(node, ast.FunctionDef) and node.name == name
        ]
        if len(found) != 1:
            return None
        source, node = found[0]
        names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        return names[names[:1] in (["self"], ["cls"]) :], self._analyse(source, node)


def _attributes_of(cls: type) -> set[str]:
    """A field is among the names that its class's initialiser uses."""
    codes = (getattr(vars(base).get("__init__"), "__code__", None) for base in cls.__mro__)
    names = {name for code in codes if code for name in code.co_names}
    return names.union(dir(cls), getattr(cls, "__dataclass_fields__", ()))


def _like(value: Any) -> _Use:
    use = _Use(type(value)) if type(value).__module__ == "builtins" else _Use()
    if type(value) in (list, tuple, set, frozenset, dict) and value:
        first = next(iter(value))
        use.part("item").join(_Use(type(first)))
        use.part("key").join(_Use(type(first)) if type(value) is dict else _Use(int, marks="whole"))
    return use


class _Walker:
    def __init__(self, usage: Usage, source: Source, variables: Variables) -> None:
        self._usage, self._source, self._variables = usage, source, variables

    def function(self, function: Function) -> None:
        given, variables = function.args, self._variables
        for argument in ast.walk(given):
            if isinstance(argument, ast.arg):
                variables[argument.arg] = self._declared(argument.annotation)
        last = reversed([*given.posonlyargs, *given.args])
        listed = zip(last, reversed(given.defaults), strict=False)
        for argument, value in *listed, *zip(given.kwonlyargs, given.kw_defaults, strict=True):
            if value:
                variables[argument.arg].join(self.use(value))
        body = [ast.Return(function.body)] if isinstance(function, ast.Lambda) else function.body
        for statement in body:
            self.use(statement)

    def _declared(self, annotation: ast.expr | None) -> _Use:
        base = annotation.value if isinstance(annotation, ast.Subscript) else annotation
        kind = self._source.value_of(base) if base else None
        if not isinstance(kind, type) or kind in (object, Any):
            return _Use()
        return _Use(kind, marks="whole" * (kind is int))

    def use(self, node: ast.AST) -> _Use:
        match node:
            case ast.Constant(value):
                return _Use(type(value))
            case ast.Name(name, context):
                if name in self._variables or isinstance(context, ast.Store):
                    return self._variables[name]
                value = self._source.value_of(node)
                return _Use() if value is None or callable(value) else _like(value)
            case ast.Attribute(ast.Name("self"), name):
                return self._usage.fields[name]
            case ast.Attribute(owner, name):
                self.use(owner).find().attributes.add(name)
                return _Use()
            case ast.Subscript(whole, ast.Slice() as bounds):
                for bound in ast.iter_child_nodes(bounds):
                    self.use(bound).mark("number whole")
                container = self.use(whole)
                container.part("item")
                return container
            case ast.Subscript(whole, index):
                container = self.use(whole)
                key = container.part("key").join(self.use(index))
                if container.find().kinds.keys() & {list, tuple, str, bytes}:
                    key.mark("number whole")
                return container.part("value")
            case ast.Tuple(parts, ast.Store()):
                made = _Use()
                for place, part in enumerate(parts):
                    made.part(place).join(self.use(part))
                return made
            case ast.List(parts) | ast.Set(parts) | ast.Tuple(parts):
                made = _Use({ast.List: list, ast.Set: set}.get(type(node), tuple))
                for part in parts:
                    made.part("item").join(self.use(part))
                return made
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                for target, each in zip(targets, [*map(self.use, values)], strict=False):
                    self.use(target).join(each)
                return _Use()
            case ast.Assign(targets, given):
                result = self.use(given)
                for target in targets:
                    self.use(target).join(result)
                return result
            case ast.AnnAssign(target, value=ast.expr() as given) | ast.NamedExpr(target, given):
                return self.use(given).join(self.use(target))
            case ast.Return(ast.expr() as given):
                return self._variables["return"].join(self.use(given))
            case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
                return self._arithmetic(self.use(left), operator, self.use(right))
            case ast.UnaryOp(operator, operand) if not isinstance(operator, ast.Not):
                return self.use(operand).mark("number" + " whole" * (type(operator) is ast.Invert))
            case ast.IfExp(test, one, other):
                self.use(test)
                return self.use(one).join(self.use(other))
            case ast.Compare():
                self._compare(node)
                return _Use()
            case ast.Call():
                return self._call(node)
            case ast.For(target, items) | ast.comprehension(target, items):
                self.use(items).part("item").join(self.use(target))
            case ast.Match(subject, cases):
                for kind in (each for case in cases for each in self._matched(case.pattern)):
                    self.use(subject).join(kind)
        children = list(ast.iter_child_nodes(node))
        for child in sorted(children, key=lambda each: not isinstance(each, ast.comprehension)):
            self.use(child)
        made_by = {ast.JoinedStr: str, ast.Dict: dict, ast.DictComp: dict, ast.ListComp: list}
        return _Use(made_by[type(node)]) if type(node) in made_by else _Use()

    def _tested_for(self, classes: ast.expr) -> _Use:
        return _Use(*filter(None, self._source.classes_of(classes)), marks="tested")

    def _arithmetic(self, left: _Use, operator: ast.operator, right: _Use) -> _Use:
        if isinstance(operator, ast.Add):
            return left.join(right)
        for sequence, other in (left, right), (right, left):
            if sequence.find().kinds.keys() & {str, bytes, list, tuple}:
                if isinstance(operator, ast.Mult):
                    other.mark("number whole")
                return sequence
        if isinstance(operator, _WHOLE) and float not in left.find().kinds | right.find().kinds:
            return left.mark("number whole").join(right)
        left.mark("number")
        right.mark("number")
        return _Use(marks="number")

    def _compare(self, node: ast.Compare) -> None:
        left = self.use(node.left)
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            right = self.use(operand)
            if not isinstance(operator, ast.In | ast.NotIn):
                left.join(right)
            elif str in right.find().kinds:
                left.join(_Use(str))
            else:
                left.join(right.part("item"))
            left = right

    def _matched(self, pattern: ast.pattern) -> Iterator[_Use]:
        match pattern:
            case ast.MatchOr(choices):
                yield from (use for choice in choices for use in self._matched(choice))
            case ast.MatchValue(value):
                yield self.use(value)
            case ast.MatchSingleton(constant):
                yield _Use(type(constant))
            case ast.MatchClass(cls):
                yield self._tested_for(cls)
            case ast.MatchSequence() | ast.MatchMapping():
                yield _Use(list if isinstance(pattern, ast.MatchSequence) else dict, marks="tested")

    def _call(self, call: ast.Call) -> _Use:
        name, given = identifier(call), [self.use(each) for each in call.args]
        named = {each.arg or "": self.use(each.value) for each in call.keywords}
        if isinstance(call.func, ast.Name) and name in self._variables:
            self._variables[name].mark("called")
            return _Use()
        is_method = isinstance(call.func, ast.Attribute) and not self._source.value_of(call.func)
        if isinstance(call.func, ast.Attribute) and is_method:
            owner = self.use(call.func.value).find()
            owner.attributes.add(name)
            if any(hasattr(kind, name) for kind in _BY_METHODS):
                return _method(owner, name, given)
        if callee := self._usage.callee(name):
            parameters, variables = callee
            for parameter, use in (*zip(parameters, given, strict=False), *named.items()):
                variables.get(parameter, _Use()).join(use)
            return variables["return"]
        if name == "isinstance" and len(given) == 2:
            given[0].join(self._tested_for(call.args[1]))
        return _builtin(name, given) if given and not is_method else _Use()


def _method(owner: _Use, name: str, given: list[_Use]) -> _Use:
    if name in _ADD_ITEM and given:
        owner.part("item").join(given[-1])
    elif name in ("get", "setdefault") and given:
        owner.part("key").join(given[0])
        return owner.part("value").join(given[1]) if given[1:] else owner.part("value")
    elif name in ("items", "values"):
        item = (view := _Use()).part("item")
        if name == "items":
            item.part(0).join(owner.part("key"))
        (item.part(1) if name == "items" else item).join(owner.part("value"))
        return view
    elif name == "join" and given:
        given[0].part("item").join(_Use(str))
    elif name in _TAKE_TEXT and given:
        given[0].join(_Use(str))
    return owner if name in _KEEP_TEXT else _Use()


def _builtin(name: str, given: list[_Use]) -> _Use:
    first = given[0]
    if name in _TAKE_WHOLE or name in _TAKE_NUMBER:
        for use in given:
            use.mark("number" + " whole" * (name in _TAKE_WHOLE))
        made = _Use(marks="number" * (name in _TAKE_NUMBER))
        if name == "range":
            made.part("item").join(_Use(int, marks="whole"))
        return made
    if name in ("min", "max") and given[1:]:
        for use in given:
            first.join(use)
        return first
    if name in ("type", "hasattr", "callable"):
        first.mark("tested")
    elif name == "ord":
        first.join(_Use(str))
    elif name in _KEEP_ITEMS or name in _TAKE_ITEMS:
        item, made = first.part("item"), _Use()
        if name in _KEEP_ITEMS:
            made.part("item").join(item)
        elif name == "enumerate":
            made.part("item").part(1).join(item)
        elif name == "zip":
            for index, use in enumerate(given):
                made.part("item").part(index).join(use.part("item"))
        elif name in ("sum", "min", "max", "next"):
            return item.mark("number" * (name == "sum"))
        return _Use(int) if name == "len" else made
    return _Use(int) if name in ("int", "ord") else _Use(str) if name == "str" else _Use()
