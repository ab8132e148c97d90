"""Collects what a function's code does with each of its variables.

Values that flow into each other or are compared count as one (Steensgaard's unification).
"""

from __future__ import annotations

import ast
import inspect
from collections import defaultdict
from collections.abc import Iterator
from types import NoneType
from typing import Any

from merger.debugger.python.tracer.reach import Function, Source, identifier

BY_METHODS: tuple[type, ...] = (str, list, dict, set, bytes, int, float)
_WHOLE = (ast.FloorDiv, ast.Mod, ast.LShift, ast.RShift, ast.BitAnd, ast.BitOr, ast.BitXor)
_TAKE_WHOLE = frozenset(("range", "chr", "bin", "hex", "oct", "divmod", "gcd", "isqrt"))
_TAKE_NUMBER = frozenset(("abs", "round", "pow", "sqrt", "floor", "ceil", "log", "exp"))
_KEEP_ITEMS = frozenset(("sorted", "reversed", "list", "tuple", "set", "frozenset", "iter"))
_TAKE_ITEMS = frozenset(("len", "sum", "min", "max", "any", "all", "enumerate", "zip", "next"))
_ADD_ITEM = frozenset(("append", "add", "remove", "discard", "insert"))
_SPLIT_TEXT = frozenset(("split", "rsplit", "splitlines", "partition", "rpartition"))
_KEEP_TEXT = frozenset(
    {"strip", "lstrip", "rstrip", "lower", "upper", "replace", "title", "capitalize", "casefold"}
    | {"removeprefix", "removesuffix"}
)
_TAKE_TEXT = _SPLIT_TEXT | _KEEP_TEXT | {"startswith", "endswith", "find", "rfind"}
_OF_PATTERNS = {
    **dict.fromkeys(("match", "fullmatch", "search", "findall", "finditer", "split"), "text"),
    **dict.fromkeys(("sub", "subn"), "- text"),
}
_TAKES = {
    **{f"re.{name}": f"text {takes}" for name, takes in _OF_PATTERNS.items()},
    **dict.fromkeys(("re", "io.open", "os", "posix", "posixpath", "genericpath", "glob"), "text"),
    **dict.fromkeys(("textwrap", "unicodedata", "html", "shlex", "string", "urllib.parse"), "text"),
    **dict.fromkeys(("json.loads", "pathlib", "uuid", "importlib", "codecs.lookup"), "text"),
    **dict.fromkeys(("fnmatch", "shutil", "posixpath.join"), "text text"),
    **dict.fromkeys(("base64", "binascii", "zlib", "hashlib"), "bytes"),
    **dict.fromkeys(("struct.unpack", "struct.unpack_from"), "text bytes"),
    **dict.fromkeys(("getattr", "hasattr", "setattr"), "- text"),
    **dict.fromkeys(("map", "filter", "functools.reduce", "itertools.starmap"), "function items"),
    **dict.fromkeys(("itertools.takewhile", "itertools.dropwhile"), "function items"),
    **dict.fromkeys(("functools.partial", "functools.wraps"), "function"),
    **dict.fromkeys(("itertools", "heapq", "bisect", "statistics", "collections.deque"), "items"),
    **dict.fromkeys(("itertools.islice", "itertools.combinations"), "items whole"),
    **dict.fromkeys(("datetime", "calendar", "itertools.count"), "whole whole whole"),
    "itertools.filterfalse": "function items",
    "itertools.repeat": "- whole",
    "collections.Counter": "items",
    "math": "number number",
    "math.fsum": "items",
}
"""What the first arguments of a library's function are, by its name or else by its module."""
_TABLES, _DEEPEST_COPY = ("parts", "attributes", "keys"), 4
Variables = defaultdict[str, "Use"]


