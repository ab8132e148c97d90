"""For `merger queries`: which parameter is the row, or the condition and the connection."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from merger.frontend import limits
from merger.frontend.source import InputError

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_OF_DICTS = frozenset(("get", "keys", "values", "items", "pop", "update", "copy", "setdefault"))
_OF_HANDLES = frozenset(("execute", "executemany", "cursor"))
_SCALARS = re.compile(r"(Optional\[)?(int|float|bool|str|bytes)\]?( \| None)?")
_NAMES = {
    "connection": r"_?(\w+_)?(con|conn|cnx|cxn|connection|db|database)",
    "cursor": r"_?(cur|curs|cursor)",
    "condition": r"(\w+_)?(where|cond|condition|clause|predicate|filter|query|q|sql)(_\w+)?",
    "row": r"(\w+_)?(row|record|rec|r)",
}


@dataclass(frozen=True)
class Roles:
    """A role is row, dict (a row that is a real dict), condition, connection, cursor, address, or
    default (no input).
    """

    of: dict[str, str]
    keys: frozenset[str] = frozenset()
    """Those that the source looks up in the row."""
    variables: tuple[str, ...] = ()
    """Those of the environment that say where the database is."""
    defaults: dict[str, object] = field(default_factory=dict)
    """Of the parameters with the role `default`. None for one that is no constant."""

    @property
    def is_application(self) -> bool:
        return self.has("condition")

    def has(self, *roles: str) -> bool:
        return any(role in roles for role in self.of.values())


def find(path: str, entry: str, columns: Sequence[str], given: Mapping[str, str | None]) -> Roles:
    """`given` has the parameter that the user named for a role, if any."""
    module = _parsed(path)
    chosen = {name: role for role, name in given.items() if name}
    if (function := _definition(module, entry)) is None:
        return Roles(chosen)
    uses = _Uses(module, function, columns, "." in entry)
    for name, role in chosen.items():
        if name not in uses.parameters:
            raise InputError(f"{entry} has no parameter {name} to take the {role}")
    roles = {name: kind for name in uses.parameters if (kind := uses.handle(name))}
    for name, role in chosen.items():
        roles[name] = "cursor" if role == "connection" and roles.get(name) == "cursor" else role
    if not {"row", "condition"} & {*roles.values()}:
        free = [name for name in uses.parameters if name not in roles]
        if not (found := uses.subject(free, bool(roles))):
            raise InputError(
                f"{entry} has no parameter that could be a row or a WHERE condition; "
                "name it with --row or --where"
            )
        roles |= found
    if row := next((name for name, role in roles.items() if role == "row"), None):
        return Roles(roles | {row: "dict"} if uses.wants_dict(row) else roles, uses.keys(row))
    kept = {name: value for name, value in uses.kept_defaults().items() if name not in roles}
    roles = dict.fromkeys(kept, "default") | roles
    return Roles(roles, variables=address_variables(path), defaults=kept)


def _mentions(nodes: Iterable[ast.AST], name: str) -> bool:
    return any(getattr(node, "id", "") == name for node in nodes)


def _executes(tree: ast.AST) -> bool:
    return any(getattr(node, "attr", "") in _OF_HANDLES for node in ast.walk(tree))


def _is_connect(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "connect"


def _is_statement(node: ast.AST) -> bool:
    if isinstance(node, ast.JoinedStr | ast.BinOp):
        return bool(re.search(r"(?i)\b(select|from|order by|limit)\b", ast.unparse(node)))
    is_executed = isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "execute"
    return is_executed and bool(re.search(r"(?i)\bselect\b", ast.unparse(node)))


def _addresses(tree: ast.AST) -> Iterator[ast.AST]:
    """All that is in the arguments of calls of `connect`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and _is_connect(node):
            for argument in node.args[:1] or [each.value for each in node.keywords[:1]]:
                yield from ast.walk(argument)


