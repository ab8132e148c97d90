"""Reads annotations that are text, with the names that only a type checker sees.

A name that the module lacks is looked for in its source, under `if TYPE_CHECKING` say, and only the
statement that binds it is run. A part that cannot be read leaves the rest of the annotation usable.
"""

from __future__ import annotations
import __future__

import ast
import builtins
import contextlib
import functools
import importlib
import importlib.util
import sys
import typing
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from merger.debugger.python.tracer import following, frames, reach

Space = dict[str, Any]
_EVERYDAY = {
    "collections": "Counter OrderedDict defaultdict deque",
    "datetime": "date datetime time timedelta timezone tzinfo",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "io": "BytesIO StringIO",
    "numbers": "Integral Number Rational Real",
    "os": "PathLike",
    "pathlib": "Path PurePath PurePosixPath",
    "re": "Match Pattern",
    "uuid": "UUID",
}
_OF_TYPESHED = {
    **dict.fromkeys(("StrPath", "StrOrBytesPath", "FileDescriptorOrPath"), "str | PathLike"),
    **dict.fromkeys(("SupportsRead", "SupportsReadline", "SupportsWrite"), "IO[AnyStr]"),
    **dict.fromkeys(("SupportsRichComparison", "SupportsRichComparisonT"), "int | str"),
    **dict.fromkeys(("Incomplete", "Unused"), "Any"),
    "ReadableBuffer": "bytes | bytearray",
    "SupportsKeysAndGetItem": "Mapping",
    "WriteableBuffer": "bytearray",
}
"""That module exists only for type checkers."""
_MISSING: Any = object()
_found: dict[tuple[str, str], Any] = {}


class Unread:
    """A subclass stands for a part of an annotation that cannot be read."""

    reason = ""


def is_unread(annotation: Any) -> bool:
    return type(annotation) is type and issubclass(annotation, Unread)


def everyday(name: str) -> Any:
    """The class or module of the standard library that people mean by this name, or None."""
    for module, classes in _EVERYDAY.items():
        if name in classes.split():
            return getattr(importlib.import_module(module), name)
    return importlib.import_module(name) if name in _EVERYDAY else None


def evaluate(annotation: Any, space: Space) -> Any:
    """Anything but a text or a forward reference is given back as it is."""
    text = getattr(annotation, "__forward_arg__", annotation)
    if not isinstance(text, str):
        return text
    try:
        return _run(text, space)
    except Exception:
        try:
            return _piecewise(ast.parse(f"({text})", mode="eval").body, space)
        except (SyntaxError, ValueError) as error:
            return _unread(text, error)


def _run(text: str, space: Space) -> Any:
    return eval(text, space if "__builtins__" in space else {}, _Names(space))


def _unread(text: str, error: BaseException) -> type:
    reason = f"the annotation {text!r} cannot be read ({error})"
    return type("Unread", (Unread,), {"reason": reason})


def _piecewise(node: ast.expr, space: Space) -> Any:
    """Type checkers accept more than Python does, such as `"Node" | None`."""
    try:
        return _run(ast.unparse(node), space)
    except Exception as error:
        failure = _unread(ast.unparse(node), error)
    match node:
        case ast.BinOp(left, ast.BitOr(), right):
            with contextlib.suppress(TypeError):
                return typing.Union[_piecewise(left, space), _piecewise(right, space)]  # noqa: UP007
        case ast.Subscript(whole, inside):
            origin, given = _piecewise(whole, space), _piecewise(inside, space)
            try:
                return origin[given]
            except Exception:
                return origin
        case ast.Tuple(parts):
            return tuple(_piecewise(part, space) for part in parts)
        case ast.List(parts):
            return [_piecewise(part, space) for part in parts]
    return failure


class _Names(dict[str, Any]):
    def __init__(self, space: Space) -> None:
        self._space = space

    def __missing__(self, name: str) -> Any:
        if (found := _look_up(name, self._space)) is _MISSING:
            raise KeyError(name)
        return found


def _look_up(name: str, space: Space) -> Any:
    """An alias brings its texts from the module that made it, so the others are tried last."""
    if name in space:
        return space[name]
    if (found := _deferred(name, space)) is not _MISSING:
        return found
    home = vars(sys.modules.get(space.get("__name__", ""), builtins))
    others = (vars(frames.modules[index]) for index in sorted(frames.own_files))
    for each in (vars(builtins), home, vars(typing), *others):
        if name in each:
            return each[name]
    return everyday(name) or _MISSING


@functools.cache
def tree_of(path: str) -> ast.Module:
    """It is empty for a file that cannot be read."""
    try:
        return source.tree if (source := reach.source_at(path)) else following.parsed(path)
    except (OSError, SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """With those under `if` and `try`."""
    for node in body:
        if isinstance(node, ast.If | ast.Try):
            yield from statements(node.body + node.orelse)
        else:
            yield node


def _deferred(name: str, space: Space) -> Any:
    path = space.get("__file__") or ""
    if not path.endswith((".py", ".pyi")):
        return _MISSING
    if (path, name) not in _found:
        _found[path, name] = typing.ForwardRef(name)  # for an alias that mentions itself
        found = _MISSING
        for node in statements(tree_of(path).body):
            with contextlib.suppress(BaseException):  # an import may exit, or be blocked
                found = _bound_by(node, name, space) if found is _MISSING else found
        _found[path, name] = found
    return _found[path, name]


def _bound_by(node: ast.stmt, name: str, space: Space) -> Any:
    match node:
        case ast.Import(aliases):
            for alias in aliases:
                if name == (alias.asname or alias.name.partition(".")[0]):
                    module = _imported(alias.name)
                    return module if alias.asname else sys.modules[name]
        case ast.ImportFrom(source, aliases, level):
            for alias in aliases:
                if name == (alias.asname or alias.name):
                    relative = "." * level + (source or "")
                    path = importlib.util.resolve_name(relative, space.get("__package__"))
                    return _imported_from(path, alias.name)
        case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(
            ast.Name(target), _, ast.expr() as value
        ) if target == name:
            return evaluate(ast.unparse(value), space)
        case ast.ClassDef() if node.name == name:
            if real := getattr(sys.modules.get(space["__name__"]), name, None):
                return real
            flags, names = __future__.annotations.compiler_flag, _Names(space)
            exec(compile(ast.Module([node], []), "<annotation>", "exec", flags), dict(space), names)
            return names[name]
    return _MISSING


def _imported_from(path: str, name: str) -> Any:
    if path == "_typeshed" and name in _OF_TYPESHED:
        return evaluate(_OF_TYPESHED[name], {})
    if path == "typing_extensions" and hasattr(typing, name):
        return getattr(typing, name)
    module = _imported(path)
    if hasattr(module, name):
        return getattr(module, name)
    found = _deferred(name, vars(module))
    return _imported(f"{path}.{name}") if found is _MISSING else found


def _imported(path: str) -> ModuleType:
    if path not in sys.modules:
        importlib.import_module(path)
        following.take_up_imports()
        following.restore_code()
    return sys.modules[path]