class Use:
    def __init__(self, *kinds: type, marks: str = "") -> None:
        self.kinds = dict.fromkeys(kinds)
        """The types of what it meets."""
        self.marks = set(marks.split())
        self.attributes: dict[str, Use] = {}
        self.keys: dict[str | int, Use] = {}
        """The constants that it is indexed with. Those that must be there are marked "needed"."""
        self.parts: dict[str | int, Use] = {}
        """Its "item" when iterated, its "key" and "value" when indexed, its "result" when called,
        and what it unpacks to."""
        self.same: Use | None = None

    def find(self) -> Use:
        while self.same:
            self = self.same
        return self

    def part(self, name: str | int) -> Use:
        return self.find().parts.setdefault(name, Use())

    def attribute(self, name: str) -> Use:
        return self.find().attributes.setdefault(name, Use())

    def at(self, key: str | int) -> Use:
        return self.find().keys.setdefault(key, Use())

    def join(self, other: Use) -> Use:
        kept, gone = self.find(), other.find()
        if kept is not gone:
            gone.same = kept
            kept.kinds |= gone.kinds
            kept.marks |= gone.marks
            for table in _TABLES:
                for name, part in list(getattr(gone, table).items()):
                    getattr(kept.find(), table).setdefault(name, part).join(part)
        return kept.find()

    def copy(self, copies: dict[Use, Use], depth: int = _DEEPEST_COPY) -> Use:
        if (me := self.find()) not in copies:
            made = copies[me] = Use(*me.kinds, marks=" ".join(me.marks))
            for table in _TABLES if depth else ():
                parts = getattr(me, table).items()
                setattr(made, table, {name: each.copy(copies, depth - 1) for name, each in parts})
        return copies[me]

    def mark(self, marks: str) -> Use:
        return self.join(Use(marks=marks))


class Analysis:
    """A function is read once. Its callers get copies, so they do not affect each other."""

    def __init__(self, sources: list[Source]) -> None:
        self._sources = sources
        self._functions: dict[ast.AST, Variables] = {}
        self._classes: dict[ast.AST, Variables] = {}

    def parameters(self, source: Source, function: Function) -> Variables:
        """With its result, under "return"."""
        owner = source.parents[function]
        fields = self.fields(source, owner) if isinstance(owner, ast.ClassDef) else Variables(Use)
        if function not in self._functions:
            self._functions[function] = Variables(Use)
            _Walker(self, source, fields).function(function, self._functions[function])
        return self._functions[function]

    def fields(self, source: Source, owner: ast.ClassDef) -> Variables:
        """They are shared with its first base, if that is in the same file."""
        if owner not in self._classes:
            name = identifier(owner.bases[0]) if owner.bases else ""
            bases = [n for n in source.tree.body if getattr(n, "name", None) == name and n != owner]
            self._classes[owner] = Variables(Use)
            if bases and isinstance(bases[0], ast.ClassDef):
                self._classes[owner] = self.fields(source, bases[0])
            for method in owner.body:
                if isinstance(method, Function):
                    self.parameters(source, method)
        return self._classes[owner]

    def callee(self, name: str, is_method: bool) -> tuple[list[str], Variables] | None:
        """The parameters of the one function, constructor or method with this name."""
        found = [
            (source, node)
            for source in self._sources
            for node in source.definitions.get(name, ())
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
            if name == (_owner(source, node) if node.name == "__init__" else node.name)
            if is_method == (bool(_owner(source, node)) and node.name == name)
        ]
        if len(found) != 1:
            return None
        source, node = found[0]
        names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        copies: dict[Use, Use] = {}
        listed = self.parameters(source, node).items()
        variables = Variables(Use, {each: use.copy(copies) for each, use in listed})
        for use in variables.values():  # that a callee allows None says little of its caller
            use.kinds.pop(NoneType, None)
        return names[names[:1] in (["self"], ["cls"]) :], variables


def _owner(source: Source, method: ast.AST) -> str:
    return getattr(source.parents[method], "name", "")


def _like(value: Any) -> Use:
    is_data = type(value) in (*BY_METHODS, tuple, frozenset, bool)
    use = Use(type(value)) if is_data else Use()
    if type(value) in (list, tuple, set, frozenset, dict) and value:
        first = next(iter(value))
        use.part("item").join(Use(type(first)))
        use.part("key").join(Use(type(first)) if type(value) is dict else Use(int, marks="whole"))
    return use