def address_variables(path: str) -> tuple[str, ...]:
    """Those of the environment that are read for an address, or for a name that is one."""
    module = _parsed(path)
    places: list[ast.AST] = list(_addresses(module))
    names = {node.id for node in places if isinstance(node, ast.Name)}
    for node in ast.walk(module):
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") in names:
            places.append(node.value)
    reading = r"(?:environ\[|environ\.get\(|getenv\()'(\w+)'"
    return tuple({name: None for node in places for name in re.findall(reading, ast.unparse(node))})


def _parsed(path: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(limits.read_source(path))
    except (SyntaxError, ValueError, RecursionError):  # importing it will say what is wrong
        return ast.Module([], [])


def _definition(module: ast.Module, entry: str) -> _Function | None:
    found: ast.AST | None = module
    for part in entry.split("."):
        body = getattr(found, "body", [])
        found = next((each for each in reversed(body) if getattr(each, "name", "") == part), None)
    return found if isinstance(found, _Function) else None


class _Uses:
    def __init__(
        self, module: ast.Module, function: _Function, columns: Sequence[str], in_class: bool
    ) -> None:
        self._module, self._function, self._columns = module, function, columns
        given = function.args
        listed = [*given.posonlyargs, *given.args]
        is_static = any(ast.unparse(each) == "staticmethod" for each in function.decorator_list)
        optional = *listed[len(listed) - len(given.defaults) :], *given.kwonlyargs
        pairs = zip(optional, (*given.defaults, *given.kw_defaults), strict=True)
        self._defaults = {each.arg: value for each, value in pairs if value}
        self.parameters = {
            each.arg: ast.unparse(each.annotation).strip("'") if each.annotation else ""
            for each in [*listed[in_class and not is_static :], *given.kwonlyargs]
        }
        """Each with its annotation."""

    def _around(self, name: str) -> Iterator[ast.AST]:
        """The expressions and statements that the parameter is a direct part of."""
        for node, called in self._reach(self._function, name, set()):
            for part in ast.iter_child_nodes(node):
                is_index = isinstance(node, ast.Subscript) and part is node.slice
                if isinstance(part, ast.Name) and part.id == called and not is_index:
                    yield node

    def _reach(
        self, function: _Function, name: str, seen: set[tuple[str, str]]
    ) -> Iterator[tuple[ast.AST, str]]:
        """The function's nodes, and those of the module's functions that it hands the value to."""
        seen.add((function.name, name))
        for node in ast.walk(function):
            yield node, name
            if not isinstance(node, ast.Call):
                continue
            if callee := _definition(self._module, ast.unparse(node.func)):
                slots = [each.arg for each in (*callee.args.posonlyargs, *callee.args.args)]
                named = ((each.arg, each.value) for each in node.keywords if each.arg)
                for slot, value in *zip(slots, node.args, strict=False), *named:
                    if _mentions([value], name) and (callee.name, slot) not in seen:
                        yield from self._reach(callee, slot, seen)

    def _attributes(self, name: str) -> set[str]:
        return {node.attr for node in self._around(name) if isinstance(node, ast.Attribute)}

    def _indexes(self, name: str) -> list[ast.expr]:
        return [node.slice for node in self._around(name) if isinstance(node, ast.Subscript)]

    def handle(self, name: str) -> str | None:
        annotation, attributes = self.parameters[name], self._attributes(name) - {*self._columns}
        around = list(self._around(name))
        if _mentions(_addresses(self._function), name) or any(map(_is_connect, around)):
            return "address"
        is_iterated = any(isinstance(node, ast.For | ast.comprehension) for node in around)
        fetching = {"fetchall", "fetchone", "fetchmany"} & attributes
        if "Cursor" in annotation or fetching or ("execute" in attributes and is_iterated):
            return "cursor"
        if "Connection" in annotation or _OF_HANDLES & attributes:
            return "cursor" if re.fullmatch(_NAMES["cursor"], name) else "connection"
        may_be_one = len(self.parameters) > 1 and not (self._as_row(name) or self._indexes(name))
        if may_be_one and not annotation and re.fullmatch(_NAMES["connection"], name):
            return "connection"
        return None

    def kept_defaults(self) -> dict[str, object]:
        """Those that go into a statement. A made-up name of a table or a column would only break
        it, and a bound value would be fixed to one that nobody chose."""
        statements = list(filter(_is_statement, ast.walk(self._function)))
        return {
            name: value.value if isinstance(value, ast.Constant) else None
            for name, value in self._defaults.items()
            if any(_mentions(ast.walk(each), name) for each in statements)
        }

    def _as_row(self, name: str) -> int:
        keys = [key.value for key in self._indexes(name) if isinstance(key, ast.Constant)]
        attributes = self._attributes(name)
        return sum(each in self._columns for each in (*keys, *attributes)) + ("get" in attributes)

    def _in_statement(self, name: str) -> bool:
        """Whether it is put into a text right after WHERE or the like, or at least near one."""
        for node, called in self._reach(self._function, name, set()):
            if isinstance(node, ast.JoinedStr | ast.BinOp):
                before = r"(?i:\b(where|and)\b)(\\n|[\s(+'\"{}]|%s[\s)'\"]*%)*"
                if re.search(rf"{before}{re.escape(called)}\b", ast.unparse(node)):
                    return True
        return False

    def subject(self, free: Sequence[str], has_handle: bool) -> dict[str, str]:
        rows = [name for name in free if not _SCALARS.fullmatch(self.parameters[name])]
        texts = [name for name in free if re.match(r"$|(Optional\[)?str\b", self.parameters[name])]
        executes = has_handle or _executes(self._module)
        named = [name for name in texts if re.fullmatch(_NAMES["condition"], name)]
        choices = (
            ("row", sorted(filter(self._as_row, rows), key=self._as_row, reverse=True)),
            ("condition", [name for name in texts if executes and self._in_statement(name)]),
            ("condition", named if executes or not rows else []),
            ("row", [name for name in rows if re.fullmatch(_NAMES["row"], name)]),
            ("row", [name for name in rows if self._indexes(name) or self._is_unpacked(name)]),
            ("condition", texts if has_handle or _executes(self._function) else []),
            ("row", sorted(rows, key=lambda name: name in self._defaults)),
            ("condition", texts if executes else []),
        )
        return next(({names[0]: role} for role, names in choices if names), {})

    def _is_unpacked(self, name: str) -> bool:
        return any(
            isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple | ast.List)
            for node in self._around(name)
        )

    def _used(self) -> Iterator[ast.AST]:
        """The nodes of the function, and of the module's definitions that it leads to by name."""
        defined = {getattr(each, "name", ""): each for each in self._module.body}
        pending: list[ast.AST] = [self._function]
        while pending:
            for node in ast.walk(pending.pop()):
                yield node
                if isinstance(node, ast.Name) and node.id in defined:
                    pending.append(defined.pop(node.id))

    def wants_dict(self, name: str) -> bool:
        """Only if nothing suggests that a dict would not do."""
        indexes, attributes = self._indexes(name), self._attributes(name)
        around = list(self._around(name))
        for node in self._used():
            match node:
                case ast.Attribute(ast.Name(owner), attr) if owner != "self":
                    if attr in self._columns:
                        return False
        by_position = any(re.fullmatch(r"[-\d:]+", ast.unparse(index)) for index in indexes)
        called = (ast.unparse(node.func) for node in around if isinstance(node, ast.Call))
        by_name = not {"getattr", "hasattr"}.isdisjoint(called)
        folded = {each.lower() for each in self._columns}
        in_other_case = any(key.lower() in folded for key in self.keys(name) - {*self._columns})
        is_record = by_position or by_name or in_other_case or self._is_unpacked(name)
        if is_record or attributes - _OF_DICTS:
            return False
        whole = rf"(json\.\w+|isinstance)\({re.escape(name)}\b"
        return bool(indexes or attributes) or any(re.match(whole, ast.unparse(n)) for n in around)

    def keys(self, name: str) -> frozenset[str]:
        constants = (each.value for each in self._indexes(name) if isinstance(each, ast.Constant))
        return frozenset(key for key in constants if isinstance(key, str))
