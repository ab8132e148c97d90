"""A check's calls and findings as a pytest file that needs no merger.

Everything of the user's reaches the file as a syntax tree or a string literal, never as raw text.
"""

from __future__ import annotations

import ast
import builtins
import hashlib
import keyword
import os
import re
import symtable
import textwrap
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path

from merger.checking.report import Report
from merger.checking.saved import prepare_folder, write_atomically
from merger.findings.finding import Call, Finding
from merger.findings.safe import printable
from merger.frontend.source import InputError

_STAMP = "# Written by merger (format 1, checksum {}). Once edited, it is never replaced.\n"
_RESERVED = {"ROOT", "Path", "importlib", "load", "pytest", "raised", "sys", "request"}
_RESERVED |= {"monkeypatch", "tmp_path", "surroundings", "mirror", "FOLDERS", "COPIED"}
_RESERVED |= {*dir(builtins), *keyword.kwlist}

_START = '''\
"""Tests of what the code did when it was checked. Each `test_bug_...` fails until it is fixed."""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path

import pytest

ROOT = {root}
FOLDERS = [{folders}]
COPIED = {copied!r}


@pytest.fixture(autouse=True)
def surroundings(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT)
    for folder in FOLDERS:
        mirror(folder, tmp_path)
    monkeypatch.chdir(tmp_path)
{assume}

def mirror(source, target, start=""):
    """Lets the code read the project's files by relative path, and write only to copies."""
    for entry in source.glob("*"):
        name, place = start + entry.name, target / entry.name
        if place.is_symlink() or place.exists():
            continue
        if name not in COPIED:
            place.symlink_to(entry)
        elif entry.is_dir():
            place.mkdir()
            mirror(entry, place, name + "/")
        else:
            place.write_bytes(entry.read_bytes())


def load(name, monkeypatch):
    """A fresh copy of the module, so that no test sees the state that another left."""
    top = name.partition(".")[0]
    for loaded in [each for each in sys.modules if each.partition(".")[0] == top]:
        monkeypatch.delitem(sys.modules, loaded)
    spec = importlib.machinery.PathFinder.find_spec(top, [str(ROOT)])
    monkeypatch.setitem(sys.modules, top, importlib.util.module_from_spec(spec))
    spec.loader.exec_module(sys.modules[top])
    return importlib.import_module(name)
'''
_ASSUME = """\
    if "merger" not in sys.modules and not importlib.util.find_spec("merger"):
        stand_in = type(sys)("merger")
        stand_in.assume = lambda condition: condition or pytest.fail("a false assumption")
        monkeypatch.setitem(sys.modules, "merger", stand_in)
"""


def prepare(path: Path) -> None:
    """Raises InputError unless `path` can be written with no loss of anyone's work."""
    if os.path.lexists(path):
        try:
            text = path.read_text("utf-8", "replace") if path.is_file() else ""
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        if text != _stamped(text.partition("\n")[2]):
            raise InputError(
                f"{path} exists and is not as merger wrote it; "
                "give --emit-tests another name, or delete it"
            )
    prepare_folder(path.resolve().parent)


def write(
    report: Report,
    path: Path,
    vet: Callable[[list[Call]], dict[Call, str]] = lambda calls: dict.fromkeys(calls, ""),
) -> int:
    """Returns the number of tests. With none to write, it leaves `path` alone.

    `vet` gives the calls that can be asserted, each with a reason if its test may fail anyway.
    """
    prepare(path)
    bugs = [(finding, _call_of(finding, report.calls)) for finding in report.findings]
    failing = [call for _, call in bugs]
    passing = vet(_chosen(report.calls, failing))
    if not (calls := [*passing, *failing]):
        return 0

    root = os.path.realpath(calls[0].root)
    taken = _RESERVED.union(*(_bound_in(ast.parse(call.code)) for call in calls))
    modules: dict[str, _Module] = {}
    for call in calls:
        if call.module not in modules:
            modules[call.module] = _Module(call, root, taken)
            taken.add(modules[call.module].alias)

    names: Counter[str] = Counter()

    def test(name: str, call: Call, remark: str, asserting: bool) -> str:
        name = re.sub(r"_+", "_", _identifier(f"test_{name}"))
        names[name] += 1
        return _test(f"{name}_{names[name]}", call, modules[call.module], remark, asserting)

    suspects = {_outcome(call) for call in failing}
    doubt = "A bug below raises the same exception. If this is that bug, drop this test."
    tests = [
        f"@pytest.mark.xfail(reason={excuse!r}, strict=False)\n" * bool(excuse)
        + test(call.entry, call, doubt * (_outcome(call) in suspects), True)
        for call, excuse in passing.items()
    ]
    for finding, call in bugs:
        place = f"{os.path.relpath(os.path.realpath(finding.file), root)}:{finding.line}"
        remark = f"{finding.kind} at {place}: {finding.message}"
        tests.append(test(f"bug_{call.entry}_{finding.kind}", call, remark, False))

    assume = _ASSUME * any(module.imports_merger for module in modules.values())
    here, first = path.resolve().parent, os.path.dirname(os.path.realpath(calls[0].file))
    folders = dict.fromkeys([os.getcwd(), root, first])
    start = _START.format(
        root=_root_from(here, root),
        folders=", ".join("ROOT" if each == root else _root_from(here, each) for each in folders),
        copied=sorted({name for call in report.calls[:1] for name in call.copied}),
        assume=assume,
    )
    fixtures = [
        f"@pytest.fixture\ndef {module.alias}(monkeypatch):\n"
        f"    return load({name!r}, monkeypatch)\n"
        for name, module in modules.items()
        if any(f"({module.alias}):\n" in text for text in tests)
    ]
    write_atomically(path.resolve(), _stamped("\n\n".join([start, *fixtures, *tests])))
    return len(tests)