class _Walker:
    def __init__(self, analysis: Analysis, source: Source, fields: Variables) -> None:
        self._analysis, self._source, self._fields = analysis, source, fields
        self._variables, self._result = Variables(Use), Use()
        self._picks = False
        """Whether the function gives back one of its variables, which are then alike."""

    def function(self, function: Function, parameters: Variables) -> None:
        """A parameter that is always assigned to is another variable from there on."""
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
        ends = (node for each in body for node in ast.walk(each) if isinstance(node, ast.Return))
        self._picks = all(isinstance(end.value, ast.Name | ast.IfExp) for end in ends)
        parameters.update(variables, **{"return": self._result})
        for statement in body:
            match statement:
                case ast.Assign([ast.Name(name)], value):
                    variables[name] = self.use(value)
                case _:
                    self.use(statement)

    def _declared(self, annotation: ast.expr | None) -> Use:
        base = annotation.value if isinstance(annotation, ast.Subscript) else annotation
        kind = self._source.value_of(base) if base else None
        if not isinstance(kind, type) or kind in (object, Any):
            return Use()
        return Use(kind, marks="whole" * (kind is int))

    def use(self, node: ast.AST) -> Use:
        match node:
            case ast.Constant(value):
                return Use(type(value))
            case ast.Name(name, context):
                if name in self._variables or isinstance(context, ast.Store):
                    return self._variables[name]
                value = self._source.value_of(node)
                return Use() if value is None else _like(value)
            case ast.Attribute(ast.Name("self"), name):
                return self._fields[name]
            case ast.Attribute(owner, name):
                value = self._source.value_of(node)
                return self.use(owner).attribute(name) if value is None else _like(value)
            case ast.Subscript(whole, ast.Slice() as bounds):
                for bound in ast.iter_child_nodes(bounds):
                    self.use(bound).mark("number whole")
                container = self.use(whole)
                container.part("item")
                return container
            case ast.Subscript(whole, ast.Constant(str() | int() as constant), ast.Load()):
                container = self.use(whole)
                container.part("key").join(Use(type(constant)))
                return container.at(constant).mark("needed")
            case ast.Subscript(whole, index):
                container = self.use(whole).mark("indexed")
                key = container.part("key").join(self.use(index))
                if container.find().kinds.keys() & {list, tuple, str, bytes}:
                    key.mark("number whole")
                return container.part("value")
            case ast.Tuple(parts, ast.Store()):
                made = Use()
                for place, part in enumerate(parts):
                    made.part(place).join(self.use(part))
                return made
            case ast.List(parts) | ast.Set(parts) | ast.Tuple(parts):
                made = Use({ast.List: list, ast.Set: set}.get(type(node), tuple))
                is_record = isinstance(node, ast.Tuple) and not all(map(_is_constant, parts))
                for place, part in enumerate(parts):
                    made.part(place if is_record else "item").join(self.use(part))
                return made
            case ast.Await(value):
                return self.use(value).mark("awaited").part("result")
            case ast.Starred(items, ast.Load()) | ast.YieldFrom(items):
                return self.use(items).part("item")
            case ast.BoolOp(ast.Or(), [ast.Name() as one, other]) if _is_fallback(other):
                return self.use(one).join(self.use(other))
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                for target, each in zip(targets, [*map(self.use, values)], strict=False):
                    self.use(target).join(each)
                return Use()
            case ast.Assign([ast.Name(name)], ast.Call() as given) if self._converts(name, given):
                self._variables[name] = self.use(given)
                return Use()
            case ast.Assign(targets, given):
                result = Use() if getattr(given, "value", 0) is None else self.use(given)
                for target in targets:
                    self.use(target).join(result)
                return result
            case ast.AnnAssign(target, value=ast.expr() as given) | ast.NamedExpr(target, given):
                return self.use(given).join(self.use(target))
            case ast.Return(ast.expr() as given):
                return self._result.join(
                    self.use(given) if self._picks else self.use(given).copy({})
                )
            case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
                return self._arithmetic(self.use(left), operator, self.use(right))
            case ast.UnaryOp(operator, operand) if not isinstance(operator, ast.Not):
                return self.use(operand).mark("number" + " whole" * (type(operator) is ast.Invert))
            case ast.IfExp(test, one, other):
                self.use(test)
                return self.use(one).join(self.use(other))
            case ast.Compare():
                self._compare(node)
                return Use()
            case ast.Call():
                return self._call(node)
            case ast.For(target, items) | ast.comprehension(target, items):
                item = self.use(items).part("item")
                self._variables.pop(getattr(target, "id", ""), None)
                item.join(self.use(target))
            case ast.Match(subject, cases):
                for kind in (each for case in cases for each in self._matched(case.pattern)):
                    self.use(subject).join(kind)
        children = list(ast.iter_child_nodes(node))
        for child in sorted(children, key=lambda each: not isinstance(each, ast.comprehension)):
            self.use(child)
        made_by = {ast.JoinedStr: str, ast.Dict: dict, ast.DictComp: dict, ast.ListComp: list}
        return Use(made_by[type(node)]) if type(node) in made_by else Use()

    def _converts(self, name: str, call: ast.Call) -> bool:
        """As `words = Counter(words)` does. After a test of its type, it may be either."""
        is_used = any(getattr(node, "id", None) == name for node in ast.walk(call))
        return is_used and "tested" not in self._variables[name].find().marks

    def _tested_for(self, classes: ast.expr) -> Use:
        return Use(*filter(None, self._source.classes_of(classes)), marks="tested")

    def _arithmetic(self, left: Use, operator: ast.operator, right: Use) -> Use:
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
        return Use(marks="number")

    def _compare(self, node: ast.Compare) -> None:
        left = self.use(node.left)
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            right = self.use(operand)
            if not isinstance(operator, ast.In | ast.NotIn):
                left.join(right)
            elif texts := right.find().kinds.keys() & {str, bytes}:
                left.join(Use(*texts))
            elif isinstance(node.left, ast.Constant) and type(node.left.value) is str:
                right.at(node.left.value).mark("optional")
            elif isinstance(operand, ast.Tuple):
                for part in right.find().parts.copy().values():
                    left.join(part)
            else:
                left.join(right.part("item"))
            left = right

    def _matched(self, pattern: ast.pattern) -> Iterator[Use]:
        match pattern:
            case ast.MatchOr(choices):
                yield from (use for choice in choices for use in self._matched(choice))
            case ast.MatchValue(value):
                yield self.use(value)
            case ast.MatchSingleton(constant):
                yield Use(type(constant))
            case ast.MatchClass(cls):
                yield self._tested_for(cls)
            case ast.MatchSequence() | ast.MatchMapping():
                yield Use(list if isinstance(pattern, ast.MatchSequence) else dict, marks="tested")

    def _call(self, call: ast.Call) -> Use:
        name, given = identifier(call), [self.use(each) for each in call.args]
        named = {each.arg or "": self.use(each.value) for each in call.keywords}
        if isinstance(call.func, ast.Name) and name in self._variables:
            return self._variables[name].mark("called").part("result")
        function, result = self._source.value_of(call.func), Use()
        is_method = isinstance(call.func, ast.Attribute) and function is None
        if isinstance(call.func, ast.Attribute) and is_method:
            is_own, owner = identifier(call.func.value) == "self", self.use(call.func.value)
            method = self._fields[name] if is_own else owner.attribute(name)
            result = method.mark("called").part("result")
            _expect(_OF_PATTERNS.get(name, "") * (name != "split"), given)
            if name == "write" and given:
                method.part("item").join(given[0])
            if not is_own and any(hasattr(kind, name) for kind in BY_METHODS):
                return _method(owner, call, given)
        home = str(getattr(function, "__module__", "")).lstrip("_")
        if takes := _TAKES.get(f"{home}.{name}".removeprefix("builtins.")) or _TAKES.get(home):
            _expect(takes, given)
        elif callee := self._analysis.callee(name, is_method or inspect.ismethod(function)):
            parameters, variables = callee
            for parameter, use in (*zip(parameters, given, strict=False), *named.items()):
                variables.get(parameter, Use()).join(use)
            return Use() if isinstance(function, type) else variables["return"]
        if name in ("sorted", "min", "max", "groupby") and "key" in named:
            named["key"].mark("called")
        if name == "isinstance" and len(given) == 2:
            given[0].join(self._tested_for(call.args[1]))
        return _builtin(name, given) if given and not is_method else result


