"""How a call becomes a test."""

from __future__ import annotations

import ast
import builtins
import os
import re
import symtable
import sys
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from merger.findings.finding import Call
from merger.findings.safe import printable


class Module:
    """`alias` names its fixture, and is none of `taken`. `file` is from the root."""

    def __init__(self, call: Call, root: str, taken: set[str]) -> None:
        alias = identifier(call.module.rpartition(".")[2])
        if not alias[:1].isalpha() or alias.startswith(("test", "pytest_", "setup", "teardown")):
            alias = f"module_{alias}"
        while alias in taken:
            alias += "_"
        try:
            source = Path(call.file).read_bytes()
            tree = ast.parse(source)
            symbols = symtable.symtable(ast.unparse(tree), call.file, "exec").get_symbols()
        except (OSError, SyntaxError, ValueError):  # the target's interpreter may be a newer one
            source, tree, symbols = b"", ast.Module([], []), []
        self.alias, self.file = alias, os.path.relpath(os.path.realpath(call.file), root)
        self.names = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
        self.classes = {node.name for node in tree.body if isinstance(node, ast.ClassDef)}
        self.imports_merger = bool(re.search(rb"\b(from|import) +merger\b", source))


def identifier(text: str) -> str:
    return re.sub(r"\W", "_", text, flags=re.ASCII)


def bound_in(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                yield name
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                yield name
            case ast.alias(name, other):
                yield other or name.partition(".")[0]


def shared_imports(codes: Iterable[str], taken: Collection[str]) -> set[str]:
    """The calls' imports from the standard library that can stand at the top of the file."""
    meanings: dict[str, set[str]] = defaultdict(set)
    for code in codes:
        for statement in ast.parse(code).body:
            for name in bound_in(statement):
                meanings[name].add(ast.unparse(statement) if _is_standard(statement) else "")
    shared = {text for texts in meanings.values() for text in texts if text}
    for name, texts in meanings.items():
        is_taken = name in taken and texts != {f"import {name}"}
        if len(texts) > 1 or is_taken or hasattr(builtins, name) or name.startswith("test"):
            shared -= texts
    return shared


def _is_standard(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import([ast.alias(name)]) | ast.ImportFrom(str(name), _, 0):
            return name.partition(".")[0] in sys.stdlib_module_names
    return False


class _Qualifier(ast.NodeTransformer):
    """Takes code out of a module's namespace, by making its globals attributes of the fixture."""

    def __init__(self, module: Module, local: Iterable[str]) -> None:
        self._module, self._local = module, set(local)
        self.needs_module = False

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id == "__file__":  # a script is run by its path, and importing it would run it too
            return ast.parse(f"str(ROOT / {self._module.file!r})", mode="eval").body
        is_builtin = hasattr(builtins, node.id) and node.id != "__name__"
        if node.id in self._local or (is_builtin and node.id not in self._module.names):
            return node
        self.needs_module = True
        return ast.Attribute(ast.Name(self._module.alias), node.id)


class _LongNumbers(ast.NodeTransformer):
    """Python refuses to write or read a very long number in decimal."""

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if isinstance(node.value, int) and node.value.bit_length() > 2000:
            return ast.Name(hex(node.value))
        return node


def _text(tree: ast.AST) -> str:
    return ast.unparse(_LongNumbers().visit(tree))


def test_of(
    name: str, call: Call, module: Module, remark: str, asserting: bool, imports: Collection[str]
) -> str:
    """`imports` are those at the top of the file."""
    tree = ast.parse(call.code)
    qualifier = _Qualifier(module, bound_in(tree))
    tree.body = [it for it in tree.body if not (_is_standard(it) and ast.unparse(it) in imports)]
    block = qualifier.visit(tree).body
    while isinstance(block[-1], ast.With):
        block = block[-1].body
    last = block[-1]
    if asserting and call.raised is not None:
        block[-1:] = ast.parse(
            _raising(_text(last), call.raised, module, qualifier.needs_module)
        ).body
    elif asserting and isinstance(last, ast.Expr):
        # The result's names are the module's, whatever the call's own variables are called.
        result = _Qualifier(module, ())
        block[-1:] = ast.parse(_returning(_text(last.value), call, result)).body
        qualifier.needs_module |= result.needs_module
    lines = [f"# {line}" for line in textwrap.wrap(printable(remark), 92, max_lines=4)]
    lines += _text(tree).split("\n")
    body = "".join(f"    {line}\n" for line in lines)
    return f"def {name}({module.alias * qualifier.needs_module}):\n{body}"


def _returning(made: str, call: Call, qualifier: _Qualifier) -> str:
    if call.returned is None:
        return f"assert type({made}).__name__ == {call.returned_type.rpartition('.')[2]!r}"
    tree = qualifier.visit(ast.parse(call.returned, mode="eval"))
    expected = _text(tree)
    if any(map(_is_nan, ast.walk(tree))):
        return f"assert repr({made}) == repr({expected})"
    return f"assert ({made}) {'is' if expected in ('None', 'True', 'False') else '=='} ({expected})"


def _is_nan(node: ast.AST) -> bool:
    match node:
        case ast.Call(args=[ast.Constant(str(text))]):
            return "nan" in text.lower()
        case ast.Attribute(attr="nan"):
            return True
    return False


def _raising(made: str, raised: str, module: Module, is_loaded: bool) -> str:
    name, made = raised.rpartition(".")[2], made.replace("\n", "\n    ")
    if name in module.classes and is_loaded:
        return f"with pytest.raises({module.alias}.{name}):\n    {made}"
    if name == raised and name not in module.names and isinstance(vars(builtins).get(name), type):
        return f"with pytest.raises({name}):\n    {made}"
    return (
        f"with pytest.raises(BaseException) as raised:\n    {made}\n"
        f"assert raised.type.__name__ == {name!r}"
    )