def _stamped(text: str) -> str:
    return _STAMP.format(hashlib.sha256(text.encode()).hexdigest()[:12]) + text


def _root_from(folder: Path, root: str) -> str:
    """Relative where the two lie in one tree, which can then be moved or checked out elsewhere."""
    if os.path.commonpath([folder, root]) == os.sep:
        return f"Path({root!r})"
    here, way = "Path(__file__).resolve().parent", os.path.relpath(root, folder)
    return here if way == os.curdir else f"{here} / {way!r}"


# Which calls become tests


def _call_of(finding: Finding, calls: Sequence[Call]) -> Call:
    """The explored call with the finding's input, or else one made from its outermost frame."""
    assert finding.input.code is not None
    file = os.path.realpath(finding.stack[-1].file if finding.stack else finding.file)
    alike = [c for c in calls if (c.code, c.raised) == (finding.input.code, finding.kind)]
    if alike:
        return min(alike, key=lambda call: os.path.realpath(call.file) != file)
    root, parts = Path(file).parent, [Path(file).stem] * (Path(file).name != "__init__.py")
    while (root / "__init__.py").is_file() and root != root.parent:
        root, parts = root.parent, [root.name, *parts]
    homes = [c for c in calls if os.path.realpath(c.file) == file]
    if not homes and len({call.module for call in calls}) == 1:
        homes = list(calls)  # the outermost frame is a decorator's, from another module
    return Call(
        file=homes[0].file if homes else file,
        module=homes[0].module if homes else ".".join(parts),
        root=homes[0].root if homes else str(root),
        entry=finding.stack[-1].function if finding.stack else finding.function,
        code=finding.input.code,
        returned=None,
        returned_type="",
        raised=finding.kind,
        branches=frozenset(),
    )


def _outcome(call: Call) -> Hashable:
    return call.module, call.entry, call.raised


def _chosen(calls: Sequence[Call], failing: Sequence[Call]) -> list[Call]:
    """A call that ends as a finding does may be that finding. Such a one is asserted only where
    nothing else reaches its branches."""
    suspects = {_outcome(call) for call in failing}
    sound = _cover([call for call in calls if _outcome(call) not in suspects], set())
    covered = set().union(*map(_goals, [*sound, *failing]))
    chosen = {*sound, *_cover([call for call in calls if _outcome(call) in suspects], covered)}
    return [call for call in dict.fromkeys(calls) if call in chosen]


def _goals(call: Call) -> set[Hashable]:
    return {_outcome(call), *call.branches}


def _cover(calls: Iterable[Call], covered: set[Hashable]) -> list[Call]:
    """Greedy: the call that adds most, and of equals the one that is easiest to read."""

    def awkwardness(call: Call) -> tuple[bool, int]:
        return not call.code.isascii() or bool(re.search(r"\\[xuU]", call.code)), len(call.code)

    left = {call: _goals(call) - covered for call in sorted(calls, key=awkwardness)}
    chosen = []
    while left := {call: goals for call, goals in left.items() if goals}:
        best = max(left, key=lambda call: len(left[call]))
        chosen.append(best)
        left = {call: goals - left[best] for call, goals in left.items()}
    return chosen


# How a call becomes a test


class _Module:
    """`alias` names its fixture, and is none of `taken`. `file` is from the root."""

    def __init__(self, call: Call, root: str, taken: set[str]) -> None:
        alias = _identifier(call.module.rpartition(".")[2])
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


def _identifier(text: str) -> str:
    return re.sub(r"\W", "_", text, flags=re.ASCII)


def _bound_in(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                yield name
            case ast.FunctionDef(name) | ast.ClassDef(name):
                yield name
            case ast.alias(name, other):
                yield other or name.partition(".")[0]


class _Qualifier(ast.NodeTransformer):
    """Takes code out of a module's namespace, by making its globals attributes of the fixture."""

    def __init__(self, module: _Module, local: Iterable[str]) -> None:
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


def _test(name: str, call: Call, module: _Module, remark: str, asserting: bool) -> str:
    tree = ast.parse(call.code)
    qualifier = _Qualifier(module, _bound_in(tree))
    block = qualifier.visit(tree).body
    while isinstance(block[-1], ast.With):
        block = block[-1].body
    if asserting:
        assert isinstance(block[-1], ast.Expr)
        made = _text(block[-1].value)
        if call.raised is None:
            # The result's names are the module's, whatever the call's own variables are called.
            result = _Qualifier(module, ())
            block[-1:] = ast.parse(_returning(made, call, result)).body
            qualifier.needs_module |= result.needs_module
        else:
            block[-1:] = ast.parse(_raising(made, call.raised, module, qualifier.needs_module)).body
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


def _raising(made: str, raised: str, module: _Module, is_loaded: bool) -> str:
    name = raised.rpartition(".")[2]
    if name in module.classes and is_loaded:
        return f"with pytest.raises({module.alias}.{name}):\n    {made}"
    if name == raised and name not in module.names and isinstance(vars(builtins).get(name), type):
        return f"with pytest.raises({name}):\n    {made}"
    return (
        f"with pytest.raises(BaseException) as raised:\n    {made}\n"
        f"assert raised.type.__name__ == {name!r}"
    )