def _is_constant(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant)


def _is_fallback(node: ast.expr) -> bool:
    """As in `options or {}`."""
    return isinstance(node, ast.Constant | ast.Dict | ast.List | ast.Tuple)


def _expect(takes: str, given: list[Use]) -> None:
    for word, use in zip(takes.split(), given, strict=False):
        if word == "items":
            use.part("item")
        elif word in ("text", "bytes"):
            use.join(Use(str if word == "text" else bytes))
        else:
            use.mark({"function": "called", "whole": "number whole", "-": ""}.get(word, word))


def _method(owner: Use, call: ast.Call, given: list[Use]) -> Use:
    name = identifier(call)
    text = bytes if any(bytes in use.find().kinds for use in (owner, *given)) else str
    match name, call.args:
        case "get" | "pop" | "setdefault", [ast.Constant(str(key)), *_]:
            owner.part("key").join(given[0])
            value = owner.at(key).mark("optional")
            return value.join(given[1]) if given[1:] else value
        case "get" | "setdefault", [_, *rest]:
            owner.mark("indexed").part("key").join(given[0])
            return owner.part("value").join(given[1]) if rest else owner.part("value")
        case "items" | "values", []:
            item = (view := Use()).part("item")
            if name == "items":
                item.part(0).join(owner.part("key"))
            (item.part(1) if name == "items" else item).join(owner.mark("indexed").part("value"))
            return view
        case "join", [_]:
            given[0].part("item").join(Use(text))
            return Use(text)
        case "extend", [_]:
            owner.part("item").join(given[0].part("item"))
        case "encode" | "decode", _:
            _expect("text text", given)
            return Use(bytes if name == "encode" else str)
        case _, [*_, _] if name in _ADD_ITEM:
            owner.part("item").join(given[-1])
    if name in _TAKE_TEXT and given:
        given[0].join(Use(text))
        owner.join(Use(bytes) if text is bytes else Use())
    if name in _SPLIT_TEXT:
        (pieces := Use(list)).part("item").join(Use(text))
        return pieces
    return owner if name in _KEEP_TEXT or name == "copy" else Use()


def _builtin(name: str, given: list[Use]) -> Use:
    first = given[0]
    if name in _TAKE_WHOLE or name in _TAKE_NUMBER:
        for use in given:
            use.mark("number" + " whole" * (name in _TAKE_WHOLE))
        made = Use(marks="number" * (name in _TAKE_NUMBER))
        if name == "range":
            made.part("item").join(Use(int, marks="whole"))
        return made
    if name in ("min", "max") and given[1:]:
        for use in given:
            first.join(use)
        return first
    if name in ("type", "hasattr", "callable"):
        first.mark("tested")
    elif name in ("int", "float", "Decimal", "Fraction"):
        first.mark("converted")
    elif name == "ord":
        first.join(Use(str))
    elif name in _KEEP_ITEMS or name in _TAKE_ITEMS:
        item, made = first.mark("stepped" * (name == "next")).part("item"), Use()
        if name in _KEEP_ITEMS:
            made.part("item").join(item)
        elif name == "enumerate":
            made.part("item").part(1).join(item)
        elif name == "zip":
            for index, use in enumerate(given):
                made.part("item").part(index).join(use.part("item"))
        elif name in ("sum", "min", "max", "next"):
            return item.mark("number" * (name == "sum"))
        return Use(int) if name == "len" else made
    made_by = {"int": int, "ord": int, "float": float, "str": str}
    return Use(made_by[name]) if name in made_by else Use()
